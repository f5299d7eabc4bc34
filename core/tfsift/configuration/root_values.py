"""Where the root module's variables get their values: a default, or a variable file in Terraform's order."""

import contextlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.constraints import Constant, constrained
from tfsift.configuration.inferred import InferredValues
from tfsift.configuration.tree import Configuration
from tfsift.configuration.value import OBJECT, TUPLE, Origin, Value, from_plain
from tfsift.errors import SourceError
from tfsift.hcl.locators import is_variable_file
from tfsift.hcl.source import SourceFile


def is_automatic(name: str) -> bool:
    stem = name.removesuffix(".json")
    return stem == "terraform.tfvars" or stem.endswith(".auto.tfvars")


def auto_loaded_files(configuration: Configuration) -> list[Path]:
    """The variable files that a plan loads without `-var-file`. A later one wins."""
    paths = configuration.root.module.paths
    names = sorted(filter(is_automatic, paths), key=lambda name: (".auto." in name, name))
    return [*(paths[name] for name in names), *configuration.wrapper_variable_files]


class RootValues:
    """The root module's variables. `planned` has the plan's values, which override what the files give."""

    def __init__(
        self,
        configuration: Configuration,
        planned: dict[str, Any],
        constant: Constant,
        learnt: InferredValues | None = None,
    ) -> None:
        self.learnt = learnt or InferredValues()
        self._configuration, self._planned, self._constant = configuration, planned, constant

    @cached_property
    def _automatic(self) -> list[SourceFile]:
        return list(map(self._configuration.sources.at, auto_loaded_files(self._configuration)))

    @cached_property
    def named(self) -> tuple[Path, ...]:
        """The files given with `-var-file`. If none are known, the one nearby file that matches the plan, if any."""
        run = self._configuration.run
        if run.variable_files or run.is_own or not self._planned:
            return run.variable_files
        files, root = self._configuration.files, self._configuration.folder
        folders = [root, *(root / name for name in files.folders(root) if not name.startswith("."))]
        paths = (folder / name for folder in folders for name in files.names(folder))
        others = (
            path for path in paths if is_variable_file(path) and not (path.parent == root and is_automatic(path.name))
        )
        fitting = [path for path in others if self._is_needed(self._configuration.sources.at(path))]
        return tuple(fitting) if len(fitting) == 1 else ()

    def _is_needed(self, file: SourceFile) -> bool:
        with contextlib.suppress(SourceError):
            names = [name for name in file.body.attributes if name in self._planned]
            fits = all(self.explains(name, [file]) for name in names)
            return fits and not all(self.explains(name, self._automatic) for name in names)
        return False

    def explains(self, name: str, files: list[SourceFile]) -> bool:
        """Whether these files, or else the default, give a variable the value that it has in the plan."""
        variable = self._configuration.root.module.declarations.get(("variable", name))
        default = variable and variable.value("default")
        value = self._from(name, files) or (self._constant(default) if default else None)
        if value is not None and variable:
            value = constrained(value, variable.value("type"), self._constant)
            planned = from_plain(self._planned[name], kinds=(TUPLE, OBJECT))
            return matches_stored(value, constrained(planned, variable.value("type"), self._constant).plain)
        return value is not None and matches_stored(value, self._planned[name])

    def file_setting(self, name: str) -> SourceFile | None:
        return next((file for file in reversed(self.files) if file.may_have_values and file.body.value(name)), None)

    @cached_property
    def files(self) -> list[SourceFile]:
        """A later file wins."""
        return [*self._automatic, *map(self._configuration.sources.at, self.named)]

    def _from(self, name: str, files: list[SourceFile]) -> Value | None:
        written = (file.body.value(name) for file in reversed(files) if file.may_have_values)
        return next((self._constant(expression) for expression in written if expression), None) or self._input(name)

    def _input(self, name: str) -> Value | None:
        variable = self._configuration.root.module.declarations.get(("variable", name))
        return self._configuration.input(name, variable)

    def value(self, name: str, typed: Callable[[Value | None], Value]) -> Value:
        given = self._from(name, self.files)
        if given and not given.is_known:
            if name in self._planned:
                self.learnt.learn(given, self._planned[name])
            given = self.learnt.filled(given)
        value = typed(given)
        if name not in self._planned:
            return value
        planned = typed(from_plain(self._planned[name], kinds=(TUPLE, OBJECT)))
        if value.is_known == planned.is_known and value.plain == planned.plain:
            return value
        if matches_stored(value, planned.plain) and value.is_known:
            return planned.placed(value.site).via(value.all_origins)
        return planned.via(frozenset([Origin("given", f"var.{name}")]))
