import json

import pytest

from tests.builders import foreign_tag, plan, write_files
from tests.roots.repositories import MODULE, VPC, calling, commit, repository
from tfsift.hcl.source import SourceFile

TAGGED = plan(foreign_tag("module.app.aws_vpc.a"))


def test_the_same_change_in_many_roots_is_one_entry_under_a_line_for_each(tfsift, tmp_path):
    _, words = repository(tmp_path, {"a": TAGGED, "b": TAGGED, "c": plan()})
    result = tfsift("check", *words)
    assert result.status == 2
    assert [line.partition(":")[0] for line in result.out.splitlines()[:3]] == ["envs/a", "envs/b", "envs/c"]
    assert result.out.count('tags["Backup"] =') == 1
    assert tfsift("check", *words, "--allow-noise").status == 0


def test_a_missing_plan_fails_the_gate_and_the_rest_go_on(tfsift, tmp_path):
    _, words = repository(tmp_path, {"a": TAGGED, "b": None})
    result = tfsift("check", *words, "--fail-on", "none", "--format", "json")
    report = json.loads(result.out)
    assert (result.status, report["passed"]) == (1, False)
    assert [row["root"] for row in report["changes"]] == ["envs/a"]
    assert "There is no plan in" in report["roots"][1]["failure"]
    assert tfsift("patch", *words, "--suggested")[:2] == (1, "")
    assert tfsift("audit", *words).status == 1


def test_only_reached_roots_need_a_plan(tfsift, tmp_path):
    top, words = repository(tmp_path, {"a": plan(), "b": None})
    commit(top)
    assert tfsift("check", *words, "--reached", "main").status == 0
    write_files(top, {"envs/a/main.tf": calling("  size = 2\n")})
    report = json.loads(tfsift("check", *words, "--reached", "main", "--format", "json").out)
    assert ([one["root"] for one in report["roots"]], report["skipped"]) == (["envs/a"], ["envs/b"])
    write_files(top, {MODULE: VPC + "\n"})
    assert tfsift("check", *words, "--reached", "main").status == 1


def test_a_base_may_be_a_folder_of_plans(tfsift, tmp_path):
    _, words = repository(tmp_path, {"a": TAGGED, "b": TAGGED})
    write_files(tmp_path / "base", {"envs/a/plan.json": json.dumps(TAGGED), "envs/b/tfplan.json": json.dumps(plan())})
    report = json.loads(tfsift("check", *words, "--base", tmp_path / "base", "--format", "json").out)
    assert [row["since_base"] for row in report["changes"]] == ["standing", "introduced"]


def test_a_shared_module_is_parsed_once(tfsift, tmp_path, monkeypatch):
    top, words = repository(tmp_path, dict.fromkeys("abcdef", TAGGED))
    made, make = [], SourceFile.__init__
    monkeypatch.setattr(SourceFile, "__init__", lambda self, path, *rest: made.append(path) or make(self, path, *rest))
    assert tfsift("check", *words).status == 2
    assert made.count(top / MODULE) == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--jobs", "2"], "belongs to --all"),
        (["--all", "--jobs", "0"], "not a number above 0"),
        (["--all", "plan.json"], "--plans DIR"),
        (["--all", "--reached"], "needs a revision"),
        (["--all", "--plans", "gone"], "gone is not a folder"),
    ],
)
def test_options_that_do_not_fit(tfsift, words, said):
    result = tfsift("check", *words)
    assert result.status == 1
    assert said in result.err


def test_a_group_names_its_root_only_where_several_have_changes(tfsift, tmp_path):
    _, words = repository(tmp_path, {"a": TAGGED, "b": plan()})
    assert "apply undoes it\n" in tfsift("check", *words, "--brief").out
