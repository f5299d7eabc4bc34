"""Turns an edit of one expression's value into intents."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tfsift.configuration.value import Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl import placing
from tfsift.hcl.code import Code, body, expression, json_key, key_text, literal
from tfsift.hcl.edits import Splice, indent_at
from tfsift.hcl.locators import Locator, locate, members
from tfsift.hcl.mask import Span
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import Block, SourceFile
from tfsift.remedies.adopt.value_edits import END, Members, ValueEdit, applied
from tfsift.remedies.intents import Extend, Intent, ReplaceText, Seed

Intents = tuple[Intent, ...]

_COMMA = re.compile(rb"[ \t]*,")
_REST_OF_LINE = re.compile(rb"[ \t]*,?[ \t]*(?:(?:#|//)[^\n]*)?\r?\n")


def ranges(file: SourceFile, splices: Iterable[Splice]) -> Intents:
    return tuple(ReplaceText(file.path, start, end, text.decode()) for start, end, text in splices)


def _takes_locators(file: SourceFile) -> bool:
    return file.path.name.removesuffix(".json").endswith((".tf", ".tofu", ".tfvars", ".hcl"))


def overwritten(file: SourceFile, old: e.Expression, value: Any) -> Intents:
    if _takes_locators(file) and (at := locate(file, old)):
        return (Edit("set", at, literal(value)),)
    return () if file.is_json else ranges(file, [placing.replaced(file, old.start, old.end, literal(value).native)])


def recoded(file: SourceFile, old: e.Expression, code: str) -> Intents:
    if _takes_locators(file) and (at := locate(file, old)):
        return (Edit("set", at, expression(code)),)
    return () if file.is_json else (ReplaceText(file.path, old.start, old.end, code),)


def code_of(value: Any) -> Code:
    """A new member may be a reference."""
    return value if isinstance(value, Code) else literal(value)


def in_collection(file: SourceFile, holder: e.Object | e.List, edit: ValueEdit) -> Intents:
    """Adds or removes a member. A locator is used where one leads there, since it lets marks share a collection."""
    step = edit.steps[0]
    code = code_of(applied(None, edit.inner) if edit.steps[1:] else edit.value)
    at = locate(file, holder) if _takes_locators(file) else None
    if at and edit.action == "remove":
        return (Edit("remove", at._replace(steps=(*at.steps, step))),)
    if at and step == END:
        return (Edit("add", at, code),)
    if at and edit.action == "set" and all(isinstance(key, str) for key in edit.steps):
        return (Edit("set", at._replace(steps=(*at.steps, *edit.steps)), literal(edit.value)),)
    if at and isinstance(step, str):
        return (Edit("set", at._replace(steps=(*at.steps, step)), code),)
    if file.is_json:
        return ranges(file, member_splices(file, holder, edit, code.json, json_key(str(step), True) + ": "))
    return ranges(file, member_splices(file, holder, edit, code.native, key_text(str(step)) + " = "))


def new_input(at: Locator, old: Value, edit: ValueEdit) -> list[Edit]:
    """A new input replaces the old value whole. Marks for different parts of it share one copy."""
    if not old.is_known:
        raise LookupError
    new, (*way, last) = applied(old.plain, edit), edit.steps or (None,)
    inner = at._replace(steps=(*at.steps, *edit.steps))
    seed: list[Edit] = [Seed("set", at, literal(old.plain))] if old.data else []
    if last is None or (edit.action == "insert" and last != END):
        return [Edit("set", at, literal(new))]
    if edit.action == "insert":
        return [*seed, Edit("add", at._replace(steps=(*at.steps, *way)), literal(edit.value))]
    return [*seed, Edit("remove", inner) if edit.action == "remove" else Edit("set", inner, literal(edit.value))]


def member_splices(file: SourceFile, holder: e.Object | e.List, edit: ValueEdit, text: str, label: str) -> list[Splice]:
    step = edit.steps[0]
    member = next((member for member in members(holder) if member.step == step), None)
    if edit.action == "remove":
        return placing.without_item(file, holder, member) if member else []
    if member is None:
        return placing.new_item(file, holder, label + text if isinstance(step, str) else text)
    has_own_line = not file.data[file.line_start(member.start) : member.start].strip()
    gap = f",\n{indent_at(file, member.start)}" if has_own_line else ", "
    new = placing.replaced(file, member.start, member.start, text)
    return [new._replace(text=new.text + gap.encode())]


def extension(file: SourceFile, old: e.Expression, edit: ValueEdit, is_set: bool) -> Intents:
    """One more entry or element for this use of a collection, which itself stays as it is."""
    step = edit.steps[0]
    function = "merge" if isinstance(step, str) else "setunion" if is_set else "concat"
    member = code_of(edit.value).native
    member = f"{key_text(step)} = {member}" if isinstance(step, str) else member
    if isinstance(old, e.FunctionCall) and old.name == function and old.arguments and not old.spreads:
        end = old.arguments[-1].end
        return (Extend(file.path, end, end, ", ", member, "", function == "merge", indent_at(file, end)),)
    head = f"{function}({old.text}, "
    return (Extend(file.path, old.start, old.end, head, member, ")", function == "merge", indent_at(file, old.start)),)


def filter_around(old: e.Expression) -> str:
    """The start of an expression that leaves some keys out of a map. Their list and `, key) }` follow."""
    return f"{{ for key, value in {old.text} : key => value if !contains("


def without_key(file: SourceFile, old: e.Expression, key: str, instance: Mapping[str, str | int]) -> Intents:
    """Leaves a key out of this use of a map. `instance` narrows that to one, as in `{"each.key": "web"}`."""
    member, tested = literal(key).native, "key"
    if instance:
        member, tested = literal([*instance.values(), key]).native, f"[{', '.join(instance)}, key]"
    tail, indent = f", {tested}) }}", indent_at(file, old.start)
    return (Extend(file.path, old.start, old.end, filter_around(old), member, tail, False, indent),)


def without_member(file: SourceFile, old: e.Expression, code: str, instance: Mapping[str, str | int]) -> Intents:
    """Leaves a member out of this use of a list."""
    tested = "item"
    if instance:
        keys = ", ".join(literal(key).native for key in instance.values())
        code, tested = f"[{keys}, {code}]", f"[{', '.join(instance)}, item]"
    head, indent = f"[for item in {old.text} : item if !contains(", indent_at(file, old.start)
    return (Extend(file.path, old.start, old.end, head, code, f", {tested})]", False, indent),)


def with_other_member(
    file: SourceFile, old: e.Expression, code: str, new: str, instance: Mapping[str, str | int]
) -> Intents:
    """Swaps a member in this use of a list."""
    tests = [*(f"{name} == {literal(key).native}" for name, key in instance.items()), f"item == {code}"]
    text = f"[for item in {old.text} : {' && '.join(tests)} ? {new} : item]"
    return (ReplaceText(file.path, old.start, old.end, text),)


def reordered(file: SourceFile, items: Sequence[Block | e.Expression], old_indexes: list[int]) -> Intents:
    """Moves the text of blocks or list elements, with their comments if each has lines of its own."""
    spans = [_own_lines(file, item) for item in items]
    commas = {_COMMA.match(file.data, item.end) is not None for item in items}
    if None in spans or len(commas) > 1:
        spans = [Span(item.start, item.end) for item in items]
    found = list(filter(None, spans))
    return ranges(
        file, (Splice(*found[new], file.data[slice(*found[old])]) for new, old in enumerate(old_indexes) if new != old)
    )


def _own_lines(file: SourceFile, item: Block | e.Expression) -> Span | None:
    """An item's lines, with the comment lines right above them."""
    start, rest = file.line_start(item.start), _REST_OF_LINE.match(file.data, item.end)
    if rest is None or file.data[start : item.start].strip():
        return None
    while start and file.data[file.line_start(start - 1) : start].lstrip().startswith((b"#", b"//")):
        start = file.line_start(start - 1)
    return Span(start, rest.end())


