"""The example's past: what each commit changed, on main and then on a branch."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

EXAMPLE = Path(__file__).parent / "example"
BASE_PLAN = Path(__file__).parent / "base.json"


class DemoCommit(NamedTuple):
    branch: str
    date: str
    subject: str
    files: dict[str, str]


_TOPIC = 'resource "aws_sns_topic" "legacy" {\n  name = "legacy-alerts"\n}\n\nresource "aws_ebs_volume"'
# Newest first, each with the edit that takes it back: a file, its text now (None for all of it), and its text before.
_UNDOINGS = (
    ("ci-role", "2025-03-12", "Add a CI role", "ci.tf", None, ""),
    ("ci-role", "2025-03-11", "Drop the old alerts topic", "services.tf", 'resource "aws_ebs_volume"', _TOPIC),
    ("ci-role", "2025-03-11", "Keep the API's logs longer", "services.tf", "log_retention = 90", "log_retention = 30"),
    ("ci-role", "2025-03-10", "Name the queue for its use", "services.tf", '_queue" "mail"', '_queue" "jobs"'),
    ("main", "2025-02-20", "Name the network for the platform", "network.tf", 'Name = "platform"', 'Name = "main"'),
)


def _newest_first() -> Iterator[DemoCommit]:
    files = {file.relative_to(EXAMPLE).as_posix(): file.read_text() for file in sorted(EXAMPLE.rglob("*.tf"))}
    for branch, date, subject, name, now, before in _UNDOINGS:
        yield DemoCommit(branch, date, subject, files)
        earlier = files[name].replace(now, before) if now else before
        files = {other: text for other, text in (files | {name: earlier}).items() if text}
    yield DemoCommit("main", "2024-09-02", "Describe the platform", files)


def commits() -> list[DemoCommit]:
    """Oldest first. Only the first was applied."""
    return list(_newest_first())[::-1]
