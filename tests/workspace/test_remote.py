"""Runs on HCP Terraform, against a mock of its API."""

import json
import os

import pytest

from tests.app.fake_terraform import FakeTerraform
from tests.builders import foreign_tag, plan, project, resource, write_files
from tests.hcp import TOKEN, hcp
from tfsift import TfsiftError
from tfsift.workspace.http import request
from tfsift.workspace.remote.runs import plan_of_run
from tfsift.workspace.remote.tokens import token_for
from tfsift_tui.cli import main

SOURCE = 'resource "aws_vpc" "a" {}\n'
PLAN = plan(resource("aws_vpc.a", None, {"cidr_block": "1"}))
HOST = "tfe.my-company.example"


@pytest.fixture
def server(tmp_path, monkeypatch):
    with hcp(tmp_path) as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        running.plan = PLAN
        yield running


def root_module(tmp_path, server, is_initialised=True):
    opened, _ = project(tmp_path, {}, server.block + SOURCE)
    settings = {"hostname": server.host, "organization": "acme", "workspaces": {"name": "web"}}
    if is_initialised:
        backend = json.dumps({"backend": {"type": "cloud", "config": settings}})
        write_files(opened.root, {".terraform/terraform.tfstate": backend})
    return opened


@pytest.mark.parametrize("form", ["url", "id", "saved plan"])
def test_a_run_is_reviewed_however_it_is_named(tmp_path, server, form):
    pointer = tmp_path / "tfplan"
    pointer.write_text(json.dumps({"remote_plan_format": 1, "run_id": "run-1", "hostname": server.host}))
    review = root_module(tmp_path, server).review({"url": server.run_url, "id": "run-1", "saved plan": pointer}[form])
    assert ([row.address for row in review.changes], review.workspace) == (["aws_vpc.a"], "web")
    assert {method for method, *_ in server.requests} == {"GET"}


@pytest.mark.parametrize("mode", ["remote", "agent", "local"])
def test_the_server_tells_where_plans_run(tmp_path, server, mode):
    server.mode = mode
    assert root_module(tmp_path, server).plans_remotely() == (mode != "local")


def test_a_proof_starts_no_run_in_another_root_that_plans_remotely(tmp_path, server, capsys):
    other = root_module(tmp_path, server).root
    write_files(other, {"local/backend.tf": 'terraform {\n  backend "local" {}\n}\n', "shared.tf": SOURCE})
    write_files(other, {"main.tf": server.block})
    (other / "local/shared.tf").symlink_to("../shared.tf")
    noise, fake = foreign_tag("aws_vpc.a"), FakeTerraform(tmp_path, {})
    fake.plans(plan(noise), patched=plan(resource("aws_vpc.a", noise["change"]["before"])))
    mark = ["--ignore-here", "aws_vpc.a", 'tags["Backup"]']
    assert main(["patch", "-C", str(other / "local"), "--binary", str(fake.path), "--verify", *mark]) == 4
    assert "Its plans run remotely" in capsys.readouterr().err


def test_before_init_the_cloud_block_names_the_server(tmp_path, server):
    assert root_module(tmp_path, server, is_initialised=False).review("run-1").changes


def test_the_token_does_not_follow_a_redirect_to_another_server(tmp_path, server):
    with hcp(tmp_path) as storage:
        server.download_url, storage.plan = storage.url, PLAN
        assert root_module(tmp_path, server).review(server.run_url).changes
    assert [(path, token) for _, path, token, _ in storage.requests] == [("/download", "")]


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [
        ("is_admin", False, "admin rights"),
        ("plan_status", "running", "has not finished"),
        ("plan_status", "errored", "it is errored"),
    ],
)
def test_a_run_with_no_plan_to_read_says_why(tmp_path, server, setting, value, said):
    setattr(server, setting, value)
    with pytest.raises(TfsiftError, match=said):
        root_module(tmp_path, server).review(server.run_url)


@pytest.mark.parametrize(
    ("token", "said"), [("pear-tree-ladder", "does not accept"), ("pear-tree\\nladder", "characters")]
)
def test_a_bad_token_is_not_shown(tmp_path, server, token, said):
    write_files(tmp_path, {f"{server.server_port}.tfrc": f'credentials "{server.host}" {{\n  token = "{token}"\n}}\n'})
    with pytest.raises(TfsiftError, match=said) as caught:
        root_module(tmp_path, server).review(server.run_url)
    assert "pear" not in str(caught.value)


def test_a_server_that_is_not_trusted_gets_no_token(server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(TfsiftError, match="Cannot reach"):
        request("GET", server.url, TOKEN)
    assert server.requests == []


@pytest.mark.parametrize(
    ("env", "files"),
    [
        ({"TF_TOKEN_tfe_my__company_example": "t"}, {".terraformrc": f'credentials "{HOST}" {{ token = "old" }}\n'}),
        ({}, {".terraformrc": f'\ufeffplugin_cache_dir = "x"\r\ncredentials "{HOST}" {{\r\n  token = "t"\r\n}}\r\n'}),
        ({}, {".terraform.d/credentials.tfrc.json": json.dumps({"credentials": {HOST: {"token": "t"}}})}),
        ({}, {".config/opentofu/credentials.tfrc.json": json.dumps({"credentials": {HOST: {"token": "t"}}})}),
    ],
)
def test_the_token_is_found_where_the_binary_keeps_it(tmp_path, env, files):
    write_files(tmp_path, files)
    env = env | {"HOME": str(tmp_path)}
    assert token_for(HOST, env) == "t"
    with pytest.raises(TfsiftError, match="TF_TOKEN_other_example"):
        token_for("other.example", env)


def test_a_credentials_helper_is_asked(tmp_path):
    helper = ".terraform.d/plugins/terraform-credentials-keys"
    script = """#!/bin/sh\nprintf '{"token": "%s"}' "$*"\n"""
    write_files(tmp_path, {".terraformrc": 'credentials_helper "keys" {\n  args = ["-q"]\n}\n', helper: script})
    (tmp_path / helper).chmod(0o755)
    assert token_for(HOST, {"HOME": str(tmp_path)}) == f"-q get {HOST}"


@pytest.mark.parametrize(
    ("kind", "settings", "is_other"),
    [
        ("cloud", {}, False),
        ("cloud", {"workspaces": {"tags": ["app"]}}, False),
        ("cloud", {"workspaces": {"name": "prod"}}, True),
        ("cloud", {"organization": "other"}, True),
        ("cloud", {"hostname": HOST}, True),
        ("remote", {}, False),
        ("remote", {"workspaces": {"prefix": "web-"}}, True),
        ("s3", {}, True),
    ],
)
def test_a_run_of_another_workspace_is_known_as_such(tmp_path, server, kind, settings, is_other):
    config = {"hostname": server.host, "organization": "acme", "workspaces": {"name": "web"}} | settings
    write_files(tmp_path, {"terraform.tfstate": json.dumps({"backend": {"type": kind, "config": config}})})
    found = plan_of_run("run-1", server.host, tmp_path, os.environ)
    assert found.other_workspace == (f"{server.host}/acme/web" if is_other else None)
