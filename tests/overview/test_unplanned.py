import json

import pytest

from tests.builders import plan, resource, review

GROUP = "aws_security_group.web"


def rule(port, *cidrs, **more):
    return {"from_port": port, "to_port": port, "protocol": "tcp", "cidr_blocks": list(cidrs), "self": False} | more


def group(state, live):
    return resource(GROUP, {"id": "sg-1", "ingress": live}, state={"id": "sg-1", "ingress": state})


def standalone(name, port, cidr, way="ingress", **more):
    values = {"security_group_id": "sg-1", "from_port": port, "to_port": port, "ip_protocol": "tcp", "cidr_ipv4": cidr}
    return resource(f"aws_vpc_security_group_{way}_rule.{name}", values | more)


def unplanned(tmp_path, *resources, source=None):
    return [(row.path, row.verdict) for row in review(tmp_path, plan(*resources), source).unplanned]


SSH = standalone("ssh", 22, "10.0.0.0/8")


@pytest.mark.parametrize(
    ("state", "live", "siblings"),
    [
        ([], [rule(22, "10.0.0.0/8")], [SSH]),
        ([], [rule(22, "10.0.0.0/8", "10.1.0.0/16")], [SSH, standalone("vpn", 22, "10.1.0.0/16")]),
        ([], [rule(22, self=True)], [standalone("peers", 22, None, referenced_security_group_id="sg-1")]),
        ([rule(80, "10.0.0.0/8")], [rule(22, "10.0.0.0/8")], [SSH]),
        ([rule(80, "10.0.0.0/8")], [], []),
        (None, [], []),
    ],
)
def test_what_an_apply_of_separate_rules_leaves_is_no_drift(tmp_path, state, live, siblings):
    assert unplanned(tmp_path, group(state, live), *siblings) == []


@pytest.mark.parametrize(
    ("added", "sibling"),
    [
        (rule(3389, "10.0.0.0/8"), SSH),
        (rule(22, "10.0.0.0/8", "0.0.0.0/0"), SSH),
        (rule(22, "10.0.0.0/8", from_port=0), SSH),
        (rule(22, "10.0.0.0/8", self=True), SSH),
        (rule(22, "10.0.0.0/8", protocol="udp"), SSH),
        (rule(22, "0.0.0.0/0"), standalone("out", 22, "0.0.0.0/0", "egress")),
        (rule(22, "10.0.0.0/8"), standalone("other", 22, "10.0.0.0/8", security_group_id="sg-2")),
        (
            rule(22, security_groups=["sg-2"]),
            standalone("other", 22, None, security_group_id="sg-2", referenced_security_group_id="sg-1"),
        ),
    ],
)
def test_a_rule_that_only_resembles_a_sibling_is_reported(tmp_path, added, sibling):
    assert unplanned(tmp_path, group([], [added]), sibling) == [("ingress", "unsure")]


def test_only_the_unexplained_member_is_shown(tmp_path):
    reviewed = review(tmp_path, plan(group([], [rule(22, "10.0.0.0/8"), rule(3389, "0.0.0.0/0")]), SSH))
    assert reviewed.unplanned[0].difference.live == [rule(3389, "0.0.0.0/0")]
    assert reviewed.passes()


def test_a_policy_is_explained_in_any_spelling_and_another_is_not(tmp_path):
    def role(action):
        inline = [{"name": "p", "policy": json.dumps({"Statement": [{"Action": [action]}]})}]
        return resource("aws_iam_role.a", {"name": "a", "inline_policy": inline}, state={"name": "a"})

    policy = resource("aws_iam_role_policy.p", {"role": "a", "name": "p", "policy": '{"Statement": {"Action": "x"}}'})
    assert unplanned(tmp_path, role("x"), policy) == []
    assert unplanned(tmp_path, role("*"), policy) == [("inline_policy", "unsure")]


@pytest.mark.parametrize(
    ("address", "state", "live"),
    [
        ("aws_iam_policy.a", {"attachment_count": 0}, {"attachment_count": 2}),
        ("example_thing.a", {"etag": "a", "updated_at": "1"}, {"etag": "b", "updated_at": "2"}),
        ("example_thing.a", {"meta": [{"generation": 1, "labels": None}]}, {"meta": [{"generation": 2, "labels": {}}]}),
        ("aws_vpc.a", {"tags": None}, {"tags": {}}),
    ],
)
def test_bookkeeping_is_left_out(tmp_path, address, state, live):
    assert unplanned(tmp_path, resource(address, live, state=state)) == []


def test_ignored_drift_is_noise_unless_it_is_guarded(tmp_path):
    source = 'resource "aws_instance" "a" {\n  lifecycle {\n    ignore_changes = [tags, user_data]\n  }\n}\n'
    state = {"tags": {}, "tags_all": {}, "user_data": "a"}
    live = {"tags": {"X": "1"}, "tags_all": {"X": "1"}, "user_data": "b"}
    found = unplanned(tmp_path, resource("aws_instance.a", live, state=state), source=source)
    assert found == [('tags["X"]', "noise"), ("user_data", "unsure")]


def test_drift_that_is_planned_or_that_the_source_has_adopted_is_not_repeated(tmp_path):
    source = 'resource "example_thing" "a" {\n  size = 1\n  zone = 2\n}\n'
    state, live = {"size": 1, "zone": 1, "mode": 1}, {"size": 2, "zone": 2, "mode": 2}
    drifted = resource("example_thing.a", live, live | {"size": 1}, state=state)
    assert unplanned(tmp_path, drifted, source=source) == [("mode", "unsure")]
