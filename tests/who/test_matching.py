"""Which of CloudTrail's records names the writer of a value, and which must not."""

import json

import pytest

from tests.who.logs import ACCOUNT, CONFIG, PERSON, PIPELINE, ROBOT, SCALER, call, dated, role, tagging
from tfsift.changed_by.authorship import moment_of
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.changed_by.cloudtrail import Trail, caller_of
from tfsift.changed_by.matching import authorship_of
from tfsift.values.paths import parse_path


def arn(service, resource):
    return f"arn:aws:{service}:us-east-1:{ACCOUNT}:{resource}"


def asked(kind, values, path, old, live, **more):
    return DriftQuestion("a.b", kind, values, parse_path(path), old, live, **more)


def found(question, *records, planned=None, is_complete=True):
    writes = Trail(dated(records)).writes_to(question.type, question.values)
    return authorship_of(question, writes, planned, is_complete)


def writer(question, *records, **more):
    by = found(question, *records, **more).changed_by
    return by and by.name


def rule(port, *ranges):
    return {"from_port": port, "to_port": port, "protocol": "tcp", "cidr_blocks": list(ranges), "self": False}


def permissions(who, event, *rules, group="sg-1"):
    items = [
        {"ipProtocol": "tcp", "fromPort": low, "toPort": high, "ipRanges": {"items": [{"cidrIp": cidr}]}}
        for low, high, cidr in rules
    ]
    return call(who, f"ec2:{event}", {"groupId": group, "ipPermissions": {"items": items}})


def bucket_tags(who, **tags):
    listed = [{"Key": key, "Value": value} for key, value in tags.items()]
    request = {"bucketName": "logs", "tagging": "", "Tagging": {"TagSet": {"Tag": listed if listed[1:] else listed[0]}}}
    return call(who, "s3:PutBucketTagging", request)


def scaling(who, count, cluster="prod"):
    return call(who, "ecs:UpdateService", {"cluster": cluster, "service": "api", "desiredCount": count})


ME, WORLD = "admin/on-call", "0.0.0.0/0"
VPC = {"id": "vpc-1", "arn": arn("ec2", "vpc/vpc-1")}
GROUP = {"id": "sg-1", "name": "web", "arn": arn("ec2", "security-group/sg-1")}
ROLE = {"id": "app", "name": "app", "arn": f"arn:aws:iam::{ACCOUNT}:role/team/app"}
DATABASE = {"id": "db-ABC", "identifier": "main", "arn": arn("rds", "db:main")}
FUNCTION = {"id": "api", "function_name": "api", "arn": arn("lambda", "function:api")}
ASG = {"id": "web", "name": "web", "arn": arn("autoscaling", "autoScalingGroup:1-2:autoScalingGroupName/web")}
ROUTES = {"id": "rtb-1", "arn": arn("ec2", "route-table/rtb-1")}
ADMIN = "arn:aws:iam::aws:policy/AdministratorAccess"
TRUST = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": "*"}],
}
TAG = asked("aws_vpc", VPC, 'tags["Hold"]', None, "yes")
PORT = asked("aws_security_group", GROUP, "ingress", [], [rule(22, WORLD)])
COUNT = asked("aws_ecs_service", {"name": "api", "arn": arn("ecs", "service/prod/api")}, "desired_count", 2, 5)
ROLE_TAG = asked("aws_iam_role", ROLE, 'tags["Hold"]', None, "yes")
DATABASE_TAG = asked("aws_db_instance", DATABASE, 'tags["Hold"]', None, "yes")
BUCKET_TAG = asked(
    "aws_s3_bucket", {"bucket": "logs", "arn": "arn:aws:s3:::logs"}, 'tags["Hold"]', None, "true", stored={"tags": {}}
)
HOLD = [{"key": "Hold", "value": "yes"}]
ASG_TAG = [{"resourceId": "web", "resourceType": "auto-scaling-group", "propagateAtLaunch": True} | HOLD[0]]

