provider "aws" {
  region = "us-east-1"
}

variable "retention" {
  type = number
}

resource "aws_cloudwatch_log_group" "service" {
  for_each = toset(["api", "mail", "worker"])

  name              = "/service/${each.key}"
  retention_in_days = var.retention
}

resource "aws_cloudwatch_log_group" "audit" {
  name              = "/audit"
  retention_in_days = 731
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_security_group" "bastion" {
  name   = "bastion"
  vpc_id = aws_vpc.main.id
}

resource "aws_iam_role" "ci" {
  name = "ci"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::999988887777:root" } }]
  })
}
