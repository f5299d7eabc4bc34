"""A proof and a base use the workspace, the state and the commits that the reviewed plan was made from."""

import json
import zipfile

import pytest

from tests.app.fake_terraform import FakeTerraform
from tests.builders import foreign_tag, here, plan, project, resource, write_files
from tests.workspace.test_base import commit, git
from tfsift import Project, TfsiftError
from tfsift.plan.model import Plan
from tfsift.session import Session
from tfsift.workspace.checkout import base_revision, changed_since
from tfsift.workspace.plan_header import PlanHeader, read_header
from tfsift.workspace.reviewing import RootOptions
from tfsift.workspace.same_state import refuse_other_state

SOURCE = 'resource "aws_vpc" "a" {}\nresource "aws_vpc" "b" {}\n'
NOISE = foreign_tag("aws_vpc.a")
QUIET = resource("aws_vpc.a", NOISE["change"]["before"])
PROD = b"\x08\x03" + b"\x6a\x0d" + b"\x0a\x05local" + b"\x1a\x04prod"
"""Version 3, and a backend whose workspace is prod."""


def kept(address="aws_vpc.b", **values):
    return resource(address, {"id": "b"} | values)


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def saved_plan(tmp_path):
    """A saved plan of prod, and a binary that shows it and notes each plan's workspace."""
    fake = FakeTerraform(tmp_path, {})
    fake.plans(plan(NOISE), patched=plan(QUIET))
    (tmp_path / "plan.json").write_text(json.dumps(plan(NOISE)))
    with zipfile.ZipFile(tmp_path / "prod.tfplan", "w") as archive:
        archive.writestr("tfplan", PROD)
    binary = f"""for last; do :; done
[ "$1" = show ] && [ "$(head -c2 "$last")" = PK ] && exec cat {tmp_path}/plan.json
[ "$1" = workspace ] && exec cat {tmp_path}/workspaces
[ "$1" = plan ] || [ "$1" = state ] && echo "$1 $TF_WORKSPACE" >> {tmp_path}/calls
exec {fake.path} "$@"
"""
    write_files(tmp_path, {"workspaces": "* default\n  prod\n", "calls": ""})
    return tmp_path / "prod.tfplan", script(tmp_path / "terraform", binary)


@pytest.mark.parametrize(
    ("data", "header"),
    [
        (PROD, PlanHeader("prod")),
        (b"\x2a\x03a.b" + PROD, PlanHeader("prod", is_targeted=True)),
        (b"\x1a\x80\x01" + bytes(128) + PROD, PlanHeader("prod")),
        (PROD.replace(b"prod", b"../x"), PlanHeader()),
        (b"\x6a\xff", PlanHeader()),
        (b"\x0f", PlanHeader()),
    ],
)
def test_a_saved_plan_tells_its_workspace(data, header):
    assert read_header(data) == header


def test_plan_json_has_a_workspace_only_if_the_environment_tells_it(tmp_path, monkeypatch):
    source = 'resource "aws_vpc" "a" {\n  name = terraform.workspace\n}\n'
    opened, plan_file = project(tmp_path, plan(NOISE), {"main.tf": source, ".terraform/environment": "dev"})
    review = opened.review(plan_file)
    assert (review.workspace, review.context.argument("aws_vpc.a", ("name",)).is_known) == (None, False)
    monkeypatch.setenv("TF_WORKSPACE", "prod")
    review = opened.review(plan_file)
    assert (review.workspace, review.context.argument("aws_vpc.a", ("name",)).data) == ("prod", "prod")


def test_a_plan_that_tfsift_runs_is_of_the_selected_workspace(tmp_path):
    opened, _ = project(tmp_path, {}, {"main.tf": SOURCE, ".terraform/environment": "dev"})
    assert Project(opened.root, str(FakeTerraform(tmp_path, plan(NOISE)).path)).review().workspace == "dev"


