"""Every `console` and `screen` block of the manual is what tfsift prints."""

import os

import pytest

from tests.manual.audit_log import audit_log
from tests.manual.examples import lay_out, take, with_programs
from tests.manual.pages import PAGES, fits, rewrite, walks

WORKED = [page for page in PAGES if walks(page)]


@pytest.mark.parametrize("page", WORKED, ids=lambda page: page.stem)
def test_the_page_shows_what_is_printed(page, tmp_path):
    is_updating, printed = os.environ.get("UPDATE_SNAPSHOTS"), []
    for number, walk in enumerate(walks(page)):
        root = tmp_path / str(number) / "config"
        root.mkdir(parents=True)
        if walk.example != "demo":
            lay_out(walk.example, root)
        env = with_programs(walk.example, tmp_path / "bin", dict(os.environ))
        with audit_log(walk, env) as env:
            printed += take(walk.steps, root, env, patience=20 if is_updating else 60)
    if is_updating:
        rewrite(page, printed)
        return
    for step, output in printed:
        assert step.fits(output), f"{step.command or step.screen} gives:\n{output}"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("a b\n…\n", True), ("…\nd\n", True), ("a…\nc\nd\n", True), ("a…d\n", False), ("a b\nd\n", False), ("", False)],
)
def test_only_an_ellipsis_leaves_something_out(shown, expected):
    assert fits(shown, "a b\nc\nd\n") == expected
