import json

import pytest

from tests.builders import patched, plan, resource, review, split

BLOCK = "aws_sns_topic.t"
MARK = split(f"{BLOCK}[1]", "name")


def shifted(old="abc", new="ac", block=BLOCK, **by_position):
    def values(names, index):
        extras = {name: f"{text}{index}" for name, text in by_position.items()}
        return {"name": f"t-{names[index]}", **extras} if index < len(names) else None

    pairs = [(values(old, index), values(new, index)) for index in range(max(len(old), len(new)))]
    return [
        resource(f"{block}[{index}]", live, wanted, replace=[["name"]] if live and wanted and live != wanted else ())
        for index, (live, wanted) in enumerate(pairs)
    ]


def source(items='["a", "c"]', item="local.l[count.index]", count="length(local.l)", more="", name="t"):
    locals_block = f"locals {{\n  l = {items}\n}}\n" if name == "t" else ""
    return (
        f'{locals_block}resource "aws_sns_topic" "{name}" {{\n  count = {count}\n  name  = "t-${{{item}}}"\n{more}}}\n'
    )


def moves(files):
    lines = [line.split("= ")[1] for line in files["moved.tf"].splitlines() if "=" in line]
    return {old.removeprefix(BLOCK): to.removeprefix(BLOCK) for old, to in zip(lines[::2], lines[1::2], strict=True)}


def test_only_the_item_that_left_gets_no_move_and_keys_are_the_fix(tmp_path):
    reviewed = review(tmp_path, plan(*shifted()), source())
    files = patched(reviewed, MARK)
    assert '  for_each = toset(local.l)\n  name     = "t-${each.value}"\n' in files["main.tf"]
    assert moves(files) == {"[0]": '["a"]', "[2]": '["c"]'}
    assert reviewed.offer(MARK).arrivals == ((f"{BLOCK}[1]", "delete"),)
    assert reviewed.fix(reviewed.rows_of(MARK)[0]) == MARK


def test_an_item_may_join_as_another_leaves(tmp_path):
    reviewed = review(tmp_path, plan(*shifted("abc", "zac")), source('["z", "a", "c"]'))
    assert moves(patched(reviewed, MARK)) == {"[0]": '["a"]', "[2]": '["c"]'}
    assert set(reviewed.offer(MARK).arrivals) == {(f"{BLOCK}[1]", "delete"), (f'{BLOCK}["z"]', "create")}


def test_an_item_that_joins_is_created(tmp_path):
    reviewed = review(tmp_path, plan(*shifted("ac", "abc")), source('["a", "b", "c"]'))
    assert moves(patched(reviewed, MARK)) == {"[0]": '["a"]', "[1]": '["c"]'}
    assert reviewed.offer(MARK).arrivals == ((f'{BLOCK}["b"]', "create"),)


@pytest.mark.parametrize(
    ("items", "item", "count", "for_each"),
    [
        ('["a", "c"]', "element(local.l, count.index)", "length(local.l)", "toset(local.l)"),
        ('["a", "c"]', "local.l[count.index]", "local.off ? 0 : length(local.l)", "toset(!local.off ? local.l : [])"),
        ('["a", "c"]', "tolist(local.l)[count.index]", "length(local.l)", "toset(tolist(local.l))"),
        (
            '[{ name = "x", id = "a" }, { name = "x", id = "c" }]',
            "local.l[count.index].id",
            "length(local.l)",
            "{ for item in local.l : item.id => item }",
        ),
    ],
)
def test_forms_of_count(tmp_path, items, item, count, for_each):
    text = patched(review(tmp_path, plan(*shifted()), source(items, item, count)), MARK)["main.tf"]
    assert f"for_each = {for_each}\n" in text
    assert "count" not in text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("T[*].name", "[for item in local.l : T[item].name]"),
        ("T.*.name[0]", "[for item in local.l : T[item]].*.name[0]"),
        ('T[*].tags["a"]', '[for item in local.l : T[item]][*].tags["a"]'),
        ("T[local.m[0] + 1].arn", "T[local.l[local.m[0] + 1]].arn"),
        ("T[length(T) - 1]", "T[local.l[length(T) - 1]]"),
        ('"T[0] ${T.0.id}" # T[0]', '"T[0] ${T[local.l[0]].id}" # T[0]'),
        ("[T2[0], data.T[0], var.T]", "[T2[0], data.T[0], var.T]"),
    ],
)
def test_references_keep_their_order(tmp_path, old, new):
    def output(code):
        return f'output "o" {{\n  value = {code.replace("T", BLOCK)}\n}}\n'

    assert patched(review(tmp_path, plan(*shifted()), source() + output(old)), MARK)["main.tf"].endswith(output(new))


