"""python -m tests.simulator: run scenarios, replay one, or see that each guard is missed when it is taken out."""

import argparse
import resource
import sys

import msgspec

from tests.simulator import guards, trial
from tests.simulator.generate import generate
from tests.simulator.runs import LEAST_RECOGNISED, run_seeds, shrunk, summary
from tests.simulator.scenario import Scenario
from tests.simulator.source import Source
from tests.simulator.trial import Result
from tests.simulator.worlds import World, open_world


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.simulator")
    parser.add_argument("--live", action="store_true", help="use real Terraform and Vault")
    parser.add_argument("--seed", type=int, default=1, help="the first scenario's seed")
    parser.add_argument("--count", type=int, default=200, help="how many scenarios to run")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--keep-going", action="store_true", help="list each failure and each missed noise")
    modes.add_argument("--replay", metavar="SCENARIO", help="show the source and all output of a seed or a shrunk case")
    modes.add_argument(
        "--without-guards", action="store_true", help="take out each guard in turn, and expect a failure"
    )
    return parser.parse_args()


def replay(text: str, world: World) -> bool:
    scenario = generate(int(text), world.is_live) if text.isdigit() else msgspec.json.decode(text, type=Scenario)
    applied, current = (Source(scenario, is_edited).files for is_edited in (False, True))
    print(msgspec.json.encode(scenario).decode())
    for name, source in current.items():
        if applied.get(name, source) != source:
            print(f"── {name}, as applied\n{applied[name]}")
        print(f"── {name}\n{source}")
    result = trial.run(scenario, world)
    for output in result.outputs:
        print(f"── {output.command}: exit {output.status}\n{output.stderr}{output.stdout}")
    for failure in result.failures:
        print(failure)
    return not result.failures


def simulate(seeds: range, world: World, keep_going: bool) -> bool:
    total = Result()
    for seed, result in run_seeds(seeds, world, total):
        if keep_going:
            for line in (*result.failures[:1], *result.misses):
                print(f"Seed {seed}: {line}", flush=True)
        elif result.failures:
            print(shrunk(seed, result, world))
            return False
    print(summary(total))
    return not total.failures and total.recognised >= LEAST_RECOGNISED


def without_guards(seeds: range, world: World) -> bool:
    failures = []
    for guard in guards.GUARDS:
        failures.append(guards.first_failure(guard, seeds, world))
        print(f"Without {guard.name}: {failures[-1] or 'NO SCENARIO FAILS.'}", flush=True)
    return all(failures)


def main() -> int:
    arguments = parse_arguments()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    with open_world(arguments.live) as world:
        if arguments.replay:
            return 0 if replay(arguments.replay, world) else 1
        passed = (
            without_guards(seeds, world) if arguments.without_guards else simulate(seeds, world, arguments.keep_going)
        )
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(f"{sum(usage.ru_utime + usage.ru_stime for usage in usages):7,.0f} seconds of CPU")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
