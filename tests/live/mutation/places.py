"""Writes a configuration with one copy of a noisy resource for each place in which a person can set a value."""

import json
from collections.abc import Mapping
from typing import Any

PLACES = ("literal", "local", "tfvars", "default", "yaml", "template")

Values = Mapping[str, Any]


def configuration(shared: str, block: str, values: Mapping[str, Values]) -> dict[str, str]:
    """`values` has each place's slots. In `block`, PLACE stands for the copy's name, and @slot for a slot's value."""
    files = {
        "main.tf": "\n".join([shared, *(_copy(block, place, values[place]) for place in PLACES)]),
        "locals.tf": f"locals {{\n{_assignments(values['local'], '  ')}\n{_SETTINGS}}}\n",
        "terraform.tfvars": _assignments({f"given_{slot}": value for slot, value in values["tfvars"].items()}),
        "variables.tf": "".join(
            f'variable "given_{slot}" {{}}\n\nvariable "{slot}" {{\n  default = {_hcl(value)}\n}}\n\n'
            for slot, value in values["default"].items()
        ),
        "settings.yaml": "".join(f"{slot}: {json.dumps(value)}\n" for slot, value in values["yaml"].items()),
    }
    for slot, value in values["template"].items():
        files[f"templates/{slot}.tftpl"] = f"{value if isinstance(value, str) else json.dumps(value)}\n"
    return files


_SETTINGS = '  settings = yamldecode(file("${path.module}/settings.yaml"))\n'


def _copy(block: str, place: str, values: Values) -> str:
    for slot, value in values.items():
        if place == "literal":
            block = block.replace(f"${{@{slot}}}", str(value))
        block = block.replace(f"@{slot}", _reference(place, slot, value))
    return block.replace("PLACE", place)


def _reference(place: str, slot: str, value: Any) -> str:
    template = f'templatefile("${{path.module}}/templates/{slot}.tftpl", {{}})'
    return {
        "literal": _hcl(value),
        "local": f"local.{slot}",
        "tfvars": f"var.given_{slot}",
        "default": f"var.{slot}",
        "yaml": f"local.settings.{slot}",
        "template": f"chomp({template})" if isinstance(value, str) else f"jsondecode({template})",
    }[place]


def _assignments(values: Values, indent: str = "") -> str:
    return "".join(f"{indent}{name} = {_hcl(value)}\n" for name, value in values.items())


def _hcl(value: Any) -> str:
    return json.dumps(value, separators=(", ", " = "))
