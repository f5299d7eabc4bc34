"""Edits in histories that are no straight line of readable commits."""

import pytest

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tests.evidence.test_unedited import OWN, SOURCE, TAGGED, WITH_KEY, verdict

SIZED = resource("acme_disk.this", {"size": 1}, {"size": 2})


def sized(size, other=0):
    return block("acme_disk", f"size = {size}") + "\n" * 9 + f"locals {{\n  other = {other}\n}}\n"


def test_a_merge_is_not_named_for_the_edit_of_its_branch(tmp_path):
    repository = Repository(tmp_path, sized(1))
    repository.git("switch", "-qc", "work")
    edit = repository.commit(sized(2))
    repository.git("switch", "-q", "main")
    repository.commit(sized(1, other=1))
    repository.git("merge", "-q", "--no-edit", "work")
    row = repository.row(SIZED)
    assert (row.verdict, row.commit.id) == ("real", edit)


def test_a_merge_that_makes_the_edit_is_named(tmp_path):
    repository = Repository(tmp_path, sized(1))
    repository.git("switch", "-qc", "work")
    repository.commit({"README.md": "a"})
    repository.git("switch", "-q", "main")
    repository.git("merge", "-q", "--no-ff", "--no-commit", "work")
    merge = repository.commit(sized(2))
    assert repository.row(SIZED).commit.id == merge


def test_the_losing_side_of_a_merge_is_not_named(tmp_path):
    repository = Repository(tmp_path, sized(1))
    repository.git("branch", "work")
    edit = repository.commit(sized(2))
    repository.git("switch", "-q", "work")
    repository.commit({"README.md": "a"})
    repository.commit(sized(3))
    repository.git("merge", "-q", "--no-edit", "-X", "theirs", "main")
    assert repository.row(SIZED).commit.id == edit


def test_a_key_that_a_merge_dropped_was_deleted(tmp_path):
    repository = Repository(tmp_path, SOURCE)
    repository.git("switch", "-qc", "work")
    repository.commit(WITH_KEY)
    repository.git("switch", "-q", "main")
    repository.git("merge", "-q", "--no-edit", "-s", "ours", "work")
    assert verdict(repository.row(TAGGED)) == "real edit"


def test_a_key_deleted_by_a_commit_with_a_syntax_error(tmp_path):
    repository = Repository(tmp_path, WITH_KEY, SOURCE[:-3], SOURCE)
    row = repository.row(TAGGED)
    assert (row.verdict, row.commit.id) == ("real", repository.commits[1])


def test_a_key_deleted_from_a_file_that_shadowed_another(tmp_path):
    repository = Repository(tmp_path, {"main.tf": SOURCE, "main.tofu": WITH_KEY, "a.tofu": ""}, {"main.tofu": None})
    opentofu = {"provider_name": "registry.opentofu.org/hashicorp/aws"}
    assert verdict(repository.row(TAGGED | opentofu)) == "real edit"


@pytest.mark.parametrize(
    ("before", "old", "after", "new"),
    [
        ('for_each = toset(["a"])', '["a"]', 'for_each = toset(["b"])', '["b"]'),
        ("count = 1", "[0]", 'for_each = toset(["b"])', '["b"]'),
        ("count = 2", "[1]", "count = 1", "[0]"),
    ],
)
def test_a_key_deleted_while_its_instance_gets_another_key(tmp_path, before, old, after, new):
    tags = 'merge({ Name = "a" }, %s ? { maid_tag = "x" } : {})' % ("count.index == 1" if old == "[1]" else "true")
    repository = Repository(
        tmp_path, block("aws_vpc", f"{before}\ntags = {tags}"), block("aws_vpc", f'{after}\ntags = {{ Name = "a" }}')
    )
    values = {"tags": OWN | {"maid_tag": "x"}}, {"tags": OWN}
    moved = resource(f"aws_vpc.this{new}", *values, previous_address=f"aws_vpc.this{old}")
    assert verdict(repository.review(moved).changes[-1]) == "real edit"


