"""Runs many scenarios, and describes how it went."""

from collections.abc import Iterable, Iterator

import msgspec

from tests.simulator import trial
from tests.simulator.generate import generate
from tests.simulator.scenario import Scenario
from tests.simulator.shrink import shrink
from tests.simulator.trial import Result
from tests.simulator.worlds import World

LEAST_RECOGNISED = 0.95


def run_seeds(seeds: Iterable[int], world: World, total: Result) -> Iterator[tuple[int, Result]]:
    """Adds each scenario's result to `total`, and yields it."""
    for seed in seeds:
        result = trial.run(generate(seed, world.is_live), world)
        total.add(result)
        total.counts["scenarios"] += 1
        yield seed, result


def shrunk(seed: int, result: Result, world: World) -> str:
    """Describes the smallest scenario that breaks the same rule."""
    rule = result.failures[0].rule

    def details(scenario: Scenario) -> list[str]:
        return [failure.detail for failure in trial.run(scenario, world).failures if failure.rule is rule]

    smallest = shrink(generate(seed, world.is_live), lambda scenario: bool(details(scenario)))
    detail = next(iter(details(smallest)), f"It does not fail every time. {result.failures[0].detail}")
    live = " --live" if world.is_live else ""
    replay = f"python -m tests.simulator{live} --replay '{msgspec.json.encode(smallest).decode()}'"
    return f'Seed {seed} breaks "{rule}". {detail}\n  {replay}'


def summary(total: Result) -> str:
    lines = [f"{count:7,} {name}" for name, count in sorted(total.counts.items())]
    lines.append(
        f"{total.recognised:7.1%} of the {total.witnessed.total():,} noisy values with a witness are called noise:"
    )
    for witness, count in total.witnessed.most_common():
        lines.append(f"        {count - total.missed[witness]:,} of {count:,} with {witness}")
    return "\n".join(lines)
