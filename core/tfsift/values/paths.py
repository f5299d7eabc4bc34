"""Attribute paths, spelled as `ignore_changes` takes them."""

import re
from functools import lru_cache
from typing import Any

from tfsift.errors import TfsiftError
from tfsift.hcl.text import NAME, STRING, quote, unescape


class Key(str):
    """A map key. It equals the attribute of the same name, but is written `["key"]`: `tags.Name` ignores nothing."""

    __slots__ = ()


Steps = tuple[str | int, ...]

_FIRST = re.compile(NAME)
_NEXT = re.compile(rf"\.({NAME})|\[([0-9]{{1,9}})\]|\.([0-9]{{1,9}})|\[({STRING})\]")


@lru_cache(maxsize=4096)
def _bracketed(key: str) -> str:
    return f"[{quote(key)}]"


def format_path(steps: Steps) -> str:
    text = ""
    for step in steps:
        if isinstance(step, int):
            text += f"[{step}]"
        elif isinstance(step, Key):
            text += _bracketed(step)
        else:
            text += f".{step}" if text else step
    return text


def parse_path(text: str) -> Steps:
    match = _FIRST.match(text)
    steps: list[str | int] = [match[0]] if match else []
    while match and match.end() < len(text):
        if match := _NEXT.match(text, match.end()):
            name, index, old_index, key = match.groups()
            steps.append(name or (Key(unescape(key[1:-1])) if key else int(index or old_index)))
    if not match:
        raise TfsiftError(
            f"{text!r} is not an attribute path.",
            "Write it as `tfsift check` does, in single quotes for the shell: 'tags[\"Owner\"]', 'settings[0].tier'.",
        )
    return tuple(steps)


def dotted(steps: Steps) -> str:
    """The attribute names alone, as the catalog and the schemas spell a path."""
    return ".".join([step for step in steps if type(step) is str])


def starts_with(steps: Steps, prefix: Steps) -> bool:
    return steps[: len(prefix)] == prefix


def value_at(value: Any, steps: Steps) -> Any:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value
