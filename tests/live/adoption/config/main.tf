provider "aws" {}

variable "env" { default = "prod" }
variable "days" { default = 30 }
variable "weeks" { type = number }
variable "from_json" { type = number }
variable "overrides" { type = map(number) }
variable "maybe" { default = null }
variable "size" { type = string }
variable "ports" { type = list(object({ port = number, cidrs = list(string) })) }

variable "groups" {
  type = map(object({ days = optional(number, 14), tags = optional(map(string), {}) }))
}

locals {
  own      = 7
  shared   = 7
  tags     = { Team = "platform" }
  offices  = ["10.1.0.0/24"]
  yaml     = yamldecode(file("${path.module}/settings.yaml"))
  json     = jsondecode(file("${path.module}/settings.json"))
  services = { for one in [{ name = "a", days = 1 }, { name = "b", days = 1 }] : one.name => one }
}

module "app" {
  source   = "./modules/app"
  for_each = { api = { days = 30 }, web = { days = 30 } }

  name = each.key
  days = each.value.days
}

module "jobs" {
  source = "git::https://git.example.com/group.git?ref=v1.0.0"

  name = "jobs"
}
