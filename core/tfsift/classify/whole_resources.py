"""Rows with no path: creates, deletes, reads, moves, imports, forgets, taints, and what else a plan can hold."""

from collections.abc import Iterator

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding, Upstream
from tfsift.classify.competing_resources import MEND_THE_OWNER, owner_against
from tfsift.classify.context import Context
from tfsift.classify.edits import history_of_instance
from tfsift.classify.rules.cascade import following, instances, origins_in_plan, unknown_upstream
from tfsift.configuration import bodies
from tfsift.configuration.value import Origin
from tfsift.plan.addresses import parse_address
from tfsift.plan.format import ResourceChange, Values
from tfsift.plan.model import action_of

_DELETES = {
    "delete_because_no_resource_config": "Its block is no longer in the configuration",
    "delete_because_no_module": "Its module is no longer in the configuration",
    "delete_because_count_index": "Its index is past the block's `count`",
    "delete_because_each_key": "Its key is no longer in the block's `for_each`",
    "delete_because_wrong_repetition": "The block changed between `count`, `for_each` and neither",
    "delete_because_no_move_target": "It was moved to an address that has no block",
    "delete_because_enabled_false": "Its block is no longer enabled",
}
_REPLACEMENTS = {
    "replace_because_tainted": Finding(
        Verdict.UNSURE, Cause.TAINTED, "It is marked as tainted, by a failed create or by hand, so apply replaces it."
    ),
    "replace_by_triggers": Finding(
        Verdict.UNSURE, Cause.TRIGGERED, "Something in its `replace_triggered_by` changes, so apply replaces it."
    ),
    "replace_by_request": Finding(
        Verdict.REAL, Cause.REQUESTED, "The plan was made with `-replace` for this resource."
    ),
}
UNEXPLAINED = Finding(
    Verdict.UNSURE, Cause.UNEXPLAINED, "The provider plans this, but the plan shows no value that causes it."
)


def findings(context: Context, resource: ResourceChange, action: str) -> Iterator[tuple[str, Finding]]:
    """Each with the action to show."""
    if resource.previous_address and resource.previous_address != resource.address:
        yield "move", Finding(Verdict.REAL, Cause.MOVED, f"Its state moves here from {resource.previous_address}.")
    if resource.change.importing is not None:
        yield (
            "import",
            Finding(Verdict.REAL, Cause.IMPORTED, "An import block brings the existing object into the state."),
        )
    if action == "create":
        yield action, _create(context, resource)
    elif action == "delete" and resource.deposed:
        yield (
            action,
            Finding(
                Verdict.UNSURE, Cause.DEPOSED, "An earlier replacement left this old object behind; apply destroys it."
            ),
        )
    elif action == "delete":
        reason = _why_deleted(context, resource)
        commit, edit = history_of_instance(context, resource.address, is_new=False)
        yield action, Finding(Verdict.REAL, Cause.REMOVED, f"{reason}, so apply destroys it.", commit=commit, edit=edit)
    elif action == "forget":
        yield action, Finding(Verdict.REAL, Cause.FORGOTTEN, "It leaves the state, and the object stays as it is.")
    elif action == "read":
        yield action, _read(context, resource)
    elif action == "replace" and (finding := _REPLACEMENTS.get(resource.action_reason or "")):
        triggers = (
            origins_of_block(context, resource.address, "replace_triggered_by")
            if finding.cause is Cause.TRIGGERED
            else []
        )
        yield action, finding._replace(follows=tuple(_changing(context, triggers)))
    elif action == "unknown":
        why = f"The plan's action {list(resource.change.actions or ())} is not one that tfsift knows."
        yield action, Finding(Verdict.UNSURE, Cause.UNKNOWN_ACTION, why)


def _why_deleted(context: Context, resource: ResourceChange) -> str:
    if resource.action_reason == "delete_because_wrong_repetition":
        declared = context.declared(resource.address)
        if declared and context.from_source(lambda: declared.declaration.value("for_each")):
            return "It has no key in the block's new `for_each` and no `moved` block"
    return _DELETES.get(resource.action_reason or "", "The plan removes it")


