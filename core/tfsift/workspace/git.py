"""Reads a repository's history with the `git` program. One process lists commits, and one serves every object."""

import contextlib
import datetime
import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.errors import TfsiftError
from tfsift.evidence.budget import STEPS_TO_READ_FROM_GIT, FirstLook
from tfsift.evidence.own_files import SKIPPED_ENDINGS, configuration_text, is_configuration_name, is_output
from tfsift.evidence.repository import Commit, Compared, Head, HistoryError, Revision, Touch
from tfsift.hcl.source import SourceFile
from tfsift.workspace.disk import read_if_there, start_if_large
from tfsift.workspace.environment import how_to_get_history, without_hook_variables
from tfsift.workspace.git_objects import ObjectReader
from tfsift.workspace.history_cache import HistoryCache, cache_of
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
_EVERY_REF = ("--all", "--reflog")
_DOWNLOADS = (".terraform", ".terragrunt-cache", ".tfsift", "node_modules", ".venv")
_NO_DOWNLOADS = tuple(f"--exclude={name}/" for name in _DOWNLOADS)
_MOST_EXCLUDED = 500
_BUFFER = 1 << 16
_MOST_OBJECTS = 2_000_000
_MOST_BYTES = 512 * 1024**2
_TOO_LARGE = "the repository is too large to search for a key"
_COMMIT_START = b"\x01/"  # no path ends with a slash
_LINK_MODE = LINK.decode()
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
            data = os.read(self._process.stdout.fileno(), _BUFFER)
            if not data and self._process.wait():
                raise HistoryError("`git log` fails here")
            *records, self._rest = (self._rest + (data or _COMMIT_START)).split(_COMMIT_START)
            records = [record for record in records if record]
            if not data:
                break
        return records


