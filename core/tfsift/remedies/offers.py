"""A reviewer's mark, and what tfsift answers: an offer or a refusal."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from msgspec import Struct

from tfsift.classify.change import Change, rooted
from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError
from tfsift.remedies.cycles import NewReference
from tfsift.remedies.intents import Intent, Rekey, Restructure

PLAN_IS_OLDER = "The plan is older than the source: plan again."
_OWN_INDEXES = "The `moved` blocks hold this workspace's indexes. A workspace whose list was different needs its own."


class Remedy(StrEnum):
    IGNORE_HERE = "ignore-here"
    IGNORE_GLOBALLY = "ignore-globally"
    SPLIT = "split"
    MOVE = "move"
    ADOPT = "adopt"
    SWITCH = "switch"
    ACCEPT = "accept"


_FOR_OTHER_USERS = {
    Remedy.IGNORE_HERE: "get the ignore too",
    Remedy.IGNORE_GLOBALLY: "get the ignore too",
    Remedy.SPLIT: "need imports of their own first",
    Remedy.ADOPT: "get the value too",
    Remedy.SWITCH: "get the switch too",
}


class Mark(Struct, frozen=True, omit_defaults=True):
    """One decision. `path` is None for a row that has none."""

    remedy: Remedy
    address: str
    path: str | None
    vendor: bool = False
    """Allows copying a downloaded module into the repository."""
    prefix: str | None = None
    """For ignore globally: hide every key that starts with this."""
    reason: str | None = None
    """The comment to write, in place of tfsift's own."""
    expires: datetime.date | None = None
    """For accept: the last day on which it holds."""
    to: str | None = None
    """For a move: the new address."""
    root: str = "."
    """As in `Change.root`."""
    any_value: bool = False
    """For accept: it covers later values too."""

    @property
    def spot(self) -> tuple[str, str | None]:
        """A row has at most one mark of its own."""
        return rooted(self.root, self.address), self.path


@dataclass(frozen=True, eq=False)
class Offer:
    """What a mark would do. The fields up to `unreached` are public."""

    mark: Mark
    summary: str
    silences: tuple[Change, ...]
    """Every row that goes away, the marked one included."""
    warnings: tuple[str, ...] = ()
    """Real changes and guarded values that it reaches."""
    caveats: tuple[str, ...] = ()
    unreached: tuple[str, ...] = ()
    """Blocks that a global ignore leaves out, each with why."""

    intents: tuple[Intent, ...] = field(default=(), repr=False)
    reason: str = ""
    """The comment that it writes."""
    arrivals: tuple[tuple[str, str], ...] = ()
    """The addresses and actions that a split adds to the plan."""
    carried: tuple[Change, ...] = ()
    """Real edits that a split hands to its new resources."""
    unblocked: tuple[Change, ...] = ()
    """Those of `silences` that only waited for the others. No ignore covers them, so an edit of theirs still shows."""
    reveals: tuple[str, ...] = ()
    """Addresses whose destroy or create is meant to go, and on which updates in place may newly appear."""
    after_apply: bool = False
    """It may act only once it is in the state, so a plan that still has the change does not disprove it."""
    new_references: tuple[NewReference, ...] = field(default=(), repr=False)
    is_on_request_only: bool = False
    """It gives up something that the author meant, so tfsift never names it as a fix or an alternative."""
    edits_shared_file: bool = False
    """It edits a file outside the root module, which other roots may use."""
    moves: tuple[tuple[str, str], ...] = ()
    """For new keys: each index's old address and its new one."""
    is_plain_rename: bool = False
    """It moves a whole block that the source no longer has, which is right whatever a root's values are."""
    unplanned_roots: tuple[str, ...] = ()
    """The roots that it can change and that have no plan."""
    left_alone: tuple[tuple[Declared, str], ...] = field(default=(), repr=False)
    """The blocks that a global ignore must not edit, each with why."""
    parts: tuple["Offer", ...] = field(default=(), repr=False)
    """What it does in each root, the marked one first. A part has no parts."""

    @property
    def changes_addresses(self) -> bool:
        """Whether it gives objects addresses that depend on a root's values, so each root needs its own moves."""
        if self.mark.remedy == Remedy.MOVE:
            return bool(self.intents) and not self.is_plain_rename
        return any(isinstance(intent, Rekey | Restructure) for intent in self.intents)

    @property
    def can_change_other_roots(self) -> bool:
        """Whether a root that uses its files needs a plan of its own."""
        return not self.is_plain_rename and self.mark.remedy != Remedy.ACCEPT

    def for_one_root(self) -> "Offer":
        """The offer with a note on what it means for other users of its file, which were not asked."""
        offer = replace(self, caveats=(*self.caveats, _OWN_INDEXES)) if self.moves else self
        if not self.edits_shared_file:
            return offer
        note = "The file is outside this root module: others that use it"
        if any(isinstance(intent, Rekey) for intent in self.intents):
            return replace(offer, warnings=(*self.warnings, f"{note} need `moved` blocks too, or they recreate all."))
        return replace(self, caveats=(*self.caveats, f"{note} {_FOR_OTHER_USERS[self.mark.remedy]}."))


@dataclass(frozen=True)
class Refusal:
    mark: Mark
    reason: str
    instead: str
    alternatives: tuple[Mark, ...] = ()
    """The marks that `instead` names. Each gets an offer, once `AlternativeChecker` has seen the refusal."""

    @property
    def can_vendor(self) -> bool:
        """Whether the same mark with `vendor=True` gets an offer."""
        return (
            any(mark.vendor and mark.remedy == self.mark.remedy for mark in self.alternatives) and not self.mark.vendor
        )

    def as_error(self, scrub: Callable[[str], str]) -> RefusedError:
        where = scrub(" ".join(filter(None, self.mark.spot)))
        return RefusedError(f"Cannot {self.mark.remedy.replace('-', ' ')} {where}: {self.reason}", self.instead)


def offers_or_error(answers: Iterable[Offer | Refusal], scrub: Callable[[str], str]) -> list[Offer]:
    """Raises RefusedError at the first refusal."""
    offers = []
    for answer in answers:
        if isinstance(answer, Refusal):
            raise answer.as_error(scrub)
        offers.append(answer)
    return offers
