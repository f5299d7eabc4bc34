"""The real binary under a `cloud` block, against a mock of HCP Terraform's API."""

import io
import json
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.builders import write_files
from tests.hcp import hcp
from tests.live.stage import Stage

pytestmark = pytest.mark.live
STAMP = 'variable "size" {\n  default = 1\n}\n\nresource "terraform_data" "stamp" {\n  input = timestamp()\n}\n'
ORDERS = 'resource "terraform_data" "orders" {}\n'
PROVE = ("patch", "--verify", "--ignore-here", "terraform_data.stamp", "input")
GATE = ("check", "--base", "main", "--fail-on", "destroy")


@contextmanager
def workspace(mode, binary="terraform", block="cloud"):
    """The branch destroys `orders`. The mock has the state, and plans what is uploaded with the real binary."""
    with Stage({"main.tf": STAMP + ORDERS}, binary, apply=False) as stage, hcp(stage.scratch) as server:
        stage.deploy()
        state = stage.root / "terraform.tfstate"
        server.mode, server.state = mode, state.read_bytes()
        state.unlink()

        def plan(archive):
            folder = Path(tempfile.mkdtemp(dir=stage.scratch))
            with tarfile.open(fileobj=io.BytesIO(archive)) as uploaded:
                files = {"main.tf": uploaded.extractfile("main.tf").read(), "terraform.tfstate": server.state}
            write_files(folder, files)
            stage.run(binary, "plan", "-out=tfplan", cwd=folder)
            return json.loads(stage.run(binary, "show", "-json", "tfplan", cwd=folder))

        server.planner = plan
        stage.env |= server.env
        write_files(stage.root, {"cloud.tf": server.block.replace("cloud", block)})
        stage.commit("Use the server")
        stage.run("git", "switch", "-qc", "change")
        write_files(stage.root, {"main.tf": STAMP})
        stage.terraform("init")
        yield stage, server


@pytest.mark.parametrize("binary", ["terraform", "tofu"])
def test_every_remote_run_is_speculative(binary):
    with workspace("remote", binary) as (stage, server):
        assert "Patch verified" in stage.attempt("tfsift", *PROVE).stderr
        assert "From this branch" in stage.tfsift(*GATE, ok=(2,))
        assert "-out cannot be used" in stage.attempt("tfsift", "check", "--", "-out=tfplan", ok=(1,)).stderr
        assert [version["speculative"] for version in server.created("configuration-versions")] == [True] * 5
        assert not any(run.get("save-plan") or run.get("variables") for run in server.created("runs"))


def test_a_proof_needs_the_variables_of_the_run_and_a_failed_run_gives_its_error():
    with workspace("remote") as (stage, server):
        stage.tfsift("check", ok=(2,))
        server.plan["variables"]["size"]["value"] = 2
        said = stage.attempt("tfsift", *PROVE, server.run_url, ok=(0, 4)).stderr
        assert "Patch unverified. The new run has other values than the reviewed one for size" in said
        server.plan_status = "errored"
        server.log = (
            'Error: Invalid index\n  on main.tf line 3:\n   3: key = "hidden"\n    │ var.key is "hidden"\nNo such key.'
        )
        said = stage.attempt("tfsift", "check", ok=(1,)).stderr
        assert ("Invalid index" in said, "No such key" in said, "hidden" in said) == (True, True, False), said


def test_a_workspace_that_runs_locally_is_like_any_backend():
    with workspace("local") as (stage, server):
        stage.terraform("plan", "-lock=false", "-out", stage.saved_plan)
        stage.plan_file.write_text(stage.terraform("show", "-json", stage.saved_plan))
        assert "Patch verified" in stage.attempt("tfsift", *PROVE).stderr
        assert "From this branch" in stage.tfsift(*GATE, stage.plan_file, ok=(2,))
        assert {method for method, *_ in server.requests} == {"GET"}


def test_a_unit_starts_a_speculative_run_before_init_and_despite_its_own_out():
    unit = 'terraform {\n  extra_arguments "a" {\n    commands = ["plan"]\n    arguments = ["-out=tfplan"]\n  }\n}\n'
    with workspace("remote") as (stage, server):
        stage.run("rm", "-r", ".terraform", "cloud.tf")
        unit += 'generate "a" {\n  path = "cloud.tf"\n  if_exists = "overwrite"\n'
        unit += f"  contents = <<E\n{server.block}E\n}}\n"
        write_files(stage.root, {"terragrunt.hcl": unit})
        assert "1 to destroy" in stage.tfsift("check", ok=(2,))
        assert [version["speculative"] for version in server.created("configuration-versions")] == [True]


def test_the_remote_backend_gets_a_proof_and_a_base_only_in_the_workspace_of_the_run():
    with workspace("remote", block='backend "remote"') as (stage, server):
        assert "Patch verified" in stage.attempt("tfsift", *PROVE).stderr
        assert "From this branch" in stage.tfsift(*GATE, ok=(2,))
        server.workspace_of_run = "prod"
        refusal = "acme/prod, and this root is not set up"
        assert refusal in stage.attempt("tfsift", *PROVE, server.run_url, ok=(4,)).stderr
        assert refusal in stage.attempt("tfsift", *GATE, server.run_url, ok=(1,)).stderr
        assert [version["speculative"] for version in server.created("configuration-versions")] == [True] * 5


MOCKED_FOR_PLAN_ONLY = """dependency "other" {
  config_path                             = "../other"
  mock_outputs                            = { name = "x" }
  mock_outputs_allowed_terraform_commands = ["plan"]
}
inputs = { unused = dependency.other.outputs.name }
"""


@pytest.mark.parametrize("dependency", ["", MOCKED_FOR_PLAN_ONLY], ids=["alone", "init fails"])
def test_a_unit_whose_cloud_block_is_not_fetched_yet_starts_a_speculative_run(dependency):
    with workspace("remote") as (stage, server):
        source = f"git::file://{stage.root}?ref=main"
        write_files(stage.root, {"unit/terragrunt.hcl": f'terraform {{\n  source = "{source}"\n}}\n{dependency}'})
        write_files(stage.root, {"other/terragrunt.hcl": "", "other/main.tf": 'output "name" {\n  value = "y"\n}\n'})
        assert "1 to change" in stage.tfsift("check", "-C", stage.root / "unit", ok=(2,))
        assert [version["speculative"] for version in server.created("configuration-versions")] == [True]
