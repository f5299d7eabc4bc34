"""Many real plans at once: their workspaces and variables, and what stopping them leaves behind."""

import json
import os
import pty
import signal
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.app.fake_terraform import wait_for
from tests.live.stage import Stage

pytestmark = pytest.mark.live
ROOTS = ["a", "b", "c"]
SOURCE = """\
terraform {{
  backend "local" {{}}
}}
data "terraform_remote_state" "slow" {{
  backend = "http"
  config  = {{ address = "http://127.0.0.1:{port}/{root}" }}
}}
"""


@pytest.fixture
def slow_server():
    """Holds each plan in the middle of its refresh."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.add(self.path)
            server.released.wait(120)
            with suppress(OSError):
                self.send_error(404)

        def log_message(self, *_):
            return None

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.released = set(), threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def working_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link] * link.readlink().is_relative_to(folder)
    return found


def drain(terminal):
    with suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


@pytest.mark.parametrize(("command", "status"), [("check", 130), ("review", 0), ("watch", 0)])
def test_ctrl_c_or_quitting_leaves_no_process_lock_or_plan(slow_server, command, status):
    files = {f"{root}/main.tf": SOURCE.format(port=slow_server.server_port, root=root) for root in ROOTS}
    with Stage({**files, "case.toml": f"roots = {ROOTS}"}, apply=False) as stage:
        before, scratch = set(stage.root.rglob("*")), stage.scratch / "tmp"
        scratch.mkdir()
        terminal, theirs = pty.openpty()
        env, ends = stage.env | {"TMPDIR": str(scratch), "TERM": "xterm"}, dict.fromkeys(("stdin", "stdout"), theirs)
        words = ["tfsift", command, "--all", "--jobs", "2"]
        with subprocess.Popen(words, cwd=stage.root, env=env, stderr=theirs, **ends) as process:
            os.close(theirs)
            threading.Thread(target=drain, args=(terminal,), daemon=True).start()
            try:
                wait_for(lambda: len(slow_server.asked) == 2, 120)
                assert len(working_in(stage.root)) >= 3
                assert any(scratch.iterdir())
                process.send_signal(signal.SIGINT) if command == "check" else os.write(terminal, b"q")
                assert process.wait(120) == status
            finally:
                process.terminate()
                os.close(terminal)
        assert (len(slow_server.asked), working_in(stage.root)) == (2, [])
        assert (set(stage.root.rglob("*")), list(scratch.iterdir())) == (before, [])


def test_each_root_of_a_folder_plans_with_its_own_workspace_and_variables():
    files = {
        "variables.tf": 'variable "size" {}\n',
        "main.tf": 'resource "terraform_data" "t" {\n  for_each = toset([terraform.workspace, var.size])\n}\n',
        "small.tfvars": 'size = "small"\n',
        "large.tfvars": 'size = "large"\n',
        ".tfsift.toml": """root = [
  { path = ".", name = "dev", var_files = ["small.tfvars"] },
  { path = ".", name = "prod", workspace = "prod", var_files = ["large.tfvars"] },
  { path = ".", name = "forgotten" },
]""",
    }
    with Stage(files, apply=False) as stage:
        (stage.root / "terraform.tfstate.d/prod").mkdir(parents=True)
        report = json.loads(stage.tfsift("check", "--all", "--format", "json", ok=(1,)))
    assert {(row["root"], row["address"].split('"')[1]) for row in report["changes"]} == {
        ("dev", "default"),
        ("dev", "small"),
        ("prod", "prod"),
        ("prod", "large"),
    }
    assert "No value for required variable" in report["roots"][1]["failure"]


LISTED = """\
variable "names" {
  type = list(string)
}

resource "terraform_data" "item" {
  count            = length(var.names)
  triggers_replace = var.names[count.index]
}

resource "terraform_data" "NAME" {
  input = "kept"
}
"""


def caller(*names):
    return f'module "app" {{\n  source = "../app"\n  names  = {json.dumps(names)}\n}}\n'


def test_keys_and_a_rename_in_a_shared_module_are_proven_in_every_root():
    files = {
        "case.toml": 'roots = ["one", "two"]',
        "app/main.tf": LISTED.replace("NAME", "new"),
        "one/main.tf": caller("a", "c"),
        "two/main.tf": caller("x", "y"),
        "applied/app/main.tf": LISTED.replace("NAME", "old"),
        "applied/one/main.tf": caller("a", "b", "c"),
    }
    with Stage(files) as stage:
        alone = stage.attempt("tfsift", "patch", "-C", "one", "--moves", "--verify").stderr
        assert "Patch verified. The new plan has" in alone  # a plain rename needs no other plan
        marks = ["--moves", "--split", "one:module.app.terraform_data.item[1]", "triggers_replace"]
        assert "Patch verified" in stage.attempt("tfsift", "patch", "--all", *marks, "--verify", "--write").stderr
        assert stage.changes() == {"one:module.app.terraform_data.item[1]": "delete"}
