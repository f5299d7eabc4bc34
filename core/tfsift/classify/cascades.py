"""The graph of which rows follow from which. Verdicts, offers, proofs and groups all ask it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change, Upstream


class Cascades:
    """The rows of one plan. Each question visits a row a fixed number of times, however long the cascades are."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes
        self.followers: dict[str, list[Change]] = defaultdict(list)
        self._waiting_for: dict[str, dict[Upstream, list[Change]]] = defaultdict(dict)
        self._rows: dict[str, list[Change]] = defaultdict(list)
        self._reasons: dict[Upstream, list[Change]] = {}
        self._starts: dict[Upstream, Upstream] = {}
        for change in changes:
            for upstream in change.follows:
                self.followers[upstream.address].append(change)
                self._waiting_for[upstream.address].setdefault(upstream, []).append(change)
        for change in changes:
            if change.address in self.followers and change.action not in ("move", "import"):
                self._rows[change.address].append(change)

    def reasons(self, upstream: Upstream) -> list[Change]:
        """The rows that make an upstream attribute unknown."""
        if upstream not in self._reasons:
            rows = self._rows.get(upstream.address, [])
            direct = [row for row in rows if row.destroys or row.steps[:1] == (upstream.attribute,)]
            self._reasons[upstream] = direct if direct and upstream.attribute else rows
        return self._reasons[upstream]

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

    def _made_unknown_by(self) -> dict[Change, list[Upstream]]:
        found = defaultdict(list)
        for upstreams in self._waiting_for.values():
            for upstream in upstreams:
                for row in self.reasons(upstream):
                    found[row].append(upstream)
        return found

    def causes(
        self, has_own_cause: Callable[[Change], bool] = lambda row: not row.only_follows
    ) -> dict[Change, Change]:
        """For each row with no cause of its own: the nearest row that it follows from, of the worst verdict."""
        made_unknown, visited = self._made_unknown_by(), set[Upstream]()
        starts = [row for row in self._changes if row in made_unknown and has_own_cause(row)]
        found: dict[Change, Change] = {}
        for verdict in Verdict:
            queue = deque(row for row in starts if row.verdict is verdict)
            while queue:
                row = queue.popleft()
                for upstream in made_unknown.get(row, ()):
                    if upstream in visited:
                        continue
                    visited.add(upstream)
                    for follower in self._waiting_for[upstream.address][upstream]:
                        if follower not in found and not has_own_cause(follower):
                            found[follower] = found.get(row, row)
                            queue.append(follower)
        return found

    def stopped_with(self, gone: Iterable[Change], may_stop: Callable[[Change], bool] = bool) -> list[Change]:
        """The rows that go away because these do: all that each follows from has gone, and `may_stop` holds for it."""
        return list(self._stopped(set(gone), may_stop)) if self.followers else []

    def _stopped(self, gone: set[Change], may_stop: Callable[[Change], bool]) -> Iterator[Change]:
        queue, ended = sorted({change.address for change in gone}), set[Upstream]()
        waits: dict[Change, int] = {}
        while queue:
            for upstream, followers in self._waiting_for.get(queue.pop(), {}).items():
                reasons = self.reasons(upstream)
                if upstream in ended or not reasons or not gone.issuperset(reasons):
                    continue
                ended.add(upstream)
                for follower in followers:
                    waits[follower] = waits.get(follower, len(follower.follows)) - 1
                    if not waits[follower] and follower not in gone and may_stop(follower):
                        gone.add(follower)
                        queue.append(follower.address)
                        yield follower
