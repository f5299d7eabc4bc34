"""The text of the bars, and of the pages that replace the tree when there is no plan or no row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfsift import Remedy, TfsiftError
from tfsift.session import OLD_PLAN_WARNING, REMEDIES, Session, State
from tfsift.words import counted, listed
from tfsift_tui.app.views import keys
from tfsift_tui.app.views.arrangement import ENDED
from tfsift_tui.app.views.offer_text import error_lines, remedy_name
from tfsift_tui.app.views.text import BLANK, Span, StyledLine, cleaned, elided, key_hints, labelled, line, width_of

_SPINNER = "◐◓◑◒"
_STATUS_SPANS = {
    "verified": ("✓ verified", "bold real"),
    "unverified": ("? unverified", "unsure"),
    "failed": ("✗ failed", "bold danger"),
}


class ActivityStatus(NamedTuple):
    name: str
    step: str
    seconds: float
    can_stop: bool


class ScreenState(NamedTuple):
    """All that the bars, the waiting page and the empty page are drawn from."""

    session: Session
    state: State | None
    mode: str
    status_lines: Sequence[StyledLine]
    activities: Sequence[ActivityStatus]
    failure: TfsiftError | None
    """Why the latest plan failed."""
    is_zoomed: bool
    filters: Sequence[str]
    shown: int
    """The rows that pass the filters."""
    selected: int
    remedies: Sequence[Remedy]
    """Those on offer for the line under the cursor."""
    has_suggestions: bool
    now: float
    """In seconds since the epoch."""


def patch_status(state: State) -> Span:
    return _STATUS_SPANS[state.verification.status if state.verification else "unverified"]


def _ago(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes < 1:
        return "just now"
    return f"{minutes} min ago" if minutes < 120 else f"{minutes // 60} h ago"


def _tally(screen: ScreenState, is_tight: bool) -> Iterator[Span]:
    if state := screen.state:
        if failures := state.overview.failures:
            yield f"✗ {counted(len(failures), 'root')} failed", "bold danger"
        totals = state.overview.totals
        if any(totals):
            signs = zip("+~-←>.", totals, strict=True)
            signed = " ".join(f"{sign}{count}" for sign, count in signs if count or sign in "+~-")
            yield signed if is_tight else str(totals), "bold danger" if totals.destroy else "bold"
        if state.offers:
            yield from ((f"{len(state.covering)} marked", "bold mark"), patch_status(state))
    if screen.session.is_watching:
        yield "●" if is_tight else "● watching", "key"
        if state and state.reviews.refreshed:
            yield f"refreshed {_ago(screen.now - state.reviews.refreshed)}", "muted"


def _names(screen: ScreenState) -> Iterator[Span]:
    yield screen.session.name, ""
    if state := screen.state:
        reviews = state.reviews
        if state.overview.base:
            yield f"against {state.overview.base}", ""
        yield reviews.tool, "muted"


def header(screen: ScreenState, width: int) -> Iterator[StyledLine]:
    right = [span for part in _tally(screen, False) for span in (("  ", ""), part)][1:]
    if width_of(right) > width - 36:
        right = [span for part in _tally(screen, True) for span in (("  ", ""), part)][1:]
    room = width - width_of(right) - 2
    left: list[Span] = [("tfsift", "bold")] if room >= 6 else []
    for text, role in cleaned(_names(screen), screen.session.scrub):
        spare = room - width_of(left) - 3
        if spare >= (len(text) if role else min(len(text), 12)):
            left += [(" · ", "muted"), (elided(text, spare), role)]
    yield StyledLine([*left, (" " * (width - width_of(left + right)), ""), *right])


def banner(screen: ScreenState, _: int) -> Iterator[StyledLine]:
    state = screen.state
    if state is None:
        return
    if error := screen.failure:
        for text in error.cause.splitlines():
            if text.strip():
                yield labelled("✗ ", text, "bold danger", 0, "danger")
        yield line(f"{error.next_step} The review below is the last good one.", "", 2)
    if state.writes:
        yield labelled("✎ ", OLD_PLAN_WARNING, "mark", 0, "mark")
    if state.reviews.waiting:
        yield labelled("! ", f"No plan yet of {listed(state.reviews.waiting)}.", "bold unsure", 0, "unsure")
    overview = state.overview
    if len(overview.failures) > 1:  # the first reason may fill the banner
        yield labelled("✗ ", f"Planning failed in {', '.join(overview.failures)}.", "bold danger", 0, "danger")
    for root, reason in overview.failures.items():
        yield labelled("✗ ", f"{root}: {reason}", "bold danger", 0, "danger")
    yield from (labelled("✗ ", f"Check failed: {text}", "bold danger", 0, "danger") for text in overview.failed_checks)
    yield from (labelled("! ", text, "bold danger", 0, "danger") for text in overview.dropped_roots)
    for note in (*overview.limits, *overview.warnings, *screen.session.messages):
        yield labelled("! ", note, "bold unsure", 0, "unsure")


def _progress(screen: ScreenState, width: int) -> Iterator[StyledLine]:
    for activity in screen.activities:
        lead = f"{_SPINNER[int(activity.seconds * 4) % len(_SPINNER)]} {activity.name} {activity.seconds:.0f}s  "
        stop = [*key_hints([(keys.STOP, "stop")]).spans, ("  ", "")] if activity.can_stop else []
        room = width - len(lead) - width_of(stop)
        step = [(elided(text, room), role) for text, role in cleaned([(activity.step, "muted")], screen.session.scrub)]
        yield StyledLine([(lead, "key"), *stop, *step])


def message(screen: ScreenState, width: int) -> Iterator[StyledLine]:
    yield from screen.status_lines
    if screen.state:
        yield from _progress(screen, width)
    if screen.state and screen.mode == keys.REVIEW and (screen.filters or screen.selected):
        parts = [f"{screen.selected} selected"] if screen.selected else []
        if screen.filters:
            total = len(screen.state.overview.rows)
            parts.append(f"Filter: {' '.join(screen.filters)} ({screen.shown} of {total} changes)")
        yield StyledLine([(" · ".join(parts), "bold"), ("  ", ""), *key_hints([("escape", "clear")]).spans])


def hints(screen: ScreenState, width: int) -> Iterator[StyledLine]:
    state = screen.state
    if state is None or (state.overview.is_clean and screen.mode != keys.PATCH):
        shown = [("r", "plan again")] if state or screen.failure else []
        shown.append(("q", "quit"))
    elif screen.mode == keys.PATCH:
        shown = [("v", "verify"), ("w", "write"), ("u", "undo"), ("escape", "back"), ("q", "quit")]
    else:
        shown = [("escape", "back")] if screen.is_zoomed else []
        if state.offers:
            is_verified = state.verification is not None and state.verification.status == "verified"
            shown += [("w", "write")] if is_verified else [("v", "verify"), ("w", "write")]
        elif state.writes:
            shown += [("r", "plan again"), ("U", "undo write")]
        shown += [(REMEDIES[remedy].key, remedy_name(remedy)) for remedy in screen.remedies]
        if screen.has_suggestions:
            shown.append(("S", "fix all noise"))
        if state.offers:
            shown += [("p", "patch"), ("u", "undo")]
        if not screen.is_zoomed:
            shown += [("z", "details"), ("enter", "open")]
        shown += [("d", "seen"), ("e", "edit")]
        if state.overview.dangers:
            shown.append(("!", "next danger"))
        if not (state.overview.base or screen.session.is_recording or state.reviews.awaiting_history):
            shown.append(("b", "compare with base"))
        shown += [("/", "search"), ("q", "quit")]
    yield key_hints([*shown, ("?", "help")], width)


def waiting_page(screen: ScreenState, width: int) -> Iterator[StyledLine]:
    error = screen.failure
    if error and not screen.activities:
        yield from (line("✗ There is no plan to review", "bold danger"), BLANK)
        yield from error_lines(error)
        yield BLANK
        yield line(
            "Save a file or press r to try again." if screen.session.is_watching else "Press r to try again.", "muted"
        )
        return
    yield from _progress(screen, width)
    if screen.session.plan is None:
        yield from (BLANK, line("The plan takes no state lock and changes nothing.", "muted"))


def empty_page(screen: ScreenState, _: int) -> Iterator[StyledLine]:
    state = screen.state
    assert state
    if not state.overview.is_clean:
        yield line("Nothing matches the filter.", "muted")
        return
    if state.reviews.waiting:
        yield line(f"No changes so far. {counted(len(state.reviews.waiting), 'root')} still to plan.", "muted")
        return
    if not state.reviews.passes():
        yield from (line("✗ The plan failed before it found any change", "bold danger"), BLANK)
        yield line("There may be some. Fix the error, then plan again.")
        return
    yield from (line("✓ No changes", "bold real"), BLANK, line("This plan has nothing for apply to do."))
    if ended := state.group_changes.ended:
        yield from (BLANK, line(f"{ENDED}:", "muted"))
        yield from (line(title, "muted", 2) for title in ended)
