"""A plan, classified against its source."""

import dataclasses
import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change, SetAt
from tfsift.classify.context import Context
from tfsift.classify.places import set_at
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.settings import FILE_NAME, Rule, Settings
from tfsift.dangers.danger import Danger
from tfsift.errors import TfsiftError
from tfsift.plan.reading import reading_values
from tfsift.remedies.acceptances import Acceptances
from tfsift.remedies.alternatives import AlternativeChecker, DownloadedError, OtherRemedyError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.move.offer import renames
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy, offers_or_error
from tfsift.remedies.table import REMEDIES
from tfsift.remedies.targets import NoSuchRowError, is_in_place
from tfsift.review.notices import notices
from tfsift.review.settings_dangers import SettingsDangers
from tfsift.review.suggestions import Suggestions, is_harmless

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch
    from tfsift.review.base import Base


class Review:
    """Get one from `Project.review`. It never changes: for new source or a new plan, get another."""

    def __init__(self, context: Context, changes: Sequence[Change], settings: Settings, today: datetime.date) -> None:
        self._root = context.root
        context.configuration.is_among_roots = context.root != "."
        self.changes: tuple[Change, ...] = tuple(changes)
        self.base: str | None = None
        """The name of what `Project.compare` set the rows' `since_base` by."""
        self.base_label: str | None = None
        """What a sentence calls the base: a revision's name, or "the base" for a plan's file."""
        self.base_overrules_noise = False
        """Some row would be noise without the base."""
        self.ended: tuple[Change, ...] = ()
        """The base's rows that this plan no longer has."""
        self.refreshed: float | None = None
        """When the objects were read from their APIs, in seconds since the epoch, if tfsift ran the plan."""
        self.settings_dangers = SettingsDangers()
        """With a base: what the branch's own edits of `.tfsift.toml` let through."""
        self._base: Base | None = None
        self.context, self.settings, self._today = context, settings, today
        self.remedy_context = RemedyContext(context, self.changes)
        self._offers: dict[Mark, Offer | Refusal] = {}
        self._unchecked: dict[Mark, Offer | Refusal] = {}
        self._alternatives = AlternativeChecker(self.offer_part)
        self._suggestions = Suggestions(self.remedy_context)

    def with_root(self, mark: Mark) -> Mark:
        return mark if mark.root == self._root else replace(mark, root=self._root)

    def against(self, base: "Base") -> "Review":
        self.context.secrets.add(base.secrets)
        changes, ended = base.compare(self.context, self.changes)
        review = Review(self.context, changes, self.settings, self._today)
        review.base, review.ended, review.refreshed, review._base = base.name, ended, self.refreshed, base
        review.base_label = base.label
        noise = {row.key for row in self.changes if row.verdict is Verdict.NOISE and not row.follows}
        review.base_overrules_noise = any(row.key in noise and row.verdict is not Verdict.NOISE for row in changes)
        return review

    @property
    def workspace(self) -> str | None:
        """The plan's workspace. None for plan JSON, unless TF_WORKSPACE or the root's entry tells it."""
        return self.context.configuration.run.workspace

    @property
    def tool(self) -> str:
        """What made the plan, as in `terraform 1.15`."""
        version = ".".join((self.context.plan.document.terraform_version or "").split(".")[:2])
        return f"{'tofu' if self.context.configuration.opentofu else 'terraform'} {version}".strip()

    @cached_property
    def notices(self) -> tuple[str, ...]:
        """Likely renames, and what limits this review: a partial plan, no source or schemas, expired acceptances."""
        return (*map(self.scrub, renames(self.remedy_context)), *self.limits)

    @cached_property
    def limits(self) -> tuple[str, ...]:
        found = (*notices(self.context, self.changes, self.settings, self._today), *self._acceptances.notices)
        if self.settings_dangers.is_unknown:
            found += (f"The base has no source, so tfsift cannot tell whether this branch edits {FILE_NAME}.",)
        return tuple(map(self.scrub, found))

    @property
    def unplanned(self) -> tuple[Change, ...]:
        """What changed outside Terraform and stays so after an apply. These rows are not among `changes`."""
        return self.remedy_context.unplanned

    def dangers(self, change: Change) -> tuple[Danger, ...]:
        """The harm that a row does, worst first."""
        with reading_values(self.context.plan.name):
            found = self.remedy_context.dangers.of(change)
        let_pass = self.settings_dangers.of_rows.get(change)
        return (*found, let_pass) if let_pass else found

    def scrub(self, text: str) -> str:
        """`text` without the run's secrets. Pass addresses, paths and evidence through it before showing them."""
        return self.context.secrets.scrub(text)

    def scrub_address(self, address: str) -> str:
        """Only an instance key can be a copy of a secret, so the rest of an address stays usable."""
        head, bracket, keys = address.partition('["')
        return head + bracket + self.scrub(keys) if bracket else address

    def rows_of(self, mark: Mark) -> list[Change]:
        """The rows that a mark names: at its address, and at or under its path."""
        rows = self.remedy_context.by_address.get(mark.address, [])
        if mark.to and not rows and isinstance(offer := self.offer_part(mark), Offer):  # a whole block or module moves
            return list(offer.silences)
        if mark.remedy == Remedy.ACCEPT:
            rows = [*rows, *self.remedy_context.unplanned_by_address.get(mark.address, ())]
        within = (f"{mark.path}[", f"{mark.path}.")
        return [row for row in rows if row.path == mark.path or (row.path or "").startswith(within)]

    def offer(self, mark: Mark) -> Offer | Refusal:
        answer = self.offer_part(mark)
        return answer.for_one_root() if isinstance(answer, Offer) else self._alternatives.checked(answer)

    def offer_part(self, mark: Mark) -> Offer | Refusal:
        """This root's part of an offer, which says nothing of other roots."""
        if mark not in self._offers:
            self._offers[mark] = self._answer(mark, checks_syntax=True)
        return self._offers[mark]

    def _answer(self, mark: Mark, checks_syntax: bool) -> Offer | Refusal:
        try:
            offer = REMEDIES[Remedy(mark.remedy)].offer(self.remedy_context, mark)
            edits_source = offer.intents and mark.remedy != Remedy.ACCEPT
            if checks_syntax and edits_source and (declared := self.context.declared(mark.address)):
                declared.declaration.ignore_holder.parse()
            return offer
        except TfsiftError as error:
            if isinstance(error, NoSuchRowError) and is_in_place(self.remedy_context, mark):
                return Offer(mark, "already ignored", ())
            return self.refusal(mark, error)

    def refusal(self, mark: Mark, error: TfsiftError) -> Refusal:
        """The answer to a mark that raised `error`. Its alternatives have not been tried yet."""
        alternatives = [replace(mark, vendor=True)] if isinstance(error, DownloadedError) else []
        if isinstance(error, OtherRemedyError):
            rows = self.remedy_context.by_address.get(mark.address, []) if mark.path is None else self.rows_of(mark)
            for other in error.others:
                if isinstance(other, Mark):
                    alternatives.append(other)
                elif rows and len(choices := self.choices(other, rows[0])) == 1:
                    alternatives += choices
        return Refusal(mark, self.scrub(error.cause), self.scrub(error.next_step), tuple(alternatives))

    def choices(self, remedy: Remedy, change: Change) -> tuple[Mark, ...]:
        """The marks that a remedy can make of a row: none where it does not apply, several where a person picks."""
        return tuple(map(self.with_root, REMEDIES[remedy].choices(self.remedy_context, change)))

    def certain(self, remedy: Remedy) -> tuple[Mark, ...]:
        """All of a remedy's marks that need no choice, for its `all_flag`."""
        find = REMEDIES[remedy].certain
        return tuple(map(self.with_root, find(self.remedy_context))) if find else ()

    def fix(self, change: Change) -> Mark | None:
        """The best of the marks that would make the source true."""
        return next((offer.mark for offer in self.fixes(change)), None)

    def fixes(self, change: Change) -> Iterator[Offer]:
        """Best first. Naming a fix edits nothing, so it skips the syntax check."""
        for remedy in REMEDIES.values():
            if not remedy.is_fix:
                continue
            for mark in map(self.with_root, (remedy.fixes or remedy.choices)(self.remedy_context, change)):
                if mark not in self._unchecked:
                    self._unchecked[mark] = self._offers.get(mark) or self._answer(mark, checks_syntax=False)
                if isinstance(answer := self._unchecked[mark], Offer) and not answer.is_on_request_only:
                    yield answer

    def set_at(self, change: Change) -> SetAt | None:
        """Where a person would edit the row's value, or the block of a row with no path."""
        if change.verdict is Verdict.NOISE and change.difference and change.difference.config is None:
            return None  # someone else's entry is set nowhere
        return set_at(self.context, change)

    def suggested(self, change: Change) -> Mark | None:
        offer = self.suggested_part(change)
        return offer.mark if offer else None

    def suggested_part(self, change: Change) -> Offer | None:
        return self._suggestions.for_row(change) if self.context.configuration.has_source else None

    def suggestions(self) -> tuple[Mark, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.suggested, self.changes))))

    @cached_property
    def _acceptances(self) -> Acceptances:
        with reading_values(self.context.plan.name):
            return Acceptances(self.remedy_context, self.settings.accept, self._today)

    def accepted(self, change: Change) -> str | None:
        """The reason that `.tfsift.toml` gives for letting this change pass."""
        acceptance = self._acceptances.covering.get(change)
        return None if acceptance is None else self.scrub(acceptance.reason)

    def blocking(self, allow_noise: bool = False) -> tuple[Change, ...]:
        """The changes that fail the gate. Noise that replaces a resource still does: it destroys the object."""
        return tuple(
            change
            for change in self.changes
            if change not in self._acceptances.covering
            and not (allow_noise and change.verdict is Verdict.NOISE and not change.destroys)
        )

    def passes(self, allow_noise: bool = False) -> bool:
        """Whether the gate is open. A plan that failed half-way never passes."""
        return not self.context.plan.document.errored and not self.blocking(allow_noise)

    def rule_extension(self, rule: Rule, spared: Mapping[Declaration, str] = {}) -> Offer:
        """What it takes to hold this root's blocks to a recorded rule."""
        from tfsift.remedies.ignore_globally import extension

        offer = extension(self.remedy_context, rule, spared)
        return dataclasses.replace(offer, mark=self.with_root(offer.mark))

    def rule_extensions(self) -> list[Offer]:
        if not self.context.configuration.has_source:
            return []
        return [offer for offer in map(self.rule_extension, self.settings.rule) if offer.intents]

    def patch(self, marks: Iterable[Mark], extend_rules: bool = False) -> "Patch":
        """Raises RefusedError if any mark is refused. `extend_rules` also holds new blocks to the recorded rules."""
        from tfsift.patch.patch import build_patch

        offers = offers_or_error(map(self.offer, dict.fromkeys(marks)), self.scrub)
        if extend_rules:
            offers += filter(is_harmless, self.rule_extensions())
        return build_patch(self.context.configuration, offers, self.context.secrets)
