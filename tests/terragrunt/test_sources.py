"""A `source` that depends on the environment, and a file that sops has encrypted."""

import pytest

from tests.commands.conftest import tfsift
from tests.evidence.repositories import Repository
from tests.terragrunt.units import APP, EDITED, FILES, MODULE, SOURCE, given

__all__ = ["tfsift"]

WIDE = 'provider "acme" {}\nresource "acme_queue" "this" {\n  lifecycle {\n    ignore_changes = all\n  }\n}\n'
REMOTE = '"git::https://git.example.com/m.git//queue?ref=${get_env("VERSION")}"'
LOCAL, OTHER = '"../../modules//queue"', '"../../modules//other"'


@pytest.mark.parametrize(
    ("source", "channel", "status", "said"),
    [
        (f'get_env("CHANNEL", "a") == "a" ? {LOCAL} : {OTHER}', None, 2, "modules/queue/main.tf"),
        (f'get_env("CHANNEL", "a") == "a" ? {LOCAL} : {OTHER}', "b", 0, "No findings."),
        (f'get_env("CHANNEL") == "a" ? {LOCAL} : {OTHER}', None, 1, "terraform.source. It cannot be worked out"),
        (f'"${{get_env("CHANNEL") == "a" ? {REMOTE} : {LOCAL}}}"', None, 2, "modules/queue/main.tf"),
        (f'get_env("CHANNEL") == "a" ? "git::https://git.example.com/m.git" : {LOCAL}', "a", 1, "Not read in live/app"),
        ('"../../modules//${get_env("CHANNEL", "queue")}"', None, 2, "modules/queue/main.tf"),
        ('"../../modules//gone"', None, 1, "has no files"),
    ],
)
def test_audit_reads_the_source_that_terragrunt_would(tfsift, tmp_path, monkeypatch, source, channel, status, said):
    monkeypatch.delenv("CHANNEL", raising=False)
    if channel:
        monkeypatch.setenv("CHANNEL", channel)
    unit = f"terraform {{\n  source = {source}\n}}\n"
    repository = Repository(tmp_path, {APP: unit, "modules/queue/main.tf": WIDE, "modules/other/main.tf": MODULE})
    result = tfsift("audit", "--all", "--no-plan", "-C", repository.folder)
    assert (result.status, said in result.out + result.err) == (status, True)


def test_a_sops_file_hides_only_its_own_keys(tmp_path):
    unit = SOURCE + 'inputs = merge({\n  n = @\n}, yamldecode(sops_decrypt_file("secret.yaml")))\n'
    secret = {"live/app/secret.yaml": "token: ENC[AES256_GCM,data:abc]\nsops:\n  version: 3.9.0\n"}
    repository = Repository(tmp_path, FILES | secret | {APP: unit.replace("@", "30")})
    commit = repository.commit({APP: unit.replace("@", "90")})
    row = repository.row(EDITED, **given(n="90"))
    assert (row.cause.value, row.commit.id) == ("edit", commit)
    assert "live/app/terragrunt.hcl:5" in row.why
