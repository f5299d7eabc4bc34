"""Severe dangers in live values that nothing in the configuration sets.

An apply saves drift in the state, and later plans have no record of it. A port that is open to the world, or an
administrator's policy on a role, must not pass then, so the live values are searched in every plan.
"""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from tfsift.classify.context import Context
from tfsift.dangers.exposures import gained
from tfsift.dangers.fields import as_json, top_of
from tfsift.dangers.firewalls import firewalls_of
from tfsift.dangers.grants import grants_of
from tfsift.dangers.switches import protection_at
from tfsift.plan.differences import SET, Difference
from tfsift.plan.format import ResourceChange, decode_attributes, decode_value
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks
from tfsift.unplanned.siblings import Siblings
from tfsift.unplanned.source import not_in_source
from tfsift.values.equality import UNKNOWN


@cache
def _lists_of_access(kind: str) -> frozenset[str]:
    """The attributes that may hold rules, roles, members or policies."""
    paths = [path for firewall in firewalls_of(kind) for path in firewall.paths]
    for grant in grants_of(kind):
        if grant.needs_what:
            paths += grant.what
    return frozenset(top_of(*paths))


def may_hold_access(kind: str) -> bool:
    return bool(_lists_of_access(kind)) or matches(risks().workloads, kind)


def lasting_dangers(context: Context, resource: ResourceChange, siblings: Siblings) -> Iterator[Difference]:
    """Each goes from the attribute without its dangerous part, as `state`, to the attribute with it, as `live`."""
    kind = resource.type
    for name, raw in (decode_attributes(resource.change.before) or {}).items():
        start = bytes(raw)[:4]
        if start == b"true" and (switch := protection_at(kind, name)) and switch.is_severe:
            difference = Difference((name,), name, False, True, False)
            if context.is_ignored(resource.address, (name,)) and not_in_source(context, resource.address, difference):
                yield difference
        elif start.startswith(b"[") and (name in _lists_of_access(kind) or name in risks().inline_policies):
            yield from _in_list(context, resource, name, decode_value(raw), siblings)


def _in_list(
    context: Context, resource: ResourceChange, name: str, members: list[Any], siblings: Siblings
) -> Iterator[Difference]:
    severe = [member for member in members if _is_severe(resource.type, name, as_json(member))]
    if not severe or _is_managed(context, resource.address, name):
        return
    if context.plan.is_partial:  # the resource that sets it may be outside the targets
        return
    rest = siblings.unexplained(resource, Difference((name,), name, [], members, [], SET))
    if rest is None:
        return
    # With no source, dynamic blocks cannot be seen. Only separate resources then show that the block sets no list.
    if context.declared(resource.address) is None and isinstance(members[0], dict) and rest[1] == members:
        return
    rest = not_in_source(context, resource.address, Difference((name,), name, [], rest[1], [], SET))
    if rest and any(member in severe for member in rest[1]):
        harmless = [member for member in rest[1] if member not in severe]
        yield Difference((name,), name, harmless, rest[1], harmless, SET)


@lru_cache(maxsize=1 << 12)  # many objects have the same rules and policies
def _is_severe(kind: str, name: str, member: str) -> bool:
    """Who holds a role makes no difference to how severe it is."""
    exposures = gained(kind, {"name": "holder"}, {"name": "holder", name: [json.loads(member)]})
    return any(exposure.danger.is_severe for exposure in exposures)


def _is_managed(context: Context, address: str, name: str) -> bool:
    """Whether the block may set the whole list, so that the plan would undo a foreign member."""
    value = context.argument(address, (name,))
    if value is None:
        return context.is_configured(address, (name,)) is not False
    return value.plain is UNKNOWN or (bool(value.plain) and not context.is_ignored(address, (name,)))
