"""`--who` against a mock of CloudTrail: the verdicts, the groups, and how the log is asked."""

import json
import sys

import pytest

from tests import builders
from tests.builders import resource
from tests.who.logs import ACCOUNT, CONFIG, PERSON, PIPELINE, ROBOT, SCALER, call, role, tagging
from tfsift_tui.cli import main

SOURCE = 'provider "aws" {\n  region = "us-east-1"\n%s}\nresource "aws_vpc" "main" {}\n'


def vpc(number=1, key="Hold", is_saved=False, region="us-east-1", address=None):
    def values(tags):
        arn = f"arn:aws:ec2:{region}:{ACCOUNT}:vpc/vpc-{number}"
        return {"id": f"vpc-{number}", "arn": arn, "tags": tags, "tags_all": tags}

    drift = {} if is_saved else {"state": values({})}
    return resource(address or f"aws_vpc.main[{number}]", values({key: "yes"}), values({}), **drift)


def service(attribute="desired_count"):
    def values(number):
        return {"name": "api", "arn": f"arn:aws:ecs:us-east-1:{ACCOUNT}:service/prod/api", attribute: number}

    return resource("aws_ecs_service.api", values(5), values(2), state=values(2))


def scaling(who, field="desiredCount"):
    return call(who, "ecs:UpdateService", {"cluster": "prod", "service": "api", field: 5})


@pytest.fixture
def check(tmp_path, capsys):
    def run(*resources, words=("--who", "--format", "json"), files=None):
        project, file = builders.project(tmp_path, builders.plan(*resources), files)
        assert main(["check", "-C", str(project.root), str(file), *words]) in (0, 2)
        out = capsys.readouterr().out
        return json.loads(out) if "json" in words else out

    return run


@pytest.mark.parametrize(
    ("caller", "is_saved", "verdict"),
    [
        (PERSON, False, "unsure"),
        (PIPELINE | role("AWSReservedSSO_Admin_1", "ana"), False, "unsure"),
        (CONFIG, True, "noise"),
        (ROBOT, False, "noise"),
        (ROBOT | {"userAgent": "config.amazonaws.com"}, True, "unsure"),
        (PIPELINE, True, "unsure"),
    ],
)
def test_a_person_is_never_noise_and_only_a_service_is_a_witness(clouds, who, caller, is_saved, verdict):
    clouds.records = [tagging(caller, "vpc-1")]
    [row] = who(vpc(is_saved=is_saved)).changes
    assert (row.verdict, row.changed_by.call) == (verdict, "CreateTags")


def test_finding_nothing_changes_nothing(who):
    rows = who(vpc(1), vpc(2, is_saved=True)).changes
    assert [(row.verdict, row.changed_by) for row in rows] == [("noise", None), ("unsure", None)]


def test_an_autoscalers_event_is_a_sign_for_what_it_controls_alone(clouds, who):
    other = "health_check_grace_period_seconds"
    clouds.records = [scaling(SCALER), scaling(SCALER, "healthCheckGracePeriodSeconds")]
    assert [row.verdict for kind in ("desired_count", other) for row in who(service(kind)).changes] == [
        "noise",
        "unsure",
    ]


def test_a_person_who_resizes_within_an_autoscalers_bounds_is_no_noise(clouds, who):
    bounds = {"scalable_dimension": "ecs:service:DesiredCount", "resource_id": "service//api"}
    target = resource("aws_appautoscaling_target.api", bounds | {"min_capacity": 1, "max_capacity": 9})
    assert who(service(), target).changes[0].cause == "controller"
    clouds.records = [scaling(PERSON)]
    review = who(service(), target)
    assert (review.changes[0].verdict, review.suggestions()) == ("unsure", ())


def test_a_guard_holds_against_a_service(clouds, who):
    clouds.records = [tagging(CONFIG, "vpc-1", key="db-password")]
    [row] = who(vpc(key="db-password")).changes
    assert (row.verdict, row.changed_by.kind) == ("unsure", "service")


