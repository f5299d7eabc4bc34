"""Every command with its keys. The bindings, the help and the palette are made from this table."""

from typing import NamedTuple

from tfsift.session import REMEDIES

REVIEW, PATCH, WAITING = "review", "patch", "waiting"
_ANYWHERE, _REVIEWING = (REVIEW, PATCH, WAITING), (REVIEW, PATCH)
STOP = "ctrl+x"


class Command(NamedTuple):
    keys: tuple[str, ...]
    action: str
    """As Textual writes one: the group in `actions/`, and the method without its `action_`."""
    about: str
    modes: tuple[str, ...] = (REVIEW,)


def key_label(key: str) -> str:
    return "esc" if key == "escape" else key


GROUPS = {
    "Decide": (
        *(Command((entry.key,), f"marking.mark('{entry.remedy}')", entry.label) for entry in REMEDIES.values()),
        Command(("*",), "marking.ignore_prefix", "Ignore globally by a prefix of the key"),
        Command(("S",), "marking.take_suggestions", "Take all suggestions", _REVIEWING),
        Command(("c",), "marking.comment", "Edit the mark's comment"),
        Command(("x", "delete"), "marking.unmark", "Unmark"),
        Command(("d",), "marking.tick", "Tick as seen, or take the tick back"),
        Command(("space",), "browsing.select", "Select, to mark several at once"),
        Command(("u",), "marking.undo", "Undo", _REVIEWING),
        Command(("ctrl+r",), "marking.redo", "Redo", _REVIEWING),
    ),
    "Patch": (
        Command(("tab",), "browsing.preview_next", "Preview the next remedy"),
        Command(("p",), "browsing.patch", "Show or leave the patch", _REVIEWING),
        Command(("v",), "patching.verify", "Verify the patch with a new plan", _REVIEWING),
        Command(("w",), "patching.write", "Write the files or a patch file", _REVIEWING),
        Command(("U",), "patching.undo_write", "Undo the last write", _REVIEWING),
        Command(("r",), "planning.plan_again", "Plan again", _ANYWHERE),
        Command(("b",), "planning.compare", "Compare with the default branch"),
        Command((STOP,), "planning.stop", "Stop the work that is running", _ANYWHERE),
    ),
    "Move": (
        Command(("j", "down"), "browsing.move(1)", "Down", _ANYWHERE),
        Command(("k", "up"), "browsing.move(-1)", "Up", _ANYWHERE),
        Command(("h", "left"), "browsing.fold", "Fold, or go to the parent"),
        Command(("l", "right"), "browsing.unfold", "Unfold"),
        Command(("pagedown", "ctrl+d"), "browsing.page(1)", "A page down", _ANYWHERE),
        Command(("pageup", "ctrl+u"), "browsing.page(-1)", "A page up", _ANYWHERE),
        Command(("home",), "browsing.end(-1)", "To the top", _ANYWHERE),
        Command(("G", "end"), "browsing.end(1)", "To the bottom", _ANYWHERE),
        Command(("n",), "browsing.undecided(1)", "Next undecided row"),
        Command(("N",), "browsing.undecided(-1)", "Previous undecided row"),
        Command(("!",), "browsing.danger", "Next danger"),
        Command(("J",), "browsing.scroll_pane(1)", "Scroll the details down"),
        Command(("K",), "browsing.scroll_pane(-1)", "Scroll the details up"),
    ),
    "View": (
        Command(("enter",), "browsing.open", "Fold a group, or enlarge a row's details"),
        Command(("z",), "browsing.zoom", "Enlarge and unfold the details"),
        Command(("-",), "browsing.fold_all(True)", "Fold all"),
        Command(("+",), "browsing.fold_all(False)", "Unfold all"),
        Command(("/",), "browsing.search", "Search addresses, paths and causes"),
        Command(("f",), "browsing.filter_verdict", "Filter by verdict"),
        Command(("F",), "browsing.filter_action", "Filter by action"),
        Command(("m",), "browsing.by_module", "Arrange by module, or by section"),
        Command(("escape",), "browsing.back", "Back; clear the selection or the filter", _REVIEWING),
        Command(("t",), "browsing.theme", "Light or dark theme", _ANYWHERE),
    ),
    "Other": (
        Command(("e",), "planning.edit", "Open where the value is set, in $EDITOR"),
        Command(("y",), "browsing.copy", "Copy the address"),
        Command(("?",), "browsing.help", "Help", _ANYWHERE),
        Command((":", "ctrl+p"), "browsing.palette", "Command palette", _ANYWHERE),
        Command(("q", "ctrl+c"), "browsing.quit", "Quit; marks are kept", _ANYWHERE),
    ),
}
COMMANDS = tuple(command for group in GROUPS.values() for command in group)
MODES_BY_ACTION = {command.action.partition(".")[2].partition("(")[0]: command.modes for command in COMMANDS}
