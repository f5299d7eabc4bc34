"""`--comment` and `--issue`, against mocks of GitHub and GitLab."""

import pytest

from tests.builders import plan, resource, write_files
from tests.pipelines.api import JOB, PERSON, TOKEN, serving
from tests.pipelines.conftest import creating
from tfsift_tui.commands import check as command

FIRST, SECOND = creating("first"), creating("second")


def bodies(posts):
    return [post["body"] for post in posts]


def test_one_comment_follows_the_runs_past_the_first_page(api, job):
    for _ in range(120):
        api.add(api.comments, PERSON, "Looks good.")
    assert job(FIRST, "--comment", "-C", "envs/prod").status == 2
    for _ in range(120):
        api.add(api.comments, PERSON, "Looks good.")
    api.last_commit = "b" * 40
    assert job(SECOND, "--comment", "-C", "envs/prod", commit="b" * 40, run="2").err == ""
    [own] = set(bodies(api.comments)) - {"Looks good."}
    assert len(api.comments) == 241
    assert "## tfsift in `envs/prod`: 1 to add" in own
    assert "terraform_data.second" in own
    assert "terraform_data.first" not in own
    assert "Commit bbbbbbb" in own


@pytest.mark.parametrize("author", [PERSON, JOB | {"id": 9, "login": "echo[bot]"}, None], ids=["person", "bot", "self"])
def test_a_copy_is_never_edited(api, job, author):
    if author is None:
        author = api.account = PERSON
    earlier = api.add(api.comments, author, "Hello.")
    job(FIRST, "--comment")
    copy = earlier["body"] = api.comments[1]["body"]
    api.add(api.comments, author, copy)
    job(SECOND, "--comment", run="2")
    assert bodies(api.comments)[::2] == [copy, copy]
    assert "terraform_data.second" in api.comments[1]["body"]
    assert len(api.comments) == 3


def test_a_persons_comment_with_a_fitting_tag_is_not_taken_over(api, job):
    job(FIRST, "--comment")
    api.comments[0]["author"], forged = PERSON, api.comments[0]["body"]
    job(SECOND, "--comment", run="2")
    assert api.comments[0]["body"] == forged
    assert "terraform_data.second" in api.comments[1]["body"]


def test_a_token_that_cannot_name_its_account_leaves_no_stale_report(api, job):
    api.account = PERSON
    api.fault = lambda _, path: (403, {}, {}) if path == "/user" else None
    job(FIRST, "--comment")
    job(SECOND, "--comment", run="2")
    assert ["terraform_data" in body for body in bodies(api.comments)] == [False, True]


def test_of_two_comments_made_at_once_one_stays(api, job):
    job(FIRST, "--comment")
    api.add(api.comments, api.account, api.comments[0]["body"].replace("id=1", "id=2"))
    job(SECOND, "--comment", run="2")
    assert ["terraform_data" in body for body in bodies(api.comments)] == [True, False]


def test_each_root_workspace_label_and_plan_file_has_its_comment(api, job):
    for run, document in ("1", FIRST), ("2", SECOND):
        for words in ["-C", "envs/prod"], ["-C", "./envs/dev/"], ["-C", "envs/dev", "--label", "eu"]:
            job(document, "--comment", *words, run=run)
        job(document, "--comment", "-C", "envs/dev", run=run, env={"TF_WORKSPACE": "blue"})
        job(document, "--comment", "-C", "envs/prod", run=run, file="other.json")
    titles = [body.split("`")[1] for body in bodies(api.comments)]
    assert titles == ["envs/prod", "envs/dev", "envs/dev (eu)", "envs/dev (blue)", "envs/prod"]
    assert all("terraform_data.second" in body for body in bodies(api.comments))


def test_a_plan_file_with_a_new_name_in_each_run_keeps_one_comment(api, job):
    job(FIRST, "--comment", file="1.json")
    job(SECOND, "--comment", file="2.json", run="2")
    [body] = bodies(api.comments)
    assert "terraform_data.second" in body


@pytest.mark.parametrize(
    ("document", "words", "reason"),
    [
        ("broken", [], "plan.json"),
        (SECOND, ["--fail-on", "typo"], "no kind"),
        (SECOND, ["--init"], "no .tf files"),
        (SECOND, ["--typo"], "Unrecognized"),
        (SECOND, ["--jobs", "2"], "belongs to --all"),
    ],
)
def test_an_error_replaces_the_report(api, job, document, words, reason):
    job(FIRST, "--comment", "-C", "envs/prod")
    assert job(document, "--comment", "-C", "envs/prod", *words, run="2").status == 1
    [body] = bodies(api.comments)
    assert "could not run" in body
    assert reason in body
    assert "terraform_data" not in body


@pytest.mark.parametrize(("error", "words"), [(SystemExit, "has started"), (ValueError, "crashed")])
def test_a_job_that_is_stopped_or_crashes_leaves_no_report(api, job, monkeypatch, error, words):
    def read(_):
        raise error("unmasked")

    job(FIRST, "--comment")
    monkeypatch.setattr(command, "read", read)
    with pytest.raises(error):
        job(SECOND, "--comment", run="2")
    [body] = bodies(api.comments)
    assert words in body
    assert "terraform_data" not in body
    assert "unmasked" not in body


def test_an_earlier_commits_job_leaves_the_latest_report(api, job):
    job(SECOND, "--comment")
    latest = bodies(api.comments)
    assert job(FIRST, "--comment", commit="c" * 40, run="0").err.startswith("The comment was not written.")
    assert bodies(api.comments) == latest


