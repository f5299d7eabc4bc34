"""Keys in any order and at any speed, and work that is given up."""

import asyncio
import random
import threading

import pytest

from tests.app.driving import SMALL, app_for, driven, example, tagged, using
from tests.app.fake_terraform import FakeTerraform, is_alive
from tests.builders import project
from tfsift import Mark, Project, Remedy
from tfsift.session import REMEDIES, Session
from tfsift_tui.app.runtime.activity import Activity, StoppedError
from tfsift_tui.app.runtime.inbox import key_event
from tfsift_tui.app.views.keys import COMMANDS

KEYS = [key for command in COMMANDS for key in command.keys if key not in ("q", "ctrl+c")]
KEYS += ["y", "enter", "escape", "shift+tab", "backspace", "[", "é"] * 3
# The keys that reach each screen or dialog, and words that show that they did.
PLACES = {
    "review": ([], "z details"),
    "details": (["z"], "esc back"),
    "nothing found": (["/", *"zzz", "enter"], "matches the filter"),
    "patch": (["S", "p"], "Patch:"),
    "help": (["?"], "Decide"),
    "palette": ([":"], "Commands"),
    "search": (["/"], "title, address or attribute"),
    "accept": (["/", *"ssh-keys", "enter", "a"], "Reason"),
    "prefix": (["/", *"BackupPlan", "enter", "*"], "Prefix"),
    "comment": (["S", "/", *"desired", "enter", "c"], "Edit the comment"),
    "warning": (["/", *"retention", "enter", "i"], "Ignore here?"),
    "write": (["S", "w"], "edit the files"),
    "patch file": (["S", "w", "f"], "Save a patch file"),
    "undo write": (["S", "w", "y", "U"], "Undo the last write?"),
    "error": (["r"], "That did not work"),
}


@pytest.mark.parametrize("place", PLACES)
@driven
async def test_bursts_of_random_keys_break_nothing(tmp_path, place):
    chance, (way, words) = random.Random(place), PLACES[place]
    async with using(app_for(*example(tmp_path), demo=True), SMALL) as user:
        await user.press(*way)
        assert words in user.words
        for _ in range(4):
            # A slash in the name of a patch file would lead out of the test's folder.
            await user.press(*(key for key in chance.choices(KEYS, k=15) if key != "/"))
            await user.press(*["escape"] * 4, *way)
        await user.press(*["escape"] * 4, "?")
        assert "Decide" in user.words


@driven
async def test_bursts_of_random_keys_while_there_is_no_plan(tmp_path):
    opened, _ = project(tmp_path, *tagged(1))
    fake = FakeTerraform(tmp_path, {})
    fake.fails("Unsupported argument")
    async with using(app_for(Project(opened.root, str(fake.path))), SMALL) as user:
        await user.press(*random.Random(1).choices(KEYS, k=100), "escape", "escape")
        await user.until("There is no plan to review")


@driven
async def test_slow_work_shows_progress_and_is_given_up_with_the_keys_behind_it(tmp_path, monkeypatch):
    ended = threading.Event()

    def endless(_, progress):
        try:
            while not ended.wait(0.01):
                progress("row 7 of 9")
        finally:
            ended.set()

    monkeypatch.setattr(Session, "suggestions", endless)
    async with using(app_for(*example(tmp_path))) as user:
        for key in "S?":
            user.app.post_message(key_event(key))
        await user.until("row 7 of 9", settle=False)
        await user.press("escape")
        assert ended.wait(60)
        assert "Stopped." in user.words
        assert user.app.screen is user.app.main_screen


@driven
async def test_a_verification_can_be_stopped_and_run_again(tmp_path):
    document, source = tagged(2)
    opened, plan_file = project(tmp_path, document, source)
    fake = FakeTerraform(tmp_path, document)
    fake.plans(document, tagged(0)[0])
    fake.hold()
    async with using(app_for(Project(opened.root, str(fake.path)), plan_file)) as user:
        await user.press("S", "v")
        await user.until(lambda: fake.runs)
        await user.press("ctrl+x")
        await user.until(lambda: "Stopped." in user.words and not is_alive(fake.runs[0][0]))
        fake.release()
        await user.press("v")
        await user.until("✓ verified")


@driven
async def test_stopped_work_gives_no_result_however_quickly_it_ends():
    activity, work = Activity("Verifying"), asyncio.Future()
    activity.stop()
    work.set_result("interrupted")
    with pytest.raises(StoppedError):
        await activity.outcome(work)


@pytest.mark.parametrize("entry", REMEDIES.values(), ids=lambda entry: entry.remedy)
def test_each_remedy_has_a_key_of_its_own(entry):
    assert [command.about for command in COMMANDS if entry.key in command.keys] == [entry.label]


@driven
async def test_the_person_picks_among_a_remedy_s_choices(tmp_path, monkeypatch):
    marks = [Mark(Remedy.IGNORE_HERE, "aws_vpc.n0", f'tags["{key}"]') for key in ("BackupPlan", "Scanned")]
    entry = REMEDIES[Remedy.IGNORE_HERE]._replace(choices=lambda *_: marks)
    monkeypatch.setitem(REMEDIES, Remedy.IGNORE_HERE, entry)
    async with using(app_for(*project(tmp_path, *tagged(1, ("BackupPlan", "Scanned"))))) as user:
        await user.find("BackupPlan")
        await user.press("i")
        assert "which one?" in user.words
        await user.press("escape")
        assert user.marks == []
        await user.press("i", "down", "enter")
        assert user.marks == marks[1:]
