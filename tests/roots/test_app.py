import json
from pathlib import Path

from tests.app.driving import SMALL, app_for, driven, using
from tests.app.fake_terraform import FakeTerraform, is_alive, wait_for
from tests.builders import foreign_tag, plan, resource, write_files
from tests.roots.repositories import MODULE, PROVIDER, VPC, calling, repository, texts
from tfsift import TfsiftError
from tfsift.session import PlanResult, RootSet, Session
from tfsift_tui.app.application import SiftApp

TAGGED = plan(foreign_tag("module.app.aws_vpc.a"))


@driven
async def test_one_mark_decides_the_group_of_all_roots_and_comes_back(tmp_path):
    top, _ = repository(tmp_path, {"a": TAGGED, "b": TAGGED, "c": None})
    async with using(app_for(RootSet.find(top, plans=tmp_path / "plans"))) as user:
        assert "envs/c: There is no plan" in user.words
    write_files(top, {".tfsift.toml": 'exclude = ["envs/c"]\n'})
    async with using(app_for(RootSet.find(top, plans=tmp_path / "plans"))) as user:
        await user.find("Backup")
        await user.press("g")
        assert [mark.root for mark in user.marks] == ["envs/a"]
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    session.take(session.read())
    assert session.current.still_planned() == []
    session.write(session.draft())
    assert all("Backup" in texts(top)[f"envs/{name}/main.tf"] for name in "ab")


@driven
async def test_a_tick_a_mark_and_a_write_stay_in_their_root(tmp_path):
    files = {f"envs/{name}/main.tf": PROVIDER + VPC for name in "ab"}
    top, _ = repository(tmp_path, dict.fromkeys("ab", plan(foreign_tag("aws_vpc.a"))), files=files)

    def roots(rows):
        return [row.root for row in rows]

    async with using(app_for(RootSet.find(top, plans=tmp_path / "plans"))) as user:
        await user.press("+", "G", "d", "i")
        assert "envs/b/main.tf:4" in user.pane
    async with using(app_for(RootSet.find(top, plans=tmp_path / "plans"))) as user:
        assert roots(user.app.state.seen) == roots(user.app.state.covering) == ["envs/b"]
        await user.press("w", "y")
        state = user.app.state
        assert roots(state.seen) == roots(filter(state.is_written, state.reviews.changes)) == ["envs/b"]
    assert ["ignore_changes" in texts(top)[f"envs/{name}/main.tf"] for name in "ab"] == [False, True]


@driven
async def test_every_failed_root_is_named_on_a_small_screen(tmp_path):
    top, _ = repository(tmp_path, {"a": TAGGED, "b": None, "c": None, "d": None})
    async with using(app_for(RootSet.find(top, plans=tmp_path / "plans")), SMALL) as user:
        assert "✗ 3 roots failed" in user.screen.splitlines()[0]
        assert "Planning failed in envs/b, envs/c, envs/d." in user.words


@driven
async def test_a_cursor_that_has_not_moved_stays_at_the_top_as_roots_arrive(tmp_path):
    gone = plan(resource("aws_sqs_queue.old", {"name": "n"}, None))
    top, _ = repository(tmp_path, {"a": TAGGED, "b": gone})
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    first, second = sorted(session.read().roots, key=lambda root: root.name)
    async with using(SiftApp(session, PlanResult([first]))) as user:
        user.app.post_message(SiftApp.SessionEvent(PlanResult([second])))
        await user.until("aws_sqs_queue.old")
        assert "aws_sqs_queue.old" in user.cursor


def test_stopping_ends_the_plans_starts_no_more_and_lets_a_new_round_run(tmp_path):
    top, _ = repository(tmp_path, dict.fromkeys("abc"))
    fake, events = FakeTerraform(tmp_path, plan()), []
    session = Session(RootSet.find(top, str(fake.path), jobs=2))
    session.listen(events.append)
    fake.hold()
    session.plan_again()
    wait_for(lambda: len(fake.runs) == 2)
    session.cancel()
    wait_for(lambda: any(isinstance(event, TfsiftError) for event in events))
    assert [is_alive(pid) for pid, _ in fake.runs] == [False, False]
    fake.release()
    assert [root.failure for root in session.read().roots] == [None] * 3


def test_watch_plans_only_the_roots_that_a_save_reaches(tmp_path):
    top, _ = repository(tmp_path, {"a": None, "b": None}, files={"dns/main.tf": 'provider "aws" {}\n'})
    fake, events = FakeTerraform(tmp_path, plan()), []
    session = Session(RootSet.find(top, str(fake.path), jobs=2))
    session.listen(events.append)

    def arrived():
        return [root.name for event in list(events) if isinstance(event, PlanResult) for root in event.roots]

    try:
        session.watch()
        wait_for(lambda: len(arrived()) == 3)
        write_files(top, {"envs/b/main.tf": calling("  size = 1\n")})
        wait_for(lambda: len(arrived()) == 4)
        write_files(top, {MODULE: f"{VPC}\n"})
        wait_for(lambda: len(arrived()) == 6)
    finally:
        session.close()
    assert (arrived()[3], sorted(arrived()[4:])) == ("envs/b", ["envs/a", "envs/b"])
    assert not any(Path(out).exists() for _, out in fake.runs)


def test_watching_a_folder_of_plans_waits_for_the_one_that_is_missing(tmp_path):
    top, _ = repository(tmp_path, {"a": TAGGED, "b": None, "c": None})
    (tmp_path / "plans/envs/b").mkdir()
    session, events = Session(RootSet.find(top, plans=tmp_path / "plans")), []
    session.listen(events.append)

    def latest():
        return {root.name: root for event in list(events) if isinstance(event, PlanResult) for root in event.roots}

    try:
        session.watch()
        wait_for(lambda: len(latest()) == 3)
        assert [name for name, root in sorted(latest().items()) if root.failure] == ["envs/b", "envs/c"]
        write_files(tmp_path / "plans", {"envs/b/made.json": json.dumps(TAGGED)})
        wait_for(lambda: latest()["envs/b"].review)
        write_files(tmp_path / "plans", {"envs/c/plan.json": json.dumps(TAGGED)})
        session.plan_again()
        wait_for(lambda: latest()["envs/c"].review)
    finally:
        session.close()


@driven
async def test_a_root_without_a_base_leaves_the_others_compared(tmp_path):
    top, _ = repository(tmp_path, {"a": TAGGED, "b": TAGGED})
    write_files(tmp_path / "base", {"envs/a/plan.json": json.dumps(TAGGED)})
    roots = RootSet.find(top, plans=tmp_path / "plans")
    async with using(SiftApp(Session(roots, base=str(tmp_path / "base")), None)) as user:
        await user.until("No base for envs/b")
        assert [row.since_base for row in user.app.state.reviews.changes] == ["standing", None]
        write_files(tmp_path / "base", {"envs/b/plan.json": json.dumps(TAGGED)})
        await user.press("b")
        await user.until(lambda: all(row.since_base == "standing" for row in user.app.state.reviews.changes))
