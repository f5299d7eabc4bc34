"""Values too large to read, such as an archive in base64. A diff shows only their size."""

import base64
from typing import Any

from tfsift.patterns import lazy

_LARGEST_SHOWN = 2 * 1024**2
_BASE64 = lazy(r"[A-Za-z0-9+/]++={0,2}")
_SAMPLE = 4096


def is_large(value: Any) -> bool:
    return isinstance(value, str) and len(value) > _LARGEST_SHOWN


def is_large_binary(text: str) -> bool:
    """Whether it is large, and base64 of something other than text."""
    if not (is_large(text) and _BASE64.fullmatch(text)):
        return False
    return base64.b64decode(text[:_SAMPLE]).decode(errors="replace").count("\ufffd") > _SAMPLE // 100
