"""Plays a scenario out on disk and in its cloud, and runs tfsift there as a user would."""

import contextlib
import gc
import io
import json
import os
import posixpath
import shlex
import shutil
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from tests.builders import write_files
from tests.simulator.history import make_repository, run_git
from tests.simulator.scenario import Root, Scenario, object_name
from tests.simulator.source import MODULE, Source
from tests.simulator.worlds import Cloud, World
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate
from tfsift.session import Session
from tfsift_tui import cli
from tfsift_tui.commands import check
from tfsift_tui.commands.shared import session_of


class Output(NamedTuple):
    command: str
    status: int
    stdout: str
    stderr: str


class Staging:
    def __init__(self, scenario: Scenario, world: World, cloud: Cloud, scratch: Path) -> None:
        self.scenario, self.cloud, self._world = scenario, cloud, world
        self.top, self._plans = scratch / "repository", scratch / "plans"
        self._applied, self.current = Source(scenario, is_edited=False), Source(scenario, is_edited=True)
        self._source = self._applied
        self.outputs: list[Output] = []
        """All that tfsift has printed."""

    def deploy(self) -> None:
        write_files(self.top, self._applied.files)
        for folder in {root.folder for root in self.scenario.roots}:
            self._initialise(folder)
        self.apply()

    def disturb(self) -> None:
        """Others write to the cloud, and the author edits the source."""
        scenario = self.scenario
        for root, block, instance, write in scenario.writes():
            self.cloud.write(block.type, object_name(root, block, instance), write.key, write.value)
        if scenario.drift == "seen":
            self.tfsift("check", "--format=json", *self._plan_words(), ok=(0, 2))
        if scenario.drift != "fresh":
            self.apply("-refresh-only")
        old, new = self._applied.files, self.current.files
        for name in old.keys() - new.keys():
            (self.top / name).unlink()
        write_files(self.top, {name: text for name, text in new.items() if text != old.get(name)})
        self._source = self.current
        make_repository(self.top, scenario.history, self._applied.tracked, self.current.tracked)
        self.cloud.is_failing = scenario.plan_fails
        self._review_words = self._plan_words()

    def _initialise(self, folder: str) -> None:
        for root in self.scenario.roots:
            if root.workspace != "default":
                (self.top / folder / "terraform.tfstate.d" / root.workspace).mkdir(parents=True)
        if self._world.is_live:
            self._world.terraform(self.top / folder, ["init"], self._world.env)
        elif any(block.in_module for block in self.scenario.blocks):
            modules = [{"Key": "app", "Dir": posixpath.relpath(MODULE, folder)}]
            write_files(self.top / folder, {".terraform/modules/modules.json": json.dumps({"Modules": modules})})

    def _env(self, root: Root | None) -> dict[str, str]:
        workspace = {"TF_WORKSPACE": root.workspace} if root and root.workspace != "default" else {}
        return self._world.env | self._source.env | workspace

    def _terraform(self, root: Root, *words: str) -> bytes:
        return self._world.terraform(self.top / root.folder, list(words), self._env(root))

    def apply(self, *words: str) -> None:
        for root in self.scenario.roots:
            self._terraform(root, "apply", "-auto-approve", *words, *self._source.options(root))

    @property
    def _only_root(self) -> Root | None:
        return self.scenario.reviewed[0] if len(self.scenario.reviewed) == 1 else None

    def _plan_words(self) -> list[str]:
        """Makes the plans that tfsift is given, if any, and gives the arguments that say what to review."""
        root = self._only_root
        where = ["-C", root.folder] if root else ["--all", "--jobs=1"]
        if self.scenario.plan == "run":
            return [*where, "--", *self._source.options(root)]
        shutil.rmtree(self._plans, ignore_errors=True)
        files = [self._plan(root) for root in self.scenario.reviewed]
        return [*where, str(files[0]) if root else f"--plans={self._plans}"]

    def _plan(self, root: Root) -> Path:
        saved = self._plans / root.name / "tfplan"
        saved.parent.mkdir(parents=True, exist_ok=True)
        self._terraform(root, "plan", f"-out={saved}", *self._source.options(root))
        if self.scenario.plan == "saved":
            return saved
        saved.with_name("plan.json").write_bytes(self._terraform(root, "show", "-json", str(saved)))
        return saved.with_name("plan.json")

    def check(self, other_formats: Sequence[str]) -> list[dict[str, Any]]:
        """Gives the rows of the JSON report. The other formats are printed from the same review, which is cheaper."""
        report = check.report

        def in_every_format(overview: Overview, options: Namespace, gate: Gate) -> bool:
            with contextlib.redirect_stdout(_stream()) as others:
                for format in other_formats:
                    report(overview, Namespace(**vars(options) | {"format": format}), gate)
            self.outputs.append(Output("tfsift check, in other formats", 0, _text(others), ""))
            return report(overview, options, gate)

        with mock.patch.object(check, "report", in_every_format):
            ok = (1,) if self.scenario.plan_fails else (0, 2)
            output = self.tfsift("check", "--format=json", *self._review_words, ok=ok)
        return [] if self.scenario.plan_fails else json.loads(output.stdout)["changes"]

    def patch(self, *words: str) -> Output:
        """The command leaves its private copies until the process ends, and here that is thousands of runs later."""
        with contextlib.ExitStack() as sessions:

            def closed_afterwards(options: Namespace) -> Session:
                return sessions.enter_context(contextlib.closing(session_of(options)))

            with mock.patch("tfsift_tui.commands.patch.session_of", closed_afterwards):
                return self.tfsift("patch", *words, *self._review_words, ok=(0, 1, 3, 4))

    def take_patch(self, patch: str) -> None:
        """With no repository, a patch's paths start at the folder that holds the root and its local modules."""
        root, folder = self._only_root, self.top
        if root and self.scenario.history == "none" and MODULE not in (self.top / root.folder / "main.tf").read_text():
            folder = self.top / root.folder
        run_git(folder, "apply", "--whitespace=nowarn", stdin=patch)

    def tfsift(self, *words: str, ok: tuple[int, ...]) -> Output:
        with (
            mock.patch.dict(os.environ, self._env(self._only_root), clear=True),
            contextlib.chdir(self.top),
            contextlib.redirect_stdout(_stream()) as stdout,
            contextlib.redirect_stderr(_stream()) as stderr,
        ):
            status = cli.main(words)
        gc.unfreeze()  # `check` takes the process to be about to end
        output = Output(f"tfsift {shlex.join(words)}", status, _text(stdout), _text(stderr))
        self.outputs.append(output)
        assert status in ok, f"`{output.command}` exited {status}: {output.stderr}"
        return output


def _stream() -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)


def _text(stream: Any) -> str:
    return stream.buffer.getvalue().decode()
