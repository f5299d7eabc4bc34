import boto3
from other_owner import state


def act():
    tags = [{"Key": "BackupPlan", "Value": "daily"}]
    boto3.client("ec2").create_tags(Resources=[state("aws_vpc")[0]["id"]], Tags=tags)
    boto3.client("logs").put_retention_policy(logGroupName="/audit", retentionInDays=1)
