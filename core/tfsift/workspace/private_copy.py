"""Plans a source in a private copy, against a given state. The user's files and backend are never written.

Where the backend runs the plans itself, the copy is uploaded for a speculative run.
"""

import contextlib
import os
import re
import shutil
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

import msgspec

from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import LOCK_FILE, Configuration
from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.words import listed
from tfsift.workspace.arguments import Option
from tfsift.workspace.binary import Binary, CancelledError
from tfsift.workspace.copied_modules import modules_in_the_copy
from tfsift.workspace.copied_tree import CopiedFiles, CopiedTree, remove
from tfsift.workspace.copied_variables import CopiedVariables
from tfsift.workspace.disk import os_problem, scratch_folder
from tfsift.workspace.plans import LoadedPlan, local_state, open_saved
from tfsift.workspace.progress import Progress
from tfsift.workspace.remote.backend import BACKEND_FILE, RemoteBackend
from tfsift.workspace.remote.runs import backend_that_plans, speculative_plan
from tfsift.workspace.states import StoredState, backend_state, saved_state
from tfsift.workspace.unit_copy import PlanSetup, UnitCopy

_LOCAL_BACKEND = 'terraform {\n  backend "local" {}\n}\n'
_OVERRIDE = "zzzz_tfsift_override.tf"
_NOT_INHERITED = ("TF_CLI_ARGS", "TF_LOG", "TF_WORKSPACE")
_JSON_TEXT = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')


class Install(Enum):
    """Which providers a plan of the copy uses."""

    NOTHING = auto()
    """Those that the original has installed."""
    LOCKED = auto()
    """Those of the copy's lock file."""
    LOCKED_IF_ALLOWED = auto()
    """The lock file is another revision's. If the source rules its versions out, `init` chooses anew."""


@contextlib.contextmanager
def reporting_copy_errors() -> Iterator[None]:
    """Turns an OSError into a message for the user."""
    try:
        yield
    except OSError as error:
        raise TfsiftError(
            f"Cannot copy {error.filename or 'the source'}: {os_problem(error)}.",
            "Check it, and the free space in TMPDIR.",
        ) from None