class Git:
    """Close it when done."""

    def __init__(self, top: Path, first_look: FirstLook | None = None) -> None:
        self.top, self._first_look = top, first_look or FirstLook()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._listings: dict[tuple[frozenset[Path], bool], _LogReader] = {}
        self._objects = ObjectReader(partial(self._start, "cat-file", "--batch"))
        self.read_ahead = self._objects.read_ahead
        self._cache: HistoryCache | None = None
        self.commit = cache(self._commit)
        self.removals = cache(self._removals)
        self._tree = lru_cache(maxsize=4096)(self._read_tree)
        self._checked_out = lru_cache(maxsize=4096)(self._as_checked_out)
        self._path = cache(lambda name: top / os.fsdecode(name))

    def close(self) -> None:
        if self._cache:
            self._cache.save()
        for process in self._processes:
            process.kill()
            with contextlib.suppress(OSError), process:
                pass

    def _start(self, *words: str, literal_paths: bool = True) -> subprocess.Popen[bytes]:
        env = environment() | {"GIT_LITERAL_PATHSPECS": str(int(literal_paths))}
        try:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._processes.append(subprocess.Popen(command(*words), _BUFFER, cwd=self.top, env=env, **pipes))  # type: ignore[call-overload]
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
            return "the repository has no commits" if output else "git refuses to read the repository"
        has_parent, is_shallow = len(output) > 3, output[0] == "true"
        return Head(output[1], has_parent, is_shallow, how_to_get_history(os.environ))

    def head(self) -> Head:
        if isinstance(self._head, str):
            raise HistoryError(self._head)
        return self._head

    def revisions(self, paths: frozenset[Path], outside_head: bool = False) -> list[Revision]:
        if (paths, outside_head) not in self._listings:
            names = sorted(str(path.relative_to(self.top)) for path in paths)
            starts = (*_EVERY_REF, f"^{self.head().id}") if outside_head else (self.head().id,)
            process = self._start(*_LOG, *_RAW, "--format=%x01/%H %P:%S", *starts, "--", *names)
            self._listings[paths, outside_head] = _LogReader(process)
        records = self._listings[paths, outside_head].more()
        self._first_look.spend(len(records))
        return list(map(self._revision, records))

    def _revision(self, record: bytes) -> Revision:
        header, _, rest = record.partition(b"\0")
        ids, _, source = header.decode(errors="replace").partition(":")
        commit, *parents = ids.split()
        ref = re.sub(r"^refs/(?:heads/|remotes/|tags/)?", "", source.strip()) if source.startswith("refs/") else ""
        return Revision(commit, tuple(parents), tuple(map(self._touch, _TOUCH.findall(rest))), ref[:100])

    def _touch(self, found: tuple[bytes, bytes]) -> Touch:
        """The fields are the modes, then the IDs, of each parent and of the commit, and then a status."""
        fields = found[0].decode().split()
        sides = len(fields) // 2
        old, new = fields[sides], fields[-2]
        is_link = _LINK_MODE in fields[:sides]
        return Touch(self._path(found[1]), old if old.strip("0") else None, new if new.strip("0") else None, is_link)

    def _removals(self, commit: str) -> dict[Path, Path | None]:
        words = ("diff-tree", "-r", "-M", "--diff-filter=DR", "--name-status", "--no-commit-id", "-z", commit)
        fields = iter(self._start(*words).communicate()[0].split(b"\0")[:-1])
        found: dict[Path, Path | None] = {}
        for status in fields:
            old = self._path(next(fields))
            found[old] = None if status == b"D" else self._path(next(fields))
        return found

    def _output(self, *words: str) -> bytes:
        process = self._start(*words)
        output = process.communicate()[0]
        if process.returncode:
            raise HistoryError(f"`git {words[0]}` fails here")
        return output

    def tips(self) -> frozenset[str]:
        return frozenset(self._output("rev-list", "--no-walk", *_EVERY_REF).decode().split())

    def committed_files(self) -> Iterator[tuple[Path, bytes]]:
        process = self._start("rev-list", "--objects", *_EVERY_REF)
        assert process.stdout
        revisions, folders = [], set()
        for count, line in enumerate(process.stdout):
            self._first_look.spend(1)
            if count > _MOST_OBJECTS:
                raise HistoryError(_TOO_LARGE)
            object_id, _, name = line.rstrip(b"\n").partition(b" ")
            folders.add(name.rpartition(b"/")[0])
            if is_configuration_name(os.fsdecode(name)):
                revisions.append((name, object_id.decode()))
        if process.wait():
            raise HistoryError("this clone lacks a part of its history (check out with no `filter`)")
        size = 0
        for name, revision in sorted(revisions):
            data = b"" if name in folders else configuration_text(os.fsdecode(name), self.content(revision))
            size += len(data)
            if size > _MOST_BYTES:
                raise HistoryError(_TOO_LARGE)
            if data:
                yield self._path(name), data

    def uncommitted_files(self) -> Iterator[tuple[Path, bytes]]:
        untracked = self._output("ls-files", "-z", "--others", *_NO_DOWNLOADS)
        edited = self._output("diff-index", "-z", "--name-only", "--ignore-submodules", self.head().id, "--")
        return self._on_disk(untracked + edited)

    def files_with(self, words: tuple[str, ...]) -> Iterator[tuple[Path, bytes]]:
        """The working tree's configuration files that have one of the words, in any case. None if git fails."""
        search = ("grep", "--untracked", "--no-recurse-submodules", "--no-color", "-z", "-l", "-I", "-i", "-F")
        wanted = [".", *(f":(exclude)*{ending}" for ending in SKIPPED_ENDINGS)]
        wanted += (f":(exclude,glob)**/{name}/**" for name in _DOWNLOADS)
        with contextlib.suppress(HistoryError):
            wanted += (f":(exclude,literal){name}" for name in self._large_outputs())
            process = self._start(*search, *(f"-e{word}" for word in words), "--", *wanted, literal_paths=False)
            yield from self._on_disk(process.communicate()[0])

    def _large_outputs(self) -> list[str]:
        """The plans and states that are neither tracked nor ignored. One can take longer to search than the rest."""
        listing = self._output("ls-files", "-z", "--others", "--exclude-standard", *_NO_DOWNLOADS)
        names = (name for name in listing.split(b"\0") if name.endswith(b".json"))
        return [os.fsdecode(name) for name in names if is_output(start_if_large(self._path(name)))][:_MOST_EXCLUDED]

    def _on_disk(self, listing: bytes) -> Iterator[tuple[Path, bytes]]:
        for name in listing.split(b"\0"):
            if is_configuration_name(os.fsdecode(name)) and not is_output(start_if_large(self._path(name))):
                with contextlib.suppress(TfsiftError, OSError):  # too large or unreadable, so no plan has used it
                    data = read_if_there(self._path(name)) if self._path(name).is_file() else None
                    if data := configuration_text(os.fsdecode(name), data or b""):
                        yield self._path(name), data

    def content(self, object_id: str) -> bytes:
        self._first_look.spend(STEPS_TO_READ_FROM_GIT)
        return self._objects.content(object_id)

    def compared(self) -> Compared:
        self._cache = self._cache or cache_of(self.top)
        return self._cache.compared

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
        return {name: (mode, raw) for mode, name, raw in entry.findall(self.content(object_id))}

    def files_at(self, commit: str, disk: Files, untracked: Path) -> Files:
        tree = self.content(commit).split(maxsplit=2)[1].decode()
        return RevisionFiles(self.top, tree, self._tree, self.content, self._checked_out, disk, untracked)

    def _as_checked_out(self, parts: tuple[str, ...], object_id: str) -> bytes:
        """A file that a filter such as git-crypt keeps encrypted is read as a checkout would give it."""
        data, path = self.content(object_id), Path(*parts)
        if SourceFile(path, data).is_encrypted:
            with contextlib.suppress(HistoryError):  # this clone has no key for it
                return self._output("cat-file", "--filters", f"--path={path.relative_to(self.top)}", object_id)
        return data
