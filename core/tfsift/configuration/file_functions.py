"""The functions that read files."""

import base64
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from tfsift.configuration import conversion as c
from tfsift.configuration.functions.encodings import DIGESTS, FILE
from tfsift.configuration.interpreter import Interpreter, Scope
from tfsift.configuration.tree import Configuration
from tfsift.configuration.value import SET, InvalidError, NotKnownError, Value, origins_of, unknown, unread
from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.native import parse_template
from tfsift.hcl.source import SourceFile

_OF_BYTES: dict[str, Callable[[bytes], str]] = {f"file{name}": digest for name, digest in DIGESTS.items()}
_OF_BYTES["filebase64"] = lambda data: base64.b64encode(data).decode()
NAMES = frozenset((FILE, "templatefile", "fileexists", "fileset", *_OF_BYTES))
_IN_TEMPLATE = "a template"


def call(
    interpreter: Interpreter,
    configuration: Configuration,
    note: Callable[[Path], None],
    name: str,
    arguments: list[Value],
    scope: Scope,
) -> Value:
    """Calls one of these functions. `note` is called with each file or folder that is read."""
    try:
        if len(arguments) != (2 if name in ("templatefile", "fileset") else 1):
            raise NotKnownError
        inner, pattern = _split_pattern(c.text(arguments[1])) if name == "fileset" else ("", "")
        path = configuration.files.real(configuration.in_root(c.text(arguments[0])) / inner)
        # What lies outside the repository is neither the author's to edit nor tfsift's to read.
        if not any(path.is_relative_to(top) for top in (configuration.repository, configuration.fetched)):
            raise NotKnownError
        note(path)
        if name == "fileset":
            names = (
                inner + file_name for file_name in configuration.files.names(path) if fnmatchcase(file_name, pattern)
            )
            value = Value(list(map(Value, names)), kind=SET)
        elif name == "fileexists":
            value = Value(path.name in configuration.files.names(path.parent))
        elif configuration.files.read(path) is None:
            raise NotKnownError
        else:
            value = _content(interpreter, name, configuration.sources.at(path), arguments[-1], scope)
    except (NotKnownError, TfsiftError, ValueError, OSError):
        return unread("a file that tfsift could not read", [Value(name), *arguments])
    return value.via(arguments[0].origins if name == "templatefile" else origins_of(arguments))


def _split_pattern(pattern: str) -> tuple[str, str]:
    """Splits a `fileset` pattern into a literal folder and a pattern for the names in it.

    Patterns that span folders are unknown, as git history is followed for one folder only.
    """
    found = re.fullmatch(r"((?:\w[\w.-]*/)*)([^/{\[\\]+)", pattern)
    if not found or "**" in pattern:
        raise NotKnownError
    return found[1], found[2]


@lru_cache(maxsize=64)
def _template(file: SourceFile) -> e.Expression:
    return parse_template(file.data)


def _content(interpreter: Interpreter, name: str, file: SourceFile, variables: Value, scope: Scope) -> Value:
    site = e.Expression(file.data, 0, len(file.data))
    if name == FILE:
        return Value(file.data.decode(), site=site, operation=FILE)
    if name in _OF_BYTES:
        return Value(_OF_BYTES[name](file.data), site=site)
    if scope.via == _IN_TEMPLATE:  # it could call itself
        raise NotKnownError
    inner = Scope(scope.call, scope.module, via=_IN_TEMPLATE)
    try:
        for key, value in c.entries(variables).items():
            inner = inner.bind(key, value)
    except (NotKnownError, InvalidError):
        return unknown(name, [Value(file.data.decode(), site=site), variables])
    return interpreter.strictly(_template(file), inner)
