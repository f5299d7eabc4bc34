"""Builds a child's `for_each` from the loops around its entry, keeping the author's expressions."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tfsift.errors import RefusedError
from tfsift.hcl.edits import Splice, spliced
from tfsift.hcl.expressions import references_in
from tfsift.hcl.source import Block
from tfsift.remedies.split.source_entries import Loop

Names = dict[tuple[str, ...], str]
_FOR_VARIABLES = re.compile(r"\bfor\s+([\w-]+)(?:\s*,\s*([\w-]+))?\s+in\b")


class Repetition(NamedTuple):
    for_each: str
    rename: Callable[[str], str]
    """Makes code from inside the loops say `each` instead."""


def _name_taken(name: str) -> RefusedError:
    return RefusedError(f"A loop's variable is called {name}, which the new for_each needs.", "Rename that variable.")


def renamed(code: str, names: Names) -> str:
    data, roots = code.encode(), {name[0] for name in names}
    splices = []
    for reference in references_in(data):
        spelled = ".".join(reference.names[:2]).encode()
        if reference.names[:2] in names and data.startswith(spelled, reference.start):
            splices.append(Splice(reference.start, reference.start + len(spelled), names[reference.names[:2]].encode()))
        elif (
            reference.names[0] in roots
            and not reference.is_call
            and not data[reference.end :].lstrip().startswith((b"=", b":"))
        ):
            raise RefusedError(
                f"An entry uses {reference.names[0]} in a way that tfsift cannot rewrite.",
                "Write it with .key or .value.",
            )
    inner = {name for pair in _FOR_VARIABLES.findall(code) for name in pair}
    if taken := sorted(inner & {splice.text.decode() for splice in splices}):
        raise _name_taken(taken[0])
    return spliced(data, splices).decode()


def _variables(loop: Loop) -> Names:
    if loop.iterator == "count":
        return {("count", "index"): loop.name}
    return {(loop.iterator, "key"): f"{loop.name}_key", (loop.iterator, "value"): loop.name}


def _used(names: Names, codes: list[str]) -> Names:
    mentioned = {reference.names[:2] for code in codes for reference in references_in(code.encode())}
    return {name: variable for name, variable in names.items() if name in mentioned}


def instance_key(parent: Block) -> str:
    """Code for the current instance's key; empty for a block with no `count` or `for_each`."""
    if parent.value("count"):
        return "count.index"
    return "each.key" if parent.value("for_each") else ""


def instance_index(parent: Block) -> str:
    key = instance_key(parent)
    return f"[{key}]" if key else ""


def parent_loop(parent: Block) -> Loop | None:
    if count := parent.value("count"):
        return Loop("count", "index", f"range({count.text})")
    return Loop("each", "parent", each.text) if (each := parent.value("for_each")) else None


def for_every_instance(loop: Loop, code: str) -> str:
    """A list or a map of what `code` gives in each instance of the parent, to be indexed as the parent was."""
    value = renamed(code, _variables(loop))
    if loop.iterator == "count":
        return f"[\nfor {loop.name} in {loop.collection} :\n{value}\n]"
    return f"{{\nfor {loop.name}_key, {loop.name} in {loop.collection} :\n{loop.name}_key => {value}\n}}"


def repetition(loops: list[Loop], key: str, condition: str | None, body: list[str]) -> Repetition:
    """`loops` go from the outermost in; `body` is the code of the child's arguments."""
    names = {name: variable for loop in loops for name, variable in _variables(loop).items()}
    if taken := [loop.name for loop in loops if sum(loop.name == other.name for other in loops) > 1]:
        raise _name_taken(taken[0])
    only = loops[0]
    if len(loops) == 1 and not condition and only.iterator != "count":
        direct = {name: f"each.{name[1]}" for name in names}
        if key == f"{only.iterator}.key":
            return Repetition(only.collection, lambda code: renamed(code, direct))
        if key == f"{only.iterator}.value" and only.name in ("member", "source"):
            is_set = only.collection.startswith("toset(") and only.collection.count("(") == 1
            return Repetition(
                only.collection if is_set else f"toset({only.collection})", lambda code: renamed(code, direct)
            )
    passed = _used(names, body)
    if len(passed) == 1:
        value, inside = next(iter(passed.values())), dict.fromkeys(passed, "each.value")
    else:
        value = "{\n" + "".join(f"{name} = {name}\n" for name in passed.values()) + "}" if passed else "true"
        inside = {name: f"each.value.{variable}" for name, variable in passed.items()}
    needed = _used(names, [*body, key, condition or "", *(loop.collection for loop in loops[1:])])
    text = f"{renamed(key, names)} => {value}" + (f"\nif {renamed(condition, names)}" if condition else "")
    for depth, loop in reversed(list(enumerate(loops))):
        outer = {name: variable for enclosing in loops[:depth] for name, variable in _variables(enclosing).items()}
        variables = f"{loop.name}_key, {loop.name}" if (loop.iterator, "key") in needed else loop.name
        head = f"for {variables} in {renamed(loop.collection, outer)} :"
        text = f"{{\n{head}\n{text}\n}}" if loop is loops[-1] else f"merge([\n{head} {text}\n]...)"
    return Repetition(text, lambda code: renamed(code, inside))
