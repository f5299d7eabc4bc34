"""The text of the bars, and of the pages that stand in for the tree."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfsift import TfsiftError, Verdict
from tfsift.words import counted
from tfsift.workspace.project import OLD_PLAN_WARNING
from tfsift_tui.app import keys
from tfsift_tui.app.offer_text import error_lines
from tfsift_tui.app.state import State
from tfsift_tui.app.text import BLANK, Line, Span, cleaned, elided, key_hints, labelled, line, width_of

if TYPE_CHECKING:
    from tfsift_tui.app.application import SiftApp

_STATUS_SPANS = {
    "verified": ("✓ verified", "bold real"),
    "unverified": ("? unverified", "unsure"),
    "failed": ("✗ failed", "bold danger"),
}
_MARKING = [("i", "here"), ("g", "globally"), ("s", "split"), ("a", "accept")]


def patch_status(state: State) -> Span:
    return _STATUS_SPANS[state.verification.status if state.verification else "unverified"]


def _tally(app: "SiftApp", is_tight: bool) -> Iterator[Span]:
    if state := app.state:
        if state.destroyed:
            yield f"{state.destroyed} to destroy", "bold danger"
        for verdict in Verdict if state.review.changes else ():
            if (count := state.verdicts[verdict]) or not is_tight:
                yield f"{count} {verdict}", verdict.value if count else "muted"
        if state.offers:
            yield from ((f"{len(state.covering)} marked", "bold mark"), patch_status(state))
    if app.planner.is_watching:
        yield "●" if is_tight else "● watching", "key"


def header(app: "SiftApp", width: int) -> Iterator[Line]:
    right = [span for part in _tally(app, False) for span in (("  ", ""), part)][1:]
    if width_of(right) > width:
        right = [span for part in _tally(app, True) for span in ((" ", ""), part)][1:]
    room = width - width_of(right) - 2
    left: list[Span] = [("tfsift", "bold")] if room >= 6 else []
    for text, role in cleaned([(app.place_name, ""), (app.state.tool if app.state else "", "muted")], app.scrub):
        spare = room - width_of(left) - 3
        if spare >= (len(text) if role else min(len(text), 10)):
            left += [(" · ", "muted"), (elided(text, spare), role)]
    yield Line([*left, (" " * (width - width_of(left + right)), ""), *right])


def banner(app: "SiftApp", _: int) -> Iterator[Line]:
    state = app.state
    if state is None or app.is_first_look:
        return
    if error := app.planner.error:
        for text in error.cause.splitlines():
            yield from [labelled("✗ ", text, "bold danger", 0, "danger")] if text.strip() else []
        yield line(f"{error.next_step} The review below is the last good one.", "", 2)
    if state.written:
        yield labelled("✎ ", OLD_PLAN_WARNING, "mark", 0, "mark")
    yield from (labelled("! ", note, "bold unsure", 0, "unsure") for note in (*state.notices, *app.project.messages))


def message(app: "SiftApp", width: int) -> Iterator[Line]:
    tree = app.frame.plan_tree
    yield from app.said
    for activity in app.activities if app.state else ():
        yield activity.line(width, app.scrub)
    if app.state and app.place == keys.REVIEW and (tree.view.filters or tree.selected):
        shown = sum(root.total for root in tree.outline.roots)
        parts = [f"{len(tree.selected)} selected"] if tree.selected else []
        if tree.view.filters:
            parts.append(f"Filter: {' '.join(tree.view.filters)} ({shown} of {len(app.state.review.changes)} rows)")
        yield Line([(" · ".join(parts), "bold"), ("  ", ""), *key_hints([("esc", "clear")]).spans])


def hints(app: "SiftApp", width: int) -> Iterator[Line]:
    state = app.state
    if state is None or not (state.review.changes or app.place == keys.PATCH):
        shown = [("r", "plan again")] if state or app.planner.error else []
        shown.append(("q", "quit"))
    elif app.place == keys.PATCH:
        shown = [("v", "verify"), ("w", "write"), ("u", "undo"), ("esc", "back"), ("q", "quit")]
    else:
        shown = [("esc", "back")] if app.frame.is_zoomed else []
        if state.written and not state.offers:
            shown += [("r", "plan again"), ("U", "undo write"), *_MARKING]
        elif state.offers:
            shown += [*_MARKING, ("p", "patch"), ("w", "write"), ("u", "undo"), ("v", "verify"), ("x", "unmark")]
        else:
            shown += [*_MARKING, ("S", "all suggested")]
        shown += [("n", "next"), ("/", "search"), ("f", "filter"), ("z", "zoom"), ("m", "modules"), ("q", "quit")]
    yield key_hints([*shown, ("?", "help")], width)


def waiting_page(app: "SiftApp", width: int) -> Iterator[Line]:
    error: TfsiftError | None = app.planner.error
    if error and not app.activities:
        yield from (line("✗ There is no plan to review", "bold danger"), BLANK)
        yield from error_lines(error)
        yield BLANK
        yield line(
            "Save a file or press r to try again." if app.planner.is_watching else "Press r to try again.", "muted"
        )
        return
    yield from (activity.line(width, app.scrub) for activity in app.activities)
    yield from (BLANK, line("The plan takes no state lock and changes nothing.", "muted"))


def empty_page(app: "SiftApp", _: int) -> Iterator[Line]:
    state = app.state
    assert state
    if state.review.changes:
        yield line(f"None of the {counted(len(state.review.changes), 'row')} matches the filter.", "muted")
        return
    if not state.review.passes():
        yield from (line("✗ The plan failed before it found any change", "bold danger"), BLANK)
        yield line("That does not mean that there is none. Put its error right, then plan again.")
        return
    yield from (line("✓ No changes", "bold real"), BLANK, line("This plan has nothing for apply to do."))
    if state.resolved:
        yield from (BLANK, line("Resolved since the last plan:", "muted"))
        yield from (line(name, "muted", 2) for name in state.resolved)
