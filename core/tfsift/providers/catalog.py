"""Provider knowledge, read from `data/common.toml` and `data/<provider>.toml`.

Types, paths and keys are shell-style patterns. A path pattern names attributes joined by dots, with no indexes and
no map keys: `spec.template.metadata.annotations`. Its `*` crosses dots.
"""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from tfsift.providers.loading import TomlFile

Patterns = tuple[str, ...]
Respelling = Literal[
    "empty", "unordered", "caseless", "id", "hostname", "location", "protocol", "self-link", "arn", "ip",
    "quantity", "duration", "instant", "newline", "pem", "policy", "json", "yaml", "xml",
]  # fmt: skip
_WILDCARD = re.compile(r"[*?[]")


class _Matcher:
    """Compiling the catalog's patterns would slow every start, so the common forms are plain string tests."""

    def __init__(self, patterns: Patterns) -> None:
        forms: dict[tuple[bool, bool] | None, list[str]] = defaultdict(list)
        for pattern in patterns:
            core = pattern.strip("*")
            if _WILDCARD.search(core):
                forms[None].append(pattern)
            else:
                forms[pattern.startswith("*"), pattern.endswith("*")].append(core)
        self._exact, self._parts = set(forms[False, False]), forms[True, True]
        # Each with its first plain part, which is quicker to look for.
        self._others = [(_WILDCARD.split(other.lstrip("*"), 1)[0], other) for other in forms[None]]
        self._starts, self._ends = tuple(forms[False, True]), tuple(forms[True, False])

    def matches(self, text: str) -> bool:
        if text in self._exact or text.startswith(self._starts) or text.endswith(self._ends):
            return True
        for part in self._parts:
            if part in text:
                return True
        return bool(self._others) and any(part in text and fnmatchcase(text, other) for part, other in self._others)


matcher = cache(_Matcher)


def matches(patterns: Patterns, text: str) -> bool:
    return matcher(patterns).matches(text)


class CatalogEntry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Something that holds for some attributes of some resource types."""

    types: Patterns = ("*",)
    """Resource types. `*` stands for any text."""
    paths: Patterns = ("*",)
    """Attributes, joined by dots, with no indexes and no map keys."""
    keys: Patterns = ()
    """When given, the entry holds only for these keys of the map at `paths`."""

    def __post_init__(self) -> None:
        for path in self.paths:
            if re.search(r'\[("|\d+\])', path):
                raise ValueError(f"`paths` takes no index and no key, and has {path}; a map's keys go in `keys`")

    def covers(self, attribute: str, key: str | None) -> bool:
        if self.keys and (key is None or not matches(self.keys, key)):
            return False
        return matches(self.paths, attribute)


class Owner(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Automation that writes tag, label, annotation or metadata keys."""

    name: str
    """As it should stand in a sentence."""
    keys: Patterns
    """`*` stands for any text."""
    exclusive: bool = False
    """No person can write such a key: the API refuses it, or overwrites it with a status of its own. Only these keys
    are foreign by name alone. Any other names a likely owner and proves nothing."""
    principals: Patterns = ()
    """Its roles, users or service accounts. An audit event of theirs is a witness."""

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("an owner needs a `name`")
        if not self.keys or not all(key.strip("*?") for key in self.keys):
            raise ValueError('`keys` must name some keys and not all, such as ["acme:*"]')


