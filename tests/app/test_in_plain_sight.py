"""Ways for a real change to slip past someone who reads the tree."""

import pytest

from tests.app.driving import SMALL, app_for, driven, example, tagged, using
from tests.builders import plan, project, resource
from tests.overview.test_overview import sg_rule
from tfsift_tui.app.views.text import wrapped

BLOCK = 'resource "{}" "a" {{\n  count = 50\n}}\n'


def instances(tmp_path, kind, pairs, files=None):
    rows = (resource(f"{kind}.a[{n}]", *pair) for n, pair in enumerate(pairs))
    return app_for(*project(tmp_path, plan(*rows), {"main.tf": BLOCK.format(kind)} | (files or {})))


@driven
async def test_the_odd_one_out_of_a_group_is_in_its_pane(tmp_path):
    pairs = (({"size": 1}, {"size": 9 if n == 30 else 2}) for n in range(50))
    async with using(instances(tmp_path, "example_thing", pairs)) as user:
        assert "1 → 2" not in user.cursor
        assert "where * is 30 ~ size = 1 → 9" in user.pane


@pytest.mark.parametrize(("edits", "shown"), [(9, 9), (30, 10)])
@driven
async def test_a_small_screen_shows_every_danger_and_then_as_many_edits_as_fit(tmp_path, edits, shown):
    document, source = tagged(2, [f"Key{n}" for n in range(5)], edited=edits)
    closed = {"id": "sg", "ingress": []}
    opened = closed | {"ingress": [{"from_port": 22, "to_port": 22, "protocol": "tcp", "cidr_blocks": ["0.0.0.0/0"]}]}
    drifts = [resource("aws_security_group.a", opened, closed, state=closed)]
    drifts += [resource(f"example_thing.t{n}", {f"a{n}": 2}, {f"a{n}": 1}, state={f"a{n}": 1}) for n in range(9)]
    for key, entries in plan(*drifts).items():
        if key in ("resource_changes", "resource_drift"):
            document[key] += entries
    source += 'resource "aws_security_group" "a" {}\n' + "".join(
        f'resource "example_thing" "t{n}" {{}}\n' for n in range(9)
    )
    async with using(app_for(*project(tmp_path, document, source)), SMALL) as user:
        assert "Port 22 open to the world" in user.words
        assert "more, which apply would undo" in user.words
        assert user.screen.count("0 → 5") >= shown
        await user.press("+")
        assert sum(bool(node.row) for node in user.app.main_screen.plan_tree.outline.lines) == edits + 20


@driven
async def test_a_folded_group_shows_the_danger_of_any_of_its_rows(tmp_path):
    pairs = ((None, sg_rule("ingress", "0.0.0.0/0" if n == 30 else "10.0.0.0/8")) for n in range(50))
    async with using(instances(tmp_path, "aws_security_group_rule", pairs)) as user:
        assert user.cursor.startswith("▌! ▸")
        assert "port 22" in user.cursor
        assert "a[30]: opens port 22 to the world" in user.pane


@driven
async def test_one_key_visits_every_danger(tmp_path):
    async with using(app_for(*example(tmp_path)), SMALL) as user:
        dangers, visited = {group for group in user.app.state.overview.groups if group.dangers}, set()
        for _ in dangers:
            await user.press("!")
            visited.add(user.app.main_screen.plan_tree.node.group)
        assert visited == dangers
        assert any(group.rows[0].action == "drift" for group in visited)


@driven
async def test_a_tag_that_falls_back_on_a_default_is_not_shown_as_removed(tmp_path):
    old, new = {"tags": {"Owner": "x"}, "tags_all": {"Owner": "x"}}, {"tags": {}, "tags_all": {"Owner": "y"}}
    async with using(instances(tmp_path, "aws_vpc", [(old, new)])) as user:
        await user.press("l", "l")
        assert '"x" → "y"' in user.cursor


@driven
async def test_a_long_address_keeps_its_key(tmp_path):
    address = 'module.platform.module.regional_services.module.service["emails"].aws_cloudwatch_metric_alarm.backlog'
    async with using(app_for(*project(tmp_path, plan(resource(address, None, {"name": "n"})))), SMALL) as user:
        await user.press("l", "l")
        assert '.service["emails"].aws_cloudwatch_metric_alarm.backlog' in user.cursor


def test_an_address_wraps_between_its_steps():
    lines = wrapped([("module.platform.aws_sqs_queue.work", "")], 20, 0)
    assert ["".join(text for text, _ in spans) for spans in lines] == ["module.platform", ".aws_sqs_queue.work"]
