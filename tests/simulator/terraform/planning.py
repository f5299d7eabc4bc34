"""Plans and applies a root module, with the state and the plan in Terraform's formats."""

import datetime
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tests.simulator.terraform.modules import UNKNOWN, Module, Scope, Sensitive, constant, references, root_inputs
from tests.simulator.terraform.provider import Attributes, MemoryCloud, Provider, policy_document
from tests.simulator.terraform.syntax import Body

Json = dict[str, Any]
_VERSION = "1.15.5"
_WAITS = "read_because_dependency_pending"


class Instance(NamedTuple):
    module: str | None
    type: str
    name: str
    key: str | None
    mode: str = "managed"

    @property
    def block(self) -> str:
        return f"{'data.' if self.mode == 'data' else ''}{self.type}.{self.name}"

    @property
    def address(self) -> str:
        module = f"{self.module}." if self.module else ""
        return f"{module}{self.block}" + (f'["{self.key}"]' if self.key else "")


class Stored(NamedTuple):
    attributes: Attributes
    sensitive: list[tuple[str, str]]
    """Each marked value's map and key."""


def workspace_of(folder: Path, env: Mapping[str, str]) -> str:
    selected = folder / env.get("TF_DATA_DIR", ".terraform") / "environment"
    return env.get("TF_WORKSPACE") or (selected.read_text() if selected.exists() else "default")


def state_file(folder: Path, workspace: str) -> Path:
    return (folder if workspace == "default" else folder / "terraform.tfstate.d" / workspace) / "terraform.tfstate"


class Run:
    """One `plan` or `apply`."""

    def __init__(self, folder: Path, options: list[str], env: Mapping[str, str], cloud: MemoryCloud, is_apply: bool):
        workspace, root = workspace_of(folder, env), Module(folder)
        self._is_apply = is_apply
        self._now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._root = Scope(root, root_inputs(root, options, env), workspace, self._now if is_apply else UNKNOWN)
        self.scopes = {"": self._root}
        for call in root.body.nested("module"):
            inputs = self._root.arguments(call)
            self.scopes[call.labels[0]] = Scope(Module(folder / inputs["source"]), inputs, workspace, self._root.now)
        self._provider = Provider(self._root, cloud)
        self._provider_name = f"registry.terraform.io/hashicorp/{self._provider.name}"
        self._file = state_file(folder, workspace)
        self._state = json.loads(self._file.read_text()) if self._file.exists() else {}
        self.stored = dict(_read_state(self._state))
        self.prior = dict(self.stored)
        if "-refresh=false" not in options:
            for instance, (attributes, sensitive) in self.stored.items():
                self.prior[instance] = Stored(
                    self._provider.read(instance.type, attributes["id"], attributes), sensitive
                )

    def _planned(self) -> dict[Instance, Stored]:
        """A block refers only to those above it, so the order of the files is the order of the graph."""
        planned: dict[Instance, Stored] = {}
        for call, scope in self.scopes.items():
            module = f"module.{call}" if call else None
            for block in scope.module.body.blocks:
                if block.type == "resource":
                    planned |= self._plan_resource(scope, module, block)
                elif block.type == "data":
                    self._read_data(scope, Instance(module, *block.labels, None, "data"), block, planned)
        return planned

    def _plan_resource(self, scope: Scope, module: str | None, block: Body) -> Iterator[tuple[Instance, Stored]]:
        lists = (nested.arguments["ignore_changes"] for nested in block.nested("lifecycle"))
        ignored = [path for _, *paths in lists for path in paths]
        for key in scope.value(block.arguments.get("for_each", ("constant", [None]))):
            instance, config = Instance(module, *block.labels, key), scope.arguments(block, key)
            config.pop("for_each", None)
            prior = self.prior[instance].attributes if instance in self.prior else None
            planned = self._provider.plan(instance.type, prior, config, ignored)
            scope.define([*block.labels, key] if key else block.labels, planned)
            yield instance, Stored(planned, _marked(config))

    def _read_data(self, scope: Scope, instance: Instance, block: Body, planned: dict[Instance, Stored]) -> None:
        """A data source waits for the apply while a resource that it refers to has a change."""
        (nested,) = block.blocks
        config = {nested.type: [scope.arguments(nested)]}
        used = {name for value in nested.arguments.values() for name in references(value)}
        needed = (other for other in planned if other.module == instance.module and other.block in used)
        computed = policy_document(config)
        if self._is_apply or all(planned[other].attributes == self.prior[other].attributes for other in needed):
            self.prior[instance] = Stored(config | computed, [])
        else:
            computed = dict.fromkeys(computed, UNKNOWN)
            planned[instance] = Stored(config | computed, [])
        scope.define(["data", *block.labels], computed)

    def _outputs(self) -> Json:
        outputs = {block.labels[0]: self._root.arguments(block) for block in self._root.module.body.nested("output")}
        return {name: {**output, "type": "string"} for name, output in outputs.items()}

    def apply(self, is_refresh_only: bool) -> None:
        objects = self.prior
        if not is_refresh_only:
            objects = {
                instance: Stored(self._provider.apply(instance.type, attributes), sensitive)
                for instance, (attributes, sensitive) in self._planned().items()
            }
        self._state["serial"] = self._state.get("serial", 0) + 1
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.write_text(self.state_text(objects))

    def state_text(self, objects: Mapping[Instance, Stored]) -> str:
        resources: dict[Instance, Json] = {}
        for instance, (attributes, sensitive) in objects.items():
            head = {"module": instance.module, "mode": instance.mode, "type": instance.type, "name": instance.name}
            head |= {"provider": f'provider["{self._provider_name}"]', "instances": []}
            paths = [
                [{"type": "get_attr", "value": name}, {"type": "index", "value": {"value": key, "type": "string"}}]
                for name, key in sensitive
            ]
            entry = {"index_key": instance.key, "attributes": attributes, "sensitive_attributes": paths}
            resources.setdefault(instance._replace(key=None), _given(head))["instances"].append(_given(entry))
        head = {"version": 4, "terraform_version": _VERSION, "serial": self._state["serial"], "lineage": "simulated"}
        return json.dumps(head | {"outputs": self._outputs(), "resources": list(resources.values())})

    def plan(self) -> Json:
        """As `show -json` prints it."""
        drift = [(instance, old, self.prior[instance]) for instance, old in self.stored.items()]
        planned, outputs = self._planned(), self._outputs()
        marks = {"actions": ["no-op"], "after_unknown": False, "before_sensitive": True, "after_sensitive": True}
        state = {"outputs": outputs, "root_module": self._state_module(None)}
        return {
            "format_version": "1.2",
            "terraform_version": _VERSION,
            "variables": {name: {"value": value} for name, value in self._root.variables.items()},
            "resource_drift": [self._change(instance, old, new) for instance, old, new in drift if old != new],
            "resource_changes": [
                self._change(instance, self.prior.get(instance), new) for instance, new in planned.items()
            ],
            "output_changes": {
                name: {"before": output["value"], "after": output["value"], **marks} for name, output in outputs.items()
            },
            "prior_state": {"format_version": "1.0", "values": state},
            "configuration": {
                "provider_config": {self._provider.name: self._provider_config()},
                "root_module": self._configured(self._root),
            },
            "timestamp": self._now,
            "complete": True,
            "errored": False,
        }

    def _heading(self, instance: Instance) -> Json:
        names = {"address": instance.address, "mode": instance.mode, "type": instance.type, "name": instance.name}
        return _given(names | {"index": instance.key, "provider_name": self._provider_name})

    def _change(self, instance: Instance, before: Stored | None, after: Stored) -> Json:
        """Only a data source that waits has no `before`."""
        unknown = {name: True for name, value in after.attributes.items() if _is_unknown(value)}
        action = "no-op" if before and before.attributes == after.attributes else "update"
        change = {
            "actions": [action if before else "read"],
            "before": before.attributes if before else None,
            "after": {name: value for name, value in after.attributes.items() if name not in unknown},
            "after_unknown": unknown,
            "before_sensitive": _mask(before) if before else False,
            "after_sensitive": {name: keys for name, keys in _mask(after).items() if name not in unknown},
        }
        more = {"module_address": instance.module, "action_reason": None if before else _WAITS}
        return self._heading(instance) | _given(more) | {"change": change}

    def _state_module(self, module: str | None) -> Json:
        resources = [
            self._heading(instance) | {"values": stored.attributes, "sensitive_values": _mask(stored)}
            for instance, stored in self.prior.items()
            if instance.module == module
        ]
        if module:
            return {"address": module, "resources": resources}
        children = [self._state_module(f"module.{call}") for call in self.scopes if call]
        return {"resources": resources, "child_modules": children}

    def _provider_config(self) -> Json:
        provider = self._provider
        return {"name": provider.name, "full_name": self._provider_name, "expressions": _expressions(provider.block)}

    def _configured(self, scope: Scope) -> Json:
        module = scope.module
        resources = [
            self._heading(Instance(None, *block.labels, None, mode))
            | {"provider_config_key": self._provider.name, "expressions": _expressions(block)}
            for type, mode in (("resource", "managed"), ("data", "data"))
            for block in module.body.nested(type)
        ]
        calls = {
            block.labels[0]: {
                "source": constant(block.arguments["source"]),
                "expressions": _expressions(block),
                "module": self._configured(self.scopes[block.labels[0]]),
            }
            for block in module.body.nested("module")
        }
        variables = {
            name: {field: constant(value) for field, value in declared.items() if field != "type"}
            for name, declared in module.variables.items()
        }
        return {"resources": resources, "module_calls": calls, "variables": variables}


