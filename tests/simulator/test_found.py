"""Shrunk scenarios that once broke a rule. They stay as they are when the generator changes."""

import pytest
from msgspec.structs import replace

from tests.simulator import trial
from tests.simulator.scenario import STAMP, Block, Scenario, Setting, Write
from tests.simulator.truth import is_fair
from tests.simulator.vocabulary import OUTPUT_SECRET
from tests.simulator.worlds import open_world

QUEUE, ENTITY = "aws_sqs_queue", "vault_identity_entity"
STAMPED = Setting(STAMP, "shop", "shop")
ADDED_IN_DEV = Setting("Team", None, "shop", "workspace", only_in=1)

FOUND = {
    "an edited policy that waits for noise, and a history that lacks the edit": Scenario(
        "vault",
        (
            Block("web", ENTITY, writes=(Write("Tier", "shop"),)),
            Block("users", "vault_policy", (Setting(None, "list", "update"),)),
        ),
        history="squashed",
    ),
    "a key removed from an unknown map, which is foreign on another block": Scenario(
        "aws",
        (
            Block("web", QUEUE, (Setting("Team", "shop", None, "workspace"), STAMPED)),
            Block("jobs", QUEUE, writes=(Write("Team", "daily"),)),
        ),
        history="squashed",
        plan="json",
    ),
    "an ignore that reaches an amended edit in another workspace": Scenario(
        "vault",
        (Block("web", ENTITY, (Setting("Squad", None, "shop"),), (Write("Squad", "daily", remedy="ignore-here"),)),),
        layout="workspaces",
        history="amended",
    ),
    "an ignore that reaches an edit in another root, which follows its workspace": Scenario(
        "vault",
        (Block("web", ENTITY, (ADDED_IN_DEV,), (Write("Team", "daily", remedy="ignore-here"),), in_module=True),),
        layout="folders",
        history="squashed",
        plan="json",
    ),
    "ignore_tags for a key that another workspace adds": Scenario(
        "aws",
        (Block("web", QUEUE, (ADDED_IN_DEV,), (Write("Team", "daily", remedy="ignore-globally"),)),),
        layout="workspaces",
    ),
    "a global ignore of a foreign key that another block's author removed": Scenario(
        "aws",
        (
            Block("web", QUEUE, writes=(Write("Team", "daily", remedy="ignore-globally"),)),
            Block("jobs", QUEUE, (Setting("Team", "shop", None, "environment"),)),
        ),
    ),
    "a default tag that was overwritten, and then removed by its author": Scenario(
        "aws",
        (Block("web", QUEUE, writes=(Write("Project", "search"),)),),
        default_tags=(Setting("Project", "shop", None),),
        history="shallow",
        drift="seen",
    ),
    "a default tag that was overwritten, beside a timestamp": Scenario(
        "aws",
        (Block("web", QUEUE, (STAMPED,), (Write("Project", "search"),)),),
        default_tags=(Setting("Project", "shop", "shop"),),
    ),
    "a new default tag that was foreign before, beside a timestamp": Scenario(
        "aws",
        (Block("web", QUEUE, (STAMPED,), (Write("Project", "search"),)),),
        default_tags=(Setting("Project", None, "shop"),),
    ),
    "an error that quotes the sensitive output of another root that fails": Scenario(
        "aws",
        (Block("web", QUEUE, writes=(Write("Comment", OUTPUT_SECRET),)),),
        layout="folders",
        drift="saved",
        plan_fails=True,
    ),
    "an edit by workspace, applied from another branch, under another root's ignore": Scenario(
        "vault",
        (
            Block(
                "web",
                ENTITY,
                (Setting("KubernetesCluster", "true", "Shop", "workspace"),),
                (Write("KubernetesCluster", "daily", remedy="ignore-here"),),
                in_module=True,
            ),
        ),
        layout="folders",
        history="other-branch",
        drift="saved",
        plan="saved",
    ),
    "drift that an earlier plan saw, beside a timestamp": Scenario(
        "vault", (Block("web", ENTITY, (STAMPED,), (Write("Squad", "shop"),)),), drift="seen"
    ),
}


@pytest.mark.parametrize("name", FOUND)
def test_it_holds_now(name):
    assert is_fair(FOUND[name])
    with open_world(is_live=False) as world:
        result = trial.run(replace(FOUND[name], patch="printed"), world)
    assert not result.failures
    assert not result.misses
