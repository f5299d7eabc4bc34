"""A key that apply would remove is noise only with a witness. That the history lacks it is none."""

import json
import unicodedata
from pathlib import Path

import pytest

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tests.evidence.test_unedited import OWN, SOURCE, verdict
from tfsift.evidence.key_search import WordIndex
from tfsift.workspace.git import Git

KEY = "BackupPlan"
SETS_IT = f'extra = {{ {KEY} = "daily" }}\n'
NOISE, UNSURE = "noise foreign-entry", "unsure removed-entry"


def stored(key=KEY, name="this"):
    return resource(f"aws_vpc.{name}", {"tags": OWN | {key: "daily"}}, {"tags": OWN})


@pytest.mark.parametrize(("key", "expected"), [(KEY, NOISE), ("aws:ec2:fleet-id", NOISE), ("Compliance", UNSURE)])
def test_a_key_that_nothing_sets_needs_a_known_owner(tmp_path, key, expected):
    assert verdict(Repository(tmp_path, SOURCE).row(stored(key))) == expected


def on_a_branch(repository):
    repository.git("switch", "-qc", "work")
    repository.commit({"other/main.tf": SETS_IT})
    repository.commit({"other/main.tf": ""})
    repository.git("switch", "-q", "main")
    repository.git("reflog", "expire", "--expire=all", "--all")


def in_a_tag(repository):
    on_a_branch(repository)
    repository.git("tag", "v1", "work")
    repository.git("branch", "-qD", "work")


def amended(repository):
    repository.commit({"other/main.tf": SETS_IT})
    repository.write({"other/main.tf": ""})
    repository.git("commit", "-qa", "--amend", "-m", "Work")


def stashed(repository):
    repository.commit({"other/main.tf": ""})
    repository.write({"other/main.tf": SETS_IT})
    repository.git("stash", "-q")


def ignored(repository):
    repository.commit({".gitignore": "*.tfvars\n"})
    repository.write({"a/b/c/prod.tfvars": SETS_IT})


def uncommitted(repository):
    repository.commit({"other/main.tf": ""})
    repository.write({"other/main.tf": SETS_IT})


def in_a_pipeline(repository):
    repository.commit({".github/workflows/apply.yml": f"run: terraform apply -var 'extra={{{KEY}=\"a\"}}'\n"})


def in_a_branch_not_taken(repository):
    tags = f'tags = merge({{ Name = "a" }}, false ? {{ {KEY} = "daily" }} : {{}})'
    repository.commit(block("aws_vpc", tags))


@pytest.mark.parametrize(
    "route", [on_a_branch, in_a_tag, amended, stashed, ignored, uncommitted, in_a_pipeline, in_a_branch_not_taken]
)
def test_a_known_owner_is_not_enough_if_anything_sets_the_key(tmp_path, route):
    repository = Repository(tmp_path, SOURCE)
    assert verdict(repository.row(stored())) == NOISE
    route(repository)
    row = repository.row(stored())
    assert (verdict(row), "The key is also in " in row.why) == (UNSURE, True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("envs/a/prod.vars", SETS_IT),
        ("bin/a/deploy", SETS_IT),
        ("ci/a/deploy.py", f"run('terraform apply -var {SETS_IT}')"),
        ("ci/a/deploy.ps1", SETS_IT.encode("utf-16")),
    ],
)
def test_a_file_of_any_name_may_have_set_the_key(tmp_path, name, content):
    repository = Repository(tmp_path, SOURCE, {name: content}, {name: None})
    assert f"a revision of {name}" in repository.row(stored()).why


@pytest.mark.parametrize(
    "files",
    [
        {"lambda/tagger.py": SETS_IT},
        {"tfplan": b"PK\0" + SETS_IT.encode()},
        {f"docs/{KEY}/README.md": "", "README.md": "a"},
        {"README.md": SETS_IT},
        {"plan.json": json.dumps({"format_version": "1.2", "tags": {KEY: "daily"}})},
        {"other/main.tf": f'# Automation adds {KEY}.\nignore_changes = [\n tags["A"],\n tags["{KEY}"],\n]\n'},
        {"other/main.tf": f'provider "aws" {{\nignore_tags {{\nkeys = ["{KEY}"]\n}}\n}}\n'},
    ],
)
def test_what_only_speaks_of_the_key_does_not_set_it(tmp_path, files):
    assert verdict(Repository(tmp_path, SOURCE, files).row(stored())) == NOISE


@pytest.mark.parametrize(
    ("text", "key", "is_found"),
    [
        ('"kubernetes.io/cluster/${var.name}" = "owned"', "kubernetes.io/cluster/blue", True),
        ('format("kubernetes.io/cluster/%s", var.name)', "kubernetes.io/cluster/blue", True),
        ('join("/", ["kubernetes.io/cluster", var.name])', "kubernetes.io/cluster/blue", True),
        ('"${local.prefix}/discovery" = 1', "karpenter.sh/discovery", True),
        ("tags:\n  c7n:status: ok\r\n", "c7n:status", True),
        ('"Cost Center" = 1', "Cost Center", True),
        ('# BackupPlan = "daily"', "BackupPlan", True),
        (unicodedata.normalize("NFD", '"Propriétaire" = 1'), "Propriétaire", True),
        ('"kubernetes.io/cluster/green" = "owned"', "kubernetes.io/cluster/blue", False),
        ("NoBackupPlans = 1", "BackupPlan", False),
    ],
)
def test_how_a_key_may_be_written(text, key, is_found):
    assert bool(WordIndex([(Path("a.tf"), text.encode())]).file_with(key)) == is_found


def test_the_history_is_searched_once_for_all_keys_and_plans(tmp_path, monkeypatch):
    searches, search = [], Git.committed_files
    monkeypatch.setattr(Git, "committed_files", lambda git: searches.append(git) or search(git))
    repository = Repository(tmp_path, "".join(block("aws_vpc", 'tags = { Name = "a" }', name) for name in "ab"))
    for _ in range(2):
        review = repository.review(stored("c7n:a", "a"), stored("c7n:b", "b"))
        assert [verdict(row) for row in review.changes] == [NOISE, NOISE]
    assert len(searches) == 1


def test_a_search_that_cannot_be_finished_is_no_witness(tmp_path, monkeypatch):
    monkeypatch.setattr("tfsift.workspace.git._MOST_BYTES", 10)
    review = Repository(tmp_path, SOURCE).review(stored())
    assert (verdict(review.changes[0]), "too large to search" in " ".join(review.notices)) == (UNSURE, True)


def test_a_forgotten_variable_file_is_named(tmp_path):
    row = Repository(tmp_path, {"main.tf": SOURCE, "envs/prod.tfvars": 'extra = { Pci = "a" }'}).row(stored("Pci"))
    assert "The key is also in envs/prod.tfvars." in row.why


@pytest.mark.parametrize(("keys", "expected"), [([KEY], NOISE), ([KEY, "Compliance"], UNSURE)])
def test_each_tag_in_a_set_of_blocks_needs_a_witness(tmp_path, keys, expected):
    group = resource("aws_autoscaling_group.this", {"tag": [{"key": key, "value": "a"} for key in keys]}, {"tag": []})
    assert verdict(Repository(tmp_path, block("aws_autoscaling_group")).row(group)) == expected


@pytest.mark.parametrize("is_amended", [True, False])
def test_a_respelling_that_only_the_reflog_or_one_of_many_branches_has(tmp_path, is_amended):
    job = resource("acme_job.this", {"wait": "1m"}, {"wait": "60s"})
    repository = Repository(tmp_path, block("acme_job", 'wait = "60s"'))
    assert verdict(repository.row(job)) == "noise equivalent"
    repository.commit(block("acme_job", 'wait = "1m"'))
    if not is_amended:
        repository.git("branch", "colleague")
    repository.git("reset", "-q", "--hard", "HEAD^")
    for number in range(0 if is_amended else 25):
        tip = repository.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", str(number)).strip()
        repository.git("branch", f"bump-{number}", tip)
    row = repository.row(job)
    assert verdict(row) == "unsure possible-edit"
    assert ("a commit in the reflog" if is_amended else "colleague") in row.why


def test_drift_that_was_written_into_the_source_and_taken_out_again(tmp_path):
    live = {"tags": OWN | {"Audit": "a"}}
    repository = Repository(tmp_path, SOURCE)
    repository.row(resource("aws_vpc.this", live, {"tags": OWN}, state={"tags": OWN}))
    saved = resource("aws_vpc.this", live, {"tags": OWN})
    assert verdict(repository.row(saved)) == NOISE
    repository.commit(block("aws_vpc", 'tags = { Name = "a", Audit = "a" }'))
    repository.commit(SOURCE)
    assert verdict(repository.row(saved)) == "unsure possible-edit"


def test_the_text_beside_a_timestamp_must_be_the_live_one(tmp_path):
    source = block("aws_vpc", 'tags = { Built = "dev-${timestamp()}" }')
    repository, verdicts = Repository(tmp_path, source), []
    for prefix in ("dev", "prod"):
        live = {"tags": {"Built": f"{prefix}-2024-03-03T10:00:00Z"}}
        verdicts.append(repository.row(resource("aws_vpc.this", live, {}, unknown={"tags": {"Built": True}})).verdict)
    assert verdicts == ["noise", "unsure"]


