"""What a team adds to the catalog in `.tfsift.toml`. `traits.py` merges it with the built-in entries."""

from msgspec import Struct

from tfsift.providers.catalog import Controller, Guard, KnownIssue, Owner, Spelling
from tfsift.providers.recipes import Recipe


class TeamCatalog(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    disable: tuple[str, ...] = ()
    """Known issues to switch off, by id."""
    owner: tuple[Owner, ...] = ()
    controller: tuple[Controller, ...] = ()
    guard: tuple[Guard, ...] = ()
    spelling: tuple[Spelling, ...] = ()
    known_issue: tuple[KnownIssue, ...] = ()
    recipe: tuple[Recipe, ...] = ()


NO_TEAM_CATALOG = TeamCatalog()
