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


def group_source(*rules, more=""):
    blocks = "".join(
        f'  ingress {{\n    from_port = {port}\n    to_port = {port}\n    cidr_blocks = ["{cidr}"]\n  }}\n'
        for port, cidr in rules
    )
    return f'resource "aws_security_group" "web" {{\n{blocks}{more}}}\n'


OFFICE, WORLD = (22, "198.51.100.7/32"), (5432, "0.0.0.0/0")
IGNORING = "  lifecycle {\n    ignore_changes = [ingress]\n  }\n"


@pytest.mark.parametrize(
    ("configured", "expected"), [([OFFICE, WORLD], []), ([OFFICE], [("ingress", "unsure")])], ids=["adopted", "not"]
)
def test_a_rule_that_the_source_has_adopted_is_no_drift(tmp_path, configured, expected):
    drifted = group([rule(*OFFICE)], [rule(*OFFICE), rule(*WORLD)])
    assert unplanned(tmp_path, drifted, source=group_source(*configured, more=IGNORING)) == expected


def test_an_adopted_false_or_document_is_no_drift(tmp_path):
    source = 'resource "example_thing" "a" {\n  on = false\n  text = jsonencode({ a = 2 })\n}\n'
    drifted = resource("example_thing.a", {"on": False, "text": '{ "a": 2 }'}, state={"on": True, "text": '{"a": 1}'})
    assert unplanned(tmp_path, drifted, source=source) == []


@pytest.mark.parametrize(
    ("source", "siblings", "titles"),
    [
        (group_source(), [], ["Port 5432 open to the world"]),
        (group_source(OFFICE, more=IGNORING), [], ["Port 5432 open to the world"]),
        (group_source(), [standalone("db", *WORLD)], []),
        (group_source(OFFICE, WORLD), [], []),
        (group_source(OFFICE, WORLD, more=IGNORING), [], []),
        (None, [], []),
    ],
)
def test_a_port_open_to_the_world_is_reported_after_the_state_has_saved_it(tmp_path, source, siblings, titles):
    saved = resource(GROUP, {"id": "sg-1", "ingress": [rule(*OFFICE), rule(*WORLD)]})
    reviewed = review(tmp_path, plan(saved, *siblings), source)
    assert [danger.title for row in reviewed.unplanned for danger in reviewed.dangers(row)] == titles
    assert len(reviewed.unplanned) == len(titles)


def test_new_drift_does_not_hide_a_saved_danger(tmp_path):
    reviewed = review(tmp_path, plan(group([rule(*WORLD)], [rule(*WORLD), rule(*OFFICE)])), group_source())
    (row,) = reviewed.unplanned
    assert [danger.name for danger in reviewed.dangers(row)] == [
        "port 5432/tcp 0.0.0.0/0",
        "port 22/tcp 198.51.100.7/32",
    ]


@pytest.mark.parametrize("has_drift", [True, False])
def test_only_the_foreign_policy_of_a_role_is_a_danger(tmp_path, has_drift):
    own, admin = "arn:aws:iam::1:policy/IAMFullAccess", "arn:aws:iam::aws:policy/AdministratorAccess"
    live = {"name": "build", "managed_policy_arns": [own, admin]}
    role = resource("aws_iam_role.a", live, **({"state": {"name": "build"}} if has_drift else {}))
    link = resource("aws_iam_role_policy_attachment.a", {"role": "build", "policy_arn": own})
    source = 'resource "aws_iam_role" "a" {}\nresource "aws_iam_role_policy_attachment" "a" {}\n'
    reviewed = review(tmp_path, plan(role, link), source)
    (row,) = reviewed.unplanned
    assert [danger.title for danger in reviewed.dangers(row)] == ["AdministratorAccess on build"]


def test_an_ordinary_policy_that_the_state_has_saved_is_not_reported(tmp_path):
    role = resource("aws_iam_role.a", {"name": "a", "managed_policy_arns": ["arn:aws:iam::1:policy/Logs"]})
    assert unplanned(tmp_path, role, source='resource "aws_iam_role" "a" {}\n') == []


def test_a_saved_inline_policy_or_ignored_superuser_is_reported(tmp_path):
    inline = [{"name": "x", "policy": json.dumps({"Statement": [{"Action": "*", "Resource": "*"}]})}]
    roles = (
        resource("aws_iam_role.a", {"name": "a", "inline_policy": inline}),
        resource("postgresql_role.a", {"name": "b", "superuser": True}),
        resource("postgresql_role.meant", {"name": "c", "superuser": True}),
    )
    ignoring = "  lifecycle {\n    ignore_changes = all\n  }\n"
    source = f"""resource "aws_iam_role" "a" {{}}
resource "postgresql_role" "a" {{\n{ignoring}}}
resource "postgresql_role" "meant" {{\n  superuser = true\n{ignoring}}}
"""
    assert unplanned(tmp_path, *roles, source=source) == [("inline_policy", "unsure"), ("superuser", "unsure")]


@pytest.mark.parametrize("as_block", [lambda fields: fields, lambda fields: [fields]], ids=["helm 3", "helm 2"])
def test_a_helm_upgrade_by_hand_is_drift_that_names_fields_and_no_values(tmp_path, as_block):
    def release(revision, **values):
        return {"metadata": as_block({"revision": revision, "last_deployed": revision, "values": json.dumps(values)})}

    upgraded = resource("helm_release.a", release(2, size=1, db={"auth": "hunter"}), state=release(1, size=1))
    (row,) = review(tmp_path, plan(upgraded)).unplanned
    assert (row.verdict, row.difference.live) == ("unsure", 2)
    assert row.why.endswith("It differs in values.db.auth.")
