"""`.tfsift.toml`: roots, global rules, accepts and the team's catalog. People edit it, so tfsift only appends to it."""

import datetime
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from tfsift.configuration.files import Files
from tfsift.errors import TfsiftError
from tfsift.providers.catalog import Controller, Owner, known_issue_ids
from tfsift.providers.loading import TomlFile, suggestion
from tfsift.providers.team import TeamCatalog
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


class Waiver(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Findings of `tfsift audit` that are meant, or source that it need not read."""

    kind: Literal["misses-rule", "does-nothing", "does-too-much", "hides-drift", "hides-configured-key", "not-read"]
    address: str
    """As `audit` prints it, without the root. In this and `path`, a `*` stands for any text."""
    path: str = ""
    """The entry of `ignore_changes`, or the path of the rule that is missed."""
    reason: str
    expires: datetime.date | None = None
    """The last day on which it holds."""

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a `reason`")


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


class Settings(TeamCatalog, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    secrets: SecretNames = SecretNames()
    rule: tuple[Rule, ...] = ()
    accept: tuple[Acceptance, ...] = ()
    waive: tuple[Waiver, ...] = ()
    root: tuple[ListedRoot, ...] = ()
    exclude: tuple[str, ...] = ()
    discover: bool = True
    """Without it, the roots are those listed and no others."""


NewEntry = Rule | Acceptance | Owner | Controller
_TABLE_NAMES = {Rule: "rule", Acceptance: "accept", Owner: "owner", Controller: "controller"}


def settings_in(files: Files, folder: Path, top: Path) -> Settings:
    try:
        return read_settings(files.read(files.real(folder / FILE_NAME)))
    except TfsiftError as error:
        where = "" if folder == top else f"{folder.relative_to(top).as_posix()}/"
        cause = where + error.cause if error.cause.startswith(FILE_NAME) else error.cause
        raise TfsiftError(cause, error.next_step) from None


def settings_for(files: Files, folder: Path, top: Path, label: str = "") -> Settings:
    """A root's own file, with all but the accepts of every such file above it in the repository."""
    found = [settings_in(files, parent, top) for parent in (folder, *folder.parents) if parent.is_relative_to(top)]
    return merged(found, label)


def merged(found: Sequence[Settings], label: str = "") -> Settings:
    """`found` goes from the root's own file to the one at the top, which alone says what the roots are."""
    lists = {
        name: tuple(entry for settings in found for entry in getattr(settings, name))
        for name in (*TeamCatalog.__struct_fields__, "waive")
    }
    return msgspec.structs.replace(
        found[-1],
        secrets=SecretNames(
            tuple(name for settings in found for name in settings.secrets.names),
            tuple(name for settings in found for name in settings.secrets.not_secret),
        ),
        rule=tuple({rule.identity: rule for settings in reversed(found) for rule in settings.rule}.values()),
        accept=tuple(acceptance for acceptance in found[0].accept if acceptance.root in ("", label)),
        **lists,
    )


@lru_cache(maxsize=8)  # every root reads the file at the top
def read_settings(data: bytes | None) -> Settings:
    if not data:
        return Settings()
    file = TomlFile(FILE_NAME, data)
    if isinstance(version := file.table.get("format_version"), int) and version > FORMAT_VERSION:
        raise file.error_at(
            "", "format_version", f"format {version} is newer than this tfsift reads", "Upgrade tfsift."
        )
    settings = file.read_as(Settings)
    _check(settings, file)
    return settings


def _check(settings: Settings, file: TomlFile) -> None:
    for name in settings.disable:
        if name not in known_issue_ids():
            raise file.error_at("", name, f"`{name}` is not a known issue", suggestion(name, known_issue_ids()))
    for name in (*settings.secrets.names, *settings.secrets.not_secret):
        if not any(map(str.isalnum, name)):
            raise file.error_at("", "secrets", f"`{name}` is no name", 'Give a name, or a pattern such as "ACME_*".')
    for index, rule in enumerate(settings.rule):
        if bool(rule.provider) == bool(rule.type):
            raise file.error_at(f"rule[{index}]", "", "a rule needs `provider` or `type`", "Give exactly one of them.")
    paths = {f"rule[{index}]": rule.path for index, rule in enumerate(settings.rule)}
    for index, acceptance in enumerate(settings.accept):
        if acceptance.path and "*" not in acceptance.path:
            paths[f"accept[{index}]"] = acceptance.path
    for where, path in paths.items():
        try:
            parse_path(path)
        except TfsiftError as error:
            raise file.error_at(where, "path", error.cause.rstrip("."), "Spell it as `tfsift check` does.") from None


def as_table(entry: NewEntry) -> str:
    """An entry as it is written in the file."""
    import tomlkit

    fields = msgspec.to_builtins(entry, builtin_types=[datetime.date])
    if isinstance(entry, Rule | Acceptance) and "'" not in entry.path and '"' in entry.path:
        fields["path"] = tomlkit.string(entry.path, literal=True)
    if "sign" in fields:
        signs = tomlkit.array()  # unlike a plain list, it writes its tables inline
        signs.extend(fields["sign"])
        fields["sign"] = signs
    return f"[[{_TABLE_NAMES[type(entry)]}]]\n{tomlkit.dumps(fields)}"


def _identity(entry: NewEntry) -> object:
    return entry.identity if isinstance(entry, Rule | Acceptance) else repr(entry)


def with_entries(data: bytes | None, entries: Sequence[NewEntry]) -> bytes | None:
    """The file with those of `entries` that it lacks, in its own encoding and line endings."""
    settings = read_settings(data)
    present = {_identity(entry) for name in _TABLE_NAMES.values() for entry in getattr(settings, name)}
    tables: dict[object, str] = {}
    for entry in sorted(entries, key=repr):
        if _identity(entry) not in present:
            tables.setdefault(_identity(entry), f"\n{as_table(entry)}")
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
            f"tfsift cannot add to {FILE_NAME}.", "Write its lists as tables, such as [[rule]] and [[accept]]."
        ) from None
    return result
