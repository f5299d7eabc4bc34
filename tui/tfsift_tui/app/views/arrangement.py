"""Which lines the tree has, and how they nest: by section and group, or by module and resource."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from tfsift import Change, Verdict
from tfsift.session import Group, GroupSection, State, module_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.reports import outline as report
from tfsift_tui.reports.wording import name_of

ENDED = "Ended since the last plan"
ENDED_ON_BASE = report.ENDED
_ROOT_MODULE = "Root module"
_EDITS = (GroupSection.BRANCH, GroupSection.EDITS)
_ASIDES: dict[object, str] = {
    GroupSection.UNEXPLAINED: "unexplained",
    GroupSection.STANDING: "already on the base",
    GroupSection.ACCEPTED: "accepted",
    GroupSection.IGNORED: "ignored",
    ENDED_ON_BASE: "no longer planned",
}


@dataclass(frozen=True)
class View:
    search: str = ""
    verdict: Verdict | None = None
    action: str | None = None
    by_module: bool = False

    @property
    def filters(self) -> list[str]:
        return [str(part) for part in (self.verdict, self.action, self.search and f"/{self.search}") if part]

    def matching(self, state: State, group: Group) -> list[Change]:
        """A group's rows that pass the filters. A search finds the rows that it names, or else a title."""
        rows = group.rows
        if self.verdict or self.action:
            rows = [row for row in rows if self.verdict in (None, row.verdict) and self.action in (None, row.action)]
        words = self.search.lower().split()
        if not words:
            return rows

        def matches(text: str) -> bool:
            # The masked text must match too, or a search would confirm a guess at a secret.
            return all(word in text.lower() and word in state.reviews.scrub(text).lower() for word in words)

        named = [row for row in rows if matches(f"{name_of(row)} {row.cause}")]
        return rows if not named and matches(group.title) else named


def _leaves(rows: Iterable[Change], dangers: Container[Change]) -> Iterator[Node]:
    """Dangerous rows go first, and data sources last."""
    for row in sorted(rows, key=lambda row: (row not in dangers, row.action == "read")):
        yield Node(Kind.ROW, row.full_key, row=row, is_dangerous=row in dangers)


def _group_nodes(state: State, view: View, groups: Iterable[Group]) -> Iterator[Node]:
    for group in groups:
        if rows := view.matching(state, group):
            yield Node(Kind.GROUP, group.key, group.title, _leaves(rows, state.overview.dangers), group=group)


def _gone(key: str, title: str, names: Iterable[str]) -> Node:
    return Node(Kind.SECTION, key, title, (Node(Kind.GONE, (key, name), name) for name in dict.fromkeys(names)))


def _by_section(state: State, view: View) -> Iterator[Node]:
    overview = state.overview
    for section, groups in groupby(overview.groups, lambda group: group.section):
        if nodes := list(_group_nodes(state, view, groups)):
            yield Node(Kind.SECTION, section, section.heading(overview.base), nodes)
    if not view.filters and (names := list(report.ended(overview))):
        node = _gone(ENDED_ON_BASE, ENDED_ON_BASE.format(base=overview.base), names)
        node.starts_folded = True
        yield node


def _by_module(state: State, view: View) -> Iterator[Node]:
    resources: dict[str, list[Change]] = {}
    for group in state.overview.groups:
        for row in view.matching(state, group):
            resources.setdefault(row.full_address, []).append(row)
    modules: dict[str, list[Node]] = {}
    for address, rows in sorted(resources.items()):
        module = module_of(rows[0])
        title = rows[0].address.removeprefix(f"{module}.")
        if rows[0].root != ".":
            module = f"{rows[0].root}:{module}".rstrip(":")
        node = Node(Kind.RESOURCE, (address,), title, _leaves(rows, state.overview.dangers))
        modules.setdefault(module, []).append(node)
    return (Node(Kind.SECTION, module, module or _ROOT_MODULE, modules[module]) for module in sorted(modules))


def _must_show(state: State, node: Node) -> bool:
    if node.group is None:
        return False
    new, changed, _ = state.group_changes
    return node.is_dangerous or node.group.destroys or node.key in new or node.key in changed


def _shorten(state: State, section: Node, excess: int) -> int:
    """Folds a section's last harmless lines away, and returns how many lines that saves."""
    harmless = [node for node in section.children if not _must_show(state, node)]
    folded = harmless[-(excess + 1) :]
    if len(folded) == len(section.children):
        section.starts_folded = True
        return len(folded)
    if len(folded) < 2:
        return 0
    hidden = set(folded)
    more = Node(Kind.MORE, (section.key, Kind.MORE), f"{len(folded)} more", folded)
    section.children = (*(node for node in section.children if node not in hidden), more)
    return len(folded) - 1


def _gather(sections: list[Node]) -> int:
    """Puts the folded sections other than noise under one line, and returns how many lines that saves."""
    asides = [section for section in sections if section.starts_folded and section.key in _ASIDES]
    if len(asides) < 2:
        return 0
    title = ", ".join(f"{len(section.children)} {_ASIDES[section.key]}" for section in asides)
    sections[sections.index(asides[0])] = Node(Kind.MORE, Kind.MORE, f"Also {title}", asides)
    for section in asides[1:]:
        sections.remove(section)
    return len(asides) - 1


def _fit(state: State, sections: list[Node], room: int) -> None:
    """Shortens sections, from the last up, until all lines are in view. Edits give way only to a danger below them."""
    excess = sum(1 if section.starts_folded else 1 + len(section.children) for section in sections) - room
    for section in reversed(sections):
        is_main_content = section is sections[0] and not section.is_dangerous
        if excess > 0 and not (section.starts_folded or is_main_content) and section.key not in (*_EDITS, ENDED):
            excess -= _shorten(state, section, excess)
    if excess > 0:
        excess -= _gather(sections)
    dangerous = [at for at, section in enumerate(sections) if section.is_dangerous]
    if not dangerous:
        return
    # What stands below the last danger can be scrolled to.
    excess -= sum(
        1 if section.starts_folded else 1 + len(section.children) for section in sections[dangerous[-1] + 1 :]
    )
    for section in reversed(sections[: dangerous[-1]]):
        if excess > 0 and section.key in _EDITS:
            excess -= _shorten(state, section, excess)


def arranged(state: State, view: View, room: int) -> list[Node]:
    """`room` is the number of lines that are in view."""
    sections = list(_by_module(state, view) if view.by_module else _by_section(state, view))
    if state.group_changes.ended and not view.filters:
        sections.append(_gone(ENDED, ENDED, state.group_changes.ended))
    if sections and not (view.by_module or view.filters):
        _fit(state, sections, room)
    return sections