def test_the_proof_and_the_base_of_a_saved_plan_use_its_workspace(tmp_path):
    (root := tmp_path / "repo").mkdir()
    git(root, "init", "-b", "main")
    commit(root, {"main.tf": SOURCE})
    plan_file, binary = saved_plan(tmp_path)
    opened = Project(root, binary)
    review = opened.review(plan_file)
    patch = review.patch([here("aws_vpc.a", 'tags["Backup"]')])
    assert (opened.verify(review, patch).status, opened.compare(review, "main").base) == ("verified", "main")
    assert set((tmp_path / "calls").read_text().splitlines()) == {"plan prod", "state prod"}

    write_files(tmp_path, {"workspaces": "* default\n", "calls": ""})
    with pytest.raises(TfsiftError, match="has no workspace prod"):
        opened.compare(review, "main")
    assert (tmp_path / "calls").read_text() == ""


def test_the_title_names_the_workspace_of_the_plan(tmp_path):
    root = project(tmp_path, {}, {"main.tf": SOURCE, ".terraform/environment": "dev"})[0].root
    plan_file, binary = saved_plan(tmp_path)
    session = Session(Project(root, binary), plan_file)
    session.take(session.read())
    assert session.name == "repo (prod)"


def test_a_listed_root_refuses_the_plan_of_another_workspace(tmp_path):
    root = project(tmp_path, {}, SOURCE)[0].root
    plan_file, binary = saved_plan(tmp_path)
    with pytest.raises(TfsiftError, match="of workspace prod, and this root is dev"):
        Project(root, binary, options=RootOptions(env={"TF_WORKSPACE": "dev"})).review(plan_file)


def test_plan_json_is_neither_proved_nor_compared_on_another_state(tmp_path):
    (root := tmp_path / "repo").mkdir()
    git(root, "init", "-b", "main")
    commit(root, {"main.tf": SOURCE})
    write_files(tmp_path, {"plan.json": json.dumps(plan(NOISE, resource("aws_vpc.c", {"id": "c"}, None)))})
    fake = FakeTerraform(tmp_path, {})
    fake.plans(plan(NOISE), patched=plan(QUIET))
    opened = Project(root, str(fake.path))
    review = opened.review(tmp_path / "plan.json")
    result = opened.verify(review, review.patch([here("aws_vpc.a", 'tags["Backup"]')]))
    assert (result.status, "it lacks aws_vpc.c" in result.summary) == ("unverified", True)
    with pytest.raises(TfsiftError, match=r"it lacks aws_vpc\.c"):
        opened.compare(review, "main")


VANISHED = resource("aws_vpc.b", None, {}, state={"id": "b"})
IMPORTED = resource("aws_vpc.b", {"id": "b"}, change={"importing": {"id": "b"}})
MOVED = resource("aws_vpc.new", {"id": "b", "n": 2}, state={"id": "b", "n": 1}, previous_address="aws_vpc.b")
UNTARGETED = {"values": {"root_module": {"resources": [{"address": "aws_vpc.b", "values": {"id": "b"}}]}}}


@pytest.mark.parametrize(
    ("reviewed", "new", "said"),
    [
        (plan(kept()), plan(kept(size=2)), None),
        (plan(MOVED), plan(kept()), None),
        (plan(kept()), plan(VANISHED), None),
        (plan(VANISHED), plan(), None),
        (plan(IMPORTED), plan(), None),
        (plan(complete=False), plan(kept()), None),
        (plan(kept("data.aws_vpc.b")), plan(), None),
        (plan(kept()), plan(), "it lacks aws_vpc.b"),
        (plan(prior_state=UNTARGETED), plan(), "it lacks aws_vpc.b"),
        (plan(), plan(kept()), "it also has aws_vpc.b"),
        (plan(kept()), plan(kept(id="other")), "other IDs for aws_vpc.b"),
        (plan(kept(arn="arn:1")), plan(kept(arn="arn:2")), "other IDs for aws_vpc.b"),
        (plan(kept(path="dev/a")), plan(kept(path="prod/a")), "other values for aws_vpc.b"),
        (plan(resource("aws_vpc.b", {"etag": "2"}, state={"etag": "1"})), plan(kept(etag="2")), None),
    ],
)
def test_a_state_is_told_by_its_objects(reviewed, new, said):
    plans = [Plan(json.dumps(document).encode()) for document in (reviewed, new)]
    if said is None:
        assert refuse_other_state(*plans, "default") is None
    else:
        with pytest.raises(TfsiftError, match=said):
            refuse_other_state(*plans, "default")


