variable "name" {}
variable "days" { default = 14 }
variable "tags" { default = { Managed = "terraform" } }

resource "aws_cloudwatch_log_group" "this" {
  name              = var.name
  retention_in_days = var.days
  tags              = var.tags
}