class PrivateCopy:
    """Call `copy`, change what should differ, then `plan`; any number of times, from one thread at a time.

    The copy is removed by `close`, or at exit. The state, the variables and the saved plan last only as long as `plan`.
    """

    def __init__(self) -> None:
        stack = contextlib.ExitStack()
        self._scratch = stack.enter_context(scratch_folder())
        self.close = weakref.finalize(self, stack.close)
        self.tree = CopiedTree(self._scratch / "tree")
        self._paths_in_values: set[bytes] = set()
        self._remote: RemoteBackend | None = None

    def copy(self, original: Configuration, binary: Binary, workspace: str) -> None:
        """Copies the source as it is on disk now. `binary` is set up as for a plan of the original."""
        self._original, self._binary, self.workspace = original, binary, workspace
        self._root, self._data_dir = self.tree.of(original.folder), self.tree.of(original.data_dir)
        was_remote, self._remote = self._remote, backend_that_plans(original.data_dir, binary.env)
        if self._remote and isinstance(original, UnitConfiguration):
            raise TfsiftError("This unit's plans run remotely, which needs Terragrunt.", "Plan it in place.")
        self._unit = UnitCopy(original, self.tree, binary.env) if isinstance(original, UnitConfiguration) else None
        self.tree.copy(original)
        # Its own plugin cache, so that `init` adds nothing to the one in the user's CLI configuration.
        cache = self._scratch / "plugins"
        cache.mkdir(exist_ok=True)
        self._env = {name: value for name, value in binary.env.items() if not name.startswith(_NOT_INHERITED)}
        self._env["TF_PLUGIN_CACHE_DIR"] = str(cache)
        remove(self._data_dir / "providers")
        if was_remote:
            remove(self._data_dir / BACKEND_FILE)
        if self._remote:
            self._data_dir.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original.data_dir / BACKEND_FILE, self._data_dir / BACKEND_FILE)
        else:
            self._select_local_backend()
        if (original.data_dir / "providers").is_dir():
            # The one link to the user's files. Only `init` writes there, and `plan` takes the link away first.
            (self._data_dir / "providers").symlink_to(original.data_dir / "providers")

    def _select_local_backend(self) -> None:
        """Runs `init` on a module with only a local backend, which avoids installing and hashing the providers."""
        folder = self.tree.work_folder("backend")
        if not (self._data_dir / BACKEND_FILE).exists():
            folder.mkdir(parents=True, exist_ok=True)
            self._data_dir.mkdir(parents=True, exist_ok=True)
            (folder / "main.tf").write_text(_LOCAL_BACKEND)
            env = {name: value for name, value in self._env.items() if name != "TF_ENCRYPTION"}
            self._binary.in_folder(folder, (), env | {"TF_DATA_DIR": str(self._data_dir)}).output(
                "init", "-input=false"
            )
            remove(folder.parent)

    @property
    def given_options(self) -> tuple[Option, ...]:
        return self._binary.options

    def source(self) -> Configuration:
        """The copy as it is now, under the paths of the original."""
        return self._original.over(CopiedFiles(self.tree))

    def current_state(self) -> StoredState:
        """The backend's state. A remote run reads that itself."""
        return StoredState(b"", is_fresh=False) if self._remote else backend_state(self._binary)

    def apply(self, patch: Patch) -> None:
        for file in patch.files:
            path = self.tree.of(file.path)
            if (path.read_bytes() if path.exists() else None) != file.old:
                raise TfsiftError(f"{file.name} has changed since tfsift read it.", "Plan again.")
            path.parent.mkdir(parents=True, exist_ok=True)
            self.tree.clear(file.path).write_bytes(file.new)
            path.chmod(0o700)

    def plan(
        self,
        reviewed: LoadedPlan | None,
        state: StoredState,
        progress: Progress,
        options: Sequence[Option] = (),
        install: Install = Install.NOTHING,
    ) -> LoadedPlan:
        """Plans the whole copy. `reviewed` is a plan of the original, and gives the variables that the source does not.

        With no `reviewed`, the user's options give them all. Of the user's options only the variables and -parallelism
        are passed on; `options` adds others.
        """
        if reviewed and reviewed.other_workspace:
            raise TfsiftError(
                f"The run is of {reviewed.other_workspace}, and this root is not set up to plan there.",
                "Run `init`, or select that workspace, or name its root module with -C.",
            )
        setup, plan = PlanSetup(self._root, {}, [], []), reviewed.plan if reviewed else Plan(NO_CHANGES)
        if self._unit:
            setup = self._unit.build(plan, self._binary.in_folder(self._scratch, (), self._env))
            self._root = setup.folder
        source, override = self.source(), self._root / _OVERRIDE
        secret_files = [self._scratch / "variables.tfvars.json", self._scratch / "tfplan", self._state_file]
        try:
            variables, pinned = self._variables(reviewed, source, setup)
            if not self._remote:  # there they would become the run's variables, and show the workspace's secrets
                override.write_text(_LOCAL_BACKEND)
                values = msgspec.json.encode(pinned)
                secret_files[0].write_bytes(self._unit.relocated(values) if self._unit else values)
                variables.append(Option("var-file", str(secret_files[0])))
            binary = self._binary_for_copy(setup, [*variables, *options])
            with modules_in_the_copy(source, self.tree):
                if install is not Install.NOTHING:
                    progress("installing providers")
                    self._install_providers(binary, install)
                elif self.tree.changed and any(source.root.module.declared("module")):
                    binary.output("get")  # fetches only a module whose source or version differs
                if self._remote:
                    new = speculative_plan(binary, self._remote, progress)
                    _refuse_other_variables(plan, new, pinned)
                    return LoadedPlan(new, is_remote=True)
                return self._plan_as_original(binary, source, state, progress)
        finally:
            for path in (override, *secret_files, self._state_file.with_suffix(".tfstate.backup")):
                path.unlink(missing_ok=True)

    def _install_providers(self, binary: Binary, install: Install) -> None:
        remove(self._data_dir / "providers")
        lock = self._root / LOCK_FILE
        try:
            binary.output("init", "-input=false", "-backend=false")
        except TfsiftError as error:
            if install is Install.LOCKED or isinstance(error, CancelledError) or not lock.exists():
                raise
            lock.unlink()
            binary.output("init", "-input=false", "-backend=false")

    def _variables(
        self, reviewed: LoadedPlan | None, source: Configuration, setup: PlanSetup
    ) -> tuple[list[Option], dict[str, Any]]:
        """The user's options that the copy gets, and the reviewed plan's values that must hold there too."""
        given = (*setup.variables, *self.given_options)
        variables = CopiedVariables(
            reviewed.plan if reviewed else Plan(NO_CHANGES), self._original, source, self.tree.changed, self._env
        )
        options, pinned = variables.choose(given, are_all_options=reviewed is None or reviewed.started is not None)
        for index, option in enumerate(options):
            if option.name == "var-file" and self.tree.holds(path := Path(option.value or "")):
                options[index] = option._replace(value=str(self.tree.of(path)))
        return [*options, *(option for option in given if option.name == "parallelism")], pinned

    def _binary_for_copy(self, setup: PlanSetup, options: Sequence[Option]) -> Binary:
        copy_env = {"TF_DATA_DIR": os.path.relpath(self._data_dir, self._root), "TF_WORKSPACE": self.workspace}
        return self._binary.in_folder(
            self._root, [*setup.files, *options], setup.env | self._env | copy_env | {"PWD": str(self._root)}
        )

    def _plan_as_original(
        self, binary: Binary, source: Configuration, state: StoredState, progress: Progress
    ) -> LoadedPlan:
        """Plans as if the copy were in the original's folder.

        `abspath()` and `path.cwd` put the copy's path prefix into values. The state is given those same values, so that
        they plan no change, and the prefix is then taken out of the result.
        """
        path, prefix = self._scratch / "tfplan", msgspec.json.encode(str(self.tree.top))[1:-1]
        first: Plan | None = None
        while True:
            self._put_state(binary, source, self._relocated(state.data, prefix))
            refresh = Option("refresh", str(not state.is_fresh).lower())
            warnings = binary.in_folder(self._root, [*binary.options, refresh], binary.env).plan(path, progress)
            shown = binary.output("show", "-json", str(path))
            loaded = open_saved(path, shown.replace(prefix, b""), "The new plan")
            loaded.plan.warnings = warnings
            loaded.snapshot.pop(f"m-/{_OVERRIDE}", None)
            if prefix not in shown:
                return loaded
            states = (data and data.replace(prefix, b"") for data in (loaded.stored_state, loaded.refreshed_state))
            loaded = replace(loaded, stored_state=next(states), refreshed_state=next(states))
            if first:
                loaded.plan.drift = first.drift
            if first or not (found := _changed_by_prefix(Plan(shown), prefix)):
                return loaded
            self._paths_in_values |= found
            first, state = loaded.plan, saved_state(loaded) or state

    def _relocated(self, state: bytes, prefix: bytes) -> bytes:
        texts = {text.replace(prefix, b""): text for text in self._paths_in_values}
        return _JSON_TEXT.sub(lambda match: texts.get(match[0], match[0]), state) if texts else state

    @property
    def _state_file(self) -> Path:
        return local_state(self._root, self.workspace)

    def _put_state(self, binary: Binary, source: Configuration, state: bytes) -> None:
        self._state_file.parent.mkdir(parents=True, exist_ok=True)
        self._state_file.unlink(missing_ok=True)
        if not state.strip():
            return
        blocks = source.root.module.blocks("terraform")
        if source.opentofu and (self._env.get("TF_ENCRYPTION") or any(block.blocks("encryption") for block in blocks)):
            binary.output("state push", "-force", "-", stdin=state)  # which encrypts it, for the copy's local backend
        else:
            self._state_file.write_bytes(state)


def _refuse_other_variables(reviewed: Plan, new: Plan, names: Iterable[str]) -> None:
    if differing := sorted(name for name in names if new.variables.get(name) != reviewed.variables[name]):
        raise TfsiftError(
            f"The new run has other values than the reviewed one for {listed(differing)}.",
            "Repeat the plan's -var and -var-file options after `--`, or plan again.",
        )


def _changed_by_prefix(plan: Plan, prefix: bytes) -> set[bytes]:
    """The planned strings, as JSON, that differ from the old ones only by the copy's path prefix."""
    found = set()
    for values in (*(resource.change for resource in plan.resources), *(plan.document.output_changes or {}).values()):
        if prefix in (after := bytes(values.after)):
            old = set(_JSON_TEXT.findall(bytes(values.before)))
            found |= {
                text for text in _JSON_TEXT.findall(after) if text not in old and text.replace(prefix, b"") in old
            }
    return found
