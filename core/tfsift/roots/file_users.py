"""Finds the roots whose plan depends on a file."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from tfsift.configuration.inputs import Inputs
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Configuration


class FileUsers:
    """`sources` gives each root's source by name, and is called when first needed."""

    def __init__(self, sources: Callable[[], Mapping[str, Configuration]]) -> None:
        self._sources = sources
        self._known: dict[Path, list[str]] = {}

    @cached_property
    def sources(self) -> Mapping[str, Configuration]:
        return self._sources()

    @cached_property
    def _inputs(self) -> dict[str, Inputs]:
        return {name: Inputs(source) for name, source in self.sources.items()}

    def of(self, file: Path | None) -> list[str]:
        if file is None:
            return []
        if file not in self._known:
            self._known[file] = [name for name, inputs in self._inputs.items() if file in inputs]
        return self._known[file]

    def possible(self, files: Iterable[Path | None]) -> list[str]:
        """The units that may use one of the files, and whose `source` only a run of Terragrunt can tell."""
        paths = set(filter(None, files))
        return [name for name, unit in self._unknown_units.items() if any(map(unit.may_be_made_of, paths))]

    @cached_property
    def _unknown_units(self) -> dict[str, UnitConfiguration]:
        return {
            name: source
            for name, source in self.sources.items()
            if isinstance(source, UnitConfiguration) and source.has_unknown_source
        }
