"""Offers, refusals and previews in words, for the pane, the dialogs and the patch screen."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from tfsift import Change, Offer, Refusal, Remedy, TfsiftError, Verdict
from tfsift.session import MOST_LISTED, REMEDIES, Diffs, gravest_first, is_on
from tfsift.words import counted
from tfsift_tui.app.views.code import diff_lines
from tfsift_tui.app.views.text import BLANK, StyledLine, heading, labelled, line, paragraphs
from tfsift_tui.reports.wording import name_of, sign_of

WRITTEN = "Written. This plan is older than the edit: r plans again."
_FLAG = re.compile(r"`?(?:tfsift patch )?(--[a-z-]+)(?: [A-Z]+)*`?")


def remedy_name(remedy: Remedy) -> str:
    return REMEDIES[remedy].label.lower()


def remedy_word(remedy: Remedy) -> str:
    return remedy.rpartition("-")[2]


def how_to_mark() -> str:
    return "Press the key at the right of a line, or S for all the noise."


def role_of(row: Change) -> str:
    return "danger" if row.destroys else row.verdict.value


def verb_of(offer: Offer) -> str:
    remedy = offer.mark.remedy
    if remedy is Remedy.ACCEPT:
        return "accepts"
    return "ends" if REMEDIES[remedy].is_fix else "hides"


def in_keys(advice: str) -> str:
    """Replaces the flags that advice names with the app's keys. --vendor goes, as a remedy's key asks about it."""
    keys = {flag: entry.key for entry in REMEDIES.values() for flag in (entry.flag, entry.all_flag) if flag}
    return _FLAG.sub(lambda found: f"the key {keys[found[1]]}" if found[1] in keys else found[0], advice).replace(
        " (--vendor)", ""
    )


def reach(offer: Offer) -> str:
    return f"{verb_of(offer)} {counted(len(offer.silences), 'change')}"


def others_of(offer: Offer) -> list[Change]:
    return [row for row in offer.silences if not is_on(offer.mark, row)]


def row_line(row: Change, indent: int) -> StyledLine:
    sign = (f"{' ' * indent}{sign_of(row)} ", f"bold {role_of(row)}")
    return StyledLine([sign, (name_of(row), ""), (f"  {row.verdict}", row.verdict.value)], indent + 2)


def row_lines(rows: Iterable[Change], indent: int, most: int = MOST_LISTED) -> Iterator[StyledLine]:
    return ordered_row_lines(gravest_first(rows), indent, most)


def is_grave(row: Change) -> bool:
    return row.destroys or row.verdict is not Verdict.NOISE


def ordered_row_lines(ordered: Sequence[Change], indent: int, most: int = MOST_LISTED) -> Iterator[StyledLine]:
    """Lists rows that have the most dangerous first. Past `most`, only noise is left out."""
    shown = max(most, len(list(takewhile(is_grave, ordered))))
    yield from (row_line(row, indent) for row in ordered[:shown])
    if len(ordered) > shown:
        yield line(f"and {len(ordered) - shown} more, all noise", "muted", indent)


def warning_lines(warnings: Iterable[str], indent: int) -> Iterator[StyledLine]:
    return (labelled("! ", warning, "bold danger", indent, "danger") for warning in dict.fromkeys(warnings))


def note_lines(offers: Sequence[Offer], indent: int, most: int = MOST_LISTED) -> Iterator[StyledLine]:
    yield from warning_lines((warning for offer in offers for warning in offer.warnings), indent)
    for caveat in dict.fromkeys(caveat for offer in offers for caveat in offer.caveats):
        yield labelled("· ", caveat, "muted", indent, "muted")
    unreached = tuple(dict.fromkeys(block for offer in offers for block in offer.unreached))
    yield from (labelled("· ", f"Not reached: {block}", "unsure", indent, "unsure") for block in unreached[:most])
    if unreached[most:]:
        yield labelled("· ", f"Not reached: {len(unreached) - most} more", "unsure", indent, "unsure")


def refusal_text(refusal: Refusal) -> str:
    return f"{refusal.reason} {in_keys(refusal.instead)}"


def error_lines(error: TfsiftError) -> Iterator[StyledLine]:
    yield from paragraphs(error.cause, "danger")
    yield from paragraphs(error.next_step)


def preview_lines(diffs: Diffs | TfsiftError, width: int, most: int | None = None) -> Iterator[StyledLine]:
    if isinstance(diffs, TfsiftError):
        yield from error_lines(diffs)
        return
    shown = 0
    for number, (name, hunks) in enumerate(diffs):
        if most is not None and shown >= most:
            yield line(f"… and {counted(len(diffs) - number, 'more file')}: mark it, and p shows them all", "muted")
            return
        lines = list(diff_lines(hunks))
        if number:
            yield BLANK
        yield heading(name, width)
        yield from lines[:most]
        if most is not None and lines[most:]:
            yield line(f"… and {counted(len(lines) - most, 'more line')}", "muted")
        shown += len(lines)


def confirmation_page(
    offers: Sequence[Offer], chosen: set[Change], diffs: Diffs | TfsiftError, width: int
) -> Iterator[StyledLine]:
    silenced = dict.fromkeys(row for offer in offers for row in offer.silences)
    yield from note_lines(offers, 0)
    for title, is_chosen in ((f"It {verb_of(offers[0])}:", True), ("And also:", False)):
        if rows := [row for row in silenced if (row in chosen) is is_chosen]:
            yield line(title, "bold")
            yield from row_lines(rows, 2, 10)
    yield BLANK
    yield from preview_lines(diffs, width, 80)
