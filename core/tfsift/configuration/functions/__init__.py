"""Terraform's functions. One that is missing here, or that is in doubt, gives an unknown value."""

from collections.abc import Callable
from functools import cache
from inspect import signature

from tfsift.configuration.functions import collections, data_files, encodings, numbers, texts, volatile
from tfsift.configuration.functions.volatile import VOLATILE
from tfsift.configuration.value import (
    InvalidError,
    NotKnownError,
    Origin,
    Value,
    from_plain,
    origins_of,
    outside,
    unknown,
)

__all__ = ["FUNCTIONS", "VOLATILE", "call", "joined_text"]

FUNCTIONS: dict[str, Callable[..., object]] = (
    collections.TABLE | data_files.TABLE | encodings.TABLE | numbers.TABLE | texts.TABLE
)
"""Each takes Values. It returns a Value with the right origins, or a plain value that comes from all its arguments."""


@cache
def _accepts_arguments(name: str, count: int) -> bool:
    try:
        signature(FUNCTIONS[name]).bind(*range(count))
    except (KeyError, TypeError):
        return False
    return True


def _starts_at_home(arguments: list[Value]) -> bool:
    return any(isinstance(path.data, str) and path.data.startswith("~") for path in arguments)


def call(name: str, arguments: list[Value], via: str = "") -> Value:
    """Calls a function or an operator. Raises InvalidError where Terraform would fail."""
    if name in VOLATILE:
        made = unknown(name, arguments).via(frozenset([Origin("function", name, via=via)]))
        return made._replace(samples=VOLATILE[name])
    if name == "abspath" or "::" in name or (name == "pathexpand" and _starts_at_home(arguments)):
        return outside(f"{name}()", arguments)
    try:
        if not _accepts_arguments(name, len(arguments)):
            raise NotKnownError
        result = FUNCTIONS[name](*arguments)
    except NotKnownError:
        return unknown(name, arguments)._replace(samples=volatile.samples(name, arguments, FUNCTIONS.get(name)))
    except InvalidError:
        raise InvalidError(*arguments) from None
    if isinstance(result, Value):
        return result if result.operation else result.made_by(name, arguments)
    return from_plain(result, origins_of(arguments), ("list", "map")).made_by(name, arguments)


def joined_text(parts: list[Value]) -> Value:
    return call(texts.TEMPLATE, parts)
