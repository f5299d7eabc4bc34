"""A source file as blocks and attributes. An expression is parsed only when something asks what is in it."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path

from tfsift.errors import SourceError
from tfsift.hcl import expressions as e
from tfsift.hcl.grammar import parse
from tfsift.hcl.json_syntax import read_json
from tfsift.hcl.mask import BadSyntaxError, mask
from tfsift.hcl.members import members_in
from tfsift.hcl.native import parse_expression, read_expression
from tfsift.hcl.quick_reader import read_quickly
from tfsift.hcl.top_level import Found, blocks_in, plain_blocks, words_of
from tfsift.patterns import lazy

_NEWLINE = lazy(rb"\n")
_CUT_LINE = lazy(r"[=.][ \t\r]*\n|\n[ \t]*[\w-]+[ \t\r]*\n")
_JSON_LABELS = {"resource": 2, "data": 2, "ephemeral": 2, "module": 1, "provider": 1, "variable": 1, "output": 1}
_LONGEST_INDENT = 200
_LONG_BLOCK = 4096
_ENCRYPTED = lazy(rb'\$ANSIBLE_VAULT;|-----BEGIN (?:PGP MESSAGE|AGE )|age-encryption\.|U2FsdGVk|\{\s*"data": "ENC\[')
_UTF_16 = lazy(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}")


class Attribute:
    """`value` may be given as its file and its masked text, to be parsed when needed."""

    def __init__(self, name: str, start: int, end: int, value: e.Expression | tuple["SourceFile", str]) -> None:
        self.name, self.start, self.end, self._value = name, start, end, value

    @property
    def value(self) -> e.Expression:
        if isinstance(self._value, tuple):
            file, masked = self._value
            try:
                self._value = read_expression(file.data, masked, self.end - len(masked))
            except BadSyntaxError as error:
                raise file.error(error) from None
        return self._value

    def is_plainly_valid(self) -> bool:
        if not isinstance(self._value, tuple):
            return True
        file, masked = self._value
        return read_quickly(file.data, masked, self.end - len(masked), parse_expression) is not None


class Block:
    """`start` is at the block's first word, `brace` at its opening brace, and `end` after its closing one."""

    def __init__(self, file: "SourceFile", type: str, labels: tuple[str, ...], start: int, brace: int, end: int):
        self.file, self.type, self.labels = file, type, labels
        self.header = (type, *labels) if type else ()
        self.start, self.brace, self.end = start, brace, end

    @property
    def attributes(self) -> dict[str, Attribute]:
        raise NotImplementedError

    def blocks(self, type: str | None = None) -> list["Block"]:
        raise NotImplementedError

    def value(self, name: str) -> e.Expression | None:
        return self.attributes[name].value if self.mentions(name) and name in self.attributes else None

    def parse(self) -> None:
        """Raises SourceError unless the block is valid syntax."""
        self.blocks()

    def looks_whole(self) -> bool:
        """A quick test for the usual signs of a half-typed block."""
        masked = self.file.masked[self.start : self.end]
        return (
            masked.count("(") == masked.count(")")
            and masked.count("[") == masked.count("]")
            and not _CUT_LINE.search(masked)
        )

    def mentions(self, word: str) -> bool:
        """A quick test that spares a parse: false means that nothing in the block has this name."""
        if self.end - self.brace > _LONG_BLOCK:  # which each of its many instances may ask about
            return self._mentions(word)
        return self.file.data.find(word.encode(), self.brace, self.end) >= 0

    @cached_property
    def _mentions(self) -> Callable[[str], bool]:
        return cache(lambda word: self.file.data.find(word.encode(), self.brace, self.end) >= 0)

    @property
    def line(self) -> int:
        return self.file.line_at(self.start)

    @property
    def text(self) -> str:
        return self.file.data[self.start : self.end].decode(errors="replace")


class _NativeBlock(Block):
    _is_valid = False
    _members: tuple[dict[str, Attribute], list[Block]] | None = None

    def __init__(self, file: "SourceFile", found: Found, masked_inside: str | None = None) -> None:
        self.header, self.start, self.brace, self.end = found
        self.file, self.type, self.labels, self._masked_inside = file, found[0][0], found[0][1:], masked_inside

    def _inside(self) -> tuple[str, int]:
        """The masked text between the braces, and where it starts. The rest of the file need not be masked."""
        return self._masked_inside or mask(self.file.data[self.brace : self.end])[1:-1], self.brace + 1

    def _body(self) -> tuple[dict[str, Attribute], list[Block]]:
        if self._members:
            return self._members
        file, (masked, offset) = self.file, self._inside()
        attributes: dict[str, Attribute] = {}
        blocks: list[Block] = []
        try:
            for start, name_end, rest, text, is_block in members_in(masked):
                end = offset + rest + len(text)
                if is_block:
                    header = words_of(file.data[offset + start : offset + rest], masked[start:rest])
                    blocks.append(_NativeBlock(file, (header, offset + start, offset + rest, end), text[1:-1]))
                    continue
                name = file.data[offset + start : offset + name_end].decode(errors="replace")
                if name in attributes:
                    raise SourceError(file.path, file.line_at(offset + start), f"`{name}` is set twice")
                attributes[name] = Attribute(name, offset + start, end, (file, text))
        except BadSyntaxError as error:
            raise file.error(BadSyntaxError(str(error), offset + error.offset)) from None
        self._members = attributes, blocks
        return self._members

    def parse(self) -> None:
        if self._is_valid:
            return
        try:
            if not self._is_plainly_valid():
                parse(self.file.masked[self.start : self.end] + "\n", self.start)
        except BadSyntaxError as error:
            raise self.file.error(error) from None
        super().parse()
        self._is_valid = True

    def _is_plainly_valid(self) -> bool:
        """Whether the quick reader takes all that is in the block, which spares loading the grammar."""
        try:
            attributes, blocks = self._body()
        except SourceError:
            return False
        return all(attribute.is_plainly_valid() for attribute in attributes.values()) and all(
            isinstance(block, _NativeBlock) and block._is_plainly_valid() for block in blocks
        )

    @property
    def attributes(self) -> dict[str, Attribute]:
        return (self._members or self._body())[0]

    def blocks(self, type: str | None = None) -> list[Block]:
        if type is not None and not self.mentions(type):
            return []
        return list(self._body()[1] if type is None else self._by_type.get(type, ()))

    @cached_property
    def _by_type(self) -> dict[str, list[Block]]:
        found: dict[str, list[Block]] = {}
        for block in self._body()[1]:
            found.setdefault(block.type, []).append(block)
        return found