def test_a_key_deleted_while_the_state_was_moved_by_hand(tmp_path):
    def keyed(key, source):
        return source.replace("{\n", f'{{\nfor_each = toset(["{key}"])\n', 1)

    repository = Repository(tmp_path, keyed("a", WITH_KEY), keyed("b", SOURCE))
    row = repository.row(resource('aws_vpc.this["b"]', {"tags": OWN | {"maid_tag": "x"}}, {"tags": OWN}))
    assert row.verdict != "noise"


def test_a_plan_of_another_workspace_proves_nothing(tmp_path):
    def source(prod):
        return block("aws_vpc", f'tags = {{ default = {{ Name = "dev" }}, prod = {prod} }}[terraform.workspace]')

    repository = Repository(tmp_path, source('{ Name = "a", maid_tag = "x" }'), source('{ Name = "a" }'))
    assert repository.row(TAGGED).verdict != "noise"


def test_a_plan_that_respells_what_the_source_at_hand_does_not(tmp_path):
    repository = Repository(tmp_path, block("acme_job", 'timeout = "60s"'))
    row = repository.row(resource("acme_job.this", {"timeout": "60s"}, {"timeout": "1m"}))
    assert row.verdict != "noise"


@pytest.mark.parametrize(
    ("before", "after", "live", "config"),
    [
        ("enabled = false", "", {"enabled": False}, {"enabled": True}),
        ("", 'note = ""', {"note": None}, {"note": ""}),
        ("at {\nup = false\n}", "at {\n}", {"at": [{"up": False}]}, {"at": [{"up": True}]}),
        ("j = jsonencode({ a = false })", "j = jsonencode({})", {"j": '{"a":false,"id":1}'}, {"j": "{}"}),
        ("retries = 0", "", {"retries": 0}, {"retries": 3}),
        ('tags = { a = "b" }', 'tags = { a = "b", c = "" }', {"tags": {"a": "b"}}, {"tags": {"a": "b", "c": ""}}),
    ],
)
def test_an_edit_between_nothing_and_a_blank_value(tmp_path, before, after, live, config):
    repository = Repository(tmp_path, block("acme_job", before), block("acme_job", after))
    assert verdict(repository.row(resource("acme_job.this", live, config))) == "real edit"


def test_noise_does_not_hide_a_deleted_argument_that_the_provider_now_computes(tmp_path):
    repository = Repository(tmp_path, block("acme_job", 'tier = "gold"'), block("acme_job", ""))
    stored = {"tier": "gold", "etag": "1", "tags": {}}
    live = stored | {"tags": {"maid_tag": "x"}}
    job = resource("acme_job.this", live, {"tags": {}}, state=stored, unknown={"tier": True, "etag": True})
    rows = repository.review(job).changes
    assert {row.path: row.verdict for row in rows} == {'tags["maid_tag"]': "noise", "tier": "real"}


def test_a_deleted_false_that_the_provider_pads_back_in_is_applied(tmp_path):
    pasts = (block("acme_job", f'at {{\nwait = "60s"\n{more}\n}}') for more in ("up = false", ""))
    values = ({"at": [{"wait": wait, "up": False}]} for wait in ("1m", "60s"))
    assert verdict(Repository(tmp_path, *pasts).row(resource("acme_job.this", *values))) == "noise equivalent"


def test_a_fixed_time_that_gave_way_to_the_clock(tmp_path):
    then = "2024-01-01T00:00:00Z"
    repository = Repository(tmp_path, block("acme_job", f'start = "{then}"'), block("acme_job", "start = timestamp()"))
    assert (
        verdict(repository.row(resource("acme_job.this", {"start": then}, {}, unknown={"start": True}))) == "real edit"
    )


