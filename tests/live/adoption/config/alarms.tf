resource "aws_sns_topic" "alerts" {
  for_each = toset(["mail", "chat", "pager"])

  name = each.key
}

locals {
  notified = [aws_sns_topic.alerts["mail"].arn, aws_sns_topic.alerts["chat"].arn]
}

resource "aws_cloudwatch_metric_alarm" "added" {
  for_each = toset(["a", "b"])

  alarm_name          = "added-${each.key}"
  comparison_operator = "GreaterThanThreshold"
  evaluation_periods  = 1
  metric_name         = "Errors"
  namespace           = "App"
  period              = 60
  statistic           = "Sum"
  threshold           = 1
  alarm_actions       = local.notified
}

resource "aws_cloudwatch_metric_alarm" "gone" {
  for_each = toset(["a", "b"])

  alarm_name          = "gone-${each.key}"
  comparison_operator = "GreaterThanThreshold"
  evaluation_periods  = 1
  metric_name         = "Errors"
  namespace           = "App"
  period              = 60
  statistic           = "Sum"
  threshold           = 1
  alarm_actions       = local.notified
}

resource "aws_cloudwatch_metric_alarm" "swapped" {
  alarm_name          = "swapped"
  comparison_operator = "GreaterThanThreshold"
  evaluation_periods  = 1
  metric_name         = "Errors"
  namespace           = "App"
  period              = 60
  statistic           = "Sum"
  threshold           = 1
  alarm_actions       = local.notified
}
