"""The environment for the programs that tfsift starts."""

from collections.abc import Mapping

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
