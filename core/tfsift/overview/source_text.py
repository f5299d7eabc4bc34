"""A row's block, module and key, and the lines of an edit, ready to show."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from tfsift.classify.change import Change, SourceEdit
from tfsift.overview.diff_lines import Line, Role
from tfsift.overview.diff_tree import ADDED, REMOVED, SAME
from tfsift.plan.addresses import format_key, parse_address
from tfsift.review.review import Review
from tfsift.secrets.credentials import is_secret_name

_MOST_COMPARED, _MOST_SHOWN = 2_000, 20


class BlockSource(NamedTuple):
    path: Path
    place: str
    """The file and line, from the top of the repository, as a row's `set_at` is."""
    line: int
    text: str


def module_of(change: Change) -> str:
    """The address of the row's module instance; empty in the root module."""
    parsed = parse_address(change.address) if change.address.startswith("module.") else None
    return ".".join(f"module.{name}{format_key(key)}" for name, key in parsed.module) if parsed else ""


def map_key_of(change: Change) -> str | None:
    """The key that a prefix would have to start, for a row that is an entry of a map."""
    return change.keys[0] if change.keys else change.difference.key if change.difference else None


def source_of(review: Review, change: Change) -> BlockSource | None:
    context = review.context
    declared = context.declared(change.address)
    if declared is None:
        return None
    block = declared.declaration.block
    text = context.secrets.scrub_source(block.text.replace("\r\n", "\n"))
    path, line = context.configuration.written_at(block.file, block.start)
    top, is_fetched = context.configuration.repository, path.is_relative_to(context.configuration.fetched)
    is_own = path.is_relative_to(top) and not is_fetched
    place = f"{path.relative_to(top).as_posix()}:{line}" if is_own else context.configuration.place(block)
    return BlockSource(path, place, line, text)


def may_quote(edit: SourceEdit, rows: Sequence[Change]) -> bool:
    """An earlier revision may hold a secret that the plan no longer has, and that masking would not know."""
    if any(map(is_secret_name, (*edit.header[1:], *edit.names))):
        return False
    return not any(row.guard == "secret" or (row.difference and row.difference.sensitive) for row in rows)


def changed_lines(review: Review, edit: SourceEdit | None, rows: Sequence[Change]) -> list[Line]:
    """The lines that an edit removes and adds, masked."""
    if edit is None or edit.old is edit.new or not may_quote(edit, rows):
        return []
    texts = ("\n".join(part.lines[:_MOST_COMPARED]) if part else "" for part in (edit.old, edit.new))
    old, new = (
        [" ".join(line.split()) for line in review.context.secrets.scrub_source(text).splitlines()] for text in texts
    )
    lines = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            lines += [Line(REMOVED, 0, review.scrub(text), Role.REMOVED) for text in old[old_start:old_end] if text]
            lines += [Line(ADDED, 0, review.scrub(text), Role.ADDED) for text in new[new_start:new_end] if text]
    if lines[_MOST_SHOWN + 1 :]:
        lines[_MOST_SHOWN:] = [Line(SAME, 0, f"({len(lines) - _MOST_SHOWN} more lines)", Role.FOLD)]
    return lines
