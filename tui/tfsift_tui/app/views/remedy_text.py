"""The part of the pane that offers remedies: one in full with its patch, and the others by their keys."""

from collections.abc import Collection, Iterator
from itertools import filterfalse

from tfsift import Change, Remedy
from tfsift.session import MOST_LISTED, REMEDIES, Options
from tfsift.words import counted
from tfsift_tui.app.views import offer_text
from tfsift_tui.app.views.text import BLANK, StyledLine, heading, key_hints, line

_MOST_PREVIEW_LINES, _MOST_IN_SUMMARY = 80, 3
_ACTS = {
    Remedy.MOVE: "keeps the object",
    Remedy.SPLIT: "gives each item its own key",
    Remedy.ADOPT: "writes into the source",
    Remedy.SWITCH: "tells the provider",
    Remedy.IGNORE_HERE: "ignores it in its block",
    Remedy.IGNORE_GLOBALLY: "ignores it on every resource",
    Remedy.ACCEPT: "lets it pass `tfsift check`",
}


def _others(options: Options, chosen: Collection[Change]) -> list[Change]:
    """Gravest first. A global ignore may reach every row of a plan, and this runs on each key."""
    return list(filterfalse(set(chosen).__contains__, options.silenced))


def offer_lines(options: Options, chosen: Collection[Change]) -> Iterator[StyledLine]:
    """The remedy that is shown in full, with all that it reaches beyond the chosen rows."""
    if not options.offers:
        return
    first, count = options.offers[0], len(options.offers) + options.marks_left_out
    remedy, key = first.mark.remedy, REMEDIES[first.mark.remedy].key
    how = first.summary if count == 1 else f"{first.summary}, and {counted(count - 1, 'more edit')}"
    yield StyledLine([(key, f"key @{key}"), (f" {_ACTS[remedy]}", f"bold @{key}"), (f": {how}", "")], 2)
    yield from offer_text.note_lines(options.offers, 2, _MOST_IN_SUMMARY)
    others = _others(options, chosen)
    also = f"It also {offer_text.verb_of(first)}"
    if others and offer_text.is_grave(others[0]):
        yield line(f"{also}:", "muted", 2)
        yield from offer_text.ordered_row_lines(others, 2, _MOST_IN_SUMMARY)
    elif others:
        yield line(f"{also} {counted(len(others), 'other change')}, all noise.", "muted", 2)
    left = len(chosen) - (len(options.silenced) - len(others))
    if options.is_best and left and not options.marks_left_out:
        yield line(f"It leaves {left} of these {len(chosen)} changes.", "muted", 2)


def other_keys(options: Options) -> Iterator[StyledLine]:
    shown = options.offers[0].mark.remedy if options.offers else None
    others = [(REMEDIES[other].key, offer_text.remedy_name(other)) for other in options.remedies if other is not shown]
    if others:
        lead = "Or  " if shown else "Your choices  "
        yield StyledLine([(lead, "muted"), *key_hints([*others, ("tab", "preview each")]).spans], 4)
    for refusal in options.to_vendor:
        key, name = REMEDIES[refusal.mark.remedy].key, offer_text.remedy_name(refusal.mark.remedy)
        yield StyledLine([(key, f"key @{key}"), (f" {name}, in a copy of the module. {refusal.reason}", "muted")], 2)


def patch_lines(options: Options, chosen: Collection[Change], width: int) -> Iterator[StyledLine]:
    if not (options.offers and options.diffs):
        return
    first = options.offers[0]
    yield from (BLANK, line(f"The patch for {offer_text.remedy_name(first.mark.remedy)}", "bold mark"))
    yield from offer_text.preview_lines(options.diffs, width, _MOST_PREVIEW_LINES)
    if others := _others(options, chosen):
        yield from (BLANK, heading(f"It also {offer_text.verb_of(first)}", width, "muted"))
        yield from offer_text.ordered_row_lines(others, 0)
    if first.unreached[_MOST_IN_SUMMARY:]:
        yield from (BLANK, heading("Not reached", width, "muted"))
        yield from (line(block, "unsure") for block in first.unreached[:MOST_LISTED])
