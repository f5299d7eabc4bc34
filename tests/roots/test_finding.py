import json

import pytest

from tests.builders import plan, write_files
from tests.roots.repositories import MODULE, PROVIDER, VPC, calling, commit

BACKEND = 'terraform {\n  backend "s3" {}\n}\n'
UNIT = 'include {\n  path = find_in_parent_folders()\n}\nterraform {\n  source = "../../modules//unit"\n}\n'


def test_a_root_has_a_backend_a_state_or_a_provider_and_no_caller(tfsift, tmp_path):
    files = {
        "envs/prod/main.tf": calling(),
        "envs/test/main.tf": calling(),
        "envs/prod/.terraform/modules/m/main.tf": PROVIDER,
        "dns/main.tf": BACKEND,
        "old/main.tf": VPC,
        "old/terraform.tfstate": "{}",
        "broken/main.tf": PROVIDER + 'resource "a" {',
        MODULE: PROVIDER,
        "modules/app/examples/basic/main.tf": PROVIDER,
        "modules/app/test/setup/main.tf": PROVIDER,
        "modules/unused/main.tf": VPC,
        "modules/unit/main.tf": PROVIDER,
        "live/terragrunt.hcl": "",
        "live/a/terragrunt.hcl": UNIT,
        "live/a/.terragrunt-cache/x/terragrunt.hcl": UNIT,
    }
    write_files(tmp_path / "repo", files)
    listed = tfsift("roots", "-C", tmp_path / "repo")
    assert listed.out.split() == ["broken", "dns", "envs/prod", "envs/test", "live/a", "old"]
    assert "Left out modules/app: a module of envs/prod." in listed.err


def test_the_top_file_lists_excludes_and_makes_several_roots_of_a_folder(tfsift, tmp_path):
    settings = """\
exclude = ["sandbox/*"]
[[root]]
path = "app"
workspace = "blue"
[[root]]
path = "app"
name = "green"
var_files = ["green.tfvars"]
"""
    files = {"app/main.tf": VPC, "sandbox/me/main.tf": PROVIDER, "dns/main.tf": BACKEND, ".tfsift.toml": settings}
    write_files(tmp_path / "repo", files)
    matrix = json.loads(tfsift("roots", "-C", tmp_path / "repo", "--format", "json").out)
    assert [(one["root"], one["path"], one["workspace"], one["var_files"]) for one in matrix] == [
        ("app@blue", "app", "blue", []),
        ("dns", "dns", None, []),
        ("green", "app", None, ["green.tfvars"]),
    ]
    write_files(tmp_path / "repo", {".tfsift.toml": f"discover = false\n{settings}"})
    assert tfsift("roots", "-C", tmp_path / "repo").out.split() == ["app@blue", "green"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[[root]]\npath = "gone"\n', "lists the root gone"),
        ('[[root]]\npath = "../repo/app"\n', "lists the root"),
        ('[[root]]\npath = "app"\n[[root]]\npath = "app"\n', "the name of several roots"),
        ('[[root]]\npath = "app"\nvar_file = "x"\n', "toml:3: `var_file` is not a setting"),
        ("", "There is no root module"),
    ],
)
def test_a_wrong_list_is_an_error(tfsift, tmp_path, settings, said):
    write_files(tmp_path / "repo", {"app/main.tf": VPC, ".tfsift.toml": settings})
    result = tfsift("check", "--all", "-C", tmp_path / "repo")
    assert result.status == 1
    assert said in result.err


@pytest.mark.parametrize(
    ("changed", "reached"),
    [
        (MODULE, "envs/a envs/b"),
        ("modules/app/templates/new.tftpl", "envs/a envs/b"),
        ("modules/app/README.md", ""),
        ("modules/other/main.tf", ""),
        ("envs/a/terraform.tfvars", "envs/a"),
        ("config/teams.yaml", "envs/b"),
        ("common.tfvars", "dns"),
        ("modules/unit/main.tf", "live/a"),
        ("live/region.hcl", "live/a"),
        (".tfsift.toml", "dns envs/a envs/b live/a"),
    ],
)
def test_a_branch_reaches_the_roots_that_depend_on_its_files(tfsift, tmp_path, changed, reached):
    top = tmp_path / "repo"
    files = {
        "envs/a/main.tf": calling(),
        "envs/b/main.tf": calling('  teams = file("${path.module}/../../config/${var.name}.yaml")\n'),
        "dns/main.tf": BACKEND,
        MODULE: VPC,
        "live/terragrunt.hcl": 'locals {\n  region = read_terragrunt_config(find_in_parent_folders("region.hcl"))\n}\n',
        "live/a/terragrunt.hcl": UNIT,
        ".tfsift.toml": '[[root]]\npath = "dns"\nvar_files = ["../common.tfvars"]\n',
    }
    write_files(top, files)
    commit(top)
    write_files(top, {changed: files.get(changed, "") + "# more\n"})
    assert tfsift("roots", "-C", top, "--reached", "main").out.split() == reached.split()


