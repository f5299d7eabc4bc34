"""Applies the intents that any remedy can use: edits at locators, replaced ranges and appended blocks."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from tfsift.configuration.modules import Module
from tfsift.configuration.tree import Configuration
from tfsift.errors import RefusedError
from tfsift.hcl.locators import descend, top_blocks
from tfsift.hcl.mask import Span
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import Attribute, Block, SourceFile
from tfsift.patch.draft import Draft
from tfsift.remedies.editor import edits_by_file, ranges_by_file, with_edits, with_ranges
from tfsift.remedies.intents import AppendBlocks, ReplaceText, Restructure
from tfsift.remedies.split.rewriting import members_at


def _clash(configuration: Configuration, path: Path, offset: int) -> RefusedError:
    line = (configuration.files.read(path) or b"").count(b"\n", 0, offset) + 1
    return RefusedError(
        f"Two marks would both change {configuration.named(path)}:{line}.",
        "Write one, plan again, then mark the other.",
    )


def _edited_spans(file: SourceFile, edits: list[Edit]) -> Iterator[Span]:
    """What each edit replaces or, if it only adds, the last byte of what it adds to."""
    tops = top_blocks(file)
    for action, at, _ in edits:
        if top := tops.get((at.header, at.nth)):
            way, missing = descend(top, at.steps)
            yield Span(way[-1].end - 1 if missing or action == "add" else way[-1].start, way[-1].end)


def _split_parts(split: Restructure) -> Iterator[Attribute | Block]:
    """The text from which a split has made its new blocks."""
    block = split.declared.declaration.block
    if not split.steps:
        yield block
        return
    yield from members_at(block, split.steps)
    yield from (block.attributes[name] for name in ("count", "for_each") if name in block.attributes)


def check_apart(
    configuration: Configuration, edits: Sequence[Edit], ranges: Sequence[ReplaceText], splits: Sequence[Restructure]
) -> None:
    """Refuses where one kind of edit would undo another in silence."""
    if not (edits or ranges):
        return
    replaced, located, moved = (defaultdict[Path, list[Span]](list) for _ in range(3))
    for path, start, end, _ in ranges:
        replaced[path].append(Span(start, end))
    for split in splits:
        moved[split.declared.declaration.block.file.path] += [
            Span(part.start, part.end) for part in _split_parts(split)
        ]
    for path, in_file in edits_by_file(edits).items():
        if path in replaced or path in moved:
            located[path] += _edited_spans(SourceFile(path, configuration.files.read(path) or b""), in_file)
    for first, second in ((replaced, located), (moved, located), (moved, replaced)):
        for path, spans in first.items():
            spans.sort()
            for start, end in second.get(path, ()):
                index = bisect_left(spans, (end,))
                if index and spans[index - 1].end > start:
                    raise _clash(configuration, path, start)


def replace(draft: Draft, ranges: Iterable[ReplaceText]) -> None:
    for path, in_file in ranges_by_file(ranges).items():
        file, target = SourceFile(path, draft.configuration.files.read(path) or b""), draft.relocated(path)
        if draft.read(target) != file.data:
            raise _clash(draft.configuration, path, in_file[0].start)
        for first, second in pairwise(in_file):
            if second.start < first.end:
                raise _clash(draft.configuration, path, second.start)
        draft.write(target, with_ranges(file, in_file))


def edit(draft: Draft, edits: Iterable[Edit]) -> None:
    for path, in_file in sorted(edits_by_file(edits).items()):
        target = draft.relocated(path)
        draft.write(target, with_edits(SourceFile(target, draft.read(target) or b""), in_file))


def append(draft: Draft, intents: Iterable[AppendBlocks]) -> None:
    unique = {(intent.call.module, intent.stems, intent.text): intent for intent in intents}.values()
    claims = Counter((intent.call.module, claim) for intent in unique for claim in intent.claims)
    if twice := sorted(claim for (_, claim), count in claims.items() if count > 1):
        raise RefusedError(f"Two marks would both {twice[0]}.", "Remove one of the two marks.")
    files: dict[tuple[Module, tuple[str, ...]], list[AppendBlocks]] = defaultdict(list)
    for intent in sorted(unique, key=lambda intent: (intent.stems, intent.text)):
        files[intent.call.module, intent.stems].append(intent)
    for in_file in files.values():
        draft.append(in_file[0].call, in_file[0].stems, "\n".join(intent.text for intent in in_file))
