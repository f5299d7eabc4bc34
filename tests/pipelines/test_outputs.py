"""What `check` gives to GitHub's runner, GitLab, Atlantis and pre-commit."""

import json
import re
import shlex

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.builders import plan, resource, write_files
from tests.evidence.repositories import Repository
from tests.manual.pages import TOP
from tests.pipelines.conftest import creating
from tfsift_tui.arguments import parse
from tfsift_tui.cli import main

RULE = {"type": "ingress", "protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_blocks": ["10.0.0.0/8"]}
OPENED = resource("aws_security_group_rule.ssh", RULE, RULE | {"cidr_blocks": ["0.0.0.0/0"]})
SOURCE = 'resource "aws_security_group_rule" "ssh" {\n  from_port   = 22\n  cidr_blocks = ["0.0.0.0/0"]\n}\n'
HOSTILE = (
    "a\n::error::one\n  ::stop-commands::x\r::warning::two ##[error]three ###[group]four #\u034f#[error]five"
    " ##vso[task.complete]\n```\n/merge\n@reviewer GH-1 #1 </code></summary></details>\n\n/close @reviewer `@reviewer"
)


def hostile_plan(text=HOSTILE):
    """The text as a key, a value, an address, an output's name and a failed check."""
    rule = resource(f"aws_security_group_rule.ssh[{json.dumps(text)}]", None, RULE | {"cidr_blocks": ["0.0.0.0/0"]})
    tags = resource("aws_vpc.a", {"tags": {"a": "b"}, "note": "a\nb"}, {"tags": {text: text}, "note": text})
    failed = {"address": {"to_display": "check.a"}, "status": "fail", "problems": [{"message": text}]}
    output = {"actions": ["create"], "before": None, "after": text}
    return plan(rule, tags, checks=[failed], output_changes={text: output})


def commands_in(log):
    """The lines that GitHub's or Azure's runner would look at."""
    lines = re.split(r"[\r\n]", log.replace("\u034f", ""))
    return [line for line in lines if line.lstrip().startswith("::") or re.search(r"##(vso)?\[", line)]


def outside_code(markdown):
    page = MarkdownIt("commonmark").render(markdown)
    return re.sub(r"<code.*?</code>", "", page, flags=re.S)


@pytest.mark.parametrize("format", ["text", "json", "markdown", "atlantis"])
def test_a_plans_text_is_no_runner_command(check, format):
    result = check(hostile_plan(), "--format", format)
    assert "three" in result.out
    assert commands_in(result.out + result.err) == []
    if format == "json":
        assert "##[error]three" in json.loads(result.out)["failed_checks"][0]
    if format == "atlantis":
        assert not re.search(r"^ {,3}```", result.out, re.M)


def test_a_plans_text_is_no_mention_or_quick_action(api, job):
    job(hostile_plan(), "--comment", "--label", HOSTILE)
    body = api.comments[0]["body"]
    assert "@reviewer" in body
    assert not re.search(r"@|GH-1|#1|/merge", outside_code(body))
    assert not re.search(r"^/", body, re.M)


def test_an_error_of_init_is_none_of_those_and_has_no_token(api, job, tmp_path):
    script = '#!/bin/sh\ncat "$0.text" >&2; echo "own:$TFSIFT_TOKEN: job:$GITHUB_TOKEN$GITLAB_TOKEN" >&2; exit 1\n'
    write_files(tmp_path, {"main.tf": "", "terraform": script, "terraform.text": f"Error: {HOSTILE}\n"})
    (tmp_path / "terraform").chmod(0o755)
    token = api.env().get("GITHUB_TOKEN") or api.env()["GITLAB_TOKEN"]
    result = job(plan(), "--comment", "--init", "--binary", "./terraform", env={"TFSIFT_TOKEN": token})
    body = api.comments[0]["body"]
    assert result.status == 1
    assert "`terraform init` failed" in body
    assert "own:: job:" in body
    assert token not in body + result.err
    assert "@" not in outside_code(body)
    assert not re.search(r"^/", body, re.M)
    assert commands_in(result.err) == []
    assert not re.search(r"^ {,3}```", result.err, re.M)


def test_a_root_whose_init_fails_is_named_and_the_others_are_reviewed(check, tmp_path, monkeypatch, capsys):
    token, backend = "0123456789abcdef0123456789abcdef01234567", 'terraform {\n  backend "local" {}\n}\n'
    script = f'#!/bin/sh\ncase $PWD in */dev) echo "Error: no access for {token}" >&2; exit 1;; esac\ntouch ran-$1\n'
    files = {"envs/dev/main.tf": backend, "envs/prod/main.tf": backend, "plans/envs/prod/plan.json": json.dumps(plan())}
    write_files(tmp_path, files | {"terraform": script})
    (tmp_path / "terraform").chmod(0o755)
    monkeypatch.setenv("TFSIFT_TOKEN", token)
    assert main(["check", "--all", "--init", "--plans", "plans", "--binary", "./terraform"]) == 1
    report = capsys.readouterr().out
    assert "envs/dev: FAILED. `terraform init` failed: Error: no access for (sensitive)" in report
    assert "envs/prod: no changes" in report
    assert (tmp_path / "envs/prod/ran-init").exists()


