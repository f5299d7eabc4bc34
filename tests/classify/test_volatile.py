"""Values from the clock, and the edits that hide in the same text or the same unknown map."""

import pytest

from tests.builders import plan, resource, review
from tests.classify.sketches import block, rows, summary

THEN = "2024-01-02T03:04:05Z"
NOISE, UNSURE, EDIT = "noise volatile", "unsure volatile", "real edit"


@pytest.mark.parametrize(
    ("name", "expression", "live", "expected"),
    [
        ("description", "timestamp()", THEN, NOISE),
        ("description", '"at ${timestamp()}"', f"at {THEN}", NOISE),
        ("description", 'formatdate("DD MMM YYYY hh:mm ZZZ", timestamp())', "02 Jan 2024 03:04 UTC", NOISE),
        ("name", '"app-${substr(uuid(), 0, 8)}"', "app-0a1b2c3d", NOISE),
        ("name", 'lower(replace("App ${timestamp()}", "/[ :]/", "-"))', "app-2024-01-02t03-04-05z", NOISE),
        ("name", 'replace("web ${timestamp()}", " ", "-")', f"app-{THEN}", UNSURE),
        ("name", 'format("app-%s", timestamp())', f"prod-app-{THEN}", UNSURE),
        ("name", '"app-${timestamp()}"', f"app-old-{THEN}", UNSURE),
        ("name", '"app-${timestamp()}"', f"app-{THEN}-old", UNSURE),
        ("name", "timestamp()", "never", UNSURE),
        ("name", "timestamp()", None, EDIT),
        ("password", 'bcrypt("a")', "$2a$10$abc", UNSURE),
        ("redeploy_name", "timestamp()", THEN, UNSURE),
    ],
)
def test_text(tmp_path, name, expression, live, expected):
    source = block("example_thing", f"{name} = {expression}")
    assert rows(tmp_path, "example_thing", {name: live}, {}, source, unknown={name: True}) == {name: expected}


@pytest.mark.parametrize(("live", "expected"), [(f"v2-{THEN}", NOISE), (f"v1-{THEN}", UNSURE)])
def test_plantimestamp(tmp_path, live, expected):
    source = block("aws_vpc", 'tags = { At = "v2-${plantimestamp()}" }')
    found = rows(tmp_path, "aws_vpc", {"tags": {"At": live}}, {"tags": {"At": "v2-2025-01-01T00:00:00Z"}}, source)
    assert found == {'tags["At"]': expected}


@pytest.mark.parametrize(
    ("body", "others"),
    [
        ('tags = merge(local.stamp, { Name = "a" })', {}),
        ('tags = merge(local.stamp, { Name = "b" })', {'tags["Name"]': EDIT}),
        ('tags = merge(local.stamp, { Name = "a", New = 1 })', {'tags["New"]': EDIT}),
        ("tags = local.stamp", {'tags["Name"]': "unsure removed-entry"}),
        ('tags = local.stamp\nlifecycle {\nignore_changes = [tags["Name"]]\n}', {}),
        ('tags = merge(local.stamp, { Name = file("a") })', {"tags": "unsure unknown-value"}),
        ('tags = merge(jsondecode(file("a")), local.stamp)', {"tags": "unsure unknown-value"}),
    ],
)
def test_other_keys_of_an_unknown_map(tmp_path, body, others):
    source = "locals {\nstamp = { At = timestamp() }\n}\n" + block("aws_vpc", body)
    tags, unknown = {"At": THEN, "Name": "a"}, {"tags": True, "tags_all": True}
    found = rows(tmp_path, "aws_vpc", {"tags": tags, "tags_all": tags}, {}, source, unknown=unknown)
    assert found == {'tags["At"]': NOISE} | others


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize(
    ("kind", "own", "merged", "defaults"),
    [
        ("aws_vpc", "tags", "tags_all", "default_tags {\ntags = %s\n}"),
        ("google_storage_bucket", "labels", "terraform_labels", "default_labels = %s"),
    ],
)
def test_provider_defaults_behind_an_unknown_map(tmp_path, kind, own, merged, defaults, is_edited):
    defaults %= '{ env = "b" }' if is_edited else '{ env = "a" }'
    source = f'provider "{kind.split("_")[0]}" {{\n{defaults}\n}}\n' + block(kind, f"{own} = {{ at = timestamp() }}")
    live = {own: {"at": THEN}, merged: {"at": THEN, "env": "a"}}
    found = rows(tmp_path, kind, live, {}, source, unknown={own: True, merged: True})
    assert found == {f'{own}["at"]': NOISE} | ({f'{merged}["env"]': EDIT} if is_edited else {})


def test_through_a_module_input(tmp_path):
    files = {
        "main.tf": 'variable "env" {}\nmodule "a" {\nsource = "./a"\ntags = { At = timestamp(), Env = var.env }\n}\n',
        "a/main.tf": 'variable "tags" {}\n' + block("aws_vpc", "tags = var.tags"),
    }
    entry = resource("module.a.aws_vpc.this", {"tags": {"At": THEN, "Env": "a"}}, {}, unknown={"tags": True})
    reviewed = review(tmp_path, plan(entry, variables={"env": {"value": "a"}}), files)
    assert summary(reviewed) == {'tags["At"]': NOISE}
    assert "the input tags of module.a" in reviewed.changes[0].why


def test_without_source_an_unknown_map_is_unsure(tmp_path):
    found = rows(tmp_path, "aws_vpc", {"tags": {"At": THEN}}, {}, unknown={"tags": True})
    assert found == {"tags": "unsure unknown-value"}
