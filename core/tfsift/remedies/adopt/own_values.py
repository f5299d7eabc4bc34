"""Gives one instance a value of its own where several share an expression.

In order: a new field in its `for_each` entry, a table by instance key, or a new variable of its module.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.references import Definition
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.value import OBJECT, SET, TUPLE, Value
from tfsift.hcl import expressions as e
from tfsift.hcl.code import Code, expression
from tfsift.hcl.layout import tidy
from tfsift.hcl.locators import Locator, locator_of
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import SourceFile
from tfsift.hcl.text import parenthesized
from tfsift.plan.addresses import InstanceKey
from tfsift.remedies.adopt.candidates import Candidate, InstanceOfMany, Rank, TraceFrame
from tfsift.remedies.adopt.evaluators import CurrentSource
from tfsift.remedies.adopt.value_edits import END, ValueEdit, applied, typed_like
from tfsift.remedies.adopt.writing import (
    code_of,
    filter_around,
    own_inputs,
    with_other_member,
    without_key,
    without_member,
)
from tfsift.remedies.intents import AddingWrap, InWrap, ReplaceText, Seed, Wrap
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps

FILTER = "for"
_GENERIC_NAMES = ("this", "main", "default")
_MOST_FIELD_PLACES = 2

InstanceFrame = Callable[[Scope, Declaration, InstanceKey, str], TraceFrame]


class OwnValue(NamedTuple):
    """What the one instance gets, and what the others keep."""

    action: Literal["set", "add"]
    steps: Steps
    value: Any
    default: str
    """Code for the other instances."""

    def by_keys(self, repetitions: Sequence[InstanceOfMany]) -> "OwnValue":
        """The same inside a table with one level for each repetition."""
        if not repetitions:
            return self
        return self._replace(steps=(*(str(repetition.key) for repetition in repetitions), *self.steps), default="{}")

    def written_at(self, at: Locator, *steps: str | int) -> Edit:
        return Edit(self.action, at._replace(steps=(*at.steps, *steps, *self.steps)), code_of(self.value))


class SharedValue(NamedTuple):
    """An argument, or a part of one, that several instances use."""

    at: Locator
    node: e.Expression
    value: Value
    place: Candidate
    """Its file and frame, with no intents yet."""
    may_be_replaced: bool


class OwnValues:
    def __init__(self, evaluator: CurrentSource, instance_frame: InstanceFrame) -> None:
        self._evaluator, self._instance_frame = evaluator, instance_frame

    def candidates(self, shared: SharedValue, edit: ValueEdit) -> Iterator[Candidate]:
        frame, function = shared.place.frame, function_for(shared.value, edit)
        if not _can_be_wrapped(shared) or (own := _own_value(shared, function, edit)) is None:
            return
        suffix = "_left_out" if function == FILTER else ""
        name = _unique_name(shared) + suffix
        if frame.repetitions:
            field = _argument_name(shared.at) + suffix if frame.repetitions[-1].is_inline else name
            for code, entry in _in_entry(shared, field, own):
                yield _wrapped(shared, function, code, entry)
        if frame.repetitions or function == FILTER:
            yield _in_table(shared, function, own)
        code, old = _lookup(f"var.{name}", frame.repetitions, own.default), shared.node.text
        if not (function or frame.repetitions or _is_constant(old)):  # a variable's default cannot refer to anything
            code, own = f"{code} != null ? {code} : {parenthesized(old)}", own._replace(default="null")
        for places in self._through_variable(frame.scope, shared.place.file, name, own.by_keys(frame.repetitions)):
            yield _wrapped(shared, function, code, *places)

    def in_table(self, shared: SharedValue, edit: ValueEdit) -> Iterator[Candidate]:
        """For an edit whose value is code. That must stay in its block, where its names have their meaning."""
        function = function_for(shared.value, edit)
        if _can_be_wrapped(shared) and shared.place.frame.repetitions and (function or not edit.steps):
            own = (
                OwnValue("add", (), edit.value, "[]") if function else OwnValue("set", (), edit.value, shared.node.text)
            )
            yield _in_table(shared, function, own)

    def in_loop(self, shared: SharedValue, member: str, new: Code | None) -> Iterator[Candidate]:
        """Swaps a member of a list, or leaves it out. A copy of the list would lose its other references."""
        place, instance = shared.place._replace(rank=Rank.OWN_VALUE), _instance(shared)
        if _can_be_wrapped(shared) and new:
            yield place._replace(intents=with_other_member(place.file, shared.node, member, new.native, instance))
        elif _can_be_wrapped(shared):
            yield place._replace(intents=without_member(place.file, shared.node, member, instance))

    def _through_variable(
        self, scope: Scope, file: SourceFile, name: str, own: OwnValue
    ) -> Iterator[tuple[Candidate, ...]]:
        """Declares a variable in a module, and sets it in its call or, failing that, further out."""
        call = scope.call
        if ("variable", name) in call.module.declarations:
            return
        declared = _new_variable(scope, file, name, own.default)
        if not (call.parent and call.declaration):
            for place in self._root_input(declared.frame, name, own):
                yield declared, place
            return
        block = call.declaration.block
        if block.file.is_json:
            return
        frame = self._instance_frame(
            Scope(call.parent, scope.module[:-1]), call.declaration, scope.module[-1].key, name
        )
        at, in_call = locator_of(block, (name,)), Candidate((), block.file, block.start, frame)
        table = own.by_keys(frame.repetitions)
        if frame.repetitions:
            seed = Seed("set", at, expression(_lookup("{}", frame.repetitions, own.default)))
            yield declared, in_call._replace(intents=(seed, table.written_at(at, 0)))
        else:
            yield declared, in_call._replace(intents=(own.written_at(at),))
        outer_name = _identifier(call.names[-1], name)
        passed_on = Edit("set", at, expression(_lookup(f"var.{outer_name}", frame.repetitions, own.default)))
        for places in self._through_variable(frame.scope, block.file, outer_name, table):
            yield declared, in_call._replace(intents=(passed_on,)), *places

    def _root_input(self, frame: TraceFrame, name: str, own: OwnValue) -> Iterator[Candidate]:
        """Where several deployments share the root module: in this one's variable file, or its unit's inputs."""
        configuration, at = self._evaluator.configuration, None
        if named := self._evaluator.root_values.named:
            file = configuration.sources.at(named[-1])
            at = Locator(file.path, (), ())
        elif isinstance(configuration, UnitConfiguration):
            file = configuration.sources.at(configuration.folder / UNIT_FILE)
            at = own_inputs(file)
        if at:
            yield Candidate((own.written_at(at, name),), file, 0, frame)


def function_for(old: Value, edit: ValueEdit) -> str | None:
    """What adds a member to a collection, or leaves one out. None if the edit needs another value as a whole."""
    if edit.steps == (END,) and isinstance(old.data, list):
        return "setunion" if old.kind == SET else "concat"
    if len(edit.steps) == 1 and isinstance(edit.steps[0], str) and (isinstance(old.data, dict) or old.data is UNKNOWN):
        return "merge" if edit.action == "set" else FILTER
    return None


def _own_value(shared: SharedValue, function: str | None, edit: ValueEdit) -> OwnValue | None:
    old = shared.value
    if function == "merge":
        return OwnValue("set", edit.steps, edit.value, "{}")
    if function:
        return OwnValue("add", (), edit.steps[0] if function == FILTER else edit.value, "[]")
    if not shared.may_be_replaced:
        return None
    if old.data is None and edit.action == "set" and all(isinstance(step, str) for step in edit.steps):
        return OwnValue("set", edit.steps, edit.value, shared.node.text)
    return OwnValue("set", (), typed_like(old.data, applied(old.plain, edit)), shared.node.text)


def _can_be_wrapped(shared: SharedValue) -> bool:
    definition = shared.place.frame.definition
    is_in_block = definition is not None and definition.header[0] in ("resource", "data", "module")
    return is_in_block and not shared.place.file.is_json and "<<" not in shared.node.text


def _arguments_so_far(old: e.Expression, function: str | None) -> tuple[e.Expression, ...]:
    """Those of a call of the same function, which can take one more."""
    return old.arguments if isinstance(old, e.FunctionCall) and old.name == function and not old.spreads else ()


def _wrapped(shared: SharedValue, function: str | None, code: str, *more: Candidate) -> Candidate:
    """Puts `code`, which gives each instance its own part, into the shared expression."""
    old = shared.node
    seed: Seed = Wrap("set", shared.at, expression(code))
    if function == FILTER:
        seed = Wrap("set", shared.at, expression(f"{filter_around(old)}{code}, key) }}"))
    elif arguments := _arguments_so_far(old, function):
        head, tail = old.data[old.start : arguments[-1].end].decode(), old.data[arguments[-1].end : old.end].decode()
        gap = ",\n" if b"\n" in old.data[old.start : arguments[0].start] else ", "
        seed = Seed("set", shared.at, expression(f"{head}{gap}{code}{tail}"))
    elif function:
        seed = AddingWrap("set", shared.at, expression(f"{function}({old.text}, {code})"))
    intents = (seed, *(intent for place in more for intent in place.intents))
    return shared.place._replace(intents=intents, rank=Rank.OWN_VALUE, other_places=more)


def _instance(shared: SharedValue) -> dict[str, str | int]:
    return {repetition.key_code: repetition.key for repetition in shared.place.frame.repetitions}


def _in_table(shared: SharedValue, function: str | None, own: OwnValue) -> Candidate:
    place, repetitions = shared.place, shared.place.frame.repetitions
    if function == FILTER:  # no locator leads into a `for`
        intents = without_key(place.file, shared.node, own.value, _instance(shared))
        return place._replace(intents=intents, rank=Rank.OWN_VALUE)
    arguments = _arguments_so_far(shared.node, function)
    steps = [len(arguments) or 1] if function else []
    entry = own.by_keys(repetitions).written_at(shared.at, *steps, *(0 for _ in repetitions))
    table = place._replace(intents=(entry if arguments else InWrap(*entry),))
    return _wrapped(shared, function, _lookup("{}", repetitions, own.default), table)


def _in_entry(shared: SharedValue, name: str, own: OwnValue) -> Iterator[tuple[str, Candidate]]:
    """A new field in the instance's entry. A map or a list with a type would need that field in every entry."""
    repetition = shared.place.frame.repetitions[-1]
    entries = list(repetition.members.parts)
    if repetition.members.kind not in (OBJECT, TUPLE) or not all(entry.kind == OBJECT for entry in entries):
        return
    if repetition.key_code == "count.index" or any(name in entry.data for entry in entries):
        return
    field = ValueEdit((name, *own.steps), "set", [own.value] if own.action == "add" else own.value)
    places = (place for place in repetition.member_source(field) if place.rank is Rank.IN_PLACE)
    for place in islice(places, _MOST_FIELD_PLACES):
        yield f"try({repetition.key_code.removesuffix('.key')}.value.{name}, {own.default})", place


