import boto3


def act():
    logs = boto3.client("logs")
    for name in "/api", "/worker":
        logs.tag_log_group(logGroupName=name, tags={"BackupPlan": "daily"})
    logs.put_retention_policy(logGroupName="/api", retentionInDays=90)
