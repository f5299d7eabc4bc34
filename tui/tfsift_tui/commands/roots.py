"""`tfsift roots`: what `--all` would review."""

import sys
from argparse import Namespace

import msgspec

from tfsift_tui.commands.shared import estate_of, say
from tfsift_tui.visible import visible


def run(options: Namespace) -> int:
    estate = estate_of(options)
    reached = estate.reached(options.base) if options.base else None
    roots = [root for root in estate.survey.roots if root.name in estate.projects]
    if options.format == "json":
        matrix = [
            {
                "root": root.name,
                "path": root.folder.relative_to(estate.folder).as_posix(),
                "workspace": root.entry.workspace or None,
                "var_files": root.entry.var_files,
                "data_dir": root.entry.data_dir or None,
                "terragrunt": root.is_unit,
                "reached": None if reached is None else root.name in reached,
            }
            for root in roots
        ]
        sys.stdout.buffer.write(msgspec.json.encode(matrix) + b"\n")  # one line, as a job's output must be
        return 0
    for root in roots:
        note = "" if reached is None else "  reached" if root.name in reached else "  not reached"
        print(visible(root.name + note))
    for folder, why in estate.survey.left_out.items():
        say(f"Left out {folder}: {why}.")
    return 0
