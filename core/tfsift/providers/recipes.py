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

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal

from msgspec import Struct

from tfsift.providers.catalog import Patterns, matches, provider_of, read_data


def _placeholders(text: str) -> set[str]:
    """The first name in each, such as `parent` for `{parent.id}`."""
    names = (name for found in re.findall(r"\{([\w.:|~]+)\}", text) for name in found.split("|"))
    return {re.split(r"[.:~]", name)[0] for name in names}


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
    """How a resource that owns a whole collection becomes resources that leave other people's entries alone."""

    id: str
    types: Patterns
    """The parent: the resource types that own the collection."""
    path: str
    """The parent's argument or block that holds the collection."""
    shape: Literal["map", "members", "blocks", "whole", "whole-set"]
    """The first three give each entry a child. `whole` hands a map, and `whole-set` a set, to one child."""
    parent: Literal["omit", "ignore", "forget"]
    """Drop the argument; drop it and ignore it; or replace the resource with `removed`."""
    parent_sets: dict[str, bool] = {}
    """With `omit`: the parent's switches that make it leave the collection alone."""
    needs: dict[str, bool] = {}
    """The parent's switches with which it owns the whole collection. Set otherwise, it needs no split."""
    since: str | None = None
    """The first release of the provider for which the recipe holds."""
    before: str | None = None
    """The first release for which it no longer holds."""
    untried: bool = False
    """It comes from the provider's docs and source, and no test has applied it."""
    child: str
    """The new type. `*` stands for what it matched in `types`."""
    rivals: tuple[str, ...] = ()
    """Other standalone types that fight with the inline argument."""
    arguments: dict[str, str] = {}
    """A dotted name goes into a nested block. An argument with a placeholder that has no value is left out."""
    strings: dict[str, str] = {}
    """More arguments, each a text that is joined from its parts, such as `{parent:prefix}{key}`."""
    block: str | None = None
    """With `whole`: the child has one block of this name for each `{key}` and `{value}`."""
    fields: tuple[str, ...] = ()
    """An entry's fields that carry over, under the name in `rename` if it has one. `arguments` may give a default."""
    unset: dict[str, str] = {}
    """For a field, the value that the provider stores when it is not set."""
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

    def __post_init__(self) -> None:
        if not self.types:
            raise ValueError("`types` must name a resource type")
        if not re.fullmatch(r"[\w*-]+", self.child):
            raise ValueError(f"`child` must be a resource type, and is {self.child}")
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", self.path):
            raise ValueError(f"`path` must be an argument or a block, and is {self.path}")
        if self.shape != "blocks" and (unknown := set(self.fields) - self._entry_fields):
            raise ValueError(f"`fields` has {min(unknown)}, but such an entry has only {self._named_fields}")
        if self.block and self.shape != "whole":
            raise ValueError('`block` goes with shape = "whole"')
        if self.parent_sets and self.parent != "omit":
            raise ValueError('`parent_sets` goes with parent = "omit"')
        if not self._uses_the_entry:
            raise ValueError("the child gets nothing of the entry: give `fields`, or use it in `arguments`")
        known = self._entry_fields | {"variant", "parent"}
        texts = {"key": "" if self.is_whole else self.key, "label": self.label, "import_id": self.import_id}
        for setting, text in texts.items():
            if unknown := _placeholders(text or "") - known:
                raise ValueError(f"`{setting}` has {{{min(unknown)}}}, but an entry has only {self._named_fields}")
        if not self.is_whole and (unknown := {name.partition(".")[0] for name in self.identity} - known):
            raise ValueError(f"`identity` has {min(unknown)}, but an entry has only {self._named_fields}")
        if self.shape == "map" and ("key" not in _placeholders(self.key) or self.identity != ("key",)):
            raise ValueError('the entries of a map need `key` = "{key}" and identity = ["key"]')
        known |= {name for facts in self.facts.values() for name in facts}
        for text in self._codes:
            if unknown := _placeholders(text) - known:
                raise ValueError(f"`arguments` has {{{min(unknown)}}}, but an entry has only {self._named_fields}")

    @property
    def is_whole(self) -> bool:
        return self.shape in ("whole", "whole-set")

    def applies_to(self, parent: Mapping[str, Any]) -> bool:
        """False where the parent's own switches already leave other people's entries alone."""
        wanted = self.needs | {name: not value for name, value in self.parent_sets.items()}
        return all(bool(parent.get(name)) == value for name, value in wanted.items())

    @property
    def _codes(self) -> list[str]:
        return [*self.arguments.values(), *self.strings.values()]

    @property
    def _entry_fields(self) -> set[str]:
        if self.shape == "blocks":
            return {*self.fields, *self.variant_fields, *self.nested}
        return {"key", "value"} if self.shape == "map" or self.block else {"value"}

    @property
    def _named_fields(self) -> str:
        return ", ".join(sorted(self._entry_fields)) or "what `fields` lists"

    @property
    def _uses_the_entry(self) -> bool:
        return bool(self.fields) or any(_placeholders(text) & self._entry_fields for text in self._codes)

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


def recipes_for(resource_type: str, own: Iterable[Recipe] = ()) -> dict[str, Recipe]:
    """By path. A team's `own` recipe comes before a built-in one."""
    found: dict[str, Recipe] = {}
    for recipe in (*own, *recipes_of(provider_of(resource_type))):
        if matches(recipe.types, resource_type) and (not recipe.facts or recipe.facts_for(resource_type)):
            found.setdefault(recipe.path, recipe)
    return found
