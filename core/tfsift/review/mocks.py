"""Whether a unit's plan was made from `mock_outputs`, which it holds as plain values."""

from collections.abc import Iterator

from tfsift.classify.context import Context
from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.terragrunt.unit import Unit
from tfsift.words import listed


def mock_notices(context: Context) -> Iterator[str]:
    source, planned = context.configuration, context.plan.variables
    if not (isinstance(source, UnitConfiguration) and source.unit and source.unit.settings.get("dependency")):
        return
    inputs = Unit(source.plain, mocked=True).inputs
    names: dict[str, dict[str, None]] = {}
    for name in sorted(planned):
        value = inputs.get(name)
        mocks = [origin.name for origin in value.all_origins if origin.kind == "mock"] if value else []
        if value and value.is_known and matches_stored(value, planned[name]):
            for unit in mocks:
                names.setdefault(unit, {})[f"var.{name}"] = None
    for unit, variables in names.items():
        given = listed(list(variables))
        yield f"This plan may use mock values: the mock_outputs for {unit} give {given} as planned."
