"""Functions that encode, decode and hash. What is decoded from a file keeps its place in that file."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.value import OBJECT, TUPLE, NotKnownError, Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl.json_syntax import read_json
from tfsift.hcl.mask import BadSyntaxError

FILE = "file"


def _json(plain: Any) -> str:
    if isinstance(plain, dict):
        return "{" + ",".join(f"{_json(key)}:{_json(plain[key])}" for key in sorted(plain)) + "}"
    if isinstance(plain, list):
        return "[" + ",".join(map(_json, plain)) + "]"
    if isinstance(plain, str):
        return re.sub(
            "[<>&\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(plain, ensure_ascii=False)
        )
    return "null" if plain is None else as_text(plain) or c.text(Value(plain))


def _bytes(value: Value) -> bytes:
    return c.text(value).encode(errors="replace")


def document_of(value: Value) -> bytes:
    """The text as bytes. For `file()` it is the file's own bytes object, by which a site is traced to its file."""
    return value.site.data if value.operation == FILE and value.site and c.text(value) else _bytes(value)


def _jsondecode(value: Value) -> Value:
    def read(node: e.Expression) -> Value:
        site = node if value.operation == FILE else None
        if isinstance(node, e.Object):
            entries = {str(e.constant_text(key)): read(child) for key, child in node.entries}
            return Value(entries, kind=OBJECT, site=site)
        if isinstance(node, e.List):
            return Value([read(child) for child in node.items], kind=TUPLE, site=site)
        if not isinstance(node, e.Literal) or isinstance(node.value, float):
            raise NotKnownError
        return Value(node.value, site=site)

    try:
        return read(read_json(document_of(value), has_templates=False)).via(value.origins).placed(value.site)
    except BadSyntaxError:
        raise NotKnownError from None


def _base64decode(value: Value) -> str:
    try:
        return base64.b64decode(c.text(value), validate=True).decode()
    except ValueError:
        raise NotKnownError from None


def _urlencode(value: Value) -> str:
    return re.sub(rb"[^\w.~ -]", lambda byte: b"%%%02X" % byte[0][0], _bytes(value)).decode().replace(" ", "+")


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
    "urlencode": _urlencode,
    **{name: _of_text(compute) for name, compute in DIGESTS.items()},
}
