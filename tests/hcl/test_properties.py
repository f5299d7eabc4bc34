"""Invariants of the editor and of the parsers."""

import contextlib
import re
import subprocess
from pathlib import Path

import hcl2
import msgspec
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from tests.builders import foreign_tag, here, plan, project
from tests.hcl import sources
from tfsift import TfsiftError
from tfsift.configuration.declarations import Declaration
from tfsift.hcl.mask import BadSyntaxError, code_view, hidden_spans, mask
from tfsift.hcl.native import parse_expression, read_by_grammar
from tfsift.hcl.quick_reader import read_quickly
from tfsift.hcl.source import SourceFile
from tfsift.hcl.text import comment, quote
from tfsift.hcl.top_level import blocks_in, plain_blocks
from tfsift.patch.unified import unified
from tfsift.plan.addresses import Address, ModuleStep, block_address, parse_address
from tfsift.values.paths import Key, format_path, parse_path

SYNTAX = st.lists(
    st.sampled_from([*'{}[]()"\\\n=,.# ', "${", "%{", "$$", "<<E\n", "E\n", "/*", "*/", "a", "é", "1", "\r\n", "x {"])
).map("".join)
NAMES = st.from_regex(r"[a-z_][a-z0-9_-]{0,5}", fullmatch=True)


def ignores(data):
    return [[entry.steps for entry in Declaration([block]).ignores] for block in SourceFile(Path("m.tf"), data).blocks]


def is_subsequence(short, long):
    rest = iter(long)
    return all(byte in rest for byte in short)


@settings(max_examples=80)
@given(sources.files(), st.lists(sources.KEYS, min_size=2, max_size=2, unique=True))
def test_an_edit_keeps_all_else_ignores_order_and_is_made_once(tmp_path_factory, data, keys):
    first, second = (foreign_tag("aws_vpc.b", key) for key in keys)
    for side, other in ((first["change"], second["change"]), (first["drift"]["change"], second["drift"]["change"])):
        for name in ("before", "after"):
            side[name] = {"tags": side[name]["tags"] | other[name]["tags"]}
    opened, plan_file = project(tmp_path_factory.mktemp("p"), plan(first), {"main.tf": data})
    review = opened.review(plan_file)
    assume(all(review.scrub(key) == key for key in keys))  # a key that looks like a secret is refused
    marks = [here("aws_vpc.b", format_path(("tags", Key(key)))) for key in keys]

    (file,) = review.patch(marks).files
    block = SourceFile(file.path, data).blocks[1]
    assert file.new.startswith(data[: block.start])
    assert file.new.endswith(data[block.end :])
    assert is_subsequence(data.replace(b" ", b""), file.new)
    assert not re.search(rb"(?<!\r)\n" if b"\r\n" in data else rb"\r", file.new)
    old, new = ignores(data), ignores(file.new)
    assert (new[0], new[2]) == (old[0], old[2])
    assert sorted(new[1]) == sorted([*old[1], *(("tags", key) for key in keys)])
    assert review.patch(reversed(marks)).files[0].new == file.new

    opened.write(review, review.patch(marks))
    assert opened.reload(review).patch(marks).files == ()
    opened.undo()
    assert file.path.read_bytes() == data


@given(sources.KEYS)
@example("$${")
@example('"]} resource "x" "y" {')
def test_no_text_becomes_code(text):
    literal = quote(text)
    assert parse_expression(literal.encode()).value == text
    assert code_view(literal.encode()).strip() == ""
    assert list(hcl2.loads(f"{comment(text)}\nx = 1\n").keys() - {"__comments__"}) == ["x"]


@given(NAMES, st.lists(NAMES | st.integers(0, 99) | sources.KEYS.map(Key), max_size=4))
def test_paths_round_trip(first, rest):
    parsed = parse_path(format_path((first, *rest)))
    assert [(type(step), step) for step in parsed] == [(type(step), step) for step in (first, *rest)]


_KEY = st.none() | st.integers(0, 99) | sources.KEYS


@given(st.lists(st.builds(ModuleStep, NAMES, _KEY), max_size=2), st.sampled_from(["resource", "data"]), NAMES, _KEY)
def test_addresses_round_trip(modules, mode, name, key):
    address = Address(tuple(modules), mode, "aws_vpc", name, key)
    assert parse_address(str(address)) == address
    bare = address._replace(module=tuple(step._replace(key=None) for step in modules), key=None)
    assert block_address(str(address)) == str(bare)


@given(SYNTAX)
def test_any_text_is_read_or_refused_cleanly(text):
    data = f'resource "a" "b" {{\n x = {text}\n}}\n'.encode()
    with contextlib.suppress(BadSyntaxError):
        assert len(mask(data)) == len(code_view(data)) == len(data)
    with contextlib.suppress(TfsiftError):
        for block in SourceFile(Path("m.tf"), data).blocks:
            assert all(0 <= one.value.start < one.value.end <= len(data) for one in block.attributes.values())
    with contextlib.suppress(TfsiftError):
        assert parse_path(text)


_LINES = st.lists(
    st.sampled_from([b"a\n", b"d\n", b"e\n", b"b\r\n", b"\n", b"}\n", b"secret\n", b"c"]), max_size=14
).map(b"".join)


