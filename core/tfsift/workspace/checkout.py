"""Turns a copy of the working tree into another revision. The repository is only read."""

import os
import subprocess
from pathlib import Path

from tfsift.configuration.tree import LOCK_FILE
from tfsift.errors import TfsiftError
from tfsift.workspace import git
from tfsift.workspace.copied_tree import VERSION_FILES, CopiedTree
from tfsift.workspace.disk import os_problem
from tfsift.workspace.environment import how_to_get_history

_SUBMODULE, _ABSENT = "160000", "000000"
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class _GitError(TfsiftError):
    means_not_found = False
    """Exit code 1: git worked, and found no such revision or reference."""


def _git(repository: Path, *words: str, stdin: str = "", index: Path | None = None) -> str:
    env = git.environment()
    if index:
        env["GIT_INDEX_FILE"] = str(index)
    try:
        done = subprocess.run(
            git.command(*words), cwd=repository, env=env, input=os.fsencode(stdin), capture_output=True, check=False
        )
    except OSError as error:
        raise TfsiftError(f"Cannot run git: {os_problem(error)}.", "Install it, or give a plan of the base.") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        failure = _GitError(f"`git {words[0]}` failed: {reason}", "Fix that, or give a plan of the base.")
        failure.means_not_found = done.returncode == 1
        raise failure
    return os.fsdecode(done.stdout)


def _git_or_none(repository: Path, *words: str) -> str | None:
    try:
        return _git(repository, *words).strip()
    except _GitError as error:
        if error.means_not_found:
            return None
        raise


def _commit(repository: Path, revision: str) -> str | None:
    return _git_or_none(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def default_branch(repository: Path) -> str | None:
    """The remote's default branch is preferred, as a local branch of that name may lag behind it."""
    head = _git_or_none(repository, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    names = (*filter(None, [head]), *(f"origin/{name}" for name in _USUAL_DEFAULTS), *_USUAL_DEFAULTS)
    return next((name for name in names if _commit(repository, name)), None)


def _commit_or_remote(repository: Path, name: str) -> str | None:
    """A CI job's clone often has the branch only as `origin/NAME`."""
    return _commit(repository, name) or _commit(repository, f"refs/remotes/origin/{name}")


def base_revision(repository: Path, revision: str) -> str:
    """`revision`, or its upstream if it is a local branch that has commits of HEAD which the upstream lacks.

    Those commits are under review. Atlantis, for one, merges a pull request into the local base branch.
    """
    if revision in ("HEAD", "@") or not _commit(repository, revision):
        return revision
    name = _git_or_none(repository, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision) or ""
    if not name.startswith("refs/heads/") or not (shared := _git_or_none(repository, "merge-base", "HEAD", name)):
        return revision
    branch = name.removeprefix("refs/heads/")
    tracked = _git(repository, "for-each-ref", "--format=%(upstream)", name).strip()
    # A branch that was started from origin/main tracks that, and may itself be the base of another.
    is_counterpart = tracked.endswith(f"/{branch}") or shared == _commit(repository, "HEAD")
    remotes = sorted(_git(repository, "remote").split(), key=lambda remote: remote != "origin")
    names = [f"refs/remotes/{remote}/{branch}" for remote in remotes or ["origin"]]
    if tracked.startswith("refs/remotes/") and is_counterpart:
        names.insert(0, tracked)
    upstream = next((name for name in names if _commit(repository, name)), None)
    if upstream and _git_or_none(repository, "merge-base", shared, upstream) != shared:
        return upstream.removeprefix("refs/remotes/")
    return revision


def has_file(repository: Path, commit: str, path: Path) -> bool:
    return bool(_git(repository, "ls-tree", "--name-only", commit, "--", f":(literal){path.relative_to(repository)}"))


def merge_base(repository: Path, revision: str) -> str:
    commit = _commit_or_remote(repository, base_revision(repository, revision))
    if found := commit and _git_or_none(repository, "merge-base", "HEAD", commit):
        return found
    problem = (
        f"HEAD and {revision} have no commit in common"
        if commit
        else f"{revision} is neither a git revision nor a file"
    )
    if _git_or_none(repository, "rev-parse", "--is-shallow-repository") == "true":
        raise TfsiftError(
            f"{problem} in this shallow clone.",
            f"To get the base, {how_to_get_history(os.environ)}. A plan of the base also works.",
        )
    raise TfsiftError(f"{problem}.", "Name a branch, a commit or a plan of the base. tfsift fetches nothing.")


def check_out(repository: Path, commit: str, tree: CopiedTree) -> None:
    """Makes `tree` match `commit`.

    Ignored files stay, since they belong to the machine and not to the branch. So do the files that choose the
    binary's version: an older one may not be installed, and may not read the state.
    """
    untracked = _git(repository, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    for path in (repository / name for name in untracked):
        if (
            path.name not in (LOCK_FILE, *VERSION_FILES)
            and not path.name.endswith(".tfstate")
            and not tree.leaves_out(path)
        ):
            tree.clear(path)
    fields = _git(repository, "diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules=none", commit, "--")
    words = fields.split("\0")[:-1]
    names = []
    for status, name in zip(words[::2], words[1::2], strict=True):
        mode, _, old, *_ = status.lstrip(":").split()
        path = repository / name
        if mode == _SUBMODULE:
            _check_out_submodule(path, old, tree)
        elif not tree.leaves_out(path) and path.name not in VERSION_FILES:
            tree.clear(path)
            if mode != _ABSENT:
                names.append(name)
    if names:
        _write(repository, commit, names, tree)


def _check_out_submodule(folder: Path, commit: str, tree: CopiedTree) -> None:
    if not (folder / ".git").exists() or not _commit(folder, commit):
        raise TfsiftError(
            f"The submodule {folder.name} lacks the base's commit {commit[:7]}.",
            "Fetch it there, or give a plan of the base.",
        )
    check_out(folder, commit, tree)


def _write(repository: Path, commit: str, names: list[str], tree: CopiedTree) -> None:
    """Writes the files through a separate index, so that line endings and filters are as a checkout gives them."""
    index = tree.top.with_name("index")
    index.unlink(missing_ok=True)
    _git(repository, "read-tree", commit, index=index)
    words = ("checkout-index", "--force", "-z", "--stdin", f"--prefix={tree.of(repository)}/")
    _git(repository, *words, stdin="\0".join(names), index=index)
    for path in (repository / name for name in names):
        if tree.of(path).is_symlink():
            tree.link(path, Path(os.path.normpath(path.parent / tree.of(path).readlink())))


def is_revision(repository: Path, name: str) -> bool:
    return bool(_commit_or_remote(repository, name))


def tracked_changes(repository: Path, commit: str) -> set[Path]:
    """The files that git knows, and in which the working tree differs from `commit`."""
    names = _git(
        repository, "diff", "-z", "--name-only", "--no-renames", "--no-relative", "--no-ext-diff", commit, "--"
    )
    return {repository / name for name in names.split("\0")[:-1]}


def changed_since(repository: Path, revision: str) -> set[Path]:
    """The files in which the working tree differs from its merge base with `revision`, and all files of a
    submodule that differs.
    """
    untracked = _git(repository, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    paths = tracked_changes(repository, merge_base(repository, revision)) | {repository / name for name in untracked}
    return paths | {file for path in paths if path.is_dir() for file in path.rglob("*")}
