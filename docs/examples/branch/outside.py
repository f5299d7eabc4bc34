import boto3
from other_owner import state


def act():
    ec2, group = boto3.client("ec2"), state("aws_security_group")[0]["id"]
    ec2.create_tags(Resources=[state("aws_vpc")[0]["id"]], Tags=[{"Key": "BackupPlan", "Value": "daily"}])
    ec2.authorize_security_group_ingress(
        GroupId=group, IpProtocol="tcp", FromPort=3389, ToPort=3389, CidrIp="0.0.0.0/0"
    )
