"""Split recipes, read from `recipes/<provider>.toml`.

A recipe's texts hold placeholders in braces; `{a|b}` takes the first that has a value.
- In `arguments`, which are HCL: `{parent}` is a reference to the parent, `{parent:x}` is the author's expression for
  the parent's argument `x`, `{name}` is the parent's name, and `{x}` is the author's expression for the entry's `x`.
- In `key`, `label` and `import_id`: `{x}` is the entry's value and `{parent.x}` is the parent's live value.
  What stands in square brackets is left out when a placeholder in it has no value.
  `{variant}` joins the values of a variant's fields, `{parent:x}` has a value only if the author sets `x`, and
  `{parent.id~role}` is the ID up to `/` and the parent's role.
A map's entries have the fields `key` and `value`; a set's members have `value`.
"""

from functools import cache
from typing import Literal

from msgspec import Struct

from tfsift.providers.catalog import Patterns, matches, provider_of, read_data


class Variant(Struct, frozen=True, forbid_unknown_fields=True):
    """One of the children that an entry turns into, where its fields cannot share a child."""

    fields: tuple[str, ...]
    """The child exists if one of these is set, and takes them all."""
    each: str | None = None
    """One child for each element of the one field, which it gets as this argument."""
    flag: bool = False
    """The one field is a boolean, and not a list."""
    label: str = ""


class Recipe(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    types: Patterns
    path: str
    shape: Literal["map", "members", "blocks", "whole"]
    """`whole` hands the entire map to one child."""
    parent: Literal["omit", "ignore", "forget"]
    """Drop the argument; drop it and ignore it; or replace the resource with `removed`."""
    child: str
    """The new type. `*` stands for what it matched in `types`."""
    rivals: tuple[str, ...] = ()
    """Other standalone types that fight with the inline argument."""
    arguments: dict[str, str] = {}
    """A dotted name goes into a nested block. An argument with a placeholder that has no value is left out."""
    fields: tuple[str, ...] = ()
    """An entry's fields that carry over, under the name in `rename` if it has one."""
    rename: dict[str, str] = {}
    nested: dict[str, tuple[str, ...]] = {}
    """An entry's optional object fields that become blocks of the child, with their arguments."""
    variants: tuple[Variant, ...] = ()
    carry: tuple[str, ...] = ()
    """The parent's arguments and blocks that the child repeats; `*` for all of them."""
    drop: tuple[str, ...] = ()
    """With `forget`: the parent's arguments that the children do without."""
    json_field: str | None = None
    """The argument is a JSON document, with its entries under this field."""
    key: str = "{value}"
    """What tells one child from another, as a `for_each` key."""
    part: str = ""
    """What follows the parent's name in every child's name."""
    label: str | None = None
    """The end of a child's name, if not `key`."""
    identity: tuple[str, ...] = ("value",)
    """The fields by which a configured entry is found among the live ones."""
    updatable: Patterns = ()
    """Fields that the child changes in place. A pending edit of any other would replace it."""
    same_values: dict[str, dict[str, str]] = {}
    """For each field, other spellings and the one that the provider stores."""
    id_values: dict[str, dict[str, str]] = {}
    """For each field, how the import ID spells a stored value."""
    import_id: str | None = None
    """None where creating the child adopts the live entry."""
    refuse_values: dict[str, str] = {}
    """Field values that no child can have."""
    alike: dict[str, str] = {}
    """With `forget`: the parent's attributes, each with the one in which every child has the same value."""
    facts: dict[str, dict[str, str]] = {}
    """More placeholders for `arguments`, by parent type without its `_v1`. Other types have no such recipe."""
    caveat: str = ""

    @property
    def variant_fields(self) -> list[str]:
        return [name for variant in self.variants for name in variant.fields]

    def child_type(self, parent_type: str) -> str:
        return self.child.replace("*", parent_type.removesuffix(self.types[0].lstrip("*")))

    def facts_for(self, parent_type: str) -> dict[str, str] | None:
        return self.facts.get(parent_type) or self.facts.get(parent_type.removesuffix("_v1"))


class OwnIgnore(Struct, frozen=True, forbid_unknown_fields=True):
    """A resource's own list of the fields in `path` that others may change. The provider makes `path` from `source`."""

    types: Patterns
    path: str
    source: str
    argument: str
    defaults: tuple[str, ...]
    """What the list holds until it is written."""
    harmless: tuple[str, ...]
    """Fields that need no warning. The catalog's guards do not see into a value with no schema."""


class _RecipeFile(Struct, forbid_unknown_fields=True):
    recipe: tuple[Recipe, ...] = ()
    own_ignore: tuple[OwnIgnore, ...] = ()


@cache
def _file(provider: str) -> _RecipeFile:
    return read_data("recipes", provider, _RecipeFile)


def own_ignore_for(resource_type: str, attribute: str) -> OwnIgnore | None:
    entries = _file(provider_of(resource_type)).own_ignore
    return next((entry for entry in entries if entry.path == attribute and matches(entry.types, resource_type)), None)


def recipes_of(provider: str) -> tuple[Recipe, ...]:
    return _file(provider).recipe


def has_recipe(resource_type: str) -> bool:
    return any(matches(recipe.types, resource_type) for recipe in recipes_of(provider_of(resource_type)))


@cache
def recipe_for(resource_type: str, attribute: str) -> Recipe | None:
    for recipe in recipes_of(provider_of(resource_type)):
        fits = recipe.path == attribute and matches(recipe.types, resource_type)
        if fits and (not recipe.facts or recipe.facts_for(resource_type)):
            return recipe
    return None
