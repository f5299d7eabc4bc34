"""One cause does not hide another."""

import json

import pytest

from tests.builders import plan, resource, review
from tests.classify.sketches import block, rows
from tests.evidence.repositories import Repository

THEN = "2026-01-02T03:04:05Z"
KEY = resource("acme_key.this", {"id": "k1"}, {}, unknown={"id": True}, actions=["delete", "create"])
READ = resource("data.aws_iam_policy_document.this", None, {}, actions=["read"], unknown={"json": True})


def stamped(live):
    return resource("aws_vpc.this", {"tags": {"At": live}}, {}, unknown={"tags": True})


@pytest.mark.parametrize(
    ("expression", "live", "expected"),
    [
        ('"${trimspace(file("VERSION"))} ${timestamp()}"', f"2.0.0 {THEN}", "noise"),
        ('"${trimspace(file("VERSION"))} ${timestamp()}"', f"1.4.2 {THEN}", "unsure"),
        ('"${file("missing")} ${timestamp()}"', f"1.4.2 {THEN}", "unsure"),
        ('"v1${formatdate("YYYYMMDD", timestamp())}"', "v1220260102", "unsure"),
        ('timeadd(timestamp(), "48h")', THEN, "unsure"),
        ('md5("2.0.0${timestamp()}")', "0" * 32, "unsure"),
        ('lower(formatdate("D MMM YYYY", timestamp()))', "2 jan 2026", "noise"),
    ],
)
def test_all_beside_the_clock_must_be_seen_unchanged(tmp_path, expression, live, expected):
    files = {"main.tf": block("aws_vpc", f"tags = {{ At = {expression} }}"), "VERSION": "2.0.0\n"}
    assert [row.verdict for row in review(tmp_path, plan(stamped(live)), files).changes] == [expected]


@pytest.mark.parametrize(("earlier", "expected"), [("48h", "noise"), ("24h", "unsure")])
def test_the_history_vouches_for_an_argument_that_leaves_no_trace(tmp_path, earlier, expected):
    pasts = (block("aws_vpc", f'tags = {{ At = timeadd(timestamp(), "{one}") }}') for one in (earlier, "48h"))
    assert Repository(tmp_path, *pasts).row(stamped(THEN)).verdict == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"v1 ${acme_key.this.id}"', ("unsure", (), False)),
        ('"v2 ${acme_key.this.id}"', ("real", (("", "v1 k1", "v2 k1"),), False)),
        ("strrev(acme_key.this.id)", ("unsure", (), True)),
    ],
)
def test_an_edit_beside_a_cascade(tmp_path, expression, expected):
    host = resource("acme_host.this", {"boot": "v1 k1"}, {}, unknown={"boot": True})
    row = review(tmp_path, plan(KEY, host), block("acme_key") + block("acme_host", f"boot = {expression}")).changes[-1]
    assert (row.verdict, row.hidden, row.may_hide_edit) == expected


@pytest.mark.parametrize(
    ("statement", "edits"),
    [
        ('effect = "Deny"\nactions = ["b", "a"]', []),
        ('effect = "Deny"\nactions = ["a", "*"]', [("Statement[0].Action", ["a", "b"], ["*", "a"])]),
        ('effect = "Deny"\nactions = ["a"]', [("Statement[0].Action", ["a", "b"], ["a"])]),
        ('actions = ["a", "b"]', [("Statement[0].Effect", ["Deny"], ["Allow"])]),
    ],
)
def test_an_edit_of_a_document_that_is_read_at_apply(tmp_path, statement, edits):
    rest = 'resources = [acme_key.this.id]\nprincipals {\ntype = "AWS"\nidentifiers = ["111122223333"]\n}'
    source = block("acme_key") + block("aws_iam_policy", "policy = data.aws_iam_policy_document.this.json")
    source += f'data "aws_iam_policy_document" "this" {{\nstatement {{\n{statement}\n{rest}\n}}\n}}\n'
    live = {"Sid": "", "Effect": "Deny", "Action": ["a", "b"], "Resource": "k1"}
    live = json.dumps({"Statement": [live | {"Principal": {"AWS": "arn:aws:iam::111122223333:root"}}]})
    policy = resource("aws_iam_policy.this", {"policy": live}, {}, unknown={"policy": True})
    _, read, row = review(tmp_path, plan(KEY, READ, policy), source).changes
    assert (list(row.hidden), row.may_hide_edit) == (edits, False)
    assert row.verdict == read.verdict == ("real" if edits else "unsure")