def own_inputs(file: SourceFile) -> Locator | None:
    """The object that takes a unit's new input, or where it would be. None if the inputs are some other expression."""
    inputs = file.body.value("inputs")
    if isinstance(inputs, e.FunctionCall) and inputs.name == "merge" and isinstance(inputs.arguments[-1], e.Object):
        return Locator(file.path, (), ("inputs", len(inputs.arguments) - 1))
    return Locator(file.path, (), ("inputs",)) if isinstance(inputs, e.Object | None) else None


def block_for_instance(holder: Block, name: str, condition: str, values: dict[str, Any]) -> Intents:
    """Adds a `dynamic` block that only the instances that meet a condition have."""
    file = holder.file
    end = file.line_start(holder.end - 1)
    if file.is_json or file.data[end : holder.end - 1].strip():
        return ()
    indent = indent_at(file, holder.end - 1) + "  "
    code = f'dynamic "{name}" {{\nfor_each = {condition} ? [1] : []\n\ncontent {block_code(values).native}\n}}'
    return (ReplaceText(file.path, end, end, f"\n{indent}{placing.laid_out(code, indent)}\n"),)


def are_blocks(value: Any) -> bool:
    return isinstance(value, Members) and value.are_blocks and bool(value)


def block_code(values: dict[str, Any]) -> Code:
    def nested(block: dict[str, Any], prefix: str) -> Iterable[str]:
        for name in (name for name, value in block.items() if are_blocks(value)):
            yield prefix + name
            yield from (found for inner in block[name] for found in nested(inner, f"{prefix}{name}."))

    return body(values, set(nested(values, "")))


def in_cell(file: SourceFile, cell: e.Expression, edit: ValueEdit) -> Intents:
    """Sets one cell of a CSV file."""
    if edit.action != "set" or (text := as_text(edit.value)) is None:
        return ()
    if cell.text.startswith('"') or any(sign in text for sign in ',"\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return ranges(file, [Splice(cell.start, cell.end, text.encode())])
