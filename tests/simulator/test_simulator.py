"""Short seeded runs. `make simulate` is the long one."""

import pkgutil

import pytest

from tests.simulator import guards
from tests.simulator.generate import generate
from tests.simulator.history import HISTORIES
from tests.simulator.runs import run_seeds, shrunk, summary
from tests.simulator.scenario import LAYOUTS, ROUTES, Block, Scenario, Setting
from tests.simulator.shrink import shrink
from tests.simulator.trial import Result
from tests.simulator.worlds import open_world

OFFLINE = range(1, 101)
LIVE = [16, 18, 20]
"""Seeds with an edit, drift and a patch."""


def run(seeds, is_live):
    total = Result()
    with open_world(is_live) as world:
        for seed, result in run_seeds(seeds, world, total):
            assert not result.failures, shrunk(seed, result, world)
    return total


def test_no_offline_scenario_breaks_a_rule():
    total = run(OFFLINE, is_live=False)
    # So few scenarios may fall a little short of the long run's share.
    assert total.recognised >= 0.9, summary(total)
    for name in ("edits", "verified patches", "right patches", "patches that lose an edit", "scenarios with secrets"):
        assert total.counts[name], name


@pytest.mark.live
def test_no_live_scenario_breaks_a_rule():
    total = run(LIVE, is_live=True)
    assert total.counts["edits"]
    assert total.counts["verified patches"]


def test_the_short_run_has_every_route_history_and_layout():
    scenarios = [generate(seed) for seed in OFFLINE]
    edits = [setting for scenario in scenarios for _, setting in scenario.settings() if setting.old != setting.new]
    assert {setting.route for setting in edits} == set(ROUTES)
    assert {scenario.history for scenario in scenarios} == set(HISTORIES)
    assert {scenario.layout for scenario in scenarios} == set(LAYOUTS)


def test_a_failure_shrinks_to_what_it_needs():
    def removes_a_key_from_yaml(scenario):
        settings = (setting for block in scenario.blocks for setting in block.settings)
        return any(setting.route == "yaml" and setting.old and setting.new is None for setting in settings)

    large = next(filter(removes_a_key_from_yaml, map(generate, OFFLINE)))
    small = shrink(large, removes_a_key_from_yaml)
    [block] = small.blocks
    [setting] = block.settings
    assert small != large
    assert small == Scenario(
        large.provider, (Block(block.name, block.type, (Setting(setting.key, setting.old, None, "yaml"),)),)
    )


@pytest.mark.parametrize("guard", guards.GUARDS, ids=lambda guard: guard.name)
def test_each_guard_is_still_there_to_take_out(guard):
    assert pkgutil.resolve_name(guard.target)


def test_the_simulator_fails_without_a_guard():
    with open_world(is_live=False) as world:
        assert guards.first_failure(guards.GUARDS[0], OFFLINE, world)
