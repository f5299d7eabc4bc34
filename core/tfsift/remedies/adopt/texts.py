"""Edits inside text that the author laid out: templates, heredocs, and JSON in either or in a file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.edits import Splice, spliced
from tfsift.hcl.json_syntax import read_json
from tfsift.hcl.locators import members
from tfsift.hcl.mask import BOM, BadSyntaxError, Span, bare_sequences, quoted_sequences
from tfsift.hcl.source import SourceFile
from tfsift.hcl.text import quote
from tfsift.remedies.adopt.value_edits import ValueEdit, applied
from tfsift.remedies.adopt.writing import Intents, member_splices, ranges
from tfsift.remedies.intents import ReplaceText
from tfsift.values.alignment import unmatched


class Hole(NamedTuple):
    """An interpolation, with the text that it gives."""

    start: int
    end: int
    expression: e.Expression
    text: str
    links: tuple[str, ...]


class Text(NamedTuple):
    file: SourceFile
    body: Span
    is_template: bool
    is_quoted: bool = False
    holes: tuple[Hole, ...] = ()

    def escaped(self, text: str) -> str:
        if self.is_quoted:
            return quote(text)[1:-1]
        return text.replace("${", "$${").replace("%{", "%%{") if self.is_template else text

    def sequences(self) -> list[Span]:
        if self.is_quoted:
            return quoted_sequences(self.file.data, self.body.start - 1)
        return bare_sequences(self.file.data, *self.body) if self.is_template else []

    def holes_in(self, start: int, end: int) -> list[Hole]:
        return [hole for hole in self.holes if start <= hole.start < end]

    def holes_lost(self, replaced: ReplaceText) -> Iterator[Hole]:
        rest = replaced.text
        for hole in self.holes_in(replaced.start, replaced.end):
            _, is_kept, after = rest.partition(self.file.data[hole.start : hole.end].decode())
            if is_kept:
                rest = after
            else:
                yield hole


def whole_file(file: SourceFile, is_template: bool = False) -> Text:
    return Text(file, Span(len(BOM) if file.data.startswith(BOM) else 0, len(file.data)), is_template)


def text_at(file: SourceFile, string: e.Expression) -> Text:
    """For a quoted string, a heredoc, or the whole of a template's file."""
    data, start, end = file.data, string.start, string.end
    if (start, end) == (0, len(data)):
        return whole_file(file, is_template=True)
    if data.startswith(b"<<", start):
        return Text(file, Span(data.index(b"\n", start) + 1, data.rindex(b"\n", start, end) + 1), True)
    return Text(file, Span(start + 1, end - 1), True, True)


def _around(text: Text, new: str, holes: list[Hole], escape: Callable[[str], str]) -> str:
    """Source for `new`, with each interpolation wherever its text still stands."""
    pieces = []
    for hole in holes:
        at = new.find(hole.text)
        if at >= 0:
            pieces += [escape(new[:at]), text.file.data[hole.start : hole.end].decode()]
            new = new[at + len(hole.text) :]
    return "".join([*pieces, escape(new)])


def retyped(text: Text, old: str, new: str) -> Intents:
    """Gives the text another value. Lines that stay keep their source."""
    file = text.file
    if text.is_quoted:
        source = _around(text, new, list(text.holes), text.escaped)
        return ranges(file, [Splice(*text.body, source.encode())])
    starts = [text.body.start + line.start() for line in re.finditer(rb"[^\n]*\n|[^\n]+", file.data[slice(*text.body)])]
    olds, news = (re.findall(r"[^\n]*\n|[^\n]+", side) for side in (old, new))
    if len(starts) != len(olds):
        return ()
    starts.append(text.body.end)
    first = next((at for at, line in enumerate(olds) if line.strip()), 0)
    written = file.data[starts[first] : text.body.end].decode()
    margin = written[: _indentation(written) - _indentation(olds[first])] if olds else ""
    splices = []
    for a, b, c, d in unmatched(olds, news):
        lines = "".join(margin + line if line.strip() else line for line in news[c:d])
        source = _around(text, lines, text.holes_in(starts[a], starts[b]), text.escaped)
        splices.append(Splice(starts[a], starts[b], source.encode()))
    return ranges(file, splices)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def in_json(text: Text, edit: ValueEdit) -> Iterator[Intents | tuple[Hole, ValueEdit, bool]]:
    """Edits of the JSON in a text. For a value that is an interpolation: that, its edit, and whether it is quoted."""
    masked = bytearray(b" " * text.body.start + text.file.data[slice(*text.body)])
    masked[: text.body.start] = b"\n".rjust(text.body.start)[: text.body.start]
    for hole in text.holes:
        masked[hole.start : hole.end] = b"0".ljust(hole.end - hole.start)  # valid in a string and as a value
    file = SourceFile(text.file.path, bytes(masked), is_json=True)
    file.newline = text.file.newline
    try:
        node = read_json(file.data, has_templates=False)
    except BadSyntaxError:
        return
    while edit.steps and isinstance(node, e.Object | e.List):
        member = next((member for member in reversed(members(node)) if member.step == edit.steps[0]), None)
        if member is None or edit.is_here:
            if not (member and edit.action == "remove" and text.holes_in(member.end - 1, member.end)):
                code = _json(text, applied(None, edit.inner) if edit.steps[1:] else edit.value)
                yield ranges(file, member_splices(file, node, edit, code, _json(text, str(edit.steps[0])) + ": "))
            return
        assert isinstance(member.node, e.Expression)
        node, edit = member.node, edit.inner
    holes = text.holes_in(node.start, node.end)
    is_string = isinstance(node, e.Literal) and isinstance(node.value, str)
    if len(holes) == 1 and holes[0].start == node.start + is_string and holes[0].end >= node.end - is_string:
        yield holes[0], edit, is_string
    if edit.steps:
        return
    new = literal(edit.value).plain_json or ""
    end = max([node.end, *(hole.end for hole in holes)])
    yield ranges(file, [Splice(node.start, end, _around(text, new, holes, text.escaped).encode())])


def edited_json(text: str, edit: ValueEdit) -> str | None:
    """A JSON text after one edit, in its own layout."""
    file = SourceFile(Path("result.json"), text.encode())
    for found in in_json(whole_file(file), edit):
        if replacements := [intent for intent in found if isinstance(intent, ReplaceText)]:
            return spliced(
                file.data, [Splice(start, end, new.encode()) for _, start, end, new in replacements]
            ).decode()
    return None


def _json(text: Text, value: object) -> str:
    return text.escaped(literal(value).plain_json or json.dumps(value))