def _read_state(state: Json) -> Iterator[tuple[Instance, Stored]]:
    managed = (resource for resource in state.get("resources", ()) if resource["mode"] == "managed")
    for resource in managed:
        for entry in resource["instances"]:
            sensitive = [(name["value"], key["value"]["value"]) for name, key in entry["sensitive_attributes"]]
            instance = Instance(resource.get("module"), resource["type"], resource["name"], entry.get("index_key"))
            yield instance, Stored(entry["attributes"], sensitive)


def _is_unknown(value: Any) -> bool:
    """These providers plan a whole map as unknown if one of its values is."""
    return value is UNKNOWN or (isinstance(value, dict) and UNKNOWN in value.values())


def _marked(config: Attributes) -> list[tuple[str, str]]:
    maps = ((name, value) for name, value in config.items() if isinstance(value, dict))
    return [(name, key) for name, entries in maps for key, value in entries.items() if isinstance(value, Sensitive)]


def _mask(stored: Stored) -> Json:
    mask: Json = {name: {} for name, value in stored.attributes.items() if isinstance(value, dict)}
    for name, key in stored.sensitive:
        if key in stored.attributes[name]:
            mask[name][key] = True
    return mask


def _expressions(block: Body) -> Json:
    found: Json = {nested.type: [_expressions(nested)] for nested in block.blocks if nested.type != "lifecycle"}
    for name in block.arguments.keys() - {"for_each", "source"}:
        try:
            found[name] = {"constant_value": constant(block.arguments[name])}
        except ValueError:
            found[name] = _given({"references": list(references(block.arguments[name])) or None})
    return found


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
