"""Each screen as text, at both sizes. The text holds no colour, so it also shows that none is needed."""

import json

import pytest

from tests.app.driving import LARGE, SMALL, app_for, driven, example, tagged, using
from tests.app.fake_terraform import FakeTerraform
from tests.builders import plan, project
from tfsift import Project
from tfsift_tui.app.application import SiftApp
from tfsift_tui.demo.scratch import lay_out

sizes = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x50"])
KEYS = {
    "rename": "",
    "move": "M",
    "destroy": "j",
    "create": "jj",
    "edit": "ddj",
    "unplanned": "jjjjj",
    "review": "nnnnnn",
    "cascade": "nn",
    "modules": "Sm",
    "details": "nnnz",
    "warning": "nnnnns",
    "accept": "na",
    "palette": ":un",
    "patch": "Sp",
    "write": "Sw",
    "written": "Swy",
    "help": "?",
}


def name(screen, size):
    return f"screens/{screen}-{size[0]}x{size[1]}.txt"


@sizes
@pytest.mark.parametrize("screen", KEYS)
@driven
async def test_on_the_demo(tmp_path, golden, screen, size):
    async with using(SiftApp(lay_out(tmp_path)), size) as user:
        await user.type(KEYS[screen])
        golden(name(screen, size), user.screen)


@sizes
@driven
async def test_with_no_base(tmp_path, golden, size):
    async with using(app_for(*example(tmp_path), demo=True), size) as user:
        golden(name("no-base", size), user.screen)


@sizes
@pytest.mark.parametrize("screen", ["empty", "no-source"])
@driven
async def test_without_changes_or_source(tmp_path, golden, screen, size):
    opened, plan_file = project(tmp_path, plan() if screen == "empty" else tagged(2, edited=1)[0])
    async with using(app_for(opened, plan_file), size) as user:
        await user.press("home")  # a row's refusals would name the temporary folder
        golden(name(screen, size), user.screen)


@sizes
@driven
async def test_planning_and_failing(tmp_path, golden, monkeypatch, size):
    monkeypatch.setattr("tfsift_tui.app.runtime.activity.monotonic", lambda: 0)
    opened, plan_file = project(tmp_path, *tagged(2))
    fake = FakeTerraform(tmp_path, json.loads(plan_file.read_text()))
    fake.hold()
    fake.fails("Unsupported argument")
    async with using(app_for(Project(opened.root, str(fake.path)), watch=True), size) as user:
        await user.until("reading aws_vpc.n0")
        golden(name("planning", size), user.screen)
        fake.release()
        await user.until("There is no plan")
        golden(name("failed", size), user.screen)
        fake.plans(json.loads(plan_file.read_text()))
        await user.press("r")
        await user.until("2 noise")
        fake.fails("Unclosed configuration block")
        await user.press("r")
        await user.until("last good one")
        monkeypatch.setattr("tfsift_tui.app.actions.base.time", lambda: user.app.state.reviews.refreshed + 7.5 * 60)
        await user.press("home")
        assert "refreshed 7 min ago" in user.words
        golden(name("watch-error", size), user.screen)
