"""Reads the part of HCL that scenarios and their patches use. An expression is a tuple that starts with its form."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

Expression = tuple[Any, ...]

_SPACE = re.compile(r"(?:\s+|#.*)*")
_SPACE_IN_LINE = re.compile(r"[ \t]*")
_NAME = re.compile(r"[A-Za-z_][\w-]*")
_NUMBER = re.compile(r"\d+")
_TEXT = re.compile(r'(?:[^"\\$]|\\.|\$(?!\{))*')
_CONSTANTS = {"true": True, "false": False, "null": None}


class Body(NamedTuple):
    type: str
    labels: tuple[str, ...]
    arguments: dict[str, Expression]
    blocks: list["Body"]

    def nested(self, type: str) -> list["Body"]:
        return [block for block in self.blocks if block.type == type]


@lru_cache(maxsize=256)
def parse(text: str) -> Body:
    return _Parser(text + "\n}").body("", ())


def parse_expression(text: str) -> Expression:
    return _Parser(text).expression()


def parse_template(text: str) -> Expression:
    return _Parser(json.dumps(text)).expression()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def _match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def _take(self, sign: str, space: re.Pattern[str] = _SPACE) -> bool:
        self._match(space)
        is_there = self._text.startswith(sign, self._at)
        self._at += len(sign) if is_there else 0
        return is_there

    def _need(self, found: Any) -> Any:
        if not found:
            raise NotImplementedError(f"The simulator cannot read this HCL: {self._text[self._at :][:80]}")
        return found

    def body(self, type: str, labels: tuple[str, ...]) -> Body:
        body = Body(type, labels, {}, [])
        while not self._take("}"):
            name = self._need(self._match(_NAME))
            if self._take("="):
                self._need(name not in body.arguments)
                body.arguments[name] = self.expression()
                continue
            names = []
            while not self._take("{"):
                names.append(self._term()[1])
            body.blocks.append(self.body(name, tuple(names)))
        return body

    def expression(self) -> Expression:
        value = self._operand()
        if self._take("!=", _SPACE_IN_LINE):
            value = ("call", "!=", value, self._operand())
        if not self._take("?", _SPACE_IN_LINE):
            return value
        chosen = self.expression()
        self._need(self._take(":"))
        return "if", value, chosen, self.expression()

    def _operand(self) -> Expression:
        value = self._term()
        while True:
            if self._take(".", _SPACE_IN_LINE):
                value = ("index", value, ("constant", self._need(self._match(_NAME))))
            elif self._take("[", _SPACE_IN_LINE):
                value = ("index", value, *self._items("]", self.expression))
            else:
                return value

    def _term(self) -> Expression:
        if self._take('"'):
            return self._template()
        if self._take("("):
            (inner,) = self._items(")", self.expression)
            return inner
        if self._take("["):
            return "list", *self._items("]", self.expression)
        if self._take("{"):
            return "object", *self._items("}", self._entry)
        if number := self._match(_NUMBER):
            return "constant", int(number)
        name = self._need(self._match(_NAME))
        if self._take("(", _SPACE_IN_LINE):
            return "call", name, *self._items(")", self.expression)
        return ("constant", _CONSTANTS[name]) if name in _CONSTANTS else ("name", name)

    def _entry(self) -> Expression:
        key = self._term()
        self._need(self._take("=") or self._take(":"))
        return "list", ("constant", key[1]), self.expression()

    def _items(self, end: str, item: Callable[[], Expression]) -> list[Expression]:
        items = []
        while not self._take(end):
            items.append(item())
            self._take(",")
        return items

    def _template(self) -> Expression:
        parts: list[Expression] = []
        while True:
            parts.append(("constant", json.loads(f'"{self._match(_TEXT)}"')))
            if self._take('"'):
                return parts[0] if len(parts) == 1 else ("template", *parts)
            self._need(self._take("${"))
            parts += self._items("}", self.expression)
