"""Takes one of tfsift's guards out at a time, to show that the simulator would notice."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from unittest import mock

from tests.simulator.runs import run_seeds
from tests.simulator.trial import Result, Rule
from tests.simulator.worlds import World
from tfsift.classify import witnesses
from tfsift.secrets.names import NameKind


class Guard(NamedTuple):
    name: str
    target: str
    without: Any
    """What stands in for the target."""
    rule: Rule
    """The rule that must then break."""


def _returning(value: Any) -> Any:
    return lambda *_, **__: value


def _absence_from_history(rule_input: Any, key: witnesses.ExtraKey) -> Any:
    return witnesses._added_outside(key) if rule_input.untouched else None


GUARDS = (
    Guard(
        "the need for a witness",
        "tfsift.classify.witnesses.WITNESSES",
        (*witnesses.WITNESSES, _absence_from_history),
        Rule.NOT_NOISE,
    ),
    Guard(
        "the search for a key in every ref and file",
        "tfsift.evidence.key_search.KeySearch.anywhere",
        _returning(None),
        Rule.NOT_NOISE,
    ),
    Guard(
        "the guard on keys that a policy names",
        "tfsift.classify.access_keys.AccessKeys.named_by",
        _returning(None),
        Rule.NOT_NOISE,
    ),
    Guard(
        "the proof's search for lost changes",
        "tfsift.review.verification._is_lost",
        _returning(False),
        Rule.NOT_LOST,
    ),
    Guard(
        "the proof of other roots",
        "tfsift.roots.file_users.FileUsers.of",
        _returning([]),
        Rule.NOT_LOST,
    ),
    Guard(
        "a refresh for a patch of a provider's settings",
        "tfsift.workspace.verifying.HideKey",
        type(None),
        Rule.PROVED,
    ),
    Guard("masking by name", "tfsift.secrets.names._guess", _returning(NameKind.PLAIN), Rule.MASKED),
)


def first_failure(guard: Guard, seeds: Iterable[int], world: World) -> str | None:
    """Names the first scenario that breaks the guard's rule without it, and that passes with it."""
    for seed in seeds:
        with mock.patch(guard.target, guard.without):
            [(_, result)] = run_seeds([seed], world, Result())
        failure = next((failure for failure in result.failures if failure.rule is guard.rule), None)
        if failure and not next(run_seeds([seed], world, Result()))[1].failures:
            return f"Seed {seed}: {failure}"
    return None
