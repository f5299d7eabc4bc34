"""One mark, answered for every root that its edits reach."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.configuration.inputs import Inputs
from tfsift.configuration.settings import Rule
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Configuration
from tfsift.errors import RefusedError, TfsiftError
from tfsift.patch.patch import Patch
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.providers.schemas import Schemas
from tfsift.remedies.adopt.offer import adopt_among
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import AppendBlocks, DropIgnore, HideKey, IgnorePath, Intent, Record, Vendor
from tfsift.remedies.move.offer import move
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.review.review import Review
from tfsift.roots.other_root import RESHAPING, OtherRoot
from tfsift.roots.shared_blocks import file_of, signature
from tfsift.words import counted, listed

_EXPLAINING = (IgnorePath, DropIgnore, HideKey, AppendBlocks, Vendor, *RESHAPING)


@dataclass(frozen=True, eq=False)
class JointOffer(Offer):
    parts: tuple[Offer, ...] = ()
    """What it does in each root, the marked one first."""


class Users:
    """Which roots depend on a file."""

    def __init__(self, sources: Callable[[], Mapping[str, Configuration]]) -> None:
        self._sources = sources
        self._known: dict[Path, list[str]] = {}

    @cached_property
    def sources(self) -> Mapping[str, Configuration]:
        return self._sources()

    @cached_property
    def _inputs(self) -> dict[str, Inputs]:
        return {name: Inputs(source) for name, source in self.sources.items()}

    def of(self, file: Path | None) -> list[str]:
        if file and file not in self._known:
            self._known[file] = [name for name, inputs in self._inputs.items() if file in inputs]
        return self._known[file] if file else []

    def perhaps(self, files: Iterable[Path | None]) -> list[str]:
        """The units whose `source` only a run can tell. No proof can show them an edit of a module."""
        some = set(filter(None, files))
        return [name for name, unit in self._blind.items() if any(map(unit.may_be_made_of, some))]

    @cached_property
    def _blind(self) -> dict[str, UnitConfiguration]:
        units = ((name, one) for name, one in self.sources.items() if isinstance(one, UnitConfiguration))
        return {name: unit for name, unit in units if unit.has_unknown_source}


def _gathered(parts: Iterable[Offer], texts: Callable[[Offer], Iterable[str]], everywhere: int) -> tuple[str, ...]:
    """Each text once, after the roots that it is about."""
    roots: dict[str, dict[str, None]] = defaultdict(dict)
    for part in parts:
        for text in texts(part):
            roots[text][part.mark.root] = None
    return tuple(text if len(some) == everywhere else f"{listed(list(some))}: {text}" for text, some in roots.items())


def _rules(offer: Offer) -> list[Rule]:
    return [one.entry for one in offer.intents if isinstance(one, Record) and isinstance(one.entry, Rule)]


def _unmarked(part: Offer) -> Offer:
    """Nobody marked this root's rows, so a proof must miss any real change that goes."""
    kept = tuple(row for row in part.silences if row.verdict is not Verdict.REAL or row in part.carried)
    return replace(part, silences=kept)


