"""The kinds of noise, each with the real edits that could hide at it or beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any


@dataclass(frozen=True)
class Edit:
    name: str
    slot: str
    change: Callable[[Any, Random], Any]
    """From the slot's old value to its new one."""
    path: str
    """Where the plan shows it."""


@dataclass(frozen=True)
class Noise:
    name: str
    provider: str
    edited_type: str
    block: str
    slots: dict[str, Any]
    outside: str
    """A Python statement that is run for each copy, whose name is `place`."""
    edits: tuple[Edit, ...]
    passes_unedited: bool = True
    """Whether `check --allow-noise` passes before any edit."""
    is_patched: bool = True
    """Whether `--suggested` must have a patch for it."""


def word(dice: Random) -> str:
    return f"{dice.choice(['billing', 'search', 'mobile', 'risk'])}{dice.randrange(10, 100)}"


def setting(key: str) -> Callable[[Any, Random], Any]:
    return lambda old, dice: old | {key: word(dice)}


def deleting(key: str) -> Callable[[Any, Random], Any]:
    return lambda old, _: {name: value for name, value in old.items() if name != key}


def one_of(*values: Any) -> Callable[[Any, Random], Any]:
    return lambda _, dice: dice.choice(values)


FOREIGN_TAG = Noise(
    "foreign-tag",
    "aws",
    "aws_cloudwatch_log_group",
    """\
resource "aws_cloudwatch_log_group" "PLACE" {
  name              = "PLACE"
  retention_in_days = @retention
  tags              = @tags
}
""",
    {"retention": 30, "tags": {"Team": "platform", "kubernetes.io/cluster/shop": "owned"}},
    'aws("logs").tag_log_group(logGroupName=place, tags={"BackupPlan": "daily", "kubernetes.io/cluster/ci": "shared"})',
    (
        Edit("set-it", "tags", setting("BackupPlan"), 'tags["BackupPlan"]'),
        Edit("other-tag", "tags", setting("Team"), 'tags["Team"]'),
        Edit("delete-its-like", "tags", deleting("kubernetes.io/cluster/shop"), 'tags["kubernetes.io/cluster/shop"]'),
        Edit("retention", "retention", one_of(14, 60, 90, 365), "retention_in_days"),
    ),
)

TIMESTAMP = Noise(
    "timestamp",
    "aws",
    "aws_cloudwatch_log_group",
    """\
resource "aws_cloudwatch_log_group" "PLACE" {
  name = "PLACE"
  tags = merge(@tags, { Deployed = "${@release}-${timestamp()}" })
}
""",
    {"release": "shop-eu", "tags": {"Team": "platform", "Tier": "web"}},
    "pass",
    (
        Edit("fixed-text", "release", lambda _, dice: word(dice), 'tags["Deployed"]'),
        Edit("shorter-text", "release", one_of("shop"), 'tags["Deployed"]'),
        Edit("other-tag", "tags", setting("Team"), 'tags["Team"]'),
        Edit("delete-tag", "tags", deleting("Tier"), 'tags["Tier"]'),
    ),
)

AUTOSCALED = Noise(
    "autoscaled",
    "aws",
    "aws_autoscaling_group",
    """\
resource "aws_launch_template" "PLACE" {
  name          = "PLACE"
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_autoscaling_group" "PLACE" {
  name                      = "PLACE"
  availability_zones        = ["us-east-1a"]
  min_size                  = 0
  max_size                  = @most
  desired_capacity          = @desired
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.PLACE.id
    version = "1"
  }

  lifecycle {
    ignore_changes = [capacity_reservation_specification]
  }
}

resource "aws_autoscaling_policy" "PLACE" {
  name                   = "PLACE"
  autoscaling_group_name = aws_autoscaling_group.PLACE.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = 1

  lifecycle {
    # The mock answers with other values for these.
    ignore_changes = [cooldown, enabled, predictive_scaling_configuration]
  }
}
""",
    {"desired": 1, "most": 9},
    'aws("autoscaling").set_desired_capacity(AutoScalingGroupName=place, DesiredCapacity=2)',
    (
        Edit("count", "desired", one_of(3, 4, 5), "desired_capacity"),
        Edit("bound", "most", one_of(6, 12, 20), "max_size"),
    ),
)

