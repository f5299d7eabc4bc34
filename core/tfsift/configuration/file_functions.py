"""The functions that read files."""

import base64
import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from tfsift.configuration import conversion as c
from tfsift.configuration import functions
from tfsift.configuration.file_sets import matching_files
from tfsift.configuration.functions.encodings import DIGESTS, FILE
from tfsift.configuration.interpreter import Interpreter, Scope
from tfsift.configuration.tree import Configuration
from tfsift.configuration.value import SET, InvalidError, NotKnownError, Value, origins_of, unknown, unread
from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.native import parse_template
from tfsift.hcl.source import SourceFile
from tfsift.values.equality import UNKNOWN

_OF_BYTES: dict[str, Callable[[bytes], str]] = {f"file{name}": digest for name, digest in DIGESTS.items()}
_OF_BYTES["filebase64"] = lambda data: base64.b64encode(data).decode()
NAMES = frozenset((FILE, "templatefile", "fileexists", "fileset", *_OF_BYTES))
_IN_TEMPLATE = "a template"
_ABSPATH = "abspath()"
_DEEPEST_PATH = 12


def call(
    interpreter: Interpreter,
    configuration: Configuration,
    note: Callable[[Path], None],
    name: str,
    arguments: list[Value],
    scope: Scope,
) -> Value:
    """Calls one of these functions. `note` is called with each file or folder that is read."""

    def enter(path: Path) -> None:
        # What lies outside the repository is neither the author's to edit nor tfsift's to read.
        if not any(path.is_relative_to(top) for top in (configuration.repository, configuration.fetched)):
            raise NotKnownError
        note(path)

    files = configuration.files
    try:
        if len(arguments) != (2 if name in ("templatefile", "fileset") else 1):
            raise NotKnownError
        given = _on_this_machine(arguments[0], configuration)
        if c.text(given).startswith("~"):
            raise NotKnownError
        path = interpreter.real(files, configuration.in_root(c.text(given)))
        if name == "fileset":
            names = matching_files(files, path, c.text(arguments[1]), enter, partial(interpreter.real, files))
            return Value(list(map(Value, names)), origins_of([given, arguments[1]]), kind=SET)
        enter(path)
        if name == "fileexists":
            value = Value(path.name in files.names(path.parent))
        elif files.read(path) is not None:
            value = _content(interpreter, name, configuration.sources.at(path), arguments[-1], scope)
        elif interpreter.is_in_try:
            raise InvalidError(given)
        else:  # the plan was made, so the file was there
            raise NotKnownError
    except (NotKnownError, TfsiftError, ValueError, OSError):
        return unread("a file that tfsift could not read", [Value(name), *arguments])
    return value.via(given.origins)


def _on_this_machine(path: Value, configuration: Configuration, depth: int = 0) -> Value:
    """A path with `abspath()` worked out. Its text differs between machines, but the file that it names does not."""
    if path.data is not UNKNOWN or not path.inputs or depth > _DEEPEST_PATH:
        return path
    if not any(origin.name == _ABSPATH for origin in path.origins):
        return path
    inputs = [_on_this_machine(part, configuration, depth + 1) for part in path.inputs]
    try:
        if path.operation == _ABSPATH:
            return Value(os.path.normpath(configuration.in_root(c.text(inputs[0]))), inputs[0].origins)
        if path.operation == "try":
            return inputs[0]
        if path.operation in functions.FUNCTIONS:
            return functions.call(path.operation, inputs)
    except (NotKnownError, InvalidError):
        pass
    return path


@lru_cache(maxsize=64)
def _template(file: SourceFile) -> e.Expression:
    return parse_template(file.data)


def _content(interpreter: Interpreter, name: str, file: SourceFile, variables: Value, scope: Scope) -> Value:
    site = e.Expression(file.data, 0, len(file.data))
    if file.is_encrypted and name in (FILE, "templatefile"):
        return unread("an encrypted file", [Value(DIGESTS["sha1"](file.data))]).placed(site)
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