class Spread:
    """`others` gives the source of the roots that have no review. A rule is meant for the `absent` among them too."""

    def __init__(
        self, reviews: Mapping[str, Review], others: Callable[[], Mapping[str, Configuration]], absent: Sequence[str]
    ) -> None:
        self.reviews, self._absent = reviews, absent
        self.users = Users(lambda: {**others(), **{name: one.context.configuration for name, one in reviews.items()}})
        self.followers = {name: OtherRoot(name, review) for name, review in reviews.items()}
        self._remedy_contexts = {name: review.remedy_context for name, review in reviews.items()}
        self._offers: dict[Mark, JointOffer | Refusal] = {}
        self._alike: dict[Hashable, JointOffer] = {}
        self._fixed: set[tuple[Remedy, Change]] = set()

    def fix(self, review: Review, row: Change) -> Mark | None:
        """The best of a root's own fixes that the other roots allow. An offer answers for all rows that it ends."""
        for mark in review._fixes(row):
            if (mark.remedy, row) in self._fixed:
                return mark
            if isinstance(offer := self.offer(mark), Offer):
                self._fixed.update((mark.remedy, one) for one in offer.silences if one.root != row.root)
                return mark
        return None

    def offer(self, mark: Mark) -> JointOffer | Refusal:
        if mark not in self._offers:
            self._offers[mark] = self._answer(mark)
        return self._offers[mark]

    def _answer(self, mark: Mark) -> JointOffer | Refusal:
        review = self.reviews.get(mark.root)
        if review is None:
            return Refusal(mark, f"There is no plan of {mark.root}.", "Mend that root, then try again.")
        lead = review.offer_part(mark)
        if isinstance(lead, Refusal):
            return lead
        if mark.remedy == Remedy.ADOPT and self._by_user(lead.intents).keys() - {mark.root}:
            return self._adopted(mark, review)
        key = mark.root, lead.intents, id(lead.silences)  # a block's instances share all but the mark
        if (same := self._alike.get(key)) and same.parts[0].caveats == lead.caveats:
            return replace(same, mark=mark, parts=(lead, *same.parts[1:]))
        try:
            counterparts = self._counterparts(lead, review)
            if mark.remedy == Remedy.MOVE and self._moves_unpaired(lead, counterparts):
                lead, counterparts = move(review.remedy_context, mark, in_root=True), []
            self._alike[key] = self.joined(lead, counterparts)
        except TfsiftError as error:
            return Refusal(mark, error.cause, error.next_step)
        return self._alike[key]

    def _moves_unpaired(self, lead: Offer, counterparts: Sequence[Offer]) -> bool:
        """Whether it would move an object of a root in which the pair is not certain."""
        unpaired = self._by_user(lead.intents).keys() - {part.mark.root for part in (lead, *counterparts)}
        return any(self.followers[name].is_moved_by(lead) for name in unpaired & self.followers.keys())

    def _adopted(self, mark: Mark, review: Review) -> JointOffer | Refusal:
        """The place that is narrow enough in one root may not be among all."""

        def users(file: Path) -> dict[str, RemedyContext]:
            return {name: self._remedy_context(name) for name in self.users.of(file) if name != mark.root}

        try:
            lead, *counterparts = adopt_among(review.remedy_context, mark, users)
            return self.joined(lead, counterparts)
        except TfsiftError as error:
            return Refusal(mark, review.scrub(error.cause), review.scrub(error.next_step))

    def _remedy_context(self, name: str) -> RemedyContext:
        """Of a root with no review, its source alone."""
        if name not in self._remedy_contexts:
            self._remedy_contexts[name] = RemedyContext(
                Context(Plan(NO_CHANGES), self.users.sources[name], Schemas()), ()
            )
        return self._remedy_contexts[name]

    def _counterparts(self, lead: Offer, review: Review) -> list[Offer]:
        marked = next(iter(review.rows_of(lead.mark) or lead.silences), None)
        rules = _rules(lead)
        others = {name: follower for name, follower in self.followers.items() if name != lead.mark.root}
        if rules and marked:
            return [offer for follower in others.values() for offer in follower.under_rules(lead, marked, rules)]
        if blind := self.users.perhaps(file_of(one) for one in lead.intents if isinstance(one, RESHAPING)):
            raise RefusedError(
                f"tfsift cannot work out the source of {listed(blind)}, which may need imports or moves too.",
                "Write that unit's `source` as a path, or make this change by hand.",
            )
        found = []
        for name, shared in self._by_user(lead.intents).items():
            if name in others:
                found.append(others[name].counterpart(lead, review, marked, shared))
            elif name != lead.mark.root and any(isinstance(one, RESHAPING) for one in shared):
                raise RefusedError(
                    f"{name} uses the same file and would need imports or moves of its own, but has no plan here.",
                    "Review it along with the others.",
                )
        return [offer for offer in found if offer]

    def _by_user(self, intents: Iterable[Intent]) -> dict[str, list[Intent]]:
        found = defaultdict(list)
        for intent in intents:
            for name in self.users.of(file_of(intent)):
                found[name].append(intent)
        return found

    def joined(self, lead: Offer, counterparts: Sequence[Offer] = ()) -> JointOffer:
        """Every root gets all the edits of the files that it uses, so that each makes the same text of them."""
        parts, review = [lead, *counterparts], self.reviews[lead.mark.root]
        edits = {signature(intent): intent for part in parts for intent in part.intents}
        own = {(part.mark.root, signature(intent)) for part in parts for intent in part.intents}
        is_explained = any(isinstance(intent, _EXPLAINING) for intent in lead.intents)
        unseen = []
        for name, intents in self._by_user(edits.values()).items():
            foreign = [intent for intent in intents if (name, signature(intent)) not in own]
            if name not in self.followers:
                unseen.append(name)
            elif part := self.followers[name].effect_of_shared_edit(lead, foreign, is_explained):
                parts.append(replace(part, reveals=self.followers[name].revealed(lead, review)))
        roots = list(dict.fromkeys(part.mark.root for part in parts))
        count = len(roots)
        warnings = _gathered(parts, lambda part: part.warnings, count)
        if unseen:
            warnings += (f"It also reaches {listed(unseen)}, with no plan here to show what it does there.",)
        if blind := self.users.perhaps(map(file_of, edits.values())):
            warnings += (f"It may also reach {listed(blind)}, whose source tfsift cannot work out.",)
        left_out = [f"{listed(self._absent)}: no plan here, so only the rule is recorded"] if self._absent else []
        return JointOffer(
            lead.mark,
            lead.summary + (f", and {counted(count - 1, 'more root')} ({listed(roots[1:])})" if roots[1:] else ""),
            tuple(dict.fromkeys(row for part in parts for row in part.silences)) if parts[1:] else lead.silences,
            warnings,
            _gathered(parts, lambda part: part.caveats, count),
            (*_gathered(parts, lambda part: part.unreached, count), *(left_out if _rules(lead) else ())),
            lead.intents,
            lead.reason,
            lead.arrivals,
            tuple(row for part in parts for row in part.carried),
            tuple(row for part in parts for row in part.unblocked),
            parts=(lead, *map(_unmarked, parts[1:])),
        )


class Neighbours:
    """For a review of one root alone: the others that its offers reach."""

    def __init__(self, folder: Path, others: Callable[[], Mapping[str, Configuration]]) -> None:
        self._folder, self._users = folder, Users(others)
        self._offers: dict[Offer, Offer] = {}

    def reached_by(self, files: Iterable[Path | None]) -> list[str]:
        try:
            shared = [file for file in files if file and file.parent != self._folder]
            names = [name for file in shared for name in self._users.of(file)]
            return sorted({*names, *self._users.perhaps(shared)}) if shared else []
        except TfsiftError:  # a fault elsewhere in the repository leaves the remedy's own caveat standing
            return []

    def noted(self, offer: Offer) -> Offer:
        if offer not in self._offers:
            names = self.reached_by(map(file_of, offer.intents))
            note = f"The edit also reaches {listed(names)}. Only --all shows what it does there."
            self._offers[offer] = replace(offer, caveats=(*offer.caveats, note)) if names else offer
        return self._offers[offer]

    def noted_in(self, patch: Patch) -> Patch:
        return replace(patch, offers=tuple(map(self.noted, patch.offers)))