WRITES = {
    "a tag": (TAG, tagging(PERSON, "vpc-1")),
    "a removed tag": (TAG._replace(old="yes", live=None), tagging(PERSON, "vpc-1", event="DeleteTags")),
    "a role's tag": (ROLE_TAG, call(PERSON, "iam:TagRole", {"roleName": "app", "tags": HOLD})),
    "a tag by ARN": (
        DATABASE_TAG,
        call(PERSON, "rds:AddTagsToResource", {"resourceName": DATABASE["arn"], "tags": HOLD}),
    ),
    "a tag in a map": (
        asked("aws_lambda_function", FUNCTION, 'tags["key"]', None, "yes"),
        call(PERSON, "lambda:TagResource20170331v2", {"resource": FUNCTION["arn"], "tags": {"key": "yes"}}),
    ),
    "a tag that is a block": (
        asked("aws_autoscaling_group", ASG, "tag", [], HOLD, key_field="key"),
        call(PERSON, "autoscaling:CreateOrUpdateTags", {"tags": ASG_TAG}),
    ),
    "a bucket's only new tag, logged as a boolean": (BUCKET_TAG, bucket_tags(PERSON, Hold=True)),
    "a rule": (PORT, permissions(PERSON, "AuthorizeSecurityGroupIngress", (443, 443, WORLD), (22, 22, WORLD))),
    "one more range in a rule": (
        PORT._replace(old=[rule(22, "10.0.0.0/8")], live=[rule(22, "10.0.0.0/8", WORLD)]),
        permissions(PERSON, "AuthorizeSecurityGroupIngress", (22, 22, WORLD)),
    ),
    "a revoked rule": (
        PORT._replace(old=PORT.live, live=[]),
        permissions(PERSON, "RevokeSecurityGroupIngress", (22, 22, WORLD)),
    ),
    "a count": (COUNT, scaling(PERSON, 5, arn("ecs", "cluster/prod"))),
    "a call that does not name the kind": (
        asked("aws_autoscaling_group", ASG, "desired_capacity", 2, 5),
        call(PERSON, "autoscaling:SetDesiredCapacity", {"autoScalingGroupName": "web", "desiredCapacity": 5}),
    ),
    "a field with another name": (
        asked("aws_db_instance", DATABASE, "instance_class", "small", "large"),
        call(PERSON, "rds:ModifyDBInstance", {"dBInstanceIdentifier": "main", "dBInstanceClass": "large"}),
    ),
    "an attached policy": (
        asked("aws_iam_role", ROLE, "managed_policy_arns", [], [ADMIN]),
        call(PERSON, "iam:AttachRolePolicy", {"roleName": "app", "policyArn": ADMIN}),
    ),
    "a reflowed document": (
        asked("aws_iam_role", ROLE, "assume_role_policy", "{}", json.dumps(TRUST)),
        call(PERSON, "iam:UpdateAssumeRolePolicy", {"roleName": "app", "policyDocument": json.dumps(TRUST, indent=2)}),
    ),
    "a bucket's setting": (
        asked(
            "aws_s3_bucket_versioning", {"bucket": "logs"}, "versioning_configuration[0].status", "Enabled", "Suspended"
        ),
        call(
            PERSON, "s3:PutBucketVersioning", {"bucketName": "logs", "VersioningConfiguration": {"Status": "Suspended"}}
        ),
    ),
    "a deletion": (
        DriftQuestion("a.b", "aws_vpc", VPC, is_gone=True),
        call(PERSON, "ec2:DeleteVpc", {"vpcId": "vpc-1"}),
    ),
}
LOOK_ALIKES = {
    "a failed call": (TAG, tagging(PERSON, "vpc-1", errorCode="Client.UnauthorizedOperation")),
    "another resource": (TAG, tagging(PERSON, "vpc-12")),
    "another key": (TAG, tagging(PERSON, "vpc-1", key="hold")),
    "another value": (TAG, tagging(PERSON, "vpc-1", value="no")),
    "the key's removal": (TAG, tagging(PERSON, "vpc-1", event="DeleteTags")),
    "the tags of a new subnet in it": (TAG, call(PERSON, "ec2:CreateSubnet", {"vpcId": "vpc-1", "tags": HOLD})),
    "the tags of its snapshot": (
        DATABASE_TAG,
        call(PERSON, "rds:CreateDBSnapshot", {"dBInstanceIdentifier": "main", "tags": HOLD}),
    ),
    "a new database that has its name inside": (
        DATABASE_TAG,
        call(PERSON, "rds:CreateDBInstance", {"dBInstanceIdentifier": "other", "dBName": "main", "tags": HOLD}),
    ),
    "a resource that the tagging API failed on": (
        DATABASE_TAG,
        call(
            PERSON,
            "tagging:TagResources",
            {"resourceARNList": [DATABASE["arn"]], "tags": {"Hold": "yes"}},
            responseElements={"failedResourcesMap": {DATABASE["arn"]: {}}},
        ),
    ),
    "a user of the same name": (ROLE_TAG, call(PERSON, "iam:TagUser", {"userName": "app", "tags": HOLD})),
    "a tag that holds its ARN": (
        DATABASE_TAG,
        call(
            PERSON,
            "rds:AddTagsToResource",
            {"resourceName": "x", "tags": [*HOLD, {"key": "Of", "value": DATABASE["arn"]}]},
        ),
    ),
    "the same service in another cluster": (COUNT, scaling(PERSON, 5, "staging")),
    "the same service in the default cluster": (
        COUNT,
        call(PERSON, "ecs:UpdateService", {"service": "api", "desiredCount": 5}),
    ),
    "the number in another field": (
        COUNT,
        call(PERSON, "ecs:UpdateService", {"cluster": "prod", "service": "api", "healthCheckGracePeriodSeconds": 5}),
    ),
    "an egress rule": (PORT, permissions(PERSON, "AuthorizeSecurityGroupEgress", (22, 22, WORLD))),
    "a wider range of ports": (PORT, permissions(PERSON, "AuthorizeSecurityGroupIngress", (22, 80, WORLD))),
    "the port and the range in two rules": (
        PORT,
        permissions(PERSON, "AuthorizeSecurityGroupIngress", (22, 22, "10.0.0.0/8"), (443, 443, WORLD)),
    ),
    "all ports up to this one": (
        PORT._replace(live=[rule(22, WORLD) | {"from_port": 0}]),
        permissions(PERSON, "AuthorizeSecurityGroupIngress", (22, 22, WORLD)),
    ),
    "a rule's description, for the group's": (
        asked("aws_security_group", GROUP, "description", "a", "b"),
        call(PERSON, "ec2:AuthorizeSecurityGroupIngress", {"groupId": "sg-1", "ipPermissions": {"description": "b"}}),
    ),
    "the value as the old one of another field": (
        asked("aws_lambda_function", FUNCTION, "runtime", "python3.11", "python3.13"),
        call(PERSON, "lambda:UpdateFunctionConfiguration", {"functionName": "api", "description": "python3.13"}),
    ),
    "a bucket's tags, two of which are new": (BUCKET_TAG, bucket_tags(CONFIG, Hold=True, Scanned="yes")),
    "the function, for its alias": (
        asked(
            "aws_lambda_alias", FUNCTION | {"name": "live", "arn": FUNCTION["arn"] + ":live"}, "description", "a", "b"
        ),
        call(PERSON, "lambda:UpdateFunctionConfiguration", {"functionName": "api", "description": "b"}),
    ),
    "another route, for a removed one": (
        asked("aws_route_table", ROUTES, "route", [{"cidr_block": WORLD}], [], stored={"id": "rtb-1"}),
        call(PERSON, "ec2:ReplaceRoute", {"routeTableId": "rtb-1", "destinationCidrBlock": "10.0.0.0/8"}),
    ),
    "the same field of another block": (
        asked("aws_autoscaling_group", ASG | {"hook": [{}, {}]}, "hook[0].heartbeat_timeout", 30, 60),
        call(PERSON, "autoscaling:PutLifecycleHook", {"autoScalingGroupName": "web", "heartbeatTimeout": 60}),
    ),
    "the deletion of a part": (
        DriftQuestion("a.b", "aws_iam_role", ROLE, is_gone=True),
        call(PERSON, "iam:DeleteRolePolicy", {"roleName": "app", "policyName": "app"}),
    ),
    "the deletion of a bucket's policy": (
        DriftQuestion("a.b", "aws_s3_bucket", BUCKET_TAG.values, is_gone=True),
        call(PERSON, "s3:DeleteBucketPolicy", {"bucketName": "logs"}),
    ),
}


