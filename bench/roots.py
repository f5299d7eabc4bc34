"""Many roots over one module: reviewing their plans, and planning them."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from bench.measuring import TFSIFT, Command, Row, best
from tests.live.stage import Stage

RESOURCES, PLANNED, JOBS = 100, 6, 2
_ROOT = 'provider "aws" {{\n}}\n\nmodule "app" {{\n  source = "../../modules/app"\n  env    = "{name}"\n}}\n'
_BLOCK = 'resource "aws_sns_topic" "t{number}" {{\n  name = "${{var.env}}-{number}"\n}}\n'


def _source(names: list[str], resources: int) -> dict[str, str]:
    module = "\n".join(['variable "env" {}\n', *(_BLOCK.format(number=number) for number in range(resources))])
    return {"modules/app/main.tf": module, **{f"envs/{name}/main.tf": _ROOT.format(name=name) for name in names}}


def _entry(number: int, action: str, before: object, after: object) -> dict[str, object]:
    names = {"address": f"module.app.aws_sns_topic.t{number}", "module_address": "module.app", "name": f"t{number}"}
    change = {"actions": [action], "before": before, "after": after}
    return {**names, "mode": "managed", "type": "aws_sns_topic", "change": change}


def _plan(name: str) -> str:
    """One resource in ten has a foreign tag."""
    changes, drift = [], []
    for number in range(RESOURCES):
        own, live = (
            {"id": f"{name}-{number}", "name": f"{name}-{number}", "tags": tags, "tags_all": tags}
            for tags in (dict[str, str](), {"BackupPlan": "daily"})
        )
        changes.append(_entry(number, "no-op", own, own) if number % 10 else _entry(number, "update", live, own))
        drift += [] if number % 10 else [_entry(number, "update", own, live)]
    return json.dumps({"format_version": "1.2", "resource_changes": changes, "resource_drift": drift})


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def reviewing(folder: Path) -> Iterator[Row]:
    commands: list[Command] = []
    for count in (200, 20):
        names, top = [f"e{number}" for number in range(count)], folder / str(count)
        _write(top / "repo", _source(names, RESOURCES))
        _write(top / "plans", {f"envs/{name}/plan.json": _plan(name) for name in names})
        commands.append([TFSIFT, "check", "--all", "-C", top / "repo", "--plans", top / "plans"])
    many, few = best(commands, folder)
    yield Row.timed("`check --all --plans`, 200 roots over 20", many, few, 12)
    yield Row("the same, peak memory", many.megabytes, few.megabytes, "MB", 12)


def planning(_: Path) -> Iterator[Row]:
    names = [f"e{number}" for number in range(PLANNED)]
    files = {**_source(names, 20), "case.toml": f"roots = {[f'envs/{name}' for name in names]}"}
    one = "terraform -chdir=envs/{} plan -lock=false -out=tfplan && terraform -chdir=envs/{} show -json tfplan"
    with Stage(files, apply=False) as stage, mock.patch.dict(os.environ, stage.env, clear=True):
        bare = ["sh", "-c", f"ls envs | xargs -P {JOBS} -I {{}} sh -c '{one}'"]
        check: Command = [TFSIFT, "check", "--all", "--jobs", str(JOBS)]
        ours, theirs = best([check, bare], stage.root)
    yield Row.timed(f"`check --all`, planning {PLANNED} roots, {JOBS} at once", ours, theirs, 1.2)
