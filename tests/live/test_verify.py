"""`--verify` and history against real plans."""

import json
import subprocess
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.builders import here
from tests.live.judge import checksums
from tests.live.spying import Spy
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


AWKWARD = """\
variable "second" {}

resource "random_id" "needs_a_provider" {
  byte_length = 1
}

resource "terraform_data" "placed" {
  triggers_replace = abspath(path.module)
  input            = timestamp()
}

resource "terraform_data" "pair" {
  count = 2
  input = count.index == 0 ? timestamp() : var.second
}
"""
ENCRYPTION = """\
variable "passphrase" {}

terraform {
  encryption {
    key_provider "pbkdf2" "own" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "own" { keys = key_provider.pbkdf2.own }
    state {
      method   = method.aes_gcm.own
      enforced = true
    }
  }
}
"""


@pytest.mark.parametrize("binary", BINARIES)
def test_a_proof_is_of_the_whole_source_wherever_it_is_copied_to(binary):
    with Stage({"main.tf": AWKWARD}, binary, apply=False) as stage:
        secret = ["-var=passphrase=an-example-passphrase"] * (binary == "tofu")
        if secret:
            (stage.root / "encryption.tf").write_text(ENCRYPTION)
        stage.terraform("apply", "-auto-approve", "-var=second=old", *secret)
        cache, settings = stage.scratch / "cache", Path(stage.env["TF_CLI_CONFIG_FILE"])
        cache.mkdir()
        settings.write_text(f'{settings.read_text()}plugin_cache_dir = "{cache}"\n')
        stage.env |= {"TF_LOG": "INFO", "TF_CLI_ARGS_plan": "-detailed-exitcode -var second=new"}

        def proof(address):
            return run(
                stage, "patch", "--verify", "--ignore-here", address, "input", "--", f"-target={address}", *secret
            )

        status, said = proof("terraform_data.placed")
        assert (status, "Patch verified" in said) == (0, True), said
        if not secret:  # each command derives the key anew, which is slow
            status, said = proof("terraform_data.pair[0]")
            assert (status, "It swallows terraform_data.pair[1] input" in said) == (3, True), said
        assert list(cache.iterdir()) == []


def test_a_saved_plan_is_the_unpatched_side_until_a_file_changes(monkeypatch):
    source = 'resource "terraform_data" "a" {\n  input = plantimestamp()\n}\n'
    source += 'resource "terraform_data" "b" {\n  input = file("b.txt")\n}\n'
    with Stage({"main.tf": source, "b.txt": "1"}, apply=False) as stage:
        monkeypatch.setattr("os.environ", stage.env)
        stage.deploy()
        time.sleep(1)  # a plan's time has whole seconds
        stage.terraform("plan", "-out", stage.saved_plan)
        spy = Spy(stage)
        project = Project(stage.root, str(spy.path))
        review = project.review(stage.saved_plan)
        patch = review.patch([here("terraform_data.a", "input")])
        assert (project.verify(review, patch).summary, spy.refreshes) == ("The new plan has 0 changes left.", [False])
        (stage.root / "b.txt").write_text("2")
        assert (project.verify(review, patch).summary, len(spy.runs)) == ("The new plan has 1 change left.", 3)
        assert (project.verify(review, patch).status, len(spy.runs)) == ("verified", 4)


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
        assert (status, "Patch unverified" in said, "No value for required variable" in said) == (4, True, True), said


def test_a_change_that_returns_after_apply_is_perpetual():
    with Stage(CASES / "cluster-recreate") as stage:

        def causes():
            return [row["cause"] for row in json.loads(stage.tfsift("check", "--format", "json", ok=(2,)))["changes"]]

        assert causes() == ["known-issue"]
        (stage.root / ".tfsift.toml").write_text('disable = ["gke-client-certificate"]\n')
        assert causes() == causes() == ["guarded-drift"]  # a client certificate concerns access
        stage.apply()
        assert causes() == ["perpetual"]


def test_a_root_with_no_init_says_so():
    with Stage({"main.tf": MODULE, "a.auto.tfvars": 'team = "a"\n'}, apply=False) as stage:
        stage.run("rm", "-r", ".terraform", ".terraform.lock.hcl")
        status, said = run(stage, "check")
        assert (status, "Run `terraform init`" in said) == (1, True), said
