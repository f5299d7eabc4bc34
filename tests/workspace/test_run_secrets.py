"""One masker for a run: it knows more than the plan at hand. The secret is made of words, so no look gives it away."""

import json
import sys
import zlib

import pytest

from tests.builders import plan, project, resource, review
from tests.classify.test_secrets import run
from tests.evidence.repositories import Repository
from tests.roots.repositories import repository
from tfsift import TfsiftError
from tfsift.overview.entry_lines import value_lines
from tfsift.plan.model import Plan
from tfsift.secrets.archives import unpacked
from tfsift.secrets.credentials import MASK
from tfsift.secrets.names import Names
from tfsift.workspace.binary import Binary, Cancellation
from tfsift.workspace.given_secrets import secrets_in_failed_plan

SECRET = "correct-horse-battery"
OUTPUT = {"output_changes": {"a": {"actions": ["no-op"], "before": SECRET, "after": SECRET, "after_sensitive": True}}}
COPY = resource("module.app.aws_vpc.a", {"note": "none"}, {"note": f"join {SECRET}"})


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize("owner", ["a", "z"])
def test_another_roots_secret(tmp_path, owner, format):
    _, words = repository(tmp_path, {owner: plan(**OUTPUT), "m": plan(COPY)})
    report = run("check", *words, "--format", format)
    assert f"join {MASK}" in report
    assert SECRET not in report


def test_another_roots_secret_is_not_adopted(tmp_path):
    drifted = resource("module.app.aws_vpc.a", {"note": SECRET}, {"note": "none"}, state={"note": "none"})
    module = 'resource "aws_vpc" "a" {\n  note = "none"\n}\n'
    files = {"envs/db/main.tf": 'provider "aws" {}\n'}
    _, words = repository(tmp_path, {"db": plan(**OUTPUT), "m": plan(drifted)}, module, files)
    said = run("patch", *words, "--adopt", "envs/m:module.app.aws_vpc.a", "note")
    assert "secret" in said.lower()
    assert SECRET not in said


def test_the_bases_secret_is_masked_in_values(tmp_path):
    opened, plan_file = project(tmp_path, plan(COPY))
    (tmp_path / "base.json").write_text(json.dumps(plan(**OUTPUT)))
    compared = opened.compare(opened.review(plan_file), tmp_path / "base.json")
    lines = repr(value_lines(compared, compared.changes, True))
    assert f"join {MASK}" in lines
    assert SECRET not in lines


def test_an_exempt_name_stays_exempt_against_a_base_that_lacks_the_setting(tmp_path):
    document = plan(resource("aws_vpc.a", {"shard_token": "none"}, {"shard_token": SECRET}))
    files = {"main.tf": 'resource "aws_vpc" "a" {}\n', ".tfsift.toml": '[secrets]\nnot_secret = ["shard_token"]\n'}
    opened, plan_file = project(tmp_path, document, files)
    assert opened.compare(opened.review(plan_file), plan_file).scrub(SECRET) == SECRET


EPHEMERAL, LOCAL = 'variable "a" {\n  ephemeral = true\n}\n', f'locals {{\n  b = "{SECRET}"\n}}\n'


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": EPHEMERAL, "terraform.tfvars": f'a = {{ b = "{SECRET}" }}\n'},
        {"main.tf": EPHEMERAL, "envs/other.tfvars": f'a = "{SECRET}"\n'},
        {"main.tf": LOCAL + 'module "m" {\n  source = "./m"\n  a = local.b\n}\n', "m/main.tf": EPHEMERAL},
        {"main.tf": LOCAL + 'resource "example_thing" "a" {\n  login {\n    value_wo = local.b\n  }\n}\n'},
        {"main.tf": LOCAL + 'provider "example" {\n  token = local.b\n}\n'},
    ],
)
def test_a_secret_that_only_the_source_holds(tmp_path, files):
    assert review(tmp_path, plan(), files).scrub(f"join {SECRET}") == f"join {MASK}"


FAILING = """
import json, pathlib, sys
said = json.loads(pathlib.Path("said.json").read_text())
if sys.argv[1] != "plan":
    sys.exit(print(json.dumps(said[sys.argv[1]])))
pathlib.Path("out").touch()
print(json.dumps({"type": "diagnostic", "@level": "error", "diagnostic": {"summary": said["error"]}}))
sys.exit(1)
"""


FIRST_OF_A = [{"type": "get_attr", "value": "a"}, {"type": "index", "value": {"value": 0, "type": "number"}}]


def stored(attributes, *paths):
    instance = {"attributes": attributes, "sensitive_attributes": paths}
    return {"resources": [{"type": "example_thing", "instances": [instance]}]}


@pytest.mark.parametrize(
    "said",
    [
        {
            "state": stored(
                {"a": [SECRET]}, [{"type": "get_attr", "value": "a"}, {"type": "index", "value": {"value": 0}}]
            )
        },
        {"state": stored({"admin_password": SECRET})},
        {"state": {"outputs": {"a": {"value": SECRET, "sensitive": True}}}},
        {"show": plan(errored=True, **OUTPUT)},
    ],
)
def test_the_error_of_a_failed_plan(tmp_path, said):
    error = f'Cannot read "{SECRET}" at "{SECRET[8:]}" as "a date"'
    (tmp_path / "said.json").write_text(json.dumps({"error": error, "state": None, "show": None} | said))
    path = tmp_path / "terraform"
    path.write_text(f"#!{sys.executable} -IS{FAILING}")
    path.chmod(0o755)
    with pytest.raises(TfsiftError) as raised:
        Binary(str(path), tmp_path, Cancellation(), (), {}).plan(tmp_path / "out", print)
    assert f'Cannot read "{MASK}" at "{MASK}" as "a date"' in raised.value.cause


def test_a_failed_plan_knows_the_sensitive_output_of_another_root(tmp_path):
    repository = Repository(tmp_path, {"db/main.tf": 'output "login" {\n  value = "a"\n  sensitive = true\n}\n'})
    read = {"mode": "data", "type": "terraform_remote_state", "name": "db", "address": "data.terraform_remote_state.db"}
    state = {"values": {"root_module": {"resources": [read | {"values": {"outputs": {"login": "sunflower"}}}]}}}
    failed = Plan(json.dumps(plan(errored=True, prior_state=state)).encode())
    secrets = secrets_in_failed_plan(failed, repository.folder, Names())
    assert secrets.scrub_error('cannot convert "sunflower"') == f'cannot convert "{MASK}"'


@pytest.mark.parametrize("start", [b"%PDF-1.7\nstream\n", b"\x89PNG\r\n\x1a\nzTXtComment\0\0"])
def test_compressed_text_in_a_document_is_searched(start):
    content, is_whole = unpacked(start + zlib.compress(SECRET.encode() * 3) + b"\nend")
    assert SECRET.encode() * 3 in content
    assert is_whole
