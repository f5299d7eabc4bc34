"""A repository of several roots over one module, with a folder of their plans."""

import json
import subprocess

from tests.builders import write_files

PROVIDER = 'provider "aws" {\n  region = "us-east-1"\n}\n'
MODULE = "modules/app/main.tf"
VPC = 'resource "aws_vpc" "a" {\n}\n'


def calling(arguments="", name="app"):
    return f'{PROVIDER}\nmodule "{name}" {{\n  source = "../../modules/app"\n{arguments}}}\n'


def git(top, *words):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *author, *words], cwd=top, check=True, capture_output=True)


def commit(top):
    git(top, "init", "-qb", "main")
    git(top, "add", "-A")
    git(top, "commit", "-qm", "Start")


def repository(tmp_path, plans, module=VPC, files=None):
    """Each name in `plans` becomes a root under envs/. Gives the top, and the words that review it all."""
    top = tmp_path / "repo"
    (top / ".git").mkdir(parents=True, exist_ok=True)
    write_files(top, {MODULE: module, **{f"envs/{name}/main.tf": calling() for name in plans}, **(files or {})})
    made = {f"envs/{name}/plan.json": json.dumps(document) for name, document in plans.items() if document}
    write_files(tmp_path / "plans", made)
    return top, ["-C", top, "--all", "--plans", tmp_path / "plans"]


def texts(top):
    files = (path for path in top.rglob("*") if path.name.endswith((".tf", ".toml", ".tfvars")))
    return {path.relative_to(top).as_posix(): path.read_text() for path in files}
