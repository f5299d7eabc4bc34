"""All that an edit would change, found by evaluating what refers to it before and after."""

from collections import ChainMap, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from tfsift.configuration.comparison import fingerprint, is_same
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.files import Files
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.modules import Module
from tfsift.configuration.references import ANY_FILE, Definition, Name, per_instance_arguments
from tfsift.configuration.root_values import RootValues
from tfsift.configuration.sources import Parsed
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Call, Configuration
from tfsift.configuration.value import Value
from tfsift.hcl.locators import is_variable_file
from tfsift.plan.addresses import Address, InstanceKey, ModulePath, ModuleStep, parse_address
from tfsift.remedies.editor import edited_files
from tfsift.remedies.intents import Intent
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps


class Effect(NamedTuple):
    address: str
    """The address of a resource instance or an output, or else words for what changes."""
    steps: Steps = ()
    is_sure: bool = True
    root: str = ""
    """Set if it is not the marked row's root."""


class CurrentSource(Evaluator):
    """Evaluates the source as it is. An attribute that the plan leaves unknown has its last known value."""

    def attribute(self, address: Address, name: str | None) -> Value:
        return self.objects.settled(str(address), name)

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
        files = cast(Files, _Overlay(old.files, edited_files(old.files, intents)))
        parsed = cast(Parsed, ChainMap({}, old.sources.parsed))
        new = old.over(files, None, old.run._replace(variable_files=before.root_values.named), parsed)
        super().__init__(new, before.plan)
        self._current, self._attributes = before, attributes or {}
        self.objects, self.root_values = before.objects, RootValues(new, {}, self.constant, before.root_values.learnt)

    def attribute(self, address: Address, name: str | None) -> Value:
        return self._attributes.get((address, name or "")) or super().attribute(address, name)

    def root_variable(self, name: str, variable: Declaration) -> Value:
        old = self._current.named("var", [Value(name)], Scope(self._current.configuration.root, ()))
        is_given = any(origin.kind == "given" for origin in old.origins)
        return old if is_given else super().root_variable(name, variable)


def _leaves(value: Value | None, steps: Steps) -> Iterator[tuple[Steps, Value]]:
    if value is None or value.data is None:
        return
    if isinstance(value.data, dict | list) and value.rest is None:
        for step, inner in value.data.items() if isinstance(value.data, dict) else enumerate(value.data):
            yield from _leaves(inner, (*steps, step))
    else:
        yield steps, value


def _is_opaque(value: Value | None) -> bool:
    """Whether a part was not worked out, so that it may have changed unseen."""
    parts = value.throughout() if value else ()
    unknown = (part for part in parts if part.data is UNKNOWN or part.rest is not None)
    return any(origin.kind == "unread" for part in unknown for origin in part.origins | (part.rest or frozenset()))


def _differ(old: Value | None, new: Value | None) -> bool:
    return fingerprint(old or Value(None)) != fingerprint(new or Value(None)) or _is_opaque(old) or _is_opaque(new)


