"""`check` against its peers, a patch with an empty cache, and a wide patch against `terraform fmt`."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from bench.measuring import ROUNDS, TFSIFT, Command, Cost, Row, best
from bench.plans import large_plan, write_plan, write_repository, write_source

PEERS = ("tofui==2.0.0", "readtheplan==0.4.0")
CHECK: Command = [TFSIFT, "check", "plan.json", "--format", "json"]
_JQ: Command = ["jq", "-r", '.resource_changes[] | select(.change.actions != ["no-op"]) | .address', "plan.json"]


def _peers() -> list[Command]:
    home = platformdirs.user_cache_path("tfsift-bench") / "peers"
    if not (home / "bin/readtheplan").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PEERS], check=True)
    return [
        [home / "bin/tofui", "plan.json", "--build-name", "bench"],
        [home / "bin/readtheplan", "analyze", "--format", "json", "plan.json"],
    ]


def against_peers(scratch: Path, changed: float, blocks: int, target: float) -> Iterator[Row]:
    """The peers read only the plan. tfsift also reads its source and, unless that is one block, its history."""
    plan = large_plan(10_000, changed, varied=True, instances=10_000 // blocks)
    size = write_plan(scratch, plan).stat().st_size / 1e6
    if blocks == 1:
        write_source(scratch, plan)
    else:
        write_repository(scratch, plan)
    if not shutil.which("jq"):
        raise SystemExit("This row needs jq on PATH.")
    ours, native, *theirs = best([CHECK, _JQ, *_peers()], scratch)
    source = "one block in no repository" if blocks == 1 else f"{blocks:,} blocks"
    work = f"`check`, {changed:.0%} of 10,000 changed, {source} ({size:.0f} MB), over the fastest peer"
    yield Row.timed(work, ours, Cost(*map(min, zip(*theirs, strict=True))), target)
    yield Row.timed("The same, over `jq`", ours, native, None)


def empty_cache(scratch: Path) -> Iterator[Row]:
    """The patch edits blocks, so their syntax is checked."""
    plan = large_plan(20, 1.0, varied=False)
    write_plan(scratch, plan)
    write_repository(scratch, plan)
    mark = ["--ignore-here", plan["resource_changes"][0]["address"], 'tags["BackupPlan"]']
    patch: Command = [TFSIFT, "patch", "plan.json", *mark, "-o", "out.patch"]
    fresh = [
        "sh",
        "-c",
        'rm -rf .tfsift "$0" && XDG_CACHE_HOME="$PWD/$1" && export XDG_CACHE_HOME && shift && exec "$@"',
    ]
    cold, warm = best([[*fresh, "cold", "cold", *patch], [*fresh, "cold", "warm", *patch]], scratch, ROUNDS + 1)
    yield Row.timed("A patch with an empty cache, over a warm one", cold, warm, 1.3)
    write: Command = ["sh", "-c", 'git checkout -q . && exec "$@"', "-", TFSIFT, "patch", "plan.json", *mark, "--write"]
    cold, warm = best([[*fresh, "cold", "cold", *write], [*fresh, "cold", "warm", *write]], scratch, ROUNDS + 1)
    yield Row.timed("The same, written to the source with no proof", cold, warm, 1.3)


def wide_patch(scratch: Path) -> Iterator[Row]:
    """A tag that one block sets on purpose, so that the other thousand each need ignore_changes."""
    lab = platformdirs.user_cache_path("tfsift-lab") / "tools/bin/terraform"
    terraform = str(lab) if lab.exists() else shutil.which("terraform") or shutil.which("tofu")
    if terraform is None:
        print("No terraform or tofu on PATH: the wide patch is not measured.", file=sys.stderr)
        return
    folder, plan = scratch / "patch", large_plan(1_001, 1.0, varied=False)
    setter = plan["resource_changes"][-1]["change"]
    setter["after"] = setter["before"]
    setter["actions"] = ["no-op"]
    write_plan(folder, plan)
    write_source(folder, plan, blocks_in_a_file=5)
    mark = ["--ignore-globally", plan["resource_changes"][0]["address"], 'tags["BackupPlan"]']
    ours, fmt = best([[TFSIFT, "patch", "plan.json", *mark, "-o", "out.patch"], [terraform, "fmt", "-check"]], folder)
    blocks = (folder / "out.patch").read_text().count("ignore_changes")
    yield Row.timed(f"A global ignore of {blocks:,} blocks in 200 files, over `terraform fmt`", ours, fmt, 3)
