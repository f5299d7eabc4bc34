"""A top-level block together with the override blocks that change it."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.values.paths import Key, Steps, parse_path


class Ignore(NamedTuple):
    """One entry of `ignore_changes`."""

    steps: Steps | None
    """None for an entry that is no path."""
    expression: e.Expression
    block: Block


class Declaration:
    def __init__(self, layers: list[Block]) -> None:
        self.layers = layers
        """The block itself, then its overrides in the order that Terraform applies them."""
        self.block = layers[0]
        self._count_and_for_each: tuple[e.Expression | None, e.Expression | None] | None = None

    def holder(self, name: str) -> Block | None:
        """The block or override that sets an argument or a nested block type. An override replaces either whole."""
        for layer in reversed(self.layers):
            if members(layer, name):
                return layer
        return None

    def value(self, name: str) -> e.Expression | None:
        holder = self.holder(name)
        return holder.value(name) if holder else None

    def mentions(self, word: str) -> bool:
        return self.block.mentions(word) or any(layer.mentions(word) for layer in self.layers[1:])

    def sets(self, steps: Steps) -> bool:
        holder = self.holder(str(steps[0]))
        return holder is not None and _sets(holder, [step for step in steps if type(step) is str])

    @property
    def count_and_for_each(self) -> tuple[e.Expression | None, e.Expression | None]:
        self._count_and_for_each = self._count_and_for_each or (self.value("count"), self.value("for_each"))
        return self._count_and_for_each

    @cached_property
    def enabled(self) -> e.Expression | None:
        """OpenTofu's `enabled`, in the `lifecycle` block."""
        layers = (layer for layer in reversed(self.layers) if layer.mentions("lifecycle") and layer.mentions("enabled"))
        written = (lifecycle.value("enabled") for layer in layers for lifecycle in layer.blocks("lifecycle"))
        return next(filter(None, written), None)

    @cached_property
    def ignores_all(self) -> bool:
        return any(ignores_all(layer) for layer in self.layers)

    @cached_property
    def ignore_holder(self) -> Block:
        """The layer whose `ignore_changes` is in force. An override's list replaces the others, unless it is empty."""
        return next((layer for layer in reversed(self.layers[1:]) if ignores_in(layer)), self.block)

    @cached_property
    def ignores(self) -> list[Ignore]:
        return ignores_in(self.ignore_holder)

    def already_ignores(self, steps: Steps) -> bool:
        if not self.mentions("ignore_changes"):
            return False
        near = (path for length in range(len(steps)) for path in self._ignored.get(steps[: length + 1], ()))
        return self.ignores_all or (bool(self._ignored) and any(covers(path, steps) for path in near))

    @cached_property
    def _ignored(self) -> dict[Steps, list[Steps]]:
        """The ignored paths, grouped: `tags.Name` and `tags["Name"]` compare equal but are different entries."""
        found: dict[Steps, list[Steps]] = {}
        for path in filter(None, (entry.steps for entry in self.ignores)):
            found.setdefault(path, []).append(path)
        return found


def covers(ignored: Steps, steps: Steps) -> bool:
    """Whether an entry reaches a path. `tags.Name` does not reach `tags["Name"]`."""
    if len(ignored) > len(steps):
        return False
    return all(a == b and isinstance(a, Key) == isinstance(b, Key) for a, b in zip(ignored, steps, strict=False))


def dynamic_blocks(block: Block, name: str) -> list[Block]:
    return [inner for inner in block.blocks("dynamic") if inner.labels == (name,)]


def members(block: Block, name: str) -> bool:
    """Whether a block has an argument, a nested block or a dynamic block of this name."""
    return block.mentions(name) and bool(name in block.attributes or block.blocks(name) or dynamic_blocks(block, name))


def bodies(block: Block, name: str) -> Iterator[Block]:
    """The nested blocks of this name, and the `content` of the dynamic ones."""
    yield from block.blocks(name)
    for dynamic in dynamic_blocks(block, name):
        yield from dynamic.blocks("content")


def _sets(block: Block, names: list[str]) -> bool:
    if len(names) > 1 and any(True for _ in bodies(block, names[0])):
        return any(_sets(body, names[1:]) for body in bodies(block, names[0]))
    return members(block, names[0])


def ignore_list(block: Block) -> e.Expression | None:
    if not block.mentions("ignore_changes"):
        return None
    return next((lifecycle.value("ignore_changes") for lifecycle in block.blocks("lifecycle")), None)


def ignores_all(block: Block) -> bool:
    listed = ignore_list(block)
    return listed is not None and listed.text in ("all", '"all"')


def ignores_in(block: Block) -> list[Ignore]:
    listed = ignore_list(block)
    return [Ignore(_steps(item), item, block) for item in listed.items] if isinstance(listed, e.List) else []


def _steps(item: e.Expression) -> Steps | None:
    if isinstance(item, e.Traversal) and isinstance(item.root, str):
        steps: list[str | int] = [item.root]
        for step in item.steps:
            if not isinstance(step, str | e.Literal):
                return None
            if isinstance(step, str):
                steps.append(step)
            else:
                steps.append(Key(step.value) if isinstance(step.value, str) else step.value)
        return tuple(steps)
    try:  # JSON syntax and Terraform 0.11 put the path in quotes
        return parse_path(e.constant_text(item) or "")
    except TfsiftError:
        return None
