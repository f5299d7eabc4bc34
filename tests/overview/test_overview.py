import json

import pytest
from msgspec.structs import force_setattr

from tests.builders import foreign_tag, plan, project, resource, review
from tfsift import Project
from tfsift.classify.change import Commit, HiddenEdit
from tfsift.overview.entry_lines import entry_lines
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate
from tfsift.review.root import Root
from tfsift.roots.reviews import Reviews
from tfsift.workspace.reviewing import RootOptions
from tfsift_tui.reports import outline
from tfsift_tui.reports.as_json import json_report
from tfsift_tui.reports.as_markdown import markdown_report


def overview_of(reviewed):
    return Overview(Reviews([Root(".", reviewed)]))


def texts(overview):
    return [line.text for group in overview.groups for entry in group.entries for line in entry_lines(entry)]


def dangers(overview):
    return [(who, text) for group in overview.groups for who, text in outline.dangers(group)]


def policy(**statement):
    return {"policy": json.dumps({"Statement": [{"Effect": "Allow", "Action": "s3:GetObject"} | statement]})}


def sg_rule(kind, cidr):
    return {"type": kind, "from_port": 22, "to_port": 22, "cidr_blocks": [cidr]}


@pytest.mark.parametrize(
    ("kind", "old", "new", "expected"),
    [
        ("aws_s3_bucket", {"bucket": "logs"}, None, ['destroys "logs", with the data in it']),
        ("aws_iam_role", None, policy(Principal={"AWS": ["1"]}), ["lets in 1"]),
        ("aws_iam_role", policy(Principal={"AWS": "1"}), policy(Principal={"AWS": ["1", "2"]}), ["lets in 2"]),
        (
            "aws_iam_role",
            policy(Principal="*", Condition={"a": 1}),
            policy(Principal="*"),
            ["drops the condition on which it lets in everyone (*)"],
        ),
        ("aws_iam_role", policy(Principal="*"), policy(Principal="*", Condition={"a": 1}), []),
        ("aws_iam_policy", policy(), policy(Action="s3:*", Resource="*"), ["allows s3:* on *"]),
        ("aws_iam_policy", None, policy(Action="*", Effect="Deny"), []),
        ("aws_iam_policy", policy(Action="*"), policy(), []),
        ("aws_iam_policy", policy(Effect="Deny"), policy(), ["allows s3:GetObject", "no longer denies s3:GetObject"]),
        (
            "aws_security_group_rule",
            sg_rule("ingress", "10.0.0.0/8"),
            sg_rule("ingress", "0.0.0.0/0"),
            ["opens port 22 to the world (0.0.0.0/0)"],
        ),
        ("aws_security_group_rule", None, sg_rule("egress", "0.0.0.0/0"), []),
        ("aws_security_group_rule", None, sg_rule("ingress", "0.0.0.0/1"), ["opens port 22 to 0.0.0.0/1"]),
        ("aws_security_group_rule", None, sg_rule("ingress", "10.1.0.0/16"), []),
        ("aws_security_group_rule", sg_rule("ingress", "0.0.0.0/0"), sg_rule("ingress", "203.0.113.0/24"), []),
        (
            "aws_vpc_security_group_ingress_rule",
            {"cidr_ipv4": "0.0.0.0/0", "from_port": 22, "ip_protocol": "udp"},
            {"cidr_ipv4": "0.0.0.0/0", "from_port": 22, "ip_protocol": "tcp"},
            ["opens port 22 to the world (0.0.0.0/0)"],
        ),
        (
            "aws_s3_bucket_policy",
            policy(Principal="*"),
            policy(Principal="*", Action=["s3:GetObject", "s3:PutObject"]),
            ["lets everyone (*) do more: s3:PutObject"],
        ),
        (
            "aws_s3_bucket_policy",
            policy(Principal="1", Resource="b/public/*"),
            policy(Principal="1", Resource="b/*"),
            ["lets 1 do more: s3:GetObject on b/*"],
        ),
        ("aws_s3_bucket_policy", policy(Principal="1", Resource="b/*"), policy(Principal="1", Resource="b/a/*"), []),
        (
            "aws_iam_role",
            policy(Principal="1", Condition={"StringLike": {"sub": "repo:shop"}}),
            policy(Principal="1", Condition={"StringLike": {"sub": "*"}}),
            ["changes the condition on which it lets in 1"],
        ),
        (
            "google_storage_bucket_iam_member",
            None,
            {"role": "roles/viewer", "member": "allUsers"},
            ["gives roles/viewer to everyone (allUsers)"],
        ),
        (
            "aws_db_instance",
            {"deletion_protection": True},
            {"deletion_protection": False},
            ["switches protection off: deletion_protection = false"],
        ),
        ("aws_db_instance", {"deletion_protection": False}, {"deletion_protection": True}, []),
        (
            "aws_db_instance",
            {"backup_retention_period": 7},
            {"backup_retention_period": 0},
            ["switches protection off: backup_retention_period = 0"],
        ),
        ("aws_db_instance", {"backup_retention_period": 7}, {"backup_retention_period": 3}, []),
        ("aws_s3_object", None, {"acl": "public-read"}, ['makes it public: acl = "public-read"']),
        ("aws_iam_role", None, {"name": "ci", "managed_policy_arns": ["Admin"]}, ["gives Admin to ci"]),
        ("aws_iam_role", None, {"name": "ci", "managed_policy_arns": []}, []),
        ("aws_db_instance", None, {"deletion_protection": False, "publicly_accessible": False}, []),
        ("aws_s3_bucket_public_access_block", None, {"block_public_acls": True, "block_public_policy": None}, []),
    ],
)
def test_dangers(tmp_path, kind, old, new, expected):
    overview = overview_of(review(tmp_path, plan(resource(f"{kind}.a", old, new))))
    assert [text for _, text in dangers(overview)] == expected


