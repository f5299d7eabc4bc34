"""Follows each cascade to the change that starts it, and works out what stopping one hop stops."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Upstream


class Cascades:
    def __init__(self, changes: Sequence[Change]) -> None:
        self._followers: dict[str, list[Change]] = defaultdict(list)
        self._rows: dict[str, list[Change]] = defaultdict(list)
        for change in changes:
            for upstream in change.follows:
                self._followers[upstream.address].append(change)
        for change in changes if self._followers else ():
            self._rows[change.address].append(change)

    def _reasons(self, upstream: Upstream) -> list[Change]:
        """The rows that make an upstream attribute unknown."""
        rows = [row for row in self._rows.get(upstream.address, []) if row.action not in ("move", "import")]
        direct = [row for row in rows if row.destroys or row.steps[:1] == (upstream.attribute,)]
        return direct if direct and upstream.attribute else rows

    def _root(self, first: Upstream, roots: dict[Upstream, Upstream]) -> Upstream:
        """`roots` keeps the answer for every hop on the way, so that a long cascade is walked once."""
        hop, way = first, dict[Upstream, None]()
        while hop not in roots and hop not in way:
            way[hop] = None
            reasons = self._reasons(hop)
            if not reasons or not all(row.follows for row in reasons):
                break
            hop = reasons[0].follows[0]
        root = roots.get(hop, hop)
        roots.update(dict.fromkeys(way, root))
        return root

    def name_roots(self) -> None:
        roots: dict[Upstream, Upstream] = {}
        is_edited = cache(lambda root: any(row.verdict is Verdict.REAL for row in self._reasons(root)))
        for change in dict.fromkeys(change for followers in self._followers.values() for change in followers):
            first = change.follows[0]
            hop = self._root(first, roots)
            change.caused_by = hop.address
            if change.cause is Cause.CASCADE and change.resource is not None:
                change.advice = _advice(change, first, hop, self._reasons(hop))
                starts = [self._root(one, roots) for one in change.follows]
                edits = list(filter(is_edited, starts))
                if 0 < len(edits) < len(starts):  # an ignore that is meant for the others would stop the edit too
                    change.why += f" Among what it waits for is the edit of {edits[0].address}."
                    change.may_hide_edit, change.advice = (
                        True,
                        "An ignore would keep that edit from reaching this value.",
                    )

    def stopped_with(self, silenced: Iterable[Change]) -> list[Change]:
        """The rows that go away because these do."""
        gone = set(silenced) if self._followers else set()
        queue, stopped = sorted({change.address for change in gone}), []
        while queue:
            for change in self._followers.get(queue.pop(), []):
                reasons = [self._reasons(upstream) for upstream in change.follows]
                if change not in gone and all(rows and gone.issuperset(rows) for rows in reasons):
                    gone.add(change)
                    stopped.append(change)
                    queue.append(change.address)
        return stopped


def _advice(change: Change, first: Upstream, root: Upstream, reasons: list[Change]) -> str:
    ignorable = bool(reasons) and all(row.path and row.verdict is not Verdict.REAL for row in reasons)
    if ignorable:
        return f"Start at the root: ignoring {reasons[0].path} on {root.address} stops this too."
    if first.address != root.address:
        return f"An ignore on the first hop after {root.address} stops this too. One here would leave a stale value."
    return f"This is the first hop, where an ignore works and keeps the old value. {root.address} will still change."
