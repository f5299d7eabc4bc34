"""Which rows the tree holds, and how they nest: danger first, or by module and resource."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfsift import Change, Review, Verdict
from tfsift.session import State, module_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.reports import wording

RESOLVED = "Resolved since the last plan"
_ROOT_MODULE = "Root module"


@dataclass(frozen=True)
class View:
    search: str = ""
    verdict: Verdict | None = None
    action: str | None = None
    by_module: bool = False

    @property
    def filters(self) -> list[str]:
        return [str(part) for part in (self.verdict, self.action, self.search and f"/{self.search}") if part]

    def admitted(self, state: State) -> Sequence[Change]:
        rows: Sequence[Change] = state.reviews.changes
        if self.verdict or self.action:
            rows = [row for row in rows if self.verdict in (None, row.verdict) and self.action in (None, row.action)]
        words = self.search.lower().split()

        def matches(row: Change) -> bool:
            text = f"{wording.name_of(row)} {row.cause}"
            # The masked text must match too, or a search would confirm a guess at a secret.
            return all(word in text.lower() and word in state.reviews.scrub(text).lower() for word in words)

        return list(filter(matches, rows)) if words else rows


def _leaf(row: Change, followers: Sequence[Change] = ()) -> Node:
    return Node(Kind.ROW, row.key, "", map(_leaf, followers), row)


def _cascades(rows: Sequence[Change]) -> dict[Change, list[Change]]:
    """The rows that follow from each root row."""
    origins = {row.caused_by for row in rows if row.caused_by}
    roots: dict[str | None, Change] = {}
    for row in sorted((r for r in rows if r.address in origins and not r.caused_by), key=lambda r: not r.destroys):
        roots.setdefault(row.address, row)
    cascades: dict[Change, list[Change]] = {}
    for row in rows if roots else ():
        if root := roots.get(row.caused_by):
            cascades.setdefault(root, []).append(row)
    for root, followers in cascades.items():
        followers.sort(key=lambda row: row.follows[0].address != root.address)
    return cascades


def _by_danger(review: Review, rows: Sequence[Change]) -> Iterator[Node]:
    sections: dict[str, list[Node]] = {name: [] for name in wording.SECTIONS}
    loose = set(rows)
    for root, followers in _cascades(rows).items():
        worst = min((wording.section_of(review, row) for row in (root, *followers)), key=wording.SECTIONS.index)
        sections[worst].append(_leaf(root, followers))
        loose.difference_update((root, *followers))
    for name, groups in wording.grouped(review):
        members = ([row for row in group if row in loose] for group in groups)
        for group in sorted(filter(None, members), key=lambda group: -len(group) if name == wording.NOISE else 0):
            first = group[0]
            key = name, first.path, first.action, first.cause, first.why
            title = first.path or first.action
            sections[name].append(Node(Kind.GROUP, key, title, map(_leaf, group)) if group[1:] else _leaf(first))
    return (Node(Kind.SECTION, name, name, nodes) for name, nodes in sections.items() if nodes)


def _by_module(rows: Sequence[Change]) -> Iterator[Node]:
    resources: dict[str, list[Change]] = {}
    for row in rows:
        resources.setdefault(row.address, []).append(row)
    modules: dict[str, list[Node]] = {}
    for address, own in resources.items():
        module = module_of(own[0])
        title = address.removeprefix(f"{module}.")
        modules.setdefault(module, []).append(Node(Kind.RESOURCE, (address,), title, map(_leaf, own)))
    return (Node(Kind.SECTION, module, module or _ROOT_MODULE, modules[module]) for module in sorted(modules))


def arranged(state: State, view: View) -> Iterator[Node]:
    [review], rows, resolved = state.reviews, view.admitted(state), state.resolved
    yield from _by_module(rows) if view.by_module else _by_danger(review, rows)
    if resolved and not view.filters:
        yield Node(Kind.SECTION, RESOLVED, RESOLVED, (Node(Kind.GONE, (RESOLVED, name), name) for name in resolved))
