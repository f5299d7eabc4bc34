"""Changes made outside Terraform that the plan does nothing about."""
