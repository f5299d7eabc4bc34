"""The Session, with no screen."""

import json

import pytest

from tests.app.driving import tagged
from tests.app.fake_terraform import FakeTerraform
from tests.builders import plan, project, resource
from tfsift import Mark, Project, Remedy, TfsiftError
from tfsift.session import Session


def opened(tmp_path, document, source, binary=None):
    where, plan_file = project(tmp_path, document, source)
    session = Session(Project(where.root, binary), plan_file)
    session.take(session.read(wait_for_schemas=False))
    return session


def with_suggestions(tmp_path, patched=None):
    document, source = tagged(2, edited=1)
    fake = FakeTerraform(tmp_path, document)
    fake.plans(document, patched)
    session = opened(tmp_path, document, source, str(fake.path))
    session.mark(offer.mark for offer in session.suggestions())
    return session


def test_a_proof_holds_only_for_the_marks_that_were_planned(tmp_path):
    session = with_suggestions(tmp_path, patched=tagged(0, edited=1)[0])
    proof = session.verify(session.draft())
    assert session.record(proof)
    assert session.current.verification.status == "verified"
    session.undo()
    assert session.current.verification is None
    assert not session.record(proof)
    session.redo()
    assert session.current.verification.status == "verified"
    session.reload()
    assert session.current.verification is None


def test_a_patch_that_failed_is_not_written(tmp_path):
    session = with_suggestions(tmp_path, patched=tagged(0)[0])
    session.record(session.verify(session.draft()))
    with pytest.raises(TfsiftError, match="A patch that failed"):
        session.write(session.draft())


def test_a_draft_of_other_marks_is_not_written(tmp_path):
    session = with_suggestions(tmp_path)
    draft = session.draft()
    session.undo()
    with pytest.raises(TfsiftError, match="changed after the patch was made"):
        session.write(draft)


def test_undoing_a_write_brings_back_the_source_and_the_marks(tmp_path):
    session = with_suggestions(tmp_path)
    source, marks = session.folder / "main.tf", list(session.current.offers)
    before = source.read_bytes()
    session.write(session.draft())
    assert (session.current.offers, source.read_bytes() == before) == ({}, False)
    session.undo_write()
    assert (list(session.current.offers), source.read_bytes()) == (marks, before)


def test_a_comparison_of_an_older_review_is_not_taken(tmp_path):
    session = opened(tmp_path, *tagged(1, edited=1))
    comparison = session.refinements.compare(str(session.plan))
    session.reload()
    assert session.refinements.take_comparison(comparison) is None
    assert session.refinements.take_comparison(session.refinements.compare(str(session.plan)))
    session.take(session.read(wait_for_schemas=False))
    assert {row.since_base for row in session.current.reviews.changes} == {"standing"}


def test_a_tick_holds_no_name_or_value_and_on_a_secret_lasts_for_one_plan(tmp_path):
    def parameter(secret, timestamp):
        live, config = {"value": "old-secret", "description": "a"}, {"value": secret, "description": "for the mailer"}
        document = plan(resource("aws_ssm_parameter.p", live, config, sensitive={"value": True}), timestamp=timestamp)
        return opened(tmp_path, document, 'resource "aws_ssm_parameter" "p" {}\n')

    session = parameter("new-secret", "2025-01-01T00:00:00Z")
    assert session.tick(session.current.reviews.changes)
    stored = json.loads((session.folder / ".tfsift/seen-default.json").read_text())["rows"]
    assert [len(bytes.fromhex(text)) for pair in stored.items() for text in pair] == [9] * 4
    assert len(parameter("new-secret", "2025-01-01T00:00:00Z").current.seen) == 2
    assert [row.path for row in parameter("other-secret", "2025-01-02T00:00:00Z").current.seen] == ["description"]


def test_no_other_patch_is_proved_than_the_one_shown(tmp_path):
    session = with_suggestions(tmp_path, patched=tagged(0, edited=1)[0])
    shown = session.draft()
    source = session.folder / "main.tf"
    source.write_text(f"# Edited meanwhile.\n{source.read_text()}")
    result = session.verify(shown).verification
    assert (result.status, "source has changed" in result.summary) == ("unverified", True)


def test_a_groups_key_cuts_no_link(tmp_path):
    source = 'resource "acme_key" "k" {}\nresource "acme_queue" "q" {\n  count = 2\n  key = acme_key.k.id\n}\n'
    old = {"key": "k-1"}
    queues = (resource(f"acme_queue.q[{index}]", {"key": "z-9"}, old, state=old) for index in range(2))
    session = opened(tmp_path, plan(resource("acme_key.k", {"id": "k-1"}), *queues), {"main.tf": source})
    (group,) = session.current.overview.groups
    pattern = Mark(Remedy.ADOPT, "", None)
    batch = session.group_batch(group, pattern)
    assert (batch.offers, len(batch.refused)) == ([], 2)
    assert "cuts the link" in session.batch(group.rows[:1], pattern).offers[0].warnings[0]
