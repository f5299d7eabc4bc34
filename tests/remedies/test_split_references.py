"""What becomes of references to a resource that a split takes away."""

import pytest

from tests.builders import patched, plan, resource, review, split

TYPE = "google_compute_project_metadata"


def row(name):
    live, config = ({"id": name, "project": name[0], "metadata": one} for one in ({"a": "1", "f": "x"}, {"a": "1"}))
    return resource(f"{TYPE}.{name}", live, config, state=config)


def block(name, metadata='{ a = "1" }', head=""):
    return f'resource "{TYPE}" "{name}" {{\n{head}  metadata = {metadata}\n}}\n'


def output(code):
    return f'output "o" {{\n  value = {code}\n}}\n'


@pytest.mark.parametrize(
    ("head", "key", "old", "new", "definition"),
    [
        ("count = 1", "0", "[*].id", "id[*]", f"for index in range(1) :\n    {TYPE}_item.m_a[index].project\n"),
        ("for_each = var.x", '"k"', '["k"].metadata["a"]', 'metadata["k"]["a"]', 'parent_key => tomap({ a = "1" })'),
    ],
)
def test_a_repeated_parent_is_stood_in_for_by_a_local(tmp_path, head, key, old, new, definition):
    source = block("m", head=f"  {head}\n") + output(f"{TYPE}.m{old}")
    text = patched(review(tmp_path, plan(row(f"m[{key}]")), source), split(f"{TYPE}.m", "metadata"))["main.tf"]
    assert text.endswith(output(f"local.compute_project_metadata_m_{new}"))
    assert definition in text


def test_several_lines_are_not_written_into_a_string(tmp_path):
    source = block("m", '{\n    a = "1"\n  }') + output(f'"is ${{{TYPE}.m.metadata.a}}"')
    text = patched(review(tmp_path, plan(row("m")), source), split(f"{TYPE}.m", "metadata"))["main.tf"]
    assert text.endswith(output('"is ${local.compute_project_metadata_m_metadata.a}"'))


def test_a_value_that_comes_from_another_split_parent_is_rewritten_too(tmp_path):
    source = block("a") + block("b", f"{TYPE}.a.metadata") + output(f"{TYPE}.b.metadata")
    reviewed = review(tmp_path, plan(row("a"), row("b")), source)
    text = patched(reviewed, *(split(f"{TYPE}.{name}", "metadata") for name in "ab"))["main.tf"]
    assert f"{TYPE}.a.metadata" not in text


def test_a_project_that_may_be_null_is_read_from_a_new_resource(tmp_path):
    source = block("m", head="  project  = var.project\n") + output(f"{TYPE}.m.project")
    text = patched(review(tmp_path, plan(row("m")), source), split(f"{TYPE}.m", "metadata"))["main.tf"]
    assert text.endswith(output(f"{TYPE}_item.m_a.project"))


def test_a_trigger_cannot_be_given_a_value(tmp_path):
    user = (
        f'resource "terraform_data" "d" {{\n  lifecycle {{\n    replace_triggered_by = [{TYPE}.m.metadata]\n  }}\n}}\n'
    )
    refusal = review(tmp_path, plan(row("m")), block("m") + user).offer(split(f"{TYPE}.m", "metadata"))
    assert "do not provide" in refusal.reason
