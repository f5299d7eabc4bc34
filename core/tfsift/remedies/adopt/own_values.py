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
from tfsift.hcl.code import expression, literal
from tfsift.hcl.layout import tidy
from tfsift.hcl.locators import Locator, locator_of
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import SourceFile
from tfsift.hcl.text import parenthesized
from tfsift.plan.addresses import InstanceKey
from tfsift.remedies.adopt.candidates import Candidate, InstanceOfMany, Rank, TraceFrame, is_reference
from tfsift.remedies.adopt.effects import CurrentSource
from tfsift.remedies.adopt.value_edits import END, ValueEdit, applied, typed_like
from tfsift.remedies.adopt.writing import own_inputs
from tfsift.remedies.intents import AddingWrap, InWrap, ReplaceText, Seed, Wrap
from tfsift.values.paths import Steps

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
        return Edit(self.action, at._replace(steps=(*at.steps, *steps, *self.steps)), literal(self.value))


class SharedValue(NamedTuple):
    """An argument, or a part of one, that several instances use."""

    at: Locator
    code: str
    value: Value
    place: Candidate
    """Its file and frame, with no intents yet."""
    may_be_replaced: bool


class OwnValues:
    def __init__(self, evaluator: CurrentSource, instance_frame: InstanceFrame) -> None:
        self._evaluator, self._instance_frame = evaluator, instance_frame

    def candidates(self, shared: SharedValue, edit: ValueEdit) -> Iterator[Candidate]:
        frame = shared.place.frame
        is_in_block = frame.definition and frame.definition.header[0] in ("resource", "data", "module")
        if not is_in_block or shared.place.file.is_json or "<<" in shared.code:
            return
        if (form := _form(shared, edit)) is None:
            return
        function, own = form

        def written(code: str, *more: Candidate) -> Candidate:
            seed = Wrap("set", shared.at, expression(code))
            if function:
                seed = AddingWrap("set", shared.at, expression(f"{function}({shared.code}, {code})"))
            intents = (seed, *(intent for place in more for intent in place.intents))
            return shared.place._replace(intents=intents, rank=Rank.OWN_VALUE, other_places=more)

        name = _unique_name(shared)
        if frame.repetitions:
            for code, entry in _in_entry(shared, name, own):
                yield written(code, entry)
            table_steps = [1] if function else []
            table_steps += [0 for _ in frame.repetitions]
            in_table = InWrap(*own.by_keys(frame.repetitions).written_at(shared.at, *table_steps))
            yield written(_lookup("{}", frame.repetitions, own.default), shared.place._replace(intents=(in_table,)))
        code = _lookup(f"var.{name}", frame.repetitions, own.default)
        if not (
            function or frame.repetitions or _is_constant(shared.code)
        ):  # a variable's default cannot refer to anything
            code, own = f"{code} != null ? {code} : {parenthesized(shared.code)}", own._replace(default="null")
        for places in self._through_variable(frame.scope, shared.place.file, name, own.by_keys(frame.repetitions)):
            yield written(code, *places)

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


def _form(shared: SharedValue, edit: ValueEdit) -> tuple[str | None, OwnValue] | None:
    """The function that adds the instance's own member to the shared value, or None if it replaces that value."""
    old, step = shared.value, edit.steps[0] if edit.steps else None
    if isinstance(step, str) and len(edit.steps) == 1 and edit.action == "set" and isinstance(old.data, dict):
        member = old.get(step)
        return None if member and is_reference(member) else ("merge", OwnValue("set", (step,), edit.value, "{}"))
    if edit.steps == (END,) and isinstance(old.data, list):
        return "setunion" if old.kind == SET else "concat", OwnValue("add", (), edit.value, "[]")
    if old.data is None and edit.action == "set" and all(isinstance(step, str) for step in edit.steps):
        return (None, OwnValue("set", edit.steps, edit.value, shared.code)) if shared.may_be_replaced else None
    if shared.may_be_replaced:
        return None, OwnValue("set", (), typed_like(old.data, applied(old.plain, edit)), shared.code)
    return None


def _in_entry(shared: SharedValue, unique_name: str, own: OwnValue) -> Iterator[tuple[str, Candidate]]:
    """A new field in the instance's entry. A map or a list with a type would need that field in every entry."""
    repetition = shared.place.frame.repetitions[-1]
    entries = list(repetition.members.parts)
    if repetition.members.kind not in (OBJECT, TUPLE) or not all(entry.kind == OBJECT for entry in entries):
        return
    name = _argument_name(shared.at) if repetition.is_inline else unique_name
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