DEFERRED_POLICY = Noise(
    "deferred-policy",
    "aws",
    "aws_iam_policy",
    """\
resource "aws_sns_topic" "PLACE" {
  name = "PLACE"
}

data "aws_iam_policy_document" "PLACE" {
  statement {
    actions   = [@action]
    resources = [aws_sns_topic.PLACE.arn]
  }
}

resource "aws_iam_policy" "PLACE" {
  name   = "PLACE"
  policy = data.aws_iam_policy_document.PLACE.json
}
""",
    {"action": "sns:Publish"},
    'aws("sns").tag_resource(ResourceArn=f"arn:aws:sns:us-east-1:123456789012:{place}",'
    ' Tags=[{"Key": "CostCenter", "Value": "cc-4711"}])',
    (Edit("action", "action", one_of("sns:*", "sns:DeleteTopic", "sns:Subscribe"), "policy"),),
    passes_unedited=False,  # the policy is unknown until apply
)

PROJECT_METADATA = Noise(
    "project-metadata",
    "google",
    "google_compute_project_metadata",
    """\
resource "google_compute_project_metadata" "PLACE" {
  project  = "acme-PLACE"
  metadata = @entries
}
""",
    {"entries": {"team": "platform", "gke-backup-cidr": "default:10.8.0.0/14"}},
    'add_project_metadata(f"acme-{place}", {"gke-primary-cidr": "default:10.4.0.0/14"})',
    (
        Edit("set-it", "entries", setting("gke-primary-cidr"), 'metadata["gke-primary-cidr"]'),
        Edit("other-key", "entries", setting("team"), 'metadata["team"]'),
        Edit("delete-its-like", "entries", deleting("gke-backup-cidr"), 'metadata["gke-backup-cidr"]'),
    ),
)

QUANTITY = Noise(
    "quantity",
    "kubernetes",
    "kubernetes_limit_range_v1",
    """\
resource "kubernetes_limit_range_v1" "PLACE" {
  metadata {
    name = "PLACE"
  }

  spec {
    limit {
      type = "Container"
      min  = { cpu = @cpu, memory = @memory }
    }
  }
}
""",
    {"cpu": "0.5", "memory": "1024Mi"},
    "pass",
    (
        Edit("amount", "cpu", one_of("0.05", "0.55", "5"), 'spec[0].limit[0].min["cpu"]'),
        Edit("unit", "memory", one_of("1024M", "1G", "1024Ki"), 'spec[0].limit[0].min["memory"]'),
    ),
    is_patched=False,  # an ignore would swallow later edits
)

_LABEL = 'metadata[0].labels["{}"]'.format

KUBECTL = Noise(
    "kubectl",
    "kubernetes",
    "kubernetes_deployment_v1",
    """\
resource "kubernetes_deployment_v1" "PLACE" {
  wait_for_rollout = false

  metadata {
    name   = "PLACE"
    labels = @labels
  }

  spec {
    replicas = @replicas

    selector {
      match_labels = { app = "PLACE" }
    }

    template {
      metadata {
        labels = { app = "PLACE" }
      }

      spec {
        container {
          name  = "app"
          image = "registry.example.com/web:${@release}"
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "PLACE" {
  metadata {
    name = "PLACE"
  }

  spec {
    max_replicas = 9

    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "PLACE"
    }
  }
}
""",
    {"replicas": 2, "release": "1.0.0", "labels": {"team": "platform", "argocd.argoproj.io/secret-type": "none"}},
    'name = f"deployment/{place}"; kubectl("scale", name, "--replicas=5"); kubectl("rollout", "restart", name);'
    ' kubectl("label", name, "argocd.argoproj.io/instance=shop")',
    (
        Edit("count", "replicas", one_of(3, 4, 6), "spec[0].replicas"),
        Edit("image", "release", one_of("1.0.1", "2.0.0"), "spec[0].template[0].spec[0].container[0].image"),
        Edit("other-label", "labels", setting("team"), _LABEL("team")),
        Edit(
            "delete-its-like",
            "labels",
            deleting("argocd.argoproj.io/secret-type"),
            _LABEL("argocd.argoproj.io/secret-type"),
        ),
    ),
)

NOISES = (FOREIGN_TAG, TIMESTAMP, AUTOSCALED, DEFERRED_POLICY, PROJECT_METADATA, QUANTITY, KUBECTL)
