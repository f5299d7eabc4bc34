"""Values that may be known only in part, each with where it is written and what it is made from."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from tfsift.configuration.caching import cached_if_large
from tfsift.hcl.expressions import Expression
from tfsift.values.equality import UNKNOWN

TUPLE, LIST, SET, OBJECT, MAP = "tuple", "list", "set", "object", "map"
LOOSE = "loose"
"""The kind of a number or a boolean that Terraform may have made a string, and of a null of a scalar type."""


class Origin(NamedTuple):
    kind: str
    """`resource`, `data`, `function` for one that is volatile, `outside` for another input that changes with no
    edit, `given` for a variable from `-var` or the environment, or `unread` for what tfsift cannot follow."""
    name: str
    """The address, the function's name, or a phrase that names the input."""
    attribute: str | None = None
    via: str = ""
    """The local, input or output in which the reference is written."""

    @property
    def is_block(self) -> bool:
        return self.kind in ("resource", "data")


Origins = frozenset[Origin]
NOWHERE: Origins = frozenset()
_COLLECTION = (dict, list)
_new = tuple.__new__
"""Five times as quick as `_replace`, for the methods that nearly every expression calls."""


class Value(NamedTuple):
    data: Any = UNKNOWN
    """UNKNOWN, a scalar, or a list or dictionary of Values."""
    origins: Origins = NOWHERE
    rest: Origins | None = None
    """Set on a map that may have more keys than are known: where those come from."""
    kind: str = ""
    """A collection's type, where that is certain; or LOOSE."""
    site: Expression | None = None
    """The expression where the value is written, after following locals, variables and outputs."""
    operation: str = ""
    inputs: tuple["Value", ...] = ()
    """The operands of `operation`. Unknown values with the same operation and operands are equal."""
    samples: tuple[str, str] | None = None
    """For a string from `timestamp()` or `uuid()`: two examples, which differ only where it varies."""

    @property
    def parts(self) -> Iterable["Value"]:
        if isinstance(self.data, dict):
            return self.data.values()
        return self.data if isinstance(self.data, list) else ()

    def throughout(self) -> Iterator["Value"]:
        """This value and every value nested in it."""
        stack = [self]
        while stack:
            value = stack.pop()
            if isinstance(value.data, _COLLECTION):
                stack += value.parts
            yield value

    @property
    def all_origins(self) -> Origins:
        if not isinstance(self.data, _COLLECTION):
            return self.origins
        inner = _origins_inside(self.data)
        return inner.union(self.origins, self.rest or ()) if self.origins or self.rest else inner

    @property
    def is_known(self) -> bool:
        if not isinstance(self.data, _COLLECTION):
            return self.data is not UNKNOWN and self.rest is None
        return not any(part.data is UNKNOWN or part.rest is not None for part in self.throughout())

    @property
    def plain(self) -> Any:
        if isinstance(self.data, dict):
            return UNKNOWN if self.rest is not None else {key: value.plain for key, value in self.data.items()}
        return [value.plain for value in self.data] if isinstance(self.data, list) else self.data

    def via(self, origins: Origins) -> "Value":
        """This value with more origins."""
        if origins <= self.origins:
            return self
        return _new(Value, (self.data, self.origins | origins, *self[2:]))

    def placed(self, site: Expression | None) -> "Value":
        """This value with `site`, unless it has one already."""
        if self.site is not None or site is None:
            return self
        data, origins, rest, kind, _, operation, inputs, samples = self
        return _new(Value, (data, origins, rest, kind, site, operation, inputs, samples))

    def made_by(self, operation: str, inputs: Iterable["Value"]) -> "Value":
        """This value as the result of an operation."""
        data, origins, rest, kind, site, _, _, samples = self
        return _new(Value, (data, origins, rest, kind, site, operation, tuple(inputs), samples))

    def get(self, key: Any) -> "Value | None":
        """The member at a key or an index; None if it is certainly missing."""
        found: Value | None = None
        if isinstance(self.data, dict):
            found = self.data.get(as_text(key))
            if found is None and self.rest is not None:
                return unknown("[]", (self, Value(key)), self.origins | self.rest).placed(self.site)
        elif isinstance(self.data, list):
            found = self.data[key] if type(key) is int and 0 <= key < len(self.data) else None
        elif self.data is UNKNOWN:
            return unknown("[]", (self, Value(key))).placed(self.site)
        return found and found.via(self.origins).placed(self.site)

    def at(self, key: Any) -> "Value":
        """Like `get`, but a missing member is null."""
        return self.get(key) or Value(None, self.origins, site=self.site, operation="absent", inputs=(self, Value(key)))


@cached_if_large
def _origins_inside(data: Any) -> Origins:
    found: set[Origin] = set()
    waiting = [data]
    while waiting:
        members = waiting.pop()
        for member in members.values() if type(members) is dict else members:
            if member.origins or member.rest:
                found.update(member.origins, member.rest or ())
            if type(member.data) in _COLLECTION:
                waiting.append(member.data)
    return frozenset(found)


class InvalidError(Exception):
    """Terraform would fail here, which is what `try` and `can` ask about."""

    def __init__(self, *causes: Value) -> None:
        self.causes = causes


class NotKnownError(Exception):
    """tfsift cannot be sure what Terraform would give."""


def literal(data: Any, site: Expression) -> Value:
    return _new(Value, (data, NOWHERE, None, "", site, "", (), None))


def origins_of(values: Iterable[Value]) -> Origins:
    found = [origins for value in values if (origins := value.all_origins)]
    return found[0] if len(found) == 1 else NOWHERE.union(*found)


def unknown(operation: str, inputs: Iterable[Value] = (), origins: Origins | None = None) -> Value:
    inputs = tuple(inputs)
    origins = origins_of(inputs) if origins is None else origins
    return _new(Value, (UNKNOWN, origins, None, "", None, operation, inputs, None))


def unread(what: str, inputs: Iterable[Value] = ()) -> Value:
    """An unknown value for something that tfsift cannot evaluate."""
    return unknown(what, inputs).via(frozenset([Origin("unread", what)]))


def outside(what: str, inputs: Iterable[Value] = ()) -> Value:
    """An unknown value for an input that can change with no edit to the source."""
    return unknown(what, inputs).via(frozenset([Origin("outside", what)]))


def from_plain(plain: Any, origins: Origins = NOWHERE, kinds: tuple[str, str] = ("", "")) -> Value:
    """Wraps plain data in Values. `kinds` are the types given to its lists and to its dictionaries."""
    if isinstance(plain, dict):
        return Value({key: from_plain(inner, NOWHERE, kinds) for key, inner in plain.items()}, origins, None, kinds[1])
    if isinstance(plain, list):
        return Value([from_plain(inner, NOWHERE, kinds) for inner in plain], origins, None, kinds[0])
    return Value(plain, origins)


def as_text(data: Any) -> str | None:
    """A scalar as Terraform turns it into a string."""
    if isinstance(data, str):
        return data
    if isinstance(data, bool):
        return str(data).lower()
    if isinstance(data, Decimal) and abs(data.adjusted()) < 100:
        text = format(data, "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    return str(data) if isinstance(data, int) and data.bit_length() < 400 else None
