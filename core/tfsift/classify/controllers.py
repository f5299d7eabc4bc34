"""Whether the plan shows a controller at work that can have made a change."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec.structs import replace

from tfsift.classify.context import Context
from tfsift.classify.rule_input import RuleInput
from tfsift.patterns import lazy
from tfsift.plan.addresses import block_address
from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.catalog import Condition, Controller, Patterns, Sign, matches
from tfsift.values.equality import UNKNOWN, is_empty
from tfsift.values.paths import Steps, value_at

_PLACEHOLDER = lazy(r"\{(/?)([\w.]+)\}")
_GOOGLE_API = lazy(r"^https://[\w.]+\.googleapis\.com/\w+/\w+/")


class _Other(NamedTuple):
    """Another resource, with its values."""

    resource: ResourceChange
    live: Any
    planned: Any


def numbers_in(value: Any) -> list[Decimal]:
    """The numbers in a count, a version or a size such as M30, for comparing two of them."""
    return [Decimal(value)] if isinstance(value, int | Decimal) else list(map(Decimal, re.findall(r"\d+", str(value))))


def anchored(path: str, changed: Steps) -> tuple[Steps, list[str]]:
    """The block in which a catalog path starts, and its names from there."""
    names = path.lstrip(".")
    starts = [at for at, step in enumerate(changed) if isinstance(step, str)]
    up = len(path) - len(names)
    return changed[: starts[-up]] if 0 < up <= len(starts) else (), names.split(".")


def _reach(value: Any, names: list[str]) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _reach(item, names)
    elif names and isinstance(value, dict):
        yield from _reach(value.get(names[0]), names[1:])
    elif value is UNKNOWN or not (names or is_empty(value)):
        yield value


def _values(resource: Any, path: str, changed: Steps = ()) -> list[Any]:
    start, names = anchored(path, changed)
    return list(_reach(value_at(resource, start), names))


def _passes(values: list[Any], test: bool | Patterns) -> bool:
    if isinstance(test, bool):
        return any(value not in (False, "false", UNKNOWN) for value in values) == test
    texts = (text for value in values for text in (value if isinstance(value, dict) else [value]))
    return any(matches(test, str(text).lower() if isinstance(text, bool) else str(text)) for text in texts)


def _holds(condition: Condition, resource: Any, live: Any, changed: Steps = ()) -> bool:
    if not all(_passes(_values(resource, path, changed), test) for path, test in condition.when.items()):
        return False
    if any(_passes(_values(resource, path, changed), test) for path, test in condition.unless.items()):
        return False
    least, most = (_values(resource, path, changed) if path else [] for path in (condition.least, condition.most))
    if UNKNOWN in least + most:
        return False
    size = numbers_in(live)
    return (not least or min(map(numbers_in, least)) <= size) and (not most or size <= max(map(numbers_in, most)))


def _can_move(sign: Sign, configured: Any, live: Any) -> bool:
    if sign.moves == "any":
        return True
    old, new = numbers_in(configured), numbers_in(live)
    # A series is 15 in 15.4, and 8.0 in 8.0.35.
    kept = {"up": 0, "minor": 1, "patch": 2 if len(new) > 2 else 1}[sign.moves]
    return bool(old) and new > old and old[:kept] == new[:kept]


def _identity(text: str) -> str:
    return text.lower() if text.startswith("/subscriptions/") else _GOOGLE_API.sub("", text)


def _text(resource: Any, path: str) -> str:
    return str(next(iter(_values(resource, path)), ""))


def _home(context: Context, resource: ResourceChange, values: Any) -> tuple[str, str]:
    """The provider configuration and the region. In another, the same name means another object."""
    configured = context.plan.configured.get(block_address(resource.address))
    return configured.provider_config_key.rpartition(":")[2] if configured else "", _text(values, "region")


def _others(context: Context, owner: ResourceChange, sign: Sign, own: Any) -> Iterator[_Other]:
    """The resources of the sign's types that belong to this one, exist, and are there to stay."""

    def index() -> dict[tuple[str, ...], list[_Other]]:
        found = defaultdict(list)
        for other in (resource for kind in sign.types for resource in context.plan.by_type.get(kind, [])):
            if (live := live_values(other)) and (planned := planned_values(other)):
                for name in sign.optional:
                    if live.get(name) == planned.get(name) and context.is_configured(other.address, (name,)) is False:
                        live[name] = planned[name] = None
                found[tuple(_identity(_text(live, path)) for path in sign.same)].append(_Other(other, live, planned))
        return found

    def fill(match: re.Match[str]) -> str:
        return _text(own, match[2]).rpartition("/")[2] if match[1] else _text(own, match[2])

    wanted = tuple(_identity(_PLACEHOLDER.sub(fill, text)) for text in sign.same.values())
    home = _home(context, owner, own)
    for other in context.once(("signs", sign.types, sign.optional, *sign.same), index).get(wanted, []):
        elsewhere = any(
            a and b and a != b for a, b in zip(home, _home(context, other.resource, other.live), strict=True)
        )
        if any(wanted) and not elsewhere:
            yield other


