"""Evaluates the source as it is, and with an edit. What the edit cannot reach is evaluated only once."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.files import Files
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.root_values import RootValues
from tfsift.configuration.sources import Parsed
from tfsift.configuration.tree import Call, Configuration
from tfsift.configuration.value import Value
from tfsift.evidence.reuse import declared_in, meaning_of
from tfsift.hcl.source import Block
from tfsift.plan.addresses import Address, InstanceKey, ModulePath, ModuleStep, parse_address
from tfsift.plan.model import Plan
from tfsift.remedies.editor import edited_files
from tfsift.remedies.intents import Intent

_Key = tuple[Any, ...]
_NAMED = ("local", "var", "output")
"""The kinds of value whose keys mean the same before and after an edit."""
_LONGEST_CHAIN = 100


class CurrentSource(Evaluator):
    """Evaluates the source as it is. An attribute that the plan leaves unknown has its last known value."""

    def __init__(self, configuration: Configuration, plan: Plan) -> None:
        super().__init__(configuration, plan)
        self.reads: dict[_Key, set[_Key]] = {}
        """For each cached value: the other values, the declarations, the files and the attributes that it used."""
        self._reading: set[_Key] = set()

    def once(self, key: _Key, compute: Callable[[], Value]) -> Value:
        self._reading.add(key)
        if key in self._known:
            return self._known[key]
        outer, self._reading = self._reading, self.reads.setdefault(key, set())
        try:
            return super().once(key, compute)
        finally:
            self._reading = outer

    def note(self, path: Path, header: tuple[str, ...] = (), found: list[Block] | None = None) -> None:
        self._reading.add(("file", path))

    def _note_in(self, call: Call, header: tuple[str, ...], found: list[Block]) -> None:
        self._reading.add(("declaration", call.names, header))

    def attribute(self, address: Address, name: str | None) -> Value:
        self._reading.add(("attribute", address, name))
        return self.objects.settled(str(address), name)

    def root_value(self, name: str) -> Value:
        return self.named("var", [Value(name)], Scope(self.configuration.root, ()))

    @cached_property
    def by_type(self) -> dict[str, list[Address]]:
        """The plan's resources and data sources."""
        found: dict[str, list[Address]] = defaultdict(list)
        for address in filter(None, map(parse_address, self.plan.by_address.keys() | self.plan.state.keys())):
            found[address.type].append(address)
        return found

    @cached_property
    def planned_keys(self) -> dict[tuple[ModulePath, tuple[str, ...]], dict[InstanceKey, None]]:
        """The instance keys of each block and call, by its module instance and header."""
        keys: dict[tuple[ModulePath, tuple[str, ...]], dict[InstanceKey, None]] = defaultdict(dict)
        for at in filter(None, map(parse_address, self.plan.by_address)):
            if at.mode == "resource":
                keys[at.module, (at.mode, at.type, at.name)][at.key] = None
            for depth, step in enumerate(at.module):
                keys[at.module[:depth], ("module", step.name)][step.key] = None
        return keys

    def keys(self, call: Call, module: ModulePath, header: tuple[str, ...]) -> list[InstanceKey]:
        declaration = call.module.declarations.get(header)
        members = self.repetition(declaration, Scope(call, module)) if declaration else None
        if members is None:
            return [None]
        if isinstance(members.data, list | dict) and members.rest is None:
            return list(range(len(members.data)) if isinstance(members.data, list) else members.data)
        return list(self.planned_keys.get((module, header), [None]))

    def instances(self, call: Call) -> Iterator[ModulePath]:
        if call.parent is None:
            yield ()
            return
        for outer in self.instances(call.parent):
            keys = self.keys(call.parent, outer, ("module", call.names[-1]))
            yield from ((*outer, ModuleStep(call.names[-1], key)) for key in keys)


class _Overlay:
    def __init__(self, files: Files, changed: dict[Path, bytes]) -> None:
        self._files, self._changed = files, changed
        self.names, self.folders = files.names, files.folders
        self.real, self.is_executable = files.real, files.is_executable
        self.start_if_large = files.start_if_large

    def read(self, path: Path) -> bytes | None:
        return self._changed[path] if path in self._changed else self._files.read(path)


class EditedSource(CurrentSource):
    """Evaluates the source with some edits, and with other values for some of the plan's attributes."""

    def __init__(
        self,
        before: CurrentSource,
        intents: Iterable[Intent],
        attributes: dict[tuple[Address, str], Value] | None = None,
    ) -> None:
        old = before.configuration
        self._changed = edited_files(old.files, intents)
        self._is_reached: dict[_Key, bool] = {}
        files = cast(Files, _Overlay(old.files, self._changed))
        parsed = cast(Parsed, ChainMap({}, old.sources.parsed))
        new = old.over(files, None, old.run._replace(variable_files=before.root_values.named), parsed)
        super().__init__(new, before.plan)
        self._current, self._attributes = before, attributes or {}
        self.objects, self.root_values = before.objects, RootValues(new, {}, self.constant, before.root_values.learnt)

    def once(self, key: _Key, compute: Callable[[], Value]) -> Value:
        # A Terragrunt unit's files are read in ways that leave no record.
        may_reuse = key[0] in _NAMED and key[:2] != ("var", ()) and not self._current.configuration.wrapper_files
        if may_reuse and key in self._current._known and not self._reaches(key):
            return self._current._known[key]
        return Evaluator.once(self, key, compute)

    def _reaches(self, key: _Key, depth: int = 0) -> bool:
        """Whether the edit may change something that the current source has read or evaluated."""
        if key not in self._is_reached:
            self._is_reached[key] = True  # in case of a cycle
            if key[0] == "file":
                is_reached = key[1] in self._changed
            elif key[0] == "attribute":
                is_reached = key[1:] in self._attributes
            elif key[0] == "declaration":
                is_reached = declared_in(key[1], key[2], self) != declared_in(key[1], key[2], self._current)
            elif key[:2] == ("var", ()):
                old, new = (side.root_value(key[2]) for side in (self._current, self))
                is_reached = meaning_of(old) != meaning_of(new)
            else:
                reads = list(self._current.reads[key])
                is_reached = depth > _LONGEST_CHAIN or any(self._reaches(read, depth + 1) for read in reads)
            self._is_reached[key] = is_reached
        return self._is_reached[key]

    def attribute(self, address: Address, name: str | None) -> Value:
        return self._attributes.get((address, name or "")) or super().attribute(address, name)

    def root_variable(self, name: str, variable: Declaration) -> Value:
        old = self._current.root_value(name)
        is_given = any(origin.kind == "given" for origin in old.origins)
        return old if is_given else super().root_variable(name, variable)
