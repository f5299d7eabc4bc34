"""Evaluates Terragrunt's files, and runs nothing: what takes a command, a state or the cloud stays unknown."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration import bodies, file_functions, functions
from tfsift.configuration import conversion as c
from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.interpreter import Interpreter, Scope
from tfsift.configuration.terragrunt.merging import merged
from tfsift.configuration.traversal import Step, walk
from tfsift.configuration.tree import Configuration
from tfsift.configuration.value import (
    OBJECT,
    InvalidError,
    NotKnownError,
    Origin,
    Value,
    from_plain,
    origins_of,
    outside,
    unknown,
    unread,
)
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block

UNIT_FILE = "terragrunt.hcl"
_VALUES_FILE = "terragrunt.values.hcl"
_DEEPEST_FILE = 12
_LONGEST_CHAIN = 40
_SOPS = "sops_decrypt_file()"
_EXTERNAL_FUNCTIONS = ("run_cmd", "get_platform", "get_working_dir", "get_terraform_c", "get_aws_")


class Included(NamedTuple):
    block: Block
    nth: int
    path: Path
    is_deep: bool
    inputs: Value


class ReaderContext:
    """State shared by one unit's files. Without `env`, get_env() is unknown. `mocked` uses mock_outputs."""

    def __init__(self, plain: Configuration, env: Mapping[str, str] | None = None, mocked: bool = False) -> None:
        self.plain, self.env, self.mocked = plain, env, mocked
        self.paths: set[Path] = set()
        """Every file that was read or looked for."""
        self.templates: dict[tuple[e.Expression, Hashable], tuple[Interpreter, Scope]] = {}
        """Where each template was worked out, by its site and its value."""
        self.configs: dict[Path, Value] = {}

    def has(self, path: Path) -> bool:
        found = path.name in self.plain.files.names(path.parent)
        if found or path.is_relative_to(self.plain.repository):
            self.paths.add(path)
        return found


def _given(what: str, inputs: Iterable[Value] = ()) -> Value:
    return unknown(what, inputs).via(frozenset([Origin("given", what)]))


def _decrypted(decoder: str, text: Value) -> Value | None:
    """A decoded sops file. Its keys are not encrypted, so it cannot hide the other keys of a `merge`."""

    def hidden(value: Value) -> Value:
        if isinstance(value.data, dict):
            return value._replace(data={key: hidden(member) for key, member in value.data.items()})
        return outside(_SOPS, [value]).placed(value.site)

    document = functions.call(decoder, [text.inputs[0]])
    if not isinstance(document.data, dict) or "sops" not in document.data:
        return None
    members = {key: hidden(member) for key, member in document.data.items() if key != "sops"}
    return Value(members, document.origins, kind=OBJECT, site=document.site)


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


