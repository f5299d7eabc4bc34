"""All that an edit would change, found by evaluating what refers to it before and after."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

from tfsift.configuration.comparison import fingerprint, is_same
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.modules import Module
from tfsift.configuration.references import ANY_FILE, Definition, Name, per_instance_arguments
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Call, Configuration
from tfsift.configuration.value import Value
from tfsift.hcl.locators import is_variable_file
from tfsift.plan.addresses import Address, ModulePath, ModuleStep
from tfsift.remedies.adopt.evaluators import CurrentSource, EditedSource
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps


class Effect(NamedTuple):
    address: str
    """The address of a resource instance or an output, or else words for what changes."""
    steps: Steps = ()
    is_sure: bool = True
    root: str = ""
    """Set if it is not the marked row's root."""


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


def _known_leaves(value: Value | None) -> object:
    """Plain data in which all unknown parts are alike."""
    data = value.data if value else None
    if isinstance(data, dict):
        return {key: _known_leaves(member) for key, member in data.items()}
    return list(map(_known_leaves, data)) if isinstance(data, list) else data


class ChangePropagation:
    """Follows a change through locals, variables, outputs and arguments, and stops wherever a value stays the same."""

    def __init__(self, before: CurrentSource, after: EditedSource, follows_doubts: bool = True) -> None:
        """Without `follows_doubts`, it also stops at a value that was not worked out, which gives no sure effect."""
        self._current, self._edited, self._follows_doubts = before, after, follows_doubts
        self._waiting: deque[tuple[Call, ModulePath, Definition, bool]] = deque()
        self._seen: set[tuple[ModulePath, Definition, bool]] = set()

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
                    self._add(call, instance, definitions, reads_change=definition is None)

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

    def _add(
        self, call: Call, module: ModulePath, definitions: Iterable[Definition], reads_change: bool = True
    ) -> None:
        """If only a definition's own text is edited, what was not worked out in it cannot change unseen."""
        for definition in definitions:
            if (module, definition, reads_change) not in self._seen:
                self._seen.add((module, definition, reads_change))
                self._waiting.append((call, module, definition, reads_change))

    def _differ(self, old: Value | None, new: Value | None) -> bool:
        if _is_opaque(old) or _is_opaque(new):
            return self._follows_doubts or _known_leaves(old) != _known_leaves(new)
        return not is_same(old or Value(None), new or Value(None))

    def __iter__(self) -> Iterator[Effect]:
        old, new = (_unit_settings(side.configuration) for side in (self._current, self._edited))
        yield from (Effect(f"the unit's {name}") for name in sorted(old | new) if old.get(name) != new.get(name))
        while self._waiting:
            call, module, definition, reads_change = self._waiting.popleft()
            edited_call = self._edited.configuration.call(call.names)
            assert edited_call
            sides = (self._current, Scope(call, module)), (self._edited, Scope(edited_call, module))
            yield from self._compare(sides, definition, reads_change)

    def _compare(
        self, sides: tuple[tuple[CurrentSource, Scope], ...], definition: Definition, reads_change: bool
    ) -> Iterator[Effect]:
        (call, module, *_), (kind, name) = sides[0][1], definition.header[:2]
        if kind in ("local", "var"):
            if self._differ(*(side.named(kind, [Value(name)], scope) for side, scope in sides)):
                if kind == "var":
                    yield from _invalid(*sides[1], name)
                self.from_name(call, module, (kind, name))
        elif kind == "provider":
            old, new = (
                [_setting(side, scope, block, definition) for block in _providers(scope, name)] for side, scope in sides
            )
            if any(map(self._differ, old, new)):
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
            if self._differ(*(side.value(_declared(scope, definition).value("value"), scope) for side, scope in sides)):
                if call.parent:
                    self.from_name(call.parent, module[:-1], ("module", call.names[-1]))
                else:
                    yield Effect(f"output.{name}")
        else:
            for key in self._current.keys(call, module, definition.header):
                address = Address(module, kind, name, definition.header[2], key)
                yield from self._argument(address, definition.argument, reads_change)

    def _repetition(self, sides: tuple[tuple[CurrentSource, Scope], ...], definition: Definition) -> Iterator[Effect]:
        scope = sides[0][1]
        old, new = (cast(Value, side.repetition(_declared(own, definition), own)) for side, own in sides)
        if self._differ(old, new):
            shapes = [set(side.data) if isinstance(side.data, dict) else fingerprint(side) for side in (old, new)]
            if shapes[0] != shapes[1] or old.rest is not None or (old.data is UNKNOWN and _is_opaque(old)):
                name = ".".join(definition.header).removeprefix("resource.")
                is_sure = new.data is not UNKNOWN and shapes[0] != shapes[1]
                yield Effect(f"the instances of {scope.call.prefix}{name}", is_sure=is_sure)
            readers = per_instance_arguments(_declared(scope, definition).layers)
            self._add(scope.call, scope.module, (Definition(definition.header, argument) for argument in readers))

    def _argument(self, address: Address, argument: str, reads_change: bool) -> Iterator[Effect]:
        old, new = (side.argument(address, (argument,)) for side in (self._current, self._edited))
        if reads_change and (_is_opaque(old) or _is_opaque(new)):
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
