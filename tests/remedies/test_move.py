import json

import pytest

from tests.builders import patched, plan, resource, review
from tfsift import Mark, Refusal, RefusedError, Remedy


def gone(address, **values):
    return resource(address, {"id": values.get("name", f"id-{address}"), **values}, None)


def new(address, **values):
    return resource(address, None, values, unknown={"id": True})


def topic(name):
    return f'resource "aws_sns_topic" "{name}" {{\n}}\n'


def call(name, source="./m"):
    return f'module "{name}" {{\n  source = "{source}"\n}}\n'


def moved(old, to):
    return f"moved {{\n  from = {old}\n  to   = {to}\n}}\n"


def move(old, to):
    return Mark(Remedy.MOVE, old, None, to=to)


def certain(reviewed):
    return {(mark.address, mark.to) for mark in reviewed.certain(Remedy.MOVE)}


def choices(reviewed, address):
    row = next(row for row in reviewed.changes if row.address == address)
    return [(mark.address, mark.to) for mark in reviewed.choices(Remedy.MOVE, row)]


RENAME = plan(gone("aws_sns_topic.a", name="t", fifo=False), new("aws_sns_topic.b", name="t", fifo=True))


def test_a_rename_with_an_edit_is_certain_and_is_the_fix_of_both_rows(tmp_path):
    reviewed = review(tmp_path, RENAME, topic("b"))
    mark = move("aws_sns_topic.a", "aws_sns_topic.b")
    assert {reviewed.fix(row) for row in reviewed.changes} == {mark}
    assert patched(reviewed, mark) == {"moved.tf": moved("aws_sns_topic.a", "aws_sns_topic.b")}
    assert "looks like a rename" in reviewed.notices[0]
    assert reviewed.suggestions() == ()


@pytest.mark.parametrize(
    ("old", "wanted"),
    [
        ({"name": "intern"}, {"name": "deployer"}),
        ({"name": "t", "region": "a"}, {"name": "t", "region": "b"}),
        ({"name": "t", "vpc_id": "vpc-1"}, {"name": "t", "vpc_id": "vpc-2"}),
        ({"size": 1, "tags": {"Name": "old"}}, {"size": 1, "tags": {"Name": "new"}}),
        ({"size": 1}, {"size": 1}),
    ],
)
def test_another_object_or_one_with_no_identity_is_not_certain(tmp_path, old, wanted):
    document = plan(gone("aws_sns_topic.a", **old), new("aws_sns_topic.b", **wanted))
    assert certain(review(tmp_path, document, topic("b"))) == set()


def test_another_name_is_no_choice_but_can_be_asked_for(tmp_path):
    reviewed = review(tmp_path, plan(gone("aws_sns_topic.a", name="x"), new("aws_sns_topic.b", name="y")), topic("b"))
    assert choices(reviewed, "aws_sns_topic.a") == []
    assert "differ in name" in reviewed.offer(move("aws_sns_topic.a", "aws_sns_topic.b")).warnings[0]


@pytest.mark.parametrize(("olds", "news"), [("a", "cd"), ("ab", "c")])
def test_ambiguity_yields_choices_and_no_certain_move(tmp_path, olds, news):
    rows = [*(gone(f"aws_sns_topic.{n}", name="t") for n in olds), *(new(f"aws_sns_topic.{n}", name="t") for n in news)]
    reviewed = review(tmp_path, plan(*rows), "".join(map(topic, news)))
    assert {reviewed.fix(row) for row in reviewed.changes} == {None}
    pairs = choices(reviewed, f"aws_sns_topic.{min(olds, news, key=len)}")
    assert (certain(reviewed), len(pairs)) == (set(), 2)
    with pytest.raises(RefusedError, match="Two marks would both move"):
        reviewed.patch([move(*pair) for pair in pairs])


def test_a_vanished_object_and_a_deposed_one_are_no_ends_of_a_move(tmp_path):
    vanished = resource("aws_sns_topic.b", None, {"name": "t"}, state={"name": "t"})
    deposed = gone("aws_sns_topic.c", name="u") | {"deposed": "00"}
    document = plan(gone("aws_sns_topic.a", name="t"), vanished, deposed, new("aws_sns_topic.d", name="u"))
    assert certain(review(tmp_path, document, topic("b") + topic("d"))) == set()