def test_what_a_unit_names_through_expressions_is_no_root(tfsift, tmp_path):
    common = 'locals {\n  base = "${get_repo_root()}/modules"\n  module = "${local.base}//unit"\n}\n'
    unit = 'include "c" {\n  path = "${get_repo_root()}/common/terragrunt.hcl"\n  expose = true\n}\n'
    unit += "terraform {\n  source = include.c.locals.module\n}\n"
    files = {"common/terragrunt.hcl": common, "live/a/terragrunt.hcl": unit, "modules/unit/main.tf": BACKEND}
    write_files(tmp_path / "repo", files)
    assert tfsift("roots", "-C", tmp_path / "repo").out.split() == ["live/a"]


def test_a_name_that_no_file_can_have_is_an_error(tfsift, tmp_path):
    write_files(tmp_path / "repo", {"a/main.tf": BACKEND, ".tfsift.toml": '[[root]]\npath = "a"\nname = "\\u0000"\n'})
    result = tfsift("check", "-C", tmp_path / "repo", "--all", "--plans", tmp_path)
    assert (result.status, "no file name can have" in result.err) == (1, True)


def test_a_stage_with_no_backend_or_provider_is_found_or_named(tfsift, tmp_path):
    call = 'module "m" {\n  source = "%s"\n}\n'
    files = {
        "stages/network/main.tf": call % "../../modules/vpc",
        "stages/dns/main.tf": VPC,
        "stages/dns/terraform.tfvars": "",
        "stages/bare/main.tf": VPC,
        "stacks/a/terragrunt.stack.hcl": "",
        "envs/example/main.tf": BACKEND,
        "envs/prod/main.tf": BACKEND,
        "envs/prod/customers/a.tfvars": "",
        "envs/prod/customers/b.tfvars": "",
        "library/main.tf": call % "../modules/vpc",
        "library/examples/a/main.tf": call % "../..",
        "modules/vpc/main.tf": VPC,
        "modules/spare/main.tf": PROVIDER,
        "modules/vpc/recipe/main.tf": call % "../",
    }
    write_files(tmp_path / "repo", files)
    listed = tfsift("roots", "-C", tmp_path / "repo")
    assert listed.out.split() == ["envs/example", "envs/prod", "stages/dns", "stages/network"]
    assert "Left out modules/spare, modules/vpc/recipe: a module that nothing here calls." in listed.err
    assert "Left out stages/bare: nothing calls it" in listed.err
    assert "envs/prod has 2 variable files" in listed.err
    audited = tfsift("audit", "--all", "--no-plan", "-C", tmp_path / "repo")
    assert "no sign of being a root module: stages/bare." in audited.err
    assert "no root calls them: modules/spare, modules/vpc/recipe." in audited.err


def test_a_folder_of_files_that_units_copy_is_no_root(tfsift, tmp_path):
    unit = 'generate "p" {\n  path = "p.tf"\n  contents = file("../common/provider.tf")\n}\n'
    write_files(tmp_path / "repo", {"a/terragrunt.hcl": unit, "common/provider.tf": PROVIDER})
    listed = tfsift("roots", "-C", tmp_path / "repo")
    assert (listed.out, listed.err) == ("a\n", "Left out common: its files are copied into a.\n")


@pytest.mark.parametrize("name", ["terragrunt.stack.hcl", "terragrunt.hcl.json"])
def test_a_file_that_tfsift_does_not_read_fails_the_check_until_it_is_excluded(tfsift, tmp_path, name):
    write_files(tmp_path / "repo", {f"a/{name}": "", f"examples/{name}": "", "b/main.tf": BACKEND})
    write_files(tmp_path / "plans", {"b/plan.json": json.dumps(plan())})
    command = "check", "--all", "-C", tmp_path / "repo", "--plans", tmp_path / "plans"
    result = tfsift(*command)
    assert (result.status, f"tfsift does not read {name}" in result.out) == (1, True)
    assert tfsift("roots", "-C", tmp_path / "repo").out == "b\n"
    write_files(tmp_path / "repo", {".tfsift.toml": 'exclude = ["a"]\n'})
    assert tfsift(*command).status == 0


