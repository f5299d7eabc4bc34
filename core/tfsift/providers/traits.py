"""All that the catalog and the schema say about one attribute of one resource type."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, TypeVar

from tfsift.providers import access, schemas
from tfsift.providers.catalog import (
    CatalogEntry,
    Controller,
    Guard,
    KnownIssue,
    Owner,
    ProviderIgnore,
    SoleOwner,
    catalog_for,
    matcher,
    matches,
    provider_of,
)
from tfsift.providers.recipes import Recipe, recipes_for
from tfsift.providers.risks import risks
from tfsift.providers.team import NO_TEAM_CATALOG, TeamCatalog

_E = TypeVar("_E", bound=CatalogEntry)
_ANY_KEY = object()
"""Stands for all the keys that the catalog does not name."""
_EXACT_SPELLINGS = frozenset({"as-given", "verbatim"})


class GuardSource(Enum):
    CATALOG = auto()
    ATTRIBUTE = auto()
    """The attribute's name or description."""
    TYPE = auto()
    """The type's name alone, which guards no respelling."""
    TEAM = auto()


class Traits(NamedTuple):
    flags: str
    is_entry_map: bool
    key_field: str | None
    """Set on a set of blocks that stands for a tag map."""
    derived_from: tuple[str, ...]
    guard: str | None
    """The area, such as access or network, in which a change of the attribute is never noise."""
    guard_source: GuardSource
    controllers: tuple[Controller, ...]
    """The likeliest first."""
    issues: tuple[KnownIssue, ...]
    spellings: frozenset[str]
    team_spellings: frozenset[str]
    """Respellings that only `.tfsift.toml` gives. They do not count where a value is guarded."""
    owner: Owner | None
    provider_ignore: ProviderIgnore | None
    sole_owner: SoleOwner | None

    @property
    def controller(self) -> Controller | None:
        return self.controllers[0] if self.controllers else None


