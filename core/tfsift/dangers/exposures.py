"""The access that a resource's values open and the protection that they drop, against its former values."""

from collections.abc import Callable, Iterator
from typing import Any

from tfsift.dangers.danger import Exposure
from tfsift.dangers.fields import texts_at
from tfsift.dangers.firewalls import opened_ports
from tfsift.dangers.grants import longer_lists, new_grants
from tfsift.dangers.policies import widened
from tfsift.dangers.policy_formats import statements_in
from tfsift.dangers.switches import flipped_switches
from tfsift.providers.risks import risks
from tfsift.values.equality import has_unknown


def gained(kind: str, old: Any, new: Any, is_new_workload: Callable[[str], bool] = lambda _: False) -> list[Exposure]:
    """`old` is None for a new object. `is_new_workload` tells the service identities that the plan creates."""
    if not isinstance(new, dict):
        return []
    old = old if isinstance(old, dict) else {}
    found = (
        *new_grants(kind, old, new, is_new_workload),
        *opened_ports(kind, old, new),
        *_in_policies(kind, old, new, is_new_workload),
        *flipped_switches(kind, old, new),
    )
    explained = {name for exposure in found for name in exposure.attributes}
    others = (exposure for exposure in longer_lists(old, new) if explained.isdisjoint(exposure.attributes))
    return list(dict.fromkeys((*found, *others)))


def _in_policies(
    kind: str, old: dict[str, Any], new: dict[str, Any], is_new_workload: Callable[[str], bool]
) -> Iterator[Exposure]:
    is_unused = not old and all(map(is_new_workload, texts_at(new, *risks().policy_holders)))
    for name, value in new.items():
        if value == old.get(name):
            continue
        before, after = statements_in(kind, name, old.get(name)), statements_in(kind, name, value)
        if has_unknown(value):  # the denials may be in the unknown part
            before = [statement for statement in before if not statement.denies]
        yield from (Exposure(danger, (name,)) for danger in widened(before, after, is_unused))