def test_a_renamed_module_gets_one_block_that_takes_the_nameless_along(tmp_path):
    rows = [
        *(gone("module.a.aws_sns_topic.t", name="t"), new("module.b.aws_sns_topic.t", name="t")),
        *(gone("module.a.random_id.r", byte_length=4), new("module.b.random_id.r", byte_length=4)),
        gone("module.a.aws_sqs_queue.dropped", name="q"),
    ]
    files = {"main.tf": call("b"), "m/main.tf": topic("t") + 'resource "random_id" "r" {\n}\n'}
    reviewed = review(tmp_path, plan(*rows), files)
    (mark,) = reviewed.certain(Remedy.MOVE)
    assert patched(reviewed, mark) == {"moved.tf": moved("module.a", "module.b")}
    assert ("module.b.aws_sqs_queue.dropped", "delete") in reviewed.offer(mark).arrivals
    assert len(reviewed.rows_of(mark)) == 5


def test_instances_that_swap_keys_get_a_block_each(tmp_path):
    rows = [
        one
        for i, j in ("01", "10")
        for one in (gone(f"aws_sns_topic.a[{i}]", name=f"t{i}"), new(f"aws_sns_topic.b[{j}]", name=f"t{i}"))
    ]
    assert certain(review(tmp_path, plan(*rows), topic("b"))) == {
        ("aws_sns_topic.a[0]", "aws_sns_topic.b[1]"),
        ("aws_sns_topic.a[1]", "aws_sns_topic.b[0]"),
    }


@pytest.mark.parametrize(("second", "file"), [("y", "m/moved.tf"), ("other", "moved.tf")])
def test_a_rename_goes_into_its_module_only_if_it_holds_in_every_call(tmp_path, second, file):
    rows = [
        *(gone("module.x.aws_sns_topic.a", name="x"), new("module.x.aws_sns_topic.b", name="x")),
        *(gone("module.y.aws_sns_topic.a", name="y"), new("module.y.aws_sns_topic.b", name=second)),
    ]
    reviewed = review(tmp_path, plan(*rows), {"main.tf": call("x") + call("y"), "m/main.tf": topic("b")})
    assert list(patched(reviewed, *reviewed.certain(Remedy.MOVE))) == [file]


def test_a_downloaded_module_gets_its_block_in_the_root(tmp_path):
    files = {
        "main.tf": call("x", "acme/x/aws"),
        ".terraform/modules/x/main.tf": topic("b"),
        ".terraform/modules/modules.json": json.dumps({"Modules": [{"Key": "x", "Dir": ".terraform/modules/x"}]}),
    }
    reviewed = review(
        tmp_path, plan(gone("module.x.aws_sns_topic.a", name="t"), new("module.x.aws_sns_topic.b", name="t")), files
    )
    assert patched(reviewed, *reviewed.certain(Remedy.MOVE)) == {
        "moved.tf": moved("module.x.aws_sns_topic.a", "module.x.aws_sns_topic.b")
    }


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (moved("aws_sns_topic.b", "aws_sns_topic.a"), "away again"),
        (moved("aws_sns_topic.z", "aws_sns_topic.b"), "already moves an object to"),
        (moved("aws_sns_topic.a", "aws_sns_topic.z"), "already moves aws_sns_topic.a"),
        ("removed {\n  from = aws_sns_topic.a\n}\n", "removes"),
        (topic("a"), "still in the source"),
    ],
)
def test_a_move_that_terraform_would_reject_is_refused_and_left_out_of_all(tmp_path, source, reason):
    reviewed = review(tmp_path, RENAME, topic("b") + source)
    assert reason in reviewed.offer(move("aws_sns_topic.a", "aws_sns_topic.b")).reason
    assert certain(reviewed) == set()


def test_a_move_that_is_written_in_json_adds_nothing(tmp_path):
    written = json.dumps({"moved": [{"from": "aws_sns_topic.a", "to": "aws_sns_topic.b"}]})
    reviewed = review(tmp_path, RENAME, {"main.tf": topic("b"), "moves.tf.json": written})
    assert patched(reviewed, *reviewed.certain(Remedy.MOVE)) == {}
    assert reviewed.offer(move("aws_sns_topic.a", "aws_sns_topic.b")).summary == "already moved"


@pytest.mark.parametrize(
    ("old", "to"),
    [("aws_sns_topic.b", "aws_sns_topic.a"), ("aws_sns_topic.a", "aws_sqs_queue.b"), ("a b", "c"), ("module.a", "")],
)
def test_wrong_addresses_are_refused(tmp_path, old, to):
    assert isinstance(review(tmp_path, RENAME, topic("b")).offer(move(old, to)), Refusal)


