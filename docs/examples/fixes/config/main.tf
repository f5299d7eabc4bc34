provider "aws" {
  region = "us-east-1"
}

variable "retention" {
  type = map(number)
}

resource "aws_cloudwatch_log_group" "service" {
  for_each = var.retention

  name              = "/service/${each.key}"
  retention_in_days = each.value
}

resource "aws_ecr_repository" "images" {
  name = "images"
}
