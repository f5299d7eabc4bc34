"""Evaluates expressions as Terraform does, or answers that the value is unknown. A subclass resolves references."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tfsift.configuration import conversion as c
from tfsift.configuration import functions
from tfsift.configuration.caching import free_names, may_be_costly, regrouped
from tfsift.configuration.files import Files
from tfsift.configuration.functions.collections import chosen, default_may_not_fit
from tfsift.configuration.functions.numbers import NEGATE
from tfsift.configuration.traversal import SplatStep, Step, dotted_step, walk
from tfsift.configuration.tree import Call
from tfsift.configuration.value import (
    NOWHERE,
    OBJECT,
    SET,
    TUPLE,
    InvalidError,
    NotKnownError,
    Value,
    as_text,
    literal,
    origins_of,
    unknown,
    unread,
)
from tfsift.hcl import expressions as e
from tfsift.plan.addresses import ModulePath
from tfsift.values.equality import UNKNOWN


class Scope(NamedTuple):
    call: Call
    module: ModulePath
    names: Mapping[str, Callable[[], Value]] = {}
    """`each`, `count` and iterators, worked out only if used."""
    via: str = ""
    repeats: bool = False
    """Whether the same expressions are worked out for other values of `names` too."""

    def bind(self, name: str, value: Value) -> "Scope":
        return Scope(self.call, self.module, {**self.names, name: lambda: value}, self.via, True)


class Interpreter:
    steps = 0
    """How many expressions have been evaluated."""
    _open_tries = 0
    """How many `try` and `can` calls are open. Outside them, source that was planned is known to have no error."""
    _unknown_count = 0
    """Counts the operations that were not worked out, any of which may be the one that fails."""

    @property
    def is_in_try(self) -> bool:
        return self._open_tries > 0

    def named(self, root: str, steps: list[Step], scope: Scope) -> Value:
        raise NotImplementedError

    def call(self, name: str, arguments: list[Value], scope: Scope) -> Value:
        return functions.call(name, arguments, scope.via)

    def real(self, files: Files, path: Path) -> Path:
        """Follows the links in a path that an expression gives. A subclass can note that it did."""
        return files.real(path)

    def once(self, key: tuple[Any, ...], compute: Callable[[], Value]) -> Value:
        """Computes a value that a subclass may cache under `key`."""
        return self.apart(compute)

    @cached_property
    def _keys_with_unknowns(self) -> set[tuple[Any, ...]]:
        return set()

    def _once_for_all_iterations(self, expression: e.Expression, scope: Scope) -> Value:
        is_in_try = self._open_tries > 0
        key = (expression, scope.call, scope.module, scope.via, is_in_try)

        def compute() -> Value:
            self._open_tries, doubts = is_in_try, self._unknown_count
            try:
                return self.strictly(expression, Scope(scope.call, scope.module, {}, scope.via))
            finally:
                if self._unknown_count > doubts:
                    self._keys_with_unknowns.add(key)

        try:
            return self.once(key, compute)
        finally:
            if key in self._keys_with_unknowns:
                self._unknown_count += 1

    def apart(self, compute: Callable[[], Value]) -> Value:
        """Computes a value outside any open `try`: an error in a local is not caught by a `try` that refers to it."""
        outer, self._open_tries = (self._open_tries, self._unknown_count), 0
        try:
            return compute()
        finally:
            self._open_tries, self._unknown_count = outer

    def value(self, expression: e.Expression | None, scope: Scope) -> Value:
        if expression is None:
            return Value()
        try:
            return self.strictly(expression, scope)
        except InvalidError as error:
            # It fails in this instance or revision, or tfsift was wrong about it.
            return unread("an expression that fails", [Value(expression.text), *error.causes]).placed(expression)

    def strictly(self, expression: e.Expression, scope: Scope) -> Value:
        """Evaluates an expression. Raises InvalidError where Terraform would fail."""
        self.steps += 1
        if type(expression) is e.Literal:
            return literal(_composed(expression.value), expression)
        if scope.repeats and may_be_costly(expression):
            if free_names(expression).isdisjoint(scope.names):
                return self._once_for_all_iterations(expression, scope)
            expression = regrouped(expression) if isinstance(expression, e.Traversal) else expression
        match expression:
            case e.Traversal():
                root, written = expression.root, expression.steps
                steps = [dotted_step(step) if type(step) is str else self._step(step, scope) for step in written]
                if not isinstance(root, str):
                    value = walk(self.strictly(root, scope), steps)
                else:
                    value = walk(scope.names[root](), steps) if root in scope.names else self.named(root, steps, scope)
                return value if value.site else value.placed(expression)
            case e.FunctionCall():
                value = self._call(expression, scope)
            case e.Operation():
                value = self._operation(expression, scope)
            case e.Conditional():
                value = self._conditional(expression, scope)
            case e.Parenthesized(inner=only) | e.Template(parts=(e.Expression() as only,)):
                value = self.strictly(only, scope)
            case e.Template():
                parts = [
                    Value(_composed(part)) if isinstance(part, str) else self.strictly(part, scope)
                    for part in expression.parts
                ]
                value = functions.joined_text(parts)
            case e.Repeated():
                rounds = self._for(expression.rounds, scope)
                value = functions.joined_text(c.items(rounds) if isinstance(rounds.data, list) else [rounds])
                value = chosen(value, "for", rounds)
            case e.List():
                value = Value([self.strictly(item, scope) for item in expression.items], kind=TUPLE)
            case e.Object():
                value = self._object(expression, scope)
            case e.For():
                value = self._for(expression, scope)
            case _:
                value = unread("an expression that tfsift cannot read", [Value(expression.text)])
        if value.data is UNKNOWN or (value.rest is not None and isinstance(expression, e.For)):
            self._unknown_count += 1
        return value if value.site else value.placed(expression)

    def _object(self, written: e.Object, scope: Scope) -> Value:
        entries: dict[str, Value] = {}
        computed: list[tuple[Value, Value]] = []
        for key, value in written.entries:
            if not computed and type(key) is e.Literal and type(key.value) is str:  # as most keys are
                self.steps += 1
                entries[_composed(key.value)] = self.strictly(value, scope)
            else:
                computed.append((self.strictly(key, scope), self.strictly(value, scope)))
        return _object(entries, computed) if computed else Value(entries, NOWHERE, None, OBJECT, written)

    def _step(self, step: str | e.Expression, scope: Scope) -> Step:
        if isinstance(step, str):
            return dotted_step(step)
        return (
            SplatStep(step.is_full, self._open_tries > 0) if isinstance(step, e.Splat) else self.strictly(step, scope)
        )

    def _or_failure(self, expression: e.Expression, scope: Scope) -> Value:
        """Evaluates a part that Terraform may skip, so an error in it gives an unknown value."""
        try:
            return self.strictly(expression, scope)
        except InvalidError as error:
            self._unknown_count += 1
            return unknown("failure", [], origins_of(error.causes))

    def _call(self, call: e.FunctionCall, scope: Scope) -> Value:
        name, doubts = call.name.removeprefix("core::"), self._unknown_count
        if name in ("try", "can") and call.arguments and not call.spreads:
            return self._try_or_can(name, call, scope)
        arguments = [self.strictly(argument, scope) for argument in call.arguments]
        if self._open_tries and name == "lookup" and default_may_not_fit(arguments):
            return unknown(name, arguments)
        if not call.spreads:
            value = self.call(name, arguments, scope)
            if name.startswith("file") and value.data is not UNKNOWN:  # so the path was worked out after all
                self._unknown_count = doubts
            return value
        if arguments[-1].data is UNKNOWN:
            return unknown(f"{name}...", arguments)
        return self.call(name, [*arguments[:-1], *c.items(arguments[-1])], scope).via(arguments[-1].origins)

    def _try_or_can(self, name: str, call: e.FunctionCall, scope: Scope) -> Value:
        failed = NOWHERE
        for count, argument in enumerate(call.arguments):
            self._open_tries, doubts = self._open_tries + 1, self._unknown_count
            try:
                value = self.strictly(argument, scope)
            except InvalidError as error:
                failed |= NOWHERE.union(*(cause.origins for cause in error.causes))
                continue
            finally:
                self._open_tries -= 1
            # An unknown part may yet fail, unless it was worked out elsewhere and is only referred to here.
            is_there = isinstance(argument, e.Traversal) and (value.data is not UNKNOWN or value.samples)
            if self._unknown_count > doubts or not (is_there or value.is_known):
                others = [self._or_failure(other, scope) for other in call.arguments[count + 1 :]]
                return unknown(name, [value, *others]).via(failed).placed(value.site)
            return (Value(True, value.origins) if name == "can" else value).via(failed)
        if name == "can":
            return Value(False, failed)
        raise InvalidError(Value(origins=failed))

    def _operation(self, operation: e.Operation, scope: Scope) -> Value:
        name = NEGATE if operation.operator == "-" and not operation.operands[1:] else operation.operator
        read = self._or_failure if name in ("&&", "||") else self.strictly
        operands = [read(operand, scope) for operand in operation.operands]
        if any(operand.operation == "failure" for operand in operands):  # releases differ on whether that matters
            return unknown(name, operands)
        return functions.call(name, operands)

    def _conditional(self, expression: e.Conditional, scope: Scope) -> Value:
        test, branches = self.strictly(expression.condition, scope), [expression.if_true, expression.if_false]
        try:
            taken, other = branches if c.boolean(test) else reversed(branches)
        except NotKnownError:
            return unknown("?:", [test, *(self._or_failure(branch, scope) for branch in branches)])
        try:
            value = self.strictly(taken, scope)
        except InvalidError as error:
            raise InvalidError(test, *error.causes) from None
        if value.data is not UNKNOWN and (self._open_tries or not isinstance(value.data, str)):
            # It takes a type that fits the other branch too.
            try:
                other_value = self._or_failure(other, scope)
                if self._open_tries and c.may_clash(value, other_value):
                    raise NotKnownError
                if not (other_value.data is None and not other_value.kind):
                    value = c.unified([value, other_value])[0]
            except NotKnownError:
                value = unknown("unify", [value]).placed(value.site)
        return chosen(value, "?:", test)

    def _for(self, loop: e.For, scope: Scope) -> Value:
        """A map keeps the entries that are certain. Terraform refuses a repeated key, so no other can replace one."""
        collection = self.strictly(loop.collection, scope)
        has_more = collection.data is UNKNOWN or collection.rest is not None
        try:
            pairs = (
                []
                if collection.data is UNKNOWN
                else iterations_of(collection._replace(rest=None) if has_more else collection)
            )
        except NotKnownError:
            pairs, has_more = [], True
        if not (pairs or has_more) and loop.condition and self._open_tries:  # its type is checked even so
            return unknown("for", [collection, Value(loop.text)])
        origins, sure, unsure = collection.origins, list[_Round](), list[_Round]()
        if has_more:
            pairs.append((unknown("key", [collection]), unknown("value", [collection])))
        for count, pair in enumerate(pairs, 1):
            is_sure = not (has_more and count == len(pairs))
            inner = scope
            for name, value in zip(reversed(loop.names), reversed(pair), strict=False):
                inner = inner.bind(name, value)
            read = self.strictly if is_sure else self._or_failure
            test = read(loop.condition, inner) if loop.condition else Value(True)
            try:
                is_kept = c.boolean(test)
                origins |= test.origins
            except NotKnownError:
                is_kept, is_sure, read = True, False, self._or_failure
            if is_kept:
                key = read(loop.key, inner) if loop.key else Value(None)
                rounds = sure if is_sure and key.data is not UNKNOWN else unsure
                rounds.append(_Round(test, key, read(loop.value, inner)))
        if not (unsure or has_more):
            made = _keyed(sure, loop.groups) if loop.key else Value([done.value for done in sure], kind=TUPLE)
            return chosen(made.via(origins), "for", collection)
        if loop.key is None or loop.groups or not sure:
            cells = (cell for done in (*sure, *unsure) for cell in done)
            return unknown("for..." if loop.groups else "for", [collection, *cells]).via(origins)
        doubts = [cell for done in unsure for cell in done]
        if has_more:
            doubts.append(collection)
        return _keyed(sure, False).via(origins)._replace(rest=origins_of(doubts), operation="for", inputs=tuple(doubts))


class _Round(NamedTuple):
    """What one iteration of a `for` expression gives."""

    test: Value
    key: Value
    value: Value


def _composed(literal: Any) -> Any:
    """Terraform turns every string into Unicode's composed form."""
    return unicodedata.normalize("NFC", literal) if isinstance(literal, str) and not literal.isascii() else literal


