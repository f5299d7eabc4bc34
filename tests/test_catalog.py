"""The catalog is data, so a misspelt name fails in silence. These tests hold it against the bundled schema tables."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files

import msgspec
import pytest

from tfsift.providers.catalog import Catalog, CatalogEntry, catalog_for, known_issue_ids, matches, read_data
from tfsift.providers.schemas import Schemas, bundled_table, shapes_from_schema

NAMES = sorted(file.name.removesuffix(".toml") for file in (files("tfsift.providers") / "data").iterdir())
PROVIDERS = [name for name in NAMES if name != "common"]
WITH_TABLE = [name for name in PROVIDERS if bundled_table(name).types]


def own(name: str) -> Catalog:
    return read_data("data", name, Catalog)


def entries(catalog: Catalog) -> Iterator[CatalogEntry]:
    for field in msgspec.structs.astuple(catalog):
        yield from (item for item in field if isinstance(item, CatalogEntry))


def is_literal(pattern: str) -> bool:
    return not set(pattern) & set("*?[")


def ancestors(path: str) -> list[str]:
    parts = path.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def types_of(provider: str, entry: CatalogEntry) -> list[str]:
    if known := bundled_table(provider).types:
        return [name for name in known if matches(entry.types, name)]
    return list(entry.types)


def is_guarded(resource_type: str, path: str, key: str | None = None) -> bool:
    return any(
        matches(guard.types, resource_type) and guard.covers(place, key)
        for guard in catalog_for(resource_type.partition("_")[0]).guard
        for place in [*ancestors(path), path]
    )


@pytest.mark.parametrize("name", NAMES)
def test_every_file_loads(name: str) -> None:
    assert own(name) != Catalog()


def test_known_issue_ids_are_unique() -> None:
    counts = Counter(issue.id for name in NAMES for issue in own(name).known_issue)
    assert [name for name, count in counts.items() if count > 1] == []
    assert set(counts) == known_issue_ids()


@pytest.mark.parametrize("name", NAMES)
def test_known_issues_are_well_formed(name: str) -> None:
    for issue in own(name).known_issue:
        assert issue.link.startswith("https://"), issue.id
        assert issue.summary.endswith("."), issue.id
        assert issue.advice.endswith("."), issue.id
        assert issue.only_fields or not issue.only_dropped, issue.id
        re.compile(issue.config_matches or "")
        if switch := issue.switch:
            assert (switch.value is None) != (switch.by_hand is None), issue.id
            assert switch.by_hand or (switch.argument.isidentifier() and switch.caveat), issue.id


@pytest.mark.parametrize("provider", PROVIDERS)
def test_types_are_in_the_file_that_is_read_for_them(provider: str) -> None:
    catalog = own(provider)
    patterns = {pattern for entry in (*entries(catalog), *catalog.moving_data) for pattern in entry.types}
    assert [pattern for pattern in patterns - {"*"} if not pattern.startswith(f"{provider}_")] == []


@pytest.mark.parametrize("provider", WITH_TABLE)
def test_types_exist(provider: str) -> None:
    known = bundled_table(provider).types
    patterns = {pattern for entry in entries(own(provider)) for pattern in entry.types}
    assert [pattern for pattern in patterns if not any(matches((pattern,), name) for name in known)] == []


@pytest.mark.parametrize("provider", WITH_TABLE)
def test_containers_exist(provider: str) -> None:
    """Tables leave out plain arguments and all that lies inside a set, so only the way to a path can be checked."""
    schemas = Schemas()

    def reaches(resource_type: str, containers: list[str]) -> bool:
        shape = schemas.shape(resource_type) or {}
        for container in containers:
            flags = set(shape.get(container, ""))
            if not flags & set("lb"):
                return bool(flags & set("smd"))
        return True

    missing = [
        (entry.types, path)
        for entry in entries(own(provider))
        for path in filter(is_literal, entry.paths)
        if not any(reaches(name, ancestors(path) + [path] * bool(entry.keys)) for name in types_of(provider, entry))
    ]
    assert missing == []


@pytest.mark.parametrize("provider", PROVIDERS)
def test_no_controller_is_shadowed_by_a_guard(provider: str) -> None:
    shadowed = [
        (name, path, key)
        for controller in own(provider).controller
        if controller.sign
        for name in types_of(provider, controller)
        for path in controller.paths
        for key in controller.keys or (None,)
        if is_guarded(name, path, key)
    ]
    assert shadowed == []


@pytest.mark.parametrize(
    ("resource_type", "path", "key", "expected"),
    [
        ("aws_security_group", "ingress", None, True),
        ("aws_iam_role", "assume_role_policy", None, True),
        ("google_compute_project_metadata", "metadata", "sshKeys", True),
        ("google_compute_instance", "metadata", "windows-startup-script-ps1", True),
        ("azurerm_storage_account", "network_rules.ip_rules", None, True),
        ("kubernetes_service_account_v1", "metadata.annotations", "eks.amazonaws.com/role-arn", True),
        ("unheard_of", "firewall_ids", None, True),
        ("aws_security_group", "tags", "BackupPlan", False),
        ("aws_iam_role", "tags", "BackupPlan", False),
        ("azurerm_network_security_group", "tags", "created-date", False),
        ("google_compute_project_metadata", "metadata", "gke-main-1a2b-cidr", False),
        ("kubernetes_service_v1", "metadata.annotations", "cloud.google.com/neg-status", False),
    ],
)
def test_guards_cover_security_and_spare_tags(resource_type: str, path: str, key: str | None, expected: bool) -> None:
    assert is_guarded(resource_type, path, key) is expected


@pytest.mark.parametrize(
    "key",
    [
        "Name",
        "kubernetes.io/cluster/main",
        "karpenter.sh/discovery",
        "cloud.google.com/neg",
        "hidden-title",
        "kubernetes.io/service-name",
        "kubectl.kubernetes.io/restartedAt",
        "Oracle-Tags.CreatedBy",
    ],
)
def test_keys_that_people_write_have_no_exclusive_owner(key: str) -> None:
    """An exclusive owner would turn the deliberate removal of such a key into noise."""
    owners = [owner for name in NAMES for owner in own(name).owner]
    assert [owner.name for owner in owners if owner.exclusive and matches(owner.keys, key)] == []


def test_shapes_from_schema() -> None:
    rule = {"attributes": {"ports": {"type": ["list", "number"]}, "token": {"type": "string", "sensitive": True}}}
    block = {
        "attributes": {
            "name": {"type": "string", "required": True},
            "arn": {"type": "string", "computed": True},
            "tags": {"type": ["map", "string"], "optional": True, "computed": True},
            "body": {"type": "dynamic"},
            "routes": {"type": ["list", ["object", {"hops": ["set", "string"]}]]},
            "limits": {"nested_type": {"nesting_mode": "single", "attributes": {"zones": {"type": ["set", "string"]}}}},
        },
        "block_types": {
            "rule": {"nesting_mode": "set", "block": rule},
            "step": {"nesting_mode": "list", "block": rule},
        },
    }
    document = {"provider_schemas": {"example": {"resource_schemas": {"example_thing": {"block": block}}}}}
    assert shapes_from_schema(json.dumps(document).encode()) == {
        "example_thing": {
            "arn": "c",
            "tags": "mo",
            "body": "d",
            "routes": "l",
            "routes.hops": "s",
            "limits": "b",
            "limits.zones": "s",
            "rule": "s",
            "rule.token": "x",
            "step": "l",
            "step.ports": "l",
            "step.token": "x",
        }
    }
