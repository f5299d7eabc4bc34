"""Functions that encode, decode and hash. What is decoded from a file keeps its place in that file."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.partial import OBJECT, TUPLE, NotKnownError, Value, as_text, unknown
from tfsift.hcl import expressions as e
from tfsift.hcl.json_syntax import read_json
from tfsift.hcl.mask import BOM, BadSyntaxError

FILE = "file"
_YAML_WORDS = {"": None, "~": None} | {
    spell(word): value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spell in (str.lower, str.title, str.upper)
}
_YAML_NUMBER = r"0|-?[1-9][0-9]{0,17}|-?(?:0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9]"
_YAML_IN_DOUBT = (
    r"(?i)y|n|yes|no|on|off|<<|\d{4}-\d\d?-\d.*|[-+]?(?:\.inf|\.nan|0[xob]\w*|[0-9_]*\.?[0-9_]*(?:e[-+]?[0-9]+)?)"
)


def _json(plain: Any) -> str:
    if isinstance(plain, dict):
        return "{" + ",".join(f"{_json(key)}:{_json(plain[key])}" for key in sorted(plain)) + "}"
    if isinstance(plain, list):
        return "[" + ",".join(map(_json, plain)) + "]"
    if isinstance(plain, str):
        return re.sub("[<>&\u2028\u2029]", lambda one: f"\\u{ord(one[0]):04x}", json.dumps(plain, ensure_ascii=False))
    return "null" if plain is None else as_text(plain) or c.text(Value(plain))


def _bytes(value: Value) -> bytes:
    return c.text(value).encode(errors="replace")


def _document(value: Value) -> bytes:
    """The very bytes of the file, if the text is one, as they tell which file a site is in."""
    return value.site.data if value.operation == FILE and value.site and c.text(value) else _bytes(value)


def _jsondecode(value: Value) -> Value:
    def read(node: e.Expression) -> Value:
        site = node if value.operation == FILE else None
        if isinstance(node, e.Object):
            entries = {str(e.constant_text(key)): read(one) for key, one in node.entries}
            return Value(entries, kind=OBJECT, site=site)
        if isinstance(node, e.List):
            return Value([read(one) for one in node.items], kind=TUPLE, site=site)
        if not isinstance(node, e.Literal) or isinstance(node.value, float):
            raise NotKnownError
        return Value(node.value, site=site)

    try:
        return read(read_json(_document(value), has_templates=False)).via(value.origins).placed(value.site)
    except BadSyntaxError:
        raise NotKnownError from None


def _yamldecode(value: Value) -> Value:
    import yaml

    data = _document(value)
    text = data.removeprefix(BOM).decode(errors="replace")
    starts = [0, *(line.end() for line in re.finditer(rb"\n", data))]
    seen: dict[int, Value] = {}

    def read(node: yaml.Node) -> Value:
        if id(node) not in seen:
            start = starts[min(node.start_mark.line, len(starts) - 1)] + node.start_mark.column
            site = e.Expression(data, start, start) if value.operation == FILE else None
            seen[id(node)] = content(node)._replace(site=site)
        return seen[id(node)]

    def content(node: yaml.Node) -> Value:
        if isinstance(node, yaml.SequenceNode):
            return Value([read(one) for one in node.value], kind=TUPLE)
        if isinstance(node, yaml.MappingNode):
            return Value({c.text(read(key)): read(one) for key, one in node.value}, kind=OBJECT)
        if getattr(node, "style", None):
            return Value(node.value)
        if node.value in _YAML_WORDS:
            return Value(_YAML_WORDS[node.value])
        if re.fullmatch(_YAML_NUMBER, node.value):
            return Value(Decimal(node.value) if "." in node.value else int(node.value))
        return unknown("yaml", [Value(node.value)]) if re.fullmatch(_YAML_IN_DOUBT, node.value) else Value(node.value)

    try:
        root = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if text.count("[") < 10_000 else None
        if root is None or re.search(r"(?:^|[\s\[{,])!", text):
            raise NotKnownError
        return read(root).via(value.origins).placed(value.site)
    except (yaml.YAMLError, RecursionError):
        raise NotKnownError from None


def _base64decode(value: Value) -> str:
    try:
        return base64.b64decode(c.text(value), validate=True).decode()
    except ValueError:
        raise NotKnownError from None


def _digest(algorithm: str) -> Callable[[bytes], str]:
    return lambda data: hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()


def _base64_digest(algorithm: str) -> Callable[[bytes], str]:
    return lambda data: base64.b64encode(hashlib.new(algorithm, data).digest()).decode()


DIGESTS = {name: _digest(name) for name in ("md5", "sha1", "sha256", "sha512")}
DIGESTS |= {f"base64{name}": _base64_digest(name) for name in ("sha256", "sha512")}


def _of_text(compute: Callable[[bytes], str]) -> Callable[[Value], str]:
    return lambda value: compute(_bytes(value))


TABLE: dict[str, Callable[..., Any]] = {
    "base64decode": _base64decode,
    "base64encode": lambda value: base64.b64encode(_bytes(value)).decode(),
    "jsondecode": _jsondecode,
    "jsonencode": lambda value: _json(c.exact(value)),
    "yamldecode": _yamldecode,
    **{name: _of_text(compute) for name, compute in DIGESTS.items()},
}
