"""The app while it is still reading the git history."""

import json
import threading

import pytest

from tests.app.driving import SMALL, User, app_for, driven, using
from tests.builders import foreign_tag, here, plan, resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tfsift import Project, TfsiftError
from tfsift.evidence import budget
from tfsift.session import Session
from tfsift.session.refinements import Refinements
from tfsift_tui.app.runtime.inbox import drained, key_event

RESPELLED = resource("acme_flag.this", {"value": '{ "a": 1 }'}, {"value": '{"a":1}'})
RESIZED = resource("acme_queue.this", {"size": 1}, {"size": 2})
OWNED = resource("aws_subnet.this", {"tags": {"Name": "a", "aws:x": "y"}}, {"tags": {"Name": "a"}})
DRIFTED = foreign_tag("aws_vpc.this", "Scan")


def source(size):
    return (
        block("acme_flag", 'value = "{\\"a\\":1}"')
        + block("acme_queue", f"size = {size}")
        + block("aws_subnet", 'tags = { Name = "a" }')
        + block("aws_vpc", "")
    )


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "STEPS_OF_A_FIRST_LOOK", 0)
    repository = Repository(tmp_path, source(1), source(2))
    (tmp_path / "plan.json").write_text(json.dumps(plan(RESPELLED, RESIZED, OWNED, DRIFTED)))
    return Project(repository.folder), tmp_path / "plan.json"


def verdicts(state):
    return {row.address: (row.verdict, row.cause, row.commit) for row in state.reviews.changes}


def noise(state):
    return {row.address for row in state.reviews.changes if row.verdict == "noise"}


def session_of(root, defers):
    session = Session(*root)
    if defers:
        session.defer_history()
    session.take(session.read(wait_for_schemas=False))
    return session


@pytest.fixture
def gate(monkeypatch):
    """Holds the history back until it is set."""
    opened, review_again = threading.Event(), Refinements.review_again
    monkeypatch.setattr(Refinements, "review_again", lambda *a, **k: opened.wait(60) and review_again(*a, **k))
    yield opened
    opened.set()


async def press(user, *keys):
    """Without waiting for the history, as `User.press` would."""
    for key in keys:
        user.app.post_message(key_event(key))
    await drained(user.app)
    await user.until(lambda: user.app.inbox.is_idle, patience=10, settle=False)


def deferring_app(root):
    app = app_for(*root)
    app.session.defer_history()
    return app


def test_wherever_a_first_look_ends_noise_waits_for_the_final_verdicts(root, monkeypatch):
    final, was_cut = session_of(root, defers=False).current, set()
    assert noise(final) == {"acme_flag.this", "aws_subnet.this", "aws_vpc.this"}
    for steps in (*range(0, 400, 20), 10_000):
        monkeypatch.setattr(budget, "STEPS_OF_A_FIRST_LOOK", steps)
        session = session_of(root, defers=True)
        is_cut = bool(session.current.reviews.awaiting_history)
        was_cut.add(is_cut)
        assert noise(session.current) == (set() if is_cut else noise(final))
        session.refinements.take_reviews(session.refinements.review_again(every_root=False))
        assert (verdicts(session.current), session.current.reviews.awaiting_history) == (verdicts(final), [])
    assert was_cut == {True, False}


def test_nothing_is_marked_or_stored_before_the_history_is_read(root):
    session = session_of(root, defers=True)
    with pytest.raises(TfsiftError, match="has not been read yet"):
        session.mark([here("aws_vpc.this", 'tags["Scan"]')])
    assert not (root[0].root / ".tfsift").exists()


@pytest.mark.parametrize("way", ["history", "edit", "plan"])
def test_saved_marks_come_back_with_the_final_verdicts(root, way):
    mark = here("acme_flag.this", "value")
    session_of(root, defers=False).mark([mark])
    session = session_of(root, defers=True)
    assert not session.current.offers
    changes = {
        "history": lambda: session.refinements.take_reviews(session.refinements.review_again(every_root=False)),
        "edit": session.reload,
        "plan": lambda: session.take(session.read(wait_for_schemas=False)),
    }[way]()
    assert (changes.restored, list(session.current.offers), session.current.row_changes.changed) == (1, [mark], set())


@driven
async def test_keys_work_meanwhile_and_marks_wait(root, gate):
    app = deferring_app(root)
    async with app.run_test(size=SMALL) as pilot:
        user = User(app, pilot)
        await user.until("verdicts are not final", settle=False)
        await press(user, "/", *"flag", "enter")
        await user.until("Filter: /flag", settle=False)
        for key in "iSvwbW":
            await press(user, key)
            await user.until("That has to wait for the git history", settle=False)
        assert not user.marks
        gate.set()
        await user.until(lambda: not app.state.reviews.awaiting_history)
        assert "not final" not in user.words
        assert "Filter: /flag" in user.words
        await user.press("i")
        assert [mark.address for mark in user.marks] == ["acme_flag.this"]


@driven
async def test_a_history_that_could_not_be_read_is_tried_again(root, monkeypatch):
    def fail(*_, **__):
        raise TfsiftError("Cannot read main.tf.", "Check its permissions.")

    with monkeypatch.context() as patch:
        patch.setattr(Refinements, "review_again", fail)
        async with using(deferring_app(root), SMALL) as user:
            await user.until("The git history was not read: Cannot read main.tf.")
            patch.undo()
            await user.press("S")
            await user.until(lambda: not user.app.state.reviews.awaiting_history)
            assert not user.marks
