"""The variable files with which a root module may be planned, and the workspace that each is named after."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tfsift.classify.context import Context
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.root_values import auto_loaded_files, is_automatic
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl.locators import is_variable_file
from tfsift.workspace.reach.finding import folders_under

_DEEPEST = 3
_SAMPLE = re.compile(r"(?<![a-z])(examples?|samples?|templates?|fixtures?|tests|testdata|node_modules)(?![a-z])", re.I)


class VariableFiles:
    """`reviewed` is the plan of this folder that is under review, if there is one."""

    def __init__(self, source: Configuration, reviewed: Context | None) -> None:
        self._source, self._reviewed = source, reviewed

    @cached_property
    def _declared(self) -> set[str]:
        with suppress(TfsiftError):
            return {variable.block.labels[0] for variable in self._source.root.module.declared("variable")}
        return set()

    def _names_in(self, path: Path) -> set[str]:
        try:
            file = self._source.sources.at(path)
            return set(file.body.attributes) if file.data.strip() else set()
        except TfsiftError:  # a broken file may set anything
            return self._declared

    def _below(self, folder: Path, depth: int = 0) -> Iterator[Path]:
        """Its files, and those of the folders in it that are no modules."""
        files = self._source.files
        names = files.names(folder)
        if depth and any(is_source_name(name) or name == UNIT_FILE for name in names):
            return  # another module
        yield from (files.real(folder / name) for name in names if depth or not is_automatic(name))
        if depth < _DEEPEST:
            for name in files.folders(folder):
                if not name.startswith(".") and not _SAMPLE.search(name):
                    yield from self._below(folder / name, depth + 1)

    def _beside(self, used: Path) -> Iterator[Path]:
        """For ../vars/dev.tfvars or ../vars/dev/app.tfvars, the files in the same place for other environments."""
        files, folder = self._source.files, used.parent
        paths = [folder / name for name in files.names(folder)]
        if folder.parent.is_relative_to(self._source.repository):
            cousins = (folder.parent / name / used.name for name in files.folders(folder.parent))
            paths += [path for path in cousins if not any(map(is_source_name, files.names(path.parent)))]
        for path in filter(is_variable_file, paths):
            # Other root modules may keep their files there too.
            if (names := self._names_in(path)) & self._names_in(used) and names <= self._declared:
                yield files.real(path)

    @cached_property
    def nearby(self) -> list[Path]:
        return list(self._below(self._source.folder))

    def _unnamed_outside(self, inside: set[Path]) -> list[Path]:
        """A plan that was made elsewhere names no files. These agree with values that none in its folder gives."""
        reviewed, source = self._reviewed, self._source
        given = self._given([path for path in inside if reviewed and self._agrees(reviewed, path)])
        if not (reviewed and given) or source.wrapper_files:
            return []
        found = []
        for folder, names in folders_under(source.repository, source.folder):
            if not any(is_source_name(name) or name == UNIT_FILE for name in names):
                paths = filter(is_variable_file, (folder / name for name in names))
                found += [path for path in paths if self._names_in(path) & given and self._agrees(reviewed, path)]
        return found

    @cached_property
    def _found(self) -> list[Path]:
        if not self._declared:
            return []
        paths = set(filter(is_variable_file, self.nearby))
        for used in self._source.run.variable_files or self._unnamed_outside(paths):
            if not used.is_relative_to(self._source.folder):
                paths.update(self._beside(used))
        real = (path for path in paths if not _SAMPLE.search(path.name))
        return sorted(path for path in real if self._names_in(path) & self._declared)

    def in_use(self) -> list[Path]:
        """Those of the reviewed plan. Where it does not name them, those that agree with it."""
        if self._reviewed is None or self._source.run.variable_files:
            return list(self._source.run.variable_files)
        return [path for path in self._found if self._agrees(self._reviewed, path)]

    def _agrees(self, reviewed: Context, path: Path) -> bool:
        names = self._names_in(path) & reviewed.plan.variables.keys()
        with suppress(TfsiftError):
            file = self._source.sources.at(path)
            return bool(names) and all(reviewed.evaluator.root_values.explains(name, [file]) for name in names)
        return False

    def alternatives(self) -> list[Path]:
        in_use = self.in_use()
        return [path for path in self._found if path not in in_use]

    def with_shared(self, alternative: Path) -> list[Path]:
        """The files in use, with an alternative in place of the one that is most like it."""
        in_use, names = self.in_use(), self._names_in(alternative)
        replaced = max(reversed(in_use), key=lambda path: len(names & self._names_in(path)), default=None)
        return [*(path for path in in_use if path != replaced), alternative]

    def given_from_outside(self) -> set[str]:
        """The reviewed plan's variables that get their values from outside the root module's folder."""
        return self._given([path for path in self.in_use() if path.is_relative_to(self._source.folder)])

    def leaves_unset(self, names: set[str], paths: Sequence[Path]) -> bool:
        """Whether one of these variables is declared here, and set by neither `paths` nor an automatic file."""
        files = (*auto_loaded_files(self._source), *paths)
        return bool((names & self._declared).difference(*map(self._names_in, files)))

    def overrides_automatic_file(self, path: Path) -> bool:
        return any(self._names_in(path) & self._names_in(other) for other in auto_loaded_files(self._source))

    def named_after(self, name: str) -> list[Path]:
        """For `prod`: prod.tfvars, app.prod.tfvars, or the files in a folder `prod`."""
        return [path for path in dict.fromkeys([*self.in_use(), *self._found]) if self._is_named(path, name)]

    def _is_named(self, path: Path, name: str) -> bool:
        *folders, file = self._source.shown(path).split("/")
        stem = file.removesuffix(".json").removesuffix(".tfvars")
        return name in (*folders, stem, *stem.split("."))

    def for_workspace(self, workspace: str, reviewed_workspace: str | None) -> Sequence[Path] | None:
        """The files to plan a workspace with, in order. None if their names do not tell."""
        in_use = self.in_use()
        own = self.named_after(workspace)
        replaced = self.named_after(reviewed_workspace) if reviewed_workspace else []
        if not own and reviewed_workspace:  # as in shop-dev.tfvars and shop-prod.tfvars
            twins = {path: path.with_name(path.name.replace(reviewed_workspace, workspace)) for path in in_use}
            replaced = [path for path, twin in twins.items() if twin != path and twin in self._found]
            own = [twins[path] for path in replaced]
        if not own:
            others_have_values = self._found if self._reviewed is None else self._source.run.variable_files
            return None if others_have_values or self._given(()) else []
        files = list(dict.fromkeys([*(path for path in in_use if replaced and path not in replaced), *own]))
        # Where no file is named after the reviewed workspace, any of its files may be its own or shared.
        doubtful = [] if replaced else in_use
        missing = self._given(in_use).union(*map(self._names_in, doubtful))
        return None if missing.difference(*map(self._names_in, files)) & self._declared else files

    def _given(self, paths: Sequence[Path]) -> set[str]:
        """The reviewed plan's variables that neither the source nor these files explain, as with `-var`.

        Another workspace may need other values for them. A secret is taken to be the same for all.
        """
        if self._reviewed is None:
            return set()
        values, declarations = self._reviewed.evaluator.root_values, self._source.root.module.declarations
        files = [file for file in values.files if file.path not in values.named]
        files += map(self._source.sources.at, paths)
        given = set()
        for name in self._reviewed.plan.variables:
            variable = declarations.get(("variable", name))
            is_plain = variable and not (variable.value("sensitive") or variable.value("ephemeral"))
            if is_plain and not values.explains(name, files):
                given.add(name)
        return given
