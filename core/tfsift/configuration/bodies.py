"""What a block gives at a path, through its nested and dynamic blocks."""

from collections.abc import Hashable

from tfsift.configuration.declarations import dynamic_blocks
from tfsift.configuration.interpreter import Interpreter, Scope, rounds_of
from tfsift.configuration.partial import LIST, OBJECT, InvalidError, NotKnownError, Value, unknown
from tfsift.configuration.repeats import LARGE
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.values.paths import Steps

META_ARGUMENTS = frozenset(("count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"))
_Rounds = tuple[list[Block], list[tuple[Block, Scope]], list[Value], bool]
"""The nested blocks, their bodies, the collections of the dynamic ones, and whether those are all known."""


def site_of(block: Block) -> e.Expression:
    return e.Expression(block.file.data, block.start, block.end)


def names_in(block: Block) -> list[str]:
    """Of its arguments and its kinds of nested blocks."""
    nested = (name for inner in block.blocks() for name in (inner.labels if inner.type == "dynamic" else [inner.type]))
    return [name for name in dict.fromkeys([*block.attributes, *nested]) if name not in ("dynamic", "//")]


def inside(
    interpreter: Interpreter, block: Block, steps: Steps, scope: Scope, at: tuple[Hashable, ...] = ()
) -> Value | None:
    """None if the block does not set the path. Nested blocks are a list of objects, as in a plan.

    `at` names the instance and the way to the block, so that a long list of blocks is unrolled once for all its rows.
    """
    name, rest = str(steps[0]), steps[1:]
    expression = block.value(name)
    is_json_block = block.file.is_json and isinstance(expression, e.Object) and rest[:1] == (0,)
    if expression is not None and not is_json_block:
        value = interpreter.value(expression, scope)
    elif not (block.blocks(name) or dynamic_blocks(block, name)):
        return None
    else:

        def unroll() -> Value:
            return Value(_rounds(interpreter, block, name, scope))

        is_far = at and rest and isinstance(rest[0], int) and rest[0] > LARGE
        unrolled: _Rounds = (interpreter.once(("rounds", *at, name), unroll) if is_far else unroll()).data
        nested, rounds, collections, is_sure = unrolled
        origins = frozenset().union(*(one.origins for one in collections))
        if is_sure and rest:
            index, rest = (rest[0], rest[1:]) if isinstance(rest[0], int) else (0, rest)  # a single block has no index
            if index >= len(rounds):
                return Value(None, origins, site=site_of(nested[-1]), operation="blocks", inputs=tuple(collections))
            body, inner = rounds[index]
            found = (
                inside(interpreter, body, rest, inner, at and (*at, name, index))
                if rest
                else whole(interpreter, body, inner)
            )
            return found and found.via(origins)
        members = [whole(interpreter, body, inner) for body, inner in rounds]
        value = Value(members, origins, None, LIST, None, "blocks", tuple(collections))
        value = (value if is_sure else unknown("blocks", [*collections, *members])).placed(site_of(nested[0]))
    for step in rest:
        value = value.at(step)
    return value


def whole(interpreter: Interpreter, block: Block, scope: Scope) -> Value:
    values = {name: inside(interpreter, block, (name,), scope) for name in names_in(block)}
    return Value({name: value for name, value in values.items() if value}, kind=OBJECT, site=site_of(block))


def _rounds(interpreter: Interpreter, outer: Block, name: str, scope: Scope) -> _Rounds:
    nested = sorted([*outer.blocks(name), *dynamic_blocks(outer, name)], key=lambda one: one.start)
    rounds, collections, is_sure = [], [], True
    for block in nested:
        if block.type != "dynamic":
            rounds.append((block, scope))
            continue
        collection, named = interpreter.value(block.value("for_each"), scope), block.value("iterator")
        collections.append(collection)
        try:
            pairs = rounds_of(collection)
        except (NotKnownError, InvalidError):
            pairs, is_sure = [(unknown("key", [collection]), unknown("value", [collection]))], False
        iterator = named.text.strip('"') if named else block.labels[0]
        for key, value in pairs:
            inner = scope.bind(iterator, Value({"key": key, "value": value}, kind=OBJECT))
            rounds += [(content, inner) for content in block.blocks("content")]
    return nested, rounds, collections, is_sure