@pytest.mark.parametrize(("old", "expected"), [(None, ["allows s3:*"]), ({"policy": "{}"}, [])])
def test_a_policy_that_is_read_late_is_a_danger_if_its_user_is_new(tmp_path, old, expected):
    document = "data.aws_iam_policy_document.a"
    read = resource(document, None, {"statement": [{"actions": ["s3:*"]}]}, actions=["read"])
    user = {"address": "aws_iam_policy.a", "expressions": {"policy": {"references": [f"{document}.json", document]}}}
    resources = read, resource("aws_iam_policy.a", old, {}, unknown={"policy": True})
    overview = overview_of(review(tmp_path, plan(*resources, configuration={"root_module": {"resources": [user]}})))
    assert [text for _, text in dangers(overview)] == expected


def test_a_danger_does_not_quote_a_sensitive_value(tmp_path):
    secret = resource("aws_iam_role.a", None, policy(Principal="Zq7xk9Wv"), sensitive={"policy": True})
    overview = overview_of(review(tmp_path, plan(secret)))
    assert [text for _, text in dangers(overview)] == ["opens access in a sensitive value"]


def test_totals_count_as_terraform_does(tmp_path):
    one = {"x": 1}
    resources = [
        resource("example_thing.replaced", one, {"x": 2}, replace=[["x"]]),
        resource("example_thing.imported", one, {"x": 2}, change={"importing": {"id": "i"}}),
        resource("example_thing.moved", one, previous_address="example_thing.old"),
        resource("example_thing.forgotten", one, None, actions=["forget"]),
        resource("data.example_thing.gone", one, None),
    ]
    totals = overview_of(review(tmp_path, plan(*resources))).totals
    assert str(totals) == "1 to import, 1 to add, 1 to change, 1 to destroy, 1 to forget, 1 to move"


def test_failed_checks_are_named_with_their_message(tmp_path):
    failed = {"address": {"to_display": "check.up"}, "status": "fail", "problems": [{"message": "It is down."}]}
    checks = [{"status": "fail", "instances": [failed]}, {"address": {"to_display": "check.ok"}, "status": "pass"}]
    assert overview_of(review(tmp_path, plan(checks=checks))).failed_checks == ["check.up: It is down."]