def test_a_persons_write_under_an_ignore_is_no_noise(clouds, who):
    drifted = service()
    drifted["change"] |= {"actions": ["no-op"], "after": drifted["change"]["before"]}
    files = 'resource "aws_ecs_service" "api" {\n  lifecycle {\n    ignore_changes = [desired_count]\n  }\n}\n'
    assert who(drifted, files=files).unplanned[0].verdict == "noise"
    clouds.records = [scaling(PERSON)]
    assert who(drifted, files=files).unplanned[0].verdict == "unsure"


def test_a_person_who_may_have_written_it_is_no_noise(clouds, who):
    def values(tags):
        return {"bucket": "logs", "arn": "arn:aws:s3:::logs", "region": "us-east-1", "tags": tags, "tags_all": tags}

    tags = [{"Key": key, "Value": "yes"} for key in "AB"]
    clouds.records = [call(PERSON, "s3:PutBucketTagging", {"bucketName": "logs", "Tagging": {"TagSet": {"Tag": tags}}})]
    rows = who(resource("aws_s3_bucket.logs", values({"A": "yes", "B": "yes"}), values({}), state=values({}))).changes
    assert [(row.verdict, row.changed_by) for row in rows] == [("unsure", None)] * 2
    assert "may be from admin/on-call" in rows[0].why


@pytest.mark.parametrize(
    ("caller", "verdict"),
    [
        (ROBOT, "noise"),
        ({"userIdentity": {"type": "IAMUser", "arn": f"arn:aws:iam::{ACCOUNT}:user/tagger"}}, "noise"),
        (ROBOT | {"sessionCredentialFromConsole": "true"}, "unsure"),
        (role("admin", "tagger"), "unsure"),
    ],
)
def test_the_teams_catalog_lists_principals(clouds, who, caller, verdict):
    owner = '[[owner]]\nname = "the tagger"\nkeys = ["Hold"]\nprincipals = ["tagger"]\n'
    controller = '[[controller]]\nowner = "the tagger"\npaths = ["desired_count"]\nprincipals = ["tagger"]\n'
    files = {"main.tf": SOURCE % "" + 'resource "aws_ecs_service" "api" {}\n', ".tfsift.toml": owner + controller}
    clouds.records = [tagging(caller, "vpc-1"), tagging(caller, "vpc-2", key="Other"), scaling(caller)]
    rows = who(vpc(is_saved=True), vpc(2, "Other", is_saved=True), service(), files=files).changes
    assert [row.verdict for row in rows] == [verdict, "unsure", verdict]


def test_terraforms_write_means_another_configuration(clouds, who):
    clouds.records = [scaling(PIPELINE)]
    assert "another configuration, or another branch of this one" in who(service()).changes[0].why


def test_drift_groups_by_its_writer(clouds, check):
    clouds.records = [tagging(PERSON, "vpc-1"), tagging(CONFIG, "vpc-2"), tagging(CONFIG, "vpc-3", key="Scanned")]
    report = check(vpc(1), vpc(2), vpc(3, "Scanned"))
    assert [group["title"] for group in report["groups"]] == [
        "Hold added to tags of aws_vpc.main[1], by admin/on-call in the console, on 2 March 2025",
        "AWS Config tagged 2 resources",
    ]
    by = {"name": "admin/on-call", "kind": "person", "time": "2025-03-02T12:00:00Z", "call": "CreateTags"}
    assert report["changes"][0]["changed_by"] == by


def test_a_dangers_title_names_its_writer(clouds, check):
    def values(*rules):
        return {"id": "sg-1", "arn": f"arn:aws:ec2:us-east-1:{ACCOUNT}:security-group/sg-1", "ingress": list(rules)}

    rule = {"from_port": 22, "to_port": 22, "protocol": "tcp", "cidr_blocks": ["0.0.0.0/0"]}
    request = {"groupId": "sg-1", "ipProtocol": "tcp", "fromPort": 22, "toPort": 22, "cidrIp": "0.0.0.0/0"}
    clouds.records = [call(PERSON, "ec2:AuthorizeSecurityGroupIngress", request)]
    [group] = check(resource("aws_security_group.web", values(rule), values(), state=values()))["groups"]
    assert group["title"] == "Port 22 open to the world, by admin/on-call in the console, on 2 March 2025"