class FileEvaluator(Interpreter):
    """Evaluates one file. For an included file, `child` is the includer, from whose folder most paths start."""

    def __init__(
        self, reading: ReaderContext, path: Path, child: "FileEvaluator | None" = None, depth: int = 0
    ) -> None:
        self._reading, self._path, self._child, self._depth = reading, path, child, depth
        self._folder = (child._path if child else path).parent
        self._scope = Scope(reading.plain.root, ())
        self._known: dict[object, Value] = {}
        self._chain = 0
        reading.paths.update((path, reading.plain.files.real(path)))
        self._body = reading.plain.sources.at(path).body

    def _once(self, key: object, compute: Callable[[], Value]) -> Value:
        if key not in self._known and self._chain < _LONGEST_CHAIN:
            self._known[key] = unread("a cycle of references")
            self._chain += 1
            self._known[key] = compute()
            self._chain -= 1
        return self._known.get(key) or unread("a very long chain of references")

    def _argument(self, block: Block, name: str) -> Value:
        return self.value(block.value(name), self._scope) if name in block.attributes else Value(None)

    def _absolute(self, name: Value) -> Path:
        return Path(os.path.normpath(self._folder / c.text(name)))

    @cached_property
    def _includes(self) -> dict[str, tuple[Block, "FileEvaluator | None"]]:
        """Each `include` block and its reader, which is None if the file is missing. Includes do not nest."""
        found: dict[str, tuple[Block, FileEvaluator | None]] = {}
        self._includes = found  # an include's path may refer to the includes before it
        if self._child:
            return found
        for block in self._body.blocks("include"):
            path = self._argument(block, "path")
            is_there = isinstance(path.data, str) and self._reading.has(self._absolute(path))
            reader = FileEvaluator(self._reading, self._absolute(path), self, self._depth) if is_there else None
            found["".join(block.labels)] = block, reader
        return found

    def whole(self) -> Value:
        """The file's settings, merged with those of its includes."""
        value = self._without_includes()
        for block, reader in reversed(self._includes.values()):
            strategy = self._argument(block, "merge_strategy")
            strategy = Value("shallow") if strategy.data is None else strategy
            value = merged(reader._without_includes() if reader else Value(), value, strategy)
        return value

    def included(self) -> Iterator[Included]:
        """The includes that are merged in, highest precedence first."""
        for nth, (block, reader) in reversed(list(enumerate(self._includes.values()))):
            if reader and (strategy := self._argument(block, "merge_strategy").data) != "no_merge":
                yield Included(block, nth, reader._path, strategy == "deep", reader._part("inputs"))

    def _without_includes(self) -> Value:
        names = {"locals", *self._body.attributes, *(block.type for block in self._body.blocks())}
        return Value({name: self._part(name) for name in names - {"include"}}, kind=OBJECT)

    def _part(self, name: str) -> Value:
        def read() -> Value:
            blocks = self._body.blocks(name)
            if name == "locals":
                return Value({local: self._local(local) for block in blocks for local in block.attributes}, kind=OBJECT)
            if name == "dependency":
                return Value({block.labels[0]: self._dependency(block.labels[0]) for block in blocks if block.labels})
            return self._blocks(blocks) if blocks else self._argument(self._body, name)

        return self._once(name, read)

    def _blocks(self, blocks: list[Block]) -> Value:
        """Blocks with labels are a map."""
        if blocks[0].labels:
            return Value({"".join(block.labels): self._block(block) for block in blocks}, kind=OBJECT)
        return self._block(blocks[0])

    def _block(self, block: Block) -> Value:
        members = {name: self._argument(block, name) for name in block.attributes}
        members |= {
            nested.type: self._blocks(block.blocks(nested.type))
            for nested in block.blocks()
            if "hook" not in nested.type
        }
        return Value(members, kind=OBJECT, site=bodies.site_of(block))

    def _local(self, name: str) -> Value:
        holder = next((block for block in self._body.blocks("locals") if name in block.attributes), None)
        if holder is None:
            return unread(f"the missing local.{name}")
        return self._once(("local", name), lambda: self._argument(holder, name))

    def _dependency(self, name: str) -> Value:
        def read() -> Value:
            unit = self._child or self
            family = [unit, *reversed([reader for _, reader in unit._includes.values() if reader])]
            blocks = [(reader, block) for reader in family for block in reader._body.blocks("dependency")]

            def setting(argument: str) -> Value:
                setters = (pair for pair in blocks if pair[1].labels == (name,) and argument in pair[1].attributes)
                return next((reader._argument(block, argument) for reader, block in setters), Value(None))

            path, mocks = setting("config_path"), setting("mock_outputs")
            if not isinstance(path.data, str):
                return unread(f"dependency.{name}", [path])
            shown = _relative(self._absolute(path), self._reading.plain.repository)
            outputs = outside(f"an output of the unit {shown}")
            if setting("skip_outputs").data is True or setting("enabled").data is False:
                outputs = outside(f"a mock output of the unit {shown}", [mocks])
            if self._reading.mocked and isinstance(mocks.data, dict):
                outputs = mocks.via(frozenset([Origin("mock", shown)]))
            return Value({"outputs": outputs, "config_path": path}, kind=OBJECT)

        return self._once(("dependency", name), read)

    def named(self, root: str, steps: list[Step], scope: Scope) -> Value:
        name = steps[0].data if steps and isinstance(steps[0], Value) else None
        if root == "values" and self._reading.has(self._folder / _VALUES_FILE):
            return walk(self._config(self._folder / _VALUES_FILE), steps)
        if root == "local" and not isinstance(name, str):
            return walk(self._part("locals"), steps)
        if not isinstance(name, str):
            return unread(f"the name {root}")
        if root in ("local", "dependency"):
            return walk(self._local(name) if root == "local" else self._dependency(name), steps[1:])
        if root == "feature":
            return walk(_given(f"feature.{name}"), steps[1:])
        if root == "include":
            label, steps = (name, steps[1:]) if name in self._includes else ("", steps)
            if label in self._includes and (reader := self._includes[label][1]):
                part = steps[0].data if steps and isinstance(steps[0], Value) else None
                return (
                    walk(reader._part(part), steps[1:])
                    if isinstance(part, str)
                    else walk(reader._without_includes(), steps)
                )
        return unread(f"{root}.{name}")

    def strictly(self, expression: e.Expression, scope: Scope) -> Value:
        value = super().strictly(expression, scope)
        if isinstance(expression, e.Template):
            self._reading.templates[expression, fingerprint(value)] = self, scope
        return value

    def call(self, name: str, arguments: list[Value], scope: Scope) -> Value:
        try:
            found = self._call_terragrunt_function(name, arguments, scope)
        except (NotKnownError, IndexError):
            return unread(f"{name}()", arguments)
        if found is None and name in ("yamldecode", "jsondecode") and arguments and arguments[0].operation == _SOPS:
            found = _decrypted(name, arguments[0])
        if found is None:
            is_terraforms = name in functions.FUNCTIONS or name in functions.VOLATILE
            return super().call(name, arguments, scope) if is_terraforms else unread(f"{name}()", arguments)
        return found if isinstance(found, Value) else Value(str(found), origins_of(arguments))

    def _call_terragrunt_function(self, name: str, arguments: list[Value], scope: Scope) -> Value | Path | str | None:
        reading, plain = self._reading, self._reading.plain
        if name in file_functions.NAMES:
            path = Value(str(self._path.parent / c.text(arguments[0])), arguments[0].origins)
            return file_functions.call(self, plain, reading.paths.add, name, [path, *arguments[1:]], scope)
        match name:
            case "get_terragrunt_dir":
                return self._folder
            case "get_original_terragrunt_dir":
                return plain.folder
            case "get_parent_terragrunt_dir":
                return self._parent(arguments)
            case "path_relative_to_include":
                return _relative(self._folder, self._parent(arguments))
            case "path_relative_from_include":
                return _relative(self._parent(arguments), self._folder)
            case "get_repo_root":
                return plain.repository
            case "get_path_from_repo_root":
                return _relative(self._folder, plain.repository)
            case "get_path_to_repo_root":
                return _relative(plain.repository, self._folder)
            case "find_in_parent_folders":
                return self._find_in_parent_folders(arguments)
            case "read_terragrunt_config":
                return self._read_config(arguments)
            case "read_tfvars_file" if reading.has(file := self._absolute(arguments[0])):
                return functions.call("jsonencode", [self._attributes(file)])
            case "dirname":
                return os.path.normpath(Path(c.text(arguments[0])).parent)
            case "mark_as_read":
                return arguments[0]
            case "abspath" if c.text(arguments[0]).startswith("/"):
                return self._absolute(arguments[0])
            case "get_env":
                return self._get_env(arguments)
            case "sops_decrypt_file":
                file = self._absolute(arguments[0])
                return outside(_SOPS, [self._read_encrypted(file, scope)])
        if name.startswith("get_terraform_commands_that_need_"):
            return from_plain(["plan"])  # the one command that matters here is in each of these lists
        return outside(f"{name}()", arguments) if name.startswith(_EXTERNAL_FUNCTIONS) else None

    def _read_encrypted(self, file: Path, scope: Scope) -> Value:
        try:
            return self.call("file", [Value(str(file))], scope)
        except InvalidError:
            return Value()

    def _parent(self, arguments: list[Value]) -> Path:
        """The folder of the included file that is meant."""
        if self._child or not self._includes:
            return self._path.parent
        includes = self._includes
        found = next(iter(includes.values())) if len(includes) == 1 else includes.get(c.text(arguments[0]))
        if not (found and found[1]):
            raise NotKnownError
        return found[1]._path.parent

    def _find_in_parent_folders(self, arguments: list[Value]) -> Value | Path:
        name = c.text(arguments[0]) if arguments else UNIT_FILE
        for path in (Path(os.path.normpath(folder / name)) for folder in self._folder.parents):
            if path.name in self._reading.plain.files.folders(path.parent) or self._reading.has(path):
                return path
        if not arguments[1:]:
            raise InvalidError(*arguments)
        return arguments[1]

    def _read_config(self, arguments: list[Value]) -> Value:
        path = self._absolute(arguments[0])
        path = path / UNIT_FILE if self._reading.plain.files.names(path) else path
        if self._reading.has(path):
            return self._config(path).via(arguments[0].origins)
        if not arguments[1:]:
            raise InvalidError(*arguments)
        return arguments[1]

    def _config(self, path: Path) -> Value:
        configs = self._reading.configs
        if path not in configs:
            configs[path] = unread(f"{path.name}, which tfsift cannot read")
            if path.suffix != ".json" and self._depth < _DEEPEST_FILE:
                configs[path] = FileEvaluator(self._reading, path, None, self._depth + 1).whole()
        return configs[path]

    def _attributes(self, path: Path) -> Value:
        body = self._reading.plain.sources.at(path).body
        return Value({name: self._argument(body, name) for name in body.attributes}, kind=OBJECT)

    def _get_env(self, arguments: list[Value]) -> Value:
        name, env = c.text(arguments[0]), self._reading.env
        if env is None:
            return _given(f'get_env("{name}")', arguments)
        return Value(env[name]) if name in env else arguments[1]