@pytest.mark.parametrize("name", WRITES)
def test_a_write_names_its_writer(name):
    assert writer(*WRITES[name]) == ME


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_names_nobody(name):
    assert writer(*LOOK_ALIKES[name]) is None


def test_a_write_of_something_else_is_only_the_last_touch():
    result = found(TAG, tagging(PERSON, "vpc-1", key="Other"))
    assert (result.changed_by, result.suspects, result.last_touched_by.name) == (None, (), ME)


def test_a_write_that_was_undone_since_is_not_the_writer():
    assert writer(COUNT, scaling(PIPELINE, 2), scaling(SCALER, 5)) is None


def test_a_write_to_an_earlier_object_of_that_name_is_not_the_writer():
    tagged = call(PERSON, "iam:TagRole", {"roleName": "app", "tags": HOLD})
    assert writer(ROLE_TAG, call(PIPELINE, "iam:DeleteRole", {"roleName": "app"}), tagged) is None


def test_a_service_that_repeats_a_persons_write_does_not_take_it_over():
    assert writer(TAG, tagging(CONFIG, "vpc-1"), tagging(PERSON, "vpc-1")) == ME
    assert writer(TAG, tagging(PERSON, "vpc-1"), tagging(CONFIG, "vpc-1")) == ME


def test_in_a_whole_set_the_writer_is_the_first_who_sent_the_key():
    later = bucket_tags(CONFIG, App="a", Hold=True, Scanned="yes")
    records = later, bucket_tags(PERSON, App="a", Hold=True), bucket_tags(PIPELINE, App="a")
    assert writer(BUCKET_TAG, *records) == ME
    assert writer(BUCKET_TAG._replace(steps=parse_path('tags["Scanned"]'), live="yes"), *records) == "AWS Config"


