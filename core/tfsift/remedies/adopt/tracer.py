"""Traces a value from a resource argument back through module inputs and variable files."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tfsift.configuration.declarations import dynamic_blocks
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.references import Definition
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Declared
from tfsift.configuration.value import OBJECT, SET, InvalidError, NotKnownError, Value
from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.locators import Locator, locate, locator_of
from tfsift.hcl.native import parse_expression
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import Block
from tfsift.plan.addresses import Address
from tfsift.remedies.adopt.candidates import (
    Candidate,
    InstanceOfMany,
    Rank,
    Source,
    TraceFrame,
    has_maps,
    under_value,
)
from tfsift.remedies.adopt.inputs import input_places
from tfsift.remedies.adopt.own_values import SharedValue
from tfsift.remedies.adopt.strings import StringTracer
from tfsift.remedies.adopt.value_edits import DOCUMENT, END, Reordered, ValueEdit, applied, canonical
from tfsift.remedies.adopt.writing import Intents, are_blocks, block_code, block_for_instance, new_input, reordered
from tfsift.remedies.intents import ReplaceText


class Tracer(StringTracer):
    def places(self, address: Address, declared: Declared, edit: ValueEdit) -> list[Candidate]:
        """The candidates for an edit of an argument: outer modules first, and in a module references, then by rank."""
        declaration, name = declared.declaration, str(edit.steps[0])
        frame = self.instance(Scope(declared.call, address.module), declaration, address.key, name)
        self.argument_origins = (self.evaluator.argument(address, (name,)) or Value(None)).all_origins
        found: dict[Intents, Candidate] = {}
        for place in self._block(declaration.holder(name) or declaration.block, frame, edit):
            found.setdefault(place.intents, place)
        return sorted(found.values(), key=lambda at: (len(at.frame.scope.module), not at.refers_to, at.rank))

    def _block(self, block: Block, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        name, inner = str(edit.steps[0]), edit.inner
        node = block.value(name)
        nested = sorted([*block.blocks(name), *dynamic_blocks(block, name)], key=lambda found: found.start)
        if node is not None:
            if block.file.is_json and isinstance(node, e.Object) and inner.steps[:1] == (0,):
                inner = inner.inner
            if edit.is_here and isinstance(node, e.Literal):
                yield from self._edits(block, frame, lambda at: [Edit("remove", at)], name)
            yield from self.into(node, frame, inner if inner.steps else inner._replace(action="set"))
        elif nested:
            with suppress(NotKnownError, InvalidError, LookupError):
                yield from self._nested(block, nested, frame, edit)
        elif edit.action != "remove":
            yield from self._edits(block, frame, lambda at: _new(at, inner), name)
            if are_blocks(inner.value) and len(inner.value) == 1 and not inner.steps:
                yield from self._block_for_instance(block, name, frame, inner.value[0])
            elif not are_blocks(inner.value):
                yield from self._own_argument(block, name, Value(None), frame, inner)

    def _own_argument(
        self, block: Block, name: str, default: Value, frame: TraceFrame, edit: ValueEdit
    ) -> Iterator[Candidate]:
        """Sets an argument that the block leaves out. The other instances get the default that they have now."""
        if self.own_values and default.is_known and not has_maps(default) and (at := locate(block.file, block)):
            at, place = at._replace(steps=(*at.steps, name)), Candidate((), block.file, block.start, frame)
            with suppress(LookupError):
                shared = SharedValue(
                    at, parse_expression(literal(default.plain).native.encode()), default, place, may_be_replaced=True
                )
                yield from self.own_values.candidates(shared, edit)

    def _block_for_instance(
        self, holder: Block, name: str, frame: TraceFrame, values: dict[str, Any]
    ) -> Iterator[Candidate]:
        tests = [f"{repetition.key_code} == {literal(repetition.key).native}" for repetition in frame.repetitions]
        if self.own_values and tests and (intents := block_for_instance(holder, name, " && ".join(tests), values)):
            yield Candidate(intents, holder.file, holder.start, frame, Rank.OWN_VALUE)

    def _edits(
        self, block: Block, frame: TraceFrame, build: Callable[..., list[Edit]], *steps: str, rank: Rank = Rank.IN_PLACE
    ) -> Iterator[Candidate]:
        if at := locate(block.file, block) if block.type else locator_of(block):
            with suppress(LookupError):
                edits = tuple(build(at._replace(steps=(*at.steps, *steps))))
                yield Candidate(edits, block.file, block.start, frame, rank)

    def _nested(self, holder: Block, nested: list[Block], frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        name, inner = str(edit.steps[0]), edit.inner
        if not inner.steps and isinstance(inner.value, Reordered):
            if all(block.type != "dynamic" for block in nested):
                yield Candidate(
                    reordered(holder.file, nested, inner.value.old_indexes), holder.file, nested[0].start, frame
                )
            elif len(nested) == 1:  # only a list that is written out can take this, and only its order counts
                places = self.into(nested[0].value("for_each"), frame, inner, overrides=False)
                yield from (place for place in places if isinstance(place.intents[0], ReplaceText))
            return
        if inner.steps and isinstance(inner.steps[0], str):  # a single block has no index
            inner = inner.under(0)
        if inner.action == "insert" and inner.is_here:
            for dynamic in reversed(dynamic_blocks(holder, name)):
                yield from self._new_round(dynamic, frame, inner.value)
            yield from self._edits(holder, frame, lambda at: [Edit("add", at, block_code(inner.value))], name)
            yield from self._block_for_instance(holder, name, frame, inner.value)
            return
        index = inner.steps[0]
        body, body_frame, source = [found for block in nested for found in self._bodies(block, frame)][int(index)]
        if not inner.is_here:
            yield from self._block(body, body_frame, inner.inner)
        elif source:
            yield from source(inner.inner)
        else:
            yield from self._edits(body, frame, lambda at: [Edit("remove", at)])

    def _bodies(self, block: Block, frame: TraceFrame) -> Iterator[tuple[Block, TraceFrame, Source | None]]:
        if block.type != "dynamic":
            yield block, frame, None
            return
        for_each, name = block.value("for_each"), _iterator(block)
        rounds = list(self.rounds(for_each, frame))
        for key, member, source in rounds:
            inner = frame.bind(name, Value({"key": key, "value": member}, kind=OBJECT), under_value(source))
            if len(rounds) > 1 and isinstance(key.data, str | int):
                members, is_inline = self.value(for_each, frame.scope), isinstance(for_each, e.Object | e.List)
                repetition = InstanceOfMany(f"{name}.key", key.data, members, source, is_inline)
                inner = inner._replace(repetitions=(*frame.repetitions, repetition))
            yield from ((content, inner, source) for content in block.blocks("content"))

    def _new_round(self, dynamic: Block, frame: TraceFrame, values: dict[str, Any]) -> Iterator[Candidate]:
        """Traces each argument of the new block to the iterator, which tells what the new member must be."""
        needs: list[ValueEdit] = []

        def iterator(edit: ValueEdit) -> Iterator[Candidate]:
            needs.append(edit)
            return iter(())

        inner = frame.bind(_iterator(dynamic), Value(), under_value(iterator))
        member = None
        for content in dynamic.blocks("content"):
            for name in (name for name in content.attributes if name in values):
                listed = isinstance(content.value(name), e.List) and isinstance(values[name], list) and values[name]
                edit = ValueEdit((0,), "set", listed[0]) if listed else ValueEdit((), "set", values[name])
                list(self.into(content.value(name), inner, edit))
                member = applied(member, needs[0]) if needs else member
                needs.clear()
        if member is not None:
            yield from self.into(dynamic.value("for_each"), frame, ValueEdit((END,), "insert", member), overrides=False)

    def variable(self, name: str, scope: Scope, edit: ValueEdit) -> Iterator[Candidate]:
        call, last = scope.call, None
        variable, own = call.module.declarations["variable", name], TraceFrame(scope, Definition(("var", name)))
        typed = self.evaluator.named("var", [Value(name)], scope)
        if any(origin.kind == "given" for origin in typed.origins) and not call.parent:
            return
        if call.parent and call.declaration:
            frame = self.instance(Scope(call.parent, scope.module[:-1]), call.declaration, scope.module[-1].key, name)
            holder: Block | None = call.declaration.holder(name) or call.declaration.block
        else:
            frame, files = own, self.evaluator.root_values.files
            bodies = [file.body for file in reversed(files) if file.data.strip()]
            holder = next((body for body in bodies if body.value(name)), bodies[0] if bodies else None)
            last = bodies[0] if bodies else None
        if written := holder and holder.value(name):
            raw = self.value(written, frame.scope)
            for as_written in _as_written(edit, typed, raw):
                yield from self.into(written, frame, as_written)
                if last and last is not holder:  # other roots may read the earlier file too
                    yield from self._edits(
                        last,
                        frame,
                        lambda at, as_written=as_written: new_input(at, raw, as_written),
                        name,
                        rank=Rank.OVERRIDE,
                    )
            return
        if not call.parent and isinstance(self.configuration, UnitConfiguration):
            yield from input_places(self, self.configuration, name, typed, own, edit)
            if self.configuration.input(name, variable):
                return
        # A root's default is where its value is set, unless the plan picked one of several variable files.
        is_default_first = not (call.parent or self.evaluator.root_values.named)
        default = variable.value("default")
        raw = self.value(default, scope)
        for as_written in _as_written(edit, typed, raw):
            if holder:
                rank = Rank.OVERRIDE if is_default_first else Rank.IN_PLACE
                yield from self._edits(
                    holder, frame, lambda at, as_written=as_written: new_input(at, raw, as_written), name, rank=rank
                )
            yield from self.into(default, own, as_written)
            if holder and call.parent:
                yield from self._own_argument(holder, name, raw, frame, as_written)


def _iterator(dynamic: Block) -> str:
    named = dynamic.value("iterator")
    return named.text.strip('"') if named else dynamic.labels[0]


def _new(at: Locator, edit: ValueEdit) -> list[Edit]:
    """Adds an argument, or blocks, where there were none."""
    at = at._replace(steps=(*at.steps, *edit.steps))
    if edit.action == "insert" or DOCUMENT in edit.steps:
        raise LookupError
    if are_blocks(edit.value):
        return [Edit("add", at, block_code(values)) for values in edit.value]
    return [Edit("set", at, literal(edit.value))]


def _as_written(edit: ValueEdit, typed: Value, raw: Value) -> Iterator[ValueEdit]:
    """The same edit of a variable's value as it is written, before its type sorts sets and fills in defaults."""
    steps = list(edit.steps)
    for depth, step in enumerate(edit.steps):
        member = typed.get(step)
        if member and typed.kind == SET and (index := _index_in(raw, member)) is not None:
            steps[depth] = index
        found = raw.get(steps[depth])
        if member and (found is None or found.data is None) and member.data and edit.steps[depth + 1 :]:
            with suppress(LookupError):  # what is written there replaces the whole default
                if edit.action == "set":
                    yield edit._replace(steps=tuple(steps))
                rest = edit._replace(steps=edit.steps[depth + 1 :])
                yield ValueEdit(tuple(steps[: depth + 1]), "set", applied(member.plain, rest))
            return
        if not (member and found):
            break
        typed, raw = member, found
    yield edit._replace(steps=tuple(steps))


def _index_in(raw: Value, member: Value) -> int | None:
    """Where a set's member stands in the list that it was made from."""
    alike = (at for at, part in enumerate(raw.parts) if canonical(part.plain) == canonical(member.plain))
    placed = (at for at, part in enumerate(raw.parts) if part.site is member.site)
    return next(alike, next(placed, None))
