"""Finds the root modules and Terragrunt units of a repository."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.modules import Module, is_source_name
from tfsift.configuration.root_values import is_automatic
from tfsift.configuration.settings import FILE_NAME, ListedRoot, Settings, settings_in
from tfsift.configuration.sources import Parsed
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.terragrunt.unit import Unit, UnitSource
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.locators import is_variable_file
from tfsift.workspace.disk import Disk, repository_of

_CACHES = {"node_modules", "__pycache__", "terraform.tfstate.d", "cdktf.out"}
_SAMPLES = {"example", "examples", "tests", "fixtures", "testdata"}
_LIBRARIES = {"modules", "module", "_modules"}
_UNREAD_FILES = (f"{UNIT_FILE}.json", "terragrunt.stack.hcl")
_UNUSED_MODULE = "a module that nothing here calls"
_UNCALLED = "nothing calls it, but it has no backend, provider block, module call or variable file"
_SOURCE = re.compile(rb'^[^#\n]*\bsource\s*=\s*"(?:.*\}/)?([^"$?]+)', re.M)
_INCLUDES_PARENT = re.compile(rb'find_in_parent_folders\(\s*(?:"terragrunt\.hcl"\s*)?\)|\.\./terragrunt\.hcl')


class FoundRoot(NamedTuple):
    name: str
    folder: Path
    entry: ListedRoot
    """What `.tfsift.toml` says of it."""

    @property
    def label(self) -> str:
        """The name or workspace that distinguishes it from other roots in its folder."""
        return self.entry.name or self.entry.workspace

    @property
    def is_unit(self) -> bool:
        return (self.folder / UNIT_FILE).is_file()

    @property
    def unlisted_variable_files(self) -> list[str]:
        """Those in and just below its folder that no plan of it is given."""
        if self.entry.var_files or self.is_unit:
            return []
        paths = (path for pattern in ("*.tfvars*", "[!.]*/*.tfvars*") for path in self.folder.glob(pattern))
        unloaded = (path for path in paths if is_variable_file(path) and not is_automatic(path.name))
        return sorted(_relative(path, self.folder) for path in unloaded)


class RootSearch(NamedTuple):
    roots: list[FoundRoot]
    left_out: dict[str, str]
    """Folders that look like roots, each with the reason why it is not one."""
    doubtful: list[str]
    """Those of them that may be roots all the same."""
    unreadable: list[str]
    """Those of them that are deployed, from a kind of file that tfsift does not read."""

    @property
    def unused_modules(self) -> list[str]:
        return [name for name, why in self.left_out.items() if why == _UNUSED_MODULE]


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def folders_under(top: Path, kept: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each with its files. Hidden folders, caches and nested repositories are left out, unless `kept` is in one."""
    for name, below, files in os.walk(top):
        below[:] = sorted(
            child
            for child in below
            if (child[0] != "." and child not in _CACHES and not Path(name, child, ".git").exists())
            or kept.is_relative_to(Path(name, child))
        )
        yield Path(name), files


