"""YAML and CSV, as Terraform reads and writes them. What is decoded from a file keeps its place in that file."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.functions.encodings import FILE, document_of
from tfsift.configuration.value import LIST, OBJECT, TUPLE, InvalidError, NotKnownError, Value, unknown
from tfsift.hcl import expressions as e
from tfsift.hcl.mask import BOM

MERGE = "<<"
"""Quoted or not, it overrides the keys above it and yields to those below, where YAML has it yield to all."""
_WORDS = {"": None, "~": None} | {
    spell(word): value
    for words, value in (("null", None), ("true yes y on", True), ("false no n off", False))
    for word in words.split()
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = r"0|-?[1-9][0-9]{0,17}|-?(?:0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9]"
_IN_DOUBT = r"(?i)<<|\d{4}-\d\d?-\d.*|[-+]?(?:\.inf|\.nan|0[xob]\w*|[0-9_]*\.?[0-9_]*(?:e[-+]?[0-9]+)?)"
_WIDTH = 80
_CELL = rb'("(?:[^"]|"")*+"|[^",\r\n]*+)(,|\r?\n|\Z)'


def _yamldecode(value: Value) -> Value:
    data = document_of(value)
    return _decoded_yaml(data, id(data), value.operation == FILE).via(value.origins).placed(value.site)


@lru_cache(maxsize=1024)
def _decoded_yaml(data: bytes, _identity: int, is_file: bool) -> Value:
    """Revisions share most files. A site is traced to its file by the identity of the bytes, so equal is not enough."""
    import yaml

    text = data.removeprefix(BOM).decode(errors="replace")
    starts = [0, *(line.end() for line in re.finditer(rb"\n", data))]
    seen: dict[int, Value] = {}

    def read(node: yaml.Node) -> Value:
        if id(node) not in seen:
            start = starts[min(node.start_mark.line, len(starts) - 1)] + node.start_mark.column
            site = e.Expression(data, start, start) if is_file else None
            seen[id(node)] = content(node)._replace(site=site)
        return seen[id(node)]

    def entries(node: yaml.MappingNode) -> Iterator[tuple[str, Value]]:
        for key, child in node.value:
            if key.value != MERGE:
                yield c.text(read(key)), read(child)
            elif isinstance(child, yaml.MappingNode):
                yield from read(child).data.items()
            else:  # a list of mappings is an error today, which a later release may lift
                raise NotKnownError

    def content(node: yaml.Node) -> Value:
        if isinstance(node, yaml.SequenceNode):
            return Value([read(child) for child in node.value], kind=TUPLE)
        if isinstance(node, yaml.MappingNode):
            return Value(dict(entries(node)), kind=OBJECT)
        if getattr(node, "style", None):
            return Value(node.value)
        if node.value in _WORDS:
            return Value(_WORDS[node.value])
        if re.fullmatch(_NUMBER, node.value):
            return Value(Decimal(node.value) if "." in node.value else int(node.value))
        return unknown("yaml", [Value(node.value)]) if re.fullmatch(_IN_DOUBT, node.value) else Value(node.value)

    try:
        root = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if text.count("[") < 10_000 else None
        if root is None or re.search(r"(?:^|[\s\[{,])!", text):
            raise NotKnownError
        return read(root)
    except (yaml.YAMLError, RecursionError):
        raise NotKnownError from None


def _scalar(plain: Any, column: int) -> str:
    """A scalar as YAML. It is unknown where Terraform may fold it, escape it, or write it as a block."""
    if not isinstance(plain, str):
        return json.dumps(plain) if plain is None or isinstance(plain, dict | list) else c.text(Value(plain))
    quoted = json.dumps(plain)
    if not (plain.isascii() and plain.isprintable()) or (" " in plain and column + quoted.rindex(" ") >= _WIDTH):
        raise NotKnownError
    return quoted


def _lines(plain: Any, head: str) -> Iterator[str]:
    """The YAML lines of a value. `head` is the text before it on its first line."""
    margin = " " * len(head)
    if plain and isinstance(plain, list):
        for index, item in enumerate(plain):
            yield from _lines(item, f"{margin if index else head}- ")
    elif plain and isinstance(plain, dict):
        for index, (key, inner) in enumerate(sorted(plain.items())):
            if len(key) > _WIDTH:
                raise NotKnownError
            start = f"{margin if index else head}{_scalar(key, len(head))}:"
            if inner and isinstance(inner, dict | list):
                yield start
                yield from _lines(inner, f"{margin}  " if isinstance(inner, dict) else margin)
            else:
                yield from _lines(inner, f"{start} ")
    else:
        yield head + _scalar(plain, len(head))


def _yamlencode(value: Value) -> str:
    if not isinstance(plain := c.exact(value), dict | list):  # a lone scalar may get a marker for the document's end
        raise NotKnownError
    return "".join(f"{line}\n" for line in _lines(plain, ""))


def _records(value: Value) -> Iterator[list[Value]]:
    data, at, cells, pattern = document_of(value), 0, list[Value](), re.compile(_CELL)
    while at < len(data) or cells:
        if (found := pattern.match(data, at)) is None:
            raise NotKnownError
        cell, at = found[1], found.end()
        if cell or cells or found[2] == b",":  # else the line is empty
            text = cell[1:-1].replace(b'""', b'"').replace(b"\r\n", b"\n") if cell.startswith(b'"') else cell
            site = e.Expression(data, *found.span(1)) if value.operation == FILE else None
            cells.append(Value(text.decode(), site=site))
        if cells and found[2] != b",":
            yield cells
            cells = []


def _csvdecode(value: Value) -> Value:
    header, *rows = list(_records(value)) or [[]]
    names = [cell.data for cell in header]
    if not names or len(set(names)) < len(names) or any(len(row) != len(names) for row in rows):
        raise InvalidError
    objects = [Value(dict(zip(names, row, strict=True)), kind=OBJECT, site=row[0].site) for row in rows]
    return Value(objects, value.origins, kind=LIST, site=value.site)


TABLE: dict[str, Callable[..., Any]] = {"csvdecode": _csvdecode, "yamldecode": _yamldecode, "yamlencode": _yamlencode}
