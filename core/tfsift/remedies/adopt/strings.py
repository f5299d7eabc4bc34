"""Traces an edit into strings, heredocs, template files and data files."""

from collections.abc import Iterator, Sequence
from typing import cast

from tfsift.configuration.value import Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl.mask import Span
from tfsift.hcl.native import parse_template
from tfsift.hcl.source import SourceFile
from tfsift.remedies.adopt import calls, texts, writing
from tfsift.remedies.adopt.candidates import (
    Candidate,
    Rank,
    TraceFrame,
    is_reference,
    links_of,
    nowhere,
    refers_to,
)
from tfsift.remedies.adopt.directives import between_directives
from tfsift.remedies.adopt.references import ReferenceTracer
from tfsift.remedies.adopt.value_edits import DOCUMENT, END, DocumentEdit, ValueEdit, typed_like
from tfsift.remedies.intents import ReplaceText


class StringTracer(ReferenceTracer):
    def file_content(self, node: e.FunctionCall, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        arguments = [self.value(argument, frame.scope) for argument in node.arguments]
        result = self.value(node, frame.scope)
        outside = TraceFrame(frame.scope, None)
        if node.name == "yamldecode":
            from tfsift.remedies.adopt.yaml_files import in_yaml

            site = arguments[0].site
            if site and arguments[0].operation == "file" and (file := self.configuration.sources.holding(site)):
                for intents in in_yaml(file, edit):
                    yield from self._in_file(intents, file, outside)
        elif node.name == "csvdecode" and arguments[0].operation == "file":
            cell = result.at(edit.steps[0]).get(edit.steps[1])
            site = cell.site if cell and isinstance(cell.data, str) else None
            if site and (file := self.configuration.sources.holding(site)):
                yield from self._in_file(writing.in_cell(file, site, edit), file, outside)
        elif node.name == "file" and result.site and (file := self.configuration.sources.holding(result.site)):
            yield from self._in_text(texts.whole_file(file), result, outside, edit)
        elif node.name == "templatefile" and isinstance(result.data, str):
            file = self.configuration.sources.at(self.configuration.in_root(str(arguments[0].data)))
            for key, member, source in self.rounds(node.arguments[1], frame):
                outside = outside.bind(key.data, member, source)
            yield from self.into(parse_template(file.data), outside, edit, overrides=False)

    def string(self, node: e.Literal | e.Template, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        old, file = self.planned_parts.filled(self.value(node, frame.scope)), self.configuration.sources.holding(node)
        parts = [part for part in _parts_of(node) if isinstance(part, e.Expression)]
        if isinstance(node, e.Template) and any(_is_if(part) or isinstance(part, e.Repeated) for part in parts):
            if file and not file.is_json and isinstance(old.data, str):
                yield from self._with_directives(node, texts.text_at(file, node), old.data, frame, edit)
            return
        values = [self.value(part, frame.scope) for part in parts]
        if not edit.steps and isinstance(old.data, str) and (new := as_text(edit.value)) is not None:
            for part, value in zip(parts, values, strict=True):
                if inner := calls.as_part(value, old.data, new):
                    yield from self.into(part, frame, inner, overrides=False)
        if file is None:
            return
        text = texts.text_at(file, node)
        is_laid_out = not text.is_quoted or (parts and not file.is_json)
        if is_laid_out and len(spans := text.sequences()) == len(parts):
            holes = tuple(map(self._hole, spans, parts, values))
            for place in self._in_text(text._replace(holes=holes), old, frame, edit):
                yield place
                if text.is_quoted and not edit.steps and not place.cuts and is_reference(old):
                    yield from self.own_code(node, frame, f'"{cast(ReplaceText, place.intents[0]).text}"')
        if not (parts or edit.steps or (node.start, node.end) == (0, len(file.data))):
            yield from self._overwrite(node, frame, edit.value, Rank.IN_PLACE if text.is_quoted else Rank.OVERRIDE)

    def _hole(self, span: Span, part: e.Expression, value: Value) -> texts.Hole:
        text = as_text(self.planned_parts.filled(value).data) or ""
        return texts.Hole(*span, part, text, links_of(part, value) if is_reference(value) else ())

    def _in_text(self, text: texts.Text, old: Value, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        if not edit.steps and isinstance(edit.value, str) and isinstance(old.data, str):
            yield from self._in_file(texts.retyped(text, old.data, edit.value), text.file, frame, text)
        if edit.steps[:1] != (DOCUMENT,):
            return
        for found in texts.in_json(text, edit.inner):
            match found:
                case (texts.Hole() as hole, ValueEdit() as inner, is_string):
                    for part_edit in [inner] if is_string else [inner.under(DOCUMENT), inner]:
                        yield from self.into(hole.expression, frame, part_edit, overrides=False)
                case _:  # a member that is gone takes its references along
                    places = self._in_file(found, text.file, frame, text)
                    yield from (place._replace(cuts=()) if edit.action == "remove" else place for place in places)

    def _in_file(
        self, intents: writing.Intents, file: SourceFile, frame: TraceFrame, text: texts.Text | None = None
    ) -> Iterator[Candidate]:
        ranges = [intent for intent in intents if isinstance(intent, ReplaceText)]
        if not ranges:
            return
        lost = [hole for replaced in ranges for hole in text.holes_lost(replaced)] if text else []
        drops_variable = any(refers_to(hole.expression, "var") for hole in lost)
        rank, cuts = Rank.OVERRIDE if lost else Rank.IN_PLACE, tuple(link for hole in lost for link in hole.links)
        yield Candidate(intents, file, ranges[0].start, frame, rank, drops_variable, cuts=cuts)

    def _with_directives(
        self, node: e.Template, text: texts.Text, old: str, frame: TraceFrame, edit: ValueEdit
    ) -> Iterator[Candidate]:
        if edit.steps[:1] == (DOCUMENT,):
            new = texts.edited_json(old, edit.inner)
        else:  # a whole document would bring the API's layout with it
            new = None if edit.steps or isinstance(edit.value, DocumentEdit) else as_text(edit.value)
        if new is not None:
            yield from self._behind_parts(node.parts, frame, old, new)
            for intents in between_directives(text, old, new):
                yield from self._in_file(intents, text.file, frame)

    def _behind_parts(
        self, parts: Sequence[str | e.Expression], frame: TraceFrame, old: str, new: str
    ) -> Iterator[Candidate]:
        """The places behind a template's interpolations, conditions and lists."""
        for part in parts:
            if isinstance(part, str):
                continue
            if isinstance(part, e.Repeated):
                yield from self._behind_loop(part.rounds, frame, old, new)
            elif _is_if(part) and isinstance(part, e.Conditional):
                is_true = self._text(part.condition, frame) == "true"
                yield from self._behind_parts(_parts_of(part.if_true if is_true else part.if_false), frame, old, new)
                yield from self.into(part.condition, frame, ValueEdit((), "set", not is_true), overrides=False)
            elif inner := calls.as_part(self.value(part, frame.scope), old, new):
                yield from self.into(part, frame, inner, overrides=False)

    def _behind_loop(self, loop: e.For, frame: TraceFrame, old: str, new: str) -> Iterator[Candidate]:
        member, text = Value(), ""
        for key, member, source in self.rounds(loop.collection, frame):
            inner = frame.bind(loop.names[0], key, nowhere).bind(loop.names[-1], member, source)
            text = self._text(loop.value, inner) or ""
            if old.replace(text, "", 1) == new:
                yield from source(ValueEdit((), "remove"))
            yield from self._behind_parts(_parts_of(loop.value), inner, old, new)
        # One more round looks like the last, with another member in it.
        before, found, after = text.partition(as_text(member.data) or "\0")
        end = old.rfind(text) + len(text)
        added = new[end : end + len(new) - len(old)]
        if found and len(added) > len(before + after) and added.startswith(before) and added.endswith(after):
            value = typed_like(member.data, added[len(before) : len(added) - len(after)])
            yield from self.into(loop.collection, frame, ValueEdit((END,), "insert", value), overrides=False)


def _parts_of(body: e.Expression) -> Sequence[str | e.Expression]:
    return body.parts if isinstance(body, e.Template) else ()


def _is_if(part: e.Expression) -> bool:
    """An `if` directive and its branches all have the span of their whole template."""
    return isinstance(part, e.Conditional) and (part.start, part.end) == (part.if_true.start, part.if_true.end)
