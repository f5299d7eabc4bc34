"""Same-length views of HCL that hide strings, heredocs and comments.

An offset into a view is a byte offset into the file. The views also hide what python-hcl2's grammar lacks: a BOM,
text that is not ASCII, and comments or line breaks in the middle of an expression.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfsift.patterns import lazy

BOM = b"\xef\xbb\xbf"
DEEPEST_TEMPLATE = 100

_PLAIN_STRING = rb'"(?:[^"\\\n$%]++|\\.|[$%](?!\{))*+"'
_OPENERS = rb'|"|\#[^\r\n]*|//[^\r\n]*|/\*|<<-?([\w\x80-\xff-]+)\r?\n'
_HIDDEN = lazy(_PLAIN_STRING + _OPENERS)
_HIDDEN_OR_BRACE = lazy(_PLAIN_STRING + _OPENERS + rb"|[{}]")
# Code and strings in which every quote opens or closes a string.
_SIMPLE_RUN = lazy(rb'(?:[^"#/<]++|"(?:[^"\\\n$%]++|[$%](?!\{)|[$%]\{[^"\\{}#/<\n]*+\})*+")*+')
_IN_STRING = lazy(rb'\\.|\$\$\{|%%\{|[$%]\{|["\n]')
_IN_BARE_TEMPLATE = lazy(rb"\$\$\{|%%\{|[$%]\{")
_BRACKET_OR_BREAK = lazy(r"[][(){}\n]")
_FOR = lazy(r"\s*for\s+\w")
_TO_ASCII = bytes(range(128)) + b"_" * 128


class BadSyntaxError(ValueError):
    def __init__(self, problem: str, offset: int) -> None:
        super().__init__(problem)
        self.offset = offset


class Span(NamedTuple):
    start: int
    end: int


def hidden_spans(data: bytes) -> Iterator[Span]:
    """Each outermost string, heredoc and comment."""
    position = 0
    while match := _HIDDEN.search(data, position):
        position = _end_of(data, match, 0)
        yield Span(match.start(), position)


def _end_of(data: bytes, opener: re.Match[bytes], depth: int) -> int:
    if opener[0] == b'"':
        return _string(data, opener.start(), depth)[1]
    if opener[0] == b"/*":
        if (end := data.find(b"*/", opener.end())) < 0:
            raise BadSyntaxError("this comment is never closed", opener.start())
        return end + 2
    if opener[1]:
        return _heredoc_end(data, opener, depth)
    return opener.end()


def _heredoc_end(data: bytes, opener: re.Match[bytes], depth: int) -> int:
    tag, position = re.escape(opener[1]), opener.end()
    closers = re.compile(rb"^[ \t]*" + tag + rb"(?=[ \t\r]*$)", re.M)
    closer = closers.search(data, position)
    # Inside `${…}`, a heredoc with the same tag has a closer of its own.
    if closer and re.compile(rb"<<-?" + tag + rb"\r?\n").search(data, position, closer.start()):
        while closer and (sequence := _IN_BARE_TEMPLATE.search(data, position, closer.start())):
            position = sequence.end() if len(sequence[0]) > 2 else _sequence_end(data, sequence.end(), depth + 1)
            if position > closer.start():
                closer = closers.search(data, position)
    if not closer:
        raise BadSyntaxError("this heredoc is never closed", opener.start())
    return closer.end()


def _string(data: bytes, start: int, depth: int) -> tuple[list[Span], int]:
    """The `${…}` and `%{…}` sequences of the quoted string at `start`, and its end."""
    sequences: list[Span] = []
    position = start + 1
    while (match := _IN_STRING.search(data, position)) and match[0] != b"\n":
        position = match.end()
        if match[0] == b'"':
            return sequences, position
        if match[0] in (b"${", b"%{"):
            position = _sequence_end(data, position, depth + 1)
            sequences.append(Span(match.start(), position))
    raise BadSyntaxError("this string is never closed", start)


def _sequence_end(data: bytes, start: int, depth: int) -> int:
    if depth > DEEPEST_TEMPLATE:
        raise BadSyntaxError(f"templates nest more than {DEEPEST_TEMPLATE} deep", start)
    braces, position = 1, start
    while match := _HIDDEN_OR_BRACE.search(data, position):
        position = _end_of(data, match, depth)
        braces += {b"{": 1, b"}": -1}.get(match[0], 0)
        if not braces:
            return position
    raise BadSyntaxError("this `${` is never closed", start)


def quoted_sequences(data: bytes, start: int) -> list[Span]:
    return _string(data, start, 0)[0]


def bare_sequences(data: bytes, start: int, end: int) -> list[Span]:
    """The sequences of a template with no quotes: a heredoc or a JSON string."""
    sequences, position = [], start
    while match := _IN_BARE_TEMPLATE.search(data, position, end):
        position = match.end()
        if len(match[0]) == 2:
            position = _sequence_end(data, position, 1)
            sequences.append(Span(match.start(), position))
    if position > end:
        raise BadSyntaxError("this `${` is never closed", sequences[-1].start)
    return sequences


def mask(data: bytes) -> str:
    """Comments become spaces; strings and heredocs become `"___"` on one line."""
    pieces, position = [], 0
    if data.startswith(BOM):
        pieces, position = [b" " * len(BOM)], len(BOM)
    while position < len(data):
        run = _SIMPLE_RUN.match(data, position)
        assert run
        parts = run[0].split(b'"')
        parts[1::2] = map(b"_".__mul__, map(len, parts[1::2]))  # in bulk, as strings are most of a file
        pieces.append(b'"'.join(parts))
        start = run.end()
        if opener := _HIDDEN.match(data, start):
            position = _end_of(data, opener, 0)
            size = position - start
            pieces.append(b'"' + b"_" * (size - 2) + b'"' if data[start] in b'"<' else b" " * size)
        else:
            pieces.append(data[start : (position := start + 1)])
    return b"".join(pieces).translate(_TO_ASCII).decode("ascii")


def code_view(data: bytes) -> str:
    """Only the code, including the code inside templates."""
    view = bytearray(data.translate(_TO_ASCII))
    for start, end in hidden_spans(data):
        view[start:end] = b" " * (end - start)
        if data[start] in b'"<':
            quoted = data[start] == ord('"')
            sequences = quoted_sequences(data, start) if quoted else bare_sequences(data, start, end)
            for inner in sequences:
                code = slice(inner.start + 2, inner.end - 1)
                view[code] = code_view(data[code]).encode()
    return view.decode("ascii")


def joined(masked: str) -> str:
    """`masked` without the line breaks that HCL ignores: those in parentheses, lists and `for` expressions."""
    view, ignoring = list(masked), [False]
    for match in _BRACKET_OR_BREAK.finditer(masked):
        if match[0] == "\n":
            if ignoring[-1]:
                view[match.start()] = " "
        elif match[0] in "([{":
            ignoring.append(match[0] != "{" or (len(ignoring) > 1 and bool(_FOR.match(masked, match.end()))))
        elif len(ignoring) > 1:
            ignoring.pop()
    return "".join(view)
