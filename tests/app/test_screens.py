"""Each screen as text. The text holds no colour, so it also shows that none is needed."""

import json

import pytest

from tests.app.driving import LARGE, SMALL, app_for, driven, example, tagged, using
from tests.app.fake_terraform import FakeTerraform
from tests.builders import plan, project
from tfsift import Project
from tfsift_tui.app.application import SiftApp
from tfsift_tui.demo.scratch import lay_out

KEYS = {
    "rename": "",
    "move": "M",
    "edit": "ddd",
    "cascade": "n",
    "rows": "nlj",
    "unplanned": "!!!!",
    "noise": "Gkk",
    "modules": "Sm",
    "details": "nnz",
    "warning": "nnnns",
    "accept": "na",
    "palette": ":un",
    "patch": "Sp",
    "write": "Sw",
    "written": "Swy",
    "help": "?",
}
ALSO_LARGE = ("rename", "edit", "noise", "help")


def name(screen, size):
    return f"screens/{screen}-{size[0]}x{size[1]}.txt"


@pytest.mark.parametrize(
    ("screen", "size"), [*((screen, SMALL) for screen in KEYS), *((screen, LARGE) for screen in ALSO_LARGE)], ids=str
)
@driven
async def test_on_the_demo(tmp_path, golden, screen, size):
    async with using(SiftApp(lay_out(tmp_path)), size) as user:
        await user.type(KEYS[screen])
        golden(name(screen, size), user.screen)


@driven
async def test_with_no_base(tmp_path, golden):
    async with using(app_for(*example(tmp_path), demo=True), SMALL) as user:
        golden(name("no-base", SMALL), user.screen)


@pytest.mark.parametrize("screen", ["empty", "no-source"])
@driven
async def test_without_changes_or_source(tmp_path, golden, screen):
    opened, plan_file = project(tmp_path, plan() if screen == "empty" else tagged(2, edited=1)[0])
    async with using(app_for(opened, plan_file), SMALL) as user:
        await user.press("home")  # a row's refusals would name the temporary folder
        golden(name(screen, SMALL), user.screen)


@driven
async def test_planning_and_failing(tmp_path, golden, monkeypatch):
    monkeypatch.setattr("tfsift_tui.app.runtime.activity.monotonic", lambda: 0)
    opened, plan_file = project(tmp_path, *tagged(2))
    fake = FakeTerraform(tmp_path, json.loads(plan_file.read_text()))
    fake.hold()
    fake.fails("Unsupported argument")
    async with using(app_for(Project(opened.root, str(fake.path)), watch=True), SMALL) as user:
        await user.until("reading aws_vpc.n0")
        golden(name("planning", SMALL), user.screen)
        fake.release()
        await user.until("There is no plan")
        golden(name("failed", SMALL), user.screen)
        fake.plans(json.loads(plan_file.read_text()))
        await user.press("r")
        await user.until("of 2 resources")
        fake.fails("Unclosed configuration block")
        await user.press("r")
        await user.until("last good one")
        monkeypatch.setattr("tfsift_tui.app.actions.base.time", lambda: user.app.state.reviews.refreshed + 7.5 * 60)
        await user.press("home")
        assert "refreshed 7 min ago" in user.words
        golden(name("watch-error", SMALL), user.screen)