class Condition(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What must hold of a resource, both live and as planned.

    A path reaches every item of a list. One that starts with a dot starts at the block that holds the changed
    attribute, and each further dot goes up a block.
    """

    when: dict[str, bool | Patterns] = {}
    """Each path is switched on, is not, or has a value or map key that matches a pattern."""
    unless: dict[str, bool | Patterns] = {}
    least: str | None = None
    most: str | None = None
    """The paths of the bounds on the live value."""


class Sign(Condition, frozen=True, kw_only=True):
    """Proof in the plan that a controller is at work: in the resource, or in another one of `types`."""

    types: tuple[str, ...] = ()
    same: dict[str, str] = {}
    """What ties the other resource to this one: its paths, each with a text in which `{path}` is this one's value
    and `{/path}` that value's part after the last slash."""
    optional: tuple[str, ...] = ()
    """Arguments of the other resource that say nothing where its block leaves them out and the plan leaves them be."""
    moves: Literal["any", "up", "minor", "patch"] = "any"
    """`minor` raises a version within its first number, and `patch` within its release series."""

    def __post_init__(self) -> None:
        if bool(self.types) != bool(self.same):
            raise ValueError("a sign in another resource needs both `types` and `same`")


class Controller(CatalogEntry, frozen=True, kw_only=True):
    """Attributes that another system changes as its job. Drift in them is noise only with one of the signs;
    an entry with none only names a suspect."""

    owner: str
    principals: Patterns = ()
    """Its roles, users or service accounts. An audit event of theirs is as good as a sign."""
    sign: tuple[Sign, ...] = ()
    needs: Condition = Condition()
    """What must hold of the resource itself, whatever the sign."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if "*" in self.paths:
            raise ValueError("a controller needs `paths`: the attributes that it changes")


class ScalingLimit(Condition, frozen=True, kw_only=True):
    """What a resource that serves as a sign cannot do while the condition holds of it, live or as planned."""

    types: Patterns
    cannot_move: tuple[Literal["up", "down"], ...] = ()
    only_to: tuple[str, ...] = ()
    """The paths of the only sizes that it can set."""


class Guard(CatalogEntry, frozen=True, kw_only=True):
    """Attributes whose drift is never noise. A guard also covers all that lies inside its paths."""

    area: Literal["access", "network", "exposure", "encryption", "audit", "code", "secret"]


class Switch(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A resource's own argument that ends an issue. It has either a `value` or a reason to be set `by_hand`."""

    argument: str
    value: Any = None
    by_hand: str | None = None
    since: str | None = None
    """The first release of the provider in which it works."""
    caveat: str = ""
    on: str | None = None
    """The type that has the argument, if that is a resource to which the changed value refers."""
    from_state: bool = False
    """The provider reads it during a refresh, and so from the state: it may act only after an apply."""

    def __post_init__(self) -> None:
        if (self.value is None) == (self.by_hand is None):
            raise ValueError("a `switch` needs either `value` or `by_hand`")
        if not self.by_hand and not self.argument.isidentifier():
            raise ValueError(f"`argument` must be the name of an argument, and is {self.argument}")


class KnownIssue(CatalogEntry, frozen=True, kw_only=True):
    """A provider bug, a common mistake or a native switch that beats an ignore."""

    id: str
    summary: str
    advice: str
    link: str | None = None
    when: Literal["drift", "always", "vanished", "advice"] = "drift"
    """`drift`: the value drifted. `always`: any difference that meets the conditions below. `vanished`: the object
    is gone or the provider replaces it. `advice`: the verdict stands, and the row only gains the advice and link."""
    live: Any = msgspec.UNSET
    config: Any = msgspec.UNSET
    """The exact live and configured values that mark the issue."""
    config_matches: str | None = None
    """A regular expression found in the configured value, written as JSON."""
    only_fields: Patterns = ()
    """The two values, decoded if they are JSON, differ in nothing but fields with these names."""
    only_dropped: bool = False
    """With `only_fields`: the configuration leaves those fields out, so the API filled them in."""
    only: Literal["case", "added-items", "other-fields"] | None = None
    """The two values differ in nothing but letter case; or but list items that the live one has in addition; or
    they are documents, the live one has more fields, and those that both have are equal."""
    only_unset: bool = False
    """The block does not set the attribute, for any of its instances."""
    fixed_in: str | None = None
    """The release whose changelog lists the fix. With that one or a later one locked, the issue does not apply."""
    switch: Switch | None = None
    ignore_harm: str | None = None
    """What goes wrong if the value is ignored. An offer to ignore it warns with this."""

    def __post_init__(self) -> None:
        super().__post_init__()
        has_value = self.live is not msgspec.UNSET or self.config is not msgspec.UNSET
        if self.when == "always" and not (has_value or self.config_matches or self.only_fields or self.only):
            raise ValueError('with `when` = "always", every edit would fit: add a condition such as `live`')
        if self.config_matches:
            try:
                re.compile(self.config_matches)
            except re.error as error:
                raise ValueError(f"`config_matches` is not a regular expression: {error}") from None


class Spelling(CatalogEntry, frozen=True, kw_only=True):
    """How an API respells a value without changing its meaning."""

    kinds: tuple[Respelling | Literal["as-given", "verbatim"], ...]
    """The last two say the opposite. `as-given` text is stored as it was sent, so a new spelling is an edit. In
    `verbatim` text every byte counts, so no two different values even mean the same."""


class MovingData(Struct, frozen=True, forbid_unknown_fields=True):
    """Data sources whose answer changes with no edit to the configuration."""

    types: Patterns
    gives: str
    unless_set: tuple[str, ...] = ()
    """Arguments that pin the answer."""


class SoleOwner(CatalogEntry, frozen=True, kw_only=True):
    """Resources that own a whole collection, so that two with the same `identity` undo each other."""

    identity: tuple[str, ...] = ("id",)


class ProviderIgnore(CatalogEntry, frozen=True, kw_only=True):
    """A provider's own setting for hiding map keys."""

    block: str | None = None
    argument: str
    prefix_argument: str | None = None
    regex: bool = False
    except_types: Patterns = ()
    needs_sibling: str | None = None
    """An attribute beside the map, present on exactly the types that honour the setting."""
    misses_stored_keys: bool = False
    """The setting does not hide a key that an earlier apply saved in state."""
    drops_edits: bool = False
    """If a resource sets a hidden key, edits of it are dropped. Otherwise it differs on every plan."""
    since: str | None = None
    """The first release of the provider that has it."""
    caveat: str = ""

    @property
    def name(self) -> str:
        return self.block or self.argument

    @property
    def takes_prefixes(self) -> bool:
        return self.regex or self.prefix_argument is not None

    @property
    def harm_if_set(self) -> str:
        """What becomes of a hidden key that a resource sets, after "it"."""
        return "loses its later edits" if self.drops_edits else "differs on every plan"


class Catalog(Struct, frozen=True, forbid_unknown_fields=True):
    entry_maps: Patterns = ()
    """Names of maps that hold tags, labels, annotations or metadata."""
    derived: dict[str, tuple[str, ...]] = {}
    """Maps that the provider computes, each with the maps beside it that it is computed from."""
    defaults: dict[str, str] = {}
    """For a derived map, the provider block's argument that it adds, as `block.argument` or `argument`."""
    keyed_sets: dict[str, str] = {}
    """Sets of blocks that stand for a tag map, as `type.attribute`, each with the field that holds the key.
    `:` in place of a field is for a set of `key:value` strings."""
    owner: tuple[Owner, ...] = ()
    controller: tuple[Controller, ...] = ()
    scaling_limit: tuple[ScalingLimit, ...] = ()
    scaled_by: dict[str, tuple[str, ...]] = {}
    """For a type that only sets bounds, the types that scale within them. A sign's `same` ties those too. Where the
    plan has any, one of them must be able to make the change."""
    guard: tuple[Guard, ...] = ()
    known_issue: tuple[KnownIssue, ...] = ()
    spelling: tuple[Spelling, ...] = ()
    moving_data: tuple[MovingData, ...] = ()
    sole_owner: tuple[SoleOwner, ...] = ()
    provider_ignore: tuple[ProviderIgnore, ...] = ()


_T = TypeVar("_T")


def read_data(folder: str, name: str, shape: type[_T]) -> _T:
    """One of the package's TOML files, or an empty `shape` for a provider that has none."""
    file = Path(__file__).parent / folder / f"{name}.toml"
    is_known = name.isidentifier() and file.is_file()
    return TomlFile(str(file), file.read_bytes() if is_known else b"").read_as(shape)


def keys_in_set(members: Any, field: str) -> list[str]:
    """The keys in one of the catalog's `keyed_sets`."""
    members = members if isinstance(members, list) else []
    if field == ":":
        return [member.partition(":")[0] for member in members if isinstance(member, str)]
    return [str(member.get(field) or "") for member in members if isinstance(member, dict)]


def provider_of(resource_type: str) -> str:
    return resource_type.partition("_")[0]


@cache
def _file(name: str) -> Catalog:
    return read_data("data", name, Catalog)


@cache
def catalog_for(provider: str) -> Catalog:
    """The provider's own entries, then the common ones."""
    sections = zip(msgspec.structs.astuple(_file(provider)), msgspec.structs.astuple(_file("common")), strict=True)
    merged: list[Any] = [
        common | specific if isinstance(specific, dict) else specific + common for specific, common in sections
    ]
    return Catalog(*merged)


def known_issue_ids() -> set[str]:
    names = [file.name.removesuffix(".toml") for file in (Path(__file__).parent / "data").iterdir()]
    return {issue.id for name in names for issue in _file(name).known_issue}
