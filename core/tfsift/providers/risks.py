"""What a change puts at risk, and which drift is only bookkeeping: `risks.toml`. Patterns are as in the catalog."""

from functools import cache

from msgspec import Struct

from tfsift.providers.catalog import Patterns, read_data


class Protection(Struct, frozen=True, forbid_unknown_fields=True):
    """Attributes that protect an object or its data while they have the value `on`."""

    paths: Patterns
    on: bool | str | None = None
    """With none, any value protects but zero and empty."""
    types: Patterns = ("*",)
    at_creation: bool = False
    """The other value is worth a warning on a new object too."""


class Grant(Struct, frozen=True, forbid_unknown_fields=True):
    """Resources that give a role to someone."""

    types: Patterns
    who: tuple[str, ...]
    what: tuple[str, ...] = ()
    needs_what: bool = False
    """`what` is optional and computed, so the resource gives only what is known to be there."""


class Firewall(Struct, frozen=True, forbid_unknown_fields=True):
    """Rules that let traffic in: the resource itself, or each block at `path`."""

    types: Patterns
    sources: tuple[str, ...]
    ports: tuple[str, ...] = ()
    path: str | None = None
    unless: dict[str, tuple[str, ...]] = {}
    """Fields, with the values in lower case that make a rule one that denies or that goes outwards."""


class MirroredAttributes(Struct, frozen=True, forbid_unknown_fields=True):
    """Attributes that show, in another form, what a resource of its own sets."""

    types: Patterns
    paths: dict[str, str]
    """Each attribute, with the pattern of the types that set it."""
    key: str | None = None
    """Where each such resource sets one member of a list: the field that both have."""


class Risks(Struct, frozen=True, forbid_unknown_fields=True):
    holds_data: Patterns
    everyone: Patterns
    """Addresses and principals, in lower case."""
    bookkeeping: Patterns
    opposites: tuple[tuple[str, str], ...]
    """A resource that has one of these words explains nothing in an attribute that has the other."""
    peers: Patterns
    """Fields that name the other end of a rule, and not its owner."""
    synonyms: dict[str, str]
    protection: tuple[Protection, ...]
    grant: tuple[Grant, ...]
    firewall: tuple[Firewall, ...]
    mirror: tuple[MirroredAttributes, ...]


@cache
def risks() -> Risks:
    return read_data(".", "risks", Risks)
