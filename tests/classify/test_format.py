"""All that a plan can hold has a row."""

import json

import pytest

from tests.builders import plan, project, resource, review
from tests.classify.sketches import rows
from tfsift.overview.diff_lines import spelled
from tfsift.overview.entry_lines import nodes_of

A, B = {"size": 1}, {"size": 2}
REPLACE = ["delete", "create"]


def lines(reviewed):
    return [f"{row.action} {row.verdict} {row.cause}" for row in reviewed.changes]


@pytest.mark.parametrize(
    ("live", "config", "options", "expected"),
    [
        (A, A, {}, []),
        (A, A, {"state": B}, []),
        (None, A, {}, ["create real new"]),
        (None, A, {"state": A}, ["create unsure vanished"]),
        (A, None, {"action_reason": "a_future_reason"}, ["delete real removed"]),
        (A, None, {"deposed": "00aa"}, ["delete unsure deposed"]),
        (A, None, {"actions": ["forget"]}, ["forget real forgotten"]),
        (A, A, {"previous_address": "example_thing.old"}, ["move real moved"]),
        (A, B, {"previous_address": "example_thing.old"}, ["move real moved", "update real edit"]),
        (A, A, {"change": {"importing": {"id": "1"}}}, ["import real imported"]),
        (A, B, {"change": {"importing": {"identity": {}}}}, ["import real imported", "update real edit"]),
        (A, A, {"actions": REPLACE, "action_reason": "replace_because_tainted"}, ["replace unsure tainted"]),
        (A, A, {"actions": REPLACE, "action_reason": "replace_by_request"}, ["replace real requested"]),
        (A, B, {"actions": ["create", "delete"], "replace": [["size"]]}, ["replace real edit"]),
        (A, B, {"actions": ["create", "forget"], "replace": [["size"]]}, ["replace real edit"]),
        (A, B, {"actions": ["forget", "create"], "replace": ["size"]}, ["replace real edit"]),
        (A, A, {"actions": ["update"]}, ["update unsure unexplained"]),
        (None, None, {"actions": ["update"]}, ["update unsure unexplained"]),
        (None, A, {"actions": ["read"]}, ["read unsure deferred-read"]),
        (None, A, {"actions": ["read"], "action_reason": "read_because_check_nested"}, ["read noise check-read"]),
        (A, B, {"actions": ["teleport"]}, ["unknown unsure unknown-action"]),
        (A, B, {"actions": []}, ["unknown unsure unknown-action"]),
        (A, B, {"sensitive": True}, ["update real edit"]),
        (A, None, {"actions": ["update"], "unknown": True}, ["update unsure unknown-value"]),
    ],
)
def test_resources(tmp_path, live, config, options, expected):
    assert lines(review(tmp_path, plan(resource("example_thing.a", live, config, **options)))) == expected


def test_a_deposed_object_and_its_successor_have_a_row_each(tmp_path):
    document = plan(resource("example_thing.a", A, None), resource("example_thing.a", A, None, deposed="00aa"))
    assert len({row.key for row in review(tmp_path, document).changes}) == 2


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (
            {"deferred_changes": [{"resource_change": resource("example_thing.a", None, A)}]},
            ["deferred unsure deferred"],
        ),
        ({"action_invocations": [{"address": "action.example.a"}]}, ["invoke real invoked"]),
        ({"output_changes": {"a": {"actions": ["update"], "before": 1, "after": 2}}}, ["update real output"]),
        ({"output_changes": {"a": {"actions": ["create"]}, "b": {"actions": ["no-op"]}}}, ["create real output"]),
        ({"resource_drift": [resource("example_thing.a", A, B)]}, ["refresh unsure refreshed"]),
    ],
)
def test_the_rest_of_a_plan(tmp_path, more, expected):
    assert lines(review(tmp_path, plan(**more))) == expected


@pytest.mark.parametrize(
    ("more", "notice", "passes"),
    [({"errored": True}, "Planning failed", False), ({"complete": False}, "-target", True)],
)
def test_incomplete_plans(tmp_path, more, notice, passes):
    reviewed = review(tmp_path, plan(**more))
    assert notice in reviewed.notices[0]
    assert reviewed.passes() is passes


@pytest.mark.parametrize("version", ["0.1", "0.2", "1.0", "1.1", "1.2", "1.9"])
def test_old_plans_have_no_masks_and_no_addresses_in_their_drift(tmp_path, version):
    names = {"module_address": "module.a", "type": "aws_vpc", "name": "b", "index": 0, "provider_name": "aws"}
    own, foreign = {"tags": {}}, {"tags": {"A": "b"}}
    change = {"address": "module.a.aws_vpc.b[0]", "change": {"actions": ["update"], "before": foreign, "after": own}}
    drift = {"change": {"actions": ["update"], "before": own, "after": foreign}}
    document = {"format_version": version, "resource_changes": [names | change], "resource_drift": [names | drift]}
    assert lines(review(tmp_path, document)) == ["update noise foreign-entry"]


@pytest.mark.parametrize(
    ("live", "config"), [("9007199254740993", "9007199254740992"), ("0.1", "0.10000000000000000001"), ("1", "true")]
)
def test_numbers_are_exact(tmp_path, live, config):
    document = plan(resource("example_thing.a", {"size": "LIVE"}, {"size": "CONFIG"}))
    opened, file = project(tmp_path, document)
    file.write_text(json.dumps(document).replace('"LIVE"', live).replace('"CONFIG"', config))
    reviewed = opened.review(file)
    assert lines(reviewed) == ["update real edit"]
    [node] = nodes_of(reviewed, reviewed.changes[:1])
    assert (spelled(node.before), spelled(node.after)) == (live, config)


@pytest.mark.parametrize(
    ("kind", "name", "path"),
    [
        ("aws_instance", "root_block_device", "root_block_device[0].volume_size"),
        ("aws_instance", "ebs_block_device", "ebs_block_device"),
        ("example_server", "root_block_device", "root_block_device"),
    ],
)
def test_a_path_goes_only_where_the_schema_allows(tmp_path, kind, name, path):
    assert list(rows(tmp_path, kind, {name: [{"volume_size": 1}]}, {name: [{"volume_size": 2}]})) == [path]


def test_a_missing_schema_is_said(tmp_path):
    reviewed = review(tmp_path, plan(resource("example_server.a", {"disks": [A]}, {"disks": [B]})))
    assert any(notice.startswith("No schema for parts of example_server") for notice in reviewed.notices)
