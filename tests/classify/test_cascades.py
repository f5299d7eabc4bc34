"""Unknown values traced to the change that starts them."""

import pytest

from tests.builders import foreign_tag, plan, resource, review
from tests.classify.sketches import block

ROOT = "aws_iam_access_key.join"
KEY = resource(ROOT, None, {"user": "a"}, state={"id": "1", "user": "a"}, unknown={"id": True})
NODE = resource(
    "aws_instance.this",
    {"id": "i", "user_data": "1"},
    {},
    unknown={"id": True, "user_data": True},
    replace=[["user_data"]],
)
READ = resource("data.example_text.a", None, {}, actions=["read"], action_reason="read_because_config_unknown")
KEY_BLOCK = block("aws_iam_access_key", name="join")
PASSES_ON = 'variable "in" {}\noutput "out" {\nvalue = var.in\n}\n'


def row_of(reviewed, address="aws_instance.this"):
    (row,) = (row for row in reviewed.changes if row.address == address)
    return row


@pytest.mark.parametrize(
    ("expression", "more", "others"),
    [
        (f"{ROOT}.id", "", []),
        ("local.b", f'locals {{\na = {ROOT}.id\nb = "${{""}}${{local.a}}"\n}}\n', []),
        (f'templatefile("a", {{ key = {ROOT}.id }})', "", []),
        (f'join(",", [for key in [{ROOT}.id] : upper(key)])', "", []),
        ("module.a.out", f'module "a" {{\nsource = "./a"\nin = {ROOT}.id\n}}\n', []),
        (
            'module.a["x"].out',
            f'module "a" {{\nsource = "./a"\nfor_each = {{ x = {ROOT}.id }}\nin = each.value\n}}\n',
            [],
        ),
        ("data.example_text.a.text", f'data "example_text" "a" {{\nkey = {ROOT}.id\n}}\n', [READ]),
    ],
)
def test_routes(tmp_path, expression, more, others):
    files = {"main.tf": KEY_BLOCK + more + block("aws_instance", f"user_data = {expression}"), "a/main.tf": PASSES_ON}
    row = row_of(review(tmp_path, plan(KEY, NODE, *others), files))
    assert (row.path, row.verdict, row.cause, row.caused_by, row.link) == ("user_data", "unsure", "cascade", ROOT, None)


def test_through_a_dynamic_block(tmp_path):
    body = f'dynamic "set" {{\nfor_each = [{ROOT}.id]\ncontent {{\nvalue = set.value\n}}\n}}'
    entry = resource("example_chart.this", {"set": [{"value": "1"}]}, {"set": [{}]}, unknown={"set": [{"value": True}]})
    reviewed = review(tmp_path, plan(KEY, entry), KEY_BLOCK + block("example_chart", body))
    assert row_of(reviewed, "example_chart.this").caused_by == ROOT


@pytest.mark.parametrize("expression", [f'"${{{ROOT}.user}}${{file("a")}}"', "local.loop"])
def test_a_known_attribute_or_a_cycle_is_no_cascade(tmp_path, expression):
    source = KEY_BLOCK + "locals {\nloop = local.loop\n}\n" + block("aws_instance", f"user_data = {expression}")
    row = row_of(review(tmp_path, plan(KEY, NODE), source))
    assert (row.cause, row.caused_by) == ("unknown-value", None)


def test_each_hop_names_the_start(tmp_path):
    source = KEY_BLOCK + block("aws_instance", f"user_data = {ROOT}.id")
    source += block("aws_eip", "instance = aws_instance.this.id") + 'output "id" {\nvalue = aws_instance.this.id\n}\n'
    address = resource("aws_eip.this", {"instance": "i"}, {}, unknown={"instance": True})
    outputs = {"id": {"actions": ["update"], "before": "i", "after_unknown": True}}
    reviewed = review(tmp_path, plan(KEY, NODE, address, output_changes=outputs), source)
    assert [row.caused_by for row in reviewed.changes] == [None, ROOT, ROOT, ROOT]
    assert {row.verdict for row in reviewed.changes} == {"unsure"}


