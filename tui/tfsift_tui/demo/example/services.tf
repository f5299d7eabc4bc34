module "api" {
  source = "./modules/service"

  name          = "api"
  log_retention = 90
}

module "worker" {
  source = "./modules/service"

  name = "worker"
}

resource "aws_ebs_volume" "uploads" {
  availability_zone = var.zones[0]
  size              = 100
  encrypted         = true
}

resource "aws_ssm_parameter" "db_password" {
  name  = "/prod/db/password"
  type  = "SecureString"
  value = var.db_password
}

resource "aws_sqs_queue" "mail" {
  name = "mail"
}