def test_a_whole_set_names_nobody_if_older_writes_were_not_read():
    assert writer(BUCKET_TAG, bucket_tags(CONFIG, Hold=True), is_complete=False) is None


def test_two_writers_of_one_list_are_both_suspects():
    question = PORT._replace(live=[rule(22, WORLD), rule(80, WORLD)])
    opened = [
        permissions(who, "AuthorizeSecurityGroupIngress", (n, n, WORLD)) for who, n in ((ROBOT, 80), (PERSON, 22))
    ]
    result = found(question, *opened)
    assert (result.changed_by, [by.name for by in result.suspects]) == (None, ["tagger/run-7", ME])


def test_what_was_written_after_the_plan_does_not_count():
    after = {"eventTime": "2025-03-03T00:00:00Z"}
    planned = moment_of("2025-03-02T13:00:00Z").timestamp()
    assert (
        writer(COUNT, scaling(SCALER, 5) | after, scaling(PIPELINE, 2) | after, scaling(PERSON, 5), planned=planned)
        == ME
    )


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        (CONFIG, "service"),
        ({"userIdentity": {"invokedBy": "secretsmanager.amazonaws.com"}}, "service"),
        (PERSON, "person"),
        (role("AWSReservedSSO_Admin_0123", "ana@example.com"), "person"),
        (
            {
                "userIdentity": {
                    "type": "IAMUser",
                    "arn": "arn:aws:iam::1:user/ana",
                    "invokedBy": "signin.amazonaws.com",
                }
            },
            "person",
        ),
        (role("admin", "x", invokedBy="config.amazonaws.com") | {"sessionCredentialFromConsole": "true"}, "person"),
        (role("admin", "x", invokedBy="cloudformation.amazonaws.com"), "unknown"),
        (role("AWSServiceRoleForAmazonSSM", "x", invokedBy="ssm.amazonaws.com"), "unknown"),
        (role("admin", "AWSServiceRoleForConfig") | {"userAgent": "config.amazonaws.com"}, "unknown"),
        (PIPELINE, "terraform"),
        ({"userIdentity": "odd"}, "unknown"),
    ],
)
def test_only_the_clouds_word_makes_a_service(record, kind):
    assert caller_of(record).kind == kind
