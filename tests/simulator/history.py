"""Makes a scenario's git repository from two versions of its source: the one that was applied, and today's."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ON_THIS_BRANCH = ("committed", "uncommitted", "merged", "reverted")
_OTHER_REFS = {
    "other-branch": "refs/heads/trial",
    "colleague": "refs/remotes/origin/colleague",
    "tagged": "refs/tags/deployed",
    "stashed": "refs/stash",
}
INCOMPLETE = ("shallow", "none")
HISTORIES = (*ON_THIS_BRANCH, "moved", "amended", *_OTHER_REFS, "squashed", *INCOMPLETE)

_MAIN, _CHANGE = "refs/heads/main", "refs/heads/change"
_AUTHOR = "team <team@example.com> {} +0000"
_START = 1_740_000_000
_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tfsync = none\n[fastimport]\n\tunpackLimit = 0\n"
Files = Mapping[str, str]


class _Stream:
    """The input of `git fast-import`, which makes every commit in one process."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.count = 0

    def commit(self, ref: str, subject: str, files: Files, *parents: int) -> int:
        self.count += 1
        self.parts += [f"commit {ref}", f"mark :{self.count}"]
        self.parts += [f"committer {_AUTHOR.format(_START + self.count * 3600)}", _data(subject)]
        self.parts += [f"{word} :{parent}" for word, parent in zip(("from", "merge"), parents, strict=False)]
        self.parts.append("deleteall")
        self.parts += [f"M 644 inline {name}\n{_data(text)}" for name, text in files.items()]
        self.parts += ["", f"get-mark :{self.count}"]
        return self.count


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"


def _commits(stream: _Stream, history: str, applied: Files, current: Files) -> list[int]:
    """Gives the commits that HEAD has been at, in order."""
    first = applied if history in ("committed", "uncommitted", "merged", "shallow") else current
    if history == "moved":
        first = {f"legacy/{name}": text for name, text in applied.items()}
    start = stream.commit(_MAIN, "Add the services", {**first, "README.md": "# Services\n"})
    main = stream.commit(_MAIN, "Describe them", first, start)
    if history in ("uncommitted", "squashed"):
        return [start, main, stream.commit(_CHANGE, "Start a change", first, main)]
    if history in _OTHER_REFS:
        stream.commit(_OTHER_REFS[history], "Try something", applied, main)
    if history in ("amended", "reverted"):
        tried = stream.commit(_CHANGE, "Change the services", applied, main)
        parent = main if history == "amended" else tried
        return [start, main, tried, stream.commit(_CHANGE, "Change the services again", current, parent)]
    change = stream.commit(_CHANGE, "Change the services", current, main)
    if history == "merged":
        change = stream.commit(_MAIN, "Merge the change", current, main, change)
        change = stream.commit(_CHANGE, "Start another change", current, change)
    return [start, main, change]


def make_repository(top: Path, history: str, applied: Files, current: Files) -> None:
    """The working tree is left as it is."""
    if history == "none":
        return
    git = top / ".git"
    for folder in ("objects", "refs", "logs/refs/heads"):
        (git / folder).mkdir(parents=True)
    (git / "HEAD").write_text(f"ref: {_CHANGE}\n")
    (git / "config").write_text(_CONFIG)
    stream = _Stream()
    visited = _commits(stream, history, applied, current)
    ids = run_git(top, "fast-import", "--quiet", stdin="\n".join([*stream.parts, ""])).split()
    run_git(top, "read-tree", "HEAD")
    heads = [ids[mark - 1] for mark in visited]
    if history == "shallow":
        heads = heads[-1:]
        (git / "shallow").write_text(f"{heads[0]}\n")
        (git / _MAIN).unlink()
        (git / "logs" / _MAIN).unlink(missing_ok=True)
    moves = zip(["0" * 40, *heads], heads, strict=False)
    reflog = "".join(f"{old} {new} {_AUTHOR.format(_START)}\tcommit\n" for old, new in moves)
    for ref in ("HEAD", _CHANGE):
        (git / "logs" / ref).write_text(reflog)


def run_git(top: Path, *words: str, stdin: str = "") -> str:
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(top.parent)}
    done = subprocess.run(["git", *words], cwd=top, env=env, input=stdin, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout
