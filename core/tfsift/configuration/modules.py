"""The files of one module folder, indexed by what they declare."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.files import Files
from tfsift.configuration.references import ReferenceIndex
from tfsift.configuration.sources import Sources
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block, SourceFile

_SOURCE_NAME = re.compile(r"(?P<stem>[^.#].*)\.(?P<dialect>tf|tofu)(?P<json>\.json)?")
_LABELLED = {"resource", "data", "ephemeral", "module", "variable", "output"}


def is_source_name(name: str) -> bool:
    return _SOURCE_NAME.fullmatch(name) is not None


def is_override(name: str) -> bool:
    match = _SOURCE_NAME.fullmatch(name)
    return match is not None and (match["stem"] == "override" or match["stem"].endswith("_override"))


def source_names(names: list[str], opentofu: bool) -> list[str]:
    """The files that the binary reads, overrides last. OpenTofu reads `x.tofu` in place of `x.tf`."""
    chosen, present = [], set(names)
    for match in filter(None, map(_SOURCE_NAME.fullmatch, names)):
        shadowed = opentofu and f"{match['stem']}.tofu{match['json'] or ''}" in present
        if opentofu if match["dialect"] == "tofu" else not shadowed:
            chosen.append((is_override(match[0]), match[0]))
    return [name for _, name in sorted(chosen)]


class Module:
    def __init__(self, folder: Path, files: Files, opentofu: bool, sources: Sources | None = None) -> None:
        self.folder, self._sources = folder, sources or Sources(files)
        self._opentofu = opentofu
        self.paths = {name: folder / name for name in files.names(folder)}
        self.names = source_names(list(self.paths), opentofu)

    @property
    def folders(self) -> tuple[Path, ...]:
        """Where a new file becomes a part of it."""
        return (self.folder,)

    def kept_in(self, file: Path) -> Path:
        """The file that changes when one of its sources is edited."""
        return file

    def over(self, files: Files, folder: Path) -> "Module":
        return Module(folder, files, self._opentofu)

    def file_for(self, stems: Iterable[str], is_for_one_state: bool = False) -> Path:
        """The first of its files with one of these names, or else a new one."""
        names = [f"{stem}.{ending}" for stem in stems for ending in ("tf", "tofu")]
        return self.folder / next((name for name in names if name in self.names), names[0])

    @cached_property
    def sources(self) -> list[SourceFile]:
        return [self._sources.at(self.folder / name) for name in self.names]

    @cached_property
    def links(self) -> dict[str, Path]:
        """The sources that are symbolic links, with where they lead."""
        pairs = zip(self.names, self.sources, strict=False)
        return {name: source.path for name, source in pairs if source.path != self.paths.get(name, source.path)}

    def mentions(self, word: bytes) -> bool:
        return any(word in source.data for source in self.sources)

    @cached_property
    def references(self) -> ReferenceIndex:
        return ReferenceIndex(self.sources)

    def blocks(self, type: str) -> Iterator[Block]:
        return (block for source in self.sources for block in source.blocks if block.type == type)

    @cached_property
    def declarations(self) -> dict[tuple[str, ...], Declaration]:
        """By block type and labels: `("resource", "aws_vpc", "main")`, `("variable", "name")`."""
        found: dict[tuple[str, ...], Declaration] = {}
        for source in self.sources:
            for block in source.blocks:
                if block.header in found:
                    found[block.header].layers.append(block)
                elif block.type in _LABELLED:
                    found[block.header] = Declaration([block])
        return found

    def declared(self, type: str) -> Iterator[Declaration]:
        labels = 2 if type in ("resource", "data") else 1
        return (found for key, found in self.declarations.items() if key[0] == type and len(key) == labels + 1)

    @cached_property
    def locals(self) -> dict[str, Block]:
        """The block that is in force for each local."""
        return {name: block for block in self.blocks("locals") for name in block.attributes}

    def local(self, name: str) -> e.Expression | None:
        return self.locals[name].value(name) if name in self.locals else None

    @cached_property
    def _providers(self) -> list[Block]:
        return list(self.blocks("provider"))

    def provider(self, name: str, alias: str | None) -> Declaration | None:
        named = [block for block in self._providers if block.labels == (name,)]
        layers = [block for block in named if e.constant_text(block.value("alias")) == alias]
        return Declaration(layers) if layers else None
