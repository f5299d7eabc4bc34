"""Reads a repository's history with the `git` program. One process lists commits, and one serves every object."""

import contextlib
import datetime
import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.evidence.repository import Commit, Head, HistoryError, Revision, Touch
from tfsift.workspace.environment import without_hook_variables
from tfsift.workspace.revision_files import LINK, RevisionFiles, Tree

_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_SETTINGS = (
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    f"core.hooksPath={os.devnull}",
)
_RAW = ("--raw", "--no-abbrev", "-z", "--no-ext-diff", "--no-relative", "--ignore-submodules=none")
_LOG = ("log", "--full-history", "--root", "-c", "--no-renames", "--no-follow", "--no-show-signature", "--no-notes")
_MOST_BRANCHES = 20
_COMMIT_START = b"\x01/"  # no path ends with a slash
_TOUCH = re.compile(rb":+([^\0]+)\0([^\0]+)\0")
_AUTHOR = re.compile(rb"^author (.*?) ?<[^>]*> (\d{1,11}) ([+-]\d\d)(\d\d)$", re.M)


def command(*words: str) -> list[str]:
    return ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *words]


def environment() -> dict[str, str]:
    return without_hook_variables(os.environ) | _READ_ONLY


class _LogReader:
    """A `git log` that is read only as far as it is needed."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process, self._rest = process, b""

    def more(self) -> list[bytes]:
        assert self._process.stdout
        records: list[bytes] = []
        while not records:
            data = os.read(self._process.stdout.fileno(), 1 << 16)
            if not data and self._process.wait():
                raise HistoryError("`git log` fails here")
            *records, self._rest = (self._rest + (data or _COMMIT_START)).split(_COMMIT_START)
            records = [record for record in records if record]
            if not data:
                break
        return records


class Git:
    """Close it when done."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._processes: list[subprocess.Popen[bytes]] = []
        self._listings: dict[frozenset[Path], _LogReader] = {}
        self.content = lru_cache(maxsize=4096)(self._content)
        self.commit = cache(self._commit)
        self.removals = cache(self._removals)
        self.other_branches = cache(self._other_branches)
        self._tree = lru_cache(maxsize=4096)(self._read_tree)
        self._path = cache(lambda name: top / os.fsdecode(name))

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            with contextlib.suppress(OSError), process:
                pass

    def _start(self, *words: str) -> subprocess.Popen[bytes]:
        env = environment() | {"GIT_LITERAL_PATHSPECS": "1", "GIT_FLUSH": "1"}
        try:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._processes.append(subprocess.Popen(command(*words), cwd=self.top, env=env, **pipes))  # type: ignore[call-overload]
        except OSError:
            raise HistoryError("git cannot be run") from None
        return self._processes[-1]

    @cached_property
    def _head(self) -> Head | str:
        try:
            words = ("rev-parse", "--is-shallow-repository", "HEAD^{commit}", "HEAD^@", "--")
            process = self._start(*words)
        except HistoryError as error:
            return str(error)
        output = process.communicate()[0].decode().split()
        if process.returncode:
            return "the repository has no commit" if output else "git refuses to read the repository"
        return Head(output[1], has_parent=len(output) > 3, is_shallow=output[0] == "true")

    def head(self) -> Head:
        if isinstance(self._head, str):
            raise HistoryError(self._head)
        return self._head

    def revisions(self, paths: frozenset[Path]) -> list[Revision]:
        if paths not in self._listings:
            names = sorted(str(path.relative_to(self.top)) for path in paths)
            process = self._start(*_LOG, *_RAW, "--format=%x01/%H %P", self.head().id, "--", *names)
            self._listings[paths] = _LogReader(process)
        return [self._revision(record) for record in self._listings[paths].more()]

    def _revision(self, record: bytes) -> Revision:
        ids, _, rest = record.partition(b"\0")
        commit, *parents = ids.decode().split()
        return Revision(commit, tuple(parents), tuple(self._touches(rest)))

    def _touches(self, raw: bytes) -> Iterator[Touch]:
        for found in _TOUCH.finditer(raw):
            fields = found[1].decode().split()[:-1]
            modes, ids = fields[: len(fields) // 2], fields[len(fields) // 2 :]
            old, new = (object_id if object_id.strip("0") else None for object_id in (ids[0], ids[-1]))
            yield Touch(self._path(found[2]), old, new, LINK.decode() in modes)

    def _removals(self, commit: str) -> dict[Path, Path | None]:
        words = ("diff-tree", "-r", "-M", "--diff-filter=DR", "--name-status", "--no-commit-id", "-z", commit)
        fields = iter(self._start(*words).communicate()[0].split(b"\0")[:-1])
        found: dict[Path, Path | None] = {}
        for status in fields:
            old = self._path(next(fields))
            found[old] = None if status == b"D" else self._path(next(fields))
        return found

    def _other_branches(self) -> dict[str, str]:
        words = ("for-each-ref", "--no-merged=HEAD", "--sort=-committerdate", f"--count={_MOST_BRANCHES}")
        process = self._start(*words, "--format=%(objectname) %(refname:lstrip=2)", "refs/heads", "refs/remotes")
        tips = (line.split(" ", 1) for line in process.communicate()[0].decode(errors="replace").split("\n")[:-1])
        return {commit: name[:100] for commit, name in tips}

    @cached_property
    def _objects(self) -> subprocess.Popen[bytes]:
        return self._start("cat-file", "--batch")

    def _content(self, object_id: str) -> bytes:
        process = self._objects
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError):
            process.stdin.write(f"{object_id}\n".encode())
            process.stdin.flush()
            if len(header := process.stdout.readline().split()) == 3:
                return process.stdout.read(int(header[2]) + 1)[:-1]
        raise HistoryError("this clone lacks earlier revisions of its files (check out with no `filter`)")

    def _commit(self, commit: str) -> Commit:
        header, _, message = self.content(commit).partition(b"\n\n")
        subject = message.partition(b"\n")[0].decode(errors="replace").strip()[:200]
        if not (author := _AUTHOR.search(header)):
            return Commit(commit, "", "", subject)
        offset = datetime.timedelta(hours=int(author[3]), minutes=int(author[3][:1] + author[4]))
        date = datetime.datetime.fromtimestamp(int(author[2]), datetime.UTC) + offset
        return Commit(commit, author[1].decode(errors="replace")[:100], date.date().isoformat(), subject)

    def _read_tree(self, object_id: str) -> Tree:
        entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(object_id) // 2), re.S)
        return {name: (mode, raw) for mode, name, raw in entry.findall(self._content(object_id))}

    def files_at(self, commit: str, disk: Files, untracked: Path) -> Files:
        tree = self.content(commit).split(maxsplit=2)[1].decode()
        return RevisionFiles(self.top, tree, self._tree, self.content, disk, untracked)