def _lookup(table: str, repetitions: Sequence[InstanceOfMany], default: str) -> str:
    for repetition in repetitions:
        table = f"lookup({table}, {repetition.key_code}, {default if repetition is repetitions[-1] else '{}'})"
    return table


def _is_constant(code: str) -> bool:
    return re.fullmatch(r'-?[\d.]+|true|false|null|"[^"${%]*"', code) is not None


def _new_variable(scope: Scope, beside: SourceFile, name: str, default: str) -> Candidate:
    module = scope.call.module
    file = next((source for source in module.sources if source.path == module.folder / "variables.tf"), beside)
    gap = "\n" if file.data.endswith(b"\n") else "\n\n"
    text = gap + tidy(f'variable "{name}" {{\ndefault = {default}\n}}\n'.encode()).decode()
    frame = TraceFrame(Scope(scope.call, scope.module), Definition(("var", name)))
    return Candidate((ReplaceText(file.path, len(file.data), len(file.data), text),), file, len(file.data), frame)


def _argument_name(at: Locator) -> str:
    """As in `root_block_device_volume_size`. An index counts only after the first block."""
    return _identifier(*(str(step) for step in at.steps if step not in (0, "dynamic", "content")))


def _unique_name(shared: SharedValue) -> str:
    """A name that no other block of the module would choose, since several marks may go into one patch."""
    kind, *labels = shared.at.header
    module, words = shared.place.frame.module, labels[-1:]
    namesakes = [header for header in module.declarations if header[0] != "variable" and header[-1] == labels[-1]]
    if kind != "module" and (labels[-1] in _GENERIC_NAMES or len(namesakes) > 1):
        words = [labels[0].partition("_")[2], *(word for word in words if word not in _GENERIC_NAMES)]
    return _identifier(*words, _argument_name(shared.at))


def _identifier(*words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", "_".join(words).lower()).strip("_")
