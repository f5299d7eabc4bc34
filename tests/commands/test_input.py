"""Input as people save it, and the usual mistakes."""

import json
import subprocess
import sys

import pytest

from tests.builders import CASES, case, foreign_tag, plan, project, resource, write_files
from tfsift.plan.reading import LARGEST_PLAN

PLAN = (CASES / "foreign-tags/plan.json").read_text()
ONE_LINE = json.dumps(json.loads(PLAN))
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
SAVED = {
    **{encoding: PLAN.encode(encoding) for encoding in ENCODINGS},
    "crlf": PLAN.replace("\n", "\r\n").encode(),
    "wrapper": f'[command]/bin/terraform show -json\n{ONE_LINE}\n::debug::exit code {{"n": 0}}\n'.encode(),
    "timestamp": f"12:00:00 \x1b[1mshow\x1b[0m\r\n12:00:01 {ONE_LINE}\r\n12:00:02 done".encode("utf-16"),
    "indented": f'{{"level": "info"}}\n{PLAN}done\n'.encode(),
    "echoed": f"{ONE_LINE}\n::debug::stdout: {ONE_LINE}\n".encode(),
    "after events": f'{{"@level":"info","type":"version"}}\n{ONE_LINE}\n'.encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_plan_gives_the_same_result_however_it_was_saved(tfsift, tmp_path, form):
    opened, clean = case(tmp_path / "mes données", "foreign-tags")
    (saved := tmp_path / "le plan é.json").write_bytes(SAVED[form])
    expected = tfsift("check", clean, "-C", opened.root, "--format", "json")
    assert expected.status == 2
    assert tfsift("-C", opened.root, "check", saved, "--format", "json") == expected


def test_a_plan_can_be_piped_and_the_commands_load_no_textual(tmp_path):
    code = "import sys; from tfsift_tui.cli import main; main(sys.argv[1:]); assert 'textual' not in sys.modules"
    root = case(tmp_path, "foreign-tags")[0].root
    for words, expected in ((["check", "-"], "BackupPlan"), (["patch", "-", "--suggested"], "ignore_tags")):
        done = subprocess.run(
            [sys.executable, "-c", code, *words], input=PLAN, cwd=root, capture_output=True, text=True, check=True
        )
        assert expected in done.stdout


MISTAKES = {
    "": "is empty",
    PLAN[:5000]: "cut short",
    "Terraform will perform the following actions:\n  ~ x\n": "text of a plan",
    '{"@level":"info","type":"version"}\n{"@level":"info"}\n': "event stream",
    '{"version": 4, "terraform_version": "1.9.0", "lineage": "x", "resources": []}': "is a state",
    '{"format_version": "1.0", "values": {"root_module": {}}}': "is a state",
    ONE_LINE + "\n" + json.dumps(plan(foreign_tag("aws_vpc.x"))): "holds 2 plans",
    '{"format_version": "2.0", "resource_changes": []}': "format '2.0'",
    '{"name": "package"}': "not a plan",
    '{"format_version": "1.2", "resource_changes": 7}': "not a plan",
    json.dumps(plan(resource("aws_vpc.a", 7, {}))): "not as Terraform",
    '{"format_version": "1.2", "planned_values": ' + "[" * 100_000: "nests deeper",
    'resource "a" "b" {}': "not a plan",
}


@pytest.mark.parametrize(("text", "cause"), MISTAKES.items(), ids=list(MISTAKES.values()))
def test_a_file_that_is_not_one_plan(tfsift, tmp_path, text, cause):
    (tmp_path / "p").write_text(text)
    status, out, err = tfsift("check", tmp_path / "p")
    assert (status, out) == (1, "")
    assert cause in err.splitlines()[0]
    assert "terraform" in err.splitlines()[1].lower()


@pytest.mark.parametrize("depth", [450, 900])
def test_deep_values_are_shown_or_refused_but_never_crash(tfsift, tmp_path, depth):
    old, new = ('{"a":' * depth + leaf + "}" * depth for leaf in "12")
    text = json.dumps(plan(resource("terraform_data.x", {"input": "OLD"}, {"input": "NEW"})))
    (tmp_path / "p").write_text(text.replace('"OLD"', json.dumps(old)).replace('"NEW"', json.dumps(new)))
    assert "[real: edit]" in tfsift("check", tmp_path / "p").out
    (tmp_path / "p").write_text(text.replace('"OLD"', old).replace('"NEW"', new))
    assert "nests deeper" in tfsift("check", tmp_path / "p").err


def test_a_plan_past_the_limit_is_refused_unread(tfsift, tmp_path):
    with (tmp_path / "p").open("wb") as file:
        file.truncate(LARGEST_PLAN + 1)
    assert "larger than 2 GiB" in tfsift("check", tmp_path / "p").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "nowhere.json"], "no such file"),
        (["check", "."], "is a folder"),
        (["check"], "no .tf files"),
        (["check", "-C", "nowhere"], "is not a folder"),
        (["check", "--format", "yaml"], "invalid choice"),
        (["check", "p.json", "--", "-out=kept"], "-out after -- is for a plan that tfsift runs"),
        (["patch", "--ignore-here", "only-one"], "expected 2 arguments"),
        (["patch", "-o", "x", "--write"], "not allowed with"),
        (["chekc"], "Did you mean `tfsift check`?"),
        (["undo"], "no write to undo"),
    ],
)
def test_usage_errors_exit_1(tfsift, words, message):
    status, _, err = tfsift(*words)
    assert (status, len(err.splitlines())) == (1, 2)
    assert message in err


