"""The ends of a want's way: the resource's block, where it begins, and the variables that it goes through."""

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
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import Block
from tfsift.plan.addresses import Address
from tfsift.remedies.adopt.inputs import input_places
from tfsift.remedies.adopt.places import ENTRY, OVERRIDE, Candidate, Expressions, Source, TraceFrame
from tfsift.remedies.adopt.value_edits import DOCUMENT, END, ValueEdit, applied, canonical
from tfsift.remedies.adopt.writing import Intents, are_blocks, block_code, given


class Tracer(Expressions):
    def places(self, address: Address, declared: Declared, want: ValueEdit) -> list[Candidate]:
        """The outermost first: by module, and then the ones where a value is set before those that override it."""
        declaration, name = declared.declaration, str(want.steps[0])
        frame = self.instance(Scope(declared.call, address.module), declaration, address.key, name)
        found: dict[Intents, Candidate] = {}
        for place in self._block(declaration.holder(name) or declaration.block, frame, want):
            found.setdefault(place.intents, place)
        return sorted(found.values(), key=lambda one: (len(one.frame.scope.module), one.rank))

    def _block(self, block: Block, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        name, inner = str(want.steps[0]), want.inner
        node = block.value(name)
        nested = sorted([*block.blocks(name), *dynamic_blocks(block, name)], key=lambda one: one.start)
        if node is not None:
            if block.file.is_json and isinstance(node, e.Object) and inner.steps[:1] == (0,):
                inner = inner.inner
            if want.is_here and isinstance(node, e.Literal):
                yield from self._edits(block, frame, lambda at: [Edit("remove", at)], name)
            yield from self.into(node, frame, inner if inner.steps else inner._replace(action="set"))
        elif nested:
            with suppress(NotKnownError, InvalidError, LookupError):
                yield from self._nested(block, nested, frame, want)
        elif want.action != "remove":
            yield from self._edits(block, frame, lambda at: _new(at, inner), name)

    def _edits(
        self, block: Block, frame: TraceFrame, build: Callable[..., list[Edit]], *steps: str, rank: int = ENTRY
    ) -> Iterator[Candidate]:
        if at := locate(block.file, block) if block.type else locator_of(block):
            with suppress(LookupError):
                edits = tuple(build(at._replace(steps=(*at.steps, *steps))))
                yield Candidate(edits, block.file, block.start, frame, rank)

    def _nested(self, holder: Block, nested: list[Block], frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        name, inner = str(want.steps[0]), want.inner
        if inner.steps and isinstance(inner.steps[0], str):  # a single block has no index
            inner = inner.under(0)
        if inner.action == "insert" and inner.is_here:
            for dynamic in reversed(dynamic_blocks(holder, name)):
                yield from self._new_round(dynamic, frame, inner.value)
            yield from self._edits(holder, frame, lambda at: [Edit("add", at, block_code(inner.value))], name)
            return
        index = inner.steps[0]
        body, its, source = [one for block in nested for one in self._bodies(block, frame)][int(index)]
        if not inner.is_here:
            yield from self._block(body, its, inner.inner)
        elif source:
            yield from source(inner.inner)
        else:
            yield from self._edits(body, frame, lambda at: [Edit("remove", at)])

    def _bodies(self, block: Block, frame: TraceFrame) -> Iterator[tuple[Block, TraceFrame, Source | None]]:
        if block.type != "dynamic":
            yield block, frame, None
            return
        for key, member, source in self.rounds(block.value("for_each"), frame):

            def iterator(want: ValueEdit, source: Source = source) -> Iterator[Candidate]:
                yield from source(want.inner) if want.steps[:1] == ("value",) else ()

            inner = frame.bind(_iterator(block), Value({"key": key, "value": member}, kind=OBJECT), iterator)
            yield from ((content, inner, source) for content in block.blocks("content"))

    def _new_round(self, dynamic: Block, frame: TraceFrame, values: dict[str, Any]) -> Iterator[Candidate]:
        """Traces each argument of the new block to the iterator, which tells what the new member must be."""
        needs: list[ValueEdit] = []

        def iterator(want: ValueEdit) -> Iterator[Candidate]:
            needs.extend([want.inner] * (want.steps[:1] == ("value",)))
            return iter(())

        inner = frame.bind(_iterator(dynamic), Value(), iterator)
        member = None
        for content in dynamic.blocks("content"):
            for name in (name for name in content.attributes if name in values):
                listed = isinstance(content.value(name), e.List) and isinstance(values[name], list) and values[name]
                want = ValueEdit((0,), "set", listed[0]) if listed else ValueEdit((), "set", values[name])
                list(self.into(content.value(name), inner, want))
                member = applied(member, needs[0]) if needs else member
                needs.clear()
        if member is not None:
            yield from self.into(dynamic.value("for_each"), frame, ValueEdit((END,), "insert", member), overrides=False)

    def variable(self, name: str, scope: Scope, want: ValueEdit) -> Iterator[Candidate]:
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
            for its in _as_written(want, typed, raw):
                yield from self.into(written, frame, its)
                if last and last is not holder:  # other roots may read the earlier file too
                    yield from self._edits(last, frame, lambda at, its=its: given(at, raw, its), name, rank=OVERRIDE)
            return
        if not call.parent and isinstance(self.configuration, UnitConfiguration):
            yield from input_places(self, self.configuration, name, typed, own, want)
            if self.configuration.input(name, variable):
                return
        # A root's default is where its value is set, unless the plan picked one of several variable files.
        is_default_first = not (call.parent or self.evaluator.root_values.named)
        default = variable.value("default")
        raw = self.value(default, scope)
        for its in _as_written(want, typed, raw):
            if holder:
                rank = OVERRIDE if is_default_first else ENTRY
                yield from self._edits(holder, frame, lambda at, its=its: given(at, raw, its), name, rank=rank)
            yield from self.into(default, own, its)


def _iterator(dynamic: Block) -> str:
    named = dynamic.value("iterator")
    return named.text.strip('"') if named else dynamic.labels[0]


def _new(at: Locator, want: ValueEdit) -> list[Edit]:
    """An argument, or blocks, where there were none."""
    at = at._replace(steps=(*at.steps, *want.steps))
    if want.action == "insert" or DOCUMENT in want.steps:
        raise LookupError
    if are_blocks(want.value):
        return [Edit("add", at, block_code(one)) for one in want.value]
    return [Edit("set", at, literal(want.value))]


def _as_written(want: ValueEdit, typed: Value, raw: Value) -> Iterator[ValueEdit]:
    """The want for a variable's value before its type has sorted the sets and filled in the optional attributes."""
    steps = list(want.steps)
    for depth, step in enumerate(want.steps):
        member = typed.get(step)
        if member and typed.kind == SET and (index := _index_in(raw, member)) is not None:
            steps[depth] = index
        found = raw.get(steps[depth])
        if member and (found is None or found.data is None) and member.data and want.steps[depth + 1 :]:
            with suppress(LookupError):  # what is written there replaces the whole default
                if want.action == "set":
                    yield want._replace(steps=tuple(steps))
                rest = want._replace(steps=want.steps[depth + 1 :])
                yield ValueEdit(tuple(steps[: depth + 1]), "set", applied(member.plain, rest))
            return
        if not (member and found):
            break
        typed, raw = member, found
    yield want._replace(steps=tuple(steps))


def _index_in(raw: Value, member: Value) -> int | None:
    """Where a set's member stands in the list that it was made from."""
    alike = (at for at, one in enumerate(raw.parts) if canonical(one.plain) == canonical(member.plain))
    placed = (at for at, one in enumerate(raw.parts) if one.site is member.site)
    return next(alike, next(placed, None))
