"""Gives a file's new bytes for replaced ranges and for edits at locators. Adopt checks what the patch then writes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.configuration.modules import is_source_name
from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.edits import Splice, encoded, spliced
from tfsift.hcl.layout import realigned
from tfsift.hcl.locators import Locator, descend, is_one_body, members, top_blocks, ungrouped
from tfsift.hcl.mask import BOM
from tfsift.hcl.placing import laid_out
from tfsift.hcl.setters import Edit, edited
from tfsift.hcl.source import SourceFile
from tfsift.remedies.intents import AddingWrap, Extend, Intent, InWrap, ReplaceText, Seed, Wrap

_source_file = lru_cache(maxsize=8)(SourceFile)
"""Adopt tries many edits on one file, which is parsed once for all of them."""


def edited_files(files: Files, intents: Iterable[Intent]) -> dict[Path, bytes]:
    """The files that the ranges and edits among `intents` change, with their new bytes."""
    unique = list(dict.fromkeys(intents))
    changed = {}
    for path, ranges in ranges_by_file(ranges_of(unique)).items():
        changed[path] = with_ranges(SourceFile(path, files.read(path) or b""), ranges)
    for path, edits in edits_by_file(intent for intent in unique if isinstance(intent, Edit)).items():
        data = changed[path] if path in changed else files.read(path)
        changed[path] = with_edits(_source_file(path, data or b""), edits)
    return changed


def ranges_of(intents: Iterable[Intent]) -> list[ReplaceText]:
    """The replaced ranges. The members that several marks add at one range go into one collection."""
    ranges = []
    new_members: dict[Extend, set[str]] = defaultdict(set)
    for intent in intents:
        if isinstance(intent, ReplaceText):
            ranges.append(intent)
        elif isinstance(intent, Extend):
            new_members[intent._replace(member="")].add(intent.member)
    for extend, texts in new_members.items():
        collection = laid_out(_collection(sorted(texts), extend.is_object), extend.indent)
        ranges.append(ReplaceText(extend.path, extend.start, extend.end, extend.head + collection + extend.tail))
    return ranges


def _collection(texts: list[str], is_object: bool) -> str:
    line = ", ".join(texts)
    if "\n" not in line:
        return f"{{ {line} }}" if is_object else f"[{line}]"
    if is_object:
        return "{\n" + "\n".join(texts) + "\n}"
    return "[\n" + ",\n".join(texts) + ",\n]"


def ranges_by_file(ranges: Iterable[ReplaceText]) -> dict[Path, list[ReplaceText]]:
    """Sorted, and each range once."""
    by_file = defaultdict(list)
    for replacement in sorted(set(ranges)):
        by_file[replacement.path].append(replacement)
    return by_file


def edits_by_file(edits: Iterable[Edit]) -> dict[Path, list[Edit]]:
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.at.path].append(edit)
    return by_file


def with_ranges(file: SourceFile, ranges: Iterable[ReplaceText]) -> bytes:
    """Raises ValueError if two ranges overlap."""
    new = spliced(file.data, [Splice(start, end, encoded(file, text)) for _, start, end, text in ranges])
    if file.is_json or not (is_source_name(file.path.name) or is_one_body(file.path)):
        return new
    bom = BOM if new.startswith(BOM) else b""
    return bom + realigned(file.data.removeprefix(BOM), new.removeprefix(BOM))


def with_edits(file: SourceFile, edits: Sequence[Edit]) -> bytes:
    """Seeds are written first. A collection on one line stays on that line, so that `fmt` has nothing to move."""
    wraps = {edit.at: edit for edit in edits if isinstance(edit, Wrap)}
    seeds: dict[tuple[int, int], list[Edit]] = defaultdict(list)
    others = []
    for edit in edits:
        around = _wraps_around(edit, wraps)
        steps = list(edit.at.steps)
        for wrap in reversed(around):
            steps.insert(len(wrap.at.steps), 0)
        moved = edit._replace(at=edit.at._replace(steps=tuple(steps)))
        if isinstance(edit, Seed):
            seeds[len(around), len(steps)].append(moved)
        else:
            others.append(moved)
    for _, at_one_depth in sorted(seeds.items()):
        file = SourceFile(file.path, edited(file, at_one_depth))
    edits = others
    inline = {} if file.is_json else dict(_inline_edits(file, edits))
    # Missing objects are made first, and empty, as the setter would give each of them lines of its own.
    by_depth: dict[int, set[Edit]] = defaultdict(set)
    for edit, existing_steps in inline.items():
        for depth in range(existing_steps + 1, len(edit.at.steps)):
            by_depth[depth].add(Edit("set", edit.at._replace(steps=edit.at.steps[:depth]), literal({})))
    for _, empty_objects in sorted(by_depth.items()):
        file = SourceFile(file.path, edited(file, empty_objects))
    return edited(file, (_on_one_line(edit) if edit in inline else edit for edit in edits))


def _wraps_around(edit: Edit, wraps: Mapping[Locator, Wrap]) -> list[Wrap]:
    """Those that hold the text that an edit changes, outermost first. Refuses if the edit cannot follow that text."""
    holders = (edit.at._replace(steps=edit.at.steps[:length]) for length in range(len(edit.at.steps) + 1))
    around = [wraps[at] for at in holders if at in wraps]
    if isinstance(edit, Wrap | InWrap):
        around.pop()  # its own
    for wrap in around:
        inside = edit.at.steps[len(wrap.at.steps) :]
        # A wrap's own table is at (1, 0), so the edits of a wrap on the way there could not be told from its own.
        is_mistakable = isinstance(edit, Wrap) and inside[:2] in ((1,), (1, 0))
        if not isinstance(wrap, AddingWrap) or is_mistakable or not (inside or edit.action == "add"):
            raise RefusedError(
                f"Two marks would both change {edit.at.steps[0]} in {edit.at.path.name}.",
                "Write one, plan again, then mark the other.",
            )
    return around


def _inline_edits(file: SourceFile, edits: Sequence[Edit]) -> Iterator[tuple[Edit, int]]:
    """The edits that write into a collection on one line, each with how many of its steps exist."""
    tops = top_blocks(file)
    for edit in edits:
        top = tops.get((edit.at.header, edit.at.nth))
        if top and edit.code and not edit.code.is_block:
            found, missing = descend(top, edit.at.steps)
            holders = found if missing or edit.action == "add" else found[:-1]
            nodes = (ungrouped(holder.node) for holder in holders)
            if any(isinstance(node, e.Object | e.List) and members(node) and "\n" not in node.text for node in nodes):
                yield edit, len(edit.at.steps) - len(missing)


def _on_one_line(edit: Edit) -> Edit:
    """New code has no heredoc and no comment, so each of its line breaks is layout."""
    assert edit.code
    text = re.sub(r"(?<=\[)\n|,\n(?=\])", "", edit.code.native)
    text = re.sub(r"(?<=[{,])\n|\n(?=\})", " ", text).replace("\n", ", ")
    return edit._replace(code=edit.code._replace(native=text))
