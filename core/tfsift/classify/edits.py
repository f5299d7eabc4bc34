"""Names the edit behind a row: the argument, map entry or block in the source, with its text before and after."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tfsift.classify.change import SetAt, SourceEdit
from tfsift.classify.context import Context
from tfsift.classify.places import block_sites, editable_place
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.evidence import blame
from tfsift.evidence.renames import lacks, levels
from tfsift.evidence.repository import Commit, HistoryError
from tfsift.evidence.revision_evaluator import RevisionEvaluator
from tfsift.hcl.expressions import Expression
from tfsift.hcl.outline import differing_part
from tfsift.hcl.source import SourceFile
from tfsift.plan.addresses import Address, block_address, parse_address

_NULL = Value(None)
_HCL_ENDINGS = (".tf", ".tofu", ".tfvars", ".hcl", ".tf.json", ".tfvars.json")
_MOST_SITES = 12


class InstanceHistory(NamedTuple):
    commit: Commit | None = None
    edit: SourceEdit | None = None
    """None where a whole block was added or removed."""


def edit_at(
    context: Context, address: str, sites: Sequence[Expression], revision: str, name: str = ""
) -> SourceEdit | None:
    """The first of `sites`, or of the blocks around them, whose text was different in an earlier revision.

    `name` is the attribute in question, which picks among several edits of one block.
    """
    declared, checked = context.declared(address), 0
    for site in (*sites, *(block_sites(declared, ()) if declared else ())):
        file, place = context.configuration.sources.holding(site), editable_place(context, site)
        if file is None or place is None:
            continue
        key = "edit", revision, file, site.start, name
        if edit := context.once(key, partial(_edit_in, context, file, site.start, place, revision, name)):
            return edit
        if (checked := checked + 1) > _MOST_SITES:
            break
    return None


def _edit_in(
    context: Context, file: SourceFile, offset: int, place: SetAt, revision: str, name: str
) -> SourceEdit | None:
    assert context.past
    with suppress(HistoryError, SourceError):
        old = context.past.at(revision).configuration.sources.at(file.path)
        if old.data == file.data:
            return None
        if not file.path.name.endswith(_HCL_ENDINGS):
            return SourceEdit(place, (), (), None, None)
        if found := differing_part(old, file, offset, name):
            header, names, before, now = found
            if now and place.path == file.path and not now.spans[0][0] <= offset < now.spans[-1][1]:
                place = place._replace(line=file.line_at(now.spans[0][0]))
            return SourceEdit(place, header, names, before, now)
    return None


def history_of_instance(context: Context, address: str) -> InstanceHistory:
    """What last added an instance to the source, or took it out."""
    parsed = parse_address(address)
    if parsed is None or context.past is None:
        return InstanceHistory()
    with suppress(HistoryError):
        return context.from_source(lambda: _history_of_instance(context, parsed)) or InstanceHistory()
    return InstanceHistory()


def _history_of_instance(context: Context, address: Address) -> InstanceHistory:
    past, call = context.past, context.configuration.call(address.calls)
    assert past
    # Only today's version of a downloaded module can be read, so an upgrade may have added or removed any block.
    is_in_use = call is not None and bool(call.downloads) and call.downloads[-1].prefix in _modules_in_state(context)

    def pin(source: RevisionEvaluator, at: Address) -> Value:
        called = source.configuration.call(at.calls)
        return source.fetched(called, _NULL) if is_in_use and called else _NULL

    asked = address if context.today.find(address) or not is_in_use else _neighbour(context, address)
    steps = past.lineage(asked, pin, lambda _: True, follows_renames=False).steps
    if not steps or (asked != address and not (steps[0].old and steps[0].new)):
        return InstanceHistory()
    step = steps[0]
    sites: Iterable[Expression] = ()
    if step.old and step.new:
        sites = blame.against_revision(step.old, pin(context.today, asked))
    elif context.today.find(address) and past.at(step.before).find(address):
        sites = _sites_of_key(past.at(step.before), context.today, address)
    if not sites:
        return InstanceHistory(step.commit)
    return InstanceHistory(step.commit, edit_at(context, str(asked), list(sites), step.before))


def _modules_in_state(context: Context) -> set[str]:
    """The prefix of every module call that has an object already."""

    def find() -> set[str]:
        kept = (
            resource for resource in context.plan.resources if resource.change.actions not in (("create",), ("read",))
        )
        addresses = map(parse_address, {block_address(resource.address) for resource in kept})
        paths = {
            address.calls[:depth] for address in addresses if address for depth in range(1, len(address.calls) + 1)
        }
        return {"".join(f"module.{name}." for name in names) for names in paths}

    return context.once(("modules in state",), find)


def _neighbour(context: Context, address: Address) -> Address:
    """A block of the same module that is still there, whose history stands in for that of one that is gone."""
    call = context.configuration.call(address.calls)
    block = next((found.block for found in call.module.declared("resource")), None) if call else None
    return Address(address.module, "resource", block.labels[0], block.labels[1]) if block else address


def _sites_of_key(before: RevisionEvaluator, today: RevisionEvaluator, address: Address) -> list[Expression]:
    """The sites behind the outermost `count` or `for_each` that gained or lost the instance."""
    for (key, old), (_, new) in zip(levels(before, address), levels(today, address), strict=True):
        if old and new and lacks(old, key) != lacks(new, key):
            own = [new.at(key).site] if isinstance(key, str) else []
            return [*filter(None, own), *blame.against_revision(old, new)]
    return []
