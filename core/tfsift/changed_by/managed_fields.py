"""Finds the field manager of a changed value in a Kubernetes object.

A manager's name is whatever its client sent, so it is never a witness. A removed field leaves no trace.
"""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tfsift.changed_by.authorship import Authorship, ChangedBy, WriterKind, moment_of, one_line, time_text
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.changed_by.requests import is_plain, squashed, text_of
from tfsift.providers.audit_logs import audit_logs
from tfsift.values.equality import children, is_empty, same
from tfsift.values.members import members_apart
from tfsift.values.paths import Key, Steps, value_at


class ObjectName(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str


def object_of(question: DriftQuestion) -> ObjectName | None:
    """None for a resource that is no object of a known kind."""
    values = question.values
    if question.type == "kubernetes_manifest":
        values = values.get("object") or values.get("manifest") or {}
        api_version, kind, metadata = (value_at(values, (name,)) for name in ("apiVersion", "kind", "metadata"))
    else:
        api_version, kind = _kind_of(question.type) or (values.get("api_version"), values.get("kind"))
        metadata = value_at(values, ("metadata", 0))
    namespace, name = (str(value_at(metadata, (field,)) or "") for field in ("namespace", "name"))
    return ObjectName(str(api_version), str(kind), namespace, name) if api_version and kind and name else None


def _kind_of(resource_type: str) -> tuple[str, str] | None:
    name = squashed(re.sub(r"^kubernetes_(default_)?|_v\d\w*$", "", resource_type))
    kinds = audit_logs().kubernetes.kinds
    return next(((version, kind) for version in kinds for kind in kinds[version] if kind.lower() == name), None)


def authorship_in(question: DriftQuestion, live: Mapping[str, Any]) -> Authorship:
    """`live` is the object as the API has it now, which may be later than the plan."""
    uid = value_at(question.values, ("metadata", 0, "uid")) or value_at(question.values, ("object", "metadata", "uid"))
    if not question.steps or (uid and uid != value_at(live, ("metadata", "uid"))):
        return Authorship()
    entries = [entry for entry in children(value_at(live, ("metadata", "managedFields"))) if isinstance(entry, dict)]
    entries = [entry for entry in entries if entry.get("subresource") != "status"]
    writers: dict[str, ChangedBy] = {}
    is_whole = True
    for steps, value in _changed_leaves(question.steps, question.old, question.live):
        path = _path_in(live, question, steps, value)
        owners = [entry for entry in entries if path and _owns(entry.get("fieldsV1"), live, path)]
        is_whole = is_whole and len(owners) == 1
        writers |= {by.name: by for by in map(_manager, owners)}
    if is_whole and len(writers) == 1:
        return Authorship(writers.popitem()[1])
    latest = max(map(_manager, entries), key=lambda by: by.time or "", default=None)
    is_dated = all(entry.get("time") for entry in entries)
    return Authorship(suspects=tuple(writers.values()), last_touched_by=latest if is_dated and writers else None)


def _manager(entry: Mapping[str, Any]) -> ChangedBy:
    name, moment = one_line(entry.get("manager") or "an unnamed manager"), moment_of(entry.get("time"))
    kind = WriterKind.TERRAFORM if name in audit_logs().kubernetes.terraform_managers else WriterKind.UNKNOWN
    call = one_line(entry.get("subresource") or entry.get("operation") or "Update")
    return ChangedBy(name, kind, time_text(moment) if moment else None, call)


def _changed_leaves(steps: Steps, old: Any, live: Any) -> Iterator[tuple[Steps, Any]]:
    """The innermost changes, each with its live value, which is None for what was removed."""
    if same(old, live) or (is_empty(old) and is_empty(live) and not isinstance(steps[-1], Key)):
        return
    if isinstance(live, dict):
        before = old if isinstance(old, dict) else {}
        for name in {**before, **live}:
            yield from _changed_leaves((*steps, name), before.get(name), live.get(name))
    elif isinstance(live, list) and isinstance(old, list) and len(old) == len(live):
        for index, pair in enumerate(zip(old, live, strict=True)):
            yield from _changed_leaves((*steps, index), *pair)
    elif isinstance(live, list):
        removed, added = members_apart(old, live)
        yield from (((*steps, live.index(member)), member) for member in added)
        if removed:
            yield steps, None
    else:
        yield steps, live


def _path_in(live: Any, question: DriftQuestion, steps: Steps, value: Any) -> Steps | None:
    """The API's path for the provider's. None if there is none, or the value there is no longer the plan's."""
    if value is None:
        return None
    planned: Any = question.values
    found: list[str | int] = []
    if question.type.startswith("kubernetes_secret") and steps[0] == "data":
        value = base64.b64encode(str(value).encode(errors="replace")).decode()
    if question.type == "kubernetes_manifest":
        planned, steps = planned.get(steps[0]), steps[1:]
    elif steps[0] in ("labels", "annotations"):  # the resources that set only those
        live, found = live.get("metadata"), ["metadata"]
    for step in steps:
        planned = value_at(planned, (step,))
        if isinstance(step, int) and isinstance(live, dict):  # the provider makes a list of each single block
            continue
        if isinstance(step, str) and isinstance(live, dict) and not isinstance(step, Key) and step not in live:
            spellings = [squashed(step) + end for end in ("", "s", "es")]
            step = next((field for field in live if squashed(field) in spellings), step)
        live = value_at(live, (step,))
        is_other_item = isinstance(step, int) and value_at(live, ("name",)) != (value_at(planned, ("name",)) or None)
        if live is None or is_other_item:
            return None
        found.append(step)
    return tuple(found) if not is_plain(value) or text_of(live) == text_of(value) else None


def _owns(fields: Any, live: Any, path: Steps) -> bool:
    for depth, step in enumerate(path):
        if not isinstance(fields, dict):
            return False
        if not fields:  # a list that is written only whole; an empty map looks the same, and owns no later key
            return depth > 0 and isinstance(step, int)
        live = value_at(live, (step,))
        if isinstance(step, int):
            fields = next((inner for name, inner in fields.items() if _names_item(name, live)), None)
        else:
            fields = fields.get(f"f:{step}")
    return isinstance(fields, dict) and (not fields or "." in fields)


def _names_item(name: str, item: Any) -> bool:
    """Whether a key such as `k:{"name":"web"}` or `v:"text"` stands for this item of a list."""
    try:
        wanted = json.loads(name[2:])
    except ValueError:
        return False
    if name.startswith("k:") and isinstance(wanted, dict):
        return all(value_at(item, (field,)) == value for field, value in wanted.items())
    return name.startswith("v:") and wanted == item
