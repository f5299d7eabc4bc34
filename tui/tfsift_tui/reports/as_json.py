"""The JSON report. `report.schema.json` describes it."""

from collections.abc import Iterable, Iterator
from functools import cache

import msgspec

from tfsift import Change, ChangedBy, Mark, Review, Verdict
from tfsift.overview.groups import Group
from tfsift.overview.overview import Overview
from tfsift.review.gate import GateResult
from tfsift_tui.reports import outline
from tfsift_tui.reports.outline import PatchCommand

_TOTALS = ("add", "change", "destroy", "import", "move", "forget")


class _Row(msgspec.Struct, gc=False):
    address: str
    action: str
    path: str | None
    verdict: str
    cause: str
    why: str
    caused_by: str | None
    suggested: str | None
    destroys: bool
    accepted: str | None
    advice: str | None
    link: str | None
    deposed: str | None
    root: str
    since_base: str | None
    set_at: dict[str, str | int] | None
    commit: dict[str, str] | None
    fix: dict[str, str | None] | None
    group: str
    dangers: list[dict[str, str]]
    changed_by: dict[str, str | None] | None
    last_touched_by: dict[str, str | None] | None


def _writer(review: Review, by: ChangedBy | None) -> dict[str, str | None] | None:
    if by is None:
        return None
    return {"name": review.scrub(by.name), "kind": by.kind, "time": by.time, "call": by.call and review.scrub(by.call)}


def _mark(review: Review, mark: Mark) -> dict[str, str | None]:
    return {
        "remedy": mark.remedy,
        "address": review.scrub_address(mark.address),
        "path": mark.path and review.scrub(mark.path),
        "to": mark.to and review.scrub_address(mark.to),
    }


def _group(overview: Overview, group: Group, command: PatchCommand) -> dict[str, object]:
    fix: dict[str, object] | None = None
    if group.fix:
        marks = [_mark(overview.reviews.by_root[mark.root], mark) | {"root": mark.root} for mark in group.fix.marks]
        fix = {"summary": group.fix.summary, "command": command.line(group.fix.arguments), "marks": marks}
    return {
        "id": group.id,
        "title": group.title,
        "effect": group.effect,
        "verdict": group.verdict,
        "section": group.section.name.lower(),
        "dangers": [f"{who} {text}" for who, text in outline.dangers(group)],
        "commit": group.commit and group.commit._asdict(),
        "fix": fix,
    }


def _rows(overview: Overview, root: str, review: Review, changes: Iterable[Change]) -> Iterator[_Row]:
    scrub, address = cache(review.scrub), review.scrub_address
    for change in changes:
        mark, fix = overview.reviews.suggested(change), overview.reviews.fix(change)
        place, commit = review.set_at(change), change.commit
        yield _Row(
            address(change.address),
            change.action,
            change.path and scrub(change.path),
            change.verdict,
            change.cause,
            scrub(change.why),
            change.caused_by and address(change.caused_by),
            mark.remedy if mark else None,
            change.destroys,
            review.accepted(change),
            change.advice and scrub(change.advice),
            change.link,
            change.deposed,
            root,
            change.since_base,
            {"file": place.file, "line": place.line} if place else None,
            commit._replace(author=scrub(commit.author), subject=scrub(commit.subject))._asdict() if commit else None,
            _mark(review, fix) if fix else None,
            overview.group_of[change].id,
            [{"name": found.name, "harm": found.harm.label, "text": found.text} for found in review.dangers(change)],
            _writer(review, change.changed_by),
            _writer(review, change.last_touched_by),
        )


def json_report(overview: Overview, outcome: GateResult, command: PatchCommand = outline.IN_THIS_FOLDER) -> bytes:
    reviewed, reached = overview.reviewed, overview.reached
    report = {
        "format_version": 1,
        "passed": outcome.passed,
        "failed_on": [failure.rule for failure in outcome.failures if failure.rule],
        "totals": dict(zip(_TOTALS, overview.totals, strict=True)),
        "counts": {verdict.value: overview.counts[verdict] for verdict in Verdict},
        "base": next((review.base for _, review in overview.reviewed if review.base), None),
        "roots": [
            {"root": root.name, "failure": root.failure, "reached": None if reached is None else root.name in reached}
            for root in overview.roots
        ],
        "skipped": overview.skipped,
        "notices": overview.notices,
        "failed_checks": overview.failed_checks,
        "warnings": overview.warnings,
        "dangers": overview.dropped_roots,
        "groups": [_group(overview, group, command) for group in overview.groups],
        "changes": [row for root, review in reviewed for row in _rows(overview, root.name, review, review.changes)],
        "unplanned": [row for root, review in reviewed for row in _rows(overview, root.name, review, review.unplanned)],
    }
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"
