"""The new resources of a split, and each of their instances with its import ID."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfsift.classify.equivalence import difference_in_spelling
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.value import as_text
from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.plan.addresses import Address
from tfsift.providers.catalog import matches
from tfsift.providers.recipes import Recipe, Variant
from tfsift.remedies.split.entries import ConfiguredEntries, Entry, alike, field_of, keys_in_whole, normal
from tfsift.remedies.split.placeholders import filled
from tfsift.remedies.split.source_entries import SourceEntry
from tfsift.values.equality import has_unknown
from tfsift.values.spellings import SpellingContext


class Parent(NamedTuple):
    """One instance of the block that is split."""

    address: Address
    values: dict[str, Any]
    """Live; empty if it does not exist yet."""
    written: frozenset[str]
    """The arguments that the author sets."""
    stored: list[Entry]
    """The entries that the state held before the refresh."""
    live: list[Entry]
    configured: list[ConfiguredEntries]


class Instance(NamedTuple):
    parent: Parent
    entry: ConfiguredEntries
    sources: list[Any]
    """The values of the variant's fields."""
    import_id: str | None
    has_pending_edit: bool
    is_live: bool
    """False if apply would add the entry, or a part of it."""


@dataclass(eq=False)
class Child:
    """One new resource block."""

    source_entry: SourceEntry
    variant: Variant | None = None
    item: e.Expression | None = None
    """With a variant that makes a child of each element: the element, where the author lists them."""
    instances: list[Instance] = field(default_factory=list)
    name: str = ""
    is_conditional: bool = False
    """Whether its fields may be empty for some entries."""

    @property
    def runs_over_field(self) -> bool:
        return bool(self.variant and self.variant.each and self.item is None)

    @property
    def has_loop(self) -> bool:
        return self.source_entry.loop is not None or self.runs_over_field or self.is_conditional


def _is_literal(expression: e.Expression | None) -> bool:
    return isinstance(expression, e.List | e.Literal)


def _children_for(recipe: Recipe, source_entry: SourceEntry) -> Iterator[Child]:
    variants = [variant for variant in recipe.variants if source_entry.code.keys() & set(variant.fields)]
    if recipe.variants and not variants:
        raise RefusedError(
            "An entry has no source or member, so it cannot become a resource of its own.", "Remove that entry first."
        )
    for variant in variants:
        first = source_entry.expressions.get(variant.fields[0])
        if variant.each and source_entry.loop is None and isinstance(first, e.List):
            yield from (Child(source_entry, variant, item) for item in first.items)
        else:
            is_literal = any(_is_literal(source_entry.expressions.get(name)) for name in variant.fields)
            yield Child(source_entry, variant, is_conditional=not is_literal and not variant.each)
    if not recipe.variants:
        yield Child(source_entry)


def _sources(variant: Variant, entry: Entry) -> list[Any]:
    if variant.flag:
        return [variant.label] if entry.get(variant.fields[0]) else []
    lists = (entry.get(name) or [] for name in variant.fields)
    return [member for members in lists for member in (members if isinstance(members, list) else [members])]


def leaves_an_entry(recipe: Recipe, parent: Parent) -> bool:
    """Whether an entry is in the state and live, but not configured.

    Apply removes it now, but would not after a split.
    """

    def sources(entry: Entry) -> list[Any]:
        return [source for variant in recipe.variants for source in _sources(variant, entry)] or [None]

    def holds(entries: list[Entry], entry: Entry, source: Any) -> bool:
        return any(alike(recipe, list(recipe.identity), entry, other) and source in sources(other) for other in entries)

    planned = [entry.planned for entry in parent.configured]
    if recipe.is_whole:
        return bool((keys_in_whole(parent.stored) & keys_in_whole(parent.live)) - keys_in_whole(planned))
    return any(
        holds(parent.live, entry, source) and not holds(planned, entry, source)
        for entry in parent.stored
        for source in sources(entry)
    )


def _source_groups(evaluator: Evaluator, child: Child, entry: ConfiguredEntries) -> list[list[Any]]:
    """The sources of each instance that an entry gives this child."""
    if child.variant is None:
        return [[]]
    sources = _sources(child.variant, entry.planned)
    if child.item is not None:
        value = sources[0] if len(sources) == 1 else evaluator.value(child.item, entry.scope).plain
        if value not in sources:
            raise RefusedError(
                f"tfsift cannot work out the value of {child.item.text}.", "Apply what is pending, then split."
            )
        return [[value]]
    if child.variant.each:
        return [[source] for source in sources]
    return [sources] if sources else []


