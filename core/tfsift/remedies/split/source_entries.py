"""Reads a collection's entries from the source: single ones, and loops that stand for many."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.edits import with_comments
from tfsift.hcl.mask import Span
from tfsift.hcl.source import Attribute, Block, SourceFile
from tfsift.hcl.text import quote
from tfsift.providers.recipes import Recipe

ENTRY = "tfsift_entry"
"""Stands for the iterator of a loop that the author did not write."""


class Loop(NamedTuple):
    iterator: str
    """Code inside the loop says `iterator.key` and `iterator.value`."""
    name: str
    """The variable to use in a `for` expression."""
    collection: str


@dataclass(eq=False)
class SourceEntry:
    """One entry of a collection as the source has it, or a loop that gives many."""

    code: dict[str, str]
    """The author's text for each field."""
    lines: Span
    """Its place in the file, with the comments that belong to it."""
    expressions: dict[str, e.Expression] = field(default_factory=dict)
    loop: Loop | None = None
    collection: e.Expression | None = None
    """What the loop runs over: a dynamic block's `for_each`, or the whole argument."""
    has_nulls: bool = False
    """Whether the argument is a map in which some values are null, and so stand for no entry."""

    @property
    def is_argument(self) -> bool:
        return self.loop is not None and self.loop.iterator == ENTRY


def _unwrapped(expression: e.Expression) -> e.Expression:
    if (
        isinstance(expression, e.FunctionCall)
        and expression.name in ("toset", "tolist", "tomap")
        and len(expression.arguments) == 1
    ):
        return _unwrapped(expression.arguments[0])
    return _unwrapped(expression.inner) if isinstance(expression, e.Parenthesized) else expression


def is_written_out(expression: e.Expression) -> bool:
    return isinstance(_unwrapped(expression), e.Object | e.List | e.Literal)


def _single(file: SourceFile, start: int, end: int, expressions: dict[str, e.Expression]) -> SourceEntry:
    return SourceEntry(
        {name: value.text for name, value in expressions.items()}, with_comments(file, start, end), expressions
    )


def _named_entries(literal: e.Expression) -> dict[str, e.ObjectItem] | None:
    if not isinstance(literal, e.Object):
        return None
    entries = {e.constant_text(entry.key): entry for entry in literal.entries}
    return None if None in entries else {str(name): entry for name, entry in entries.items() if entry}


def _literal_entries(recipe: Recipe, file: SourceFile, literal: e.Expression) -> list[SourceEntry] | None:
    if recipe.shape == "map" and (entries := _named_entries(literal)) is not None:
        source_entries = [
            _single(file, key.start, value.end, {"key": key, "value": value}) for key, value in entries.values()
        ]
        for source_entry, name in zip(source_entries, entries, strict=True):
            source_entry.code["key"] = quote(name)
        return source_entries
    if not isinstance(literal, e.List):
        return None
    if recipe.shape == "members":
        return [_single(file, item.start, item.end, {"value": item}) for item in literal.items]
    objects = [(item, _named_entries(item)) for item in literal.items]
    if recipe.shape == "blocks" and all(fields is not None for _, fields in objects):
        return [
            _single(file, item.start, item.end, {n: entry.value for n, entry in (fields or {}).items()})
            for item, fields in objects
        ]
    return None


def _from_argument(recipe: Recipe, file: SourceFile, argument: Attribute, has_nulls: bool) -> list[SourceEntry]:
    value = argument.value
    if recipe.is_whole:
        return [_single(file, argument.start, argument.end, {"value": value})]
    source_entries = None if recipe.json_field or has_nulls else _literal_entries(recipe, file, _unwrapped(value))
    if source_entries is not None:
        return source_entries
    if recipe.shape == "blocks":
        code = {name: f"{ENTRY}.value.{name}" for name in all_fields(recipe)}
        code |= {name: f"try({ENTRY}.value.{name}, null)" for name in recipe.nested}
    else:
        code = {"value": f"{ENTRY}.value"} | ({"key": f"{ENTRY}.key"} if recipe.shape == "map" else {})
    text = f"{value.text}\n" if value.text.startswith("<<") else value.text
    collection = f"jsondecode({text}).{recipe.json_field}" if recipe.json_field else text
    if recipe.json_field:
        name = recipe.json_field.removesuffix("s")
    else:
        name = "member" if recipe.shape == "members" else "entry"
    lines = with_comments(file, argument.start, argument.end)
    return [SourceEntry(code, lines, loop=Loop(ENTRY, name, collection), collection=value, has_nulls=has_nulls)]


def _from_block(block: Block) -> SourceEntry:
    body = next(iter(block.blocks("content")), block) if block.type == "dynamic" else block
    if inner := body.blocks():
        raise RefusedError(
            f"An entry has a nested block, {inner[0].type}, that this split does not know.", "Split it by hand."
        )
    source_entry = _single(
        block.file, block.start, block.end, {name: argument.value for name, argument in body.attributes.items()}
    )
    if body is not block and (collection := block.value("for_each")):
        iterator = named.text if (named := block.value("iterator")) else block.labels[0]
        source_entry.loop, source_entry.collection = Loop(iterator, iterator, collection.text), collection
    return source_entry


def all_fields(recipe: Recipe) -> list[str]:
    return [*recipe.fields, *recipe.variant_fields]


def read_source_entries(
    recipe: Recipe, file: SourceFile, members: list[Attribute | Block], has_nulls: bool
) -> list[SourceEntry]:
    source_entries: list[SourceEntry] = []
    for member in members:
        if isinstance(member, Attribute):
            source_entries += _from_argument(recipe, file, member, has_nulls)
        elif recipe.shape == "blocks":
            source_entries.append(_from_block(member))
        else:
            raise RefusedError(
                f"{recipe.path} is written as blocks, and the recipe {recipe.id} is for an argument.",
                'If the recipe is your own, give it shape = "blocks".',
            )
    known = {*all_fields(recipe), *recipe.nested, "value"}
    for source_entry in source_entries:
        for name, expression in list(source_entry.expressions.items()):
            if recipe.shape == "blocks" and _is_padding(recipe, name, expression):
                del source_entry.code[name], source_entry.expressions[name]
        if unknown := sorted(source_entry.code.keys() - known):
            raise RefusedError(
                f"An entry sets {unknown[0]}, which {recipe.child} has no place for.", "Split it by hand."
            )
    return source_entries


def _is_padding(recipe: Recipe, name: str, expression: e.Expression) -> bool:
    """A parent takes such values for none, and the children reject them. Another `false` may overrule a default."""
    if isinstance(expression, e.Literal):
        return expression.value in (None, "") or (expression.value is False and name in recipe.variant_fields)
    return isinstance(expression, e.List) and not expression.items
