"""The edits that give blocks keys. They are made for a module at once, as such blocks refer to each other."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tfsift.configuration.modules import Module
from tfsift.configuration.tree import Configuration
from tfsift.errors import RefusedError
from tfsift.hcl.mask import bare_sequences, code_view
from tfsift.hcl.source import Block
from tfsift.remedies.counted_lists import INDEX, CountedList, name_of
from tfsift.remedies.intents import Rekey, ReplaceText

_ATTRIBUTES = r"(?:\.[A-Za-z_][\w-]*)*+"
_SPLAT = re.compile(rf"(?:\[\s*\*\s*\]|\.\*)({_ATTRIBUTES})(?!\s*[.\[])")
_LEGACY_INDEX = re.compile(r"\.(\d+)")
_COUNT_INDEX = re.compile(rf"\[{INDEX}\]")
_ELEMENT_END = re.compile(rf"\s*,{INDEX}\)")
_Replacement = tuple[int, int, str]


def _code_of(block: Block) -> str:
    """The block's text with strings and comments blanked out, at the same offsets."""
    data = block.file.data[block.start : block.end]
    if not block.file.is_json:
        return code_view(data)
    view = [" "] * len(data)
    for string in re.finditer(rb'"(?:[^"\\]|\\.)*"', data):
        inner = string[0][1:-1].replace(b'\\"', b' "')
        for start, end in bare_sequences(inner, 0, len(inner)):
            view[string.start() + start + 3 : string.start() + end] = code_view(inner[start + 2 : end - 1])
    return "".join(view)


def _closing(code: str, bracket: int) -> int:
    depth = 0
    for found in re.compile(r"[][]").finditer(code, bracket):
        depth += 1 if found[0] == "[" else -1
        if not depth:
            return found.start()
    return len(code)


class _Rewriter:
    """Rewrites the references and `count.index` in one top-level block. Offsets count from its start."""

    def __init__(self, configuration: Configuration, block: Block, block_list: CountedList | None) -> None:
        self._configuration, self.block, self.block_list, self.code = configuration, block, block_list, _code_of(block)
        self._whole: dict[int, int] = {}
        """The ends of the ranges that are replaced whole, by their starts."""

    def _refusal(self, at: int, what: str) -> RefusedError:
        place = self._configuration.place(self.block, self.block.start + at)
        return RefusedError(f"{place} {what}, which cannot be rewritten for for_each keys.", "Change that first.")

    def _lies_in(self, holders: Iterable[Block], name: str, at: int) -> bool:
        values = (holder.value(name) for holder in holders)
        return any(value and value.start <= self.block.start + at < value.end for value in values)

    def _replace(self, start: int, end: int, text: str) -> _Replacement:
        self._whole[start] = end
        return start, end, text

    def reference(self, start: int, end: int, listed: CountedList) -> list[_Replacement]:
        code, name = self.code, self.code[start:end]
        is_same_list = self.block_list is not None and (self.block_list.items, self.block_list.field) == (
            listed.items,
            listed.field,
        )
        legacy, splat = _LEGACY_INDEX.match(code, end), _SPLAT.match(code, end)
        is_indexed = code.startswith("[", end) and not code[end + 1 :].lstrip().startswith("*")
        if self._lies_in([self.block], "depends_on", start):  # it takes no expression, so it waits for all
            return [(end, legacy.end() if legacy else _closing(code, end) + 1, "")] if legacy or is_indexed else []
        if is_same_list and (index := _COUNT_INDEX.match(code, end)):
            return [self._replace(end, index.end(), "[each.key]")]
        if self._lies_in(self.block.blocks("lifecycle"), "replace_triggered_by", start):
            if legacy or is_indexed:
                raise self._refusal(start, "is triggered by one index")
            return []
        opening, closing = listed.around_index
        if legacy:
            return [(end, legacy.end(), f"[{opening}{legacy[1]}{closing}]")]
        if is_indexed:
            return [(end, end + 1, f"[{opening}"), (_closing(code, end), _closing(code, end) + 1, f"{closing}]")]
        before = code[max(start - 40, 0) : start]
        element = re.search(r"(?<![\w-])element\(\s*\Z", before)
        if is_same_list and element and (rest := _ELEMENT_END.match(code, splat.end() if splat else end)):
            return [self._replace(start - len(element[0]), rest.end(), f"{name}[each.key]{splat[1] if splat else ''}")]
        if re.search(r"(?<![\w-])length\(\s*\Z", before) and code[end:].lstrip().startswith(")"):
            return []
        return [(start, splat.end(), listed.in_order(name, splat[1])) if splat else (start, end, listed.in_order(name))]

    def repetition(self, listed: CountedList) -> Iterator[_Replacement]:
        """Replaces `count.index`. Call it after `reference`, which replaces some of them itself."""
        text = self.block.file.data[self.block.start : self.block.end].decode("latin-1")
        spelled = json.dumps(listed.items, ensure_ascii=False)[1:-1] if self.block.file.is_json else listed.items
        for item in re.finditer(listed._replace(items=spelled.encode().decode("latin-1")).item_pattern, text):
            if "count.index" in self.code[item.start() : item.end()]:
                yield self._replace(item.start(), item.end(), "each.value")
        for index in re.finditer(r"(?<![\w.-])count\.index(?![\w-])", self.code):
            if any(start <= index.start() < end for start, end in self._whole.items()):
                continue
            destroyers = (
                block
                for block in self.block.blocks("provisioner")
                if (w := block.value("when")) and "destroy" in w.text
            )
            if any(block.start <= self.block.start + index.start() < block.end for block in destroyers):
                raise self._refusal(index.start(), "uses count.index while destroying")
            yield index.start(), index.end(), listed.position


