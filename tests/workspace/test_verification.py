"""The judgement of a patch, given the plans without and with it."""

from dataclasses import replace

import pytest
from msgspec import structs

from tests.builders import foreign_tag, here, plan, resource, review
from tfsift import Cause, Mark, Offer, Remedy, Verdict
from tfsift.classify.change import HiddenEdit
from tfsift.review.verification import compare

SOURCE = 'resource "aws_vpc" "a" {}\nresource "aws_vpc" "b" {}\n'
NOISE = foreign_tag("aws_vpc.a")
EDIT = resource("aws_vpc.b", {"cidr_block": "1"}, {"cidr_block": "2"})


def judged(tmp_path, before, after, reviewed=None, mark=None):
    offer = review(tmp_path / "0", plan(*(reviewed or before)), SOURCE).offer(
        mark or here("aws_vpc.a", 'tags["Backup"]')
    )
    return compare(
        *(review(tmp_path / str(n), plan(*rows), SOURCE).changes for n, rows in enumerate((before, after), 1)), [offer]
    )


@pytest.mark.parametrize(
    ("after", "status", "summary"),
    [
        ([EDIT], "verified", "The new plan has 1 change left."),
        ([NOISE, EDIT], "failed", "1 mark did not work."),
        ([], "failed", "It swallows aws_vpc.b cidr_block."),
        (
            [resource("aws_vpc.b", {"cidr_block": "1"}, {"cidr_block": "3"})],
            "failed",
            "It swallows aws_vpc.b cidr_block.",
        ),
        ([EDIT, resource("aws_vpc.a", {"x": 1}, {"x": 2})], "failed", "It adds aws_vpc.a x."),
        ([EDIT, resource("aws_vpc.a", {"x": 1}, None)], "failed", "IT WOULD DESTROY aws_vpc.a delete."),
    ],
)
def test_only_the_marked_rows_may_differ(tmp_path, after, status, summary):
    result = judged(tmp_path, [NOISE, EDIT], after)
    assert (result.status, result.summary) == (status, summary)


def test_a_planned_update_that_the_patch_turns_into_a_replacement_fails(tmp_path):
    replaced = resource("aws_vpc.b", {"cidr_block": "1"}, {"cidr_block": "2"}, replace=[["cidr_block"]])
    result = judged(tmp_path, [NOISE, EDIT], [replaced])
    assert (result.status, result.summary) == ("failed", "IT WOULD DESTROY aws_vpc.b cidr_block.")


def test_a_mark_that_the_unpatched_plan_lacks_proves_nothing(tmp_path):
    result = judged(tmp_path, [EDIT], [EDIT], reviewed=[NOISE, EDIT])
    assert result.status == "failed"
    assert "does not have this change" in result.marks[0].note


def test_a_real_row_may_go_only_if_it_is_the_one_marked(tmp_path):
    renamed = resource("aws_vpc.a", {"tags": {"Name": "1"}}, {"tags": {"Name": "2"}})
    assert judged(tmp_path, [renamed], [], mark=here("aws_vpc.a", 'tags["Name"]')).status == "verified"
    assert judged(tmp_path, [renamed], [], mark=here("aws_vpc.a", "tags")).status == "failed"


def test_a_data_source_that_is_read_sooner_is_not_swallowed(tmp_path):
    read = resource("data.aws_vpc.d", None, {}, actions=["read"])
    assert judged(tmp_path, [NOISE, read], []).status == "verified"


def noise_and_its_offer(tmp_path):
    reviewed = review(tmp_path, plan(NOISE), SOURCE)
    return reviewed.changes[0], reviewed.offer(here("aws_vpc.a", 'tags["Backup"]'))


@pytest.mark.parametrize(
    ("doubt", "status"),
    [({"hidden": (HiddenEdit("main.tf:1", "a", "b"),)}, "failed"), ({"may_hide_edit": True}, "unverified")],
)
def test_an_ignore_must_not_end_what_the_plan_cannot_show(tmp_path, doubt, status):
    row, offer = noise_and_its_offer(tmp_path)
    doubted = structs.replace(row, **doubt)
    assert compare([row], [], [offer]).status == "verified"
    assert compare([doubted], [], [offer]).status == status
    assert compare([row], [], [offer], reviewed=[doubted]).status == status


def test_an_unread_value_that_the_patch_makes_known_hid_nothing(tmp_path):
    row, offer = noise_and_its_offer(tmp_path)
    follower = structs.replace(row, address="aws_vpc.b", may_hide_edit=True)
    assert compare([row, follower], [], [replace(offer, silences=(row, follower))]).status == "verified"


@pytest.mark.parametrize(("verdict", "status"), [(Verdict.NOISE, "verified"), (Verdict.UNSURE, "failed")])
def test_of_what_a_target_left_out_only_noise_may_go(tmp_path, verdict, status):
    row, offer = noise_and_its_offer(tmp_path)
    other = structs.replace(row, address="aws_vpc.a[1]", verdict=verdict)
    assert compare([row, other], [], [offer], unseen={other.address}).status == status


