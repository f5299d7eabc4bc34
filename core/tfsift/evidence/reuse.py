"""Takes a value from another revision where all that it read is the same, so a commit costs only what it changed."""

from pathlib import Path
from typing import Any, NamedTuple

from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.value import Value
from tfsift.errors import TfsiftError
from tfsift.evidence.budget import Budget
from tfsift.evidence.reads import Observation, Reads


class Result(NamedTuple):
    value: Value
    reads: Reads


Results = dict[tuple[Any, ...], Result]


class Reuse:
    """For the revision `source`. `others` are the results of other revisions, the likeliest to fit first."""

    def __init__(self, source: Evaluator, budget: Budget, others: tuple[Results, ...]) -> None:
        self._source, self._budget, self._others = source, budget, others
        self._is_alike: dict[Reads | Observation, bool] = {}

    def result_for(self, key: tuple[Any, ...]) -> Result | None:
        for results in self._others:
            result = results.get(key)
            if result and self._reads_alike(result.reads):
                return result
        return None

    def _reads_alike(self, reads: Reads) -> bool:
        found = self._is_alike.get(reads)
        if found is None:
            self._budget.spend(1)
            if reads.outcome:
                found = self._sees_alike(reads.outcome)
            else:
                found = all(map(self._sees_alike, reads.own)) and all(map(self._reads_alike, reads.parts))
            self._is_alike[reads] = found
        return found

    def _sees_alike(self, observation: Observation) -> bool:
        found = self._is_alike.get(observation)
        if found is None:
            try:
                found = observation.look(self._source) == observation.seen
            except TfsiftError:  # the evaluation reports it, if it gets that far
                found = False
            self._is_alike[observation] = found
        return found


def never_alike(_source: Evaluator) -> object:
    return object()


def meaning_of(value: Value) -> object:
    """Equal for two values that every expression treats alike."""
    return fingerprint(value), [(part.kind, part.origins, part.rest) for part in value.throughout()]


def declared_in(names: tuple[str, ...], header: tuple[str, ...], source: Evaluator) -> object:
    """The place and the text of a declaration, in the module of a call."""
    call = source.configuration.call(names)
    if call is None or header[0] == "provider":
        return never_alike(source)
    module = call.module
    if header[0] == "local":
        holder = module.locals.get(header[1])
        spans: list[Any] = [(holder.file, holder.attributes[header[1]])] if holder else []
    else:
        declaration = module.declarations.get(header)
        spans = [(block.file, block) for block in declaration.layers] if declaration else []
    return str(module.folder), [(str(file.path), file.data[span.start : span.end]) for file, span in spans]


def source_in(folder: Path, source: Evaluator) -> object:
    files = source.configuration.files
    return [(name, files.read(folder / name)) for name in files.names(folder) if is_source_name(name)]


def content_at(path: Path, source: Evaluator) -> object:
    """A file's bytes, or the names in a folder."""
    files = source.configuration.files
    listing = files.names(path), files.folders(path)
    return listing if any(listing) else files.read(path)


def target_of(path: Path, source: Evaluator) -> object:
    return source.configuration.files.real(path)
