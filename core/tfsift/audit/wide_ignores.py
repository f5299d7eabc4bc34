"""Ignores that reach too far, and the drift that ignores hide."""

from collections.abc import Iterator, Sequence

from tfsift.audit.findings import AuditFinding, about_entry, finding_at, path_of
from tfsift.audit.useless_ignores import is_map
from tfsift.classify.causes import Cause
from tfsift.classify.rules.drift import AREAS
from tfsift.configuration.declarations import covers, ignore_list, ignores_all
from tfsift.configuration.settings import Rule
from tfsift.configuration.tree import Declared
from tfsift.configuration.value import as_text
from tfsift.plan.addresses import parse_address
from tfsift.plan.differences import SET, Difference, ResourceDiff, mask_of
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of, live_values
from tfsift.providers import schemas
from tfsift.providers.catalog import provider_of
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import DropIgnore, IgnorePath, Intent
from tfsift.values.equality import agrees, marked_at
from tfsift.values.paths import Key, Steps, dotted, format_path, parse_path, value_at
from tfsift.words import listed

_FEW_KEYS = 3


def _drift(remedy_context: RemedyContext, instance: ResourceChange) -> list[Difference]:
    """From the stored state to what is live, less padding and what only the provider sets."""
    drift = remedy_context.plan.drift_of(instance)
    if drift is None or action_of(drift.change) != "update":
        return []
    knowledge = remedy_context.context.knowledge(instance.type)
    found = []
    for difference in ResourceDiff(drift, None, knowledge.shape).differences():
        traits = knowledge.traits(difference.attribute)
        is_padding = difference.key is None and agrees(
            difference.config, difference.live, difference.stop_reason == SET
        )
        if not (is_padding or traits.derived_from or schemas.COMPUTED_ONLY in traits.flags):
            found.append(difference)
    return found


def _is_split(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> bool:
    """Whether per-key resources manage the collection, which is why the block must ignore it."""
    recipe = remedy_context.context.knowledge(declared.type).recipes.get(dotted(steps))
    name = ".".join(declared.declaration.block.labels)
    siblings = declared.call.module.declared("resource")
    return recipe is not None and any(
        sibling.block.labels[0] == recipe.child_type(declared.type) and sibling.mentions(name) for sibling in siblings
    )


def _differing_keys(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> tuple[set[str], bool]:
    """The keys that make a whole-map ignore necessary, and whether it is certain that they are all and are foreign."""
    keys: set[str] = set()
    is_certain = True
    for instance in remedy_context.instances(declared):
        keys.update(d.key for d in _drift(remedy_context, instance) if d.key is not None and d.steps[:-1] == steps)
        address, live = parse_address(instance.address), value_at(live_values(instance), steps) or {}
        source = remedy_context.context.evaluator.argument(address, steps) if address else None
        wanted = {} if source is None or source.data is None else source.plain
        if isinstance(wanted, dict):
            keys.update(live.keys() - wanted.keys())
        is_certain &= isinstance(wanted, dict) and all(
            as_text(value) == live.get(key, ...) for key, value in wanted.items()
        )
    context = remedy_context.context
    is_safe = not any(
        context.guard_of_key(declared.type, dotted(steps), key) or context.secrets.found_in(key) for key in keys
    )
    return keys, is_certain and is_safe


def excessive_entries(remedy_context: RemedyContext, declared: Declared) -> Iterator[AuditFinding]:
    for layer in filter(ignores_all, declared.declaration.layers):
        why = "`all` hides every change, your own edits included. List the attributes that need it."
        yield finding_at(
            remedy_context,
            "does-too-much",
            declared.address,
            layer,
            why,
            offset=(ignore_list(layer) or layer).start,
            path=path_of(None),
        )
    knowledge = remedy_context.context.knowledge(declared.type)
    for entry in declared.declaration.ignores:
        steps, text = entry.steps, entry.expression.text
        if steps is None or _is_split(remedy_context, declared, steps):
            continue
        whole_map = is_map(remedy_context, declared, steps) and not knowledge.traits(dotted(steps)).derived_from
        keys, is_certain = _differing_keys(remedy_context, declared, steps) if whole_map else (set(), False)
        last = steps[-1]
        if 0 < len(keys) <= _FEW_KEYS and not any(_is_secret(i, steps) for i in remedy_context.instances(declared)):
            narrow = [(*steps, Key(key)) for key in sorted(keys)]
            fix: list[Intent] = [
                DropIgnore(declared, text),
                *(IgnorePath(declared, path, Cause.FOREIGN_ENTRY.policy.comment) for path in narrow),
            ]
            enough = listed(list(map(format_path, narrow)))
            why = f"Ignoring {text} hides the whole map, your own edits included. It is enough to ignore {enough}."
            yield about_entry(remedy_context, "does-too-much", declared, entry, why, fix if is_certain else ())
        elif (
            area := remedy_context.context.guard_of_key(declared.type, dotted(steps), last)
            if isinstance(last, Key)
            else knowledge.guard_inside(dotted(steps))
        ):
            why = f"Ignoring {text} hides changes that concern {AREAS[area]}, whoever makes them."
            yield about_entry(remedy_context, "does-too-much", declared, entry, why)


def _is_secret(instance: ResourceChange, steps: Steps) -> bool:
    return marked_at(mask_of(instance.change.before_sensitive), steps) is True


def hidden_drift(remedy_context: RemedyContext, declared: Declared, rules: Sequence[Rule]) -> Iterator[AuditFinding]:
    """Drift under a recorded rule is what the team expects, so it is left out."""
    declaration = declared.declaration
    expected = [
        parse_path(r.path) for r in rules if r.type == declared.type or r.provider == provider_of(declared.type)
    ]
    for instance in remedy_context.instances(declared):
        visible = {row.steps for row in remedy_context.by_address.get(instance.address, [])}
        for difference in _drift(remedy_context, instance):
            steps = difference.steps
            entry = next(
                (ignore for ignore in declaration.ignores if ignore.steps and covers(ignore.steps, steps)), None
            )
            is_known = (
                steps in visible
                or any(covers(path, steps) for path in expected)
                or _is_split(remedy_context, declared, steps)
            )
            if (entry or declaration.ignores_all) and not is_known:
                text = entry.expression.text if entry else "`all`"
                why = f"{format_path(steps)} was changed outside Terraform. Ignoring {text} hides that."
                block = entry.block if entry else next(filter(ignores_all, declaration.layers))
                at = entry.expression if entry else ignore_list(block) or block
                yield finding_at(
                    remedy_context, "hides-drift", instance.address, block, why, offset=at.start, path=path_of(entry)
                )
