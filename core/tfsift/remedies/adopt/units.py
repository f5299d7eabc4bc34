"""The parts of a module that have a value of their own, and which of them refer to a name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfsift.configuration.modules import Module
from tfsift.hcl.source import Block

Name = tuple[str, str]
"""The two words by which an expression refers to something: `var` and `size`, or a resource's type and name."""
ANY_FILE = ("file", "(")
_NAME = re.compile(r'(?<![\w-])([\w-]+)(?=\s*(?:\.\s*|\[\s*\\?")([\w-]+))')
_FILE_FUNCTION = re.compile(r"file\w*\s*\(")
_NO_VALUES = ("depends_on", "lifecycle", "provider", "providers", "source", "version", "//")


class Definition(NamedTuple):
    """A local, a variable, or one argument of a top-level block."""

    header: tuple[str, ...]
    argument: str = ""


def _names(text: str) -> set[Name]:
    """Comments and strings count too: one name too many only costs an evaluation."""
    return {*_NAME.findall(text), *[ANY_FILE] * bool(_FILE_FUNCTION.search(text))}


def _arguments(block: Block) -> Iterator[tuple[str, str]]:
    data = block.file.data
    yield from ((name, data[one.start : one.end].decode(errors="replace")) for name, one in block.attributes.items())
    for inner in block.blocks():
        yield (inner.labels[0] if inner.type == "dynamic" and inner.labels else inner.type), inner.text


class Readers:
    """Blocks are opened only once something asks for a name that they mention."""

    def __init__(self, module: Module) -> None:
        self._blocks: dict[Name, list[Block]] = defaultdict(list)
        self._found: dict[Name, list[Definition]] = {}
        for block in (block for source in module.sources for block in source.blocks):
            if block.type in ("locals", "output", "module", "resource", "data", "ephemeral", "provider"):
                for name in _names(block.text):
                    self._blocks[name].append(block)

    def of(self, name: Name) -> list[Definition]:
        if name not in self._found:
            units = (
                Definition(("local", argument))
                if block.type == "locals"
                else Definition((block.type, *block.labels), argument)
                for block in self._blocks.get(name, ())
                for argument, text in _arguments(block)
                if name in _names(text)
                and (block.type == "locals" or argument not in _NO_VALUES or _is_own(block, argument))
            )
            self._found[name] = list(dict.fromkeys(units))
        return self._found[name]


def _is_own(block: Block, argument: str) -> bool:
    return argument in ("source", "version") and block.type != "module"


def of_each(layers: list[Block]) -> list[str]:
    """The arguments that read their instance's key or value."""
    found = (name for layer in layers for name, text in _arguments(layer) if re.search(r"\b(?:each|count)\b", text))
    return [name for name in dict.fromkeys(found) if name not in ("count", "for_each", "depends_on", "lifecycle")]
