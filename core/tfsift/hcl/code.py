"""Renders values as HCL and as JSON syntax. A plan's value comes out as data: its text never becomes code."""

import json
import re
from collections.abc import Callable, Container, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from tfsift.hcl.text import parenthesized, quote

_BARE_KEY = re.compile(r"(?!(?:for|null|true|false)\Z)[A-Za-z_][A-Za-z0-9_-]*")
_WIDEST = 72


class Code(NamedTuple):
    native: str
    json: str
    """For `.tf.json`, where strings are templates."""
    plain_json: str | None
    """For `.tfvars.json` and a variable's default, where they are not. None for an expression."""
    is_block: bool = False
    """The texts are a block's body, in its braces."""


def literal(value: Any) -> Code:
    """A value made of None, booleans, numbers, strings, lists and dictionaries."""
    return Code(_native(value), _json(value, _template), _json(value, str))


def expression(native: str) -> Code:
    """Code that the author wrote or that tfsift composed, never text from a plan."""
    native = parenthesized(native) if native.startswith("<<") else native
    return Code(native, _json(f"${{{native}}}", str), None)


def body(values: Mapping[str, Any], blocks: Container[str] = ()) -> Code:
    """A nested block. `blocks` has the dotted names of the members that are lists of blocks themselves."""
    return Code(_body(values, blocks, ""), _json(dict(values), _template), None, is_block=True)


def key_text(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else quote(key)


def json_key(key: str, is_template: bool) -> str:
    return _json(key, _template if is_template else str)


def _template(text: str) -> str:
    # `$$${` has no one reading, so such text goes through a native string.
    if "$${" in text or "%%{" in text:
        return f"${{{quote(text)}}}"
    return text.replace("${", "$${").replace("%{", "%%{")


def _json(value: Any, spell: Callable[[str], str]) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(key, spell)}: {_json(inner, spell)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_json(inner, spell) for inner in value) + "]"
    return json.dumps(spell(value), ensure_ascii=False) if isinstance(value, str) else _scalar(value)


def _scalar(value: Any) -> str:
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 30 else str(value)
    return json.dumps(value)


def _native(value: Any) -> str:
    if isinstance(value, dict):
        lines = [f"{key_text(key)} = {_native(inner)}" for key, inner in value.items()]
        return "\n".join(["{", *lines, "}"]) if lines else "{}"
    if isinstance(value, list):
        items = list(map(_native, value))
        line = ", ".join(items)
        return f"[{line}]" if len(line) <= _WIDEST and "\n" not in line else "[\n" + ",\n".join(items) + ",\n]"
    return quote(value) if isinstance(value, str) else _scalar(value)


def _body(values: Mapping[str, Any], blocks: Container[str], prefix: str) -> str:
    lines = [f"{name} = {_native(value)}" for name, value in values.items() if prefix + name not in blocks]
    for name in (name for name in values if prefix + name in blocks):
        for inner in values[name]:
            if lines:
                lines.append("")
            lines.append(f"{name} {_body(inner, blocks, f'{prefix}{name}.')}")
    return "\n".join(["{", *lines, "}"]) if lines else "{}"