def test_a_plan_from_another_configuration(tfsift, tmp_path):
    status, _, err = tfsift("check", CASES / "spent-key/plan.json", "-C", case(tmp_path, "foreign-tags")[0].root)
    assert status == 1
    assert "from another configuration" in err


def test_no_binary(tfsift, tmp_path, monkeypatch):
    root = case(tmp_path, "foreign-tags")[0].root
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Neither terraform nor tofu" in tfsift("check", "-C", root).err
    assert "tofu was not found" in tfsift("check", "-C", root, "--binary", "tofu").err


def test_a_mistyped_mark_names_the_nearest_row_and_writes_nothing(tfsift, tmp_path):
    opened, plan_file = case(tmp_path, "foreign-tags")
    good = ["--ignore-here", "aws_vpc.main", 'tags["BackupPlan"]']
    status, _, err = tfsift(
        "patch", plan_file, "-C", opened.root, "--write", *good, "--ignore-here", "aws_subnet.privat[0]", "tags"
    )
    assert status == 1
    assert "Did you mean aws_subnet.private[0]?" in err
    assert "lifecycle" not in (opened.root / "main.tf").read_text()


SETTINGS = """\
format_version = 1

[[accept]]
address = "aws_vpc.a"
path = 'tags["Backup"]'
cause = "foreign-entry"
reason = "é"
"""
VPC = 'resource "aws_vpc" "a" {\n}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them_are_read_and_extended(tfsift, tmp_path, encoding):
    data = SETTINGS.replace("\n", "\r\n").encode(encoding)
    opened, plan_file = project(tmp_path, plan(foreign_tag("aws_vpc.a")), {"main.tf": VPC, ".tfsift.toml": data})
    assert tfsift("check", plan_file, "-C", opened.root).status == 0
    assert tfsift("patch", plan_file, "-C", opened.root, "--suggested", "--write").status == 0
    written = (opened.root / ".tfsift.toml").read_bytes()
    assert written.startswith(data)
    assert "\r\n[[rule]]\r\n" in written.decode(encoding)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cause", "cuase", ":6: `cuase` is not a setting.\nDid you mean `cause`?"),
        ("[[accept]]", "[[acept]]", ":3: `acept` is not a setting"),
        ('"é"', "é", ":7: this is not valid TOML"),
        ('reason = "é"', 'reason = "é"\nexpires = "soon"', ":8: Invalid RFC3339"),
        ('reason = "é"', "", ":3: `accept` needs `reason`"),
        ('"Backup"]', "Backup]", ":5: 'tags[Backup]' is not an attribute path"),
        ("= 1", "= 2", ":1: format 2 is newer"),
        ("= 1", '= 1\ndisable = ["gke-client-cert"]', "Did you mean `gke-client-certificate`?"),
    ],
)
def test_a_typo_in_the_settings_has_its_line(tfsift, tmp_path, old, new, message):
    files = {"main.tf": VPC, ".tfsift.toml": SETTINGS.replace(old, new)}
    opened, plan_file = project(tmp_path, plan(foreign_tag("aws_vpc.a")), files)
    status, _, err = tfsift("check", plan_file, "-C", opened.root)
    assert status == 1
    assert message in err


def test_a_source_file_in_utf16_is_named_and_left_alone(tfsift, tmp_path):
    opened, plan_file = project(tmp_path, plan(foreign_tag("aws_vpc.a")))
    write_files(opened.root, {"main.tf": VPC.encode("utf-16")})
    assert "main.tf:1: this file is UTF-16" in tfsift("check", plan_file, "-C", opened.root).out
    status, _, err = tfsift("patch", plan_file, "-C", opened.root, "--ignore-here", "aws_vpc.a", "tags")
    assert (status, "UTF-16" in err) == (1, True)