class _RootScanner:
    def __init__(self, top: Path, folder: Path, parsed: Parsed, kept: Path) -> None:
        self._top, self._folder, self._parsed, self._disk = top, folder, parsed, Disk()
        self.candidates: list[Path] = []
        self.why_not: dict[Path, str] = {}
        self.unread: dict[Path, str] = {}
        self._deployed: set[Path] = set()
        self._called: set[Path] = set()
        """By anything, an example too."""
        self._copied: dict[Path, Path] = {}
        """The folders whose .tf files a unit reads, as for a `generate` block, each with that unit."""
        self._plain: dict[Path, bool] = {}
        """The folders with no backend, state or provider block, and whether each has another sign of a root."""
        for path, names in folders_under(top, kept):
            if any(map(is_source_name, names)):
                self._read_module(path, names)
            for name in (name for name in names if name.endswith(".hcl") and name[0] != "."):
                self._read_terragrunt(path / name)
            for name in set(_UNREAD_FILES).intersection(names):
                if UNIT_FILE not in names and not self._is_sample(path):
                    self.unread[path] = f"tfsift does not read {name}"
        self._add_plain_folders()
        for path in self.candidates:
            if self._is_sample(path) or self._is_test(path):
                self.why_not.setdefault(path, "an example or a test")
            elif path.parent.name in _LIBRARIES and path not in self._deployed and path != folder:
                self.why_not.setdefault(path, _UNUSED_MODULE)
            elif path in self._copied and path not in self._deployed:
                self.why_not.setdefault(path, f"its files are copied into {_relative(self._copied[path], folder)}")

    def _add_plain_folders(self) -> None:
        """A stage may get its backend and providers only when it is deployed."""
        for path, has_sign in self._plain.items():
            if path in self._called or path in self._deployed or self._is_sample(path) or self._is_test(path):
                continue
            self.candidates.append(path)
            if not _LIBRARIES.isdisjoint(self._parts(path)):
                self.why_not[path] = _UNUSED_MODULE
            elif not has_sign:
                self.why_not[path] = _UNCALLED

    def _parts(self, path: Path) -> tuple[str, ...]:
        return path.relative_to(self._folder if path.is_relative_to(self._folder) else self._top).parts

    def _is_sample(self, path: Path) -> bool:
        """An environment may be called `example`: it has a backend, as the folders beside it do."""
        parts = self._parts(path)
        if path.name == "example" and path in self._deployed and _SAMPLES.isdisjoint(parts[:-1]):
            return not any(other.parent == path.parent and other != path for other in self._deployed)
        return not _SAMPLES.isdisjoint(parts)

    def _is_test(self, path: Path) -> bool:
        """Whether it is in a `test` folder. One that has a state, or sibling roots, is an environment instead."""
        if "test" not in self._parts(path) or path in self._deployed:
            return False
        return not (
            path.name == "test" and any(other.parent == path.parent and other != path for other in self.candidates)
        )

    def _note_module_call(self, module: Path, caller: Path) -> None:
        if module != caller:
            self._called.add(module)
        if module != caller and not self._is_sample(caller) and "test" not in self._parts(caller):
            self.why_not.setdefault(module, f"a module of {_relative(caller, self._folder)}")

    def _read_module(self, path: Path, names: list[str]) -> None:
        module = Configuration(path, self._disk, opentofu=True, parsed=self._parsed).root.module
        if "terraform.tfstate" in names or (path / "terraform.tfstate.d").is_dir():
            self._deployed.add(path)
        try:
            if any(block.blocks(kind) for block in module.blocks("terraform") for kind in ("backend", "cloud")):
                self._deployed.add(path)
            has_sign = any(map(is_automatic, names))
            for call in module.declared("module"):
                source = e.constant_text(call.value("source")) or ""
                called = self._disk.real(path / source) if source.startswith(("./", "../")) else None
                if called:
                    self._note_module_call(called, path)
                has_sign = has_sign or called not in path.parents  # or it only wraps the module around it
            is_root = path in self._deployed or any(module.blocks("provider"))
            if not is_root and any(any(module.blocks(kind)) for kind in ("resource", "module")):
                self._plain[path] = has_sign
        except TfsiftError:  # a root with a syntax error must be reported, not skipped
            is_root = path in self._deployed or _may_be_root(module)
            if not is_root:
                self._plain[path] = False
        if is_root:
            self.candidates.append(path)

    def _read_terragrunt(self, file: Path) -> None:
        data, folder = self._disk.read(file) or b"", file.parent
        for source in map(os.fsdecode, _SOURCE.findall(data)):
            for module in {self._disk.real(start / source) for start in (folder, self._top)}:
                if not (module / UNIT_FILE).exists():
                    self._note_module_call(module, folder)
        if file.name == UNIT_FILE:
            self._deployed.add(folder)
            if self.candidates[-1:] != [folder]:
                self.candidates.append(folder)
            parent = next((above for above in folder.parents if (above / UNIT_FILE).exists()), None)
            if parent and _INCLUDES_PARENT.search(data):
                self.why_not.setdefault(parent, f"included by {_relative(folder, self._folder)}")
            self._evaluate_unit(folder)

    def _evaluate_unit(self, folder: Path) -> None:
        """Finds modules and includes that the patterns miss, such as a source that is built from locals."""
        with suppress(TfsiftError, RecursionError):
            unit = Unit(Configuration(folder, self._disk, True, self._top, parsed=self._parsed))
            for source in filter(None, (*unit.possible_sources, *self._sources_here(unit))):
                module = source.package and source.package / (source.inner or "")
                if module and not (module / UNIT_FILE).exists():
                    self._note_module_call(self._disk.real(module), folder)
            for path in (file.path for file in unit.reader.included() if file.path.name == UNIT_FILE):
                self.why_not.setdefault(path.parent, f"included by {_relative(folder, self._folder)}")
            for path in unit.reading.paths:
                if is_source_name(path.name):
                    self._copied.setdefault(self._disk.real(path.parent), folder)

    def _sources_here(self, unit: Unit) -> list[UnitSource | None]:
        """What this environment gives a source that could be anything."""
        return Unit(unit.reading.plain, os.environ).possible_sources if None in unit.possible_sources else []


def _may_be_root(module: Module) -> bool:
    with suppress(TfsiftError):
        return any(map(module.mentions, (b'backend "', b'provider "', b"cloud {")))
    return True


def _check_characters(entry: ListedRoot) -> None:
    """Refuses a character that cannot go into a path or a command."""
    for text in (entry.path, entry.name, entry.workspace, entry.data_dir, *entry.var_files):
        with suppress(UnicodeEncodeError):
            if b"\0" not in os.fsencode(text):
                continue
        raise TfsiftError(
            f"In {FILE_NAME}, {text!r} has a character that no file name can have here.",
            "Take it out, or use a UTF-8 locale.",
        )


