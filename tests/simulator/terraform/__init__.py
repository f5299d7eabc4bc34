"""A small Terraform for the offline scenarios. It shares no code with tfsift."""
