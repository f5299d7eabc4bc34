"""Caches that keep the cost of one instance or loop iteration independent of how many there are."""

from collections.abc import Callable, Iterator, Sized
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import structs

from tfsift.hcl import expressions as e

_T = TypeVar("_T")
LARGE = 32
_COSTLY = frozenset((e.FunctionCall, e.For, e.Conditional, e.List, e.Object, e.Repeated))


class _IdentityKey:
    """A cache key that compares a collection by identity. It holds a reference, so the `id` is not reused."""

    def __init__(self, data: Sized) -> None:
        self.data = data

    def __hash__(self) -> int:
        return id(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _IdentityKey) and other.data is self.data


def cached_if_large(compute: Callable[[Any], _T]) -> Callable[[Sized], _T]:
    """Caches a function of a Value's list or dictionary, which is immutable, when that is large."""
    kept = lru_cache(maxsize=1024)(lambda held: compute(held.data))
    return lambda data: kept(_IdentityKey(data)) if len(data) > LARGE else compute(data)


def _parts(fields: tuple[Any, ...]) -> Iterator[e.Expression]:
    for field in fields:
        if isinstance(field, tuple):
            yield from _parts(field)
        elif isinstance(field, e.Expression):
            yield field


@lru_cache(maxsize=4096)
def free_names(expression: e.Expression) -> frozenset[str]:
    """The root names that an expression refers to, without its own `for` variables."""
    names = frozenset[str]().union(*map(free_names, _parts(structs.astuple(expression))))
    if isinstance(expression, e.For):
        return names.difference(expression.names) | free_names(expression.collection)
    return names | {expression.root} if isinstance(expression, e.Traversal) and type(expression.root) is str else names


def may_be_costly(expression: e.Expression) -> bool:
    if type(expression) is e.Traversal:
        return e.Splat in map(type, expression.steps)
    return type(expression) in _COSTLY


@lru_cache(maxsize=4096)
def regrouped(traversal: e.Traversal) -> e.Traversal:
    """`a.*.b[i]` as `(a.*.b)[i]`, whose first part is the same for every `i`."""
    steps = traversal.steps
    at, splat = next(((n, step) for n, step in enumerate(steps) if isinstance(step, e.Splat)), (0, None))
    end = next((n for n in range(at + 1, len(steps)) if not isinstance(steps[n], str)), None)
    if splat is None or splat.is_full or end is None or isinstance(steps[end], e.Literal | e.Splat):
        return traversal
    return structs.replace(traversal, root=structs.replace(traversal, steps=steps[:end]), steps=steps[end:])
