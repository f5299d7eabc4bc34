"""The cloud, held in memory, and a provider that reads, plans and writes its objects as the real ones do."""

import json
from collections.abc import Iterable
from typing import Any

from tests.simulator.scenario import KINDS, Kind, Value
from tests.simulator.terraform.modules import UNKNOWN, Scope, TerraformError
from tests.simulator.terraform.syntax import Expression
from tests.simulator.truth import as_reported

Attributes = dict[str, Any]
_NO_KIND = Kind(None)


class MemoryCloud:
    def __init__(self) -> None:
        self.objects: dict[tuple[str, str], Attributes] = {}
        self.is_failing = False

    def read(self, type: str, name: str) -> dict[str | None, Value]:
        kind, stored = KINDS[type], self.objects[type, name]
        return {None: stored.get(kind.argument), **stored.get(kind.map, {})}

    def write(self, type: str, name: str, key: str | None, value: Value) -> None:
        kind, stored = KINDS[type], self.objects[type, name]
        if key is None:
            stored[kind.argument] = as_reported(kind.argument, value)
        else:
            stored[kind.map] = _without_nulls(stored[kind.map] | {key: value})


class Provider:
    """Only aws has default and ignored tags."""

    def __init__(self, root: Scope, cloud: MemoryCloud) -> None:
        (self.block,) = root.module.body.nested("provider")
        self.name, self._cloud = self.block.labels[0], cloud
        settings = {block.type: root.arguments(block) for block in self.block.blocks}
        self._defaults = settings.get("default_tags", {}).get("tags", {})
        self._ignored = settings.get("ignore_tags", {})

    def _is_hidden(self, key: str) -> bool:
        return key in self._ignored.get("keys", ()) or key.startswith(tuple(self._ignored.get("key_prefixes", ())))

    def _shown(self, tags: Attributes) -> Attributes:
        return {key: value for key, value in tags.items() if not self._is_hidden(key)}

    def read(self, type: str, name: str, stored: Attributes) -> Attributes:
        if self._cloud.is_failing:
            values = stored.get(KINDS.get(type, _NO_KIND).map) or {}
            raise TerraformError(f"reading {name}: ValidationException: not accepted: {list(values.values())}")
        found = {"id": name, **self._cloud.objects[type, name]}
        if self.name == "aws" and "tags" in found:
            found["tags_all"] = self._shown(found["tags"])
            found["tags"] = {key: value for key, value in found["tags_all"].items() if self._defaults.get(key) != value}
        return found

    def plan(
        self, type: str, prior: Attributes | None, config: Attributes, ignored: Iterable[Expression]
    ) -> Attributes:
        kind = KINDS.get(type, _NO_KIND)
        planned = {"id": prior["id"] if prior else UNKNOWN, **config}
        if kind.argument and config[kind.argument] is not UNKNOWN:
            planned[kind.argument] = kind.values[0].__class__(config[kind.argument])
        if kind.map:
            planned[kind.map] = dict(config.get(kind.map) or {})
        if prior:
            for path in ignored:
                _keep(prior, planned, path)
        if kind.map:
            planned[kind.map] = _without_nulls(planned[kind.map])
            if self.name == "aws":
                planned["tags_all"] = self._shown(self._defaults | planned["tags"])
        return planned

    def apply(self, type: str, planned: Attributes) -> Attributes:
        kind, name = KINDS.get(type, _NO_KIND), planned.get("name") or planned["resource_id"]
        written = {key: value for key, value in planned.items() if key not in ("id", "tags_all")}
        if kind.argument:
            written[kind.argument] = as_reported(kind.argument, written[kind.argument])
        if "tags_all" in planned:
            # A hidden key is written when the object is made, and never again.
            old = self._cloud.objects.get((type, name), planned)["tags"]
            written["tags"] = {key: value for key, value in old.items() if self._is_hidden(key)} | planned["tags_all"]
        self._cloud.objects[type, name] = written
        return self.read(type, name, planned)


def policy_document(config: Attributes) -> Attributes:
    """What a data source that writes a policy computes."""
    if "rule" in config:
        (rule,) = config["rule"]
        return {"hcl": f'path "{rule["path"]}" {{\n  capabilities = {json.dumps(rule["capabilities"])}\n}}\n'}
    (given,) = config["statement"]
    statement = {"Effect": "Allow", "Action": given["actions"][0], "Resource": given["resources"][0]}
    return {"json": json.dumps({"Version": "2012-10-17", "Statement": [statement]}, indent=2)}


def _keep(prior: Attributes, planned: Attributes, path: Expression) -> None:
    """Carries out one item of `ignore_changes`."""
    match path:
        case ("name", attribute):
            planned[attribute] = prior[attribute]
        case ("index", ("name", attribute), ("constant", key)):
            planned[attribute] = planned[attribute] | {key: prior[attribute].get(key)}
        case _:
            raise NotImplementedError(f"The simulator cannot ignore {path}.")


def _without_nulls(entries: Attributes) -> Attributes:
    return {key: value for key, value in entries.items() if value is not None}
