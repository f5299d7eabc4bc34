"""Turns the intents of all marks into edits. The result does not depend on the order of the marks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tfsift.configuration import settings
from tfsift.configuration.declarations import Declaration, ignore_list
from tfsift.configuration.tree import Configuration, Declared, Provider
from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.edits import Splice, appended, comment_spans, spliced, within
from tfsift.hcl.lists import Item, add_to_list, list_lines
from tfsift.hcl.locators import members
from tfsift.hcl.placing import without_item
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import Block, SourceFile
from tfsift.hcl.text import quote
from tfsift.patch import common_intents
from tfsift.patch.draft import Draft
from tfsift.patch.units import override_of, write_back
from tfsift.patch.vendoring import vendor
from tfsift.remedies import terragrunt
from tfsift.remedies.editor import ranges_of
from tfsift.remedies.intents import (
    AppendBlocks,
    DropIgnore,
    HideKey,
    IgnorePath,
    Intent,
    Record,
    Redirect,
    Rekey,
    Restructure,
    Vendor,
)
from tfsift.remedies.keys.rewriting import rekeyed
from tfsift.remedies.split.rewriting import redirections, restructured
from tfsift.values.paths import Steps, format_path

_I = TypeVar("_I")
_S = TypeVar("_S", Restructure, Redirect)


def _of_kind(kind: type[_I], intents: list[Intent]) -> list[_I]:
    return list(dict.fromkeys(intent for intent in intents if isinstance(intent, kind)))


def _once_each(configuration: Configuration, intents: list[_S], part: Callable[[_S], str]) -> list[_S]:
    """Each intent once and in a fixed order, whichever call of its block's module it came from."""
    firsts = (
        intent.declared._replace(call=configuration.calls_of[intent.declared.call.module][0]) for intent in intents
    )
    by_place = {(first.address, part(intent)): intent for first, intent in zip(firsts, intents, strict=True)}
    return [by_place[place] for place in sorted(by_place)]


def assemble(configuration: Configuration, given: Iterable[Intent]) -> Draft:
    draft, intents = Draft(configuration), list(given)
    edits, ranges = _of_kind(Edit, intents), ranges_of(intents)
    ranges += rekeyed(configuration, _of_kind(Rekey, intents))
    common_intents.check_apart(configuration, edits, ranges, _of_kind(Restructure, intents))
    downloaded = {intent.call.module.folder for intent in _of_kind(Vendor, intents)}
    in_copies = [replaced for replaced in ranges if not downloaded.isdisjoint(replaced.path.parents)]
    common_intents.replace(draft, set(ranges).difference(in_copies))
    for call in sorted((intent.call for intent in _of_kind(Vendor, intents)), key=lambda call: call.names):
        if call.module not in draft.moved:
            vendor(draft, call)
    common_intents.replace(draft, in_copies)
    common_intents.edit(draft, edits)
    _check_ignores_survive(_of_kind(Restructure, intents), _of_kind(IgnorePath, intents))
    _restructure(draft, _of_kind(Restructure, intents))
    common_intents.append(draft, _of_kind(AppendBlocks, intents))
    for redirect in _once_each(configuration, _of_kind(Redirect, intents), lambda intent: str(intent.replacements)):
        draft.splice(redirections(draft.module(redirect.declared.call), redirect))
    for dropped in _of_kind(DropIgnore, intents):
        draft.splice(_without_entry(draft.declaration(dropped.declared), dropped.text))
    draft.splice(list(_new_ignores(draft, _of_kind(IgnorePath, intents))))
    _hide_keys(draft, _of_kind(HideKey, intents))
    if records := _of_kind(Record, intents):
        path = draft.real(configuration.folder / settings.FILE_NAME)
        draft.write(path, settings.with_entries(draft.read(path), [record.entry for record in records]) or b"")
    write_back(draft)
    for path in draft.edited:
        if why := terragrunt.why_lost(configuration, path):
            raise RefusedError(f"An edit of {path.name} would be lost: {why}.", terragrunt.alternative(configuration))
    return draft


def _check_ignores_survive(splits: list[Restructure], ignores: list[IgnorePath]) -> None:
    moved = {(split.declared.declaration, steps) for split in splits for steps in split.moved_keys}
    for declared, steps, _ in ignores:
        if (declared.declaration, steps) in moved:
            raise RefusedError(
                f"{declared.address} {format_path(steps)} is ignored, but a split moves it to a resource that is not.",
                "Write the split, plan again, and ignore the value of the new resource.",
            )


