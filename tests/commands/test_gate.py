import json
import shlex

import pytest

from tests.builders import foreign_tag, plan, project, resource

ROWS = {
    "destroy": resource("example_disk.gone", {"size": 1}, None),
    "replace": resource("example_thing.again", {"size": 1}, {"size": 2}, replace=[["size"]]),
    "edit": resource("example_thing.edited", {"size": 1}, {"size": 2}),
    "drift": resource("example_thing.drifted", {"size": 2}, {"size": 1}, state={"size": 1}),
    "noise": foreign_tag("aws_vpc.tagged"),
    "unplanned": resource("example_thing.left", {"size": 2}, state={"size": 1}),
}
CAUGHT = {
    "destroy": {"destroy", "replace"},
    "real": {"destroy", "replace", "edit"},
    "unsure": {"drift"},
    "noise": {"noise"},
    "unplanned": {"unplanned"},
    "danger": {"destroy"},
    "destroy, noise": {"destroy", "replace", "noise"},
    "none": set(),
}


@pytest.mark.parametrize("kinds", CAUGHT)
def test_each_kind_fails_on_its_own_rows(tfsift, tmp_path, kinds):
    statuses = {
        name: tfsift("check", project(tmp_path, plan(row))[1], "--fail-on", kinds) for name, row in ROWS.items()
    }
    assert {name: result.status for name, result in statuses.items()} == {n: 2 * (n in CAUGHT[kinds]) for n in ROWS}


def test_unplanned_drift_passes_unless_asked_for(tfsift, tmp_path):
    assert tfsift("check", project(tmp_path, plan(ROWS["unplanned"]))[1]).status == 0


def test_a_failed_plan_fails_whatever_is_asked(tfsift, tmp_path):
    assert tfsift("check", project(tmp_path, plan(errored=True))[1], "--fail-on", "none").status == 2


@pytest.mark.parametrize(
    ("kinds", "last_line"),
    [
        ("destroy", "The check passes."),
        ("danger", "The check passes."),
        ("real", "The check fails on example_thing.edited (--fail-on real)."),
        ("standing", "The check fails on example_disk.gone (--fail-on standing)."),
    ],
)
def test_with_a_base_only_the_branch_counts(tfsift, tmp_path, kinds, last_line):
    base = tmp_path / "base.json"
    base.write_text(json.dumps(plan(ROWS["destroy"], resource("example_thing.edited", {"size": 1}))))
    plan_file = project(tmp_path, plan(ROWS["destroy"], ROWS["edit"]))[1]
    status, out, _ = tfsift("check", plan_file, "--base", base, "--fail-on", kinds)
    assert (status, out.splitlines()[-1]) == (2 * ("fails" in last_line), last_line)
    assert "From this branch\n  size of example_thing.edited" in out
    assert "Already on the base\n! Remove example_disk.gone" in out


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["destory"], "no kind 'destory'"),
        ([""], "no kind ''"),
        (["none,real"], "cannot go with"),
        (["standing"], "needs a base"),
        (["noise", "--allow-noise"], "contradict"),
    ],
)
def test_a_gate_that_cannot_mean_what_it_says_is_refused(tfsift, tmp_path, flags, complaint):
    result = tfsift("check", project(tmp_path, plan())[1], "--fail-on", *flags)
    assert (result.status, result.out) == (1, "")
    assert complaint in result.err


def test_a_danger_of_the_branch_is_not_put_on_a_row_that_the_base_plans(tfsift, tmp_path):
    def rule(cidr, last_port):
        values = {"type": "ingress", "protocol": "tcp", "from_port": 443, "security_group_id": "sg-1"}
        return values | {"cidr_blocks": [cidr], "to_port": last_port}

    live, base = rule("10.0.0.0/8", 443), tmp_path / "base.json"
    base.write_text(json.dumps(plan(resource("aws_security_group_rule.web", live, rule("0.0.0.0/0", 443)))))
    plan_file = project(tmp_path, plan(resource("aws_security_group_rule.web", live, rule("0.0.0.0/0", 6000))))[1]
    assert tfsift("check", plan_file, "--base", base, "--fail-on", "danger").status == 2


def test_a_pasted_fix_keeps_the_base_that_overruled_some_noise(tfsift, tmp_path):
    tagged, other = foreign_tag("aws_vpc.a"), foreign_tag("aws_vpc.b", "Scan")
    base = tmp_path / "base.json"
    base.write_text(json.dumps(plan(tagged, resource("aws_vpc.b", other["change"]["before"]))))
    plan_file = project(tmp_path, plan(tagged, other), 'resource "aws_vpc" "a" {}\nresource "aws_vpc" "b" {}\n')[1]
    out = tfsift("check", "-C", tmp_path / "repo", plan_file, "--base", base).out
    command = next(line for line in out.splitlines() if "--suggested" in line).split("`")[1]
    patch = tfsift(*shlex.split(command)[1:]).out
    assert ("Backup" in patch, "Scan" in patch) == (True, False)


def test_each_reason_to_fail_has_its_sentence(tfsift, tmp_path):
    out = tfsift("check", project(tmp_path, plan(ROWS["edit"], errored=True))[1]).out
    assert out.splitlines()[-1] == "The check fails because the plan is incomplete. It also fails on 1 change."
