"""Adopt where several instances share a value. The goldens hold the patches."""

import pytest

from tests.builders import patched, plan, review
from tests.remedies.test_adopt import A, adopt, block, drifted, local, variable
from tfsift import RefusedError

KEYS = 'for_each = toset(["j", "k"])\n\n  '
ENTRIES = "{\n    j = { n = 1 }\n    k = { n = 2 }\n  }"
K = f'{A}["k"]'


def call(name, body="", source="./m"):
    return f'module "{name}" {{\n  source = "{source}"\n{body}}}\n'


def rules(*ports):
    return [{"port": port, "protocol": "tcp"} for port in ports]


DYNAMIC = 'dynamic "x" {\n    for_each = %s\n    content {\n      port     = %s\n      protocol = "tcp"\n    }\n  }'
REPEATED = '\n  for_each = toset(["j", "k"])\n'
# The files, the drifted instance, and its old and live value.
SHARED = {
    "field": (block(f"for_each = {ENTRIES}\n\n  x = 30"), K, 30, 90),
    "field of a local": (local(ENTRIES) + block("for_each = local.v\n\n  x = 30"), K, 30, 90),
    "typed map": (
        variable(f"type = map(object({{ n = number }}))\n\n  default = {ENTRIES}")
        + block("for_each = var.v\n\n  x = 30"),
        K,
        30,
        90,
    ),
    "set": (block(KEYS + 'x = "small"'), K, "small", "large"),
    "count": (block("count = 2\n\n  x = true"), f"{A}[1]", True, False),
    "unset": (block(KEYS + "y = 1"), K, None, 5),
    "entry of a map": (block(KEYS + 'x = { p = "1" }'), K, {"p": "1"}, {"p": "1", "q": "2"}),
    "element of a list": (block(KEYS + 'x = ["p"]'), K, ["p"], ["p", "q"]),
    "key that is gone": (block(KEYS + 'x = { p = "1", q = "2" }'), K, {"p": "1", "q": "2"}, {"p": "1"}),
    "key that is gone in one call": (
        {"main.tf": call("j") + call("k"), "m/main.tf": block('x = { p = "1", q = "2" }')},
        f"module.k.{A}",
        {"p": "1", "q": "2"},
        {"p": "1"},
    ),
    "one more list": (block(KEYS + 'x = concat(\n    ["p"], # why\n    ["q"],\n  )'), K, ["p", "q"], ["p", "q", "r"]),
    "in a document": (block(KEYS + "x = jsonencode({ p = 1, q = 2 })"), K, '{"p":1,"q":2}', '{"p":1,"q":3}'),
    "new block": (block(KEYS + 'x {\n    port     = 1\n    protocol = "tcp"\n  }'), K, rules(1), rules(1, 2)),
    "round of a dynamic block": (
        block(DYNAMIC % ("[{ n = 1 }, { n = 2 }]", "x.value.n")),
        A,
        rules(1, 2),
        [*rules(1), {"port": 2, "protocol": "udp"}],
    ),
    "two calls": ({"main.tf": call("j") + call("k"), "m/main.tf": block("x = 30")}, f"module.k.{A}", 30, 90),
    "two calls of a repeated block": (
        {
            "main.tf": call("j") + call("k"),
            "m/main.tf": block(KEYS + "x = 30"),
            "m/variables.tf": variable("default = 1"),
        },
        f"module.k.{K}",
        30,
        90,
    ),
    "repeated call": ({"main.tf": call("m", REPEATED), "m/main.tf": block("x = 3 * 10")}, f'module.m["k"].{A}', 30, 91),
    "default in a repeated call": (
        {"main.tf": call("m", REPEATED), "m/main.tf": variable("default = 30") + block("x = var.v")},
        f'module.m["k"].{A}',
        30,
        90,
    ),
    "nested calls": (
        {"main.tf": call("j") + call("k"), "m/main.tf": call("in", source="./in"), "m/in/main.tf": block("x = 30")},
        f"module.k.module.in.{A}",
        30,
        90,
    ),
}


