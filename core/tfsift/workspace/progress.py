"""The callback with which slow work reports its steps, and the time that it gets to stop."""

from collections.abc import Callable

Progress = Callable[[str], object]
GRACE = 0.5
"""Seconds for a thread to remove its scratch files, once its process is gone. Leaving the program removes them too."""


def quiet(_: str) -> None:
    return None
