"""One row of a review."""

from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from tfsift.changed_by.authorship import ChangedBy
from tfsift.classify.causes import Cause, Verdict
from tfsift.evidence.repository import Commit
from tfsift.hcl.outline import SourcePart
from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps

INTRODUCED, STANDING = "introduced", "standing"


def rooted(root: str, address: str) -> str:
    return address if root == "." else f"{root}:{address}"


class Upstream(NamedTuple):
    address: str
    attribute: str | None


class HiddenEdit(NamedTuple):
    """Mask the values before showing them."""

    place: str
    old: Any
    new: Any


class SetAt(NamedTuple):
    """Where a person would edit a value."""

    path: Path
    file: str
    """The path from the top of the repository."""
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class DataKey(NamedTuple):
    """A key that an edit of a data file sets or removes."""

    name: str
    line: bytes | None
    """What is written now, for comparing only. None if the key was removed."""


class SourceEdit(NamedTuple):
    """A part of the source that differs from an earlier revision. Mask its text before showing it."""

    place: SetAt
    header: tuple[str, ...]
    """The type and the labels of its top-level block; nothing in a variable file or a data file."""
    names: tuple[str, ...]
    """The argument, and the keys that lead to it in a map."""
    old: SourcePart | None
    new: SourcePart | None
    """Both are None in a file that is not HCL."""
    data_key: DataKey | None = None

    @property
    def is_upgrade(self) -> bool:
        """Whether it is the source or the version of a module."""
        is_pin = self.names in (("source",), ("version",)) and self.header[:1] == ("module",)
        return is_pin or (self.header, self.names) == ((), ("terraform", "source"))


class Finding(NamedTuple):
    """What a rule or a later stage concludes. The evidence never quotes an attribute's value."""

    verdict: Verdict
    cause: Cause
    reason: str
    """The first sentence of the evidence."""
    advice: str | None = None
    link: str | None = None
    follows: tuple[Upstream, ...] = ()
    keys: tuple[str, ...] = ()
    hidden: tuple[HiddenEdit, ...] = ()
    may_hide_edit: bool = False
    rests_on_history: bool = False
    commit: Commit | None = None
    edit: SourceEdit | None = None
    caused_by: str | None = None
    notes: tuple[str, ...] = ()
    """The sentences that later stages add."""
    mentions: tuple[str, ...] = ()
    cites_history: bool = False
    """The evidence already says since when the source is unchanged."""
    is_assumed: bool = False
    is_no_longer_ignored: bool = False
    has_logged_witness: bool = False
    """It is noise because the audit log names a service, or a principal that the catalog lists."""

    @property
    def evidence(self) -> tuple[str, ...]:
        return self.reason, *self.notes

    def with_note(self, *sentences: str) -> "Finding":
        return self._replace(notes=(*self.notes, *sentences))

    def with_reason(self, sentence: str) -> "Finding":
        """Replaces all of the evidence."""
        return self._replace(reason=sentence, notes=(), mentions=(), cites_history=False, is_assumed=False)


class Change(Struct, frozen=True, eq=False, gc=False):
    """A resource instance and an attribute path, with its verdict. Only `verdict.py` makes one.

    docs/library.md lists the public fields; the rest belong to the library.
    """

    address: str
    action: str
    path: str | None
    verdict: Verdict
    cause: Cause
    evidence: tuple[str, ...]
    """The sentences of `why`."""
    caused_by: str | None = None
    advice: str | None = None
    link: str | None = None

    resource: ResourceChange | None = None
    difference: Difference | None = None
    guard: str | None = None
    follows: tuple[Upstream, ...] = ()
    """The next hop towards `caused_by`."""
    keys: tuple[str, ...] = ()
    """The foreign keys, in a set of blocks that stands for a tag map."""
    folded: tuple[str, ...] = ()
    """The resource's attributes that differ only because of its rows."""
    first_cause: Cause = Cause.UNEXPLAINED
    """The cause that one plan gives, before history calls the change perpetual."""
    hidden: tuple[HiddenEdit, ...] = ()
    """Edits that the plan's own values do not show, as behind an unknown value."""
    may_hide_edit: bool = False
    """The value is unknown, and an edit may hide in a part of it that could not be worked out."""
    rests_on_history: bool = False
    """The value is unknown, and only the history speaks against an edit of it. That is too little for noise."""
    commit: Commit | None = None
    """The commit that made the edit."""
    edit: SourceEdit | None = None
    """What the history shows was edited, committed or not."""
    is_assumed: bool = False
    """It counts as an edit only because no history says otherwise."""
    is_no_longer_ignored: bool = False
    """An ignore hid it until `commit`, or until an uncommitted edit."""
    mentions: tuple[str, ...] = ()
    """The addresses of the upstream resources that the evidence names."""
    root: str = "."
    since_base: str | None = None
    """`introduced` or `standing`; None with no base."""
    changed_by: ChangedBy | None = None
    """Who wrote the live value, if a lookup found that."""
    last_touched_by: ChangedBy | None = None
    """Where it did not: who last wrote anything to the resource."""

    @property
    def why(self) -> str:
        return " ".join(self.evidence)

    @property
    def steps(self) -> Steps:
        return self.difference.steps if self.difference else ()

    @property
    def deposed(self) -> str | None:
        return self.resource.deposed if self.resource else None

    @property
    def key(self) -> tuple[str, str]:
        """What identifies the row from one plan to the next."""
        return self.address, self.path or f"({self.action}{self.deposed or ''})"

    @property
    def full_address(self) -> str:
        return rooted(self.root, self.address)

    @property
    def full_key(self) -> tuple[str, str]:
        """`key`, among the rows of several roots."""
        return self.full_address, self.key[1]

    @property
    def unread_entries(self) -> dict[str, Any] | None:
        """The live entries, if the row is a whole map that is unknown and in which any key may be edited."""
        difference = self.difference
        if difference is None or difference.config is not UNKNOWN or not isinstance(difference.live, dict):
            return None
        return difference.live if self.may_hide_edit or difference.sensitive else None

    @property
    def has_vanished(self) -> bool:
        """Whether apply creates the object again, be it with an edit."""
        return self.action == "create" and self.first_cause in (Cause.VANISHED, Cause.EDIT)

    @property
    def only_follows(self) -> bool:
        """Whether other rows are all the reason that is known for it."""
        return bool(self.follows) and self.cause in (Cause.CASCADE, Cause.DEFERRED_READ, Cause.TRIGGERED)

    @property
    def destroys(self) -> bool:
        """Whether this is a delete, or the reason for a replacement."""
        if self.action == "replace":
            return self.difference is None or self.difference.forces_replacement
        return self.action == "delete" and self.resource is not None

    def __repr__(self) -> str:
        return f"Change({self.address!r}, {self.path!r}, {self.verdict.value}, {self.cause})"
