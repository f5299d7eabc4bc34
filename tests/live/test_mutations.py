"""One real edit at a time, at or beside live noise: the gate must fail, and `--suggested` must leave the edit."""

import os
from random import Random

import pytest

from tests.live.mutation.noises import NOISES
from tests.live.mutation.places import PLACES
from tests.live.mutation.trial import UNKNOWN, faults, gate, noisy_stage, source, values_at

SEED = os.environ.get("TFSIFT_SEED", "1")
MUTATIONS = {
    f"{noise.name}-{edit.name}-{place}": (noise, edit, place)
    for noise in NOISES
    for edit in noise.edits
    for place in PLACES
}


def sample():
    """One edit in each place, and each in another kind of noise."""
    dice = Random(SEED)
    pairs = zip(dice.sample(NOISES, len(PLACES)), PLACES, strict=True)
    return {f"{noise.name}-{dice.choice(noise.edits).name}-{place}" for noise, place in pairs}


def parameters():
    """Each kind of noise with no edit, and then with each of its edits."""
    sampled = sample()
    for noise in NOISES:
        names = [name for name, (kind, _, _) in MUTATIONS.items() if kind is noise]
        for name in (None, *names):
            marks = [pytest.mark.xdist_group(f"mutation-{noise.name}")]
            if sampled.isdisjoint([name] if name else names):
                marks.append(pytest.mark.exhaustive)
            yield pytest.param(noise, name, id=name or f"{noise.name}-unedited", marks=marks)


@pytest.mark.live
@pytest.mark.parametrize(("noise", "name"), list(parameters()))
def test_noise(held, noise, name):
    stage = held.get(noise.name, lambda: noisy_stage(noise))
    if name is None:
        expect_noise(stage, noise)
        return
    _, edit, place = MUTATIONS[name]
    found = list(faults(stage, noise, edit, place, Random(f"{SEED} {name}")))
    assert not found, "\n".join(found)


def expect_noise(stage, noise):
    """Where tfsift sees no noise no edit can hide, and the other tests would prove nothing."""
    status, rows = gate(stage, stage.plan_file, stage.root)
    doubts = [f"{row['address']} {row['path']}: {row['cause']}" for row in rows if row["verdict"] != "noise"]
    assert {row["address"].rpartition(".")[2] for row in rows if row["verdict"] == "noise"} == set(PLACES), doubts
    assert status == (0 if noise.passes_unedited else 2), doubts
    assert stage.tfsift("patch", stage.plan_file, "--suggested") or not noise.is_patched


def test_there_are_a_hundred_edits_and_each_changes_one_file():
    assert len(MUTATIONS) >= 100
    assert sample() <= MUTATIONS.keys()
    for name, (noise, edit, place) in MUTATIONS.items():
        edited = source(noise, {edit.slot: edit.change(noise.slots[edit.slot], Random(name))}, place)
        assert len(edited.items() - source(noise).items()) == 1, name


@pytest.mark.parametrize(
    ("after", "unknown", "expected"),
    [({"a.b": "new"}, {}, "new"), ({}, {}, None), ({}, {"a.b": True}, UNKNOWN), (None, True, UNKNOWN)],
)
def test_a_planned_value_is_found_by_its_path(after, unknown, expected):
    sides = {"before": {"a.b": "old"}, "after": after, "after_unknown": unknown}
    change = {side: {"metadata": [{"labels": labels}]} for side, labels in sides.items()}
    plan = {"resource_changes": [{"address": "a.b", "change": change}]}
    assert values_at(plan, "a.b", 'metadata[0].labels["a.b"]') == ("old", expected)
