"""What a project is told when it is one root of several."""

import contextlib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.sources import Parsed


class RootOptions(NamedTuple):
    name: str = "."
    top: Path | None = None
    """The folder in which the roots were looked for. It stands in for a repository where there is none."""
    label: str = ""
    """The name that `.tfsift.toml` gives it, which keeps apart what several roots store in one folder."""
    env: Mapping[str, str] = {}
    parsed: Parsed | None = None
    reviewing: AbstractContextManager[object] = contextlib.nullcontext()
    """Held while source is parsed for a review, so that roots which share a file parse it once."""
