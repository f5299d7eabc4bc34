"""Loads a module, and works out its expressions."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from tests.simulator.terraform.syntax import Body, Expression, parse, parse_expression, parse_template

UNKNOWN = object()
_CONVERSIONS = {"number": int, "bool": lambda value: value in (True, "true")}


class TerraformError(Exception):
    """What Terraform would report as an error."""


class Sensitive(str):
    """A string that Terraform would mark."""


class Module:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        names = sorted(
            (file.name for file in folder.glob("*.tf")), key=lambda name: (name.endswith("override.tf"), name)
        )
        self.files = {name: (folder / name).read_text() for name in names}
        self.body = Body("", (), {}, [block for text in self.files.values() for block in parse(text).blocks])
        self.locals = {name: value for block in self.body.nested("locals") for name, value in block.arguments.items()}
        self.variables = {block.labels[0]: block.arguments for block in self.body.nested("variable")}


class Scope:
    """One call of a module. `now` is the value of `timestamp()`."""

    def __init__(self, module: Module, inputs: Mapping[str, Any], workspace: str, now: object) -> None:
        self.module, self.workspace, self.now = module, workspace, now
        self._names: dict[str, Any] = {"terraform": {"workspace": workspace}, "path": {"module": str(module.folder)}}
        self.variables = {name: self._variable(name, inputs) for name in module.variables}
        self._names["var"] = self.variables

    def _variable(self, name: str, inputs: Mapping[str, Any]) -> Any:
        declared = self.module.variables[name]
        if name not in inputs and "default" not in declared:
            raise TerraformError(f'No value for required variable "{name}"')
        value = inputs[name] if name in inputs else self.value(declared["default"])
        type = declared["type"][1] if "type" in declared else "any"
        if type == "map" and isinstance(value, str):
            value = self.value(parse_expression(value))
        if "sensitive" in declared:
            return Sensitive(value)
        return _CONVERSIONS[type](value) if type in _CONVERSIONS else value

    def define(self, names: Sequence[str], value: Any) -> None:
        """Lets later expressions refer to a resource or a data source."""
        holder = self._names
        for name in names[:-1]:
            holder = holder.setdefault(name, {})
        holder[names[-1]] = value

    def arguments(self, block: Body, each: str | None = None) -> dict[str, Any]:
        self._names["each"] = {"key": each, "value": each}
        return {name: self.value(value) for name, value in block.arguments.items()}

    def value(self, expression: Expression) -> Any:
        match expression:
            case ("constant", value):
                return value
            case ("name", name):
                return self._names[name]
            case ("index", ("name", "local"), (_, name)):
                return self.value(self.module.locals[name])
            case ("index", collection, key):
                return self.value(collection)[self.value(key)]
            case ("if", condition, chosen, otherwise):
                return self.value(chosen if self.value(condition) else otherwise)
            case ("list", *items):
                return [self.value(item) for item in items]
            case ("object", *entries):
                return dict(self.value(entry) for entry in entries)
            case ("template", *parts):
                values = [self.value(part) for part in parts]
                return UNKNOWN if UNKNOWN in values else "".join(map(str, values))
        _, name, *arguments = expression
        return self._call(name, [self.value(argument) for argument in arguments])

    def _call(self, name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "merge", maps:
                return {key: value for entries in maps for key, value in entries.items()}
            case "lookup", [entries, key, default]:
                return entries.get(key, default)
            case "!=", [left, right]:
                return left != right
            case "timestamp", []:
                return self.now
            case "toset", [items]:
                return sorted(set(items))
            case "file", [path]:
                return Path(path).read_text()
            case "templatefile", [path, _]:
                return self.value(parse_template(Path(path).read_text()))
            case "chomp", [text]:
                return text.rstrip("\r\n")
            case "yamldecode", [text]:
                return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            case "jsondecode", [text]:
                return json.loads(text)
            case "jsonencode", [value]:
                return json.dumps(value, sort_keys=True, separators=(",", ":"))
        raise NotImplementedError(f"The simulator has no function {name}.")


def root_inputs(module: Module, options: list[str], env: Mapping[str, str]) -> dict[str, Any]:
    """The root's variables, each from the source that wins."""
    inputs: dict[str, Any] = {name: env[f"TF_VAR_{name}"] for name in module.variables if f"TF_VAR_{name}" in env}
    for file in (*module.folder.glob("terraform.tfvars"), *sorted(module.folder.glob("*.auto.tfvars*"))):
        inputs |= _variable_file(file)
    for option in options:
        if option.startswith("-var-file="):
            inputs |= _variable_file(module.folder / option.removeprefix("-var-file="))
        elif found := re.fullmatch(r"-var=(\w+)=(.*)", option):
            inputs[found[1]] = found[2]
    return inputs


def _variable_file(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise TerraformError(f"Given variables file {file.name} does not exist")
    if file.suffix == ".json":
        return json.loads(file.read_text())
    return {name: constant(value) for name, value in parse(file.read_text()).arguments.items()}


def constant(expression: Expression) -> Any:
    """Raises ValueError if the expression refers to anything or calls a function."""
    match expression:
        case ("constant", value):
            return value
        case ("list", *items):
            return [constant(item) for item in items]
        case ("object", *entries):
            return dict(constant(entry) for entry in entries)
    raise ValueError(expression)


def references(expression: Expression) -> Iterator[str]:
    """As a plan lists them: each whole, and then shortened to the object that it names."""
    if names := _traversal(expression):
        shortest = 3 if names[0] == "data" else 2
        yield from (".".join(names[:end]) for end in range(len(names), shortest - 1, -1))
    else:
        for part in expression:
            if isinstance(part, tuple):
                yield from references(part)


def _traversal(expression: Expression) -> list[str]:
    match expression:
        case ("name", name):
            return [name]
        case ("index", inner, ("constant", name)) if names := _traversal(inner):
            return [*names, name]
    return []
