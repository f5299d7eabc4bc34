"""The command line of the simulator's Terraform. It answers inside this process, since starting one costs too much."""

import contextlib
import io
import json
import os
import subprocess
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from tests.simulator.terraform.modules import TerraformError
from tests.simulator.terraform.planning import Run, state_file, workspace_of
from tests.simulator.terraform.provider import MemoryCloud


class _Ended:
    """A process that has ended, as `Popen` shows one."""

    def __init__(self, returncode: int, stdout: bytes) -> None:
        self.returncode = returncode
        self.stdin, self.stdout, self.stderr = io.BytesIO(), io.BytesIO(stdout), io.BytesIO()

    def poll(self) -> int:
        return self.returncode

    wait = poll


@contextlib.contextmanager
def standing_in(program: Path, cloud: MemoryCloud) -> Iterator[None]:
    """Meanwhile, starting `program` runs the simulator's Terraform."""

    class Popen(subprocess.Popen[bytes]):
        def __new__(cls, command: Sequence[Any], *_: Any, **options: Any) -> Any:
            if command[0] != str(program):
                return super().__new__(cls)
            try:
                return _Ended(0, run(cloud, Path(options["cwd"]), list(command[1:]), options["env"]))
            except TerraformError as error:
                event = {"type": "diagnostic", "@level": "error", "diagnostic": {"summary": str(error)}}
                return _Ended(1, json.dumps(event).encode())

    with mock.patch("subprocess.Popen", Popen):
        yield


def run(cloud: MemoryCloud, folder: Path, words: list[str], env: Mapping[str, str]) -> bytes:
    match [word for word in words if not word.startswith("-")]:
        case ["init"] | ["get"]:
            return b""
        case ["apply"]:
            Run(folder, words, env, cloud, is_apply=True).apply(is_refresh_only="-refresh-only" in words)
            return b""
        case ["plan"]:
            out = next(word for word in words if word.startswith("-out="))
            _save(Run(folder, words, env, cloud, is_apply=False), folder, folder / out.removeprefix("-out="))
            return b""
        case ["show", saved]:
            with zipfile.ZipFile(folder / saved) as archive:
                return archive.read("tfplan")
        case ["state", "pull"]:
            file = state_file(folder, workspace_of(folder, env))
            return file.read_bytes() if file.exists() else b""
        case ["workspace", "list"]:
            names = ["default", *sorted(path.name for path in folder.glob("terraform.tfstate.d/*"))]
            current = workspace_of(folder, env)
            return "".join(f"{'*' if name == current else ' '} {name}\n" for name in names).encode()
    raise NotImplementedError(f"The simulator's Terraform has no command {words}.")


def _save(run: Run, folder: Path, path: Path) -> None:
    """A saved plan has the real one's members, but its `tfplan` is the plan's JSON."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("tfplan", json.dumps(run.plan()))
        archive.writestr("tfstate", run.state_text(run.prior))
        archive.writestr("tfstate-prev", run.state_text(run.stored))
        modules = [
            {"Key": key, "Dir": os.path.relpath(scope.module.folder, folder)} for key, scope in run.scopes.items()
        ]
        archive.writestr("tfconfig/modules.json", json.dumps(modules))
        for key, scope in run.scopes.items():
            for name, text in scope.module.files.items():
                archive.writestr(f"tfconfig/m-{key}/{name}", text)
