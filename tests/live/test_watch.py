"""Watch mode against real Terraform: an edit, a broken file, a repair, a newer save and a quit during a plan."""

import os
import queue
import tempfile

import pytest

from tests.app.driving import app_for, driven, using
from tests.app.fake_terraform import is_alive
from tests.live.spying import Spy
from tests.live.stage import CASES, Stage
from tests.live.test_verify import ADD_AGENT, BINARIES
from tfsift import Project
from tfsift.workspace.watching import Planning, Watcher


@pytest.fixture
def stage(monkeypatch):
    with Stage(CASES / "project-metadata") as staged, monkeypatch.context() as patch:
        (staged.scratch / "tmp").mkdir()
        patch.setattr(tempfile, "tempdir", str(staged.scratch / "tmp"))
        # Only the stage's environment, so that nothing reaches past its mocks.
        for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
            patch.delenv(name)
        for name, value in staged.env.items():
            patch.setenv(name, value)
        yield staged


@pytest.mark.live
@driven
async def test_watch_follows_an_editing_author(stage):
    spy, source = Spy(stage), stage.root / "main.tf"
    state = (stage.root / "terraform.tfstate").read_bytes()

    def save(text):
        swap = source.with_suffix(".swp")
        swap.write_text(text)
        swap.replace(source)

    app = app_for(Project(stage.root, str(spy.path)), watch=True)
    async with using(app) as user:
        await user.until("gke-primary-cidr")
        await user.find("gke")
        await user.press("i")
        marks, cursor = user.marks, user.cursor
        assert len(marks) == 1

        edited = source.read_text().replace('"FALSE"', '"TRUE"')
        assert edited != source.read_text()
        save(edited)
        await user.until("Since the last plan: 1 new.")
        assert (user.marks, user.cursor) == (marks, cursor)

        save(edited + 'resource "half" {\n')
        await user.until("last good one")
        assert "main.tf:" in app.failure.cause
        assert "Changed in the source" in user.words

        save(edited)
        await user.until("no difference")
        assert "last good one" not in user.words

        before = len(spy.runs)
        spy.held.touch()
        save(f"{edited}# first\n")
        await user.until(lambda: len(spy.runs) > before)
        save(f"{edited}# second\n")
        await user.until(lambda: len(spy.runs) > before + 1)
        assert not is_alive(spy.runs[before].pid)
        assert user.marks == marks
        await user.press("q")

    assert not any(is_alive(run.pid) for run in spy.runs)
    assert not list((stage.scratch / "tmp").glob("tfsift-scratch-*"))
    assert not (stage.root / ".terraform.tfstate.lock.info").exists()
    assert (stage.root / "terraform.tfstate").read_bytes() == state


EDITED = """\
variable "team" {}

locals {
  region = "us-east1"
}

provider "google" {
  region = local.region
}

resource "google_compute_project_metadata" "this" {
  project  = "acme"
  metadata = { team = var.team }
}
"""


def rows(review):
    values = (
        row.difference and (row.difference.state, row.difference.live, row.difference.config) for row in review.changes
    )
    return [(row.key, row.verdict, row.cause, row.why) for row in review.changes], list(values)


@pytest.mark.live
@pytest.mark.parametrize("binary", BINARIES)
def test_a_review_on_the_last_refresh_equals_a_full_one(binary, monkeypatch):
    with Stage({"main.tf": EDITED, "a.auto.tfvars": 'team = "a"\n', "outside.py": ADD_AGENT}, binary) as stage:
        monkeypatch.setattr("os.environ", stage.env)
        spy, events = Spy(stage), queue.Queue()
        watcher = Watcher(Project(stage.root, str(spy.path)), events.put)

        def after(action, *arguments):
            """The next review, and whether its last plan refreshed."""
            action(*arguments)
            while isinstance(event := events.get(timeout=300), Planning):
                pass
            return event, spy.refreshes[-1]

        def save(name, text):
            (stage.root / "swap").write_text(text)
            (stage.root / "swap").replace(stage.root / name)

        try:
            first, _ = after(watcher.start)
            fast, refreshed = after(save, "a.auto.tfvars", 'team = "b"\n')
            assert (refreshed, fast.refreshed) == (False, first.refreshed)
            full, refreshed = after(watcher.plan_again)
            assert (refreshed, full.refreshed > first.refreshed) == (True, True)
            assert rows(fast) == rows(full)
            assert sorted(row.verdict for row in fast.changes) == ["noise", "real"]

            assert after(save, "main.tf", EDITED.replace("us-east1", "us-west1"))[1]
            stage.terraform("apply", "-auto-approve")
            applied, refreshed = after(save, "b.tf", "# only a comment\n")
            assert (refreshed, applied.changes) == (True, ())
        finally:
            watcher.stop()
