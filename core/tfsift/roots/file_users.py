"""Finds the roots whose plan depends on a file."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from tfsift.configuration.inputs import Inputs
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Configuration

OtherSources = Callable[[Path], Mapping[str, Configuration]]
"""Gives, by name, the source of at least those roots that may use a file."""


class FileUsers:
    def __init__(self, reviewed: Mapping[str, Configuration], others: OtherSources) -> None:
        self._others = others
        self.sources = dict(reviewed)
        """Of the reviewed roots, and of all that may use a file that was asked about."""
        self._inputs: dict[str, Inputs] = {}
        self._known: dict[Path, list[str]] = {}

    def of(self, file: Path | None) -> list[str]:
        return [name for name in self._all_of(file) if self.sources[name].run.has_state]

    def without_state(self, file: Path | None) -> list[str]:
        """The unused variable files of those roots. They need no plan, but show what someone may want to set."""
        return [name for name in self._all_of(file) if not self.sources[name].run.has_state]

    def _all_of(self, file: Path | None) -> list[str]:
        if file is None:
            return []
        if file not in self._known:
            self.sources = {**self._others(file), **self.sources}
            for name in self.sources.keys() - self._inputs.keys():
                self._inputs[name] = Inputs(self.sources[name])
            self._known[file] = sorted(name for name, inputs in self._inputs.items() if file in inputs)
        return self._known[file]

    def possible(self, files: Iterable[Path | None]) -> list[str]:
        """The units that may use one of the files, and whose `source` only a run of Terragrunt can tell."""
        paths = set(filter(None, files))
        for path in paths:
            self.of(path)
        units = ((name, source) for name, source in self.sources.items() if isinstance(source, UnitConfiguration))
        return sorted(name for name, unit in units if unit.has_unknown_source and any(map(unit.may_be_made_of, paths)))
