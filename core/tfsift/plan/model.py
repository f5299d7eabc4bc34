"""A plan, with look-ups that are built when first needed."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from tfsift.plan.addresses import block_address, format_key
from tfsift.plan.format import (
    ConfiguredCall,
    ConfiguredModule,
    ConfiguredResource,
    ResourceChange,
    StateResource,
    Values,
    decode_value,
)
from tfsift.plan.reading import decode_plan
from tfsift.values.equality import with_unknowns

_ACTIONS: dict[tuple[str, ...] | None, str] = {
    **{(word,): word for word in ("no-op", "create", "read", "update", "delete", "forget", "replace")},
    **dict.fromkeys(
        [("delete", "create"), ("create", "delete"), ("create", "forget"), ("forget", "create")], "replace"
    ),
}
NO_CHANGES = b'{"format_version": "1.2", "resource_changes": []}'


def action_of(values: Values) -> str:
    return _ACTIONS.get(values.actions, "unknown")


def live_values(resource: ResourceChange) -> Any:
    values = decode_value(resource.change.before)
    return values if isinstance(values, dict) else None


def planned_values(resource: ResourceChange) -> Any:
    return with_unknowns(decode_value(resource.change.after), decode_value(resource.change.after_unknown))


def _fill_in_address(resource: ResourceChange) -> None:
    """Terraform 1.0.0 leaves the address out of drift entries."""
    module = f"{resource.module_address}." if resource.module_address else ""
    mode = "data." if resource.mode == "data" else ""
    resource.address = f"{module}{mode}{resource.type}.{resource.name}{format_key(resource.index)}"


class Plan:
    def __init__(self, data: bytes, name: str = "The plan") -> None:
        self.name = name
        self.warnings: tuple[str, ...] = ()
        """What the binary warned of, if tfsift ran the plan. Scrub them before showing them."""
        self.document = decode_plan(data, name)
        # OpenTofu lists the ephemeral resources that it opens. They are no objects, and nothing changes with them.
        self.resources = [resource for resource in self.document.resource_changes or [] if resource.mode != "ephemeral"]
        self.drift = self.document.resource_drift or []
        for resource in (*self.resources, *self.drift):
            if not resource.address:
                _fill_in_address(resource)

    @cached_property
    def is_opentofu(self) -> bool | None:
        """None where the plan does not tell."""
        if self.document.complete is not None:  # only Terraform writes this key
            return False
        return any("opentofu.org" in (resource.provider_name or "") for resource in self.resources[:200]) or None

    @cached_property
    def is_partial(self) -> bool:
        """Whether it may lack resources. OpenTofu does not say, but a whole plan has an entry for every object."""
        if self.document.errored or self.document.complete is not None:
            return bool(self.document.errored) or not self.document.complete
        planned = {resource.address for resource in self.resources}
        return any(stored.mode == "managed" and stored.address not in planned for stored in self.state_resources())

    @property
    def changing_types(self) -> set[str]:
        return {resource.type for resource in self.resources if action_of(resource.change) in ("update", "replace")}

    def made_by(self, file_time: float | None) -> float:
        """The latest moment at which planning can have begun, in seconds since the epoch."""
        try:
            stamped = datetime.fromisoformat(self.document.timestamp or "").timestamp() + 1
        except ValueError:
            return file_time or 0
        return min(stamped, file_time or stamped)

    @cached_property
    def _drift(self) -> dict[str, ResourceChange]:
        return {resource.address: resource for resource in self.drift if not resource.deposed}

    def drift_of(self, resource: ResourceChange) -> ResourceChange | None:
        return self._drift.get(resource.address) or self._drift.get(resource.previous_address or "")

    @cached_property
    def by_address(self) -> dict[str, ResourceChange]:
        return {resource.address: resource for resource in self.resources if not resource.deposed}

    @cached_property
    def by_block(self) -> dict[str, list[ResourceChange]]:
        """The current instances under each address that has no instance keys."""
        blocks = defaultdict(list)
        for address, resource in self.by_address.items():
            blocks[block_address(address)].append(resource)
        return dict(blocks)

    @cached_property
    def by_type(self) -> dict[str, list[ResourceChange]]:
        types = defaultdict(list)
        for resource in self.by_address.values():
            if resource.mode != "data":
                types[resource.type].append(resource)
        return dict(types)

    def state_resources(self) -> Iterator[StateResource]:
        state = self.document.prior_state
        modules = [state.values.root_module] if state and state.values and state.values.root_module else []
        while modules:
            module = modules.pop()
            modules += module.child_modules or []
            yield from module.resources or []

    @cached_property
    def state(self) -> dict[str, StateResource]:
        return {resource.address: resource for resource in self.state_resources()}

    def configured_modules(self) -> Iterator[tuple[str, ConfiguredModule, ConfiguredCall | None]]:
        """Each module of the plan's own copy of the configuration, with its address prefix and its call."""
        root = self.document.configuration and self.document.configuration.root_module
        stack: list[tuple[str, ConfiguredModule, ConfiguredCall | None]] = [("", root, None)] if root else []
        while stack:
            prefix, module, _ = stack[-1]
            yield stack.pop()
            calls = (module.module_calls or {}).items()
            stack += [(f"{prefix}module.{name}.", call.module, call) for name, call in calls if call.module]

    @cached_property
    def configured(self) -> dict[str, ConfiguredResource]:
        modules = self.configured_modules()
        return {
            prefix + resource.address: resource for prefix, module, _ in modules for resource in module.resources or []
        }

    def expressions(self, address: str) -> dict[str, Any] | None:
        """The arguments of a resource's block, less dynamic blocks; None if the plan does not have them."""
        resource = self.configured.get(block_address(address))
        return None if resource is None else decode_value(resource.expressions) or {}

    def provider_expressions(self, key: str) -> dict[str, Any]:
        providers = (self.document.configuration and self.document.configuration.provider_config) or {}
        return (decode_value(providers[key].expressions) if key in providers else None) or {}

    @cached_property
    def variables(self) -> dict[str, Any]:
        return {name: decode_value(variable.value) for name, variable in (self.document.variables or {}).items()}
