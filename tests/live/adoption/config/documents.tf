resource "aws_iam_policy" "encoded" {
  name = "encoded"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["logs:PutLogEvents", "logs:CreateLogStream"] # to write
      Resource = aws_cloudwatch_log_group.literal.arn
    }]
  })
}

resource "aws_iam_policy" "heredoc" {
  name   = "heredoc"
  policy = <<-JSON
    {
      "Version": "2012-10-17",
      "Statement": [
        {"Effect": "Allow", "Action": ["logs:PutLogEvents", "logs:CreateLogStream"], "Resource": "${aws_cloudwatch_log_group.literal.arn}"}
      ]
    }
  JSON
}

resource "aws_iam_policy" "template" {
  name   = "template"
  policy = templatefile("${path.module}/templates/policy.tftpl", { group = aws_cloudwatch_log_group.literal.arn })
}

resource "aws_ssm_parameter" "secret" {
  name  = "secret"
  type  = "SecureString"
  value = "first-secret-7d1f"
}
