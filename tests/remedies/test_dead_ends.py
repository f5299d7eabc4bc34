"""A row's named fix, and each alternative that a refusal names, gives a patch that ends or accepts the row."""

import re

import pytest

from tests.builders import CASES, case, foreign_tag, globally, here, plan, resource, review, split
from tests.overview.test_groups import groups_of
from tfsift import Mark, Offer, Refusal, RefusedError, Remedy

RECORDED = sorted(file.parent.name for file in CASES.glob("*/plan.json"))
NAMES_A_REMEDY = re.compile(r"(?i)\b(?:ignore|accept|adopt|vendor) (?:it|the (?:change|row|live|module))\b|--\w")


def assert_works(reviewed, mark, row):
    offer = reviewed.offer(mark)
    assert isinstance(offer, Offer), (mark, offer)
    assert row in offer.silences, mark
    assert reviewed.patch([mark]).files, mark


@pytest.mark.parametrize("name", RECORDED)
def test_every_named_fix_and_alternative_works(tmp_path, name):
    opened, plan_file = case(tmp_path, name)
    reviewed, tried = opened.review(plan_file), set()
    for row in reviewed.changes:
        named = [reviewed.fix(row), reviewed.suggested(row)]
        for remedy in set(Remedy) - {Remedy.MOVE}:
            mark = Mark(remedy, row.address, None if remedy is Remedy.SWITCH else row.path)
            if isinstance(answer := reviewed.offer(mark), Refusal):
                named += [
                    other for other in answer.alternatives if remedy is not Remedy.SWITCH or other.path == row.path
                ]
                prose = reviewed.offer_part(mark).instead
                assert prose == row.advice or not NAMES_A_REMEDY.search(prose), "name it as an alternative"
        for mark in set(filter(None, named)) - tried:
            assert_works(reviewed, mark, row)
            tried.add(mark)
    assert tried
    for group in groups_of(reviewed):
        assert not group.fix or reviewed.patch(group.fix.marks).files, group.fix


def test_the_fix_of_a_group_leaves_out_an_adopt_that_clashes_with_another(tmp_path):
    def drifted(key, live):
        return resource(f'acme_thing.a["{key}"]', {"x": live}, {"x": [1, 2]}, state={"x": [1, 2]})

    source = 'resource "acme_thing" "a" {\n  for_each = toset(["j", "k"])\n  x = [1, 2]\n}\n'
    reviewed = review(tmp_path, plan(drifted("j", [1]), drifted("k", [1, 2, 3])), source)
    with pytest.raises(RefusedError, match="Two marks"):
        reviewed.patch(map(reviewed.fix, reviewed.changes))
    (group,) = groups_of(reviewed)
    assert len(group.fix.marks) == 1
    assert reviewed.patch(group.fix.marks).files


def test_an_alternative_that_would_be_refused_is_not_named(tmp_path):
    source = 'resource "acme_thing" "a" {\n  x = 1\n}\n'
    document = plan(resource("acme_thing.a", {"x": 2}, {"x": 1}, state={"x": 1}))
    mark = split("acme_thing.a", "x")
    refusal = review(tmp_path / "free", document, source).offer(mark)
    assert refusal.alternatives == (here("acme_thing.a", "x"),)
    assert refusal.instead == "Ignore it here (--ignore-here), or make the change by hand."
    reader = 'output "o" {\n  value = [for thing in [acme_thing.a] : thing.x]\n}\n'
    refusal = review(tmp_path / "read", document, source + reader).offer(mark)
    assert (refusal.alternatives, "ignore" in refusal.instead) == ((), False)


def test_a_downloaded_module_names_vendoring_and_the_providers_setting(tmp_path):
    opened, plan_file = case(tmp_path, "shared-subnets")
    reviewed = opened.review(plan_file)
    row = reviewed.changes[0]
    refusal = reviewed.offer(here(row.address, row.path))
    assert refusal.can_vendor
    assert {here(row.address, row.path, vendor=True), globally(row.address, row.path)} <= set(refusal.alternatives)


@pytest.mark.parametrize(
    ("code", "is_refused"),
    [
        ('v.tags["Name"]', False),
        ("v.tags.Name", False),
        ('lookup(v.tags, "Name", "")', False),
        ('v.tags["Backup"]', True),
        ("v.tags.Backup", True),
        ('lookup(v.tags, "Backup", "")', True),
        ('v.tags["${var.k}"]', True),
        ("v.tags[var.k]", True),
        ("keys(v.tags)", True),
    ],
)
def test_a_reader_stops_an_ignore_only_if_it_may_read_that_key(tmp_path, code, is_refused):
    source = f'resource "aws_vpc" "a" {{\n}}\noutput "o" {{\n  value = [for v in [aws_vpc.a] : {code}]\n}}\n'
    reviewed = review(tmp_path, plan(foreign_tag("aws_vpc.a")), source)
    assert isinstance(reviewed.offer(here("aws_vpc.a", 'tags["Backup"]')), Refusal) == is_refused


@pytest.mark.parametrize(
    ("kind", "live", "warning"),
    [("aws_cloudformation_stack", "****", "sends the stars"), ("acme_stack", "<redacted>", "is a placeholder")],
)
def test_an_ignore_that_does_harm_says_so(tmp_path, kind, live, warning):
    def warnings(live):
        entry = resource(f"{kind}.a", {"parameters": {"Code": live}}, {"parameters": {"Code": "Qm7"}})
        reviewed = review(tmp_path, plan(entry), f'resource "{kind}" "a" {{\n  parameters = {{ Code = "Qm7" }}\n}}\n')
        return " ".join(reviewed.offer(here(f"{kind}.a", reviewed.changes[0].path)).warnings)

    assert warning in warnings(live)
    assert warning not in warnings("Qm6")
