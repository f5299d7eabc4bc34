"""What a plan changes, worked out without tfsift."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Changes = dict[str, str | list[str]]


def planned(plan: Mapping[str, Any]) -> Changes:
    """Each address with its action or, for an update, the paths that change. Imports and forgets change nothing."""
    found: Changes = {}
    for resource in plan.get("resource_changes", []):
        change = resource["change"]
        if change["actions"] == ["update"]:
            found[resource["address"]] = [
                path
                for name in sorted(change["before"].keys() - {"tags_all"})
                for path in _differences(name, change["before"][name], change["after"].get(name))
            ]
        elif change["actions"] not in (["no-op"], ["forget"]):
            found[resource["address"]] = "replace" if len(change["actions"]) == 2 else change["actions"][0]
    return found


def printed_totals(text: str) -> dict[str, int]:
    """The counts in the binary's `Plan:` line, such as {"add": 1}. Zeros are left out."""
    line = re.search(r"^Plan: .*", text, re.MULTILINE)
    counts = re.findall(r"(\d+) to (\w+)", line[0]) if line else []
    return {verb: int(count) for count, verb in counts if int(count)}


def _differences(path: str, before: Any, after: Any) -> Iterator[str]:
    """Goes into maps, and into blocks whose number is unchanged: a Kubernetes object is all `metadata` and `spec`."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in sorted(before | after):
            step = f".{key}" if re.search(r"\[\d+\]$", path) else f'["{key}"]'
            yield from _differences(path + step, before.get(key), after.get(key))
    elif _is_blocks(before) and _is_blocks(after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences(f"{path}[{index}]", *pair)
    elif before != after:
        yield path


def _is_blocks(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
