"""Rows gathered by their reason."""

import json
import shlex
import shutil

import pytest

from tests.builders import foreign_tag, plan, project, resource, review
from tests.evidence.repositories import Repository
from tfsift import Project
from tfsift.overview.overview import Overview
from tfsift.review.root import Root
from tfsift.roots.reviews import Reviews
from tfsift.workspace.reviewing import RootOptions


def groups_of(*reviews):
    overview = Overview(Reviews([Root(reviewed.context.root, reviewed) for reviewed in reviews]))
    rows = [row for reviewed in reviews for row in (*reviewed.changes, *reviewed.unplanned)]
    assert sorted(id(row) for group in overview.groups for row in group.rows) == sorted(map(id, rows))
    return overview.groups


def lines_of(*reviews):
    return [(group.title, group.effect) for group in groups_of(*reviews)]


def thing(name, *lines):
    return f'resource "example_thing" "{name}" {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


def changed(name, attribute, old, new, **more):
    return resource(f"example_thing.{name}", {attribute: old}, {attribute: new}, **more)


def test_two_edits_of_one_commit_are_two_groups_each_with_all_that_it_reaches(tmp_path):
    source = 'variable "days" {}\nvariable "size" {}\n' + thing("a", "days = var.days") + thing("b", "keep = var.days")
    source += thing("c", "size = var.size")
    repository = Repository(tmp_path, {"main.tf": source, "terraform.tfvars": "days = 30\nsize = 1\n"})
    commit = repository.commit({"terraform.tfvars": "days = 90\nsize = 2\n"})
    rows = changed("a", "days", 30, 90), changed("b", "keep", 30, 90), changed("c", "size", 1, 2)
    days, size = groups_of(repository.review(*rows))
    assert (days.title, days.effect, size.title) == ("days: 30 → 90", "changes 2", "size: 1 → 2")
    assert (days.commit.id, str(days.place), str(size.place)) == (commit, "terraform.tfvars:1", "terraform.tfvars:2")
    assert [line.sign + line.text for line in days.source_lines] == ["-days = 30", "+days = 90"]


@pytest.mark.parametrize(
    ("old", "new", "row", "title"),
    [
        ("", "size = 2", ("size", None, 2), "Set size of example_thing.a to 2"),
        ("size = 2", "", ("size", 2, None), "Remove size of example_thing.a"),
        ('ids = ["a"]', 'ids = ["a", "b"]', ("ids", ["a"], ["a", "b"]), 'Add "b" to ids of example_thing.a'),
        ("size = 1 + 1", "size = 1 + 2", ("size", 2, 3), "size of example_thing.a: 2 → 3"),
        (
            'password = "kX9v2mQ"',
            'password = "Zr7t4wL"',
            ("password", "kX9v2mQ", "Zr7t4wL"),
            "Edit password of example_thing.a",
        ),
    ],
)
def test_an_uncommitted_edit_is_named_in_the_words_of_the_source(tmp_path, old, new, row, title):
    repository = Repository(tmp_path, thing("a", "other = 1", old))
    repository.write(thing("a", "other = 1", new))
    (group,) = groups_of(repository.review(changed("a", *row)))
    assert (group.title, bool(group.source_lines)) == (title, "password" not in title)


def test_an_item_that_leaves_a_list_takes_the_shift_with_it(tmp_path):
    block = thing("a", "count = length(local.names)", "name = local.names[count.index]")
    repository = Repository(
        tmp_path, *(f"locals {{\n  names = {names}\n}}\n{block}" for names in ('["x", "y"]', '["y"]'))
    )
    shifted = changed("a[0]", "name", "x", "y", replace=[["name"]])
    (group,) = groups_of(repository.review(shifted, resource("example_thing.a[1]", {"name": "y"}, None)))
    assert (group.title, group.effect) == ('Drop "x" from local.names', "destroys 1, replaces 1, as indexes shift")
    assert ({row.verdict for row in group.rows}, group.fix.arguments[0]) == ({"real"}, "--split")


def upgraded(tmp_path):
    call = 'module "api" {{\n  source = "git::https://git.example.com/api.git?ref={}"\n}}\n'
    repository = Repository(tmp_path, call.format("v1.9.0"), call.format("v1.10.0"))
    manifest = {"Modules": [{"Key": "api", "Dir": ".terraform/modules/api"}]}
    repository.write(
        {
            ".terraform/modules/modules.json": json.dumps(manifest),
            ".terraform/modules/api/main.tf": thing("a", "size = 2") + thing("new"),
        }
    )
    return repository


RESIZED = resource("module.api.example_thing.a", {"size": 1}, {"size": 2})


def test_an_upgrade_holds_what_it_changes_adds_and_removes(tmp_path):
    rows = resource("module.api.example_thing.new", None, {}), resource("module.api.example_thing.old", {"x": 1}, None)
    assert lines_of(upgraded(tmp_path).review(RESIZED, *rows)) == [
        ("Upgrade module.api from v1.9.0 to v1.10.0", "destroys 1, creates 1, changes 1")
    ]


