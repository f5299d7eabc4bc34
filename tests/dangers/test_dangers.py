import json

import pytest

from tests.builders import plan, resource, review
from tfsift.dangers.danger import Harm
from tfsift.review.gate import Gate
from tfsift.review.root import Root


def dangers(tmp_path, *resources, source=None):
    reviewed = review(tmp_path, plan(*resources), source)
    return [danger for row in (*reviewed.changes, *reviewed.unplanned) for danger in reviewed.dangers(row)]


def texts(tmp_path, *resources, source=None):
    return [danger.text for danger in dangers(tmp_path, *resources, source=source)]


def policy(*others, **statement):
    first = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "b/*"} | statement
    return {"policy": json.dumps({"Statement": [first, *others]})}


def vault(*capabilities, path="secret/app/*"):
    return {"policy": f'# for the app\npath "{path}" {{\n  capabilities = {json.dumps(capabilities)}\n}}\n'}


def consul(level, more=""):
    return {"rules": f'key_prefix "app/" {{\n  policy = "{level}"\n}}\n{more}'}


def cluster_role(*verbs):
    return {"rule": [{"verbs": list(verbs), "resources": ["secrets"], "api_groups": [""]}]}


def pod(*privileged):
    return {
        "spec": [
            {"container": [{"security_context": [{"privileged": flag}]} for flag in privileged], "n": len(privileged)}
        ]
    }


def grant(*privileges, schema="public"):
    return {"role": "app", "schema": schema, "privileges": list(privileges)}


def firewall(direction, source):
    return {"rule": [{"direction": direction, "port": "22", "protocol": "tcp", "source_ips": [source]}]}


IN_VPC = {"StringEquals": {"aws:SourceVpc": "vpc-1"}}
DENY = {"Effect": "Deny", "Action": "s3:DeleteBucket", "Resource": "*"}
WIDER = [
    ("aws_iam_policy", policy(), policy(Action=["s3:GetObject", "s3:PutObject"]), "allows s3:PutObject on b/*"),
    ("aws_iam_policy", policy(), policy(Resource="*"), "allows s3:GetObject on *"),
    ("aws_iam_policy", policy(Condition=IN_VPC), policy(), "drops the condition on which it allows s3:GetObject"),
    ("aws_iam_policy", policy(DENY), policy(), "no longer denies s3:DeleteBucket on *"),
    ("aws_iam_policy", policy(DENY), policy(DENY | {"Resource": "b"}), "no longer denies s3:DeleteBucket on *"),
    ("aws_iam_policy", policy(), policy(Action=None, NotAction="iam:*"), "allows every action but iam:* on b/*"),
    ("aws_iam_policy", None, policy(Action="iam:PassRole", Resource="*"), "allows iam:PassRole on *"),
    ("aws_iam_role_policy", None, policy() | {"role": "existing"}, "allows s3:GetObject on b/*"),
    ("aws_s3_bucket_policy", policy(DENY), None, "no longer denies s3:DeleteBucket on *"),
    ("vault_policy", vault("read"), vault("read", "update"), "allows update on secret/app/*"),
    ("vault_policy", vault("read"), vault("read", path="secret/*"), "allows read on secret/*"),
    ("vault_policy", None, vault("sudo", path="sys/*"), "allows sudo on sys/*"),
    ("consul_acl_policy", consul("read"), consul("write"), "allows write, list on key app/*"),
    ("consul_acl_policy", consul("read"), consul("read", 'acl = "read"'), "allows read on acl"),
    ("kubernetes_cluster_role_v1", cluster_role("list"), cluster_role("list", "get"), "allows get on secrets"),
    ("google_project_iam_custom_role", {"permissions": ["a.get"]}, {"permissions": ["a.get", "a.set"]}, "allows a.set"),
    ("postgresql_role", {"superuser": False}, {"superuser": True}, "gives a privilege: superuser = true"),
    ("postgresql_role", {"name": "a", "roles": []}, {"name": "a", "roles": ["writers"]}, "gives writers to a"),
    ("postgresql_grant", grant("SELECT"), grant("SELECT", "DELETE"), "gives DELETE to app"),
    ("postgresql_grant", grant("SELECT"), grant("SELECT", schema="payroll"), "gives SELECT to app"),
    ("postgresql_grant_role", None, {"role": "a", "grant_role": "dba"}, "gives dba to a"),
    ("inhouse_team", {"name": "ops", "members": ["a"]}, {"name": "ops", "members": ["a", "b"]}, "adds b to ops"),
    ("inhouse_api", {"allowed_roles": ["a"]}, {"allowed_roles": ["a", "b"]}, "adds b to allowed_roles"),
    ("inhouse_user", {"is_admin": None}, {"is_admin": True}, "gives a privilege: is_admin = true"),
    (
        "gitlab_group_membership",
        {"user_id": 7, "access_level": "guest"},
        {"user_id": 7, "access_level": "owner"},
        "gives owner to 7",
    ),
    (
        "kubernetes_pod_v1",
        pod(True, False),
        pod(True, True),
        "gives a privilege: spec.container.security_context.privileged = true",
    ),
    ("hcloud_firewall", None, firewall("in", "::/0"), "opens port 22 to the world (::/0)"),
    ("inhouse_api", {"allowed_cidrs": []}, {"allowed_cidrs": ["0.0.0.0/0"]}, "opens access to the world (0.0.0.0/0)"),
]
NOT_WIDER = [
    ("aws_iam_policy", policy(Action="s3:*"), policy()),
    ("aws_iam_policy", policy(), policy(Condition=IN_VPC)),
    ("aws_iam_policy", policy(Action=["a:B", "a:C"]), policy(Action=["a:c", "a:b"])),
    ("aws_iam_policy", policy(DENY), policy(DENY | {"Action": "s3:*"})),
    ("aws_iam_policy", None, policy(Action=["s3:GetObject", "ec2:Describe*"], Resource="*")),
    ("aws_iam_role", None, policy(Principal={"Service": "ecs-tasks.amazonaws.com"})),
    ("vault_policy", vault("read", "update"), vault("read")),
    ("consul_acl_policy", consul("write"), consul("read")),
    ("postgresql_role", {"superuser": True}, {"superuser": False}),
    ("postgresql_grant", grant("SELECT"), grant()),
    ("github_team_repository", {"team_id": "1", "permission": "admin"}, {"team_id": "1", "permission": "pull"}),
    ("kubernetes_pod_v1", pod(True), pod(True, False)),
    ("hcloud_firewall", None, firewall("out", "0.0.0.0/0")),
    ("aws_vpc_security_group_egress_rule", None, {"cidr_ipv4": "0.0.0.0/0", "ip_protocol": "-1"}),
    ("aws_ecs_task_definition", {"family": "a"}, None),
    ("aws_route_table", {"id": "rtb-1"}, None),
    ("aws_cloudwatch_log_group", {"name": "a", "skip_destroy": True}, None),
]


