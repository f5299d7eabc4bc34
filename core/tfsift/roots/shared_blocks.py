"""Finds the same block, and the same edit, in another root."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from tfsift.configuration.tree import Call, Configuration, Declared, Provider
from tfsift.hcl.setters import Edit
from tfsift.remedies.intents import AppendBlocks, Extend, HideKey, Intent, Record, ReplaceText, Restructure, Vendor

_Site = Declared | Call | Provider


def _calling(call: Call) -> Declared:
    assert call.parent and call.declaration
    return Declared(call.parent, call.declaration)


def _identity(site: _Site, intent: Intent | None = None) -> tuple[Any, ...]:
    """Starts with the file that an edit of it changes. For a downloaded module, that is the one with its call."""
    call = site if isinstance(site, Call) else site.call
    block = None if isinstance(site, Call) or not site.declaration else site.declaration.block
    header = site[1:] if isinstance(site, Provider) else (block.type, *block.labels) if block else ()
    if call.downloads:
        return *_identity(_calling(call.downloads[0])), call.names[len(call.downloads[0].names) :], header
    if block:
        return call.module.kept_in(block.file.path), header
    is_for_all = isinstance(intent, AppendBlocks) and intent.stems[0] == "locals"  # else a unit keeps it for itself
    return call.module.folders[0 if is_for_all else -1] / "main.tf", header


def _site(intent: Intent) -> _Site | None:
    first = intent[0]
    return first if isinstance(first, Declared | Call | Provider) else None


def file_of(intent: Intent) -> Path | None:
    """The file that decides which roots an intent reaches. A record reaches no plan."""
    if isinstance(intent, Record):
        return None
    if isinstance(intent, Edit | ReplaceText | Extend):
        return intent.at.path if isinstance(intent, Edit) else intent.path
    file: Path = _identity(intent[0], intent)[0]
    return file


def signature(intent: Intent) -> tuple[Any, ...]:
    """Equal for intents of different roots that make the same edit. Imports, and claims on addresses, are a root's."""
    site = _site(intent)
    if site is None:
        return type(intent), intent
    if isinstance(intent, Restructure | AppendBlocks):
        return type(intent), _identity(site, intent), *intent[1:3]
    return type(intent), _identity(site, intent), *intent[1:]


class SharedBlocks:
    """Finds other roots' blocks in one configuration."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

    @cached_property
    def _blocks(self) -> dict[tuple[Any, ...], list[Declared]]:
        found = defaultdict(list)
        for declared in (block for mode in ("resource", "module") for block in self._configuration.everywhere(mode)):
            found[_identity(declared)].append(declared)
        return found

    def of(self, declared: Declared) -> list[Declared]:
        return self._blocks.get(_identity(declared), [])

    def intent(self, intent: Intent) -> Intent | None:
        """None if this configuration does not have what it edits."""
        site, calls = _site(intent), self._configuration.calls
        if site is None:
            return intent
        sites: list[Any] = self.of(site) if isinstance(site, Declared) else calls
        if isinstance(intent, HideKey):
            sites = [intent.provider._replace(call=call) for call in calls]
        same = next((other for other in sites if _identity(other, intent) == _identity(site, intent)), None)
        if same is None:
            return None
        if isinstance(intent, Restructure):
            return intent._replace(declared=same, imports="")
        if isinstance(intent, AppendBlocks):  # a claim is an address in one root, unless they share their folder
            return intent._replace(call=same, claims=() if same.parent else intent.claims)
        rest: Any = intent[1:]
        return Vendor(same) if isinstance(intent, Vendor) else type(intent)(same, *rest)
