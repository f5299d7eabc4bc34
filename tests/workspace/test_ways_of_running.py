"""Hooks, shims, links, lock files and arguments, as people have them. A script stands in for Terraform."""

import json

import pytest

from tests.app.fake_terraform import FakeTerraform
from tests.builders import here, plan, project, resource, review, write_files
from tests.workspace.test_base import commit, git
from tests.workspace.test_same_state import NOISE, QUIET, SOURCE, script
from tfsift import Project, TfsiftError
from tfsift.session import RootSet, check_plan_arguments
from tfsift_tui.cli import main

CALL = 'module "store" {\n  source = "./store"\n}\n'
LOCK = 'provider "registry.terraform.io/hashicorp/aws" {\n  version = "6.1.0"\n}\n'


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "work/repo").mkdir(parents=True)
    git(folder, "init", "-b", "main")
    commit(folder, {"main.tf": SOURCE, ".gitignore": ".terraform*\n*.tfstate\n"})
    return folder


def opened_with(tmp_path, root, first="", arguments=()):
    """`first` is shell that runs before each command of the binary."""
    fake = FakeTerraform(tmp_path, {})
    fake.plans(plan(NOISE), patched=plan(QUIET))
    write_files(tmp_path, {"plan.json": json.dumps(plan(NOISE))})
    return Project(root, script(tmp_path / "terraform", f'{first}\nexec {fake.path} "$@"'), arguments)


def proof(opened, plan_file=None):
    reviewed = opened.review(plan_file)
    return opened.verify(reviewed, reviewed.patch([here("aws_vpc.a", 'tags["Backup"]')]))


def test_the_variables_of_a_git_hook_reach_no_child(tmp_path, root, monkeypatch):
    hook = {"GIT_DIR": root / ".git", "GIT_INDEX_FILE": root / ".git/index.lock", "GIT_WORK_TREE": "nowhere"}
    for name, value in (hook | {"GIT_SSH_COMMAND": "ssh -i key"}).items():
        monkeypatch.setenv(name, str(value))
    opened = opened_with(tmp_path, root, f"env | grep -o '^GIT_[A-Z_]*' >> {tmp_path}/seen")
    assert opened.compare(opened.review(), "main").base == "main"
    assert set((tmp_path / "seen").read_text().split()) & {*hook, "GIT_SSH_COMMAND"} == {"GIT_SSH_COMMAND"}


@pytest.mark.parametrize("place", [".", ".."])
def test_a_shim_finds_the_same_version_in_a_copy(tmp_path, root, place):
    if place == ".":
        commit(root, {".tool-versions": "terraform old\n"})
    write_files(root / place, {".tool-versions": "terraform new\n"})
    shim = 'd=$(pwd -P); until grep -qs new "$d/.tool-versions"; do [ -n "$d" ] || exit 126; d=${d%/*}; done'
    opened = opened_with(tmp_path, root, shim)
    assert proof(opened).status == "verified"
    assert opened.compare(opened.review(), "main").base == "main"


@pytest.mark.parametrize("is_absolute", [True, False])
@pytest.mark.parametrize("edit", ["the module", "the link"])
def test_the_base_reads_its_own_version_of_a_module_behind_a_link(tmp_path, root, is_absolute, edit):
    def link_to(name):
        target = root / name if is_absolute else name
        (root / "store").unlink(missing_ok=True)
        (root / "store").symlink_to(target)
        manifest = json.dumps({"Modules": [{"Key": "store", "Dir": str(target)}]})
        write_files(root, {".terraform/modules/modules.json": manifest})

    link_to("v1")
    commit(root, {"main.tf": SOURCE + CALL, "v1/main.tf": "# base\n", "v2/main.tf": "# branch\n"})
    if edit == "the link":
        link_to("v2")
    else:
        write_files(root, {"v1/main.tf": "# branch\n"})
    folder = """$(sed 's/.*"Dir": *"\\([^"]*\\)".*/\\1/' .terraform/modules/modules.json)"""
    opened = opened_with(tmp_path, root, f'[ "$1" = plan ] && cat "{folder}/main.tf" >> {tmp_path}/read')
    opened.compare(opened.review(), "main")
    assert (tmp_path / "read").read_text() == "# branch\n# base\n"


@pytest.mark.parametrize("is_committed", [False, True])
def test_only_a_lock_file_that_the_base_lacks_may_be_set_aside(tmp_path, root, is_committed):
    write_files(root, {".terraform.lock.hcl": LOCK})
    if is_committed:
        git(root, "add", "-f", ".terraform.lock.hcl")
        commit(root, {})
    conflict = (
        '[ "$1" != state ] && [ -f .terraform.lock.hcl ] && echo "Inconsistent dependency lock file" >&2 && exit 1'
    )
    opened = opened_with(tmp_path, root, conflict)
    reviewed = opened.review(tmp_path / "plan.json", wait_for_schemas=False)
    if is_committed:
        with pytest.raises(TfsiftError, match="Cannot plan the base"):
            opened.compare(reviewed, "main")
    else:
        assert opened.compare(reviewed, "main").changes[0].since_base == "standing"
    assert (root / ".terraform.lock.hcl").read_text() == LOCK


