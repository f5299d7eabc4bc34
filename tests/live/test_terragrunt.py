"""One unit under the real Terragrunt. `terraform_data` needs no provider and no mock."""

import os
import queue
import subprocess

import pytest

from tests.builders import here
from tests.evidence.repositories import Repository
from tests.live.tools import BINARIES, TOOLS, install
from tfsift import Project, Review, Status, TfsiftError
from tfsift.workspace.watching import Planning, Watcher

pytestmark = pytest.mark.live
APP = "live/app/terragrunt.hcl"
MODULE = """variable "size" {}
variable "peer" { type = any }
resource "terraform_data" "size" { input = var.size }
resource "terraform_data" "peer" { input = var.peer }
resource "terraform_data" "label" { input = local.label }
resource "terraform_data" "fixed" { input = "one" }
"""
ROOT = """remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/state.tfstate" }
}
terraform {
  before_hook "count" {
    commands = ["init", "plan", "show", "state", "get"]
    execute  = ["sh", "-c", "echo noise; echo ran >> ${get_repo_root()}/../hooks"]
  }
}
generate "label" {
  path      = "label.tf"
  if_exists = "overwrite"
  contents  = <<-EOT
    locals {
      label = "first-${run_cmd("--terragrunt-quiet", "echo", "x")}"
    }
  EOT
}
"""
UNIT = """include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "SOURCE"
}
dependency "db" {
  config_path  = "../db"
  mock_outputs = { host = "made-up" }
}
inputs = {
  size = 30
  peer = { host = dependency.db.outputs.host, port = 1 }
}
"""


@pytest.fixture(params=BINARIES)
def repository(request, tmp_path, monkeypatch):
    install()
    (tmp_path / "cli.tfrc").write_text("")
    settings = {
        "TG_TF_PATH": request.param,
        "TF_CLI_CONFIG_FILE": str(tmp_path / "cli.tfrc"),
        "CHECKPOINT_DISABLE": "1",
    }
    for name, value in (settings | {"PATH": f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    files = {"modules/app/main.tf": MODULE, "root.hcl": ROOT, "live/db/terragrunt.hcl": "", "live/db/main.tf": ""}
    unit = UNIT.replace("SOURCE", "../../modules//app")
    return Repository(tmp_path, files | {APP: unit, ".gitignore": ".terra*\n*.tfstate*\n.tfsift/\n"})


def terragrunt(repository, *words):
    command = ["terragrunt", "run", "--non-interactive", "--", *words]
    subprocess.run(command, cwd=repository.folder / "live/app", check=True, capture_output=True)


def change(repository, name, old, new):
    repository.write({name: (repository.folder / name).read_text().replace(old, new)})


def since_base(project, review):
    rows = project.compare(review, "main").changes
    return {row.address.removeprefix("terraform_data."): row.since_base for row in rows}


def test_a_proof_and_a_base_run_no_hook(repository, tmp_path):
    terragrunt(repository, "apply", "-auto-approve")
    change(repository, APP, "30", "40")
    repository.commit({})
    repository.git("switch", "-qc", "branch")
    change(repository, APP, "port = 1", "port = 2")
    change(repository, "root.hcl", "first", "second")
    project = Project(repository.folder / "live/app")
    review = project.review()
    assert any("../db has no outputs" in warning for warning in review.context.plan.warnings)
    hooks, state = (tmp_path / "hooks").read_text(), (project.root / "state.tfstate").read_bytes()
    assert since_base(project, review) == {"size": "standing", "peer": "introduced", "label": "introduced"}
    patch = review.patch([here("terraform_data.size", "input")])
    result = project.verify(review, patch)
    assert result.status is Status.VERIFIED, result.summary
    assert ((tmp_path / "hooks").read_text(), (project.root / "state.tfstate").read_bytes()) == (hooks, state)
    project.write(review, patch)
    terragrunt(repository, "plan", f"-out={tmp_path / 'saved'}")
    addresses = {row.address for row in project.review(tmp_path / "saved").changes}
    assert addresses == {"terraform_data.peer", "terraform_data.label"}
    project.undo()
    assert (repository.folder / "modules/app/main.tf").read_text() == MODULE


def test_a_remote_source_is_compared_with_its_earlier_version_and_overridden(repository, tmp_path):
    (tmp_path / "remote").mkdir()
    remote = Repository(tmp_path / "remote", {"app/main.tf": MODULE}, {"app/main.tf": MODULE.replace("one", "two")})
    change(repository, APP, "../../modules//app", f"git::file://{remote.folder}//app?ref={remote.commits[0]}")
    terragrunt(repository, "apply", "-auto-approve")
    change(repository, APP, "size = 30", "size = 40")
    repository.commit({})
    repository.git("switch", "-qc", "branch")
    change(repository, APP, *remote.commits)
    project = Project(repository.folder / "live/app")
    review = project.review()
    assert since_base(project, review) == {"size": "standing", "fixed": "introduced"}
    patch = review.patch([here("terraform_data.size", "input")])
    result = project.verify(review, patch)
    assert result.status is Status.VERIFIED, result.summary
    project.write(review, patch)
    assert {row.address for row in project.review().changes} == {"terraform_data.fixed"}


def test_watch_follows_an_include_and_names_its_error(repository):
    events = queue.Queue()

    def result():
        while isinstance(event := events.get(timeout=120), Planning):
            pass
        return event

    watcher = Watcher(Project(repository.folder / "live/app"), events.put)
    watcher.start()
    try:
        assert isinstance(result(), Review)
        repository.write({"root.hcl": ROOT + "inputs = { a = local.missing }\n"})
        error = result()
        assert isinstance(error, TfsiftError)
        assert "root.hcl" in error.cause
    finally:
        watcher.stop()
