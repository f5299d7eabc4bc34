"""The reviewer's marks, with undo and redo."""

from collections.abc import Iterable
from dataclasses import dataclass

from tfsift.remedies.offers import Mark


@dataclass(frozen=True)
class Decisions:
    marks: tuple[Mark, ...] = ()
    earlier: "Decisions | None" = None
    later: tuple[tuple[Mark, ...], ...] = ()

    def changed(self, add: Iterable[Mark] = (), remove: Iterable[Mark] = ()) -> "Decisions":
        """One step to undo. A new mark replaces any other on the same row."""
        new = {mark.spot: mark for mark in add}
        gone = set(remove)
        kept = [mark for mark in self.marks if mark not in gone and mark.spot not in new]
        marks = (*kept, *new.values())
        return self if marks == self.marks else Decisions(marks, self)

    def undone(self) -> "Decisions":
        earlier = self.earlier
        return Decisions(earlier.marks, earlier.earlier, (self.marks, *self.later)) if earlier else self

    def redone(self) -> "Decisions":
        return Decisions(self.later[0], self, self.later[1:]) if self.later else self
