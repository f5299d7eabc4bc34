"""The index of what refers to each name in a module."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfsift.hcl.expressions import Expression, Reference, references_in
from tfsift.hcl.source import Block, SourceFile
from tfsift.patterns import lazy

Name = tuple[str, str]
"""The two words by which an expression refers to something: `var` and `size`, or a resource's type and name."""
ANY_FILE = ("file", "(")
"""Stands for every call of a function that reads a file."""

_NAME = lazy(r'(?<![\w-])[\d-]*+([\w-]++)(?=\s*(?:\.\s*|\[\s*\\?")([\w-]+))')
_FILE_FUNCTION = lazy(r"file\w*\s*\(")
_INSTANCE_WORD = lazy(r"\b(?:each|count)\b")
# In JSON syntax every string may hold code, and nothing starts a comment or a heredoc.
_JSON_AS_CODE = bytes.maketrans(b'"#/<', b"    ")
_ADDRESS_BLOCKS = ("removed", "moved", "import")
_VALUE_BLOCKS = ("locals", "output", "module", "resource", "data", "ephemeral", "provider")
_META_ARGUMENTS = ("depends_on", "lifecycle", "provider", "providers", "//")


class Definition(NamedTuple):
    """A local, a variable, or one argument of a top-level block."""

    header: tuple[str, ...]
    argument: str = ""


class Usage(NamedTuple):
    """A reference, with offsets into its file, and the top-level block that holds it."""

    block: Block
    reference: Reference

    @property
    def is_dependency(self) -> bool:
        return self._is_inside(self.block.value("depends_on"))

    @property
    def is_trigger(self) -> bool:
        """Whether it is in `replace_triggered_by`, which takes addresses and not values."""
        lifecycles = self.block.blocks("lifecycle")
        return any(self._is_inside(lifecycle.value("replace_triggered_by")) for lifecycle in lifecycles)

    def _is_inside(self, expression: Expression | None) -> bool:
        return expression is not None and expression.start <= self.reference.start < expression.end


class ReferenceIndex:
    """One quick scan finds the blocks that may use each name. A block is read only when such a name is asked for."""

    def __init__(self, sources: Iterable[SourceFile]) -> None:
        self._blocks: dict[Name, list[Block]] = defaultdict(list)
        self._usages: dict[Block, list[Usage]] = {}
        self._definitions: dict[Name, list[Definition]] = {}
        for source in sources:
            for block in source.blocks:
                for name in _possible_names(block.text):
                    self._blocks[name].append(block)

    def in_block(self, block: Block) -> list[Usage]:
        if block not in self._usages:
            text = block.file.data[block.start : block.end]
            if block.file.is_json:
                text = text.translate(_JSON_AS_CODE)
            self._usages[block] = [
                Usage(block, reference._replace(start=block.start + reference.start, end=block.start + reference.end))
                for reference in references_in(text)
            ]
        return self._usages[block]

    def to(self, *names: str, in_any_block: bool = False) -> Iterator[Usage]:
        """The references that start with two or more names, in source order.

        `moved`, `removed` and `import` blocks name addresses, so they count only with `in_any_block`.
        """
        for block in self._blocks.get((names[-2], names[-1]), ()):
            if in_any_block or block.type not in _ADDRESS_BLOCKS:
                yield from (usage for usage in self.in_block(block) if usage.reference.names[: len(names)] == names)

    def definitions_using(self, name: Name) -> list[Definition]:
        """All whose value may depend on a name. Errs towards too many, as one more only costs an evaluation."""
        if name not in self._definitions:
            definitions = (
                definition
                for block in self._blocks.get(name, ())
                for definition, text in _definitions_in(block)
                if name in _possible_names(text)
            )
            self._definitions[name] = list(dict.fromkeys(definitions))
        return self._definitions[name]


def per_instance_arguments(layers: list[Block]) -> list[str]:
    """The arguments that may read `each` or `count`."""
    names = (name for layer in layers for name, text in _arguments(layer) if _INSTANCE_WORD.search(text))
    return [name for name in dict.fromkeys(names) if name not in ("count", "for_each", "depends_on", "lifecycle")]


def _possible_names(text: str) -> set[Name]:
    """Comments and strings count too, and so do `var["size"]` and spaces around a dot."""
    names = set(_NAME.findall(text))
    if _FILE_FUNCTION.search(text):
        names.add(ANY_FILE)
    return names


def _arguments(block: Block) -> Iterator[tuple[str, str]]:
    """The name and text of each argument and nested block."""
    for name, attribute in block.attributes.items():
        yield name, block.file.data[attribute.start : attribute.end].decode(errors="replace")
    for nested in block.blocks():
        yield (nested.labels[0] if nested.type == "dynamic" and nested.labels else nested.type), nested.text


def _definitions_in(block: Block) -> Iterator[tuple[Definition, str]]:
    if block.type not in _VALUE_BLOCKS:
        return
    for argument, text in _arguments(block):
        selects_module = block.type == "module" and argument in ("source", "version")
        if block.type == "locals":
            yield Definition(("local", argument)), text
        elif argument not in _META_ARGUMENTS and not selects_module:
            yield Definition((block.type, *block.labels), argument), text
