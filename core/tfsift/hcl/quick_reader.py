"""Reads a well-formed expression without python-hcl2, whose grammar takes seconds to build and is slow to run.

It reports no errors: whatever it has doubts about is left to the grammar.
"""

from decimal import Decimal

from tfsift.hcl import expressions as e
from tfsift.hcl import templates
from tfsift.patterns import lazy

WORDS = {"true": True, "false": False, "null": None}
_DEEPEST = 50
_TOKEN = lazy(
    r'(\s*+)("_*+"|[A-Za-z_][\w-]*+(?:\.[A-Za-z_][\w-]*+)*+|[0-9]++(?:\.[0-9]++)?(?:[eE][+-]?[0-9]{1,4})?'
    r"|\.\.\.|::|=>|[=!<>]=|&&|\|\||.|\Z)"
)
_PLAIN_ENTRY = lazy(r'(?:([A-Za-z_][\w-]*+)|("_*+"))[ \t]*+=[ \t]*+("_*+")[ \t]*+,?[ \t\r]*+\n\s*+')
_STRING = lazy(r'"_*+"')
_NAME_START = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_")
_OPERATORS = ("||", "&&", "== !=", "< > <= >=", "+ -", "* / %")
_PRECEDENCE = {operator: rank for rank, level in enumerate(_OPERATORS, 1) for operator in level.split()}
_LINE_BREAK = "\n"
_Entries = list[e.ObjectItem]


class _DoubtError(Exception):
    pass


def read_quickly(data: bytes, masked: str, start: int, parse: templates.Parse) -> e.Expression | None:
    """Reads the expression `masked`, which stands at `start` in `data`; None if it needs the grammar."""
    if _STRING.fullmatch(masked):
        return templates.string(data, start, start + len(masked), parse)
    reader = _QuickReader(data, masked, start, parse)
    try:
        found = reader.expression(0)
    except _DoubtError:
        return None
    return None if reader.token else found


def as_key(key: e.Expression) -> e.Expression:
    """A bare word before `=` is the key itself."""
    if isinstance(key, e.Traversal) and not key.steps:
        return e.Literal(key.data, key.start, key.end, key.root)
    if isinstance(key, e.Literal) and (key.value is None or isinstance(key.value, bool)):
        return e.Literal(key.data, key.start, key.end, key.text)
    return key


