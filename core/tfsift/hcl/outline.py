"""A file as a tree of named parts: blocks, arguments and the entries of maps."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter, itemgetter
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
        self.spans = list(map(_span, nodes))
        self._named: dict[str, list[_Node]] | None = None
        self._starts: list[tuple[int, int, str]] = []
        self._children: dict[str, SourcePart] = {}

    @property
    def value(self) -> e.Expression | None:
        """For an argument or an entry: its value, without a conversion such as `toset` around it."""
        if len(self._nodes) != 1 or isinstance(self._nodes[0], Block):
            return None
        value = self._nodes[0].value
        while isinstance(value, e.FunctionCall) and len(value.arguments) == 1 and value.name.startswith("to"):
            value = value.arguments[0]
        return value

    @property
    def pieces(self) -> list[e.Expression]:
        """What `merge` or `concat` joins to make the value, or else the value alone."""
        return _pieces(value) if (value := self.value) else []

    @cached_property
    def compact(self) -> bytes:
        """The text without its layout."""
        return b"".join(b"".join([self.file.data[start:end] for start, end in self.spans]).split())

    @cached_property
    def lines(self) -> list[str]:
        texts = (self.file.data[self.file.data.rfind(b"\n", 0, start) + 1 : end] for start, end in self.spans)
        return [line for text in texts for line in text.decode(errors="replace").lstrip("\ufeff").splitlines()]

    def _nodes_by_name(self) -> dict[str, list[_Node]]:
        """Repeated nested blocks have none, since nothing says which of two revisions' blocks are the same."""
        if self._named is not None:
            return self._named
        named: dict[str, list[_Node]] = {}
        blocks = [node for node in self._nodes if isinstance(node, Block)]
        if len(blocks) == 1 or all(block.type == "locals" for block in blocks):
            for block in blocks:
                named |= {name: [attribute] for name, attribute in block.attributes.items()}
                for inner in block.blocks() if not self.file.is_json else ():
                    named.setdefault(inner.labels[0] if inner.labels else inner.type, []).append(inner)
        for piece in self.pieces:
            for entry in piece.entries if isinstance(piece, e.Object) else ():
                named.setdefault(e.constant_text(entry.key) or entry.key.text, []).append(entry)
        self._named = named
        return named

    def child(self, name: str) -> "SourcePart | None":
        if name not in self._children and (nodes := self._nodes_by_name().get(name)):
            self._children[name] = SourcePart(self.file, nodes)
        return self._children.get(name)

    @property
    def names(self) -> Collection[str]:
        """Those of its parts."""
        return self._nodes_by_name().keys()

    def name_at(self, offset: int) -> str | None:
        if not self._starts:
            named = self._nodes_by_name().items()
            self._starts = sorted([(*_span(node), name) for name, nodes in named for node in nodes])
        return _name_at(self._starts, offset)


def _pieces(value: e.Expression) -> list[e.Expression]:
    if isinstance(value, e.FunctionCall) and value.name in ("merge", "concat") and not value.spreads:
        return [piece for argument in value.arguments for piece in _pieces(argument)]
    return [value]


def _span(node: _Node) -> tuple[int, int]:
    return (node.key.start, node.value.end) if isinstance(node, e.ObjectItem) else (node.start, node.end)


def _name_at(spans: Sequence[tuple[int, int, _Name]], offset: int) -> _Name | None:
    index = bisect_right(spans, offset, key=itemgetter(0)) - 1
    return spans[index][2] if index >= 0 and offset < spans[index][1] else None


class _TopLevel:
    """A file's parts, by their blocks' headers. A file that has arguments at the top is one part."""

    def __init__(self, file: SourceFile) -> None:
        self._file, self._parts = file, dict[Names, SourcePart]()
        self._blocks = [file.body] if file.path.name.endswith((".tfvars", ".tfvars.json", ".hcl")) else file.blocks
        self._by_header: dict[Names, list[Block]] = {}
        for block in self._blocks:
            self._by_header.setdefault(block.header, []).append(block)

    def part(self, header: Names) -> SourcePart | None:
        if header not in self._parts and header in self._by_header:
            self._parts[header] = SourcePart(self._file, self._by_header[header])
        return self._parts.get(header)

    def header_at(self, offset: int) -> Names | None:
        index = bisect_right(self._blocks, offset, key=attrgetter("start")) - 1
        return self._blocks[index].header if index >= 0 and offset < self._blocks[index].end else None


_top_level = lru_cache(maxsize=64)(_TopLevel)


def part_at(file: SourceFile, offset: int) -> tuple[Names, Names, SourcePart] | None:
    """The header of the block at an offset, and the innermost part there with the names that lead to it."""
    top = _top_level(file)
    header = top.header_at(offset)
    if header is None or (part := top.part(header)) is None:
        return None
    names = []
    while (name := part.name_at(offset)) is not None and (inner := part.child(name)):
        part = inner
        names.append(name)
    return header, tuple(names), part


def part_named(file: SourceFile, header: Names, names: Names) -> SourcePart | None:
    part = _top_level(file).part(header)
    for name in names:
        part = part and part.child(name)
    return part


def differing_part(
    before: SourceFile, file: SourceFile, offset: int, likely: str = ""
) -> tuple[Names, Names, SourcePart | None, SourcePart | None] | None:
    """The part at an offset with its earlier self, or None if it is the same. A new part is taken whole.

    Where the offset is at a block, the argument named `likely` is taken if it differs, or else the only one that does.
    """
    if (found := part_at(file, offset)) is None:
        return None
    header, names, _ = found
    old, new = _top_level(before).part(header), _top_level(file).part(header)
    for depth, name in enumerate(names):
        if new is None or old is None or (old.value and not any(isinstance(piece, e.Object) for piece in old.pieces)):
            return header, names[:depth], old, new
        old, new = old.child(name), new.child(name)
    if not (old and new):
        return header, names, old, new
    if old.compact == new.compact:
        return None
    if not names:
        differing = [name for name in {*old.names, *new.names} if _differs(old.child(name), new.child(name))]
        if likely in differing or len(differing) == 1:
            name = likely if likely in differing else differing[0]
            return header, (name,), old.child(name), new.child(name)
    return header, names, old, new


def _differs(old: SourcePart | None, new: SourcePart | None) -> bool:
    return old is None or new is None or old.compact != new.compact
