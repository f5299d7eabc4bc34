"""Gets the state for a plan in a private copy: from the backend, or from a saved plan."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from tfsift.errors import TfsiftError
from tfsift.plan.addresses import Address, format_key, parse_address
from tfsift.plan.format import decode_value
from tfsift.plan.model import Plan
from tfsift.workspace.binary import Binary
from tfsift.workspace.plans import LoadedPlan

_Fields = dict[str, Raw]


class StoredState(NamedTuple):
    data: bytes
    is_fresh: bool
    """Every object in it has been read from its API, so a plan needs no refresh."""

    def __repr__(self) -> str:
        return f"State(is_fresh={self.is_fresh})"


def backend_state(binary: Binary) -> StoredState:
    """The backend's current state."""
    workspace = binary.env.get("TF_WORKSPACE") or "default"
    if workspace != "default":  # to pull a missing workspace's state, most backends create it
        names = [line.lstrip("* ") for line in binary.output("workspace list").decode(errors="replace").splitlines()]
        if any(names) and workspace not in names:
            raise TfsiftError(
                f"The backend here has no workspace {workspace}.", "Run `init` with the backend that the plan used."
            )
    return StoredState(binary.state(), False)


def state_version(binary: Binary) -> object:
    """A value that changes when anything writes to the backend's state."""
    data = binary.state()
    try:
        fields = msgspec.json.decode(data, type=_Fields)
    except msgspec.DecodeError:  # there is no state yet
        return hash(data)
    return hash(tuple(bytes(fields.get(name, b"")) for name in ("lineage", "serial", "resources")))


def saved_state(loaded: LoadedPlan, refreshed: bool = True) -> StoredState | None:
    """A saved plan's state, as it was before the plan's own moves, imports and outputs. None if it has none."""
    data = loaded.refreshed_state if refreshed else loaded.stored_state
    if not data or not loaded.stored_state:
        return None
    document, stored = (msgspec.json.decode(state, type=_Fields) for state in (data, loaded.stored_state))
    resources = _before_moves_and_imports(document.get("resources", Raw(b"[]")), loaded.plan)
    if resources is None:
        return None
    rewound: dict[str, Any] = {**document, "resources": resources, "outputs": stored.get("outputs", {})}
    return StoredState(msgspec.json.encode(rewound), refreshed and not loaded.plan.is_partial)


def _before_moves_and_imports(resources: Raw, plan: Plan) -> list[dict[str, Any]] | None:
    """The state's managed resources, with the plan's moves and imports undone.

    None after a move to another type, whose provider has rewritten the object.
    """
    imported = {resource.address for resource in plan.resources if resource.change.importing is not None}
    changes = (*plan.drift, *plan.resources)
    moved = {resource.address: resource.previous_address for resource in changes if resource.previous_address}
    # Data sources are read again anyway, and another source may lack their providers.
    decoded = msgspec.json.decode(resources, type=list[_Fields])
    managed = [resource for resource in decoded if bytes(resource["mode"]) == b'"managed"']
    if not imported and not moved:
        return managed
    rewound: dict[Address, dict[str, Any]] = {}
    for resource in managed:
        head = {name: decode_value(raw) for name, raw in resource.items() if name not in ("instances", "each")}
        prefix = f"{head.pop('module')}." if "module" in head else ""
        for instance in msgspec.json.decode(resource["instances"], type=list[_Fields]):
            key = decode_value(instance.pop("index_key", b"null"))
            address = f"{prefix}{head['type']}.{head['name']}{format_key(key)}"
            old = parse_address(moved.get(address, address))
            if old is None or old.type != head["type"]:
                return None
            if address not in imported:
                module = ".".join(f"module.{step.name}{format_key(step.key)}" for step in old.module)
                fields = head | {"name": old.name, "instances": []}
                if module:
                    fields["module"] = module
                if old.key is not None:
                    instance["index_key"] = Raw(msgspec.json.encode(old.key))
                instances = rewound.setdefault(old._replace(key=None), fields)["instances"]
                instances.append(instance)
    return list(rewound.values())


def data_sources_match(old: Plan, new: Plan) -> bool:
    """Whether each data source that both plans read has the same values."""
    pairs = ((before, new.state.get(address)) for address, before in old.state.items() if before.mode == "data")
    return all(decode_value(before.values) == decode_value(after.values) for before, after in pairs if after)
