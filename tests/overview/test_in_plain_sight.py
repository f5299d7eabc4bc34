"""Ways for a real change to slip past the reader of a report."""

import re

import pytest

from tests.builders import plan, resource, review
from tests.overview.test_overview import overview_of, policy, texts
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate
from tfsift.review.root import Root
from tfsift.roots.reviews import Reviews
from tfsift_tui.reports import outline
from tfsift_tui.reports.as_markdown import markdown_report

RENAMED = 'resource "aws_iam_role" "new" {\n  name = "n"\n}\n'


def configured(address, **expressions):
    return {"root_module": {"resources": [{"address": address, "expressions": expressions}]}}


def rename(old, new, **more):
    return resource("aws_iam_role.old", {"name": "n"} | old, None), resource(
        "aws_iam_role.new", None, {"name": "n"} | new, **more
    )


def test_a_rename_does_not_hide_the_access_that_it_opens(tmp_path):
    pair = rename(policy(Principal="1"), policy(Principal=["1", "2"]))
    (group,) = overview_of(review(tmp_path, plan(*pair), RENAMED)).groups
    assert group.title == "Rename aws_iam_role.old to aws_iam_role.new"
    assert list(outline.dangers(group)) == [("aws_iam_role.new:", "lets in 2")]


def test_a_rename_shows_an_argument_that_becomes_unknown_and_new_default_tags(tmp_path):
    old, new = {"boundary": "b", "arn": "a", "tags_all": {"Owner": "x"}}, {"tags_all": {"Owner": "y"}}
    pair = rename(old, new, unknown={"boundary": True, "arn": True})
    configuration = configured("aws_iam_role.new", boundary={"references": ["aws_iam_policy.b.arn"]})
    lines = texts(overview_of(review(tmp_path, plan(*pair, configuration=configuration), RENAMED)))
    assert 'boundary = "b" → (known after apply)  # from aws_iam_policy.b.arn' in lines
    assert 'Owner = "x" → "y"' in lines
    assert not any(line.startswith("arn") for line in lines)


def test_a_dynamic_block_is_no_default(tmp_path):
    values = {"name": "a", "size": 1, "access": {"public": True}, "rule": [None, {"cidr": "0.0.0.0/0"}]}
    created = resource("example_thing.a", None, values, unknown={"rule": [True, {}]})
    document = plan(created, configuration=configured("example_thing.a", name={"constant_value": "a"}))
    assert texts(overview_of(review(tmp_path, document)))[2:] == [
        "access = { public = true }",
        'rule = [(known after apply), { cidr = "0.0.0.0/0" }]',
        "(1 by default)",
    ]


@pytest.mark.parametrize(
    ("field", "values", "expected"),
    [
        ("Effect", ["Deny", "Deny", "Allow"], 'Effect = "Allow"'),
        ("Resource", ["a", "b", "c"], "Resource = (unchanged; each has its own)"),
    ],
)
def test_context_that_sets_a_member_apart_stays_in_view(tmp_path, field, values, expected):
    edits = (
        resource(f"aws_iam_policy.a[{n}]", policy(Sid="s", **own), policy(Sid="s", Action="s3:PutObject", **own))
        for n, own in enumerate({field: value} for value in values)
    )
    assert expected in texts(overview_of(review(tmp_path, plan(*edits))))


def test_an_unknown_action_that_deletes_fails_the_gate_on_destroys(tmp_path):
    odd = resource("example_thing.a", {"name": "a"}, None, actions=["delete", "archive"])
    assert not Gate(("destroy",)).decide([Root(".", review(tmp_path, plan(odd)))]).passed


def test_the_headline_of_a_failed_plan_is_not_no_changes(tmp_path):
    roots = [Root("a", review(tmp_path / "a", plan())), Root("b", None, "Error:\n\n  no init")]
    assert outline.headline(Overview(Reviews(roots))) == "Planning failed in 1 root; so far no changes"
    assert dict(outline.root_lines(Overview(Reviews(roots))))["b"] == "FAILED. Error: no init"
    assert outline.headline(overview_of(review(tmp_path, plan(errored=True)))) == "Planning failed; so far no changes"


@pytest.mark.parametrize("message", ["`a`<details>", "see `a b`<!-- x", "(`a`)@team", "`a``b` <b> `c`", "` [a](b)"])
def test_no_markup_stands_outside_a_code_span(tmp_path, message):
    failed = {"address": {"to_display": "check.up"}, "status": "fail", "problems": [{"message": message}]}
    report = markdown_report(overview_of(review(tmp_path, plan(checks=[failed]))), Gate(), Gate().decide([]))
    (told,) = (line for line in report.splitlines() if "Failed check" in line)
    outside = re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", told)
    assert not set(outside) & set("<@[`")


def test_the_edit_of_an_object_that_is_gone_is_shown_once(tmp_path):
    gone = resource("acme_queue.this", None, {"size": 1}, state={"id": "a", "size": 365}, unknown={"id": True})
    lines = texts(overview_of(review(tmp_path, plan(gone), 'resource "acme_queue" "this" {\n  size = 1\n}\n')))
    assert [line.partition("# ")[2] for line in lines if "365 → 1" in line] == ["against the object that is gone"]
