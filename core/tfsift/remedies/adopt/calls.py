"""Runs functions and operators backwards: which edit of an argument gives the edit of the result?

These are proposals. Each is tried by evaluating the edited source.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice

from tfsift.configuration.functions import call
from tfsift.configuration.value import Value, as_text
from tfsift.remedies.adopt.value_edits import (
    DOCUMENT,
    END,
    ValueEdit,
    applied,
    canonical,
    edits_between,
    typed_like,
    yaml_content,
)
from tfsift.secrets.encodings import decoded_base64
from tfsift.values.paths import Steps

_CHOOSING = "try coalesce coalescelist max min"
_KEEPING = """tomap tolist toset tostring tonumber tobool sensitive nonsensitive distinct sort compact setsubtract
    lower upper trimspace chomp abs ceil floor"""
_MOST_ALIKE = 3


def through_call(
    name: str, arguments: Sequence[Value], result: Value, edit: ValueEdit
) -> Iterator[tuple[int, ValueEdit]]:
    """Yields the index of an argument, with the edit for it."""
    backwards = list(reversed(range(len(arguments))))
    if name in ("jsonencode", "yamlencode") and edit.steps[:1] == (DOCUMENT,):
        yield 0, edit.inner
    elif name == "jsonencode":
        return
    elif name == "jsondecode":
        yield 0, edit.under(DOCUMENT)
    elif name == "yamlencode":  # inside another function, such as base64encode()
        if (live := yaml_content(edit.value)) is not None:
            yield from ((0, inner) for inner in islice(edits_between(arguments[0].plain, live, ()), 1))
    elif name == "sum":
        for at, term in reversed(list(enumerate(arguments[0].parts))):
            others = call("-", [result, term])
            yield from (
                (0, inner.under(at)) for index, inner in through_operator("+", [term, others], edit) if not index
            )
    elif name == "lookup":
        if (key := as_text(arguments[1].data)) is not None:
            yield 0, edit.under(key)
        if len(arguments) == 3:
            yield 2, edit
    elif name == "split" and isinstance(separator := arguments[0].data, str):
        yield 1, ValueEdit((), "set", separator.join(map(str, applied(result.plain, edit) or ())))
    elif name == "contains" and isinstance(edit.value, bool):
        yield from ((0, inner) for inner in _membership(arguments[0], arguments[1], edit.value))
    elif name in _CHOOSING.split():
        yield from ((index, edit) for index in range(len(arguments)))
    elif name == "merge":
        yield from ((index, edit) for index in backwards)
    elif edit.steps == (END,):
        yield from ((index, edit) for index in backwards if isinstance(arguments[index].data, list))
    elif name in _KEEPING.split() and not (edit.steps and isinstance(edit.steps[0], int) and edit.steps[0] >= 0):
        yield 0, edit
    else:
        yield from _by_member(arguments, result, edit)
        if not edit.steps:
            yield from _by_text(name, arguments, result, edit)


def _membership(members: Value, member: Value, is_wanted: bool) -> Iterator[ValueEdit]:
    if is_wanted and member.is_known and not member.all_origins:
        yield ValueEdit((END,), "insert", member.plain)
    elif not is_wanted:
        for index, other in enumerate(members.parts):
            if other.plain == member.plain:
                yield ValueEdit((index,), "remove")


def _by_member(arguments: Sequence[Value], result: Value, edit: ValueEdit) -> Iterator[tuple[int, ValueEdit]]:
    """For any function that hands on members of its arguments."""
    for member, rest in ((result.get(edit.steps[0]) if edit.steps else None, edit.inner), (result, edit)):
        if member is None:
            continue
        for index, argument in enumerate(arguments):
            yield from ((index, rest.under(*steps)) for steps in islice(paths_to(member, argument), _MOST_ALIKE))


def paths_to(member: Value, holder: Value, steps: Steps = ()) -> Iterator[Steps]:
    if holder.site in (member.site, None) and canonical(holder.plain) == canonical(member.plain):
        yield steps
    elif isinstance(holder.data, dict | list):
        for step, inner in holder.data.items() if isinstance(holder.data, dict) else enumerate(holder.data):
            yield from paths_to(member, inner, (*steps, step))


def _by_text(name: str, arguments: Sequence[Value], result: Value, edit: ValueEdit) -> Iterator[tuple[int, ValueEdit]]:
    old, new = result.data, as_text(edit.value)
    if not isinstance(old, str) or new is None:
        return
    if name == "base64encode" and (decoded := decoded_base64(new)):
        yield 0, ValueEdit((), "set", decoded)
    elif name == "join" and isinstance(arguments[0].data, str) and arguments[0].data:
        yield 1, ValueEdit((), "set", new.split(arguments[0].data))
    else:
        for index, argument in enumerate(arguments):
            if (index or name != "format") and (inner := as_part(argument, old, new)):
                yield index, inner


def as_part(part: Value, old: str, new: str) -> ValueEdit | None:
    """The edit of a part of a text, if all that differs lies where that part stands."""
    text, start = as_text(part.data), -1
    while text is not None and (start := old.find(text, start + 1)) >= 0:
        head, tail = old[:start], old[start + len(text) :]
        if new.startswith(head) and new[start:].endswith(tail):
            middle = new[start : len(new) - len(tail)]
            # Text that is merely added next to a part is no new value for that part.
            if not (text and (middle.startswith(text) or middle.endswith(text))) or middle.isalnum():
                return ValueEdit((), "set", typed_like(part.data, middle))
    return None


def through_operator(operator: str, operands: Sequence[Value], edit: ValueEdit) -> Iterator[tuple[int, ValueEdit]]:
    if operator == "!" and isinstance(edit.value, bool):
        yield 0, ValueEdit((), "set", not edit.value)
    numbers = [typed_like(0, number) for number in (*(operand.data for operand in operands), edit.value)]
    if len(numbers) != 3 or not all(type(number) in (int, Decimal) for number in numbers):
        return
    left, right, result = map(Fraction, numbers)
    solutions = {
        "+": (result - right, result - left),
        "-": (result + right, left - result),
        "*": (result / right if right else None, result / left if left else None),
        "/": (result * right, left / result if result else None),
    }
    for index, solution in enumerate(solutions.get(operator, ())):
        if solution is not None and solution.denominator == 1:
            yield index, ValueEdit((), "set", solution.numerator)
