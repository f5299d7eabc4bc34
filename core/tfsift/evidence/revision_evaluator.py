"""Evaluates one revision of the source so that its values can be compared with another's and with the state's."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from tfsift.configuration.comparison import is_same
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.files import Files
from tfsift.configuration.functions.collections import chosen
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.modules import is_override
from tfsift.configuration.root_values import RootValues
from tfsift.configuration.tree import Call, Configuration, is_pinned
from tfsift.configuration.value import Origin, Value, unknown
from tfsift.evidence import reuse
from tfsift.evidence.budget import Budget, FirstLook
from tfsift.evidence.guessed_files import GuessedFiles
from tfsift.evidence.reads import (
    DECLARATION,
    ENCRYPTED,
    OVERRULED,
    PATH,
    VARIABLE,
    VARIABLE_FILES,
    Observation,
    Read,
    Reads,
)
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.plan.addresses import Address
from tfsift.plan.model import Plan

READ = "read"
"""The operation of a data source's attribute. Its one input is the block's arguments."""
_REUSED = ("local", "var", "output", "behind")
"""The kinds of value whose keys name the same thing in every revision."""
_T = TypeVar("_T")


class RevisionEvaluator(Evaluator):
    """Takes the last known value for all that the plan leaves unknown, so only the source can differ from the state.

    `today` is given for a past revision, which takes from other revisions each value that it would work out alike.
    """

    def __init__(
        self,
        configuration: Configuration,
        plan: Plan,
        today: "RevisionEvaluator | None" = None,
        first_look: FirstLook | None = None,
    ) -> None:
        super().__init__(configuration, plan)
        self._today = today
        self.budget: Budget = today.budget if today else Budget(first_look)
        self._reads = Reads()
        self._results: reuse.Results = {}
        self._observations: dict[tuple[Any, ...], Observation] = {}
        self._latest: reuse.Results = today._latest if today else {}
        """The last result for each key in any past revision."""
        self._is_tracked: Callable[[str], bool] = today._is_tracked if today else cache(self._is_outside_downloads)
        self._reuse: reuse.Reuse | None = None
        if today:
            self.objects = today.objects
            self.root_values = RootValues(configuration, {}, self.constant, today.root_values.learnt)
            # What a wrapper generates is read in ways that no observation repeats.
            if configuration.folder == today.configuration.folder and not today.configuration.wrapper_files:
                self._reuse = reuse.Reuse(self, self.budget, (self._latest, today._results))

    def _is_outside_downloads(self, path: str) -> bool:
        return not Path(path).is_relative_to(self.configuration.fetched)

    def recall(self, ask: Callable[[], _T]) -> tuple[_T, Reads]:
        """Calls `ask`, and gives its value with all that it read."""
        outer, self._reads = self._reads, Reads()
        try:
            return ask(), self._reads
        finally:
            self._reads = outer

    def _observe(self, look: Callable[[Evaluator], object], reads: Iterable[Read]) -> Observation:
        return Observation(self, look, (read for read in reads if self._is_tracked(read.path)))

    def note(self, path: Path, header: tuple[str, ...] = (), found: list[Block] | None = None) -> None:
        key = (str(path), header)
        if key not in self._observations:
            read = Read(DECLARATION if header else PATH, *key)
            look = partial(reuse.source_in if header else reuse.content_at, path)
            self._observations[key] = self._observe(look, [read])
        self._reads.own[self._observations[key]] = None

    def real(self, files: Files, path: Path) -> Path:
        self._reads.own[Observation(self, partial(reuse.target_of, path))] = None
        return super().real(files, path)

    def _note_in(self, call: Call, header: tuple[str, ...], found: list[Block]) -> None:
        observation = self._observations.get((call, header, *found))
        if observation is None:
            observation = self._observe(
                partial(reuse.declared_in, call.names, header), self._behind_a_name(call, header, found)
            )
            self._observations[call, header, *found] = observation
        self._reads.own[observation] = None

    def _behind_a_name(self, call: Call, header: tuple[str, ...], found: list[Block]) -> Iterator[Read]:
        files = tuple([str(block.file.path) for block in found])
        for folder in call.module.folders:
            yield Read(DECLARATION, str(folder), header, files)
        if not call.parent:
            for path in self.configuration.wrapper_files:
                yield Read(PATH, str(path))
        for name, target in call.module.links.items():  # a commit changes the target, which is in another folder
            if is_override(name) or not found:
                yield Read(DECLARATION, str(target), header)

    def call(self, name: str, arguments: list[Value], scope: Scope) -> Value:
        self._pay()
        return super().call(name, arguments, scope)

    def _pay(self) -> None:
        if self.steps:
            steps, self.steps = self.steps, 0
            (self.budget.spend if self._today else self.budget.spend_on_today)(steps)

    def once(self, key: tuple[Any, ...], compute: Callable[[], Value]) -> Value:
        self._pay()
        result = self._results.get(key) or self._reused(key)
        if result:
            self._reads.parts[result.reads] = None
            return result.value
        outer, reads = self._reads, Reads()
        outer.parts[reads] = None  # even if it fails, since a `try` may go on from there
        is_open, self._reads = key in self._known, reads
        try:
            value = super().once(key, compute)
        finally:
            self._reads = outer
        if not is_open and key in self._known:  # else it stands in for a cycle, or for a chain that is too long
            self._results[key] = reuse.Result(value, reads)
            if key[:2] == ("var", ()):
                reads.outcome = Observation(self, partial(_root_variable_in, key[2]))
            elif self._reuse and key[0] in _REUSED:
                self._latest[key] = self._results[key]
        return value

    def _reused(self, key: tuple[Any, ...]) -> reuse.Result | None:
        if not self._reuse or key[0] not in _REUSED or key[:2] == ("var", ()):
            return None
        result = self._reuse.result_for(key)
        if result:
            self._results[key] = self._latest[key] = result
        return result

    def root_variable(self, name: str, variable: Declaration) -> Value:
        guesses = (self._today or self).guesses
        candidates = guesses.in_revision(self.configuration, name) if self._today else guesses.files
        guessed = [file.path for file in candidates]
        self._reads.own[self._observe(reuse.never_alike, self._behind_a_variable(name, guessed))] = None
        if self._today and name in self.plan.variables:
            now = self._today.named("var", [Value(name)], Scope(self._today.configuration.root, ()))
            if any(origin.kind == "given" for origin in now.origins):  # no file of any revision has a say in it
                return now
            written = (self.constant(text) for file in candidates if (text := file.body.value(name)))
            if others := [value for value in written if not is_same(self.typed(value, variable), now)]:
                return unknown("a variable file", others).placed(now.site)
        return super().root_variable(name, variable)

    def _behind_a_variable(self, name: str, guessed: list[Path]) -> Iterator[Read]:
        values, guesses, header = self.root_values, (self._today or self).guesses, (name,)
        for folder in (*self.configuration.root.module.folders, *guesses.folders):
            yield Read(VARIABLE_FILES, str(folder), header)
        deciding = values.file_setting(name)
        for file in values.files:
            yield Read(OVERRULED if deciding and file is not deciding else VARIABLE, str(file.path), header)
        for file in takewhile(lambda file: file is not deciding, reversed(values.files)):
            if file.is_encrypted:
                yield Read(ENCRYPTED, str(file.path), header)
        for path in values.named:
            yield Read(OVERRULED, str(path), header)
        present = {file.path for file in guesses.files}
        for path in guessed:  # whether one that is gone today was given then depends on all its variables
            yield (
                Read(OVERRULED if deciding else VARIABLE, str(path), header)
                if path in present
                else Read(PATH, str(path))
            )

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
        if self._today and not is_same(source, self._today._behind(address, name)):
            value = source if address.mode == "resource" and source.data is not None else Value()
        operation = f"{address}.{name}" if address.mode == "resource" else READ
        origins = frozenset(origin for origin in source.all_origins if origin.kind not in ("resource", "function"))
        return value.via(origins)._replace(operation=operation, inputs=(source,))

    def fetched(self, call: Call, value: Value) -> Value:
        """Makes a value unknown if it comes from a downloaded module whose version is not the installed one."""
        if not (call.parent or self.configuration.pin.data or (self._today and self._today.configuration.pin.data)):
            return value
        for download in (self.configuration.root, *_calls_to(call)):
            if download.parent:
                self.declaration(download.parent, "module", download.names[-1])
            pin = _pin(self.configuration, download)
            today = self._today and self._today.configuration.call(download.names)
            if self._today and (not today or _pin(self._today.configuration, today).data != pin.data):
                value = unknown("module", [pin, value])
            elif pin.data:
                value = chosen(value, "module", pin)
        return value


def _root_variable_in(name: str, source: Evaluator) -> object:
    """Today's comes from the plan and a past one from files, so it is the values that are compared."""
    assert isinstance(source, RevisionEvaluator)
    value, reads = source.recall(lambda: source.named("var", [Value(name)], Scope(source.configuration.root, ())))
    return reuse.meaning_of(value), reads.throughout.reads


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
