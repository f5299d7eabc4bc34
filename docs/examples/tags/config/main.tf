provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_ecr_repository" "images" {
  name = "images"
}

resource "aws_cloudwatch_log_group" "api" {
  name              = "/api"
  retention_in_days = 30
}
