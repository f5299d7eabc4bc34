"""Switch: the provider's own argument that ends a difference, where the catalog names one."""

from collections.abc import Iterator
from typing import Any

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.classify.rules.known_issue import describes, locked_version
from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.locators import locator_of
from tfsift.hcl.setters import Edit
from tfsift.plan.addresses import parse_address
from tfsift.plan.model import action_of, planned_values
from tfsift.providers.catalog import KnownIssue, Switch
from tfsift.providers.versions import is_older
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import RemedyContext, vendoring_caveats, warnings_for
from tfsift.remedies.offers import PLAN_IS_OLDER, Mark, Offer, Remedy
from tfsift.remedies.targets import NoSuchRowError, rows_at
from tfsift.words import counted

_AFTER_APPLY = (
    "The provider may read this switch only from the state. The next apply then still makes this change, once."
)


def _issues(remedy_context: RemedyContext, row: Change) -> Iterator[tuple[KnownIssue, Switch]]:
    """The catalog's issues that describe a row and name a switch."""
    if row.resource is None:
        return
    context, difference = remedy_context.context, row.difference
    knowledge = context.knowledge(row.resource.type)
    issues = knowledge.traits(difference.attribute, difference.key).issues if difference else knowledge.issues
    for issue in issues:
        if issue.switch is None:
            continue
        if difference:
            fits = describes(issue, context, row.address, difference)
        else:
            drift = remedy_context.plan.drift_of(row.resource)
            is_gone = row.action == "create" and drift is not None and action_of(drift.change) == "delete"
            fits = is_gone and issue.when == "vanished"
        if fits:
            yield issue, issue.switch


def _holder(remedy_context: RemedyContext, row: Change, switch: Switch) -> Declared | None:
    """The block that takes the switch: the row's own, or the one to which its value refers."""
    if switch.on is None:
        return remedy_context.context.declared(row.address)
    value = remedy_context.context.argument(row.address, row.steps)
    names = {origin.name for origin in value.all_origins if origin.kind == "resource"} if value else ()
    found = {
        remedy_context.context.declared(name) for name in names if (to := parse_address(name)) and to.type == switch.on
    }
    return found.pop() if len(found) == 1 else None


def _marked(remedy_context: RemedyContext, mark: Mark) -> tuple[Change, KnownIssue, Switch]:
    rows = [row for row in rows_at(remedy_context, mark.address) if mark.path in (None, row.path)]
    if not rows:
        raise NoSuchRowError(f"The plan has no change at {mark.address} {mark.path}.", "Plan again.")
    found = [(row, *named) for row in rows for named in _issues(remedy_context, row)]
    if not found:
        raise OtherRemedyError(
            "tfsift knows no switch of the provider for this change.",
            BY_HAND,
            Remedy.SPLIT,
            Remedy.ADOPT,
            Remedy.IGNORE_HERE,
        )
    row, issue, switch = min(found, key=lambda match: match[2].by_hand is not None)
    if switch.by_hand:
        since = f" It needs provider {switch.since}." if switch.since else ""
        raise OtherRemedyError(
            f"tfsift does not write {switch.argument}: {switch.by_hand}.", issue.advice + since, Remedy.SPLIT
        )
    return row, issue, switch


def _version_caveats(remedy_context: RemedyContext, row: Change, switch: Switch) -> list[str]:
    assert row.resource
    locked = locked_version(remedy_context.context, row.resource)
    if switch.since and locked and is_older(locked, switch.since):
        raise OtherRemedyError(
            f"{switch.argument} needs provider {switch.since}; you have {locked}.",
            "Upgrade the provider and plan again.",
            Remedy.IGNORE_HERE,
        )
    return [f"It needs provider {switch.since}, and no lock file gives yours."] if switch.since and not locked else []


def _is_set(declared: Declared, name: str, value: Any) -> bool:
    present = declared.declaration.value(name)
    return present is not None and "".join(present.text.split()) == "".join(literal(value).native.split())