def test_an_upgrade_is_not_blamed_for_what_the_base_plans_too(tmp_path):
    repository = upgraded(tmp_path)
    assert repository.row(RESIZED).commit.id == repository.commits[-1]
    opened, plan_file = Project(repository.folder), tmp_path / "plan.json"
    (group,) = groups_of(opened.compare(opened.review(plan_file), plan_file))
    assert (group.section.name, group.commit, group.rows[0].commit) == ("STANDING", None, None)
    assert "Upgrade" not in group.title


def test_with_no_history_rows_gather_by_their_place_and_their_cascade(tmp_path):
    source = "locals {\n  zone = 2\n}\n" + thing("a", "zone = local.zone") + thing("b", "zone = local.zone")
    source += thing("c", "of = example_thing.a.id") + thing("d", "size = 2")
    rows = (
        resource("example_thing.a", {"id": "1", "zone": 1}, {"zone": 2}, unknown={"id": True}, replace=[["zone"]]),
        changed("b", "zone", 1, 2),
        resource("example_thing.c", {"of": "1"}, {}, unknown={"of": True}),
        changed("d", "size", 1, 2),
    )
    assert lines_of(review(tmp_path, plan(*rows), source)) == [
        ("local.zone: 1 → 2", "replaces 1, changes 2"),
        ("size of example_thing.d: 1 → 2", "changes 1"),
    ]


def test_new_blocks_that_refer_to_each_other_are_one_edit(tmp_path):
    source = thing("a") + thing("b", "of = example_thing.a.id") + thing("c")
    rows = (resource(f"example_thing.{name}", None, {}, unknown={"id": True}) for name in "abc")
    assert lines_of(review(tmp_path, plan(*rows), source)) == [
        ("Add example_thing.a and 1 more block", "creates 2"),
        ("Add example_thing.c", "creates 1"),
    ]


def test_each_outside_writer_is_one_group_in_all_roots(tmp_path):
    joined = resource("example_team.ops", {"users": ["a", "guest"]}, {"users": ["a"]}, state={"users": ["a"]})
    plans = {
        "prod": plan(foreign_tag("aws_vpc.a", "acme:owner"), foreign_tag("aws_vpc.b", "Hold"), joined),
        "test": plan(foreign_tag("aws_subnet.c", "acme:scanned")),
    }
    reviews = []
    for name, document in plans.items():
        opened, plan_file = project(tmp_path / name, document)
        reviews.append(Project(opened.root, options=RootOptions(name=name)).review(plan_file))
    assert [(group.section.name, group.title, group.roots) for group in groups_of(*reviews)] == [
        ("OUTSIDE", '"guest" added to users of example_team.ops', ["prod"]),
        ("NOISE", "acme:* added to tags of 2 resources", ["prod", "test"]),
        ("NOISE", "Hold added to tags of aws_vpc.b", ["prod"]),
    ]


def test_a_key_stays_while_other_groups_come_and_go(tmp_path):
    tagged = foreign_tag("aws_vpc.a")
    (alone,) = groups_of(review(tmp_path, plan(tagged)))
    edit, later = groups_of(review(tmp_path, plan(tagged, foreign_tag("aws_vpc.b"), changed("a", "size", 1, 2))))
    assert alone.key == later.key != edit.key
    assert alone.id != later.id


def test_the_command_of_a_fix_can_be_pasted(tfsift, tmp_path):
    rows = resource('example_thing.old["a b"]', {"name": "n"}, None), resource("example_thing.new", None, {"name": "n"})
    opened, plan_file = project(tmp_path, plan(*rows), thing("new", 'name = "n"'))
    out = tfsift("check", plan_file, "-C", opened.root, "--brief").out
    assert 'Rename example_thing.old["a b"] to example_thing.new' in out
    words = shlex.split(out.partition("with a moved block: tfsift ")[2].splitlines()[0])
    assert "+moved {" in tfsift(*words).out


def test_a_fix_says_so_if_it_ends_only_some_of_the_groups_rows(tmp_path):
    def summary(second):
        rows = (resource(f"example_thing.a[{at}]", {"size": 2}, {"size": 1}, state={"size": 1}) for at in (0, 1))
        (group,) = groups_of(
            review(tmp_path, plan(*rows), thing("a", "count = 2", f"size = [1, {second}][count.index]"))
        )
        return group.fix.summary

    assert summary("1") == "write the live value into the source"
    assert summary("log(2, 2)") == "write the live value into the source (1 of 2 changes)"


def test_a_brief_report_has_the_groups_and_no_rows(tfsift, tmp_path):
    plan_file = project(tmp_path, plan(changed("a", "size", 1, 2)))[1]
    brief, whole = tfsift("check", plan_file, "--brief").out, tfsift("check", plan_file).out
    assert "  size of example_thing.a: 1 → 2  changes 1\n" in brief
    assert ("[real: edit]" in brief, "[real: edit]" in whole) == (False, True)
    assert tfsift("check", plan_file, "--brief", "--format", "json").status == 1


