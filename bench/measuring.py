"""Times whole processes, and holds one line of the table."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
SOURCES = [Path(__file__).resolve().parents[1] / name for name in ("core", "tui")]
TFSIFT = Path(sys.executable).with_name("tfsift")

# A child starts with its parent's peak memory, so a small process does the launching.
_LAUNCHER = """
import json, os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
cpu = usage.ru_utime + usage.ru_stime
print(json.dumps([os.waitstatus_to_exitcode(status), time.perf_counter() - started, cpu, megabytes]))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """With the processes that it started, such as git."""
    megabytes: float


class Row(NamedTuple):
    work: str
    ours: float
    baseline: float
    unit: str
    target: float | None
    cpu_seconds: tuple[float, float] | None = None

    @classmethod
    def timed(cls, work: str, ours: Cost, baseline: Cost, target: float | None) -> "Row":
        return cls(work, ours.seconds, baseline.seconds, "s", target, (ours.cpu_seconds, baseline.cpu_seconds))

    def __str__(self) -> str:
        is_met = self.target is not None and self.ours / self.baseline <= self.target
        verdict = "–" if self.target is None else f"{self.target:g}, {'met' if is_met else 'missed'}"
        cpu = _compared(*self.cpu_seconds, "s") if self.cpu_seconds else "–"
        return f"| {self.work} | {_compared(self.ours, self.baseline, self.unit)} | {cpu} | {verdict} |"


def _compared(ours: float, baseline: float, unit: str) -> str:
    return f"{ours:.2f} / {baseline:.2f} {unit} = {ours / baseline:.2f}"


def _once(command: Command, folder: Path) -> Cost:
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command], cwd=folder, capture_output=True, check=True
    )
    status, *cost = json.loads(done.stdout)
    if status not in (0, 2):
        raise SystemExit(f"{' '.join(map(str, command))} exited {status} in {folder}")
    return Cost(*cost)


def best(commands: Sequence[Command], folder: Path, rounds: int = ROUNDS) -> list[Cost]:
    """The least cost of each. They take turns, so that a busy moment costs all of them."""
    runs = [[_once(command, folder) for command in commands] for _ in range(rounds)]
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*runs, strict=True)]
