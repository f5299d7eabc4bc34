"""An ignored value flows into whatever refers to it. These edits give such a reference the configured value."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tfsift.configuration.declarations import dynamic_blocks
from tfsift.configuration.references import Usage
from tfsift.configuration.tree import Declared
from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.layout import tidy
from tfsift.hcl.text import parenthesized
from tfsift.plan.model import planned_values
from tfsift.providers import schemas
from tfsift.remedies.alternatives import OtherRemedyError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import AppendBlocks, Intent, Redirect
from tfsift.remedies.key_usage import ReadPath, may_read, path_read
from tfsift.remedies.offers import Remedy
from tfsift.remedies.split.loops import for_every_instance, parent_loop
from tfsift.remedies.split.rewriting import match_attribute
from tfsift.values.equality import has_unknown, is_empty
from tfsift.values.paths import Key, Steps, dotted, format_path, value_at

_CONVERSIONS = {schemas.MAP: "tomap", schemas.SET: "toset", schemas.LIST: "tolist"}


class Flow(NamedTuple):
    intents: tuple[Intent, ...] = ()
    caveats: tuple[str, ...] = ()


def _reads_alias(declared: Declared, usage: Usage, steps: Steps) -> bool:
    """Whether a whole object goes into a loop or a local from which the ignored attribute is then read."""
    module = declared.call.module
    blocks, local = [usage.block], None
    if usage.block.type == "locals":
        definitions = usage.block.attributes.values()
        local = next((held.name for held in definitions if held.start <= usage.reference.start < held.end), None)
    if local:
        blocks += [user.block for user in module.references.to("local", local)]
    for block in dict.fromkeys(blocks):
        for inner in module.references.in_block(block):
            names = inner.reference.names
            is_other = names[0] in ("var", "data", "module") or ("resource", *names[:2]) in module.declarations
            is_alias = names[:2] == ("local", local) or (names[0] != "local" and not is_other)
            if is_alias and steps[0] in names[1:]:
                path = path_read(inner, 1)
                if any(step == steps[0] and may_read(path[at:], steps) for at, step in enumerate(path)):
                    return True
    return False


def _argument(declared: Declared, steps: Steps) -> tuple[Steps, e.Expression | None]:
    """The argument that holds a path, with its expression if it is set. No path where blocks make up the value."""
    block, at = declared.declaration.holder(str(steps[0])), 0
    while block and at < len(steps):
        name, index = str(steps[at]), steps[at + 1] if steps[at + 1 :] else None
        inner = block.blocks(name) if isinstance(index, int) or not block.file.is_json else []
        if dynamic_blocks(block, name) or (inner and not (isinstance(index, int) and steps[at + 2 :])):
            return (), None
        if name in block.attributes and not inner:
            return steps[: at + 1], block.value(name)
        block, at = inner[index] if isinstance(index, int) and index < len(inner) else None, at + 2
    return (steps[:-1] if isinstance(steps[-1], Key) else steps), None


def _is_volatile(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> bool:
    """A copy of `timestamp()` would make the reference differ on every plan."""
    values = (
        remedy_context.context.argument(instance.address, steps) for instance in remedy_context.instances(declared)
    )
    return any(origin.kind == "function" for value in values if value for origin in value.all_origins)


def _configured(
    remedy_context: RemedyContext, declared: Declared, steps: Steps, written: e.Expression | None
) -> str | None:
    """Code for the value, with the type that the provider gives it, as it would read inside the block."""
    instances = remedy_context.instances(declared)
    planned = [value_at(planned_values(instance), steps) for instance in instances if instance.change.after]
    flags = remedy_context.context.knowledge(declared.type).traits(dotted(steps)).flags
    sample = next((value for value in planned if value is not None), None)
    convert = next((name for flag, name in _CONVERSIONS.items() if flag in flags), "")
    convert = convert or ("tomap" if isinstance(sample, dict) else "")
    if written is None:  # the provider's default applies
        if has_unknown(planned) or any(value != sample and not (is_empty(value) and not sample) for value in planned):
            return None
        code = literal(sample).native
    elif declared.declaration.block.file.is_json or _is_volatile(remedy_context, declared, steps):
        return None
    else:
        code = written.text
        is_converted = isinstance(written, e.Literal) and isinstance(sample, str) != isinstance(written.value, str)
        if is_converted and sample is not None and not isinstance(sample, bool):
            convert = "tostring" if isinstance(sample, str) else "tonumber"
    return f"{convert}({code})" if convert and not code.startswith("<<") else parenthesized(code)


def _readers(declared: Declared) -> Iterator[tuple[Usage, ReadPath]]:
    """The references that read the resource's values, each with the path that it reads."""
    for usage in declared.call.module.references.to(*declared.declaration.block.labels):
        if not (usage.is_dependency or usage.is_trigger):
            is_repeated = any(declared.declaration.value(word) for word in ("count", "for_each"))
            path = path_read(usage, 2)
            yield usage, path[1:] if is_repeated else path


