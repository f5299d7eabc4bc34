"""Fills a recipe's texts: with values for keys and IDs, and with code for the same keys in HCL."""

import re
from collections.abc import Callable

from tfsift.hcl.mask import mask
from tfsift.hcl.text import parenthesized, quote

_PLACEHOLDER = re.compile(r"\{([\w.:|~]+)\}")
_OPTIONAL = re.compile(r"\[([^][]*\{[^][]*)\]")
LookUp = Callable[[str], str | None]


def substituted(template: str, look_up: LookUp) -> str | None:
    """The template with its placeholders filled in; None if one has no value."""
    pieces = _PLACEHOLDER.split(template)
    values = [next(filter(None, map(look_up, names.split("|"))), None) for names in pieces[1::2]]
    if None in values:
        return None
    return "".join(text + (value or "") for text, value in zip(pieces[::2], [*values, ""], strict=True))


def filled(template: str, look_up: LookUp) -> str | None:
    """Like `substituted`, but a part in square brackets is left out unless it has a value."""
    parts = [substituted(part, look_up) for part in _OPTIONAL.split(template)]
    return None if None in parts[::2] else "".join(part or "" for part in parts)


def _string(template: str, code_for: LookUp) -> list[str] | None:
    """The inside of a quoted template, as literal text and `${…}` in turn."""
    pieces = _PLACEHOLDER.split(template)
    for index in range(1, len(pieces), 2):
        codes = list(filter(None, map(code_for, pieces[index].split("|"))))
        if not codes:
            return None
        pieces[index] = codes[0] if len(codes) == 1 else f"coalesce({', '.join(codes)})"
    return pieces


def _joined(pieces: list[str]) -> str:
    def inside(code: str) -> str:
        if code.startswith('"') and re.fullmatch('"_*"', mask(code.encode())) and not code.endswith(('$"', '%"')):
            return code[1:-1]
        return code if re.fullmatch(r"-?\d+", code) else f"${{{code}}}"

    return "".join(inside(piece) if index % 2 else quote(piece)[1:-1] for index, piece in enumerate(pieces))


def as_code(template: str, code_for: LookUp, prefix: str = "") -> str | None:
    """An expression that evaluates to what `filled` gives. `prefix` is code for a first part, before a `/`."""
    text = f"${{{prefix}}}/" if prefix else ""
    parts = _OPTIONAL.split(template)
    present = [pieces for part in parts if part and (pieces := _string(part, code_for))]
    if not prefix and len(present) == 1 and present[0][::2] == ["", ""] and _string(parts[0], code_for) == present[0]:
        return parenthesized(present[0][1])
    for index, part in enumerate(parts):
        pieces = _string(part, code_for)
        if pieces is None and not index % 2:
            return None
        if pieces and index % 2:  # coalesce() fails on null and on "", and try() then gives the empty string
            pieces[1::2] = [f"coalesce({code})" for code in pieces[1::2]]
            text += f'${{try("{_joined(pieces)}", "")}}'
        elif pieces:
            text += _joined(pieces)
    return f'"{text}"'
