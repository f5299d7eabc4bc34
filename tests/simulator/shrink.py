"""Makes a failing scenario as small as it can be while it still fails."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import NODEFAULT, Struct
from msgspec.structs import fields, replace

from tests.simulator.scenario import Scenario, Setting
from tests.simulator.truth import is_fair


def shrink(scenario: Scenario, fails: Callable[[Scenario], bool]) -> Scenario:
    tried = {scenario}
    while True:
        for candidate in _simpler(scenario):
            if candidate not in tried and is_fair(candidate):
                tried.add(candidate)
                if fails(candidate):
                    scenario = candidate
                    break
        else:
            return scenario


def _simpler(part: Any) -> Iterator[Any]:
    """The part with one item left out, one field at its default, or one edit taken back."""
    if isinstance(part, tuple):
        yield from (part[:index] + part[index + 1 :] for index in range(len(part)))
        for index, item in enumerate(part):
            yield from ((*part[:index], simpler, *part[index + 1 :]) for simpler in _simpler(item))
    elif isinstance(part, Struct):
        values = [(field, getattr(part, field.name)) for field in fields(part)]
        for field, value in values:
            if field.default is not NODEFAULT and value != field.default:
                yield replace(part, **{field.name: field.default})
        for field, value in values:
            yield from (replace(part, **{field.name: simpler}) for simpler in _simpler(value))
        if isinstance(part, Setting) and part.old is not None and part.new != part.old:
            yield replace(part, new=part.old)
