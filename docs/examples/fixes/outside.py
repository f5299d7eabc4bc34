import boto3


def act():
    boto3.client("logs").put_retention_policy(logGroupName="/service/worker", retentionInDays=400)