def _restructure(draft: Draft, intents: list[Restructure]) -> None:
    ordered = _once_each(draft.configuration, intents, lambda intent: format_path(intent.steps))
    names = Counter((intent.declared.call.module, name) for intent in ordered for name in intent.new_names)
    if clash := next((name for (_, name), count in names.items() if count > 1), None):
        raise RefusedError(f"Two splits would both write {clash}.", "Write one split, then the other.")
    for intent in reversed(ordered):  # each goes right after its parent, so the last ends up first
        if declaration := draft.declaration(intent.declared):
            draft.splice([(declaration.block.file, restructured(declaration.block, intent))])
    if imports := "\n".join(intent.imports for intent in ordered if intent.imports):
        draft.append(draft.configuration.root, ["imports"], imports)


def _new_ignores(draft: Draft, intents: list[IgnorePath]) -> Iterator[tuple[SourceFile, Splice]]:
    wanted: dict[Block, dict[Steps, str]] = defaultdict(dict)
    from_outside: set[Block] = set()
    overrides = []
    for declared, steps, reason in sorted(intents, key=lambda intent: (format_path(intent.steps), intent.reason)):
        declaration = draft.declaration(declared)  # None once a split has taken the block away
        if declaration and not declaration.already_ignores(steps):
            holder = declaration.ignore_holder
            wanted[holder].setdefault(steps, reason)
            if terragrunt.ignore_file(draft.configuration, Declared(declared.call, declaration)) != holder.file.path:
                from_outside.add(holder)
    for block, reasons in wanted.items():
        if not isinstance(ignore_list(block), e.List | None):
            place = draft.configuration.place(block)
            raise RefusedError(
                f"The ignore_changes at {place} is not a list.", "Repair it; `terraform validate` helps."
            )
        outermost = [steps for steps in reasons if not any(steps[:end] in reasons for end in range(1, len(steps)))]
        items = [Item(format_path(steps), format_path(steps), reasons[steps]) for steps in outermost]
        if block in from_outside:
            overrides.append(override_of(block, items))
        else:
            yield block.file, add_to_list(block, "lifecycle", "ignore_changes", items)
    if overrides:
        path = draft.real(draft.configuration.folder / terragrunt.OVERRIDE)
        file = SourceFile(path, draft.read(path) or b"")
        yield file, appended(file, "\n".join(overrides))


def _without_entry(declaration: Declaration | None, text: str) -> Iterator[tuple[SourceFile, Splice]]:
    if declaration is None:
        return
    entry = next((entry for entry in declaration.ignores if entry.expression.text == text), None)
    if entry and isinstance(listed := ignore_list(entry.block), e.List):
        item = members(listed)[listed.items.index(entry.expression)]
        yield entry.block.file, within(entry.block, without_item(entry.block.file, listed, item))


def _without_comments(code: str) -> str:
    data = code.encode()
    return spliced(data, [Splice(*span, b"") for span in comment_spans(data)]).decode()


def _hide_keys(draft: Draft, intents: list[HideKey]) -> None:
    lists: dict[tuple[Provider, str | None, str], dict[str, Item]] = defaultdict(dict)
    for intent in sorted(intents, key=lambda intent: (str(intent.provider), intent[1:])):
        json_value = intent.value.replace("${", "$${").replace("%{", "%%{")
        lists[intent[:3]].setdefault(intent.value, Item(quote(intent.value), json_value, intent.reason))
    for (provider, nested, argument), by_value in lists.items():
        declaration = draft.module(provider.call).provider(provider.name, provider.alias)
        if declaration is None:
            body = "".join(f"  {line}\n" for line in list_lines(argument, list(by_value.values()), nested))
            draft.append(
                provider.call, ["providers", "provider", "main"], f"provider {quote(provider.name)} {{\n{body}}}\n"
            )
            continue
        block = declaration.holder(nested or argument) or declaration.block
        present = [holder.value(argument) for holder in (block.blocks(nested) if nested else [block])]
        code = " ".join(_without_comments(value.text) for value in present if value)
        if items := [item for item in by_value.values() if item.code not in code]:
            draft.splice([(block.file, add_to_list(block, nested, argument, items))])
