"""Tries the proposed places in order, and takes the first that ends the row and changes nothing else."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.configuration.value import Value
from tfsift.errors import RefusedError, SourceError
from tfsift.plan.addresses import Address, parse_address
from tfsift.plan.model import action_of
from tfsift.remedies.adopt.effects import ChangePropagation, CurrentSource, EditedSource, Effect
from tfsift.remedies.adopt.places import OVERRIDE, Candidate
from tfsift.remedies.adopt.tracer import Tracer
from tfsift.remedies.adopt.value_edits import DocumentEdit, ValueEdit, goal_of, wants
from tfsift.remedies.context import RemedyContext
from tfsift.values.equality import leaves
from tfsift.values.paths import Key, starts_with

_MOST_WANTS, _MOST_PLACES = 60, 12
Users = Callable[[Path], Mapping[str, RemedyContext]]
"""The other roots that depend on a file."""


def before_of(remedy_context: RemedyContext) -> CurrentSource:
    return remedy_context.context.once(
        ("before",), lambda: CurrentSource(remedy_context.configuration, remedy_context.plan)
    )


class AdoptTarget(NamedTuple):
    row: Change
    address: Address
    source: Value
    goal: Any

    def left(self, evaluator: CurrentSource) -> list[ValueEdit]:
        value = evaluator.argument(self.address, self.row.steps) or Value(None)
        return list(wants(value.plain, self.goal, self.row.steps))


def aim_of(remedy_context: RemedyContext, before: CurrentSource, row: Change) -> AdoptTarget:
    address, difference = parse_address(row.address), row.difference
    assert address and difference
    source = before.argument(address, row.steps) or Value(None)
    shape = remedy_context.context.knowledge(address.type).shape or {}
    return AdoptTarget(
        row, address, source, goal_of(source.plain, difference.config, difference.live, difference.attribute, shape)
    )


def spelled_out(before: CurrentSource, aim: AdoptTarget, wanted: list[ValueEdit]) -> list[str]:
    """The references in the source whose values a new member holds as plain text."""
    texts = [str(leaf) for want in wanted if want.action == "insert" for leaf in leaves(want.value)]
    origins = (one for one in aim.source.all_origins if one.is_block) if texts else ()
    values = {f"{one.name}.{one.attribute}": before.objects.settled(one.name, one.attribute).data for one in origins}
    return sorted(
        name
        for name, value in values.items()
        if isinstance(value, str) and value and any(value in text for text in texts)
    )


class AdoptResult(NamedTuple):
    places: list[Candidate]
    after: CurrentSource
    others: list[Change]
    """Rows that have the same place and the same live value, and end too."""
    elsewhere: Mapping[str, "AdoptResult"] = {}
    """The same places in each other root in which they end rows. All of those are `others`."""


class Search:
    def __init__(self, remedy_context: RemedyContext, before: CurrentSource, aim: AdoptTarget, users: Users) -> None:
        self._remedy_context, self._before, self._aim, self._users = remedy_context, before, aim, users
        self._tracer, self._declared = Tracer(before), remedy_context.declared(aim.row.address)
        self._tried: dict[tuple[Any, ...], EditedSource | None] = {}
        self._places: dict[str, list[Candidate]] = {}
        self.obstacles: list[tuple[Candidate, Effect | str]] = []
        """Why places were passed over: what else would change, or why the file cannot be edited."""

    def run(self) -> AdoptResult | None:
        aim = self._aim
        parts = aim.left(self._before)
        whole = ValueEdit(aim.row.steps, "set", aim.goal)
        # Providers differ on whether a null entry of a map is the same as none.
        is_writable = parts != [whole] and not (aim.goal is None and isinstance(aim.row.steps[-1], Key))
        for shares in (False, True):
            for wanted in [parts] * (len(parts) <= _MOST_WANTS) + [[whole]] * is_writable:
                if found := self._meet(wanted, len(parts), shares):
                    return found
        return None

    def _meet(self, wanted: list[ValueEdit], distance: int, shares: bool) -> AdoptResult | None:
        if any(want.action == "remove" for want in wanted) and spelled_out(self._before, self._aim, wanted):
            return None  # a member that only moves would come back with an ID in place of its reference
        found = AdoptResult([], self._before, [])
        for want in wanted:
            for place in self._editable(want):
                places = [*found.places, place]
                after = self._after(places)
                if after is None or (left := len(self._aim.left(after))) >= distance:
                    continue
                others = self._others(places, after, shares)
                if others is not None and (elsewhere := self._elsewhere(places, shares)) is not None:
                    found, distance = AdoptResult(places, after, others, elsewhere), left
                    break
            if not distance:
                return found if found.places else None
        return None

    def _editable(self, want: ValueEdit) -> Iterator[Candidate]:
        if (key := repr(want)) not in self._places:
            self._places[key] = self._tracer.places(self._aim.address, self._declared, want)
        root = self._remedy_context.configuration.root
        for place in islice(self._places[key], _MOST_PLACES):
            if isinstance(want.value, DocumentEdit) and place.rank == OVERRIDE:  # it would turn code into one string
                continue
            call = place.frame.scope.call if place.frame.unit else root
            problem = self._remedy_context.why_not_editable(call, place.file.path)
            if (
                not problem
                and place.cuts_input
                and not place.file.path.is_relative_to(self._remedy_context.configuration.folder)
            ):
                problem = "other root modules may rely on the variable that it would replace"
            if problem:
                self.obstacles.append((place, problem))
            else:
                yield place

    def _after(self, places: list[Candidate]) -> EditedSource | None:
        intents = tuple(intent for place in places for intent in place.intents)
        if intents not in self._tried:
            try:
                self._tried[intents] = EditedSource(self._before, intents)
                self._aim.left(self._tried[intents] or self._before)
            except (RefusedError, SourceError, ValueError):  # the edits clash, or do not fit this syntax
                self._tried[intents] = None
        return self._tried[intents]

    def _others(self, places: list[Candidate], after: EditedSource, shares: bool) -> list[Change] | None:
        """The other rows that end; None if anything else changes."""
        spread, others = ChangePropagation(self._before, after), {self._aim.row: None}
        for place in places:
            spread.from_edit(place.frame.module, place.frame.unit)
        for effect in (one for one in spread if not is_ignored(self._remedy_context, one)):
            row = row_at(self._remedy_context, effect) if effect.is_sure else None
            if row not in others and not (row and shares and _ends(self._remedy_context, row, after)):
                self.obstacles.append((places[-1], effect))
                return None
            assert row
            others[row] = None
        return list(others)[1:]

    def _elsewhere(self, places: list[Candidate], shares: bool) -> dict[str, AdoptResult] | None:
        """None if anything else is sure to change in another root. What is in doubt there is left to its plan."""
        found: dict[str, AdoptResult] = {}
        intents = [intent for place in places for intent in place.intents]
        users = {name: one for place in places for name, one in self._users(place.file.path).items()}
        for name, remedy_context in users.items():
            rows, after = dict[Change, None](), EditedSource(before_of(remedy_context), intents)
            for effect in _sure_effects(remedy_context, after, places):
                row = row_at(remedy_context, effect)
                if not (row and shares and _ends(remedy_context, row, after)):
                    address = remedy_context.context.secrets.scrub(effect.address)
                    self.obstacles.append((places[-1], effect._replace(address=address, root=name)))
                    return None
                rows[row] = None
            found |= {name: AdoptResult(places, after, list(rows))} if rows else {}
        return found


def _sure_effects(remedy_context: RemedyContext, after: EditedSource, places: list[Candidate]) -> Iterator[Effect]:
    with suppress(SourceError):  # a root with a broken file is in doubt as a whole
        spread = ChangePropagation(before_of(remedy_context), after)
        for place in places:
            spread.from_file(place.file.path, place.frame.unit)
        yield from (one for one in spread if one.is_sure and not is_ignored(remedy_context, one))


def _ends(remedy_context: RemedyContext, row: Change, after: EditedSource) -> bool:
    if row.verdict is Verdict.REAL or not row.difference or row.difference.sensitive:
        return False
    aim = aim_of(remedy_context, before := before_of(remedy_context), row)
    return bool(aim.left(before)) and not aim.left(after)


def is_ignored(remedy_context: RemedyContext, effect: Effect) -> bool:
    """Whether `ignore_changes` keeps it out of the plan, as it does while the object stays."""
    resource = remedy_context.plan.by_address.get(effect.address)
    declared = (
        resource
        and action_of(resource.change) in ("no-op", "update")
        and remedy_context.context.declared(effect.address)
    )
    return bool(
        declared and any(one.steps and starts_with(effect.steps, one.steps) for one in declared.declaration.ignores)
    )


def row_at(remedy_context: RemedyContext, effect: Effect) -> Change | None:
    rows = remedy_context.by_address.get(effect.address, ())
    return next((row for row in rows if row.steps and starts_with(effect.steps, row.steps)), None)
