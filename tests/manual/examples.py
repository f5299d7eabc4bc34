"""Lays out an example of docs/examples, and takes a page's steps in it."""

import asyncio
import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

from tests.app.driving import using
from tests.builders import write_files
from tests.manual.pages import TOP, Step
from tfsift_tui.app.application import SiftApp
from tfsift_tui.arguments import parse
from tfsift_tui.commands.shared import session_of
from tfsift_tui.demo.scratch import demo_session

EXAMPLES, RECORDINGS = TOP / "docs/examples", Path(__file__).parent / "recordings"
_COMMITS = ("main", "2025-01-14", "applied"), ("main", "2025-02-20", "base"), ("change", "2025-03-11", "config")
_IGNORED = ".terraform*\n.terragrunt*\n*.tfstate*\n/plans\n"
_OWN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def _copy(source: Path, target: Path) -> None:
    if source.exists():  # with new times, or git would miss an edit that keeps the size
        shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)


def lay_out(example: str, root: Path) -> None:
    """The repository that the live stage makes of a case, but with the same commit IDs every time."""
    source = EXAMPLES / example
    subjects = tomllib.loads((source / "case.toml").read_text()).get("commits", {})
    _copy(source / "config", root)
    _copy(RECORDINGS / example / "plans", root / "plans")
    (root / ".gitignore").write_text(_IGNORED)
    for branch, date, folder in _COMMITS:
        _copy(source / folder, root)
        stamp = {"NAME": "platform-team", "EMAIL": "platform@example.com", "DATE": f"{date}T12:00:00Z"}
        env = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in stamp.items()}
        subject = shlex.quote(subjects.get(folder, "Tidy up"))
        script = f"git init -q && git checkout -qB {branch} && git add -A && git commit -q --allow-empty -m {subject}"
        subprocess.run(script, shell=True, cwd=root, env={"PATH": os.environ["PATH"]} | _OWN_GIT | env, check=True)


def with_programs(example: str, folder: Path, env: dict[str, str]) -> dict[str, str]:
    """The environment with this checkout's `tfsift`, and the stand-in as `terraform`."""
    programs = {"tfsift": "-m tfsift_tui", "terraform": f'-IS "{Path(__file__).with_name("stand_in.py")}"'}
    for name, words in programs.items():
        write_files(folder, {name: f'#!/bin/sh\nexec "{sys.executable}" {words} "$@"\n'})
        (folder / name).chmod(0o755)
    own = {"PATH": f"{folder}:{env['PATH']}", "TFSIFT_BINARY": "terraform", "RECORDINGS": str(RECORDINGS / example)}
    return env | _OWN_GIT | own


def take(steps: list[Step], root: Path, env: dict[str, str], patience: float = 60) -> list[tuple[Step, str]]:
    """What each command printed, and each screen."""
    with mock.patch.dict(os.environ, env, clear=True), contextlib.chdir(root):
        return asyncio.run(_take(steps, patience))


async def _take(steps: list[Step], patience: float) -> list[tuple[Step, str]]:
    printed, status = [], 0
    async with contextlib.AsyncExitStack() as opened:
        for step in steps:
            if step.screen is None:
                script = f"exec 2>&1; (exit {status}); {step.command}"  # so that `echo $?` tells
                done = subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
                status = done.returncode
                printed.append((step, done.stdout.decode()))
                continue
            if "open" in step.screen:
                await opened.aclose()
                options = parse(shlex.split(step.screen["open"])[1:])
                session = opened.enter_context(demo_session()) if options.command == "demo" else session_of(options)
                size = tuple(map(int, step.screen.get("size", "80x24").split("x")))
                user = await opened.enter_async_context(using(SiftApp(session, watch=options.command == "watch"), size))
            await user.press(*step.screen.get("press", "").split())
            with contextlib.suppress(AssertionError):
                await user.until(lambda: step.fits(user.screen), patience)  # noqa: B023
            printed.append((step, user.screen))
    return printed