class _QuickReader:
    """`token` is the next one, from `start` to `end`. It is empty at the end of the text."""

    def __init__(self, data: bytes, masked: str, offset: int, parse: templates.Parse) -> None:
        self.data, self.masked, self.offset, self.parse = data, masked, offset, parse
        self.match = _TOKEN.match
        self.sees_lines = [False]
        """For each open bracket, whether a line break counts. It does only between an object's braces."""
        self.token, self.start, self.end = "", offset, offset
        self.take()

    def take(self) -> int:
        """Moves on by one token, and gives the end of the one that it leaves."""
        left = self.end
        found = self.match(self.masked, left - self.offset)
        assert found
        gap, self.token = found.groups()
        self.start = left + len(gap)
        if self.sees_lines[-1] and _LINE_BREAK in gap:
            self.token, self.end = _LINE_BREAK, self.start
        else:
            self.end = self.start + len(self.token)
        return left

    def skip(self, token: str) -> bool:
        if self.token != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> int:
        if self.token != token:
            raise _DoubtError
        return self.take()

    def open(self) -> None:
        self.sees_lines.append(False)
        self.take()

    def close(self, bracket: str) -> int:
        self.sees_lines.pop()
        return self.expect(bracket)

    def name(self) -> str:
        """One name, or several with dots between them."""
        if self.token[:1] not in _NAME_START:
            raise _DoubtError
        start = self.start
        return self.data[start : self.take()].decode(errors="replace")

    def expression(self, depth: int) -> e.Expression:
        found = self.term(depth)
        if self.token in _PRECEDENCE:
            found = self.operation(found, 1, depth)
        if not self.skip("?"):
            return found
        if_true = self.expression(depth + 1)
        self.expect(":")
        if_false = self.expression(depth + 1)
        return e.Conditional(self.data, found.start, if_false.end, found, if_true, if_false)

    def operation(self, left: e.Expression, least: int, depth: int) -> e.Expression:
        """Takes in the operators after `left` whose precedence is at least `least`."""
        while (precedence := _PRECEDENCE.get(self.token, 0)) >= least:
            operator, depth = self.token, depth + 1
            self.take()
            right = self.operation(self.term(depth), precedence + 1, depth)
            left = e.Operation(self.data, left.start, right.end, operator, (left, right))
        return left

    def term(self, depth: int) -> e.Expression:
        token, start = self.token, self.start
        if depth > _DEEPEST:
            raise _DoubtError
        found: e.Expression
        if token[:1] in _NAME_START:
            found = self.named(depth + 1)
        elif len(token) > 1 and token[0] == '"':
            found = templates.string(self.data, start, self.take(), self.parse)
        elif token[:1].isdigit():
            found = self.number(start)
        elif token == "[":
            found = self.list(depth + 1)
        elif token == "{":
            found = self.object(depth + 1)
        elif token == "(":
            self.open()
            inner = self.expression(depth + 1)
            found = e.Parenthesized(self.data, start, self.close(")"), inner)
        elif token in ("!", "-"):
            if self.take() != self.start or token != "-" or not self.token[:1].isdigit():
                operand = self.term(depth + 1)
                return e.Operation(self.data, start, operand.end, token, (operand,))
            found = self.number(start)
        else:
            raise _DoubtError
        return self.traversal(found, depth + 1) if self.token in (".", "[") else found

    def number(self, start: int) -> e.Expression:
        is_whole, end = self.token.isdigit(), self.take()
        number = Decimal(self.data[start:end].decode())
        return e.Literal(self.data, start, end, int(number) if is_whole else number)

    def named(self, depth: int) -> e.Expression:
        start, end, name = self.start, self.end, self.name()
        if name in WORDS:
            return e.Literal(self.data, start, end, WORDS[name])
        if self.token not in ("(", "::"):
            root, *steps = name.split(".")
            if root in WORDS:
                raise _DoubtError
            return e.Traversal(self.data, start, end, root, tuple(steps))
        while self.skip("::"):
            name += f"::{self.name()}"
        if "." in name or self.token != "(":
            raise _DoubtError
        self.open()
        arguments, spreads = [], False
        while self.token != ")":
            arguments.append(self.expression(depth))
            spreads = self.skip("...")
            if spreads or not self.skip(","):
                break
        return e.FunctionCall(self.data, start, self.close(")"), name, tuple(arguments), spreads)

    def traversal(self, base: e.Expression, depth: int) -> e.Expression:
        steps: list[str | e.Expression] = []
        end = base.end
        while self.token in (".", "["):
            start = self.start
            if self.token == "[":
                self.open()
                index = None if self.skip("*") else self.expression(depth)
                end = self.close("]")
                steps.append(e.Splat(self.data, start, end, True) if index is None else index)
                continue
            self.take()
            token, end = self.token, self.end
            if self.skip("*"):
                steps.append(e.Splat(self.data, start, end, False))
            elif token.isdigit():
                steps.append(e.Literal(self.data, start, self.take(), int(Decimal(token))))
            else:
                steps += self.name().split(".")
        if isinstance(base, e.Traversal):
            return e.Traversal(self.data, base.start, end, base.root, (*base.steps, *steps))
        return e.Traversal(self.data, base.start, end, base, tuple(steps))

    def list(self, depth: int) -> e.Expression:
        start, items = self.start, []
        self.open()
        if self.token == "for":
            return self.loop(start, "]", depth)
        while self.token != "]":
            items.append(self.expression(depth))
            if not self.skip(","):
                break
        return e.List(self.data, start, self.close("]"), tuple(items))

    def object(self, depth: int) -> e.Expression:
        start = self.start
        self.open()
        if self.token == "for":
            return self.loop(start, "}", depth)
        self.sees_lines[-1] = True
        entries: _Entries = []
        while self.plain_entries(entries) != "}":
            key = as_key(self.expression(depth))
            self.expect(":" if self.token == ":" else "=")
            entries.append(e.ObjectItem(key, self.expression(depth)))
            has_comma = self.skip(",")
            if not self.skip(_LINE_BREAK) and not has_comma:
                break
        return e.Object(self.data, start, self.close("}"), tuple(entries))

    def plain_entries(self, entries: _Entries) -> str:
        """Adds the next lines that are `key = "text"`, as most are, each in one match. Gives the token after them."""
        data, offset, position = self.data, self.offset, self.start - self.offset
        while found := _PLAIN_ENTRY.match(self.masked, position):
            start, (value_start, value_end) = offset + position, found.span(3)
            if found[1]:
                end = offset + found.end(1)
                key: e.Expression = e.Literal(data, start, end, data[start:end].decode(errors="replace"))
            else:
                key = templates.string(data, start, offset + found.end(2), self.parse)
            value = templates.string(data, offset + value_start, offset + value_end, self.parse)
            entries.append(e.ObjectItem(key, value))
            position = found.end()
        if offset + position > self.start:
            self.end = offset + position
            self.take()
        return self.token

    def loop(self, start: int, closer: str, depth: int) -> e.Expression:
        self.expect("for")
        names = [self.name()]
        if self.skip(","):
            names.append(self.name())
        if any("." in name for name in names):
            raise _DoubtError
        self.expect("in")
        collection = self.expression(depth)
        self.expect(":")
        key, value, groups = None, self.expression(depth), False
        if closer == "}":
            self.expect("=>")
            key, value, groups = value, self.expression(depth), self.skip("...")
        condition = self.expression(depth) if self.skip("if") else None
        return e.For(self.data, start, self.close(closer), tuple(names), collection, value, key, condition, groups)
