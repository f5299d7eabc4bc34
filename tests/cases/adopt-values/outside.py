import boto3
from other_owner import state

logs = boto3.client("logs")
DAYS = {"/literal": 90, "/absent": 60, "/debug": 3, "/service/worker": 400, "/service/defaulted": 180}


def act():
    for name, days in DAYS.items():
        logs.put_retention_policy(logGroupName=name, retentionInDays=days)
    logs.tag_log_group(logGroupName="/service/defaulted", tags={"Owner": "payments"})
    boto3.client("ec2").authorize_security_group_ingress(
        GroupId=state("aws_security_group")[0]["id"], IpProtocol="tcp", FromPort=9187, ToPort=9187, CidrIp="10.9.0.0/24"
    )
    boto3.client("ssm").put_parameter(
        Name="/app/token", Value="rotated-secret-c4a9", Type="SecureString", Overwrite=True
    )
