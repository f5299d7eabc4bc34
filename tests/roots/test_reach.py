"""What a patch reaches beyond the reviewed root, as far as the disk and a stand-in for Terraform tell."""

import json
import sys
import tomllib

import pytest

from tests.app.driving import app_for, driven, tagged, using
from tests.app.fake_terraform import FakeTerraform
from tests.builders import foreign_tag, here, plan, project, resource, write_files
from tests.remedies import test_keys
from tests.roots.repositories import PROVIDER, repository, texts
from tfsift import Mark, Project, Remedy, Status
from tfsift.remedies.keys.offer import keys_for_other_root
from tfsift.review.verification import compare
from tfsift.roots.assumed_lists import assumed_list
from tfsift.roots.reviews import Reviews
from tfsift.session import RootSet, Session

STATE = '{"resources": [{}]}'
SIZED = 'variable "size" {\n  default = 1\n}\n'
S3 = {
    "backend.tf": 'terraform {\n  backend "s3" {}\n}\n',
    ".terraform/terraform.tfstate": '{"backend": {"type": "s3"}}',
}


def workspaces(*names, selected="dev"):
    return {f"terraform.tfstate.d/{name}/terraform.tfstate": STATE for name in names} | {
        ".terraform/environment": selected
    }


def sizes(*names):
    return {name: f"size = {size}\n" for size, name in enumerate(names, 2)}


def others(tmp_path, files, *arguments, size=2):
    opened, plan_file = project(tmp_path, plan(variables={"size": {"value": size}}), {"main.tf": SIZED, **files})
    opened = Project(opened.root, plan_arguments=arguments)
    found = RootSet.of(opened).unreviewed({".": opened.review(plan_file)})
    found.sources_for(tmp_path)
    return found.roots()


def pairs(found):
    return {name: None if root.problem else root.found.entry.var_files for name, root in found.items()}


@pytest.mark.parametrize(
    ("used", "other"),
    [
        (["dev.tfvars"], ["prod.tfvars"]),
        (["env/dev.tfvars"], ["env/prod.tfvars"]),
        (["env/dev/terraform.tfvars"], ["env/prod/terraform.tfvars"]),
        (["shop-dev.tfvars"], ["shop-prod.tfvars"]),
        (["common.tfvars", "dev.tfvars"], ["common.tfvars", "prod.tfvars"]),
    ],
)
def test_a_workspace_is_paired_with_the_variable_file_of_its_name(tmp_path, used, other):
    files = workspaces("dev", "prod") | sizes(*dict.fromkeys(used + other))
    assert pairs(others(tmp_path, files, *(f"-var-file={name}" for name in used))) == {"repo@prod": tuple(other)}


def test_plan_json_shows_which_variable_file_is_in_use(tmp_path):
    found = others(tmp_path, workspaces("dev", "prod") | sizes("dev.tfvars", "prod.tfvars"))
    assert pairs(found) == {"repo@prod": ("prod.tfvars",)}


def test_the_printed_entry_pairs_what_names_do_not(tmp_path):
    files = workspaces("dev", "prod") | sizes("small.tfvars", "large.tfvars")
    found = others(tmp_path, files, "-var-file=small.tfvars")
    assert pairs(found) == {"repo@prod": None, "large.tfvars": None}
    entry = found["repo@prod"].problem.partition(":\n")[2].replace("FILE", "large.tfvars")
    assert tomllib.loads(entry) == {"root": [{"path": ".", "workspace": "prod", "var_files": ["large.tfvars"]}]}
    found = others(tmp_path, files | {".tfsift.toml": entry}, "-var-file=small.tfvars")
    assert pairs(found) == {"repo@prod": ("large.tfvars",)}


@pytest.mark.parametrize(("size", "files"), [(1, ()), (5, None)])
def test_a_workspace_with_no_file_is_planned_only_if_the_source_gives_all_values(tmp_path, size, files):
    assert pairs(others(tmp_path, workspaces("dev", "prod"), size=size)) == {"repo@prod": files}


