"""`tfsift roots`: what `--all` would review."""

import sys
from argparse import Namespace

import msgspec

from tfsift_tui.commands.shared import all_roots, say
from tfsift_tui.visible import visible


def _say_left_out(left_out: dict[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for folder, why in left_out.items():
        by_reason.setdefault(why, []).append(folder)
    for why, folders in by_reason.items():
        say(f"Left out {', '.join(folders)}: {why}.")


def run(options: Namespace) -> int:
    found = all_roots(options)
    assert found.search
    _say_left_out(found.search.left_out)
    reached = found.reached(options.base) if options.base else None
    roots = [root for root in found.search.roots if root.name in found.projects]
    if options.format == "json":
        matrix = [
            {
                "root": root.name,
                "path": root.folder.relative_to(found.folder).as_posix(),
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
        note = ""
        if reached is not None:
            note = "  reached" if root.name in reached else "  not reached"
        print(visible(root.name + note))
    for root in roots:
        if len(files := root.unlisted_variable_files) > 1:
            say(
                f"{root.name} has {len(files)} variable files, such as {files[0]}. "
                "If each is a deployment, give each a [[root]] with `var_files` in .tfsift.toml."
            )
    return 0