def switch_edit(declared: Declared, name: str, value: Any) -> Edit:
    declaration, code = declared.declaration, literal(value)
    if declaration.already_ignores((name,)):
        raise RefusedError(f"ignore_changes would keep {name} from the provider.", "Narrow that list first.")
    if _is_set(declared, name, value):
        raise RefusedError(
            f"{name} is set already.", "Plan again. If the change stays, apply once: that stores the switch."
        )
    if present := declaration.value(name):
        is_empty_list = isinstance(present, e.List) and not present.items
        if not (isinstance(present, e.Literal) or is_empty_list or e.constant_text(present) is not None):
            raise RefusedError(
                f"{name} is set by an expression, which tfsift does not overwrite.", f"Make it give {code.native}."
            )
    return Edit("set", locator_of(declaration.holder(name) or declaration.block, (name,)), code)


def _plan_has(row: Change, switch: Switch) -> bool:
    planned = planned_values(row.resource) if row.resource else None
    return bool(planned and planned.get(switch.argument) == switch.value)


def _reached(
    remedy_context: RemedyContext, row: Change, issue: KnownIssue, switch: Switch, holder: Declared
) -> list[Change]:
    blocks = {shared.address for shared in remedy_context.sharing(holder)}
    alike = (
        other
        for other in remedy_context.changes
        if other.resource and row.resource and other.resource.type == row.resource.type
        if any(found is issue for found, _ in _issues(remedy_context, other))
    )
    return [other for other in alike if (block := _holder(remedy_context, other, switch)) and block.address in blocks]


def switch(remedy_context: RemedyContext, mark: Mark) -> Offer:
    row, issue, found = _marked(remedy_context, mark)
    remedy_context.declared(row.address)
    holder = _holder(remedy_context, row, found)
    if holder is None:
        raise RefusedError(
            f"{found.argument} belongs on one {found.on} block, and {row.path} does not refer to one.", issue.advice
        )
    caveats = _version_caveats(remedy_context, row, found)
    # An object that is gone was dropped by the refresh, which knows nothing of the new source.
    after_apply = found.from_state or row.difference is None
    if not after_apply and _is_set(holder, found.argument, found.value) and not _plan_has(row, found):
        return Offer(mark, f"{found.argument} is set already", (), caveats=(PLAN_IS_OLDER,))
    edit = switch_edit(holder, found.argument, found.value)
    vendored = remedy_context.vendoring(holder, edit.at.path, mark.vendor)
    direct = remedy_context.once(
        ("switched", holder.declaration, issue.id), lambda: _reached(remedy_context, row, issue, found, holder)
    )
    if edited := next(
        (other for other in direct if other.verdict is Verdict.REAL and other.address != row.address), None
    ):
        raise RefusedError(f"It would also hide a real change of {edited.address}.", "Apply that change first.")
    instances = remedy_context.instances(holder)
    if len(instances) > 1:
        caveats.append(f"It applies to {counted(len(instances), 'instance')} of the block.")
    warnings = warnings_for(direct)
    if after_apply:
        warnings.append(_AFTER_APPLY)
    unblocked = remedy_context.unblocked_by(direct)
    block = holder.declaration.holder(found.argument) or holder.declaration.block
    return Offer(
        mark,
        f"{found.argument} = {literal(found.value).native} at {remedy_context.configuration.place(block)}",
        (*direct, *unblocked),
        tuple(warnings),
        (found.caveat, *caveats, *vendoring_caveats(vendored)),
        intents=(*vendored, edit),
        unblocked=unblocked,
        reveals=tuple(instance.address for instance in instances),
        after_apply=after_apply,
        edits_shared_file=remedy_context.is_shared(holder, edit.at.path),
    )


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    """As with an ignore, a real change gets the switch on request only."""
    applies = row.verdict is not Verdict.REAL and any(not found.by_hand for _, found in _issues(remedy_context, row))
    return [Mark(Remedy.SWITCH, row.address, row.path)] if applies else []