def _redirect(remedy_context: RemedyContext, declared: Declared, names: tuple[str, ...], code: str) -> list[Intent]:
    block, module = declared.declaration.block, declared.call.module
    loop = parent_loop(block)
    code = for_every_instance(loop, code) if loop else code
    if remedy_context.context.secrets.scrub_source(code) != code:
        raise OtherRemedyError(
            "The configured value is sensitive, and a reference to it would need a copy.",
            "Put the value into a local, and use that in both places.",
            Remedy.ACCEPT,
        )
    if "\n" not in code:
        return [Redirect(declared, ((names, code),))]
    name = "_".join((block.labels[0].partition("_")[2], block.labels[1], *names, "configured"))
    while module.local(name):
        name += "_again"
    local = AppendBlocks(declared.call, ("locals", "main"), tidy(f"locals {{\n{name} = {code}\n}}\n".encode()).decode())
    return [local, Redirect(declared, ((names, f"local.{name}"),))]


def _flow(remedy_context: RemedyContext, declared: Declared, steps: Steps, differs: bool) -> Flow:
    intents: list[Intent] = []
    caveats, once = [], remedy_context.context.once
    for usage, read in once(("readers", declared.declaration), lambda: list(_readers(declared))):
        block, reference = usage
        if not may_read(read, steps):
            continue
        place, path = remedy_context.configuration.place(block, reference.start), format_path(steps)
        if not read and not _reads_alias(declared, usage, steps):
            if differs and block.type in ("output", "module"):
                caveats.append(f"{place} passes on the whole object, which will hold the live {path}.")
            continue
        argument, written = _argument(declared, steps)
        names, code = tuple(str(step) for step in argument if step != 0), None
        if argument and not block.file.is_json and None not in read[: len(argument)] and match_attribute(usage, names):
            key = ("configured", declared.declaration, argument)
            code = once(key, partial(_configured, remedy_context, declared, argument, written))
        if code:
            intents = intents or _redirect(remedy_context, declared, names, code)
            caveats.append(f"{place} gets the configured value in place of the live one, and no longer waits for it.")
        elif differs:
            raise OtherRemedyError(
                f"{place} would read the live {path} once it is ignored, and cannot be given the configured value.",
                "Put the configured value into a local, use that in both places, and try again.",
                Remedy.ACCEPT,
            )
    return Flow(tuple(intents), tuple(caveats))


def kept_configured(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> Flow:
    """What must go with an ignore of `steps`. Refuses if a reference would change today and cannot be rewritten."""
    rows = [row for row in remedy_context.rows(declared, steps) if row.difference]
    # Where the configured value is what keeps changing, the point of an ignore is that others get the old one too.
    if any(row.first_cause.policy.moves or has_unknown(row.difference and row.difference.config) for row in rows):
        return Flow()
    key = ("flow", remedy_context, declared.declaration, steps)
    return remedy_context.context.once(key, lambda: _flow(remedy_context, declared, steps, bool(rows)))
