"""Limits the work spent on past revisions. It counts steps, not seconds, so every run gives the same verdicts."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from tfsift.evidence.repository import HistoryError

MOST_COMMITS = 20_000
MOST_REVISIONS = 300
LATEST_COMMITS = 20
"""Those that are searched for an ignore that was taken out. An older one has long been applied."""
MOST_UNKNOWN_VALUES = 3
"""Earlier values that cannot be worked out, such as a data source's. Older ones would seldom say more."""
STEPS_OF_A_ROW = 1_000
SHARED_STEPS = 400_000
SHARED_STEPS_OF_REAL_ROWS = 16_000
"""For rows that the plan alone shows to be real. They stay so with no history, which mostly adds the commit."""
STEPS_TO_OPEN_A_REVISION = 10
"""And one for each source file."""
STEPS_TO_VISIT_A_REVISION = 10
STEPS_OF_A_FIRST_LOOK = 10_000
STEPS_TO_READ_FROM_GIT = 10
"""For an object, and one for a line of a listing. Only a first look counts these, as they depend on what is cached."""


class BudgetError(HistoryError):
    """The history has more to tell than tfsift reads."""


class NotReadYetError(BudgetError):
    """A later review will read it."""


class FirstLook:
    """Limits the work before the app's first screen. A review that reaches the limit is made again without one."""

    def __init__(self) -> None:
        self._left = inf

    def limit(self) -> None:
        self._left = STEPS_OF_A_FIRST_LOOK

    @property
    def is_over(self) -> bool:
        return self._left < 0

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise NotReadYetError("the history is still being read")


class Budget:
    """A step is one expression. A row has steps of its own, and may take half of the shared ones that are left."""

    def __init__(self, first_look: FirstLook | None = None) -> None:
        self._first_look = first_look or FirstLook()
        self._shared = {False: SHARED_STEPS, True: SHARED_STEPS_OF_REAL_ROWS}
        self._left: int | None = None

    @contextmanager
    def for_row(self, is_real: bool) -> Iterator[None]:
        outer, share = self._left, self._shared[is_real] // 2
        self._left = STEPS_OF_A_ROW + share
        try:
            yield
        finally:
            self._shared[is_real] -= share - max(min(self._left, share), 0)
            self._left = outer

    def spend(self, steps: int) -> None:
        if self._left is not None:
            self._first_look.spend(steps)
            self._left -= steps
            if self._left < 0:
                raise BudgetError("the history is longer than tfsift reads")

    def spend_on_today(self, steps: int) -> None:
        """For today's source, which costs a row nothing, but may be evaluated only for the sake of its history."""
        if self._left is not None:
            self._first_look.spend(steps)
