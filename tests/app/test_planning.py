import threading
from pathlib import Path

from tests.app.driving import app_for, driven, tagged, using
from tests.app.fake_terraform import FakeTerraform, is_alive
from tests.builders import plan, project, resource
from tfsift import Project


def planning(tmp_path, **options):
    document, source = tagged(3, edited=2)
    opened, _ = project(tmp_path, document, source)
    fake = FakeTerraform(tmp_path, document)
    return app_for(Project(opened.root, str(fake.path)), **options), fake


@driven
async def test_progress_then_a_failure_then_a_retry(tmp_path):
    app, fake = planning(tmp_path)
    fake.hold()
    fake.fails("Unsupported argument")
    async with using(app) as user:
        await user.until("reading aws_vpc.n0")
        fake.release()
        await user.until("main.tf:3: Unsupported argument")
        fake.plans(tagged(3)[0])
        await user.press("r")
        await user.until("of 3 resources")
        await user.press("q")
    assert app.return_code == 0


@driven
async def test_quitting_after_a_failed_plan_is_exit_1(tmp_path):
    app, fake = planning(tmp_path)
    fake.fails("No")
    async with using(app) as user:
        await user.until("There is no plan to review")
        await user.press("q")
    assert app.return_code == 1


@driven
async def test_quitting_during_a_plan_leaves_nothing(tmp_path):
    app, fake = planning(tmp_path)
    fake.hold()
    async with using(app) as user:
        await user.until("reading aws_vpc.n0")
        await user.press("q")
    [(pid, out)] = fake.runs
    assert not is_alive(pid)
    assert not Path(out).parent.exists()


@driven
async def test_a_given_plan_is_replaced_by_a_run_only_after_asking(tmp_path):
    idle, fake = planning(tmp_path)
    async with using(app_for(idle.session._roots["."], tmp_path / "plan.json")) as user:
        await user.press("r", "escape")
        assert fake.runs == []
        await user.press("r", "y")
        await user.until("Since the last plan: no difference")


@driven
async def test_watch_keeps_cursor_folds_filter_and_marks_and_flags_groups(tmp_path):
    app, fake = planning(tmp_path, watch=True)
    source = app.session.folder / "main.tf"
    async with using(app) as user:
        await user.until("of 3 resources")
        await user.press("/", *"aws", "enter", "n", "g", "h")
        cursor, marks = user.cursor, user.marks
        following = tagged(3)[0]
        following["resource_changes"] += plan(
            resource("aws_sqs_queue.q0", {"delay_seconds": 0}, {"delay_seconds": 9}),
            resource("aws_sqs_queue.more", None, {"name": "more"}),
        )["resource_changes"]
        fake.plans(following)
        source.write_text(source.read_text() + 'resource "aws_sqs_queue" "more" {}\n')
        await user.until("1 new, 1 changed, 1 ended")
        assert (user.cursor, user.marks) == (cursor, marks)
        assert "▸" in cursor
        assert "Filter: /aws" in user.words
        await user.press("escape")
        for flagged in ("more creates 1 new", "0 → 9 changes 1 changed", "Ended since the last plan", "q1: 0 → 5"):
            assert flagged in user.words

        fake.fails("Unclosed configuration block")
        source.write_text(source.read_text() + "resource {")
        await user.until("main.tf:3: Unclosed configuration block")
        assert "last good one" in user.words
        assert user.marks == marks


@driven
async def test_a_mark_does_not_survive_onto_a_real_change(tmp_path):
    app, fake = planning(tmp_path, watch=True)
    async with using(app) as user:
        await user.until("of 3 resources")
        await user.press("n", "l", "j", "i")
        fake.plans(plan(resource("aws_vpc.n0", {"tags": {"BackupPlan": "a"}}, {"tags": {"BackupPlan": "b"}})))
        await user.press("r")
        await user.until("Dropped 1 mark")
        await user.press("u")
        assert user.marks == []


@driven
async def test_schemas_that_arrive_later_keep_marks_and_undo(tmp_path, monkeypatch):
    fetched = threading.Event()
    monkeypatch.setattr(Project, "fetch_schemas", lambda _: fetched.wait(60))
    app = app_for(*project(tmp_path, *tagged(3)))
    async with using(app) as user:
        await user.press("g")
        first = app.state.reviews
        fetched.set()
        await user.until(lambda: app.state.reviews is not first)
        assert "3 marked" in user.words
        await user.press("u")
        assert user.marks == []
