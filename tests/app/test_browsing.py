import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.app.driving import SMALL, app_for, driven, example, tagged, using
from tests.builders import project
from tfsift_tui.app.runtime.editor import editor_command
from tfsift_tui.app.views.keys import COMMANDS, key_label
from tfsift_tui.app.views.outline import Kind, Node, Outline
from tfsift_tui.app.views.text import elided, wrapped


@driven
async def test_a_group_opens_on_its_rows_with_the_danger_first(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("n", "l", "l")
        assert "! ± aws_instance.node user_data" in user.cursor
        await user.press("h", "h")
        assert "▸ aws_iam_access_key.join no longer exists" in user.cursor


@driven
async def test_next_undecided_skips_real_and_marked_groups(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("n", "n")
        assert "Port 22" in user.cursor
        await user.press("n", "n", "n")
        assert "BackupPlan" in user.cursor
        await user.press("S", "home", "N")
        assert "ssh-keys" in user.cursor


@driven
async def test_filters_search_and_the_tree_by_module(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("f")
        assert "Filter: real (6 of 26 changes)" in user.words
        await user.press("F", "F", "F")
        assert "matches the filter" in user.words
        await user.press("escape", "/", *"worker", "enter")
        assert "(2 of 26 changes)" in user.words
        await user.press("m")
        assert "▾ module.worker" in user.words
        await user.press("/", *"nothing", "escape")
        assert "Filter: /worker" in user.words


@driven
async def test_a_large_plan_opens_folded_and_the_cursor_stays_in_view(tmp_path):
    async with using(app_for(*project(tmp_path, *tagged(100))), SMALL) as user:
        assert "▸" in user.cursor
        await user.press("+", "end")
        assert "aws_vpc.n99" in user.cursor
        await user.press("-")
        assert "of 100 resources" in user.cursor


@driven
async def test_the_mouse_moves_folds_and_presses_hints(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        group = next(at for at, node in enumerate(user.app.main_screen.plan_tree.in_view) if "Backup" in node.title)
        await user.pilot.click("#tree", (3, group))
        await user.settle()
        assert "▾ BackupPlan" in user.cursor
        await user.pilot.click("#keys", (4, 0))
        await user.settle()
        assert "✓ globally" in user.cursor


@driven
async def test_the_palette_runs_a_command(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("ctrl+p", *"fix all")
        assert "Fix all noise" in user.words
        assert "Ignore here" not in user.words
        await user.press("enter")
        assert "Marked 14 changes" in user.words


@driven
async def test_keys_typed_ahead_work_in_the_palette(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press(":", "pagedown", "escape", ":", *"fix all", "enter", "p")
        assert "Patch: 3 marks" in user.words


@driven
async def test_every_key_works_on_every_kind_of_line(tmp_path):
    keys = [key for command in COMMANDS for key in command.keys if key not in ("q", "ctrl+c", "e")]
    async with using(app_for(*example(tmp_path), demo=True), SMALL) as user:
        for start in (["home"], ["end"], ["m", "home", "j"], ["/", *"nothing", "enter"]):
            await user.press(*(step for key in keys for step in (*start, key, "escape", "escape")))
            assert user.app.screen is user.app.main_screen


@driven
async def test_copy_and_preview_of_the_next_remedy(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find("desired")
        await user.press("y", "tab")
        assert user.app.clipboard == "aws_autoscaling_group.web"
        assert "The patch for adopt" in user.pane


@pytest.mark.parametrize(
    ("editor", "words"), [("vim -n", ["vim", "-n", "+7", "/a b.tf"]), ("code", ["code", "--goto", "/a b.tf:7"])]
)
def test_the_editor_gets_the_line(monkeypatch, editor, words):
    monkeypatch.setenv("VISUAL", editor)
    assert editor_command(Path("/a b.tf"), 7) == words


def test_the_keys_in_the_manual_exist():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    table = manual[manual.index("| Key | Does |") :].partition("\n\n")[0]
    shown = set(re.findall(r"`(.*?)`", table))
    assert shown
    assert shown <= {key_label(key) for command in COMMANDS for key in command.keys}


@given(st.lists(st.integers(0, 50)))
def test_any_folds_leave_exactly_the_open_lines(toggles):
    def node(path):
        return Node(Kind.GROUP, path, children=[node((*path, n)) for n in range(2 if len(path) < 4 else 0)])

    def open_lines(one):
        return [one, *(line for child in one.children if one.hidden is None for line in open_lines(child))]

    outline = Outline([node((0,)), node((1,))], {}, lambda _: False)
    for index in toggles:
        outline.toggle(index % len(outline.lines))
    assert outline.lines == [line for root in outline.roots for line in open_lines(root)]


@given(st.text("ab 日é", max_size=80), st.integers(6, 30))
def test_wrapping_loses_nothing_and_eliding_fits(text, width):
    parts = ["".join(piece for piece, _ in part) for part in wrapped([(text, "")], width, 0)]
    assert "".join(parts) == text
    assert all(cell_len(part.rstrip()) <= width for part in parts)
    assert cell_len(elided(text, width)) <= width
