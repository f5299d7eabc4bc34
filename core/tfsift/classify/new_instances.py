"""Finds the entry of a data file that asks for a new instance."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from tfsift.classify.context import Context
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.tree import Declared
from tfsift.configuration.value import Value
from tfsift.evidence.renames import levels
from tfsift.hcl.expressions import Expression
from tfsift.hcl.locators import is_variable_file
from tfsift.plan.addresses import Address, parse_address

_MOST_SEARCHED = 20_000
_Index = dict[str, list[tuple[Path, Expression]]]
"""The places in data files of each key and text, the nearest first."""


def data_site(context: Context, address: Address) -> Expression | None:
    """Looks in the outermost `for_each` that has no object under the instance's key yet."""
    outer_file = None
    for depth, (key, members) in enumerate(levels(context.evaluator, address)):
        if members is None or not isinstance(key, str):
            continue
        found = _site_of_key(context, members, key, outer_file)
        if found and not _is_module_in_use(context, address, depth):
            return found[1]
        outer_file = found[0] if found else outer_file
    return None


def has_objects(context: Context, declared: Declared) -> bool:
    """Whether the block has an instance that is not new."""
    instances = context.plan.by_block.get(declared.address, [])
    return context.once(
        ("has objects", declared.address), lambda: any(found.change.actions != ("create",) for found in instances)
    )


def _is_module_in_use(context: Context, address: Address, depth: int) -> bool:
    def modules_in_use() -> set[object]:
        kept = (found for found in context.plan.resources if found.change.actions not in (("create",), ("read",)))
        paths = {parsed.module for found in kept if (parsed := parse_address(found.address))}
        return {path[:length] for path in paths for length in range(1, len(path) + 1)}

    return depth < len(address.module) and address.module[: depth + 1] in context.once(("in use",), modules_in_use)


def _site_of_key(context: Context, members: Value, key: str, outer_file: Path | None) -> tuple[Path, Expression] | None:
    """The file that is named after the key, or else the one line that has the key.

    `outer_file` describes the module instance around it. Of several files, that one is meant.
    """
    member = members.data.get(key) if isinstance(members.data, dict) else None
    own = _index(context, member) if member else {}
    for path, _ in (place for places in own.values() for place in places):
        if _is_named_after(path, key):
            return path, _first_in(own, path)
    # The value is held too, so that its `id` stays its own.
    index = context.once(("data index", id(members)), lambda: (_index(context, members), members))[0]
    if place := next((place for place in index.get(key, ()) if place[0] == outer_file), None):
        return place
    places = own.get(key) or index.get(key) or []
    return places[0] if len({path for path, _ in places}) == 1 else None


def _is_named_after(path: Path, key: str) -> bool:
    names = (path, path.with_suffix(""), *([path.parent] if path.name.startswith((".", "_")) else []))
    return any(name.as_posix().endswith(f"/{key}") for name in names)


def _first_in(index: _Index, path: Path) -> Expression:
    """The file's first entry, or else the whole file."""
    sites = (site for places in index.values() for other, site in places if other == path)
    return min(sites, key=lambda site: (site.end - site.start == len(site.data), site.start))


def _index(context: Context, value: Value) -> _Index:
    index: _Index = {}
    for text, site in _texts_behind(value):
        file = context.configuration.sources.holding(site)
        if file and not (is_source_name(file.path.name) or is_variable_file(file.path) or file.path.suffix == ".hcl"):
            index.setdefault(text, []).append((file.path, site))
    return index


def _texts_behind(value: Value) -> Iterator[tuple[str, Expression]]:
    queue, seen = deque([value]), set[int]()
    while queue and len(seen) < _MOST_SEARCHED:
        part = queue.popleft()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part.data, dict):
            yield from ((key, member.site) for key, member in part.data.items() if member.site)
        if part.site:
            yield part.data if isinstance(part.data, str) else "", part.site
        selector = part.inputs[0] if part.inputs and part.operation in ("lookup", "[]") else None
        if selector and selector.site:  # the line that selects a table's entry asks for what is in it
            yield from ((inner.data, selector.site) for inner in part.throughout() if isinstance(inner.data, str))
        queue += (*part.parts, *part.inputs)
