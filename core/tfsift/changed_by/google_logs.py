"""Reads Google Cloud's Admin Activity entries, and ties each write to the resource that it changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tfsift.changed_by.authorship import ChangedBy, WriterKind, moment_of, one_line, time_text
from tfsift.changed_by.matching import ResourceWrites
from tfsift.changed_by.requests import LoggedWrite, WriteMode, squashed, verb_of
from tfsift.providers.audit_logs import audit_logs
from tfsift.providers.catalog import matches
from tfsift.values.equality import children, leaves
from tfsift.values.paths import value_at

_IN_PROJECT = re.compile(r"(?:^|/)projects/([^/]+)(?:/(.*))?$")
_AGENT = re.compile(r"service-(?:org-|folder-|project-)?\d+@([\w-]+)\.iam\.gserviceaccount\.com")
_GRANT = re.compile(r"_iam_(binding|member)$")
_KEY_DELTAS = {"addedMetadataKeys": True, "modifiedMetadataKeys": True, "deletedMetadataKeys": False}


class GoogleName(NamedTuple):
    """What the log knows a resource by."""

    project: str
    service: str
    path: str
    """Within the project; empty for the project itself."""
    grant: tuple[str, ...] = ()
    """For an IAM binding, its role and its condition's title; for a member, the member too."""


def _comparable(path: str) -> str:
    return re.sub(r"^(zones|regions)/", "locations/", path)


def name_of(resource_type: str, values: Mapping[str, Any]) -> GoogleName | None:
    """None for a resource that is in no project."""
    services = audit_logs().google.services
    service = next((services[key] for key in services if matches((key,), resource_type)), resource_type.split("_")[1])
    project = str(values.get("project") or "").removeprefix("projects/")
    grant: tuple[str, ...] = ()
    texts = [str(values.get(name) or "") for name in ("id", "self_link", "name")]
    if kind := _GRANT.search(resource_type):
        role = str(values.get("role"))
        title = str(value_at(values, ("condition", 0, "title")) or "")
        grant = (role, title) if kind[1] == "binding" else (role, title, str(values.get("member")))
        texts = [texts[0].partition(f"/{role}")[0]]
    if resource_type == "google_storage_bucket":
        return GoogleName(project, service, f"buckets/{values.get('name')}") if project else None
    if service == "resourcemanager" or resource_type == "google_compute_project_metadata":
        project = project or str(values.get("project_id") or "")
        return GoogleName(project, service, "", grant) if project else None
    for text in texts:
        if (found := _IN_PROJECT.search(text)) and found[2]:
            return GoogleName(found[1], service, found[2], grant)
    return None


def caller_of(payload: Mapping[str, Any]) -> ChangedBy:
    info = payload.get("authenticationInfo")
    address = str(value_at(info, ("principalEmail",)) or "")
    name = address or str(value_at(info, ("principalSubject",)) or "an unnamed caller")
    delegates = children(value_at(info, ("serviceAccountDelegationInfo",)))
    behind = [found for step in delegates if (found := _delegate_of(step))]
    person = next((found for found in (name, *behind) if _is_a_person(found)), None)
    if _is_own_agent(address) and all(map(_is_own_agent, behind)):
        return ChangedBy(one_line(name), WriterKind.SERVICE)
    is_person = person is not None
    client = str(value_at(payload, ("requestMetadata", "callerSuppliedUserAgent")))
    kind = WriterKind.PERSON if is_person else WriterKind.UNKNOWN
    if "terraform-provider-google" in client:
        kind = WriterKind.TERRAFORM
    shown = f"{person} as {name}" if person and person != name else name
    in_console = is_person and client.startswith("Mozilla/")
    return ChangedBy(one_line(shown), kind, None, None, in_console, is_person, () if is_person else (name,))


def _delegate_of(step: Any) -> str:
    address = value_at(step, ("firstPartyPrincipal", "principalEmail"))
    return str(address or value_at(step, ("principalSubject",)) or "")


def _is_a_person(name: str) -> bool:
    if name.startswith(
        ("principal://", "principalSet://")
    ):  # a federated subject, whose end the caller's provider chose
        return "/workforcePools/" in name
    return "@" in name and not name.endswith(".gserviceaccount.com")


def _is_own_agent(address: str) -> bool:
    """Whether this is a service agent that acts on its own."""
    facts, agent = audit_logs().google, _AGENT.fullmatch(address)
    return bool(agent and matches(facts.agent_domains, agent[1]) and not matches(facts.acting_for_people, agent[1]))


def _singular(noun: str) -> str:
    """The same for `policy` and `policies`, or `database` and `databases`."""
    return re.sub(r"[iesy]+$", "", squashed(noun))


def _changes_what_it_names(method: list[str], path: str) -> bool:
    """A call that makes or changes a child may name only the parent."""
    verb = verb_of(method[-1])
    if verb in ("create", "delete") and method[-1].startswith(verb) and method[-1] != verb:  # disks.createSnapshot
        return False
    if method[-1][:1].islower() and method[1:]:  # as in compute.instances.setLabels
        noun = re.sub(r"^(region|global)(?=[A-Z])|(?<=[a-z])service$", "", method[-2])
    elif verb in (*audit_logs().creating_verbs, "delete"):  # as in CreateTopic
        noun = method[-1][len(verb) :].removeprefix("Log")
    else:
        return True
    return _singular(noun) == _singular(path.split("/")[-2] if "/" in path else "projects")


