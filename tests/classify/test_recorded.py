"""The verdicts that each case asks for, on the plan that Terraform made of it."""

import tomllib

import pytest

from tests.builders import CASES, case
from tfsift import Project

SPECS = {
    path.parent.name: tomllib.loads(path.with_name("case.toml").read_text())
    for path in sorted(CASES.glob("*/plan.json"))
}


@pytest.mark.parametrize("name", [name for name, spec in SPECS.items() if spec.get("verdicts")])
def test_verdicts(tmp_path, name):
    project, plan_file = case(tmp_path, name)
    found = {(row.address, row.path or ""): row.verdict for row in project.review(plan_file).changes}
    for address, path, allowed in SPECS[name]["verdicts"]:
        assert found[address, path] in allowed.split("|"), (address, path)


@pytest.mark.parametrize("name", SPECS)
def test_without_source_no_resource_is_lost_and_nothing_more_is_noise(tmp_path, name):
    project, plan_file = case(tmp_path, name)
    (tmp_path / "empty").mkdir()
    full, bare = project.review(plan_file).changes, Project(tmp_path / "empty").review(plan_file).changes
    assert {row.address for row in bare} == {row.address for row in full}
    assert {row.key for row in bare if row.verdict == "noise"} <= {row.key for row in full if row.verdict == "noise"}


@pytest.mark.parametrize(("name", "count"), [("cluster-recreate", 1), ("spent-key", 3)])
def test_all_that_follows_from_a_replacement_is_folded(tmp_path, name, count):
    project, plan_file = case(tmp_path, name)
    assert len(project.review(plan_file).changes) == count
