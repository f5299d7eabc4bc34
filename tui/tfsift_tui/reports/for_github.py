"""The annotations and the outputs of a step in GitHub Actions."""

from collections.abc import Iterator
from itertools import islice

from tfsift import Verdict
from tfsift.overview.overview import Overview
from tfsift.review.gate import GateResult
from tfsift_tui.reports.places import placed_dangers
from tfsift_tui.visible import visible, without_runner_commands

_MOST_ANNOTATIONS = 10
"""GitHub drops a step's warnings beyond this, and its errors too."""
_LONGEST_TEXT = 1000


def _message(text: str) -> str:
    return without_runner_commands(visible(text[:_LONGEST_TEXT])).replace("%", "%25")


def _property(text: str) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")


def annotations(overview: Overview, outcome: GateResult) -> Iterator[str]:
    for danger in islice(placed_dangers(overview, outcome), _MOST_ANNOTATIONS):
        level = "error" if danger.fails_the_check else "warning"
        place = f"file={_property(danger.file)},line={danger.line}," if danger.file else ""
        yield f"::{level} {place}title={_property(danger.title)}::{_message(danger.text)}"


def outputs(overview: Overview, outcome: GateResult) -> dict[str, int]:
    """Only numbers, so that a later step can put them into a script."""
    totals = overview.totals
    return {
        "add": totals.add,
        "change": totals.change,
        "destroy": totals.destroy,
        **{verdict.value: overview.counts[verdict] for verdict in Verdict},
        "dangers": sum(1 for _ in placed_dangers(overview, outcome)),
    }
