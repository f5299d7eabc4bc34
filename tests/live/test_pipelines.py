"""The jobs of docs/ci.md, with real Terraform, a real Gitea, `act` and `gitlab-ci-local`. GitLab's API is a mock."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder

from tests.builders import plan, write_files
from tests.live import tools
from tests.live.gitea import REPOSITORY, gitea
from tests.live.stage import Stage
from tests.pipelines.api import TOKEN, serving
from tests.pipelines.conftest import creating
from tests.pipelines.test_outputs import OPENED, SOURCE, hostile_plan

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("pipelines")]
ROOT = "envs/prod"
ACTION = "OWNER/tfsift@COMMIT"
REVIEW, DRIFT, GITLAB = re.findall(r"```yaml\n(.*?)```", (tools.TOP / "docs/ci.md").read_text(), re.S)[:3]
ORDERS = 'resource "terraform_data" "orders" {}\n'
NOTE = 'resource "terraform_data" "note" {\n  input = "%s"\n}\n'


def wait_until(is_done):
    """Gitea takes in a push, and sends notifications, from a queue."""
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """`main` has an edit that is not applied. The branch destroys `orders`, two commits back."""
    state = tmp_path_factory.mktemp("state") / "prod.tfstate"
    files = {
        "case.toml": f'roots = ["{ROOT}"]\n',
        f"{ROOT}/backend.tf": f'terraform {{\n  backend "local" {{\n    path = "{state}"\n  }}\n}}\n',
        f"applied/{ROOT}/main.tf": NOTE % "old" + ORDERS,
        f"base/{ROOT}/main.tf": NOTE % "##[error]planted" + ORDERS,
        f"{ROOT}/main.tf": NOTE % "##[error]planted",
    }
    with Stage(files) as stage:
        write_files(stage.root, {"rules/main.tf": SOURCE, "rules/plan.json": json.dumps(plan(OPENED))})
        stage.commit("Add rules")
        # The stage's proxy refuses all but loopback, and pip has only the wheels.
        stage.env = {name: value for name, value in stage.env.items() if not name.startswith("PIP_")}
        stage.env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tools.wheels())}
        stage.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), stage.env["PATH"]])
        yield stage


@pytest.fixture(scope="module")
def server(stage):
    with gitea(stage.scratch / "gitea") as server:
        stage.run("git", "push", "-q", server.clone_url("author"), "main", "change")
        wait_until(lambda: not server.call("GET", f"repos/{REPOSITORY}")["empty"])
        server.call("POST", "repo/pulls", {"title": "Drop orders", "head": "change", "base": "main"})
        yield server


def run(stage, *command, cwd, **env):
    """The exit code, and both streams."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=stage.env | env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    return done.returncode, done.stdout


def comments(server, subject):
    return [found for found in server.call("GET", "repo/issues/1/comments") if f"in `{subject}`" in found["body"]]