@pytest.mark.parametrize("setting", ["default_tags {\ntags = { %s }\n}", "default_labels = { %s }"])
@pytest.mark.parametrize(("earlier", "expected"), [('maid_tag = "x"', "real"), ('Other = "x"', "noise")])
def test_a_default_of_a_provider_that_the_catalog_lacks(tmp_path, setting, earlier, expected):
    pasts = (f'provider "acme" {{\n{setting % keys}\n}}\n' + block("acme_job") for keys in (earlier, ""))
    job = resource("acme_job.this", {"tags": {"maid_tag": "x"}}, {"tags": {}})
    assert Repository(tmp_path, *pasts).row(job).verdict == expected


def test_a_value_that_a_resource_takes_from_its_provider(tmp_path):
    pasts = (f'provider "acme" {{\nzone = "{zone}"\n}}\n' + block("acme_job") for zone in "ab")
    row = Repository(tmp_path, *pasts).row(resource("acme_job.this", {"zone": "a"}, {"zone": "b"}))
    assert (row.verdict, "Edited at main.tf:2" in row.why) == ("real", True)


def test_a_key_that_left_another_resource_in_an_apply_that_stopped(tmp_path):
    user = block("aws_vpc", "tags = terraform_data.this.output")
    pasts = (block("terraform_data", f'input = {{ Name = "a"{more} }}') + user for more in (', maid_tag = "x"', ""))
    applied = resource("terraform_data.this", {"input": OWN, "output": OWN})
    assert Repository(tmp_path, *pasts).row(applied, TAGGED).verdict == "unsure"


@pytest.mark.parametrize(
    ("here", "there", "row", "expected"),
    [
        (SOURCE, WITH_KEY, TAGGED, "unsure possible-edit"),
        (sized(2), sized(1), SIZED, "unsure possible-edit"),
        (SOURCE, WITH_KEY.replace("maid_tag", "Other"), TAGGED, "noise foreign-entry"),
        (SOURCE, SOURCE[:-3], TAGGED, "noise foreign-entry"),
    ],
)
def test_a_branch_that_lags_behind_what_was_applied(tmp_path, here, there, row, expected):
    repository = Repository(tmp_path, here)
    repository.git("branch", "work")
    repository.commit(there)
    repository.git("switch", "-q", "work")
    found = repository.row(row)
    assert (verdict(found), "what main (" in found.why) == (expected, found.verdict == "unsure")


def test_a_root_that_is_moved_and_rewritten_at_once(tmp_path):
    repository = Repository(tmp_path, {"a/main.tf": "# Old.\n" * 50 + WITH_KEY}, {"a/main.tf": None, "b/x.tf": SOURCE})
    assert verdict(repository.row(TAGGED, root="b")) == "real edit"


FROM_FILES = block("aws_vpc", 'tags = merge({ Name = "a" }, [for f in fileset("m", "*") : { (f) = "x" }]...)')


def test_a_folder_that_lost_its_last_file(tmp_path):
    assert (
        verdict(Repository(tmp_path, {"main.tf": FROM_FILES, "m/maid_tag": ""}, {"m/maid_tag": None}).row(TAGGED))
        == "real edit"
    )


def test_a_submodule_has_no_history_here(tmp_path):
    repository = Repository(tmp_path, FROM_FILES.replace('"*"', '"T*"'))
    repository.git("init", "-q", "m")
    repository.git("-C", "m", "commit", "-q", "--allow-empty", "-m", "Work")
    repository.commit({})
    review = repository.review(TAGGED)
    assert (review.changes[0].verdict, "submodule" in " ".join(review.notices)) == ("unsure", True)


@pytest.mark.parametrize(
    ("link", "earlier"),
    [("override.tf", WITH_KEY), ("p.tf", 'provider "aws" {\ndefault_tags {\ntags = { maid_tag = "x" }\n}\n}\n')],
)
def test_a_block_that_left_a_linked_file(tmp_path, link, earlier):
    repository = Repository(tmp_path, {"shared.tf": earlier, "root/other.tf": ""})
    (repository.folder / "root" / link).symlink_to("../shared.tf")
    repository.commit({"root/main.tf": SOURCE})
    edit = repository.commit({"shared.tf": "# None.\n"})
    row = repository.row(TAGGED, root="root")
    assert (row.verdict, row.commit.id) == ("real", edit)
