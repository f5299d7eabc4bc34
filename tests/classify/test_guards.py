"""Each test fails when one guard against a wrong verdict is taken out."""

from msgspec.structs import force_setattr

from tests.builders import plan, resource, review
from tests.evidence.repositories import Repository
from tfsift.classify.change import HiddenEdit
from tfsift.review.gate import Gate
from tfsift.review.root import Root


def test_an_edit_of_a_value_that_an_autoscaler_also_moved_is_not_noise(tmp_path):
    def group(size):
        return {"id": "web", "name": "web", "min_size": 1, "max_size": 9, "desired_capacity": size}

    policy = {"id": "cpu", "autoscaling_group_name": "web", "policy_type": "TargetTrackingScaling", "enabled": True}
    scaler = resource("aws_autoscaling_policy.cpu", policy)
    verdicts = []
    for configured in (2, 3):
        scaled = resource("aws_autoscaling_group.web", group(5), group(configured), state=group(2))
        verdicts += [row.verdict for row in review(tmp_path / str(configured), plan(scaled, scaler)).changes]
    assert verdicts == ["noise", "real"]


def test_a_change_that_the_state_cannot_place_is_not_noise(tmp_path):
    source = 'resource "aws_vpc" "a" {\n  tags = { Ends = %s }\n}\n'
    live = {"id": "a", "tags": {"Ends": "2024-03-03T10:00:00Z"}}
    stamped = resource("aws_vpc.a", live, {"id": "a", "tags": {}}, unknown={"tags": {"Ends": True}})
    verdicts = []
    for name, pasts in (("kept", ["timestamp()"]), ("edited", ["plantimestamp()", "timestamp()"])):
        (tmp_path / name).mkdir()
        verdicts.append(Repository(tmp_path / name, *(source % call for call in pasts)).row(stamped).verdict)
    assert verdicts[0] == "noise" != verdicts[1]


def test_fail_on_real_counts_an_unsure_row_that_holds_an_edit(tmp_path):
    drifted = resource("acme_job.a", {"size": 2}, {"size": 1}, state={"size": 1})
    reviewed = review(tmp_path, plan(drifted))
    gate, roots = Gate(("real",)), [Root(".", reviewed)]
    assert gate.decide(roots).passed
    force_setattr(reviewed.changes[0], "hidden", (HiddenEdit("", 1, 3),))
    assert not gate.decide(roots).passed
