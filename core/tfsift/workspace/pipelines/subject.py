"""What a report is about. It is worked out before anything can fail, so that a failure finds the earlier report."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tfsift.errors import TfsiftError
from tfsift.workspace.arguments import plan_options, values_of
from tfsift.workspace.disk import repository_of
from tfsift.workspace.remote.backend import selected_workspace


def root_path(folder: str) -> str:
    """The path from the top of the repository."""
    root = Path(os.path.realpath(folder))
    return Path(os.path.relpath(root, repository_of(root) or Path.cwd())).as_posix()


def _state_names(folder: str, plan_arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[str]:
    with suppress(TfsiftError, OSError):  # the check says what is wrong
        workspace = selected_workspace(Path(folder, env.get("TF_DATA_DIR") or ".terraform"), env)
        if workspace != "default":
            yield workspace
        for name in values_of(plan_options(plan_arguments, env), "var-file"):
            # One that a job makes in a scratch folder has a new path in every run.
            if not Path(name).is_absolute():
                yield name


def subject_of(
    folder: str, is_all: bool, label: str | None, plan_arguments: Sequence[str], env: Mapping[str, str]
) -> str:
    """The root's path, with what tells its states apart: `envs/app (prod, eu.tfvars)`. Empty for a plain top folder."""
    details = ["all roots"] if is_all else []
    details += [label] if label else _state_names(folder, plan_arguments, env)
    path = root_path(folder)
    if path == ".":
        return ", ".join(details)
    return f"{path} ({', '.join(details)})" if details else path
