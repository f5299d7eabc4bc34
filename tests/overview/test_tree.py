import base64
import gzip
import json

import pytest
from msgspec.structs import force_setattr

from tests.builders import CASES, plan, resource, review
from tests.overview.completeness import missing_values
from tfsift import Project
from tfsift.classify.change import HiddenEdit
from tfsift.overview.entry_lines import value_lines


def shown(tmp_path, *resources, unfolded=False, **more):
    reviewed = review(tmp_path, plan(*resources, **more))
    rows = [row for row in reviewed.changes if row.address == resources[0]["address"]]
    return [f"{line.sign} {'  ' * line.depth}{line.text}" for line in value_lines(reviewed, rows, unfolded)]


def edited(tmp_path, old, new, **options):
    return shown(tmp_path, resource("example_thing.a", {"x": old}, {"x": new}), **options)


def policy(*statements):
    return json.dumps({"Statement": statements})


@pytest.mark.parametrize("plan_file", sorted(CASES.glob("*/plan.json")), ids=lambda path: path.parent.name)
def test_every_value_that_a_recorded_plan_sets_or_changes_is_in_the_tree(tmp_path, plan_file):
    assert missing_values(Project(tmp_path).review(plan_file))[0] == []


def test_the_search_for_values_notices_a_missing_one(tmp_path):
    reviewed = review(tmp_path, plan(resource("example_thing.a", {"x": 1, "y": "old"}, {"x": 2, "y": "new"})))
    reviewed.changes = reviewed.changes[:1]
    assert {value for _, _, value in missing_values(reviewed)[0]} == {"old", "new"}


def test_a_create_shows_what_is_configured_and_counts_the_rest(tmp_path):
    new = resource(
        "aws_subnet.a", None, {"cidr_block": "10.0.0.0/24", "enable_dns64": False}, unknown={"id": True, "vpc_id": True}
    )
    expressions = {"cidr_block": {}, "vpc_id": {"references": ["aws_vpc.main.id", "aws_vpc.main"]}}
    configuration = {"root_module": {"resources": [{"address": "aws_subnet.a", "expressions": expressions}]}}
    assert shown(tmp_path, new, configuration=configuration) == [
        '+ cidr_block = "10.0.0.0/24"',
        "+ vpc_id = (known after apply)  # from aws_vpc.main.id",
        "  (1 by default, 1 known after apply)",
    ]
    assert "+ enable_dns64 = false" in shown(tmp_path, new, configuration=configuration, unfolded=True)


def test_a_dynamic_block_is_not_taken_for_a_default(tmp_path):
    new = resource("example_thing.a", None, {"rule": [{"port": 22, "strict": False}]})
    configuration = {"root_module": {"resources": [{"address": "example_thing.a", "expressions": {"name": {}}}]}}
    assert shown(tmp_path, new, configuration=configuration) == ["+ rule = [{ port = 22, strict = false }]"]


def test_a_destroy_starts_with_the_name_and_the_id(tmp_path):
    old = {"delay": 0, "id": "q-1", "kind": "fifo", "name": "orders"}
    assert shown(tmp_path, resource("example_thing.a", old, None)) == [
        '- name = "orders"',
        '- id = "q-1"',
        '- kind = "fifo"',
        "  (1 empty)",
    ]


@pytest.mark.parametrize(
    ("actions", "order"), [(["delete", "create"], "is destroyed before"), (["create", "delete"], "is created before")]
)
def test_a_replacement_shows_its_cause_its_order_and_its_dependents(tmp_path, actions, order):
    one = resource("example_thing.a", {"name": "a", "zone": 1}, {"name": "a", "zone": 2}, replace=[["zone"]])
    one["change"]["actions"] = actions
    user = {"address": "example_user.b[0]", "depends_on": ["example_thing.a"]}
    lines = shown(tmp_path, one, prior_state={"values": {"root_module": {"resources": [user]}}})
    assert lines[:2] == ['  name = "a"', "~ zone = 1 → 2  # forces replacement"]
    assert order in lines[2]
    assert lines[3:] == ["  Depending on it: example_user.b."]


