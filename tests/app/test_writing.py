import subprocess

from tests.app.driving import app_for, driven, example, tagged, using
from tests.app.fake_terraform import FakeTerraform
from tests.builders import project
from tfsift import Project


def sources(root):
    return {path: path.read_bytes() for path in (*root.rglob("*.tf"), *root.glob("*.toml"))}


def with_fake(tmp_path, patched):
    document, source = tagged(2, edited=1)
    opened, plan_file = project(tmp_path, document, source)
    fake = FakeTerraform(tmp_path, document)
    fake.plans(document, patched)
    return app_for(Project(opened.root, str(fake.path)), plan_file), fake


@driven
async def test_a_write_can_be_cancelled_made_and_undone(tmp_path):
    app = app_for(*example(tmp_path))
    before = sources(app.session.folder)
    async with using(app) as user:
        await user.press("S", "w", "escape")
        assert sources(app.session.folder) == before
        await user.press("w", "y")
        assert sources(app.session.folder) != before
        assert (user.marks, Project(app.session.folder).saved_marks(*app.state.reviews)) == ([], ())
        await user.press("U", "y")
        assert sources(app.session.folder) == before
        assert len(user.marks) == 3
        assert "written" not in user.words


@driven
async def test_a_patch_file_applies_and_overwrites_nothing_unasked(tmp_path):
    app = app_for(*example(tmp_path))
    target = app.session.folder / "tfsift.patch"
    target.write_text("mine")
    async with using(app) as user:
        await user.press("S", "w", "f", "enter")
        assert "tfsift.patch exists" in user.words
        await user.press("escape")
        assert target.read_text() == "mine"
        await user.press("w", "f", "enter", "y")
    subprocess.run(["git", "apply", target], cwd=app.session.folder, check=True)
    assert "ignore_tags" in (app.session.folder / "providers.tf").read_text()


@driven
async def test_a_file_edited_meanwhile_stops_the_write_with_cause_and_next_step(tmp_path):
    app = app_for(*example(tmp_path))
    async with using(app) as user:
        await user.press("S")
        (app.session.folder / "providers.tf").write_text("# mine\n")
        await user.press("w", "y")
        assert "providers.tf has changed since tfsift read it" in user.words
        assert "Nothing was written" in user.words
        assert len(user.marks) == 3


@driven
async def test_the_demo_runs_no_terraform(tmp_path):
    fake = FakeTerraform(tmp_path, {})
    opened, plan_file = example(tmp_path)
    async with using(app_for(Project(opened.root, str(fake.path)), plan_file, demo=True)) as user:
        await user.press("S", "v")
        assert "The demo cannot verify" in user.words
        await user.press("escape", "r")
        assert "The demo cannot plan again" in user.words
    assert fake.runs == []


@driven
async def test_a_verified_patch_is_unverified_again_when_the_marks_change(tmp_path):
    app, _ = with_fake(tmp_path, patched=tagged(0, edited=1)[0])
    async with using(app) as user:
        await user.press("S", "v")
        await user.until("✓ verified")
        await user.press("end", "i")
        assert "? unverified" in user.words


@driven
async def test_a_verification_overtaken_by_a_new_mark_is_dropped(tmp_path):
    app, fake = with_fake(tmp_path, patched=tagged(0, edited=1)[0])
    fake.hold()
    async with using(app) as user:
        await user.press("S", "v", "n", "end", "i")
        fake.release()
        await user.until("changed meanwhile")
        assert "? unverified" in user.words


@driven
async def test_nothing_is_written_while_the_proof_runs(tmp_path):
    app, fake = with_fake(tmp_path, patched=tagged(0, edited=1)[0])
    before = sources(app.session.folder)
    fake.hold()
    async with using(app) as user:
        await user.press("S", "v", "w")
        assert "The patch is being verified" in user.words
        await user.press("y")
        fake.release()
        await user.until("✓ verified")
        assert sources(app.session.folder) == before


@driven
async def test_a_failed_patch_is_not_written_to_the_files(tmp_path):
    app, _ = with_fake(tmp_path, patched=tagged(0)[0])
    before = sources(app.session.folder)
    async with using(app) as user:
        await user.press("S", "v")
        await user.until("✗ failed")
        assert "which you did not mark" in user.words
        await user.press("w", "y")
        assert "so it cannot be written" in user.words
    assert sources(app.session.folder) == before
