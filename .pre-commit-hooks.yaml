# Each takes every root of the repository. For one, give `args: [-C, envs/prod]`.
- id: tfsift-audit
  name: audit Terraform ignores
  description: Finds ignores that do nothing or too much. It reads only the source, with the modules that are downloaded.
  entry: tfsift audit --no-plan
  args: [--all]
  language: python
  files: (\.(tf|tofu)(\.json)?|\.hcl|\.tfsift\.toml)$
  pass_filenames: false
- id: tfsift-check
  name: check the Terraform plan
  description: Fails on a plan that destroys something or has a danger. It plans, so it waits for a push.
  entry: tfsift check --brief --fail-on destroy,danger
  args: [--all]
  language: python
  files: (\.(tf|tofu|tfvars)(\.json)?|\.hcl|\.tfsift\.toml)$
  pass_filenames: false
  stages: [pre-push]