def _without_failures(entries: list[Mapping[str, Any]]) -> Iterator[tuple[Mapping[str, Any], bool]]:
    """Each entry, with whether its call has ended.

    A long operation logs its request first and its outcome last. It counts once, and only if it did not fail.
    """

    def operation(entry: Mapping[str, Any]) -> str:
        return str(value_at(entry, ("operation", "id")) or "")

    def has_failed(entry: Mapping[str, Any]) -> bool:
        return bool(value_at(entry, ("protoPayload", "status", "code"))) or entry.get("severity") == "ERROR"

    failed = {operation(entry) for entry in entries if has_failed(entry)} - {""}
    begun = {operation(entry) for entry in entries if value_at(entry, ("operation", "first"))} - {""}
    running = begun - {operation(entry) for entry in entries if value_at(entry, ("operation", "last"))}
    for entry in entries:
        is_only_outcome = operation(entry) in begun and not value_at(entry, ("operation", "first"))
        if not (has_failed(entry) or operation(entry) in failed or is_only_outcome):
            yield entry, operation(entry) not in running


class ActivityLog:
    """The writes of one project."""

    def __init__(self, project: str, entries: Iterable[Mapping[str, Any]]) -> None:
        self._project = project
        self._writes: dict[tuple[str, ...], list[LoggedWrite]] = defaultdict(list)
        self._deletions: set[LoggedWrite] = set()
        for entry, has_ended in _without_failures(list(entries)):
            if isinstance(payload := entry.get("protoPayload"), dict):
                self._add(entry, payload, has_ended)

    def _path_of(self, payload: Mapping[str, Any]) -> str | None:
        name = str(payload.get("resourceName") or "")
        found = _IN_PROJECT.search(name)
        if found is None:
            return name or None
        is_this_project = found[1] in (self._project, "_", "-") or found[1].isdecimal()
        return _comparable(found[2] or "") if is_this_project else None

    def _add(self, entry: Mapping[str, Any], payload: Mapping[str, Any], has_ended: bool) -> None:
        facts, moment, path = audit_logs(), moment_of(entry.get("timestamp")), self._path_of(payload)
        method, request = str(payload.get("methodName")).split("."), payload.get("request")
        verb = verb_of(method[-1])
        if not moment or path is None or verb in facts.reading_verbs or value_at(request, ("validateOnly",)):
            return
        if not _changes_what_it_names(method, path):
            return
        service = str(payload.get("serviceName")).partition(".")[0].removeprefix("cloud").removesuffix("admin")
        call = ".".join(method[-2:]) if method[-1][:1].islower() else method[-1]
        by = caller_of(payload)._replace(time=time_text(moment), call=one_line(call))
        mode = {"add": WriteMode.ADDS, "remove": WriteMode.REMOVES}.get(verb, WriteMode.REPLACES)
        write = LoggedWrite(by, moment.timestamp(), method[-1], mode, _without_masked_out(request))
        write.has_ended = has_ended
        for delta in children(payload.get("metadata")):
            for field, is_there in _KEY_DELTAS.items():
                write.changed_keys |= dict.fromkeys(map(str, leaves(value_at(delta, (field,)) or [])), is_there)
        self._writes[service, path].append(write)
        if verb == "delete":
            self._deletions.add(write)
        for delta in children(value_at(payload, ("serviceData", "policyDelta", "bindingDeltas"))):
            action, role, member = (str(value_at(delta, (name,))) for name in ("action", "role", "member"))
            mode = WriteMode.ADDS if action == "ADD" else WriteMode.REMOVES
            grant = LoggedWrite(by, write.seconds, method[-1], mode, {"members": [member]})
            title = str(value_at(delta, ("condition", "title")) or "")
            self._writes[service, path, role, title].append(grant)
            if mode is WriteMode.REMOVES:  # which ends the resource for this one member
                removal = LoggedWrite(by, write.seconds, method[-1], mode, None)
                self._writes[service, path, role, title, member].append(removal)
                self._deletions.add(removal)

    def writes_to(self, name: GoogleName) -> ResourceWrites:
        found = self._writes.get((name.service.removeprefix("cloud"), _comparable(name.path), *name.grant), [])
        writes = sorted(found, key=lambda write: -write.seconds)
        return ResourceWrites(writes, [write for write in writes if write in self._deletions])


def _without_masked_out(request: Any) -> Any:
    """An update with a mask changes only the fields that the mask names, whatever else it sends."""
    mask = value_at(request, ("updateMask",)) or value_at(request, ("update_mask",))
    if not mask:
        return request
    named = {squashed(word) for text in leaves(mask) for word in re.split(r"[,.]", str(text))}

    def kept(value: Any) -> Any:
        if not isinstance(value, dict):
            return None
        inner = {field: found if squashed(field) in named else kept(found) for field, found in value.items()}
        return {field: found for field, found in inner.items() if found is not None} or None

    return kept(request)
