"""What tfsift asks of Terragrunt, seen by a script that stands in for it."""

import os

import pytest

from tests.builders import here
from tests.evidence.repositories import Repository
from tests.terragrunt.units import APP, DRIFTED, FILES, INCLUDE, SOURCE, given
from tfsift import Project, Status, TfsiftError


@pytest.fixture
def tools(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.defpath}")
    monkeypatch.delenv("TG_TF_PATH", raising=False)

    def add(name, body=""):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)

    add("tofu")
    add("terraform")
    return add


def unit(tmp_path, more=""):
    return Repository(tmp_path, FILES | {APP: INCLUDE + SOURCE + more})


@pytest.mark.parametrize(("more", "binary"), [("", "tofu"), ('terraform_binary = "terraform"\n', "terraform")])
def test_a_plan_is_of_one_unit_and_bootstraps_nothing(tmp_path, tools, monkeypatch, more, binary):
    monkeypatch.setenv("TG_BACKEND_BOOTSTRAP", "true")
    monkeypatch.setenv("TG_ALL", "true")
    tools("terragrunt", f'echo "$1 $2 $3 [$TG_BACKEND_BOOTSTRAP$TG_ALL] $TG_TF_PATH" > {tmp_path}/asked')
    with pytest.raises(TfsiftError, match="made no plan"):
        Project(unit(tmp_path, more).folder / "live/app").review()
    assert (tmp_path / "asked").read_text() == f"run -- plan [] {tmp_path}/bin/{binary}\n"


def test_an_error_of_terragrunt_is_told_without_the_values_that_it_quotes(tmp_path, tools):
    tools(
        "terragrunt", 'printf \'Error: Invalid index\\n  3: a = "hunter22"\\nwith local.a as "hunter22".\' >&2; exit 1'
    )
    with pytest.raises(TfsiftError, match="`terragrunt plan` failed: Error: Invalid index") as raised:
        Project(unit(tmp_path).folder / "live/app").review()
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize(("more", "why"), [("", "terragrunt init"), ('iam_role = "arn"\n', "credentials")])
def test_a_proof_that_cannot_be_had_says_why(tmp_path, tools, more, why):
    repository = unit(tmp_path, more)
    repository.review(DRIFTED, **given())
    project = Project(repository.folder / "live/app")
    review = project.review(tmp_path / "plan.json")
    result = project.verify(review, review.patch([here("acme_queue.this", "size")]))
    assert result.status is Status.UNVERIFIED
    assert why in result.summary
