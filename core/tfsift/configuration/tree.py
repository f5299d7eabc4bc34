"""The root module and the modules that it calls, local or downloaded."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.files import Files
from tfsift.configuration.modules import Module
from tfsift.configuration.sources import Parsed, Sources
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block, SourceFile
from tfsift.plan.addresses import Address

LOCK_FILE = ".terraform.lock.hcl"
_DEEPEST_CALL = 50
_PINNED = r"^=?\s*v?\d+\.\d+\.\d+\S*$|[?&](?:ref|version)=(?:[0-9a-f]{7,}|[\w/-]*\d+\.\d+[\w.+-]*)(?:&|$)"


class Download(msgspec.Struct, rename="pascal", frozen=True):
    """An entry of the manifest that `init` writes."""

    key: str = ""
    dir: str = ""
    version: str = ""


class _Manifest(msgspec.Struct, rename="pascal"):
    modules: list[Download] = []


@dataclass(frozen=True, eq=False)
class Call:
    """One place in the module tree. Several calls may share a module."""

    names: tuple[str, ...]
    module: Module
    parent: "Call | None" = None
    declaration: Declaration | None = None
    download: Download | None = None

    @property
    def downloads(self) -> list["Call"]:
        """The calls on the way here that fetch their source, outermost first."""
        outer = self.parent.downloads if self.parent else []
        return [*outer, self] if self.download else outer

    @cached_property
    def prefix(self) -> str:
        return "".join(f"module.{name}." for name in self.names)

    @property
    def source(self) -> str:
        return (self.declaration and e.constant_text(self.declaration.value("source"))) or ""


class Declared(NamedTuple):
    """A resource block as one call sees it."""

    call: Call
    declaration: Declaration

    @property
    def address(self) -> str:
        block = self.declaration.block
        return self.call.prefix + ("data." if block.type == "data" else "") + ".".join(block.labels)

    @property
    def type(self) -> str:
        return self.declaration.block.labels[0]


class Provider(NamedTuple):
    """A provider configuration, which may have no block."""

    call: Call
    name: str
    alias: str | None

    @property
    def declaration(self) -> Declaration | None:
        return self.call.module.provider(self.name, self.alias)

    @property
    def is_empty(self) -> bool:
        layers = self.declaration.layers if self.declaration else []
        return not any(layer.attributes.keys() - {"alias", "version"} or layer.blocks() for layer in layers)

    def __str__(self) -> str:
        return self.call.prefix + self.name + (f".{self.alias}" if self.alias else "")


class Run(NamedTuple):
    """What is known of how the plan was made."""

    workspace: str | None = None
    variable_files: tuple[Path, ...] = ()
    """Given with `-var-file`, in order."""
    has_state: bool = True
    """False for a variable file that no state can belong to."""
    is_own: bool = False
    """tfsift ran the plan, so it used no other variable file."""


class Configuration:
    def __init__(
        self,
        root: Path,
        files: Files,
        opentofu: bool = False,
        repository: Path | None = None,
        data_dir: Path | None = None,
        run: Run | None = None,
        parsed: Parsed | None = None,
    ) -> None:
        self.folder, self.files, self.opentofu = root, files, opentofu
        self.run = run or Run()
        self.sources = Sources(files, parsed)
        self.data_dir = data_dir or root / ".terraform"
        self.fetched = self.data_dir
        """The folder of what is downloaded or copied, which is in no commit and which nobody edits."""
        self.is_among_roots = False
        """With several roots, messages give paths from the top of the repository."""
        self._repository = repository
        self._modules: dict[Path, Module] = {}
        self.root = Call((), self._module(root))
        self._calls: dict[tuple[str, ...], Call | None] = {(): self.root}

    def over(
        self, files: Files, root: Path | None = None, run: Run | None = None, parsed: Parsed | None = None
    ) -> "Configuration":
        """The same configuration, read from other files, such as an earlier revision's."""
        place, parsed = root or self.folder, self.sources.parsed if parsed is None else parsed
        return Configuration(place, files, self.opentofu, self.repository, self.data_dir, run or self.run, parsed)

    def in_root(self, name: str) -> Path:
        """Resolves a path that is relative to Terraform's working directory."""
        return self.folder / name

    def from_root(self, folder: Path) -> str:
        return self.shown(folder)

    def written_at(self, file: SourceFile, offset: int) -> tuple[Path, int]:
        """The file and the line that a person would edit."""
        return file.path, file.line_at(offset)

    # A wrapper, such as Terragrunt, puts the root module together and gives it values. A plain one has none.

    @cached_property
    def wrapper_files(self) -> set[Path]:
        """Every file that the wrapper reads or looks for."""
        return set()

    @cached_property
    def wrapper_variable_files(self) -> list[Path]:
        return []

    @cached_property
    def pin(self) -> Value:
        """The part of the root module that git history does not cover, such as a remote source; else empty.."""
        return Value("")

    def input(self, name: str, variable: Declaration | None) -> Value | None:
        """The wrapper's value for a variable. Any variable file overrides it."""
        return None

    def interpolated(self, name: str) -> Value | None:
        """What a generated file has under the name `terragrunt.NAME`."""
        return None

    @cached_property
    def has_source(self) -> bool:
        return bool(self.root.module.names)

    @cached_property
    def repository(self) -> Path:
        """The top of the git work tree or, with none, the folder that holds the root and its local modules."""
        if self._repository:
            return self._repository
        try:
            return Path(os.path.commonpath([call.module.folder for call in self.calls if not call.downloads]))
        except SourceError:
            return self.folder

    @cached_property
    def locked(self) -> dict[str, str]:
        return locked_versions(self.files.read(self.folder / LOCK_FILE))

    def shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def named(self, path: Path) -> str:
        """A file's path as messages show it."""
        return Path(os.path.relpath(path, self.repository)).as_posix() if self.is_among_roots else self.shown(path)

    def place(self, block: Block, offset: int | None = None) -> str:
        path, line = self.written_at(block.file, offset or block.start)
        return f"{self.named(path)}:{line}"

    def _module(self, folder: Path) -> Module:
        if folder not in self._modules:
            self._modules[folder] = Module(folder, self.files, self.opentofu, self.sources)
        return self._modules[folder]

    @cached_property
    def _downloads(self) -> dict[str, Download]:
        try:
            manifest = msgspec.json.decode(
                self.files.read(self.data_dir / "modules/modules.json") or b"", type=_Manifest
            )
        except msgspec.DecodeError:
            return {}
        return {entry.key: entry for entry in sorted(manifest.modules, key=lambda entry: entry.key.split("."))}

    def call(self, names: tuple[str, ...]) -> Call | None:
        if names not in self._calls:
            parent = self.call(names[:-1]) if len(names) < _DEEPEST_CALL else None
            self._calls[names] = parent and self._child(parent, names)
        return self._calls[names]

    def _child(self, parent: Call, names: tuple[str, ...]) -> Call | None:
        declaration = parent.module.declarations.get(("module", names[-1]))
        if declaration is None:
            return None
        source = e.constant_text(declaration.value("source")) or ""
        if source.startswith(("./", "../", ".\\", "..\\")):
            step, download = source.replace("\\", "/"), None
            folder = self.files.real(parent.module.folder / step if parent.parent else self.in_root(step))
        elif download := self._download(parent, names):
            folder = self.files.real(self.in_root(download.dir))
            # A source built from variables may still turn out to be a local folder.
            if not source and not folder.is_relative_to(self.files.real(self.data_dir)):
                download = None
        else:
            return None
        ancestor: Call | None = parent
        while ancestor and ancestor.module.folder != folder:
            ancestor = ancestor.parent
        return None if ancestor else Call(names, self._module(folder), parent, declaration, download)

    def _download(self, parent: Call, names: tuple[str, ...]) -> Download | None:
        """A call's manifest entry. `init` fetches a copy for each call of the parent; the first stands for all."""
        download = self._downloads.get(".".join(names))
        if not (download and parent.parent):
            return download
        unseen, firsts = self._downloads_by_name[names[-1]]
        while parent.module not in firsts and unseen:
            other = unseen.popleft()
            if other_parent := self.call(tuple(other.key.split(".")[:-1])):
                firsts.setdefault(other_parent.module, other)
        return firsts.get(parent.module, download)

    @cached_property
    def _downloads_by_name(self) -> dict[str, tuple[deque[Download], dict[Module, Download]]]:
        """By a call's own name: the downloads not looked at yet, and the first for each calling module."""
        found: dict[str, tuple[deque[Download], dict[Module, Download]]] = {}
        for key, download in self._downloads.items():
            found.setdefault(key.rpartition(".")[2], (deque(), {}))[0].append(download)
        return found

    @cached_property
    def calls(self) -> list[Call]:
        found = [self.root]
        for call in found:
            children = (self.call((*call.names, *child.block.labels)) for child in call.module.declared("module"))
            found += filter(None, children)
        return found

    def find(self, address: Address) -> Declared | None:
        call = self.call(address.calls)
        declaration = call and call.module.declarations.get((address.mode, address.type, address.name))
        return Declared(call, declaration) if call and declaration else None

    def everywhere(self, mode: str = "resource") -> Iterator[Declared]:
        return (Declared(call, declaration) for call in self.calls for declaration in call.module.declared(mode))

    def sharing(self, declared: Declared) -> list[Declared]:
        """The same block in every call of its module."""
        return [Declared(call, declared.declaration) for call in self.calls_of.get(declared.call.module, ())]

    @cached_property
    def calls_of(self) -> dict[Module, list[Call]]:
        found: dict[Module, list[Call]] = {}
        for call in self.calls:
            found.setdefault(call.module, []).append(call)
        return found

    def provider_of(self, declared: Declared) -> Provider:
        chosen = declared.declaration.value("provider")
        name, alias = _provider_name(chosen) if chosen else (declared.type.partition("_")[0], None)
        call = declared.call
        while call.parent and call.declaration:
            provider, passed = Provider(call, name, alias), call.declaration.value("providers")
            entries = passed.entries if isinstance(passed, e.Object) else ()
            outer = next((_provider_name(v) for k, v in entries if _provider_name(k) == (name, alias)), None)
            # An empty block stands in for a provider that is passed by name, but it inherits none.
            if provider.declaration and not (outer and provider.is_empty):
                break
            call, (name, alias) = call.parent, outer or (name, alias)
        return Provider(call, name, alias)


def is_pinned(version_or_source: str) -> bool:
    return re.search(_PINNED, version_or_source) is not None


def locked_versions(lock: bytes | None) -> dict[str, str]:
    """The version of each provider in a lock file, by the last part of its source."""
    text = (lock or b"").decode(errors="replace")
    return dict(re.findall(r'provider "[^"]*?([^"/]+)" \{\s*version\s*=\s*"([^"]+)"', text))


def _provider_name(expression: e.Expression) -> tuple[str, str | None]:
    name, _, alias = expression.text.strip('"').partition("[")[0].partition(".")
    return name, alias or None