@settings(max_examples=60)
@given(st.none() | _LINES, _LINES | st.just(b"\0\xff" * 70), st.sampled_from(["m.tf", 'a b/é ".tf']))
@example(b"secret\n", b"secret\na\n", "m.tf")
def test_git_applies_every_diff(tmp_path_factory, old, new, name):
    folder = tmp_path_factory.mktemp("g")
    if old is not None:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(old)
    if old != new:
        diff = unified(name, old, new, False, lambda data: data.replace(b"secret", b"MASKED")).text
        diff = diff.replace(b"MASKED", b"secret")
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, cwd=folder, check=True)
    assert (folder / name).read_bytes() == new


def shape(value):
    if isinstance(value, msgspec.Struct):
        return type(value).__name__, shape(msgspec.structs.astuple(value))
    return tuple(map(shape, value)) if isinstance(value, tuple) else value


def collections_of(inner):
    keys, ends = (
        st.sampled_from(["k", "true", '"a b"', '"${k}"', "é-1"]),
        st.sampled_from([", ", "\n", " # c\r\n", ",\n"]),
    )
    entries = st.tuples(keys, st.sampled_from([" = ", ":"]), inner, ends).map("".join)
    return st.lists(entries, max_size=3).map(lambda some: "{\n" + "".join(some) + "}") | st.lists(
        inner, max_size=3
    ).map(lambda some: "[" + " ,\n".join(some) + "]")


_FORMS = (
    "(@)", "(\n@\n)", "!(@)", "-(@)", "@ + @", "@ * @ - @", "@ == @ || @ && @", "@ < @", "@ ? @ : @", "f(@, @)",
    "f(\n@ ...)", "provider::p::f(@,)", "(@).a[@].0", "a[*].b[@]", "a.*.b[@]", "[for x in @ : @ if @]",
    "{\nfor k, v in @ :\n@ => @ ... }", "{ (@) = @ }",
)  # fmt: skip


@st.composite
def forms_of(draw, inner):
    first, *rest = draw(st.sampled_from(_FORMS)).split("@")
    return first + "".join(draw(inner) + piece for piece in rest)


_EXPRESSIONS = st.recursive(
    st.sampled_from(["1", "2.5e3", "null", "var.a", '"x"', '"${a}-b"', "f()"]),
    lambda inner: collections_of(inner) | forms_of(inner),
    max_leaves=8,
)


@settings(max_examples=60)
@given(_EXPRESSIONS)
def test_the_quick_reader_reads_as_the_grammar_does(text):
    data = text.encode()
    assert shape(read_quickly(data, mask(data), 0, parse_expression)) == shape(read_by_grammar(data, mask(data), 0))


@settings(max_examples=60)
@given(_EXPRESSIONS, st.integers(0, 200), st.integers(1, 3))
def test_what_the_quick_reader_takes_of_a_damaged_expression_is_valid(text, start, length):
    start %= len(text)
    data = (text[:start] + text[start + length :]).strip().encode()
    try:
        masked = mask(data)
    except BadSyntaxError:
        return
    if read_quickly(data, masked, 0, parse_expression):
        assert read_by_grammar(data, masked, 0)


@pytest.mark.parametrize("text", ["[a b]", "{ a == b }", "[a", "{ a = 1 b = 2 }", "{ a = 1 +\n2 }", "a.", "f(a..., b)"])
def test_what_is_not_valid_is_left_to_the_grammar(text):
    assert read_quickly(text.encode(), text, 0, parse_expression) is None


@pytest.mark.parametrize("text", ["!!a", "a[ * ]", "core::max()", "- -1"])
def test_valid_syntax_that_the_grammar_lacks(text):
    (block,) = SourceFile(Path("m.tf"), f'resource "a" "b" {{\n  x = {text}\n}}\n'.encode()).blocks
    block.parse()
    assert type(block.value("x")).__name__ != "Expression"


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*'"""{}\\\n#/<$% a', "${", "%{", "$${", '"a"', "<<E\n", "\nE\n", "/*", "*/"])).map(
        "".join
    )
)
def test_the_mask_blanks_just_the_strings_and_comments(text):
    data, expected = text.encode(), list(text)
    with contextlib.suppress(BadSyntaxError):
        for start, end in hidden_spans(data):
            expected[start:end] = f'"{"_" * (end - start - 2)}"' if text[start] in '"<' else " " * (end - start)
        assert mask(data) == "".join(expected)


_IN_A_BLOCK = (*'""{}\\\n#/<$% a', "${", "%{", "$${", '"a"', '"${f("}")}"', "<<E\n", "\nE\n", "/*", "*/", '}\nb "c" {')


@settings(max_examples=1000)
@given(st.sampled_from(["", "# {\n", "/* { */ "]), st.lists(st.sampled_from(_IN_A_BLOCK), max_size=7).map("".join))
def test_the_plain_blocks_are_those_that_masking_finds(before, inside):
    data = f'{before}a "b" {{{inside}}}\n'.encode()
    if (found := plain_blocks(data)) is not None:
        assert found == list(blocks_in(data, mask(data)))
