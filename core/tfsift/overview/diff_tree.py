"""The diff tree. All that it holds is masked."""

from enum import Enum, StrEnum
from typing import Any

from msgspec import Struct

ADDED, REMOVED, CHANGED, SAME = "+", "-", "~", " "


class Absent(Enum):
    """No value at all, which in a document is not the same as null."""

    ABSENT = "(none)"


ABSENT = Absent.ABSENT


class DiffKind(Enum):
    VALUE = "value"
    OBJECT = "object"
    LIST = "list"
    TEXT = "text"
    """Its children are lines."""


class Fold(StrEnum):
    """Why a node is only counted until a reader unfolds it."""

    UNCHANGED = "unchanged"
    DEFAULT = "by default"
    EMPTY = "empty"
    COMPUTED = "set by the provider"
    UNKNOWN = "known after apply"
    FORMER = "former value"


class DiffNode(Struct, gc=False):
    name: str | None
    """As it is written before `=`; None for a member of a list or a line of a text."""
    sign: str
    kind: DiffKind = DiffKind.VALUE
    before: Any = ABSENT
    after: Any = ABSENT
    """For a VALUE. They may be UNKNOWN or HIDDEN, and a collection where nothing in it is told apart."""
    children: tuple["DiffNode", ...] = ()
    encodings: tuple[str, ...] = ()
    """The functions that would turn the children back into the plan's string, outermost first."""
    fold: Fold | None = None
    notes: tuple[str, ...] = ()

    def note(self, text: str) -> None:
        self.notes += (text,)
