"""What a source of writers provides, and what it is given."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from tfsift.changed_by.authorship import Authorship
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.classify.context import Context
from tfsift.configuration.tree import Provider
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps
from tfsift.workspace.binary import Binary, Cancellation, CancelledError
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.progress import Progress

_T = TypeVar("_T")
_SHARED_SECONDS = 300
"""A root takes what another root read up to this long before its own refresh. A write can take as long to be logged."""


class _Fetched(NamedTuple):
    time: float
    log: Any
    refreshes: dict[str, float]
    """By root, the refresh that it has served."""


class FetchedLogs:
    """Keeps what was read, in memory, so that the roots of one account and the plans of one refresh share it."""

    def __init__(self) -> None:
        self._fetched: dict[Hashable, _Fetched] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, root: str, refreshed: float, fetch: Callable[[], _T]) -> _T:
        """A root's next refresh may show a later write, so it reads the log again."""
        with self._locks.setdefault(key, threading.Lock()):
            kept = self._fetched.get(key)
            is_next_refresh = kept is not None and kept.refreshes.get(root, refreshed) != refreshed
            if kept is None or kept.time < refreshed - (0 if is_next_refresh else _SHARED_SECONDS):
                kept = self._fetched[key] = _Fetched(time.time(), fetch(), {})
            kept.refreshes[root] = refreshed
            found: _T = kept.log
            return found


@dataclass
class Lookup:
    """One plan's lookup."""

    context: Context
    loaded: LoadedPlan
    workspace: str
    binary: Callable[[Cancellation], Binary]
    cancellation: Cancellation
    progress: Progress
    fetched: FetchedLogs
    deadline: float = 0
    """When the place that is being asked has had its time, by `time.monotonic`."""
    began: float = field(default_factory=time.time)

    @property
    def planned(self) -> float | None:
        """When the plan began, if that is known."""
        return self.loaded.plan.made_by(None) or None

    def once(self, key: Hashable, fetch: Callable[[], _T]) -> _T:
        refreshed = self.loaded.refreshed or self.loaded.started or self.began
        return self.fetched.get(key, self.context.root, refreshed, fetch)

    def wait(self, seconds: float) -> bool:
        """False, at once, if the time would be up by then."""
        end = time.monotonic() + max(seconds, 0)
        if end >= self.deadline:
            return False
        while not self.cancellation.is_set and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
        if self.cancellation.is_set:
            raise CancelledError
        return True

    def provider_of(self, address: str) -> Provider | None:
        declared = self.context.declared(address)
        return declared and self.context.from_source(lambda: self.context.provider(declared))

    def setting(self, provider: Provider | None, *steps: str | int) -> Any:
        """A value of a provider's block. None if the source does not give it."""
        path: Steps = steps
        value = provider and self.context.from_source(lambda: self.context.evaluator.setting(provider, path))
        plain = value.plain if value else None
        return None if plain is UNKNOWN or not plain else plain


class PlaceAnswer(NamedTuple):
    authorships: Sequence[Authorship]
    """One for each question."""
    unfinished: str | None = None
    """Why a part of the log was not read."""


class LogPlace(Protocol):
    """One account and region, project or cluster. Equal places are asked together."""

    @property
    def title(self) -> str:
        """As in `CloudTrail in 111111111111, us-east-1`."""

    def answer(self, lookup: Lookup, questions: Sequence[DriftQuestion]) -> PlaceAnswer:
        """Raises TfsiftError if the lookup cannot be made, or is denied."""

    def command(self, question: DriftQuestion) -> str | None:
        """What a person can run in its place."""


LogSource = Callable[[Lookup, DriftQuestion], LogPlace | None]
"""Says where to ask about a resource. None if no log could tell."""
