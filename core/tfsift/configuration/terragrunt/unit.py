"""What a unit's files say: its module, its inputs, the files that it generates and the options of its plans."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.terragrunt.reader import UNIT_FILE, FileEvaluator, ReaderContext
from tfsift.configuration.tree import Configuration
from tfsift.configuration.value import OBJECT, Value
from tfsift.values.equality import UNKNOWN

_REMOTE = re.compile(r"\w+::|(?!file:)\w+://|git@|github\.com/|bitbucket\.org/")


class UnitSource(NamedTuple):
    """Terragrunt copies all of a package, and runs in one of its folders."""

    package: Path | None
    """None unless it is sure to be a folder on this machine."""
    inner: str | None
    """The part after `//`; None if that is not known."""


class Unit:
    """A unit's evaluated settings. `plain` is its folder read as a root module. Raises SourceError."""

    def __init__(self, plain: Configuration, env: Mapping[str, str] | None = None, mocked: bool = False) -> None:
        self.folder, self._files = plain.folder, plain.files
        self.reading = ReaderContext(plain, env, mocked)
        self.reader = FileEvaluator(self.reading, plain.folder / UNIT_FILE)
        self.settings = self.reader.whole()

    @property
    def address(self) -> Value:
        """The `terraform.source` setting. Null if the unit's own files are the module."""
        return self.settings.at("terraform").at("source")

    @cached_property
    def source(self) -> UnitSource:
        return self._source_at(self.address)

    @cached_property
    def possible_sources(self) -> list[UnitSource | None]:
        """One for each branch of a source that has conditions. None stands for a source that could be anything."""
        return list(self._sources_at(self.address))

    def _sources_at(self, address: Value) -> Iterator[UnitSource | None]:
        if address.data is not UNKNOWN:
            yield self._source_at(address)
        elif address.operation == "?:":
            for branch in address.inputs[1:]:
                yield from self._sources_at(branch)
        elif address.operation == TEMPLATE and _REMOTE.match(str(address.inputs[0].data)):
            yield UnitSource(None, None)
        else:
            yield None

    @property
    def only_local_source(self) -> UnitSource | None:
        """The one folder that the source can be. It may be remote too."""
        local = {source for source in self.possible_sources if source is None or source.package}
        return local.pop() if len(local) == 1 else None

    def _source_at(self, address: Value) -> UnitSource:
        if address.data in (None, ""):
            return UnitSource(self.folder, "")
        if not isinstance(address.data, str):
            return UnitSource(None, None)
        scheme, mark, rest = address.data.partition("?")[0].rpartition("://")
        package, _, inner = rest.partition("//")
        if ".." in inner.split("/"):
            return UnitSource(None, None)
        first = package.partition("/")[0]
        is_local = scheme + mark in ("", "file://") and first in ("", ".", "..", *self._files.folders(self.folder))
        folder = self._files.real(Path(os.path.normpath(self.folder / package))) if is_local else None
        return UnitSource(folder, inner.strip("/"))

    @property
    def inputs(self) -> Value:
        found = self.settings.at("inputs")
        return Value({}, kind=OBJECT) if found.data is None else found

    def generate_blocks(self) -> Iterator[Value]:
        """The `generate` blocks that may be enabled. An unknown value stands for any that cannot be read."""
        blocks = self.settings.at("generate")
        if blocks.data is UNKNOWN or blocks.rest is not None:
            yield Value()
        yield from (block for block in blocks.parts if block.at("disable").data is not True)

    def plan_extras(self) -> list[Value]:
        """The `extra_arguments` blocks that may apply to a plan."""
        blocks = self.settings.at("terraform").at("extra_arguments").parts
        return [
            block
            for block in blocks
            if not block.at("commands").is_known or "plan" in (block.at("commands").plain or ())
        ]

    @cached_property
    def variable_files(self) -> list[str]:
        """The variable files of `extra_arguments`, as written. A later one wins."""
        names = []
        for block in self.plan_extras():
            words = [argument.data for argument in block.at("arguments").parts if isinstance(argument.data, str)]
            for before, word in zip(["", *words], words, strict=False):
                if before.endswith("-var-file") or "-var-file=" in word:
                    names.append(word.rpartition("-var-file=")[2])
            listed = (*block.at("required_var_files").parts, *block.at("optional_var_files").parts)
            names += [file.data for file in listed if isinstance(file.data, str)]
        return names
