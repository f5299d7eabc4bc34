import datetime
import json
import re
import shutil
import subprocess
from importlib.resources import files

import jsonschema
import pytest
from markdown_it import MarkdownIt

from tests.builders import CASES, foreign_tag, plan, project, resource, review, write_files
from tfsift import Mark, Refusal, Remedy

SOURCE = 'resource "aws_vpc" "a" {\n}\nresource "aws_acm_certificate" "c" {\n}\n'
NOISE = foreign_tag("aws_vpc.a")
DRIFT = {"address": "aws_vpc.a", "live": {"size": 2}, "config": {"size": 1}, "state": {"size": 1}}
NAMES = "subject_alternative_names"
REORDERED = resource("aws_acm_certificate.c", {NAMES: ["b", "a"]}, {NAMES: ["a", "b"]}, replace=[[NAMES]])
SCHEMA = json.loads((files("tfsift_tui.reports") / "report.schema.json").read_text())


@pytest.mark.parametrize(("format", "ending"), [("text", "txt"), ("json", "json"), ("markdown", "md")])
def test_the_demo_in_each_format(tfsift, tmp_path, golden, monkeypatch, format, ending):
    root = shutil.copytree(str(files("tfsift_tui") / "demo/example"), tmp_path / "demo")
    monkeypatch.chdir(root)
    status, out, _ = tfsift("check", "plan.json", "--format", format)
    assert status == 2
    golden(f"reports/demo.{ending}", out)


@pytest.mark.parametrize("plan_file", sorted(CASES.glob("*/plan.json")), ids=lambda path: path.parent.name)
def test_json_follows_the_published_schema(tfsift, plan_file):
    report = json.loads(tfsift("check", plan_file, "--format", "json").out)
    jsonschema.validate(report, SCHEMA)
    assert report["changes"][0].keys() == SCHEMA["$defs"]["change"]["properties"].keys()


@pytest.mark.parametrize(
    ("document", "plain", "allowing_noise"),
    [
        (plan(), 0, 0),
        (plan(NOISE), 2, 0),
        (plan(resource(**DRIFT)), 2, 2),
        (plan(REORDERED), 2, 2),
        (plan(errored=True), 2, 2),
    ],
)
def test_exit_codes(tfsift, tmp_path, document, plain, allowing_noise):
    _, plan_file = project(tmp_path, document)
    assert (tfsift("check", plan_file).status, tfsift("check", plan_file, "--allow-noise").status) == (
        plain,
        allowing_noise,
    )


@pytest.mark.parametrize(
    ("later", "days", "status"),
    [
        (resource(**DRIFT), 0, 0),
        (resource(**DRIFT | {"live": {"size": 9}}), None, 2),
        (resource(**DRIFT), -1, 2),
        (resource(**DRIFT, replace=[["size"]]), None, 2),
        (resource("aws_vpc.a", {"size": 2}, None), None, 2),
        (resource(**DRIFT | {"config": {"size": 3}}), None, 2),
        (resource(**DRIFT | {"address": "aws_vpc.a[0]"}), None, 2),
    ],
)
def test_an_acceptance_covers_that_change_alone(tfsift, tmp_path, later, days, status):
    opened, plan_file = project(tmp_path, plan(resource(**DRIFT)), SOURCE)
    first = opened.review(plan_file)
    expires = None if days is None else datetime.date.today() + datetime.timedelta(days)
    opened.write(first, first.patch([Mark(Remedy.ACCEPT, "aws_vpc.a", "size", reason='Ticket "7"', expires=expires)]))
    plan_file.write_text(json.dumps(plan(later)))
    result = tfsift("check", plan_file, "-C", opened.root)
    assert result.status == status
    assert ('Accepted: Ticket "7"' in result.out, "expired" in result.out) == (status == 0, days == -1)


def test_a_real_change_cannot_be_accepted_even_by_hand(tfsift, tmp_path):
    reviewed = review(tmp_path, plan(resource("aws_vpc.a", {"size": 1}, {"size": 2})), SOURCE)
    assert isinstance(reviewed.offer(Mark(Remedy.ACCEPT, "aws_vpc.a", "size")), Refusal)
    write_files(
        tmp_path / "repo",
        {".tfsift.toml": '[[accept]]\naddress = "aws_vpc.a"\npath = "size"\ncause = "edit"\nreason = ""'},
    )
    assert tfsift("check", tmp_path / "plan.json", "-C", tmp_path / "repo").status == 2


HOSTILE = "[bold]:smile: \x1b[31m\u202e\n```\n</details><img src=x> @team **b** [l](http://x) `"


def hostile_plan():
    address = "aws_vpc.a[" + json.dumps(HOSTILE) + "]"
    moved = resource("aws_vpc.b", {}, previous_address=address)
    return plan(moved, foreign_tag(address, HOSTILE), resource("aws_vpc.c", {"x": HOSTILE}, {"x": "\n" + HOSTILE}))


def test_text_shows_control_characters_and_markup(tfsift, tmp_path):
    out = tfsift("check", project(tmp_path, hostile_plan())[1]).out
    assert "[bold]:smile: \\u001b[31m\\u202e" in out
    assert not re.search("[\x1b\u202e]", out)


def test_markdown_keeps_plan_text_inside_code(tfsift, tmp_path):
    out = tfsift("check", project(tmp_path, hostile_plan())[1], "--format", "markdown").out
    html = re.sub(r"<code.*?</code>", "", MarkdownIt().render(out), flags=re.S)
    assert "@team" in out
    assert not re.search(r"@team|<img|<a |:smile:|<strong>b<", html)
    assert html.count("</details>") == html.count("<details>") == 4


def test_markdown_is_cut_to_fit_with_danger_kept(tfsift, tmp_path):
    edits = [resource(f"aws_vpc.v{n}", {"x": "a" * 80}, {"x": f"{n:b>80}"}) for n in range(600)]
    out = tfsift(
        "check", project(tmp_path, plan(*edits, resource("aws_vpc.last", {"x": 1}, None)))[1], "--format", "markdown"
    ).out
    assert len(out) < 65_536
    assert out.index("aws_vpc.last") < out.index("aws_vpc.v0")
    assert int(re.search(r"Cut to fit a comment: (\d+) changes", out)[1]) == 600 - out.count("[real: edit]")


def test_colour_follows_the_terminal_and_no_color(tfsift, tmp_path, monkeypatch):
    plan_file = project(tmp_path, plan(NOISE))[1]
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in tfsift("check", plan_file).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in tfsift("check", plan_file).out


def test_bash_completes_commands_and_flags(tfsift):
    script = tfsift("completion", "bash").out
    ask = "COMP_WORDS=(tfsift patch --ve); COMP_CWORD=2; _shtab_tfsift; echo ${COMPREPLY[@]}"
    done = subprocess.run(["bash", "-c", f"{script}\n{ask}"], capture_output=True, text=True, check=True)
    assert sorted(done.stdout.split()) == ["--vendor", "--verify"]


def test_markdown_fits_whatever_is_long(tfsift, tmp_path):
    vast = resource("example_thing.vast", None, {"script": "".join(f"echo é {n}\n" for n in range(20_000))})
    gone = [resource(f"example_disk.g{n}", {"name": f"name-{n}-" * 9}, None) for n in range(300)]
    out = tfsift("check", project(tmp_path, plan(*gone, vast))[1], "--format", "markdown").out
    assert len(out.encode()) < 65_536
    assert re.search(r"and \d+ more, cut to fit", out)
    assert "Cut to fit a comment" in out.splitlines()[2]
