"""Prints the table. Name rows, or the starts of their names, to run only those."""

import compileall
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import app, commands, growth, history, planning, roots
from bench.measuring import SOURCES, Row
from bench.shapes import AXES

ROWS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "check-few": partial(commands.against_peers, changed=0.05, blocks=10_000, target=0.5),
    "check-all": partial(commands.against_peers, changed=1.0, blocks=10_000, target=0.7),
    "check-one-block": partial(commands.against_peers, changed=1.0, blocks=1, target=0.6),
    "history-variables": partial(history.against_two_commits, file="variable file"),
    "history-source": partial(history.against_two_commits, file="source file"),
    "history-warm": history.against_a_cold_run,
    "clone": history.against_a_shallow_clone,
    "empty-cache": commands.empty_cache,
    "global-ignore": commands.wide_patch,
    **{
        f"growth-{make.__name__}".replace("_", "-"): partial(growth.along, axis=axis)
        for axis, (make, _) in AXES.items()
    },
    "keys": app.keys,
    "planning": planning.against_the_binary,
    "roots": roots.reviewing,
    "jobs": roots.planning,
}

wanted = tuple(sys.argv[1:]) or ("",)
for start in wanted:
    if not any(name.startswith(start) for name in ROWS):
        sys.exit(f"No row {start}: choose from {', '.join(ROWS)}.")
for source in SOURCES:  # as an installed package would be
    compileall.compile_dir(source, quiet=1)
print("| Name | Work | Wall time or memory | CPU time | Target |\n|---|---|---|---|---|")
for name, measure in ROWS.items():
    if name.startswith(wanted):
        with tempfile.TemporaryDirectory(prefix="tfsift-bench-") as scratch:
            for row in measure(Path(scratch)):
                print(f"| `{name}` {row}", flush=True)