def test_nothing_is_asked_without_the_flag(clouds, check):
    assert check(vpc(), words=("--format", "json"))["changes"][0]["changed_by"] is None
    assert clouds.calls == []


def test_500_resources_take_one_sweep(clouds, who):
    clouds.records = [tagging(CONFIG, f"vpc-{number}") for number in range(500)]
    rows = who(*map(vpc, range(500))).changes
    assert {row.changed_by.name for row in rows} == {"AWS Config"}
    assert [name for name, _, _ in clouds.calls] == ["GetCallerIdentity", *["LookupEvents"] * 10]
    assert clouds.asked("LookupEvents")[0]["LookupAttributes"] == [
        {"AttributeKey": "ReadOnly", "AttributeValue": "false"}
    ]


def test_roots_in_one_account_share_a_sweep(clouds, tmp_path, capsys):
    clouds.records = [tagging(PERSON, "vpc-1"), tagging(CONFIG, "vpc-2")]
    for number in 1, 2:
        plan = json.dumps(builders.plan(vpc(number, address="aws_vpc.main")))
        builders.write_files(tmp_path, {f"repo/{number}/main.tf": SOURCE % "", f"plans/{number}/plan.json": plan})
    main(
        [
            "check",
            "-C",
            str(tmp_path / "repo"),
            "--all",
            "--plans",
            str(tmp_path / "plans"),
            "--who",
            "--format",
            "json",
        ]
    )
    rows = json.loads(capsys.readouterr().out)["changes"]
    assert ([row["changed_by"]["kind"] for row in rows], len(clouds.asked("LookupEvents"))) == (
        ["person", "service"],
        1,
    )


def test_each_region_is_asked_for_its_own(clouds, who):
    role_values = {"name": "app", "arn": f"arn:aws:iam::{ACCOUNT}:role/app"}
    drifted = resource("aws_iam_role.app", role_values | {"description": "b"}, role_values, state=role_values)
    who(vpc(region="eu-west-1"), drifted)
    assert [key.split("/")[2] for name, _, key in clouds.calls if name == "LookupEvents"] == ["eu-west-1", "us-east-1"]


def test_another_account_is_not_asked(clouds, who):
    clouds.account, clouds.records = "222222222222", [tagging(CONFIG, "vpc-1")]
    review = who(vpc())
    assert (clouds.asked("LookupEvents"), review.changes[0].changed_by) == ([], None)
    assert "The credentials are for account 222222222222" in " ".join(review.notices)


def test_the_providers_profile_and_role_are_followed(clouds, who, tmp_path):
    clouds.account, clouds.records = "222222222222", [tagging(PERSON, "vpc-1")]
    settings = f"""profile = "ops"
shared_credentials_files = ["keys"]
assume_role {{
  role_arn    = "arn:aws:iam::{ACCOUNT}:role/read"
  external_id = "shop"
}}
"""
    keys = "[ops]\naws_access_key_id = of-ops\naws_secret_access_key = x\n"
    assert who(vpc(), files={"main.tf": SOURCE % settings, "keys": keys}).changes[0].changed_by.kind == "person"
    used = [(name, key.split("=")[1].split("/")[0]) for name, _, key in clouds.calls]
    assert used == [("AssumeRole", "of-ops"), ("GetCallerIdentity", "assumed"), ("LookupEvents", "assumed")]
    assert clouds.asked("AssumeRole")[0]["ExternalId"] == "shop"


