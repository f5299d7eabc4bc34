"""What holds for every stage and every row, whatever the cause."""

import json

import pytest

from tests.builders import CASES, case, plan, resource, review
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.verdict import Stage, with_return_after_apply

RECORDED = sorted(path.parent.name for path in CASES.glob("*/plan.json"))
DRIFT = Finding(Verdict.UNSURE, Cause.DRIFT, "It drifted.")


def call_it_noise(_evidence, finding):
    return finding._replace(verdict=Verdict.NOISE)


@pytest.fixture
def weighed(monkeypatch):
    """Each finding before and after each stage that runs."""
    calls = []

    def record(stage, evidence, before):
        after = stage.weigh(evidence, before)
        calls.append((stage.weigh.__name__, before, after))
        return after

    monkeypatch.setattr(Stage, "__call__", record)
    return calls


@pytest.mark.parametrize("name", RECORDED)
def test_no_stage_makes_noise_and_each_row_has_a_verdict_that_its_cause_allows(tmp_path, weighed, name):
    project, plan_file = case(tmp_path, name)
    reviewed = project.review(plan_file)
    empty_plan = tmp_path / "base.json"
    empty_plan.write_text(json.dumps(json.loads(plan_file.read_text()) | {"resource_changes": []}))
    rows = [*reviewed.changes, *reviewed.unplanned]
    rows += [with_return_after_apply(row) for row in reviewed.changes if row.difference]
    for base in (plan_file, empty_plan):
        rows += project.compare(reviewed, base).changes

    assert rows
    assert weighed
    for stage, before, after in weighed:
        assert after.verdict is not Verdict.NOISE or before.verdict is Verdict.NOISE, stage
    for row in rows:
        assert row.verdict in row.cause.policy.verdicts, row


def test_a_stage_calls_a_change_noise_only_if_it_is_listed_as_one_that_may():
    with pytest.raises(AssertionError, match="call_it_noise"):
        Stage(call_it_noise)(None, DRIFT)
    assert Stage(call_it_noise, may_call_noise=True)(None, DRIFT).verdict is Verdict.NOISE


def test_an_edit_with_no_history_is_assumed_until_other_evidence_replaces_that(tmp_path):
    (row,) = review(tmp_path, plan(resource("aws_vpc.a", {"cidr_block": "1"}, {"cidr_block": "2"}))).changes
    assert row.is_assumed
    assert row.evidence[0] == "The configuration changes it."
    assert row.why.startswith("The configuration changes it. tfsift assumes an edit, because ")
    assert not with_return_after_apply(row).is_assumed
