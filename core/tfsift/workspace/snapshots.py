"""The source that a saved plan carries."""

import os
from pathlib import Path

import msgspec

from tfsift.configuration.tree import Configuration, Download
from tfsift.workspace.plans import LoadedPlan


class SnapshotFiles:
    """Its files at the places where `like` would have them. Plan JSON has none."""

    def __init__(self, loaded: LoadedPlan, like: Configuration) -> None:
        folders = {one.key: like.folder / one.dir for one in msgspec.json.decode(loaded.manifest, type=list[Download])}
        self._folders = {like.data_dir / "modules": {"modules.json": b'{"Modules": %s}' % loaded.manifest}}
        for member, data in loaded.snapshot.items():
            key, _, name = member.removeprefix("m-").partition("/")
            if key in folders:
                self._folders.setdefault(self.real(folders[key]), {})[name] = data

    def names(self, folder: Path) -> list[str]:
        return sorted(self._folders.get(folder, ()))

    def folders(self, folder: Path) -> list[str]:
        return sorted(one.name for one in self._folders if one.parent == folder)

    def read(self, path: Path) -> bytes | None:
        return self._folders.get(path.parent, {}).get(path.name)

    def real(self, path: Path) -> Path:
        return Path(os.path.normpath(path))

    def is_executable(self, path: Path) -> bool:
        return False