class TypeKnowledge:
    def __init__(self, resource_type: str, shape: schemas.Shape | None, team: TeamCatalog = NO_TEAM_CATALOG) -> None:
        self.type, self.shape, self.team = resource_type, shape, team
        self.catalog = catalog = catalog_for(provider_of(resource_type))
        self._guards = self._for_type(catalog.guard)
        self._area_of_type = access.area_of_type(resource_type)
        self._team_guards = self._for_type(team.guard)
        # A team's entry with a sign is about some objects only, so it is no suspect for the others.
        self._controllers = self._for_type(
            [
                *(entry for entry in team.controller if not entry.sign),
                *catalog.controller,
                *(entry for entry in team.controller if entry.sign),
            ]
        )
        self._owners = sorted((*team.owner, *catalog.owner), key=lambda owner: not owner.exclusive)
        self._team_spellings = self._for_type(team.spelling)
        self._spellings = self._for_type(catalog.spelling)
        self._sole_owners = self._for_type(catalog.sole_owner)
        self._settings = [
            setting
            for setting in self._for_type(catalog.provider_ignore)
            if not matches(setting.except_types, self.type)
        ]
        issues = self._for_type((*team.known_issue, *catalog.known_issue))
        self.issues = [issue for issue in issues if issue.id not in team.disable]
        entries = (
            *self._guards,
            *self._team_guards,
            *self._team_spellings,
            *self._controllers,
            *self._spellings,
            *self._sole_owners,
            *self._settings,
            *self.issues,
        )
        keys = [*(entry.keys for entry in entries), *(owner.keys for owner in self._owners)]
        self._is_named = matcher(tuple(key for patterns in keys for key in patterns if key != "*")).matches
        self._traits: dict[tuple[str, object], Traits] = {}

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        """The ways to split the type's collections, by their paths."""
        return recipes_for(self.type, self.team.recipe)

    def _for_type(self, entries: Iterable[_E]) -> list[_E]:
        return [entry for entry in entries if matches(entry.types, self.type)]

    def traits(self, attribute: str, key: str | None = None) -> Traits:
        found = self._traits.get((attribute, key))
        if found is None:
            is_like_any = key is not None and not self._is_named(key)
            found = self._traits.get((attribute, _ANY_KEY)) if is_like_any else None
            self._traits[attribute, key] = found = found or self._look_up(attribute, key)
            if is_like_any:
                self._traits[attribute, _ANY_KEY] = found
        return found

    def _look_up(self, attribute: str, key: str | None) -> Traits:
        names = attribute.split(".")
        paths_upward = [".".join(names[:length]) for length in range(len(names), 0, -1)]
        flags = (self.shape or {}).get(attribute, "")
        key_field = self.catalog.keyed_sets.get(f"{self.type}.{attribute}")
        is_entry_map = key_field is not None or (
            (matches(self.catalog.entry_maps, names[-1]) or names[-1] in self.catalog.derived)
            and not {schemas.LIST, schemas.SET} & set(flags)
        )

        def covering(entries: list[_E]) -> list[_E]:
            return [entry for entry in entries if any(entry.covers(path, key) for path in paths_upward)]

        guard: str | None
        guard = next((guard.area for guard in covering(self._guards)), "secret" if schemas.SENSITIVE in flags else None)
        guard_source = GuardSource.CATALOG
        if guard is None and not is_entry_map and self._is_a_setting(paths_upward):
            if area := self._area_by_meaning(paths_upward):
                guard, guard_source = area, GuardSource.ATTRIBUTE
            elif self._area_of_type:
                guard, guard_source = self._area_of_type, GuardSource.TYPE
        if (guard is None or guard_source is GuardSource.TYPE) and (team_guards := covering(self._team_guards)):
            guard, guard_source = guard or team_guards[0].area, GuardSource.TEAM
        spellings, team_spellings = (
            frozenset(kind for spelling in covering(entries) for kind in spelling.kinds)
            for entries in (self._spellings, self._team_spellings)
        )
        owners = (owner for owner in self._owners if key is not None and matches(owner.keys, key))
        return Traits(
            flags=flags,
            is_entry_map=is_entry_map,
            key_field=key_field,
            derived_from=self.catalog.derived.get(names[-1], ()),
            guard=guard,
            guard_source=guard_source,
            controllers=tuple(covering(self._controllers)),
            issues=tuple(covering(self.issues)),
            spellings=spellings | (team_spellings & _EXACT_SPELLINGS),
            team_spellings=team_spellings - _EXACT_SPELLINGS,
            owner=next(owners, None) if is_entry_map else None,
            provider_ignore=next(
                (
                    setting
                    for setting in self._settings
                    if setting.covers(attribute, key) and self._honours(setting, names)
                ),
                None,
            ),
            sole_owner=next(iter(covering(self._sole_owners)), None),
        )

    def _is_a_setting(self, paths_upward: list[str]) -> bool:
        """False for what only the provider sets, for bookkeeping, and for what labels or describes an object."""
        if matches(risks().bookkeeping, paths_upward[0].rpartition(".")[2]):
            return False
        for path in paths_upward:
            name = path.rpartition(".")[2]
            if schemas.COMPUTED_ONLY in (self.shape or {}).get(path, "") or access.is_harmless(name):
                return False
            if matches(self.catalog.entry_maps, name):
                return False
        return True

    def _area_by_meaning(self, paths_upward: list[str]) -> str | None:
        """The area that the name or the description of an attribute, or of a block around it, shows."""
        for path in paths_upward:
            if area := access.area_of_name(path.rpartition(".")[2]):
                return area
            if schemas.ACCESS in (self.shape or {}).get(path, ""):
                return "access"
        return None

    def is_access(self, attribute: str, key: str | None = None, *, by_type_name: bool = True) -> bool:
        """Whether an attribute decides who has access, by the catalog, its name or its description.

        `by_type_name` also counts every setting of a type such as `postgresql_role`.
        """
        traits = self.traits(attribute, key)
        return traits.guard == "access" and (by_type_name or traits.guard_source is not GuardSource.TYPE)

    def _honours(self, setting: ProviderIgnore, names: list[str]) -> bool:
        return not setting.needs_sibling or ".".join([*names[:-1], setting.needs_sibling]) in (self.shape or {})

    def guard_inside(self, attribute: str, inner_paths: Iterable[str] = ()) -> str | None:
        """The area of a guard on the attribute or on anything in it, which an ignore of the whole also reaches."""
        below = [path for path in (*(self.shape or ()), *inner_paths) if path.startswith(attribute + ".")]
        found = (self.traits(path).guard for path in (attribute, *below))
        return next(filter(None, found), None) or next(
            (guard.area for guard in (*self._guards, *self._team_guards) if _names_below(guard, attribute)), None
        )


def _names_below(guard: Guard, attribute: str) -> bool:
    typed = guard.types != ("*",)
    return typed and any(path.startswith(attribute + ".") or (guard.keys and path == attribute) for path in guard.paths)