def test_throttling_is_retried(clouds, who, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    clouds.records, clouds.errors = [tagging(PERSON, "vpc-1")], ["ThrottlingException"] * 5
    assert who(vpc()).changes[0].changed_by.kind == "person"


def test_the_time_is_bounded(clouds, who, monkeypatch):
    monkeypatch.setattr("tfsift.workspace.who.aws.PAUSE", 1000)
    clouds.records = [tagging(PERSON, "vpc-1"), *[tagging(ROBOT, "vpc-9")] * 60, tagging(PERSON, "vpc-2")]
    review = who(vpc(1), vpc(2))
    assert [bool(row.changed_by) for row in review.changes] == [True, False]
    assert "the time was up after 50 writes" in " ".join(review.notices)
    assert "AttributeValue=vpc-2" in review.changes[1].advice


@pytest.mark.parametrize(
    ("problem", "notice"),
    [("denied", "cloudtrail:LookupEvents"), ("no boto3", "`aws` extra"), ("no profile", "could not be found")],
)
def test_a_failed_lookup_is_a_note_and_a_command(clouds, check, monkeypatch, problem, notice):
    clouds.errors = ["AccessDeniedException"]
    if problem == "no boto3":
        monkeypatch.setitem(sys.modules, "botocore.exceptions", None)
    files = SOURCE % ('profile = "gone"\n' if problem == "no profile" else "")
    text = " ".join(check(vpc(is_saved=True), words=["--who"], files=files).split())
    assert notice in text
    assert "--region us-east-1 --lookup-attributes AttributeKey=ResourceName,AttributeValue=vpc-1" in text


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_request_is_not_shown_or_stored_and_a_name_stays_text(clouds, check, tmp_path, form):
    record = tagging(PERSON | role("admin", "\x1b[2J\n# <img src=x> @all"), "vpc-1")
    record["requestParameters"]["note"] = "only-in-the-request"
    clouds.records = [record]
    shown = str(check(vpc(), words=["--who", "--format", form], files=SOURCE % ""))
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()).decode()
    assert "admin/?" in shown
    assert not any(text in shown + stored for text in ("only-in-the-request", "\x1b[2J", "\n# <img"))
    assert "admin/" not in stored


def test_a_services_tag_is_not_ignored_where_a_person_set_the_same_key(clouds, tmp_path, capsys):
    clouds.records = [tagging(PERSON, "vpc-1"), tagging(CONFIG, "vpc-2")]
    document = builders.plan(vpc(1, address="aws_vpc.main"), vpc(2, address="aws_vpc.other"))
    project, file = builders.project(tmp_path, document, SOURCE % "" + 'resource "aws_vpc" "other" {}\n')
    assert main(["patch", "-C", str(project.root), str(file), "--who", "--suggested", "--write"]) == 0
    before, _, after = (project.root / "main.tf").read_text().partition('"other"')
    assert ("Hold" in before, "Hold" in after) == (False, True)


def test_the_writers_outlast_a_comparison_and_a_reload(clouds, tmp_path):
    clouds.records = [tagging(PERSON, "vpc-1")]
    project, file = builders.project(tmp_path, builders.plan(vpc()), SOURCE % "")
    [row] = project.reload(project.compare(project.who(project.review(file)), file)).changes
    assert (row.verdict, row.since_base, row.changed_by.kind) == ("unsure", "standing", "person")


@pytest.mark.parametrize(("later", "verdict"), [(PIPELINE, "unsure"), (ROBOT, "unsure"), (CONFIG, "noise")])
def test_a_service_is_no_witness_for_a_value_that_another_has_sent_since(clouds, who, later, verdict):
    clouds.records = [tagging(later, "vpc-1"), tagging(CONFIG, "vpc-1")]
    [row] = who(vpc(is_saved=True)).changes
    assert (row.verdict, row.changed_by.name) == (verdict, "AWS Config")
    assert ("also sent by" in row.why) == (verdict == "unsure")


def user(kind, name):
    return {"userIdentity": {"type": kind, "arn": f"arn:aws:iam::{ACCOUNT}:{name}"}}


@pytest.mark.parametrize(
    ("callers", "verdict"),
    [
        ([user("IAMUser", "user/tagger")], "noise"),
        ([PERSON, user("IAMUser", "user/tagger")], "unsure"),
        ([user("FederatedUser", "federated-user/tagger")], "unsure"),
        ([role("tagger", "a", onBehalfOf={"userId": "1"})], "unsure"),
    ],
)
def test_nobody_passes_for_a_listed_principal(clouds, who, callers, verdict):
    clouds.records = [tagging(caller, "vpc-1") for caller in callers]
    catalog = '[[owner]]\nname = "the tagger"\nkeys = ["Hold"]\nprincipals = ["tagger"]\n'
    [row] = who(vpc(is_saved=True), files={"main.tf": SOURCE % "", ".tfsift.toml": catalog}).changes
    assert row.verdict == verdict
