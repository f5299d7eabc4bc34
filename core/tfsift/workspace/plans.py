"""Gets a plan: from JSON, from standard input, from a saved plan, from a remote run, or by running one."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift.changed_by.authorship import Authorships
from tfsift.errors import TfsiftError
from tfsift.plan.model import Plan
from tfsift.plan.reading import LARGEST_PLAN, MAKE_A_PLAN, refuse_oversize
from tfsift.workspace.arguments import NARROWING
from tfsift.workspace.disk import os_problem, replace_file, scratch_folder
from tfsift.workspace.plan_header import read_header
from tfsift.workspace.progress import Progress
from tfsift.workspace.remote.runs import RemoteRun, backend_that_plans, run_in_saved_plan, run_named, speculative_plan

if TYPE_CHECKING:
    from tfsift.configuration.tree import Configuration
    from tfsift.workspace.binary import Binary

_ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class LoadedPlan:
    """A plan, with the source and the states that its saved file holds."""

    plan: Plan
    written: float | None = None
    """When the plan's file was written."""
    snapshot: dict[str, bytes] = field(default_factory=dict, repr=False)
    """A saved plan's copy of the source, by `m-<module key>/<file name>`."""
    stored_state: bytes | None = field(default=None, repr=False)
    refreshed_state: bytes | None = field(default=None, repr=False)
    started: float | None = None
    """When planning began, if tfsift ran it."""
    refreshed: float | None = None
    """When the refresh ran, if this plan reused an earlier one."""
    manifest: bytes = field(default=b"[]", repr=False)
    """The folder of each module in `snapshot`."""
    workspace: str | None = None
    """Known for a saved plan, and for one that tfsift ran. Plan JSON does not name it."""
    is_remote: bool = False
    """It ran on HCP Terraform or Terraform Enterprise."""
    other_workspace: str | None = None
    """The workspace of a remote run, if this root's backend leads to another."""
    authorships: Authorships | None = None
    """Who made its drift, once that was looked up."""

    def is_of(self, source: "Configuration") -> bool:
        """Whether the saved plan was made from exactly these .tf files."""
        modules = ((".".join(call.names), call.module) for call in source.calls)
        return self.snapshot == {
            f"m-{key}/{name}": file.data
            for key, module in modules
            for name, file in zip(module.names, module.sources, strict=True)
        }

    def refuse_changed(self, source: "Configuration", paths: set[Path]) -> None:
        """Refuses to go on if one of `paths` differs from its copy in the saved plan."""
        for call in source.calls if self.snapshot else ():
            for name, file in zip(call.module.names, call.module.sources, strict=True):
                if file.path in paths and self.snapshot.get(f"m-{'.'.join(call.names)}/{name}") != file.data:
                    raise TfsiftError(
                        f"{source.shown(file.path)} has changed since the plan was made.",
                        "Nothing was written. Plan again.",
                    )


def _is_saved_plan(data: bytes) -> bool:
    return data.startswith(_ZIP) or b'"encrypted_data"' in data[:4096]


def read_plan(
    source: str | os.PathLike[str], binary: Callable[[], "Binary"], fetch: Callable[[RemoteRun], LoadedPlan]
) -> LoadedPlan:
    if isinstance(source, str) and not os.path.lexists(source) and (run := run_named(source)):
        return fetch(run)
    if source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise TfsiftError(
                "`-` asks for a plan on standard input, and none is piped in.",
                "Try `terraform show -json tfplan | tfsift -`.",
            )
        name, written, data = "Standard input", None, sys.stdin.buffer.read(LARGEST_PLAN + 1)
    else:
        path = Path(source)
        try:
            status = path.stat()
            refuse_oversize(status.st_size, str(path))
            name, written, data = str(path), status.st_mtime, path.read_bytes()
        except IsADirectoryError:
            raise TfsiftError(
                f"{path} is a folder, not a plan.", f"To plan that root module, run `tfsift -C {path}`."
            ) from None
        except OSError as error:
            raise TfsiftError(f"Cannot read {path}: {os_problem(error)}.", f"Check the path. {MAKE_A_PLAN}") from None
    if run := run_in_saved_plan(data):
        return fetch(run)
    if not _is_saved_plan(data):
        return LoadedPlan(Plan(data, name), written)
    with scratch_folder() as scratch:
        (scratch / "tfplan").write_bytes(data)
        return open_saved(scratch / "tfplan", binary().output("show", "-json", str(scratch / "tfplan")), name)


def run_plan(binary: "Binary", progress: Progress) -> LoadedPlan:
    started = time.time()
    progress(f"{binary.name} plan")
    if backend := backend_that_plans(binary.prepared_data_dir(), binary.env):
        workspace = backend.workspace if backend.is_cloud_block else None
        loaded = LoadedPlan(speculative_plan(binary, backend, progress), workspace=workspace, is_remote=True)
    else:
        loaded = _plan_here(binary, progress)
    if any(option.name in NARROWING for option in binary.options):
        loaded.plan.is_partial = True
    return replace(loaded, started=started)


def _plan_here(binary: "Binary", progress: Progress) -> LoadedPlan:
    with scratch_folder() as scratch:
        path = scratch / "tfplan"
        warnings = binary.plan(path, progress)
        progress(f"{binary.name} show")
        loaded = open_saved(path, binary.output("show", "-json", str(path)), "The plan")
        if binary.out:
            _keep(path, binary.out)
    loaded.plan.warnings = warnings
    return loaded


def _keep(saved: Path, out: Path) -> None:
    try:
        replace_file(Path(os.path.realpath(out)), saved.read_bytes())
    except OSError as error:
        raise TfsiftError(f"Cannot save the plan as {out}: {os_problem(error)}.", "Check the path of -out.") from None


def open_saved(path: Path, shown: bytes, name: str) -> LoadedPlan:
    """Reads a saved plan's archive. `shown` is the output of `show -json` for it."""
    import zipfile

    plan = Plan(shown, name)
    if not zipfile.is_zipfile(path):  # encrypted by OpenTofu
        return LoadedPlan(plan)
    with zipfile.ZipFile(path) as archive:
        files = {member: archive.read(member) for member in archive.namelist()}
    header = read_header(files.get("tfplan", b""))
    if header.is_targeted:
        plan.is_partial = True
    snapshot = {
        member.removeprefix("tfconfig/"): data for member, data in files.items() if member.startswith("tfconfig/m-")
    }
    manifest = files.get("tfconfig/modules.json", b"[]")
    states = files.get("tfstate-prev"), files.get("tfstate")
    return LoadedPlan(plan, None, snapshot, *states, manifest=manifest, workspace=header.workspace)


def local_state(root: Path, workspace: str) -> Path:
    """Where the local backend keeps a workspace's state."""
    return (root if workspace == "default" else root / "terraform.tfstate.d" / workspace) / "terraform.tfstate"
