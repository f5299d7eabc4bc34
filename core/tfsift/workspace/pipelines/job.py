"""What a CI job's environment says of its server, its pull request and itself."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from tfsift.errors import TfsiftError
from tfsift.workspace.environment import OWN_TOKEN
from tfsift.workspace.pipelines.servers import GitHubApi, GitLabApi, RepositoryApi


class Job(NamedTuple):
    api: RepositoryApi
    request: int | None
    """The number of the pull or merge request, if the job runs for one."""
    commit: str
    """The last commit of the branch under review. This and what follows is empty if the job does not say."""
    run: str
    """The same for all jobs of one run of a pipeline."""
    name: str
    log_url: str


class _Head(msgspec.Struct):
    sha: str = ""


class _PullRequest(msgspec.Struct):
    number: int | None = None
    head: _Head | None = None


class _Issue(msgspec.Struct):
    number: int
    pull_request: object = None


class _GitHubEvent(msgspec.Struct):
    pull_request: _PullRequest | None = None
    issue: _Issue | None = None


def current_job(env: Mapping[str, str]) -> Job:
    if env.get("CI_API_V4_URL") and env.get("CI_PROJECT_ID"):
        return _gitlab_job(env)
    if env.get("GITHUB_API_URL") and env.get("GITHUB_REPOSITORY"):  # Gitea and Forgejo set these too
        return _github_job(env)
    raise TfsiftError(
        "This is not a job on GitHub, GitLab, Gitea or Forgejo.",
        "Set GITHUB_API_URL and GITHUB_REPOSITORY, or CI_API_V4_URL and CI_PROJECT_ID.",
    )


def _token(env: Mapping[str, str], name: str, how_to_get_it: str) -> str:
    if token := env.get(OWN_TOKEN) or env.get(name):
        return token
    raise TfsiftError(f"{name} is not set.", how_to_get_it)


def _commit(text: str) -> str:
    return text if re.fullmatch(r"[0-9a-f]{7,64}", text) else ""


def _event(env: Mapping[str, str]) -> _GitHubEvent:
    if not (path := env.get("GITHUB_EVENT_PATH")):
        return _GitHubEvent()
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=_GitHubEvent)
    except (OSError, msgspec.DecodeError) as error:
        raise TfsiftError(f"Cannot read the job's event: {error}.", "Check GITHUB_EVENT_PATH.") from None


def _github_job(env: Mapping[str, str]) -> Job:
    token = _token(env, "GITHUB_TOKEN", "Give the step `GITHUB_TOKEN: ${{ github.token }}` in its `env`.")
    repository, event = quote(env["GITHUB_REPOSITORY"]), _event(env)
    request, commit = None, env.get("GITHUB_SHA", "")
    if event.pull_request and event.pull_request.number:
        # GITHUB_SHA is a merge that the pull request does not show.
        request, commit = event.pull_request.number, event.pull_request.head.sha if event.pull_request.head else ""
    elif event.issue and event.issue.pull_request:
        request, commit = event.issue.number, ""
    elif in_ref := re.match(r"refs/pull/([0-9]+)/", env.get("GITHUB_REF", "")):
        request, commit = int(in_ref[1]), ""
    run, server = env.get("GITHUB_RUN_ID", ""), env.get("GITHUB_SERVER_URL")
    page = env.get("GITHUB_RUN_NUMBER") if env.get("GITEA_ACTIONS") else run
    log_url = f"{server.rstrip('/')}/{repository}/actions/runs/{page}" if server and page else ""
    api = GitHubApi(env["GITHUB_API_URL"], f"repos/{repository}", token)
    return Job(api, request, _commit(commit), run, env.get("GITHUB_JOB", ""), log_url)


def _gitlab_job(env: Mapping[str, str]) -> Job:
    advice = "Set it to an access token with the `api` scope, in a variable that is masked and not protected."
    token = _token(env, "GITLAB_TOKEN", advice)
    # The request of a fork belongs to the project that it targets.
    project = env.get("CI_MERGE_REQUEST_PROJECT_ID") or env["CI_PROJECT_ID"]
    number = env.get("CI_MERGE_REQUEST_IID", "")
    commit = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA", "")
    return Job(
        GitLabApi(env["CI_API_V4_URL"], f"projects/{quote(project, safe='')}", token),
        int(number) if number.isdecimal() else None,
        _commit(commit),
        env.get("CI_PIPELINE_ID", ""),
        env.get("CI_JOB_NAME", ""),
        env.get("CI_JOB_URL", ""),
    )
