"""A fast reader for simple expressions: a literal or a reference, and lists and objects of those."""

from tfsift.hcl import expressions as e
from tfsift.hcl import templates
from tfsift.patterns import lazy

WORDS = {"true": True, "false": False, "null": None}
_DEEPEST = 20
_START = lazy(r'("_*")|([0-9]{1,18})|([A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)*)|(\[|\{)\s*')
_KEY = lazy(r'(?:("_*")|([A-Za-z_][\w-]*))[ \t]*[=:][ \t]*')
_AFTER_ITEM = lazy(r"\s*(?:,\s*|(?=\]))")
_AFTER_ENTRY = lazy(r"[ \t\r]*(?:[,\n]\s*|(?=\}))")


class _NotSimpleError(Exception):
    pass


def read_simple(data: bytes, masked: str, start: int, parse: templates.Parse) -> e.Expression | None:
    """Reads the expression `masked`, which stands at `start` in `data`; None if it needs the full grammar."""
    try:
        found = _SimpleReader(data, masked, start, parse).value(0, 0)
    except _NotSimpleError:
        return None
    return found if found.end == start + len(masked) else None


class _SimpleReader:
    def __init__(self, data: bytes, masked: str, offset: int, parse: templates.Parse) -> None:
        self.data, self.masked, self.offset, self.parse = data, masked, offset, parse

    def value(self, at: int, depth: int) -> e.Expression:
        term = _START.match(self.masked, at)
        if not term or depth > _DEEPEST:
            raise _NotSimpleError
        start, end = self.offset + at, self.offset + term.end()
        if term[1]:
            return templates.string(self.data, start, end, self.parse)
        if term[4]:
            return (self._list if term[4] == "[" else self._object)(start, term.end(), depth + 1)
        if term[2] or term[3] in WORDS:
            return e.Literal(self.data, start, end, int(term[2]) if term[2] else WORDS[term[3]])
        root, *steps = self.data[start:end].decode(errors="replace").split(".")
        return e.Traversal(self.data, start, end, root, tuple(steps))

    def _list(self, start: int, at: int, depth: int) -> e.Expression:
        items = []
        while not self.masked.startswith("]", at):
            items.append(self.value(at, depth))
            if not (gap := _AFTER_ITEM.match(self.masked, items[-1].end - self.offset)):
                raise _NotSimpleError
            at = gap.end()
        return e.List(self.data, start, self.offset + at + 1, tuple(items))

    def _object(self, start: int, at: int, depth: int) -> e.Expression:
        data, masked, offset, entries = self.data, self.masked, self.offset, []
        while not masked.startswith("}", at):
            if not (head := _KEY.match(masked, at)):
                raise _NotSimpleError
            if head[1]:
                key = templates.string(data, offset + at, offset + head.end(1), self.parse)
            else:
                end = offset + head.end(2)
                key = e.Literal(data, offset + at, end, data[offset + at : end].decode(errors="replace"))
            value = self.value(head.end(), depth)
            entries.append(e.ObjectItem(key, value))
            if not (gap := _AFTER_ENTRY.match(masked, value.end - offset)):
                raise _NotSimpleError
            at = gap.end()
        return e.Object(data, start, offset + at + 1, tuple(entries))
