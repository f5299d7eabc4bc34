"""The tag, label and metadata keys on which access depends, because a policy or a selector names them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from tfsift.configuration.tree import Configuration
from tfsift.evidence.own_files import own_files
from tfsift.plan.model import Plan
from tfsift.providers.access_keys import hints, keys_named_in, may_hold_named_keys
from tfsift.providers.catalog import Patterns, matches

FindFiles = Callable[[tuple[str, ...]], Iterable[tuple[Path, bytes]]]
"""Gives the configuration files of the working tree that have one of some words, in any case."""


class AccessKeys:
    """Reads the plan and the source once, when the first key is asked for."""

    def __init__(self, plan: Plan, configuration: Configuration) -> None:
        self._plan, self._configuration = plan, configuration
        self.find_in_repository: FindFiles | None = None
        """A policy is often in another root module than the objects that it covers."""

    def named_by(self, map_name: str, key: str) -> str | None:
        """The address or file of a policy or selector that names a key of such a map."""
        if not may_hold_named_keys(map_name):
            return None
        places = self._places.get(key.lower(), {})
        return next((place for maps, place in places.items() if matches(maps, map_name)), None)

    @cached_property
    def _places(self) -> dict[str, dict[Patterns, str]]:
        found: dict[str, dict[Patterns, str]] = defaultdict(dict)
        for place, text in self._texts():
            for key, maps in keys_named_in(text):
                found[key].setdefault(maps, place)
        return found

    def _texts(self) -> Iterator[tuple[str, bytes]]:
        for resource in self._plan.resources:
            for side in {bytes(resource.change.before), bytes(resource.change.after)}:
                yield resource.address, resource.type.encode() + side
        for stored in self._plan.state_resources():
            if stored.address not in self._plan.by_address:  # a data source, or what a targeted plan leaves out
                yield stored.address, stored.type.encode() + bytes(stored.values)
        for address, configured in self._plan.configured.items():
            yield address, address.encode() + bytes(configured.expressions)
        for path, data in own_files(self._configuration):
            yield self._configuration.named(path), data
        if self.find_in_repository:
            for path, data in self.find_in_repository(hints()):
                yield self._configuration.named(path), data
