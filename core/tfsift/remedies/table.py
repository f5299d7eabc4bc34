"""Every remedy. Flags, keys, help, the palette and the detail pane are made from this table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfsift.classify.change import Change
from tfsift.remedies import accept, ignore_globally, ignore_here
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.remedies.situation import Situation
from tfsift.remedies.split import offer as split


class Entry(NamedTuple):
    remedy: Remedy
    key: str
    label: str
    about: str
    """The help of its flag."""
    choices: Callable[[Situation, Change], Iterable[Mark]]
    """The marks that it can make of a row; none where it does not apply. Quick, as it builds no offer."""
    offer: Callable[[Situation, Mark], Offer]
    """Raises RefusedError with the alternative."""
    flag: str | None = None
    operands: tuple[tuple[str, str], ...] = (("ADDRESS", "address"), ("PATH", "path"))
    """The flag's operands, each with the field of the mark that it fills."""
    all_flag: str | None = None
    certain: Callable[[Situation], Iterable[Mark]] | None = None
    """The marks that `all_flag` takes."""
    is_fix: bool = False
    """It makes the source true, where the others hide a difference. The best fix stands first."""


_ENTRIES = (
    Entry(
        Remedy.IGNORE_HERE,
        "i",
        "Ignore here",
        "add PATH to ignore_changes in the block of ADDRESS",
        ignore_here.choices,
        ignore_here.ignore_here,
        "--ignore-here",
    ),
    Entry(
        Remedy.IGNORE_GLOBALLY,
        "g",
        "Ignore globally",
        "ignore PATH on every resource, and record the rule",
        ignore_globally.choices,
        ignore_globally.ignore_globally,
        "--ignore-globally",
    ),
    Entry(
        Remedy.SPLIT,
        "s",
        "Split",
        "turn the collection at PATH into one resource for each entry",
        split.choices,
        split.split,
        "--split",
    ),
    Entry(Remedy.ACCEPT, "a", "Accept", "let the gate pass one change, with a reason", accept.choices, accept.accept),
)
REMEDIES = {entry.remedy: entry for entry in _ENTRIES}
