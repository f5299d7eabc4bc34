"""Names a place in a file by its way there, so that it can be found again after other edits."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block, SourceFile

Steps = tuple[str | int, ...]


class Locator(NamedTuple):
    path: Path
    header: tuple[str, ...]
    """The type and labels of a top-level block; none in a file that is one body."""
    steps: Steps
    """An attribute's name; a nested block's type and then its index; an object's key; the index of a list's element,
    of a function's argument or of a conditional's part. Parentheses take no step."""
    nth: int = 0
    """Which of the file's blocks with this header, as with `locals`."""


class Blocks(NamedTuple):
    """The nested blocks of one type, in native syntax."""

    blocks: list[Block]


Node = Block | Blocks | e.Expression


class LocatedMember(NamedTuple):
    """`start` is at its name or key, if it has one."""

    step: str | int | None
    start: int
    end: int
    node: Node


def is_variable_file(path: Path) -> bool:
    return path.name.endswith((".tfvars", ".tfvars.json"))


def is_one_body(path: Path) -> bool:
    """Whether a file has attributes at its top, as a variable file and Terragrunt's files do."""
    return is_variable_file(path) or path.suffix == ".hcl"


def ungrouped(node: Node) -> Node:
    while isinstance(node, e.Parenthesized):
        node = node.inner
    return node


def members(node: Node) -> list[LocatedMember]:
    node = ungrouped(node)
    if isinstance(node, Block):
        found = [LocatedMember(name, one.start, one.end, one.value) for name, one in node.attributes.items()]
        by_type: dict[str, list[Block]] = {}
        for block in () if node.file.is_json else node.blocks():
            by_type.setdefault(block.type, []).append(block)
        return found + [
            LocatedMember(name, some[0].start, some[-1].end, Blocks(some)) for name, some in by_type.items()
        ]
    if isinstance(node, e.Object):
        return [LocatedMember(e.constant_text(key), key.start, value.end, value) for key, value in node.entries]
    return [LocatedMember(index, part.start, part.end, part) for index, part in enumerate(_parts(node))]


def _parts(node: Node) -> tuple[Block | e.Expression, ...]:
    match node:
        case Blocks():
            return tuple(node.blocks)
        case e.List():
            return node.items
        case e.FunctionCall():
            return node.arguments
        case e.Conditional():
            return node.condition, node.if_true, node.if_false
    return ()


def descend(top: Block, steps: Steps) -> tuple[list[LocatedMember], Steps]:
    """The members along as much of the way as exists, `top` first, and the steps that are left."""
    way = [LocatedMember(None, top.start, top.end, top)]
    for taken, step in enumerate(steps):
        node = way[-1].node
        if step == 0 and top.file.is_json and isinstance(node, e.Object):  # a single block needs no array
            continue
        found = next((one for one in reversed(members(node)) if one.step == step), None)  # the last key wins
        if found is None:
            return way, steps[taken:]
        way.append(found)
    return way, ()


@lru_cache(maxsize=8)
def top_blocks(file: SourceFile) -> Mapping[tuple[tuple[str, ...], int], Block]:
    """By a locator's `header` and `nth`."""
    if is_one_body(file.path):
        return {((), 0): file.body}
    seen: dict[tuple[str, ...], int] = {}
    found = {}
    for block in file.blocks:
        header = (block.type, *block.labels)
        seen[header] = seen.get(header, -1) + 1
        found[header, seen[header]] = block
    return found


def locator_of(block: Block, steps: Steps = ()) -> Locator:
    """For a path in a top-level block. The path need not exist yet."""
    file, header = block.file, (block.type, *block.labels)
    if is_one_body(file.path):
        return Locator(file.path, (), steps)
    is_unique = block.type in ("resource", "data", "module", "variable", "output")
    earlier = () if is_unique else (one for one in file.blocks if one.start < block.start)
    return Locator(file.path, header, steps, sum((one.type, *one.labels) == header for one in earlier))


def locate(file: SourceFile, target: Block | e.Expression) -> Locator | None:
    """The way to a block or an expression of `file`. None where no steps lead, as into a template or a `for`."""
    if isinstance(target, e.Expression) and target.data is not file.data and target.data != file.data:
        return None
    start = target.brace if isinstance(target, Block) and file.is_json else target.start
    tops = [file.body] if is_one_body(file.path) else file.blocks
    for top in tops[: bisect_right(tops, start, key=lambda block: block.start)][-1:]:
        steps = () if top is target else next(_ways(top, start, target.end), None)
        return None if steps is None else locator_of(top, steps)
    return None


def _ways(node: Node, start: int, end: int) -> Iterator[Steps]:
    by_step = {one.step: one for one in members(node)}
    for step, one in by_step.items():
        if step is not None and one.start <= start and end <= one.end:
            forms = (one.node, ungrouped(one.node))
            if any(not isinstance(form, Blocks) and (form.start, form.end) == (start, end) for form in forms):
                yield (step,)
            yield from ((step, *rest) for rest in _ways(one.node, start, end))
