"""A private copy of the source that plans against a local copy of the state."""

import os
import shutil
from pathlib import Path

import msgspec

from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.plan.model import Plan
from tfsift.workspace.plans import local_state

LARGEST_TREE = 2 * 1024**3
_NOT_COPIED = {".git", ".terraform", ".tfsift", ".terragrunt-cache", ".venv"}
_OWN_STATE = ("terraform.tfstate", ".terraform.tfstate")
_NOT_INHERITED = ("TF_CLI_ARGS_init", "TF_CLI_ARGS_get", "TF_PLUGIN_CACHE_DIR", "TF_LOG_PATH")


class Mirror:
    """Each file stands at its absolute path below `scratch`, so that `../` leads where it did."""

    def __init__(self, configuration: Configuration, scratch: Path, workspace: str) -> None:
        self._configuration, self._scratch, self._workspace = configuration, scratch, workspace
        self._room = LARGEST_TREE
        self.root = self.of(configuration.folder)
        self.data_dir = self.of(configuration.data_dir)
        self.variables = scratch / "variables.tfvars.json"
        self.plan_file = scratch / "tfplan"
        own = {
            "TF_DATA_DIR": os.path.relpath(self.data_dir, self.root),
            "TF_WORKSPACE": workspace,
            "PWD": str(self.root),
        }
        self.env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED} | own

    def of(self, path: Path) -> Path:
        return self._scratch / "tree" / path.relative_to(path.anchor)

    def copy(self, plan: Plan) -> None:
        configuration = self._configuration
        outside = [call.module.folder for call in configuration.calls if not call.downloads]
        for top in (configuration.repository, configuration.data_dir / "modules", *sorted(outside)):
            if top.is_dir() and not self.of(top).exists():
                self._copy(top)
        (self.root / "zzzz_tfsift_override.tf").write_text('terraform {\n  backend "local" {}\n}\n')
        declared = configuration.root.module.declarations
        values = {
            name: variable.value
            for name, variable in (plan.document.variables or {}).items()
            if (block := declared.get(("variable", name))) and not block.value("ephemeral")
        }
        self.variables.write_bytes(msgspec.json.encode(values))

    def _copy(self, folder: Path) -> None:
        configuration = self._configuration
        self.of(folder).mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            is_own_state = folder == configuration.folder and path.name.startswith(_OWN_STATE)
            if path.name in _NOT_COPIED or is_own_state or path in (configuration.data_dir, self._scratch.parent):
                continue
            if path.is_symlink():
                self._link(path)
            elif path.is_dir():
                self._copy(path)
            elif path.is_file():
                self._room -= path.stat().st_size
                if self._room < 0:
                    raise TfsiftError(
                        f"The repository is larger than {LARGEST_TREE // 1024**3} GiB, too much to copy.",
                        "Write the patch and plan it yourself.",
                    )
                shutil.copy(path, self.of(path))

    def _link(self, path: Path) -> None:
        """No link may lead back to the user's files: `init` rewrites the lock file, and a data source may write."""
        target = Path(os.path.realpath(path))
        if target.is_relative_to(self._configuration.repository):
            self.of(path).symlink_to(self.of(target))
        elif target.is_file():
            shutil.copy(target, self.of(path))
        elif target.is_dir() and not path.is_relative_to(target):
            self.of(path).symlink_to(self.of(target))
            if not self.of(target).exists():
                self._copy(target)

    def put_state(self, state: bytes) -> None:
        path = local_state(self.root, self._workspace)
        path.parent.mkdir(parents=True, exist_ok=True)
        if state.strip():
            path.write_bytes(state)

    def apply(self, patch: Patch) -> None:
        for file in patch.files:
            path = self.of(file.path)
            if (path.read_bytes() if path.exists() else None) != file.old:
                raise TfsiftError(f"{file.name} has changed since tfsift read it.", "Plan again.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_bytes(file.new)
            path.chmod(0o700)
