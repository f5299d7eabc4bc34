"""Which plan the verifier takes as the unpatched side. A function stands in for Terraform."""

import json
import os
import shutil
import time
from contextlib import closing

import pytest

from tests.builders import foreign_tag, here, plan, resource, review, write_files
from tfsift.plan.model import Plan
from tfsift.workspace.binary import Binary, Cancellation
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.progress import quiet
from tfsift.workspace.verifying import Verifier

SOURCE = 'resource "aws_vpc" "a" {}\nresource "aws_vpc" "b" {}\n'
NOISE = foreign_tag("aws_vpc.a")
EDIT = resource("aws_vpc.b", {"cidr_block": "1"}, {"cidr_block": "2"})
STATE = b'{"resources": []}'


def as_plan(*resources):
    return Plan(json.dumps(plan(*resources)).encode())


def verify(tmp_path, newer_files):
    """Gives the result and the sides that were planned. The patch hides an edit that the reviewed plan lacks."""
    reviewed = review(tmp_path, plan(NOISE), SOURCE)
    root, started = tmp_path / "repo", time.time() + 60
    write_files(root, newer_files)
    for name in newer_files:
        os.utime(root / name, (started + 1, started + 1))
    loaded = LoadedPlan(as_plan(NOISE), None, {"m-/main.tf": SOURCE.encode()}, STATE, STATE, started)
    planned = []

    def plan_copy(copy, *_):
        if b"ignore_changes" in copy.tree.of(root / "main.tf").read_bytes():
            planned.append("patched")
            return LoadedPlan(as_plan(resource("aws_vpc.a", NOISE["change"]["before"])))
        planned.append("unpatched")
        return LoadedPlan(as_plan(NOISE, EDIT))

    patch = reviewed.patch([here("aws_vpc.a", 'tags["Backup"]')])
    binary = Binary(shutil.which("true"), root, Cancellation(), (), {})  # for the copy's `init`
    with closing(Verifier(plan_copy)) as verifier:
        return verifier.verify(reviewed, loaded, patch, binary, "default", quiet), planned


@pytest.mark.parametrize("newer_files", [{}, {"plan.json": json.dumps(plan(NOISE))}])
def test_the_reviewed_plan_is_the_unpatched_side_while_no_input_is_newer(tmp_path, newer_files):
    result, planned = verify(tmp_path, newer_files)
    assert (result.status, planned) == ("verified", ["patched"])


@pytest.mark.parametrize("name", ["terraform.tfvars", "files/policy.json"])
def test_the_unpatched_side_is_planned_again_if_a_file_is_newer_than_the_plan(tmp_path, name):
    result, planned = verify(tmp_path, {name: "\n"})
    assert (result.status, result.summary) == ("failed", "It swallows aws_vpc.b cidr_block.")
    assert planned == ["unpatched", "patched"]
