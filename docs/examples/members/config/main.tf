provider "aws" {
  region = "us-east-1"
}

resource "aws_iam_group" "ops" {
  name = "ops"
}

resource "aws_iam_user" "deploy" {
  name = "deploy"
}

resource "aws_iam_group_membership" "ops" {
  name  = "ops"
  group = aws_iam_group.ops.name
  users = [aws_iam_user.deploy.name]
}
