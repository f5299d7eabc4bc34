resource "aws_vpc" "main" {
  tags = { App = "shop" }
}

resource "aws_autoscaling_group" "web" {
  name             = "web"
  desired_capacity = 6
  min_size         = 1
  max_size         = 20
}

resource "acme_cache" "main" {
  name  = "shop"
  peers = ["eu-1"]
}
