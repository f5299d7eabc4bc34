"""Prints the table. Name some of its parts to run only those."""

import compileall
import sys
import tempfile
from pathlib import Path

from bench import app, commands, growth, history, planning, roots
from bench.measuring import SOURCES

PARTS = {
    "check": commands.against_peers,
    "growth": growth.along_each_axis,
    "history": history.against_none,
    "keys": app.keys,
    "patch": commands.wide_patch,
    "planning": planning.against_the_binary,
    "roots": roots.reviewing,
    "jobs": roots.planning,
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"No part {unknown.pop()}: choose from {', '.join(PARTS)}.")
for source in SOURCES:  # as an installed package would be
    compileall.compile_dir(source, quiet=1)
print("| Work | tfsift | Baseline | Ratio | Target |\n|---|---|---|---|---|")
for name in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory(prefix="tfsift-bench-") as scratch:
        for row in PARTS[name](Path(scratch)):
            print(row, flush=True)
