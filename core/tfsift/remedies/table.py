"""Every remedy. Flags, keys, help, the palette and the detail pane are made from this table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfsift.classify.change import Change
from tfsift.remedies import accept, ignore_globally, ignore_here, switch
from tfsift.remedies.adopt import offer as adopt
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.keys import offer as keys
from tfsift.remedies.move import offer as move
from tfsift.remedies.offers import Mark, Offer, Remedy


class RemedyInfo(NamedTuple):
    remedy: Remedy
    key: str
    label: str
    about: str
    """The help of its flag."""
    choices: Callable[[RemedyContext, Change], Iterable[Mark]]
    """The marks that it can make of a row; none where it does not apply. Quick, as it builds no offer."""
    offer: Callable[[RemedyContext, Mark], Offer]
    """Raises RefusedError with the alternative."""
    flag: str | None = None
    operands: tuple[tuple[str, str], ...] = (("ADDRESS", "address"), ("PATH", "path"))
    """The flag's operands, each with the field of the mark that it fills."""
    all_flag: str | None = None
    certain: Callable[[RemedyContext], Iterable[Mark]] | None = None
    """The marks that `all_flag` takes."""
    is_fix: bool = False
    """It ends the difference, where the others hide it. The table lists the best fix first."""
    fixes: Callable[[RemedyContext, Change], Iterable[Mark]] | None = None
    """Those of its choices that are fixes, if not all are."""


_ENTRIES = (
    RemedyInfo(
        Remedy.SWITCH,
        "X",
        "Switch",
        "set the provider's own argument that ends the change at ADDRESS",
        switch.choices,
        switch.switch,
        "--switch",
        (("ADDRESS", "address"),),
        is_fix=True,
    ),
    RemedyInfo(
        Remedy.IGNORE_HERE,
        "i",
        "Ignore here",
        "add PATH to ignore_changes in the block of ADDRESS",
        ignore_here.choices,
        ignore_here.ignore_here,
        "--ignore-here",
    ),
    RemedyInfo(
        Remedy.IGNORE_GLOBALLY,
        "g",
        "Ignore globally",
        "ignore PATH on every resource, and record the rule",
        ignore_globally.choices,
        ignore_globally.ignore_globally,
        "--ignore-globally",
    ),
    RemedyInfo(
        Remedy.SPLIT,
        "s",
        "Split",
        "one resource for each key: of the collection at PATH, or of the shifted list behind `count`",
        keys.choices,
        keys.split,
        "--split",
        is_fix=True,
        fixes=keys.fixes,
    ),
    RemedyInfo(
        Remedy.MOVE,
        "M",
        "Move",
        "write a `moved` block, so that what is destroyed at FROM is kept as TO",
        move.choices,
        move.move,
        "--move",
        (("FROM", "address"), ("TO", "to")),
        "--moves",
        move.certain,
        is_fix=True,
        fixes=move.fixes,
    ),
    RemedyInfo(
        Remedy.ADOPT,
        "o",
        "Adopt",
        "write the live value of PATH where the configured one is set",
        adopt.choices,
        adopt.adopt,
        "--adopt",
        is_fix=True,
        fixes=adopt.fixes,
    ),
    RemedyInfo(
        Remedy.ACCEPT, "a", "Accept", "let `check` pass one change, with a reason", accept.choices, accept.accept
    ),
)
REMEDIES = {entry.remedy: entry for entry in _ENTRIES}
