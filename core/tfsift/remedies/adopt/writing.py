"""Turns a want at one expression into intents."""

from collections.abc import Iterable
from typing import Any

from tfsift.configuration.value import Value, as_text
from tfsift.hcl import expressions as e
from tfsift.hcl import placing
from tfsift.hcl.code import Code, body, json_key, key_text, literal
from tfsift.hcl.edits import Splice, indent_at
from tfsift.hcl.locators import Locator, locate, members
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import SourceFile
from tfsift.remedies.adopt.value_edits import END, Members, ValueEdit, applied
from tfsift.remedies.intents import Extend, Intent, ReplaceText, Seed

Intents = tuple[Intent, ...]


def ranges(file: SourceFile, splices: Iterable[Splice]) -> Intents:
    return tuple(ReplaceText(file.path, one.start, one.end, one.text.decode()) for one in splices)


def _locator_file(file: SourceFile) -> bool:
    return file.path.name.removesuffix(".json").endswith((".tf", ".tofu", ".tfvars", ".hcl"))


def overwritten(file: SourceFile, old: e.Expression, value: Any) -> Intents:
    if _locator_file(file) and (at := locate(file, old)):
        return (Edit("set", at, literal(value)),)
    return () if file.is_json else ranges(file, [placing.replaced(file, old.start, old.end, literal(value).native)])


def in_collection(file: SourceFile, holder: e.Object | e.List, want: ValueEdit) -> Intents:
    """A member more or less. A locator is used where one leads there, since it lets marks share a collection."""
    step = want.steps[0]
    code = literal(applied(None, want.inner) if want.steps[1:] else want.value)
    at = locate(file, holder) if _locator_file(file) else None
    if at and want.action == "remove":
        return (Edit("remove", at._replace(steps=(*at.steps, step))),)
    if at and step == END:
        return (Edit("add", at, code),)
    if at and want.action == "set" and all(isinstance(one, str) for one in want.steps):
        return (Edit("set", at._replace(steps=(*at.steps, *want.steps)), literal(want.value)),)
    if at and isinstance(step, str):
        return (Edit("set", at._replace(steps=(*at.steps, step)), code),)
    if file.is_json:
        return ranges(file, member_splices(file, holder, want, code.json, json_key(str(step), True) + ": "))
    return ranges(file, member_splices(file, holder, want, code.native, key_text(str(step)) + " = "))


def given(at: Locator, old: Value, want: ValueEdit) -> list[Edit]:
    """A new input replaces the old value whole. Marks for different parts of it share one copy."""
    if not old.is_known:
        raise LookupError
    new, (*way, last) = applied(old.plain, want), want.steps or (None,)
    inner = at._replace(steps=(*at.steps, *want.steps))
    seed: list[Edit] = [Seed("set", at, literal(old.plain))] if old.data else []
    if last is None or (want.action == "insert" and last != END):
        return [Edit("set", at, literal(new))]
    if want.action == "insert":
        return [*seed, Edit("add", at._replace(steps=(*at.steps, *way)), literal(want.value))]
    return [*seed, Edit("remove", inner) if want.action == "remove" else Edit("set", inner, literal(want.value))]


def member_splices(file: SourceFile, holder: e.Object | e.List, want: ValueEdit, text: str, label: str) -> list[Splice]:
    step = want.steps[0]
    member = next((one for one in members(holder) if one.step == step), None)
    if want.action == "remove":
        return placing.without_item(file, holder, member) if member else []
    if member is None:
        return placing.new_item(file, holder, label * isinstance(step, str) + text)
    has_own_line = not file.data[file.line_start(member.start) : member.start].strip()
    gap = f",\n{indent_at(file, member.start)}" if has_own_line else ", "
    new = placing.replaced(file, member.start, member.start, text)
    return [new._replace(text=new.text + gap.encode())]


def extension(file: SourceFile, old: e.Expression, want: ValueEdit, is_set: bool) -> Intents:
    """One more entry or element for this use of a collection, which itself stays as it is."""
    step = want.steps[0]
    function = "merge" if isinstance(step, str) else "setunion" if is_set else "concat"
    member = literal(want.value).native
    member = f"{key_text(step)} = {member}" if isinstance(step, str) else member
    if isinstance(old, e.FunctionCall) and old.name == function and old.arguments and not old.spreads:
        end = old.arguments[-1].end
        return (Extend(file.path, end, end, ", ", member, "", function == "merge", indent_at(file, end)),)
    head = f"{function}({old.text}, "
    return (Extend(file.path, old.start, old.end, head, member, ")", function == "merge", indent_at(file, old.start)),)


def are_blocks(value: Any) -> bool:
    return isinstance(value, Members) and value.are_blocks and bool(value)


def block_code(values: dict[str, Any]) -> Code:
    def nested(block: dict[str, Any], prefix: str) -> Iterable[str]:
        for name in (name for name, value in block.items() if are_blocks(value)):
            yield prefix + name
            yield from (found for inner in block[name] for found in nested(inner, f"{prefix}{name}."))

    return body(values, set(nested(values, "")))


def in_cell(file: SourceFile, cell: e.Expression, want: ValueEdit) -> Intents:
    """Of a CSV file."""
    if want.action != "set" or (text := as_text(want.value)) is None:
        return ()
    if cell.text.startswith('"') or any(sign in text for sign in ',"\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return ranges(file, [Splice(cell.start, cell.end, text.encode())])
