"""An ignored value must not flow into what refers to it."""

import pytest

from tests.builders import foreign_tag, globally, here, patched, plan, resource, review

TAG = 'tags["Backup"]'
OWN = {"Name": "a"}


def vpc(body='  tags = { Name = "a" }\n'):
    return f'resource "aws_vpc" "a" {{\n{body}}}\n'


def output(code):
    return f'output "o" {{\n  value = {code}\n}}\n'


def ignored(tmp_path, source, address="aws_vpc.a", own=OWN):
    return review(tmp_path, plan(foreign_tag(address, own=own)), source), here(address, TAG)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("aws_vpc.a.tags", 'tomap({ Name = "a" })'),
        ("merge(aws_vpc.a.tags, var.t)", 'merge(tomap({ Name = "a" }), var.t)'),
        ("aws_vpc.a.tags[var.k]", 'tomap({ Name = "a" })[var.k]'),
        *((code, code) for code in ("aws_vpc.a.id", 'aws_vpc.a.tags["Name"]', "aws_vpc.a.tags.Name", "aws_vpc.a")),
    ],
)
def test_only_a_reference_that_would_change_is_rewritten(tmp_path, old, new):
    assert patched(*ignored(tmp_path, vpc() + output(old)))["main.tf"].endswith(output(new))


def test_an_unset_map_is_the_planned_one(tmp_path):
    reviewed, mark = ignored(tmp_path, vpc("") + output("aws_vpc.a.tags"), own={})
    assert patched(reviewed, mark)["main.tf"].endswith(output("tomap({})"))


def test_a_repeated_block_is_stood_in_for_by_a_local(tmp_path):
    source = vpc("  for_each = var.m\n  tags     = { Name = each.key }\n") + output('aws_vpc.a["a"].tags')
    text = patched(*ignored(tmp_path, source, 'aws_vpc.a["a"]'))["main.tf"]
    assert output('local.vpc_a_tags_configured["a"]') in text
    assert "parent_key => tomap({ Name = parent_key })" in text


@pytest.mark.parametrize(
    "reader",
    [
        output("[for v in [aws_vpc.a] : v.tags]"),
        "locals {\n  vpc = aws_vpc.a\n}\n" + output("local.vpc.tags"),
    ],
)
def test_a_reader_that_cannot_be_rewritten_is_refused(tmp_path, reader):
    reviewed, mark = ignored(tmp_path, vpc() + reader)
    assert "would read the live" in reviewed.offer(mark).reason


def test_a_scalar_in_the_second_block(tmp_path):
    def values(image):
        return {"spec": [{"container": [{"image": "a"}, {"image": image}]}]}

    blocks = "".join(f'    container {{\n      image = "{image}"\n    }}\n' for image in "ab")
    source = f'resource "kubernetes_pod_v1" "p" {{\n  spec {{\n{blocks}  }}\n}}\n'
    first, second = (f"kubernetes_pod_v1.p.spec[0].container[{index}].image" for index in "01")
    row = resource("kubernetes_pod_v1.p", values("live"), values("b"), state=values("b"))
    reviewed = review(tmp_path, plan(row), source + output(f"[{first}, {second}]"))
    text = patched(reviewed, here("kubernetes_pod_v1.p", "spec[0].container[1].image"))["main.tf"]
    assert text.endswith(output(f'[{first}, "b"]'))


def test_a_value_that_moves_on_every_plan_is_meant_to_flow(tmp_path):
    row = resource("aws_vpc.a", {"tags": {"At": "then"}}, {"tags": {}}, unknown={"tags": {"At": True}})
    reviewed = review(tmp_path, plan(row), vpc("  tags = { At = timestamp() }\n") + output("aws_vpc.a.tags"))
    assert patched(reviewed, here("aws_vpc.a", 'tags["At"]'))["main.tf"].endswith(output("aws_vpc.a.tags"))


def test_a_global_ignore_also_guards_the_readers_of_quiet_blocks(tmp_path):
    noisy = resource("google_storage_bucket.a", {"labels": {"f": "x"}}, {"labels": {}}, state={"labels": {}})
    quiet = resource("google_storage_bucket.b", {"labels": {"k": "v"}})
    source = 'resource "google_storage_bucket" "a" {\n}\nresource "google_storage_bucket" "b" {\n  labels = var.l\n}\n'
    reviewed = review(tmp_path, plan(noisy, quiet), source + output("google_storage_bucket.b.labels"))
    assert patched(reviewed, globally("google_storage_bucket.a", 'labels["f"]'))["main.tf"].endswith(
        output("tomap(var.l)")
    )
