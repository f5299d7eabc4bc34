"""Ways for a real change to slip past someone who reads the tree."""

from tests.app.driving import SMALL, app_for, driven, example, using
from tests.builders import plan, project, resource
from tests.overview.test_overview import sg_rule
from tfsift_tui.app.views.text import wrapped

BLOCK = 'resource "{}" "a" {{\n  count = 50\n}}\n'


def instances(tmp_path, kind, pairs, files=None):
    rows = (resource(f"{kind}.a[{n}]", *pair) for n, pair in enumerate(pairs))
    return app_for(*project(tmp_path, plan(*rows), {"main.tf": BLOCK.format(kind)} | (files or {})))


@driven
async def test_the_odd_one_out_of_a_group_has_a_line_of_its_own(tmp_path):
    pairs = (({"size": 1}, {"size": 9 if n == 30 else 2}) for n in range(50))
    async with using(instances(tmp_path, "example_thing", pairs)) as user:
        assert "size ×49 1 → 2" in user.words
        assert "example_thing.a[30] size 1 → 9" in user.words


@driven
async def test_a_group_says_that_its_values_differ(tmp_path):
    async with using(instances(tmp_path, "example_thing", (({"size": 0}, {"size": n + 1}) for n in range(50)))) as user:
        assert user.cursor.endswith("size ×50 values differ")
        assert "Each has values of its own" in user.pane


@driven
async def test_a_folded_group_shows_the_danger_of_any_of_its_rows(tmp_path):
    pairs = ((None, sg_rule("ingress", "0.0.0.0/0" if n == 30 else "10.0.0.0/8")) for n in range(50))
    async with using(instances(tmp_path, "aws_security_group_rule", pairs)) as user:
        assert user.cursor == "▌ ▸ + aws_security_group_rule.a ×50 ! danger"
        assert "Opens port 22 to the world" in user.pane


@driven
async def test_one_key_visits_every_danger(tmp_path):
    async with using(app_for(*example(tmp_path)), SMALL) as user:
        dangers, visited = user.app.state.overview.dangers, set()
        for _ in dangers:
            await user.press("!")
            visited.add(user.app.main_screen.plan_tree.node.first_row)
        assert visited == dangers.keys()
        assert any(row.action == "drift" for row in visited)


@driven
async def test_a_tag_that_falls_back_on_a_default_is_not_shown_as_removed(tmp_path):
    old, new = {"tags": {"Owner": "x"}, "tags_all": {"Owner": "x"}}, {"tags": {}, "tags_all": {"Owner": "y"}}
    async with using(instances(tmp_path, "aws_vpc", [(old, new)])) as user:
        assert '"x" → "y"' in user.cursor


@driven
async def test_a_long_address_keeps_its_key(tmp_path):
    address = 'module.platform.module.regional_services.module.service["emails"].aws_cloudwatch_metric_alarm.backlog'
    async with using(app_for(*project(tmp_path, plan(resource(address, None, {"name": "n"})))), SMALL) as user:
        assert '.service["emails"].aws_cloudwatch_metric_alarm.backlog' in user.cursor


def test_an_address_wraps_between_its_steps():
    lines = wrapped([("module.platform.aws_sqs_queue.work", "")], 20, 0)
    assert ["".join(text for text, _ in spans) for spans in lines] == ["module.platform", ".aws_sqs_queue.work"]
