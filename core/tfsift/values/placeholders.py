"""Text that an API returns in place of a value that it keeps to itself."""

import re
from typing import Any

from tfsift.patterns import lazy
from tfsift.values.large import is_large

# A bare `hidden` or `masked` may be one of an argument's real values.
_WHOLE = lazy(r"(?i).{0,6}[*•]{3,}.{0,6}|x{4,}|\W*redacted\W*|\W+(?:filtered|hidden|masked|sensitive(?: value)?)\W+")
_MASK = lazy(r"(?i)[*•]{3,}|[<\[(](?:redacted|filtered|hidden|masked|sensitive)[>\])]|(?<=:)x{4,}(?=@)|%2A(?:%2A){2,}")


def is_placeholder(live: Any, configured: Any) -> bool:
    """Whether `live` is a mask such as `****`, or the configured text with a part masked, as in `https://***@host`."""
    if not isinstance(live, str) or live == configured or is_large(live):
        return False
    if _WHOLE.fullmatch(live):
        return not (isinstance(configured, str) and _WHOLE.fullmatch(configured))
    if not isinstance(configured, str) or _MASK.search(configured) or not _MASK.search(live):
        return False
    return _has_in_order(configured, _MASK.split(live)) or re.search(r"//[^/\s]*\*{3}[^/\s]*@", live) is not None


def _has_in_order(text: str, pieces: list[str]) -> bool:
    """Whether `text` is the pieces with something between each two."""
    first, *middle, last = pieces
    position = len(first)
    for piece in middle:
        found = text.find(piece, position + 1)
        if found < 0:
            return False
        position = found + len(piece)
    return text.startswith(first) and text.endswith(last) and position < len(text) - len(last)
