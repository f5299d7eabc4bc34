"""What a plan's providers were set up with. Settings such as `ignore_tags` shape what a provider reads."""

from collections.abc import Iterator
from typing import Any

from tfsift.classify.context import Context
from tfsift.configuration.tree import Call
from tfsift.hcl.source import Block
from tfsift.values.equality import has_unknown

_FEEDING = ("locals", "variable", "data", "ephemeral", "module", "output")


def provider_inputs(context: Context) -> list[Any]:
    """Equal for two plans only if their providers are set up alike."""
    return context.once(("provider inputs",), lambda: _inputs(context))


def _inputs(context: Context) -> list[Any]:
    calls = context.configuration.calls
    blocks = [(call, block) for call in calls for block in call.module.blocks("provider")]
    values = [value for call, block in blocks for value in _values(context, call, block)]
    found: list[Any] = [[(call.names, block.text) for call, block in blocks], values]
    if has_unknown(values):  # so all that might go into it counts
        found += [context.plan.variables]
        found += [block.text for call in calls for kind in _FEEDING for block in call.module.blocks(kind)]
    return found


def _values(context: Context, call: Call, block: Block) -> Iterator[Any]:
    scope = context.evaluator.module_scope(call)
    for attribute in block.attributes.values():
        yield context.evaluator.value(attribute.value, scope).plain
    if not block.file.is_json:
        for inner in block.blocks():
            yield from _values(context, call, inner)


def use_the_same_providers(old: Context, new: Context) -> bool:
    """Whether each block that both plans have is given to the same provider configuration."""
    pairs = ((block, new.plan.configured.get(address)) for address, block in old.plan.configured.items())
    return all(block.provider_config_key == other.provider_config_key for block, other in pairs if other)
