"""A stage's binary behind a script that notes each plan, and holds it back on request."""

from typing import NamedTuple

from tests.live.stage import Stage

_SCRIPT = """#!/bin/sh
if [ "$1" = plan ]; then
  echo $$ "$@" >> "{home}/plans"
  while [ -e "{home}/held" ]; do sleep 0.05; done
fi
exec {binary} "$@"
"""


class Run(NamedTuple):
    pid: int
    refreshes: bool


class Spy:
    def __init__(self, stage: Stage) -> None:
        self.path, self.held = stage.scratch / stage.binary, stage.scratch / "held"
        self._log = stage.scratch / "plans"
        self._log.touch()
        self.path.write_text(_SCRIPT.format(home=stage.scratch, binary=stage.binary))
        self.path.chmod(0o755)

    @property
    def runs(self) -> list[Run]:
        lines = (line.split() for line in self._log.read_text().splitlines())
        return [Run(int(words[0]), "-refresh=false" not in words) for words in lines]

    @property
    def refreshes(self) -> list[bool]:
        return [run.refreshes for run in self.runs]
