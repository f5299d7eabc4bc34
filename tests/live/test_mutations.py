"""One real edit at a time, at or beside live noise: the gate must fail, and `--suggested` must leave the edit."""

import os
from random import Random

import pytest

from tests.live.mutation.noises import NOISES
from tests.live.mutation.places import PLACES
from tests.live.mutation.trial import UNKNOWN, faults, noisy_stage, source, values_at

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
    sampled = sample()
    for name, (noise, _, _) in MUTATIONS.items():
        marks = [pytest.mark.xdist_group(f"mutation-{noise.name}")]
        yield pytest.param(name, marks=marks if name in sampled else [*marks, pytest.mark.exhaustive])


@pytest.mark.live
@pytest.mark.parametrize("name", list(parameters()))
def test_an_edit_among_noise(held, name):
    noise, edit, place = MUTATIONS[name]
    stage = held.get(noise.name, lambda: noisy_stage(noise))
    found = list(faults(stage, noise, edit, place, Random(f"{SEED} {name}")))
    assert not found, "\n".join(found)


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
