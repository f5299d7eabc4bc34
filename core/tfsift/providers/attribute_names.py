"""Reads `attribute_names.toml`, which explains each field."""

from functools import cache

from msgspec import Struct

from tfsift.providers.catalog import read_data


class AttributeNames(Struct, frozen=True, forbid_unknown_fields=True):
    label: str
    trigger: str
    most_recent: tuple[str, ...]
    offline_data_sources: tuple[str, ...]
    inline_parent: tuple[str, ...]
    identity: tuple[str, ...]
    descriptive: tuple[str, ...]


@cache
def attribute_names() -> AttributeNames:
    return read_data(".", "attribute_names", AttributeNames)
