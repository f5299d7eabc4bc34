"""Evaluates a Terragrunt unit from its files alone, so that any revision of it can be read."""