REMOTE_MODULE = BACKEND + 'module "m" {\n  source = "acme/queue/aws"\n}\n'
MANIFEST = json.dumps({"Modules": [{"Key": "m", "Source": "acme/queue/aws", "Dir": ".terraform/modules/m"}]})
GENERATING = 'generate "p" {\n  path = "p.tf"\n  contents = run_cmd("./providers")\n}\n'
WAIVABLE = [
    {"a/main.tf": REMOTE_MODULE},
    {"a/main.tf": REMOTE_MODULE + REMOTE_MODULE.replace('"m"', '"n"').removeprefix(BACKEND)},
    {"a/main.tf": REMOTE_MODULE, "a/.terraform/modules/modules.json": MANIFEST},
    {"a/main.tf": BACKEND + 'module "m" {\n  source = var.where\n}\n'},
    {"a/terragrunt.hcl": 'terraform {\n  source = "git::https://git.example.com/m.git?ref=v1.0.0"\n}\n'},
    {"a/terragrunt.hcl": GENERATING, "a/main.tf": VPC},
]


@pytest.mark.parametrize(
    "unread",
    [
        *WAIVABLE,
        {"a/terragrunt.stack.hcl": ""},
        {"a/main.tf": BACKEND + 'module "m" {\n  source = "./"\n}\n'},
        {"a/main.tf": BACKEND + 'resource "a" {'},
        {"a/main.tf": BACKEND + 'module "m" {\n  source = "./gone"\n}\n'},
        {"a/terragrunt.hcl": "terraform {"},
    ],
)
def test_audit_names_what_it_cannot_read_goes_on_and_fails(tfsift, tmp_path, unread):
    wide = 'resource "acme_queue" "this" {\n  lifecycle {\n    ignore_changes = [tags.a]\n  }\n}\n'
    write_files(tmp_path / "repo", unread | {"b/main.tf": BACKEND + wide.replace("acme_queue", "aws_vpc")})
    result = tfsift("audit", "--all", "--no-plan", "-C", tmp_path / "repo", "--format", "json")
    report = json.loads(result.out)
    assert result.status == 1
    assert [{row["root"] for row in report[key]} for key in ("unread", "findings")] == [{"a"}, {"b"}]


@pytest.mark.parametrize("unread", WAIVABLE)
def test_the_printed_waiver_lets_unread_source_pass_until_it_expires(tfsift, tmp_path, unread):
    write_files(tmp_path / "repo", unread)
    command = "audit", "--all", "--no-plan", "-C", tmp_path / "repo"
    printed = tfsift(*command).out
    waiver = printed[printed.index("[[waive]]") :].replace('reason = ""', 'reason = "CI reads it."')
    write_files(tmp_path / "repo", {".tfsift.toml": waiver})
    result = tfsift(*command)
    assert (result.status, result.out.startswith("No findings in what was read; ")) == (0, True)
    assert {row["waived"] for row in json.loads(tfsift(*command, "--format", "json").out)["unread"]} == {"CI reads it."}
    write_files(tmp_path / "repo", {".tfsift.toml": waiver + "expires = 2020-01-01\n"})
    result = tfsift(*command)
    assert (result.status, "Its waiver expired" in result.err) == (1, True)


def test_no_waiver_covers_broken_source_and_no_patch_is_made(tfsift, tmp_path):
    source = BACKEND + 'module "m" {\n  source = "./gone"\n}\n'
    source += 'resource "aws_vpc" "a" {\n  lifecycle {\n    ignore_changes = [tags.a]\n  }\n}\n'
    waiver = '[[waive]]\nkind = "not-read"\naddress = "*"\nreason = "All."\n'
    write_files(tmp_path, {"main.tf": source, ".tfsift.toml": waiver})
    result = tfsift("audit", "--no-plan", "--write", "-C", tmp_path)
    assert (result.status, "No patch was made" in result.err) == (1, True)
    assert (tmp_path / "main.tf").read_text() == source


def test_a_downloaded_module_passes(tfsift, tmp_path):
    downloaded = {".terraform/modules/modules.json": MANIFEST, ".terraform/modules/m/main.tf": VPC}
    write_files(tmp_path, {"main.tf": REMOTE_MODULE} | downloaded)
    assert tfsift("audit", "--no-plan", "-C", tmp_path)[:2] == (0, "No findings.\n")


def test_a_finding_in_a_shared_module_is_shown_once(tfsift, tmp_path):
    wide = 'resource "aws_vpc" "a" {\n  lifecycle {\n    ignore_changes = all\n  }\n}\n'
    write_files(tmp_path / "repo", {"envs/a/main.tf": calling(), "envs/b/main.tf": calling(), MODULE: wide})
    printed = tfsift("audit", "--all", "--no-plan", "-C", tmp_path / "repo").out
    assert (printed.count("[does-too-much]"), "In envs/a, envs/b.\n1 finding.\n" in printed) == (1, True)