def test_a_step_gets_its_summary_outputs_and_annotations(check, tmp_path):
    write_files(tmp_path, {"envs/prod/a,b.tf": SOURCE, "out": "earlier=1\n"})
    env = {"GITHUB_OUTPUT": "out", "GITHUB_STEP_SUMMARY": "summary"}
    for kind, level in ("danger", "error"), ("none", "warning"):
        [line] = check(plan(OPENED), "-C", "envs/prod", "--github-step", "--fail-on", kind, env=env).err.splitlines()
        assert line.startswith(f"::{level} file=envs/prod/a%2Cb.tf,line=3,title=")
        assert "::aws_security_group_rule.ssh: opens port 22" in line
    assert {"earlier=1", "add=0", "change=1", "dangers=1"} <= set((tmp_path / "out").read_text().split())
    assert (tmp_path / "summary").read_text().startswith("## tfsift in `envs/prod`: 0 to add, 1 to change")


def test_an_annotation_is_one_line_with_one_command(check):
    [line] = check(hostile_plan(), "--github-step").err.splitlines()
    assert re.match(r"::error title=[^:,]*::aws_security_group_rule", line)
    assert "##[" not in line


def test_gitlab_gets_totals_and_findings_that_outlast_a_moved_line(check, tmp_path):
    def reports(source, document):
        write_files(tmp_path, {"envs/prod/main.tf": source})
        check(document, "-C", "envs/prod", "--reports", "out/new")
        return {file.name: file.read_text() for file in (tmp_path / "out/new").iterdir()}

    document = plan(OPENED, resource("terraform_data.a", {"input": 1}, {"input": 2}, replace=[["input"]]))
    source = SOURCE + 'resource "terraform_data" "a" {}\n'
    first, moved = reports(source, document), reports("\n" + source, document)
    assert json.loads(first["terraform.json"]) == {"create": 1, "update": 1, "delete": 1}
    assert json.loads(first["report.json"])["passed"] is False
    [finding], [again] = json.loads(first["code-quality.json"]), json.loads(moved["code-quality.json"])
    assert finding["location"] == {"path": "envs/prod/main.tf", "lines": {"begin": 3}}
    assert (finding["check_name"], finding["severity"]) == ("tfsift/access-widened", "critical")
    assert (again["fingerprint"], again["location"]["lines"]["begin"]) == (finding["fingerprint"], 4)
    assert "terraform.json" not in reports(source, document | {"errored": True})
    assert list(reports(source, "broken")) == ["report.md"]


@pytest.mark.parametrize(
    ("document", "line"),
    [
        (creating("a"), "Plan: 1 to add, 0 to change, 0 to destroy."),
        (plan(), "No changes. Your infrastructure matches the configuration."),
        (plan(errored=True), "Planning failed; so far no changes"),
    ],
)
def test_atlantis_gets_the_line_that_it_shows_outside_the_fold(check, document, line):
    assert check(document, "--format", "atlantis").out.splitlines()[0] == line


@pytest.mark.parametrize(
    ("variable", "advice"),
    [
        ("GITHUB_ACTIONS", "fetch-depth: 0"),
        ("GITLAB_CI", "GIT_DEPTH: 0"),
        ("ATLANTIS_TERRAFORM_VERSION", "ci/atlantis.yaml"),
        ("CI", "git fetch --unshallow"),
    ],
)
def test_advice_on_a_shallow_clone_fits_the_system(check, tmp_path, variable, advice):
    repository = Repository(tmp_path, SOURCE, {"README.md": "a"})
    repository.git("clone", "-q", "--depth=1", repository.folder.as_uri(), tmp_path / "clone")
    assert advice in check(plan(OPENED), "-C", "clone", "--base", "trunk", env={variable: "true"}).err
    assert advice in check(plan(OPENED), "-C", "clone", env={variable: "true"}).out


def test_the_hooks_run(check, tmp_path):
    hooks = yaml.safe_load((TOP / ".pre-commit-hooks.yaml").read_text())
    audit, gate = ([*shlex.split(hook["entry"])[1:], *hook["args"]] for hook in hooks)
    ignoring = 'resource "aws_vpc" "a" {\n  lifecycle {\n    ignore_changes = all\n  }\n}\n'
    write_files(tmp_path, {"envs/prod/main.tf": 'provider "aws" {}\n' + SOURCE})
    assert main(audit) == 0
    write_files(tmp_path, {"envs/prod/more.tf": ignoring, "plans/envs/prod/plan.json": json.dumps(plan(OPENED))})
    assert main(audit) == 2
    assert main([*gate, "--plans", "plans"]) == 2
    assert parse(gate).all
    assert all(re.search(hook["files"], "envs/prod/main.tf") for hook in hooks)
