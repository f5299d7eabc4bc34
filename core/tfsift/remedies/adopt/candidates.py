"""A place where a value could be edited, and the scope in which the tracer reached it."""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from tfsift.configuration.interpreter import Scope
from tfsift.configuration.modules import Module
from tfsift.configuration.references import Definition
from tfsift.configuration.value import Value
from tfsift.hcl.expressions import Expression
from tfsift.hcl.source import SourceFile
from tfsift.remedies.adopt.value_edits import ValueEdit
from tfsift.remedies.adopt.writing import Intents
from tfsift.remedies.cycles import NewReference


class Rank(IntEnum):
    """How much an edit changes the shape of the source. A lower one is tried first."""

    IN_PLACE = 0
    """It edits the value where it is set."""
    OVERRIDE = 1
    """It puts a constant in place of, or on top of, what an expression gave."""
    OWN_VALUE = 2
    """It adds a way for one instance to differ from the others."""


class Candidate(NamedTuple):
    intents: Intents
    file: SourceFile
    offset: int
    frame: "TraceFrame"
    rank: Rank = Rank.IN_PLACE
    drops_variable: bool = False
    """A variable would no longer count there."""
    other_places: tuple["Candidate", ...] = ()
    """Where else `intents` edit."""
    cuts: tuple[str, ...] = ()
    """The links that a constant would replace."""
    refers_to: NewReference | None = None
    """The reference that gives the live value."""

    @property
    def places(self) -> tuple["Candidate", ...]:
        return self, *self.other_places


Source = Callable[[ValueEdit], Iterator[Candidate]]
"""Finds the places for an edit of one value, such as an iterator's."""


class InstanceOfMany(NamedTuple):
    """One of several instances of a block, or one of several rounds of a `dynamic` block."""

    key_code: str
    """As in `each.key`."""
    key: str | int
    members: Value
    member_source: Source
    is_inline: bool
    """The collection is written in the block itself."""


class TraceFrame(NamedTuple):
    scope: Scope
    definition: Definition | None
    """None in a data file or a template."""
    sources: Mapping[str, Source] = {}
    """Where `each` and the iterators get their values."""
    repetitions: tuple[InstanceOfMany, ...] = ()
    """Outermost first."""

    @property
    def module(self) -> Module:
        return self.scope.call.module

    def bind(self, name: str, value: Value, source: Source) -> "TraceFrame":
        return self._replace(scope=self.scope.bind(name, value), sources={**self.sources, name: source})


def nowhere(_: ValueEdit) -> Iterator[Candidate]:
    return iter(())


def under_value(member_source: Source) -> Source:
    """The source of `each` or of a dynamic block's iterator, which hold their member as `value`."""

    def source(edit: ValueEdit) -> Iterator[Candidate]:
        if edit.steps[:1] == ("value",):
            yield from member_source(edit.inner)

    return source


def is_reference(value: Value) -> bool:
    """Whether a value comes from something that no constant can stand for."""
    return bool(value.all_origins) or not value.is_known


def links_of(node: Expression, value: Value) -> tuple[str, ...]:
    """Names for what a value comes from that no constant can stand for."""
    origins = (origin for origin in value.all_origins if origin.kind != "unread")
    names = sorted({".".join(filter(None, (origin.name, origin.attribute))) for origin in origins})
    if not names and (is_reference(value) or refers_to(node, "module")):
        used = (".".join(used.names) + ("()" if used.is_call else "") for used in node.references())
        names = list(dict.fromkeys(used)) or ["an expression"]
    return tuple(names)


def refers_to(node: Expression, root: str) -> bool:
    return any(reference.names[0] == root for reference in node.references())


def has_maps(value: Value) -> bool:
    return any(isinstance(part.data, dict) and part.data for part in value.throughout())
