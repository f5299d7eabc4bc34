"""Reads `.tf.json` into the same expressions as native syntax, keeping each value's place."""

import json
from decimal import Decimal

from tfsift.hcl import expressions as e
from tfsift.hcl.mask import BOM, BadSyntaxError
from tfsift.hcl.native import parse_template
from tfsift.patterns import lazy

_TOKEN = lazy(rb'\s*("(?:[^"\\]|\\.)*"|[][{}:,]|[^][{}:,\s]+)')


def read_json(data: bytes, has_templates: bool = True) -> e.Expression:
    start = len(BOM) if data.startswith(BOM) else 0
    text = data[start:].decode(errors="replace")
    try:
        json.loads(text)  # checked here, so that the walk below may trust the tokens
        return _JsonReader(data, start, has_templates).value()
    except json.JSONDecodeError as error:
        raise BadSyntaxError(f"this is not valid JSON ({error.msg})", len(text[: error.pos].encode())) from None
    except (RecursionError, ValueError):
        raise BadSyntaxError("this JSON nests too deep or holds a number that is too long", 0) from None


class _JsonReader:
    def __init__(self, data: bytes, start: int, has_templates: bool) -> None:
        self.data, self.has_templates = data, has_templates
        self.tokens = list(_TOKEN.finditer(data, start))[::-1]

    def value(self) -> e.Expression:
        token = self.tokens.pop()
        start = token.start(1)
        if token[1] in (b"[", b"{"):
            items = []
            while self.tokens[-1][1] not in (b"]", b"}"):
                items.append(self.value())
                if self.tokens[-1][1] in (b",", b":"):
                    self.tokens.pop()
            end = self.tokens.pop().end()
            if token[1] == b"[":
                return e.List(self.data, start, end, tuple(items))
            return e.Object(self.data, start, end, tuple(map(e.ObjectItem, items[::2], items[1::2])))
        value = json.loads(token[1].decode(errors="replace"), parse_float=Decimal)
        if isinstance(value, str) and self.has_templates and "{" in value:
            template = parse_template(value.encode(errors="replace"))
            if isinstance(template, e.Literal):
                return e.Literal(self.data, start, token.end(), template.value)
            parts = template.parts if isinstance(template, e.Template) else (template,)
            return e.Template(self.data, start, token.end(), parts)
        return e.Literal(self.data, start, token.end(), value)
