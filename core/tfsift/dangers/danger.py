"""One danger of a row, and how dangers rank."""

from enum import IntEnum
from typing import NamedTuple

_LONGEST_SHORT, _LONGEST_TITLE = 35, 40


class Harm(IntEnum):
    """Worst first."""

    DATA_LOST = 1
    ACCESS_WIDENED = 2
    PROTECTION_OFF = 3
    CHECK_WEAKENED = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


class Danger(NamedTuple):
    """Its texts are masked, and may hold control characters."""

    harm: Harm
    name: str
    """What an accept in `.tfsift.toml` names it by, so its form must not change: `port 22/tcp 0.0.0.0/0`."""
    text: str
    """What follows the address in a sentence: `opens port 22 to the world (0.0.0.0/0)`."""
    short: str
    """The same in at most 35 characters: `allows iam:PassRole on *`."""
    title: str
    """A heading of at most 40 characters for the state that it leaves: `Port 5432 open to the world`."""
    is_severe: bool = False
    """It concerns everyone, an administrator's rights or a way to gain them."""
    is_undone_by_apply: bool = False
    """Someone caused it outside Terraform, and it lasts until the plan is applied."""

    @property
    def rank(self) -> tuple[int, bool]:
        """Sorts the worst first."""
        return self.harm, not self.is_severe


class Exposure(NamedTuple):
    """A danger that some attributes of a resource hold."""

    danger: Danger
    attributes: tuple[str, ...]
    """The top-level attributes that it comes from."""


def short_form(*forms: str) -> str:
    return _fitting(forms, _LONGEST_SHORT)


def title_form(*forms: str) -> str:
    return _fitting(forms, _LONGEST_TITLE)


def _fitting(forms: tuple[str, ...], room: int) -> str:
    """The first form that fits, or else the last one cut to fit."""
    return next((form for form in forms if len(form) <= room), forms[-1][: room - 1] + "…")
