import json

import pytest

from tests.builders import foreign_tag, plan, project, resource, review
from tests.dangers.test_unplanned import GROUP, OFFICE, WORLD, group, group_source, rule
from tfsift import Mark, Remedy
from tfsift.review.gate import Gate
from tfsift.review.root import Root

NIGHTLY = Gate(("destroy", "real", "unsure", "unplanned", "danger"))
THING = 'resource "example_thing" "a" {\n  size = 1\n}\n'


def passes(reviewed):
    return NIGHTLY.decide([Root(".", reviewed)]).passed


def after_accepting(tmp_path, first, later, source, path, **options):
    """The review of `later`, and the settings that accepting `first` wrote."""
    opened, plan_file = project(tmp_path, plan(first), source)
    reviewed = opened.review(plan_file)
    assert not passes(reviewed)
    opened.write(reviewed, reviewed.patch([Mark(Remedy.ACCEPT, first["address"], path, reason="Meant.", **options)]))
    assert passes(opened.review(plan_file))
    plan_file.write_text(json.dumps(plan(later)))
    return opened.review(plan_file), (opened.root / ".tfsift.toml").read_text()


def resized(size, **more):
    return resource("example_thing.a", {"size": size}, {"size": 1}, state={"size": 1}, **more)


def test_an_accept_covers_one_value(tmp_path):
    later, settings = after_accepting(tmp_path, resized(2), resized(3), THING, "size")
    assert not passes(later)
    assert "the value has changed since" in later.notices[-1]
    # Stored files hold these, so the form must not change.
    assert 'values = ["f09e4ded9af0cfdb"]' in settings


@pytest.mark.parametrize(("options", "more"), [({"any_value": True}, {}), ({}, {"sensitive": {"size": True}})])
def test_any_value_or_a_secret_gets_no_fingerprint(tmp_path, options, more):
    later, settings = after_accepting(tmp_path, resized(2, **more), resized(3, **more), THING, "size", **options)
    assert passes(later)
    assert "values" not in settings


def test_accepted_drift_stays_accepted_when_an_apply_saves_it(tmp_path):
    live = [rule(*OFFICE), rule(*WORLD)]
    saved = resource(GROUP, {"id": "sg-1", "ingress": live})
    later, settings = after_accepting(tmp_path, group([], live), saved, group_source(), "ingress")
    assert len(later.unplanned) == 1
    assert passes(later)
    assert "port 5432/tcp 0.0.0.0/0" in settings


def test_an_accept_of_any_value_does_not_cover_a_new_danger(tmp_path):
    first, second = group([], [rule(*OFFICE)]), group([], [rule(*OFFICE), rule(*WORLD)])
    later, _ = after_accepting(tmp_path, first, second, group_source(), "ingress", any_value=True)
    assert not passes(later)
    assert 'add "port 5432/tcp 0.0.0.0/0"' in later.notices[-1]


def test_a_secret_member_leaves_the_other_members_their_fingerprints(tmp_path):
    def listed(*names):
        return resource("example_thing.a", {"size": ["Zq7xT0pk9WvB3nLs8dYh", *names]}, {"size": []}, state={"size": []})

    later, _ = after_accepting(tmp_path, listed("ann"), listed("ann", "bob"), THING, "size")
    assert not passes(later)


def accept_of(address, path, cause, more=""):
    return f"[[accept]]\naddress = '{address}'\npath = '{path}'\ncause = '{cause}'\nreason = 'Meant.'\n{more}"


@pytest.mark.parametrize(
    ("added", "more", "expected"),
    [
        (OFFICE, "", True),
        (WORLD, "", False),
        ((22, "0.0.0.0/1"), "", False),
        (WORLD, "dangers = ['port 5432/tcp 0.0.0.0/0']", True),
    ],
)
def test_an_accept_with_no_fingerprint_covers_only_the_dangers_that_it_names(tmp_path, added, more, expected):
    own = {"ingress": [rule(443, "10.0.0.0/8")]}
    undone = resource(GROUP, {"ingress": [*own["ingress"], rule(*added)]}, own, state=own)
    files = {"main.tf": group_source((443, "10.0.0.0/8")), ".tfsift.toml": accept_of(GROUP, "ingress", "*", more)}
    assert passes(review(tmp_path, plan(undone), files)) is expected


@pytest.mark.parametrize(
    ("address", "path", "expected"),
    [
        ("aws_vpc.*", 'tags["acme:*"]', [0, 1]),
        ('aws_vpc.a["w*"]', "*", [1, 2]),
        ('aws_vpc.a["*.example.com"]', "tags*", [0]),
        ("aws_vpc.b*", "*", []),
    ],
)
def test_wildcards(tmp_path, address, path, expected):
    keys = {"*.example.com": "acme:a", "www.example.com": "acme:b", "w": "Other"}
    tagged = (foreign_tag(f'aws_vpc.a["{name}"]', key) for name, key in keys.items())
    files = {"main.tf": 'resource "aws_vpc" "a" {}\n', ".tfsift.toml": accept_of(address, path, "*")}
    reviewed = review(tmp_path, plan(*tagged), files)
    accepted = {row.address for row in reviewed.changes if reviewed.accepted(row)}
    assert [index for index, name in enumerate(keys) if f'aws_vpc.a["{name}"]' in accepted] == expected


def test_a_wildcard_covers_no_edit(tmp_path):
    files = {"main.tf": THING, ".tfsift.toml": accept_of("*", "*", "*")}
    assert not passes(review(tmp_path, plan(resource("example_thing.a", {"size": 2}, {"size": 1})), files))
