"""The argument that an adopt edits, and the value that it must get."""

from typing import Any, NamedTuple

from tfsift.classify.change import Change
from tfsift.configuration.inferred import InferredValues
from tfsift.configuration.value import Value
from tfsift.plan.addresses import Address, parse_address
from tfsift.remedies.adopt import policies
from tfsift.remedies.adopt.evaluators import CurrentSource
from tfsift.remedies.adopt.planned_parts import planned_parts
from tfsift.remedies.adopt.value_edits import ValueEdit, edits_between, goal_of
from tfsift.remedies.context import RemedyContext
from tfsift.values.equality import leaves
from tfsift.values.paths import Steps


def current_source(remedy_context: RemedyContext) -> CurrentSource:
    return remedy_context.context.once(
        ("current source",), lambda: CurrentSource(remedy_context.configuration, remedy_context.plan)
    )


class AdoptTarget(NamedTuple):
    row: Change
    address: Address
    """The row's own, or that of the policy document from which it gets its value."""
    steps: Steps
    source: Value
    planned: Any
    goal: Any
    planned_parts: InferredValues
    """What the plan gives for the parts that cannot be evaluated. `source` has them filled in."""

    def edits_left(self, evaluator: CurrentSource) -> list[ValueEdit]:
        value = evaluator.argument(self.address, self.steps) or Value(None)
        return list(edits_between(self.planned_parts.filled(value).plain, self.goal, self.steps))


def target_of(remedy_context: RemedyContext, row: Change) -> AdoptTarget:
    current, address, difference = current_source(remedy_context), parse_address(row.address), row.difference
    assert address and difference
    source = current.argument(address, row.steps) or Value(None)
    document = policies.document_behind(source)
    if document and (statements := policies.as_statements(difference.config, difference.live)):
        source = current.argument(document, policies.STEPS) or Value(None)
        parts = planned_parts(source, statements[0])
        source = parts.filled(source)
        goal = goal_of(source.plain, *statements, policies.STEPS[0], policies.SHAPE)
        return AdoptTarget(row, document, policies.STEPS, source, statements[0], goal, parts)
    parts = planned_parts(source, difference.config)
    source = parts.filled(source)
    shape = remedy_context.context.knowledge(address.type).shape or {}
    goal = goal_of(source.plain, difference.config, difference.live, difference.attribute, shape)
    return AdoptTarget(row, address, row.steps, source, difference.config, goal, parts)


def references_as_text(current: CurrentSource, target: AdoptTarget, edits: list[ValueEdit]) -> list[str]:
    """The references in the source whose values a new member would hold as plain text."""
    texts = [str(leaf) for edit in edits if edit.action == "insert" for leaf in leaves(edit.value)]
    names = set()
    for origin in target.source.all_origins:
        if texts and origin.is_block:
            value = current.objects.settled(origin.name, origin.attribute).data
            if isinstance(value, str) and value and any(value in text for text in texts):
                names.add(f"{origin.name}.{origin.attribute}")
    return sorted(names)
