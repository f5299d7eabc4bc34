"""The folder of a root module: its source, its selected workspace and the binary that plans it."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift.configuration.tree import LOCK_FILE, Configuration, Run
from tfsift.errors import TfsiftError
from tfsift.plan.model import Plan
from tfsift.workspace.arguments import plan_options, values_of
from tfsift.workspace.disk import Disk, read_if_there, repository_of
from tfsift.workspace.remote.backend import recorded_backend, remote_blocks, selected_workspace
from tfsift.workspace.remote.runs import backend_that_plans
from tfsift.workspace.reviewing import RootOptions
from tfsift.workspace.store import Store

if TYPE_CHECKING:
    from tfsift.configuration.terragrunt.layout import UnitConfiguration
    from tfsift.workspace.binary import Binary, Cancellation

_ONE_INIT = threading.Lock()
"""Two at once can corrupt a plugin cache."""


class RootFolder:
    def __init__(
        self, root: str | os.PathLike[str], binary: str | None, plan_arguments: Sequence[str], options: RootOptions
    ) -> None:
        self.options = options
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise TfsiftError(f"{root} is not a folder.", "Give -C the folder of the root module.")
        self.plan_arguments = tuple(plan_arguments)
        self.messages: list[str] = []
        """What tfsift repaired or set aside on its own, for the user to read."""
        self._binary_name = binary or os.environ.get("TFSIFT_BINARY") or None
        self._is_unit = (self.root / "terragrunt.hcl").is_file()

    @property
    def _env(self) -> Mapping[str, str]:
        return {**os.environ, **self.options.env} if self.options.env else os.environ

    @property
    def _data_dir(self) -> Path:
        if self._is_unit:
            return self._unit().data_dir
        return Path(os.path.realpath(self.root / (self._env.get("TF_DATA_DIR") or ".terraform")))

    def _unit(self, opentofu: bool = False) -> "UnitConfiguration":
        from tfsift.configuration.terragrunt.layout import UnitConfiguration
        from tfsift.workspace.working_copy import working_copy

        find = partial(working_copy, self.root, env=self._env)
        repository = repository_of(self.root) or self.options.top
        return UnitConfiguration(self.root, Disk(), opentofu, repository, find, None, self.options.parsed, self._env)

    @property
    def workspace(self) -> str:
        """The workspace in which a plan would run now. A plan that was made elsewhere may be of another."""
        return selected_workspace(self._data_dir, self._env)

    def plans_remotely(self) -> bool:
        """Whether a plan would be a run on HCP Terraform. Before `init`, the source alone tells that it may be."""
        if recorded_backend(self._data_dir) is None:
            return bool(remote_blocks(self.configuration()))
        return backend_that_plans(self._data_dir, self._env) is not None

    @property
    def store(self) -> Store:
        return self._store_of(self.workspace)

    def _store_of(self, workspace: str) -> Store:
        return Store(self.root, "-".join(filter(None, (workspace, self.options.label))), self.messages)

    @cached_property
    def _cancellation(self) -> "Cancellation":
        from tfsift.workspace.binary import Cancellation

        return Cancellation()

    def cancel(self) -> None:
        """From any thread: interrupts the running command and waits for it. The project runs none after that."""
        self._cancellation.set()

    def _prefers_tofu(self) -> bool:
        if self._binary_name:
            return "tofu" in Path(self._binary_name).name
        lock = read_if_there(self.root / LOCK_FILE) or b""
        return b"opentofu.org" in lock or (b"terraform.io" not in lock and any(self.root.glob("*.tofu")))

    def _binary(self, cancellation: "Cancellation | None" = None, workspace: str | None = None) -> "Binary":
        from tfsift.workspace.binary import Binary, find_binary

        options, cancellation = plan_options(self.plan_arguments, self._env), cancellation or self._cancellation
        if not self.options.keeps_plan:
            options = tuple(option for option in options if option.name != "out")
        env = {**self._env, "TF_WORKSPACE": workspace} if workspace and workspace != self.workspace else self._env
        if self._is_unit:
            from tfsift.workspace.terragrunt import UnitBinary

            return UnitBinary(self._binary_name, self._unit, cancellation, options, env)
        path = find_binary(self._binary_name, self._prefers_tofu())
        return Binary(path, self.root, cancellation, options, env)

    def configuration(self, plan: Plan | None = None, workspace: str | None = None) -> Configuration:
        """`terraform.workspace` is `workspace`, or else TF_WORKSPACE, or else unknown."""
        workspace = workspace or self._env.get("TF_WORKSPACE") or None
        opentofu = plan.is_opentofu if plan and plan.is_opentofu is not None else self._prefers_tofu()
        names = values_of(plan_options(self.plan_arguments, self._env), "var-file")
        if self._is_unit:
            unit = self._unit(opentofu)
            unit.run = Run(workspace, tuple(unit.files.real(unit.in_root(n)) for n in names))
            return unit
        run = Run(workspace, tuple(Path(os.path.realpath(self.root / name)) for name in names))
        repository = repository_of(self.root) or self.options.top
        return Configuration(self.root, Disk(), opentofu, repository, self._data_dir, run, self.options.parsed)

    def check_variable_files(self) -> None:
        """Refuses a -var-file that is not there. With a given plan, no binary would."""
        for name in values_of(plan_options(self.plan_arguments, {}), "var-file"):
            if not self.configuration().in_root(name).is_file():
                raise TfsiftError(f"There is no variable file {name}.", f"Give -var-file its path from {self.root}.")

    def init(self) -> None:
        with _ONE_INIT:
            self._planning_binary().init()

    def _planning_binary(self, cancellation: "Cancellation | None" = None) -> "Binary":
        if not (self._is_unit or self.configuration().has_source):
            raise TfsiftError(
                f"{self.root} has no .tf files to plan.",
                "Pass a plan, name a root module with -C, take all below with --all, or try `tfsift demo`.",
            )
        return self._binary(cancellation)
