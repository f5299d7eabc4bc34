import json
import os

import pytest

from tests.builders import foreign_tag, plan, project, resource

SOURCE = (
    'resource "aws_vpc" "a" {}\nresource "aws_vpc" "new" {}\nresource "azurerm_kubernetes_cluster_node_pool" "s" {}\n'
)
EDIT = resource("aws_vpc.a", {"cidr_block": "10.1.0.0/16"}, {"cidr_block": "10.2.0.0/16"})
CREATE = resource("aws_vpc.new", None, {})
POOL = {"auto_scaling_enabled": True, "min_count": 1, "max_count": 9}
SCALED = {
    "address": "azurerm_kubernetes_cluster_node_pool.s",
    "live": POOL | {"node_count": 5},
    "config": POOL | {"node_count": 1},
}


@pytest.fixture
def run(tmp_path):
    """Reviews a plan that was made when the local state had some serial."""

    def review(serial, *resources, lineage="one"):
        opened, plan_file = project(tmp_path, plan(*resources), SOURCE)
        state = opened.root / "terraform.tfstate"
        state.write_text(json.dumps({"serial": serial, "lineage": lineage}))
        os.utime(state, (0, 0))
        row = opened.review(plan_file).changes[0]
        return row.verdict, row.cause

    return review


def test_a_change_that_returns_after_an_apply_is_perpetual_and_stays_so(run):
    assert run(1, EDIT) == run(1, EDIT) == ("real", "edit")
    assert run(2, EDIT) == run(2, EDIT) == ("unsure", "perpetual")


def test_another_edit_another_state_or_a_partial_apply_proves_nothing(run):
    run(1, EDIT, CREATE)
    assert run(2, EDIT, CREATE) == ("real", "edit")
    assert run(3, EDIT, lineage="two") == ("real", "edit")
    assert run(4, resource("aws_vpc.a", {"cidr_block": "10.2.0.0/16"}, {"cidr_block": "x"}), lineage="two") == (
        "real",
        "edit",
    )


def test_noise_that_returns_is_perpetual_noise(run):
    run(1, foreign_tag("aws_vpc.a"))
    assert run(2, foreign_tag("aws_vpc.a")) == ("noise", "perpetual")


def test_drift_stays_drift_once_the_state_has_absorbed_it(run):
    assert run(1, resource(**SCALED, state=SCALED["config"])) == ("noise", "controller")
    assert run(2, resource(**SCALED)) == run(2, resource(**SCALED)) == ("noise", "controller")
    assert run(2, resource(**SCALED | {"config": POOL | {"node_count": 2}})) == ("real", "edit")


def test_a_plan_without_the_row_ends_the_memory(run):
    run(1, resource(**SCALED, state=SCALED["config"]))
    run(2, EDIT)
    assert run(3, resource(**SCALED)) == ("real", "edit")


def test_history_holds_no_address_or_value_and_is_salted(run, tmp_path):
    file = tmp_path / "repo/.tfsift/history-default.json"
    run(1, EDIT)
    first = file.read_text()
    assert not any(word in first for word in ("aws_vpc", "cidr", "10.1", "one"))
    file.unlink()
    run(1, EDIT)
    assert json.loads(file.read_text())["rows"].keys().isdisjoint(json.loads(first)["rows"])
