"""The app's keys in a large plan against a small one."""

import asyncio
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measuring import Row
from bench.plans import large_plan, write_plan, write_source
from tfsift import Project
from tfsift.session import Session
from tfsift_tui.app.application import SiftApp
from tfsift_tui.app.runtime.inbox import key_event

_SIZE = (160, 50)
_PRESSES = 30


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
        ticks = [await press("d") for _ in range(_PRESSES)]
        for key in ("home", "j"):
            await press(key)
        folds = [await press("enter") for _ in range(_PRESSES)]
    times = {"cursor move": moves, "fold": folds, "mark": marks, "tick": ticks}
    return {key: statistics.median(each) for key, each in times.items()}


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
