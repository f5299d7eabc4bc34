import boto3


def act():
    iam = boto3.client("iam")
    iam.create_user(UserName="on-call")
    iam.add_user_to_group(GroupName="ops", UserName="on-call")
