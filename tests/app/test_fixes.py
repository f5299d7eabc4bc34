"""Each remedy that makes the source true, from its key to the files."""

import pytest

from tests.app.driving import app_for, driven, example, using
from tests.builders import plan, project, resource
from tests.remedies import test_keys, test_switch

QUEUE = 'resource "aws_sqs_queue" "new" {\n  name          = "n"\n  delay_seconds = 0\n}\n'
OWN = {"name": "n", "delay_seconds": 0}
FIXES = {
    "o": ([resource("aws_sqs_queue.new", OWN | {"delay_seconds": 15}, OWN, state=OWN)], QUEUE, "delay_seconds = 15"),
    "M": ([resource("aws_sqs_queue.old", OWN, None), resource("aws_sqs_queue.new", None, OWN)], QUEUE, "moved {"),
    "s": (test_keys.shifted(), test_keys.source(), "for_each = toset(local.l)"),
    "X": ([test_switch.spent()], test_switch.block(test_switch.KEY), 'recreate_if_invalid = "never"'),
}


@pytest.mark.parametrize("key", FIXES)
@driven
async def test_a_fix_is_previewed_marked_by_one_key_and_written(tmp_path, key):
    resources, source, edit = FIXES[key]
    opened, plan_file = project(tmp_path, plan(*resources), source)
    async with using(app_for(opened, plan_file)) as user:
        assert user.cursor.split()[-2] == key
        assert edit in user.pane
        await user.press(key)
        if key == "X":  # the only one with a warning
            assert "Read the warning first" in user.words
            await user.press("y")
        await user.press("p")
        assert "The plan will still hold 0 changes" in user.words
        await user.press("w", "y")
    assert any(edit in path.read_text() for path in opened.root.glob("*.tf"))


@driven
async def test_with_no_fix_the_suggestion_stands_first(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find("BackupPlan")
        assert user.pane.index("g ignores it on every resource") < user.pane.index("i ignore here")
