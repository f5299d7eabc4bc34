"""Ten times the size along each axis: the command whose time grows most, and the one whose memory does."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.commands import CHECK
from bench.measuring import TFSIFT, Command, Cost, Row, best
from bench.plans import commit, git, write_plan
from bench.shapes import AXES, Shape
from tfsift.workspace.store import SavedMark, Store

FACTOR, TARGET = 10, 12
_FIRST_FRAME = """
import asyncio, pathlib
from tfsift import Project
from tfsift.session import Session
from tfsift_tui.app.application import SiftApp

async def first_frame(app):
    async with app.run_test(size=(160, 50)) as pilot:
        await app.settled()
        await pilot.pause()
        assert app.session.current.reviews

asyncio.run(first_frame(SiftApp(Session(Project(pathlib.Path.cwd()), pathlib.Path("plan.json")))))
"""
COMMANDS: dict[str, Command] = {
    "`check` as JSON": CHECK,
    "`check` as text": [TFSIFT, "check", "plan.json"],
    "`patch --suggested`": [TFSIFT, "patch", "plan.json", "--suggested"],
    "the app": [sys.executable, "-c", _FIRST_FRAME],
}


def write_shape(folder: Path, shape: Shape) -> None:
    plan = {"format_version": "1.2", "terraform_version": "1.15.5", "complete": True, "errored": False}
    write_plan(folder, plan | {"resource_changes": shape.changes, "resource_drift": shape.drift})
    revisions = [*((files, "old") for files in (shape.files, *shape.between)), (shape.files, "new")]
    stream = (
        commit(number, {name: text.replace("EDITED", word).encode() for name, text in files.items()})
        for number, (files, word) in enumerate(revisions)
    )
    git(folder, "init", "-q", "-b", "main")
    git(folder, "fast-import", "--quiet", stdin=b"".join(stream))
    git(folder, "reset", "-q", "--hard")
    if shape.marks:
        Store(folder, "default", []).change_marks(map(SavedMark, shape.marks), ())


def _costs(folder: Path, shape: Shape, rounds: int) -> dict[str, Cost]:
    write_shape(folder, shape)
    commands = dict(COMMANDS)
    if shape.marks:
        commands["`patch`"] = [TFSIFT, "patch", "plan.json"]
    costs = dict(zip(commands, best(list(commands.values()), folder, rounds), strict=True))
    shutil.rmtree(folder)
    return costs


def _worst(work: str, small: dict[str, Cost], large: dict[str, Cost]) -> Row:
    slower = max(small, key=lambda name: large[name].seconds / small[name].seconds)
    bigger = max(small, key=lambda name: large[name].megabytes / small[name].megabytes)
    time = Row.timed(f"{work}: {slower}", large[slower], small[slower], TARGET)
    memory = Row(f"{work}: the memory of {bigger}", large[bigger].megabytes, small[bigger].megabytes, "MB", TARGET)
    return max(time, memory, key=lambda row: row.ours / row.baseline)


def along(scratch: Path, axis: str) -> Iterator[Row]:
    make, size = AXES[axis]
    small, large = (_costs(scratch / "root", make(count), rounds=1) for count in (size, size * FACTOR))
    yield _worst(f"{size * FACTOR:,} {axis} over {size:,}", small, large)
