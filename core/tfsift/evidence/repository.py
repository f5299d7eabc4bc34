"""How the library sees a repository's history, which it only reads."""

from pathlib import Path
from typing import NamedTuple, Protocol

from tfsift.configuration.files import Files


class Commit(NamedTuple):
    """The author and the subject are untrusted text."""

    id: str
    author: str
    date: str
    subject: str


class Touch(NamedTuple):
    """A file that a commit changes, with the IDs of its contents. None stands for no file."""

    path: Path
    old: str | None
    new: str | None
    is_link: bool = False


class Revision(NamedTuple):
    id: str
    parents: tuple[str, ...]
    touches: tuple[Touch, ...]


class Head(NamedTuple):
    id: str
    has_parent: bool
    is_shallow: bool


class HistoryError(Exception):
    """A part of the history cannot be read. The message ends the sentence "There is no evidence, as …"."""


class Repository(Protocol):
    top: Path

    def head(self) -> Head:
        """Raises HistoryError if there is none."""

    def revisions(self, paths: frozenset[Path]) -> list[Revision]:
        """The next commits, newest first, that touch anything at or under `paths`; none at the end."""

    def files_at(self, commit: str, disk: Files, untracked: Path) -> Files:
        """`disk` serves for the folder `untracked`, and for all that is outside the repository."""

    def content(self, object_id: str) -> bytes: ...

    def commit(self, commit: str) -> Commit: ...

    def removals(self, commit: str) -> dict[Path, Path | None]:
        """The files that a commit takes away, each with its new path if it is renamed."""

    def other_branches(self) -> dict[str, str]:
        """The names of the latest tips that HEAD does not contain, by commit. They are untrusted text."""
