"""Taking an ignore out is an edit, though the plan shows only drift."""

import pytest

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tests.evidence.test_unedited import OWN, SOURCE, verdict
from tests.overview.test_groups import groups_of
from tfsift.evidence.budget import LATEST_COMMITS
from tfsift.review.base import Base

DRIFTED = resource("aws_vpc.this", {"tags": OWN | {"acme:plan": "x"}}, {"tags": OWN}, state={"tags": OWN})


def ignoring(paths, name="this"):
    body = f'tags = {{ Name = "a" }}\nlifecycle {{\nignore_changes = {paths}\n}}'
    return block("aws_vpc", body).replace('"this"', f'"{name}"')


def provider(setting):
    return SOURCE + f'provider "aws" {{\nignore_tags {{\n{setting}\n}}\n}}\n'


def listed(keys):
    return {"main.tf": provider("keys = local.ignored"), "locals.tf": f"locals {{\nignored = {keys}\n}}\n"}


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ignoring('[tags["acme:plan"]]'), SOURCE),
        (ignoring("all"), SOURCE),
        (ignoring("[\ncidr_block,\ntags,\n]"), ignoring("[\ncidr_block,\n]")),
        ({"main.tf": SOURCE, "override.tf": ignoring("[tags]")}, {"override.tf": None}),
        (provider('keys = ["acme:plan"]'), SOURCE),
        (provider('key_prefixes = ["acme:"]'), provider('key_prefixes = ["acme:cost"]')),
        (listed('["acme:plan", "b"]'), listed('["b"]')),
    ],
)
def test_drift_that_a_removed_ignore_hid_is_not_noise(tmp_path, old, new, is_committed):
    repository = Repository(tmp_path, old)
    commit = repository.commit(new) if is_committed else repository.write(new)
    review = repository.review(DRIFTED)
    (row,) = review.changes
    assert (verdict(row), row.commit and row.commit.id) == ("unsure possible-edit", commit)
    assert (review.suggestions(), review.passes(allow_noise=True)) == ((), False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ignoring('[tags["other"]]'), SOURCE),
        (SOURCE + ignoring("[tags]", "other"), SOURCE),
        (provider('keys = ["other"]'), SOURCE),
    ],
)
def test_an_ignore_of_something_else_leaves_it_noise(tmp_path, old, new):
    assert verdict(Repository(tmp_path, old, new).row(DRIFTED)) == "noise foreign-entry"


def test_it_is_noise_again_once_the_root_has_moved_on(tmp_path):
    later = (f"# {number}\n{SOURCE}" for number in range(LATEST_COMMITS - 1))
    repository = Repository(tmp_path, ignoring("[tags]"), SOURCE, *later)
    assert verdict(repository.row(DRIFTED)) == "unsure possible-edit"
    repository.commit(SOURCE)
    assert verdict(repository.row(DRIFTED)) == "noise foreign-entry"


@pytest.mark.parametrize(
    ("old", "seen_by_base", "live"),
    [
        (ignoring("[tags]"), OWN | {"acme:plan": "x"}, OWN | {"acme:plan": "x"}),
        (ignoring("[tags]"), {"Name": "b"}, {"Name": "b"}),
        (provider('keys = ["acme:plan"]'), OWN, OWN | {"acme:plan": "x"}),
    ],
)
def test_against_the_base_it_is_named_as_the_edit(tmp_path, old, seen_by_base, live):
    repository, state = Repository(tmp_path, old), {"tags": OWN}
    base = Base("main", repository.review(resource("aws_vpc.this", {"tags": seen_by_base}, state=state)).context)
    commit = repository.commit(SOURCE)
    review = repository.review(resource("aws_vpc.this", {"tags": live}, {"tags": OWN}, state=state))
    (group,) = groups_of(review.against(base))
    assert (group.title, group.commit.id) == (f"Stop ignoring {group.rows[0].path} of aws_vpc.this", commit)
    assert group.section.name == "BRANCH"
