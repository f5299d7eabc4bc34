"""Reads CloudTrail's records, and ties each write to the resource that it changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tfsift.changed_by.authorship import ChangedBy, WriterKind, moment_of, one_line, time_text
from tfsift.changed_by.matching import ResourceWrites
from tfsift.changed_by.requests import LoggedWrite, WriteMode, is_plain, squashed, verb_of
from tfsift.providers.audit_logs import AwsSetting, audit_logs
from tfsift.providers.catalog import matches
from tfsift.values.equality import leaves
from tfsift.values.paths import value_at

_API_VERSION = re.compile(r"20\d\d_?\d\d_?\d\d(v\d+)?$")
_NAMING_FIELD = re.compile(r"(\w*?)(name|identifier|id|arn|url)s?")
_OWN_NAME = re.compile(r"id|arn|url|bucket|identifier|name")
_PEOPLE = ("Root", "IdentityCenterUser", "SAMLUser")


class Arn(NamedTuple):
    partition: str = ""
    service: str = ""
    region: str = ""
    account: str = ""
    resource: str = ""


def arn_of(values: Mapping[str, Any]) -> Arn:
    """With empty fields if the resource has none."""
    for name in ("arn", "id"):
        words = str(values.get(name)).split(":", 5)
        if len(words) == 6 and words[0] == "arn":
            return Arn(*words[1:])
    return Arn()


def setting_of(resource_type: str) -> AwsSetting | None:
    return next((found for found in audit_logs().aws.setting if matches(found.types, resource_type)), None)


def caller_of(record: Mapping[str, Any]) -> ChangedBy:
    def identity(*steps: str) -> str:
        return str(value_at(record.get("userIdentity"), steps) or "")

    kind, arn, service = identity("type"), identity("arn"), identity("invokedBy")
    role_arn = identity("sessionContext", "sessionIssuer", "arn")
    path = arn.rpartition(":")[2].split("/")
    name = "/".join(path[1:]) if path[0] == "assumed-role" else path[-1]
    name = name or identity("userName") or identity("accountId") or "an unnamed caller"
    role = path[1] if path[0] == "assumed-role" and path[1:] else ""
    in_console = str(record.get("sessionCredentialFromConsole")).lower() == "true" or service.startswith("signin.")
    # A service's name is also on what it does with a person's or a pipeline's credentials.
    is_own_identity = kind in ("", "AWSService") or role.startswith("AWSServiceRoleFor")
    if service and is_own_identity and not in_console:
        names = audit_logs().aws.service_names
        title = next((names[pattern] for pattern in names if matches((pattern,), service)), service)
        is_asked = matches(audit_logs().aws.acting_for_people, service)
        return ChangedBy(one_line(title), WriterKind.UNKNOWN if is_asked else WriterKind.SERVICE)
    has_mfa = identity("sessionContext", "attributes", "mfaAuthenticated") == "true"
    has_signed_in = has_mfa or role.startswith("AWSReservedSSO") or bool(identity("onBehalfOf", "userId"))
    is_surely_person = in_console or has_signed_in or (kind in _PEOPLE and not service)
    is_person = is_surely_person or kind == "IAMUser"
    principals: tuple[str, ...] = ()  # a federated user's name is the caller's choice
    if role:
        principals = role_arn, role
    elif kind == "IAMUser":
        principals = arn, path[-1]
    writer = WriterKind.PERSON if is_person else WriterKind.UNKNOWN
    if "terraform-provider-aws" in str(record.get("userAgent")):
        writer = WriterKind.TERRAFORM
    if service and not in_console:
        name = f"{name} through {service}"
    listable = () if is_surely_person else tuple(filter(None, principals))
    return ChangedBy(one_line(name), writer, in_console=in_console, is_person=is_person, principals=listable)


class _Event(NamedTuple):
    write: LoggedWrite
    service: str
    call: str
    fields: dict[str, list[str]]
    """The texts at the top of the request, by field."""

    @property
    def noun(self) -> str:
        """The kind of object in the call's name."""
        return squashed(self.call).removeprefix(verb_of(self.call))


