"""How the audit logs name calls, fields and callers, read from `audit_logs.toml`.

A field's name is written in lower case with no separators.
"""

from functools import cache

from msgspec import Struct

from tfsift.providers.catalog import Patterns, read_data


class AwsSetting(Struct, frozen=True, forbid_unknown_fields=True):
    """A resource with no ARN, which is a setting of another object."""

    types: Patterns
    service: str
    calls: Patterns
    fields: dict[str, str]
    """Each field of a request that must have the value of this attribute."""


class AwsLog(Struct, frozen=True, forbid_unknown_fields=True):
    tag_calls: tuple[str, ...]
    """They tag a resource of any type."""
    whole_set_calls: Patterns
    """Their verb seems to add or remove, but they replace all tags or rules."""
    parent_fields: tuple[str, ...]
    """They name the object within which a resource's name is unique."""
    only_by_arn: tuple[str, ...]
    """Types whose name, in a request, may be that of another kind of object."""
    global_services: tuple[str, ...]
    global_regions: dict[str, str]
    """Where each partition logs its global services."""
    acting_for_people: Patterns
    """Services that do what someone has asked for, and so are no witness."""
    event_sources: dict[str, str]
    """Services that have another name in an event than in an ARN."""
    calls_on: dict[str, str]
    """The kind of object that a call changes, where the call's name does not say."""
    service_names: dict[str, str]
    setting: tuple[AwsSetting, ...]


class GoogleLog(Struct, frozen=True, forbid_unknown_fields=True):
    agent_domains: Patterns
    """The projects of Google's own service agents."""
    acting_for_people: Patterns
    """Those of them whose agents do what someone has asked for, and so are no witness."""
    services: dict[str, str]
    """The API of the types whose second word does not name it. The first pattern that fits holds."""


class KubernetesKinds(Struct, frozen=True, forbid_unknown_fields=True):
    terraform_managers: tuple[str, ...]
    kinds: dict[str, tuple[str, ...]]
    """The kinds that have a resource type of their own, by API version."""


class AuditLogs(Struct, frozen=True, forbid_unknown_fields=True):
    adding_verbs: tuple[str, ...]
    removing_verbs: tuple[str, ...]
    creating_verbs: tuple[str, ...]
    reading_verbs: tuple[str, ...]
    opposites: tuple[tuple[str, str], ...]
    """Words for two lists of one resource whose members look alike."""
    field_names: dict[str, tuple[str, ...]]
    """Other names that an attribute has in a request."""
    aws: AwsLog
    google: GoogleLog
    kubernetes: KubernetesKinds


@cache
def audit_logs() -> AuditLogs:
    return read_data(".", "audit_logs", AuditLogs)
