"""Writes one version of a scenario's source, with the options and the environment that its plan needs."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from textwrap import indent
from typing import Any

from tests.simulator.scenario import AUTOSCALER_RANGE, HIDDEN, POLICIES, STAMP, Block, Root, Scenario, Setting
from tests.simulator.vocabulary import OUTPUT_SECRET

MODULE = "modules/app"
_IGNORED_FILE = "local.auto.tfvars"
_FORGOTTEN_FILE = "extra.tfvars"
_IGNORED = f".terraform*\nterraform.tfstate*\n{_IGNORED_FILE}\n"
_OTHER_ARGUMENTS = {
    "aws_ecs_service": ['cluster = "main"'],
    "azurerm_resource_group": ['location = "westeurope"'],
    "vault_pki_secret_backend_role": ['backend = "pki"'],
}


class Source:
    def __init__(self, scenario: Scenario, is_edited: bool) -> None:
        self._scenario, self._is_edited = scenario, is_edited
        self._parts: dict[str, dict[str, str]] = defaultdict(dict)
        """Each file's parts by name, so that roots which share a file write each part once."""
        self._inputs: dict[str, str] = {}
        self._options: dict[str, None] = {}
        self.env: dict[str, str] = {}
        for root in scenario.roots:
            self._write_root(root)
        self._list_roots()
        self.files = {name: _joined(name, parts.values()) for name, parts in self._parts.items()}
        self.files[".gitignore"] = _IGNORED

    @property
    def tracked(self) -> dict[str, str]:
        return {name: text for name, text in self.files.items() if not name.endswith(_IGNORED_FILE)}

    def options(self, root: Root | None) -> list[str]:
        """For a plan of one root or, with None, what all roots have in common."""
        own = self._var_files(root) if root else []
        return [*(f"-var-file={name}" for name in own), *self._options]

    def _var_files(self, root: Root) -> list[str]:
        name = f"vars/{root.environment}.tfvars"
        return [name] if _path(root.folder, name) in self._parts else []

    def _add(self, folder: str, file: str, name: str, text: str) -> None:
        self._parts[_path(folder, file)][name] = text

    def _list_roots(self) -> None:
        roots = self._scenario.reviewed
        if len(roots) == 1 or not (self._scenario.layout == "workspaces" or self._var_files(roots[0])):
            return
        self._add(".", ".tfsift.toml", "", "format_version = 1\n")
        for root in roots:
            entry = f'[[root]]\npath = "{root.folder}"\nvar_files = {json.dumps(self._var_files(root))}\n'
            if root.workspace != "default":
                entry += f'name = "{root.name}"\nworkspace = "{root.workspace}"\n'
            self._add(".", ".tfsift.toml", root.name, entry)

    def _write_root(self, root: Root) -> None:
        scenario, folder = self._scenario, root.folder
        environment = "terraform.workspace" if scenario.layout == "workspaces" else f'"{root.environment}"'
        self._add(folder, "locals.tf", "environment", f"environment = {environment}")
        self._add(folder, "main.tf", "provider", self._provider(root))
        self._inputs = {"source": f'"./{posixpath.relpath(MODULE, folder)}"'.replace("./../", "../", 1)}
        self._inputs["environment"] = "local.environment"
        for block in scenario.blocks:
            self._add(MODULE if block.in_module else folder, "main.tf", block.name, self._resource(root, block))
        if any(block.in_module for block in scenario.blocks):
            self._declare(MODULE, "environment", "string")
            arguments = [f"{name} = {value}" for name, value in self._inputs.items()]
            self._add(folder, "main.tf", "module", _block('module "app"', arguments))
        if scenario.policy_key:
            self._add(folder, "access.tf", "policy", _policy(scenario.provider, scenario.policy_key))
        if root == scenario.roots[-1] and any(write.value == OUTPUT_SECRET for *_, write in scenario.writes()):
            output = _block('output "join"', [f'value = "{OUTPUT_SECRET}"', "sensitive = true"])
            self._add(folder, "outputs.tf", "join", output)

    def _provider(self, root: Root) -> str:
        scenario = self._scenario
        lines = {"aws": ['region = "us-east-1"'], "azurerm": ["features {}"], "vault": []}[scenario.provider]
        if scenario.provider == "vault":
            lines.append("skip_child_token = true")
        if tags := self._map(root, scenario.provider_block):
            lines.append(_block("default_tags", [f"tags = {tags}"]))
        if any(setting.key == HIDDEN for _, setting in scenario.settings()):
            lines.append(_block("ignore_tags", [f'keys = ["{HIDDEN}"]']))
        return _block(f'provider "{scenario.provider}"', lines)

    def _resource(self, root: Root, block: Block) -> str:
        name = f"${{{'var' if block.in_module else 'local'}.environment}}-{block.name}"
        repeat = []
        if block.has_for_each:
            name += "-${each.key}"
            repeat = [f"for_each = toset({_hcl(list(block.instances))})"]
        lines = [*repeat, f'name = "{name}"', *_OTHER_ARGUMENTS.get(block.type, ())]
        document = ""
        if block.kind.argument:
            setting = next((setting for setting in block.settings if setting.key is None), None)
            value = self._expression(root, block, setting, False) if setting else _hcl(block.kind.values[0])
            if block.type in POLICIES:
                document, value = self._document(block, value)
            lines.append(f"{block.kind.argument} = {value}")
        if entries := self._map(root, block):
            lines.append(f"{block.kind.map} = {entries}")
        text = document + _block(f'resource "{block.type}" "{block.name}"', lines)
        if block.is_autoscaled:
            target = ['service_namespace = "ecs"', 'scalable_dimension = "ecs:service:DesiredCount"']
            target.append(f'resource_id = "service/main/{name}"')
            target += [f"min_capacity = {AUTOSCALER_RANGE[0]}", f"max_capacity = {AUTOSCALER_RANGE[-1]}"]
            text += "\n" + _block(f'resource "aws_appautoscaling_target" "{block.name}"', [*repeat, *target])
        return text

    def _document(self, block: Block, action: str) -> tuple[str, str]:
        """A data source for a policy, and the expression that reads it."""
        first, subject = self._scenario.blocks[0], "shared"
        if first != block and first.in_module == block.in_module:
            subject = f"${{{first.address(first.instances[0]).removeprefix('module.app.')}.name}}"
        if block.type == "vault_policy":
            rule, attribute = _block("rule", [f'path = "secret/{subject}"', f"capabilities = [{action}]"]), "hcl"
        else:
            resources = f'resources = ["arn:aws:*:*:*:{subject}"]'
            rule, attribute = _block("statement", [f"actions = [{action}]", resources]), "json"
        type = f"{block.type}_document"
        return _block(f'data "{type}" "{block.name}"', [rule]) + "\n", f"data.{type}.{block.name}.{attribute}"

    def _map(self, root: Root, block: Block) -> str | None:
        maps, entries = [], []
        for setting in (setting for setting in block.settings if setting.key):
            if _travels_as_map(block, setting):
                maps.append(self._expression(root, block, setting, True))
            elif self._scenario.value(block, setting, root, self._is_edited) is not None:
                value = self._expression(root, block, setting, False)
                if setting.key == STAMP:
                    fixed = value[1:-1] if value.startswith('"') else f"${{{value}}}"
                    value = f'"{fixed}-${{timestamp()}}"'
                entries.append(f"{_key(setting.key)} = {value}")
        if entries:
            maps.append(_block("", entries).strip())
        return f"merge({', '.join(maps)})" if len(maps) > 1 else next(iter(maps), None)

    def _expression(self, root: Root, block: Block, setting: Setting, as_map: bool) -> str:
        """Puts the value where its route starts, and gives the expression that reads it in the block."""

        def value_in(root: Root, is_edited: bool) -> Any:
            value = self._scenario.value(block, setting, root, is_edited)
            if not as_map:
                return value
            return {} if value is None else {setting.key: value}

        name = f"{block.name}_{block.settings.index(setting)}"
        folder = MODULE if block.starts_in_module(setting) else root.folder
        if setting.route == "workspace":
            sharing = (other for other in self._scenario.roots if other.folder == folder)
            values = {other.workspace: value_in(other, self._is_edited) for other in sharing}
            self._add(folder, "locals.tf", name, f"{name} = {_hcl(values)}")
            expression = f"local.{name}[terraform.workspace]"
        elif setting.route.startswith("forgotten"):
            expression = self._forgotten(setting.route, folder, name, value_in(root, False), value_in(root, True))
        else:
            expression = self._routed(setting.route, root, folder, name, value_in(root, self._is_edited))
        if not block.in_module or folder == MODULE:
            return expression
        self._inputs[name] = expression
        return self._declare(MODULE, name, _type(value_in(root, False)))

    def _declare(self, folder: str, name: str, type: str, *lines: str) -> str:
        self._add(folder, "variables.tf", name, _block(f'variable "{name}"', [f"type = {type}", *lines]))
        return f"var.{name}"

    def _forgotten(self, route: str, folder: str, name: str, old: Any, new: Any) -> str:
        is_file = route == "forgotten-file"
        if not self._is_edited:
            self._options[f"-var-file={_FORGOTTEN_FILE}" if is_file else f"-var={name}=true"] = None
        if is_file:
            self._add(folder, _FORGOTTEN_FILE, name, f"{name} = {_hcl(old)}")
            return self._declare(folder, name, _type(old), f"default = {_hcl(new)}")
        return f"({self._declare(folder, name, 'bool', 'default = false')} ? {_hcl(old)} : {_hcl(new)})"

    def _routed(self, route: str, root: Root, folder: str, name: str, value: Any) -> str:
        assignment, is_map = f"{name} = {_hcl(value)}", isinstance(value, dict)
        match route:
            case "literal":
                return _hcl(value)
            case "local":
                self._add(folder, "locals.tf", name, assignment)
                return f"local.{name}"
            case "override":
                self._add(folder, "locals.tf", name, f"{name} = null")
                self._add(folder, "locals_override.tf", name, assignment)
                return f"local.{name}"
            case "default":
                return self._declare(folder, name, _type(value), f"default = {_hcl(value)}")
            case "yaml":
                self._add(folder, "settings.yaml", name, f"{name}: {json.dumps(value)}")
                self._add(
                    folder, "locals.tf", "settings", 'settings = yamldecode(file("${path.module}/settings.yaml"))'
                )
                return f"local.settings.{name}"
            case "template":
                self._add(folder, f"templates/{name}.tftpl", name, json.dumps(value) if is_map else str(value))
                text = f'templatefile("${{path.module}}/templates/{name}.tftpl", {{}})'
                return f"jsondecode({text})" if is_map else f"chomp({text})"
            case "auto-json":
                self._add(folder, "values.auto.tfvars.json", name, f'"{name}": {json.dumps(value)}')
            case "tfvars" | "var-file" | "ignored-file":
                files = {"tfvars": "terraform.tfvars", "ignored-file": _IGNORED_FILE}
                self._add(folder, files.get(route, f"vars/{root.environment}.tfvars"), name, assignment)
            case "flag":
                self._options[f"-var={name}={_hcl(value) if is_map else value}"] = None
            case "environment" | "sensitive":
                self.env[f"TF_VAR_{name}"] = _hcl(value) if is_map else str(value)
        lines = ["default = {}"] if is_map else []
        if route == "sensitive":
            lines.append("sensitive = true")
        return self._declare(folder, name, _type(value), *lines)