def test_a_key_stays_text(tmp_path):
    to = 'aws_sns_topic.a["$${x} \\"é\\".y"]'
    reviewed = review(tmp_path, plan(gone("aws_sns_topic.a[0]", name="t"), new(to, name="t")), topic("a"))
    assert patched(reviewed, *reviewed.certain(Remedy.MOVE)) == {"moved.tf": moved("aws_sns_topic.a[0]", to)}


def test_a_name_with_a_random_suffix_pairs_both_objects(tmp_path):
    rows = []
    for index, name in enumerate("xy"):
        rows += [
            gone(f"module.a[{index}].random_id.r", byte_length=1, hex=f"f{index}"),
            gone(f"module.a[{index}].aws_sns_topic.t", name=f"{name}-f{index}"),
            resource(f"module.{name}.random_id.r", None, {"byte_length": 1}, unknown={"hex": True}),
            resource(f"module.{name}.aws_sns_topic.t", None, {}, unknown={"name": True}),
        ]
    module = 'variable "n" {}\nresource "random_id" "r" {}\n'
    module += 'resource "aws_sns_topic" "t" {\n  name = "${var.n}-${random_id.r.hex}"\n}\n'
    calls = "".join(f'module "{name}" {{\n  source = "./m"\n  n = "{name}"\n}}\n' for name in "xy")
    reviewed = review(tmp_path, plan(*rows), {"main.tf": calls, "m/main.tf": module})
    assert certain(reviewed) == {("module.a[0]", "module.x"), ("module.a[1]", "module.y")}


@pytest.mark.parametrize(
    ("stored", "written", "is_paired"),
    [
        ("b/assets", "assets", True),
        ("assets", "b/assets", True),
        ("projects/p/buckets/assets", "assets", True),
        ("projects/p/buckets/assets", "projects/q/buckets/assets", False),
        ("team/assets", "assets", False),
    ],
)
def test_a_link_matches_without_the_prefix_that_the_provider_stores(tmp_path, stored, written, is_paired):
    kind = "google_storage_bucket_iam_member"
    document = plan(gone(f"{kind}.a", bucket=stored, role="r"), new(f"{kind}.b", bucket=written, role="r"))
    assert bool(certain(review(tmp_path, document, f'resource "{kind}" "b" {{\n}}\n'))) == is_paired


def renamed_key(tmp_path, kind, name='"shop-${each.key}"', olds=("logs",)):
    rows = [
        *(gone(f'{kind}.a["{key}"]', name=f"shop-{key}") for key in olds),
        new(f'{kind}.a["audit"]', name="shop-audit"),
    ]
    source = f'resource "{kind}" "a" {{\n  for_each = toset(["audit"])\n  name     = {name}\n}}\n'
    return review(tmp_path, plan(*rows), source), move(f'{kind}.a["logs"]', f'{kind}.a["audit"]')


def test_a_renamed_key_is_moved_and_keeps_a_name_that_cannot_change(tmp_path):
    reviewed, mark = renamed_key(tmp_path, "aws_dynamodb_table")
    assert ({reviewed.fix(row) for row in reviewed.changes}, certain(reviewed)) == ({mark}, set())
    assert "keeps its old name" in reviewed.offer(mark).warnings[0]
    assert '"shop-${lookup({ audit = "logs" }, each.key, each.key)}"' in patched(reviewed, mark)["main.tf"]


def test_a_renamed_key_takes_its_new_name_where_that_is_an_update(tmp_path):
    reviewed, mark = renamed_key(tmp_path, "postgresql_database")
    assert {reviewed.fix(row) for row in reviewed.changes} == {mark}
    assert list(patched(reviewed, mark)) == ["moved.tf"]


@pytest.mark.parametrize("options", [{"name": '"shop-audit"'}, {"olds": ("logs", "traces")}])
def test_a_renamed_key_is_only_a_choice_if_it_is_in_doubt_or_the_object_would_still_go(tmp_path, options):
    reviewed, mark = renamed_key(tmp_path, "aws_dynamodb_table", **options)
    assert {reviewed.fix(row) for row in reviewed.changes} == {None}
    assert (mark.address, mark.to) in choices(reviewed, mark.address)


def test_another_key_of_an_object_with_no_data_is_no_move(tmp_path):
    reviewed, mark = renamed_key(tmp_path, "aws_iam_user")
    assert choices(reviewed, mark.address) == []
