"""Evaluates a block's argument at a path, through its nested and dynamic blocks."""

from collections.abc import Hashable
from typing import NamedTuple

from tfsift.configuration.caching import LARGE
from tfsift.configuration.declarations import dynamic_blocks
from tfsift.configuration.interpreter import Interpreter, Scope, iterations_of
from tfsift.configuration.value import LIST, OBJECT, InvalidError, NotKnownError, Value, unknown
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.values.paths import Steps

META_ARGUMENTS = frozenset(("count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"))


class _Expanded(NamedTuple):
    """The nested blocks of one name, with each `dynamic` block expanded."""

    blocks: list[Block]
    bodies: list[tuple[Block, Scope]]
    collections: list[Value]
    """The `for_each` values of the dynamic blocks."""
    is_known: bool


def site_of(block: Block) -> e.Expression:
    return e.Expression(block.file.data, block.start, block.end)


def names_in(block: Block) -> list[str]:
    """The names of the block's arguments and nested block types."""
    names = list(block.attributes)
    for inner in block.blocks():
        if inner.type == "dynamic":
            names += inner.labels
        else:
            names.append(inner.type)
    return [name for name in dict.fromkeys(names) if name not in ("dynamic", "//")]


def inside(
    interpreter: Interpreter, block: Block, steps: Steps, scope: Scope, at: tuple[Hashable, ...] = ()
) -> Value | None:
    """The value that the block sets at a path, or None.

    Nested blocks are a list of objects, as in a plan. `at` is a cache key for the instance and the block, so that a
    long list of blocks is expanded once for all its rows.
    """
    name, rest = str(steps[0]), steps[1:]
    expression = block.value(name)
    is_json_block = block.file.is_json and isinstance(expression, e.Object) and rest[:1] == (0,)
    if expression is not None and not is_json_block:
        value = interpreter.value(expression, scope)
    elif not (block.blocks(name) or dynamic_blocks(block, name)):
        return None
    else:

        def expand() -> Value:
            return Value(_expand(interpreter, block, name, scope))

        is_far = at and rest and isinstance(rest[0], int) and rest[0] > LARGE
        expanded: _Expanded = (interpreter.once(("rounds", *at, name), expand) if is_far else expand()).data
        nested, contents, collections, all_known = expanded
        origins = frozenset().union(*(collection.origins for collection in collections))
        if all_known and rest:
            index, rest = (rest[0], rest[1:]) if isinstance(rest[0], int) else (0, rest)  # a single block has no index
            if index >= len(contents):
                return Value(None, origins, site=site_of(nested[-1]), operation="blocks", inputs=tuple(collections))
            body, inner = contents[index]
            found = (
                inside(interpreter, body, rest, inner, at and (*at, name, index))
                if rest
                else whole(interpreter, body, inner)
            )
            return found and found.via(origins)
        members = [whole(interpreter, body, inner) for body, inner in contents]
        value = Value(members, origins, None, LIST, None, "blocks", tuple(collections))
        value = (value if all_known else unknown("blocks", [*collections, *members])).placed(site_of(nested[0]))
    for step in rest:
        value = value.at(step)
    return value


def whole(interpreter: Interpreter, block: Block, scope: Scope) -> Value:
    """The block as an object of all its arguments and nested blocks."""
    values = {name: inside(interpreter, block, (name,), scope) for name in names_in(block)}
    return Value({name: value for name, value in values.items() if value}, kind=OBJECT, site=site_of(block))


def _expand(interpreter: Interpreter, outer: Block, name: str, scope: Scope) -> _Expanded:
    nested = sorted([*outer.blocks(name), *dynamic_blocks(outer, name)], key=lambda block: block.start)
    contents, collections, all_known = [], [], True
    for block in nested:
        if block.type != "dynamic":
            contents.append((block, scope))
            continue
        collection, named = interpreter.value(block.value("for_each"), scope), block.value("iterator")
        collections.append(collection)
        try:
            pairs = iterations_of(collection)
        except (NotKnownError, InvalidError):
            pairs, all_known = [(unknown("key", [collection]), unknown("value", [collection]))], False
        iterator = named.text.strip('"') if named else block.labels[0]
        for key, value in pairs:
            inner = scope.bind(iterator, Value({"key": key, "value": value}, kind=OBJECT))
            contents += [(content, inner) for content in block.blocks("content")]
    return _Expanded(nested, contents, collections, all_known)
