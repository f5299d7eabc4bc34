"""The JSON schema of `.tfsift.toml`, for editors. Its descriptions are the docstrings of the tables' fields."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec

from tfsift.configuration.settings import FILE_NAME, Settings


def settings_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Settings)
    for table in _tables(msgspec.inspect.type_info(Settings)):
        properties = schema["$defs"][table.__name__]["properties"]
        for name, text in _field_docs(table):
            properties[name]["description"] = text
    top = schema["$defs"].pop(Settings.__name__)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **top,
        "title": FILE_NAME,
        "$defs": schema["$defs"],
    }


def _tables(kind: Any) -> Iterator[type]:
    if isinstance(kind, msgspec.inspect.StructType):
        yield kind.cls
        inner = [field.type for field in kind.fields]
    elif hasattr(kind, "item_type"):
        inner = [kind.item_type]
    else:
        inner = list(getattr(kind, "types", ()))
    for member in inner:
        yield from _tables(member)


def _field_docs(table: type) -> Iterator[tuple[str, str]]:
    for owner in reversed(table.__mro__):
        if not owner.__module__.startswith("tfsift."):
            continue
        [definition] = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for statement, following in pairwise(definition.body):
            match statement, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    yield name, " ".join(text.split())
