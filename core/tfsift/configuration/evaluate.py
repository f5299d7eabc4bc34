"""Follows names through locals, variables, module inputs and outputs, files and the plan's objects.

The plan has no locals, function names or dynamic blocks, so only the source can say where a value comes from.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from tfsift.configuration import bodies, file_functions
from tfsift.configuration import conversion as c
from tfsift.configuration.constraints import constrained
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.functions.collections import chosen
from tfsift.configuration.interpreter import Interpreter, Scope
from tfsift.configuration.objects import PlannedObjects
from tfsift.configuration.root_values import RootValues
from tfsift.configuration.traversal import Step, walk
from tfsift.configuration.tree import Call, Configuration, Declared, Provider
from tfsift.configuration.value import (
    OBJECT,
    TUPLE,
    InvalidError,
    NotKnownError,
    Origin,
    Value,
    from_plain,
    outside,
    unknown,
    unread,
)
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.plan.addresses import Address, InstanceKey, ModulePath, ModuleStep
from tfsift.plan.model import Plan
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps

__all__ = ["Evaluator", "Scope"]

_LONGEST_CHAIN = 40
_MOST_INSTANCES = 1_000_000
_CYCLE, _NO_INSTANCE = unread("a cycle of references"), unread("a block's instance")


class Evaluator(Interpreter):
    def __init__(self, configuration: Configuration, plan: Plan) -> None:
        self.configuration, self.plan = configuration, plan
        self._known: dict[tuple[Any, ...], Value] = {}
        self._chain = 0

    @cached_property
    def objects(self) -> PlannedObjects:
        return PlannedObjects(self.plan)

    @cached_property
    def root_values(self) -> RootValues:
        return RootValues(self.configuration, self.plan.variables, self.constant)

    def note(self, path: Path, header: tuple[str, ...] = (), found: list[Block] | None = None) -> None:
        """A hook, called for each declaration that is looked up in a module's folder and each other file read."""

    def once(self, key: tuple[Any, ...], compute: Callable[[], Value]) -> Value:
        if key not in self._known:
            if self._chain > _LONGEST_CHAIN:
                return unread("a very long chain of references")
            self._known[key] = _CYCLE
            self._chain += 1
            try:
                self._known[key] = self.apart(compute)
            except BaseException:
                del self._known[key]
                raise
            finally:
                self._chain -= 1
        return self._known[key]

    def declaration(self, call: Call, *header: str) -> Declaration | None:
        found = call.module.declarations.get(header)
        self._note_in(call, header, found.layers if found else [])
        return found

    def _note_in(self, call: Call, header: tuple[str, ...], found: list[Block]) -> None:
        for folder in call.module.folders:
            self.note(folder, header, found)
        if not call.parent:
            for path in self.configuration.wrapper_files:
                self.note(path)

    def find(self, address: Address) -> Declared | None:
        call: Call | None = self.configuration.root
        for name in address.calls:
            is_called = call and self.declaration(call, "module", name)
            call = self.configuration.call((*call.names, name)) if call and is_called else None
        declaration = call and self.declaration(call, address.mode, address.type, address.name)
        return Declared(call, declaration) if call and declaration else None

    def module_scope(self, call: Call) -> Scope:
        """A call's scope when no one instance of it is meant."""
        return Scope(call, tuple(ModuleStep(name, None) for name in call.names))

    def scope_of(self, address: Address) -> Scope | None:
        declared = self.find(address)
        return declared and self.instance(Scope(declared.call, address.module), declared.declaration, address.key)

    def instance(self, scope: Scope, declaration: Declaration, key: InstanceKey) -> Scope:
        index = _NO_INSTANCE if key is None else Value(key)

        def each() -> Value:
            members = self.repetition(declaration, scope) or Value()
            value = unknown("each", [members, index]) if key is None else members.at(key)
            return Value({"key": index.placed(value.site), "value": value}, kind=OBJECT)

        names = {"each": each, "count": lambda: Value({"index": index}, kind=OBJECT)}
        return Scope(scope.call, scope.module, names, scope.via, key is not None)

    def repetition(self, declaration: Declaration, scope: Scope) -> Value | None:
        """A block's instances: a list for `count`, a map for `for_each`, or unknown. None if it has neither."""
        count, each = declaration.count_and_for_each
        if not (count or each):
            return None

        def read() -> Value:
            given = self.value(count or each, Scope(scope.call, scope.module))
            try:
                if count and c.whole(given) <= _MOST_INSTANCES:
                    return Value(
                        [Value(None)] * c.whole(given), given.origins, None, TUPLE, given.site, "count", (given,)
                    )
                if isinstance(given.data, list):
                    return given._replace(data={c.text(member): member for member in given.data})
            except (NotKnownError, InvalidError):
                return unknown("instances", [given]).placed(given.site)
            return given

        return self.once(("repetition", scope.module, declaration), read)

    def argument(self, address: Address, steps: Steps) -> Value | None:
        """The value that a resource's block sets at a path; None if it does not set it."""
        declared = self.find(address)
        holder = declared and declared.declaration.holder(str(steps[0]))
        if not (declared and holder):
            return None
        scope = self.instance(Scope(declared.call, address.module), declared.declaration, address.key)
        return bodies.inside(self, holder, steps, scope, (address,))

    def arguments(self, address: Address) -> Value | None:
        """All the arguments of a resource's block, without the meta-arguments."""
        if (declared := self.find(address)) is None:
            return None
        names = dict.fromkeys(name for layer in declared.declaration.layers for name in bodies.names_in(layer))
        values = {name: self.argument(address, (name,)) for name in names if name not in bodies.META_ARGUMENTS}
        site = bodies.site_of(declared.declaration.block)
        return Value({name: value for name, value in values.items() if value}, kind=OBJECT, site=site)

    def inside(self, block: Block, steps: Steps, scope: Scope) -> Value | None:
        return bodies.inside(self, block, steps, scope)

    def settings_of(self, provider: Provider) -> list[str]:
        """The names of the arguments and the nested blocks in a provider's block."""
        layers = provider.declaration.layers if provider.declaration else []
        self._note_in(provider.call, ("provider", provider.name), layers)
        return [name for layer in layers for name in bodies.names_in(layer)]

    def setting(self, provider: Provider, steps: Steps) -> Value | None:
        """The value that a provider block sets at a path."""
        declaration = provider.declaration
        self._note_in(provider.call, ("provider", provider.name), declaration.layers if declaration else [])
        holder = declaration and declaration.holder(str(steps[0]))
        return self.inside(holder, steps, self.module_scope(provider.call)) if holder else None

    def constant(self, expression: e.Expression) -> Value:
        return self.value(expression, Scope(self.configuration.root, ()))

    def call(self, name: str, arguments: list[Value], scope: Scope) -> Value:
        if name in file_functions.NAMES:
            return file_functions.call(self, self.configuration, self.note, name, arguments, scope)
        return super().call(name, arguments, scope)

    def named(self, root: str, steps: list[Step], scope: Scope) -> Value:
        names = [step.data if isinstance(step, Value) else None for step in steps[:2]]
        name, here = names[0] if names else None, Scope(scope.call, scope.module)
        if not isinstance(name, str):
            return unread(f"the name {root}")
        if root == "local":
            return walk(self.once((root, here.module, name), lambda: self._local(name, here)), steps[1:])
        if root == "var":
            return walk(self.once((root, here.module, name), lambda: self._variable(name, here)), steps[1:])
        if root == "module":
            return self._module(name, steps[1:], here)
        if root == "path" and name in ("module", "root"):
            call = scope.call if name == "module" else self.configuration.root
            return Value(self.configuration.from_root(call.module.folder))
        if root == "terragrunt" and (found := self.configuration.interpolated(name)):
            return walk(found, steps[1:])
        if (root, name) == ("terraform", "workspace") and self.configuration.run.workspace:
            return Value(self.configuration.run.workspace)
        if root in ("path", "terraform"):
            return outside(f"{root}.{name}")
        if root in ("data", "ephemeral"):
            return self._resource(Address(scope.module, root, name, str(names[-1])), steps[2:], scope)
        return self._resource(Address(scope.module, "resource", root, name), steps[1:], scope)

    def _local(self, name: str, scope: Scope) -> Value:
        module = scope.call.module
        holder = module.locals.get(name)
        self._note_in(scope.call, ("local", name), [holder] if holder else [])
        if holder is None:
            return unread(f"the missing local.{name}")
        return self.value(holder.attributes[name].value, scope._replace(via=f"{scope.call.prefix}local.{name}"))

    def _variable(self, name: str, scope: Scope) -> Value:
        call = scope.call
        if (variable := self.declaration(call, "variable", name)) is None:
            is_given = not call.parent and name in self.plan.variables
            return from_plain(self.plan.variables[name]) if is_given else unread(f"the missing var.{name}")
        if not (call.parent and call.declaration):
            return self.root_variable(name, variable)
        self.declaration(call.parent, "module", call.names[-1])
        outer = Scope(call.parent, scope.module[:-1], via=f"the input {name} of {call.prefix[:-1]}")
        written = call.declaration.value(name)
        given = self.value(written, self.instance(outer, call.declaration, scope.module[-1].key)) if written else None
        return self.typed(given, variable)

    def root_variable(self, name: str, variable: Declaration) -> Value:
        return self.root_values.value(name, lambda given: self.typed(given, variable))

    def typed(self, given: Value | None, variable: Declaration) -> Value:
        """A variable's value, or its default, in its declared type."""
        default, nullable = variable.value("default"), variable.value("nullable")
        refuses_null = nullable is not None and self.constant(nullable).data is False
        if given is None or (refuses_null and given.data is None):
            given = self.constant(default) if default else unread(f"var.{variable.block.labels[0]}, which has no value")
        elif refuses_null and default and given.data is UNKNOWN and not given.samples:
            given = unknown("default", [given, self.constant(default)]).placed(given.site)
        return constrained(given, variable.value("type"), self.constant)

    def _module(self, name: str, steps: list[Step], scope: Scope) -> Value:
        declaration = self.declaration(scope.call, "module", name)
        call = self.configuration.call((*scope.call.names, name))
        if call is None or declaration is None:
            return unread(f"{scope.call.prefix}module.{name}, which is not installed")

        def outputs(key: InstanceKey, wanted: str | None) -> Value:
            module = (*scope.module, ModuleStep(name, key))
            if wanted is None:
                self.note(call.module.folder, ("output",), [])
            labels = [wanted] if wanted else [found.block.labels[0] for found in call.module.declared("output")]
            return Value({label: self._output(call, module, label) for label in labels}, kind=OBJECT)

        return self._instances(declaration, outputs, steps, scope, call)

    def _output(self, call: Call, module: ModulePath, label: str) -> Value:
        def read() -> Value:
            output = self.declaration(call, "output", label)
            inner = Scope(call, module, via=f"the output {label} of {call.prefix[:-1]}")
            return self.fetched(
                call, self.value(output.value("value"), inner) if output else unread("a missing output")
            )

        return self.once(("output", module, label), read)

    def fetched(self, call: Call, value: Value) -> Value:
        """A hook for each module output, so that a subclass can mark those of downloaded modules."""
        return value

    def _resource(self, address: Address, steps: list[Step], scope: Scope) -> Value:
        declaration = self.declaration(scope.call, address.mode, address.type, address.name)
        if declaration is None:
            return unread(f"the missing {address}")

        def attributes(key: InstanceKey, wanted: str | None) -> Value:
            at = address._replace(key=key)
            if key is None and self.repetition(declaration, scope):
                return self._reference(at, wanted, Value(), scope)
            names = [wanted] if wanted else self.objects.names(str(at))
            if not names:
                return self._reference(at, None, self.attribute(at, None), scope)
            return Value(
                {name: self._reference(at, name, self.attribute(at, name), scope) for name in names}, kind=OBJECT
            )

        return self._instances(declaration, attributes, steps, scope, address)

    def _reference(self, address: Address, name: str | None, value: Value, scope: Scope) -> Value:
        origin = Origin("resource" if address.mode == "resource" else "data", str(address), name, scope.via)
        value = value.via(frozenset([origin]))
        return value if value.operation else value._replace(operation=f"{address}.{name}")

    def attribute(self, address: Address, name: str | None) -> Value:
        return self.objects.planned(str(address), name)

    def _if_enabled(self, declaration: Declaration, scope: Scope, build: Callable[[], Value]) -> Value:
        """In OpenTofu, a block is null while its `lifecycle` has `enabled = false`."""
        if declaration.enabled is None:
            return build()
        enabled = self.value(declaration.enabled, Scope(scope.call, scope.module))
        try:
            return chosen(build() if c.boolean(enabled) else Value(None), "enabled", enabled)
        except (NotKnownError, InvalidError):
            return unknown("enabled", [enabled, build()])

    def _instances(
        self,
        declaration: Declaration,
        build: Callable[[InstanceKey, str | None], Value],
        steps: list[Step],
        scope: Scope,
        identity: object,
    ) -> Value:
        """Evaluates a reference into a module call or a resource, only as far as `steps` need."""
        members = self.repetition(declaration, scope)
        after_key = steps if members is None else steps[1:]
        first = after_key[0].data if after_key and isinstance(after_key[0], Value) else None
        wanted = first if isinstance(first, str) else None
        if members is None:
            return walk(self._if_enabled(declaration, scope, lambda: build(None, wanted)), steps)
        is_known = isinstance(members.data, list | dict) and members.rest is None
        key = steps[0].data if steps and isinstance(steps[0], Value) else None
        if type(key) in (int, str) and (members.get(key) or not is_known):
            value = walk(build(key, wanted), after_key)
            # If the source does not give the keys, only the plan can show that the instance exists.
            is_there = is_known or (
                isinstance(identity, Address) and self.objects.names(str(identity._replace(key=key)))
            )
            return value if is_there else unknown("instance", [members, value])

        def every() -> Value:
            if not is_known:
                return unknown("instances", [members, build(None, wanted)])
            if isinstance(members.data, list):
                return Value([build(index, wanted) for index in range(len(members.data))], members.origins, kind=TUPLE)
            return Value(
                {instance_key: build(instance_key, wanted) for instance_key in members.data},
                members.origins,
                kind=OBJECT,
            )

        return walk(self.once(("every", scope.module, identity, wanted, scope.via), every), steps)