def look_up(recipe: Recipe, parent: Parent, entry: Entry, sources: list[Any], name: str, for_id: bool) -> str | None:
    """The value of a placeholder in a recipe's key or import ID."""
    if name == "variant":
        return None if has_unknown(sources) else "_".join(map(str, sources))
    if name.startswith("parent"):
        attribute, _, stop = name[len("parent.") :].partition("~")
        text = None
        if name.startswith("parent.") or attribute in parent.written:
            text = as_text(field_of(parent.values, attribute))
        head, found, _ = (text or "").partition(f"/{parent.values.get(stop)}")
        return (head if found else None) if stop else text
    if not for_id:
        return as_text(field_of(entry, name))
    text = normal(recipe, name, field_of(entry, name))
    return recipe.id_values.get(name, {}).get(text, text) if isinstance(text, str) else None


def _live_entry(recipe: Recipe, parent: Parent, child: Child, entry: Entry, sources: list[Any]) -> Entry | None:
    if has_unknown([sources, [field_of(entry, name) for name in recipe.identity]]):
        return None
    same_entries = [live for live in parent.live if alike(recipe, list(recipe.identity), entry, live)]
    if child.variant is None:
        return next(iter(same_entries), None)
    # An API may merge entries that differ only in their sources, or list them apart.
    holders = [
        next((live for live in same_entries if source in _sources(child.variant, live)), None) for source in sources
    ]
    if any(holders) and not all(holders):
        raise RefusedError(
            f"Only part of an entry of {parent.address} exists, so it can be neither imported nor created.",
            "Apply or revert that edit, then split.",
        )
    return holders[0]


def _instance(recipe: Recipe, parent: Parent, child: Child, entry: ConfiguredEntries, sources: list[Any]) -> Instance:
    planned = entry.planned
    for name, value in recipe.refuse_values.items():
        if planned.get(name) == value:
            raise RefusedError(
                f"An entry has {name} = {value}, which {recipe.child} cannot manage.", "Remove that entry first."
            )
    if recipe.is_whole and not recipe.import_id:
        return Instance(parent, entry, sources, None, False, keys_in_whole([planned]) <= keys_in_whole(parent.live))
    live_entry = _live_entry(recipe, parent, child, planned, sources)
    if live_entry is None or recipe.import_id is None:
        return Instance(parent, entry, sources, None, False, is_live=live_entry is not None)
    edited = [
        name
        for name in recipe.fields
        if has_unknown(planned.get(name))
        or not (
            alike(recipe, [name], planned, live_entry)
            or difference_in_spelling(live_entry.get(name), planned.get(name), SpellingContext(name, is_map_value=True))
        )
    ]
    if fixed := [name for name in edited if not matches(recipe.updatable, name)]:
        raise RefusedError(
            f"An entry's {fixed[0]} differs from what is live, so its new resource would be destroyed and made again.",
            "Apply or revert that, then split.",
        )
    import_id = filled(recipe.import_id, lambda name: look_up(recipe, parent, live_entry, sources, name, for_id=True))
    if import_id is None:
        raise RefusedError(
            f"The plan lacks a part of the import ID for an entry of {parent.address}.", "Split it by hand."
        )
    return Instance(parent, entry, sources, import_id, bool(edited), is_live=True)


def children_of(
    recipe: Recipe, evaluator: Evaluator, source_entries: list[SourceEntry], parents: list[Parent]
) -> list[Child]:
    children = [child for source_entry in source_entries for child in _children_for(recipe, source_entry)]
    for child in children:
        entries = [
            (parent, entry)
            for parent in parents
            for entry in parent.configured
            if entry.source_entry is child.source_entry
        ]
        for parent, entry in entries:
            groups = _source_groups(evaluator, child, entry)
            child.instances += [_instance(recipe, parent, child, entry, sources) for sources in groups]
        # An entry's only source is as good as certain, and a plain resource reads better than a filter.
        is_only_child = sum(other.source_entry is child.source_entry for other in children) == 1
        if is_only_child and len(child.instances) == len(entries) and not (child.variant and child.variant.flag):
            child.is_conditional = False
    return children
