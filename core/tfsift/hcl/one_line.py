"""What goes into a collection that stands on one line stays on that line, so that `fmt` has nothing to move."""

import re
from collections.abc import Iterator, Sequence

from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.locators import descend, members, top_blocks, ungrouped
from tfsift.hcl.setters import Edit, edited
from tfsift.hcl.source import SourceFile


def _joined(code: str) -> str:
    """New code has no heredoc and no comment, so each of its line breaks is layout."""
    code = re.sub(r"(?<=\[)\n|,\n(?=\])", "", code)
    return re.sub(r"(?<=[{,])\n|\n(?=\})", " ", code).replace("\n", ", ")


def _in_one_line(file: SourceFile, edits: Sequence[Edit]) -> Iterator[tuple[Edit, int]]:
    """The edits that write there, each with how many of its steps exist."""
    tops = top_blocks(file)
    for edit in edits:
        top = tops.get((edit.at.header, edit.at.nth))
        if top and edit.code and not edit.code.is_block:
            way, missing = descend(top, edit.at.steps)
            holders = (ungrouped(one.node) for one in (way if missing or edit.action == "add" else way[:-1]))
            if any(isinstance(one, e.Object | e.List) and members(one) and "\n" not in one.text for one in holders):
                yield edit, len(edit.at.steps) - len(missing)


def edited_in_line(file: SourceFile, edits: Sequence[Edit]) -> bytes:
    """The objects on the way are made first, and empty, as a setter would give each of them lines of its own."""
    inline = {} if file.is_json else dict(_in_one_line(file, edits))
    by_depth: dict[int, set[Edit]] = {}
    for edit, present in inline.items():
        for depth in range(present + 1, len(edit.at.steps)):
            at = edit.at._replace(steps=edit.at.steps[:depth])
            by_depth.setdefault(depth, set()).add(Edit("set", at, literal({})))
    for _, empties in sorted(by_depth.items()):
        file = SourceFile(file.path, edited(file, empties))
    joined = {one: one._replace(code=one.code._replace(native=_joined(one.code.native))) for one in inline if one.code}
    return edited(file, (joined.get(one, one) for one in edits))
