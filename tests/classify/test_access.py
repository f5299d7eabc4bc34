"""Access is guarded by what names, descriptions and policies show, for any provider."""

import json

import pytest

from tests.builders import foreign_tag, plan, resource, review
from tests.classify.sketches import block, one_value, rows
from tests.evidence.repositories import Repository
from tfsift.providers.access import describes_access
from tfsift.providers.access_keys import keys_named_in
from tfsift.providers.schemas import shapes_from_schema
from tfsift.providers.traits import TypeKnowledge


@pytest.mark.parametrize(
    ("kind", "attribute", "expected"),
    [
        ("postgresql_role", "superuser", True),
        ("postgresql_role", "create_database", True),
        ("postgresql_database", "owner", True),
        ("postgresql_function", "security_definer", True),
        ("vault_transit_secret_backend_key", "deletion_allowed", True),
        ("consul_intention", "action", True),
        ("consul_acl_policy", "rules", True),
        ("acme_app", "spec.allowedOrigins", True),
        ("acme_role", "description", False),
        ("acme_role", "tags", False),
        ("acme_role", "updated_at", False),
        ("vault_identity_entity", "metadata", False),
        ("openstack_lb_member_v2", "weight", False),
        ("acme_controller", "enrolled", False),
        ("auth0_branding", "color", False),
    ],
)
def test_names_show_access(kind, attribute, expected):
    assert TypeKnowledge(kind, None).is_access(attribute) == expected


def test_the_name_of_the_type_can_be_left_out():
    role = TypeKnowledge("postgresql_role", None)
    assert [role.is_access(name, by_type_name=False) for name in ("superuser", "connection_limit")] == [True, False]


def test_a_description_shows_access():
    attributes = {
        "open": {"type": "bool", "optional": True, "description": "Runs with the permissions of its creator."},
        "size": {"type": "number", "optional": True, "description": "How many there are."},
        "owner": {"type": "string", "computed": True, "description": "Who has access."},
    }
    schema = {"provider_schemas": {"acme": {"resource_schemas": {"acme_job": {"block": {"attributes": attributes}}}}}}
    job = TypeKnowledge("acme_job", shapes_from_schema(json.dumps(schema).encode())["acme_job"])
    assert [name for name in attributes if job.is_access(name)] == ["open"]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Projects that are allowed to connect to this attachment.", True),
        ("A flag. If true, clients can access it from\nall regions.", True),
        ("Amount of time that this build is allowed to run.", False),
        ("The bucket. The service account must have permission to access it.", False),
    ],
)
def test_a_limit_or_a_need_of_the_service_is_not_access(description, expected):
    assert describes_access(description) == expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [("haproxy.org/allow-list", "access"), ("tailscale.com/funnel", "access"), ("auth.example.com/author", None)],
)
def test_the_name_of_an_annotation_shows_access(key, expected):
    assert TypeKnowledge("kubernetes_ingress_v1", None).traits("metadata.annotations", key).guard == expected


def test_the_name_of_a_type_guards_no_tag_and_no_respelling(tmp_path):
    respelled = resource("acme_role.a", {"ttl": "259200"}, {"ttl": "72h"})
    longer = resource("acme_role.b", {"ttl": "99h"}, {"ttl": "72h"}, state={"ttl": "72h"})
    reviewed = review(tmp_path, plan(foreign_tag("aws_iam_role.a"), respelled, longer))
    assert [row.guard for row in reviewed.changes] == [None, None, "access"]


def test_a_secret_inside_access_stays_a_secret(tmp_path):
    live, config = ({"auth": [{"password": word}]} for word in ("first-one", "second-one"))
    assert review(tmp_path, plan(resource("acme_role.a", live, config))).changes[0].guard == "secret"


NETWORK_POLICY = """\
kind: NetworkPolicy
metadata:
  labels:
    other: a
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchExpressions:
        - key: team
          operator: Exists
  policyTypes: [other]
"""


