"""A quick look at whether another folder may use a root module's files. It spares parsing the whole repository."""

import os
import re
from functools import cached_property
from pathlib import Path

from tfsift.configuration.modules import is_source_name
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl.locators import is_variable_file
from tfsift.workspace.disk import read_if_there
from tfsift.workspace.reach.finding import folders_under


class OwnFiles:
    def __init__(self, source: Configuration, top: Path) -> None:
        self._source, self._folder, self._top = source, source.folder, top

    def __contains__(self, file: Path) -> bool:
        """Whether only this folder's workspaces can use the file. In doubt, it is not so."""
        is_code = is_source_name(file.name) or is_variable_file(file)
        return is_code and file.is_relative_to(self._folder) and self._is_apart

    @cached_property
    def _is_apart(self) -> bool:
        try:
            own = {call.module.folder for call in self._source.calls}
            return not any(
                self._leads_here(folder, names, is_own=folder in own)
                for folder, names in folders_under(self._top, self._folder)
            )
        except TfsiftError:
            return False

    def _leads_here(self, folder: Path, names: list[str], is_own: bool) -> bool:
        """Whether a folder has a link into the root module, or source that may name it."""
        if UNIT_FILE in names:  # Terragrunt computes its paths
            return True
        sources = [folder / name for name in names if is_source_name(name) or is_variable_file(folder / name)]
        if folder.is_relative_to(self._folder):
            return not is_own and any(is_source_name(path.name) for path in sources)
        links = (folder / name for name in self._source.files.folders(folder))
        for path in (*sources, *links):
            target = self._source.files.real(path) if path.is_symlink() else None
            if target and (target.is_relative_to(self._folder) or self._folder.is_relative_to(target)):
                return True
        name = re.compile(rb'"\.[^"\n]*/' + re.escape(os.fsencode(self._folder.name)) + rb'["/]')
        return any(name.search(read_if_there(path) or b"") for path in sources if is_source_name(path.name))