def _event_of(record: Mapping[str, Any]) -> _Event | None:
    """None for a read, and for a call that failed."""
    facts, moment = audit_logs(), moment_of(record.get("eventTime"))
    call, request = _API_VERSION.sub("", str(record.get("eventName"))), record.get("requestParameters")
    is_read = str(record.get("readOnly")).lower() == "true" or verb_of(call) in facts.reading_verbs
    if is_read or record.get("errorCode") or record.get("errorMessage") or not (moment and isinstance(request, dict)):
        return None
    if len(request) == 1 and next(iter(request)).endswith(("Request", "Req")):
        request = next(iter(request.values()))
    if not isinstance(request, dict) or request.get("dryRun") or request.get("DryRun"):
        return None
    mode = WriteMode.REPLACES
    if not matches(facts.aws.whole_set_calls, call):
        if verb_of(call) in facts.removing_verbs:
            mode = WriteMode.REMOVES
        elif verb_of(call) in facts.adding_verbs:
            mode = WriteMode.ADDS
    by = caller_of(record)._replace(time=time_text(moment), call=one_line(call))
    failed = value_at(record.get("responseElements"), ("failedResourcesMap",)) or ()
    fields = {field: [text for text in texts if text not in failed] for field, texts in _top_fields(call, request)}
    service = str(record.get("eventSource")).partition(".")[0]
    return _Event(LoggedWrite(by, moment.timestamp(), call, mode, request), service, call, fields)


