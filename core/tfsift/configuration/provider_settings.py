"""Which map keys a provider configuration already hides."""

import re
from typing import Any, NamedTuple

from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.tree import Provider
from tfsift.providers.catalog import ProviderIgnore
from tfsift.values.equality import leaves


class HiddenKeys(NamedTuple):
    exact: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    def hides(self, key: str) -> bool:
        return key in self.exact or key.startswith(self.prefixes) or any(_search(p, key) for p in self.patterns)


def _search(pattern: str, key: str) -> bool:
    try:
        return re.search(pattern, key) is not None
    except re.error:  # Go's syntax has a few forms that Python's lacks
        return False


def _hidden(setting: ProviderIgnore, keys: Any, prefixes: Any) -> HiddenKeys:
    keys, prefixes = (tuple(leaf for leaf in leaves(given) if isinstance(leaf, str)) for given in (keys, prefixes))
    return HiddenKeys(patterns=keys) if setting.regex else HiddenKeys(keys, prefixes)


def hidden_in_source(evaluator: Evaluator, provider: Provider, setting: ProviderIgnore) -> HiddenKeys:
    def read(argument: str | None) -> Any:
        if not argument:
            return None
        steps = (setting.block, 0, argument) if setting.block else (argument,)
        value = evaluator.setting(provider, steps)
        return value and value.plain

    return _hidden(setting, read(setting.argument), read(setting.prefix_argument))


def hidden_in_plan(expressions: dict[str, Any], setting: ProviderIgnore) -> HiddenKeys:
    """The ignored keys according to the plan's copy of the provider block, which has only constants."""
    blocks = expressions.get(setting.block) if setting.block else [expressions]
    body = blocks[0] if isinstance(blocks, list) and blocks else {}
    keys, prefixes = (body.get(name, {}).get("constant_value") for name in (setting.argument, setting.prefix_argument))
    return _hidden(setting, keys, prefixes)
