"""Lays the example out in a scratch git repository."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tfsift import Project
from tfsift.session import Session, scratch_folder
from tfsift_tui.demo.history import BASE_PLAN, EXAMPLE, DemoCommit, commits


def _git(root: Path, commit: DemoCommit, *words: str) -> None:
    """Apart from the user's own repository, hooks and settings."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        stamp = {"NAME": "tfsift demo", "EMAIL": "demo@example.com", "DATE": f"{commit.date}T12:00:00Z"}
        env |= {f"GIT_{role}_{field}": value for field, value in stamp.items()}
    subprocess.run(["git", *words], cwd=root, env=env, check=True, capture_output=True)


def _write(commit: DemoCommit, folder: Path) -> None:
    for name, text in commit.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def lay_out(folder: Path) -> Session:
    """Without git the example has no history, and all else works."""
    root, base, has_git = folder / "demo", folder / "main", shutil.which("git")
    for commit in commits():
        _write(commit, root)
        if commit.branch == base.name:
            _write(commit, base)
        if has_git:
            if not (root / ".git").exists():
                _git(root, commit, "init", "--template=")
            _git(root, commit, "checkout", "-B", commit.branch)
            _git(root, commit, "add", "--force", ".")
            _git(root, commit, "commit", "-m", commit.subject)
    shutil.copyfile(BASE_PLAN, base / "plan.json")
    return Session(Project(root), EXAMPLE / "plan.json", base, recording=True)


@contextlib.contextmanager
def demo_session() -> Iterator[Session]:
    with scratch_folder() as folder:
        yield lay_out(folder)
