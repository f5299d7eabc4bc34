"""Makes one real edit in a noisy stage, and finds out whether tfsift lets it pass or swallows it."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from tests.live.mutation.noises import Edit, Noise
from tests.live.mutation.places import PLACES, configuration
from tests.live.stage import Stage
from tests.live.tools import Failed

UNKNOWN = object()
_OUTSIDE = """\
from boto3 import client as aws
from other_owner import add_project_metadata, kubectl

def act():
    for place in {places}:
        {statement}
"""


def source(noise: Noise, edited: dict[str, Any] | None = None, place: str | None = None) -> dict[str, str]:
    values = {name: noise.slots | (edited if edited and name == place else {}) for name in PLACES}
    return configuration(f'provider "{noise.provider}" {{}}\n', noise.block, values)


def noisy_stage(noise: Noise) -> Stage:
    outside = _OUTSIDE.format(places=PLACES, statement=noise.outside)
    spec = f"kubernetes = {json.dumps(noise.provider == 'kubernetes')}"
    return Stage(source(noise) | {"outside.py": outside, "case.toml": spec})


def faults(stage: Stage, noise: Noise, edit: Edit, place: str, dice: Random) -> Iterator[str]:
    """The edit is planned once, and reviewed uncommitted, committed and in a shallow clone."""
    stage.reset()
    new = edit.change(noise.slots[edit.slot], dice)
    print(f"{edit.slot} goes from {noise.slots[edit.slot]} to {new}")
    for name, text in source(noise, {edit.slot: new}, place).items():
        (stage.root / name).write_text(text)
    address, plan = f"{noise.edited_type}.{place}", stage.plan()
    before, wanted = values_at(plan, address, edit.path)
    if before == wanted:
        raise Failed(f"The plan does not show the edit of {address} {edit.path}.")
    plan_file = stage.scratch / "edited.json"
    plan_file.write_text(json.dumps(plan))

    patches: dict[str, list[str]] = {}
    for remedy_context, folder in _remedy_contexts(stage):
        status, rows = gate(stage, plan_file, folder)
        if status != 2:
            yield f"{remedy_context}: `check --allow-noise` passes"
        elif not any(_shows(row, address, edit.path) for row in rows):
            yield f"{remedy_context}: the edit has no row but noise"
        patch = stage.tfsift("patch", plan_file, "-C", folder, "--suggested")
        patches.setdefault(patch, []).append(remedy_context)

    for patch, remedy_contexts in patches.items():
        if patch and not _survives(stage, patch, address, edit.path, wanted):
            yield f"{', '.join(remedy_contexts)}: `--suggested` swallows the edit:\n{patch}"


def values_at(plan: dict[str, Any], address: str, path: str) -> tuple[Any, Any]:
    """The value before and after. It is None where absent, and UNKNOWN inside anything unknown."""
    change = next(resource["change"] for resource in plan["resource_changes"] if resource["address"] == address)
    before, after, unknown = change["before"], change["after"], change["after_unknown"]
    for key, index, name in re.findall(r'\["(.*?)"\]|\[(\d+)\]|(\w+)', path):
        step = int(index) if index else key or name
        before, after = _child(before, step), _child(after, step)
        unknown = unknown is True or _child(unknown, step)
    return before, UNKNOWN if unknown is True else after


def _child(value: Any, step: str | int) -> Any:
    if not value:
        return None
    return value[step] if isinstance(step, int) else value.get(step)


def _remedy_contexts(stage: Stage) -> Iterator[tuple[str, Path]]:
    yield "uncommitted", stage.root
    shutil.rmtree(stage.root / ".tfsift", ignore_errors=True)
    stage.commit("Edited")
    yield "committed", stage.root
    clone = stage.scratch / "shallow"
    shutil.rmtree(clone, ignore_errors=True)
    stage.run("git", "clone", "-q", "--depth=1", stage.root.as_uri(), clone)
    stage.run("cp", "-a", ".terraform", ".terraform.lock.hcl", clone)
    yield "shallow", clone


def gate(stage: Stage, plan_file: Path, folder: Path) -> tuple[int, list[dict[str, Any]]]:
    done = stage.attempt("tfsift", "check", plan_file, "-C", folder, "--allow-noise", "--format", "json", ok=(0, 2))
    return done.returncode, json.loads(done.stdout)["changes"]


def _shows(row: dict[str, Any], address: str, path: str) -> bool:
    return row["address"] == address and path.startswith(row["path"] or "") and row["verdict"] != "noise"


def _survives(stage: Stage, patch: str, address: str, path: str, wanted: Any) -> bool:
    file = stage.scratch / "suggested.patch"
    file.write_text(patch)
    stage.run("git", "apply", file)
    before, after = values_at(stage.plan(), address, path)
    stage.run("git", "apply", "--reverse", file)
    return before != after and wanted in (after, UNKNOWN)
