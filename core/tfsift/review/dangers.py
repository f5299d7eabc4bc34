"""What a reviewer must not miss: objects destroyed, access opened, protection switched off."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.diff.lines import spelled
from tfsift.diff.resources import Trees, hider_for
from tfsift.plan.addresses import block_address
from tfsift.plan.diff import mask_of
from tfsift.plan.format import ResourceChange, decode_value
from tfsift.plan.model import live_values, planned_values
from tfsift.plan.values import UNKNOWN, has_unknown, leaves
from tfsift.providers.catalog import matches
from tfsift.providers.stakes import Firewall, Grant, Protection, stakes

_ON_A_CONDITION, _EVERYWHERE = ", on a condition", " on every resource"


class Exposure(NamedTuple):
    text: str
    attributes: tuple[str, ...]
    """The top-level attributes that it comes from."""
    detail: str = ""
    """Tells two exposures of one wording apart."""


def dangers_of(context: Context, rows: Sequence[Change]) -> dict[Change, list[str]]:
    """For the rows of one resource, in masked words."""
    resource = rows[0].resource
    found: dict[Change, list[str]] = {}
    if resource is None:
        return found
    if destroying := next((row for row in rows if row.destroys), None):
        name = next((f" {spelled(node.after)}" for node in Trees(context, destroying).identity()), "")
        found[destroying] = [
            f"{'destroys' if destroying.action == 'delete' else 'replaces'}{name}{loss_of(destroying)}"
        ]
    if rows[0].action == "read" and block_address(resource.address) in context.once(
        ("feeds",), lambda: _feeds(context)
    ):
        found[rows[0]] = _in_document_source(context, resource)
    opening = [row for row in rows if row.action == "create" or (row.path and not _is_tag(context, row))]
    for exposure in _new_exposures(context, resource, rows[0].action == "drift") if opening else ():
        if row := next((r for r in opening if not r.steps or r.steps[0] in exposure.attributes), None):
            found.setdefault(row, []).append(exposure.text)
    for row in opening:
        for edit in row.hidden if row.steps else ():
            old, new = ({str(row.steps[0]): _placed(edit.place, value)} for value in (edit.old, edit.new))
            for exposure in _gained(context, resource, old, new, Trees(context, row).masks):
                found.setdefault(row, []).append(exposure.text)
    return {row: list(dict.fromkeys(texts)) for row, texts in found.items()}


def loss_of(row: Change) -> str:
    return ", with the data in it" if row.resource and matches(stakes().holds_data, row.resource.type) else ""


def _feeds(context: Context) -> set[str]:
    """The data sources that new resources refer to. Any other is only read again, as it was before."""
    created = {block_address(one.address): one for one in context.plan.resources if one.change.actions == ("create",)}
    found = set()
    for block, resource in created.items():
        module = block.removesuffix(f"{resource.type}.{resource.name}")
        names = (leaf for leaf in leaves(context.plan.expressions(block)) if isinstance(leaf, str))
        found |= {module + block_address(name) for name in names if name.startswith("data.")}
    return found


def _in_document_source(context: Context, resource: ResourceChange) -> list[str]:
    """A policy that is read only during apply shows as the blocks that it is written from."""
    values = hider_for(context, resource.type)(planned_values(resource), [mask_of(resource.change.after_sensitive)])
    statements = [
        {
            "Effect": block.get("effect"),
            "Condition": block.get("condition"),
            "Principal": _at(block, "principals.identifiers"),
            "NotPrincipal": _at(block, "not_principals.identifiers"),
            "Action": block.get("actions"),
            "NotAction": block.get("not_actions"),
            "Resource": block.get("resources"),
        }
        for block in _at(values, "statement")
        if isinstance(block, dict)
    ]
    return list(_in_policy(json.dumps({"Statement": statements}, default=spelled)))


def _is_tag(context: Context, row: Change) -> bool:
    assert row.resource and row.difference
    return context.knowledge(row.resource.type).traits(row.difference.attribute).is_entry_map


def _placed(place: str, value: Any) -> Any:
    """A part of a policy that a hidden edit changes, put back into a policy."""
    fields = [word.partition("[")[0].strip('"]') for word in place.replace('["', ".").split(".")]
    if "Statement" not in fields or value is None:
        return value
    for name in reversed(fields[fields.index("Statement") :]):
        value = {name: value}
    return json.dumps(value, default=spelled)


def _new_exposures(context: Context, resource: ResourceChange, is_drift: bool) -> list[Exposure]:
    drift = context.plan.drift_of(resource) if is_drift else None
    values = (drift or resource).change
    old, new = live_values(drift or resource), decode_value(values.after) if drift else planned_values(resource)
    return _gained(context, resource, old, new, [mask_of(values.before_sensitive), mask_of(values.after_sensitive)])


def _gained(context: Context, resource: ResourceChange, old: Any, new: Any, masks: list[Any]) -> list[Exposure]:
    def gained(old: Any, new: Any) -> list[Exposure]:
        if not isinstance(new, dict):
            return []
        had = set(_exposures(resource.type, old or {}, None))
        # What only narrows an exposure is no new one.
        had |= {one._replace(text=one.text + _ON_A_CONDITION) for one in had}
        had |= {one._replace(text=one.text.removesuffix(_EVERYWHERE)) for one in had}
        opened = [one for one in dict.fromkeys(_exposures(resource.type, new, old or {})) if one not in had]
        denied = set(_denials(new))
        return opened + [one for one in dict.fromkeys(_denials(old or {})) if one not in denied and _is_known(new, one)]

    if not (found := gained(old, new)):
        return []
    hide = hider_for(context, resource.type)
    shown = gained(hide(old, masks), hide(new, masks))
    told = {one.attributes for one in shown}
    return shown + [Exposure("opens access in a sensitive value", a) for a in {e.attributes for e in found} - told]


@cache
def _entries(kind: str) -> tuple[list[Grant], list[Firewall]]:
    data = stakes()
    return [g for g in data.grant if matches(g.types, kind)], [f for f in data.firewall if matches(f.types, kind)]


@cache
def _protection(kind: str, path: str) -> Protection | None:
    return next((p for p in stakes().protection if matches(p.types, kind) and matches(p.paths, path)), None)


def _exposures(kind: str, values: dict[str, Any], former: dict[str, Any] | None) -> Iterator[Exposure]:
    grants, firewalls = _entries(kind)
    for grant in grants:
        attributes = tuple(path.partition(".")[0] for path in (*grant.who, *grant.what))
        for who in _at(values, *grant.who):
            for what in _at(values, *grant.what) or ["access"]:
                yield Exposure(f"gives {_word(what)} to {_principal(who)}", attributes)
    for firewall in firewalls:
        yield from _open_ports(firewall, values)
    for path, value in _scalars(values):
        top = (path.partition(".")[0],)
        if isinstance(value, str) and ('"Statement"' in value or '"bindings"' in value):
            yield from (Exposure(text, top) for text in _in_policy(value))
        elif former is not None and (entry := _protection(kind, path)) and value is not UNKNOWN:
            was = _at(former, path, keep_zeros=True)
            was_on = entry.on in was or (entry.on is False and bool(former) and not was)
            is_off = isinstance(value, type(entry.on)) and value not in (entry.on, "")
            is_off |= value is None and entry.on is True and was_on
            if is_off and (was_on or (entry.at_creation and not former)):
                yield Exposure(f"switches protection off: {path} = {spelled(value)}", top)


def _denials(values: dict[str, Any]) -> Iterator[Exposure]:
    for path, value in _scalars(values):
        for statement in _at(_parsed(value), "Statement") if isinstance(value, str) and '"Deny"' in value else ():
            for action in _at(statement, "Action") if _at(statement, "Effect") == ["Deny"] else ():
                yield Exposure(f"no longer denies {_word(action)}", (path.partition(".")[0],))


def _is_known(values: dict[str, Any], exposure: Exposure) -> bool:
    return not has_unknown(values.get(exposure.attributes[0]))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _scalars(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _scalars(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _scalars(inner, path)
    else:
        yield path, value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _at(value: Any, *paths: str, keep_zeros: bool = False) -> list[Any]:
    found = []
    for path in paths:
        level = [value]
        for name in path.split("."):
            level = [inner for one in level if isinstance(one, dict) for inner in _listed(one.get(name))]
        found += [one for one in level if one or keep_zeros]
    return found


def _word(value: Any) -> str:
    return value if isinstance(value, str) else spelled(value)


def _is_everyone(value: Any) -> bool:
    return isinstance(value, str) and (value == "*" or value.lower() in stakes().everyone)


def _principal(value: Any) -> str:
    return f"everyone ({value})" if _is_everyone(value) else _word(value)


def _open_ports(firewall: Firewall, values: dict[str, Any]) -> Iterator[Exposure]:
    fields = (firewall.path,) if firewall.path else (*firewall.sources, *firewall.ports, *firewall.unless)
    attributes = tuple(path.partition(".")[0] for path in fields)
    for rule in _at(values, firewall.path) if firewall.path else [values]:
        if any(matches(words, str(v).lower()) for name, words in firewall.unless.items() for v in _at(rule, name)):
            continue
        ports = list(dict.fromkeys(map(_word, _at(rule, *firewall.ports, keep_zeros=True))))
        ports = [port for port in ports if port]
        joined = ("-" if "from_port" in firewall.ports else ", ").join(ports)
        what = "every port" if joined in ("", "0", "-1", "*", "0-65535") else f"port {joined}"
        for source in filter(_is_everyone, _at(rule, *firewall.sources)):
            yield Exposure(f"opens {what} to the world ({source})", attributes, _word(_at(rule, "protocol")))


def _in_policy(text: str) -> Iterator[str]:
    policy = _parsed(text)
    for binding in _at(policy, "bindings"):
        for member in _at(binding, "members"):
            yield f"gives {_word(binding.get('role'))} to {_principal(member)}"
    for statement in _at(policy, "Statement"):
        if not isinstance(statement, dict) or statement.get("Effect") == "Deny":
            continue
        condition = _ON_A_CONDITION if statement.get("Condition") else ""
        for principal in leaves(_at(statement, "Principal")):
            yield f"lets in {_principal(principal)}{condition}"
        if statement.get("NotPrincipal"):
            yield f"lets in everyone but {spelled(statement['NotPrincipal'])}"
        everywhere = _EVERYWHERE if "*" in _at(statement, "Resource") else ""
        for action in _at(statement, "Action"):
            if isinstance(action, str) and "*" in action:
                yield f"allows {'every action (*)' if action == '*' else action}{everywhere}"
        if statement.get("NotAction"):
            yield f"allows every action but {spelled(statement['NotAction'])}"
