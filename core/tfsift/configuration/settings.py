"""`.tfsift.toml`: roots, global rules and accepted changes. People edit it, so tfsift only ever appends to it."""

import datetime
import json
import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from tfsift.configuration.files import Files
from tfsift.errors import TfsiftError
from tfsift.providers.catalog import known_issue_ids
from tfsift.secrets.names import Names
from tfsift.values.paths import parse_path

FILE_NAME = ".tfsift.toml"
FORMAT_VERSION = 1
_HEADING = f"# Global ignore rules and accepted changes, read by tfsift.\nformat_version = {FORMAT_VERSION}\n"


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A path to ignore on every block of a `provider` that has the map, or on every block of a `type`."""

    provider: str = ""
    type: str = ""
    path: str
    prefix: bool = False
    """The path's key is a prefix."""
    reason: str = ""

    @property
    def identity(self) -> tuple[object, ...]:
        return self.provider, self.type, parse_path(self.path), self.prefix


class Acceptance(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    address: str
    """In this, `path` and `cause`, a `*` stands for any text."""
    path: str = ""
    cause: str
    action: Literal["", "replace"] = ""
    """A change that replaces its resource is covered only if this says so."""
    values: tuple[str, ...] = ()
    """The fingerprints of the values that it covers. With none, it covers any."""
    dangers: tuple[str, ...] = ()
    """The names of the dangers that it covers."""
    reason: str
    expires: datetime.date | None = None
    """The last day on which it holds."""
    root: str = ""
    """The `name` of the one root for which it holds, where a folder is several."""

    @property
    def identity(self) -> tuple[object, ...]:
        return self.address, self.path, self.cause, self.action, self.values, self.dangers, self.expires, self.root


class ListedRoot(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    path: str
    """From the top of the repository. It may be a pattern."""
    name: str = ""
    workspace: str = ""
    var_files: tuple[str, ...] = ()
    data_dir: str = ""


class SecretNames(Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...] = ()
    """A team's own names of secrets. `*` stands for any text."""
    not_secret: tuple[str, ...] = ()
    """Names whose values are not to be taken for secrets by a guess."""

    def as_names(self) -> Names:
        return Names(self.names, self.not_secret)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    format_version: int = FORMAT_VERSION
    disable: tuple[str, ...] = ()
    """Known issues of the catalog to switch off, by id."""
    secrets: SecretNames = SecretNames()
    rule: tuple[Rule, ...] = ()
    accept: tuple[Acceptance, ...] = ()
    root: tuple[ListedRoot, ...] = ()
    exclude: tuple[str, ...] = ()
    discover: bool = True
    """Without it, the roots are those listed and no others."""


def _error_at(text: str, where: str, word: str, cause: str, next_step: str) -> TfsiftError:
    """An error at the line of `word`, in the table that `where` names, such as `rule[1]`."""
    table = re.search(r"(rule|accept|root)\[(\d+)\]", where)
    starts = [m.start() for m in re.finditer(rf"^[ \t]*\[\[\s*{table[1]}\s*\]\]", text, re.M)] if table else []
    start = starts[int(table[2])] if table and int(table[2]) < len(starts) else 0
    found = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(word)}(?![\w-])", re.M).search(text, start) if word else None
    line = text.count("\n", 0, found.start() if found else start) + 1
    return TfsiftError(f"{FILE_NAME}:{line}: {cause}.", next_step)


def _suggestion(word: str, choices: Any) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, choices, 1)
    return f"Did you mean `{close[0]}`?" if close else f"It takes {', '.join(f'`{c}`' for c in sorted(choices))}."


def _invalid(text: str, error: msgspec.ValidationError) -> TfsiftError:
    message, _, where = str(error).partition(" - at ")
    tables: dict[str, type[Struct]] = {"rule[": Rule, "accept[": Acceptance, "root[": ListedRoot}
    tables[".secrets"] = SecretNames
    shape = next((shape for name, shape in tables.items() if name in where), Settings)
    if unknown := re.search(r"unknown field `(.*)`", message):
        return _error_at(
            text,
            where,
            unknown[1],
            f"`{unknown[1]}` is not a setting",
            _suggestion(unknown[1], shape.__struct_fields__),
        )
    field = re.search(r"\.(\w+)`$", where)
    return _error_at(text, where, field[1] if field else "", message, "Correct it; docs/formats.md describes the file.")