@pytest.mark.parametrize(
    "text",
    [
        '{"StringEquals": {"aws:PrincipalTag/Team": "other"}}',
        json.dumps({"policy": json.dumps({"StringEquals": {"s3:ExistingObjectTag/team": "other"}})}),
        '{"ForAllValues:StringEquals": {"aws:TagKeys": ["a", "team"]}, "b": ["other"]}',
        'resources = ["arn:aws:s3:::other/&{aws:PrincipalTag/team}/*"]',
        "StringEquals:\n  aws:ResourceTag/team: other\n",
        'path "other/{{identity.entity.aliases.auth_a_1.custom_metadata.team}}/*" {}',
        "@Resource[Microsoft.Storage/storageAccounts/blobServices/containers/blobs/tags:team<$key_case_sensitive$>]",
        """{"if": {"field": "tags['team']", "exists": false}, "then": {"effect": "Deny"}}""",
        '{"StringEquals": {"rds:db-tag/team": "other"}}',
        "@Resource[Microsoft.Storage/storageAccounts/blobServices/containers/metadata:team] StringEquals 'other'",
        json.dumps({"document": json.dumps({"qcs:resource_tag": ["team&other"]})}),
        '{"attachment-policies": [{"conditions": [{"type": "tag-exists", "key": "team"}]}], "segment": "other"}',
        "object.metadata.labels['team'] == var.labels.other",
        'permit (principal, action, resource) when { resource.tags.team == "other" };',
        'main = rule { identity.entity.metadata["team"] is "other" }',
        NETWORK_POLICY.replace("key: team", "key: k8s:io.cilium.k8s.namespace.labels.team"),
        NETWORK_POLICY.replace("NetworkPolicy", "ClusterSecretStore"),
        NETWORK_POLICY,
        NETWORK_POLICY.replace("\n", "\r\n"),
        json.dumps({"yaml_body": NETWORK_POLICY}),
        block("kubernetes_network_policy_v1", "spec {\npod_selector {\nmatch_labels = { team = 1 }\n}\nother = 1\n}"),
        block("hcloud_firewall", 'apply_to {\nlabel_selector = "team=a"\n}\nname = "other"'),
        block("hcloud_firewall", 'label_selector = "team"') + block("kubernetes_service", "selector = { other = 1 }"),
    ],
)
def test_the_keys_that_a_policy_or_selector_names(text):
    assert {named.key for named in keys_named_in(text.encode())} & {"team", "other"} == {"team"}


POLICY = json.dumps({"Condition": {"StringEquals": {"aws:PrincipalTag/Cost Center": "a"}}})


@pytest.mark.parametrize(
    ("others", "source"),
    [
        ([resource("aws_iam_policy.a", {"policy": POLICY})], None),
        ([resource("aws_iam_policy.a", None, {"policy": POLICY})], None),
        ([], block("aws_iam_role", f"assume_role_policy = {json.dumps(POLICY)}", "a")),
        ([], {"main.tf": block("aws_iam_role", name="a"), "policies/a.json.tftpl": POLICY}),
    ],
)
def test_a_key_that_a_policy_names_is_guarded(tmp_path, others, source):
    tagged = foreign_tag("aws_iam_role.a", "cost center"), foreign_tag("aws_iam_role.b", "Cost")
    named, other, *_ = review(tmp_path, plan(*tagged, *others), source).changes
    assert (named.cause, named.guard, other.verdict) == ("guarded-drift", "access", "noise")


def test_a_policy_guards_a_tag_in_a_set_of_blocks_and_no_label(tmp_path):
    source = block("aws_iam_policy", f"policy = {json.dumps(POLICY)}")
    source += block("aws_autoscaling_group") + block("acme_job")
    blocks, labels = {"tag": [{"key": "Cost Center", "value": "a"}]}, {"labels": {"Cost Center": "a"}}
    group = rows(tmp_path / "a", "aws_autoscaling_group", blocks, {"tag": []}, source, state={"tag": []})
    job = rows(tmp_path / "b", "acme_job", labels, {"labels": {}}, source, state={"labels": {}})
    assert [*group.values(), *job.values()] == ["unsure guarded-drift", "noise foreign-entry"]


@pytest.mark.parametrize(("state", "expected"), [("8", "noise hidden-key"), ("7", "real edit")])
def test_an_edit_of_a_key_that_the_provider_hides(tmp_path, state, expected):
    source = 'provider "aws" {\nignore_tags {\nkeys = ["V"]\n}\n}\n' + block("aws_vpc", 'tags = { V = "8" }')
    found = rows(tmp_path, "aws_vpc", {"tags": {}}, {"tags": {"V": "8"}}, source, state={"tags": {"V": state}})
    assert found == {'tags["V"]': expected}


@pytest.mark.parametrize(("project", "is_noise"), [("shop", True), ("other", False)])
def test_a_name_stands_for_a_link_only_in_the_project_of_the_plan(tmp_path, project, is_noise):
    link = f"https://www.googleapis.com/compute/v1/projects/{project}/global/networks/main"
    rule = resource("google_compute_firewall.a", {"network": link}, {"network": "main"}, state={"network": "main"})
    reviewed = review(tmp_path, plan(rule, resource("google_compute_network.a", {"project": "shop"})))
    assert (reviewed.changes[0].verdict == "noise") == is_noise


@pytest.mark.parametrize(
    ("name", "live", "config"),
    [
        ("valid_until", "2030-06-30 00:00:00+00", "2030-06-30"),
        ("principal", "arn:aws:iam::444455556666:root", "444455556666"),
    ],
)
def test_a_respelling_that_needs_the_history(tmp_path, name, live, config):
    assert not one_value(tmp_path / "alone", "acme_role", name, live, config).startswith("noise")
    repository = Repository(tmp_path, block("acme_role", f'{name} = "{config}"'))
    assert repository.row(resource("acme_role.this", {name: live}, {name: config})).cause == "equivalent"
