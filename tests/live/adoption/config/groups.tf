resource "aws_cloudwatch_log_group" "literal" {
  name              = "literal"
  retention_in_days = 30 # a month
}

resource "aws_cloudwatch_log_group" "absent" {
  name = "absent"
}

resource "aws_cloudwatch_log_group" "own" {
  name              = "own"
  retention_in_days = local.own
}

resource "aws_cloudwatch_log_group" "shared" {
  name              = "shared"
  retention_in_days = local.shared
}

resource "aws_cloudwatch_log_group" "sharing" {
  name              = "sharing"
  retention_in_days = local.shared
}

resource "aws_cloudwatch_log_group" "default" {
  name              = "default"
  retention_in_days = var.days
}

resource "aws_cloudwatch_log_group" "weeks" {
  name              = "weeks"
  retention_in_days = var.weeks * 7
}

resource "aws_cloudwatch_log_group" "tfvars_json" {
  name              = "tfvars_json"
  retention_in_days = var.from_json
}

resource "aws_cloudwatch_log_group" "lookup" {
  name              = "lookup"
  retention_in_days = lookup(var.overrides, "lookup", 14)
}

resource "aws_cloudwatch_log_group" "try" {
  name              = "try"
  retention_in_days = try(local.yaml.groups["try"].days, 14)
}

resource "aws_cloudwatch_log_group" "coalesce" {
  name              = "coalesce"
  retention_in_days = coalesce(var.maybe, 14)
}

resource "aws_cloudwatch_log_group" "conditional" {
  name              = "conditional"
  retention_in_days = var.env == "prod" ? 90 : 7
}

resource "aws_cloudwatch_log_group" "yaml" {
  name              = "yaml"
  retention_in_days = local.yaml.groups.yaml.days
}

resource "aws_cloudwatch_log_group" "json" {
  name              = "json"
  retention_in_days = local.json.days
}

resource "aws_cloudwatch_log_group" "typed" {
  for_each = var.groups

  name              = "typed-${each.key}"
  retention_in_days = each.value.days
  tags              = merge(local.tags, each.value.tags)
}

resource "aws_cloudwatch_log_group" "looped" {
  for_each = local.services

  name              = "looped-${each.key}"
  retention_in_days = each.value.days
}

resource "aws_cloudwatch_log_group" "counted" {
  count = 2

  name              = "counted-${count.index}"
  retention_in_days = 30
}

resource "aws_cloudwatch_log_group" "tagged" {
  name = "tagged"
  tags = merge(local.tags, { Size = "${var.size}.large", Old = "yes" })
}

resource "aws_cloudwatch_log_group" "common" {
  name = "common"
  tags = local.tags
}

resource "aws_cloudwatch_log_group" "untagged" {
  name = "untagged"
  tags = local.tags
}

resource "aws_cloudwatch_log_group" "merged" {
  for_each = toset(["a", "b"])

  name = "merged-${each.key}"
  tags = merge(local.tags, { Name = each.key })
}

resource "aws_cloudwatch_log_group" "extended" {
  for_each = toset(["a", "b"])

  name = "extended-${each.key}"
  tags = merge(local.tags, { Name = each.key })
}
