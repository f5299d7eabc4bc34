"""Finds the commit and the edit that added an instance or took it out."""

from contextlib import suppress
from typing import NamedTuple

from tfsift.classify.change import SourceEdit
from tfsift.classify.context import Context
from tfsift.classify.new_instances import has_objects
from tfsift.classify.source_edits import EditSearch
from tfsift.configuration.comparison import is_same
from tfsift.configuration.value import Value
from tfsift.evidence import blame
from tfsift.evidence.renames import lacks, levels
from tfsift.evidence.repository import Commit, HistoryError
from tfsift.evidence.revision_evaluator import RevisionEvaluator
from tfsift.evidence.source_history import Step
from tfsift.plan.addresses import Address, block_address, parse_address

_NULL = Value(None)


class InstanceHistory(NamedTuple):
    commit: Commit | None = None
    edit: SourceEdit | None = None
    """None where a whole block was added or removed."""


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
    divergence = None
    if step.old and step.new:
        divergence = blame.against_revision(step.old.at(0), pin(context.today, asked))
    elif context.today.find(address) and past.at(step.before).find(address):
        divergence = _divergence_at_key(past.at(step.before), context.today, address)
    search = EditSearch(context, step)
    found = search.find(str(asked), divergence) if divergence and divergence.sites else None
    if found is None or found[0].is_upgrade:
        return InstanceHistory(step.commit, found[0] if found else None)
    return InstanceHistory(step.commit, search.as_made(found[0]))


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


def _divergence_at_key(
    before: RevisionEvaluator, today: RevisionEvaluator, address: Address
) -> blame.Divergence | None:
    """Into the outermost `count` or `for_each` that gained or lost the instance."""
    for (key, old), (_, new) in zip(levels(before, address), levels(today, address), strict=True):
        if old and new and lacks(old, key) != lacks(new, key):
            divergence = blame.against_revision(old, new)
            if not isinstance(key, str):
                return divergence
            member = new.at(key)
            own = [] if lacks(new, key) else [member.site]
            return blame.Divergence([*filter(None, own), *divergence.sites], old.at(key), member)
    return None
