"""The attributes of the plan's resources and data sources, as expressions see them."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tfsift.configuration.value import Value, from_plain
from tfsift.plan.format import decode_value
from tfsift.plan.model import Plan, live_values, planned_values
from tfsift.values.equality import UNKNOWN, has_unknown


class PlannedObjects:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._planned: Callable[[str], dict[str, Any]] = cache(self._read_planned)
        self._last: Callable[[str], dict[str, Any]] = cache(self._read_last)

    def _read_planned(self, address: str) -> dict[str, Any]:
        resource = self._plan.by_address.get(address)
        values = None
        if resource:
            values = planned_values(resource)
        elif "data." in address and (stored := self._plan.state.get(address)):
            values = decode_value(stored.values)
        return values if isinstance(values, dict) else {}

    def _read_last(self, address: str) -> dict[str, Any]:
        if (resource := self._plan.by_address.get(address)) is None:
            return {}
        drift = self._plan.drift_of(resource)
        return live_values(resource) or (drift and live_values(drift)) or {}

    def names(self, address: str) -> list[str]:
        return list(self._planned(address))

    def planned(self, address: str, name: str | None) -> Value:
        return from_plain(self._planned(address).get(name or "", UNKNOWN))

    def settled(self, address: str, name: str | None) -> Value:
        """The planned value or, where that is unknown, the one that the object had last."""
        planned = self._planned(address).get(name or "", UNKNOWN)
        return from_plain(self._last(address).get(name or "", planned) if has_unknown(planned) else planned)

    def is_changing(self, address: str, name: str | None) -> bool:
        """Whether the plan, or drift, gives an attribute another value that is known."""
        resource = self._plan.by_address.get(address)
        drift = resource and self._plan.drift_of(resource)
        stored = (drift and live_values(drift)) or self._last(address)
        now = self.settled(address, name).plain
        return name in stored and not has_unknown(now) and stored[name or ""] != now
