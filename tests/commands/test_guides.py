"""Runs the jobs of docs/ci.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.builders import foreign_tag, plan, resource

DOCS = Path(__file__).parents[2] / "docs"
CLEAN, EDIT = plan(foreign_tag("aws_vpc.a")), plan(resource("aws_vpc.a", {"size": 1}, {"size": 2}))
DESTROY = plan(resource("aws_vpc.a", {"name": "only-copy"}, None))
# The real command, reading plans that are at hand where the job would run them.
TFSIFT = f'#!/bin/sh\ncommand=$1; shift\nexec "{sys.executable}" -m tfsift_tui "$command" plan.json "$@"\n'
# Keeps comments and issues in a file. It prints what the examples' `--jq` programs ask for.
GH = f"""#!{sys.executable}
import json, pathlib, sys
words, file = sys.argv[1:], pathlib.Path("posts.json")
posts = json.loads(file.read_text())
option = lambda name: words[words.index(name) + 1]
sent = lambda: option("--body-file") if words[0] == "issue" else option("--field").removeprefix("body=@")
body = lambda: pathlib.Path(sent()).read_text()
if "--jq" in words:
    for number, post in posts.items():
        print(number, post.get("title") or post["body"].splitlines()[0])
elif words[:3] == ["api", "--method", "PATCH"]:
    posts[words[3].removeprefix("repos/acme/infra/issues/comments/")]["body"] = body()
elif words[:2] == ["api", "repos/acme/infra/issues/7/comments"]:
    posts[len(posts) + 1] = {{"body": body()}}
elif words[:2] == ["issue", "create"]:
    posts[len(posts) + 1] = {{"title": option("--title"), "body": body()}}
elif words[:2] == ["issue", "edit"]:
    posts[words[2]]["body"] = body()
elif words[:2] == ["issue", "close"]:
    del posts[words[2]]
else:
    sys.exit(f"unknown use of gh: {{words}}")
file.write_text(json.dumps(posts))
"""
OTHER_ROOT = {"title": "Drift in envs/prod-eu", "body": "Old."}, {"body": "<!-- tfsift envs/prod-eu -->\nOld."}


@pytest.fixture
def job(tmp_path):
    """Runs a job's last step on a plan, and gives its status and the bodies that it has posted."""
    (tmp_path / "envs/prod").mkdir(parents=True)
    (tmp_path / "posts.json").write_text(json.dumps(dict(enumerate(OTHER_ROOT, 1))))
    (tmp_path / "base.json").write_text(json.dumps(CLEAN))
    for name, script in ("gh", GH), ("tfsift", TFSIFT):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    workflows = map(yaml.safe_load, re.findall(r"```yaml\n(name:.*?)```", (DOCS / "ci.md").read_text(), re.S))
    jobs = {name: body for workflow in workflows for name, body in workflow["jobs"].items()}

    def run(name, document):
        (tmp_path / "plan.json").write_text(json.dumps(document))
        step = jobs[name]["steps"][-1]
        given = {"BASE": "base.json", "PR": "7", "GH_TOKEN": "unused"}
        runner = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RUNNER_TEMP": ".", "GITHUB_REPOSITORY": "acme/infra"}
        environment = os.environ | runner | jobs[name]["env"] | {key: given[key] for key in step["env"]}
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", step["run"]], cwd=tmp_path, env=environment)
        posts = list(json.loads((tmp_path / "posts.json").read_text()).values())
        assert tuple(posts[:2]) == OTHER_ROOT
        return done.returncode, [post["body"] for post in posts[2:]]

    return run


def test_the_pull_request_job_keeps_one_comment(job):
    for document, expected, words in (EDIT, 0, "size = 1 → 2"), (DESTROY, 2, "only-copy"), ("broken", 1, "could not"):
        status, [comment] = job("review", document)
        assert status == expected
        assert words in comment


def test_the_drift_job_keeps_one_issue_open_while_there_is_drift(job):
    assert job("drift", CLEAN) == (0, [])
    for document, expected, words in (EDIT, 2, "size = 1 → 2"), (DESTROY, 2, "only-copy"), ("broken", 1, "only-copy"):
        status, [issue] = job("drift", document)
        assert status == expected
        assert words in issue
    assert job("drift", CLEAN) == (0, [])
