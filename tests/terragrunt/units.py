"""A repository with one module and a unit, `live/app`."""

from tests.builders import resource

APP = "live/app/terragrunt.hcl"
INCLUDE = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
SOURCE = 'terraform {\n  source = "../../modules//queue"\n}\n'
MODULE = 'variable "n" {\n  default = 1\n}\n\nresource "acme_queue" "this" {\n  size = var.n\n}\n'
FILES = {"modules/queue/main.tf": MODULE, "root.hcl": "", ".gitignore": ".terragrunt-cache/\n"}
EDITED = resource("acme_queue.this", {"size": "30"}, {"size": "90"})
DRIFTED = resource("acme_queue.this", {"size": "30"}, {"size": "90"}, state={"size": "90"})


def given(**values):
    return {"root": "live/app", "variables": {name: {"value": value} for name, value in values.items()}}


def generate(contents, name="provider", opener="<<-EOT"):
    return f'generate "{name}" {{\n  path     = "{name}.tf"\n  contents = {opener}\n{contents}  EOT\n}}\n'


def edits(repository, patch):
    return {file.path.relative_to(repository.folder).as_posix(): file.new.decode() for file in patch.files}