def test_with_no_history_a_downloaded_module_is_one_place(tmp_path):
    repository = upgraded(tmp_path)
    shutil.rmtree(repository.folder / ".git")
    reviewed = repository.review(RESIZED, resource("module.api.example_thing.new", None, {}))
    assert lines_of(reviewed) == [("Changes in module.api", "creates 1, changes 1")]


def test_a_replacement_that_names_no_value_goes_with_the_objects_edit(tmp_path):
    replaced = changed("a", "size", 1, 2, actions=["delete", "create"])
    assert lines_of(review(tmp_path, plan(replaced))) == [("size of example_thing.a: 1 → 2", "replaces 1")]


def test_rows_in_doubt_stand_apart_from_the_noise_of_the_same_writer(tmp_path):
    rows = [foreign_tag(f"aws_vpc.{name}", "acme:scan") for name in "abc"]
    opened, plan_file = project(tmp_path, plan(*rows))
    untagged = resource("aws_vpc.c", rows[2]["change"]["after"])
    (tmp_path / "base.json").write_text(json.dumps(plan(*rows[:2], untagged)))
    groups = groups_of(opened.compare(opened.review(plan_file), tmp_path / "base.json"))
    assert [(group.section.name, group.title) for group in groups] == [
        ("OUTSIDE", "acme:scan added to tags of aws_vpc.c"),
        ("NOISE", "acme:scan added to tags of 2 resources"),
    ]


@pytest.mark.parametrize(
    ("replace", "expected"),
    [((), [("UNEXPLAINED", 1), ("NOISE", 2)]), ([["owner"]], [("OUTSIDE", 2), ("NOISE", 1)])],
)
def test_a_doubtful_follower_leaves_the_noise_and_a_destroy_keeps_its_cause(tmp_path, replace, expected):
    source = 'resource "aws_vpc" "a" {}\nresource "aws_vpc" "b" {}\n' + thing("c", "owner = aws_vpc.a.owner_id")
    tagged = foreign_tag("aws_vpc.a", owner_id="1")
    del tagged["change"]["after"]["owner_id"]
    tagged["change"]["after_unknown"] = {"owner_id": True}
    follower = resource(
        "example_thing.c", {"owner": "1"}, {}, state={"owner": "0"}, unknown={"owner": True}, replace=replace
    )
    groups = groups_of(review(tmp_path, plan(tagged, foreign_tag("aws_vpc.b"), follower), source))
    assert [(group.section.name, len(group.rows)) for group in groups] == expected


def test_a_danger_stands_with_the_edit_that_brings_it(tmp_path):
    def database(size, network):
        access = [{"authorized_networks": [{"value": network}]}]
        return {"name": "db", "settings": [{"disk_size": size, "ip_configuration": access}]}

    edited = resource("google_sql_database_instance.db", database(10, "10.0.0.0/8"), database(20, "0.0.0.0/0"))
    (group,) = groups_of(review(tmp_path, plan(edited)))
    ((_, (row,)),) = group.dangers
    assert "authorized_networks" in row.path


def test_a_danger_stands_with_its_edit_and_not_with_a_cascade_into_the_same_object(tmp_path):
    source = 'resource "google_service_account" "ci" {\n  account_id = "%s"\n}\n'
    source += (
        'resource "google_project_iam_member" "ci" {\n  role = "%s"\n  member = google_service_account.ci.member\n}\n'
    )
    repository = Repository(tmp_path, {"main.tf": source % ("old", "roles/viewer")})
    repository.commit({"main.tf": source % ("new", "roles/owner")})
    unknown, member = {"member": True}, {"member": "serviceAccount:old"}
    account = resource(
        "google_service_account.ci",
        {"account_id": "old"} | member,
        {"account_id": "new"},
        unknown=unknown,
        replace=[["account_id"]],
    )
    grant = resource(
        "google_project_iam_member.ci",
        {"role": "roles/viewer"} | member,
        {"role": "roles/owner"},
        unknown=unknown,
        replace=[["member"], ["role"]],
    )
    dangerous = [group.title for group in groups_of(repository.review(account, grant)) if group.dangers]
    assert dangerous == ['role of google_project_iam_member.ci: "roles/viewer" → "roles/owner"']


def test_a_title_counts_many_unexplained_attributes(tmp_path):
    repository = Repository(tmp_path, {"main.tf": thing("a", "x = 1", "y = 1", "z = 1")})
    repository.commit({"README.md": "Notes\n"})
    row = resource("example_thing.a", {"x": None, "y": 2, "z": 2}, dict.fromkeys("xyz", 1))
    assert lines_of(repository.review(row))[0][0] == "The API reports another value for 3 attributes of example_thing.a"
