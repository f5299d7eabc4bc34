"""Expressions with their place in the file. One that cannot be read stays a plain `Expression`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from tfsift.hcl.mask import BadSyntaxError, code_view
from tfsift.patterns import lazy

_REFERENCE = lazy(r"(?<![\w.])(?<!::)([A-Za-z_][\w-]*)((?:\.[\w*-]+|\[[^][]*\])*)(\s*\()?")
_STEP = lazy(r"\.([A-Za-z_][\w-]*)")
_INDEX = lazy(r"\[([^][]*)\]")


class Reference(NamedTuple):
    """A traversal or a function name, found without parsing. Indexes are left out of `names`."""

    names: tuple[str, ...]
    is_call: bool
    start: int
    end: int


def references_in(data: bytes) -> Iterator[Reference]:
    try:
        yield from _references(code_view(data), 0)
    except BadSyntaxError:
        return


def _references(code: str, offset: int) -> Iterator[Reference]:
    for match in _REFERENCE.finditer(code):
        names = (match[1], *_STEP.findall(_INDEX.sub("", match[2])))
        yield Reference(names, bool(match[3]) and not match[2], offset + match.start(), offset + match.end(2))
        for index in _INDEX.finditer(match[2]):
            yield from _references(index[1], offset + match.start(2) + index.start(1))


class Expression(Struct, frozen=True, eq=False):
    data: bytes
    start: int
    end: int

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.start}, {self.end})"  # the file may hold secrets

    @property
    def text(self) -> str:
        return self.data[self.start : self.end].decode(errors="replace")

    def references(self) -> Iterator[Reference]:
        return references_in(self.data[self.start : self.end])


class Literal(Expression, frozen=True):
    value: Any


class Template(Expression, frozen=True):
    parts: tuple[str | Expression, ...]


class Repeated(Expression, frozen=True):
    """A template's `for` directive."""

    rounds: "For"


class List(Expression, frozen=True):
    items: tuple[Expression, ...]


class ObjectItem(NamedTuple):
    key: Expression
    value: Expression


class Object(Expression, frozen=True):
    entries: tuple[ObjectItem, ...]


class FunctionCall(Expression, frozen=True):
    name: str
    arguments: tuple[Expression, ...]
    spreads: bool = False
    """The last argument ends with `...`."""


class Splat(Expression, frozen=True):
    """A step of a traversal. `[*]` is full; `.*` takes only the attribute names that follow it."""

    is_full: bool


class Traversal(Expression, frozen=True):
    root: str | Expression
    steps: tuple[str | Expression, ...]
    """Attribute names, splats, and the expressions between square brackets."""


class Parenthesized(Expression, frozen=True):
    inner: Expression


class Conditional(Expression, frozen=True):
    condition: Expression
    if_true: Expression
    if_false: Expression


class Operation(Expression, frozen=True):
    operator: str
    operands: tuple[Expression, ...]


class For(Expression, frozen=True):
    names: tuple[str, ...]
    """The value's name comes last."""
    collection: Expression
    value: Expression
    key: Expression | None = None
    condition: Expression | None = None
    groups: bool = False


def constant_text(expression: Expression | None) -> str | None:
    return expression.value if isinstance(expression, Literal) and isinstance(expression.value, str) else None