@pytest.mark.parametrize(
    "files",
    [
        {"terraform.tfstate": STATE},
        {".tfsift.toml": '[[root]]\npath = "."\nvar_files = ["terraform.tfvars"]\n', **sizes("terraform.tfvars")},
        {"dev.tfvars": "size = 7 # edited since the plan\n", **workspaces("dev")},
        {"terraform.tfstate.d/old/terraform.tfstate": '{"resources": []}'},
        sizes("terraform.tfvars", "a.auto.tfvars"),
        {"backend.tfvars": 'bucket = "b"\n', **sizes("dev.tfvars", "example.tfvars", "examples/big.tfvars")},
        {".tfsift.toml": 'exclude = ["old.tfvars"]\n', **sizes("dev.tfvars", "old.tfvars")},
        {".tfsift.toml": '[[root]]\npath = "."\nvar_files = ["dev.tfvars"]\n', **sizes("dev.tfvars")},
    ],
)
def test_one_root_with_one_state_has_no_others(tmp_path, files):
    assert others(tmp_path, files) == {}


@pytest.mark.parametrize(
    ("entry", "problem"),
    [('workspace = "prd"', "no workspace prd"), ('name = "big"', "same state as another root")],
)
def test_an_entry_that_would_plan_the_wrong_state_is_not_planned(tmp_path, entry, problem):
    files = {".tfsift.toml": f'[[root]]\npath = "."\n{entry}\nvar_files = ["prod.tfvars"]\n'}
    [found] = others(tmp_path, files | sizes("dev.tfvars", "prod.tfvars"), "-var-file=dev.tfvars").values()
    assert problem in found.problem


