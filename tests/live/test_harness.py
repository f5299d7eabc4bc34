"""The parts of the harness that a passing live run would not notice going wrong."""

from pathlib import Path

import pytest

from tests.live import tools
from tests.live.changes import planned
from tests.live.mocks import without_credentials


def test_a_stage_inherits_no_credentials():
    private = [
        "AWS_PROFILE",
        "GOOGLE_CREDENTIALS",
        "ARM_CLIENT_SECRET",
        "TF_TOKEN_example_com",
        "KUBECONFIG",
        "VAULT_TOKEN",
        "CONSUL_HTTP_ADDR",
        "PGHOST",
        "no_proxy",
    ]
    inherited = dict.fromkeys(private, "mine") | {"HOME": "mine", "LANG": "C.UTF-8"}
    assert without_credentials(inherited, Path("empty")) == {"HOME": "empty", "LANG": "C.UTF-8"}


def test_only_imports_and_forgets_count_as_clean():
    actions = [["no-op"], ["forget"], ["create"], ["delete"], ["create", "delete"], ["create", "forget"]]
    plan = {"resource_changes": [{"address": "+".join(a), "change": {"actions": a}} for a in actions]}
    assert planned(plan) == {
        "create": "create",
        "delete": "delete",
        "create+delete": "replace",
        "create+forget": "replace",
    }


def test_a_missing_micromamba_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "LAB", tmp_path)
    monkeypatch.setattr(tools, "TOOLS", tmp_path / "tools")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(tools.Failed, match="micromamba, which is not on PATH"):
        tools.install()
