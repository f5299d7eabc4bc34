"""What is true of each value in a scenario. It follows from the scenario alone, with no source and no plan."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from tests.simulator import vocabulary as words
from tests.simulator.history import INCOMPLETE, ON_THIS_BRANCH
from tests.simulator.scenario import (
    AUTOSCALER_RANGE,
    FILE_ROUTES,
    HIDDEN,
    OMITTED_ROUTES,
    POLICIES,
    STAMP,
    UNTRACKED_ROUTES,
    Block,
    Root,
    Scenario,
    Setting,
    Value,
    object_name,
)

_SECONDS = {"h": 3600, "m": 60}
_TIMESTAMP = re.compile(r"-\d{4}-\d\d-\d\dT[\d:]+Z$")


class Truth(StrEnum):
    SAME = "no change"
    EDIT = "edit"
    BY_HAND = "change by hand"
    ACCESS = "change of access"
    NOISE = "noise"


class Fact(NamedTuple):
    """One value of one object. The values are as `as_modelled` gives them."""

    root: Root
    block: Block
    instance: str | None
    key: str | None
    applied: Value
    live: Value
    wanted: Value
    truth: Truth
    witness: str | None = None
    """What shows that it is noise, if anything does."""
    remedy: str | None = None

    @property
    def address(self) -> str:
        return self.block.address(self.instance)

    @property
    def path(self) -> str:
        return f'{self.block.kind.map}["{self.key}"]' if self.key else str(self.block.kind.argument)

    @property
    def object(self) -> tuple[str, str]:
        return self.block.type, object_name(self.root, self.block, self.instance)

    def __str__(self) -> str:
        return f"the {self.truth} at {self.root.environment}:{self.address} {self.path}"


def as_reported(argument: str | None, value: Value) -> Value:
    """Vault takes a duration with a unit, and reports it in seconds."""
    if argument == "ttl" and isinstance(value, str) and value[-1] in _SECONDS:
        return str(int(value[:-1]) * _SECONDS[value[-1]])
    return value


def as_modelled(block: Block, value: Value) -> Value:
    """A value from the cloud, less its timestamp or the document around it."""
    if block.type in POLICIES:
        return next(action for action in block.kind.values if f'"{action}"' in str(value))
    return _TIMESTAMP.sub("", value) if isinstance(value, str) else value


def facts(scenario: Scenario) -> list[Fact]:
    return [
        fact
        for root in scenario.roots
        for block in scenario.blocks
        for instance in block.instances
        for fact in _facts_of(scenario, root, block, instance)
    ]


def _facts_of(scenario: Scenario, root: Root, block: Block, instance: str | None) -> Iterator[Fact]:
    defaults = scenario.default_tags if block.kind.map else ()
    settings = {setting.key: (scenario.provider_block, setting) for setting in defaults}
    settings |= {setting.key: (block, setting) for setting in block.settings}
    if block.kind.argument:
        settings.setdefault(None, (block, Setting(None, block.kind.values[0], block.kind.values[0])))
    writes = {write.key: write for *where, write in scenario.writes() if where == [root, block, instance]}
    for key in settings | writes:
        holder, setting = settings.get(key, (block, Setting(key, None, None)))
        old, new = (scenario.value(holder, setting, root, is_edited) for is_edited in (False, True))
        outside = writes[key].value if key in writes else old
        argument = None if key else block.kind.argument
        applied, live, wanted = (as_reported(argument, value) for value in (old, outside, new))
        remedy = writes[key].remedy if key in writes else None
        fact = Fact(root, block, instance, key, applied, live, wanted, Truth.SAME, None, remedy)
        if applied != wanted:
            is_planned = wanted is not None if key == HIDDEN else wanted != live
            yield fact._replace(truth=Truth.EDIT if is_planned else Truth.SAME)
        elif live != applied:
            yield _written_outside(scenario, fact)
        elif key in (STAMP, HIDDEN) and wanted is not None:
            yield fact._replace(truth=Truth.NOISE, witness="timestamp()" if key == STAMP else "a hidden key")
        elif new != wanted:
            has_history = scenario.history not in INCOMPLETE and setting.route in FILE_ROUTES
            yield fact._replace(truth=Truth.NOISE, witness="two spellings" if has_history else None)
        else:
            yield fact


def _written_outside(scenario: Scenario, fact: Fact) -> Fact:
    drift = {"fresh": "drift", "seen": "drift in an earlier plan"}.get(scenario.drift)
    if fact.key is None and fact.block.is_autoscaled and fact.live in AUTOSCALER_RANGE:
        return fact._replace(truth=Truth.NOISE, witness=drift and f"an autoscaler, and {drift}")
    if fact.key is not None and fact.key == scenario.policy_key:
        return fact._replace(truth=Truth.ACCESS)
    if fact.applied is not None:
        return fact._replace(truth=Truth.BY_HAND)
    return fact._replace(
        truth=Truth.NOISE, witness=None if words.is_secret(fact.live) else drift or _owner(scenario, fact)
    )


def _owner(scenario: Scenario, fact: Fact) -> str | None:
    if fact.key == words.RESERVED_KEY:
        return "an exclusive owner"
    if scenario.history in INCOMPLETE or any(setting.key == fact.key for _, setting in scenario.settings()):
        return None
    return "a known owner" if fact.key in words.OWNED_KEYS[scenario.provider] else None


def is_part_of_mark(scenario: Scenario, fact: Fact, marked: Fact) -> bool:
    """Whether the user's mark of one value answers for this one too.

    Where the marked row may itself be an edit, nothing tells it from an edit of the same key that left no trace in git.
    """
    if fact == marked:
        return True
    if fact.path != marked.path or (scenario.drift == "fresh" and marked.applied == marked.wanted):
        return False
    routes = {setting.route for _, setting in scenario.settings() if setting.key == fact.key}
    if "workspace" in routes and scenario.plan == "json":
        return True  # plan JSON does not name its workspace
    return scenario.history in ("squashed", *INCOMPLETE) or not routes.issubset(FILE_ROUTES)


def is_fair(scenario: Scenario) -> bool:
    """False where nothing at hand could tell the truth, so that no reviewer could pass."""
    if scenario.history == "none" and scenario.reviewed != scenario.roots:
        return False  # with no repository, nothing leads to the other roots
    if scenario.plan_fails and scenario.plan != "run":
        return False
    return all(_can_tell(scenario, *pair) for pair in scenario.settings()) and _can_tell_secrets(scenario)


def _can_tell(scenario: Scenario, block: Block, setting: Setting) -> bool:
    if setting.old == setting.new:
        return True
    if setting.key == STAMP and setting.old is None:
        return block.holds_literally(setting)  # no other route can add the call
    if setting.key == HIDDEN:  # the state lacks a hidden key, so only the history has its old value
        return scenario.history in ON_THIS_BRANCH and setting.route in FILE_ROUTES
    if setting.new is None and setting.key in words.OWNED_KEYS[scenario.provider]:
        # An automation's key that the author set too, and left no trace of, is the same as the automation's.
        is_lost = scenario.history == "squashed" and setting.route not in OMITTED_ROUTES
        return scenario.history in INCOMPLETE or not (is_lost or setting.route in UNTRACKED_ROUTES)
    return True


def _can_tell_secrets(scenario: Scenario) -> bool:
    """A secret that looks like any word needs a name or a mark."""
    marked = {words.OUTPUT_SECRET} if scenario.roots[-1] in scenario.reviewed else set()
    planted = [(write.key, write.value) for *_, write in scenario.writes()]
    for _, setting in scenario.settings():
        if setting.route == "sensitive":
            marked |= {setting.old, setting.new} if setting.old == setting.new else set()
        else:
            planted += [(setting.key, setting.old), (setting.key, setting.new)]
    return all(key in words.SECRET_KEYS or value in marked for key, value in planted if words.is_plain_secret(value))