def test_another_workspace_gets_neither_the_reviewed_plans_files_nor_its_targets(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_WORKSPACE", "dev")
    monkeypatch.setenv("TF_CLI_ARGS_plan", "-var-file=dev.tfvars")
    [prod] = others(tmp_path, workspaces("dev", "prod") | sizes("dev.tfvars", "prod.tfvars")).values()
    opened = RootSet.of(Project(tmp_path / "repo", sys.executable, ["-target=a.b", "-var=x=1"])).open(prod.found)
    assert (opened.workspace, list(map(str, opened._binary().options))) == (
        "prod",
        ["-var=x=1", "-var-file=prod.tfvars"],
    )


LOGS = PROVIDER + 'variable "tags" {}\nresource "aws_vpc" "a" {\n  tags = var.tags\n}\n'


@pytest.mark.parametrize(
    ("files", "setter"),
    [
        ({"prod.tfvars": 'tags = { App = "b" }'}, None),
        ({"prod.tfvars": 'tags = { Backup = "hourly" }'}, "prod.tfvars"),
        ({"prod.tfvars.json": '{"tags": {"Backup": "hourly"}}'}, "prod.tfvars.json"),
        (
            {"prod.tfvars": "tags = {}", "prod.yaml": "Backup: a", "l.tf": 'locals {\n a = yamldecode("")\n}'},
            "prod.yaml",
        ),
    ],
)
def test_no_suggestion_hides_a_key_that_another_variable_file_sets(tfsift, tmp_path, files, setter):
    document = plan(foreign_tag("aws_vpc.a", own={"App": "a"}), variables={"tags": {"value": {"App": "a"}}})
    opened, plan_file = project(tmp_path, document, {"main.tf": LOGS, "dev.tfvars": 'tags = { App = "a" }', **files})
    result = tfsift("patch", "-C", opened.root, plan_file, "--suggested")
    [row] = json.loads(tfsift("check", "-C", opened.root, plan_file, "--format", "json").out)["changes"]
    assert [bool(result.out), bool(row["suggested"]), f"{setter} sets Backup" not in result.err] == [not setter] * 3


def services(*scaled, prefix=""):
    def service(name, count):
        return {"id": name, "name": name, "cluster": "arn:aws:ecs:us-east-1:1:cluster/main", "desired_count": count}

    def target(name):
        values = {"scalable_dimension": "ecs:service:DesiredCount", "min_capacity": 1, "max_capacity": 50}
        return resource(
            f'{prefix}aws_appautoscaling_target.t["{name}"]', values | {"resource_id": f"service/main/{name}"}
        )

    web = resource(f'{prefix}aws_ecs_service.s["web"]', service("web", 9), service("web", 6), state=service("web", 6))
    return [web, resource(f'{prefix}aws_ecs_service.s["job"]', service("job", 2)), *map(target, scaled)]


SERVICES = 'resource "aws_ecs_service" "s" {\n}\nresource "aws_appautoscaling_target" "t" {\n}\n'


@pytest.mark.parametrize(("scaled", "is_suggested"), [(["web"], False), (["web", "job"], True)])
def test_no_suggestion_freezes_an_instance_that_has_no_controller(tfsift, tmp_path, scaled, is_suggested):
    opened, plan_file = project(tmp_path, plan(*services(*scaled)), SERVICES)
    assert bool(tfsift("patch", "-C", opened.root, plan_file, "--suggested").out) is is_suggested


@pytest.mark.parametrize(("scaled", "is_suggested"), [([], False), (["job"], True)])
def test_nor_one_in_another_root(tfsift, tmp_path, scaled, is_suggested):
    plans = {
        "a": plan(*services("web", "job", prefix="module.app.")),
        "b": plan(*services(*scaled, prefix="module.app.")[1:]),
    }
    top, words = repository(tmp_path, plans, SERVICES)
    assert bool(tfsift("patch", *words, "--suggested").out) is is_suggested
    alone = ["patch", "-C", top / "envs/a", tmp_path / "plans/envs/a/plan.json", "--suggested"]
    assert [bool(tfsift(*alone, *flag).out) for flag in ([], ["--this-root-only"])] == [False, True]
    assert "Not suggested: ignore-here" in tfsift(*alone).err


def test_nor_one_that_sets_the_key_itself(tfsift, tmp_path):
    block = "azurerm_route_table.a"
    foreign = resource(f"{block}[0]", {"tags": {"Backup": "yes"}}, {"tags": {}}, state={"tags": {}})
    source = 'resource "azurerm_route_table" "a" {\n  count = 2\n  tags = [{}, { %s = "a" }][count.index]\n}\n'
    for key, is_suggested in (("Backup", False), ("Team", True)):
        opened, plan_file = project(
            tmp_path, plan(foreign, resource(f"{block}[1]", {"tags": {key: "a"}})), source % key
        )
        assert bool(tfsift("patch", "-C", opened.root, plan_file, "--suggested").out) is is_suggested


KEYS = ["--split", f"{test_keys.BLOCK}[1]", "name"]


def shifting(tmp_path, files):
    opened, plan_file = project(tmp_path, plan(*test_keys.shifted()), {"main.tf": test_keys.source(), **files})
    return opened.root, ["patch", "-C", opened.root, plan_file]


@pytest.mark.parametrize("destination", [[], ["--write"], ["-o", "keys.patch"]])
def test_keys_are_refused_while_another_workspace_has_no_plan(tfsift, tmp_path, destination):
    top, words = shifting(tmp_path, workspaces("dev", "prod"))
    before = texts(top)
    result = tfsift(*words, *KEYS, *destination)
    assert (result.status, result.out, texts(top), list(tmp_path.rglob("*.patch"))) == (1, "", before, [])
    assert "changes addresses in repo@prod" in result.err
    result = tfsift(*words, *KEYS, *destination, "--this-root-only")
    assert result.status == 0
    assert "for this root only. Before you apply, check the plan of repo@prod." in result.err


@pytest.mark.parametrize(
    ("listing", "said"),
    [
        ("echo '* default'", None),
        ("echo '* default'; echo '  empty'", None),
        ("echo '* default'; echo '  prod'", "changes addresses in repo@prod"),
        ("echo 'Error: no credentials' >&2; exit 1", "could not be listed"),
    ],
)
def test_a_remote_backend_is_asked_for_its_workspaces(tfsift, tmp_path, listing, said):
    binary = tmp_path / "terraform"
    pull = f"[ \"$TF_WORKSPACE\" = empty ] || echo '{STATE}'"
    binary.write_text(f'#!/bin/sh\nif [ "$1" = workspace ]; then {listing}; else {pull}; fi\n')
    binary.chmod(0o755)
    result = tfsift(*shifting(tmp_path, S3)[1], *KEYS, "--binary", binary)
    assert (result.status, bool(result.out)) == ((1, False) if said else (0, True))
    assert (said or "") in result.err


def two_workspaces(tmp_path, source, plans, files=None):
    entries = "".join(f'[[root]]\npath = "app"\nworkspace = "{name}"\n' for name in plans)
    write_files(tmp_path / "repo", {"app/main.tf": source, ".tfsift.toml": entries, ".git/HEAD": "", **(files or {})})
    write_files(tmp_path / "plans", {f"app@{name}/plan.json": json.dumps(plan(*plans[name])) for name in plans})
    return ["patch", "-C", tmp_path / "repo", "--all", "--plans", tmp_path / "plans"]


@pytest.mark.parametrize(
    ("old", "new", "moves"),
    [("abc", "abc", 3), ("ab", "ab", 3), ("xyz", "xyz", 0), ("ac", "ac", 0), ("axc", "axc", 3)],
)
def test_workspaces_get_keys_only_if_their_moved_blocks_agree(tfsift, tmp_path, old, new, moves):
    source = test_keys.source(f'terraform.workspace == "dev" ? ["a", "c"] : {json.dumps(list(new))}')
    words = two_workspaces(tmp_path, source, {"dev": test_keys.shifted(), "prod": test_keys.shifted(old, new)})
    result = tfsift(*words, "--split", f"app@dev:{test_keys.BLOCK}[1]", "name")
    assert (result.status, result.out.count("+moved {")) == (0 if moves else 1, moves), result.err
    assert ("share its `moved` blocks" in result.err) is (not moves)


def test_a_move_of_one_key_is_refused_where_another_workspace_keeps_that_key(tfsift, tmp_path):
    old, new, values = 'aws_iam_user.u["a"]', 'aws_iam_user.u["b"]', {"name": "ci"}
    plans = {"dev": [resource(old, values, None), resource(new, None, values)], "prod": [resource(old, values)]}
    words = two_workspaces(tmp_path, 'resource "aws_iam_user" "u" {\n  for_each = var.users\n}\n', plans)
    result = tfsift(*words, "--move", f"app@dev:{old}", new)
    assert (result.status, f"app@prod has {old} too" in result.err) == (1, True)


def test_a_plain_rename_needs_no_other_plan(tfsift, tmp_path):
    document = plan(resource("aws_iam_user.a", {"name": "ci"}, None), resource("aws_iam_user.b", None, {"name": "ci"}))
    files = {"main.tf": 'resource "aws_iam_user" "b" {\n  name = "ci"\n}\n', **workspaces("dev", "prod")}
    opened, plan_file = project(tmp_path, document, files)
    result = tfsift("patch", "-C", opened.root, plan_file, "--moves")
    assert (result.status, "+moved {" in result.out, "prod" in result.err) == (0, True, False)


def with_unpaired_file(tmp_path):
    """Its proof passes, and prod.tfvars belongs to no known state."""
    document, source = tagged(1)
    document["variables"] = {"size": {"value": 1}}
    opened, plan_file = project(tmp_path, document, {"main.tf": SIZED + source, "prod.tfvars": "size = 2\n"})
    fake = FakeTerraform(tmp_path, document)
    fake.plans(document, plan())
    return Project(opened.root, str(fake.path)), plan_file, fake


@pytest.mark.parametrize("destination", [[], ["--write"], ["-o", "noise.patch"]])
def test_with_no_proof_nothing_is_written(tfsift, tmp_path, destination):
    opened, plan_file, fake = with_unpaired_file(tmp_path)
    before = texts(opened.root)
    words = ["patch", "-C", opened.root, "--binary", fake.path, plan_file, "--suggested", "--verify", *destination]
    result = tfsift(*words)
    assert (result.status, result.out, texts(opened.root), list(tmp_path.rglob("*.patch"))) == (4, "", before, [])
    assert "Patch unverified" in result.err
    assert '\n  var_files = ["prod.tfvars"]\n' in result.err
    result = tfsift(*words, "--this-root-only")
    assert (result.status, "Patch verified" in result.err, "for this root only" in result.err) == (0, True, True)


def test_the_library_says_verified_only_of_all_that_a_patch_reaches(tmp_path):
    opened, plan_file, _ = with_unpaired_file(tmp_path)
    review = opened.review(plan_file)
    patch = review.patch([here("aws_vpc.n0", 'tags["BackupPlan"]')])
    result = opened.verify(review, patch)
    assert (result.status, "also reaches prod.tfvars" in result.summary) == (Status.UNVERIFIED, True)
    assert opened.verify(review, patch, this_root_only=True).status is Status.VERIFIED


@driven
async def test_the_app_asks_before_it_writes_without_a_proof_and_can_prove_this_root_only(tmp_path):
    opened, plan_file, _ = with_unpaired_file(tmp_path)
    async with using(app_for(opened, plan_file)) as user:
        await user.press("S", "v")
        await user.until("The patch also reaches prod.tfvars")
        await user.press("w")
        assert "without a proof?" in user.words
        await user.press("o", "v")
        await user.until("✓ verified")
        assert "for this root only" in user.words
        await user.press("w")
        assert "without a proof?" not in user.words
        await user.press("y")
        assert "ignore_tags" in texts(opened.root)["main.tf"]
        assert not user.app.state.reviews.scope.this_root_only


@pytest.mark.parametrize(
    ("files", "arguments", "size", "paired"),
    [
        ({"dev.tfvars": "zone = 1", "prod.tfvars": "zone = 2"}, ["-var-file=dev.tfvars", "-var=size=5"], 5, False),
        ({"dev.tfvars": "zone = 1", "prod.tfvars": "size = 2"}, ["-var-file=dev.tfvars", "-var=size=5"], 5, True),
        ({"all.tfvars": "size = 2", "prod.tfvars": "zone = 2"}, ["-var-file=all.tfvars"], 2, False),
        ({"all.tfvars": "size = 2", "prod.tfvars": "size = 3"}, ["-var-file=all.tfvars"], 2, True),
    ],
)
def test_a_workspace_is_not_planned_with_a_value_that_may_be_the_reviewed_ones(
    tmp_path, files, arguments, size, paired
):
    files = workspaces("dev", "prod") | files | {"zone.tf": 'variable "zone" {}\n'}
    assert (not others(tmp_path, files, *arguments, size=size)["repo@prod"].problem) is paired


def calls(source):
    return f'{PROVIDER}module "m" {{\n  source = "{source}"\n}}\n'


@pytest.mark.parametrize(
    ("own", "files", "links", "reached"),
    [
        ("dev", {"prod/main.tf": PROVIDER}, {}, []),
        ("dev", {"prod/main.tf": calls("../dev")}, {}, ["prod"]),
        ("dev", {"prod/aws.tf": PROVIDER}, {"prod/main.tf": "dev/main.tf"}, ["prod"]),
        ("dev", {"prod/main.tf": calls("./app")}, {"prod/app": "dev"}, ["prod"]),
        (".", {"envs/prod/main.tf": calls("../..")}, {}, ["envs/prod"]),
        (".infra/dev", {".infra/prod/main.tf": calls("../dev")}, {}, [".infra/prod"]),
        ("dev", {"examples/a/main.tf": calls("../../dev")}, {}, []),
        (
            "dev",
            {"a/main.tf": calls("../dev"), "a/terraform.tfstate": STATE, "b/main.tf": calls("../a")},
            {},
            ["a", "b"],
        ),
    ],
)
def test_other_folders_are_found_however_they_use_a_roots_own_file(tmp_path, own, files, links, reached):
    opened, plan_file = project(tmp_path, plan(foreign_tag("aws_vpc.a")), {f"{own}/main.tf": LOGS, **files})
    for link, target in links.items():
        (opened.root / link).symlink_to(opened.root / target)
    session = Session(Project(opened.root / own), plan_file)
    session.take(session.read())
    session.propose([here("aws_vpc.a", 'tags["Backup"]')])
    assert list(session.draft().patch.unplanned_roots) == reached


def test_audit_fixes_no_file_of_another_workspace_unasked(tfsift, tmp_path):
    source = 'resource "aws_vpc" "a" {\n  lifecycle {\n    ignore_changes = [arn, cidr_block]\n  }\n}\n'
    opened, _ = project(tmp_path, plan(), {"main.tf": source, **workspaces("dev", "prod")})
    words = ["audit", "-C", opened.root, "--no-plan", "--write"]
    assert ("also reaches repo@prod" in tfsift(*words).out, texts(opened.root)["main.tf"]) == (True, source)
    tfsift(*words, "--this-root-only")
    assert "[cidr_block]" in texts(opened.root)["main.tf"]


def test_a_variable_file_with_no_known_state_is_taken_to_share_the_common_one(tmp_path):
    files = sizes("dev.tfvars", "prod.tfvars") | {"all.tfvars": "zone = 1", "zone.tf": 'variable "zone" {}\n'}
    [prod] = others(tmp_path, files, "-var-file=all.tfvars", "-var-file=dev.tfvars").values()
    assert prod.found.entry.var_files == ("all.tfvars", "prod.tfvars")


@pytest.mark.parametrize(("files", "paired"), [({}, None), (sizes("b/terraform.tfvars"), ())])
def test_another_folder_is_not_planned_without_a_value_that_this_one_is_given(tmp_path, files, paired):
    assert pairs(others(tmp_path, {"b/main.tf": PROVIDER + SIZED, **files}, size=5)) == {"b": paired}


@pytest.mark.parametrize(
    ("kind", "path", "other", "status"),
    [
        ("acme_queue", "size", {"state": {"size": 1}}, Status.VERIFIED),
        ("acme_queue", "size", {}, Status.FAILED),
        ("aws_cloudwatch_log_group", "retention_in_days", {"state": {"retention_in_days": 1}}, Status.FAILED),
    ],
)
def test_in_a_root_that_nobody_reviewed_only_the_same_unguarded_drift_may_go(tmp_path, kind, path, other, status):
    address = f"module.app.{kind}.a"
    plans = {
        "a": plan(resource(address, {path: 9}, {path: 1}, state={path: 1})),
        "b": plan(resource(address, {path: 5}, {path: 1}, **other)),
    }
    top, _ = repository(tmp_path, plans, f'resource "{kind}" "a" {{\n  {path} = 1\n}}\n')
    session = Session(RootSet.find(top, plans=tmp_path / "plans"))
    session.take(session.read())
    both = session.current.reviews
    widened = Reviews(both.roots, both.scope._replace(names=["envs/a"]))
    part = widened.patch([here(address, path, root="envs/a")]).parts["envs/b"]
    assert compare(both.by_root["envs/b"].changes, [], part.offers).status is status


def backend(written, recorded):
    record = json.dumps({"backend": {"type": "local", "config": {"path": recorded}}})
    block = f'terraform {{\n  backend "local" {{\n    {written}\n  }}\n}}\n'
    return {"backend.tf": block, ".terraform/terraform.tfstate": record, recorded: STATE}


@pytest.mark.parametrize(
    ("files", "name", "is_reached"),
    [
        ({"terraform.tfstate": STATE}, "old.tfvars", False),
        (backend('path = "states/a"', "states/a"), "old.tfvars", False),
        ({"terraform.tfstate": STATE}, "eu-prod.tfvars", True),
        ({}, "old.tfvars", True),
        ({"terraform.tfstate": STATE, "eu.tfstate": STATE}, "eu.tfvars", True),
        (backend("", "states/a"), "eu.tfvars", True),
    ],
)
def test_an_unused_variable_file_needs_no_plan_where_there_is_only_one_state(tfsift, tmp_path, files, name, is_reached):
    _, words = shifting(tmp_path, files | sizes(name) | {"size.tf": SIZED})
    result = tfsift(*words, *KEYS)
    assert (result.status, name in result.err) == (int(is_reached), is_reached), result.err


def test_no_suggestion_hides_a_key_that_an_unused_variable_file_sets(tfsift, tmp_path):
    document = plan(foreign_tag("aws_vpc.a", own={"App": "a"}), variables={"tags": {"value": {"App": "a"}}})
    files = {"terraform.tfvars": 'tags = { App = "a" }', "next.tfvars": 'tags = { Backup = "hourly" }'}
    opened, plan_file = project(tmp_path, document, {"main.tf": LOGS, "terraform.tfstate": STATE, **files})
    result = tfsift("patch", "-C", opened.root, plan_file, "--suggested")
    assert (result.out, "next.tfvars sets Backup" in result.err) == ("", True)


def test_a_backend_file_that_selects_another_state_is_in_reach(tmp_path):
    files = backend("", "a.state") | {"a.tfbackend": 'path = "a.state"', "env/b.tfbackend": 'path = "b.state"'}
    assert pairs(others(tmp_path, files)) == {"env/b.tfbackend": None}
    assert others(tmp_path, files | {".tfsift.toml": 'exclude = ["env/*"]'}) == {}


def test_the_variable_files_of_a_given_plan_are_found_outside_its_folder(tmp_path):
    files = {"app/main.tf": SIZED, ".git/HEAD": "", "vars/dns.tfvars": "zone = 1"}
    files |= sizes("vars/dev.tfvars", "vars/prod.tfvars")
    opened, plan_file = project(tmp_path, plan(variables={"size": {"value": 2}}), files)
    opened = Project(opened.root / "app")
    assert pairs(RootSet.of(opened).unreviewed({".": opened.review(plan_file)}).roots()) == {"vars/prod.tfvars": None}


@pytest.mark.parametrize(
    ("files", "paired"),
    [(["b/values.tfvars"], ("values.tfvars",)), (["b/terraform.tfvars", "b/old.tfvars"], None)],
)
def test_another_folder_is_not_planned_with_a_file_that_may_be_left_over(tmp_path, files, paired):
    assert pairs(others(tmp_path, {"b/main.tf": PROVIDER + SIZED, **sizes(*files)}, size=1))["b"] == paired


def test_a_rename_does_not_excuse_another_mark_in_its_file(tmp_path):
    renamed = resource("aws_iam_user.a", {"name": "ci"}, None), resource("aws_iam_user.b", None, {"name": "ci"})
    source = 'resource "aws_iam_user" "b" {\n  name = "ci"\n}\nresource "aws_vpc" "a" {\n}\n'
    files = {"moved.tf": source, **workspaces("dev", "prod")}
    session = Session(*project(tmp_path, plan(*renamed, foreign_tag("aws_vpc.a")), files))
    session.take(session.read())
    session.propose([*session.certain(Remedy.MOVE), here("aws_vpc.a", 'tags["Backup"]')])
    assert session.draft().patch.unplanned_roots == ("repo@prod",)


@pytest.mark.parametrize("marked", ["a", "b"])
def test_a_shared_block_that_one_root_leaves_alone_is_left_alone_by_all(tfsift, tmp_path, marked):
    def queue(name, live, state):
        return resource(f"module.app.acme_queue.{name}", {"size": live}, {"size": 1}, state={"size": state})

    edited = resource("module.app.acme_queue.jobs", {"size": 5}, {"size": 1})
    plans = {"a": plan(queue("web", 9, 1), edited), "b": plan(queue("jobs", 9, 1), queue("web", 9, 1))}
    source = "".join(f'resource "acme_queue" "{name}" {{\n  size = 1\n}}\n' for name in ("jobs", "web"))
    top, words = repository(tmp_path, plans, source)
    result = tfsift("patch", *words, "--ignore-globally", f"envs/{marked}:module.app.acme_queue.web", "size", "--write")
    jobs, _, web = texts(top)["modules/app/main.tf"].partition('"web"')
    assert ("ignore_changes" in jobs, "ignore_changes" in web, "WARNING" in result.err) == (False, True, False)
    assert "envs/b: module.app.acme_queue.jobs: left alone, as envs/a uses it too" in result.err


@pytest.mark.parametrize(
    ("old", "files", "doubted"),
    [
        ("abc", {}, None),
        ("ac", {}, None),
        ("ax", {}, "names"),
        ("axc", {}, "names"),
        ("ax", {"n.auto.tfvars": 'names = ["a", "c"]'}, None),
    ],
)
@pytest.mark.parametrize("is_default", [True, False])
def test_only_the_reviewed_roots_loss_may_rest_on_a_value_that_no_file_sets(tmp_path, old, files, doubted, is_default):
    default = '["a", "c"]' if is_default else "[]"
    source = f'variable "names" {{\n  default = {default}\n}}\n' + test_keys.source("var.names")
    words = two_workspaces(tmp_path, source, {"dev": [], "prod": []}, {f"app/{name}": files[name] for name in files})
    for name, rows in (("dev", test_keys.shifted()), ("prod", test_keys.shifted(old, "ac"))):
        document = plan(*rows, variables={"names": {"value": ["a", "c"]}})
        write_files(tmp_path / "plans", {f"app@{name}/plan.json": json.dumps(document)})
    session = Session(RootSet.find(words[2], plans=tmp_path / "plans"))
    session.take(session.read())
    reviews = session.current.reviews
    dev, prod = reviews.by_root["app@dev"], reviews.by_root["app@prod"]
    mark = Mark(Remedy.SPLIT, f"{test_keys.BLOCK}[1]", "name")
    part = keys_for_other_root(prod.remedy_context, mark, prod.context.declared(mark.address))
    assert assumed_list(dev.offer_part(mark), part, prod) == doubted
    assert assumed_list(dev.offer_part(mark), part, prod, has_entry=True) == (None if is_default else doubted)
