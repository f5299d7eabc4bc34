"""Builds the example as a scratch git repository, with commits on main and then on a branch."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tfsift import Project
from tfsift.session import Session, scratch_folder

EXAMPLE = Path(__file__).parent / "example"
BASE_PLAN = Path(__file__).parent / "base.json"


class DemoCommit(NamedTuple):
    branch: str
    date: str
    subject: str
    files: dict[str, str]


_TOPIC = 'resource "aws_sns_topic" "legacy" {\n  name = "legacy-alerts"\n}\n\nresource "aws_ebs_volume"'
# Newest first, each with the edit that takes it back: a file, its text now (None for all of it), and its text before.
_REVERSE_EDITS = (
    ("ci-role", "2025-03-12", "Add a CI role", "ci.tf", None, ""),
    ("ci-role", "2025-03-11", "Drop the old alerts topic", "services.tf", 'resource "aws_ebs_volume"', _TOPIC),
    ("ci-role", "2025-03-11", "Keep the API's logs longer", "services.tf", "log_retention = 90", "log_retention = 30"),
    ("ci-role", "2025-03-10", "Name the queue for its use", "services.tf", '_queue" "mail"', '_queue" "jobs"'),
    ("main", "2025-02-20", "Name the network for the platform", "network.tf", 'Name = "platform"', 'Name = "main"'),
)


def _newest_first() -> Iterator[DemoCommit]:
    files = {file.relative_to(EXAMPLE).as_posix(): file.read_text() for file in sorted(EXAMPLE.rglob("*.tf"))}
    for branch, date, subject, name, now, before in _REVERSE_EDITS:
        yield DemoCommit(branch, date, subject, files)
        earlier = files[name].replace(now, before) if now else before
        files = {other: text for other, text in (files | {name: earlier}).items() if text}
    yield DemoCommit("main", "2024-09-02", "Describe the platform", files)


def commits() -> list[DemoCommit]:
    """Oldest first. Only the first was applied."""
    return list(_newest_first())[::-1]


def _git(root: Path, commit: DemoCommit, *words: str) -> None:
    """Runs git, isolated from the user's own repository, hooks and settings."""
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
    """Writes the example into `folder`. Without git it has no history, and all else works."""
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
