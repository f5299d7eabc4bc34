"""The text of the bars, and of the pages that replace the tree when there is no plan or no row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfsift import Remedy, TfsiftError, Verdict
from tfsift.session import OLD_PLAN_WARNING, REMEDIES, Part, Session, State
from tfsift.words import counted, listed
from tfsift_tui.app.views import keys
from tfsift_tui.app.views.offer_text import error_lines, remedy_word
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
    """Those on offer for the row under the cursor."""
    now: float
    """In seconds since the epoch."""


def patch_status(state: State) -> Span:
    return _STATUS_SPANS[state.verification.status if state.verification else "unverified"]


def _counts(state: State, is_tight: bool) -> Iterator[Span]:
    overview = state.overview
    if overview.base:
        yield f"{overview.sizes[Part.INTRODUCED]} {'from branch' if is_tight else 'from this branch'}", "real"
        yield f"{overview.sizes[Part.STANDING]} standing", ""
        yield f"{overview.sizes[Part.NOISE]} noise", "noise"
        return
    if not state.reviews.changes:
        return
    for verdict in Verdict:
        if (count := state.reviews.verdicts[verdict]) or not is_tight:
            yield f"{count} {verdict}", verdict.value if count else "muted"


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
        yield from _counts(state, is_tight)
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
    if width_of(right) > width - 30:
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
    for note in (*overview.notices_but_renames, *overview.warnings, *screen.session.messages):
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
            parts.append(f"Filter: {' '.join(screen.filters)} ({screen.shown} of {total} rows)")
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
        marking = [(REMEDIES[remedy].key, remedy_word(remedy)) for remedy in screen.remedies]
        if state.writes and not state.offers:
            shown += [("r", "plan again"), ("U", "undo write"), *marking]
        elif state.offers:
            shown += [*marking, ("v", "verify"), ("w", "write"), ("p", "patch"), ("u", "undo"), ("x", "unmark")]
        else:
            shown += marking
            if state.reviews.verdicts[Verdict.NOISE]:
                shown.append(("S", "all suggested"))
        if dangers := state.overview.dangers:
            shown.append(("!", counted(len(dangers), "danger")))
        if not marking:
            shown += [("d", "seen"), ("e", "edit")]
        if not state.overview.base:
            shown.append(("b", "base"))
        shown += [("n", "next"), ("/", "search"), ("f", "filter"), ("z", "zoom"), ("m", "modules"), ("q", "quit")]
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
        yield line(f"None of the {counted(len(state.overview.rows), 'row')} matches the filter.", "muted")
        return
    if state.reviews.waiting:
        yield line(f"No changes so far. {counted(len(state.reviews.waiting), 'root')} still to plan.", "muted")
        return
    if not state.reviews.passes():
        yield from (line("✗ The plan failed before it found any change", "bold danger"), BLANK)
        yield line("That does not mean that there is none. Put its error right, then plan again.")
        return
    yield from (line("✓ No changes", "bold real"), BLANK, line("This plan has nothing for apply to do."))
    if state.resolved:
        yield from (BLANK, line("Resolved since the last plan:", "muted"))
        yield from (line(name, "muted", 2) for name in state.resolved)