class _WholeFile(_NativeBlock):
    """A file's top-level body. It has no braces, so `brace` is at its start."""

    def __init__(self, file: "SourceFile") -> None:
        Block.__init__(self, file, "", (), 0, 0, len(file.data))

    def _inside(self) -> tuple[str, int]:
        return self.file.masked, 0


class _JsonBlock(Block):
    """JSON does not tell a nested block from an attribute, so each member can be read as either."""

    def __init__(self, file: "SourceFile", type: str, labels: tuple[str, ...], start: int, body: e.Object) -> None:
        super().__init__(file, type, labels, start, body.start, body.end)
        self._members = [(e.constant_text(key) or "", key.start, value) for key, value in body.entries]

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        return {name: Attribute(name, start, value.end, value) for name, start, value in self._members}

    def blocks(self, type: str | None = None) -> list[Block]:
        return [
            block
            for name, start, value in self._members
            if type in (None, name)
            for block in self._unfold(name, (), start, value)
        ]

    def _unfold(self, type: str, labels: tuple[str, ...], start: int, value: e.Expression) -> Iterator[Block]:
        wanted = int(type == "dynamic") if self.type else _JSON_LABELS.get(type, 0)
        if isinstance(value, e.List):
            for item in value.items:
                yield from self._unfold(type, labels, item.start, item)
        elif isinstance(value, e.Object) and len(labels) == wanted:
            yield _JsonBlock(self.file, type, labels, start, value)
        elif isinstance(value, e.Object):
            for key, inner in value.entries:
                yield from self._unfold(type, (*labels, e.constant_text(key) or ""), key.start, inner)


class SourceFile:
    def __init__(self, path: Path, data: bytes, is_json: bool | None = None) -> None:
        self.path, self.data = path, data
        self.is_json = path.suffix == ".json" if is_json is None else is_json

    @cached_property
    def masked(self) -> str:
        try:
            return mask(self.data)
        except BadSyntaxError as error:
            raise self.error(error) from None

    @cached_property
    def newline(self) -> bytes:
        return b"\r\n" if self.data.count(b"\r\n") * 2 > self.data.count(b"\n") else b"\n"

    @cached_property
    def is_encrypted(self) -> bool:
        """Whether the whole file is encrypted, as by git-crypt or sops. Any binary file counts."""
        return bool(_ENCRYPTED.match(self.data)) or (b"\0" in self.data[:200] and not _UTF_16.match(self.data))

    @cached_property
    def may_have_values(self) -> bool:
        """False for a variable file that is missing, empty or encrypted."""
        return bool(self.data.strip()) and not self.is_encrypted

    @cached_property
    def body(self) -> Block:
        """The whole file as one block, for files that have attributes at the top."""
        if b"\0" in self.data[:200]:
            raise SourceError(self.path, 1, "this file is UTF-16 or binary, and Terraform reads only UTF-8")
        if not self.is_json:
            return _WholeFile(self)
        try:
            root = read_json(self.data, has_templates=not self.path.name.endswith(".tfvars.json"))
        except BadSyntaxError as error:
            raise self.error(error) from None
        if not isinstance(root, e.Object):
            raise SourceError(self.path, 1, "the file must hold one JSON object")
        return _JsonBlock(self, "", (), 0, root)

    @cached_property
    def blocks(self) -> list[Block]:
        body = self.body
        if self.is_json:
            return body.blocks()
        return [_NativeBlock(self, found) for found in self.top_level]

    @property
    def top_level(self) -> list[Found]:
        """Where each block is, for a file that is not JSON."""
        found = plain_blocks(self.data)
        try:
            return list(blocks_in(self.data, self.masked)) if found is None else found
        except BadSyntaxError as error:
            raise self.error(error) from None

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in _NEWLINE.finditer(self.data)]

    def line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    def first_word_of_line(self, line: int) -> int:
        start = self._line_ends[line - 2] + 1 if 1 < line <= len(self._line_ends) + 1 else 0
        text = self.data[start : start + _LONGEST_INDENT]
        return start + len(text) - len(text.removeprefix(b"\xef\xbb\xbf").lstrip())

    def line_start(self, offset: int) -> int:
        """Where the line of code begins; a heredoc or a long comment does not count as breaking it."""
        if self.is_json:
            return self.data.rfind(b"\n", 0, offset) + 1
        return self.masked.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        return self.masked.find("\n", offset) + 1 or len(self.data)

    def error(self, error: BadSyntaxError) -> SourceError:
        return SourceError(self.path, self.line_at(error.offset), str(error))
