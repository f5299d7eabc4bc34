"""A diff of a document shows no more as changed than Terraform's does."""

import json

import pytest

from tests.builders import plan, resource, review
from tfsift.overview.diff_lines import lines_of
from tfsift.overview.row_diffs import Trees


def changed_lines(tmp_path, *resources):
    reviewed = review(tmp_path, plan(*resources))
    (row,) = reviewed.changes
    lines = list(lines_of(Trees(reviewed.context, row).of(row)))
    return [f"{line.sign} {line.text}" for line in lines if line.sign != " " and not line.text.endswith(("{", "["))]


def policy(*statements):
    return {"policy": json.dumps({"Statement": statements})}


def test_statements_with_no_sid_are_paired(tmp_path):
    buckets, other = [f"b{number}" for number in range(9)], {"Effect": "Allow", "Action": "x", "Resource": "*"}
    old = {"Effect": "Allow", "Action": ["get"], "Resource": buckets}
    new = {"Effect": "Allow", "Action": ["get", "put"], "Resource": [*buckets, "payroll"]}
    found = changed_lines(tmp_path, resource("aws_iam_policy.a", policy(old, other), policy(other, new)))
    assert found == ['~ Action = ["get"] → ["get", "put"]', '+ "payroll"']


@pytest.mark.parametrize("condition", [{"id": 482915730664}, {"StringEquals": "a", "StringNotLike": "b"}])
def test_a_secret_in_a_document_masks_only_itself(tmp_path, condition):
    secrets = {"words": ["482915730664", "StringEquals", "StringNotLike"]}
    holder = resource("example_thing.a", secrets, sensitive={"words": True})
    old, new = (policy({"Sid": "a", "Condition": condition}, {"Sid": "b", "Action": name}) for name in ("get", "put"))
    assert changed_lines(tmp_path, holder, resource("aws_iam_policy.a", old, new)) == ['~ Action = "get" → "put"']


@pytest.mark.parametrize("head", ["", "password: Zq7xk9WvLm\n"])
def test_yaml_in_a_list_is_compared_by_field(tmp_path, head):
    old = head + "".join(f"service{number}:\n  replicas: {number}\n" for number in range(9))
    values = ({"values": ["a: 1\n", text]} for text in (old, old.replace("replicas: 5", "replicas: 55")))
    assert changed_lines(tmp_path, resource("helm_release.a", *values)) == ["~ replicas = 5 → 55"]
