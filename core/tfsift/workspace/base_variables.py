"""Finds a variable that the branch gives another value in a way that a plan of its base cannot take back."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from tfsift.classify.context import Context
from tfsift.configuration.modules import is_source_name
from tfsift.errors import TfsiftError
from tfsift.hcl.locators import is_variable_file
from tfsift.hcl.source import SourceFile

_GIVES_A_VALUE = re.compile(rb"""(?:TF_VAR_|-var[= ]+['"]?)([\w-]+).*""")


def _read(context: Context, path: Path) -> bytes | None:
    with suppress(TfsiftError):
        return context.configuration.files.read(path)
    return None


def _set_in(path: Path, data: bytes | None) -> set[str]:
    with suppress(TfsiftError):
        return set(SourceFile(path, data).body.attributes) if data and data.strip() else set()
    return set()


def _is_explained(context: Context, name: str) -> bool:
    values = context.evaluator.root_values
    return values.explains(name, [file for file in values.files if _read(context, file.path) is not None])


def _from_new_files(
    branch: Context, base: Context, changed: Collection[Path], tracked: Collection[Path]
) -> Iterator[tuple[str, Path]]:
    """The base does not have the variable file in use, so it took the value from another that is not known."""
    files = sorted(filter(is_variable_file, changed))
    removed = {name for path in files if _read(branch, path) is None for name in _set_in(path, _read(base, path))}
    planned, values = branch.plan.variables, branch.evaluator.root_values
    for path in files:
        data = _read(branch, path)
        names = _set_in(path, data) & planned.keys()
        if not (data and names) or _read(base, path) is not None:
            continue
        file = SourceFile(path, data)
        if path in branch.configuration.run.variable_files or all(values.explains(name, [file]) for name in names):
            for name in sorted(names & base.plan.variables.keys()):
                if name in removed or (path in tracked and not _is_explained(base, name)):
                    yield name, path


def _from_scripts(branch: Context, base: Context, tracked: Collection[Path]) -> Iterator[tuple[str, Path]]:
    """A workflow or a script gives the value with `-var` or `TF_VAR_`, and the branch edits that line."""
    shared = branch.plan.variables.keys() & base.plan.variables.keys()
    for path in sorted(tracked):
        if is_source_name(path.name) or is_variable_file(path) or path.suffix == ".md":
            continue
        now, then = (
            {(os.fsdecode(match[1]), match[0].strip()) for match in _GIVES_A_VALUE.finditer(_read(side, path) or b"")}
            for side in (branch, base)
        )
        for name, _ in sorted(now ^ then):
            is_given = name in shared and not _is_explained(branch, name)
            if is_given or (name in shared and name not in {given for given, _ in now}):
                yield name, path


def variable_unknown_in_base(
    branch: Context, base: Context, changed: Collection[Path], tracked: Collection[Path]
) -> tuple[str, Path] | None:
    """The first such variable, and the file that sets it. Of the `changed` files, git knows the `tracked` ones."""
    with suppress(TfsiftError):
        return next(_from_new_files(branch, base, changed, tracked), None) or next(
            _from_scripts(branch, base, tracked), None
        )
    return None
