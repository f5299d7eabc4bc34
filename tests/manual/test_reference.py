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


def options():
    [commands] = (one for one in build_parser()._actions if isinstance(one, argparse._SubParsersAction))
    return [option for sub in commands.choices.values() for option in sub._actions if option.option_strings]


@pytest.mark.parametrize("page", [*PAGES, TOP / "CHANGELOG.md"], ids=lambda page: page.stem)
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


def test_every_command_is_listed_and_every_flag_has_help():
    assert set(COMMANDS) <= quoted("docs/commands.md")
    assert [option.option_strings for option in options() if not option.help] == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "testing"], ids=lambda page: page.stem)
def test_every_flag_that_a_page_names_exists(page):
    flags = {flag for option in options() for flag in option.option_strings}
    assert set(re.findall(r"`(--[a-z][a-z-]*)", prose(page))) <= flags


def test_every_remedy_is_listed():
    assert {remedy.name for remedy in Remedy} <= quoted("docs/library.md")
    for entry in REMEDIES.values():
        assert f"| `{entry.key}` [{entry.label.lower()}]" in (TOP / "docs/start.md").read_text()


def test_every_key_of_the_json_report_is_listed():
    report = json.loads((TOP / "snapshots/reports/demo.json").read_text())
    assert {*report, *report["changes"][0]} <= quoted("docs/library.md")


def test_the_guide_for_teams_quotes_the_file_that_its_examples_use():
    quoted_entries = re.findall(r"```toml\n(.*?)```", (TOP / "docs/team.md").read_text(), re.S)
    assert "\n".join(quoted_entries) == (TOP / "docs/examples/team/config/.tfsift.toml").read_text()
