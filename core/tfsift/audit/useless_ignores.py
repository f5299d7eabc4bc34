"""Entries of ignore_changes that are valid and do nothing."""

from collections.abc import Iterator

from tfsift.audit.findings import AuditFinding, about_entry
from tfsift.classify.causes import Verdict
from tfsift.configuration.declarations import Ignore, ignores_in
from tfsift.configuration.tree import Declared
from tfsift.plan.model import live_values
from tfsift.providers import schemas
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import DropIgnore, IgnorePath, Intent
from tfsift.values.paths import Key, Steps, dotted, format_path, value_at

_Problem = tuple[str, list[Intent]]


def useless_entries(remedy_context: RemedyContext, declared: Declared) -> Iterator[AuditFinding]:
    declaration = declared.declaration
    for entry in declaration.ignores:
        if problem := _problem(remedy_context, declared, entry):
            yield about_entry(
                remedy_context,
                "does-nothing",
                declared,
                entry,
                f"{entry.expression.text} does nothing: {problem[0]}.",
                problem[1],
            )
    for layer in declaration.layers:
        if layer is declaration.ignore_holder:
            continue
        for entry in ignores_in(layer):
            if not (entry.steps and declaration.already_ignores(entry.steps)):
                place = remedy_context.configuration.place(declaration.ignore_holder)
                why = f"{entry.expression.text} does nothing: the list in the override at {place} replaces this one."
                yield about_entry(remedy_context, "does-nothing", declared, entry, why)


def is_map(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> bool:
    knowledge = remedy_context.context.knowledge(declared.type)
    traits = knowledge.traits(dotted(steps))
    by_name = knowledge.shape is None and traits.is_entry_map and steps[-1] != "metadata"
    return type(steps[-1]) is str and (schemas.MAP in traits.flags or by_name)


def _problem(remedy_context: RemedyContext, declared: Declared, entry: Ignore) -> _Problem | None:
    steps, drop = entry.steps, DropIgnore(declared, entry.expression.text)
    if steps is None:
        return "it is not an attribute path", []
    knowledge = remedy_context.context.knowledge(declared.type)
    traits = knowledge.traits(dotted(steps))
    if traits.derived_from:
        source = (
            (*steps[:-2], traits.derived_from[0], steps[-1])
            if isinstance(steps[-1], Key)
            else (*steps[:-1], traits.derived_from[0])
        )
        has_partner = any(
            other.steps and other.steps[: len(source)] == source[: len(other.steps)]
            for other in declared.declaration.ignores
        )
        return None if has_partner else (f"the provider computes it; the entry that works is {format_path(source)}", [])
    if schemas.COMPUTED_ONLY in traits.flags:
        return "only the provider sets that attribute", [drop]
    for index, step in enumerate(steps[1:], 1):
        if type(step) is str and is_map(remedy_context, declared, steps[:index]):
            meant = (*steps[:index], Key(".".join(map(str, steps[index:]))))
            hides_an_edit = any(row.verdict is Verdict.REAL for row in remedy_context.rows(declared, meant))
            fix: list[Intent] = [] if hides_an_edit else [drop, IgnorePath(declared, meant, "")]
            return f"a map's key needs brackets, {format_path(meant)}", fix
    return _key_problem(remedy_context, declared, steps)


def _key_problem(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> _Problem | None:
    key = steps[-1]
    if not isinstance(key, Key):
        return None
    maps = [value_at(live_values(instance), steps[:-1]) for instance in remedy_context.instances(declared)]
    live = {name for entries in maps if isinstance(entries, dict) for name in entries}
    if key in live:
        return None
    if "*" in key:
        return "ignore_changes takes no patterns, so name each key or use the provider's prefix setting", []
    other_case = min((name for name in live if name.lower() == key.lower()), default=None)
    return (
        None
        if other_case is None
        else (f"keys are case-sensitive, and the live one is {format_path((Key(other_case),))}", [])
    )
