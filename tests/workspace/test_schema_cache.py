"""The project's own provider schemas, from a stand-in for the binary."""

import json
import sys

import pytest

from tests.builders import plan, project, resource, write_files
from tfsift import Project

SCHEMA = {"acme_pool": {"block": {"attributes": {"zones": {"type": ["set", "string"], "optional": True}}}}}
BINARY = f"""\
#!{sys.executable}
import sys
print(*sys.argv[1:], file=open("../calls", "a"))
print({json.dumps({"provider_schemas": {"example.com/acme/acme": {"resource_schemas": SCHEMA}}})!r})
"""


def lock(version):
    return f'provider "example.com/acme/acme" {{\n  version = "{version}"\n}}\n'


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TFSIFT_BINARY", str(tmp_path / "binary"))
    files = {"main.tf": 'resource "acme_pool" "p" {\n  zones = ["a", "b"]\n}\n', "../binary": BINARY, "../calls": ""}
    files |= {".terraform.lock.hcl": lock("1.0.0"), ".terraform/providers/plugin": ""}
    opened, _ = project(tmp_path, plan(resource("acme_pool.p", {"zones": ["b", "a"]}, {"zones": ["a", "b"]})), files)
    (tmp_path / "binary").chmod(0o755)
    return opened.root


def cause(root):
    return Project(root).review(root / "../plan.json").changes[0].cause


def test_the_schema_is_fetched_once_for_each_lock_file(root):
    assert cause(root) == cause(root) == "equivalent"
    assert (root / "../calls").read_text() == "providers schema -json\n"
    write_files(root, {".terraform.lock.hcl": lock("2.0.0")})
    cause(root)
    assert (root / "../calls").read_text().count("\n") == 2


def test_the_first_review_need_not_wait_for_it(root):
    opened = Project(root)
    first = opened.review(root / "../plan.json", wait_for_schemas=False)
    assert (first.changes[0].cause, (root / "../calls").read_text()) == ("reordered", "")
    assert "No schema for parts of acme_pool" in " ".join(first.notices)
    assert opened.fetch_schemas()
    assert opened.reload(first).changes[0].cause == "equivalent"


def test_a_binary_that_fails_leaves_a_careful_review(root):
    write_files(root, {"../binary": "#!/bin/sh\nexit 1\n"})
    assert cause(root) == "reordered"
