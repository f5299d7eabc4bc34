"""Tries the proposed places in order, and takes the first that ends the row and changes nothing else."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.configuration.references import Definition
from tfsift.errors import RefusedError, SourceError
from tfsift.remedies.adopt.candidates import Candidate, Rank
from tfsift.remedies.adopt.effects import ChangePropagation, Effect
from tfsift.remedies.adopt.evaluators import CurrentSource, EditedSource
from tfsift.remedies.adopt.target import AdoptTarget, current_source, references_as_text, target_of
from tfsift.remedies.adopt.tracer import Tracer
from tfsift.remedies.adopt.value_edits import DocumentEdit, ValueEdit, as_reordered
from tfsift.remedies.adopt.writing import Intents
from tfsift.remedies.context import RemedyContext
from tfsift.values.paths import Key, starts_with

_MOST_EDITS, _MOST_PLACES = 60, 12
Users = Callable[[Path], Mapping[str, RemedyContext]]
"""The other roots that depend on a file."""


class _Approach(Enum):
    """In the order in which they are tried."""

    ONLY_THIS_ROW = auto()
    ROWS_WITH_SAME_VALUE = auto()
    OWN_VALUE = auto()
    CUT_LINK = auto()


class AdoptResult(NamedTuple):
    candidates: list[Candidate]
    edited: CurrentSource
    other_rows: list[Change]
    """Rows that have the same place and the same live value, and end too."""
    other_roots: Mapping[str, "AdoptResult"] = {}
    """The same edits in each other root in which they end rows. All of those are `other_rows`."""

    @property
    def intents(self) -> Intents:
        return _intents(self.candidates)

    @property
    def places(self) -> list[Candidate]:
        return _places(self.candidates)

    @property
    def cuts(self) -> list[str]:
        return sorted({link for candidate in self.candidates for link in candidate.cuts})


def _intents(candidates: list[Candidate]) -> Intents:
    return tuple(intent for candidate in candidates for intent in candidate.intents)


def _places(candidates: list[Candidate]) -> list[Candidate]:
    return [place for candidate in candidates for place in candidate.places]


class Search:
    def __init__(self, remedy_context: RemedyContext, target: AdoptTarget, users: Users) -> None:
        self._remedy_context, self._target, self._users = remedy_context, target, users
        self._current, self._declared = current_source(remedy_context), remedy_context.declared(str(target.address))
        self._edited: dict[Intents, EditedSource | None] = {}
        self._traced: dict[tuple[str, type, bool], list[Candidate]] = {}
        self._too_wide: set[tuple[Intents, bool]] = set()
        self.obstacles: list[tuple[Candidate, Effect | str]] = []
        """Why places were passed over: what else would change, or why the file cannot be edited."""

    def run(self) -> AdoptResult | None:
        target = self._target
        parts = target.edits_left(self._current)
        ways = []
        if reordered := as_reordered(target.source.plain, target.goal):
            ways.append([ValueEdit(target.steps, "set", reordered)])
        if len(parts) <= _MOST_EDITS:
            ways.append(parts)
        whole = [ValueEdit(target.steps, "set", target.goal)]
        # Providers differ on whether a null entry of a map is the same as none.
        if parts != whole and not (target.goal is None and isinstance(target.steps[-1], Key)):
            ways.append(whole)
        for approach in _Approach:
            # A whole value in one piece would cut more links than it must.
            for edits in [way for way in ways if way is parts or approach is not _Approach.CUT_LINK]:
                if found := self._find_places(edits, parts, approach):
                    return found
        return None

    def _find_places(
        self, edits: list[ValueEdit], edits_left: list[ValueEdit], approach: _Approach
    ) -> AdoptResult | None:
        if any(edit.action == "remove" for edit in edits) and references_as_text(self._current, self._target, edits):
            return None  # a member that only moves would come back with an ID in place of its reference
        found = AdoptResult([], self._current, [])
        for done, edit in enumerate(edits, 1):
            for candidate in self._candidates(edit, approach):
                candidates = [*found.candidates, candidate]
                if (edited := self._edited_source(candidates)) is None:
                    continue
                left = self._target.edits_left(edited)
                # A removal and an insertion may count as one edit, so a step forward need not lower the count.
                if len(left) >= len(edits_left) and (left == edits_left or len(left) > len(edits) - done):
                    continue
                if (attempt := (_intents(candidates), approach is _Approach.ROWS_WITH_SAME_VALUE)) in self._too_wide:
                    continue
                other_rows = self._other_rows(candidates, edited, approach)
                if other_rows is not None and (other_roots := self._other_roots(candidates, approach)) is not None:
                    found, edits_left = AdoptResult(candidates, edited, other_rows, other_roots), left
                    break
                self._too_wide.add(attempt)
            if not edits_left:
                return found if found.candidates else None
        return None

    def _candidates(self, edit: ValueEdit, approach: _Approach) -> Iterator[Candidate]:
        may_add_own = approach in (_Approach.OWN_VALUE, _Approach.CUT_LINK)
        key = repr(edit), type(edit.value), may_add_own
        if key not in self._traced:
            tracer = Tracer(self._current, self._target.planned_parts, may_add_own)
            kinds: dict[tuple[bool, bool], list[Candidate]] = defaultdict(list)
            for candidate in tracer.places(self._target.address, self._declared, edit):
                if not candidate.cuts or any(map(self._is_for_this_root, candidate.places)):
                    kinds[bool(candidate.cuts), candidate.rank is Rank.OWN_VALUE].append(candidate)
            self._traced[key] = [candidate for kind in sorted(kinds) for candidate in kinds[kind][:_MOST_PLACES]]
        for candidate in self._traced[key]:
            if candidate.cuts and approach is not _Approach.CUT_LINK:
                continue
            if isinstance(edit.value, DocumentEdit) and candidate.rank is not Rank.IN_PLACE:
                continue  # it would turn code into one string
            if problem := next(filter(None, map(self._why_not_editable, candidate.places)), None):
                self.obstacles.append((candidate, problem))
            else:
                yield candidate

    def _is_for_this_root(self, place: Candidate) -> bool:
        """What a link gives, such as an ID, is wrong for any other deployment of a module."""
        if named := self._current.root_values.named:
            return place.file.path == named[-1]
        return place.file.path.is_relative_to(self._remedy_context.configuration.folder)

    def _why_not_editable(self, place: Candidate) -> str | None:
        configuration = self._remedy_context.configuration
        call = place.frame.scope.call if place.frame.definition else configuration.root
        if problem := self._remedy_context.why_not_editable(call, place.file.path):
            return problem
        if place.drops_variable and not place.file.path.is_relative_to(configuration.folder):
            return "other root modules may rely on the variable that it would replace"
        return None

    def _edited_source(self, candidates: list[Candidate]) -> EditedSource | None:
        intents = _intents(candidates)
        if intents not in self._edited:
            try:
                self._edited[intents] = edited = EditedSource(self._current, intents)
                self._target.edits_left(edited)
            except (RefusedError, SourceError, ValueError):  # the edits clash, or do not fit this syntax
                self._edited[intents] = None
        return self._edited[intents]

    def _other_rows(
        self, candidates: list[Candidate], edited: EditedSource, approach: _Approach
    ) -> list[Change] | None:
        """The other rows that end; None if anything else changes.

        An ignored argument counts too. No plan would show its change, yet a replacement is created with it.
        """
        effects, rows = ChangePropagation(self._current, edited), dict[Change, None]()
        for place in _places(candidates):
            effects.from_edit(place.frame.module, place.frame.definition)
        for effect in effects:
            if self._is_meant(effect, candidates):
                continue
            row = row_at(self._remedy_context, effect) if effect.is_sure else None
            if row is None or not (row in rows or _may_end(self._remedy_context, row, edited, approach)):
                self.obstacles.append((candidates[-1], effect))
                return None
            rows[row] = None
        return list(rows)

    def _is_meant(self, effect: Effect, candidates: list[Candidate]) -> bool:
        target = self._target
        if effect.address != str(target.address):
            return False
        if effect.is_sure:
            return starts_with(effect.steps, target.steps)
        # A part of the argument that cannot be evaluated stays as it is, if only the argument's own text is edited.
        is_on_path = starts_with(effect.steps, target.steps) or starts_with(target.steps, effect.steps)
        argument = Definition((target.address.mode, target.address.type, target.address.name), str(target.steps[0]))
        is_edited_there = all(
            place.frame.definition == argument and place.frame.module is self._declared.call.module
            for place in _places(candidates)
        )
        return is_edited_there and is_on_path

    def _other_roots(self, candidates: list[Candidate], approach: _Approach) -> dict[str, AdoptResult] | None:
        """None if anything else is sure to change in another root. What is in doubt there is left to its plan."""
        found: dict[str, AdoptResult] = {}
        places = _places(candidates)
        users = {name: user for place in places for name, user in self._users(place.file.path).items()}
        for name, remedy_context in users.items():
            rows, edited = dict[Change, None](), EditedSource(current_source(remedy_context), _intents(candidates))
            for effect in _sure_effects(remedy_context, edited, places):
                row = row_at(remedy_context, effect)
                if row is None or not _may_end(remedy_context, row, edited, approach):
                    address = remedy_context.context.secrets.scrub(effect.address)
                    self.obstacles.append((candidates[-1], effect._replace(address=address, root=name)))
                    return None
                rows[row] = None
            if rows:
                found[name] = AdoptResult(candidates, edited, list(rows))
        return found


def _sure_effects(remedy_context: RemedyContext, edited: EditedSource, places: list[Candidate]) -> Iterator[Effect]:
    with suppress(SourceError):  # a root with a broken file is in doubt as a whole
        effects = ChangePropagation(current_source(remedy_context), edited, follows_doubts=False)
        for place in places:
            effects.from_file(place.file.path, place.frame.definition)
        yield from (effect for effect in effects if effect.is_sure)


def _may_end(remedy_context: RemedyContext, row: Change, edited: EditedSource, approach: _Approach) -> bool:
    """Whether the edits give another row its live value too, and may."""
    if approach is not _Approach.ROWS_WITH_SAME_VALUE:
        return False
    if row.verdict is Verdict.REAL or not row.difference or row.difference.sensitive:
        return False
    target = target_of(remedy_context, row)
    return bool(target.edits_left(current_source(remedy_context))) and not target.edits_left(edited)


def row_at(remedy_context: RemedyContext, effect: Effect) -> Change | None:
    rows = remedy_context.by_address.get(effect.address, ())
    return next((row for row in rows if row.steps and starts_with(effect.steps, row.steps)), None)
