"""An adopted value changes its row, and nothing in any other root."""

import json

import pytest

from tests.builders import plan, resource, write_files
from tests.roots.repositories import MODULE, PROVIDER, calling, repository, texts

A = "module.app.acme_queue.a"
LITERAL = 'resource "acme_queue" "a" {\n  size = 1\n}\n'
VARIABLE = 'variable "size" {}\n' + LITERAL.replace("1", "var.size")
ADOPT = ["--adopt", f"envs/a:{A}", "size", "--write"]


def live(size, address=A, **more):
    return plan(resource(address, {"size": size}, {"size": 1}, state={"size": 1}), **more)


def test_a_constant_that_another_root_relies_on_becomes_its_default(tfsift, tmp_path):
    top, words = repository(tmp_path, {"a": live(9), "b": live(1)}, LITERAL)
    before = texts(top)
    assert tfsift("patch", *words, *ADOPT).status == 0
    after = texts(top)
    assert ("default = 1" in after[MODULE], "9" in after[MODULE], "= 9" in after["envs/a/main.tf"]) == (
        True,
        False,
        True,
    )
    assert after["envs/b/main.tf"] == before["envs/b/main.tf"]


def test_a_root_with_no_plan_counts_by_its_source(tfsift, tmp_path):
    top, _ = repository(tmp_path, {"a": live(9), "b": None}, LITERAL)
    result = tfsift("patch", "-C", top / "envs/a", tmp_path / "plans/envs/a/plan.json", "--adopt", A, "size", "--write")
    assert ("envs/b" in result.err, "9" in texts(top)[MODULE], "= 9" in texts(top)["envs/a/main.tf"]) == (
        True,
        False,
        True,
    )


def test_a_broken_root_elsewhere_is_a_warning(tfsift, tmp_path):
    files = {"envs/a/main.tf": calling("  size = 1\n"), "envs/b/main.tf": calling() + "locals {"}
    top, _ = repository(tmp_path, {"a": live(9), "b": None}, VARIABLE, files)
    result = tfsift("patch", "-C", top / "envs/a", "--all", "--plans", tmp_path / "plans/envs/a", "--adopt", A, "size")
    assert ("+  size   = 9" in result.out, "envs/b" in result.err) == (True, True)


def test_one_place_may_end_the_same_row_in_every_root(tfsift, tmp_path):
    top, words = repository(tmp_path, {"a": live(9), "b": live(9)}, LITERAL)
    said = tfsift("patch", *words, *ADOPT).err
    assert f"also envs/b:{A} size" in said
    assert texts(top)[MODULE] == LITERAL.replace("1", "9")


def test_a_shared_data_file_gives_way_to_the_roots_own_call(tfsift, tmp_path):
    call = calling('  size   = yamldecode(file("../../all.yaml")).size\n')
    files = {"envs/a/main.tf": call, "envs/b/main.tf": call, "all.yaml": "size: 1\n"}
    top, words = repository(tmp_path, {"a": live(9), "b": live(1)}, VARIABLE, files)
    tfsift("patch", *words, *ADOPT)
    assert (texts(top)["envs/a/main.tf"], (top / "all.yaml").read_text()) == (calling("  size   = 9\n"), "size: 1\n")


def test_a_shared_table_takes_the_roots_own_entry(tfsift, tmp_path):
    module = 'variable "env" {}\nlocals {\n  by = { a = 1, b = 1 }\n}\n' + LITERAL.replace("1", "local.by[var.env]")
    files = {f"envs/{name}/main.tf": calling(f'  env = "{name}"\n') for name in "ab"}
    top, words = repository(tmp_path, {"a": live(9), "b": live(1)}, module, files)
    tfsift("patch", *words, *ADOPT)
    assert texts(top)[MODULE] == module.replace("a = 1", "a = 9")


@pytest.mark.parametrize(
    ("source", "line"), [(VARIABLE, 'env  = "a"\nsize = 9\n'), (LITERAL, 'env    = "a"\na_size = 9\n')]
)
def test_roots_of_one_folder_get_the_value_in_their_own_variable_file(tfsift, tmp_path, source, line):
    listed = "".join(f'[[root]]\npath = "app"\nname = "{name}"\nvar_files = ["{name}.tfvars"]\n' for name in "ab")
    files = {"app/main.tf": PROVIDER + source, "app/terraform.tfvars": "size = 1\n", ".tfsift.toml": listed}
    write_files(top := tmp_path / "repo", files | {f"app/{name}.tfvars": f'env = "{name}"\n' for name in "ab"})
    given = {"variables": {"size": {"value": 1}}}
    plans = {f"{name}/plan.json": json.dumps(live(n, "acme_queue.a", **given)) for name, n in (("a", 9), ("b", 1))}
    write_files(tmp_path / "plans", plans)
    before = texts(top)
    tfsift("patch", "-C", top, "--all", "--plans", tmp_path / "plans", "--adopt", "a:acme_queue.a", "size", "--write")
    after = texts(top)
    assert after == before | {"app/a.tfvars": line, "app/main.tf": after["app/main.tf"]}
    assert (after["app/main.tf"] == before["app/main.tf"]) == (source == VARIABLE)


@pytest.mark.parametrize("other", [1, 9])
def test_offers_and_refusals_name_files_from_the_top(tfsift, tmp_path, other):
    _, words = repository(tmp_path, {"a": live(9), "b": live(other)}, LITERAL)
    assert f"at {MODULE}:2" in tfsift("patch", *words, *ADOPT).err


@pytest.mark.parametrize(("other", "fixes"), [(live(1), [None]), (None, [None]), (live(9), ["adopt", "adopt"])])
def test_the_reports_fix_is_one_that_the_other_roots_allow(tfsift, tmp_path, other, fixes):
    """The workspaces of a folder have no call of their own in which to give a value."""
    address = "acme_queue.a"
    entries = "".join(f'[[root]]\npath = "app"\nname = "{name}"\nworkspace = "{name}"\n' for name in "ab")
    write_files(tmp_path / "repo", {"app/main.tf": LITERAL, ".tfsift.toml": entries, ".git/HEAD": ""})
    plans = {"a": live(9), "b": other}
    texts_by_name = {f"{name}/plan.json": json.dumps(made).replace(A, address) for name, made in plans.items() if made}
    write_files(tmp_path / "plans", texts_by_name)
    words = ["-C", tmp_path / "repo", "--all", "--plans", tmp_path / "plans"]
    rows = json.loads(tfsift("check", *words, "--format", "json").out)["changes"]
    assert [row["fix"] and row["fix"]["remedy"] for row in rows] == fixes


def test_a_link_that_must_be_cut_for_the_other_roots_sake_is_no_named_fix(tfsift, tmp_path):
    module = LITERAL.replace("1", "acme_key.p.id") + 'resource "acme_key" "p" {}\nresource "acme_key" "q" {}\n'

    def planned(key):
        keys = (resource(f"module.app.acme_key.{name}", {"id": name}) for name in "pq")
        return plan(resource(A, {"size": key}, {"size": "p"}, state={"size": "p"}), *keys)

    top, words = repository(tmp_path, {"a": planned("q"), "b": planned("p")}, module)
    assert [group["fix"] for group in json.loads(tfsift("check", *words, "--format", "json").out)["groups"]] == [None]
    assert "cuts the link" in tfsift("patch", *words, *ADOPT).err
    assert '= "q"' in texts(top)["envs/a/main.tf"]