def _create(context: Context, resource: ResourceChange) -> Finding:
    drift = context.plan.drift_of(resource)
    if drift is None or action_of(drift.change) != "delete":
        commit, edit = history_of_instance(context, resource.address, is_new=True)
        return Finding(Verdict.REAL, Cause.NEW, "The configuration adds it.", commit=commit, edit=edit)
    why = "The object is in the state but no longer exists, so apply creates it again."
    if fight := owner_against(context, resource):
        return Finding(Verdict.UNSURE, Cause.VANISHED, why, MEND_THE_OWNER).with_note(fight)
    issue = next((issue for issue in context.knowledge(resource.type).issues if issue.when == "vanished"), None)
    return Finding(
        Verdict.UNSURE,
        Cause.VANISHED,
        why,
        f"{issue.summary} {issue.advice}" if issue else None,
        issue.link if issue else None,
    )


def origins_of_block(context: Context, address: str, lifecycle_list: str | None = None) -> list[Origin]:
    """All that a block refers to, or one list in its lifecycle does."""
    declared, parsed = context.declared(address), parse_address(address)
    if declared is None or parsed is None:
        return origins_in_plan(context, address, ())

    def read() -> list[Origin]:
        evaluator, block = context.evaluator, declared.declaration.block
        scope = evaluator.scope_of(parsed) or evaluator.module_scope(declared.call)
        value = (
            evaluator.inside(block, ("lifecycle", 0, lifecycle_list), scope)
            if lifecycle_list
            else bodies.whole(evaluator, block, scope)
        )
        origins = list(value.all_origins) if value else []
        call = declared.call
        while call.parent and call.declaration and not lifecycle_list:
            waits_for = evaluator.value(call.declaration.value("depends_on"), evaluator.module_scope(call.parent))
            origins += [
                origin._replace(via=f"the depends_on of {call.prefix[:-1]}") for origin in waits_for.all_origins
            ]
            call = call.parent
        return origins

    return context.from_source(read) or []


def _changing(context: Context, origins: list[Origin]) -> dict[Upstream, str]:
    """The resources among `origins` that have any change, which is enough to hold up a read or to fire a trigger."""
    return {
        Upstream(resource.address, None): origin.via
        for origin in sorted(origins, key=str)
        if origin.is_block
        for resource in instances(context, origin.name)
        if action_of(resource.change) != "no-op"
    }


def _read(context: Context, resource: ResourceChange) -> Finding:
    if resource.action_reason == "read_because_check_nested":
        return Finding(
            Verdict.NOISE, Cause.CHECK_READ, "A check block reads it again on every apply, which changes nothing."
        )
    upstream = _changing(context, origins_of_block(context, resource.address))
    waits_for = next((address for address, _ in upstream), "something that it depends on")
    advice = "If `depends_on` causes this, refer to the attribute that you need instead."
    return Finding(
        Verdict.UNSURE,
        Cause.DEFERRED_READ,
        f"It is read only during apply, because {waits_for} changes first.",
        advice if resource.action_reason == "read_because_dependency_pending" else None,
        follows=tuple(upstream),
        mentions=(waits_for,) if upstream else (),
    )


def output_finding(context: Context, name: str, values: Values) -> Finding:
    action = action_of(values)
    if action != "update":
        verb = {"create": "adds", "delete": "removes"}.get(action)
        return Finding(Verdict.REAL, Cause.OUTPUT, f"The configuration {verb} this output.") if verb else UNEXPLAINED

    def read() -> frozenset[Origin]:
        root = context.configuration.root
        output = root.module.declarations.get(("output", name))
        return context.evaluator.value(
            output.value("value") if output else None, context.evaluator.module_scope(root)
        ).all_origins

    if upstream := unknown_upstream(context, context.from_source(read) or ()):
        return following(upstream)
    return Finding(
        Verdict.REAL, Cause.OUTPUT, "The output's value changes. Whatever reads this state gets the new one."
    )
