"""What reading a long history adds to `check`."""

import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.commands import CHECK
from bench.measuring import Row, best
from bench.plans import git, large_plan, write_plan, write_source

_COMMITS, _FILES, _ROOTS, _RESOURCES, _ROWS = 10_000, 2_000, 100, 500, 50


def commit(number: int, files: dict[str, bytes]) -> bytes:
    head = f"commit refs/heads/main\ncommitter bench <bench@example.com> {1_600_000_000 + number * 600} +0000\n"
    changes = (b"M 644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data) for name, data in files.items())
    return f"{head}data 4\nWork\n".encode() + b"".join(changes)


def write_history(top: Path) -> Path:
    """Each commit edits one file of one root. Half of the rows were edited last, and half never."""
    dice, root, per_root = random.Random(1), top / "roots/r0", _FILES // _ROOTS
    plan = large_plan(_RESOURCES, 0, varied=True)
    rows = dice.sample(plan["resource_changes"], _ROWS)
    for row in rows:
        before = row["change"]["before"]
        row["change"] |= {"actions": ["update"], "before": before | {"tags": before["tags"] | {"Team": "earlier"}}}
    write_plan(root, plan)
    write_source(root, plan, _RESOURCES // per_root)
    own = {file.name: file.read_bytes() for file in root.glob("*.tf")}
    today = {f"roots/r{number}/{name}": data for number in range(_ROOTS) for name, data in own.items()}
    files, names = dict(today), list(today)
    for row in rows[::2]:
        line = f'"{row["change"]["after"]["tags"]["Name"]}"\n    Team    = '.encode()
        files |= {name: files[name].replace(line + b'"platform"', line + b'"earlier"') for name in names[:per_root]}
    commits = [commit(0, files)]
    for number in range(1, _COMMITS - 1):
        name = dice.choice(names)
        commits.append(
            commit(number, {name: files[name] + b"\nlocals {\n  n%d = %d\n}\n" % (names.index(name), number)})
        )
    commits.append(commit(_COMMITS, {name: today[name] for name in names[:per_root]}))
    git(top, "init", "-q", "-b", "main")
    git(top, "fast-import", "--quiet", stdin=b"".join(commits))
    git(top, "reset", "-q", "--hard")
    return root


def against_none(scratch: Path) -> Iterator[Row]:
    root = write_history(scratch / "with")
    shutil.copytree(root, scratch / "without")
    cold = ["sh", "-c", 'cd "$0" && rm -rf .tfsift && exec "$@"']
    ours, bare = best([[*cold, root, *CHECK], [*cold, scratch / "without", *CHECK]], scratch)
    work = f"`check` of {_ROWS} rows, with {_COMMITS:,} commits of {_FILES:,} files and no cache"
    yield Row(work, ours.seconds, bare.seconds, "s", 1.5)
