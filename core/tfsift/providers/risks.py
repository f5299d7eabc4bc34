"""What a change puts at risk, and which drift is only bookkeeping: `risks.toml`. Patterns are as in the catalog."""

from collections.abc import Iterable
from functools import cache
from typing import Literal, TypeVar

from msgspec import Struct

from tfsift.providers.catalog import Patterns, matches, read_data


class Protection(Struct, frozen=True, forbid_unknown_fields=True):
    """Attributes that protect an object or its data while they have the value `on`."""

    paths: Patterns
    """Each may be the whole path, or its last name."""
    on: bool | str | None = None
    """With none, any value protects but zero and empty."""
    types: Patterns = ("*",)
    at_creation: bool = False
    """The other value is worth a warning on a new object too."""
    prevents: Literal["loss", "exposure", "privilege"] = "loss"
    is_severe: bool = False
    """The other value makes an object public, or someone an administrator."""


class TypeEntry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    types: Patterns
    is_general: bool = False
    """It goes by common names, and holds only for the types that no other entry names."""


_Entry = TypeVar("_Entry", bound=TypeEntry)


def for_type(entries: Iterable[_Entry], resource_type: str) -> list[_Entry]:
    found = [entry for entry in entries if matches(entry.types, resource_type)]
    return [entry for entry in found if not entry.is_general] or found


class Grant(TypeEntry, frozen=True, kw_only=True):
    """Resources that give a role to someone."""

    who: tuple[str, ...]
    what: tuple[str, ...] = ()
    on: tuple[str, ...] = ()
    """What the role holds for."""
    needs_what: bool = False
    """`what` is optional, so the resource gives only what is known to be there."""
    is_group: bool = False
    """`who` lists the members, and `what` names the group."""


class Firewall(TypeEntry, frozen=True, kw_only=True):
    """Rules that let traffic in: the resource itself if it `is_rule`, and each block at `paths`."""

    sources: tuple[str, ...]
    ports: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    is_rule: bool = False
    unless: dict[str, tuple[str, ...]] = {}
    """Fields, with the values in lower case that make a rule one that denies or that goes outwards."""


class RevisionCounter(Struct, frozen=True, forbid_unknown_fields=True):
    """A counter that only the provider sets, and that is the only sign of a change made by hand."""

    types: Patterns
    path: str
    details: tuple[str, ...]
    """Where the provider records what changed. They may hold unmarked secrets, so only their fields are named."""


class MirroredAttributes(Struct, frozen=True, forbid_unknown_fields=True):
    """Attributes that show, in another form, what a resource of its own sets."""

    types: Patterns
    paths: dict[str, str]
    """Each attribute, with the pattern of the types that set it."""
    key: str | None = None
    """Where each such resource sets one member of a list: the field that both have."""


class Risks(Struct, frozen=True, forbid_unknown_fields=True):
    holds_data: Patterns
    stateless: Patterns
    """The exceptions to `holds_data` and `data_arguments`."""
    data_arguments: Patterns
    """A type that has one of these holds data."""
    manifests_with_data: tuple[str, ...]
    kept_on_destroy: tuple[str, ...]
    """Settings, in lower case, with which a destroy leaves the object."""
    protects: Patterns
    """Types that exist to protect or to audit something else."""
    targets: tuple[str, ...]
    """The object's own name, and then the fields that say what it belongs to."""
    workloads: Patterns
    """The identities of services."""
    services: Patterns
    """Principals that are a cloud's own services."""
    administrators: Patterns
    """The last part of a role's name, in lower case."""
    access_lists: Patterns
    """Attributes of any type, of which each member is someone who is let in, or something that is allowed."""
    levels: tuple[tuple[str, ...], ...]
    """Roles of which each includes those before it."""
    policy_holders: tuple[str, ...]
    """Fields that attach a policy to a principal."""
    inline_policies: tuple[str, ...]
    """Attributes of `workloads` that list the policies on them, whoever put those there."""
    rule_texts: Patterns
    """Attributes that may hold the rules of Vault, Consul or Nomad."""
    role_definitions: Patterns
    action_lists: Patterns
    """The attributes of `role_definitions` that list what the role may do."""
    reading_actions: Patterns
    escalating_actions: tuple[str, ...]
    """On every resource, each gives an administrator's rights or every secret."""
    sudo: Patterns
    """The same for `ACTION RESOURCE`."""
    allowed_addresses: Patterns
    """Attributes that list who may connect."""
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
    revision: tuple[RevisionCounter, ...]
    mirror: tuple[MirroredAttributes, ...]


@cache
def risks() -> Risks:
    return read_data(".", "risks", Risks)