@pytest.mark.parametrize(("kind", "old", "new", "expected"), WIDER)
def test_wider_access_on_any_provider(tmp_path, kind, old, new, expected):
    (danger,) = dangers(tmp_path, resource(f"{kind}.a", old, new))
    assert (danger.harm, danger.text) == (Harm.ACCESS_WIDENED, expected)
    assert len(danger.short) <= 35


@pytest.mark.parametrize(("kind", "old", "new"), NOT_WIDER)
def test_what_is_no_danger(tmp_path, kind, old, new):
    assert texts(tmp_path, resource(f"{kind}.a", old, new)) == []


@pytest.mark.parametrize(
    ("kind", "values", "harm"),
    [
        ("inhouse_database", {}, Harm.DATA_LOST),
        ("inhouse_thing", {"deletion_protection": False}, Harm.DATA_LOST),
        ("kubernetes_manifest", {"manifest": {"kind": "PersistentVolumeClaim"}}, Harm.DATA_LOST),
        ("aws_s3_bucket_public_access_block", {"bucket": "b"}, Harm.PROTECTION_OFF),
    ],
)
def test_what_a_destroy_loses(tmp_path, kind, values, harm):
    assert [danger.harm for danger in dangers(tmp_path, resource(f"{kind}.a", {"id": "b"} | values, None))] == [harm]


def test_a_protection_that_goes_with_its_bucket_is_no_second_danger(tmp_path):
    gone = (
        resource(f"aws_s3_bucket{kind}.a", {"id": "b", "bucket": "b"}, None) for kind in ("", "_public_access_block")
    )
    assert texts(tmp_path, *gone) == ['destroys "b", with the data in it']


def test_dangers_rank_by_harm_and_then_by_severity(tmp_path):
    found = dangers(
        tmp_path,
        resource("aws_db_instance.a", {"deletion_protection": True}, {"deletion_protection": False}),
        resource("aws_iam_policy.a", policy(), policy(Action="s3:PutObject")),
        resource("aws_iam_policy.b", policy(), policy(Action=["ecs:UpdateService", "iam:PassRole"], Resource="*")),
        resource("aws_dynamodb_table.a", {"name": "carts"}, None),
    )
    assert [danger.short for danger in sorted(found, key=lambda danger: danger.rank)] == [
        "destroys a table with its data",
        "allows iam:PassRole on *",
        "allows s3:PutObject on b/*",
        "turns off deletion_protection",
    ]


