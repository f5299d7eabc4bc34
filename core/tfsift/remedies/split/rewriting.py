"""The edits of a split, made on the source as it stands when the patch is put together."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tfsift.configuration.declarations import dynamic_blocks
from tfsift.configuration.modules import Module
from tfsift.configuration.references import Usage
from tfsift.hcl.edits import Splice, encoded, within, without
from tfsift.hcl.source import Attribute, Block, SourceFile
from tfsift.remedies.intents import Redirect, Restructure
from tfsift.values.paths import Steps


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


def match_attribute(usage: Usage, names: tuple[str, ...]) -> re.Match[bytes] | None:
    """Matches a reference that reads this attribute's value. The first group is the instance's index, if any."""
    if usage.is_trigger:
        return None
    block, reference = usage
    inner = (rf"(?:\[{name}\]|\.{name})" if name.isdecimal() else rf"(?:\[0\]|\.0)?\.{name}" for name in names[1:])
    resource, attribute = r"\.".join(reference.names[:2]), names[0] + "".join(inner)
    pattern = rf"{resource}(\[[^][]*\]|\.\*|\.\d+|)\.{attribute}(?![\w-])"
    return re.compile(pattern.encode()).match(block.file.data, reference.start)


def _rewritten(usage: Usage, redirect: Redirect) -> list[Splice]:
    block, reference = usage
    for names, code in redirect.replacements:
        text = encoded(block.file, code)
        if usage.is_dependency:
            if not names:
                return [Splice(reference.start, reference.end, text)]
        elif names and (match := match_attribute(usage, names)):
            return [Splice(match.start(), match.start(1), text), Splice(match.end(1), match.end(), b"")]
    return []


def redirections(module: Module, redirect: Redirect) -> Iterator[tuple[SourceFile, Splice]]:
    splices: dict[Block, list[Splice]] = defaultdict(list)
    for usage in module.references.to(*redirect.declared.declaration.block.labels):
        if not usage.block.file.is_json and (found := _rewritten(usage, redirect)):
            splices[usage.block] += found
    return ((block.file, within(block, inner)) for block, inner in splices.items())
