"""The secrets that a run of the binary is given. A run that fails leaves no plan to say which they are."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tfsift.configuration.root_values import is_automatic
from tfsift.configuration.secret_values import add_source, secret_variables
from tfsift.configuration.settings import settings_for
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.evidence.remote_outputs import add_remote_outputs
from tfsift.hcl import expressions as e
from tfsift.hcl.source import SourceFile
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.secrets.collecting import Collected
from tfsift.secrets.in_state import add_state
from tfsift.secrets.masker import Secrets, secrets_of
from tfsift.secrets.names import DEFAULT_NAMES, Names
from tfsift.workspace.arguments import Option, values_of
from tfsift.workspace.disk import Disk, repository_of
from tfsift.workspace.environment import job_tokens


def _literal_parts(expression: e.Expression | None) -> Any:
    """The literal parts of a value."""
    if isinstance(expression, e.List):
        return [_literal_parts(item) for item in expression.items]
    if isinstance(expression, e.Object):
        return {e.constant_text(key) or key.text: _literal_parts(value) for key, value in expression.entries}
    if isinstance(expression, e.Template):
        return [part for part in expression.parts if isinstance(part, str)]
    return expression.value if isinstance(expression, e.Literal) else None


def _values_in(path: Path, data: bytes) -> Iterator[tuple[str, Any]]:
    with contextlib.suppress(TfsiftError):  # the binary says what is wrong with it
        for name, attribute in SourceFile(path, data).body.attributes.items():
            yield name, _literal_parts(attribute.value)


def _names_in(disk: Disk, folder: Path) -> Names:
    try:
        return settings_for(disk, folder, repository_of(folder) or folder).secrets.as_names()
    except TfsiftError:  # the review says what is wrong with the file
        return DEFAULT_NAMES


def given_secrets(folder: Path, options: Sequence[Option], env: Mapping[str, str]) -> Secrets:
    disk, sensitive = Disk(), set[str]()
    found = Collected(_names_in(disk, folder))
    found.add_secret(job_tokens(os.environ))  # `env` lacks tfsift's own, which git may yet have been given
    given = [(name.removeprefix("TF_VAR_"), value) for name, value in env.items() if name.startswith("TF_VAR_")]
    given += [variable.partition("=")[::2] for variable in values_of(options, "var")]
    values: list[tuple[str, Any]] = [*env.items(), *given]
    for name, text in given:
        if text.lstrip().startswith(("{", "[")):
            values += [(name, value) for _, value in _values_in(Path("given.tfvars"), f"a = {text}\n".encode())]
    for name in [*filter(is_automatic, disk.names(folder)), *values_of(options, "var-file")]:
        with contextlib.suppress(TfsiftError, OSError):  # the binary says what is wrong with it
            values += _values_in(folder / name, disk.read(folder / name) or b"")
    with contextlib.suppress(TfsiftError, OSError):
        configuration = Configuration(folder, disk, True)
        add_source(found, configuration, Plan(NO_CHANGES))
        sensitive.update(secret_variables(configuration.root.module))
        for variable in configuration.root.module.declared("variable"):
            values.append((variable.block.labels[0], _literal_parts(variable.value("default"))))
    for name, value in values:
        if name in sensitive:
            found.add_secret(value)
        found.add(value, name)
    return Secrets(found.secrets, found.texts, found.names)


def secrets_in_failed_plan(plan: Plan, folder: Path, names: Names) -> Secrets:
    from tfsift.workspace.git import Git

    found = Collected(names)
    if top := repository_of(folder):
        add_remote_outputs(found, plan, Git(top).files_with)
    return secrets_of(plan, found=found)


def secrets_in_state(data: bytes, names: Names) -> Secrets:
    found = Collected(names)
    with contextlib.suppress(msgspec.DecodeError):  # there is no state yet
        add_state(found, data)
    return Secrets(found.secrets, found.texts, names)
