"""Adopt evaluates the bytes that a patch writes."""

from types import SimpleNamespace

from tfsift.hcl.code import literal
from tfsift.hcl.locators import Locator
from tfsift.hcl.setters import Edit
from tfsift.remedies.editor import edited_files
from tfsift.remedies.intents import ReplaceText


def test_edited_files_have_the_layout_of_a_patch(tmp_path):
    path, old = tmp_path / "main.tf", b"locals {\n  a = 1\n  b = { x = 1 }\n}\n"
    at = old.index(b"a = 1")
    intents = [
        ReplaceText(path, at, at + 1, "long"),
        Edit("set", Locator(path, ("locals",), ("b", "y", "z")), literal(2)),
    ]
    new = edited_files(SimpleNamespace(read={path: old}.get), intents)
    assert new == {path: b"locals {\n  long = 1\n  b    = { x = 1, y = { z = 2 } }\n}\n"}
