import datetime

import pytest

from tests.app.driving import SMALL, app_for, driven, example, tagged, using
from tests.builders import case, plan, project, resource
from tfsift import Remedy
from tfsift_tui.app.runtime.inbox import key_event

TAG, CAPACITY, SSH = "uploads", "desired_capacity", "ssh-keys"


@pytest.mark.parametrize("keys", ["Swy", "ngngngwy"])
@driven
async def test_three_hundred_noisy_rows_are_patched_in_ten_presses(tmp_path, keys):
    kinds = ("BackupPlan", "CostCenter", "Scanned")
    opened, plan_file = project(tmp_path, *tagged(100, kinds, edited=2))
    async with using(app_for(opened, plan_file), SMALL) as user:
        await user.type(keys)
        assert user.presses <= 10
        assert "must not be applied" in user.words
        assert "written" in user.words
        assert "fixed" not in user.words
    source = (opened.root / "main.tf").read_text()
    assert all(f'"{kind}"' in source for kind in kinds)
    assert "ignore_changes" not in source


@driven
async def test_keys_typed_before_the_first_frame_reach_their_dialogs(tmp_path):
    app = app_for(*example(tmp_path))
    for key in ("/", *SSH, "enter", "a", *"ours", "enter", "w", "y"):
        app.inbox.put(key_event(key))
    async with using(app):
        assert 'reason = "ours"' in (app.session.folder / ".tfsift.toml").read_text()


@driven
async def test_a_global_mark_covers_the_other_rows_and_undo_and_redo_follow(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find(TAG)
        assert "ignore_tags {" in user.pane
        assert "module.worker.aws_ecr_repository.this" in user.pane
        await user.press("g")
        assert "✓ globally" in user.cursor
        assert user.screen.count("✓ covered") == 11
        await user.press("u")
        assert (user.marks, user.screen.count("✓")) == ([], 0)
        await user.press("ctrl+r", "j")
        assert "by the mark on aws_ebs_volume.uploads" in user.pane
        await user.press("x")
        assert "Removed 1 mark, which covered 12 changes" in user.words
        assert user.marks == []


@driven
async def test_a_selection_is_one_step_and_says_what_was_refused(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("j", "space", "end", "k", "space", "space", "i")
        assert len(user.marks) == 2
        assert "Refused 1: ignore_changes has no effect on a create" in user.words
        await user.press("u")
        assert user.marks == []


@driven
async def test_marking_a_group_here_makes_one_mark_for_each_block(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find(TAG)
        await user.press("h", "i")
        assert (len(user.marks), len(user.app.state.covering)) == (8, 12)
        await user.press("g")
        assert [mark.remedy for mark in user.marks] == [Remedy.IGNORE_GLOBALLY]


@driven
async def test_hiding_a_real_change_asks_first(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find("retention")
        await user.press("i")
        assert "It hides 1 real change" in user.words
        await user.press("enter", "escape")
        assert user.marks == []
        await user.press("i", "y")
        assert len(user.marks) == 1


@driven
async def test_an_ignore_of_what_the_person_chose_asks_nothing_unless_more_goes_with_it(tmp_path):
    drifts = [resource(f"example_thing.a[{n}]", {"size": 2}, {"size": 1}, state={"size": 1}) for n in range(2)]
    source = 'resource "example_thing" "a" {\n  count = 2\n  size  = 1\n}\n'
    async with using(app_for(*project(tmp_path, plan(*drifts), source))) as user:
        await user.press("i")
        assert len(user.app.state.covering) == 2
        await user.press("u", "l", "l", "i")
        assert "And also: ~ example_thing.a[1] size" in user.words.replace("│ ", "")


@driven
async def test_a_map_entry_splits_its_map(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find(SSH)
        await user.press("s", "y", "w", "y")
        assert "google_compute_project_metadata_item" in (user.app.session.folder / "analytics.tf").read_text()
        assert "✎ written" in user.cursor
        assert sum(map(user.app.state.is_written, user.app.state.reviews.changes)) == 2


@driven
async def test_prefix_and_comment_reach_the_source(tmp_path):
    opened, plan_file = project(tmp_path, *tagged(2, ("scan:a", "scan:b")))
    async with using(app_for(opened, plan_file)) as user:
        await user.press("*", *"nope", "enter")
        assert "Give the start of scan:a" in user.words
        await user.press("escape", "*", "enter")
        assert len(user.app.state.covering) == 4
        await user.press("c", *"Scanner.", "enter", "w", "y")
    source = (opened.root / "main.tf").read_text()
    assert "key_prefixes" in source
    assert "# Scanner." in source


@driven
async def test_one_key_records_the_owner_of_a_group_of_keys(tmp_path):
    opened, plan_file = project(tmp_path, *tagged(2, ("scan:a", "scan:b")))
    async with using(app_for(opened, plan_file)) as user:
        await user.press("O", "enter")
        assert "Give a name" in user.words
        await user.press(*"Scanner", "enter")
        assert all("by Scanner" in row.why for row in user.app.state.reviews.changes)
        assert 'name = "Scanner"\nkeys = ["scan:*"]' in (opened.root / ".tfsift.toml").read_text()
        await user.press("U", "y")
    assert not (opened.root / ".tfsift.toml").exists()


@driven
async def test_accept_needs_a_reason_and_a_valid_expiry(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find("access_key")
        await user.press("a", "enter")
        assert "Give a reason" in user.words
        await user.press(*"spent", "tab", *"soon", "enter")
        assert "YYYY-MM-DD, a number of days" in user.words
        await user.press("ctrl+e", "ctrl+u", *"30", "enter")
        assert user.marks[0].expires == datetime.date.today() + datetime.timedelta(30)
        await user.press("w", "y")
        await user.find("access_key")
        assert "Accepted: spent" in user.pane


@driven
async def test_a_downloaded_module_is_vendored_only_when_asked(tmp_path):
    opened, plan_file = case(tmp_path, "shared-subnets")
    async with using(app_for(opened, plan_file)) as user:
        await user.find("module. foreign")
        assert "i ignore here, in a copy of the module" in user.pane
        await user.press("i")
        assert "Copy the module into the repository?" in user.words
        await user.press("escape")
        assert user.marks == []
        await user.press("i", "y")
        assert [mark.vendor for mark in user.marks] == [True]


@driven
async def test_marks_return_on_the_next_run(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("S")
        await user.find(CAPACITY)
        await user.press("x")
        marks = user.marks
    async with using(app_for(*example(tmp_path))) as user:
        assert user.marks == marks
        assert "Brought back 2 saved marks" in user.words


@driven
async def test_a_failure_to_save_is_a_message(tmp_path):
    opened, plan_file = example(tmp_path)
    (opened.root / ".tfsift/lock").mkdir(parents=True)
    async with using(app_for(opened, plan_file)) as user:
        await user.press("S")
        assert "not saved" in user.words
        assert len(user.marks) == 3