def act(stage, server, folder, workflow, event, branch):
    """Runs a workflow in a clone of one commit that keeps no credentials, and gives act's records."""
    clone, action = folder / "clone", folder / "action"
    stage.run("git", "clone", "-q", "--depth=1", "--branch", branch, server.clone_url("robot"), clone)
    stage.run("git", "remote", "set-url", "origin", server.clone_url(), cwd=clone)
    for name in "core", "tui", "ci":
        shutil.copytree(tools.TOP / name, action / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "action.yml", "pyproject.toml", "constraints.txt", "README.md":
        shutil.copy(tools.TOP / name, action)
    head = {"ref": branch, "sha": stage.run("git", "rev-parse", branch).strip()}
    request = {"pull_request": {"number": 1, "head": head, "base": {"ref": "main"}}} if event == "pull_request" else {}
    files = {
        "workflow.yml": workflow,
        "event.json": json.dumps(request),
        "secrets": f"GITHUB_TOKEN={server.tokens['robot']}\n",
        "setup/action.yml": "name: setup\nruns: {using: composite, steps: [{run: terraform version, shell: bash}]}\n",
    }
    write_files(folder, files)
    flags = [
        *("-W", folder / "workflow.yml", "-e", folder / "event.json", "--secret-file", folder / "secrets", "--json"),
        *("-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--action-offline-mode"),
        *("--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
        *("--local-repository", f"{ACTION}={action}", "--insecure-secrets"),
        *("--local-repository", f"hashicorp/setup-terraform@v3={folder / 'setup'}"),
        *("--env", f"GITHUB_SERVER_URL={server.url}", "--env", f"GITHUB_API_URL={server.url}/api/v1"),
        *("--env", f"GITHUB_REPOSITORY={REPOSITORY}"),
    ]
    status, log = run(stage, tools.RUNNERS / "bin/act", event, *flags, cwd=clone, ACT_DISABLE_VERSION_CHECK="1")
    assert server.tokens["robot"] not in log
    records = [json.loads(line) if line.startswith("{") else {"msg": line} for line in log.splitlines()]
    print("\n".join(record["msg"].rstrip() for record in records))
    return status, records


def test_the_documented_workflows_pass_actionlint(stage, tmp_path):
    workflows = [
        REVIEW,
        DRIFT,
        re.search(r"```yaml\n(.*?)```", (tools.TOP / "docs/many-roots.md").read_text(), re.S)[1],
    ]
    # It checks action.yml, and the inputs that a step gives, only for an action in the repository.
    files = {f".github/workflows/{n}.yml": text.replace(ACTION, "./") for n, text in enumerate(workflows)}
    write_files(tmp_path, files | {".git/HEAD": "", "action.yml": (tools.TOP / "action.yml").read_text()})
    lint = [tools.RUNNERS / "bin/actionlint", "-shellcheck=", "-pyflakes="]
    assert run(stage, *lint, cwd=tmp_path) == (0, "")
    write_files(tmp_path, {".github/workflows/0.yml": files[".github/workflows/0.yml"].replace("init:", "inti:")})
    assert 'input "inti" is not defined' in run(stage, *lint, cwd=tmp_path)[1]


def test_gitea_keeps_one_comment_and_one_issue_and_notifies_nobody(stage, server, tmp_path):
    def check(document, flag="--comment", token=server.tokens["robot"]):
        write_files(tmp_path, {"plan.json": json.dumps(document)})
        job = {"GITHUB_API_URL": f"{server.url}/api/v1", "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_TOKEN": token}
        job["GITHUB_REF"] = "refs/pull/1/head"
        status, log = run(stage, "tfsift", "check", "plan.json", flag, "--label=x", cwd=tmp_path, **job)
        assert token not in log
        return status, log

    def notified():
        return [found["subject"]["title"] for found in server.call("GET", "notifications", account="reviewer")]

    account = {"username": "reviewer", "email": "reviewer@example.com", "must_change_password": False}
    server.call("POST", "admin/users", account | {"password": server.password})
    server.tokens["reviewer"] = server.new_token("reviewer", "all")
    server.call("PUT", "repo/collaborators/reviewer", {"permission": "read"})
    server.call("DELETE", "repo/subscription", account="reviewer")

    assert check(hostile_plan())[0] == 2
    [first] = comments(server, "x")
    assert "@reviewer" in first["body"]
    copy = server.call("POST", "repo/issues/1/comments", {"body": first["body"].replace("@reviewer", "")})
    assert check(creating("second"))[0] == 2
    second, kept = comments(server, "x")
    assert (second["id"], kept["body"]) == (first["id"], copy["body"])
    assert "terraform_data.second" in second["body"]
    status, log = check(plan(), token=server.new_token("robot", "read:issue", "read:user"))
    assert status == 0
    assert "HTTP 403" in log

    assert check(hostile_plan(), "--issue")[0] == 2
    assert check(plan(), "--issue")[0] == 0
    [issue] = server.call("GET", "repo/issues?state=closed&type=issues")
    assert issue["title"] == "Drift in x"

    # Notifications come in order, so any from the reports are there once this one is.
    server.call("POST", "repo/issues", {"title": "A mention", "body": "@reviewer"})
    wait_until(lambda: "A mention" in notified())
    assert notified() == ["A mention"]


def test_the_action_reviews_a_pull_request(stage, server, tmp_path):
    more = f"""\
      - id: rules
        if: always()
        uses: {ACTION}
        with: {{directory: rules, plan: rules/plan.json, base: none, fail-on: none, arguments: "--brief\\n--label *"}}
      - if: always()
        run: |
          echo "outputs ${{{{ steps.rules.outputs.exit-code }}}} ${{{{ steps.rules.outputs.dangers }}}}"
          test -s "${{{{ steps.rules.outputs.reports }}}}/report.json"
          cp -r {ROOT} envs/broken
          echo 'module "gone" {{ source = "./gone" }}' > envs/broken/gone.tf
      - if: always()
        uses: {ACTION}
        with: {{directory: envs/broken, init: true}}
"""
    status, records = act(stage, server, tmp_path, REVIEW + more, "pull_request", "change")
    assert status == 1
    [comment] = comments(server, ROOT)
    branch, _, standing = comment["body"].partition("Already on")
    assert "terraform_data.orders" in branch
    assert "planted" in standing
    assert "The check fails on" in standing
    assert len(comments(server, "rules (*)")) == 1
    assert "`terraform init` failed" in comments(server, "envs/broken")[0]["body"]
    assert "outputs 0 1\n" in [record["msg"] for record in records]
    [annotation] = (record for record in records if record.get("command") in ("warning", "error"))
    assert (annotation["kvPairs"]["file"], annotation["kvPairs"]["line"]) == ("rules/main.tf", "3")
    summaries = [record["content"] for record in records if record.get("command") == "summary"]
    assert any("terraform_data.orders" in summary for summary in summaries)


def test_the_action_opens_the_drift_issue(stage, server, tmp_path):
    assert act(stage, server, tmp_path, DRIFT, "schedule", "main")[0] == 1
    [issue] = (found for found in server.call("GET", "repo/issues") if found["title"] == f"Drift in {ROOT}")
    assert "terraform_data.note" in issue["body"]


def test_the_gitlab_job_comments_and_leaves_its_reports(stage, tmp_path):
    clone = tmp_path / "clone"
    stage.run("git", "clone", "-q", stage.root, clone)
    stage.run("git", "remote", "set-url", "origin", "http://127.0.0.1/author/infra.git", cwd=clone)
    pipeline = yaml.safe_load(GITLAB)
    job = pipeline["include"]["file"]
    pipeline["include"] = {"local": job}
    [wheel] = WheelBuilder(str(tools.TOP)).build(directory=str(tmp_path), versions=["standard"])
    pipeline["review"]["variables"]["TFSIFT_SOURCE"] = wheel
    write_files(clone, {job: (tools.TOP / job).read_text(), ".gitlab-ci.yml": yaml.safe_dump(pipeline)})
    stage.commit("Add the job", clone)
    with serving("gitlab") as api:
        variables = api.env() | {"CI_PIPELINE_SOURCE": "merge_request_event"}
        variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = stage.run("git", "rev-parse", "main").strip()
        flags = [f"--variable={name}={value}" for name, value in variables.items()]
        runner = [tools.RUNNERS / "bin/node", tools.GITLAB_CI_LOCAL / "dist/index.js", "--shell-isolation"]
        status, log = run(stage, *runner, *flags, cwd=clone, PATH=f"{stage.env['PATH']}:{tools.RUNNERS / 'bin'}")
    print(log)
    assert status == 1
    assert "The check fails on terraform_data.orders (--fail-on destroy)" in log
    assert TOKEN not in log
    [note] = api.comments
    assert "terraform_data.orders" in note["body"]
    reports = clone / ".gitlab-ci-local/artifacts/review/tfsift-reports"
    assert "terraform_data.orders" in (reports / "report.md").read_text()
    for path in yaml.safe_load((clone / job).read_text())[".tfsift"]["artifacts"]["reports"].values():
        [file] = (clone / ".gitlab-ci-local/builds").glob(f"*/{path}")
        assert json.loads(file.read_text()) in ({"create": 0, "update": 1, "delete": 1}, [])


CHECKOUTS = {
    "branch": 'git clone -q --depth=1 --branch change --single-branch "$URL" .',
    "merge": 'git clone -q --branch main --single-branch "$URL" . && git remote add source "$URL"'
    " && git fetch -q source +refs/heads/change:"
    " && git -c user.name=atlantis -c user.email=atlantis@example.com merge -q --no-ff -m merge FETCH_HEAD",
}


@pytest.mark.parametrize("checkout", CHECKOUTS)
def test_the_atlantis_workflow_tells_the_branch_from_the_base(stage, tmp_path, checkout):
    clone, version = tmp_path / "clone", tools.PACKAGES["terraform"]
    clone.mkdir()
    (tmp_path / f"terraform{version}").symlink_to(tools.TOOLS / "bin/terraform")
    assert run(stage, "sh", "-c", CHECKOUTS[checkout], cwd=clone, URL=stage.root.as_uri()) == (0, "")
    env = {"ATLANTIS_TERRAFORM_VERSION": version, "BASE_BRANCH_NAME": "main", "PATH": f"{tmp_path}:{stage.env['PATH']}"}
    env["PLANFILE"] = str(clone / ROOT / "default.tfplan")
    built_in = {"init": "terraform init -input=false", "plan": 'terraform plan -input=false -refresh -out "$PLANFILE"'}
    workflow = yaml.safe_load((tools.TOP / "ci/atlantis.yaml").read_text())["workflows"]["tfsift"]
    for step in workflow["plan"]["steps"]:
        command = built_in[step] if isinstance(step, str) else step["run"]
        status, output = run(stage, "sh", "-c", command, cwd=clone / ROOT, **env)
        assert status == 0, output
    print(output)
    assert output.startswith("Plan: 0 to add, 1 to change, 1 to destroy.\n")
    assert re.search(r"From this branch\n.*terraform_data.orders.*\n\nAlready on origin/main\n.*note", output)
    assert "history was not used" not in output