@pytest.mark.parametrize(
    ("references", "depends_on", "root"),
    [([f"{ROOT}.id", ROOT], [], ROOT), (["local.a"], [ROOT], ROOT), (["local.a"], [], None)],
)
def test_without_source(tmp_path, references, depends_on, root):
    configured = {"address": "aws_instance.this", "expressions": {"user_data": {"references": references}}}
    stored = {"address": "aws_instance.this", "depends_on": depends_on}
    document = plan(
        KEY,
        NODE,
        configuration={"root_module": {"resources": [configured]}},
        prior_state={"values": {"root_module": {"resources": [stored]}}},
    )
    row = row_of(review(tmp_path, document))
    assert (row.verdict, row.caused_by) == ("unsure", root)


def test_a_read_that_a_modules_depends_on_holds_up(tmp_path):
    files = {
        "main.tf": KEY_BLOCK + f'module "a" {{\nsource = "./a"\ndepends_on = [{ROOT}]\n}}\n',
        "a/main.tf": 'data "aws_vpc" "a" {}\n',
    }
    read = resource(
        "module.a.data.aws_vpc.a", None, {}, actions=["read"], action_reason="read_because_dependency_pending"
    )
    row = row_of(review(tmp_path, plan(KEY, read), files), read["address"])
    assert (row.cause, row.caused_by) == ("deferred-read", ROOT)


def test_replace_triggered_by(tmp_path):
    source = KEY_BLOCK + block("aws_instance", f"lifecycle {{\nreplace_triggered_by = [{ROOT}]\n}}")
    entry = resource("aws_instance.this", {}, actions=["delete", "create"], action_reason="replace_by_triggers")
    row = row_of(review(tmp_path, plan(KEY, entry), source))
    assert (row.cause, row.caused_by, row.destroys) == ("triggered", ROOT, True)


def held_back(tmp_path, start, data_type="aws_iam_policy_document", action="s3:GetObject", **policy):
    """The verdicts of a bucket, of a document that waits for it, and of the policy made from that."""
    document = f"data.{data_type}.a"
    source = block("aws_s3_bucket") + block("aws_s3_bucket_policy", f"policy = {document}.json")
    source += (
        f'data "{data_type}" "a" {{\ndepends_on = [aws_s3_bucket.this]\nstatement {{\nactions = ["{action}"]\n}}\n}}\n'
    )
    read = resource(document, None, {}, actions=["read"], action_reason="read_because_dependency_pending")
    stored = {"policy": '{"Statement": [{"Effect": "Allow", "Action": "s3:GetObject"}]}'}
    follower = resource("aws_s3_bucket_policy.this", stored, {}, unknown={"policy": True}, **policy)
    return [row.verdict for row in review(tmp_path, plan(start, read, follower), source).changes]


TAGGED = foreign_tag("aws_s3_bucket.this")


def test_what_follows_from_a_real_change_is_real(tmp_path):
    edited = resource("aws_s3_bucket.this", {"force_destroy": False}, {"force_destroy": True})
    assert held_back(tmp_path, edited) == ["real", "real", "real"]


@pytest.mark.parametrize(
    ("differently", "verdict"),
    [
        ({}, "noise"),
        ({"action": "s3:*"}, "real"),
        ({"replace": [["policy"]]}, "unsure"),
        ({"data_type": "example_lookup"}, "unsure"),
        ({"state": {"policy": '{"Statement": [{"Action": "s3:GetObject", "Sid": ""}]}'}}, "unsure"),
    ],
)
def test_what_follows_only_from_noise_is_noise_if_it_keeps_its_value(tmp_path, differently, verdict):
    assert held_back(tmp_path, TAGGED, **differently)[::2] == ["noise", verdict]
