"""Matches the entries in the source to those in the plan, for one instance of the parent."""

import json
from typing import Any, NamedTuple

from tfsift.configuration.evaluate import Evaluator, Scope
from tfsift.configuration.value import Value, as_text
from tfsift.errors import RefusedError
from tfsift.providers.recipes import Recipe
from tfsift.remedies.split.source_entries import SourceEntry, all_fields
from tfsift.values.equality import UNKNOWN, has_unknown
from tfsift.values.paths import value_at

Entry = dict[str, Any]


class ConfiguredEntries(NamedTuple):
    """One entry that the configuration asks for."""

    source_entry: SourceEntry
    planned: Entry
    written: Entry
    """Its fields as the source spells them, as far as tfsift can work them out."""
    scope: Scope


def entries_of(recipe: Recipe, collection: Any) -> list[Entry]:
    if recipe.json_field and isinstance(collection, str):
        try:
            document = dict(json.loads(collection or "{}"))
        except (ValueError, TypeError):
            raise RefusedError(f"{recipe.path} is not a JSON object.", "Split it by hand.") from None
        if others := [
            name for name, value in document.items() if value and name not in (recipe.json_field, "version", "etag")
        ]:
            raise RefusedError(
                f"The policy also has {others[0]}, which no member can hold.",
                "Move that to a resource of its own first.",
            )
        collection = document.get(recipe.json_field)
    if not _fits_shape(recipe, collection):
        raise RefusedError(
            f"{recipe.path} is not known yet, or does not have the shape that the recipe {recipe.id} gives.",
            "Apply what is pending. If the recipe is your own, correct its `shape`.",
        )
    if recipe.shape == "map":
        return [{"key": key, "value": value} for key, value in (collection or {}).items() if value is not None]
    if recipe.is_whole:
        return [{"value": collection}]
    if recipe.shape == "members":
        return [{"value": member} for member in collection or []]
    return [
        {
            name: None if name in recipe.unset and as_text(value) == recipe.unset[name] else value
            for name, value in entry.items()
        }
        for entry in collection or []
    ]


def _fits_shape(recipe: Recipe, collection: Any) -> bool:
    if not collection:
        return True
    if recipe.shape == "blocks":
        return isinstance(collection, list) and all(isinstance(entry, dict) for entry in collection)
    return isinstance(collection, dict if recipe.shape in ("map", "whole") else list)


def keys_in_whole(entries: list[Entry]) -> set[Any]:
    """The keys or members of a collection that one child takes whole."""
    return {as_text(member) for entry in entries for member in entry["value"] or ()}


def field_of(entry: Any, name: str) -> Any:
    """A dotted name also goes through a list of one block."""
    for step in name.split("."):
        entry = value_at(entry[0] if isinstance(entry, list) and entry else entry, (step,))
    return entry


def normal(recipe: Recipe, name: str, value: Any) -> Any:
    """A value as the provider stores it."""
    if isinstance(value, list):
        return frozenset(normal(recipe, name, member) for member in value) or None
    if isinstance(value, dict) or value is UNKNOWN:
        return value or None
    text = as_text(value) or None
    if text is not None and name in recipe.same_values:
        return recipe.same_values[name].get(text.lower(), text.lower())
    return text


def alike(recipe: Recipe, names: list[str], a: Entry, b: Entry) -> bool:
    """Whether two entries may have the same values in these fields. Providers pad with "", 0 and false."""
    for name in names:
        x, y = field_of(a, name), field_of(b, name)
        if (x or y) and not has_unknown([x, y]) and normal(recipe, name, x) != normal(recipe, name, y):
            return False
    return True


def _written(evaluator: Evaluator, source_entry: SourceEntry, scope: Scope) -> Entry:
    return {name: evaluator.value(expression, scope).plain for name, expression in source_entry.expressions.items()}


def _scopes(evaluator: Evaluator, source_entry: SourceEntry, scope: Scope) -> list[Scope] | None:
    """One for each entry that the source entry stands for; None if that cannot be worked out."""
    if source_entry.loop is None:
        return [scope]
    if source_entry.is_argument:
        return None
    source = evaluator.value(source_entry.collection, scope)
    if isinstance(source.data, dict) and source.rest is None:
        pairs = [(Value(key), value) for key, value in source.data.items()]
    elif isinstance(source.data, list):
        pairs = [(Value(), value) for value in source.data]  # a list's key is its index, and a set's is its value
    else:
        return None
    return [scope.bind(source_entry.loop.iterator, Value({"key": key, "value": value})) for key, value in pairs]


def is_unset(evaluator: Evaluator, scope: Scope, source_entries: list[SourceEntry]) -> bool | None:
    """Whether the source sets nothing, as with null or an empty dynamic block. None if that is unknown."""
    if any(source_entry.loop is None for source_entry in source_entries):
        return False
    values = [(source_entry, evaluator.value(source_entry.collection, scope)) for source_entry in source_entries]
    if any(
        value.data is not UNKNOWN and (value.data or (p.is_argument and value.data is not None)) for p, value in values
    ):
        return False
    return None if any(value.plain is UNKNOWN for _, value in values) else True


def _mismatch(address: str) -> RefusedError:
    return RefusedError(
        f"tfsift cannot tell for certain which entry of {address} comes from which part of the source.",
        "If the source has changed, plan again. Otherwise remove repeated entries, or split it by hand.",
    )


def match(
    recipe: Recipe,
    evaluator: Evaluator,
    address: str,
    scope: Scope,
    source_entries: list[SourceEntry],
    planned: list[Entry],
) -> list[ConfiguredEntries]:
    if recipe.is_whole:
        return [ConfiguredEntries(source_entry, planned[0], {}, scope) for source_entry in source_entries]
    scopes = {source_entry: _scopes(evaluator, source_entry, scope) for source_entry in source_entries}
    opaque = [source_entry for source_entry in source_entries if scopes[source_entry] is None]
    claims = [
        ConfiguredEntries(p, {}, _written(evaluator, p, inner), inner)
        for p in source_entries
        for inner in scopes[p] or []
    ]
    found, free = _match_unique(recipe, claims, list(planned))
    # Within one loop it does not matter which round gave which entry.
    unsettled = {claim.source_entry for claim in claims if not any(claim.written is done.written for done in found)}
    unmatched = [*unsettled, *opaque]
    if len(unmatched) > 1 and (free or unsettled):
        raise _mismatch(address)
    if unmatched and (loop := unmatched[0].loop) and (opaque or len(free) == len(claims) - len(found)):
        written = _written(evaluator, unmatched[0], scope.bind(loop.iterator, Value()))
        return [*found, *(ConfiguredEntries(unmatched[0], entry, written, scope) for entry in free)]
    if free or unsettled:
        raise _mismatch(address)
    return found


def _match_unique(
    recipe: Recipe, claims: list[ConfiguredEntries], free: list[Entry]
) -> tuple[list[ConfiguredEntries], list[Entry]]:
    """Gives each source entry the one planned entry that fits it, repeating as each match narrows the rest."""
    identifying = [*recipe.identity, *recipe.variant_fields]
    found: list[ConfiguredEntries] = []
    while claims:
        waiting = []
        for claim in claims:
            fitting = [entry for entry in free if alike(recipe, identifying, claim.written, entry)]
            if len(fitting) > 1:
                fitting = [entry for entry in fitting if alike(recipe, all_fields(recipe), claim.written, entry)]
            if len(fitting) == 1:
                free.remove(fitting[0])
                found.append(claim._replace(planned=fitting[0]))
            else:
                waiting.append(claim)
        if len(waiting) == len(claims):
            break
        claims = waiting
    return found, free
