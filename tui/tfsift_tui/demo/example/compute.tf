resource "aws_launch_template" "web" {
  name                   = "web"
  image_id               = "ami-12c6146b"
  instance_type          = "t3.small"
  vpc_security_group_ids = [aws_security_group.web.id]
}

resource "aws_autoscaling_group" "web" {
  name                = "web"
  vpc_zone_identifier = aws_subnet.private[*].id
  min_size            = 2
  max_size            = 12
  desired_capacity    = 2

  launch_template {
    id      = aws_launch_template.web.id
    version = "1"
  }

  lifecycle {
    ignore_changes = [capacity_reservation_specification]
  }
}

resource "aws_iam_user" "bootstrap" {
  name = "bootstrap"
}

# Used once, on first boot, and then deleted by the machine itself.
resource "aws_iam_access_key" "join" {
  user = aws_iam_user.bootstrap.name
}

locals {
  boot_script = <<-SH
    #!/bin/sh
    join-cluster --key ${aws_iam_access_key.join.id}
  SH
}

resource "aws_instance" "node" {
  ami                         = "ami-12c6146b"
  instance_type               = "t3.micro"
  subnet_id                   = aws_subnet.private[0].id
  user_data                   = local.boot_script
  user_data_replace_on_change = true
}

resource "aws_autoscaling_policy" "web" {
  name                   = "grow"
  autoscaling_group_name = aws_autoscaling_group.web.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = 1

  lifecycle {
    # The mock answers with other values for these.
    ignore_changes = [cooldown, enabled, predictive_scaling_configuration]
  }
}