@pytest.mark.parametrize(("replaced", "status"), [((), "verified"), ([["cidr_block"]], "failed")])
def test_a_move_may_reveal_an_update_but_no_replacement(tmp_path, replaced, status):
    renamed = [resource("aws_vpc.old", {"cidr_block": "1"}, None), resource("aws_vpc.b", None, {"cidr_block": "2"})]
    moved = resource(
        "aws_vpc.b", {"cidr_block": "1"}, {"cidr_block": "2"}, replace=replaced, previous_address="aws_vpc.old"
    )
    before, after = (review(tmp_path, plan(*rows), SOURCE).changes for rows in (renamed, [moved]))
    offer = Offer(here("aws_vpc.old", None), "move", before, carried=before, reveals=("aws_vpc.old", "aws_vpc.b"))
    result = compare(before, after, [offer])
    assert (result.status, len(result.uncovered)) == (status, int(not replaced))


@pytest.mark.parametrize(("wanted", "status"), [(1, "verified"), (2, "failed")])
def test_an_ignore_does_not_swallow_an_edit_under_cover_of_a_move(tmp_path, wanted, status):
    old, new, other = 'aws_vpc.a["old"]', 'aws_vpc.a["new"]', 'aws_vpc.a["other"]'
    live = {"name": "n", "size": 1}
    drifted = resource(other, {"size": 9}, {"size": 1}, state={"size": 1})
    rows = resource(old, live, None), resource(new, None, live | {"size": wanted}), drifted
    before = review(tmp_path / "0", plan(*rows), SOURCE)
    after = review(tmp_path / "1", plan(resource(new, live, previous_address=old)), SOURCE)
    offers = [before.offer(Mark(Remedy.MOVE, old, None, to=new)), before.offer(here(other, "size"))]
    assert compare(before.changes, after.changes, offers).status == status


WAITING = SOURCE + 'resource "aws_eip" "c" {\n  vpc = "${aws_vpc.a.owner}${aws_vpc.b.owner}"\n}\n'
DRIFTED = [
    resource(f"aws_vpc.{name}", {"size": 2}, {"size": 1}, state={"size": 1}, unknown={"owner": True}) for name in "ab"
]
FOLLOWER = resource("aws_eip.c", {"vpc": "12"}, {}, unknown={"vpc": True})


def judged_together(tmp_path, before, after, marks):
    unpatched, patched = (review(tmp_path / str(n), plan(*rows), WAITING) for n, rows in enumerate((before, after)))
    return compare(unpatched.changes, patched.changes, [unpatched.offer(mark) for mark in marks])


def test_a_row_may_go_once_all_that_it_follows_from_has_gone(tmp_path):
    marks = [here("aws_vpc.a", "size"), here("aws_vpc.b", "size")]
    assert judged_together(tmp_path, [*DRIFTED, FOLLOWER], [], marks).status == "verified"
    assert judged_together(tmp_path, [*DRIFTED, FOLLOWER], DRIFTED[1:], marks[:1]).status == "failed"


def test_a_follower_may_stay_for_a_reason_of_its_own(tmp_path):
    own = resource("aws_eip.c", {"vpc": "12"}, {"vpc": "13"})
    result = judged_together(tmp_path, [DRIFTED[0], FOLLOWER], [own], [here("aws_vpc.a", "size")])
    assert result.status == "verified"
    assert result.marks[0].note == "1 change gone; planned for another reason too: aws_eip.c vpc"


@pytest.mark.parametrize(
    ("after", "statuses"),
    [
        (DRIFTED[1:], ["verified", "failed"]),
        ([resource("aws_vpc.b", {"x": 1}, {"x": 2})], ["verified", "failed"]),
        ([resource("aws_eip.c", {"x": 1}, {"x": 2})], ["unverified", "unverified"]),
    ],
)
def test_each_mark_is_proved_or_not_on_its_own(tmp_path, after, statuses):
    result = judged_together(tmp_path, DRIFTED, after, [here("aws_vpc.a", "size"), here("aws_vpc.b", "size")])
    assert (result.status, [outcome.status for outcome in result.marks]) == ("failed", statuses)


@pytest.mark.parametrize(("state", "status"), [(1, "verified"), (2, "failed")])
def test_an_ignore_of_drift_does_not_swallow_what_may_be_a_siblings_edit(tmp_path, state, status):
    drifted = resource("aws_vpc.a[0]", {"size": 2}, {"size": 1}, state={"size": 1})
    reviewed = review(tmp_path, plan(drifted), SOURCE)
    (row,), offer = reviewed.changes, reviewed.offer(here("aws_vpc.a[0]", "size"))
    difference = structs.replace(row.difference, state=state)
    sibling = structs.replace(row, address="aws_vpc.a[1]", first_cause=Cause.UNTOUCHED, difference=difference)
    assert compare([row, sibling], [], [replace(offer, silences=(row, sibling))]).status == status