def _travels_as_map(block: Block, setting: Setting) -> bool:
    if block.holds_literally(setting) or setting.key == STAMP or setting.route == "sensitive":
        return False
    return setting.as_map or setting.old is None or setting.new is None


def _policy(provider: str, key: str) -> str:
    name = 'name = "${local.environment}-readers"'
    if provider == "vault":
        text = f'path "secret/data/{{{{identity.entity.metadata.{key}}}}}/*" {{ capabilities = ["read"] }}'
        return _block('resource "vault_policy" "readers"', [name, f"policy = {_hcl(text)}"])
    condition = {"StringEquals": {f"aws:ResourceTag/{key}": "shop"}}
    statement = {"Effect": "Allow", "Action": ["sqs:*", "logs:*", "ecs:*"], "Resource": "*", "Condition": condition}
    document = _hcl({"Version": "2012-10-17", "Statement": [statement]})
    return _block('resource "aws_iam_policy" "readers"', [name, f"policy = jsonencode({document})"])


def _path(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")


def _joined(name: str, parts: Iterable[str]) -> str:
    if posixpath.basename(name).startswith("locals"):
        return _block("locals", parts)
    if name.endswith(".json"):
        return "{\n" + indent(",\n".join(parts), "  ") + "\n}\n"
    return "\n".join(parts).rstrip("\n") + "\n"


def _block(header: str, lines: Iterable[str]) -> str:
    body = "".join(indent(line.rstrip("\n"), "  ") + "\n" for line in lines)
    return f"{header} {{\n{body}}}\n"


def _type(value: Any) -> str:
    return {dict: "map(string)", int: "number", str: "string"}[type(value)]


def _key(key: str) -> str:
    return key if key.isidentifier() else json.dumps(key)


def _hcl(value: Any) -> str:
    if isinstance(value, dict) and value:
        return "{ " + ", ".join(f"{_key(key)} = {_hcl(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_hcl, value))}]"
    return json.dumps(value)
