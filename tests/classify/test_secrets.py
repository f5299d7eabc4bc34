"""No secret reaches a report, a patch, an error, a stored file or a row's details."""

import base64
import contextlib
import io
import json
from urllib.parse import quote_plus
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import foreign_tag, plan, project, resource
from tests.classify.sketches import block
from tfsift.overview.entry_lines import value_lines
from tfsift.overview.source_text import source_of
from tfsift_tui.cli import main

# Whatever is done to the characters between them, a leak shows one of these.
HEAD, TAIL = "Zq7x", "k9Wv"
SECRETS = st.text("ab \"\\<&'é/$:%", max_size=6).map(lambda middle: HEAD + middle + TAIL)

COPIES = {
    "whole": lambda secret: secret,
    "script": lambda secret: f"#!/bin/sh\njoin {secret}\n",
    "json": lambda secret: json.dumps({"a": secret}),
    "json in json": lambda secret: json.dumps({"a": json.dumps({"b": secret}, ensure_ascii=False)}, ensure_ascii=False),
    "yaml": lambda secret: "a: '{}'\n".format(secret.replace("'", "''")),
    "xml": lambda secret: f"<c>{escape(secret)}</c>",
    "url": lambda secret: f"db://host/?p={quote_plus(secret)}",
    "base64": lambda secret: base64.b64encode(f"join {secret}".encode()).decode(),
    "member": lambda secret: [{"a": secret}],
    "key": lambda secret: {secret: "a"},
}


def _stored(secret):
    stored = {"address": "example_key.a", "values": {"a": secret}, "sensitive_values": {"a": True}}
    return {"prior_state": {"values": {"root_module": {"resources": [stored]}}}}


# How the plan says that a value is secret.
MARKS = {
    "drift": lambda secret: plan(resource("example_key.a", {"a": ""}, state={"a": secret}, sensitive={"a": True})),
    "mask": lambda secret: plan(resource("example_key.a", {"a": [""]}, {"a": [secret]}, sensitive={"a": [True]})),
    "output": lambda secret: {
        "output_changes": {"a": {"actions": ["create"], "after": secret, "after_sensitive": True}}
    },
    "state": _stored,
    "variable": lambda secret: {
        "variables": {"a": {"value": secret}},
        "configuration": {"root_module": {"variables": {"a": {"sensitive": True}}}},
    },
    "provider": lambda secret: {
        "configuration": {"provider_config": {"aws": {"expressions": {"secret_key": {"constant_value": secret}}}}}
    },
}


def run(*arguments):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
        main([str(argument) for argument in arguments])
    return stream.buffer.getvalue().decode()


def everything_shown(folder, document, source):
    opened, plan_file = project(folder, document, source)
    place = (plan_file, "-C", opened.root)
    shown = [run("check", *place, "--format", name) for name in ("text", "json", "markdown")]
    assert all("example_thing" in report for report in shown)
    shown += [run("patch", *place, "--suggested"), run("patch", *place, "--split", "example_thing.this", "copy")]
    reviewed = opened.review(plan_file)
    for row in reviewed.changes:
        shown.append(repr((value_lines(reviewed, [row], unfolded=True), source_of(reviewed, row))))
    return "\n".join([*shown, *(file.read_text() for file in opened.root.glob(".tfsift/*") if file.is_file())])


@pytest.mark.parametrize("copy", COPIES)
@settings(max_examples=8)
@given(SECRETS, st.sampled_from(list(MARKS)), st.sampled_from(["update", "drift", "create", "delete"]))
def test_a_copy_that_the_masks_miss(tmp_path_factory, copy, secret, mark, action):
    value, other = {"copy": COPIES[copy](secret)}, {"copy": COPIES[copy]("plain")}
    sides = {"update": (other, value), "drift": (value, other), "create": (None, value), "delete": (value, None)}
    holder = resource("example_thing.this", *sides[action], **({"state": other} if action == "drift" else {}))
    document = plan(holder, foreign_tag("aws_vpc.this"))
    for key, more in MARKS[mark](secret).items():
        document[key] = document.get(key, []) + more if isinstance(more, list) else more
    source = block("example_thing") + block("example_key", name="a") + block("aws_vpc", f"a = {json.dumps(secret)}")
    shown = everything_shown(tmp_path_factory.mktemp("secret"), document, source)
    assert HEAD not in shown
    assert TAIL not in shown
    assert copy != "base64" or value["copy"] not in shown


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("admin_password", "%s"),
        ("script", "#!/bin/sh\nexport API_KEY=%s\n"),
        ("settings", '{"db": {"password": "%s"}}'),
        ("containers", '[{"environment": [{"name": "DB_PASSWORD", "value": "%s"}]}]'),
        ("manifest", "env:\n- name: DB_PASSWORD\n  value: %s\n"),
        ("url", "postgres://app:%s@db/app"),
    ],
)
def test_a_secret_that_only_its_name_gives_away(tmp_path, name, text):
    document = plan(resource("example_thing.this", {name: text % f"{HEAD}-old"}, {name: text % f"{HEAD}-new"}))
    assert HEAD not in everything_shown(tmp_path, document, block("example_thing"))


def test_a_secret_as_a_tag_or_instance_key(tmp_path):
    secret = HEAD + TAIL
    document = plan(foreign_tag(f'example_thing.this["{secret}"]', secret), **MARKS["variable"](secret))
    assert HEAD not in everything_shown(tmp_path, document, block("example_thing", "for_each = var.keys"))


def test_an_unmarked_password_in_the_source(tmp_path):
    document = plan(resource("example_thing.this", {"size": 1}, {"size": 2}))
    shown = everything_shown(tmp_path, document, block("example_thing", f'password = "{HEAD}"\ntoken = "${{var.a}}"'))
    assert HEAD not in shown
    assert "${var.a}" in shown
