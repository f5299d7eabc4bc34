"""Watch mode against real Terraform: an edit, a broken file, a repair, a burst of saves and a quit during a plan."""

import asyncio
import os
import tempfile

import pytest

from tests.app.driving import app_for, driven, using
from tests.app.fake_terraform import is_alive
from tests.live.stage import CASES, Stage
from tfsift import Project

# Notes each plan's process, and holds it back while a file exists.
WRAPPER = """#!/bin/sh
if [ "$1" = plan ]; then
  echo $$ >> ../plans
  while [ -e ../held ]; do sleep 0.05; done
fi
exec terraform "$@"
"""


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
    binary, held, source = stage.scratch / "terraform", stage.scratch / "held", stage.root / "main.tf"
    binary.write_text(WRAPPER)
    binary.chmod(0o755)
    state = (stage.root / "terraform.tfstate").read_bytes()

    def plans():
        return list(map(int, (stage.scratch / "plans").read_text().split()))

    def save(text):
        swap = source.with_suffix(".swp")
        swap.write_text(text)
        swap.replace(source)

    app = app_for(Project(stage.root, str(binary)), watch=True)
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
        assert "1 real" in user.words

        save(edited)
        await user.until("no difference")
        assert "last good one" not in user.words

        before = len(plans())
        held.touch()
        save(f"{edited}# first\n")
        await user.until(lambda: len(plans()) == before + 1)
        for number in range(8):
            save(f"{edited}# {number}\n")
            await asyncio.sleep(0.1)
        held.unlink()
        await user.until(lambda: len(plans()) > before + 1 and not app.activities)
        await asyncio.sleep(1)
        assert (len(plans()), user.marks) == (before + 2, marks)

        await user.press("r")
        await user.until(lambda: len(plans()) == before + 3)
        await user.press("q")

    assert not any(map(is_alive, plans()))
    assert not list((stage.scratch / "tmp").glob("tfsift-scratch-*"))
    assert not (stage.root / ".terraform.tfstate.lock.info").exists()
    assert (stage.root / "terraform.tfstate").read_bytes() == state
