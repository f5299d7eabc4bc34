"""What an offer asks for, as data. Intents of all marks are merged before any text is edited."""

from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.settings import Acceptance, Rule
from tfsift.configuration.tree import Call, Declared, Provider
from tfsift.hcl.setters import Edit
from tfsift.providers.catalog import ProviderIgnore
from tfsift.remedies.counted_lists import CountedList
from tfsift.values.paths import Steps


class IgnorePath(NamedTuple):
    declared: Declared
    steps: Steps
    reason: str


class DropIgnore(NamedTuple):
    """Takes out an entry of `ignore_changes`, known by its text."""

    declared: Declared
    text: str


class HideKey(NamedTuple):
    provider: Provider
    block: str | None
    argument: str
    value: str
    reason: str

    @classmethod
    def of(cls, provider: Provider, setting: ProviderIgnore, key: str, is_prefix: bool, reason: str) -> "HideKey":
        if setting.regex:
            escaped = "".join(f"\\{c}" if c in r"\.+*?()|[]{}^$" else c for c in key)
            pattern = f"^{escaped}.*$" if is_prefix else f"^{escaped}$"
            return cls(provider, setting.block, setting.argument, pattern, reason)
        argument = setting.prefix_argument if is_prefix and setting.prefix_argument else setting.argument
        return cls(provider, setting.block, argument, key, reason)


class Record(NamedTuple):
    entry: Rule | Acceptance


class Vendor(NamedTuple):
    call: Call


class Restructure(NamedTuple):
    """Takes a collection out of its block, or with no `steps` the whole block, and writes `blocks` there."""

    declared: Declared
    steps: Steps
    blocks: str
    imports: str
    new_names: tuple[str, ...]
    moved_keys: frozenset[Steps]
    """The paths of a map's entries that the new resources take over."""


class Redirect(NamedTuple):
    """Rewrites references to a resource: for each attribute path, or `()` for a depends_on, the new text."""

    declared: Declared
    replacements: tuple[tuple[tuple[str, ...], str], ...]


class Rekey(NamedTuple):
    """Turns a block's `count` into `for_each`, and rewrites all that refers to the block."""

    declared: Declared
    listed: CountedList


class Seed(Edit):
    """A value that is written before all other edits, so that several marks can each change a part of it."""

    __slots__ = ()


class Wrap(Seed):
    """A seed that holds the expression that it replaces, so that locators into that expression no longer fit."""

    __slots__ = ()


class AddingWrap(Wrap):
    """A call such as `merge(old, more)`. Other marks can still edit `old`, which is its first argument."""

    __slots__ = ()


class InWrap(Edit):
    """An edit of the part that a `Wrap` adds."""

    __slots__ = ()


class ReplaceText(NamedTuple):
    """New text for a range of bytes in any file, as that file was read."""

    path: Path
    start: int
    end: int
    text: str


class Extend(NamedTuple):
    """Replaces a range by `head`, a new object or list, and `tail`. The marks for one range share that collection."""

    path: Path
    start: int
    end: int
    head: str
    member: str
    tail: str
    is_object: bool
    indent: str


class AppendBlocks(NamedTuple):
    """Top-level blocks for the first of a module's files with one of these names, or for a new file."""

    call: Call
    stems: tuple[str, ...]
    text: str
    claims: tuple[str, ...] = ()
    """What no other text for this module may also do, in words that finish "Two marks would both"."""


Intent = (
    IgnorePath
    | DropIgnore
    | HideKey
    | Record
    | Vendor
    | Restructure
    | Redirect
    | Rekey
    | Edit
    | ReplaceText
    | Extend
    | AppendBlocks
)
