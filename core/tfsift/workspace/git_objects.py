"""Reads objects from one `git cat-file --batch`, which can work ahead while tfsift compares what it has."""

import contextlib
import subprocess
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable

from tfsift.evidence.repository import HistoryError

_MOST_ASKED = 48
"""So many IDs fit into any pipe, so writing them never waits for git, which may be waiting to be read."""
_MOST_KEPT = 128


class ObjectReader:
    def __init__(self, start: Callable[[], subprocess.Popen[bytes]]) -> None:
        self._start = start
        self._process: subprocess.Popen[bytes] | None = None
        self._asked: deque[str] = deque()
        self._kept: OrderedDict[str, bytes | None] = OrderedDict()

    def read_ahead(self, object_ids: Iterable[str]) -> None:
        if len(self._asked) < _MOST_ASKED // 8:  # else git has enough to do
            new = [name for name in dict.fromkeys(object_ids) if name not in self._kept and name not in self._asked]
            self._ask(new[: _MOST_ASKED - len(self._asked)])

    def content(self, object_id: str) -> bytes:
        while object_id not in self._kept:
            if object_id not in self._asked:
                self._ask([object_id])
            answered = self._asked.popleft()
            self._kept[answered] = self._next_answer()
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
        if (data := self._kept[object_id]) is None:
            raise HistoryError("this clone lacks earlier revisions of its files (check out with no `filter`)")
        return data

    def _ask(self, object_ids: list[str]) -> None:
        process = self._process = self._process or self._start()
        assert process.stdin
        self._asked += object_ids
        with contextlib.suppress(OSError):
            process.stdin.write("".join([f"{name}\n" for name in object_ids]).encode())
            process.stdin.flush()

    def _next_answer(self) -> bytes | None:
        assert self._process and self._process.stdout
        answers = self._process.stdout
        with contextlib.suppress(OSError):
            header = answers.readline().split()
            if len(header) == 2:  # it is missing
                return None
            if len(header) == 3:
                data = answers.read(int(header[2]))
                if answers.read(1):
                    return data
        # Some releases of git exit at an object that a partial clone lacks. Another process reads the rest.
        with contextlib.suppress(OSError), self._process:
            self._process.kill()
        self._process = None
        self._asked.clear()
        return None
