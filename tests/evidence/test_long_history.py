"""What is skipped or reused in a long history, and what a row says once the budget is spent."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.builders import foreign_tag, resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tfsift.configuration.tree import Configuration
from tfsift.evidence import budget
from tfsift.evidence.changed_headers import FileComparer
from tfsift.evidence.own_files import own_files
from tfsift.evidence.repository import HistoryError
from tfsift.workspace.disk import Disk
from tfsift.workspace.git import Git

RESIZED = resource("acme_queue.this", {"size": 1}, {"size": 2})
SIZED = block("acme_queue", "size = var.size") + 'variable "size" {}\nvariable "image" {}\n'
POLICY = 'resource "a" "policy" {\n  text = <<E\nresource "a" "b" {\n}\n%s\nE\n}\nlocals {\n  x = %s\n  y = 1\n}\n'


def leave_no_steps(monkeypatch):
    for name in ("STEPS_OF_A_ROW", "SHARED_STEPS", "SHARED_STEPS_OF_REAL_ROWS"):
        monkeypatch.setattr(budget, name, 0)


def variables(**values):
    return {name: {"value": value} for name, value in values.items()}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        (POLICY % ("one", 1), POLICY % ("two", 1), {("resource",), ("resource", "a", "policy")}),
        (POLICY % ("one", 1), POLICY % ("one", 2), {("local",), ("local", "x")}),
        (POLICY % ("one", 1), "# A remark\n" + POLICY % ("one", 1), set()),
        ('output "a" {\n}\n', '/*\noutput "a" {\n}\n*/\n', {("output",), ("output", "a")}),
        ('output "a" {\n}\n', 'output "a" {\n', {()}),
    ],
)
def test_which_declarations_a_commit_changes(old, new, changed):
    assert FileComparer("main.tf", has_variables=False).changed_headers(old.encode(), new.encode()) == changed


@pytest.mark.parametrize(
    ("name", "text"),
    [("terraform.tfvars", 'image = "v%d"\nsize = %d\n'), ("a.auto.tfvars.json", '{"image": "v%d", "size": %d}')],
)
def test_commits_to_other_variables_of_a_file_are_not_visited(tmp_path, monkeypatch, name, text):
    monkeypatch.setattr(budget, "MOST_REVISIONS", 1)
    later = ({name: text % (number, 2)} for number in range(5))
    repository = Repository(tmp_path, {"main.tf": SIZED, name: text % (0, 1)}, *later)
    row = repository.row(RESIZED, variables=variables(size=2, image="v4"))
    assert (row.cause, row.commit.id) == ("edit", repository.commits[1])


def test_a_value_that_a_commit_left_alone_is_not_worked_out_again(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "SHARED_STEPS", 0)
    monkeypatch.setattr(budget, "SHARED_STEPS_OF_REAL_ROWS", 0)
    costly = 'locals {\n  many = [for n in range(1000) : n + var.step]\n}\nvariable "step" {\n  default = 1\n}\n'
    sources = (costly + block("acme_queue", f"size = local.many[{index}]") for index in (0, 1))
    repository = Repository(tmp_path, *sources)
    assert repository.row(RESIZED, variables=variables(step=1)).commit.id == repository.commits[1]


CHAIN = {
    "main.tf": 'variable "size" {\n  default = 2\n}\nmodule "m" {\n  source = "./new"\n  size = var.size\n}\n'
    + block("acme_queue", "size = local.size")
    + "locals {\n  size = module.m.size\n}\n",
    "new/main.tf": 'variable "size" {}\noutput "size" {\n  value = min(var.size, local.most, local.files)\n}\n'
    'locals {\n  most = yamldecode(file("${path.module}/most.yaml"))\n'
    '  files = length(fileset(path.module, "**/*.txt"))\n}\n',
    "new/most.yaml": "2",
    "new/a.txt": "",
    "new/deep/b.txt": "",
    "old/main.tf": 'variable "size" {}\noutput "size" {\n  value = 1\n}\n',
}


@pytest.mark.parametrize(
    "earlier",
    [
        {"main.tf": CHAIN["main.tf"].replace("= 2", "= 1")},
        {"main.tf": CHAIN["main.tf"].replace("./new", "./old")},
        {"terraform.tfvars": "size = 1"},
        {"new/override.tf": "locals {\n  most = 1\n}\n"},
        {"new/most.yaml": "1"},
        {"new/deep/b.txt": None},
    ],
)
def test_a_value_is_not_reused_when_anything_behind_it_differs(tmp_path, earlier):
    first = {name: text for name, text in (CHAIN | earlier).items() if text is not None}
    repository = Repository(tmp_path, first, dict.fromkeys(first) | CHAIN)
    row = repository.row(RESIZED, variables=variables(size=2))
    assert (row.cause, row.commit.id) == ("edit", repository.commits[1])


def test_a_value_is_not_reused_when_a_link_led_elsewhere(tmp_path):
    source = block("acme_queue", "size = local.size") + 'locals {\n  size = yamldecode(file("size"))\n}\n'
    repository = Repository(tmp_path, {"one": "1", "two": "2"})
    link = repository.folder / "size"
    for target in ("one", "two"):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        commit = repository.commit(source)
    assert repository.row(RESIZED).commit.id == commit


def test_a_row_is_not_noise_when_the_budget_ends_before_its_history(tmp_path, monkeypatch):
    repository = Repository(tmp_path, block("acme_flag", 'value = "{\\"a\\":1}"'))
    respelled = resource("acme_flag.this", {"value": '{ "a": 1 }'}, {"value": '{"a":1}'})
    assert repository.row(respelled).verdict == "noise"
    leave_no_steps(monkeypatch)
    row = repository.row(respelled)
    assert row.verdict != "noise"
    assert "the history is longer than tfsift reads" in row.why


def test_a_rule_for_noise_does_not_stand_on_a_history_that_was_cut_short(tmp_path, monkeypatch):
    repository = Repository(tmp_path, block("aws_vpc", 'tags = { Name = "a" }'))
    tagged = resource("aws_vpc.this", {"tags": {"Name": "a", "aws:x": "y"}}, {"tags": {"Name": "a"}})
    assert repository.row(tagged).verdict == "noise"
    leave_no_steps(monkeypatch)
    row = repository.row(tagged)
    assert (row.verdict, "Git history was not used" in row.why) == ("unsure", True)


def test_one_costly_row_leaves_steps_for_the_next():
    spending = budget.Budget()
    with pytest.raises(budget.BudgetError), spending.for_row(is_real=False):
        spending.spend(budget.SHARED_STEPS)
    with spending.for_row(is_real=False):
        spending.spend(budget.SHARED_STEPS // 4)


def test_a_file_that_a_filter_encrypts_is_read_as_it_was_checked_out(tmp_path):
    repository = Repository(tmp_path)
    repository.git("config", "filter.crypt.clean", "gzip -n")
    repository.git("config", "filter.crypt.smudge", "gunzip")
    files = {"main.tf": SIZED, ".gitattributes": "*.tfvars filter=crypt\n", "terraform.tfvars": "size = 1\n"}
    repository.commit(files)
    commit = repository.commit({"terraform.tfvars": "size = 2\n"})
    row = repository.row(RESIZED, variables=variables(size=2))
    assert (row.cause, row.commit.id) == ("edit", commit)


def test_a_large_plan_in_the_repository_is_not_read_in_a_search(tmp_path, monkeypatch):
    filler = '"aws:ResourceTag/Team", ' * 20_000
    repository = Repository(tmp_path, block("aws_vpc", ""))
    repository.write({"plan[1].json": f'{{"format_version": "1.2", "a": [{filler}0]}}', "policy.json": f"[{filler}0]"})
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or read_bytes(path))
    with closing(Git(repository.folder)) as git:
        assert [path.name for path, _ in git.files_with(("resourcetag",))] == ["policy.json"]
    assert "policy.json" in [path.name for path, _ in own_files(Configuration(repository.folder, Disk()))]
    assert "plan[1].json" not in read


def test_what_follows_from_noise_is_not_noise_when_its_own_history_was_cut_short(tmp_path, monkeypatch):
    document = "data.aws_iam_policy_document.a"
    source = block("aws_s3_bucket") + block("aws_s3_bucket_policy", f"policy = {document}.json")
    source += 'data "aws_iam_policy_document" "a" {\ndepends_on = [aws_s3_bucket.this]\n'
    repository = Repository(tmp_path, source + 'statement {\nactions = ["s3:GetObject"]\n}\n}\n')
    read = resource(document, None, {}, actions=["read"], action_reason="read_because_dependency_pending")
    stored = {"policy": '{"Statement": [{"Effect": "Allow", "Action": "s3:GetObject"}]}'}
    rows = (
        foreign_tag("aws_s3_bucket.this"),
        read,
        resource("aws_s3_bucket_policy.this", stored, {}, unknown={"policy": True}),
    )
    assert repository.row(*rows).verdict == "noise"
    leave_no_steps(monkeypatch)
    assert repository.row(*rows).verdict == "unsure"


def test_an_object_that_a_partial_clone_lacks_costs_no_other(tmp_path):
    repository = Repository(tmp_path, "# one", "# two")
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("clone", "-q", "--filter=blob:none", repository.folder.as_uri(), "../partial")
    old, new = repository.git("rev-parse", "HEAD^:main.tf", "HEAD:main.tf").split()
    repository.folder.rename(tmp_path / "gone")  # so that no release of git can fetch it
    with closing(Git(tmp_path / "partial")) as git:
        git.read_ahead([old, new])
        assert git.content(new) == b"# two"
        with pytest.raises(HistoryError, match="lacks earlier revisions"):
            git.content(old)
