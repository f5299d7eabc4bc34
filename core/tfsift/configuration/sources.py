"""Every file that a configuration has read, so that an expression can be traced to its file."""

from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.hcl.expressions import Expression
from tfsift.hcl.source import SourceFile

Parsed = dict[tuple[Path, bytes], SourceFile]


class Sources:
    """Reads and caches source files. Revisions share `parsed`, as most of their files are the same."""

    def __init__(self, files: Files, parsed: Parsed | None = None) -> None:
        self._files = files
        self.parsed = {} if parsed is None else parsed
        self._by_path: dict[Path, SourceFile] = {}
        self._by_bytes: dict[int, SourceFile] = {}

    def at(self, path: Path) -> SourceFile:
        """The file at a path; a missing one is empty."""
        if known := self._by_path.get(path):
            return known
        real = self._files.real(path)
        data = self._files.read(real) or b""
        if (real, data) not in self.parsed:
            self.parsed[real, data] = SourceFile(real, data, path.name.endswith(".json"))
        file = self._by_path[path] = self.parsed[real, data]
        self._by_bytes[id(file.data)] = file
        return file

    def holding(self, expression: Expression) -> SourceFile | None:
        """The file that an expression was read from."""
        return self._by_bytes.get(id(expression.data)) if expression.data else None
