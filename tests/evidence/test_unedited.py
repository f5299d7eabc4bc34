"""What a history with no edit proves, and when it proves nothing."""

import json
import subprocess

import pytest

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository

OWN = {"Name": "a"}
TAGGED = resource("aws_vpc.this", {"tags": OWN | {"maid_tag": "x"}}, {"tags": OWN})
SOURCE = block("aws_vpc", 'tags = { Name = "a" }')
WITH_KEY = block("aws_vpc", 'tags = { Name = "a", maid_tag = "y" }')
LOCK = 'provider "registry.terraform.io/acme/acme" {\n  version = "%s"\n}\n'


def verdict(row):
    return f"{row.verdict} {row.cause}"


def test_a_key_with_a_known_owner_that_no_revision_set_is_foreign(tmp_path):
    assert verdict(Repository(tmp_path, SOURCE).row(TAGGED)) == "noise foreign-entry"


@pytest.mark.parametrize(
    "earlier",
    [
        WITH_KEY,
        SOURCE + 'provider "aws" {\ndefault_tags {\ntags = { maid_tag = "x" }\n}\n}\n',
        block("aws_vpc", 'tags = { for k in ["Name", "maid_tag"] : k => "a" }'),
    ],
)
def test_a_key_that_an_earlier_revision_set_was_deleted(tmp_path, earlier):
    assert verdict(Repository(tmp_path, earlier, SOURCE, "# Later.\n" + SOURCE).row(TAGGED)) == "real edit"


@pytest.mark.parametrize(
    "earlier",
    [
        block("aws_vpc", 'tags = zipmap([strrev("emaN")], ["a"])'),
        block("aws_vpc", 'tags = { Name = "a" }\nlifecycle {\nignore_changes = [tags["maid_tag"]]\n}'),
    ],
)
def test_a_change_that_cannot_be_worked_out_is_named(tmp_path, earlier):
    repository = Repository(tmp_path, earlier, SOURCE)
    row = repository.row(TAGGED)
    assert (row.verdict, row.commit.id) == ("unsure", repository.commits[1])


@pytest.mark.parametrize(
    ("source", "variables", "said"),
    [
        ('variable "t" {}\n' + block("aws_vpc", "tags = var.t"), {"t": {"value": OWN}}, "var.t comes from -var"),
        (block("aws_vpc", 'tags = merge(jsondecode(file("none")), { Name = "a" })'), {}, "could not read"),
        (WITH_KEY, {}, "does not give the planned value"),
    ],
)
def test_a_list_that_is_not_complete_proves_nothing(tmp_path, source, variables, said):
    review = Repository(tmp_path, source).review(TAGGED, variables=variables)
    assert verdict(review.changes[0]) == "unsure removed-entry"
    assert said in " ".join(review.notices)


def test_a_shallow_clone_proves_nothing(tmp_path):
    repository = Repository(tmp_path, WITH_KEY, SOURCE, {"README.md": "a"}, {"README.md": "b"})
    subprocess.run(["git", "clone", "-q", "--depth=2", repository.folder.as_uri(), tmp_path / "clone"], check=True)
    repository.folder = tmp_path / "clone"
    review = repository.review(TAGGED)
    assert verdict(review.changes[0]) == "unsure removed-entry"
    assert "git fetch --unshallow" in " ".join(review.notices)


def test_a_single_commit_proves_nothing_and_the_row_says_so(tmp_path):
    repository = Repository(tmp_path)
    repository.write(block("acme_queue", "size = 2"))
    repository.git("add", "-A")
    repository.git("commit", "-q", "--amend", "-m", "All")
    row = repository.row(resource("acme_queue.this", {"size": 1}, {"size": 2}))
    assert row.why.endswith("assumes an edit, because the repository has a single commit.")


def test_a_walk_that_reaches_its_bound_proves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tfsift.evidence.budget.MOST_REVISIONS", 1)
    review = Repository(tmp_path, *(SOURCE.replace("tags", " " * n + "tags") for n in range(4))).review(TAGGED)
    assert (review.changes[0].verdict, "no more than 1 revisions" in review.notices[0]) == ("unsure", True)


def test_a_broken_revision_is_passed_over(tmp_path):
    assert Repository(tmp_path, SOURCE, SOURCE[:-3], SOURCE).row(TAGGED).verdict == "noise"


@pytest.mark.parametrize(
    ("live", "config"), [('{"b":1,"a":2}', '{"a": 2, "b": 1}'), ("6.048e+08", "604800000"), ("", None)]
)
def test_one_meaning_is_noise_for_any_provider(tmp_path, live, config):
    repository = Repository(tmp_path, block("acme_flag", f"value = {json.dumps(config)}"))
    row = repository.row(resource("acme_flag.this", {"value": live}, {"value": config}))
    assert verdict(row) == "noise equivalent"


@pytest.mark.parametrize(("stored_size", "expected"), [(2, "unsure untouched"), (1, "real edit"), (3, "real edit")])
def test_an_edit_that_the_state_has_is_applied(tmp_path, stored_size, expected):
    pasts = (block("acme_board", f"model = jsonencode({{ size = {size} }})") for size in (1, 2))
    live = json.dumps({"size": stored_size, "added": 1000})
    row = Repository(tmp_path, *pasts).row(resource("acme_board.this", {"model": live}, {"model": '{"size":2}'}))
    assert verdict(row) == expected


def test_an_expression_over_a_data_source_is_unsure(tmp_path):
    source = 'data "acme_image" "a" {}\n' + block("acme_host", "image = data.acme_image.a.id")
    row = Repository(tmp_path, source).row(resource("acme_host.this", {"image": "1"}, {"image": "2"}))
    assert (verdict(row), "data.acme_image.a" in row.why) == ("unsure moving-data", True)


def test_a_provider_upgrade_is_a_cause(tmp_path):
    pasts = ({"main.tf": block("acme_host"), ".terraform.lock.hcl": LOCK % version} for version in ("1.0.0", "2.0.0"))
    row = Repository(tmp_path, *pasts).row(resource("acme_host.this", {"fast": None}, {"fast": True}))
    assert (verdict(row), "from 1.0.0 to 2.0.0" in row.why) == ("unsure provider-upgrade", True)


@pytest.mark.parametrize(
    ("versions", "expected"), [(["1.0.0"], "noise"), (["1.0.0", "2.0.0"], "unsure"), (["~> 1.0"], "unsure")]
)
def test_a_downloaded_module_counts_only_while_its_version_stands(tmp_path, versions, expected):
    repository = Repository(
        tmp_path, *(f'module "m" {{\nsource = "a/b/c"\nversion = "{one}"\n}}\n' for one in versions)
    )
    manifest = json.dumps({"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]})
    repository.write({".terraform/modules/modules.json": manifest, ".terraform/modules/m/main.tf": SOURCE})
    row = repository.row(resource("module.m.aws_vpc.this", {"tags": OWN | {"maid_tag": "x"}}, {"tags": OWN}))
    assert row.verdict == expected
