"""All that the bars and the stand-in pages are drawn from."""

from collections.abc import Sequence
from typing import NamedTuple

from tfsift import Remedy, TfsiftError
from tfsift.session import Session, State
from tfsift_tui.app.views.text import StyledLine


class Work(NamedTuple):
    name: str
    step: str
    seconds: float
    can_stop: bool


class Scene(NamedTuple):
    session: Session
    state: State | None
    place: str
    said: Sequence[StyledLine]
    work: Sequence[Work]
    failure: TfsiftError | None
    """Why the latest plan failed."""
    is_zoomed: bool
    filters: Sequence[str]
    shown: int
    """The rows that pass the filters."""
    selected: int
    remedies: Sequence[Remedy]
    """Those on offer for the row under the cursor."""
    now: float
    """In seconds since the epoch."""
