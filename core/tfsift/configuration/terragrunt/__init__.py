"""A Terragrunt unit, worked out from its files alone, so that any revision of it can be."""