def test_statements_are_matched_whatever_their_order(tmp_path):
    read, write = ({"Sid": sid, "Effect": "Allow", "Action": f"s3:{sid}"} for sid in ("Get", "Put"))
    assert edited(tmp_path, policy(read, write), policy(write | {"Action": ["s3:Put", "s3:Delete"]}, read)) == [
        "~ x = jsonencode({",
        "~   Statement = [",
        "~     {",
        '        Sid = "Put"',
        '        Effect = "Allow"',
        '~       Action = ["s3:Put"] → ["s3:Put", "s3:Delete"]',
        "      }",
        "      (1 unchanged)",
        "    ]",
        "  })",
    ]


def test_a_new_order_of_an_ordered_list_shows(tmp_path):
    a, b = {"name": "a", "allow": True}, {"name": "b", "allow": False}
    lines = edited(tmp_path, json.dumps([a, b]), json.dumps([b, a]))
    assert sorted(line[0] for line in lines if "name" in line) == ["+", "-"]


def test_null_and_empty_count_in_a_document(tmp_path):
    lines = edited(tmp_path, '{"a": null, "b": []}', '{"b": {}, "c": ""}')
    assert lines[1:-1] == ["-   a = null", "~   b = [] → {}", '+   c = ""']


def test_a_long_value_is_not_cut(tmp_path):
    old, new = "a-" * 400 + "old", "a-" * 400 + "new"
    assert edited(tmp_path, old, new) == [f'- x = "{old}"', f'+ x = "{new}"']


@pytest.mark.parametrize(("function", "pack"), [("base64encode", bytes), ("base64gzip", gzip.compress)])
def test_a_script_in_base64_is_compared_by_line(tmp_path, function, pack):
    old = "".join(f"echo {number}\n" for number in range(9))
    sides = (base64.b64encode(pack(text.encode())).decode() for text in (old, old.replace("echo 8", "reboot")))
    assert edited(tmp_path, *sides) == [
        f"~ x = {function}(<<EOT",
        "    (6 unchanged)",
        "    echo 6",
        "    echo 7",
        "-   echo 8",
        "+   reboot",
        "  EOT)",
    ]


def test_yaml_is_compared_by_field_unless_its_comments_differ(tmp_path):
    old = "a: 1\nb: x\n"
    assert edited(tmp_path, old, "b: x\na: 2\n")[:2] == ["~ x = yamlencode({", "~   a = 1 → 2"]
    assert "+   # why" in edited(tmp_path, old, "# why\na: 2\nb: x\n")


def test_a_changed_secret_in_a_document_shows_as_changed_beside_another_edit(tmp_path):
    old, new = (json.dumps({"password": f"Zq7x{size}k9Wv", "size": size}) for size in (1, 2))
    assert edited(tmp_path, old, new)[1:-1] == ["~   password = (sensitive) → (sensitive)", "~   size = 1 → 2"]


def test_a_diff_too_wide_to_match_says_so_and_loses_nothing(tmp_path):
    old, new = (json.dumps([{"v": f"{side}-{n}", "w": 1} for n in range(80)]) for side in "ab")
    lines = edited(tmp_path, old, new)
    assert "too many members differ" in lines[0]
    assert len(lines) == 162


def test_a_tag_that_the_defaults_take_over_shows_its_new_value(tmp_path):
    live, config = {"tags": {"Team": "a"}, "tags_all": {"Team": "a"}}, {"tags": {}, "tags_all": {"Team": "b"}}
    assert '~ tags_all["Team"] = "a" → "b"' in shown(tmp_path, resource("aws_vpc.a", live, config))


def test_hidden_edits_are_shown_masked(tmp_path):
    reviewed = review(tmp_path, plan(resource("example_thing.a", {"x": "1"}, {}, unknown={"x": True})))
    row = reviewed.changes[0]
    force_setattr(row, "hidden", (HiddenEdit("size", 1, 2), HiddenEdit('env["password"]', "Zq7x1k9Wv", "Zq7x2k9Wv")))
    texts = [line.text.partition("  #")[0] for line in value_lines(reviewed, [row])]
    assert texts[1:] == ["x: size = 1 → 2", 'x: env["password"] = (sensitive) → (sensitive)']


def test_a_row_with_no_path_shows_its_hidden_edits(tmp_path):
    reviewed = review(tmp_path, plan(resource("example_thing.a", None, {})))
    force_setattr(reviewed.changes[0], "hidden", ((HiddenEdit("size", 1, 2),)))
    assert value_lines(reviewed, reviewed.changes)[0].text.startswith("size = 1 → 2")
