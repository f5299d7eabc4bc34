"""Every check of every case in tests/cases, on Terraform and on OpenTofu."""

from contextlib import contextmanager

import pytest

from tests.live.judge import READINGS, Judge, read_spec
from tests.live.stage import CASES, Stage
from tests.live.tools import BINARIES

SPECS = {file.parent.name: read_spec(file.parent) for file in sorted(CASES.glob("*/case.toml"))}

# The cases that lean on something in which OpenTofu differs. It runs the others in the exhaustive run only.
DIFFER_ON_TOFU = {
    "project-metadata",  # `removed` blocks
    "split-modules",  # imports with for_each, into modules
    "pull-request",  # deferred reads, drift, and the state inside a saved plan
    "renames",  # `moved` blocks
    "provision-date",  # unknown values
    "field-managers",  # a provider's name and settings
}


def steps():
    for case, spec in SPECS.items():
        for binary in BINARIES:
            marks = [pytest.mark.xdist_group(f"{case}-{binary}")]
            if binary == "tofu" and case not in DIFFER_ON_TOFU:
                marks.append(pytest.mark.exhaustive)
            for reading in ("totals", *(name for name in READINGS if name in spec)):
                yield pytest.param(case, binary, reading, id=f"{case}-{binary}-{reading}", marks=marks)
            for trial in spec.get("trial", []):
                yield pytest.param(case, binary, trial, id=f"{case}-{binary}-{trial['name']}", marks=marks)


@contextmanager
def judge_of(case, binary):
    with Stage(CASES / case, binary) as stage:
        yield Judge(stage)


@pytest.mark.live
@pytest.mark.parametrize(("case", "binary", "step"), list(steps()))
def test_case(held, case, binary, step):
    judge = held.get((case, binary), lambda: judge_of(case, binary))
    if isinstance(step, str):
        getattr(judge, step)()
        return
    try:
        judge.trial(step)
    finally:
        if step.get("apply"):
            held.close()  # the drift is in the state now, so any later trial needs a new stage


@pytest.mark.parametrize("case", sorted(SPECS.keys() | DIFFER_ON_TOFU))
def test_no_key_of_a_case_goes_unchecked(case):
    assert SPECS[case].keys() <= {
        *READINGS,
        "about",
        "secrets",
        "trial",
        "roots",
        "kubernetes",
        "terragrunt",
        "servers",
    }
    for trial in SPECS[case].get("trial", []):
        assert trial.keys() <= {"name", "marks", "refused", "remains", "actions", "edits", "verified", "apply"}
