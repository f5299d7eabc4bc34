"""The parts of `show -json` that tfsift reads. Values stay undecoded until needed; other keys are skipped."""

from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Raw, Struct

NULL = Raw(b"null")
decode_value = msgspec.json.Decoder(float_hook=Decimal).decode
decode_attributes = msgspec.json.Decoder(dict[str, Raw] | None).decode


class Importing(Struct, gc=False):
    id: str | None = None


class Values(Struct, gc=False):
    actions: tuple[str, ...] | None = None
    before: Raw = NULL
    after: Raw = NULL
    after_unknown: Raw = NULL
    before_sensitive: Raw = NULL
    after_sensitive: Raw = NULL
    replace_paths: list[list[Any] | str] | None = None
    importing: Importing | None = None


class ResourceChange(Struct, gc=False):
    change: Values = msgspec.field(default_factory=Values)
    address: str = ""
    previous_address: str | None = None
    module_address: str | None = None
    mode: str | None = "managed"
    type: str = ""
    name: str = ""
    index: Any = None
    provider_name: str | None = None
    deposed: str | None = None
    action_reason: str | None = None


class DeferredChange(Struct, gc=False):
    resource_change: ResourceChange
    reason: str = "unknown"


class Invocation(Struct, gc=False):
    address: str = ""


class StateResource(Struct, gc=False):
    address: str = ""
    mode: str = "managed"
    type: str = ""
    values: Raw = NULL
    sensitive_values: Raw = NULL
    depends_on: Raw = NULL


class StateModule(Struct, gc=False):
    resources: list[StateResource] | None = None
    child_modules: list["StateModule"] | None = None


class StateValues(Struct):
    root_module: StateModule | None = None


class PriorState(Struct):
    values: StateValues | None = None


class ConfiguredResource(Struct, gc=False):
    address: str = ""
    provider_config_key: str = ""
    expressions: Raw = NULL


class ConfiguredCall(Struct):
    module: "ConfiguredModule | None" = None
    source: str = ""
    version_constraint: str = ""
    expressions: Raw = NULL


class ConfiguredVariable(Struct, gc=False):
    sensitive: bool = False
    default: Raw = NULL


class ConfiguredModule(Struct):
    resources: list[ConfiguredResource] | None = None
    module_calls: dict[str, ConfiguredCall] | None = None
    variables: dict[str, ConfiguredVariable] | None = None


class ConfiguredProvider(Struct):
    expressions: Raw = NULL


class Configured(Struct):
    provider_config: dict[str, ConfiguredProvider] | None = None
    root_module: ConfiguredModule | None = None


class Variable(Struct, gc=False):
    value: Raw = NULL


class CheckAddress(Struct, gc=False):
    to_display: str = ""


class Problem(Struct, gc=False):
    message: str = ""


class Check(Struct, gc=False):
    """A condition or a `check` block. Its instances have the same form, and hold the problems."""

    address: CheckAddress = msgspec.field(default_factory=CheckAddress)
    status: str = "unknown"
    instances: list["Check"] | None = None
    problems: list[Problem] | None = None


class PlanDocument(Struct):
    format_version: Any = None
    terraform_version: str | None = None
    variables: dict[str, Variable] | None = None
    resource_changes: list[ResourceChange] | None = None
    resource_drift: list[ResourceChange] | None = None
    deferred_changes: list[DeferredChange] | None = None
    action_invocations: list[Invocation] | None = None
    output_changes: dict[str, Values] | None = None
    prior_state: PriorState | None = None
    configuration: Configured | None = None
    checks: list[Check] | None = None
    timestamp: str | None = None
    errored: bool | None = None
    complete: bool | None = None
    # These only tell a plan from the documents that people mistake for one.
    planned_values: Raw = NULL
    values: Raw = NULL
    lineage: Any = None
    level: Any = msgspec.field(name="@level", default=None)
