"""Drives the app by keys, and reads its screen."""

import asyncio
import contextlib
import functools
import shutil
from pathlib import Path

import tfsift_tui
from tests.builders import plan, resource
from tfsift import Project
from tfsift.session import Session
from tfsift_tui.app.application import SiftApp
from tfsift_tui.app.runtime.inbox import drained, key_event

EXAMPLE = Path(tfsift_tui.__file__).parent / "demo" / "example"
SMALL, LARGE = (80, 24), (160, 50)
NO_SCROLL_BARS = dict.fromkeys(map(ord, "▁▂▃▄▅▆▇"), " ")


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.presses = app, pilot, 0

    async def settle(self):
        for _ in range(2):
            await self.pilot.pause(0)
            await self.app.settled()
        await self.pilot.pause(0)
        await self._draw_what_is_behind_a_dialog()

    async def _draw_what_is_behind_a_dialog(self):
        """A dialog shows a copy of it, which Textual renews on a timer. The pilot runs only the top screen's timer."""
        behind = self.app.main_screen
        if self.app.is_running and self.app.screen is not behind:
            for _ in range(2):  # a layout, and then the lines that were wrapped for it
                for widget in (*behind.walk_children(), behind):
                    await drained(widget)
                behind._on_timer_update()
                await self.app.settled()
            await self.pilot.pause(0)

    async def press(self, *keys):
        """All at once, as a fast typist would."""
        self.presses += len(keys)
        for key in keys:
            self.app.post_message(key_event(key))
        await self.settle()

    async def type(self, text):
        await self.press(*text)

    async def find(self, text):
        """Puts the cursor on the first row that matches."""
        await self.press("/", *text, "enter")
        if not self.app.main_screen.plan_tree.node.row:
            await self.press("j")
        await self.press("escape")

    async def until(self, condition, patience=60, settle=True):
        """`condition` is text to appear on screen, or a function."""
        holds = condition if callable(condition) else lambda: condition in self.words
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while not holds() and self.app.is_running:
                    await asyncio.sleep(0.02)
        assert holds(), self.screen
        if settle:
            await self.settle()

    @property
    def screen(self):
        """Without the ends of scroll bars, which Textual draws a frame later than the text."""
        strips = self.app.screen._compositor.render_strips()
        return "".join(f"{strip.text.translate(NO_SCROLL_BARS).rstrip()}\n" for strip in strips)

    @property
    def words(self):
        return " ".join(self.screen.split())

    @property
    def pane(self):
        """All of the detail pane, unwrapped."""
        return " ".join(
            " ".join("".join(t for t, _ in line.spans) for line in self.app.main_screen.pane._page(200)).split()
        )

    @property
    def cursor(self):
        return next(" ".join(line.split("│")[0].split()) for line in self.screen.splitlines() if line.startswith("▌"))

    @property
    def marks(self):
        return list(self.app.state.offers)


@contextlib.asynccontextmanager
async def using(app, size=LARGE):
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user


def app_for(project, plan_file=None, demo=False, watch=False):
    return SiftApp(Session(project, plan_file, recording=demo), watch=watch)


def example(tmp_path):
    root = tmp_path / "example"
    if not root.exists():
        shutil.copytree(EXAMPLE, root)
    return Project(root), root / "plan.json"


def driven(test):
    """Lets a test be a coroutine."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


def tagged(count, keys=("BackupPlan",), edited=0):
    """A plan and its source: `count` networks that each have foreign tags, then some with a real edit."""
    resources, blocks = [], ['provider "aws" {\n  region = "us-east-1"\n}\n']
    for number in range(count):
        own = {"id": f"vpc-{number}", "tags": {}, "tags_all": {}}
        tags = dict.fromkeys(keys, "yes")
        resources.append(resource(f"aws_vpc.n{number}", own | {"tags": tags, "tags_all": tags}, own, state=own))
        blocks.append(f'resource "aws_vpc" "n{number}" {{\n  cidr_block = "10.0.0.0/16"\n}}\n')
    for number in range(edited):
        resources.append(resource(f"aws_sqs_queue.q{number}", {"delay_seconds": 0}, {"delay_seconds": 5}))
        blocks.append(f'resource "aws_sqs_queue" "q{number}" {{\n  delay_seconds = 5\n}}\n')
    return plan(*resources), "\n".join(blocks)
