"""The secrets that the source holds. A plan leaves out those that are ephemeral or write-only."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.modules import Module
from tfsift.configuration.tree import Call, Configuration
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.hcl import expressions as e
from tfsift.hcl.locators import is_variable_file
from tfsift.hcl.source import Attribute, Block
from tfsift.patterns import lazy
from tfsift.plan.model import Plan
from tfsift.secrets.collecting import Collected

_FLAGS = ("sensitive", "ephemeral")
_WRITE_ONLY = lazy(rb'_wo"?\s*[=:]')


def secret_variables(module: Module) -> Iterator[str]:
    """The names of the variables that are declared sensitive or ephemeral."""
    if not any(module.mentions(flag.encode()) for flag in _FLAGS):
        return
    for variable in module.declared("variable"):
        with contextlib.suppress(SourceError):
            flags = (variable.value(flag) for flag in _FLAGS if variable.mentions(flag))
            if any(isinstance(flag, e.Literal) and flag.value is True for flag in flags):
                yield variable.block.labels[0]


def add_source(found: Collected, configuration: Configuration, plan: Plan) -> None:
    """A file that cannot be read is skipped: the review reports it."""
    evaluator = Evaluator(configuration, plan)
    calls = [configuration.root] if configuration.has_source else []
    with contextlib.suppress(SourceError, RecursionError):
        calls = configuration.calls if calls else calls
    for call in calls:
        for add in (_add_variables, _add_write_only, _add_provider_settings):
            with contextlib.suppress(SourceError, RecursionError):
                add(found, evaluator, call)


def _known_parts(value: Value | None) -> Any:
    if value is None:
        return None
    if isinstance(value.data, dict):
        return {key: _known_parts(member) for key, member in value.data.items()}
    return [_known_parts(member) for member in value.data] if isinstance(value.data, list) else value.data


def _add_variables(found: Collected, evaluator: Evaluator, call: Call) -> None:
    names = list(secret_variables(call.module))
    written = [call.module.declarations["variable", name].value("default") for name in names]
    if call.parent and call.declaration:
        scope = evaluator.module_scope(call.parent)
        for given in filter(None, map(call.declaration.value, names)):
            found.add_secret(_known_parts(evaluator.value(given, scope)))
    elif names:
        for name in names:
            found.add_secret(_known_parts(evaluator.root_variable(name, call.module.declarations["variable", name])))
        written += _in_variable_files(evaluator.configuration, names)
    for expression in filter(None, written):
        found.add_secret(_known_parts(evaluator.constant(expression)))


def _in_variable_files(configuration: Configuration, names: list[str]) -> Iterator[e.Expression | None]:
    """Also in the files that this plan did not load: a patch may edit them, and nothing tells who loads them."""
    files, root = configuration.files, configuration.folder
    folders = [root, *(root / name for name in files.folders(root) if not name.startswith("."))]
    nearby = (folder / name for folder in folders for name in files.names(folder))
    for path in {*filter(is_variable_file, nearby), *configuration.run.variable_files}:
        with contextlib.suppress(SourceError):
            file = configuration.sources.at(path)
            yield from (file.body.value(name) for name in names if name.encode() in file.data)


def _arguments(block: Block) -> Iterator[Attribute]:
    """Those of its nested blocks too."""
    yield from block.attributes.values()
    for inner in block.blocks():
        yield from _arguments(inner)


def _add_write_only(found: Collected, evaluator: Evaluator, call: Call) -> None:
    scope = evaluator.module_scope(call)
    for source in call.module.sources:
        if not _WRITE_ONLY.search(source.data):
            continue
        for block in source.blocks:
            if block.type == "resource" and _WRITE_ONLY.search(source.data, block.brace, block.end):
                for attribute in _arguments(block):
                    if attribute.name.endswith("_wo"):
                        found.add_secret(_known_parts(evaluator.value(attribute.value, scope)))


def _add_provider_settings(found: Collected, evaluator: Evaluator, call: Call) -> None:
    """A plan has only those that are written as constants."""
    if not call.module.mentions(b"provider"):
        return
    scope = evaluator.module_scope(call)
    for block in call.module.blocks("provider"):
        if not any(map(block.mentions, ("var.", "local."))):
            continue
        for attribute in _arguments(block):
            if found.may_be_secret(attribute.name):
                found.add(_known_parts(evaluator.value(attribute.value, scope)), attribute.name)
