"""How the library sees a repository's history, which it only reads."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from tfsift.configuration.files import Files

Compared = dict[str, tuple[int, ...]]
"""For two revisions of a file, by their object IDs: the digests of the declarations in which they differ."""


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
    ref: str = ""
    """A branch or tag that has the commit, if HEAD does not. It is untrusted text."""


class Head(NamedTuple):
    id: str
    has_parent: bool
    is_shallow: bool
    how_to_deepen: str
    """What to do about a shallow clone here."""


class HistoryError(Exception):
    """A part of the history cannot be read. The message ends the sentence "There is no evidence, as …"."""


class Repository(Protocol):
    top: Path

    def head(self) -> Head:
        """Raises HistoryError if there is none."""

    def revisions(self, paths: frozenset[Path], outside_head: bool = False) -> list[Revision]:
        """The next commits, newest first, that touch anything at or under `paths`; none at the end.

        They are HEAD's, or with `outside_head` those that only another ref or a reflog entry has.
        """

    def files_at(self, commit: str, disk: Files, untracked: Path) -> Files:
        """`disk` serves for the folder `untracked`, and for all that is outside the repository."""

    def content(self, object_id: str) -> bytes: ...

    def read_ahead(self, object_ids: Iterable[str]) -> None:
        """Says which contents will probably be asked for next, in order."""

    def compared(self) -> Compared:
        """What is known from earlier reviews. What is added to it is kept for later ones."""

    def commit(self, commit: str) -> Commit: ...

    def removals(self, commit: str) -> dict[Path, Path | None]:
        """The files that a commit takes away, each with its new path if it is renamed."""

    def tips(self) -> frozenset[str]:
        """The commits of every ref and reflog entry."""

    def committed_files(self) -> Iterator[tuple[Path, bytes]]:
        """Every revision of every configuration file that `tips` lead to, in the order of their paths."""

    def uncommitted_files(self) -> Iterator[tuple[Path, bytes]]:
        """The configuration files that differ from HEAD, with those that are untracked or ignored."""
