"""The result of proving a patch with a new plan."""

from dataclasses import dataclass
from enum import StrEnum

from tfsift.classify.change import Change
from tfsift.remedies.offers import Mark


class Status(StrEnum):
    VERIFIED = "verified"
    UNVERIFIED = "unverified"
    FAILED = "failed"


@dataclass(frozen=True)
class MarkOutcome:
    mark: Mark
    status: Status
    note: str

    @property
    def passed(self) -> bool:
        """Whether the new plan proves this mark, whatever it says of the others."""
        return self.status is Status.VERIFIED


@dataclass(frozen=True)
class Verification:
    """What a new plan says about a patch."""

    status: Status
    summary: str
    marks: tuple[MarkOutcome, ...] = ()
    lost: tuple[Change, ...] = ()
    """Changes that nobody marked and that the patch swallows or alters."""
    appeared: tuple[Change, ...] = ()
    """Changes that the patch causes and should not."""
    uncovered: tuple[Change, ...] = ()
    """Changes that a replacement or an unknown map had hidden, and that now show."""
    imports: int = 0
    forgets: int = 0
    remaining: int = 0

    @property
    def new_destroys(self) -> tuple[Change, ...]:
        return tuple(change for change in self.appeared if change.destroys)
