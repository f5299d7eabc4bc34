"""Evaluates one revision of the source so that its values can be compared with another's and with the state's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tfsift.configuration.caching import LARGE
from tfsift.configuration.comparison import fingerprint, is_same
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.functions.collections import chosen
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.modules import is_override
from tfsift.configuration.root_values import RootValues
from tfsift.configuration.tree import Call, Configuration, is_pinned
from tfsift.configuration.value import Origin, Value, unknown
from tfsift.evidence.guessed_files import GuessedFiles
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.plan.addresses import Address
from tfsift.plan.model import Plan

READ = "read"
"""The operation of a data source's attribute. Its one input is the block's arguments."""
VARIABLE_FILES = ("variable files",)
OVERRULED = ("overruled",)
"""Marks a variable file that does not decide a value today, but may have before."""


class Read(NamedTuple):
    """One thing that a value depends on: a file, or a declaration in a module's folder."""

    path: Path
    header: tuple[str, ...]
    files: tuple[Path, ...]
    """Where the declaration was found."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """The many reads behind one local or the like, which rows share uncopied."""

    reads: "Reads"


Reads = set[Read | Bundle]


class RevisionEvaluator(Evaluator):
    """Takes the last known value for all that the plan leaves unknown, so only the source can differ from the state.

    `today` is given for a past revision.
    """

    def __init__(self, configuration: Configuration, plan: Plan, today: "RevisionEvaluator | None" = None) -> None:
        super().__init__(configuration, plan)
        self._today = today
        self._reads: Reads = set()
        self._reads_of: dict[tuple[Any, ...], Reads] = {}
        if today:
            self.objects = today.objects
            self.root_values = RootValues(configuration, {}, self.constant, today.root_values.learnt)

    def recall(self, ask: Callable[[], Value | None]) -> tuple[Value | None, Reads]:
        """Calls `ask`, and gives its value with all that it read."""
        outer, self._reads = self._reads, set()
        try:
            return ask(), self._reads
        finally:
            self._reads = outer

    def note(self, path: Path, header: tuple[str, ...] = (), found: list[Block] | None = None) -> None:
        self._reads.add(Read(path, header, tuple(block.file.path for block in found or ())))

    def _note_in(self, call: Call, header: tuple[str, ...], found: list[Block]) -> None:
        super()._note_in(call, header, found)
        for name, target in call.module.links.items():  # a commit changes the target, which is in another folder
            if is_override(name) or not found:
                self.note(target, header)

    def once(self, key: tuple[Any, ...], compute: Callable[[], Value]) -> Value:
        def noting() -> Value:
            value, reads = self.recall(compute)
            self._reads_of[key] = {Bundle(reads)} if len(reads) > LARGE else reads
            assert value is not None
            return value

        value = super().once(key, noting)
        self._reads.update(self._reads_of.get(key, ()))
        return value

    def root_variable(self, name: str, variable: Declaration) -> Value:
        values, configuration = self.root_values, self.configuration
        for folder in configuration.root.module.folders:
            self.note(folder, VARIABLE_FILES)
        deciding = values.file_setting(name)
        for file in values.files:
            self.note(file.path, OVERRULED if deciding and file is not deciding else ())
        for path in values.named:
            self.note(path, OVERRULED)
        guesses = (self._today or self).guesses
        for folder in guesses.folders:
            self.note(folder, VARIABLE_FILES)
        candidates = guesses.in_revision(configuration, name) if self._today else guesses.files
        for file in candidates:
            self.note(file.path, OVERRULED if deciding else ())
        if self._today and name in self.plan.variables:
            now = self._today.named("var", [Value(name)], Scope(self._today.configuration.root, ()))
            if any(origin.kind == "given" for origin in now.origins):  # no file of any revision has a say in it
                return now
            written = (self.constant(text) for file in candidates if (text := file.body.value(name)))
            if others := [value for value in written if not is_same(self.typed(value, variable), now)]:
                return unknown("a variable file", others).placed(now.site)
        return super().root_variable(name, variable)

    @cached_property
    def guesses(self) -> GuessedFiles:
        return GuessedFiles(self.configuration, self.plan.variables, self.root_values)

    def _behind(self, address: Address, name: str | None) -> Value:
        """The part of a block that decides one of its attributes."""
        name = name if address.mode == "resource" else None

        def read() -> Value:
            return (self.argument(address, (name,)) if name else self.arguments(address)) or Value(None)

        return self.once(("behind", address, name), read)

    def attribute(self, address: Address, name: str | None) -> Value:
        value, source = self.objects.settled(str(address), name), self._behind(address, name)
        if self._today and fingerprint(source) != fingerprint(self._today._behind(address, name)):
            value = source if address.mode == "resource" and source.data is not None else Value()
        operation = f"{address}.{name}" if address.mode == "resource" else READ
        origins = frozenset(origin for origin in source.all_origins if origin.kind not in ("resource", "function"))
        return value.via(origins)._replace(operation=operation, inputs=(source,))

    def fetched(self, call: Call, value: Value) -> Value:
        """Makes a value unknown if it comes from a downloaded module whose version is not the installed one."""
        for download in (self.configuration.root, *_calls_to(call)):
            pin = _pin(self.configuration, download)
            today = self._today and self._today.configuration.call(download.names)
            if self._today and (not today or _pin(self._today.configuration, today).data != pin.data):
                value = unknown("module", [pin, value])
            elif pin.data:
                value = chosen(value, "module", pin)
        return value


def _calls_to(call: Call) -> list[Call]:
    return [*_calls_to(call.parent), call] if call.parent else []


def _pin(configuration: Configuration, call: Call) -> Value:
    """A downloaded module's source and version. It is empty for a local one."""
    declaration = call.declaration
    if declaration is None:
        return configuration.pin
    if not call.download:
        return Value("")
    source, version = declaration.value("source"), declaration.value("version")
    value = Value(f"{source and source.text} {version and version.text}", site=version or source)
    if is_pinned(e.constant_text(version) or call.source):
        return value
    return value.via(frozenset([Origin("outside", f"{call.prefix[:-1]}, whose version is not pinned")]))