def iterations_of(collection: Value) -> list[tuple[Value, Value]]:
    """The keys and values that a loop goes through."""
    if isinstance(collection.data, dict):
        return [
            (Value(key, collection.origins, site=member.site), member) for key, member in c.entries(collection).items()
        ]
    members = c.items(collection)
    if collection.kind:
        return [(member if collection.kind == SET else Value(index), member) for index, member in enumerate(members)]
    return [(unknown("index or member", [Value(index), member]), member) for index, member in enumerate(members)]


def _keyed(rows: list[_Round], groups: bool) -> Value:
    found: dict[str, list[Value]] = {}
    for _, key, value in rows:
        found.setdefault(as_text(key.data) or c.text(key), []).append(value)
    if not groups and len(found) < len(rows):
        raise InvalidError(*(key for _, key, _ in rows))
    entries = {key: Value(values, kind=TUPLE) if groups else values[0] for key, values in found.items()}
    return Value(entries, origins_of(key for _, key, _ in rows), kind=OBJECT)


def _object(entries: dict[str, Value], pairs: list[tuple[Value, Value]]) -> Value:
    if any(key.data is None or isinstance(key.data, dict | list) for key, _ in pairs):
        raise InvalidError(*(key for key, _ in pairs))
    entries |= {name: value for key, value in pairs if (name := as_text(key.data)) is not None}
    unnamed = [part for pair in pairs if as_text(pair[0].data) is None for part in pair]
    origins = NOWHERE.union(*(key.origins for key, _ in pairs if key.origins and key.data is not UNKNOWN))
    return Value(entries, origins, origins_of(unnamed) if unnamed else None, OBJECT, None, "", tuple(unnamed))
