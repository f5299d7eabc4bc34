"""What a long history adds to `check`: a made-up one, and that of a repository which you name."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.commands import CHECK
from bench.growth import write_shape
from bench.measuring import ROUNDS, TFSIFT, Command, Row, best
from bench.plans import git
from bench.shapes import Shape, busy_source, busy_variable_file
from tfsift.workspace.disk import repository_of

COMMITS = 5_000
BUSY: dict[str, Callable[[int], Shape]] = {"variable file": busy_variable_file, "source file": busy_source}
_COLD: Command = ["sh", "-c", 'export XDG_CACHE_HOME="$PWD/cold" && rm -rf cold "$0/.tfsift" && cd "$0" && exec "$@"']
_WARM: Command = ["sh", "-c", 'export XDG_CACHE_HOME="$PWD/warm" && rm -rf "$0/.tfsift" && cd "$0" && exec "$@"']


def against_two_commits(scratch: Path, file: str) -> Iterator[Row]:
    for count in (COMMITS, 2):
        write_shape(scratch / str(count), BUSY[file](count))
    long, short = best([[*_COLD, str(count), *CHECK] for count in (COMMITS, 2)], scratch)
    yield Row.timed(f"`check` of 200 resources with {COMMITS:,} commits to their {file}, over two", long, short, 2)


def against_a_cold_run(scratch: Path) -> Iterator[Row]:
    write_shape(scratch / "root", busy_source(COMMITS))
    warm, cold = best([[*start, "root", *CHECK] for start in (_WARM, _COLD)], scratch, ROUNDS + 1)
    yield Row.timed(f"`check` with {COMMITS:,} commits to the source file again, over the first time", warm, cold, None)


def against_a_shallow_clone(scratch: Path) -> Iterator[Row]:
    """Both are clones, so nothing is written to the repository itself."""
    root, plan = (Path(os.environ.get(name, "")).resolve() for name in ("BENCH_ROOT", "BENCH_PLAN"))
    top = repository_of(root)
    if not (top and plan.is_file()):
        print("Set BENCH_ROOT to a root module and BENCH_PLAN to its plan JSON to measure `clone`.", file=sys.stderr)
        return
    git(scratch, "clone", "-q", str(top), "whole")
    git(scratch, "clone", "-q", "--depth", "1", top.as_uri(), "shallow")
    check: Command = [TFSIFT, "check", plan, "--format", "json"]
    roots = [scratch / clone / root.relative_to(top) for clone in ("whole", "shallow")]
    whole, shallow = best([[*_COLD, folder, *check] for folder in roots], scratch)
    yield Row.timed(f"`check` of {plan.name} with its whole history, over a shallow clone", whole, shallow, 1.5)
    yield Row("The same, peak memory", whole.megabytes, shallow.megabytes, "MB", None)