@pytest.mark.parametrize(("days", "expected"), [(365, ("unsure", ())), (1, ("real", (("retention_in_days", 365, 1),)))])
def test_an_edit_of_a_resource_that_vanished(tmp_path, days, expected):
    state = {"id": "a", "retention_in_days": 365}
    gone = resource(
        "aws_cloudwatch_log_group.this", None, {"retention_in_days": days}, state=state, unknown={"id": True}
    )
    (row,) = review(tmp_path, plan(gone), block("aws_cloudwatch_log_group", f"retention_in_days = {days}")).changes
    assert (row.verdict, row.hidden) == expected


def test_every_row_of_a_shifted_instance_but_an_edited_one(tmp_path):
    live, other = {"name": "a", "port": 80, "size": 1}, {"name": "b", "port": 443, "size": 2}
    entries = resource("acme_rule.this[0]", live, other | {"size": 3}), resource("acme_rule.this[1]", other, None)
    causes = {row.path: row.cause for row in review(tmp_path, plan(*entries)).changes if row.path}
    assert causes == {"name": "shifted-index", "port": "shifted-index", "size": "edit"}


def test_what_the_api_filled_into_a_document_is_not_named_as_edited(tmp_path):
    live, config = json.dumps([{"image": "a:1", "essential": True}]), json.dumps([{"image": "a:2"}])
    (row,) = review(tmp_path, plan(resource("acme_task.this", {"spec": live}, {"spec": config}))).changes
    assert ("image" in row.why, "essential" in row.why) == (True, False)


def test_opening_an_ephemeral_resource_is_no_change(tmp_path):
    assert rows(tmp_path, "random_password", None, {}, actions=["open"], mode="ephemeral") == {}


@pytest.mark.parametrize(("wanted", "expected"), [(2, "drift"), (3, "edit")])
def test_parts_that_the_plan_takes_from_the_live_value_are_no_edit(tmp_path, wanted, expected):
    def values(replicas, **labels):
        return {"object": {"metadata": {"labels": labels}, "spec": {"replicas": replicas}}}

    scaled = resource("kubernetes_manifest.this", values(6, argo="a"), values(wanted, argo="a"), state=values(2))
    assert [row.cause for row in review(tmp_path, plan(scaled)).changes] == [expected]


@pytest.mark.parametrize(("planned", "expected"), [("a", "unsure"), ("b", "real")])
def test_a_known_part_beside_a_cascade(tmp_path, planned, expected):
    values = {"boot": {"key": "k1", "mode": "a"}}, {"boot": {"mode": planned}}
    host = resource("acme_host.this", *values, unknown={"boot": {"key": True}})
    source = block("acme_key") + block("acme_host", f'boot = {{ key = acme_key.this.id, mode = strrev("{planned}") }}')
    assert review(tmp_path, plan(KEY, host), source).changes[-1].verdict == expected


@pytest.mark.parametrize("kind", ["acme_disk", "acme_spec"])
def test_a_cascade_names_an_edit_among_what_it_waits_for(tmp_path, kind):
    edited = resource(f"{kind}.this", {"size": 1, "etag": "e1"}, {"size": 2}, unknown={"etag": True})
    host = resource("acme_host.this", {"boot": "k1 e1"}, {}, unknown={"boot": True})
    source = block("acme_key") + block(kind, "size = 2")
    source += block("acme_host", 'boot = "${acme_key.this.id} ${%s.this.etag}"'.replace("%s", kind))
    row = review(tmp_path, plan(KEY, edited, host), source).changes[-1]
    assert (row.may_hide_edit, f"the edit of {kind}.this" in row.why) == (True, True)
