"""Each danger with its place in the source, for the annotations of GitHub and GitLab."""

from collections.abc import Iterator
from typing import NamedTuple

from tfsift.overview.overview import Overview
from tfsift.review.gate import GateResult


class PlacedDanger(NamedTuple):
    title: str
    address: str
    name: str
    kind: str
    text: str
    is_severe: bool
    fails_the_check: bool
    file: str | None
    line: int


def placed_dangers(overview: Overview, outcome: GateResult) -> Iterator[PlacedDanger]:
    """In reading order, once for each resource. Accepted ones are left out."""
    failing = {row for failure in outcome.failures for _, row in failure.rows}
    for text in overview.dropped_roots:
        fails = bool(outcome.dropped_roots)
        yield PlacedDanger("A root is left out of the review", "", text, "root-excluded", text, False, fails, None, 1)
    for group in overview.groups:
        for danger, rows in group.dangers:
            open_rows = {group.address(row): row for row in rows if row not in overview.reviews.accepted}
            for address, row in open_rows.items():
                # The edit is among the lines that a pull request shows. Without one, the row's own block is next best.
                edit = group.reason.edit
                place = (edit and edit.place) or overview.reviews.review_of(row).set_at(row) or group.place
                yield PlacedDanger(
                    group.title,
                    address,
                    danger.name,
                    danger.harm.label,
                    f"{address}: {danger.text}",
                    danger.is_severe,
                    row in failing,
                    place.file if place else None,
                    place.line if place else 1,
                )
