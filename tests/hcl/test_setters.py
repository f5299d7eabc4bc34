"""The general setters, against a model of what the file says."""

import copy
import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hcl.sources import KEYS
from tfsift import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.code import body, expression, key_text, literal
from tfsift.hcl.layout import tidy
from tfsift.hcl.locators import Locator, descend, locate, top_blocks
from tfsift.hcl.setters import Edit, edited
from tfsift.hcl.source import SourceFile
from tfsift.hcl.text import quote

HEADER = ("resource", "a", "b")
SCALARS = st.none() | st.booleans() | st.integers(0, 99) | st.just(Decimal("0.25")) | KEYS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))
NAMES = st.sampled_from(["a", "bb", "a_long_name"])


def said(node):
    match node:
        case e.Object():
            return {said(key): said(value) for key, value in node.entries}
        case e.List():
            return [said(item) for item in node.items]
        case e.Template(parts=(only,)):
            return said(only)
    return node.value


def read(name, data):
    if name.endswith(".tfvars.json"):
        return json.loads(data, parse_float=Decimal)
    (top,) = top_blocks(SourceFile(Path(name), data)).values()
    return {key: said(one.value) for key, one in top.attributes.items()}


def written(draw, value):
    """Native syntax in one of the layouts that people use."""
    if not isinstance(value, list | dict):
        return literal(value).native
    if isinstance(value, dict):
        items, ends = [f"{key_text(k)} = {written(draw, v)}" for k, v in value.items()], "{}"
    else:
        items, ends = [written(draw, one) for one in value], "[]"
    layouts = [("", ", ", ""), ("\n", ",\n", ",\n"), ("\n", ", # why\n", "\n"), ("", ",\n", ""), ("\n", ",\n\n", "\n")]
    first, between, last = draw(st.sampled_from(layouts))
    return ends[0] + first + between.join(items) + (last if items else "") + ends[1]


