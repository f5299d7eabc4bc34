"""One danger of a row, and how dangers rank."""

from enum import IntEnum
from typing import NamedTuple

_LONGEST_SHORT = 35


class Harm(IntEnum):
    """Worst first."""

    DATA_LOST = 1
    ACCESS_WIDENED = 2
    PROTECTION_OFF = 3


class Danger(NamedTuple):
    """Its texts are masked, and may hold control characters."""

    harm: Harm
    text: str
    """What follows the address in a sentence: `opens port 22 to the world (0.0.0.0/0)`."""
    short: str
    """The same in at most 35 characters: `allows iam:PassRole on *`."""
    title: str
    """A heading for the state that it leaves: `Port 5432 open to the world`."""
    is_severe: bool = False
    """It concerns everyone, an administrator's rights or a way to gain them."""

    @property
    def rank(self) -> tuple[int, bool]:
        """Sorts the worst first."""
        return self.harm, not self.is_severe


def shortened(*forms: str) -> str:
    """The first form that fits a group's line, or else the last one cut to fit."""
    fitting = (form for form in forms if len(form) <= _LONGEST_SHORT)
    return next(fitting, forms[-1][: _LONGEST_SHORT - 1] + "…")