def test_a_deleted_key_with_a_combining_accent(tmp_path):
    earlier = block("aws_vpc", unicodedata.normalize("NFD", 'tags = { Name = "a", "Propriétaire" = "daily" }'))
    assert verdict(Repository(tmp_path, earlier, SOURCE).row(stored("Propriétaire"))) == "real edit"


def test_a_key_that_goes_when_a_module_is_enabled(tmp_path):
    call = 'module "m" {\nsource = "./m"\nlifecycle {\nenabled = %s\n}\n}\n'
    user = block("aws_vpc", 'tags = try(module.m.tags, { Name = "a", Old = "daily" })')
    first = {"main.tf": call % "false" + user, "m/main.tf": 'output "tags" {\nvalue = { Name = "a" }\n}\n'}
    assert verdict(Repository(tmp_path, first, call % "true" + user).row(stored("Old"))) == "real edit"


@pytest.mark.parametrize(
    ("name", "live", "config", "expected"),
    [
        ("kind", "query", "metric", "untouched"),
        ("paused", True, False, "drift"),
        ("paused", False, True, "drift"),
        ("paused", True, None, "drift"),
        ("zones", ["a", "b"], ["a"], "drift"),
        ("model", '{"on":true}', '{"on":false}', "drift"),
        ("source_ranges", ["0.0.0.0/0"], [], "guarded-drift"),
        ("owner", "intern", "dba", "guarded-drift"),
    ],
)
def test_only_what_may_be_a_respelling_is_put_down_to_the_api(tmp_path, name, live, config, expected):
    repository = Repository(tmp_path, block("acme_job", f"{name} = {json.dumps(config)}"))
    row = repository.row(resource("acme_job.this", {name: live}, {name: config}))
    assert verdict(row) == f"unsure {expected}"
    assert ("as the API reports" in row.advice) == (expected == "untouched")


@pytest.mark.parametrize("default", ['"Expose":{}', '"Retries":3'])
def test_drift_in_a_document_that_the_api_had_filled_in(tmp_path, default):
    state, live = ({"model": f'{{{default},"Protocol":"{protocol}"}}'} for protocol in ("http", "grpc"))
    repository = Repository(tmp_path, block("acme_job", 'model = jsonencode({ Protocol = "http" })'))
    row = repository.row(resource("acme_job.this", live, {"model": '{"Protocol":"http"}'}, state=state))
    assert verdict(row) == "unsure drift"


def test_a_policy_in_another_root_guards_its_key(tmp_path):
    tagged = resource("aws_vpc.this", {"tags": OWN | {"Tier": "a"}}, {"tags": OWN}, state={"tags": OWN})
    repository = Repository(tmp_path, {"app/main.tf": SOURCE})
    assert verdict(repository.row(tagged, root="app")) == NOISE
    repository.write({"iam/policies/read.json": '{"StringEquals": {"aws:ResourceTag/Tier": "a"}}'})
    row = repository.row(tagged, root="app")
    assert (verdict(row), "iam/policies/read.json" in row.why) == ("unsure guarded-drift", True)


@pytest.mark.parametrize("folder", ["app", "iam"])
@pytest.mark.parametrize(("key", "expected"), [("acme:tier", "unsure guarded-drift"), ("acme:scan", NOISE)])
def test_a_policy_whose_key_is_an_expression(tmp_path, folder, key, expected):
    tagged = resource("aws_vpc.this", {"tags": OWN | {key: "a"}}, {"tags": OWN}, state={"tags": OWN})
    policy = 'locals {\n  condition = "aws:ResourceTag/acme:${var.key}"\n}\n'
    files = {"app/main.tf": SOURCE, f"{folder}/policy.tf": policy, f"{folder}/prod.tfvars": 'key = "tier"\n'}
    assert verdict(Repository(tmp_path, files).row(tagged, root="app")) == expected


def test_a_foreign_key_that_the_default_tags_now_set(tmp_path):
    def tags(own, merged):
        return {"tags": OWN | own, "tags_all": OWN | merged}

    live, repository = tags({"Audit": "a"}, {"Audit": "a"}), Repository(tmp_path, SOURCE)
    assert verdict(repository.row(resource("aws_vpc.this", live, tags({}, {}), state=tags({}, {})))) == NOISE
    repository.commit(SOURCE + 'provider "aws" {\ndefault_tags {\ntags = { Audit = "b" }\n}\n}\n')
    assert verdict(repository.row(resource("aws_vpc.this", live, tags({}, {"Audit": "b"})))) == "real edit"
