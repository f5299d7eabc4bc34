variable "name" {}
variable "days" {}
variable "audit_days" { default = 365 }

module "main" {
  source = "./inner"

  name = var.name
  days = var.days
}

module "audit" {
  source = "./inner"

  name = "${var.name}-audit"
  days = var.audit_days
}
