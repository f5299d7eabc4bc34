import boto3


def act():
    for name in "/prod", "/staging":
        boto3.client("logs").tag_log_group(logGroupName=name, tags={"BackupPlan": "daily"})