def settings_in(files: Files, folder: Path, top: Path) -> Settings:
    try:
        return read_settings(files.read(files.real(folder / FILE_NAME)))
    except TfsiftError as error:
        where = "" if folder == top else f"{folder.relative_to(top).as_posix()}/"
        cause = where + error.cause if error.cause.startswith(FILE_NAME) else error.cause
        raise TfsiftError(cause, error.next_step) from None


def settings_for(files: Files, folder: Path, top: Path, label: str = "") -> Settings:
    """A root's own file, with the rules of every such file above it in the repository."""
    found = [settings_in(files, parent, top) for parent in (folder, *folder.parents) if parent.is_relative_to(top)]
    return Settings(
        disable=tuple(name for settings in found for name in settings.disable),
        secrets=SecretNames(
            tuple(name for settings in found for name in settings.secrets.names),
            tuple(name for settings in found for name in settings.secrets.not_secret),
        ),
        rule=tuple({rule.identity: rule for settings in reversed(found) for rule in settings.rule}.values()),
        accept=tuple(acceptance for acceptance in found[0].accept if acceptance.root in ("", label)),
    )


@lru_cache(maxsize=8)  # every root reads the file at the top
def read_settings(data: bytes | None) -> Settings:
    if not data:
        return Settings()
    try:
        text = data.decode(json.detect_encoding(data))
        table = tomllib.loads(text)
    except UnicodeError:
        raise TfsiftError(f"{FILE_NAME} is not UTF-8 text.", "Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        where = line[1] if line else text.count("\n") + 1
        raise TfsiftError(f"{FILE_NAME}:{where}: this is not valid TOML: {error}.", "Correct that line.") from None
    if isinstance(version := table.get("format_version"), int) and version > FORMAT_VERSION:
        raise _error_at(
            text, "", "format_version", f"format {version} is newer than this tfsift reads", "Upgrade tfsift."
        )
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise _invalid(text, error) from None
    _check(settings, text)
    return settings


def _check(settings: Settings, text: str) -> None:
    for name in settings.disable:
        if name not in known_issue_ids():
            raise _error_at(text, "", name, f"`{name}` is not a known issue", _suggestion(name, known_issue_ids()))
    for name in (*settings.secrets.names, *settings.secrets.not_secret):
        if not any(map(str.isalnum, name)):
            raise _error_at(text, "", "secrets", f"`{name}` is no name", 'Give a name, or a pattern such as "ACME_*".')
    for index, rule in enumerate(settings.rule):
        if bool(rule.provider) == bool(rule.type):
            raise _error_at(
                text, f"rule[{index}]", "", "a rule needs `provider` or `type`", "Give exactly one of them."
            )
    paths = {f"rule[{index}]": rule.path for index, rule in enumerate(settings.rule)}
    for index, acceptance in enumerate(settings.accept):
        if acceptance.path and "*" not in acceptance.path:
            paths[f"accept[{index}]"] = acceptance.path
    for where, path in paths.items():
        try:
            parse_path(path)
        except TfsiftError as error:
            raise _error_at(text, where, "path", error.cause.rstrip("."), "Spell it as `tfsift check` does.") from None


def with_entries(data: bytes | None, entries: list[Rule | Acceptance]) -> bytes | None:
    """The file with those of `entries` that it lacks, in its own encoding and line endings."""
    import tomlkit

    settings = read_settings(data)
    present = {rule.identity for rule in settings.rule} | {acceptance.identity for acceptance in settings.accept}
    tables: dict[tuple[object, ...], str] = {}
    for entry in sorted(entries, key=repr):
        if entry.identity not in present:
            fields = msgspec.to_builtins(entry, builtin_types=[datetime.date])
            if "'" not in entry.path and '"' in entry.path:
                fields["path"] = tomlkit.string(entry.path, literal=True)
            tables.setdefault(
                entry.identity, f"\n[[{'rule' if isinstance(entry, Rule) else 'accept'}]]\n{tomlkit.dumps(fields)}"
            )
    if not tables:
        return data
    data = data if data and data.strip() else _HEADING.encode()
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
    text = data.decode(encoding)
    addition = "".join(tables.values())
    if not text.endswith("\n"):
        addition = "\n" + addition
    result = data + addition.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(encoding)
    try:
        read_settings(result)
    except TfsiftError:
        raise TfsiftError(
            f"tfsift cannot add to {FILE_NAME}.", "Write its lists as [[rule]] and [[accept]] tables."
        ) from None
    return result