def _can_scale(rule_input: RuleInput, scaler: _Other) -> bool:
    """Whether a scaling policy can go from the configured size to the live one."""
    live = rule_input.difference.live
    direction = "up" if numbers_in(live) > numbers_in(rule_input.difference.config) else "down"
    for limit in rule_input.knowledge.catalog.scaling_limit:
        if not matches(limit.types, scaler.resource.type):
            continue
        for side in (scaler.live, scaler.planned):
            if not _holds(limit, side, live):
                continue
            sizes = [str(size) for path in limit.only_to for size in _values(side, path)]
            if direction in limit.cannot_move or (limit.only_to and str(live) not in sizes):
                return False
    return True


def _has_able_policy(rule_input: RuleInput, sign: Sign, target: _Other, own: Any) -> bool:
    """False if the plan shows the policies of a scaling target, and none of them can make the change."""
    types = rule_input.knowledge.catalog.scaled_by.get(target.resource.type, ())
    if not types:
        return True
    policies = list(_others(rule_input.context, rule_input.diff.resource, replace(sign, types=types), own))
    return not policies or any(_can_scale(rule_input, policy) for policy in policies)


def proof_of(rule_input: RuleInput, controller: Controller) -> str | None:
    """The address of the resource that shows the controller at work, which may be the row's own."""
    difference, resource = rule_input.difference, rule_input.diff.resource
    if not controller.sign or is_empty(difference.live):
        return None
    sides = live_values(resource), planned_values(resource)

    def holds_here(condition: Condition) -> bool:
        return all(_holds(condition, side, difference.live, difference.steps) for side in sides)

    if not holds_here(controller.needs):
        return None
    for sign in controller.sign:
        if not _can_move(sign, difference.config, difference.live):
            continue
        if not sign.types:
            if holds_here(sign):
                return resource.address
            continue
        for other in _others(rule_input.context, resource, sign, sides[0]):
            is_at_work = all(_holds(sign, side, difference.live) for side in (other.live, other.planned))
            if is_at_work and _can_scale(rule_input, other) and _has_able_policy(rule_input, sign, other, sides[0]):
                return other.resource.address
    return None


def has_controller(context: Context, resource: ResourceChange, like: Difference) -> bool:
    """Whether an instance in which nothing has moved has the controller that made a difference in another."""
    controllers = context.knowledge(resource.type).traits(like.attribute, like.key).controllers
    return any(_is_set_up(context, resource, like, controller) for controller in controllers)


def _is_set_up(context: Context, resource: ResourceChange, like: Difference, controller: Controller) -> bool:
    own = live_values(resource)
    live = value_at(own, like.steps)
    if not (own and _holds(controller.needs, own, live, like.steps)):
        return False
    for sign in controller.sign:
        if sign.types:
            if any(_holds(sign, other.planned, live) for other in _others(context, resource, sign, own)):
                return True
        elif _holds(sign, own, live, like.steps):
            return True
    return False
