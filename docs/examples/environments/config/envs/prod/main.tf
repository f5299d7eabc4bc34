provider "aws" {
  region = "us-east-1"
}

module "app" {
  source = "../../modules/app"

  name      = "prod"
  retention = 30
}
