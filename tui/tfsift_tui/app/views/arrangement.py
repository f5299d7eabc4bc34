"""Which rows the tree holds, and how they nest: by the overview's sections, or by module and resource."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tfsift import Change, Verdict
from tfsift.session import Entry, Part, Section, State, module_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.reports.wording import name_of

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
        rows = state.reviews.layout.rows
        if self.verdict or self.action:
            rows = [row for row in rows if self.verdict in (None, row.verdict) and self.action in (None, row.action)]
        words = self.search.lower().split()

        def matches(row: Change) -> bool:
            text = f"{name_of(row)} {row.cause}"
            # The masked text must match too, or a search would confirm a guess at a secret.
            return all(word in text.lower() and word in state.reviews.scrub(text).lower() for word in words)

        return list(filter(matches, rows)) if words else rows


def _leaf(row: Change, followers: Sequence[Change] = ()) -> Node:
    return Node(Kind.ROW, row.full_key, "", map(_leaf, followers), row)


def _cascades(rows: Sequence[Change]) -> dict[Change, list[Change]]:
    """The rows that follow from each root row."""
    origins = {(row.root, row.caused_by) for row in rows if row.caused_by}
    roots: dict[tuple[str, str | None], Change] = {}
    firsts = (row for row in rows if (row.root, row.address) in origins and not row.caused_by)
    for row in sorted(firsts, key=lambda row: not row.destroys):
        roots.setdefault((row.root, row.address), row)
    cascades: dict[Change, list[Change]] = {}
    for row in rows if roots else ():
        if root := roots.get((row.root, row.caused_by)):
            cascades.setdefault(root, []).append(row)
    for root, followers in cascades.items():
        followers.sort(key=lambda row: row.follows[0].address != root.address)
    return cascades


def _group(key: object, rows: Sequence[Change]) -> Node:
    node = Node(Kind.GROUP, key, rows[0].path or rows[0].action, map(_leaf, rows))
    values = [
        row.difference and not row.difference.sensitive and (row.difference.live, row.difference.config) for row in rows
    ]
    node.is_uniform = bool(values[0]) and values.count(values[0]) == len(values)
    return node


def _of_entry(part: Part, entry: Entry, rows: Sequence[Change]) -> Iterator[Node]:
    if len(rows) > 1 and entry.is_rename:
        yield Node(
            Kind.RENAME, (part, rows[0].full_key), f"{rows[0].full_address} → {rows[1].address}", map(_leaf, rows)
        )
    elif len(rows) > 1 and len(entry.members) == 1:
        yield Node(Kind.RESOURCE, (part, rows[0].full_address), rows[0].full_address, map(_leaf, rows))
    else:
        groups: dict[tuple[str | None, str], list[Change]] = {}
        for row in rows:
            groups.setdefault((row.path, row.action), []).append(row)
        for (path, action), group in groups.items():
            yield _group((part, path, action, group[0].full_address), group) if group[1:] else _leaf(group[0])


def _of_section(section: Section, admitted: set[Change]) -> Iterator[Node]:
    """A cascade stands whole, in the place of its gravest row."""
    cascades = _cascades([row for _, row in section.rows if row in admitted])
    root_of = {row: root for root, followers in cascades.items() for row in (root, *followers)}
    for entry in section.entries:
        rows = [row for row in entry.changes if row in admitted]
        for root in (root_of[row] for row in rows if row in root_of):
            yield from [_leaf(root, cascades.pop(root))] if root in cascades else []
        yield from _of_entry(section.part, entry, [row for row in rows if row not in root_of])


def _gone(key: object, title: str, names: Iterable[str]) -> Node:
    return Node(Kind.SECTION, key, title, (Node(Kind.GONE, (key, name), name) for name in names))


def _by_section(state: State, rows: Sequence[Change], is_filtered: bool) -> Iterator[Node]:
    layout, admitted = state.reviews.layout, set(rows)
    for section in layout.sections:
        if section.part is Part.ENDED:
            node = _gone(section.part, section.title, (name_of(row) for _, row in section.rows if not is_filtered))
        else:
            nodes = list(_of_section(section, admitted))
            if section.part is Part.NOISE:
                nodes.sort(key=lambda node: -len(node.children))
            node = Node(Kind.SECTION, section.part, section.title, nodes)
        # With no base the noise is what one came for, and stays in view.
        is_aside = section.part is not Part.STANDING and (layout.base or section.part is not Part.NOISE)
        node.starts_folded = bool(section.is_folded and is_aside and section is not layout.sections[0])
        node.starts_folded &= not is_filtered
        yield from [node] if node.children else []


def _by_module(rows: Sequence[Change]) -> Iterator[Node]:
    resources: dict[str, list[Change]] = {}
    for row in rows:
        resources.setdefault(row.full_address, []).append(row)
    modules: dict[str, list[Node]] = {}
    for address, own in sorted(resources.items()):
        module = module_of(own[0])
        title = own[0].address.removeprefix(f"{module}.")
        module = module if own[0].root == "." else f"{own[0].root}:{module}".rstrip(":")
        modules.setdefault(module, []).append(Node(Kind.RESOURCE, (address,), title, map(_leaf, own)))
    return (Node(Kind.SECTION, module, module or _ROOT_MODULE, modules[module]) for module in sorted(modules))


def arranged(state: State, view: View) -> Iterator[Node]:
    rows = view.admitted(state)
    yield from _by_module(rows) if view.by_module else _by_section(state, rows, bool(view.filters))
    if state.resolved and not view.filters:
        yield _gone(RESOLVED, RESOLVED, state.resolved)
