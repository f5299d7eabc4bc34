"""Follows each cascade to the change that starts it, and works out which rows go when others are ignored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding, Upstream


class Cascades:
    """The rows of a plan, indexed by which follows from which."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.followers: dict[str, list[Change]] = defaultdict(list)
        self._rows: dict[str, list[Change]] = defaultdict(list)
        self._starts: dict[Upstream, Upstream] = {}
        self._is_edited: dict[Upstream, bool] = {}
        for change in changes:
            for upstream in change.follows:
                self.followers[upstream.address].append(change)
        if self.followers:
            for change in changes:
                self._rows[change.address].append(change)

    def reasons(self, upstream: Upstream) -> list[Change]:
        """The rows that make an upstream attribute unknown."""
        rows = [row for row in self._rows.get(upstream.address, []) if row.action not in ("move", "import")]
        direct = [row for row in rows if row.destroys or row.steps[:1] == (upstream.attribute,)]
        return direct if direct and upstream.attribute else rows

    def start_of(self, first: Upstream) -> Upstream:
        """Where a cascade starts. The answer is kept for every hop, so that a long cascade is walked once."""
        hop, visited = first, set[Upstream]()
        while hop not in self._starts and hop not in visited:
            visited.add(hop)
            reasons = self.reasons(hop)
            if not reasons or not all(row.follows for row in reasons):
                break
            hop = reasons[0].follows[0]
        start = self._starts.get(hop, hop)
        self._starts.update(dict.fromkeys(visited, start))
        return start

    def is_edited(self, upstream: Upstream) -> bool:
        if upstream not in self._is_edited:
            self._is_edited[upstream] = any(row.verdict is Verdict.REAL for row in self.reasons(upstream))
        return self._is_edited[upstream]

    def stopped_with(self, silenced: Iterable[Change]) -> list[Change]:
        """The rows that go away because these do."""
        if not self.followers:
            return []
        gone = set(silenced)
        queue, stopped = sorted({change.address for change in gone}), []
        while queue:
            for change in self.followers.get(queue.pop(), []):
                reasons = [self.reasons(upstream) for upstream in change.follows]
                if change not in gone and all(rows and gone.issuperset(rows) for rows in reasons):
                    gone.add(change)
                    stopped.append(change)
                    queue.append(change.address)
        return stopped


class RowInPlan(NamedTuple):
    row: Change
    cascades: Cascades


def weigh_edit_in_read(evidence: RowInPlan, finding: Finding) -> Finding:
    """A data source that is read at apply holds the edit that shows in a value made from it."""
    row, cascades = evidence
    if row.action != "read":
        return finding
    edited = [follower for follower in cascades.followers.get(row.address, ()) if follower.hidden]
    if not edited:
        return finding
    finding = finding.with_note(f"It holds the edit of {edited[-1].address}.")
    return finding._replace(verdict=Verdict.REAL, cause=Cause.EDIT, advice=None, commit=edited[-1].commit)


def weigh_cascade(evidence: RowInPlan, finding: Finding) -> Finding:
    """Names the change that starts the row's cascade, and says where an ignore would stop it."""
    row, cascades = evidence
    if not row.follows:
        return finding
    start = cascades.start_of(row.follows[0])
    finding = finding._replace(caused_by=start.address)
    if finding.cause is not Cause.CASCADE or row.resource is None:
        return finding
    starts = [cascades.start_of(upstream) for upstream in row.follows]
    edits = list(filter(cascades.is_edited, starts))
    if 0 < len(edits) < len(starts):  # an ignore that is meant for the others would stop the edit too
        return finding.with_note(f"Among what it waits for is the edit of {edits[0].address}.")._replace(
            mentions=(*finding.mentions, edits[0].address),
            may_hide_edit=True,
            advice="An ignore would keep that edit from reaching this value.",
        )
    return finding._replace(advice=_advice(row.follows[0], start, cascades.reasons(start)))


def _advice(first: Upstream, start: Upstream, reasons: list[Change]) -> str:
    if reasons and all(row.path and row.verdict is not Verdict.REAL for row in reasons):
        return f"Start at the root: ignoring {reasons[0].path} on {start.address} stops this too."
    if first.address != start.address:
        return f"An ignore on the first hop after {start.address} stops this too. One here would leave a stale value."
    return f"This is the first hop, where an ignore works and keeps the old value. {start.address} will still change."
