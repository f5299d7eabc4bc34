"""The manual's links lead somewhere, its guides have one form, and its reference leaves nothing out."""

import argparse
import json
import re

import pytest

from tests.manual.pages import PAGES, TOP, walks
from tfsift import Remedy
from tfsift.session import REMEDIES
from tfsift_tui.arguments import COMMANDS, build_parser

README = (TOP / "README.md").read_text()
GUIDES = re.findall(r"\]\((docs/.*?)\)", README[README.index("| Guide |") : README.index("| Reference |")])


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def headings(page):
    return re.findall(r"^#+ (.*)", prose(page), re.M)


def quoted(name):
    """Every word that a page has in backticks."""
    return {word for text in re.findall(r"`(.*?)`", prose(TOP / name)) for word in re.findall(r"[\w*-]+", text)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            assert anchor in {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings(target)}


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_starts_with_an_example_and_ends_with_its_limits(name):
    page = TOP / name
    assert walks(page)[0].steps[0].start < page.read_text().index("\n## ")
    assert headings(page)[-1] == "Limits"


def test_every_command_and_flag_is_listed():
    [commands] = (one for one in build_parser()._actions if isinstance(one, argparse._SubParsersAction))
    flags = {flag for sub in commands.choices.values() for one in sub._actions for flag in one.option_strings}
    assert {*COMMANDS, *flags} - quoted("docs/commands.md") == {"-h"}


def test_every_remedy_is_listed():
    assert {remedy.name for remedy in Remedy} <= quoted("docs/library.md")
    for entry in REMEDIES.values():
        assert f"| `{entry.key}` | {entry.label} |" in (TOP / "docs/review.md").read_text()


def test_every_key_of_the_json_report_is_listed():
    report = json.loads((TOP / "snapshots/reports/demo.json").read_text())
    assert {*report, *report["changes"][0]} <= quoted("docs/formats.md")


def test_the_guide_for_teams_quotes_the_file_that_its_examples_use():
    quoted_entries = re.findall(r"```toml\n(.*?)```", (TOP / "docs/team.md").read_text(), re.S)
    assert "\n".join(quoted_entries) == (TOP / "docs/examples/team/config/.tfsift.toml").read_text()