class ChangePropagation:
    """Follows a change through locals, variables, outputs and arguments, and stops wherever a value stays the same."""

    def __init__(self, before: CurrentSource, after: EditedSource) -> None:
        self._current, self._edited = before, after
        self._waiting: deque[tuple[Call, ModulePath, Definition]] = deque()
        self._seen: set[tuple[ModulePath, Definition]] = set()

    def from_edit(self, module: Module | None, definition: Definition | None) -> None:
        """With no definition, the edit is in a file that any module may read."""
        if self._current.configuration.wrapper_files and (definition is None or definition.header[0] == "var"):
            self._from_variables()  # one local of a Terragrunt unit may feed any input
        for call in self._current.configuration.calls:
            if definition is None:
                definitions = call.module.references.definitions_using(ANY_FILE)
            else:
                definitions = [definition] if call.module is module else []
            if definitions:
                for instance in self._current.instances(call):
                    self._add(call, instance, definitions)

    def from_file(self, path: Path, definition: Definition | None) -> None:
        """An edit that was made for another root module, which may read the file in another way."""
        modules = self._current.configuration.calls_of
        holders = [module for module in modules if any(source.path == path for source in module.sources)]
        for module in holders:
            self.from_edit(module, definition)
        if not holders:
            self._from_variables()
            if not is_variable_file(path):
                self.from_edit(None, None)

    def _from_variables(self) -> None:
        root = self._current.configuration.root
        self._add(root, (), [Definition(("var", found.block.labels[0])) for found in root.module.declared("variable")])

    def from_name(self, call: Call, module: ModulePath, name: Name) -> None:
        self._add(call, module, call.module.references.definitions_using(name))

    def _add(self, call: Call, module: ModulePath, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            if (module, definition) not in self._seen:
                self._seen.add((module, definition))
                self._waiting.append((call, module, definition))

    def __iter__(self) -> Iterator[Effect]:
        old, new = (_unit_settings(side.configuration) for side in (self._current, self._edited))
        yield from (Effect(f"the unit's {name}") for name in sorted(old | new) if old.get(name) != new.get(name))
        while self._waiting:
            call, module, definition = self._waiting.popleft()
            edited_call = self._edited.configuration.call(call.names)
            assert edited_call
            sides = (self._current, Scope(call, module)), (self._edited, Scope(edited_call, module))
            yield from self._compare(sides, definition)

    def _compare(self, sides: tuple[tuple[CurrentSource, Scope], ...], definition: Definition) -> Iterator[Effect]:
        (call, module, *_), (kind, name) = sides[0][1], definition.header[:2]
        if kind in ("local", "var"):
            if _differ(*(side.named(kind, [Value(name)], scope) for side, scope in sides)):
                if kind == "var":
                    yield from _invalid(*sides[1], name)
                self.from_name(call, module, (kind, name))
        elif kind == "provider":
            old, new = (
                [_setting(side, scope, block, definition) for block in _providers(scope, name)] for side, scope in sides
            )
            if any(map(_differ, old, new)):
                yield Effect(f"the provider {name}")
        elif definition.header not in call.module.declarations:
            return
        elif definition.argument in ("count", "for_each"):
            yield from self._repetition(sides, definition)
        elif kind == "module":
            child = self._current.configuration.call((*call.names, name))
            if child is None:
                yield Effect(f"{call.prefix}module.{name}", is_sure=False)
                return
            for key in self._current.keys(call, module, definition.header):
                self._add(child, (*module, ModuleStep(name, key)), [Definition(("var", definition.argument))])
        elif kind == "output":
            if _differ(*(side.value(_declared(scope, definition).value("value"), scope) for side, scope in sides)):
                if call.parent:
                    self.from_name(call.parent, module[:-1], ("module", call.names[-1]))
                else:
                    yield Effect(f"output.{name}")
        else:
            for key in self._current.keys(call, module, definition.header):
                yield from self._argument(Address(module, kind, name, definition.header[2], key), definition.argument)

    def _repetition(self, sides: tuple[tuple[CurrentSource, Scope], ...], definition: Definition) -> Iterator[Effect]:
        scope = sides[0][1]
        old, new = (cast(Value, side.repetition(_declared(own, definition), own)) for side, own in sides)
        if _differ(old, new):
            shapes = [set(side.data) if isinstance(side.data, dict) else fingerprint(side) for side in (old, new)]
            if shapes[0] != shapes[1] or old.rest is not None or (old.data is UNKNOWN and _is_opaque(old)):
                name = ".".join(definition.header).removeprefix("resource.")
                is_sure = new.data is not UNKNOWN and shapes[0] != shapes[1]
                yield Effect(f"the instances of {scope.call.prefix}{name}", is_sure=is_sure)
            readers = per_instance_arguments(_declared(scope, definition).layers)
            self._add(scope.call, scope.module, (Definition(definition.header, argument) for argument in readers))

    def _argument(self, address: Address, argument: str) -> Iterator[Effect]:
        old, new = (side.argument(address, (argument,)) for side in (self._current, self._edited))
        if _is_opaque(old) or _is_opaque(new):
            yield Effect(str(address), (argument,), is_sure=False)
        olds, news = (dict(_leaves(side, (argument,))) for side in (old, new))
        for steps in olds | news:
            was, now = olds.get(steps), news.get(steps)
            if not is_same(was, now):
                yield Effect(str(address), steps, is_sure=not (_is_opaque(was) and _is_opaque(now)))


def _unit_settings(configuration: Configuration) -> dict[str, Hashable]:
    """All that Terragrunt takes from a unit besides its inputs. No proof would notice another key for the state."""
    unit = configuration.unit if isinstance(configuration, UnitConfiguration) else None
    parts = unit.settings.data if unit else {}
    return {name: fingerprint(value) for name, value in parts.items() if name not in ("inputs", "locals")}


def _declared(scope: Scope, definition: Definition) -> Declaration:
    return scope.call.module.declarations[definition.header]


def _providers(scope: Scope, name: str) -> Iterator[Declaration]:
    return (Declaration([block]) for block in scope.call.module.blocks("provider") if block.labels == (name,))


def _setting(evaluator: Evaluator, scope: Scope, provider: Declaration, definition: Definition) -> Value | None:
    return evaluator.inside(provider.block, (definition.argument,), scope)


def _invalid(evaluator: Evaluator, scope: Scope, name: str) -> Iterator[Effect]:
    variable = scope.call.module.declarations.get(("variable", name))
    rules = variable.block.blocks("validation") if variable else ()
    if any(evaluator.value(rule.value("condition"), scope).data is False for rule in rules):
        yield Effect(f"the outcome of the validation of {scope.call.prefix}var.{name}")