@pytest.mark.parametrize(("words", "status"), [([], 2), (["--fail-on", "none"], 0)])
def test_a_refusal_is_reported_and_the_gate_decides(api, job, words, status):
    api.fault = lambda method, _: (403, {"message": "Not accessible"}, {}) if method != "GET" else None
    result = job(FIRST, "--comment", *words)
    assert result.status == status
    assert f"not written. 127.0.0.1:{api.server_port} answered with HTTP 403: Not accessible." in result.err
    assert "terraform_data.first" in result.out


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({"GITHUB_TOKEN": "", "GITLAB_TOKEN": ""}, "_TOKEN is not set"),
        ({"GITHUB_EVENT_PATH": "", "CI_MERGE_REQUEST_IID": ""}, "not for a pull or merge request"),
        ({"GITHUB_API_URL": "", "CI_API_V4_URL": ""}, "not a job on"),
        ({"TFSIFT_TOKEN": "expired-harbour-token"}, "HTTP 401: Bad credentials: Bearer (sensitive)"),
    ],
)
def test_a_job_that_cannot_comment_says_why(api, job, env, reason):
    result = job(FIRST, "--comment", env=env)
    assert (result.status, api.comments) == (2, [])
    assert reason in result.err


def test_the_token_stays_on_its_host(api, job):
    with serving("github") as other:
        api.fault = lambda _, path: (307, {}, {"Location": other.url + path})
        assert "not written" in job(FIRST, "--comment").err
    assert other.requests
    assert TOKEN not in str(other.requests)


def test_a_write_that_a_redirect_turns_into_a_read_is_reported(api, job):
    job(FIRST, "--comment")
    elsewhere = "/projects/5/issues" if api.is_gitlab else "/repos/o/r/issues"
    api.fault = lambda method, _: (302, {}, {"Location": elsewhere}) if method != "GET" else None
    assert "nothing was written" in job(SECOND, "--comment").err


def test_a_token_in_the_plan_is_masked(api, job):
    result = job(plan(resource("terraform_data.a", {"input": "a"}, {"input": f"use {TOKEN} here"})), "--comment")
    assert "terraform_data.a" in api.comments[0]["body"]
    assert TOKEN not in result.out + result.err + api.comments[0]["body"]


def test_a_token_in_an_error_is_masked(api, job):
    result = job(FIRST, "--comment", "--fail-on", TOKEN)
    assert "no kind '(sensitive)'" in result.err
    assert "no kind '(sensitive)'" in api.comments[0]["body"]


def test_a_vast_plan_fits_and_keeps_its_groups(api, job):
    rows = (resource(f"terraform_data.r{n}", None, {"input": f"é{n} " * 900}) for n in range(60))
    assert job(plan(*rows), "--comment", "--label", "x" * 9000).err == ""
    [body] = bodies(api.comments)
    assert "Cut to fit" in body
    assert all(f"terraform_data.r{n}<" in body for n in range(60))


def test_one_issue_is_open_while_the_check_fails(api, job):
    def step(document, status):
        assert job(document, "--issue", "-C", "envs/prod").status == status
        return [(issue["title"], issue["body"]) for issue in api.issues[1:] if issue["is_open"]]

    persons = dict(api.add(api.issues, PERSON, "Mine.", title="Drift in envs/prod"))
    assert step(plan(), 0) == step("broken", 1) == []
    for document, status, words in (FIRST, 2, ".first"), (SECOND, 2, ".second"), ("broken", 1, "could not run"):
        [(title, body)] = step(document, status)
        assert title == "Drift in envs/prod"
        assert words in body
    assert step(plan(), 0) == []
    assert len(step(FIRST, 2)) == 1
    assert (api.issues[0], len(api.issues)) == (persons, 3)


def test_a_job_that_fails_before_it_selects_its_workspace_leaves_no_report(api, job, tmp_path):
    def select(name):
        write_files(tmp_path, {".terraform/environment": name})

    for name in "blue", "green":
        select(name)
        job(plan(), "--comment")
    select("default")
    api.last_commit = "b" * 40
    job("broken", "--comment", commit="b" * 40, run="2")
    assert ["could not run" in body for body in bodies(api.comments)] == [True, True]
    select("green")
    job(SECOND, "--comment", commit="b" * 40, run="3")
    select("default")
    job("broken", "--comment", run="1")
    assert ["terraform_data.second" in body for body in bodies(api.comments)] == [False, True]


def test_another_bots_echo_of_a_tag_with_no_id_is_not_taken_over(api, job):
    echo = api.add(api.comments, JOB | {"id": 9, "login": "echo[bot]"}, "")
    job(FIRST, "--comment")
    echo["body"] = text = api.comments[1]["body"].replace("id=2", "id=")
    job(SECOND, "--comment", run="2")
    assert echo["body"] == text
    assert "terraform_data.second" in api.comments[1]["body"]


@pytest.mark.parametrize(
    "env",
    [
        {"all_proxy": "ftp://me:walrus@127.0.0.1:1"},
        {"GITHUB_API_URL": "http://[127.0.0.1", "CI_API_V4_URL": "http://[127.0.0.1"},
    ],
)
def test_an_unusable_proxy_or_url_leaves_the_exit_code_to_the_gate(api, job, env):
    result = job(FIRST, "--comment", "--fail-on", "none", env=env)
    assert (result.status, "not written" in result.err, "walrus" in result.err) == (0, True, False)
