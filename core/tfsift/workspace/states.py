"""The state on which another source can be planned."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from tfsift.plan.addresses import Address, format_key, parse_address
from tfsift.plan.format import decode_value
from tfsift.plan.model import Plan
from tfsift.workspace.arguments import last_value
from tfsift.workspace.binary import Binary
from tfsift.workspace.plans import LoadedPlan

_Fields = dict[str, Raw]


class StoredState(NamedTuple):
    data: bytes
    is_fresh: bool
    """Every object in it has been read from its API, so a plan needs no refresh."""

    def __repr__(self) -> str:
        return f"State(is_fresh={self.is_fresh})"


def pulled_state(binary: Binary) -> StoredState:
    """What the backend has now."""
    legacy = last_value(binary.options, "state")
    return StoredState((binary.folder / legacy).read_bytes() if legacy else binary.output("state pull"), False)


def stored_version(binary: Binary) -> object:
    """Differs once anything has written to the backend's state."""
    data = pulled_state(binary).data
    try:
        fields = msgspec.json.decode(data, type=_Fields)
    except msgspec.DecodeError:  # there is no state yet
        return hash(data)
    return hash(tuple(bytes(fields.get(name, b"")) for name in ("lineage", "serial", "resources")))


def saved_state(loaded: LoadedPlan, refreshed: bool = True) -> StoredState | None:
    """A saved plan's state, as it was before the plan's own moves, imports and outputs. None if there is no such."""
    data = loaded.refreshed_state if refreshed else loaded.stored_state
    if not data or not loaded.stored_state:
        return None
    document, stored = (msgspec.json.decode(one, type=_Fields) for one in (data, loaded.stored_state))
    resources = _rewound(document.get("resources", Raw(b"[]")), loaded.plan)
    if resources is None:
        return None
    rewound: dict[str, Any] = {**document, "resources": resources, "outputs": stored.get("outputs", {})}
    return StoredState(msgspec.json.encode(rewound), refreshed and not loaded.plan.is_partial)


def _rewound(resources: Raw, plan: Plan) -> list[dict[str, Any]] | None:
    """None after a move to another type, whose provider has rewritten the object."""
    imported = {one.address for one in plan.resources if one.change.importing is not None}
    moved = {one.address: one.previous_address for one in (*plan.drift, *plan.resources) if one.previous_address}
    # Data sources are read again anyway, and another source may lack their providers.
    managed = [one for one in msgspec.json.decode(resources, type=list[_Fields]) if bytes(one["mode"]) != b'"data"']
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
                fields = head | {"name": old.name, "instances": []} | ({"module": module} if module else {})
                instances = rewound.setdefault(old._replace(key=None), fields)["instances"]
                instances.append(instance | ({} if old.key is None else {"index_key": old.key}))
    return list(rewound.values())


def read_the_same(old: Plan, new: Plan) -> bool:
    """Whether each data source that both plans read gave the same."""
    pairs = ((one, new.state.get(address)) for address, one in old.state.items() if one.mode == "data")
    return all(decode_value(one.values) == decode_value(other.values) for one, other in pairs if other)
