"""Operators, and functions of numbers and of network addresses."""

import ipaddress
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.value import OBJECT, TUPLE, InvalidError, NotKnownError, Value
from tfsift.values.equality import UNKNOWN, same

NEGATE = "0-"
_LONGEST_RANGE = 1024


def _binary(value: Fraction) -> Fraction:
    """Terraform computes in binary, so only such fractions come out exactly."""
    if value.denominator.bit_count() != 1 or value.denominator > 1024 or abs(value) > 2**60:
        raise NotKnownError
    return value


def _arithmetic(compute: Callable[[Fraction, Fraction], Fraction]) -> Callable[[Value, Value], int | Decimal]:
    def operate(left: Value, right: Value) -> int | Decimal:
        a, b = (_binary(Fraction(c.number(operand))) for operand in (left, right))
        # Go has a negative zero, and takes a remainder towards zero.
        if (compute in (operator.truediv, operator.mod) and not b) or (compute is operator.mod and min(a, b) < 0):
            raise NotKnownError
        result = _binary(compute(a, b))
        if not result and min(a, b) < 0 and compute in (operator.mul, operator.truediv):
            raise NotKnownError
        return result.numerator if result.denominator == 1 else Decimal(result.numerator) / result.denominator

    return operate


def _negate(value: Value) -> int | Decimal:
    if not c.number(value):
        raise NotKnownError
    return -c.number(value)


def equal(left: Value, right: Value) -> bool:
    if left.data is None or right.data is None:
        if any(operand.data is UNKNOWN and not operand.samples for operand in (left, right)):
            raise NotKnownError
        return left.data is right.data
    if not same(c.exact(left), c.exact(right)):
        return False
    # Collections with the same members are equal only if they have the same type too.
    parts = [
        part for side in (left, right) for part in side.throughout() if not isinstance(part.data, str | int | Decimal)
    ]
    if all(part.kind in (TUPLE, OBJECT) for part in parts):
        return True
    if left.kind and right.kind and left.kind != right.kind:
        return False
    raise NotKnownError


def _logic(decisive: bool) -> Callable[[Value, Value], bool]:
    def operate(left: Value, right: Value) -> bool:
        if not all(isinstance(operand.data, bool | str) for operand in (left, right)):
            if any(operand.data is decisive for operand in (left, right)) and UNKNOWN in (left.data, right.data):
                return decisive
            raise NotKnownError  # releases differ on whether the other side is looked at
        try:
            return decisive if decisive in (c.boolean(left), c.boolean(right)) else not decisive
        except InvalidError:
            raise NotKnownError from None

    return operate


def _range(first: Value, *others: Value) -> list[int]:
    bounds = [c.number(bound) for bound in (first, *others)]
    if len(bounds) > 3 or not all(isinstance(bound, int) for bound in bounds):
        raise NotKnownError
    start, end, *step = map(int, bounds if others else [0, *bounds])
    step = step or [1 if end >= start else -1]
    if not step[0] or (end - start) * step[0] < 0 or (end - start) // step[0] >= _LONGEST_RANGE:
        raise NotKnownError
    return list(range(start, end, step[0]))


def _network(prefix: Value) -> ipaddress.IPv4Network:
    try:
        if not c.text(prefix).partition("/")[2].isdigit():
            raise NotKnownError
        return ipaddress.IPv4Network(c.text(prefix), strict=False)
    except ValueError:
        raise NotKnownError from None


def _cidrsubnet(prefix: Value, bits: Value, index: Value) -> str:
    network, added, number = _network(prefix), c.whole(bits), c.whole(index)
    length = network.prefixlen + added
    if added < 0 or length > 32 or not 0 <= number < 2**added:
        raise NotKnownError
    return f"{network.network_address + (number << 32 - length)}/{length}"


def _cidrhost(prefix: Value, index: Value) -> str:
    try:
        return str(_network(prefix)[c.whole(index)])
    except IndexError:
        raise NotKnownError from None


def _cidrsubnets(prefix: Value, *bits: Value) -> list[str]:
    network, subnets, used = _network(prefix), [], 0
    for added in map(c.whole, bits):
        length = network.prefixlen + added
        if added < 1 or length > 32 or not int(network.network_address):
            raise NotKnownError
        start = used + -used % 2 ** (32 - length)
        if (used := start + 2 ** (32 - length)) > network.num_addresses:
            raise NotKnownError
        subnets.append(f"{network.network_address + start}/{length}")
    return subnets


def _parseint(text: Value, base: Value) -> int:
    digits, radix = c.exact(text), c.whole(base)
    if not (isinstance(digits, str) and 2 <= radix <= 36 and re.fullmatch(r"[0-9a-zA-Z]{1,11}", digits)):
        raise NotKnownError
    if any(int(digit, 36) >= radix for digit in digits):
        raise InvalidError
    return int(digits, radix)


def _pow(base: Value, power: Value) -> int:
    """Terraform computes it in floating point, which holds small whole numbers exactly."""
    a, b = c.number(base), c.number(power)
    if not (isinstance(a, int) and isinstance(b, int) and 0 <= b < 53 and abs(a) ** b < 2**53):
        raise NotKnownError
    return int(a**b)


def _sum(value: Value) -> int | Decimal:
    members, total = c.items(value), Value(0)
    if not members or not all(type(member.data) in (int, Decimal) for member in members):
        raise NotKnownError
    for member in members:
        total = Value(_arithmetic(operator.add)(total, member))
    return c.number(total)


def _rounded(round: Callable[[int | Decimal], int]) -> Callable[[Value], int]:
    return lambda value: round(c.number(value))


TABLE: dict[str, Callable[..., Any]] = {
    "+": _arithmetic(operator.add),
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(operator.truediv),
    "%": _arithmetic(operator.mod),
    NEGATE: _negate,
    "!": lambda value: not c.boolean(value),
    "&&": _logic(False),
    "||": _logic(True),
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": lambda left, right: c.number(left) < c.number(right),
    "<=": lambda left, right: c.number(left) <= c.number(right),
    ">": lambda left, right: c.number(left) > c.number(right),
    ">=": lambda left, right: c.number(left) >= c.number(right),
    "abs": lambda value: abs(c.number(value)),
    "ceil": _rounded(math.ceil),
    "cidrhost": _cidrhost,
    "cidrnetmask": lambda prefix: str(_network(prefix).netmask),
    "cidrsubnet": _cidrsubnet,
    "cidrsubnets": _cidrsubnets,
    "floor": _rounded(math.floor),
    "max": lambda first, *others: max(map(c.number, (first, *others))),
    "min": lambda first, *others: min(map(c.number, (first, *others))),
    "parseint": _parseint,
    "pow": _pow,
    "range": _range,
    "sum": _sum,
}
