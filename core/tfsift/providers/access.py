"""What a type's name, an attribute's name or a description shows to control access: `access.toml`."""

import re
from functools import cache

from msgspec import Struct

from tfsift.providers.catalog import Patterns, matches, read_data


class _Area(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    type_words: tuple[str, ...]
    attribute_words: tuple[str, ...]
    except_types: Patterns = ()


class _Access(Struct, frozen=True, forbid_unknown_fields=True):
    description: str
    except_description: str
    harmless: Patterns
    area: tuple[_Area, ...]


@cache
def _access() -> _Access:
    return read_data(".", "access", _Access)


def _has_word(name: str, words: tuple[str, ...]) -> bool:
    padded = f"_{name}_"
    return any(f"_{word}_" in padded for word in words)


def area_of_type(resource_type: str) -> str | None:
    """The guarded area that a type's name shows, as `role` does in `postgresql_role`."""
    without_provider = resource_type.partition("_")[2]
    for area in _access().area:
        if _has_word(without_provider, area.type_words) and not matches(area.except_types, resource_type):
            return area.name
    return None


@cache
def area_of_name(name: str) -> str | None:
    """The guarded area that the name of one attribute or block shows. Free-form values may name it in camel case."""
    snake_case = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    return next((area.name for area in _access().area if _has_word(snake_case, area.attribute_words)), None)


def describes_access(description: str) -> bool:
    text, access = " ".join(description.lower().split()), _access()
    if not re.search(access.description, text):
        return False
    sentences = (sentence for sentence in text.split(". ") if not re.search(access.except_description, sentence))
    return any(re.search(access.description, sentence) for sentence in sentences)


def is_harmless(name: str) -> bool:
    """Whether an attribute only describes its object."""
    return matches(_access().harmless, name)
