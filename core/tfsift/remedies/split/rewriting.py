"""The edits of a split, made on the source as it stands when the patch is put together."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tfsift.configuration.declarations import dynamic_blocks
from tfsift.configuration.modules import Module
from tfsift.hcl.edits import Splice, encoded, within, without
from tfsift.hcl.expressions import Reference, references_in
from tfsift.hcl.source import Attribute, Block, SourceFile
from tfsift.remedies.intents import Redirect, Restructure
from tfsift.values.paths import Steps

_ABOUT_ADDRESSES = ("removed", "moved", "import")


def members_at(block: Block, steps: Steps) -> list[Attribute | Block]:
    """The argument, or the static and dynamic blocks, that a path names."""
    name = str(steps[0])
    if steps[1:]:
        inner = block.blocks(name)
        return members_at(inner[0], steps[2:]) if inner and steps[1] == 0 else []
    if name in block.attributes:
        return [block.attributes[name]]
    return sorted([*block.blocks(name), *dynamic_blocks(block, name)], key=lambda member: member.start)


def restructured(block: Block, intent: Restructure) -> Splice:
    file = block.file
    if not intent.steps:
        return Splice(block.start, block.end, encoded(file, intent.blocks.rstrip("\n")))
    start, _, kept = without(block, members_at(block, intent.steps))
    line_end = block.end + len(file.data[block.end : file.line_end(block.end)].rstrip(b"\r\n"))
    added = encoded(file, "\n\n" + intent.blocks.rstrip("\n")) if intent.blocks else b""
    return Splice(start, line_end, kept + file.data[block.end : line_end] + added)


def references_in_block(block: Block) -> Iterator[Reference]:
    """With offsets into the file."""
    text = b"" if block.type in _ABOUT_ADDRESSES else block.file.data[block.start : block.end]
    for found in references_in(text.replace(b'"', b" ") if block.file.is_json else text):
        yield found._replace(start=block.start + found.start, end=block.start + found.end)


def references_to(module: Module, labels: tuple[str, ...]) -> Iterator[tuple[Block, Reference]]:
    """Each mention of a resource in its module, with offsets into the file."""
    for source in module.sources:
        for block in source.blocks if ".".join(labels).encode() in source.data else ():
            if block.mentions(".".join(labels)):
                yield from ((block, found) for found in references_in_block(block) if found.names[:2] == labels)


def is_dependency(block: Block, reference: Reference) -> bool:
    listed = block.value("depends_on")
    return listed is not None and listed.start <= reference.start < listed.end


def spelled(reference: Reference, block: Block, names: tuple[str, ...]) -> re.Match[bytes] | None:
    """Matches a reference that reads this attribute's value. The first group is the instance's index, if any."""
    triggers = (lifecycle.value("replace_triggered_by") for lifecycle in block.blocks("lifecycle"))
    if any(one and one.start <= reference.start < one.end for one in triggers):  # it takes addresses, not values
        return None
    inner = (rf"(?:\[{name}\]|\.{name})" if name.isdecimal() else rf"(?:\[0\]|\.0)?\.{name}" for name in names[1:])
    resource, attribute = r"\.".join(reference.names[:2]), names[0] + "".join(inner)
    pattern = rf"{resource}(\[[^][]*\]|\.\*|\.\d+|)\.{attribute}(?![\w-])"
    return re.compile(pattern.encode()).match(block.file.data, reference.start)


def _rewritten(block: Block, reference: Reference, redirect: Redirect) -> list[Splice]:
    for names, code in redirect.replacements:
        text = encoded(block.file, code)
        if is_dependency(block, reference):
            if not names:
                return [Splice(reference.start, reference.end, text)]
        elif names and (match := spelled(reference, block, names)):
            return [Splice(match.start(), match.start(1), text), Splice(match.end(1), match.end(), b"")]
    return []


def redirections(module: Module, redirect: Redirect) -> Iterator[tuple[SourceFile, Splice]]:
    splices: dict[Block, list[Splice]] = defaultdict(list)
    for block, reference in references_to(module, redirect.declared.declaration.block.labels):
        if not block.file.is_json and (found := _rewritten(block, reference, redirect)):
            splices[block] += found
    return ((block.file, within(block, inner)) for block, inner in splices.items())
