"""`--base` against real plans."""

import time

import pytest

from tests.builders import here, write_files
from tests.live.spying import Spy
from tests.live.stage import Stage
from tests.live.test_verify import BINARIES, checksums
from tfsift import Project, TfsiftError

pytestmark = pytest.mark.live
AUTHOR = ("-c", "user.name=a", "-c", "user.email=a@example.com")


def block(name, value):
    return f'resource "terraform_data" "{name}" {{\n  input = {value}\n}}\n'


def source(merged="1", default="1", name="old", more=""):
    variables = f'variable "file" {{}}\nvariable "flag" {{}}\nvariable "default" {{ default = {default} }}\n'
    blocks = "".join(block(one, f"var.{one}") for one in ("file", "flag", "default"))
    blocks += block("merged", merged) + block(name, merged) + block("clock", "plantimestamp()")
    return variables + blocks + more


BRANCH = """
moved {
  from = terraform_data.old
  to   = terraform_data.new
}
import {
  to = terraform_data.imported
  id = "x"
}
resource "terraform_data" "imported" {}
"""


@pytest.mark.parametrize("binary", BINARIES)
def test_the_base_is_planned_on_the_branchs_refresh(binary, monkeypatch):
    files = {"main.tf": source(more=block("reverted", "1")), "prod.tfvars": "file = 1\n"}
    with Stage(files, binary, apply=False) as stage:
        monkeypatch.setattr("os.environ", stage.env)
        stage.terraform("apply", "-auto-approve", "-var-file=prod.tfvars", "-var=flag=1")
        time.sleep(1)  # so that the clock has moved
        write_files(stage.root, {"main.tf": source("2", more=block("reverted", "2"))})
        stage.run("git", *AUTHOR, "commit", "-am", "Merged, not applied")
        arguments, by_hand = ["-var-file=prod.tfvars", "-var=flag=2"], stage.scratch / "base.tfplan"
        stage.terraform("plan", *arguments, "-out", by_hand)
        branch = source("2", "2", "new", block("reverted", "1") + BRANCH)
        write_files(stage.root, {"main.tf": branch, "prod.tfvars": "file = 2\n"})
        stage.terraform("plan", *arguments, "-out", stage.saved_plan)
        before, spy = checksums(stage.root), Spy(stage)

        project = Project(stage.root, str(spy.path))  # which is not told the plan's variables
        review = project.review(stage.saved_plan)
        for base in ("HEAD", by_hand):
            compared = project.compare(review, base)
            rows = {(row.address.partition(".")[2], row.path or row.action): row.since_base for row in compared.changes}
            assert rows == {
                **{(name, "input"): "standing" for name in ("merged", "new", "flag", "clock")},
                **dict.fromkeys([("file", "input"), ("default", "input")], "introduced"),
                **dict.fromkeys([("new", "move"), ("imported", "import")], "introduced"),
            }
            assert [row.key for row in compared.ended] == [("terraform_data.reverted", "input")]
        assert (spy.refreshes, checksums(stage.root)) == ([False], before)

        write_files(stage.root, {"broken.tf": block("broken", "var.missing")})
        stage.run("git", "add", "broken.tf")
        stage.run("git", *AUTHOR, "commit", "-m", "Break the base")
        (stage.root / "broken.tf").unlink()
        with pytest.raises(TfsiftError, match=r"Cannot plan the base, HEAD at \w{7}.*broken.tf:2"):
            project.compare(review, "HEAD")


def test_the_base_gets_its_own_modules_and_providers(monkeypatch):
    call = 'module "{}" {{\n  source = "git::https://git.example.com/{}.git?ref=v1.0.0"\n}}\n'
    kept, dropped = call.format("kept", "one"), 'resource "random_id" "dropped" {\n  byte_length = 1\n}\n'
    files = {"main.tf": kept + call.format("bumped", "one") + dropped}
    files |= {"remote/one.git/main.tf": block("a", "1"), "remote/two.git/main.tf": block("a", "2")}
    with Stage(files, apply=False) as stage:
        monkeypatch.setattr("os.environ", stage.env)
        stage.run("git", "add", "-f", ".terraform.lock.hcl")
        stage.run("git", *AUTHOR, "commit", "-m", "Lock the providers")
        write_files(stage.root, {"main.tf": kept + call.format("bumped", "two")})
        stage.run("rm", "-r", ".terraform", ".terraform.lock.hcl")
        stage.terraform("init")
        before, spy = checksums(stage.root), Spy(stage)
        project = Project(stage.root, str(spy.path))
        compared = project.compare(project.compare(project.review(), "HEAD"), "HEAD")
        assert len(spy.runs) == 2  # one refresh has one base
        since = {row.address.split(".")[1]: row.since_base for row in compared.changes}
        assert since == {"kept": "standing", "bumped": "introduced"}
        assert ([row.address for row in compared.ended], checksums(stage.root)) == (["random_id.dropped"], before)


def unknowns(word):
    values = {
        "joined": '"${timestamp()}-WORD"',
        "hashed": 'sha1("${timestamp()}-WORD")',
        "dated": "formatdate(\"YYYY-MM-DD hh:mm:ss 'WORD'\", plantimestamp())",
        "upstream": '"WORD"',
        "follower": "terraform_data.upstream.output",
        "same": '"${timestamp()}-same"',
        "same_follower": "terraform_data.same.output",
    }
    outputs = "".join(
        f'output "{name}" {{\n  value = terraform_data.{name}.output\n}}\n' for name in ("joined", "same")
    )
    return "".join(block(name, value.replace("WORD", word)) for name, value in values.items()) + outputs


def test_an_edit_behind_an_unknown_value_is_introduced_and_no_ignore_of_it_is_verified(monkeypatch):
    with Stage({"main.tf": unknowns("base"), "applied/main.tf": unknowns("applied")}) as stage:
        monkeypatch.setattr("os.environ", stage.env)
        write_files(stage.root, {"main.tf": unknowns("branch")})
        project = Project(stage.root)
        review = project.compare(project.review(), "HEAD")
        standing = {row.address for row in review.changes if row.since_base == "standing"}
        assert standing == {"terraform_data.same", "terraform_data.same_follower", "output.same"}
        for name in ("joined", "hashed", "same"):
            result = project.verify(review, review.patch([here(f"terraform_data.{name}", "input")]))
            assert (result.status == "verified") == (name == "same"), result.summary
