"""Reads the fields of a resource by the dotted paths of `risks.toml`, and spells them for a sentence."""

import json
from collections.abc import Iterator
from enum import Enum
from typing import Any

from tfsift.providers.risks import risks

_ACCOUNT_DIGITS = 12


def at(value: Any, *paths: str, keep_zeros: bool = False) -> list[Any]:
    """The values at dotted paths, going through every member of a list."""
    found = []
    for path in paths:
        level = [value]
        for name in path.split("."):
            level = [inner for block in level if isinstance(block, dict) for inner in _as_list(block.get(name))]
        found += [member for member in level if member or keep_zeros]
    return found


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def texts_at(value: Any, *paths: str) -> list[str]:
    return [as_text(member) for member in at(value, *paths) if not isinstance(member, dict | list)]


def scalars(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf with its dotted path."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from scalars(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for inner in value:
            yield from scalars(inner, path)
    else:
        yield path, value


def top_of(*paths: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.partition(".")[0] for path in paths))


def as_text(value: Any) -> str:
    if isinstance(value, Enum):  # unknown or hidden
        return str(value.value)
    return value if isinstance(value, str) else as_json(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda odd: str(odd.value if isinstance(odd, Enum) else odd))


def is_everyone(text: str) -> bool:
    return text == "*" or text.lower() in risks().everyone


def principal_text(text: str) -> str:
    if text.isdigit() and len(text) == _ACCOUNT_DIGITS:
        return f"account {text}"
    return f"everyone ({text})" if is_everyone(text) else text


def last_part(text: str) -> str:
    """The name at the end of an ARN or a path, or the account of a root ARN."""
    if is_everyone(text):
        return "everyone"
    if text.startswith("arn:"):
        text = text.removesuffix(":root").rpartition(":")[2]
    return text.rpartition("/")[2] or text