@pytest.mark.parametrize(("both", "expected"), [(True, "[each.key].arn"), (False, "[local.l[count.index]].arn")])
def test_two_blocks_over_one_list_merge(tmp_path, both, expected):
    other = source(name="u", more=f"  arn   = {BLOCK}[count.index].arn\n")
    reviewed = review(tmp_path, plan(*shifted(), *shifted(block="aws_sns_topic.u")), source() + other)
    assert BLOCK + expected in patched(reviewed, MARK, *[split("aws_sns_topic.u[1]", "name")] * both)["main.tf"]
    assert any("aws_sns_topic.u" in caveat for caveat in reviewed.offer(MARK).caveats)


def test_a_parallel_list_is_read_by_position(tmp_path):
    reviewed = review(tmp_path, plan(*shifted()), source(more="  size  = var.sizes[count.index]\n"))
    assert "var.sizes[index(local.l, each.value)]" in patched(reviewed, MARK)["main.tf"]


def test_json_stays_json(tmp_path):
    body = {"count": '${length(local.m["l"])}', "name": 't-${local.m["l"][count.index]}', "note": "count.index"}
    document = {"locals": {"m": {"l": ["a", "c"]}}, "resource": {"aws_sns_topic": {"t": body}}}
    files = patched(review(tmp_path, plan(*shifted()), {"main.tf.json": json.dumps(document)}), MARK)
    assert json.loads(files["main.tf.json"])["resource"]["aws_sns_topic"]["t"] == {
        "for_each": '${toset(local.m["l"])}',
        "name": "t-${each.value}",
        "note": "count.index",
    }


TRIGGER = f'resource "terraform_data" "d" {{\n  lifecycle {{\n    replace_triggered_by = [{BLOCK}[0]]\n  }}\n}}\n'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (source('["a", "a"]'), "repeat"),
        (source('["a", uuid()]'), "not known"),
        (source("aws_thing.x.names"), "cannot work out"),
        (source(count="2"), "not the length of a list"),
        (source(more='  cidr  = "net${count.index}"\n'), "goes by an item's position"),
        (source() + TRIGGER, "triggered by one index"),
        (source() + f'import {{\n  to = {BLOCK}[0]\n  id = "x"\n}}\n', "imports into"),
    ],
)
def test_refusals(tmp_path, text, reason):
    rows = shifted(cidr="net") if "cidr" in text else shifted()
    assert reason in review(tmp_path, plan(*rows), text).offer(MARK).reason


def test_a_partial_plan_is_refused(tmp_path):
    assert "partial" in review(tmp_path, plan(*shifted(), complete=False), source()).offer(MARK).reason


def topics(old, new, names=None):
    """Changed in place, so the IDs stay."""
    kept = [{"id": f"id-{at}", **({"name": f"t-{names[at]}"} if names else {})} for at in range(len(old))]
    field = "size" if names else "name"
    return [
        resource(f"{BLOCK}[{at}]", *(kept[at] | {field: f"t-{item}"} for item in pair))
        for at, pair in enumerate(zip(old, new, strict=True))
    ]


@pytest.mark.parametrize("changes", [shifted, topics])
def test_a_list_of_the_same_length_shifts_but_the_new_item_is_an_edit(tmp_path, changes):
    reviewed = review(tmp_path, plan(*changes("abc", "zac")), source('["z", "a", "c"]'))
    assert [(row.verdict, row.cause) for row in reviewed.changes] == [("real", "edit"), ("unsure", "shifted-index")]
    assert reviewed.fix(reviewed.changes[1]) == MARK


@pytest.mark.parametrize(("new", "names"), [("qp", "ac"), ("qq", "ac"), ("qq", None)])
def test_a_setting_that_takes_a_neighbours_value_is_an_edit(tmp_path, new, names):
    reviewed = review(tmp_path, plan(*topics("pq", new, names)), source())
    assert {(row.verdict, row.cause) for row in reviewed.changes} == {("real", "edit")}


@pytest.mark.parametrize(
    ("repetition", "why"),
    [
        ('for_each = toset(["a"])', "It has no key in the block's new `for_each` and no `moved` block, so"),
        ("", "The block changed between"),
    ],
)
def test_the_item_that_left_is_told_to_have_no_key(tmp_path, repetition, why):
    gone = resource(f"{BLOCK}[1]", {"name": "t-b"}, None, action_reason="delete_because_wrong_repetition")
    reviewed = review(tmp_path, plan(gone), f'resource "aws_sns_topic" "t" {{\n  {repetition}\n}}\n')
    assert reviewed.changes[0].why.startswith(why)
