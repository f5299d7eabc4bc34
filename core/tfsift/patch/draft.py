"""The source files with the edits made so far, in memory."""

import os
from collections.abc import Iterable
from pathlib import Path

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.modules import Module
from tfsift.configuration.tree import Call, Configuration, Declared
from tfsift.hcl.edits import Splice, appended, spliced
from tfsift.hcl.source import SourceFile


class Draft:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.edited: dict[Path, bytes] = {}
        self.executable: set[Path] = set()
        self.moved: dict[Module, Path] = {}
        """The new folders of vendored modules."""
        self._disk = configuration.files
        self._modules: dict[Path, Module] = {}

    def names(self, folder: Path) -> list[str]:
        return sorted({*self._disk.names(folder), *(path.name for path in self.edited if path.parent == folder)})

    def folders(self, folder: Path) -> list[str]:
        return self._disk.folders(folder)

    def read(self, path: Path) -> bytes | None:
        return self.edited[path] if path in self.edited else self._disk.read(path)

    def start_if_large(self, path: Path) -> bytes:
        return b"" if path in self.edited else self._disk.start_if_large(path)

    def real(self, path: Path) -> Path:
        return path if path in self.edited else self._disk.real(path)

    def is_executable(self, path: Path) -> bool:
        return path in self.executable or self._disk.is_executable(path)

    def write(self, path: Path, data: bytes) -> None:
        self.edited[path] = data
        self._modules.clear()

    def folder_of(self, call: Call) -> Path:
        if call.module in self.moved or call.parent is None or not call.downloads:
            return self.moved.get(call.module, call.module.folder)
        step = os.path.relpath(call.module.folder, call.parent.module.folder)
        return Path(os.path.normpath(self.folder_of(call.parent) / step))

    def relocated(self, path: Path) -> Path:
        """Where a file is once its module has been vendored."""
        copies = {module.folder: folder for module, folder in self.moved.items()}
        origin = next((folder for folder in path.parents if folder in copies), None)
        return copies[origin] / path.relative_to(origin) if origin else path

    def module(self, call: Call) -> Module:
        """The call's module with the edits so far. Blocks are found again in it, so that edits never overlap."""
        folder = self.folder_of(call)
        if folder not in self._modules:
            touched = any(path.parent in (folder, *call.module.folders) for path in self.edited)
            untouched = (
                folder == call.module.folder
                and not touched
                and not any(s.path in self.edited for s in call.module.sources)
            )
            self._modules[folder] = call.module if untouched else call.module.over(self, folder)
        return self._modules[folder]

    def declaration(self, declared: Declared) -> Declaration | None:
        block = declared.declaration.block
        return self.module(declared.call).declarations.get((block.type, *block.labels))

    def splice(self, edits: Iterable[tuple[SourceFile, Splice]]) -> None:
        by_file: dict[Path, tuple[SourceFile, set[Splice]]] = {}
        for file, splice in edits:
            by_file.setdefault(file.path, (file, set()))[1].add(splice)
        for path, (file, splices) in by_file.items():
            self.write(path, spliced(file.data, splices))

    def append(self, call: Call, stems: Iterable[str], text: str) -> None:
        """Adds blocks to the first of the module's files with one of these names, or else to a new one."""
        stems = list(stems)
        path = self.real(self.module(call).file_for(stems, is_for_one_state=stems[0] != "locals"))
        file = SourceFile(path, self.read(path) or b"")
        self.splice([(file, appended(file, text))])