@pytest.mark.parametrize(("arn", "expected"), [("policy/Logs", 0), ("policy/AdministratorAccess", 1)])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_new_or_replaced_role_gets_its_policy_with_no_alarm_unless_that_is_an_administrators(
    tmp_path, is_replaced, arn, expected
):
    old = {"role": "app-1", "policy_arn": "policy/Logs"} if is_replaced else None
    role = resource(
        "aws_iam_role.a", old and {"name": "app-1"}, {}, unknown={"name": True}, replace=[["name"]] if old else ()
    )
    link = resource(
        "aws_iam_role_policy_attachment.a",
        old,
        {"policy_arn": arn},
        unknown={"role": True},
        replace=[["role"]] if old else (),
    )
    assert len(dangers(tmp_path, role, link)) == expected


@pytest.mark.parametrize(("group", "expected"), [("sg-1", 0), ("sg-2", 1)])
def test_a_rule_that_only_changes_its_address_opens_nothing(tmp_path, group, expected):
    rule = {"type": "ingress", "from_port": 22, "to_port": 22, "cidr_blocks": ["203.0.113.0/24"]}
    old = resource("aws_security_group_rule.a[0]", rule | {"security_group_id": "sg-1"}, None)
    new = resource('aws_security_group_rule.a["office"]', None, rule | {"security_group_id": group})
    assert len(dangers(tmp_path, old, new)) == expected


@pytest.mark.parametrize(
    "value",
    [
        'jsonencode({ Statement = [{ Action = "iam:PassRole", Resource = ["*", aws_sqs_queue.q.arn] }] })',
        "data.aws_iam_policy_document.a.json",
    ],
)
def test_a_new_policy_that_is_unknown_is_read_from_the_source(tmp_path, value):
    source = f"""
resource "aws_sqs_queue" "q" {{}}
resource "aws_iam_policy" "a" {{
  policy = {value}
}}
data "aws_iam_policy_document" "a" {{
  statement {{
    actions   = ["iam:PassRole"]
    resources = ["*", aws_sqs_queue.q.arn]
  }}
}}
"""
    queue = resource("aws_sqs_queue.q", None, {}, unknown={"arn": True})
    read = resource("data.aws_iam_policy_document.a", None, {}, unknown={"json": True}, actions=["read"])
    new = resource("aws_iam_policy.a", None, {}, unknown={"policy": True})
    (danger,) = dangers(tmp_path, queue, read, new, source=source)
    assert danger.short == "allows iam:PassRole on *"


def test_what_the_author_takes_away_is_not_blamed_on_an_outsider(tmp_path):
    edit = resource("postgresql_role.a", {"superuser": True}, {"superuser": False})
    drift = resource("postgresql_role.b", {"superuser": True}, {"superuser": False}, state={"superuser": False})
    assert [danger.is_undone_by_apply for danger in dangers(tmp_path, edit, drift)] == [True]


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        (resource("postgresql_role.a", {"superuser": False}, {"superuser": True}), False),
        (resource("postgresql_role.a", {"superuser": True}, state={"superuser": False}), False),
        (resource("aws_iam_role.a", {"name": "a"}, {"name": "b"}, replace=[["name"]]), True),
    ],
)
def test_fail_on_danger(tmp_path, change, passes):
    roots = [Root(".", review(tmp_path, plan(change)))]
    assert Gate.parse("danger", False, False).decide(roots).passed is passes


@pytest.mark.parametrize(
    ("attribute", "old", "new"),
    [("id", "ci", "deployer"), ("arn", "role/ci", "role/deployer"), ("unique_id", "AROA1", "(known after apply)")],
)
def test_a_grant_to_a_renamed_principal_does_not_name_the_old_one(tmp_path, attribute, old, new):
    source = 'resource "aws_iam_role" "a" {\nname = "deployer"\n}\nresource "aws_iam_role_policy_attachment" "a" {\n'
    source += f'role = aws_iam_role.a.{attribute}\npolicy_arn = "policy/AdministratorAccess"\n}}\n'
    role = resource(
        "aws_iam_role.a",
        {"name": "ci", attribute: old, "managed_policy_arns": ["policy/Logs"]},
        {"name": "deployer"},
        unknown={attribute: True, "managed_policy_arns": True},
        replace=[["name"]],
    )
    link = resource(
        "aws_iam_role_policy_attachment.a",
        {"role": old, "policy_arn": "policy/Logs"},
        {"policy_arn": "policy/AdministratorAccess"},
        unknown={"role": True},
        replace=[["role"], ["policy_arn"]],
    )
    assert texts(tmp_path, role, link, source=source) == [f"gives policy/AdministratorAccess to {new}"]
