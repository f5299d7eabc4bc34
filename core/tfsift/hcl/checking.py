"""Has python-hcl2 parse what a patch changes, as a second opinion on tfsift's own reader and editor."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tfsift.hcl.grammar import parse
from tfsift.hcl.mask import BadSyntaxError, mask
from tfsift.hcl.members import members_in
from tfsift.patterns import lazy

_HCL_ENDINGS = (".tf", ".tofu", ".tfvars", ".hcl")
# Valid HCL that the grammar lacks, with what it takes in its place: `!!a`, `- -1`, `a[ * ]`, `a. *` and `core::max`.
_RESPELLINGS = (
    (lazy(r"(?<![\w-])([!-])(?:\s*[!-])+(?!=)"), r"\1 "),
    (lazy(r"\[\s*\*\s*\]"), "[*]"),
    (lazy(r"\.\s+\*"), ".*"),
    (lazy(r"\bcore\s*::\s*"), ""),
)


def breaks_syntax(path: Path, old: bytes | None, new: bytes) -> bool:
    """Whether a top-level block or argument that is new or changed is not valid HCL, though it was before."""
    if not path.name.endswith(_HCL_ENDINGS):
        return False
    try:
        before = set(_members(old or b""))
    except BadSyntaxError:
        return False
    try:
        after = set(_members(new))
    except BadSyntaxError:
        return True
    return not all(map(_is_valid, after - before)) and all(map(_is_valid, before - after))


def _members(data: bytes) -> Iterator[str]:
    masked = mask(data)
    return (masked[start : value_start + len(value)] for start, _, value_start, value, _ in members_in(masked))


@lru_cache(maxsize=1024)
def _is_valid(masked: str) -> bool:
    for rare, usual in _RESPELLINGS:
        masked = rare.sub(usual, masked)
    try:
        parse(masked + "\n", 0)
    except BadSyntaxError:
        return False
    return True
