import pytest

from tests.app.driving import app_for, driven, example, using
from tests.builders import foreign_tag, plan, project, resource
from tfsift_tui.app.application import CrashError

SECRET = "hunter2-correct-horse"
HOSTILE = "[b]x[/y][@click=app.quit]:smile:\x1b[31m\x9b\u202e\x07"
SHOWN = "[b]x[/y][@click=app.quit]:smile:\\u001b[31m"


async def tour(user):
    """Every screen and dialog, on every line of the tree."""
    seen = []
    await user.press("+")
    for _ in user.app.main_screen.plan_tree.outline.lines:
        for keys in ([], ["i"], ["*"], ["c"], ["y"]):
            await user.press(*keys)
            seen += [user.screen, user.app.clipboard]
            if user.app.screen is not user.app.main_screen:
                await user.press("y" if keys == ["i"] else "escape")
        await user.press("j")
    for keys in (["p"], ["w"], ["escape", "escape", "m"]):
        await user.press(*keys)
        seen.append(user.screen)
    return "".join(seen)


@driven
async def test_hostile_text_is_shown_and_not_obeyed(tmp_path):
    document = plan(
        foreign_tag("aws_vpc.main", HOSTILE),
        resource(f'aws_sqs_queue.q["{HOSTILE}"]', {"name": HOSTILE}, {"name": "b"}),
        terraform_version=HOSTILE,
    )
    source = f'resource "aws_vpc" "main" {{\n  # {HOSTILE}\n}}\n\nresource "aws_sqs_queue" "q" {{}}\n'
    async with using(app_for(*project(tmp_path, document, source))) as user:
        seen = await tour(user)
    assert SHOWN in seen
    assert seen.replace("\n", "").isprintable()


@driven
async def test_a_secret_and_its_copies_never_reach_the_screen(tmp_path):
    live, config = {"value": SECRET, "description": f"was {SECRET}"}, {"value": "another-secret", "description": "x"}
    document = plan(
        resource(f'aws_ssm_parameter.p["{SECRET}"]', live, config, sensitive={"value": True}),
        foreign_tag("aws_vpc.main", f"key/{SECRET}"),
    )
    source = f'resource "aws_ssm_parameter" "p" {{\n  name = "{SECRET}"\n}}\n\nresource "aws_vpc" "main" {{}}\n'
    async with using(app_for(*project(tmp_path, document, source))) as user:
        seen = await tour(user)
        await user.press("/", *SECRET[:7], "enter")
        assert "(0 of" in user.words
    assert "(sensitive)" in seen
    assert not any(part in seen for part in ("hunter2", "horse", "another-secret"))


@driven
async def test_a_crash_prints_no_values(tmp_path, monkeypatch, capsys):
    def broken(*_):
        local = SECRET
        raise KeyError(local)

    monkeypatch.setattr("tfsift.session.session.batch_for_group", broken)
    app = app_for(*example(tmp_path))
    with pytest.raises(CrashError):
        async with using(app) as user:
            await user.press("i")
    printed = "".join(capsys.readouterr())
    assert "KeyError" in printed
    assert "hunter2" not in printed
    assert app.return_code == 1
