"""Large plans, made by repeating recorded resources through every section."""

import json
import random
import subprocess
from itertools import groupby
from pathlib import Path
from typing import Any

CASES = Path(__file__).resolve().parents[1] / "tests/cases"
_BLOCKS_IN_A_FILE = 50


def _recorded() -> list[dict[str, Any]]:
    """One recorded instance of each type that has tags."""
    by_type: dict[str, dict[str, Any]] = {}
    for file in sorted(CASES.glob("*/plan.json")):
        for resource in json.loads(file.read_text())["resource_changes"]:
            if "tags_all" in (resource["change"]["before"] or {}):
                by_type.setdefault(resource["type"], resource)
    return list(by_type.values())


def _values(template: dict[str, Any], number: int, tags: dict[str, str]) -> dict[str, Any]:
    values = {name: f"{value}-{number}" if name in ("id", "arn") else value for name, value in template.items()}
    return values | {"tags": tags, "tags_all": tags}


def _versions(template: dict[str, Any], number: int, varied: bool, dice: random.Random) -> list[dict[str, Any]]:
    """A changed resource in the state, live and as configured."""
    own = {"Name": f"name-{number}", "Team": "platform", "Service": f"service-{number % 97}"}
    foreign = {f"scan/{dice.randrange(200)}" if varied else "BackupPlan": f"{dice.random():.6f}"}
    wanted = own | {"Team": f"team-{number}"} if varied and dice.random() < 0.3 else own
    return [_values(template, number, tags) for tags in (own, own | foreign, wanted)]


def large_plan(count: int, changed: float, varied: bool, instances: int = 1) -> dict[str, Any]:
    """`changed` is the share of resources that have drifted and that the plan updates. A block has `instances`."""
    dice, recorded = random.Random(count), _recorded()
    templates = recorded if varied else [one for one in recorded if one["type"] == "aws_subnet"]
    planned, prior, changes, drift, configured = [], [], [], [], []
    for number in range(count):
        block = number // instances
        template = templates[block % len(templates)]
        own = {key: template[key] for key in ("mode", "type", "provider_name")}
        head = own = {"address": f"{template['type']}.r{block}", "name": f"r{block}", **own}
        if instances > 1:
            head = own | {"address": f'{own["address"]}["{number}"]', "index": str(number)}
        state, live, config = _versions(template["change"]["before"], number, varied, dice)
        mask = template["change"]["before_sensitive"]
        masks = {"after_unknown": {}, "before_sensitive": mask, "after_sensitive": mask}
        if dice.random() < changed:
            drift.append(head | {"change": {"actions": ["update"], "before": state, "after": live, **masks}})
        else:
            live = config = state
        actions = ["no-op" if live is config else "update"]
        changes.append(head | {"change": {"actions": actions, "before": live, "after": config, **masks}})
        planned.append(head | {"schema_version": 1, "values": config, "sensitive_values": mask})
        prior.append(head | {"schema_version": 1, "values": live, "sensitive_values": mask})
        expressions = {"tags": {"constant_value": config["tags"]}}
        if number % instances == 0:
            expressions = expressions if instances == 1 else {"tags": {"references": ["each.value", "each.key"]}}
            configured.append(own | {"provider_config_key": "aws", "expressions": expressions, "schema_version": 1})
    return {
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "planned_values": {"root_module": {"resources": planned}},
        "resource_drift": drift,
        "resource_changes": changes,
        "prior_state": {"format_version": "1.0", "values": {"root_module": {"resources": prior}}},
        "configuration": {"root_module": {"resources": configured}},
        "complete": True,
        "errored": False,
    }


def write_plan(folder: Path, plan: dict[str, Any]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "plan.json").write_text(json.dumps(plan, separators=(",", ":")))
    return folder / "plan.json"


def _block(instances: list[dict[str, Any]], number: int) -> str:
    """A formatted block with a few of its own arguments. A repeated one has its instances in a map."""
    first, values = instances[0], instances[0]["values"]
    names = [name for name, value in values.items() if isinstance(value, str | int) and name not in ("id", "arn")]
    names = names[number % 3 :][: 3 + number % 4]
    width = max(map(len, names), default=0)
    head = "".join(f"  {name:{width}} = {json.dumps(values[name])}\n" for name in names)
    tags = {key: json.dumps(value) for key, value in values["tags"].items()}
    if "index" in first:
        teams = "".join(f'    "{one["index"]}" = "{one["values"]["tags"]["Team"]}"\n' for one in instances)
        head = f"  for_each = {{\n{teams}  }}\n\n{head}"
        tags = {"Name": '"name-${each.key}"', "Team": "each.value", "Service": '"service-${each.key % 97}"'}
    entries = "".join(f"    {key:7} = {code}\n" for key, code in tags.items())
    return f'resource "{first["type"]}" "{first["name"]}" {{\n{head}\n  tags = {{\n{entries}  }}\n}}\n'


def write_source(
    folder: Path, plan: dict[str, Any], blocks_in_a_file: int = _BLOCKS_IN_A_FILE, applied: bool = False
) -> None:
    """The source under review or, if `applied`, as it was before its edits."""
    resources = plan["planned_values"]["root_module"]["resources"]
    if applied:
        states = {one["address"]: one["change"]["before"] for one in plan["resource_drift"]}
        resources = [one | {"values": states.get(one["address"], one["values"])} for one in resources]
    groups = groupby(resources, key=lambda resource: resource["name"])
    blocks = [_block(list(instances), number) for number, (_, instances) in enumerate(groups)]
    for start in range(0, len(blocks), blocks_in_a_file):
        (folder / f"part{start}.tf").write_text("\n".join(blocks[start : start + blocks_in_a_file]))


def git(folder: Path, *words: str, stdin: bytes | None = None) -> None:
    author = ("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *author, *words], cwd=folder, input=stdin, check=True, capture_output=True)


def commit(number: int, files: dict[str, bytes]) -> bytes:
    """One commit, as `git fast-import` reads it."""
    head = f"commit refs/heads/main\ncommitter bench <bench@example.com> {1_600_000_000 + number * 600} +0000\n"
    changes = (b"M 644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data) for name, data in files.items())
    return f"{head}data 4\nWork\n".encode() + b"".join(changes)


def write_repository(folder: Path, plan: dict[str, Any]) -> None:
    """The source in two commits, of which the second makes the plan's edits."""
    git(folder, "init", "-q")
    for applied in (True, False):
        write_source(folder, plan, applied=applied)
        git(folder, "add", "*.tf")
        git(folder, "commit", "-q", "--allow-empty", "-m", "Work")
