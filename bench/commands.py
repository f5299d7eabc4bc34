"""`check` against its peers, and a wide patch against `terraform fmt`."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from bench.measuring import TFSIFT, Command, Row, best
from bench.plans import large_plan, write_plan, write_repository, write_source

PEERS = ("tofui==2.0.0", "readtheplan==0.4.0")
CHECK: Command = [TFSIFT, "check", "plan.json", "--format", "json"]


def _peers() -> list[Command]:
    home = platformdirs.user_cache_path("tfsift-bench") / "peers"
    if not (home / "bin/readtheplan").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PEERS], check=True)
    return [
        [home / "bin/tofui", "plan.json", "--build-name", "bench"],
        [home / "bin/readtheplan", "analyze", "--format", "json", "plan.json"],
    ]


def against_peers(scratch: Path) -> Iterator[Row]:
    """The peers read only the plan. tfsift also reads its source and the source's history."""
    peers = _peers()
    for changed, targets in ((0.05, (0.3, 0.5)), (1.0, (0.6, 0.8))):
        for instances, target in zip((100, 1), targets, strict=True):
            folder, plan = scratch / "check", large_plan(10_000, changed, varied=True, instances=instances)
            size = write_plan(folder, plan).stat().st_size / 1e6
            write_repository(folder, plan)
            ours, *theirs = best([CHECK, *peers], folder)
            work = f"`check`, {changed:.0%} of 10,000 changed, {10_000 // instances:,} blocks ({size:.0f} MB)"
            yield Row(work, ours.seconds, min(theirs).seconds, "s", target)
            shutil.rmtree(folder)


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
    yield Row(f"a global ignore over {blocks:,} blocks in 200 files", ours.seconds, fmt.seconds, "s", 3)