def _listed(entry: ListedRoot, top: Path) -> list[Path]:
    _check_characters(entry)
    path = os.path.normpath(entry.path)
    if path.startswith("..") or Path(path).is_absolute():
        matches = []
    elif path == ".":
        matches = [top]
    else:
        matches = sorted(top.glob(path))
    folders = [
        match for match in matches if any(is_source_name(name) or name == UNIT_FILE for name in Disk().names(match))
    ]
    if not folders:
        raise TfsiftError(
            f"{FILE_NAME} lists the root {entry.path}, and the repository has no source there.",
            "Give its path from the top of the repository, or take it off the list.",
        )
    return [folder.resolve() for folder in folders]


def _is_excluded(path: Path, top: Path, patterns: Sequence[str]) -> bool:
    names = [_relative(above, top) for above in (path, *path.parents) if above.is_relative_to(top)]
    return any(fnmatchcase(name, os.path.normpath(pattern)) for name in names for pattern in patterns)


def root_name(entry: ListedRoot, path: str) -> str:
    return entry.name or (f"{path}@{entry.workspace}" if entry.workspace else path)


def find_roots(folder: Path, parsed: Parsed, only_listed: bool = False, around: Path | None = None) -> RootSearch:
    """The roots in or under `folder`, named relative to it. A root that the settings list needs no other sign.

    The hidden folders that hold `around` are searched too.
    """
    top = repository_of(folder) or folder
    return _find(top, settings_in(Disk(), top, top), folder, parsed, only_listed, around)


def roots_left_out_since(top: Path, earlier: Settings, now: Settings) -> tuple[str, ...]:
    """The roots of the working tree that the `earlier` settings take, and that those of `now` do not."""
    choices = [(settings.root, settings.exclude, settings.discover) for settings in (earlier, now)]
    return () if choices[0] == choices[1] else _left_out(top, *choices)


@lru_cache(maxsize=1)  # every root asks the same
def _left_out(top: Path, *choices: tuple[tuple[ListedRoot, ...], tuple[str, ...], bool]) -> tuple[str, ...]:
    parsed: Parsed = {}
    found = []
    for listed, exclude, discover in choices:
        existing = tuple(entry for entry in listed if _exists(entry, top))
        settings = Settings(root=existing, exclude=exclude, discover=discover)
        found.append(_find(top, settings, top, parsed, False, None).roots)
    earlier, now = found
    kept = {(root.folder, root.entry.workspace, root.entry.data_dir) for root in now}
    folders = {root.folder for root in now}
    return tuple(
        root.name
        for root in earlier
        if root.folder not in folders
        or (root.entry.path and (root.folder, root.entry.workspace, root.entry.data_dir) not in kept)
    )


def _exists(entry: ListedRoot, top: Path) -> bool:
    try:
        return bool(_listed(entry, top))
    except TfsiftError:
        return False


def _find(
    top: Path, settings: Settings, folder: Path, parsed: Parsed, only_listed: bool, around: Path | None
) -> RootSearch:
    entries = [(path, entry) for entry in settings.root for path in _listed(entry, top)]
    listed, why_not = {path for path, _ in entries}, {}
    doubtful: set[Path] = set()
    unreadable: set[Path] = set()
    if settings.discover and not only_listed:
        search = _RootScanner(top, folder, parsed, around or folder)
        why_not = search.unread | {path: search.why_not[path] for path in search.candidates if path in search.why_not}
        doubtful = {path for path, why in why_not.items() if why is _UNCALLED}
        unreadable = search.unread.keys() - {*listed, *search.candidates}
        entries += [
            (path, ListedRoot(path="")) for path in search.candidates if not (path in listed or path in why_not)
        ]
    excluded = {path for path in (*why_not, *dict(entries)) if _is_excluded(path, top, settings.exclude)}
    why_not |= dict.fromkeys(excluded, f"excluded by {FILE_NAME}")
    roots = [
        FoundRoot(root_name(entry, _relative(path, folder)), path, entry)
        for path, entry in entries
        if path not in excluded and path.is_relative_to(folder)
    ]
    for name, count in Counter(root.name for root in roots).items():
        if count > 1 or ".." in name.split("/") or name.startswith("/"):
            problem = "is the name of several roots" if count > 1 else "cannot name a folder of plans"
            raise TfsiftError(f"In {FILE_NAME}, {name} {problem}.", "Give each [[root]] a plain `name` of its own.")
    kept = {root.folder for root in roots}
    left_out = {
        _relative(path, folder): why
        for path, why in why_not.items()
        if path.is_relative_to(folder) and path not in kept
    }

    def names_of(paths: set[Path]) -> list[str]:
        return sorted(left_out.keys() & {_relative(path, folder) for path in paths - excluded})

    roots.sort(key=lambda root: root.name)
    return RootSearch(roots, dict(sorted(left_out.items())), names_of(doubtful), names_of(unreadable))
