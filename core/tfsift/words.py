"""Counts and lists in a sentence, and wildcards in a name."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

_MOST_NAMED = 3


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    text = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        text += f" and {len(names) - _MOST_NAMED} more"
    return text


def fits_wildcards(pattern: str, text: str) -> bool:
    """Whether `text` fits a pattern in which `*` is any text, and every other character is itself."""
    if "*" not in pattern:
        return pattern == text
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))