def test_a_base_plan_with_the_same_addresses_and_other_objects_is_refused(tmp_path):
    opened, plan_file = project(tmp_path, plan(resource("aws_vpc.c", {"id": "prod"}, None)), SOURCE)
    write_files(tmp_path, {"dev.json": json.dumps(plan(resource("aws_vpc.c", {"id": "dev"}, None)))})
    with pytest.raises(TfsiftError, match="another state"):
        opened.compare(opened.review(plan_file), tmp_path / "dev.json")


@pytest.fixture
def clone(tmp_path):
    (tmp_path / "origin").mkdir()
    git(tmp_path / "origin", "init", "-b", "main")
    commit(tmp_path / "origin", {"main.tf": SOURCE})
    git(tmp_path, "clone", "origin", "clone")
    git(tmp_path / "clone", "switch", "-c", "change", "--track", "origin/main")
    commit(tmp_path / "clone", {"change.tf": ""})
    return tmp_path / "clone"


def test_a_local_base_that_holds_the_change_gives_way_to_its_upstream(tmp_path, clone):
    assert base_revision(clone, "main") == "main"
    git(clone, "switch", "main")
    git(clone, "merge", "--no-ff", "-m", "Merge", "change")
    assert [base_revision(clone, name) for name in ("main", "heads/main", "HEAD")] == ["origin/main"] * 2 + ["HEAD"]
    assert changed_since(clone, "main") == {clone / "change.tf"}
    opened = Project(clone, str(FakeTerraform(tmp_path, plan(NOISE)).path))
    assert opened.compare(opened.review(), "main").base == "origin/main"
    assert "the local main already has commits" in opened.messages[0]


def test_a_base_that_is_ahead_by_other_commits_or_is_itself_a_branch_is_taken(clone):
    git(clone, "switch", "main")
    commit(clone, {"other.tf": ""})
    git(clone, "switch", "-c", "stacked", "change")
    commit(clone, {"stacked.tf": ""})
    assert [base_revision(clone, name) for name in ("main", "change")] == ["main", "change"]


def test_the_upstream_is_found_under_any_remotes_name(clone):
    git(clone, "remote", "rename", "origin", "company")
    git(clone, "switch", "main")
    git(clone, "branch", "--unset-upstream")
    git(clone, "merge", "change")
    assert base_revision(clone, "main") == "company/main"


WORKFLOW = "env:\n  TF_VAR_size: %d\nrun: %s\n"


@pytest.mark.parametrize(
    ("before", "after", "since"),
    [
        ({"prod.tfvars": "size = 2"}, {"prod.tfvars": None, "live.tfvars": "size = 1"}, "introduced"),
        ({}, {"prod.tfvars": "size = 1"}, "introduced"),
        ({"ci.yml": WORKFLOW % (2, "plan")}, {"ci.yml": WORKFLOW % (1, "plan")}, "introduced"),
        ({"Makefile": "plan -var 'size=2'"}, {"Makefile": "plan -var 'size=1'"}, "introduced"),
        ({"ci.yml": WORKFLOW % (1, "plan")}, {"ci.yml": WORKFLOW % (1, "check")}, "standing"),
        ({"prod.tfvars": "size = 1", "old.tfvars": "size = 2"}, {"old.tfvars": None}, "standing"),
        ({"prod.tfvars": "size = 1"}, {"qa.tfvars": "size = 3"}, "standing"),
    ],
)
def test_no_destroy_stands_if_the_base_was_planned_with_a_value_that_the_branch_changes(tmp_path, before, after, since):
    (root := tmp_path / "repo").mkdir()
    git(root, "init", "-b", "main")
    commit(root, {"main.tf": SOURCE + 'variable "size" {}\n', **before})
    git(root, "switch", "-c", "change")
    for name in after:
        (root / name).unlink(missing_ok=True)
    commit(root, {name: text for name, text in after.items() if text})
    document = plan(NOISE, resource("aws_vpc.b[1]", {"id": "b"}, None), variables={"size": {"value": 1}})
    write_files(tmp_path, {"plan.json": json.dumps(document)})
    opened = Project(root, str(FakeTerraform(tmp_path, document).path))
    rows = opened.compare(opened.review(tmp_path / "plan.json"), "main").changes
    assert {row.action: row.since_base for row in rows} == {"update": "standing", "delete": since}
    assert any("var.size" in message for message in opened.messages) is (since == "introduced")