@pytest.mark.parametrize("name", SHARED)
def test_one_instance_gets_a_value_of_its_own(tmp_path, golden, name):
    files, address, old, new = SHARED[name]
    reviewed = review(tmp_path, plan(drifted(old, new, address)), files)
    assert "gets its own" in reviewed.offer(adopt(address)).caveats[0]
    golden(f"patches/own-value-{name.replace(' ', '-')}.patch", reviewed.patch([adopt(address)]).diff())


def test_two_instances_share_one_table(tmp_path):
    first = f'{A}["j"]'
    reviewed = review(tmp_path, plan(drifted(1, 2, first), drifted(1, 3, K)), block(KEYS + "x = 1"))
    text = patched(reviewed, adopt(first), adopt(K))["main.tf"]
    assert "x = lookup({ j = 2, k = 3 }, each.key, 1)" in text


def test_a_later_adopt_uses_the_table_that_is_there(tmp_path):
    reviewed = review(tmp_path, plan(drifted(1, 3, K)), block(KEYS + "x = lookup({ j = 2 }, each.key, 1)"))
    assert "x = lookup({ j = 2, k = 3 }, each.key, 1)" in patched(reviewed, adopt(K))["main.tf"]


def test_an_edit_follows_its_expression_into_a_merge(tmp_path):
    old, address = {"A": "1"}, 'aws_vpc.a["k"]'
    entries = (drifted(old, {"A": "2"}, 'aws_vpc.a["j"]', "tags"), drifted(old, {"A": "2", "B": "3"}, address, "tags"))
    reviewed = review(tmp_path, plan(*entries), block(KEYS + 'tags = { A = "1" }', "aws_vpc.a"))
    text = patched(reviewed, adopt(address, 'tags["A"]'), adopt(address, 'tags["B"]'))["main.tf"]
    assert 'merge({ A = "2" }, lookup({ k = { B = "3" } }, each.key, {}))' in " ".join(text.split())


def test_own_values_at_two_depths_of_one_map_go_into_one_patch(tmp_path):
    address, old = 'aws_vpc.a["k"]', {"A": "1", "B": '{"n":2}'}
    source = local('{ A = "1" }') + block(KEYS + "tags = merge(local.v, { B = jsonencode({ n = 2 }) })", "aws_vpc.a")
    reviewed = review(tmp_path, plan(drifted(old, {"A": "9", "B": '{"n":8}'}, address, "tags")), source)
    marks = [adopt(address, 'tags["A"]'), adopt(address, 'tags["B"]')]
    text = patched(reviewed, *marks)["main.tf"]
    inner = "local.v, { B = jsonencode({ n = lookup({ k = 8 }, each.key, 2) }) }"
    assert f'merge({inner}, lookup({{ k = {{ A = "9" }} }}, each.key, {{}}))' in " ".join(text.split())
    assert patched(reviewed, *reversed(marks))["main.tf"] == text


def test_an_edit_inside_an_expression_that_another_mark_replaces_is_refused(tmp_path):
    rows = drifted([1, 2], [1], f'{A}["j"]'), drifted([1, 2], [1, 2, 3], K)
    reviewed = review(tmp_path, plan(*rows), block(KEYS + "x = [1, 2]"))
    with pytest.raises(RefusedError, match="Two marks would both change"):
        reviewed.patch([adopt(f'{A}["j"]'), adopt(K)])


def test_a_key_that_leaves_and_one_that_comes_do_not_undo_each_other(tmp_path):
    address = 'aws_vpc.a["k"]'
    reviewed = review(
        tmp_path,
        plan(drifted({"A": "1"}, {"B": "2"}, address, "tags")),
        block(KEYS + 'tags = { A = "1" }', "aws_vpc.a"),
    )
    with pytest.raises(RefusedError, match="Two marks would both change"):
        reviewed.patch([adopt(address, 'tags["A"]'), adopt(address, 'tags["B"]')])
