"""Names the edit behind a row: the argument, map entry or block in the source, with its text before and after."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tfsift.classify.change import SetAt, SourceEdit
from tfsift.classify.context import Context
from tfsift.classify.new_instances import has_objects
from tfsift.classify.places import block_sites, editable_place
from tfsift.configuration.comparison import is_same
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.evidence import blame
from tfsift.evidence.renames import lacks, levels
from tfsift.evidence.repository import Commit, HistoryError
from tfsift.evidence.revision_evaluator import RevisionEvaluator
from tfsift.evidence.source_history import Step
from tfsift.hcl.expressions import Expression, Object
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
        if editable_place(context, site) is None:
            continue
        if edit := _edit_of_site(context, site, revision, name):
            return edit
        if (checked := checked + 1) > _MOST_SITES:
            break
    return None


def map_that_lost(context: Context, old: Value, now: Value, revision: str, name: str) -> Expression | None:
    """For a key that is gone from a map made of several: the one in which its `old` value was written."""
    assert context.past
    if now.operation != "absent":
        return None
    old_sites = blame.written_behind(old)
    for site in blame.written_behind(now.inputs[0]):
        edit = _edit_of_site(context, site, revision, name) if type(site) in (Object, Expression) else None
        if edit is None:
            continue
        data = context.past.at(revision).configuration.sources.at(edit.place.path).data
        starts = [found.start for found in old_sites if found.data == data]
        is_data_file = edit.old is None and edit.new is None
        spans = edit.old.spans if edit.old else ()
        if (is_data_file and starts) or any(start <= at < end for at in starts for start, end in spans):
            return site
    return None


def _edit_of_site(context: Context, site: Expression, revision: str, name: str) -> SourceEdit | None:
    file, place = context.configuration.sources.holding(site), editable_place(context, site)
    if file is None or place is None:
        return None
    key = "edit", revision, file, site.start, name
    return context.once(key, partial(_edit_in, context, file, site.start, place, revision, name))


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


def history_of_instance(context: Context, address: str, is_new: bool) -> InstanceHistory:
    """What last added an instance to the source, or took it out. Where that is in doubt, nothing."""
    parsed = parse_address(address)
    if parsed is None or context.past is None:
        return InstanceHistory()
    with suppress(HistoryError):
        return context.from_source(lambda: _history_of_instance(context, parsed, is_new)) or InstanceHistory()
    return InstanceHistory()


def _history_of_instance(context: Context, address: Address, is_new: bool) -> InstanceHistory:
    past, call = context.past, context.configuration.call(address.calls)
    assert past
    # Only today's version of a downloaded module can be read, so an upgrade may have added or removed any block.
    is_in_use = call is not None and bool(call.downloads) and call.downloads[-1].prefix in _modules_in_state(context)

    def pin(source: RevisionEvaluator, at: Address) -> Value:
        called = source.configuration.call(at.calls)
        return source.fetched(called, _NULL) if is_in_use and called else _NULL

    def ask(source: RevisionEvaluator, at: Address) -> Value:
        """The module's version, then each `count` or `for_each` that may or may not have the instance."""
        return Value([pin(source, at), *(_undecided(source, at) if at == address else ())])

    asked = address if context.today.find(address) or not is_in_use else _neighbour(context, address)
    with past.for_row(is_real=True):
        lineage = past.lineage(asked, ask, lambda _: True, follows_renames=False)
    if lineage.gap and lineage.is_cut_short:
        context.gaps[lineage.gap] = None
    steps = lineage.steps
    if not steps or (asked != address and not (steps[0].old and steps[0].new)):
        return InstanceHistory()
    step = steps[0]
    if not _explains(context, address, step, is_new):
        return InstanceHistory()
    sites: Iterable[Expression] = ()
    if step.old and step.new:
        sites = blame.against_revision(step.old.at(0), pin(context.today, asked))
    elif context.today.find(address) and past.at(step.before).find(address):
        sites = _sites_of_key(past.at(step.before), context.today, address)
    if not sites:
        return InstanceHistory(step.commit)
    return InstanceHistory(step.commit, edit_at(context, str(asked), list(sites), step.before))


def _undecided(source: RevisionEvaluator, address: Address) -> list[Value]:
    undecided = []
    for key, members in levels(source, address):
        if members is None or key is None:
            continue
        if not (isinstance(members.data, list) or (isinstance(members.data, dict) and key in members.data)):
            undecided.append(members)
    return undecided


def _explains(context: Context, address: Address, step: Step, is_new: bool) -> bool:
    """Whether the latest change behind an instance is sure to be the one that added it or took it out."""
    undecided = step.new.data[1:] if step.new else []
    if any(origin.kind == "unread" for members in undecided for origin in members.all_origins):
        return False
    if step.old and step.new:
        return not is_same(step.old.at(0), step.new.at(0))
    declared = context.declared(str(address))
    if not (is_new and step.new and declared):
        return not is_new and step.new is None
    if not has_objects(context, declared):
        return True
    # Other instances were applied. If this one can come with no commit, the commit must single out its key.
    assert context.past
    origins = (origin for _, members in levels(context.today, address) if members for origin in members.origins)
    is_from_source = not any(origins)
    return not undecided and (is_from_source or context.past.at(step.before).find(address) is not None)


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
