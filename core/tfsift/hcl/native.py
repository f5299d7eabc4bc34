"""Turns python-hcl2's tree of masked text into expressions over the original bytes."""

from decimal import Decimal

from tfsift.hcl import expressions as e
from tfsift.hcl import templates
from tfsift.hcl.grammar import Node, parse_value, subtrees, tokens
from tfsift.hcl.mask import BadSyntaxError, Span, mask
from tfsift.hcl.quick_reader import WORDS, as_key, read_quickly

_DEEPEST = 60
_TRAVERSALS = ("get_attr_expr_term", "index_expr_term", "attr_splat_expr_term", "full_splat_expr_term")


def read_expression(data: bytes, masked: str, start: int) -> e.Expression:
    """The expression `masked`, which stands at `start` in `data`. Raises BadSyntaxError."""
    return read_quickly(data, masked, start, parse_expression) or read_by_grammar(data, masked, start)


def read_by_grammar(data: bytes, masked: str, start: int) -> e.Expression:
    end = start + len(masked)
    try:
        tree = parse_value(masked)
    except BadSyntaxError as error:
        raise BadSyntaxError(str(error), min(start + max(error.offset - 3, 0), end)) from None
    return _TreeReader(data, f"x=({masked})", start - 3).expression(tree)


def parse_expression(data: bytes, start: int = 0, end: int | None = None) -> e.Expression:
    """A part of `data` as an expression of its own; one that does not parse is left as text."""
    try:
        masked = mask(data[start:end])
        return read_expression(data, masked.strip(), start + len(masked) - len(masked.lstrip()))
    except BadSyntaxError:
        return e.Expression(data, start, len(data) if end is None else end)


def parse_template(data: bytes) -> e.Expression:
    return templates.bare(data, Span(0, len(data)), Span(0, len(data)), parse_expression)


class _TreeReader:
    """Reads the trees parsed from `masked`, which stands at `offset` in `data`."""

    def __init__(self, data: bytes, masked: str, offset: int) -> None:
        self.data, self.masked, self.offset = data, masked, offset

    def _at(self, node: Node) -> tuple[bytes, int, int]:
        start, end = node.meta.start_pos, node.meta.end_pos
        while self.masked[end - 1].isspace():  # an operation's span swallows the line breaks after it
            end -= 1
        return self.data, self.offset + start, self.offset + end

    def _text(self, node: Node) -> str:
        _, start, end = self._at(node)
        return self.data[start:end].decode(errors="replace")

    def expression(self, node: Node, depth: int = 0) -> e.Expression:
        while node.data == "expr_term" and len(node.children) == 1:
            node = node.children[0]
        at = self._at(node)
        if node.data == "string":
            return templates.string(*at, parse_expression)
        inner = subtrees(node)

        def read(child: Node) -> e.Expression:
            return self.expression(child, depth + 1)

        match node.data if depth < _DEEPEST else None:
            case "identifier" | "keyword":
                return e.Traversal(*at, self._text(node), ())
            case "expr_term":
                return e.Parenthesized(*at, read(inner[0]))
            case "int_lit" | "float_lit":
                number = Decimal(self._text(node).replace(" ", ""))
                return e.Literal(*at, int(number) if node.data == "int_lit" else number)
            case "literal_value":
                return e.Literal(*at, WORDS[self._text(node)])
            case "tuple":
                return e.List(*at, tuple(map(read, inner)))
            case "object":
                pairs = [subtrees(element) for element in inner]
                return e.Object(
                    *at, tuple(e.ObjectItem(as_key(read(key.children[0])), read(value)) for key, value in pairs)
                )
            case "function_call":
                name = "::".join(self._text(part) for part in inner if part.data == "identifier")
                if inner[-1].data != "arguments":
                    return e.FunctionCall(*at, name, ())
                return e.FunctionCall(*at, name, tuple(map(read, subtrees(inner[-1]))), "..." in tokens(inner[-1]))
            case rule if rule in _TRAVERSALS:
                base, steps = read(inner[0]), self._steps(inner[1], depth)
                if isinstance(base, e.Traversal):
                    return e.Traversal(*at, base.root, (*base.steps, *steps))
                return e.Traversal(*at, base, steps)
            case "conditional":
                return e.Conditional(*at, *map(read, inner))
            case "binary_op":
                operator, right = subtrees(inner[1])
                return e.Operation(*at, self._text(operator), (read(inner[0]), read(right)))
            case "unary_op":
                return e.Operation(*at, tokens(node)[0], (read(inner[0]),))
            case "for_tuple_expr" | "for_object_expr":
                *names, collection = subtrees(inner[0])
                condition = read(subtrees(inner.pop())[0]) if inner[-1].data == "for_cond" else None
                key = read(inner[1]) if inner[2:] else None
                groups = "..." in tokens(node)
                return e.For(
                    *at, tuple(map(self._text, names)), read(collection), read(inner[-1]), key, condition, groups
                )
        return e.Expression(*at)

    def _steps(self, node: Node, depth: int) -> tuple[str | e.Expression, ...]:
        if node.data in ("attr_splat", "full_splat"):
            following = (step for child in subtrees(node) for step in self._steps(child, depth))
            data, start, _ = self._at(node)
            is_full = node.data == "full_splat"
            return e.Splat(data, start, start + len("[*]" if is_full else ".*"), is_full), *following
        if node.data == "short_index":
            return (e.Literal(*self._at(node), int(tokens(node)[-1])),)
        inner = subtrees(node)[0]
        return (self._text(inner) if node.data == "get_attr" else self.expression(inner, depth + 1),)
