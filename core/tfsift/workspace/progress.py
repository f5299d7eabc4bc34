"""How long work tells its steps, and how long it gets to end."""

from collections.abc import Callable

Progress = Callable[[str], object]
GRACE = 0.5
"""Seconds for a thread to remove its scratch files, once its process is gone. Leaving the program removes them too."""


def quiet(_: str) -> None:
    return None
