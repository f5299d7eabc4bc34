"""Moves and keys on refactorings that are harder than the recorded case, judged by the binary's next plan."""

import json

import pytest

from tests.live.stage import Stage

pytestmark = pytest.mark.live

NETWORK = """\
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Team = "TEAM" }
}

resource "aws_subnet" "private" {
  count      = 2
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet("10.0.0.0/16", 8, count.index)
}

resource "aws_route_table" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route_table_association" "private" {
  count          = 2
  subnet_id      = aws_subnet.private[count.index].id
  route_table_id = aws_route_table.main.id
}

output "vpc" {
  value = aws_vpc.main.id
}
"""
QUEUE = """\
variable "name" {}

resource "random_id" "suffix" {
  byte_length = 4
}

resource "random_password" "token" {
  length = 20
}

resource "aws_sns_topic" "this" {
  name = "${var.name}-${random_id.suffix.hex}"
}
"""
LOGS = 'variable "name" {}\n\nresource "aws_cloudwatch_log_group" "NAME" {\n  name = var.name\n}\n'
COMMON = """\
provider "aws" {
  region = "us-east-1"
}

module "web" {
  source = "./logs"
  name   = "/web"
}

module "api" {
  source = "./logs"
  name   = "/api"
}

resource "aws_ssm_parameter" "both" {
  name           = "/both"
  type           = "String"
  insecure_value = "${aws_iam_user.USER.unique_id} VPC"
}

resource "aws_iam_user" "USER" {
  name = "ci"
}
"""
BEFORE = """
module "queue" {
  source = "./queue"
  count  = 2
  name   = ["orders", "refunds"][count.index]
}
"""
AFTER = """
module "queue" {
  source   = "./queue"
  for_each = toset(["orders", "refunds"])
  name     = each.key
}

module "platform" {
  source = "./platform"
}

output "vpc" {
  value = module.platform.vpc
}

moved {
  from = aws_iam_user.first
  to   = aws_iam_user.second
}
"""
PLATFORM = 'module "network" {\n  source = "../network"\n}\n\noutput "vpc" {\n  value = module.network.vpc\n}\n'
MOVES = {
    "applied/main.tf": COMMON.replace("USER", "first").replace("VPC", "${aws_vpc.main.id}")
    + BEFORE
    + NETWORK.replace("TEAM", "web"),
    "applied/logs/main.tf": LOGS.replace("NAME", "old"),
    "main.tf": COMMON.replace("USER", "third").replace("VPC", "${module.platform.vpc}") + AFTER,
    "logs/main.tf": LOGS.replace("NAME", "this"),
    "queue/main.tf": QUEUE,
    "platform/main.tf": PLATFORM,
    "network/main.tf": NETWORK.replace("TEAM", "platform"),
}

TEAMS = """\
variable "teams" {
  type = list(object({ name = string, size = number }))
}

variable "enabled" {
  default = true
}

resource "random_pet" "team" {
  count  = var.enabled ? length(var.teams) : 0
  prefix = "team-${element(var.teams, count.index).name}"
  length = var.teams[count.index]["size"]
}

resource "terraform_data" "follower" {
  count            = length(random_pet.team)
  triggers_replace = [element(random_pet.team[*].id, count.index), random_pet.team[count.index].id]
}

resource "terraform_data" "first" {
  input      = "random_pet.team[0] is ${random_pet.team.0.prefix}, of ${length(random_pet.team)}"
  depends_on = [random_pet.team[0]]
}

output "names" {
  value = concat(random_pet.team.*.prefix, [for pet in random_pet.team : pet.prefix])
}
"""
KEYED = """\
locals {
  hosts = HOSTS
  teams = [for name in local.hosts : { name = name, size = 2 }]
}

module "teams" {
  source = "./teams"
  teams  = TEAMS
}

module "steady" {
  source = "./teams"
  teams  = [{ name = "z", size = 1 }, { name = "y", size = 1 }]
}

module "host" {
  source = "./host"
  count  = length(local.hosts)
  name   = local.hosts[count.index]
}

output "names" {
  value = [module.teams.names, module.steady.names, module.host[*].name, module.host[1].name, local.last]
}
"""
HOST = """\
variable "name" {}

resource "random_pet" "this" {
  prefix = var.name
}

resource "random_id" "this" {
  byte_length = 2
}

output "name" {
  value = random_pet.this.prefix
}
"""
GENERATED = {
    "locals": {"last": "${random_pet.json[length(local.hosts) - 1].prefix}"},
    "resource": {"random_pet": {"json": {"count": "${length(local.hosts)}", "prefix": "${local.hosts[count.index]}"}}},
}


def keyed(*names):
    teams = ", ".join(f'{{ name = "{name}", size = 2 }}' for name in names)
    return KEYED.replace("HOSTS", json.dumps(names)).replace("TEAMS", f"[{teams}]")


KEYS = {
    "applied/main.tf": keyed("web", "legacy", "db", "api"),
    "main.tf": keyed("web", "db", "api"),
    "generated.tf.json": json.dumps(GENERATED, indent=2),
    "teams/main.tf": TEAMS,
    "host/main.tf": HOST,
}


def write_verified(stage, *marks):
    said = stage.attempt("tfsift", "patch", stage.saved_plan, *marks, "--verify", "--write").stderr
    print(said, stage.run("git", "diff"))
    assert "Patch verified" in said
    assert stage.unformatted() == set()


def test_moves_into_nested_modules_and_between_instances():
    with Stage(MOVES) as stage:
        write_verified(stage, "--moves")
        assert stage.changes().keys() == {"module.platform.module.network.aws_vpc.main"}
        assert (stage.root / "logs/moved.tf").read_text().count("moved {") == 1
        assert (stage.root / "moved.tf").read_text().count("moved {") == 7


@pytest.mark.parametrize("binary", ["terraform", "tofu"])
def test_keys_destroy_only_what_left_and_keep_every_order(binary):
    with Stage(KEYS, binary) as stage:
        outputs = stage.plan()["planned_values"]["outputs"]["names"]["value"]
        shifted = ["module.teams.random_pet.team[1]", "random_pet.json[2]", "module.host[1].random_pet.this"]
        write_verified(stage, *(word for address in shifted for word in ("--split", address, "prefix")))
        assert stage.plan()["planned_values"]["outputs"]["names"]["value"] == outputs
        assert stage.changes() == {
            "module.host[1].random_id.this": "delete",
            "module.host[1].random_pet.this": "delete",
            "module.teams.random_pet.team[1]": "delete",
            "module.teams.terraform_data.first": ["input", "output"],
            "module.teams.terraform_data.follower[1]": "delete",
            "random_pet.json[1]": "delete",
        }
