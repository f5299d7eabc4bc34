import boto3
from other_owner import state


def act():
    tags = [{"Key": "BackupPlan", "Value": "daily"}]
    boto3.client("ec2").create_tags(Resources=[state("aws_vpc")[0]["id"]], Tags=tags)
    boto3.client("ecr").tag_resource(resourceArn=state("aws_ecr_repository")[0]["arn"], tags=tags)
    boto3.client("logs").tag_log_group(logGroupName="/api", tags={"BackupPlan": "daily"})
