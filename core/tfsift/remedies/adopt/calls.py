"""Runs functions and operators backwards: what must an argument be for the result to meet a want?

These are proposals. Each is tried by evaluating the edited source.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice

from tfsift.configuration.functions import call
from tfsift.configuration.value import Value, as_text
from tfsift.remedies.adopt.value_edits import DOCUMENT, END, ValueEdit, applied, canonical, typed_like, wants
from tfsift.secrets.encodings import decoded_base64
from tfsift.values.paths import Steps

_CHOOSING = "try coalesce coalescelist max min"
_KEEPING = """tomap tolist toset tostring tonumber tobool sensitive nonsensitive distinct sort compact setsubtract
    lower upper trimspace chomp abs ceil floor"""
_MOST_ALIKE = 3


def through_call(
    name: str, arguments: Sequence[Value], result: Value, want: ValueEdit
) -> Iterator[tuple[int, ValueEdit]]:
    """The index of an argument, and the want for it."""
    backwards = list(reversed(range(len(arguments))))
    if name == "jsonencode":
        yield from [(0, want.inner)] * (want.steps[:1] == (DOCUMENT,))
    elif name == "jsondecode":
        yield 0, want.under(DOCUMENT)
    elif name == "yamlencode" and isinstance(want.value, str):
        live = call("yamldecode", [Value(want.value)])
        yield from ((0, one) for one in islice(wants(arguments[0].plain, live.plain, ()), 1) if live.is_known)
    elif name == "sum":
        for at, term in reversed(list(enumerate(arguments[0].parts))):
            others = call("-", [result, term])
            yield from ((0, its.under(at)) for index, its in through_operator("+", [term, others], want) if not index)
    elif name == "lookup":
        yield from [(0, want.under(key))] if (key := as_text(arguments[1].data)) is not None else []
        yield from [(2, want)] * (len(arguments) == 3)
    elif name == "split" and isinstance(separator := arguments[0].data, str):
        yield 1, ValueEdit((), "set", separator.join(map(str, applied(result.plain, want) or ())))
    elif name == "contains" and isinstance(want.value, bool):
        yield from ((0, one) for one in _membership(arguments[0], arguments[1], want.value))
    elif name in _CHOOSING.split():
        yield from ((index, want) for index in range(len(arguments)))
    elif name == "merge":
        yield from ((index, want) for index in backwards)
    elif want.steps == (END,):
        yield from ((index, want) for index in backwards if isinstance(arguments[index].data, list))
    elif name in _KEEPING.split() and not (want.steps and isinstance(want.steps[0], int) and want.steps[0] >= 0):
        yield 0, want
    else:
        yield from _by_member(arguments, result, want)
        yield from () if want.steps else _by_text(name, arguments, result, want)


def _membership(members: Value, member: Value, is_wanted: bool) -> Iterator[ValueEdit]:
    if is_wanted and member.is_known and not member.all_origins:
        yield ValueEdit((END,), "insert", member.plain)
    elif not is_wanted:
        yield from (ValueEdit((at,), "remove") for at, one in enumerate(members.parts) if one.plain == member.plain)


def _by_member(arguments: Sequence[Value], result: Value, want: ValueEdit) -> Iterator[tuple[int, ValueEdit]]:
    """For any function that hands on members of its arguments."""
    for member, rest in ((result.get(want.steps[0]) if want.steps else None, want.inner), (result, want)):
        for index, argument in enumerate(arguments) if member else ():
            assert member
            yield from ((index, rest.under(*steps)) for steps in islice(paths_to(member, argument), _MOST_ALIKE))


def paths_to(member: Value, holder: Value, steps: Steps = ()) -> Iterator[Steps]:
    if holder.site in (member.site, None) and canonical(holder.plain) == canonical(member.plain):
        yield steps
    elif isinstance(holder.data, dict | list):
        for step, inner in holder.data.items() if isinstance(holder.data, dict) else enumerate(holder.data):
            yield from paths_to(member, inner, (*steps, step))


def _by_text(name: str, arguments: Sequence[Value], result: Value, want: ValueEdit) -> Iterator[tuple[int, ValueEdit]]:
    old, new = result.data, as_text(want.value)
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
    """The want for a part of a text, if all that differs lies where that part stands."""
    text, start = as_text(part.data), -1
    while text is not None and (start := old.find(text, start + 1)) >= 0:
        head, tail = old[:start], old[start + len(text) :]
        if new.startswith(head) and new[start:].endswith(tail):
            middle = new[start : len(new) - len(tail)]
            # Text that is merely added next to a part is no new value for that part.
            if not (text and (middle.startswith(text) or middle.endswith(text))) or middle.isalnum():
                return ValueEdit((), "set", typed_like(part.data, middle))
    return None


def through_operator(operator: str, operands: Sequence[Value], want: ValueEdit) -> Iterator[tuple[int, ValueEdit]]:
    if operator == "!" and isinstance(want.value, bool):
        yield 0, ValueEdit((), "set", not want.value)
    numbers = [typed_like(0, one) for one in (*(operand.data for operand in operands), want.value)]
    if len(numbers) != 3 or not all(type(one) in (int, Decimal) for one in numbers):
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
