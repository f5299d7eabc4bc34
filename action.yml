name: tfsift
description: Review a Terraform or OpenTofu plan, and keep the report in one comment or one issue.

inputs:
  directory:
    description: The root module; with `all`, the folder that holds them.
    default: .
  all:
    description: Review every root module and Terragrunt unit under `directory`.
    default: "false"
  init:
    description: Run `init` first. If it fails, the comment says so.
    default: "false"
  plan:
    description: A saved plan or its JSON, from the top of the workspace. With none, tfsift plans.
    default: ""
  base:
    description: The revision or plan to compare with, or `none`. The default is the pull request's base branch.
    default: ""
  fail-on:
    description: >-
      The kinds of change that fail the step, or `none`. The default is `destroy,danger` with a base,
      and `destroy,danger,real,unsure,unplanned` without.
    default: ""
  comment:
    description: In a pull request, keep one comment up to date.
    default: "true"
  issue:
    description: Outside a pull request or a merge queue, keep one issue open while the check fails.
    default: "false"
  label:
    description: Tells this check's comment or issue from others of the same root. The default is its workspace.
    default: ""
  arguments:
    description: More arguments for `tfsift check`, with spaces or line ends between them. No shell reads them.
    default: ""
  token:
    description: The token for the comment, the issue and the history. Terraform does not get it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if the check passes, 2 if it fails, and 1 on an error.
    value: ${{ steps.check.outputs.exit-code }}
  add:
    description: The number of resources to add.
    value: ${{ steps.check.outputs.add }}
  change:
    description: The number of resources to change.
    value: ${{ steps.check.outputs.change }}
  destroy:
    description: The number of resources to destroy.
    value: ${{ steps.check.outputs.destroy }}
  real:
    description: The number of planned changes that are real.
    value: ${{ steps.check.outputs.real }}
  unsure:
    description: The number of planned changes that are unsure.
    value: ${{ steps.check.outputs.unsure }}
  noise:
    description: The number of planned changes that are noise.
    value: ${{ steps.check.outputs.noise }}
  dangers:
    description: The number of dangers that are not accepted.
    value: ${{ steps.check.outputs.dangers }}
  reports:
    description: The folder with report.md and report.json.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/ci/action.sh"
      env:
        TFSIFT_TOKEN: ${{ inputs.token }}
        TFSIFT_DIRECTORY: ${{ inputs.directory }}
        TFSIFT_ALL: ${{ inputs.all }}
        TFSIFT_INIT: ${{ inputs.init }}
        TFSIFT_PLAN: ${{ inputs.plan }}
        TFSIFT_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        TFSIFT_FAIL_ON: ${{ inputs.fail-on }}
        TFSIFT_COMMENT: ${{ inputs.comment }}
        TFSIFT_ISSUE: ${{ inputs.issue }}
        TFSIFT_LABEL: ${{ inputs.label }}
        TFSIFT_ARGUMENTS: ${{ inputs.arguments }}
        TFSIFT_REQUEST: ${{ github.event.pull_request.number || (github.event.issue.pull_request && github.event.issue.number) }}