def _in_block(
    configuration: Configuration, block: Block, keyed: dict[str, CountedList], names: re.Pattern[str]
) -> Iterator[ReplaceText]:
    file, block_list = block.file, keyed.get(".".join((block.type, *block.labels)).removeprefix("resource."))
    if block.type in ("moved", "removed") or not (block_list or names.search(block.text)):
        return
    rewriter, count = _Rewriter(configuration, block, block_list), block.attributes.get("count") if block_list else None
    changes = [
        change
        for found in names.finditer(rewriter.code)
        for change in rewriter.reference(*found.span(), keyed[found[0]])
    ]
    if block.type == "import" and (target := block.value("to")) and names.match(target.text.strip('"')):
        raise RefusedError(f"{configuration.place(block)} imports into an index.", "Apply and delete that block first.")
    if block_list:
        changes += rewriter.repetition(block_list)
    for start, end, text in changes:
        if not (count and count.start <= block.start + start < count.end):
            spelled = json.dumps(text, ensure_ascii=False)[1:-1] if file.is_json else text
            yield ReplaceText(file.path, block.start + start, block.start + end, spelled)
    if block_list and count:
        as_json = f'"for_each": {json.dumps(f"${{{block_list.for_each}}}", ensure_ascii=False)}'
        yield ReplaceText(
            file.path, count.start, count.end, as_json if file.is_json else f"for_each = {block_list.for_each}"
        )


def rekeyed(configuration: Configuration, intents: Iterable[Rekey]) -> Iterator[ReplaceText]:
    by_module: dict[Module, dict[str, CountedList]] = defaultdict(dict)
    for declared, listed in intents:
        if by_module[declared.call.module].setdefault(name := name_of(declared.declaration), listed) != listed:
            raise RefusedError(f"Two marks would give {name} different keys.", "Remove one of the two marks.")
    for module, keyed in by_module.items():
        names = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, keyed))})(?![\w-])")
        for source in module.sources:
            for block in source.blocks:
                yield from _in_block(configuration, block, keyed, names)
