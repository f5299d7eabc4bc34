"""Follows a want back through the source, and proposes each place where it could be met."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.interpreter import Scope, iterations_of
from tfsift.configuration.modules import Module
from tfsift.configuration.references import Definition
from tfsift.configuration.value import SET, InvalidError, NotKnownError, Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl.locators import members
from tfsift.hcl.native import parse_template
from tfsift.hcl.source import SourceFile
from tfsift.plan.addresses import InstanceKey, ModuleStep
from tfsift.remedies.adopt import calls, texts, writing
from tfsift.remedies.adopt.effects import CurrentSource
from tfsift.remedies.adopt.value_edits import DOCUMENT, END, ValueEdit, applied, canonical, typed_like
from tfsift.remedies.intents import ReplaceText
from tfsift.values.paths import value_at

ENTRY, OVERRIDE = 0, 1


class Candidate(NamedTuple):
    intents: writing.Intents
    file: SourceFile
    offset: int
    frame: "TraceFrame"
    rank: int = ENTRY
    """OVERRIDE if it puts a constant in place of, or on top of, what an expression gave."""
    cuts_input: bool = False
    """A variable would no longer count there."""


Source = Callable[[ValueEdit], Iterator[Candidate]]


class TraceFrame(NamedTuple):
    scope: Scope
    unit: Definition | None
    """None in a data file or a template."""
    sources: Mapping[str, Source] = {}
    """Where `each` and the iterators get their values."""

    @property
    def module(self) -> Module:
        return self.scope.call.module

    def bind(self, name: str, value: Value, source: Source) -> "TraceFrame":
        return self._replace(scope=self.scope.bind(name, value), sources={**self.sources, name: source})


def nowhere(_: ValueEdit) -> Iterator[Candidate]:
    return iter(())


def is_reference(value: Value) -> bool:
    """Whether a value comes from something that no constant can stand for."""
    return bool(value.all_origins) or not value.is_known


class Expressions:
    """The part that knows expressions. A subclass knows variables and blocks."""

    def __init__(self, evaluator: CurrentSource) -> None:
        self.evaluator, self.configuration = evaluator, evaluator.configuration
        self.value = evaluator.value

    def variable(self, name: str, scope: Scope, want: ValueEdit) -> Iterator[Candidate]:
        raise NotImplementedError

    def place(
        self, intents: writing.Intents, at: e.Expression, frame: TraceFrame, rank: int = ENTRY
    ) -> Iterator[Candidate]:
        file = self.configuration.sources.holding(at)
        if file and intents:
            cuts = rank == OVERRIDE and any(one.names[0] == "var" for one in at.references())
            yield Candidate(intents, file, at.start, frame, rank, cuts)

    def into(
        self, node: e.Expression | None, frame: TraceFrame, want: ValueEdit, overrides: bool = True
    ) -> Iterator[Candidate]:
        """The places behind an expression, and then the expression itself."""
        if node is None:
            return
        if not want.steps:
            yield from self._relisted(node, frame, want.value)
        with suppress(LookupError, NotKnownError, InvalidError):
            yield from self._behind(node, frame, want)
        if overrides and not isinstance(node, e.Literal | e.Object | e.List | e.Group):
            with suppress(LookupError):
                yield from self._override(node, frame, want)

    def _relisted(self, node: e.Expression, frame: TraceFrame, new: object) -> Iterator[Candidate]:
        """APIs turn a list of one into that one, and back. The member keeps its expression."""
        file, text = self.configuration.sources.holding(node), None
        if isinstance(node, e.List) and len(node.items) == 1 and self.value(node, frame.scope).plain == [new]:
            text = node.items[0].text
        elif isinstance(new, list) and len(new) == 1 and [self.value(node, frame.scope).plain] == new:
            text = f"[{node.text}]"
        if file and text and not file.is_json:
            yield from self.place((ReplaceText(file.path, node.start, node.end, text),), node, frame)

    def _behind(self, node: e.Expression, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        match node:
            case e.Group(inner=only) | e.Template(parts=(e.Expression() as only,)):
                yield from self.into(only, frame, want)
            case e.Literal(value=str()) | e.Template():
                yield from self._string(node, frame, want)
            case e.Object() | e.List() if want.steps:
                yield from self._collection(node, frame, want)
            case e.Literal() | e.Object() | e.List():
                if not is_reference(old := self.value(node, frame.scope)):
                    new = applied(old.plain, want)
                    for value in (typed_like(old.data, new), new):
                        yield from self._overwrite(node, frame, value, ENTRY)
            case e.Traversal():
                yield from self._traversal(node, frame, want)
                for at, key in enumerate(node.steps):
                    if not isinstance(key, str | e.Splat) and all(isinstance(one, str) for one in node.steps[at + 1 :]):
                        table = self.value(replace(node, steps=node.steps[:at]), frame.scope)
                        yield from self._other_keys(table, key, frame, want.under(*map(str, node.steps[at + 1 :])))
            case e.Conditional():
                yield from self._conditional(node, frame, want)
            case e.Operation():
                operands = [self.value(one, frame.scope) for one in node.operands]
                has_names = any(node.references())
                for index, inner in () if want.steps else calls.through_operator(node.operator, operands, want):
                    if any(node.operands[index].references()) or not has_names:  # a constant there is a unit
                        yield from self.into(node.operands[index], frame, inner, overrides=False)
            case e.FunctionCall():
                yield from self._call(node, frame, want)
            case e.For():
                yield from self._loop(node, frame, want)

    def _conditional(self, node: e.Conditional, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        is_true = {"true": True, "false": False}[str(self._text(node.condition, frame))]
        taken, other = (node.if_true, node.if_false) if is_true else (node.if_false, node.if_true)
        if isinstance(other, e.Traversal):  # as in `var.days != null ? var.days : 14`
            yield from self.into(other, frame, want, overrides=False)
        flips = list(self.into(node.condition, frame, ValueEdit((), "set", not is_true), overrides=False))
        is_other = not want.steps and canonical(self.value(other, frame.scope).plain) == canonical(want.value)
        yield from flips * is_other  # before the two branches are made alike
        yield from self.into(taken, frame, want)
        yield from flips

    def _other_keys(self, table: Value, key: e.Expression, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        """Another entry of a table may have the value already."""
        for name, entry in table.data.items() if isinstance(table.data, dict) and any(key.references()) else ():
            if want.action == "set" and canonical(value_at(entry.plain, want.steps)) == canonical(want.value):
                yield from self.into(key, frame, ValueEdit((), "set", name), overrides=False)

    def _text(self, node: e.Expression, frame: TraceFrame) -> str | None:
        return as_text(self.value(node, frame.scope).data)

    def _overwrite(self, node: e.Expression, frame: TraceFrame, new: object, rank: int) -> Iterator[Candidate]:
        made_by = (one.operation for one in self.value(node, frame.scope).throughout())
        is_code = "yamlencode(" in node.text or "yamlencode" in made_by  # it would turn into one string
        if not is_code and (file := self.configuration.sources.holding(node)):
            yield from self.place(writing.overwritten(file, node, new), node, frame, rank)

    def _override(self, node: e.Expression, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        old, file = self.value(node, frame.scope), self.configuration.sources.holding(node)
        is_entry = len(want.steps) == 1 and isinstance(want.steps[0], str) and want.action == "set"
        if (is_entry and isinstance(old.data, dict)) or (want.steps == (END,) and isinstance(old.data, list)):
            member = old.get(want.steps[0])
            if file and not file.is_json and not (member and is_reference(member)):
                intents = writing.extension(file, node, want, old.kind == SET)
                yield from (one._replace(cuts_input=False) for one in self.place(intents, node, frame, OVERRIDE))
        elif not (is_reference(old) or any(one.names[0] == "module" for one in node.references())):
            has_maps = any(isinstance(one.data, dict) and one.data for one in old.throughout())
            if not has_maps:  # a copy of a shared map would miss all its later edits
                yield from self._overwrite(node, frame, applied(old.plain, want), OVERRIDE)

    def _collection(self, node: e.Object | e.List, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        step = want.steps[0]
        if step == DOCUMENT or isinstance(step, str) != isinstance(node, e.Object):
            return
        if isinstance(node, e.Object):
            found = [value for key, value in node.entries if self._text(key, frame) == step]
        else:
            found = [] if step == END else [node.items[int(step)]]
        file = self.configuration.sources.holding(node)
        if found and not want.is_here:
            yield from self.into(found[-1], frame, want.inner)
        elif file and (want.action != "remove" or any(one.step == step for one in members(node))):
            yield from self.place(writing.in_collection(file, node, want), found[-1] if found else node, frame)

    def _traversal(self, node: e.Traversal, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        keys = [step if isinstance(step, str) else self.value(step, frame.scope).data for step in node.steps]
        splat = next((at for at, step in enumerate(node.steps) if isinstance(step, e.Splat)), None)
        if splat is not None and want.steps and not want.is_here:
            keys[splat], want = want.steps[0], want.inner
        if not all(type(key) is int or isinstance(key, str) for key in keys):
            return
        root, scope = node.root, Scope(frame.scope.call, frame.scope.module)
        if not isinstance(root, str):
            yield from self.into(root, frame, want.under(*keys), overrides=False)
        elif root in frame.scope.names:
            yield from frame.sources.get(root, nowhere)(want.under(*keys))
        elif root == "local":
            inner = TraceFrame(scope, Definition((root, keys[0])))
            # Where a table is read, the reader is the place for an exception.
            yield from self.into(frame.module.local(keys[0]), inner, want.under(*keys[1:]), overrides=not keys[1:])
        elif root == "var":
            yield from self.variable(keys[0], scope, want.under(*keys[1:]))
        elif root == "module" and (call := self.configuration.call((*scope.call.names, keys[0]))) and call.declaration:
            key = keys.pop(1) if self.evaluator.repetition(call.declaration, scope) else None
            output = call.module.declarations["output", keys[1]]
            inner = TraceFrame(
                Scope(call, (*scope.module, ModuleStep(keys[0], key))), Definition(("output", keys[1]), "value")
            )
            yield from self.into(output.value("value"), inner, want.under(*keys[2:]), overrides=False)

    def instance(self, scope: Scope, declaration: Declaration, key: InstanceKey, argument: str) -> TraceFrame:
        """The frame of an argument of one instance of a resource or a call."""
        header = (declaration.block.type, *declaration.block.labels)

        def each(want: ValueEdit) -> Iterator[Candidate]:
            if want.steps[:1] == ("value",) and key is not None:
                outer = TraceFrame(scope, Definition(header, "for_each"))
                yield from self.into(declaration.value("for_each"), outer, want.inner.under(key), overrides=False)

        return TraceFrame(
            self.evaluator.instance(scope, declaration, key), Definition(header, argument), {"each": each}
        )

    def rounds(self, collection: e.Expression | None, frame: TraceFrame) -> Iterator[tuple[Value, Value, Source]]:
        """Each key and value of a loop, with the way back to that member."""
        value = self.value(collection, frame.scope)
        for index, (key, member) in enumerate(iterations_of(value)):
            step = key.data if isinstance(value.data, dict) else index

            def source(want: ValueEdit, step: str | int = step) -> Iterator[Candidate]:
                return self.into(collection, frame, want.under(step), overrides=False)

            yield key, member, source

    def _loop(self, node: e.For, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        count = -1
        for key, member, source in self.rounds(node.collection, frame) if want.steps and not node.groups else ():
            inner = frame.bind(node.names[0], key, nowhere).bind(node.names[-1], member, source)
            if node.condition and self._text(node.condition, inner) != "true":
                continue
            count += 1
            if want.steps[0] == (self._text(node.key, inner) if node.key else count):
                yield from source(want.inner) if want.is_here else self.into(node.value, inner, want.inner)
                return
        yield from self.into(node.collection, frame, want, overrides=False) if want.steps else ()

    def _call(self, node: e.FunctionCall, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        arguments = [self.value(one, frame.scope) for one in node.arguments]
        result = self.value(node, frame.scope)
        outside = TraceFrame(frame.scope, None)
        if node.name == "yamldecode":
            from tfsift.remedies.adopt.yaml_files import in_yaml

            site = arguments[0].site
            if site and arguments[0].operation == "file" and (file := self.configuration.sources.holding(site)):
                yield from (one for intents in in_yaml(file, want) for one in self._in_file(intents, file, outside))
        elif node.name == "csvdecode" and arguments[0].operation == "file" and len(want.steps) == 2:
            cell = result.at(want.steps[0]).get(want.steps[1])
            site = cell.site if cell and isinstance(cell.data, str) else None
            if site and (file := self.configuration.sources.holding(site)):
                yield from self._in_file(writing.in_cell(file, site, want), file, outside)
        elif node.name == "file" and result.site and (file := self.configuration.sources.holding(result.site)):
            yield from self._in_text(texts.whole_file(file), result, outside, want)
        elif node.name == "templatefile" and isinstance(result.data, str):
            file = self.configuration.sources.at(self.configuration.in_root(str(arguments[0].data)))
            for key, member, source in self.rounds(node.arguments[1], frame):
                outside = outside.bind(key.data, member, source)
            yield from self.into(parse_template(file.data), outside, want, overrides=False)
        elif node.spreads:
            inner = calls.through_call("", arguments[-1:], result, want)
            yield from (one for _, its in inner for one in self.into(node.arguments[-1], frame, its, overrides=False))
        else:
            for index, its in calls.through_call(node.name, arguments, result, want):
                yield from self.into(
                    node.arguments[index], frame, its, overrides=node.name in ("jsonencode", "yamlencode")
                )
            if node.name == "lookup":
                yield from self._other_keys(arguments[0], node.arguments[1], frame, want)

    def _string(self, node: e.Literal | e.Template, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        old, file = self.value(node, frame.scope), self.configuration.sources.holding(node)
        parts = [one for one in getattr(node, "parts", ()) if isinstance(one, e.Expression)]
        values = [self.value(part, frame.scope) for part in parts]
        if not want.steps and isinstance(old.data, str) and (new := as_text(want.value)) is not None:
            for part, value in zip(parts, values, strict=True):
                if inner := calls.as_part(value, old.data, new):
                    yield from self.into(part, frame, inner, overrides=False)
        if file is None:
            return
        text = texts.text_at(file, node)
        is_laid_out = not text.is_quoted or (parts and not file.is_json)
        if is_laid_out and len(spans := text.sequences()) == len(parts):  # else it has directives
            holes = zip(spans, parts, values, strict=True)
            found = (texts.Hole(*span, part, as_text(one.data) or "", is_reference(one)) for span, part, one in holes)
            yield from self._in_text(text._replace(holes=tuple(found)), old, frame, want)
        if not (parts or want.steps or (node.start, node.end) == (0, len(file.data))):
            yield from self._overwrite(node, frame, want.value, ENTRY if text.is_quoted else OVERRIDE)

    def _in_text(self, text: texts.Text, old: Value, frame: TraceFrame, want: ValueEdit) -> Iterator[Candidate]:
        if not want.steps and isinstance(want.value, str) and isinstance(old.data, str):
            yield from self._in_file(texts.retyped(text, old.data, want.value), text.file, frame, text)
        for found in texts.in_json(text, want.inner) if want.steps[:1] == (DOCUMENT,) else ():
            match found:
                case (texts.Hole() as hole, ValueEdit() as inner, is_string):
                    for its in [inner] if is_string else [inner.under(DOCUMENT), inner]:
                        yield from self.into(hole.expression, frame, its, overrides=False)
                case _:
                    yield from self._in_file(found, text.file, frame, text)

    def _in_file(
        self, intents: writing.Intents, file: SourceFile, frame: TraceFrame, text: texts.Text | None = None
    ) -> Iterator[Candidate]:
        if ranges := [one for one in intents if isinstance(one, ReplaceText)]:
            lost = [
                hole
                for one in ranges
                for hole in (text.holes_in(one.start, one.end) if text else ())
                if hole.expression.text not in one.text
            ]
            cuts = any(one.names[0] == "var" for hole in lost for one in hole.expression.references())
            yield Candidate(intents, file, ranges[0].start, frame, OVERRIDE if lost else ENTRY, cuts)