def test_one_edit_of_many_instances_is_one_entry_that_names_them_all(tmp_path):
    source = 'resource "example_thing" "a" {\n  count = 30\n  size  = 2\n}\n'
    instances = [resource(f"example_thing.a[{n}]", {"size": 5 if n == 7 else 1}, {"size": 2}) for n in range(30)]
    lines = texts(overview_of(review(tmp_path, plan(*instances), source)))
    assert lines[0] == "30 × example_thing.a[*]  [real: edit]  main.tf:3  (assumed)"
    assert lines[-3:] == ["size = 1 → 2", "where * is 7", "size = 5 → 2"]
    named = [key for line in lines if line.startswith("where") for key in line[len("where * is ") :].split(", ")]
    assert sorted(map(int, named)) == list(range(30))


@pytest.mark.parametrize(
    ("old", "new"),
    [("example_thing.old", "example_thing.new"), ("module.old.example_thing.a", "module.new.example_thing.a")],
)
def test_a_destroy_and_a_create_that_look_like_a_rename_stand_first(tmp_path, old, new):
    files = {
        "main.tf": 'resource "example_thing" "new" {\n  name = "n"\n}\nmodule "new" {\n  source = "./m"\n}\n',
        "m/main.tf": 'resource "example_thing" "a" {\n  name = "n"\n}\n',
    }
    other = resource("example_other.gone", {"name": "g"}, None)
    resources = other, resource(new, None, {"name": "n"}), resource(old, {"name": "n"}, None)
    overview = overview_of(review(tmp_path, plan(*resources), files))
    assert texts(overview)[0] == f"{old} → {new}  (destroy and create)"
    assert overview.groups[0].title.startswith("Rename ")


def test_many_roots_share_entries_and_a_failed_one_fails_the_check(tmp_path):
    edit = plan(resource("example_thing.a", {"size": 1}, {"size": 2}))
    roots = [Root("dev", None, "No init.")]
    for name in ("prod", "test"):
        opened, plan_file = project(tmp_path / name, edit)
        roots.append(Root(name, Project(opened.root, options=RootOptions(name=name)).review(plan_file)))
    overview, gate = Overview(Reviews(roots)), Gate(())
    outcome = gate.decide(roots)
    assert texts(overview) == [
        "2 × *:example_thing.a  [real: edit]  (assumed)",
        "size = 1 → 2",
        "where * is prod, test",
    ]
    assert str(outcome) == "The check fails because planning failed in dev."
    assert "- `dev`: FAILED. No init." in markdown_report(overview, gate, outcome)
    report = json.loads(json_report(overview, outcome))
    assert [(row["root"], row["address"]) for row in report["changes"]] == [
        (r.name, "example_thing.a") for r in roots[1:]
    ]
    assert (report["totals"]["change"], report["roots"][0]) == (
        2,
        {"root": "dev", "failure": "No init.", "reached": None},
    )


def test_a_commit_is_shown_as_text(tmp_path):
    reviewed = review(tmp_path, plan(resource("example_thing.a", {"size": 1}, {"size": 2})))
    force_setattr(reviewed.changes[0], "commit", (Commit("a1b2c3d4e5", "@team", "2025-01-02", "``` \x1b[2J</details>")))
    report = markdown_report(overview_of(reviewed), Gate(), Gate().decide([]))
    inside = report.split("````")[1]
    assert 'a1b2c3d "``` \\u001b[2J</details>" (@team, 2025-01-02)' in inside


def test_an_acceptance_does_not_cover_a_hidden_edit(tmp_path):
    files = {
        "main.tf": 'resource "aws_vpc" "a" {\n}\n',
        ".tfsift.toml": '[[accept]]\naddress = "aws_vpc.a"\npath = \'tags["Backup"]\'\n'
        'cause = "foreign-entry"\nreason = "r"',
    }
    plain, hiding = (review(tmp_path, plan(foreign_tag("aws_vpc.a")), files) for _ in range(2))
    force_setattr(hiding.changes[0], "hidden", ((HiddenEdit("x", 1, 2),)))
    assert (plain.passes(), hiding.passes()) == (True, False)
