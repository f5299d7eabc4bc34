"""Every cause that one attribute can have, each beside what only looks like it."""

import json

import pytest

from tests.builders import SAME, plan, resource, review, verdicts
from tests.classify.sketches import block, one_value, rows

FOREIGN, EQUIVALENT = "noise foreign-entry", "noise equivalent"
EDIT, DRIFT, GUARDED = "real edit", "unsure drift", "unsure guarded-drift"
REMOVED, REWRITTEN, KNOWN = "unsure removed-entry", "unsure rewritten", "unsure known-issue"
LINK = "https://www.googleapis.com/compute/v1/projects/app/global/networks/main"
CLUSTER = "arn:aws:ecs:us-east-1:111122223333:cluster/main"
LOGS = "arn:aws:logs:us-east-1:111122223333:log-group:app"
ASG_TAG = [{"key": "Backup", "value": "yes"}]
RULE = {"from_port": 22, "to_port": 22, "protocol": "tcp"}


def policy(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


# The type, the attribute, its live value, and its value both in the state and in the configuration.
DRIFTED = [
    ("aws_vpc", "tags", {"Backup": "yes"}, {}, FOREIGN),
    ("aws_vpc", "tags", {"Backup": ""}, None, FOREIGN),
    ("aws_vpc", "tags", {"Name": "b"}, {"Name": "a"}, DRIFT),
    ("aws_vpc", "tags", {"ApiToken": "x"}, {}, GUARDED),
    ("aws_subnet", "tags", {}, {"kubernetes.io/cluster/a": "shared"}, DRIFT),
    ("aws_autoscaling_group", "tag", ASG_TAG, [], FOREIGN),
    ("hcloud_server", "labels", {"csi": "x"}, {}, FOREIGN),
    ("kubernetes_service_v1", "metadata", [{"annotations": {"a/b": "c"}}], [{"annotations": {}}], FOREIGN),
    ("kubernetes_service_v1", "spec", [{"selector": {"app": "x"}}], [{"selector": {}}], GUARDED),
    ("google_compute_instance", "metadata", {"ssh-keys": "a"}, {}, GUARDED),
    ("google_compute_instance", "tags", ["http-server"], [], GUARDED),
    ("aws_lambda_function", "environment", [{"variables": {"A": "1"}}], [{"variables": {}}], DRIFT),
    ("aws_eks_node_group", "scaling_config", [{"max_size": 5}], [{"max_size": 1}], DRIFT),
    ("aws_security_group", "ingress", [RULE], [], GUARDED),
    ("aws_db_instance", "publicly_accessible", True, False, GUARDED),
    ("aws_kms_key", "enable_key_rotation", False, True, GUARDED),
    ("aws_iam_policy", "policy", policy({"Action": "*"}), policy({"Action": "s3:*"}), GUARDED),
    ("aws_instance", "associate_public_ip_address", False, True, KNOWN),
]

# The same with no drift on record.
UNDRIFTED = [
    ("aws_vpc", "tags", {"Team": "a"}, {}, REMOVED),
    ("aws_vpc", "tags", {"aws:backup:source": "a"}, {}, FOREIGN),
    ("aws_vpc", "tags", {"Name": "a"}, {"Name": "A"}, EDIT),
    ("aws_vpc", "tags", {}, {"Name": ""}, EDIT),
    ("aws_vpc", "tags", None, {}, EQUIVALENT),
    ("aws_autoscaling_group", "tag", ASG_TAG, [], REMOVED),
    ("aws_autoscaling_group", "tag", ASG_TAG, [{"key": "Backup", "value": "no"}], EDIT),
    ("aws_ecs_service", "desired_count", 5, 1, EDIT),
    ("aws_ecs_service", "desired_count", None, 0, EDIT),
    ("aws_cloudwatch_event_rule", "event_pattern", '{"a":1,"b":2}', '{ "b": 2, "a": 1 }', EQUIVALENT),
    ("aws_cloudwatch_event_rule", "event_pattern", '{"a":[1,2]}', '{"a":[2,1]}', EDIT),
    ("aws_cloudwatch_event_rule", "event_pattern", '{"a":1}', '{"a":true}', EDIT),
    ("aws_cloudwatch_event_rule", "event_pattern", '{"a":1}', '{"a":2,"a":1}', EDIT),
    ("aws_iam_policy", "policy", policy({"Action": "a:B"}), policy({"Action": ["a:B"], "Sid": ""}), EQUIVALENT),
    ("aws_iam_policy", "policy", policy({"Action": "a:B"}), policy({"NotAction": "a:B"}), EDIT),
    ("aws_iam_policy", "policy", policy({"Principal": {"AWS": "*"}}), policy({"Principal": "*"}), REWRITTEN),
    ("helm_release", "values", ["a: 1\nb: x\n"], ['"b": "x"\n"a": 1\n'], EDIT),
    ("helm_release", "values", ["a: 1\n"], ['a: "1"\n'], EDIT),
    ("helm_release", "values", ["a: 1.10\n"], ["a: 1.1\n"], EDIT),
    ("helm_release", "values", ["- a: 1\n- b: 2\n"], ["a: 1\n---\nb: 2\n"], EDIT),
    ("aws_ssm_document", "content", "é: 1 # one\n", "é:   1   # one\n", EQUIVALENT),
    ("aws_ssm_document", "content", 'a: "x # y"\n', "a: 'x # y'\n", EQUIVALENT),
    ("aws_ssm_document", "content", "a: 1 # one\n", "a: 1 # two\n", EDIT),
    ("aws_ssm_document", "content", "a: 1\n", "a: 1 # new\n", REWRITTEN),
    ("aws_ssm_document", "content", "a: 1\n", "a: " + "[" * 90_000 + "\n", EDIT),
    ("example_thing", "description", 'Note: "a"\n', "Note: a\n", EDIT),
    ("example_policy", "xml", "<a>\r\n\t<c/>\r\n</a>", "<a>\n  <c></c>\n</a>\n", REWRITTEN),
    ("example_policy", "xml", "<a><c/><d/></a>", "<a><d/><c/></a>", EDIT),
    ("example_policy", "xml", "<a><!-- x --><c/></a>", "<a><!-- y --><c/></a>", EDIT),
    ("example_page", "html", "<p><b>a</b> <i>b</i></p>", "<p><b>a</b><i>b</i></p>", EDIT),
    ("aws_lb", "subnets", ["a", "b"], ["b", "a"], EQUIVALENT),
    ("aws_lambda_function", "layers", ["a", "b"], ["b", "a"], EDIT),
    ("example_thing", "steps", ["a", "b"], ["b", "a"], "unsure reordered"),
    ("aws_key_pair", "public_key", "ssh-rsa AA", "ssh-rsa AA\n", EQUIVALENT),
    ("aws_key_pair", "public_key", "ssh-rsa AA", "ssh-rsa AA me@host", REWRITTEN),
    ("aws_s3_object", "content", "a", "a\n", EDIT),
    ("example_key", "pem", "-----BEGIN X-----\r\nAA\r\n", "-----BEGIN X-----\nAA", REWRITTEN),
    ("aws_route53_record", "records", ["a.example.com"], ["A.example.com."], EQUIVALENT),
    ("example_dns_record", "value", "a.example.com", "a.example.com.", REWRITTEN),
    ("azurerm_subnet", "peer_id", "/subscriptions/0/resourcegroups/A", "/subscriptions/0/resourceGroups/a", EQUIVALENT),
    ("azurerm_resource_group", "location", "westeurope", "West Europe", EQUIVALENT),
    ("aws_db_instance", "password", "Hunter-two", "hunter-two", EDIT),
    ("aws_db_instance", "password", "hunter-two", "hunter-two\n", EDIT),
    ("aws_db_instance", "password", "", "hunter-two", REWRITTEN),
    ("example_warehouse", "size", "SMALL", "small", REWRITTEN),
    ("example_cache", "engine_version", "6.2.6", "6.x", REWRITTEN),
    ("example_cache", "engine_version", "6.2.6", "7.x", EDIT),
    ("example_board", "json", '{"a":1,"id":7}', '{"a":1}', REWRITTEN),
    ("example_board", "json", '{"a":1,"b":7}', '{"a":1}', EDIT),
    ("google_compute_firewall", "network", "main", LINK, EQUIVALENT),
    ("google_compute_firewall", "network", "ain", LINK, EDIT),
    ("google_compute_firewall", "description", "main", LINK, EDIT),
    ("google_compute_disk", "kms", "k", "projects/app/locations/eu/keyRings/r/cryptoKeys/k", EDIT),
    ("google_compute_disk", "topic", "projects/123/topics/t", "projects/app/topics/t", REWRITTEN),
    ("aws_ecs_service", "cluster", CLUSTER, "main", EQUIVALENT),
    ("aws_ecs_service", "cluster", CLUSTER, CLUSTER.replace("1111", "9999"), EDIT),
    ("aws_flow_log", "log_destination", LOGS, LOGS + ":*", EQUIVALENT),
    ("aws_flow_log", "log_destination", "arn:aws:s3:::logs/app", "app", EDIT),
    ("aws_example", "target", "arn:aws:iam::111122223333:role/*", "*", EDIT),
    ("azurerm_servicebus_queue", "lock_duration", "PT1M", "PT60S", EQUIVALENT),
    ("azurerm_servicebus_queue", "lock_duration", "PT1M", "P1M", EDIT),
    ("vault_mount", "lease_ttl", "3600", "1h", REWRITTEN),
    ("example_app", "environment_variables", {"timeout": "60s"}, {"timeout": "1m"}, EDIT),
    ("null_resource", "triggers", {"a": '{"b":1}'}, {"a": '{ "b": 1 }'}, EDIT),
    ("terraform_data", "input", None, [], EDIT),
    ("aws_eks_node_group", "launch_template", [{"version": "3"}], [{"version": "$Latest"}], KNOWN),
    ("aws_eks_node_group", "launch_template", [{"version": "3"}], [{"version": "4"}], EDIT),
]


def label(value):
    return str(value)[:30]


@pytest.mark.parametrize(("kind", "name", "live", "config", "expected"), DRIFTED, ids=label)
def test_drift(tmp_path, kind, name, live, config, expected):
    assert one_value(tmp_path, kind, name, live, config, state=config) == expected


@pytest.mark.parametrize(("kind", "name", "live", "config", "expected"), UNDRIFTED, ids=label)
def test_no_drift(tmp_path, kind, name, live, config, expected):
    assert one_value(tmp_path, kind, name, live, config) == expected


@pytest.mark.parametrize(
    ("kind", "name", "state", "live", "config"),
    [
        ("aws_ecs_service", "desired_count", 1, 5, 2),
        ("aws_ecs_service", "desired_count", None, 5, 0),
        ("aws_vpc", "tags", {}, {"Team": "a"}, {"Team": "b"}),
        ("aws_security_group", "ingress", [], [RULE], [RULE | {"to_port": 23}]),
        ("aws_autoscaling_group", "tag", [], ASG_TAG, [{"key": "Name", "value": "a"}]),
    ],
)
def test_an_edit_of_a_drifted_value_is_not_noise(tmp_path, kind, name, state, live, config):
    assert not one_value(tmp_path, kind, name, live, config, state).startswith("noise")


@pytest.mark.parametrize(
    ("kind", "home", "name", "live", "config"),
    [
        ("aws_ecs_service", {"id": "arn:aws:ecs:us-east-1:999900001111:service/a"}, "cluster", "main", CLUSTER),
        ("aws_ecs_service", {"region": "eu-west-1"}, "cluster", "main", CLUSTER),
        ("google_compute_firewall", {"project": "other"}, "network", "main", LINK),
        ("google_compute_firewall", {"id": "projects/other/global/firewalls/a"}, "network", "main", LINK),
        ("aws_route53_record", {"type": "TXT"}, "records", ["a.example.com"], ["a.example.com."]),
    ],
)
def test_other_attributes_can_rule_out_an_equivalence(tmp_path, kind, home, name, live, config):
    assert rows(tmp_path, kind, home | {name: live}, home | {name: config}) == {name: EDIT}


def test_one_edit_in_a_reformatted_document_is_named(tmp_path):
    live = policy({"Action": "s3:Get"}, {"Action": "ec2:Run"})
    config = policy({"Action": ["ec2:Run"]}, {"Action": ["s3:*"]})
    (row,) = review(tmp_path, plan(resource("aws_iam_policy.this", {"policy": live}, {"policy": config}))).changes
    assert row.why.startswith("The configuration changes Statement[1].Action[0] in this document. ")


@pytest.mark.parametrize(
    ("key", "source", "variables", "expected"),
    [
        ("kubernetes.io/cluster/a", block("aws_subnet"), {}, REMOVED),
        ("karpenter.sh/nodepool", block("aws_subnet"), {}, REMOVED),
        ("kubernetes.io/cluster/a", None, {}, REMOVED),
        (
            "kubernetes.io/cluster/a",
            block("aws_subnet", 'tags = { "kubernetes.io/cluster/${var.b}" = 1 }'),
            {},
            REMOVED,
        ),
        (
            "kubernetes.io/cluster/a",
            block("aws_subnet"),
            {"tags": {"value": {"kubernetes.io/cluster/b": "1"}}},
            REMOVED,
        ),
        ("kubernetes.io/role/elb", block("aws_subnet"), {}, REMOVED),
        ("karpenter.sh/discovery", block("aws_subnet"), {}, REMOVED),
    ],
)
def test_a_key_that_people_also_write(tmp_path, key, source, variables, expected):
    document = plan(resource("aws_subnet.this", {"tags": {key: "1"}}, {"tags": {}}), variables=variables)
    (row,) = review(tmp_path, document, source).changes
    assert f"{row.verdict} {row.cause}" == expected


@pytest.mark.parametrize(
    ("prefix", "value", "expected"),
    [("k8s/", '"1"', "noise hidden-key"), ("k8s/", "timestamp()", "noise hidden-key"), ("other/", '"1"', EDIT)],
)
def test_hidden_key(tmp_path, prefix, value, expected):
    source = f'provider "aws" {{\n ignore_tags {{\n key_prefixes = ["{prefix}"]\n }}\n}}\n'
    source += block("aws_subnet", f'tags = {{ "k8s/a" = {value} }}')
    config, unknown = ({}, {"tags": True}) if "(" in value else ({"tags": {"k8s/a": "1"}}, {})
    assert rows(tmp_path, "aws_subnet", {"tags": {}}, config, source, unknown=unknown) == {'tags["k8s/a"]': expected}


@pytest.mark.parametrize(("body", "expected"), [("", "unsure provider-change"), ('mode = "a"', EDIT)])
def test_a_default_that_the_provider_adds(tmp_path, body, expected):
    found = rows(tmp_path, "example_thing", {"mode": None}, {"mode": "a"}, block("example_thing", body))
    assert found == {"mode": expected}


@pytest.mark.parametrize(("bucket", "expected"), [("a", "two-owners"), ("b", "guarded-drift")])
def test_two_owners(tmp_path, bucket, expected):
    mine, theirs = policy({"Action": "s3:Get"}), policy({"Action": "s3:Put"})
    config = {"bucket": "a", "policy": mine}
    document = plan(
        resource("aws_s3_bucket_policy.one", config | {"policy": theirs}, config, state=config),
        resource("aws_s3_bucket_policy.two", {"bucket": bucket, "policy": theirs}),
    )
    assert verdicts(review(tmp_path, document)) == {("aws_s3_bucket_policy.one", "policy"): ("unsure", expected)}


@pytest.mark.parametrize(("table", "expected"), [("rtb-1", "inline-conflict"), ("rtb-2", "guarded-drift")])
def test_inline_against_standalone(tmp_path, table, expected):
    config = {"id": "rtb-1", "route": []}
    live = config | {"route": [{"cidr_block": "10.1.0.0/16", "gateway_id": "igw-1"}]}
    route = {"route_table_id": table, "destination_cidr_block": "10.1.0.0/16", "gateway_id": "igw-1"}
    document = plan(resource("aws_route_table.a", live, config, state=config), resource("aws_route.b", route))
    assert verdicts(review(tmp_path, document)) == {("aws_route_table.a", "route"): ("unsure", expected)}


@pytest.mark.parametrize(("name", "expected"), [("gamma", ("real", "shifted-index")), ("delta", ("real", "edit"))])
def test_shifted_index(tmp_path, name, expected):
    document = plan(
        resource("aws_ecr_repository.a[0]", {"name": "beta"}, {"name": name}, replace=[["name"]]),
        resource("aws_ecr_repository.a[1]", {"name": "gamma"}, None),
    )
    assert verdicts(review(tmp_path, document))["aws_ecr_repository.a[0]", "name"] == expected


@pytest.mark.parametrize(("argument", "expected"), [("most_recent = true", "unsure moving-data"), ("", EDIT)])
def test_moving_data(tmp_path, argument, expected):
    source = f'data "aws_ami" "a" {{\n{argument}\n}}\n' + block("aws_instance", "ami = data.aws_ami.a.id")
    assert rows(tmp_path, "aws_instance", {"ami": "ami-1"}, {"ami": "ami-2"}, source) == {"ami": expected}


@pytest.mark.parametrize(("after", "expected"), [("a", "noise sensitivity"), ("b", EDIT)])
def test_sensitivity_alone(tmp_path, after, expected):
    options = {"actions": ["update"], "change": {"after_sensitive": {"text": True}}}
    assert rows(tmp_path, "example_thing", {"text": "a"}, {"text": after}, **options) == {"text": expected}


@pytest.mark.parametrize(("state", "has_link"), [({"user_data": "b"}, True), (SAME, False)])
def test_catalog_advice_is_for_drift_and_not_for_edits(tmp_path, state, has_link):
    document = plan(resource("aws_instance.a", {"user_data": "a"}, {"user_data": "b"}, state=state))
    assert bool(review(tmp_path, document).changes[0].link) is has_link
