"""Answers a mark for every root that its edits reach."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.configuration.settings import Rule
from tfsift.errors import RefusedError, TfsiftError
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.providers.schemas import Schemas
from tfsift.remedies.adopt.offer import adopt_among
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import AppendBlocks, DropIgnore, HideKey, IgnorePath, Intent, Record, Vendor
from tfsift.remedies.move.offer import move
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.review.review import Review
from tfsift.review.verification import needs_its_own_mark
from tfsift.roots.file_users import FileUsers
from tfsift.roots.other_root import CHANGES_ADDRESSES, OtherRoot
from tfsift.roots.same_folder import shared_by_workspaces
from tfsift.roots.shared_blocks import file_of, signature
from tfsift.roots.unplanned_root import UnplannedRoot, ignored_key
from tfsift.words import counted, listed

_PREDICTABLE = (IgnorePath, DropIgnore, HideKey, AppendBlocks, Vendor, *CHANGES_ADDRESSES)
"""Edits whose effect on another root tfsift can tell without a plan."""
_MAY_BE_AN_EDIT = (Cause.POSSIBLE_EDIT, Cause.UNEXPLAINED, Cause.UNKNOWN_VALUE)


def _merged_notes(parts: Iterable[Offer], notes: Callable[[Offer], Iterable[str]], root_count: int) -> tuple[str, ...]:
    """Each note once. One that is not about every root starts with the roots that it is about."""
    roots: dict[str, dict[str, None]] = defaultdict(dict)
    for part in parts:
        for note in notes(part):
            roots[note]["this root" if part.mark.root == "." else part.mark.root] = None
    return tuple(
        note if len(names) == root_count else f"{listed(list(names))}: {note}" for note, names in roots.items()
    )


def _rules(offer: Offer) -> list[Rule]:
    entries = (intent.entry for intent in offer.intents if isinstance(intent, Record))
    return [entry for entry in entries if isinstance(entry, Rule)]


def _may_silence(part: Offer, marked: Change | None, is_reviewed: bool) -> Offer:
    """Nobody marked this root's rows, so the proof must fail if an edit goes, or what could be one.

    Where nobody has seen them, it must also fail if an unsure one goes, unless it plainly has the marked row's cause.
    """
    causes = [marked.first_cause] if marked else []

    def may_go(row: Change) -> bool:
        if row in part.carried or row.verdict is Verdict.NOISE:
            return True
        if row.verdict is Verdict.REAL or needs_its_own_mark(row, part.mark, causes):
            return False
        is_doubtful = row.first_cause in _MAY_BE_AN_EDIT or (row.guard and part.mark.remedy != Remedy.SPLIT)
        return is_reviewed or (row.first_cause in causes and not is_doubtful) or row in part.unblocked

    return replace(part, silences=tuple(filter(may_go, part.silences)))


class OfferBuilder:
    """`users` knows the planned roots and those with no plan.

    The user has `asked` for some of the planned roots, and the others are planned only for a proof. A global rule is
    for the former, and for the `absent` ones.
    """

    def __init__(
        self,
        reviews: Mapping[str, Review],
        users: FileUsers,
        asked: Collection[str],
        absent: Sequence[str],
        this_root_only: bool,
    ) -> None:
        self.reviews, self.users, self._asked, self._absent = reviews, users, asked, absent
        self._this_root_only = this_root_only
        self._unplanned: dict[str, UnplannedRoot] = {}
        self.roots = {name: OtherRoot(name, review) for name, review in reviews.items()}
        self._contexts = {name: review.remedy_context for name, review in reviews.items()}
        self._by_edits: dict[Hashable, Offer] = {}

    def reaches_other_roots(self, part: Offer) -> bool:
        if _rules(part) and len(self._asked) > 1:
            return True
        files = {file_of(intent) for intent in part.intents}
        users = {name for file in files for name in (*self.users.of(file), *self.users.without_state(file))}
        return bool(users - {part.mark.root} or self.users.possible(files))

    def offer(self, mark: Mark) -> Offer | Refusal:
        review = self.reviews.get(mark.root)
        if review is None:
            return Refusal(mark, f"There is no plan of {mark.root}.", "Fix that root, then try again.")
        lead = review.offer_part(mark)
        if isinstance(lead, Refusal):
            return lead
        if mark.remedy == Remedy.ADOPT and self._other_users(lead):
            return self._adopted(mark, review)
        key = mark.root, lead.intents, id(lead.silences)  # a block's instances share all but the mark
        if (same := self._by_edits.get(key)) and same.parts[0].caveats == lead.caveats:
            return replace(same, mark=mark, parts=(lead, *same.parts[1:]))
        try:
            counterparts = self._counterparts(lead, review)
            if _rules(lead):
                lead, *counterparts = self._with_same_blocks_left_alone([lead, *counterparts])
            if mark.remedy == Remedy.MOVE and self._moves_unpaired(lead, counterparts):
                lead, counterparts = move(review.remedy_context, mark, in_root=True), []
            self._by_edits[key] = self.joined(lead, counterparts)
        except TfsiftError as error:
            return review.refusal(mark, error)
        return self._by_edits[key]

    def _answers_for(self, name: str) -> bool:
        return name in self.reviews or not self._this_root_only

    def _other_users(self, lead: Offer) -> list[str]:
        return [name for name in self._by_user(lead.intents) if name != lead.mark.root and self._answers_for(name)]

    def _moves_unpaired(self, lead: Offer, counterparts: Sequence[Offer]) -> bool:
        """Whether it would move an object of a root in which the pair is not certain."""
        unpaired = self._by_user(lead.intents).keys() - {part.mark.root for part in (lead, *counterparts)}
        return any(self.roots[name].is_moved_by(lead) for name in unpaired & self.roots.keys())

    def _adopted(self, mark: Mark, review: Review) -> Offer | Refusal:
        """The place that is narrow enough in one root may not be among all."""

        def users(file: Path) -> dict[str, RemedyContext]:
            names = (name for name in self.users.of(file) if name != mark.root and self._answers_for(name))
            return {name: self._context(name) for name in names}

        try:
            lead, *counterparts = adopt_among(review.remedy_context, mark, users)
            return self.joined(lead, counterparts)
        except TfsiftError as error:
            return review.refusal(mark, error)

    def _context(self, name: str) -> RemedyContext:
        """For a root with no review, it holds only the source."""
        if name not in self._contexts:
            self._contexts[name] = RemedyContext(Context(Plan(NO_CHANGES), self.users.sources[name], Schemas()), ())
        return self._contexts[name]

    def _marked(self, lead: Offer) -> Change | None:
        return next(iter(self.reviews[lead.mark.root].rows_of(lead.mark) or lead.silences), None)

    def _counterparts(self, lead: Offer, review: Review) -> list[Offer]:
        """The other roots' own offers for the same edits."""
        marked = self._marked(lead)
        rules = _rules(lead)
        others = {name: root for name, root in self.roots.items() if name != lead.mark.root}
        if rules and marked:
            asked = (root for name, root in others.items() if name in self._asked)
            return [offer for root in asked for offer in root.offers_for_rules(lead, marked, rules)]
        files = (file_of(intent) for intent in lead.intents if isinstance(intent, CHANGES_ADDRESSES))
        if not self._this_root_only and (unknown := self.users.possible(files)):
            raise RefusedError(
                f"tfsift cannot work out the source of {listed(unknown)}, which may need imports or moves too.",
                "Write that unit's `source` as a path, or make this change by hand.",
            )
        found = []
        for name, shared in self._by_user(lead.intents).items():
            if name in others:
                found.append(others[name].counterpart(lead, review, marked, shared))
        return [offer for offer in found if offer]

    def _with_same_blocks_left_alone(self, parts: list[Offer]) -> list[Offer]:
        """A global ignore's parts, of which none edits a shared block that another leaves alone."""
        left = [
            (block, f"{part.mark.root} uses it too, where {why}") for part in parts for block, why in part.left_alone
        ]
        lead, marked = parts[0], self._marked(parts[0])
        if not (left and marked and parts[1:]):
            return parts
        agreed = [self.roots[lead.mark.root].global_ignore(lead.mark, left) or lead]
        for name in dict.fromkeys(part.mark.root for part in parts[1:]):
            agreed += self.roots[name].offers_for_rules(lead, marked, _rules(lead), left)
        return agreed

    def _by_user(self, intents: Iterable[Intent]) -> dict[str, list[Intent]]:
        found = defaultdict(list)
        for intent in intents:
            for name in self.users.of(file_of(intent)):
                found[name].append(intent)
        return found

    def joined(self, lead: Offer, counterparts: Sequence[Offer] = ()) -> Offer:
        """Every root gets all the edits of the files that it uses, so that each makes the same text of them."""
        parts, review = [lead, *counterparts], self.reviews[lead.mark.root]
        edits = {signature(intent): intent for part in parts for intent in part.intents}
        asked_for = {(part.mark.root, signature(intent)) for part in parts for intent in part.intents}
        is_predictable = any(isinstance(intent, _PREDICTABLE) for intent in lead.intents)
        unplanned = []
        for name, intents in self._by_user(edits.values()).items():
            foreign = [intent for intent in intents if (name, signature(intent)) not in asked_for]
            if name not in self.roots:
                unplanned.append(name)
            elif part := self.roots[name].effect_of_shared_edit(lead, foreign, is_predictable):
                parts.append(replace(part, reveals=self.roots[name].revealed(lead, review)))
        if lead.changes_addresses:
            parts = self._agreed_in_each_folder(parts)
            lead = parts[0]
        offer, marked = _offer_of(parts), self._marked(lead)
        warnings, caveats, unreached = list(offer.warnings), list(offer.caveats), list(offer.unreached)
        for name in dict.fromkeys(part.mark.root for part in parts):
            if marked and name != lead.mark.root and lead.mark.remedy is not Remedy.SPLIT:
                warnings += (f"{name}: {text}" for text in self.roots[name].frozen_by(lead, marked))
        unknown = self.users.possible(map(file_of, edits.values()))
        if lead.is_plain_rename:
            unplanned, unknown = [], []
        warnings += self._set_elsewhere(edits.values())
        if unplanned:
            note, is_warning = self._note_on_unplanned(lead, unplanned)
            (warnings if is_warning else caveats).append(note)
        if unknown:
            warnings.append(f"It may also reach {listed(unknown)}, whose source tfsift cannot work out.")
        if self._absent and _rules(lead):
            unreached.append(f"{listed(self._absent)}: no plan here, so only the rule is recorded")
        others = (_may_silence(part, marked, part.mark.root in self._asked) for part in parts[1:])
        return replace(
            offer,
            warnings=tuple(dict.fromkeys(warnings)),
            caveats=tuple(caveats),
            unreached=tuple(unreached),
            unplanned_roots=(*unplanned, *unknown),
            parts=(lead, *others),
        )

    def _agreed_in_each_folder(self, parts: Sequence[Offer]) -> list[Offer]:
        by_folder = defaultdict(list)
        for part in parts:
            by_folder[self.reviews[part.mark.root].context.configuration.folder].append(part)
        return [part for in_folder in by_folder.values() for part in shared_by_workspaces(in_folder)]

    def _set_elsewhere(self, edits: Iterable[Intent]) -> Iterator[str]:
        """A warning for each root with no plan whose files give a value to a key that is ignored."""
        for intent in edits:
            if (key := ignored_key(intent)) is None:
                continue
            for name in (*self.users.of(file_of(intent)), *self.users.without_state(file_of(intent))):
                if name not in self.reviews:
                    root = self._unplanned.setdefault(name, UnplannedRoot(self.users.sources[name]))
                    if file := root.file_that_sets(key):
                        yield f"{file} sets {key.text}, and later edits of it would not apply."

    def _note_on_unplanned(self, lead: Offer, names: Sequence[str]) -> tuple[str, bool]:
        """What to say of the roots that have no plan, and whether that is a warning."""
        note = f"It also reaches {listed(names)}"
        if lead.changes_addresses:
            return f"{note}, where objects need moves or imports of their own.", True
        ignores_a_value = any(isinstance(intent, IgnorePath) and not ignored_key(intent) for intent in lead.intents)
        return f"{note}, with no plan here to show what it does there.", ignores_a_value and not self._this_root_only


def _offer_of(parts: Sequence[Offer]) -> Offer:
    lead, *others = parts
    if not others:
        return lead
    roots = list(dict.fromkeys(part.mark.root for part in parts))
    summary = lead.summary
    if len(roots) > 1:
        summary += f", and {counted(len(roots) - 1, 'more root')} ({listed(roots[1:])})"
    return replace(
        lead,
        summary=summary,
        silences=tuple(dict.fromkeys(row for part in parts for row in part.silences)),
        warnings=_merged_notes(parts, lambda part: part.warnings, len(roots)),
        caveats=_merged_notes(parts, lambda part: part.caveats, len(roots)),
        unreached=_merged_notes(parts, lambda part: part.unreached, len(roots)),
        carried=tuple(row for part in parts for row in part.carried),
        unblocked=tuple(row for part in parts for row in part.unblocked),
    )
