"""python-hcl2 checks what a write would leave."""

from pathlib import Path

import pytest

from tfsift import Project, TfsiftError
from tfsift.hcl.checking import breaks_syntax
from tfsift.patch.patch import FileChange

BLOCK = 'resource "a" "b" {\n  x = %s\n}\n'
GOOD = BLOCK % 1


@pytest.mark.parametrize("value", ["[a b]", "{ a = 1 b }", "1 +", '"open', "[1", "1\n  y"])
def test_a_broken_edit_is_found(value):
    assert breaks_syntax(Path("main.tf"), GOOD.encode(), (BLOCK % value).encode())
    assert breaks_syntax(Path("a.tfvars"), None, f"x = {value}\n".encode())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("main.tf", GOOD, BLOCK % "[1, 2]"),
        ("main.tf", BLOCK % "[a b]" + GOOD, BLOCK % "[a b]" + BLOCK % 2),
        ("main.tf", BLOCK % "[a b]", BLOCK % "[a b, c]"),
        ("main.tf.json", "{}", '{"a": 1}'),
    ],
)
def test_only_what_the_patch_breaks_counts(name, old, new):
    assert not breaks_syntax(Path(name), old.encode(), new.encode())


def test_nothing_is_written_if_one_file_would_break(tmp_path):
    changes = []
    for name, value in (("a.tf", 2), ("b.tf", "[a b]")):
        (tmp_path / name).write_text(GOOD)
        changes.append(FileChange(tmp_path / name, name, GOOD.encode(), (BLOCK % value).encode()))
    with pytest.raises(TfsiftError, match=r"b\.tf as invalid HCL"):
        Project(tmp_path).writer().write(changes)
    assert {path.read_text() for path in tmp_path.glob("*.tf")} == {GOOD}
