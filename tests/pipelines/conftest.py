import json

import pytest

from tests.builders import plan, resource, write_files
from tests.commands.conftest import Result
from tests.pipelines.api import serving
from tfsift_tui.cli import main


def creating(name):
    return plan(resource(f"terraform_data.{name}", None, {"input": name}))


@pytest.fixture(params=["github", "gitlab"])
def api(request):
    with serving(request.param) as server:
        yield server


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Runs `check` on a plan, at the top of a repository."""
    write_files(tmp_path, {".git/HEAD": "", "envs/prod/.keep": "", "envs/dev/.keep": ""})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def run(document, *words, env=None, file="plan.json"):
        (tmp_path / file).write_text(json.dumps(document))
        with monkeypatch.context() as patch:
            for name, value in (env or {}).items():
                patch.setenv(name, str(value))
            return Result(main(["check", file, *words]), *capsys.readouterr())

    return run


@pytest.fixture
def job(api, check, tmp_path):
    """The same in a job for a pull request."""

    def run(document, *words, commit="a" * 40, run="1", env=None, file="plan.json"):
        (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": commit}}}))
        given = api.env(commit, run) | {"GITHUB_EVENT_PATH": tmp_path / "event"} | (env or {})
        return check(document, *words, env=given, file=file)

    return run
