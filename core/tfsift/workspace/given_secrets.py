"""The secrets that a run of the binary is given. A run that fails leaves no plan to say which they are."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfsift.configuration.modules import Module
from tfsift.configuration.root_values import is_automatic
from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.source import SourceFile
from tfsift.secrets.collecting import Collected
from tfsift.secrets.masker import Secrets
from tfsift.values.equality import leaves
from tfsift.workspace.arguments import Option, values_of
from tfsift.workspace.disk import Disk


def _literal_parts(expression: e.Expression | None) -> Any:
    """The literal parts of a value."""
    if isinstance(expression, e.List):
        return [_literal_parts(item) for item in expression.items]
    if isinstance(expression, e.Object):
        return {e.constant_text(key) or key.text: _literal_parts(value) for key, value in expression.entries}
    if isinstance(expression, e.Template):
        return [part for part in expression.parts if isinstance(part, str)]
    return expression.value if isinstance(expression, e.Literal) else None


def _values_in(disk: Disk, path: Path) -> Iterator[tuple[str, Any]]:
    with contextlib.suppress(TfsiftError, OSError):  # the binary says what is wrong with it
        for name, attribute in SourceFile(path, disk.read(path) or b"").body.attributes.items():
            yield name, _literal_parts(attribute.value)


def given_secrets(folder: Path, options: Sequence[Option], env: Mapping[str, str]) -> Secrets:
    disk, found, sensitive = Disk(), Collected(), set()
    values: list[tuple[str, Any]] = [(name.removeprefix("TF_VAR_"), value) for name, value in env.items()]
    values += [variable.partition("=")[::2] for variable in values_of(options, "var")]
    files = [*filter(is_automatic, disk.names(folder)), *values_of(options, "var-file")]
    values += [pair for name in files for pair in _values_in(disk, folder / name)]
    with contextlib.suppress(TfsiftError, OSError):
        for variable in Module(folder, disk, opentofu=True).declared("variable"):
            name = variable.block.labels[0]
            values.append((name, _literal_parts(variable.value("default"))))
            if any(_literal_parts(variable.value(flag)) is True for flag in ("sensitive", "ephemeral")):
                sensitive.add(name)
    for name, value in values:
        if name in sensitive:
            found.secrets += leaves(value)
        found.add(value, name)
    return Secrets(found.secrets, found.texts)
