"""The tree as a flat list of the lines in view. A fold moves one slice, and counts are kept up to date in place."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import chain

from tfsift import Change, Verdict
from tfsift.session import Group


def _needs_decision(row: Change) -> bool:
    """A real change needs no decision, and neither does one that Terraform leaves alone."""
    return row.verdict is not Verdict.REAL and row.action != "drift"


class Kind(Enum):
    SECTION = auto()
    MORE = auto()
    """The groups of a section that did not fit on the screen."""
    GROUP = auto()
    RESOURCE = auto()
    ROW = auto()
    GONE = auto()
    """A group of the previous plan, or a row of the base's."""


class Node:
    __slots__ = (
        "children",
        "decided",
        "depth",
        "group",
        "hidden",
        "is_dangerous",
        "key",
        "kind",
        "parent",
        "pending",
        "row",
        "seen",
        "shown",
        "starts_folded",
        "title",
        "total",
    )

    def __init__(
        self,
        kind: Kind,
        key: Hashable,
        title: str = "",
        children: Iterable["Node"] = (),
        *,
        row: Change | None = None,
        group: Group | None = None,
        is_dangerous: bool = False,
    ) -> None:
        self.kind, self.title, self.children, self.row, self.group = kind, title, tuple(children), row, group
        self.key = key
        """What identifies the node from one plan to the next."""
        self.parent: Node | None = None
        self.hidden: list[Node] | None = None
        """While it is folded, the lines that unfolding brings back."""
        self.is_dangerous: bool = is_dangerous or any(child.is_dangerous for child in self.children)
        self.starts_folded = kind in (Kind.GROUP, Kind.MORE)
        self.depth = self.shown = self.seen = 0
        self.total = self.decided = self.pending = 0
        """Rows at or under it: all, those with a decision, and those that wait for one."""

    @property
    def whole_group(self) -> Group | None:
        """Its group, unless a filter has left out some of the rows."""
        return self.group if self.group and len(self.children) == len(self.group.rows) else None

    def lineage(self) -> Iterator["Node"]:
        """This node, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def rows(self) -> Iterator[Change]:
        if self.row:
            yield self.row
        for child in self.children:
            yield from child.rows()

    @property
    def first_row(self) -> Change | None:
        return self.row or (self.children[0].first_row if self.children else None)


class Outline:
    def __init__(
        self,
        roots: Iterable[Node],
        folds: dict[Hashable, bool],
        is_decided: Callable[[Change], bool],
        expanded: bool = False,
    ) -> None:
        self._folds, self._is_decided = folds, is_decided
        self._by_row: dict[Change, Node] = {}
        self._nodes: list[Node] = []
        self.roots = list(roots)
        for root in self.roots:
            self._count(root)
        self._expanded = expanded
        self.lines: list[Node] = []
        for root in self.roots:
            self._lay_out(root, self.lines)

    def _count(self, node: Node) -> None:
        self._nodes.append(node)
        if row := node.row:
            self._by_row[row] = node
            node.total, node.decided = 1, int(self._is_decided(row))
            node.pending = int(not node.decided and _needs_decision(row))
        for child in node.children:
            child.parent, child.depth = node, node.depth + 1
            self._count(child)
            node.total += child.total
            node.decided += child.decided
            node.pending += child.pending

    def _lay_out(self, node: Node, lines: list[Node]) -> None:
        lines.append(node)
        if node.children:
            inside: list[Node] = []
            for child in node.children:
                self._lay_out(child, inside)
            if self._folds.get(node.key, node.starts_folded and not self._expanded):
                node.hidden, node.shown = inside, 0
            else:
                node.hidden, node.shown = None, len(inside)
                lines += inside

    @cached_property
    def by_key(self) -> dict[Hashable, Node]:
        return {node.key: node for node in self._nodes}

    def toggle(self, index: int) -> None:
        node = self.lines[index]
        if not node.children:
            return
        if node.hidden is None:
            inside = slice(index + 1, index + 1 + node.shown)
            node.hidden, growth = self.lines[inside], -node.shown
            del self.lines[inside]
        else:
            self.lines[index + 1 : index + 1] = node.hidden
            growth, node.hidden = len(node.hidden), None
        self._folds[node.key] = node.hidden is not None
        for above in node.lineage():
            above.shown += growth

    def fold_all(self, folded: bool) -> None:
        """Sections stay open, or nothing would be left to read."""
        self._folds.update((node.key, folded and node.depth > 0) for node in self._nodes if node.children)
        self.lines = []
        for root in self.roots:
            self._lay_out(root, self.lines)

    def index_of(self, node: Node) -> int:
        """The line of a node, or of the fold that hides it."""
        folds = [above for above in node.lineage() if above.hidden is not None]
        return self.lines.index(folds[-1] if folds else node)

    def reveal(self, node: Node) -> int:
        """Unfolds all that hides a node, and gives its line."""
        for above in reversed(list(node.lineage())[1:]):
            if above.hidden is not None:
                self.toggle(self.lines.index(above))
        return self.lines.index(node)

    @property
    def shows_rows(self) -> bool:
        return any(node.row for node in self.lines)

    def recount(self, rows: Iterable[Change], step: int) -> None:
        """`step` is 1 for rows that have become decided, and -1 for those that no longer are."""
        for row in rows:
            node: Node | None = self._by_row.get(row)
            pending = step if _needs_decision(row) else 0
            while node:
                node.decided += step
                node.pending -= pending
                node = node.parent

    def count_seen(self, rows: Iterable[Change], step: int) -> None:
        for node in filter(None, map(self._by_row.get, rows)):
            for above in node.lineage():
                above.seen += step

    def next_danger(self, start: int) -> int | None:
        """The next line that is a dangerous row, or is folded over one."""
        if not self.lines:
            return None
        for index in chain(range(start + 1, len(self.lines)), range(start + 1)):
            node = self.lines[index]
            if (node.row or node.hidden is not None) and node.is_dangerous:
                return index
        return None

    def next_undecided(self, start: int, direction: int) -> int | None:
        """The next line that needs a decision. A group with no decided row counts once, as it is one decision."""
        if not any(root.pending for root in self.roots):
            return None
        count = len(self.lines)
        for distance in range(1, count + 1):
            index = (start + direction * distance) % count
            node, parent = self.lines[index], self.lines[index].parent
            if not node.pending or (parent and parent.kind is Kind.GROUP and not parent.decided):
                continue
            if node.hidden is not None or (node.kind is Kind.GROUP and not node.decided):
                return index
            if node.row and _needs_decision(node.row) and not self._is_decided(node.row):
                return index
        return None
