"""The access that a resource's values open and the protection that they drop, against its former values."""

import json
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from fnmatch import fnmatchcase
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, NamedTuple

from tfsift.providers.catalog import matches
from tfsift.providers.risks import Firewall, Grant, Protection, risks
from tfsift.values.documents import read_document
from tfsift.values.equality import UNKNOWN, has_unknown, leaves
from tfsift.words import listed

_ON_A_CONDITION, _EVERYWHERE = ", on a condition", " on every resource"
_PROTOCOLS = ("protocol", "ip_protocol")
_MOST_COMPARED = 30
"""Old statements of one principal. Beyond them a grant counts as new, which errs towards a warning."""
_Network = IPv4Network | IPv6Network
_PRIVATE = frozenset(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")))


class Exposure(NamedTuple):
    text: str
    attributes: tuple[str, ...]
    """The top-level attributes that it comes from."""
    detail: str = ""
    """Tells two exposures of one wording apart."""
    network: _Network | None = None


def gained(kind: str, old: Any, new: Any) -> list[Exposure]:
    if not isinstance(new, dict):
        return []
    old = old or {}
    before = set(_exposures(kind, old, None))
    # What only narrows an exposure is no new one.
    before |= {exposure._replace(text=exposure.text + _ON_A_CONDITION) for exposure in before}
    before |= {exposure._replace(text=exposure.text.removesuffix(_EVERYWHERE)) for exposure in before}
    ranges = {(exposure.detail, exposure.network) for exposure in before}
    opened = [
        exposure
        for exposure in dict.fromkeys(_exposures(kind, new, old))
        if exposure not in before
        and not any((exposure.detail, wider) in ranges for wider in _supernets(exposure.network))
    ]
    denied = set(_denials(new))
    return opened + [
        exposure for exposure in dict.fromkeys(_denials(old)) if exposure not in denied and _is_known(new, exposure)
    ]


@cache
def _grants_and_firewalls(kind: str) -> tuple[list[Grant], list[Firewall]]:
    data = risks()
    return [grant for grant in data.grant if matches(grant.types, kind)], [
        firewall for firewall in data.firewall if matches(firewall.types, kind)
    ]


@cache
def _protection(kind: str, path: str) -> Protection | None:
    return next(
        (entry for entry in risks().protection if matches(entry.types, kind) and matches(entry.paths, path)), None
    )


def _exposures(kind: str, values: dict[str, Any], former: dict[str, Any] | None) -> Iterator[Exposure]:
    grants, firewalls = _grants_and_firewalls(kind)
    for grant in grants:
        attributes = tuple(path.partition(".")[0] for path in (*grant.who, *grant.what))
        given = at(values, *grant.what)
        given = [role for role in given if role is not UNKNOWN] if grant.needs_what else given or ["access"]
        for who in at(values, *grant.who):
            for what in given:
                yield Exposure(f"gives {_as_text(what)} to {_principal(who)}", attributes)
    for firewall in firewalls:
        yield from _open_ports(firewall, values)
    for path, value in _scalars(values):
        top = (path.partition(".")[0],)
        if isinstance(value, str) and ('"Statement"' in value or '"bindings"' in value):
            yield from (Exposure(text, top) for text in in_policy(value))
            if len(before := at(former, path)) == 1:  # of several documents, nothing says which became which
                yield from (
                    Exposure(text, top) for text in _widened(_read_policy(_as_text(before[0])), _read_policy(value))
                )
        elif former is not None and (entry := _protection(kind, path)) and value is not UNKNOWN:
            was = at(former, path, keep_zeros=True)
            if _is_switched_off(entry, was, value, is_new=not former):
                yield Exposure(f"switches protection off: {path} = {spelled(value)}", top)


def _is_switched_off(entry: Protection, was: list[Any], value: Any, is_new: bool) -> bool:
    if entry.on is None:
        return any(was) and not value
    was_on = entry.on in was or (entry.on is False and not is_new and not was)
    is_off = isinstance(value, type(entry.on)) and value not in (entry.on, "")
    is_off |= value is None and entry.on is True and was_on
    return is_off and (was_on or (entry.at_creation and is_new))


def _denials(values: dict[str, Any]) -> Iterator[Exposure]:
    for path, value in _scalars(values):
        if not isinstance(value, str) or '"Deny"' not in value:
            continue
        for statement in at(_read_policy(value), "Statement"):
            if at(statement, "Effect") != ["Deny"]:
                continue
            for action in at(statement, "Action"):
                yield Exposure(f"no longer denies {_as_text(action)}", (path.partition(".")[0],))


def _is_known(values: dict[str, Any], exposure: Exposure) -> bool:
    return not has_unknown(values.get(exposure.attributes[0]))


def _read_policy(text: str) -> Any:
    return read_document(text, allow_repeated_keys=True)


def _scalars(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _scalars(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _scalars(inner, path)
    else:
        yield path, value


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def at(value: Any, *paths: str, keep_zeros: bool = False) -> list[Any]:
    """The values at dotted paths, going through every member of a list."""
    found = []
    for path in paths:
        level = [value]
        for name in path.split("."):
            level = [inner for block in level if isinstance(block, dict) for inner in _as_list(block.get(name))]
        found += [member for member in level if member or keep_zeros]
    return found


def spelled(value: Any) -> str:
    return value.value if isinstance(value, Enum) else json.dumps(value, ensure_ascii=False, default=str)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else spelled(value)


def _is_everyone(value: Any) -> bool:
    return isinstance(value, str) and (value == "*" or value.lower() in risks().everyone)


def _principal(value: Any) -> str:
    return f"everyone ({value})" if _is_everyone(value) else _as_text(value)


def _open_ports(firewall: Firewall, values: dict[str, Any]) -> Iterator[Exposure]:
    fields = (firewall.path,) if firewall.path else (*firewall.sources, *firewall.ports, *firewall.unless, *_PROTOCOLS)
    attributes = tuple(path.partition(".")[0] for path in fields)
    rules = at(values, firewall.path) if firewall.path else [values]
    for rule in rules:
        if any(
            matches(words, str(field).lower()) for name, words in firewall.unless.items() for field in at(rule, name)
        ):
            continue
        ports = list(dict.fromkeys(map(_as_text, at(rule, *firewall.ports, keep_zeros=True))))
        ports = [port for port in ports if port]
        joined = ("-" if "from_port" in firewall.ports else ", ").join(ports)
        what = "every port" if joined in ("", "0", "-1", "*", "0-65535") else f"port {joined}"
        detail = f"{what} {_as_text(at(rule, *_PROTOCOLS))}"
        for source in at(rule, *firewall.sources):
            network = _network(source)
            if _is_everyone(source):
                yield Exposure(f"opens {what} to the world ({source})", attributes, detail, network)
            elif network and _PRIVATE.isdisjoint(_supernets(network)):
                yield Exposure(f"opens {what} to {source}", attributes, detail, network)


def _network(source: Any) -> _Network | None:
    try:
        return ip_network(source, strict=False) if isinstance(source, str) else None
    except ValueError:
        return None


def _supernets(network: _Network | None) -> Iterator[_Network]:
    """A range, and each wider one that holds it."""
    if network:
        yield from (network.supernet(new_prefix=length) for length in range(network.prefixlen + 1))


def in_policy(text: str) -> Iterator[str]:
    policy = _read_policy(text)
    for binding in at(policy, "bindings"):
        for member in at(binding, "members"):
            yield f"gives {_as_text(binding.get('role'))} to {_principal(member)}"
    for statement in _allowing(policy):
        condition = _ON_A_CONDITION if statement.get("Condition") else ""
        for principal in leaves(at(statement, "Principal")):
            yield f"lets in {_principal(principal)}{condition}"
        if statement.get("NotPrincipal"):
            yield f"lets in everyone but {spelled(statement['NotPrincipal'])}"
        everywhere = _EVERYWHERE if "*" in at(statement, "Resource") else ""
        for action in at(statement, "Action"):
            if isinstance(action, str) and "*" in action:
                yield f"allows {'every action (*)' if action == '*' else action}{everywhere}"
        if statement.get("NotAction"):
            yield f"allows every action but {spelled(statement['NotAction'])}"


def _widened(old: Any, new: Any) -> Iterator[str]:
    """What the new policy allows its existing principals that the old one did not."""
    olds, news = _allowing(old), _allowing(new)
    kept = set(map(repr, olds)).intersection(map(repr, news))
    earlier = defaultdict(list)
    for statement in sorted(olds, key=lambda statement: repr(statement) in kept):
        for principal in _texts_at(statement, "Principal"):
            earlier[principal].append(statement)
    for statement in news:
        if repr(statement) in kept:
            continue
        for principal in filter(earlier.__contains__, _texts_at(statement, "Principal")):
            yield from _new_permissions(statement, earlier[principal][:_MOST_COMPARED], _principal(principal))


def _new_permissions(statement: dict[str, Any], olds: list[dict[str, Any]], who: str) -> Iterator[str]:
    actions, resources = _texts_at(statement, "Action"), _texts_at(statement, "Resource")

    def lacking(statements: list[dict[str, Any]]) -> list[str]:
        def is_given(action: str) -> bool:
            allowing = [
                old for old in statements if _fits(action.lower(), [name.lower() for name in _texts_at(old, "Action")])
            ]
            patterns = [pattern for old in allowing for pattern in _texts_at(old, "Resource") or ["*"]]
            return all(_fits(resource, patterns) for resource in resources or ["*"])

        return [action for action in actions if not is_given(action)]

    # With no condition left at all, the principal counts as new, and that is said already.
    counts_as_new = not statement.get("Condition") and all(old.get("Condition") for old in olds)
    if more := lacking(olds):
        where = f" on {listed(resources)}" if resources else ""
        yield f"lets {who} do more: {listed(more)}{where}"
    elif not counts_as_new and lacking([old for old in olds if _conditions(old) <= _conditions(statement)]):
        yield f"changes the condition on which it lets in {who}"


def _allowing(policy: Any) -> list[dict[str, Any]]:
    return [
        statement
        for statement in at(policy, "Statement")
        if isinstance(statement, dict) and statement.get("Effect") != "Deny"
    ]


def _texts_at(statement: dict[str, Any], name: str) -> list[str]:
    return list(map(_as_text, leaves(at(statement, name))))


def _fits(word: str, patterns: list[str]) -> bool:
    return word in patterns or any("*" in pattern and fnmatchcase(word, pattern) for pattern in patterns)


def _conditions(statement: dict[str, Any]) -> set[tuple[str, frozenset[str]]]:
    values = defaultdict(set)
    for path, value in _scalars(statement.get("Condition") or {}):
        values[path].add(_as_text(value))
    return {(path, frozenset(operands)) for path, operands in values.items()}
