"""Opens a block in the user's editor."""

import os
import shlex
import subprocess
from pathlib import Path

from textual.app import App, SuspendNotSupported

from tfsift import TfsiftError
from tfsift.session import without_hook_variables

_SET_EDITOR = "Set VISUAL or EDITOR to an editor's command."


def editor_command(path: Path, line: int) -> list[str]:
    try:
        words = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "") or ["vi"]
    except ValueError as error:
        raise TfsiftError(f"Cannot read the editor's command: {error}.", _SET_EDITOR) from None
    name = Path(words[0]).stem
    if name in ("code", "code-insiders", "codium", "cursor"):
        return [*words, "--goto", f"{path}:{line}"]
    return [*words, f"{path}:{line}"] if name in ("subl", "zed", "hx") else [*words, f"+{line}", str(path)]


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def open_in_editor(app: App[None], path: Path, line: int) -> bool:
    """Suspends the app while the editor runs. Returns whether the file has changed."""
    command, before, problem = editor_command(path, line), _contents(path), None
    try:
        with app.suspend():
            try:
                subprocess.run(command, env=without_hook_variables(os.environ), check=False)
            except OSError as error:  # caught inside, or Textual would not take the terminal back
                problem = error.strerror
    except SuspendNotSupported:
        problem = "this terminal cannot switch to an editor"
    if problem:
        raise TfsiftError(f"Cannot run {command[0]}: {problem}.", _SET_EDITOR)
    return _contents(path) != before
