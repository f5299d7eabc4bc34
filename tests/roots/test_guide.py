"""Runs the workflow of docs/many-roots.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.builders import foreign_tag, plan, resource, write_files
from tests.roots.repositories import MODULE, calling, commit, repository

GUIDE = (Path(__file__).parents[2] / "docs/many-roots.md").read_text()
LOGS = "module.app.aws_cloudwatch_log_group.this"
SOURCE = """\
variable "days" {}

resource "aws_cloudwatch_log_group" "this" {
  retention_in_days = var.days
}

resource "aws_vpc" "this" {
}
"""
TERRAFORM = '#!/bin/sh\nif [ "$2" = show ]; then cat "$MADE/${1#-chdir=}/plan.json"; fi\n'


def example(tmp_path):
    tagged = foreign_tag("module.app.aws_vpc.this", "BackupPlan")
    plans = {
        "prod": plan(resource(LOGS, {"retention_in_days": 30}), tagged),
        "staging": plan(resource(LOGS, {"retention_in_days": 7}, {"retention_in_days": 14}), tagged),
    }
    files = {"envs/prod/main.tf": calling("  days   = 30\n"), "envs/staging/main.tf": calling("  days   = 7\n")}
    top, _ = repository(tmp_path, plans, SOURCE, files)
    commit(top)
    write_files(top, {"envs/staging/main.tf": calling("  days   = 14\n")})
    return top


def test_the_workflow_passes_encrypted_plans_on_and_misses_none(tmp_path):
    top = example(tmp_path)
    write_files(top, {MODULE: f"{SOURCE}\n"})
    scripts = {"terraform": TERRAFORM, "tfsift": f'#!/bin/sh\nexec "{sys.executable}" -m tfsift_tui "$@"\n'}
    write_files(tmp_path / "bin", scripts)
    for name in scripts:
        (tmp_path / "bin" / name).chmod(0o755)
    jobs = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.S)[1])["jobs"]
    given = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "BASE": "main", "PLAN_KEY": "k", "RUNNER_TEMP": top}
    given |= {"MADE": tmp_path / "plans", "GITHUB_OUTPUT": tmp_path / "out", "GITHUB_STEP_SUMMARY": tmp_path / "sum"}

    def run(job, **more):
        [script] = [step["run"] for step in jobs[job]["steps"] if "run" in step]
        return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=top, env=os.environ | given | more)

    run("roots")
    for one in json.loads((tmp_path / "out").read_text().removeprefix("matrix=")):
        assert run("review").returncode == 1
        run("plan", ROOT=one["root"], FOLDER=one["path"])
        assert b"BackupPlan" not in (top / "plans" / one["root"] / "plan.enc").read_bytes()
    assert run("review").returncode == 0
    assert "envs/staging" in (tmp_path / "sum").read_text()
