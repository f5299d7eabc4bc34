"""Tells by their objects whether two plans were made from the same state."""

from typing import Any

from msgspec import Raw

from tfsift.errors import TfsiftError
from tfsift.plan.format import decode_attributes, decode_value
from tfsift.plan.model import Plan
from tfsift.review.base import object_of
from tfsift.words import listed

_IDENTIFIERS = ("id", "arn", "self_link", "unique_id")
"""An `id` is often just a name, which another account has too."""


class StoredObjects:
    """The managed objects that the state held before a plan's refresh, moves and imports."""

    def __init__(self, plan: Plan) -> None:
        self._values: dict[str, Raw] = {}
        self._refreshed: dict[str, Raw] = {}
        self.vanished: set[str] = set()
        """Those that the refresh found deleted."""
        for address, stored in plan.state.items() if plan.is_partial else ():
            if stored.mode == "managed" and address not in plan.by_address:
                self._values[address] = stored.values
        moved_from = {resource.address: object_of(resource) for resource in plan.resources}
        for resource in (*plan.resources, *plan.drift):
            change = resource.change
            if resource.mode == "data" or resource.deposed or change.importing or bytes(change.before) == b"null":
                continue
            self._values[moved_from.get(resource.address) or object_of(resource)] = change.before
        for resource in plan.drift:
            if bytes(resource.change.after) == b"null":
                self.vanished.add(moved_from.get(resource.address) or object_of(resource))
            else:
                self._refreshed[moved_from.get(resource.address) or object_of(resource)] = resource.change.after
        self.addresses = self._values.keys()

    def _identifiers(self, address: str) -> dict[str, Any]:
        values = decode_attributes(self._values[address]) or {}
        return {name: value for name in _IDENTIFIERS if name in values and (value := decode_value(values[name]))}

    def missing_from(self, other: "StoredObjects") -> list[str]:
        return sorted(self.addresses - other.addresses - self.vanished)

    def replaced_in(self, other: "StoredObjects") -> list[str]:
        """The addresses at which `other` has another object."""
        found = []
        for address in self.addresses & other.addresses:
            if self._values[address] != other._values[address]:
                ours, theirs = self._identifiers(address), other._identifiers(address)
                if any(theirs.get(name, value) != value for name, value in ours.items()):
                    found.append(address)
        return sorted(found)

    def _texts(self, address: str) -> dict[str, set[str]]:
        """What each text attribute was, before and after the refresh."""
        texts: dict[str, set[str]] = {}
        for values in filter(None, (self._values[address], self._refreshed.get(address))):
            for name, raw in (decode_attributes(values) or {}).items():
                if bytes(raw).startswith(b'"'):
                    texts.setdefault(name, set()).add(decode_value(raw))
        return texts

    def altered_in(self, other: "StoredObjects") -> list[str]:
        """The addresses at which `other` stores other text. An ID may be a constant or a hash, the same anywhere."""
        found = []
        for address in self.addresses & other.addresses:
            if self._values[address] != other._values[address]:
                ours, theirs = self._texts(address), other._texts(address)
                if any(ours[name].isdisjoint(theirs[name]) for name in ours.keys() & theirs.keys()):
                    found.append(address)
        return sorted(found)

    def are_mostly_those_of(self, other: "StoredObjects") -> bool:
        """Allows for an apply between the two plans, or for a provider that has changed the form of some IDs."""
        shared = self.addresses & other.addresses
        return len(self.replaced_in(other)) * 2 < len(shared) or not (self.addresses and other.addresses)


def refuse_other_state(reviewed: Plan, new: Plan, workspace: str, has_other_providers: bool = False) -> None:
    """`new` is a whole plan of the state that `workspace` has here and now."""
    ours, theirs = StoredObjects(reviewed), StoredObjects(new)
    if missing := ours.missing_from(theirs):
        difference = f"it lacks {listed(missing)}"
    elif not reviewed.is_partial and (added := theirs.missing_from(ours)):
        difference = f"it also has {listed(added)}"
    elif (replaced := ours.replaced_in(theirs)) and not (has_other_providers and ours.are_mostly_those_of(theirs)):
        difference = f"it has other IDs for {listed(replaced)}"
    elif not has_other_providers and (altered := ours.altered_in(theirs)):
        difference = f"it has other values for {listed(altered)}"
    else:
        return
    raise TfsiftError(
        f"The plan was not made from the state that workspace {workspace} has here: {difference}.",
        "Set TF_WORKSPACE to the plan's workspace and `init` its backend. If it has been applied to since, plan again.",
    )
