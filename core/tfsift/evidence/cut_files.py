"""Finds the latest changes that took lines out of a configuration file."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.files import Files
from tfsift.configuration.modules import is_source_name
from tfsift.evidence.budget import LATEST_COMMITS
from tfsift.evidence.log import Log
from tfsift.evidence.repository import Repository


class Cut(NamedTuple):
    commit: str
    """Empty for the working tree."""
    before: str
    """The commit before it."""
    text: bytes
    """What the files held then."""


def _is_configuration(path: Path) -> bool:
    return is_source_name(path.name) or path.suffix in (".hcl", ".tfvars")


def _loses_a_line(old: bytes, new: bytes) -> bool:
    return old != new and bool(Counter(old.splitlines()) - Counter(new.splitlines()))


def cuts(repository: Repository, log: Log, disk: Files, committed: Files, word: bytes) -> Iterator[Cut]:
    """Newest first, and only of files that had `word`. `committed` has the files of HEAD."""
    paths = sorted({*log.paths, *(folder / name for folder in log.paths for name in committed.names(folder))})
    olds = ((path, committed.read(committed.real(path)) or b"") for path in paths if _is_configuration(path))
    if cut := [old for path, old in olds if word in old and _loses_a_line(old, disk.read(path) or b"")]:
        yield Cut("", repository.head().id, b"".join(cut))
    for revision in log.latest(LATEST_COMMITS):
        cut = []
        for touch in revision.touches:
            old = repository.content(touch.old) if touch.old and _is_configuration(touch.path) else b""
            if word in old and _loses_a_line(old, repository.content(touch.new) if touch.new else b""):
                cut.append(old)
        if cut:
            yield Cut(revision.id, revision.parents[0], b"".join(cut))
