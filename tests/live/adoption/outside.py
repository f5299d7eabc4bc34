import json

import boto3
from other_owner import state

logs, ec2, iam = map(boto3.client, ("logs", "ec2", "iam"))
GROUPS = """literal absent own shared default tfvars_json lookup try coalesce conditional yaml json
    typed-set typed-unset looped-b counted-1 api web-audit jobs"""


def rule(port, cidr):
    return {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "CidrIp": cidr}


def change_topics():
    topics = {one["name"]: one for one in state("aws_sns_topic")}
    (second,) = (key["id"] for key in state("aws_kms_key") if key["description"] == "second")
    for name, attribute, value in (
        ("other-key", "KmsMasterKeyId", second),
        ("own-key-b", "KmsMasterKeyId", second),
        ("own-key-b", "DisplayName", topics["own-key-b"]["display_name"].replace("old", "new")),
        ("foreign-key", "KmsMasterKeyId", "alias/aws/sns"),
        ("unknown-part", "DisplayName", "3 new"),
    ):
        boto3.client("sns").set_topic_attributes(
            TopicArn=topics[name]["arn"], AttributeName=attribute, AttributeValue=value
        )


def change_alarms():
    topics, cloudwatch = {one["name"]: one["arn"] for one in state("aws_sns_topic")}, boto3.client("cloudwatch")
    kept = "AlarmName ComparisonOperator EvaluationPeriods MetricName Namespace Period Statistic TreatMissingData"
    for name, notified in {"added-a": "mail chat pager", "gone-a": "mail", "swapped": "mail pager"}.items():
        (alarm,) = cloudwatch.describe_alarms(AlarmNames=[name])["MetricAlarms"]
        cloudwatch.put_metric_alarm(
            **{key: alarm[key] for key in (*kept.split(), "Threshold", "ActionsEnabled")},
            AlarmActions=[topics[topic] for topic in notified.split()],
        )


def act():
    for name in GROUPS.split():
        logs.put_retention_policy(logGroupName=name, retentionInDays=180)
    logs.put_retention_policy(logGroupName="weeks", retentionInDays=14)
    logs.tag_log_group(logGroupName="tagged", tags={"Size": "m5.large", "Team": "data"})
    logs.untag_log_group(logGroupName="tagged", tags=["Old"])
    logs.tag_log_group(logGroupName="common", tags={"Note": 'a "b" ${c} %{d} \\e'})
    for name in ("typed-another", "jobs"):
        logs.tag_log_group(logGroupName=name, tags={"Owner": "payments"})
    for name in ("untagged", "merged-a"):
        logs.untag_log_group(logGroupName=name, tags=["Team"])
    logs.tag_log_group(logGroupName="extended-a", tags={"Owner": "payments"})
    change_topics()
    change_alarms()

    groups = {one["name"]: one["id"] for one in state("aws_security_group")}
    for name, port in (("added", 9187), ("widened", 443), ("dynamic", 8443)):
        ec2.authorize_security_group_ingress(GroupId=groups[name], **rule(port, "10.9.0.0/24"))
    ec2.revoke_security_group_ingress(GroupId=groups["removed"], **rule(80, "10.1.0.0/24"))

    for policy in state("aws_iam_policy"):
        document = json.loads(policy["policy"])
        document["Statement"][0]["Action"].append("logs:GetLogEvents")
        document["Statement"].append({"Effect": "Deny", "Action": "s3:*", "Resource": "arn:aws:s3:::${aws:username}"})
        iam.create_policy_version(PolicyArn=policy["arn"], PolicyDocument=json.dumps(document), SetAsDefault=True)
    boto3.client("ssm").put_parameter(Name="secret", Value="rotated-secret-c4a9", Type="SecureString", Overwrite=True)
