"""HCP Terraform and Terraform Enterprise: their runs, their tokens, and plans that run there."""
