"""What tfsift reads from its environment, and what it keeps from the programs that it starts."""

from collections.abc import Mapping

OWN_TOKEN = "TFSIFT_TOKEN"
"""For comments, where a provider reads GITHUB_TOKEN or GITLAB_TOKEN. The binary never gets it."""
_SHORTEST_TOKEN = 8
_HOOK_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)


def without_hook_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Leaves out the variables by which git points a hook at its repository.

    With them, the `git clone` of a module would overwrite the user's index. Settings and credentials for git stay.
    """
    return {name: value for name, value in env.items() if name not in _HOOK_VARIABLES}


def job_tokens(env: Mapping[str, str]) -> list[str]:
    """The tokens with which a CI job comments."""
    return [token for name in (OWN_TOKEN, "GITHUB_TOKEN", "GITLAB_TOKEN") if (token := env.get(name, "").strip())]


def without_job_tokens(text: str, env: Mapping[str, str]) -> str:
    """For a message that no plan's masker has seen."""
    for token in job_tokens(env):
        if len(token) >= _SHORTEST_TOKEN:
            text = text.replace(token, "(sensitive)")
    return text


def how_to_get_history(env: Mapping[str, str]) -> str:
    """What ends a shallow clone in the system that tfsift runs in. It continues a sentence."""
    if "ATLANTIS_TERRAFORM_VERSION" in env:
        return "fetch the base branch and the history in a `run` step first, as tfsift's ci/atlantis.yaml does"
    if env.get("GITLAB_CI"):
        return "set `GIT_DEPTH: 0` in the job's variables"
    if env.get("GITHUB_ACTIONS"):
        return "check out with `fetch-depth: 0`"
    return "run `git fetch --unshallow`"
