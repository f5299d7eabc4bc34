"""A file as a tree of named parts: blocks, arguments and the entries of maps."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TypeVar

from tfsift.hcl import expressions as e
from tfsift.hcl.source import Attribute, Block, SourceFile

Names = tuple[str, ...]
_Node = Block | Attribute | e.ObjectItem
_Name = TypeVar("_Name")


class SourcePart:
    """All that has one name in one place. For repeated blocks, that is several nodes."""

    def __init__(self, file: SourceFile, nodes: Sequence[_Node]) -> None:
        self.file, self._nodes = file, nodes
        self.spans = [_span(node) for node in nodes]

    @property
    def value(self) -> e.Expression | None:
        """For an argument or an entry: its value, without a conversion such as `toset` around it."""
        if len(self._nodes) != 1 or isinstance(self._nodes[0], Block):
            return None
        value = self._nodes[0].value
        while isinstance(value, e.FunctionCall) and len(value.arguments) == 1 and value.name.startswith("to"):
            value = value.arguments[0]
        return value

    @cached_property
    def compact(self) -> bytes:
        """The text without its layout."""
        return b"".join(word for start, end in self.spans for word in self.file.data[start:end].split())

    @cached_property
    def lines(self) -> list[str]:
        texts = (self.file.data[self.file.data.rfind(b"\n", 0, start) + 1 : end] for start, end in self.spans)
        return [line for text in texts for line in text.decode(errors="replace").lstrip("\ufeff").splitlines()]

    @cached_property
    def children(self) -> dict[str, "SourcePart"]:
        """Repeated nested blocks have none, since nothing says which of two revisions' blocks are the same."""
        named: dict[str, list[_Node]] = {}
        blocks = [node for node in self._nodes if isinstance(node, Block)]
        if len(blocks) == 1 or all(block.type == "locals" for block in blocks):
            for block in blocks:
                named |= {name: [attribute] for name, attribute in block.attributes.items()}
                for inner in block.blocks() if not self.file.is_json else ():
                    named.setdefault(inner.labels[0] if inner.labels else inner.type, []).append(inner)
        if isinstance(value := self.value, e.Object):
            named = {e.constant_text(entry.key) or entry.key.text: [entry] for entry in value.entries}
        return {name: SourcePart(self.file, nodes) for name, nodes in named.items()}

    def child_at(self, offset: int) -> str | None:
        return _name_at(self._starts, offset)

    @cached_property
    def _starts(self) -> list[tuple[int, int, str]]:
        return sorted((*span, name) for name, child in self.children.items() for span in child.spans)


def _span(node: _Node) -> tuple[int, int]:
    return (node.key.start, node.value.end) if isinstance(node, e.ObjectItem) else (node.start, node.end)


def _name_at(spans: Sequence[tuple[int, int, _Name]], offset: int) -> _Name | None:
    index = bisect_right(spans, offset, key=lambda span: span[0]) - 1
    return spans[index][2] if index >= 0 and offset < spans[index][1] else None


@lru_cache(maxsize=64)
def _top_level(file: SourceFile) -> tuple[dict[Names, SourcePart], list[tuple[int, int, Names]]]:
    """The parts by their blocks' headers, and where each is. A file that has arguments at the top is one part."""
    blocks: dict[Names, list[_Node]] = {}
    if file.path.name.endswith((".tfvars", ".tfvars.json", ".hcl")):
        blocks[()] = [file.body]
    else:
        for block in file.blocks:
            blocks.setdefault((block.type, *block.labels), []).append(block)
    parts = {header: SourcePart(file, nodes) for header, nodes in blocks.items()}
    return parts, sorted((*span, header) for header, part in parts.items() for span in part.spans)


def part_at(file: SourceFile, offset: int) -> tuple[Names, Names, SourcePart] | None:
    """The header of the block at an offset, and the innermost part there with the names that lead to it."""
    parts, spans = _top_level(file)
    if (header := _name_at(spans, offset)) is None:
        return None
    part, names = parts[header], list[str]()
    while (name := part.child_at(offset)) is not None:
        part = part.children[name]
        names.append(name)
    return header, tuple(names), part


def differing_part(
    before: SourceFile, file: SourceFile, offset: int, likely: str = ""
) -> tuple[Names, Names, SourcePart | None, SourcePart | None] | None:
    """The part at an offset with its earlier self, or None if it is the same. A new part is taken whole.

    Where the offset is at a block, the argument named `likely` is taken if it differs, or else the only one that does.
    """
    if (found := part_at(file, offset)) is None:
        return None
    header, names, _ = found
    old, new = _top_level(before)[0].get(header), _top_level(file)[0][header]
    for depth, name in enumerate(names):
        if old is None or (old.value and not isinstance(old.value, e.Object)):
            return header, names[:depth], old, new
        old, new = old.children.get(name), new.children[name]
    if old and old.compact == new.compact:
        return None
    if old and not names:
        differing = [name for name in old.children | new.children if _differs(old, new, name)]
        if likely in differing or len(differing) == 1:
            name = likely if likely in differing else differing[0]
            return header, (name,), old.children.get(name), new.children.get(name)
    return header, names, old, new


def _differs(old: SourcePart, new: SourcePart, name: str) -> bool:
    return (
        name not in old.children or name not in new.children or old.children[name].compact != new.children[name].compact
    )
