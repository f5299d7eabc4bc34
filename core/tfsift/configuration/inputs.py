"""Which files of a repository a root's plan may depend on. Where that is in doubt, it does."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tfsift.configuration.modules import is_source_name
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl.locators import is_variable_file

_UPWARDS = re.compile(rb'(?<![\w.])(\.\.(?:/[^"$*{\s]*|(?=")))(.?)')
_DOCUMENTATION = ("README.md", "CHANGELOG.md")
_AUTO_LOADED = ("terraform.tfvars", "terraform.tfvars.json", ".auto.tfvars", ".auto.tfvars.json")


def _parent_paths(data: bytes) -> Iterator[str]:
    """The paths in a file that start with `..`, each up to its first interpolation or wildcard."""
    for path, after in _UPWARDS.findall(data):
        yield os.fsdecode(path if after == b'"' else path.rpartition(b"/")[0])


class Inputs:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration, self._files = configuration, configuration.files
        self._folders, self._sources = {configuration.folder}, set(configuration.run.variable_files)
        self._is_unknown, self._wrapper = False, set[Path]()
        try:
            for module in {call.module for call in configuration.calls if not call.downloads}:
                self._folders.update(module.folders)
                self._sources.update(source.path for source in module.sources)
            self._wrapper = configuration.wrapper_files
        except TfsiftError:  # a broken file hides the module calls
            self._is_unknown = True

    def __contains__(self, path: Path) -> bool:
        if path in self._sources or self._is_unknown or not self._wrapper.isdisjoint((path, path.parent)):
            return True
        if is_source_name(path.name):
            return path.parent in self._folders
        if path.name in _DOCUMENTATION and not any(
            path.name.encode() in (self._files.read(source) or b"") for source in self._sources
        ):
            return False
        if is_variable_file(path) and self._configuration.run.variable_files:
            return path.parent == self._configuration.folder and path.name.endswith(_AUTO_LOADED)
        if path.name == UNIT_FILE:
            return False
        return not (self._folders.isdisjoint(path.parents) and self._named_outside.isdisjoint((path, *path.parents)))

    @cached_property
    def _named_outside(self) -> set[Path]:
        """What `../` may lead to, as in `file("${path.module}/../teams.yaml")`, and where links lead."""
        files, root = self._files, self._configuration.folder
        found = {files.real(folder / name) for folder in self._folders for name in files.names(folder)}
        for source in self._sources | {path for path in found if is_variable_file(path)}:
            for name in _parent_paths(files.read(source) or b""):
                found.update(files.real(start / name) for start in (source.parent, root))
        return found
