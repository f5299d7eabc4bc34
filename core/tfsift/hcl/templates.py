"""Strings, heredocs and template files: their text, interpolations and directives."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfsift.hcl import expressions as e
from tfsift.hcl.mask import BadSyntaxError, Span, bare_sequences, quoted_sequences
from tfsift.hcl.text import unescape, unescape_bare
from tfsift.patterns import lazy

_DIRECTIVE = lazy(rb"\s*(?:(if)\b|(for)\s+([\w-]+)\s*(?:,\s*([\w-]+))?\s+in\b|(else|endif|endfor)\s*\Z)")
_LINE = lazy(r"[^\n]*\n|[^\n]+")
_DEEPEST = 50

Parse = Callable[[bytes, int, int], e.Expression]


class _Code(NamedTuple):
    start: int
    end: int
    is_directive: bool


_Token = str | _Code


def string(data: bytes, start: int, end: int, parse: Parse) -> e.Expression:
    """The quoted string or heredoc at `start`."""
    if data[start] != ord('"'):
        body = Span(data.index(b"\n", start) + 1, data.rindex(b"\n", start, end) + 1)
        return bare(data, Span(start, end), body, parse, is_indented=data.startswith(b"<<-", start))
    if data.find(b"{", start, end) < 0:
        return e.Literal(data, start, end, unescape(data[start + 1 : end - 1].decode(errors="replace")))
    tokens = _tokens(data, Span(start + 1, end - 1), quoted_sequences(data, start), lambda text: [unescape(text)])
    return _TemplateReader(data, Span(start, end), tokens, parse).whole()


def bare(data: bytes, whole: Span, body: Span, parse: Parse, is_indented: bool = False) -> e.Expression:
    try:
        sequences = bare_sequences(data, *body)
    except BadSyntaxError:
        return e.Expression(data, *whole)
    # A `~` strips no further than the line next to it, so each line is a token.
    tokens = _tokens(data, body, sequences, lambda text: _LINE.findall(unescape_bare(text)))
    return _TemplateReader(data, whole, _dedent(tokens) if is_indented else tokens, parse).whole()


def _tokens(data: bytes, body: Span, sequences: list[Span], texts_of: Callable[[str], list[str]]) -> list[_Token]:
    tokens: list[_Token] = []
    position, strips_next = body.start, False
    for start, end in [*sequences, Span(body.end, body.end)]:
        texts = texts_of(data[position:start].decode(errors="replace")) if position < start else []
        strips_last = end > start and data.startswith(b"~", start + 2)
        if texts and strips_next:
            texts[0] = texts[0].lstrip()
        if texts and strips_last:
            texts[-1] = texts[-1].rstrip()
        tokens += texts
        if end > start:
            position, strips_next = end, data.startswith(b"~", end - 2)
            code_start = start + 3 if strips_last else start + 2
            code_end = end - 2 if strips_next else end - 1
            tokens.append(_Code(code_start, code_end, data[start] == ord("%")))
    return tokens


def _dedent(tokens: list[_Token]) -> list[_Token]:
    """Without the indentation that all lines but the blank ones share."""
    indents = {}
    for index, (before, token) in enumerate(zip(["\n", *tokens], tokens, strict=False)):
        text = token if isinstance(token, str) else "$"
        if isinstance(before, str) and before.endswith("\n") and (text.strip() or not text.endswith("\n")):
            indents[index] = len(text) - len(text.lstrip())
    least = min(indents.values(), default=0)
    return [
        token[least:] if isinstance(token, str) and index in indents else token for index, token in enumerate(tokens)
    ]


class _TemplateReader:
    def __init__(self, data: bytes, span: Span, tokens: list[_Token], parse: Parse) -> None:
        self.data, self.at, self.parse = data, (data, *span), parse
        self.tokens: Iterator[_Token] = iter(tokens)

    def whole(self) -> e.Expression:
        try:
            parts, _ = self._until((None,), 0)
        except BadSyntaxError:
            return e.Expression(*self.at)
        if all(isinstance(part, str) for part in parts):
            return e.Literal(*self.at, "".join(map(str, parts)))
        return e.Template(*self.at, tuple(parts))

    def _until(self, closers: tuple[bytes | None, ...], depth: int) -> tuple[list[str | e.Expression], bytes | None]:
        parts: list[str | e.Expression] = []
        closer = None
        for token in self.tokens:
            if isinstance(token, str) or not token.is_directive:
                parts.append(token if isinstance(token, str) else self.parse(self.data, token.start, token.end))
                continue
            found = _DIRECTIVE.match(self.data, token.start, token.end)
            if not found or depth > _DEEPEST:
                raise BadSyntaxError("this is not a template directive", token.start)
            if closer := found[5]:
                break
            head = self.parse(self.data, found.end(), token.end)
            names = tuple(name.decode() for name in found.group(3, 4) if name)
            parts += ["", self._for(names, head, depth + 1) if found[2] else self._if(head, depth + 1)]
        if closer not in closers:
            raise BadSyntaxError("these directives do not match", self.at[1])
        return parts, closer

    def _text(self, parts: list[str | e.Expression]) -> e.Expression:
        return e.Template(*self.at, ("", *parts))  # with two parts, it is a string whatever they hold

    def _if(self, condition: e.Expression, depth: int) -> e.Expression:
        if_true, closer = self._until((b"else", b"endif"), depth)
        if_false = self._until((b"endif",), depth)[0] if closer == b"else" else []
        return e.Conditional(*self.at, condition, self._text(if_true), self._text(if_false))

    def _for(self, names: tuple[str, ...], collection: e.Expression, depth: int) -> e.Expression:
        body = self._text(self._until((b"endfor",), depth)[0])
        return e.Repeated(*self.at, e.For(*self.at, names, collection, body))