def _top_fields(call: str, request: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """What lies deeper is not what the call changes: a rule may name another security group."""
    for field, value in request.items():
        name = squashed(field)
        if name in ("resourcesset", "instancesset"):
            name = name.removesuffix("sset") + "id"
            value = [value_at(item, (name[:-2] + "Id",)) for item in value_at(value, ("items",)) or ()]
        elif name == "tags" and call in audit_logs().aws.tag_calls and isinstance(value, list):
            # Auto Scaling names a group in each tag, so the tags of a call on two groups cannot be told apart.
            name, value = "resourceid", list({str(value_at(tag, ("resourceId",))) for tag in value} - {"None"})
            if len(value) != 1:
                continue
        elif isinstance(value, dict) and "content" in value:
            value = value["content"]
        if is_plain(value) or (isinstance(value, list) and all(map(is_plain, value))):
            yield name, [leaf for leaf in leaves(value) if isinstance(leaf, str) and leaf]


class _AwsResource:
    def __init__(self, resource_type: str, values: Mapping[str, Any]) -> None:
        self._type, self._values, self._arn = resource_type, values, arn_of(values)
        self._service = audit_logs().aws.event_sources.get(self._arn.service, self._arn.service)
        self._setting = setting_of(resource_type)
        kind = re.match(r"([\w-]+)[/:]", self._arn.resource)
        self._kinds = [squashed(resource_type), *([squashed(kind[1])] if kind else [])]
        own = {name for name in values if _OWN_NAME.fullmatch(name) or self._is_its_kind(name.removesuffix("_name"))}
        if resource_type in audit_logs().aws.only_by_arn:
            own = {"arn"}
        attributes = self._setting.fields.values() if self._setting else own
        self.names = {text for name in attributes if isinstance(text := values.get(name), str) and text}
        if not self._setting:
            self.names = {name for name in self.names if self._is_unique(name) or self._ends_the_arn(name)}

    def _ends_the_arn(self, name: str) -> bool:
        """Any other name is a parent's, or need not be unique. Some ARNs add an ID, a revision or a random suffix."""
        pattern = rf"(^|[/:]){re.escape(name.removeprefix('/'))}(/[0-9a-f-]{{16,}}|:\d+|:\*|-\w{{6}})?$"
        return re.search(pattern, self._arn.resource) is not None

    def _is_unique(self, name: str) -> bool:
        return name.startswith(("arn:", "https://"))

    def _is_its_kind(self, noun: str) -> bool:
        """`role` for an aws_iam_role, and `dbcluster` for what an ARN calls a `cluster`."""
        noun = squashed(noun)
        return bool(noun) and any(kind.endswith(noun) or noun == f"db{kind}" for kind in self._kinds)

    def is_changed_by(self, event: _Event) -> bool:
        if setting := self._setting:
            has_names = all(event.fields.get(at) == [self._values.get(name)] for at, name in setting.fields.items())
            return has_names and event.service == setting.service and matches(setting.calls, event.call)
        for field, texts in event.fields.items():
            for name in self.names.intersection(texts):
                if self._is_subject(event, field, name) and self._has_same_parent(event, name):
                    return True
        return False

    def _is_subject(self, event: _Event, field: str, name: str) -> bool:
        """Whether the call changes what this field names, and does not only refer to it."""
        facts = audit_logs()
        naming = _NAMING_FIELD.fullmatch(field)
        stem = naming[1] if naming else field
        if event.call in facts.aws.tag_calls:
            if self._is_unique(name):
                return event.service in (self._service, "tagging")
            kinds = event.fields.get("resourcetype", [])
            is_named = field.startswith("resource") or self._is_its_kind(stem)
            return event.service == self._service and is_named and all(map(self._is_its_kind, kinds))
        if event.service != self._service:
            return False
        if changed := facts.aws.calls_on.get(event.call):
            return stem in (changed, "") and self._is_its_kind(changed)
        if verb_of(event.call) in facts.creating_verbs:
            return self._is_its_kind(event.noun) and event.noun.endswith(stem)
        if not stem:  # a bare `name` or `id`
            return self._is_unique(name) or any(self._is_its_kind(noun) for noun in _leading_nouns(event.call))
        is_only_one = sum(map(bool, map(_NAMING_FIELD.fullmatch, event.fields))) == 1 and bool(naming)
        return self._is_its_kind(stem) and (is_only_one or stem in event.noun)

    def _has_same_parent(self, event: _Event, name: str) -> bool:
        """Two clusters can each have a service of one name."""
        if self._is_unique(name) or self._arn.service == "iam":  # IAM's ARNs hold a path, which is no parent
            return True
        parents = set(self._arn.resource.rpartition(name)[0].split("/")[1:-1])
        if cluster := self._values.get("cluster"):
            parents.add(str(cluster).rpartition("/")[2])
        sent = {text.rpartition("/")[2] for texts in event.fields.values() for text in texts}
        named = {text.rpartition("/")[2] for at in audit_logs().aws.parent_fields for text in event.fields.get(at, ())}
        missing = [parent for parent in parents - sent - {"default"} if not self._is_its_kind(parent)]
        return not missing and named <= (parents or {name, "default"})

    def is_deleted_by(self, event: _Event) -> bool:
        if event.write.mode is not WriteMode.REMOVES:
            return False
        is_whole = self._is_its_kind(event.noun) or self._is_its_kind(event.noun.removesuffix("s"))
        return bool(self._setting) or (is_whole and verb_of(event.call) in ("delete", "terminate", "deregister"))


def _leading_nouns(call: str) -> Iterator[str]:
    """`Cluster` and `ClusterConfig`, for UpdateClusterConfig."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z0-9]*", call)[1:]
    for length in range(1, len(words) + 1):
        yield "".join(words[:length])


class Trail:
    """The writes of one account and region."""

    def __init__(self, records: Iterable[Mapping[str, Any]]) -> None:
        """`records` come newest first, which orders those of one second."""
        events = sorted(filter(None, map(_event_of, records)), key=lambda event: -event.write.seconds)
        self._events = events
        self._by_text: dict[str, set[int]] = defaultdict(set)
        for index, event in enumerate(events):
            for text in leaves(event.fields):
                self._by_text[text].add(index)

    def writes_to(self, resource_type: str, values: Mapping[str, Any]) -> ResourceWrites:
        resource = _AwsResource(resource_type, values)
        indexes = sorted({index for name in resource.names for index in self._by_text.get(name, ())})
        events = [self._events[index] for index in indexes if resource.is_changed_by(self._events[index])]
        deletions = [event.write for event in events if resource.is_deleted_by(event)]
        return ResourceWrites([event.write for event in events], deletions)
