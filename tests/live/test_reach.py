"""Patches that reach other roots and workspaces, proved by real plans of each."""

import json

import pytest

from tests.live.stage import Stage

pytestmark = pytest.mark.live

SERVICE = """\
variable "env" {}
variable "topics" {}
variable "retention" {}

resource "aws_sns_topic" "this" {
  count = length(var.topics)
  name  = "${var.env}-${var.topics[count.index]}"
}

resource "aws_iam_user" "NAME" {
  name = "${var.env}-deploy"
}

resource "aws_cloudwatch_log_group" "app" {
  name              = "/${var.env}/app"
  retention_in_days = var.retention
}
"""
CALLER = """\
provider "aws" {
  region = "us-east-1"
}

variable "topics" {}
variable "retention" {}

module "service" {
  source    = "../modules/service"
  env       = %s
  topics    = var.topics
  retention = var.retention
}
"""
OUTSIDE = """\
import boto3

logs = boto3.client("logs")


def act():
    for env in "dev", "prod", "tools":
        logs.tag_log_group(logGroupName=f"/{env}/app", tags={"BackupPlan": "daily"})
    logs.put_retention_policy(logGroupName="/dev/app", retentionInDays=90)
"""


def values(*topics):
    return f"topics    = {json.dumps(topics)}\nretention = 30\n"


def applied(log):
    """What an apply did to each object, less the moves."""
    events = map(json.loads, log.splitlines())
    changes = (event["change"] for event in events if event["type"] == "planned_change")
    return {change["resource"]["addr"]: change["action"] for change in changes if change["action"] != "move"}


def in_workspace(stage, root, workspace, command, *words):
    if workspace != "default":
        words = (f"-var-file={workspace}.tfvars", *words)
    return stage.run("env", f"TF_WORKSPACE={workspace}", stage.binary, command, *words, cwd=stage.root / root)


def test_moves_keys_adopts_and_suggestions_are_proved_in_two_roots_and_two_workspaces():
    files = {
        "case.toml": 'roots = ["shop", "tools"]',
        "outside.py": OUTSIDE,
        "modules/service/main.tf": SERVICE.replace("NAME", "ci"),
        "shop/main.tf": CALLER % "terraform.workspace",
        "shop/dev.tfvars": values("orders", "audit", "mail"),
        "shop/prod.tfvars": values("orders", "audit", "mail"),
        "tools/main.tf": CALLER % '"tools"',
        "tools/terraform.tfvars": values("builds", "alerts"),
    }
    states = [("shop", "prod"), ("shop", "dev"), ("tools", "default")]
    with Stage(files, apply=False) as stage:
        for root, workspace in states:
            if workspace != "default":
                stage.run(stage.binary, "workspace", "new", workspace, cwd=stage.root / root)
            in_workspace(stage, root, workspace, "apply", "-auto-approve")
        stage.outside("act")
        (stage.root / "modules/service/main.tf").write_text(SERVICE.replace("NAME", "deploy"))
        (stage.root / "shop/dev.tfvars").write_text(values("orders", "billing", "audit", "mail"))
        stage.commit("Rename the user, and add a topic in dev")
        keys = ["--split", "module.service.aws_sns_topic.this[1]", "name"]
        adopt = ["--adopt", "module.service.aws_cloudwatch_log_group.app", "retention_in_days"]
        marks = ["--moves", *keys, *adopt, "--suggested", "--verify", "--write"]
        said = stage.attempt("tfsift", "patch", "-C", "shop", *marks, "--", "-var-file=dev.tfvars").stderr
        assert all(text in said for text in ("Patch verified", "this root", "shop@prod", "tools")), said
        changes = {
            workspace: applied(in_workspace(stage, root, workspace, "apply", "-auto-approve", "-json"))
            for root, workspace in states
        }
    assert changes == {
        "dev": {'module.service.aws_sns_topic.this["billing"]': "create"},
        "prod": {},
        "default": {"module.service.aws_cloudwatch_log_group.app": "update"},
    }


STAMPED = """\
variable "names" {}
variable "stamp" {}

resource "terraform_data" "item" {
  count            = length(var.names)
  triggers_replace = var.names[count.index]
}

resource "terraform_data" "stamp" {
  input = var.stamp == "" ? timestamp() : var.stamp
}
"""


def test_a_mark_that_swallows_another_workspaces_edit_leaves_the_rest_proved():
    def settings(names, stamp):
        return f"names = {json.dumps(list(names))}\nstamp = {json.dumps(stamp)}\n"

    files = {"main.tf": STAMPED, "dev.tfvars": settings("abc", ""), "prod.tfvars": settings("abc", "v1")}
    with Stage(files, apply=False) as stage:
        for workspace in ("prod", "dev"):
            stage.run(stage.binary, "workspace", "new", workspace)
            in_workspace(stage, ".", workspace, "apply", "-auto-approve")
        (stage.root / "dev.tfvars").write_text(settings("ac", ""))
        (stage.root / "prod.tfvars").write_text(settings("abc", "v2"))
        stage.commit("Drop b in dev, and release v2 to prod")
        marks = [
            "--split",
            "terraform_data.item[1]",
            "triggers_replace",
            "--ignore-here",
            "terraform_data.stamp",
            "input",
        ]
        words, files = ["tfsift", "patch", *marks, "--verify", "--write"], ["--", "-var-file=dev.tfvars"]
        said = stage.attempt(*words, *files, ok=(3,)).stderr
        assert all(text in said for text in ("ok     split", "FAILED ignore-here", "--only-proved")), said
        assert stage.run("git", "status", "--porcelain") == ""
        said = stage.attempt(*words, "--only-proved", *files).stderr
        assert all(text in said for text in ("Left out: ignore-here", "Patch verified")), said
        prod = in_workspace(stage, ".", "prod", "plan", "-no-color")
        assert all(text in prod for text in ('"v2"', "has moved to", "0 to destroy")), prod


def test_keys_do_not_rest_on_a_default_that_another_workspace_overrides():
    source = STAMPED.partition('resource "terraform_data" "stamp"')[0].replace('variable "stamp" {}', "")
    source = source.replace('"names" {}', '"names" {\n  type    = list(string)\n  default = ["a", "b", "c"]\n}')
    with Stage({"main.tf": source}, apply=False) as stage:
        stage.run(stage.binary, "apply", "-auto-approve")
        stage.run(stage.binary, "workspace", "new", "prod")
        stage.run(stage.binary, "apply", "-auto-approve", '-var=names=["a", "x"]')
        (stage.root / "main.tf").write_text(source.replace('"b", ', ""))
        keys = ["--split", "terraform_data.item[1]", "triggers_replace", "--verify"]
        said = stage.attempt("env", "TF_WORKSPACE=default", "tfsift", "patch", *keys, ok=(4,)).stderr
        assert all(text in said for text in ("No file sets var.names", 'workspace = "prod"')), said
