"""The app's first frame against an empty Textual app, and its keys in a large plan against a small one."""

import asyncio
import os
import pty
import shutil
import statistics
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measuring import SOURCES, TFSIFT, Command, Row
from bench.plans import large_plan, write_plan, write_source
from tfsift import Project
from tfsift.session import Session
from tfsift_tui.app.application import SiftApp
from tfsift_tui.app.runtime.inbox import key_event

_SIZE = (160, 50)
_STARTS, _PRESSES = 15, 30
_WORDS = b"From this branch"
_EMPTY_APP = f"""
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static({_WORDS.decode()!r})

Empty().run()
"""


def _seconds_to_first_frame(command: Command, folder: Path, env: dict[str, str]) -> float:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, _SIZE[::-1])
    started, seen = time.perf_counter(), b""
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder, env=env)
    os.close(theirs)
    try:
        while _WORDS not in seen:
            seen += os.read(ours, 1 << 16)
        return time.perf_counter() - started
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def _first_frames(work: str, scratch: Path, env: dict[str, str]) -> Row:
    commands: list[Command] = [[TFSIFT, "demo"], [sys.executable, "-c", _EMPTY_APP]]
    env = {**os.environ, "TERM": "xterm-256color", "TMPDIR": str(scratch), **env}
    runs = [[_seconds_to_first_frame(command, scratch, env) for command in commands] for _ in range(_STARTS)]
    ours, empty = map(min, zip(*runs, strict=True))
    return Row(work, ours, empty, "s", 1.5)


def first_frame(scratch: Path) -> Iterator[Row]:
    yield _first_frames("first frame with the demo's tree", scratch, {})
    site = scratch / "site"
    for source in SOURCES:
        shutil.copytree(source, site, dirs_exist_ok=True)
    for path in site.rglob("*"):
        path.chmod(0o555)
    env = {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1", "XDG_CACHE_HOME": os.devnull}
    yield _first_frames("the same, read-only and with no cache", scratch, env)


async def _milliseconds_a_key(app: SiftApp) -> dict[str, float]:
    async with app.run_test(size=_SIZE) as pilot:

        async def press(key: str) -> float:
            await app.settled()
            started = time.perf_counter()
            app.inbox.put(key_event(key))
            while not app.inbox.is_idle:
                await asyncio.sleep(0)
            await pilot.pause(0)
            return (time.perf_counter() - started) * 1000

        for key in ("+", "home", "j", "j"):
            await press(key)
        moves, marks = zip(*[(await press("j"), await press("i")) for _ in range(_PRESSES)], strict=True)
        if len(app.session.current.offers) != _PRESSES:
            raise SystemExit("The keys made no marks, so their times mean nothing.")
        for key in ("home", "j"):
            await press(key)
        folds = [await press("enter") for _ in range(_PRESSES)]
    return {"cursor move": statistics.median(moves), "fold": statistics.median(folds), "mark": statistics.median(marks)}


def keys(scratch: Path) -> Iterator[Row]:
    times = []
    for count in (100, 100_000):
        folder, plan = scratch / str(count), large_plan(count, 1.0, varied=False)
        write_plan(folder, plan)
        write_source(folder, plan)
        del plan
        times.append(asyncio.run(_milliseconds_a_key(SiftApp(Session(Project(folder), folder / "plan.json")))))
    small, large = times
    yield from (Row(f"a {key} among 100,000 rows", large[key], small[key], "ms", 2) for key in small)