def test_a_unit_that_an_older_terragrunt_runs_in_place_is_proved_beside_its_modules(tmp_path, root):
    unit = {"terragrunt.hcl": "", "main.tf": SOURCE + CALL.replace("./", "../"), "terraform.tfstate": "{}"}
    write_files(root / "app", unit)
    write_files(root, {"store/main.tf": ""})
    opened = opened_with(tmp_path, root / "app", '[ "$1" != plan ] || [ -f ../store/main.tf ] || exit 1')
    assert proof(opened, tmp_path / "plan.json").status == "verified"
    assert (root / "app/main.tf").read_text() == unit["main.tf"]


def test_an_ephemeral_resource_is_no_change_and_no_sign_of_another_source(tmp_path):
    opened = {"address": "ephemeral.random_password.a", "mode": "ephemeral", "change": {"actions": ["open"]}}
    document = plan(resource("aws_vpc.a", None, {}))
    document["resource_changes"] += [opened, opened | {"address": "ephemeral.random_bytes.b"}]
    reviewed = review(tmp_path, document, SOURCE)
    assert ([row.address for row in reviewed.changes], reviewed.limits) == (["aws_vpc.a"], ())


STORED = {"values": {"root_module": {"resources": [{"address": "aws_vpc.b"}]}}}
CONFIGURED = {"root_module": {"resources": [{"address": "aws_vpc.a"}, {"address": "aws_vpc.b"}]}}


@pytest.mark.parametrize(
    ("more", "argument", "is_partial"),
    [
        ({}, "", False),
        ({"prior_state": STORED}, "", True),
        ({"configuration": CONFIGURED}, "", True),
        ({"configuration": CONFIGURED}, "count = 0", False),
        ({"configuration": CONFIGURED}, "lifecycle {\n    enabled = false\n  }", False),
    ],
)
def test_a_plan_that_leaves_resources_out_says_so_without_the_key_for_it(tmp_path, more, argument, is_partial):
    source = f'resource "aws_vpc" "a" {{}}\nresource "aws_vpc" "b" {{\n  {argument}\n}}\n'
    assert ("is partial" in str(review(tmp_path, plan(QUIET, **more), source).notices)) == is_partial


def test_a_plan_that_tfsift_runs_with_a_target_is_partial(tmp_path, root):
    assert "is partial" in str(opened_with(tmp_path, root, arguments=["-target=aws_vpc.a"]).review().notices)


def test_out_keeps_the_reviewed_plan_and_not_that_of_a_proof(tmp_path, root):
    write_files(root, {"tfplan": "yesterday"})
    assert proof(opened_with(tmp_path, root, arguments=["-out", "tfplan"])).status == "verified"
    assert json.loads((root / "tfplan").read_text()) == plan(NOISE)
    with pytest.raises(TfsiftError, match="Cannot save the plan"):
        Project(root, str(tmp_path / "terraform"), ["-out=missing/tfplan"]).review()


def test_with_many_roots_out_must_give_each_a_file_of_its_own(tmp_path, root):
    write_files(root, {f"{name}/main.tf": f'provider "aws" {{}}\n{SOURCE}' for name in ("dev", "prod")})
    binary = str(FakeTerraform(tmp_path, plan(NOISE)).path)
    RootSet.find(root, binary, ["-out=tfplan"])["dev"].review()
    assert [path.parent.name for path in root.rglob("tfplan")] == ["dev"]
    with pytest.raises(TfsiftError, match="the same file"):
        RootSet.find(root, binary, ["-out=../tfplan"])


def test_the_state_is_locked_only_on_request(tmp_path, root):
    opened_with(tmp_path, root, f'[ "$1" = plan ] && echo "$@" > {tmp_path}/words', ["-lock=true"]).review()
    assert [word for word in (tmp_path / "words").read_text().split() if "lock" in word] == ["-lock=true"]


@pytest.mark.parametrize(
    ("word", "runs_a_plan"),
    [("-input=true", True), ("-detailed-exitcode", True), ("-out", True), ("-target=a.b", False), ("-destroy", False)],
)
def test_an_argument_that_would_have_no_effect_is_refused(word, runs_a_plan):
    with pytest.raises(TfsiftError, match=word.partition("=")[0]):
        check_plan_arguments(["-input=false", "-var", "a=1", word], runs_a_plan, exits_as_plan_does=False)


def test_a_variable_file_serves_a_given_plan(tmp_path, capsys):
    source = 'variable "n" {}\nresource "aws_vpc" "a" {\n  size = var.n\n}\n'
    document = plan(resource("aws_vpc.a", {"size": 1}, {"size": 2}), variables={"n": {"value": 2}})
    opened, plan_file = project(tmp_path, document, {"app/main.tf": source, "values/prod.tfvars": "n = 2\n"})
    check = ["check", str(plan_file), "-C", str(opened.root / "app"), "--format", "json", "--"]
    assert main([*check, "-var-file=../values/prod.tfvars"]) == 2
    assert json.loads(capsys.readouterr().out)["changes"][0]["set_at"] == {"file": "values/prod.tfvars", "line": 1}
    assert main([*check, "-var-file=prod.tfvars"]) == 1
    assert "no variable file prod.tfvars" in capsys.readouterr().err
