"""The arguments and the environment with which to plan a root that the user did not ask for."""

from collections.abc import Sequence

from tfsift.configuration.settings import ListedRoot
from tfsift.workspace.arguments import Option


def run_settings(entry: ListedRoot, given: Sequence[Option], is_same_folder: bool) -> tuple[list[str], dict[str, str]]:
    """`given` are the options of the reviewed plan, whose workspace, variable files and targets are its own.

    Its `-var` options also serve the other workspaces of its folder, where their own files do not set the variable.
    """
    kept = ("var", "parallelism") if is_same_folder else ("parallelism",)
    arguments = [str(option) for option in given if option.name in kept]
    arguments += [f"-var-file={name}" for name in entry.var_files]
    env = {"TF_CLI_ARGS": "", "TF_CLI_ARGS_plan": "", "TF_WORKSPACE": entry.workspace}
    if entry.data_dir:
        env["TF_DATA_DIR"] = entry.data_dir
    return arguments, env
