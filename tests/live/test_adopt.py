"""Values that drifted behind many kinds of expression. Each is adopted alone, and a real plan judges the edit."""

import json
from pathlib import Path

import pytest

from tests.live.stage import Stage
from tfsift import Mark, Project, Refusal, Remedy

GROUP, DAYS = "aws_cloudwatch_log_group", "retention_in_days"
_NAMES = "literal absent own shared default weeks tfvars_json lookup try coalesce conditional yaml json"
ADOPTED = [
    *((f"{GROUP}.{name}", DAYS) for name in (*_NAMES.split(), 'typed["set"]', 'typed["unset"]', 'looped["b"]')),
    *((f"module.{call}.{GROUP}.this", DAYS) for call in ('app["api"].module.main', "jobs")),
    *((f"{GROUP}.tagged", f'tags["{key}"]') for key in ("Size", "Team", "Old")),
    (f"{GROUP}.common", 'tags["Note"]'),
    (f'{GROUP}.typed["another"]', 'tags["Owner"]'),
    (f"module.jobs.{GROUP}.this", 'tags["Owner"]'),
    *((f"aws_security_group.{name}", "ingress") for name in ("added", "widened", "removed", "dynamic")),
    *((f"aws_iam_policy.{name}", "policy") for name in ("encoded", "heredoc", "template")),
    (f"{GROUP}.counted[1]", DAYS),
    (f'module.app["web"].module.audit.{GROUP}.this', DAYS),
    *((f"aws_sns_topic.{name}", "kms_master_key_id") for name in ("other_key", 'own_key["b"]', "foreign_key")),
    ('aws_sns_topic.own_key["b"]', "display_name"),
    *((f"aws_cloudwatch_metric_alarm.{name}", "alarm_actions") for name in ('added["a"]', 'gone["a"]', "swapped")),
    ("aws_sns_topic.unknown_part", "display_name"),
    *((f"{GROUP}.{name}", 'tags["Team"]') for name in ("untagged", 'merged["a"]')),
    (f'{GROUP}.extended["a"]', 'tags["Owner"]'),
]
REFUSED = {("aws_ssm_parameter.secret", "value"): "secret"}

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("adoption")]


@pytest.fixture
def stage(held):
    return held.get("adoption", lambda: Stage(Path(__file__).parent / "adoption"))


def differences(plan):
    """The planned value of each argument or tag that differs, read without tfsift."""
    found = {}
    for resource in plan["resource_changes"]:
        before, after = (
            {name: value for name, value in side.items() if name not in ("tags", "tags_all")}
            | {f'tags["{key}"]': value for key, value in (side.get("tags") or {}).items()}
            for side in (resource["change"]["before"] or {}, resource["change"]["after"] or {})
        )
        names = (name for name in before | after if before.get(name) != after.get(name))
        found |= {(resource["address"], name): after.get(name) for name in names}
    return found


def expect_only_these_to_end(stage, rows):
    before = differences(json.loads(stage.plan_file.read_text()))
    assert before.keys() >= set(rows)
    patch = Project(stage.root).review(stage.plan_file).patch(Mark(Remedy.ADOPT, *row) for row in rows)
    try:
        for file in patch.files:
            print(patch.preview(file))
            file.path.write_bytes(file.new)
        assert differences(stage.plan()) == {row: value for row, value in before.items() if row not in rows}
        assert not stage.unformatted()
    finally:
        for file in patch.files:
            file.path.write_bytes(file.old)


def test_all_are_adopted_in_one_patch(stage):
    expect_only_these_to_end(stage, ADOPTED)


@pytest.mark.parametrize(("row", "reason"), REFUSED.items())
def test_refused(stage, row, reason):
    answer = Project(stage.root).review(stage.plan_file).offer(Mark(Remedy.ADOPT, *row))
    assert isinstance(answer, Refusal)
    assert reason in answer.reason


@pytest.mark.exhaustive
@pytest.mark.parametrize("row", ADOPTED, ids=" ".join)
def test_one_ends_its_row_and_changes_no_other(stage, row):
    expect_only_these_to_end(stage, [row])
