"""What Terragrunt would hand to the binary, for the commands that tfsift runs without it."""

from collections.abc import Mapping

import msgspec

from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.terragrunt.unit import Unit
from tfsift.configuration.value import Value, as_text
from tfsift.errors import SourceError

_ROLES = ("TG_IAM_ASSUME_ROLE", "TG_AUTH_PROVIDER_CMD", "TERRAGRUNT_IAM_ROLE", "TERRAGRUNT_AUTH_PROVIDER_CMD")
_JSON = msgspec.json.Encoder(decimal_format="number", order="sorted")


def unit_with_env(source: UnitConfiguration, env: Mapping[str, str]) -> Unit | None:
    """The unit with get_env() evaluated in `env`."""
    try:
        return Unit(source.plain, env) if source.unit else None
    except SourceError:
        return None


def assumes_role(source: UnitConfiguration, env: Mapping[str, str]) -> bool:
    unit = unit_with_env(source, env)
    return any(map(env.get, _ROLES)) or bool(unit and unit.settings.at("iam_role").data not in (None, ""))


def extra_environment(source: UnitConfiguration, env: Mapping[str, str]) -> dict[str, str]:
    """Those `env_vars` of `extra_arguments` that can be evaluated."""
    unit = unit_with_env(source, env)
    tables = [block.at("env_vars").data for block in unit.plan_extras()] if unit else []
    pairs = (pair for table in tables if isinstance(table, dict) for pair in table.items())
    return {name: text for name, value in pairs if (text := as_text(value.data)) is not None}


def as_variable(value: Value) -> str:
    """The text of TF_VAR_*. The binary reads a collection as HCL, so Terragrunt escapes what would interpolate."""
    text = as_text(value.data)
    return _JSON.encode(value.plain).decode().replace("${", "$${") if text is None else text


def known_inputs(source: UnitConfiguration, env: Mapping[str, str]) -> dict[str, str]:
    unit = unit_with_env(source, env)
    inputs = unit.inputs.data if unit and isinstance(unit.inputs.data, dict) else {}
    known = {name: value for name, value in inputs.items() if value.is_known and value.data is not None}
    return {f"TF_VAR_{name}": as_variable(value) for name, value in known.items()}
