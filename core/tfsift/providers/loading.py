"""Reads TOML into typed tables: the built-in catalog and `.tfsift.toml` alike. An error names the file and the line."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from tfsift.errors import TfsiftError

_T = TypeVar("_T")
_CORRECT_IT = "Correct it; `tfsift schema` describes every key."
_TOML_WORDS = {"str": "a string", "array": "a list", "object": "a table", "bool": "true or false", "int": "a number"}


class TomlFile:
    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        try:
            self.text = data.decode(json.detect_encoding(data))
            self.table = tomllib.loads(self.text)
        except UnicodeError:
            raise TfsiftError(f"{name} is not UTF-8 text.", "Save it again as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            where = line[1] if line else self.text.count("\n") + 1
            raise TfsiftError(f"{name}:{where}: this is not valid TOML: {error}.", "Correct that line.") from None

    def read_as(self, shape: type[_T]) -> _T:
        """A table checks itself in `__post_init__`, with a ValueError that names the key in backticks."""
        try:
            return msgspec.convert(self.table, shape)
        except msgspec.ValidationError as error:
            message, _, where = str(error).partition(" - at ")
            raise self._invalid(shape, message, where.strip("`$")) from None

    def error_at(self, where: str, word: str, cause: str, next_step: str) -> TfsiftError:
        """An error at the line of `word`, in the table that `where` starts with, such as `rule[1]`."""
        start = 0
        if table := re.match(r"\.?(\w+)\[(\d+)\]", where):
            starts = [match.start() for match in re.finditer(rf"^[ \t]*\[\[\s*{table[1]}\s*\]\]", self.text, re.M)]
            start = starts[int(table[2])] if int(table[2]) < len(starts) else 0
        on_a_line = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(word)}(?![\w-])", re.M)
        found = on_a_line.search(self.text, start) if word else None
        if found and table and re.search(r"\n[ \t]*\[\[\s*\w+\s*\]\]", self.text[start : found.end()]):
            found = None  # the word is in a later table
        line = self.text.count("\n", 0, found.start() if found else start) + 1
        return TfsiftError(f"{self.name}:{line}: {cause}.", next_step)

    def _invalid(self, shape: type, message: str, where: str) -> TfsiftError:
        keys = re.findall(r"\.(\w+)", where)
        if unknown := re.search(r"unknown field `(.*)`", message):
            choices = _choices(shape, keys)
            return self.error_at(where, unknown[1], f"`{unknown[1]}` is not a setting", suggestion(unknown[1], choices))
        if missing := re.search(r"missing required field `(.*)`", message):
            return self.error_at(where, "", f"`{keys[-1]}` needs `{missing[1]}`" if keys else message, "Add it.")
        if value := re.fullmatch(r"Invalid enum value '(.*)'", message):
            cause = f"`{keys[-1]}` cannot be `{value[1]}`"
            return self.error_at(where, keys[-1], cause, suggestion(value[1], _choices(shape, keys)))
        if wanted := re.match(r"Expected `([^`]+)`, got", message):
            kinds = (_TOML_WORDS.get(kind, f"a {kind}") for kind in wanted[1].split(" | ") if kind != "null")
            cause = f"`{keys[-1]}` takes {', or '.join(kinds)} here"
            return self.error_at(where, keys[-1], cause, _CORRECT_IT)
        named = re.search(r"`(\w+)`", message)
        word = named[1] if named else "".join(keys[-1:])
        return self.error_at(where, word, message, _CORRECT_IT)


def suggestion(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = sorted(choices)
    close = get_close_matches(word, choices, 1)
    return f"Did you mean `{close[0]}`?" if close else f"It takes {', '.join(f'`{choice}`' for choice in choices)}."


def _choices(shape: type, keys: list[str]) -> list[str]:
    """The keys of the table, or the values of the setting, to which `keys` lead."""
    found = _alternatives(msgspec.inspect.type_info(shape))
    for key in keys:
        fields = (field for table in found for field in getattr(table, "fields", ()) if field.encode_name == key)
        found = [inner for field in fields for inner in _alternatives(field.type)]
    names = [field.encode_name for table in found for field in getattr(table, "fields", ())]
    return names + [value for literal in found for value in getattr(literal, "values", ()) if value]


def _alternatives(kind: Any) -> list[Any]:
    """A type without the lists and unions around it."""
    if hasattr(kind, "item_type"):
        return _alternatives(kind.item_type)
    if hasattr(kind, "types"):
        return [inner for member in kind.types for inner in _alternatives(member)]
    return [kind]
