"""What gets no row of its own, and the edits that must not go with it."""

import pytest

from tests.classify.sketches import block, rows
from tfsift.classify.rule_input import RuleInput

EDIT = "real edit"


@pytest.mark.parametrize(
    ("kind", "live", "config", "unknown", "expected"),
    [
        ("aws_instance", {"arn": "a", "private_ip": "b"}, {}, {"arn": True, "private_ip": True}, {}),
        ("aws_instance", {"monitoring": False, "key": ""}, {"monitoring": None, "key": None}, {}, {}),
        ("aws_instance", {"credit_specification": [{"cpu_credits": "a"}]}, {"credit_specification": []}, {}, {}),
        ("aws_instance", {"instance_type": "a"}, {"instance_type": "b"}, {}, {"instance_type": EDIT}),
        ("aws_instance", {"source_dest_check": True}, {"source_dest_check": False}, {}, {"source_dest_check": EDIT}),
        ("aws_instance", {"tags_all": {"Env": "a"}}, {"tags_all": {}}, {}, {'tags_all["Env"]': "unsure removed-entry"}),
        ("example_server", {"backup_window": "a"}, {"backup_window": None}, {}, {"backup_window": EDIT}),
        (
            "aws_lb",
            {"access_logs": [{"bucket": "a"}]},
            {"access_logs": []},
            {},
            {"access_logs": "unsure dropped-block"},
        ),
        ("aws_lb", {"access_logs": [{"enabled": False}]}, {"access_logs": []}, {}, {}),
        ("google_compute_disk", {"effective_labels": {"goog-a": "b"}}, {"effective_labels": {}}, {}, {}),
    ],
)
def test_beside_a_replacement(tmp_path, kind, live, config, unknown, expected):
    live, config = live | {"id": "1", "name": "a"}, config | {"name": "b"}
    found = rows(tmp_path, kind, live, config, block(kind), replace=[["name"]], unknown=unknown | {"id": True})
    assert found == {"name": EDIT} | expected


def test_an_unknown_argument_beside_a_replacement(tmp_path):
    live, unknown = {"name": "a", "description": "b"}, {"description": True}
    found = rows(tmp_path, "aws_iam_role", live, {"name": "b"}, replace=[["name"]], unknown=unknown)
    assert found == {"name": EDIT, "description": "unsure unknown-value"}


def test_a_replacement_that_noise_does_not_force_has_a_row(tmp_path):
    config = {"tags": {}}
    found = rows(tmp_path, "aws_vpc", {"tags": {"A": "b"}}, config, state=config, actions=["delete", "create"])
    assert found == {'tags["A"]': "noise foreign-entry", None: "unsure unexplained"}


def test_a_value_that_the_provider_plans_is_not_folded_into_noise(tmp_path, monkeypatch):
    live, config = {"manifest": "a", "values": ["a: 1\n"]}, {"manifest": "b", "values": ['"a": 1\n']}
    monkeypatch.setattr(RuleInput, "untouched", True)
    found = rows(tmp_path, "helm_release", live, config)
    monkeypatch.undo()
    assert found == {"values": "noise equivalent", "manifest": "unsure provider-change"}
    assert rows(tmp_path, "helm_release", live, config | {"values": ["a: 2\n"]}) == {"values": EDIT}


def tagged(own, everything):
    return {"tags": own, "tags_all": everything}


A, B = {"Env": "a"}, {"Env": "b"}


@pytest.mark.parametrize(
    ("state", "live", "config", "expected"),
    [
        (tagged({}, {}), tagged(A, A), tagged({}, {}), {'tags["Env"]': "noise foreign-entry"}),
        (tagged({}, {}), tagged(A, A), tagged({}, B), {'tags["Env"]': EDIT}),
        (tagged({}, A), tagged(A, A), tagged({}, {}), {'tags["Env"]': EDIT}),
        (tagged({}, A), tagged(B, B), tagged({}, A), {'tags["Env"]': "unsure drift"}),
        (tagged({}, A), tagged({}, A), tagged({}, B), {'tags_all["Env"]': EDIT}),
        (tagged(A, A), tagged(A, A), tagged(B, B), {'tags["Env"]': EDIT}),
        (tagged({}, A), tagged({}, A), tagged(A, A), {'tags["Env"]': "noise repeated-default"}),
        (tagged({}, A), tagged({}, A), tagged(B, B), {'tags["Env"]': EDIT}),
        (tagged(None, A), tagged(None, A), tagged({}, B), {'tags_all["Env"]': EDIT}),
    ],
)
def test_default_tags(tmp_path, state, live, config, expected):
    assert rows(tmp_path, "aws_vpc", live, config, state=state) == expected


@pytest.mark.parametrize("kind", ["aws_vpc", "aws_newer_than_the_schema"])
def test_a_foreign_tag_beside_an_edited_default(tmp_path, kind):
    foreign = {"Backup": "yes"}
    found = rows(tmp_path, kind, tagged(foreign, A | foreign), tagged({}, B), state=tagged({}, A))
    assert found == {'tags["Backup"]': "noise foreign-entry", 'tags_all["Env"]': EDIT}


def test_empty_tags_that_make_the_merged_map_unknown(tmp_path):
    found = rows(tmp_path, "aws_vpc", tagged(None, {}), {"tags": {}}, unknown={"tags_all": True})
    assert found == {"tags": "noise equivalent"}


@pytest.mark.parametrize(("own", "path"), [(True, 'labels["env"]'), (False, 'terraform_labels["env"]')])
def test_google_labels(tmp_path, own, path):
    live, config = (
        {"labels": labels if own else None, "terraform_labels": labels, "effective_labels": labels}
        for labels in ({"env": "a"}, {"env": "b"})
    )
    assert rows(tmp_path, "google_storage_bucket", live, config) == {path: EDIT}
