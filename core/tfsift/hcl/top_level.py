"""Finds a file's top-level blocks, and reads nothing of what is in them."""

from collections.abc import Iterator
from functools import lru_cache

from tfsift.hcl.mask import BadSyntaxError
from tfsift.hcl.text import unescape
from tfsift.patterns import lazy

Found = tuple[tuple[str, ...], int, int, int]
"""A block's type and labels, and the offsets of its first word, its opening brace and its end."""

_DEEPEST_BLOCK = 100
_DEEPEST_PLAIN_BLOCK = 7
_BRACE_OR_SHALLOW_PAIR = lazy(r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}|[{}]")
_WORD = lazy(r'"_*"|[\w-]+')
_HEADER = lazy(r'\s*([\w-]+(?:[ \t]*"_*"|[ \t]+[\w-]+)*)[ \t]*')


def _plain_block_pattern() -> bytes:
    """A block with no heredoc and no template inside a template, and what is before it. Or else the file's rest."""
    comment = rb"\#[^\r\n]*+|//[^\r\n]*+|/\*(?s:.*?)\*/"
    sequence = rb'[$%]\{(?:[^"\\{}#/<\n]++|"[^"\\\n$%]*+")*+\}'
    string = rb'"(?:[^"\\\n$%]++|\\.|\$\$\{|%%\{|[$%](?!\{)|' + sequence + rb')*+"'
    code = rb'[^"#/<{}]++|' + string + b"|" + comment + rb"|/(?!\*)|<(?!<)"
    body = rb"\{(?:" + code + rb")*+\}"
    for _ in range(_DEEPEST_PLAIN_BLOCK - 1):
        body = rb"\{(?:" + code + b"|" + body + rb")*+\}"
    return rb"((?:\s++|" + comment + rb')*+)(?:([\w-]++(?: "[\w-]++")*+ )(' + body + rb")|((?s:.*)))"


_PLAIN_BLOCK = lazy(_plain_block_pattern())


@lru_cache(maxsize=256)
def plain_blocks(data: bytes) -> list[Found] | None:
    """The blocks of a file that is written as most are, which needs no masking. None for any other file."""
    found, end = [], 0
    for gap, header, body, rest in _PLAIN_BLOCK.findall(data):
        if rest:
            return None
        if header:
            start = end + len(gap)
            brace = start + len(header)
            end = brace + len(body)
            found.append((tuple(header.replace(b'"', b"").decode().split()), start, brace, end))
    return found


def blocks_in(data: bytes, masked: str) -> Iterator[Found]:
    """The blocks of any file. Raises BadSyntaxError."""
    depth, start, opening = 0, 0, 0
    for brace in _BRACE_OR_SHALLOW_PAIR.finditer(masked):
        sign = masked[brace.start()] if brace.end() - brace.start() == 1 else ""
        if not depth:
            header = _HEADER.match(masked, start)
            if sign == "}" or not header or header.end() != brace.start():
                raise BadSyntaxError("expected a block here", header.start(1) if header else brace.start())
            start, opening = header.start(1), brace.start()
        if sign == "{":
            depth += 1
        elif sign == "}":
            depth -= 1
        if depth > _DEEPEST_BLOCK:
            raise BadSyntaxError(f"braces nest more than {_DEEPEST_BLOCK} deep", brace.start())
        if not depth:
            yield words_of(data[start:opening], masked[start:opening]), start, opening, brace.end()
            start = brace.end()
    if rest := masked[start:].lstrip():
        raise BadSyntaxError("this block is never closed", len(masked) - len(rest))


def words_of(header: bytes, masked: str) -> tuple[str, ...]:
    """The type and the labels in the text before a block's brace."""
    words = (header[word.start() : word.end()] for word in _WORD.finditer(masked))
    return tuple([unescape(word.decode(errors="replace").strip('"')) for word in words])
