"""The index of what refers to each name in a module."""

from pathlib import Path

import pytest

from tfsift.configuration.references import ANY_FILE, Definition, ReferenceIndex
from tfsift.hcl.source import SourceFile


def index_of(text, name="main.tf"):
    return ReferenceIndex([SourceFile(Path(name), text.encode())])


@pytest.mark.parametrize("code", ["a_b.c.id", '"x-${a_b.c.id}"', "var.on ? 1 :a_b.c.id", "-a_b.c.id", "x[a_b.c.id]"])
def test_a_reference_is_found_with_its_place(code):
    text = f"locals {{\n  first = 1\n  second = {code}\n}}\n"
    index = index_of(text)
    assert [text[usage.reference.start : usage.reference.end] for usage in index.to("a_b", "c")] == ["a_b.c.id"]
    assert index.definitions_using(("a_b", "c")) == [Definition(("local", "second"))]


@pytest.mark.parametrize("code", ['"a_b.c.id"', "1 # a_b.c.id", "a_b.cd.id", "data.a_b.c.id"])
def test_text_and_other_names_are_no_references(code):
    assert not list(index_of(f"locals {{\n  x = {code}\n}}\n").to("a_b", "c"))


@pytest.mark.parametrize("text", ["https://example.com", "bucket/*", "#1", "<<EOT"])
def test_no_string_in_json_hides_a_later_reference(text):
    index = index_of(f'{{"locals": {{"x": "{text}", "y": "${{a_b.c.id}}"}}}}', "main.tf.json")
    assert [usage.reference.names for usage in index.to("a_b", "c")] == [("a_b", "c", "id")]


def test_blocks_that_name_addresses_count_on_request():
    index = index_of("moved {\n  from = a_b.old\n  to = a_b.c\n}\n")
    assert not list(index.to("a_b", "c"))
    assert [usage.block.type for usage in index.to("a_b", "c", in_any_block=True)] == ["moved"]


def test_definitions_include_other_spellings_and_leave_out_meta_arguments():
    index = index_of('resource "a_b" "c" {\n  x = var["size"]\n  y = file("f")\n  depends_on = [var.size]\n}\n')
    assert index.definitions_using(("var", "size")) == [Definition(("resource", "a_b", "c"), "x")]
    assert index.definitions_using(ANY_FILE) == [Definition(("resource", "a_b", "c"), "y")]
