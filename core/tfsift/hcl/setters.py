"""Sets, adds or removes what a locator names. All other bytes stay, apart from the columns that `fmt` aligns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl import placing
from tfsift.hcl.code import Code, json_key, key_text
from tfsift.hcl.edits import Splice, spliced
from tfsift.hcl.layout import realigned
from tfsift.hcl.locators import Blocks, LocatedMember, Locator, Steps, descend, members, top_blocks, ungrouped
from tfsift.hcl.mask import BOM
from tfsift.hcl.source import Block, SourceFile


class Edit(NamedTuple):
    action: Literal["set", "add", "remove"]
    """`set` replaces or creates. `add` appends an element to a list, or one more block. Both create what is missing
    on the way, and `remove` of what is missing does nothing."""
    at: Locator
    code: Code | None = None


def edited(file: SourceFile, edits: Iterable[Edit]) -> bytes:
    """The file with all the edits, in whatever order they come. Every index means the file as it is given."""
    by_block: dict[tuple[tuple[str, ...], int], list[Edit]] = defaultdict(list)
    for edit in _ordered(edits):
        by_block[edit.at.header, edit.at.nth].append(edit)
    tops = top_blocks(file)
    for place, (first, *_) in by_block.items():
        if place not in tops:
            raise _refusal(first.at, "its block is not there")
    if file.is_json:
        return _one_by_one(file, file.data, [edit for some in by_block.values() for edit in some])
    splices = []
    for place, some in by_block.items():  # each block is edited as a file of its own, so an edit costs only its block
        start, end = (tops[place].start, tops[place].end) if place[0] else (3 * (file.data[:3] == BOM), len(file.data))
        alone = [edit._replace(at=edit.at._replace(nth=0)) for edit in some]
        old = file.data[start:end]
        splices.append(Splice(start, end, realigned(old, _one_by_one(file, old, alone))))
    return spliced(file.data, splices)


def _ordered(edits: Iterable[Edit]) -> list[Edit]:
    """Removals come last and from the end, as they shift indexes."""

    def place(edit: Edit) -> tuple[object, ...]:
        return edit.at.header, edit.at.nth, [(isinstance(step, int), step) for step in edit.at.steps]

    unique = sorted(set(edits), key=lambda edit: (place(edit), edit.action, edit.code and edit.code.native))
    whole = {edit.at: edit for edit in unique if edit.action != "add"}
    for edit in unique:
        for length in range(len(edit.at.steps) + 1):
            other = whole.get(edit.at._replace(steps=edit.at.steps[:length]), edit)
            if other != edit:
                raise RefusedError(f"Two marks would both change {_name(other.at)}.", "Remove one of the two marks.")
    removals = [edit for edit in unique if edit.action == "remove"]
    return [edit for edit in unique if edit.action != "remove"] + removals[::-1]


def _name(at: Locator) -> str:
    return f"{'.'.join(map(str, (*at.header, *at.steps)))} in {at.path.name}"


def _refusal(at: Locator, why: str) -> RefusedError:
    return RefusedError(f"{_name(at)} cannot be edited: {why}.", "Make this change by hand.")


def _one_by_one(original: SourceFile, data: bytes, edits: Sequence[Edit]) -> bytes:
    for edit in edits:
        file = SourceFile(original.path, data, original.is_json)
        file.newline = original.newline
        top = top_blocks(file).get((edit.at.header, edit.at.nth))
        if top is None:
            raise _refusal(edit.at, "its block is not there")
        data = spliced(data, _splices(top, edit))
    return data


def _splices(top: Block, edit: Edit) -> list[Splice]:
    file = top.file
    way, missing = descend(top, edit.at.steps)
    if not (missing or way[1:]):
        raise _refusal(edit.at, "it is a whole top-level block")
    if edit.action == "remove":
        if missing and not isinstance(ungrouped(way[-1].node), Block | Blocks | e.Object | e.List):
            raise _refusal(edit.at, "an expression computes it")
        return [] if missing else _removed(file, way, edit.at)
    assert edit.code
    if missing:
        return _created(file, way, missing, edit)
    node, text = way[-1].node, _text(file, edit)
    if not file.is_json and edit.code.is_block != isinstance(node, Block | Blocks):
        raise _refusal(edit.at, "one side is a block and the other is a value")
    if edit.action == "add":
        return _added(file, way, text, edit)
    if isinstance(node, Blocks):
        raise _refusal(edit.at, "a path to a block must end with its index")
    return [placing.replaced(file, node.brace if isinstance(node, Block) else node.start, node.end, text)]


def _has_templates(at: Locator) -> bool:
    return at.header[:1] not in ((), ("variable",))


def _text(file: SourceFile, edit: Edit) -> str:
    assert edit.code
    if not _has_templates(edit.at) and edit.code.plain_json is None and not edit.code.is_block:
        raise _refusal(edit.at, "only a constant is allowed there")
    if not file.is_json:
        return edit.code.native
    return edit.code.json if _has_templates(edit.at) else edit.code.plain_json or edit.code.json


def _added(file: SourceFile, way: list[LocatedMember], text: str, edit: Edit) -> list[Splice]:
    node = ungrouped(way[-1].node)
    if isinstance(node, e.List):
        return placing.new_item(file, node, text)
    if isinstance(node, Blocks):
        return _new_block(way, text)
    if file.is_json and isinstance(node, e.Object) and edit.code and edit.code.is_block:
        return [Splice(node.start, node.start, b"["), Splice(node.end, node.end, f", {text}]".encode())]
    if isinstance(node, e.Literal) and node.value is None:
        return [placing.replaced(file, node.start, node.end, _listed(text))]
    raise _refusal(edit.at, "it is not written as a list")


def _new_block(way: list[LocatedMember], text: str) -> list[Splice]:
    holder, name = way[-2].node, str(way[-1].step)
    assert isinstance(holder, Block)
    return placing.new_member(holder, f"{name} {text}", name)


def _listed(text: str) -> str:
    return f"[\n{text},\n]" if "\n" in text else f"[{text}]"


def _created(file: SourceFile, way: list[LocatedMember], missing: Steps, edit: Edit) -> list[Splice]:
    node = ungrouped(way[-1].node)
    is_null = isinstance(node, e.Literal) and node.value is None
    if file.is_json and missing[0] == 0 and (is_null or (isinstance(node, e.List) and not node.items)):
        assert isinstance(node, e.Expression)  # what generators write for no block
        return [placing.replaced(file, node.start, node.end, _built(file, missing, edit, in_body=True))]
    if isinstance(node, e.Literal) and is_null:
        return [placing.replaced(file, node.start, node.end, _built(file, missing, edit, in_body=False))]
    if isinstance(node, Block | e.Object) and isinstance(missing[0], str):
        text, is_block = _member(file, missing, edit, in_body=isinstance(node, Block) and bool(edit.at.header))
        if isinstance(node, Block) and not file.is_json:
            return placing.new_member(node, text, missing[0] if is_block else None)
        return placing.new_item(file, node, text)
    if isinstance(node, Blocks | e.List):
        raise _refusal(edit.at, f"it has no element {missing[0]}")
    raise _refusal(edit.at, "an expression computes it")


def _member(file: SourceFile, steps: Steps, edit: Edit, in_body: bool) -> tuple[str, bool]:
    """The text of a new attribute, block or entry, and whether it is a block."""
    assert edit.code
    name, rest = str(steps[0]), steps[1:]
    if file.is_json:
        return f"{json_key(name, _has_templates(edit.at))}: {_built(file, rest, edit, in_body=True)}", False
    if in_body and (rest[:1] == (0,) or (edit.code.is_block and not rest)):
        if not (rest[1:] or edit.code.is_block):
            raise _refusal(edit.at, "it has no element 0")
        return f"{name} {_built(file, rest, edit, in_body=True)}", True
    if edit.code.is_block:
        raise _refusal(edit.at, "one side is a block and the other is a value")
    return f"{name if in_body else key_text(name)} = {_built(file, rest, edit, in_body=False)}", False


def _built(file: SourceFile, steps: Steps, edit: Edit, in_body: bool) -> str:
    """The new value inside the blocks and objects that lead to it."""
    assert edit.code
    if in_body and steps[:1] == (0,) and (steps[1:] or edit.code.is_block):
        steps = steps[1:]
    if not steps:
        text = _text(file, edit)
        return _listed(text) if edit.action == "add" and not edit.code.is_block else text
    if isinstance(steps[0], int):
        raise _refusal(edit.at, f"it has no element {steps[0]}")
    inner, _ = _member(file, steps, edit, in_body)
    return f"{{{inner}}}" if file.is_json else f"{{\n{inner}\n}}"


def _removed(file: SourceFile, way: list[LocatedMember], at: Locator) -> list[Splice]:
    holder, member = ungrouped(way[-2].node), way[-1]
    if isinstance(holder, Block | Blocks) and not file.is_json:
        spans = members(member.node) if isinstance(member.node, Blocks) else [member]
        return placing.without_members(file, [(one.start, one.end) for one in spans])
    if not isinstance(holder, Block | e.Object | e.List):
        raise _refusal(at, "it is neither an entry nor an element")
    if sum(one.step == member.step for one in members(holder)) > 1:
        raise _refusal(at, "the key is written twice")
    return placing.without_item(file, holder, member)
