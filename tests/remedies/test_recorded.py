"""The patch for every trial of every recorded case. The live tests show that these patches converge."""

import subprocess
import tomllib

import pytest

from tests.builders import CASES, case, review, split
from tests.remedies import unmocked
from tfsift_tui.cli import main

TRIALS = [
    pytest.param(file.parent.name, trial, id=f"{file.parent.name}/{trial['name']}")
    for file in sorted(CASES.glob("*/plan.json"))
    for trial in tomllib.loads(file.with_name("case.toml").read_text())["trial"]
]


def in_reverse(words):
    starts = [index for index, word in enumerate(words) if word.startswith("--")]
    return [
        word
        for start, end in reversed(list(zip(starts, [*starts[1:], None], strict=True)))
        for word in words[start:end]
    ]


@pytest.mark.parametrize(("name", "trial"), TRIALS)
def test_trial(tmp_path, golden, name, trial):
    opened, plan_file = case(tmp_path, name)
    output = tmp_path / "out.patch"

    def patch(words):
        return main(["patch", str(plan_file), "-C", str(opened.root), "-o", str(output), *words])

    if "refused" in trial:
        assert (patch(trial["marks"]), output.exists()) == (1, False)
        return
    assert patch(trial["marks"]) == 0
    first = output.read_bytes()
    golden(f"patches/{name}-{trial['name']}.patch", first)
    assert (patch(in_reverse(trial["marks"])), output.read_bytes()) == (0, first)
    subprocess.run(["git", "apply", "--whitespace=nowarn", output], cwd=opened.root, check=True)
    assert (patch(trial["marks"]), output.read_bytes()) == (0, b"")


def test_recipes_with_no_mock(tmp_path, golden):
    golden(
        "patches/unmocked-splits.patch", review(tmp_path, unmocked.PLAN, unmocked.SOURCE).patch(unmocked.MARKS).diff()
    )


def test_a_split_is_the_same_from_either_call_of_its_module(tmp_path):
    opened, plan_file = case(tmp_path, "split-modules")
    reviewed, table = opened.review(plan_file), split("module.west.aws_route_table.this", "route")
    east, west = (reviewed.patch([table, split(f"module.{call}.aws_vpc.this", "tags")]) for call in ("east", "west"))
    assert east.diff() == west.diff()
