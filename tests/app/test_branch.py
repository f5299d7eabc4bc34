"""Reviewing a branch: the base, real changes and ticks."""

import shutil
import subprocess
import threading

from tests.app.driving import app_for, driven, example, using
from tests.builders import plan, project, resource
from tfsift import Project
from tfsift.classify.change import SetAt
from tfsift.review.review import Review
from tfsift.session import Session
from tfsift_tui.app.application import SiftApp
from tfsift_tui.app.views.offer_text import in_keys
from tfsift_tui.demo.scratch import BASE_PLAN, lay_out


def sections(user):
    return {node.title: node.hidden is None for node in user.app.main_screen.plan_tree.outline.roots}


def keys_offered(user):
    return user.screen.splitlines()[-1]


def test_the_demo_is_a_clean_branch_ahead_of_main(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "mine"))
    root = lay_out(tmp_path).folder
    monkeypatch.delenv("GIT_DIR")

    def git(*words):
        return subprocess.run(["git", *words], cwd=root, capture_output=True, text=True, check=True).stdout

    assert git("status", "--short") == ""
    assert git("log", "--format=%s", "main..").splitlines()[0] == "Add a CI role"
    assert not (tmp_path / "mine").exists()


@driven
async def test_the_branch_comes_first(tmp_path):
    async with using(SiftApp(lay_out(tmp_path))) as user:
        assert list(sections(user)) == ["From this branch", "Changed outside Terraform", "Already on main", "Noise"]
        assert "4 to add, 15 to change, 3 to destroy" in user.words


@driven
async def test_a_real_change_shows_its_contents_and_no_remedy(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find("iam_role")
        assert "arn:aws:iam::999988887777:root" in user.pane
        assert "preview each" not in user.pane
        assert "i ignore here" not in keys_offered(user)
        await user.press("i")
        assert "Refused: ignore_changes has no effect on a create" in user.words
        await user.find("desired")
        assert "i ignore here" in keys_offered(user)
        assert "s split" not in keys_offered(user)


@driven
async def test_a_rename_is_one_line_and_one_key(tmp_path):
    async with using(SiftApp(lay_out(tmp_path))) as user:
        assert user.cursor.endswith("to aws_sqs_queue.mail destroys data M fix")
        assert "--move" not in user.words
        await user.type("Mwy")
    assert "from = aws_sqs_queue.jobs" in (tmp_path / "demo/moved.tf").read_text()


def test_advice_names_keys():
    advice = "Run `tfsift patch --move FROM TO`, or vendor it (--vendor); -target and --base stay."
    assert in_keys(advice) == "Run the key M, or vendor it; -target and --base stay."


@driven
async def test_zooming_unfolds_the_values(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.find("iam_role")
        assert "max_session_duration" not in user.pane
        await user.press("z")
        assert "max_session_duration = 3600" in user.pane


@driven
async def test_a_group_s_pane_has_the_edit_and_what_apply_will_do(tmp_path):
    async with using(SiftApp(lay_out(tmp_path))) as user:
        await user.press("j", "j", "j")
        for text in ('"Keep the API\'s logs longer"', "+ log_retention = 90", "retention_in_days = 30 → 90"):
            assert text in user.pane


@driven
async def test_a_given_base_follows_the_plan_and_one_that_fails_leaves_it(tmp_path, monkeypatch):
    planned, compare = threading.Event(), Project.compare
    monkeypatch.setattr(Project, "compare", lambda *given: planned.wait(60) and compare(*given))
    async with using(SiftApp(Session(*example(tmp_path), str(tmp_path / "base.json")))) as user:
        assert "Changed in the source" in user.words
        planned.set()
        await user.until("No comparison with the base")
        assert "Changed in the source" in user.words
        shutil.copy(BASE_PLAN, tmp_path / "base.json")
        await user.press("b")
        await user.until("From this branch")
        assert "Rename" in user.cursor


@driven
async def test_the_editor_opens_where_the_value_is_set(tmp_path, monkeypatch):
    opened, plan_file = example(tmp_path)
    place, edits = SetAt(opened.root / "services.tf", "services.tf", 5), []
    monkeypatch.setattr(Review, "set_at", lambda *_: place)
    monkeypatch.setattr("tfsift_tui.app.actions.planning.open_in_editor", lambda _, *where: edits.append(where))
    async with using(app_for(opened, plan_file)) as user:
        await user.find("retention")
        await user.press("e")
        assert "services.tf:5" in user.pane
    assert edits == [(place.path, 5)]


@driven
async def test_keys_work_while_the_base_is_planned_and_marks_stay(tmp_path, monkeypatch):
    planned, compare = threading.Event(), Project.compare
    monkeypatch.setattr(Project, "default_branch", lambda _: str(BASE_PLAN))
    monkeypatch.setattr(Project, "compare", lambda *given: planned.wait(60) and compare(*given))
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("b", "S")
        assert "Comparing" in user.words
        marks = user.marks
        planned.set()
        await user.until("From this branch")
        assert user.marks == marks != []


@driven
async def test_outside_a_repository_the_person_names_the_base(tmp_path):
    async with using(app_for(*example(tmp_path))) as user:
        await user.press("b", *"nowhere", "enter")
        await user.until("nowhere is not a file")
        await user.press("b", *str(BASE_PLAN), "enter")
        await user.until("From this branch")


@driven
async def test_a_tick_lasts_until_its_row_changes(tmp_path):
    def queues(*delays):
        rows = (
            resource(f"aws_sqs_queue.q{n}", {"delay_seconds": 0}, {"delay_seconds": d}) for n, d in enumerate(delays)
        )
        source = "".join(
            f'resource "aws_sqs_queue" "q{n}" {{\n  delay_seconds = {d}\n}}\n' for n, d in enumerate(delays)
        )
        return app_for(*project(tmp_path, plan(*rows), source))

    async with using(queues(5, 6, 7)) as user:
        await user.press("d", "d")
        assert "q2" in user.cursor
    async with using(queues(5, 9, 7)) as user:
        assert user.cursor.endswith("0 → 5 changes 1 seen")
        assert [row.address for row in user.app.state.seen] == ["aws_sqs_queue.q0"]
        await user.press("d")
        assert not user.cursor.endswith("seen")
