"""A key that is deleted from a variable file leaves no trace in the plan, wherever that file is."""

import pytest

from tests.app.fake_terraform import FakeTerraform
from tests.builders import plan, project, resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tests.evidence.test_unedited import TAGGED, verdict
from tfsift import Project

SOURCE = (
    'variable "extra" {\ndefault = {}\n}\nvariable "env" {\ndefault = "dev"\n}\nvariable "size" {\ndefault = 1\n}\n'
    + block("aws_vpc", 'tags = merge({ Name = "a" }, var.extra)')
)
EXTRA, PROD = 'extra = { maid_tag = "x" }\n', 'env = "prod"\n'


def planned(**values):
    return {name: {"value": value} for name, value in ({"extra": {}, "env": "dev", "size": 1} | values).items()}


def test_a_linked_file(tmp_path):
    repository = Repository(tmp_path, {"root/main.tf": SOURCE, "common.tfvars": EXTRA})
    (repository.folder / "root/common.auto.tfvars").symlink_to("../common.tfvars")
    repository.write({"common.tfvars": ""})
    repository.commit({})
    repository.commit({"common.tfvars": EXTRA})
    edit = repository.commit({"common.tfvars": "extra = {}\n"})
    row = repository.row(TAGGED, root="root", variables=planned())
    assert (verdict(row), row.commit.id) == ("real edit", edit)


@pytest.mark.parametrize("left", ["", "extra = {}\n"])
def test_a_file_that_git_ignores(tmp_path, left):
    repository = Repository(tmp_path, {"main.tf": SOURCE, ".gitignore": "*.tfvars\n"})
    repository.write({"terraform.tfvars": PROD + left})
    review = repository.review(TAGGED, variables=planned(env="prod"))
    assert verdict(review.changes[0]) == "unsure removed-entry"
    assert "terraform.tfvars is in no commit" in " ".join(review.notices)


def test_an_ignored_file_of_secrets_beside_a_committed_one(tmp_path):
    files = {"main.tf": SOURCE, ".gitignore": "secret*\n", "terraform.tfvars": "extra = {}\n"}
    repository = Repository(tmp_path, files | {"secret.auto.tfvars": PROD})
    assert verdict(repository.row(TAGGED, variables=planned(env="prod"))) == "noise foreign-entry"


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": SOURCE, "local_override.tf": block("aws_vpc", 'tags = { Name = "a" }')},
        {
            "main.tf": block("aws_vpc", 'tags = merge({ Name = "a" }, try(jsondecode(file("local.json")), {}))'),
            "local.json": "{}",
        },
    ],
)
def test_other_files_that_git_ignores(tmp_path, files):
    repository = Repository(tmp_path, files | {".gitignore": "local*\n"})
    assert repository.row(TAGGED, variables=planned()).verdict == "unsure"


def test_a_file_that_is_committed_encrypted(tmp_path):
    repository = Repository(
        tmp_path, SOURCE, {"terraform.tfvars": "\0GITCRYPT\0a"}, {"terraform.tfvars": "\0GITCRYPT\0b"}
    )
    repository.write({"terraform.tfvars": "extra = {}\n"})
    assert repository.row(TAGGED, variables=planned()).verdict == "unsure"


@pytest.mark.parametrize(
    ("name", "left", "others", "values"),
    [
        ("root/prod.tfvars", "", {}, {}),
        ("root/prod.tfvars", None, {}, {}),
        ("root/prod.tfvars", "extra = {}\n", {"root/a.tfvars": PROD}, {"env": "prod"}),
        ("root/prod.tfvars", PROD, {"root/common.tfvars": "size = 2\n"}, {"env": "prod", "size": 2}),
        ("root/all.tfvars", 'env = "x"\nsize = 2\n', {"root/prod.tfvars": PROD}, {"env": "prod", "size": 2}),
        ("root/envs/prod/eu.tfvars", PROD, {}, {"env": "prod"}),
        ("vars/prod.tfvars", PROD, {}, {"env": "prod"}),
    ],
)
def test_a_file_that_the_plan_may_have_been_given(tmp_path, name, left, others, values):
    earlier = EXTRA + (left or "").replace("extra = {}\n", "")
    repository = Repository(tmp_path, {"root/main.tf": SOURCE, name: earlier} | others, {name: left})
    row = repository.row(TAGGED, root="root", variables=planned(**values))
    assert row.verdict != "noise"
    assert row.commit.id == repository.commits[1]


def test_an_edit_of_the_file_of_another_environment_is_no_edit_here(tmp_path):
    files = {"main.tf": SOURCE, "prod.tfvars": PROD, "test.tfvars": 'env = "test"\n' + EXTRA}
    repository = Repository(tmp_path, files, {"test.tfvars": 'env = "test"\n'})
    row = repository.row(TAGGED, variables=planned(env="prod"))
    assert (verdict(row), "a revision of test.tfvars" in row.why) == ("unsure removed-entry", True)


def test_no_variable_file_is_guessed_for_a_plan_that_tfsift_ran(tmp_path):
    document = plan(resource("acme_queue.this", {"env": "dev"}, {"env": "prod"}), variables=planned(env="prod"))
    files = {"main.tf": SOURCE + block("acme_queue", "env = var.env"), "prod.tfvars": PROD}
    opened, plan_file = project(tmp_path, document, files)
    fake = FakeTerraform(tmp_path, document)
    given, ran = opened.review(plan_file), Project(opened.root, str(fake.path)).review()
    assert [review.set_at(review.changes[0]).path.name for review in (given, ran)] == ["prod.tfvars", "main.tf"]
