import pytest
from msgspec.structs import force_setattr

from tests.builders import foreign_tag, patched, plan, resource, review
from tfsift import Mark, Refusal, Remedy
from tfsift.classify.change import HiddenEdit

VPCS = 'provider "aws" {\n}\n' + "".join(f'resource "aws_vpc" "{name}" {{\n}}\n' for name in "ab")
WAITING = """\
data "aws_iam_policy_document" "d" {
  source = aws_vpc.a.arn
}
resource "aws_iam_policy" "p" {
  policy = data.aws_iam_policy_document.d.json
}
"""
EDIT = (HiddenEdit("x", 1, 2),)


def test_rows_that_only_wait_for_the_noise_do_not_withhold_a_suggestion(tmp_path):
    read = resource("data.aws_iam_policy_document.d", None, {}, actions=["read"], unknown={"json": True})
    policy = resource("aws_iam_policy.p", {"policy": "{}"}, {}, unknown={"policy": True})
    reviewed = review(tmp_path, plan(foreign_tag("aws_vpc.a"), foreign_tag("aws_vpc.b"), read, policy), VPCS + WAITING)
    text = patched(reviewed, *reviewed.suggestions())["main.tf"]
    assert ("ignore_tags" in text, "ignore_changes" in text) == (True, False)


@pytest.mark.parametrize(("field", "value"), [("hidden", EDIT), ("may_hide_edit", True)])
def test_no_suggestion_swallows_a_row_in_which_an_edit_may_hide(tmp_path, field, value):
    reviewed = review(tmp_path, plan(foreign_tag("aws_vpc.a"), foreign_tag("aws_vpc.b")), VPCS)
    doubtful, plain = reviewed.changes
    force_setattr(doubtful, field, value)
    assert {row for mark in reviewed.suggestions() for row in reviewed.offer(mark).silences} == {plain}


def test_an_acceptance_never_covers_a_hidden_edit(tmp_path):
    record = '[[accept]]\naddress = "aws_vpc.a"\npath = \'tags["Backup"]\'\ncause = "foreign-entry"\nreason = "x"\n'
    reviews = [
        review(tmp_path, plan(foreign_tag("aws_vpc.a")), {"main.tf": VPCS, ".tfsift.toml": record}) for _ in "ab"
    ]
    row = reviews[1].changes[0]
    force_setattr(row, "hidden", (EDIT))
    assert [one.passes() for one in reviews] == [True, False]
    assert isinstance(reviews[1].offer(Mark(Remedy.ACCEPT, row.address, row.path)), Refusal)


def test_the_patch_for_many_distinct_keys_grows_with_the_keys_alone(tmp_path):
    names = [f"b{number}" for number in range(40)]
    empty = {"labels": {}}
    rows = [resource(f"google_storage_bucket.{name}", {"labels": {name: "x"}}, empty, state=empty) for name in names]
    reviewed = review(tmp_path, plan(*rows), "".join(f'resource "google_storage_bucket" "{n}" {{\n}}\n' for n in names))
    assert patched(reviewed, *reviewed.suggestions())["main.tf"].count("labels[") == len(names)