def paths(value, steps=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [(steps, value), *(found for step, one in inner for found in paths(one, (*steps, step)))]


@settings(max_examples=250)
@given(st.data(), st.sampled_from(["m.tf", "m.tf.json", "m.tfvars", "m.tfvars.json"]), st.booleans(), st.booleans())
def test_an_edit_does_what_it_says_and_nothing_else(data, name, crlf, bom):
    model = data.draw(st.dictionaries(NAMES, VALUES, min_size=1))
    if name.endswith(".json"):
        text = (
            literal(model).plain_json
            if "tfvars" in name
            else f'{{"resource": {{"a": {{"b": {literal(model).json}}}}}}}'
        )
        text = json.dumps(json.loads(text), indent=data.draw(st.sampled_from([None, 2])))
    else:
        text = "".join(f"{key} = {written(data.draw, value)}\n" for key, value in model.items())
        text = "# top\n\n" + (text if "tfvars" in name else f'resource "a" "b" {{\n{text}}}\n') + "\n# end\n"
        text = tidy(text.encode()).decode()
    old = ("\ufeff" * bom + (text.replace("\n", "\r\n") if crlf else text)).encode()
    steps, found = data.draw(st.sampled_from(paths(model)))
    expected, value = copy.deepcopy(model), data.draw(VALUES)
    action = data.draw(st.sampled_from(["set", "remove", "add"] if isinstance(found, list) else ["set", "remove"]))
    if isinstance(found, dict) and (not steps or data.draw(st.booleans())):
        action, steps = "set", (*steps, data.draw(KEYS if steps else NAMES))
    holder = expected
    for step in steps[:-1]:
        holder = holder[step]
    if action == "set":
        holder[steps[-1]] = value
    elif action == "add":
        holder[steps[-1]].append(value)
    else:
        del holder[steps[-1]]

    at = Locator(Path(name), () if "tfvars" in name else HEADER, steps)
    new = edited(SourceFile(Path(name), old), [Edit(action, at, None if action == "remove" else literal(value))])
    assert read(name, new) == expected
    assert new.startswith(b"\xef\xbb\xbf") == bom
    assert not re.search(rb"(?<!\r)\n" if b"\r\n" in old else rb"\r", new)
    if not name.endswith(".json"):
        assert b"# top" in new
        assert b"# end" in new
        if action == "add":
            assert new.count(b"# why") >= old.count(b"# why")


def after(text, *edits, name="m.tf", header=HEADER):
    made = [Edit(action, Locator(Path(name), header, steps), *code) for action, steps, *code in edits]
    file = SourceFile(Path(name), text.encode())
    assert edited(file, made) == edited(file, made[::-1])
    return edited(file, made).decode()


def block(inside):
    return f'resource "a" "b" {{\n{inside}}}\n'


RULES = "  name = 1 # why\n\n  rule {\n    port = 1\n  }\n\n  # second\n  rule {\n    port = 2\n  }\n"


@pytest.mark.parametrize(
    ("old", "edits", "new"),
    [
        (RULES, [("set", ("longer",), literal(2))], RULES.replace("name = 1 # why", "name   = 1 # why\n  longer = 2")),
        (RULES, [("remove", ("rule", 1))], "  name = 1 # why\n\n  rule {\n    port = 1\n  }\n"),
        (RULES, [("remove", ("rule",))], "  name = 1 # why\n"),
        (RULES, [("add", ("rule",), body({"port": 3}))], RULES + "\n  rule {\n    port = 3\n  }\n"),
        (
            RULES,
            [("remove", ("rule", 0)), ("set", ("rule", 1, "port"), expression("var.port"))],
            "  name = 1 # why\n\n  # second\n  rule {\n    port = var.port\n  }\n",
        ),
        ("", [("set", ("x", 0, "tags", "a b"), literal(1))], '  x {\n    tags = {\n      "a b" = 1\n    }\n  }\n'),
        ("  x { a = 1 }\n", [("set", ("x", 0, "bb"), literal(2))], "  x {\n    a  = 1\n    bb = 2\n  }\n"),
        (
            "",
            [("add", ("x",), body({"a": 1, "y": [{"b": 2}]}, {"y"}))],
            "  x {\n    a = 1\n\n    y {\n      b = 2\n    }\n  }\n",
        ),
        ("  t = merge(x, { a = 1 })\n", [("set", ("t", 1, "b"), literal(2))], "  t = merge(x, { a = 1, b = 2 })\n"),
        ("  l = [1, 2, 3]\n", [("remove", ("l", 0)), ("remove", ("l", 2))], "  l = [2]\n"),
        ("", [("add", ("l",), literal("b")), ("add", ("l",), literal("a"))], '  l = ["a", "b"]\n'),
        (
            "  l = [\n    <<E\nx\nE\n  ]\n",
            [("add", ("l",), literal(1))],
            "  l = [\n    <<E\nx\nE\n    ,\n    1,\n  ]\n",
        ),
    ],
)
def test_the_layout_is_that_of_fmt(old, edits, new):
    assert after(block(old), *edits) == block(new)


@pytest.mark.parametrize("rule", ['{"port": 1}', '[{"port": 1}]'])
def test_json_blocks_may_stand_alone_or_in_an_array(rule):
    text = f'{{"resource": {{"a": {{"b": {{"rule": {rule}}}}}}}}}'
    edits = ("set", ("rule", 0, "port"), literal("${x}")), ("add", ("rule",), body({"port": 2}))
    assert json.loads(after(text, *edits, name="m.tf.json"))["resource"]["a"]["b"] == {
        "rule": [{"port": "$${x}"}, {"port": 2}]
    }


@pytest.mark.parametrize(
    "edits",
    [
        [("set", ("t", "k"), literal(1))],
        [("remove", ("t", "k"))],
        [("add", ("t",), literal(1))],
        [("set", ("l", 4), literal(1))],
        [("set", ("l",), literal(1)), ("set", ("l",), literal(2))],
        [("remove", ("l",)), ("set", ("l", 0), literal(2))],
    ],
)
def test_what_cannot_be_done_is_refused(edits):
    with pytest.raises(RefusedError):
        after(block("  t = var.t\n  l = [1]\n"), *edits)


def test_an_expression_is_found_again_by_its_locator():
    text = f"locals {{\n  a = 1\n}}\nlocals {{\n  b = c ? jsonencode(({{ {quote('k.1')} = [0, 7] }})) : 0\n}}\n"
    file = SourceFile(Path("m.tf"), text.encode())
    steps = ("b", 1, 0, "k.1", 1)
    seven = descend(file.blocks[1], steps)[0][-1].node
    assert locate(file, seven) == Locator(file.path, ("locals",), steps, 1)
    assert edited(file, [Edit("set", locate(file, seven), literal(8))]).decode() == text.replace("7", "8")
