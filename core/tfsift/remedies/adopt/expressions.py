"""Traces an edit of a value back through expressions, and proposes each place where it could be made."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.inferred import InferredValues
from tfsift.configuration.interpreter import Scope, iterations_of
from tfsift.configuration.references import Definition
from tfsift.configuration.value import SET, InvalidError, NotKnownError, Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl.code import expression
from tfsift.hcl.locators import locate, members
from tfsift.plan.addresses import InstanceKey, ModuleStep
from tfsift.remedies.adopt import calls, writing
from tfsift.remedies.adopt.candidates import (
    Candidate,
    InstanceOfMany,
    Rank,
    Source,
    TraceFrame,
    has_maps,
    is_reference,
    links_of,
    nowhere,
    refers_to,
    under_value,
)
from tfsift.remedies.adopt.directives import has_directive
from tfsift.remedies.adopt.evaluators import CurrentSource
from tfsift.remedies.adopt.own_values import FILTER, OwnValues, SharedValue, function_for
from tfsift.remedies.adopt.value_edits import DOCUMENT, END, Reordered, ValueEdit, applied, canonical, typed_like
from tfsift.remedies.intents import ReplaceText
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import value_at


class ExpressionTracer:
    """Subclasses add references, strings, variables and blocks."""

    def __init__(self, evaluator: CurrentSource, planned_parts: InferredValues, may_add_own_values: bool) -> None:
        self.planned_parts = planned_parts
        self.own_values = OwnValues(evaluator, self.instance) if may_add_own_values else None
        self.evaluator, self.configuration = evaluator, evaluator.configuration
        self.value = evaluator.value

    def variable(self, name: str, scope: Scope, edit: ValueEdit) -> Iterator[Candidate]:
        raise NotImplementedError

    def string(self, node: e.Literal | e.Template, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        raise NotImplementedError

    def file_content(self, node: e.FunctionCall, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        raise NotImplementedError

    def with_references(
        self, node: e.Expression, frame: TraceFrame, edit: ValueEdit, overrides: bool
    ) -> Iterator[Candidate]:
        raise NotImplementedError

    def place(
        self, intents: writing.Intents, at: e.Expression, frame: TraceFrame, rank: Rank = Rank.IN_PLACE
    ) -> Iterator[Candidate]:
        file = self.configuration.sources.holding(at)
        if file and intents:
            drops_variable = rank is Rank.OVERRIDE and refers_to(at, "var")
            yield Candidate(intents, file, at.start, frame, rank, drops_variable)

    def into(
        self, node: e.Expression | None, frame: TraceFrame, edit: ValueEdit, overrides: bool = True
    ) -> Iterator[Candidate]:
        """Proposes the places from which an expression gets its value, and then the expression itself."""
        if node is None:
            return
        if not edit.steps:
            yield from self._relisted(node, frame, edit.value)
        with suppress(LookupError, NotKnownError, InvalidError):
            yield from self._behind(node, frame, edit)
        with suppress(LookupError):
            yield from self.with_references(node, frame, edit, overrides)
        if overrides and not isinstance(node, e.Literal | e.Object | e.List | e.Parenthesized):
            with suppress(LookupError):
                yield from self._override(node, frame, edit)
        if overrides and self.own_values:
            with suppress(LookupError):
                yield from self._own_value(node, frame, edit)

    def own_code(self, node: e.Expression, frame: TraceFrame, code: str) -> Iterator[Candidate]:
        """Gives one instance another expression."""
        if self.own_values and (shared := self._shared(node, frame)):
            yield from self.own_values.in_table(shared, ValueEdit((), "set", expression(code)))

    def _own_value(self, node: e.Expression, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        if self.own_values and (shared := self._shared(node, frame)):
            cuts = self._cuts(node, frame, edit)
            yield from (place._replace(cuts=cuts) for place in self.own_values.candidates(shared, edit))

    def _shared(self, node: e.Expression, frame: TraceFrame) -> SharedValue | None:
        file, old = self.configuration.sources.holding(node), self.value(node, frame.scope)
        if file and not file.is_json and (at := locate(file, node)):
            return SharedValue(at, node, old, Candidate((), file, node.start, frame), self._may_be_replaced(node, old))
        return None

    def _may_be_replaced(self, node: e.Expression, value: Value) -> bool:
        """A copy of a shared map or of a long text would miss all later edits. Links are cut one at a time."""
        data = self.planned_parts.filled(value).data
        if data is UNKNOWN or (isinstance(data, list | dict) and len(links_of(node, value)) > 1):
            return False
        return not (has_maps(value) or (isinstance(data, str) and "\n" in data.strip()) or _is_code(node, value))

    def _cuts(self, node: e.Expression, frame: TraceFrame, edit: ValueEdit) -> tuple[str, ...]:
        """The links that are lost if a constant goes in place of a value, or on top of one of its entries."""
        old = self.value(node, frame.scope)
        if (function := function_for(old, edit)) is None:
            return links_of(node, old)
        member = old.get(edit.steps[0]) if function in ("merge", FILTER) else None
        if member is None or not is_reference(member):
            return ()
        # An entry that is gone takes its reference along. But whoever passes it in would be overruled in every run.
        if function == FILTER and not any(origin.kind == "given" for origin in member.all_origins):
            return ()
        is_absent = not member.is_known and self.planned_parts.filled(member).data is None
        return () if is_absent else links_of(node, member)

    def _relisted(self, node: e.Expression, frame: TraceFrame, new: object) -> Iterator[Candidate]:
        """APIs turn a list of one into that one, and back. The member keeps its expression."""
        file, text = self.configuration.sources.holding(node), None
        if isinstance(node, e.List) and len(node.items) == 1 and self.value(node, frame.scope).plain == [new]:
            text = node.items[0].text
        elif isinstance(new, list) and len(new) == 1 and [self.value(node, frame.scope).plain] == new:
            text = f"[{node.text}]"
        if file and text and not file.is_json:
            yield from self.place((ReplaceText(file.path, node.start, node.end, text),), node, frame)

    def _behind(self, node: e.Expression, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        match node:
            case e.Parenthesized(inner=only) | e.Template(parts=(e.Expression() as only,)):
                yield from self.into(only, frame, edit)
            case e.Literal(value=str()) | e.Template():
                yield from self.string(node, frame, edit)
            case e.List() if (
                not edit.steps and isinstance(edit.value, Reordered) and len(node.items) == len(edit.value)
            ):
                if file := self.configuration.sources.holding(node):
                    yield from self.place(writing.reordered(file, node.items, edit.value.old_indexes), node, frame)
            case e.Object() | e.List() if edit.steps:
                yield from self._collection(node, frame, edit)
            case e.Literal() | e.Object() | e.List():
                if not is_reference(old := self.value(node, frame.scope)):
                    new = applied(old.plain, edit)
                    for value in (typed_like(old.data, new), new):
                        yield from self._overwrite(node, frame, value, Rank.IN_PLACE)
            case e.Traversal():
                yield from self._traversal(node, frame, edit)
                for at, key in enumerate(node.steps):
                    if not isinstance(key, str | e.Splat) and all(
                        isinstance(step, str) for step in node.steps[at + 1 :]
                    ):
                        table = self.value(replace(node, steps=node.steps[:at]), frame.scope)
                        yield from self._other_keys(table, key, frame, edit.under(*map(str, node.steps[at + 1 :])))
            case e.Conditional():
                yield from self._conditional(node, frame, edit)
            case e.Operation() if not edit.steps:
                operands = [self.value(operand, frame.scope) for operand in node.operands]
                has_names = any(node.references())
                for index, inner in calls.through_operator(node.operator, operands, edit):
                    if (
                        any(node.operands[index].references()) or not has_names
                    ):  # a constant beside a name, as in `var.days * 24`, stays
                        yield from self.into(node.operands[index], frame, inner, overrides=False)
            case e.FunctionCall():
                yield from self._call(node, frame, edit)
            case e.For():
                yield from self._loop(node, frame, edit)

    def _conditional(self, node: e.Conditional, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        is_true = {"true": True, "false": False}[str(self._text(node.condition, frame))]
        taken, other = (node.if_true, node.if_false) if is_true else (node.if_false, node.if_true)
        if isinstance(other, e.Traversal):  # as in `var.days != null ? var.days : 14`
            yield from self.into(other, frame, edit, overrides=False)
        flips = list(self.into(node.condition, frame, ValueEdit((), "set", not is_true), overrides=False))
        is_other = not edit.steps and canonical(self.value(other, frame.scope).plain) == canonical(edit.value)
        if is_other:  # this is better than making the two branches alike
            yield from flips
        yield from self.into(taken, frame, edit)
        yield from flips

    def _other_keys(self, table: Value, key: e.Expression, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        """Another entry of a table may have the value already."""
        if not (isinstance(table.data, dict) and any(key.references())):
            return
        for name, entry in table.data.items():
            if edit.action == "set" and canonical(value_at(entry.plain, edit.steps)) == canonical(edit.value):
                yield from self.into(key, frame, ValueEdit((), "set", name), overrides=False)

    def _text(self, node: e.Expression, frame: TraceFrame) -> str | None:
        return as_text(self.value(node, frame.scope).data)

    def _overwrite(self, node: e.Expression, frame: TraceFrame, new: object, rank: Rank) -> Iterator[Candidate]:
        if not _is_code(node, self.value(node, frame.scope)) and (file := self.configuration.sources.holding(node)):
            yield from self.place(writing.overwritten(file, node, new), node, frame, rank)

    def _override(self, node: e.Expression, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        old, file = self.value(node, frame.scope), self.configuration.sources.holding(node)
        cuts = self._cuts(node, frame, edit)
        if function := function_for(old, edit):
            if file and not file.is_json and function != FILTER:
                places = self.place(writing.extension(file, node, edit, old.kind == SET), node, frame, Rank.OVERRIDE)
                yield from (place._replace(drops_variable=False, cuts=cuts) for place in places)
        elif self._may_be_replaced(node, old):
            places = self._overwrite(node, frame, applied(old.plain, edit), Rank.OVERRIDE)
            yield from (place._replace(cuts=cuts) for place in places)

    def _collection(self, node: e.Object | e.List, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        step = edit.steps[0]
        if step == DOCUMENT or isinstance(step, str) != isinstance(node, e.Object):
            return
        if isinstance(node, e.Object):
            found = [value for key, value in node.entries if self._text(key, frame) == step]
        else:
            found = [] if step == END else [node.items[int(step)]]
        file = self.configuration.sources.holding(node)
        if found and not edit.is_here:
            yield from self.into(found[-1], frame, edit.inner)
        elif file and (edit.action != "remove" or any(member.step == step for member in members(node))):
            yield from self.place(writing.in_collection(file, node, edit), found[-1] if found else node, frame)

    def _traversal(self, node: e.Traversal, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        keys = [step if isinstance(step, str) else self.value(step, frame.scope).data for step in node.steps]
        splat = next((at for at, step in enumerate(node.steps) if isinstance(step, e.Splat)), None)
        if splat is not None and edit.steps and not edit.is_here:
            keys[splat], edit = edit.steps[0], edit.inner
        if not all(type(key) is int or isinstance(key, str) for key in keys):
            return
        root, scope = node.root, Scope(frame.scope.call, frame.scope.module)
        if not isinstance(root, str):
            yield from self.into(root, frame, edit.under(*keys), overrides=False)
        elif root in frame.scope.names:
            yield from frame.sources.get(root, nowhere)(edit.under(*keys))
        elif root == "local":
            inner = TraceFrame(scope, Definition((root, keys[0])))
            # Where a table is read, the reader is the place for an exception.
            yield from self.into(frame.module.local(keys[0]), inner, edit.under(*keys[1:]), overrides=not keys[1:])
        elif root == "var":
            yield from self.variable(keys[0], scope, edit.under(*keys[1:]))
        elif root == "module" and (call := self.configuration.call((*scope.call.names, keys[0]))) and call.declaration:
            key = keys.pop(1) if self.evaluator.repetition(call.declaration, scope) else None
            output = call.module.declarations["output", keys[1]]
            inner = TraceFrame(
                Scope(call, (*scope.module, ModuleStep(keys[0], key))), Definition(("output", keys[1]), "value")
            )
            yield from self.into(output.value("value"), inner, edit.under(*keys[2:]), overrides=False)

    def instance(self, scope: Scope, declaration: Declaration, key: InstanceKey, argument: str) -> TraceFrame:
        """The frame of an argument of one instance of a resource or a call."""
        header = (declaration.block.type, *declaration.block.labels)

        for_each, instances = declaration.value("for_each"), self.evaluator.repetition(declaration, scope)

        def entry(edit: ValueEdit) -> Iterator[Candidate]:
            if key is not None:
                outer = TraceFrame(scope, Definition(header, "for_each"))
                yield from self.into(for_each, outer, edit.under(key), overrides=False)

        repetitions = []
        if key is not None and instances and not (instances.is_known and len(list(instances.parts)) == 1):
            key_code = "each.key" if for_each else "count.index"
            repetitions.append(InstanceOfMany(key_code, key, instances, entry, isinstance(for_each, e.Object)))
        inner = self.evaluator.instance(scope, declaration, key)
        return TraceFrame(inner, Definition(header, argument), {"each": under_value(entry)}, tuple(repetitions))

    def rounds(self, collection: e.Expression | None, frame: TraceFrame) -> Iterator[tuple[Value, Value, Source]]:
        """Each key and value of a loop, with a function that finds the places for an edit of that member."""
        value = self.value(collection, frame.scope)
        for index, (key, member) in enumerate(iterations_of(value)):
            step = key.data if isinstance(value.data, dict) else index

            def source(edit: ValueEdit, step: str | int = step) -> Iterator[Candidate]:
                return self.into(collection, frame, edit.under(step), overrides=False)

            yield key, member, source

    def _loop(self, node: e.For, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        if not edit.steps:
            return
        count, rounds = -1, () if node.groups else self.rounds(node.collection, frame)
        for key, member, source in rounds:
            inner = frame.bind(node.names[0], key, nowhere).bind(node.names[-1], member, source)
            if node.condition and self._text(node.condition, inner) != "true":
                continue
            count += 1
            if edit.steps[0] == (self._text(node.key, inner) if node.key else count):
                yield from source(edit.inner) if edit.is_here else self.into(node.value, inner, edit.inner)
                if edit.is_here and edit.action == "remove" and _is_exclusion(node.condition):
                    yield from self.into(node.condition, inner, ValueEdit((), "set", False), overrides=False)
                return
        yield from self.into(node.collection, frame, edit, overrides=False)

    def _call(self, node: e.FunctionCall, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        arguments = [self.value(argument, frame.scope) for argument in node.arguments]
        result = self.value(node, frame.scope)
        if node.name in ("yamldecode", "file", "templatefile") or (node.name == "csvdecode" and len(edit.steps) == 2):
            yield from self.file_content(node, frame, edit)
        elif node.spreads:
            for _, inner in calls.through_call("", arguments[-1:], result, edit):
                yield from self.into(node.arguments[-1], frame, inner, overrides=False)
        else:
            for index, inner in calls.through_call(node.name, arguments, result, edit):
                yield from self.into(
                    node.arguments[index], frame, inner, overrides=node.name in ("jsonencode", "yamlencode")
                )
            if node.name == "lookup":
                yield from self._other_keys(arguments[0], node.arguments[1], frame, edit)


def _is_code(node: e.Expression, value: Value) -> bool:
    """Whether a value is made by `yamlencode()` or by a template with directives, which a constant would erase."""
    if "yamlencode(" in node.text or has_directive(node.text):
        return True
    waiting, seen = [value], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if part.operation == "yamlencode" or (isinstance(part.site, e.Template) and has_directive(part.site.text)):
            return True
        waiting += part.parts
        if isinstance(part.data, str):
            waiting += (operand for operand in part.inputs if isinstance(operand.data, str))
    return False


def _is_exclusion(condition: e.Expression | None) -> bool:
    return condition is not None and condition.text.startswith("!contains(")
