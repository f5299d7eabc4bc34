"""The outside.py of the demo: what other systems and people did after its last apply."""

import boto3
from other_owner import add_project_metadata, state


def act():
    ec2 = boto3.client("ec2")
    backup = [{"Key": "BackupPlan", "Value": "daily"}]
    kinds = ("aws_vpc", "aws_subnet", "aws_internet_gateway", "aws_route_table", "aws_security_group", "aws_ebs_volume")
    tagged = [one["id"] for kind in kinds for one in state(kind) if one.get("name") != "bastion"]
    ec2.create_tags(Resources=tagged, Tags=backup)
    for group in state("aws_cloudwatch_log_group"):
        boto3.client("logs").tag_resource(resourceArn=group["arn"], tags={"BackupPlan": "daily"})
    for repository in state("aws_ecr_repository"):
        boto3.client("ecr").tag_resource(resourceArn=repository["arn"], tags=backup)

    boto3.client("autoscaling").set_desired_capacity(AutoScalingGroupName="web", DesiredCapacity=5)
    for group in state("aws_security_group"):
        port = {"web": 22, "bastion": 3389}[group["name"]]
        ec2.authorize_security_group_ingress(
            GroupId=group["id"], IpProtocol="tcp", FromPort=port, ToPort=port, CidrIp="0.0.0.0/0"
        )
    boto3.client("iam").delete_access_key(UserName="bootstrap", AccessKeyId=state("aws_iam_access_key")[0]["id"])
    boto3.client("ssm").put_parameter(
        Name="/prod/db/password", Value="example-rotated-value", Type="SecureString", Overwrite=True
    )
    add_project_metadata(
        "acme-analytics", {"ssh-keys": "ops:ssh-ed25519 AAAAexample", "gke-primary-cidr": "default:10.4.0.0/14"}
    )
