"""The file that a `generate` block writes, with a map from each of its bytes back to the block's template.

Where a whole value is interpolated, the text has a name such as `terragrunt.f0_1` in its place. So the value keeps its
site and its origins, and the file can be read even if the value is unknown.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.functions.encodings import FILE
from tfsift.configuration.terragrunt.reader import ReaderContext
from tfsift.configuration.value import NotKnownError, Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl import templates
from tfsift.hcl.edits import Splice, spliced
from tfsift.hcl.mask import Span, bare_sequences
from tfsift.hcl.native import parse_expression
from tfsift.hcl.source import SourceFile
from tfsift.patterns import lazy
from tfsift.secrets.finder import shared_length
from tfsift.values.alignment import unmatched

_ESCAPE = lazy(rb"\$(?=\$\{)|%(?=%\{)")
_SEQUENCE = lazy(rb"([$%])(?=\{)")
_DIRECTIVE = lazy(rb"%\{~?\s*(\w+)")
_ASSIGNMENT = lazy(rb'(?:^|[\s{,])"?([\w-]+)"?\s*=\s*([^=]*)\Z')
_NAME = lazy(rb"\$\{(terragrunt\.f\d+_\d+)\}|(terragrunt\.f\d+_\d+)")
_CONSTANTS = (b"alias", b"source", b"version", b"provider", b"type", b"from", b"to")


class _Segment(NamedTuple):
    text: bytes
    source: Span
    is_verbatim: bool


class GeneratedFile:
    """Raises NotKnownError if the contents cannot be worked out. `number` tells a unit's generated files apart."""

    def __init__(self, reading: ReaderContext, contents: Value, number: int) -> None:
        self.contents, self._number = contents, number
        self.values: dict[str, Value] = {}
        self._written: dict[bytes, bytes] = {}
        self._segments: list[_Segment] = []
        site = contents.site
        holder = reading.plain.sources.holding(site) if site else None
        if site is None or holder is None:
            raise NotKnownError
        self.template: SourceFile = holder
        self._site, self._is_template = site, contents.operation != FILE or type(site) is not e.Expression
        self._context = reading.templates.get((site, fingerprint(contents)))
        if body := self._body():
            self._read(body)
        elif isinstance(contents.data, str):
            self._segments = [_Segment(contents.data.encode(), Span(site.start, site.end), False)]
        else:
            raise NotKnownError
        self.data = b"".join(segment.text for segment in self._segments)
        self._starts = [0, *accumulate(len(segment.text) for segment in self._segments)]

    def _body(self) -> Span | None:
        """The text of a heredoc or of a file, if that is what the contents are."""
        site, data = self._site, self._site.data
        is_literal = isinstance(site, e.Literal) and site.value == self.contents.data
        if not (self._context or is_literal or not self._is_template):
            return None
        if (site.start, site.end) == (0, len(data)):
            return Span(0, len(data))
        if not data.startswith(b"<<", site.start):
            return None
        return Span(data.index(b"\n", site.start) + 1, data.rindex(b"\n", site.start, site.end) + 1)

    def _read(self, body: Span) -> None:
        data, position = self._site.data, body.start
        if not self._is_template:
            self._copy(body.start, body.end)
            return
        sequences = iter(bare_sequences(data, *body))
        for start, end in sequences:
            self._copy(position, start)
            if data[start] == ord("$"):
                self._interpolate(Span(start, end))
                position = end
                continue
            middle, last = self._rest_of_directive(sequences)
            position = last.end
            if not (keyword := _DIRECTIVE.match(data, start)) or keyword[1] != b"if":
                self._interpolate(Span(start, last.end))
                continue
            closer = 2 if data.startswith(b"~", end - 2) else 1
            test = self._value(parse_expression(data, keyword.end(), end - closer))
            if not isinstance(test.data, bool):
                raise NotKnownError
            if test.data:
                self._read(Span(end, (middle or last).start))
            elif middle:
                self._read(Span(middle.end, last.start))
        self._copy(position, body.end)

    def _rest_of_directive(self, sequences: Iterator[Span]) -> tuple[Span | None, Span]:
        """The spans of an open directive's `else`, if any, and of its `endif` or `endfor`."""
        depth, middle = 0, None
        for span in sequences:
            keyword = found[1] if (found := _DIRECTIVE.match(self._site.data, span.start)) else b""
            if keyword == b"else" and not depth:
                middle = span
            elif keyword in (b"if", b"for"):
                depth += 1
            elif keyword.startswith(b"end"):
                depth -= 1
            if depth < 0:
                return middle, span
        raise NotKnownError

    def _copy(self, start: int, end: int) -> None:
        data = self._site.data
        cuts = [found.start() for found in _ESCAPE.finditer(data, start, end)] if self._is_template else []
        for first, last in zip([start, *(cut + 1 for cut in cuts)], [*cuts, end], strict=True):
            if first < last:
                self._segments.append(_Segment(data[first:last], Span(first, last), True))

    def _value(self, expression: e.Expression) -> Value:
        if self._context is None:
            raise NotKnownError
        return self._context[0].value(expression, self._context[1])

    def _interpolate(self, span: Span) -> None:
        data = self._site.data
        value = self._value(templates.bare(data, span, span, parse_expression))
        text = as_text(value.data)
        line = b"".join(segment.text for segment in self._segments[-20:]).rpartition(b"\n")[2]
        assignment = _ASSIGNMENT.search(line)
        is_quoted = line.replace(b'\\"', b"").count(b'"') % 2 == 1
        stands_for = None
        if assignment and assignment[1] not in _CONSTANTS and data[span.start] == ord("$"):
            if is_quoted:
                stands_for = value if text is None or not re.search(r'["\\\n]|[$%]\{', text) else None
            elif value.operation == "jsonencode":
                stands_for = value.inputs[0]
            elif not isinstance(value.data, str) and not assignment[2] and data[span.end] in b"\r\n":
                stands_for = value
        if stands_for:
            name = f"f{self._number}_{len(self.values)}"
            self.values[name], self._written[f"terragrunt.{name}".encode()] = stands_for, data[span.start : span.end]
            text = f"${{terragrunt.{name}}}" if is_quoted else f"terragrunt.{name}"
        elif text is None:
            raise NotKnownError
        self._segments.append(_Segment(text.encode(), span, False))

    def _segment_at(self, offset: int) -> tuple[_Segment, int]:
        index = min(bisect_right(self._starts, offset), len(self._segments)) - 1
        return self._segments[index], offset - self._starts[index]

    def offset_in_template(self, offset: int) -> int:
        segment, inside = self._segment_at(offset)
        return segment.source.start + inside if segment.is_verbatim else segment.source.start

    def is_written_out(self, offset: int) -> bool:
        """Whether this byte stands in the template, and is not computed."""
        return self._segment_at(offset)[0].is_verbatim

    def as_written(self, text: bytes) -> bytes:
        """The text with the original interpolations in place of the `terragrunt.*` names."""
        return _NAME.sub(lambda found: self._written.get(found[1] or found[2], found[0]), text)

    def edited_template(self, new: bytes, template: bytes) -> bytes:
        """Edits `template`, which may have other edits already, to generate `new`. Raises NotKnownError."""
        original = self._site.data[self._site.start : self._site.end]
        places = [found.start() for found in re.finditer(re.escape(original), template)]
        if len(places) != self._site.data.count(original):
            raise NotKnownError
        shift = places[self._site.data.count(original, 0, self._site.start)] - self._site.start
        splices = (self._in_template(splice) for splice in _differences(self.data, new))
        return spliced(template, [Splice(start + shift, end + shift, text) for start, end, text in splices])

    def _in_template(self, splice: Splice) -> Splice:
        """Maps a splice of the generated file to the template, widened to each whole name it touches."""
        start, end, text = splice
        for found in _NAME.finditer(self.data):
            if found.start() < start < found.end():
                start, text = found.start(), self.data[found.start() : start] + text
            if found.start() < end < found.end():
                end, text = found.end(), text + self.data[end : found.end()]
        first, inside = self._segment_at(start)
        last, before = self._segment_at(max(end - 1, start))
        segments = self._segments[self._segments.index(first) : self._segments.index(last) + 1]
        is_computed = any(not segment.is_verbatim and not _NAME.fullmatch(segment.text) for segment in segments)
        if is_computed and (end > start or inside):
            raise NotKnownError
        begin = first.source.start + inside
        last_end = last.source.start + before + 1 if last.is_verbatim else last.source.end
        stop = begin if end == start else last_end
        if self._is_template:
            parts = re.split(rb"(\$\{terragrunt\.f\d+_\d+\})", text)
            text = b"".join(part if index % 2 else _SEQUENCE.sub(rb"\1\1", part) for index, part in enumerate(parts))
            # A directive or an escape in the stretch that goes would leave its other half behind.
            if any(a.source.end != b.source.start for a, b in pairwise(segments)):
                raise NotKnownError
        return Splice(begin, stop, self.as_written(text))


def _differences(old: bytes, new: bytes) -> Iterator[Splice]:
    """The splices that turn `old` into `new`: changed lines, less their common prefix and suffix."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = [0, *accumulate(map(len, before))]
    for i, j, k, m in unmatched(before, after):
        rows = [(n, n + 1, after[k + n - i]) for n in range(i, j)] if j - i == m - k else [(i, j, b"".join(after[k:m]))]
        for first, last, text in rows:
            was = old[starts[first] : starts[last]]
            head = shared_length(was, text)
            tail = shared_length(was[head:][::-1], text[head:][::-1])
            yield Splice(starts[first] + head, starts[last] - tail, text[head : len(text) - tail])
