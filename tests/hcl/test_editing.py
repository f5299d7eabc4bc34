"""What the editor writes, for each way that people lay out a block."""

from pathlib import Path

import pytest

from tfsift.errors import SourceError
from tfsift.hcl.edits import spliced, within, without
from tfsift.hcl.layout import tidy
from tfsift.hcl.lists import Item, add_to_list
from tfsift.hcl.locators import members
from tfsift.hcl.placing import without_item
from tfsift.hcl.source import SourceFile

NEW = "  lifecycle {\n    ignore_changes = [\n      # Why.\n      x,\n    ]\n  }\n"


def ignored(text, name="main.tf"):
    file = SourceFile(Path(name), text.encode())
    return spliced(
        file.data, [add_to_list(file.blocks[0], "lifecycle", "ignore_changes", [Item("x", "x", "Why.")])]
    ).decode()


def block(body):
    return f'resource "a" "b" {{\n{body}}}\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('resource "a" "b" {}\n', block(NEW)),
        ('resource "a" "b" { n = 1 }\n', block("  n = 1\n\n" + NEW)),
        (block("  n = 1\n\n"), block("  n = 1\n\n" + NEW)),
        (block("  n = a + b # stays\n  # and this\n"), block("  n = a + b # stays\n  # and this\n\n" + NEW)),
        (block("  s = <<EOT\n}\nlifecycle {}\nEOT\n"), block("  s = <<EOT\n}\nlifecycle {}\nEOT\n\n" + NEW)),
        (block("  /* lifecycle {\n  } */\n"), block("  /* lifecycle {\n  } */\n\n" + NEW)),
        (block("  lifecycle {}\n"), block(NEW)),
        (
            block("  lifecycle { prevent_destroy = true }\n"),
            block(NEW.replace("{\n", "{\n    prevent_destroy = true\n")),
        ),
        (
            block("  lifecycle {\n    create_before_destroy = true\n    ignore_changes        = [a]\n  }\n"),
            block("  lifecycle {\n    create_before_destroy = true\n    # x: Why.\n    ignore_changes = [a, x]\n  }\n"),
        ),
        (
            block("  lifecycle { ignore_changes = [] }\n"),
            block("  # x: Why.\n  lifecycle { ignore_changes = [x] }\n"),
        ),
        (
            block('  lifecycle {\n    ignore_changes = [\n      "a",  # one\n      bcde # a ]\n    ]\n  }\n'),
            block(
                '  lifecycle {\n    ignore_changes = [\n      "a",  # one\n      bcde, # a ]\n'
                "      # Why.\n      x,\n    ]\n  }\n"
            ),
        ),
        (
            block("\tn   = 1\n"),
            block("\tn   = 1\n\n\tlifecycle {\n\t\tignore_changes = [\n\t\t\t# Why.\n\t\t\tx,\n\t\t]\n\t}\n"),
        ),
    ],
)
def test_an_ignore_is_added_in_the_style_of_the_block(before, after):
    assert ignored(before) == after


def test_bom_crlf_other_alphabets_and_a_missing_final_newline_stay():
    before = '\ufeff# Größe 名前\r\nresource "a" "b" {\r\n  ñ = "é"\r\n}'
    assert ignored(before) == before[:-1] + "\r\n" + NEW.replace("\n", "\r\n") + "}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{}", '{"lifecycle": {"//": "Why.", "ignore_changes": ["x"]}}'),
        ('{"lifecycle": [{"ignore_changes": ["a"]}]}', '{"lifecycle": [{"ignore_changes": ["a", "x"]}]}'),
        ('[{"lifecycle": {"//": "mine"}}]', '[{"lifecycle": {"//": "mine", "ignore_changes": ["x"]}}]'),
    ],
)
def test_json_syntax(body, expected):
    whole = '{{"resource": {{"a": {{"b": {}}}}}}}'.format
    assert ignored(whole(body), "main.tf.json") == whole(expected)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (block("  n =\n"), 2),
        (block('  n = "open\n'), 2),
        (block("  lifecycle {\n    n = 1\n    n = 2\n  }\n"), 4),
        (block("  n = f(a,\n"), 3),
        (block("  half\n"), 3),
        (block("  s = <<EOT\n"), 2),
        (block("") + "resource {\n", 3),
        (block("") + "}\n", 3),
        ("word\n" + block(""), 1),
        (block("  n = " + "{a=" * 500 + "1" + "}" * 500 + "\n"), 2),
    ],
)
def test_a_broken_file_is_refused_with_its_line(text, line):
    with pytest.raises(SourceError, match=f"main.tf:{line}: "):
        ignored(text)


def test_removing_a_member_takes_its_comments_and_closes_the_gap():
    file = SourceFile(
        Path("a.tf"), block("  a    = 1\n  long = 2\n\n  # About r.\n  r {\n  }\n\n  r {\n  }\n").encode()
    )
    top = file.blocks[0]
    assert spliced(file.data, [without(top, [top.attributes["long"], *top.blocks()])]).decode() == block("  a = 1\n")


@pytest.mark.parametrize(
    ("items", "index", "left"),
    [
        ("[a, b, c]", 0, "[b, c]"),
        ("[a, b, c]", 2, "[a, b]"),
        ("[a]", 0, "[]"),
        ("[\n    a, # x\n    b,\n  ]", 0, "[\n    b,\n  ]"),
    ],
)
def test_removing_a_list_item(items, index, left):
    file = SourceFile(Path("a.tf"), block(f"  l = {items}\n").encode())
    listed = file.blocks[0].value("l")
    edit = within(file.blocks[0], without_item(file, listed, members(listed)[index]))
    assert spliced(file.data, [edit]).decode() == block(f"  l = {left}\n")


def test_tidy_indents_and_aligns_but_leaves_heredocs():
    messy = b"a {\nx = 1 # one\nlong = <<E\n   keep\nE\nm = merge([{\nk = 1\n}])\n}\n"
    assert tidy(messy) == b"a {\n  x    = 1 # one\n  long = <<E\n   keep\nE\n  m = merge([{\n    k = 1\n  }])\n}\n"
