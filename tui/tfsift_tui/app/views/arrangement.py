"""Which rows the tree holds, and how they nest: by the overview's sections, or by module and resource."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from tfsift import Change, Verdict
from tfsift.session import Entry, Part, Section, State, module_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.reports.wording import name_of

RESOLVED = "Resolved since the last plan"
_ROOT_MODULE = "Root module"
_MOST_VARIANTS = 3


@dataclass(frozen=True)
class View:
    search: str = ""
    verdict: Verdict | None = None
    action: str | None = None
    by_module: bool = False

    @property
    def filters(self) -> list[str]:
        return [str(part) for part in (self.verdict, self.action, self.search and f"/{self.search}") if part]

    def matching(self, state: State) -> Sequence[Change]:
        rows = state.overview.rows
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
    """For each row that causes others, the rows that it causes."""
    origins = {(row.root, row.caused_by) for row in rows if row.caused_by}
    roots: dict[tuple[str, str | None], Change] = {}
    firsts = (row for row in rows if (row.root, row.address) in origins and not row.caused_by)
    for row in sorted(firsts, key=lambda row: not row.destroys):
        roots.setdefault((row.root, row.address), row)
    cascades: dict[Change, list[Change]] = {}
    if not roots:
        return cascades
    for row in rows:
        if root := roots.get((row.root, row.caused_by)):
            cascades.setdefault(root, []).append(row)
    for root, followers in cascades.items():
        followers.sort(key=lambda row: row.follows[0].address != root.address)
    return cascades


def _values_key(row: Change) -> str | None:
    """A key that is equal for rows with equal values. None if they are secret, or are those of a whole object."""
    difference = row.difference
    return repr((difference.live, difference.config)) if difference and not difference.sensitive else None


def _group(part: Part, rows: Sequence[Change], is_uniform: bool) -> Node:
    first = rows[0]
    if len(rows) == 1:
        return _leaf(first)
    title = first.path or first.action
    if first.resource and not first.path:
        block = f"{first.resource.type}.{first.resource.name}"
        title = block if first.action in ("create", "delete") else f"{block} ({first.action})"
    node = Node(Kind.GROUP, (part, first.action, first.full_key), title, map(_leaf, rows))
    node.is_uniform = is_uniform
    return node


def _groups(part: Part, rows: Sequence[Change]) -> Iterator[Node]:
    """Groups rows. A few whose values differ from the rest are listed apart, or a folded group would hide them."""
    variants: dict[str | None, list[Change]] = {}
    for row in rows:
        variants.setdefault(_values_key(row), []).append(row)
    has_outliers = rows[0].verdict is not Verdict.NOISE and len(variants) <= min(_MOST_VARIANTS, len(rows) - 1)
    if has_outliers or len(variants) == 1:
        yield from (_group(part, variant_rows, values is not None) for values, variant_rows in variants.items())
    else:
        yield _group(part, rows, False)


def _rename_title(old: Change, new: Change) -> str:
    """The new address starts where it differs, so that a narrow line keeps the arrow."""
    steps = zip(old.address.split("."), new.address.split(".")[:-1], strict=False)
    shared = ".".join(step for step, _ in takewhile(lambda pair: pair[0] == pair[1], steps))
    is_in_a_key = shared.count("[") > shared.count("]")
    return f"{old.full_address} → {new.address if is_in_a_key else new.address.removeprefix(f'{shared}.')}"


def _of_entry(part: Part, entry: Entry, rows: Sequence[Change], dangers: Container[Change]) -> Iterator[Node]:
    if len(rows) > 1 and entry.is_rename:
        yield Node(Kind.RENAME, (part, rows[0].full_key), _rename_title(*rows), map(_leaf, rows))
        return
    rows = _dangers_first(rows, dangers)
    if len(rows) > 1 and len(entry.members) == 1:
        yield Node(Kind.RESOURCE, (part, rows[0].full_address), rows[0].full_address, map(_leaf, rows))
    else:
        groups: dict[tuple[str | None, str], list[Change]] = {}
        for row in rows:
            groups.setdefault((row.path, row.action), []).append(row)
        for group in groups.values():
            yield from _groups(part, group)


def _dangers_first(rows: Iterable[Change], dangers: Container[Change]) -> list[Change]:
    """Dangerous rows go first, since a group's line and the pane show its first row."""
    return sorted(rows, key=lambda row: row not in dangers)


def _of_section(section: Section, matching: set[Change], dangers: Container[Change]) -> Iterator[Node]:
    """A section's nodes. A cascade is kept together, at the position of its most dangerous row."""
    cascades = _cascades([row for _, row in section.rows if row in matching])
    root_of = {row: root for root, followers in cascades.items() for row in (root, *followers)}
    for entry in section.entries:
        rows = [row for row in entry.changes if row in matching]
        for root in (root_of[row] for row in rows if row in root_of):
            if root in cascades:
                yield _leaf(root, cascades.pop(root))
        yield from _of_entry(section.part, entry, [row for row in rows if row not in root_of], dangers)


def _gone(key: object, title: str, names: Iterable[str]) -> Node:
    return Node(Kind.SECTION, key, title, (Node(Kind.GONE, (key, name), name) for name in names))


def _by_section(state: State, rows: Sequence[Change], is_filtered: bool) -> Iterator[Node]:
    overview, matching = state.overview, set(rows)
    for section in overview.sections:
        if section.part is Part.ENDED:
            node = _gone(section.part, section.title, (name_of(row) for _, row in section.rows if not is_filtered))
        else:
            nodes = list(_of_section(section, matching, overview.dangers))
            if section.part is Part.NOISE:
                nodes.sort(key=lambda node: -len(node.children))
            node = Node(Kind.SECTION, section.part, section.title, nodes)
        # With no base, the noise section is the main content and starts unfolded.
        is_aside = section.part is not Part.STANDING and (overview.base or section.part is not Part.NOISE)
        node.starts_folded = bool(section.is_folded and is_aside and section is not overview.sections[0])
        node.starts_folded &= not is_filtered and not any(row in overview.dangers for _, row in section.rows)
        if node.children:
            yield node


def _by_module(rows: Sequence[Change], dangers: Container[Change]) -> Iterator[Node]:
    resources: dict[str, list[Change]] = {}
    for row in _dangers_first(rows, dangers):
        resources.setdefault(row.full_address, []).append(row)
    modules: dict[str, list[Node]] = {}
    for address, resource_rows in sorted(resources.items()):
        module = module_of(resource_rows[0])
        title = resource_rows[0].address.removeprefix(f"{module}.")
        if resource_rows[0].root != ".":
            module = f"{resource_rows[0].root}:{module}".rstrip(":")
        modules.setdefault(module, []).append(Node(Kind.RESOURCE, (address,), title, map(_leaf, resource_rows)))
    return (Node(Kind.SECTION, module, module or _ROOT_MODULE, modules[module]) for module in sorted(modules))


def arranged(state: State, view: View) -> Iterator[Node]:
    rows = view.matching(state)
    dangers = state.overview.dangers
    if view.by_module:
        yield from _by_module(rows, dangers)
    else:
        yield from _by_section(state, rows, bool(view.filters))
    if state.resolved and not view.filters:
        yield _gone(RESOLVED, RESOLVED, state.resolved)
