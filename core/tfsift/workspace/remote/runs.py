"""Gets the plan of a remote run: of one that is named, or of a speculative one that tfsift starts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from tfsift.errors import TfsiftError
from tfsift.workspace.progress import Progress
from tfsift.workspace.remote.backend import RemoteBackend, remote_backend

if TYPE_CHECKING:
    from tfsift.plan.model import Plan
    from tfsift.workspace.binary import Binary

_ID = r"run-[A-Za-z0-9]+"
_URL = rf"https://([^/\s]+)/\S*?/runs/({_ID})"
_LARGEST_POINTER = 4096


class RemoteRun(NamedTuple):
    id: str
    host: str | None
    """None where only the ID was given."""


class FetchedRun(NamedTuple):
    plan: "Plan"
    workspace: str | None
    """Its value of `terraform.workspace`, if that is known."""
    other_workspace: str | None
    """The run's workspace, if a plan of this root would not run there."""


class _Pointer(msgspec.Struct):
    remote_plan_format: int
    run_id: str
    hostname: str


def run_named(text: str) -> RemoteRun | None:
    """The run that a URL or an ID stands for."""
    if found := re.match(_URL, text):
        return RemoteRun(found[2], found[1])
    return RemoteRun(text, None) if re.fullmatch(_ID, text) else None


def run_in_saved_plan(data: bytes) -> RemoteRun | None:
    """A remote plan's file only points at its run."""
    if len(data) > _LARGEST_POINTER:
        return None
    try:
        pointer = msgspec.json.decode(data, type=_Pointer)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return RemoteRun(pointer.run_id, pointer.hostname) if re.fullmatch(_ID, pointer.run_id) else None


def plan_of_run(run: str, host: str, data_dir: Path, env: Mapping[str, str]) -> FetchedRun:
    from tfsift.workspace.remote.api import Server

    backend = remote_backend(data_dir, env)
    plan, workspace, organization = Server(host, env, backend).plan_of(run)
    is_ours = (
        backend is not None
        and backend.is_on(host)
        and (organization or backend.organization).lower() == backend.organization.lower()
        and (backend.takes_any_workspace or (workspace or backend.workspace).lower() == backend.workspace.lower())
    )
    return FetchedRun(
        plan,
        workspace if backend and backend.is_cloud_block else None,
        None if is_ours else "/".join(filter(None, (host, organization, workspace))),
    )


def backend_that_plans(data_dir: Path, env: Mapping[str, str]) -> RemoteBackend | None:
    """The backend, if it runs the plans itself. Only the server knows a workspace's execution mode."""
    backend = remote_backend(data_dir, env)
    if backend is None or env.get("TF_FORCE_LOCAL_BACKEND"):
        return None
    from tfsift.workspace.remote.api import Server

    return backend if Server(backend.host, env, backend).runs_plans(backend.organization, backend.workspace) else None


def speculative_plan(binary: "Binary", backend: RemoteBackend, progress: Progress) -> "Plan":
    """Runs `plan` with no -out, which makes a run that nobody can apply."""
    from tfsift.workspace.binary import CancelledError
    from tfsift.workspace.remote.api import PlanFailedError, Server

    if binary.out:
        raise TfsiftError(
            f"-out cannot be used: workspace {backend.workspace} plans remotely, where tfsift only starts "
            "speculative runs.",
            f"Run `{binary.name} plan -out FILE` yourself, and pass FILE.",
        )
    runs: list[str] = []

    def on_line(line: str) -> None:
        if not runs and (found := re.search(_URL, line)):
            runs.append(found[2])
            progress(f"waiting for {found[0]}")

    failure = None
    try:
        binary.plan_remotely(on_line)
    except TfsiftError as error:
        if not runs or isinstance(error, CancelledError):
            raise
        failure = error
    if not runs:
        raise TfsiftError(f"`{binary.name} plan` named no remote run.", "Start the run yourself, and pass its URL.")
    try:
        plan = Server(backend.host, binary.env, backend).plan_of(runs[0]).plan
    except PlanFailedError as error:
        raise failure or error from None
    if failure:
        plan.warnings = (f"{runs[0]} failed after its plan, as when a policy or a run task rejects it.",)
    return plan
