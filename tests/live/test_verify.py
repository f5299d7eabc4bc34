"""`--verify` and history against real plans."""

import json
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.builders import here
from tests.live.judge import checksums
from tests.live.stage import CASES, Stage
from tfsift import Project

pytestmark = pytest.mark.live
BINARIES = ["terraform", "tofu"]
METADATA = "module.meta.google_compute_project_metadata.this"
AGENT = 'metadata["agent"]'
ADD_AGENT = """\
from other_owner import add_project_metadata

def act():
    add_project_metadata("acme", {"agent": "fleet"})
"""


def run(stage, *words, cwd=None):
    done = subprocess.run(
        ["tfsift", *words], cwd=cwd or stage.root, env=stage.env, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stderr


@pytest.fixture
def state_server():
    """A remote backend that records what is done to it."""
    stored, calls = {}, []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            calls.append(self.command)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "POST":
                stored["state"] = body
            self.send_response(200 if stored or self.command != "GET" else 404)
            self.end_headers()
            self.wfile.write(stored.get("state", b"") if self.command == "GET" else b"")

        do_GET = do_POST = do_LOCK = do_UNLOCK = answer

        def log_message(self, *_):
            return None

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", calls
        server.shutdown()


MODULE = """\
variable "team" {}

resource "google_compute_project_metadata" "this" {
  project  = "acme"
  metadata = { team = var.team }
}
"""


def root_module(source, more=""):
    return f'{more}variable "team" {{}}\n\nmodule "meta" {{\n  source = "{source}"\n  team   = var.team\n}}\n'


@pytest.mark.parametrize("binary", BINARIES)
def test_good_useless_and_swallowing_patches(binary, monkeypatch):
    """In a workspace, with a variable file and a module above the root."""
    files = {"envs/prod/main.tf": root_module("../../meta"), "meta/main.tf": MODULE, "outside.py": ADD_AGENT}
    files |= {"envs/prod/old.tfvars": 'team = "old"\n', "envs/prod/new.tfvars": 'team = "new"\n'}
    with Stage(files, binary, apply=False) as stage:
        root = stage.root / "envs/prod"
        for words in (["init"], ["workspace", "new", "prod"], ["apply", "-auto-approve", "-var-file=old.tfvars"]):
            stage.run(binary, *words, cwd=root)
        stage.outside("act")
        stage.run(binary, "plan", "-var-file=new.tfvars", "-out", stage.saved_plan, cwd=root)
        stage.plan_file.write_text(stage.run(binary, "show", "-json", stage.saved_plan, cwd=root))
        before = checksums(stage.root)

        for plan in ([stage.plan_file], [stage.saved_plan], ["--", "-var-file=new.tfvars"]):
            status, said = run(stage, "patch", "--verify", "--ignore-here", METADATA, AGENT, *plan, cwd=root)
            assert (status, "Patch verified. The new plan has 1 change left." in said) == (0, True), said

        status, said = run(
            stage, "patch", stage.plan_file, "--verify", "--write", "--ignore-here", METADATA, "metadata", cwd=root
        )
        assert (status, f'It swallows {METADATA} metadata["team"]' in said) == (3, True), said

        monkeypatch.setattr("os.environ", stage.env)
        project = Project(root)
        review = project.review(stage.saved_plan)
        patch = review.patch([here(METADATA, AGENT)])
        wrong_case = replace(patch.files[0], new=patch.files[0].new.replace(b'"agent"', b'"Agent"'))
        result = project.verify(review, replace(patch, files=(wrong_case,)))
        assert (result.status, result.marks[0].note) == ("failed", f"still planned: {METADATA} {AGENT}")
        assert checksums(stage.root) == before

        (stage.root / "meta/main.tf").write_text(MODULE + "# edited\n")
        status, said = run(stage, "patch", stage.saved_plan, "--write", "--ignore-here", METADATA, AGENT, cwd=root)
        assert (status, "has changed since the plan was made" in said) == (1, True), said


@pytest.mark.parametrize("binary", BINARIES)
def test_a_split_is_verified_on_a_remote_backend_that_is_only_read(binary, state_server):
    address, calls = state_server
    backend = (
        f'terraform {{\n  backend "http" {{\n    address      = "{address}"\n    lock_address = "{address}"\n  }}\n}}\n'
    )
    files = {"main.tf": root_module("./meta", backend), "meta/main.tf": MODULE, "a.auto.tfvars": 'team = "a"\n'}
    with Stage(files | {"outside.py": ADD_AGENT}, binary) as stage:
        calls.clear()
        status, said = run(stage, "patch", stage.plan_file, "--verify", "--write", "--split", METADATA, "metadata")
        assert (status, "0 changes left, with 1 import and 1 forget" in said) == (0, True), said
        assert "must not be applied" in said
        assert set(calls) == {"GET"}


def test_where_no_proof_can_be_had_the_patch_stays_unverified():
    ephemeral = 'variable "token" {\n  ephemeral = true\n}\n'
    files = {"main.tf": root_module("./meta", ephemeral), "meta/main.tf": MODULE, "outside.py": ADD_AGENT}
    with Stage(files | {"a.auto.tfvars": 'team = "a"\n'}, apply=False) as stage:
        stage.env["TF_VAR_token"] = "t"
        stage.deploy()
        stage.disturb()
        del stage.env["TF_VAR_token"]
        words = ["patch", stage.plan_file, "--verify", "--ignore-here", METADATA, AGENT]
        status, said = run(stage, *words)
        assert (status, "Patch unverified" in said, "No value for required variable" in said) == (0, True, True), said
        (stage.root / "cloud.tf").write_text("terraform {\n  cloud {}\n}\n")
        assert "Patch unverified. A `cloud` block" in run(stage, *words)[1]


def test_a_change_that_returns_after_apply_is_perpetual():
    with Stage(CASES / "cluster-recreate") as stage:

        def causes():
            return [row["cause"] for row in json.loads(stage.tfsift("check", "--format", "json", ok=(2,)))["changes"]]

        assert causes() == ["known-issue"]
        (stage.root / ".tfsift.toml").write_text('disable = ["gke-client-certificate"]\n')
        assert causes() == causes() == ["edit"]
        stage.apply()
        assert causes() == ["perpetual"]


def test_a_root_with_no_init_says_so():
    with Stage({"main.tf": MODULE, "a.auto.tfvars": 'team = "a"\n'}, apply=False) as stage:
        stage.run("rm", "-r", ".terraform", ".terraform.lock.hcl")
        status, said = run(stage, "check")
        assert (status, "Run `terraform init`" in said) == (1, True), said
