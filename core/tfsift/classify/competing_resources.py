"""Finds the resource that owns a whole collection, and so undoes what a per-entry resource adds to it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tfsift.classify.context import Context
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import planned_values
from tfsift.providers.recipes import Recipe
from tfsift.values.equality import leaves
from tfsift.values.paths import parse_path, value_at

MEND_THE_OWNER = "Make the other resource leave the collection alone: split it, or ignore it there."
_OF_THE_PARENT = re.compile(r"\{parent\}\.(\w+)|\{parent:(\w+)\}")


def texts_in(value: Any) -> set[str]:
    return {leaf for leaf in leaves(value) if isinstance(leaf, str) and leaf}


def _links(recipe: Recipe) -> dict[str, str]:
    """The child's arguments that name its parent, each with the parent's attribute."""
    matches = {name: _OF_THE_PARENT.fullmatch(code) for name, code in recipe.arguments.items()}
    return {name: match[1] or match[2] for name, match in matches.items() if match}


def _recipes_into(context: Context, child_type: str) -> Iterator[tuple[str, Recipe]]:
    for kind in context.plan.by_type:
        for recipe in context.knowledge(kind).recipes.values():
            if recipe.child_type(kind) == child_type and _links(recipe):
                yield kind, recipe


def _by_name(context: Context, kind: str, recipe: Recipe) -> dict[str, list[ResourceChange]]:
    parents = defaultdict(list)
    for parent in context.plan.by_type[kind]:
        if parent.mode != "data" and (values := planned_values(parent)):
            parents[repr([values.get(attribute) for attribute in _links(recipe).values()])].append(parent)
    return parents


def _removes(context: Context, parent: ResourceChange, recipe: Recipe, entry: set[str]) -> bool:
    steps, values = parse_path(recipe.path.replace(".", "[0].")), planned_values(parent) or {}
    if not recipe.applies_to(values) or context.is_ignored(parent.address, steps):
        return False
    leaves_it_alone = recipe.parent == "omit" and not recipe.parent_sets
    if leaves_it_alone and not context.is_configured(parent.address, steps):
        return False
    return not entry <= texts_in(value_at(values, steps))


def owner_against(context: Context, child: ResourceChange) -> str | None:
    """A sentence that names the resource whose applies remove the entry of `child`."""
    values = planned_values(child) or {}
    for kind, recipe in context.once(("recipes into", child.type), lambda: list(_recipes_into(context, child.type))):
        parents = context.once(("parents", kind, recipe.path), lambda: _by_name(context, kind, recipe))  # noqa: B023
        names = [recipe.rename.get(name, name) for name in recipe.fields if name in recipe.identity]
        names += [name for name, code in recipe.arguments.items() if "{value}" in code]
        entry = texts_in([values.get(name) for name in names])
        for parent in parents.get(repr([values.get(name) for name in _links(recipe)]), ()):
            if parent.address != child.address and _removes(context, parent, recipe, entry):
                return f"{parent.address} owns all of {recipe.path} and leaves this out, so they undo each other."
    return None
