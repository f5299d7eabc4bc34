"""Every command with its keys. The bindings, the help and the palette are made from this table."""

from typing import NamedTuple

from tfsift import Remedy
from tfsift.session import REMEDIES

REVIEW, PATCH, WAITING = "review", "patch", "waiting"
_ANYWHERE, _REVIEWING = (REVIEW, PATCH, WAITING), (REVIEW, PATCH)
STOP = "ctrl+x"


class Command(NamedTuple):
    keys: tuple[str, ...]
    action: str
    """As Textual writes one: the namespace in `actions/`, and the method without its `action_`."""
    about: str
    modes: tuple[str, ...] = (REVIEW,)
    explanation: str = ""
    """What the help adds for someone new."""


def key_label(key: str) -> str:
    return "esc" if key == "escape" else key


_REMEDY_HELP = {
    Remedy.MOVE: "Write a `moved` block, so that a renamed object is not destroyed.",
    Remedy.ADOPT: "Keep the live value, by writing it into the source.",
    Remedy.SPLIT: "One resource for each item, so that other items are left alone.",
    Remedy.SWITCH: "Set the provider's own argument that ends this change.",
    Remedy.IGNORE_HERE: "Add the attribute to `ignore_changes` in its block.",
    Remedy.IGNORE_GLOBALLY: "Ignore a tag or an attribute on every resource.",
    Remedy.ACCEPT: "Let `tfsift check` pass it, with your reason. The plan stays the same.",
}


def _remedy_command(remedy: Remedy) -> Command:
    entry = REMEDIES[remedy]
    return Command((entry.key,), f"marking.mark('{remedy}')", entry.label, explanation=_REMEDY_HELP[remedy])


TOPICS = {
    "Decide": (
        Command(("S",), "marking.take_suggestions", "Fix all noise", _REVIEWING, "Marks only what is safe to ignore."),
        *map(_remedy_command, sorted(REMEDIES, key=list(_REMEDY_HELP).index)),
        Command(("*",), "marking.ignore_prefix", "Ignore globally by prefix", explanation="For tags such as `acme:*`."),
        Command(
            ("O",),
            "marking.attribute",
            "Record the owner or controller",
            explanation="Tell tfsift who writes these keys, or what changes this value.",
        ),
        Command(("c",), "marking.comment", "Edit the comment that a mark writes"),
        Command(("x", "delete"), "marking.unmark", "Remove the marks here"),
        Command(("d",), "marking.tick", "Tick as seen, or untick", explanation="It lasts until the values change."),
        Command(("space",), "browsing.select", "Select", explanation="The next key is for all selected lines."),
        Command(("u",), "marking.undo", "Undo the last mark", _REVIEWING),
        Command(("ctrl+r",), "marking.redo", "Redo", _REVIEWING),
    ),
    "Patch": (
        Command(("tab",), "browsing.preview_next", "Preview the next remedy", explanation="It marks nothing."),
        Command(("p",), "browsing.patch", "Show or leave the patch", _REVIEWING, "The diff that your marks make."),
        Command(
            ("v",), "patching.verify", "Verify", _REVIEWING, "Plans a patched copy, to prove that the patch works."
        ),
        Command(("w",), "patching.write", "Write", _REVIEWING, "Edits your files, or saves a patch file."),
        Command(("U",), "patching.undo_write", "Undo the last write", _REVIEWING),
        Command(("r",), "planning.plan_again", "Plan again", _ANYWHERE),
        Command(("b",), "planning.compare", "Compare with the base", explanation="Sets this branch's changes apart."),
        Command(
            ("W",),
            "planning.who",
            "Find who changed it",
            explanation="Asks the audit log or the cluster. It only reads.",
        ),
        Command((STOP,), "planning.stop", "Stop a running plan or proof", _ANYWHERE),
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
        Command(("n",), "browsing.undecided(1)", "Next noise or unsure change with no mark"),
        Command(("N",), "browsing.undecided(-1)", "Previous one with no mark"),
        Command(("!",), "browsing.danger", "Next danger"),
        Command(("J",), "browsing.scroll_pane(1)", "Scroll the details down"),
        Command(("K",), "browsing.scroll_pane(-1)", "Scroll the details up"),
    ),
    "View": (
        Command(("enter",), "browsing.open", "List a group's changes, or enlarge one"),
        Command(("z",), "browsing.zoom", "Show the details on the whole screen"),
        Command(("-",), "browsing.fold_all(True)", "Fold all"),
        Command(("+",), "browsing.fold_all(False)", "Unfold all"),
        Command(("/",), "browsing.search", "Search titles, addresses and attributes"),
        Command(("f",), "browsing.filter_verdict", "Filter by verdict", explanation="Real, unsure or noise."),
        Command(("F",), "browsing.filter_action", "Filter by action", explanation="Create, update, delete and so on."),
        Command(("m",), "browsing.by_module", "Arrange by module, or by cause"),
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
COMMANDS = tuple(command for commands in TOPICS.values() for command in commands)
MODES_BY_ACTION = {command.action.partition(".")[2].partition("(")[0]: command.modes for command in COMMANDS}


def needs_final_verdicts(action: object) -> bool:
    """True for all that decides on rows, and for what adds to their verdicts. A tick says only that a row was seen."""
    starts = ("marking.", "patching.verify", "patching.write", "planning.compare", "planning.who")
    return isinstance(action, str) and action.startswith(starts) and action != "marking.tick"
