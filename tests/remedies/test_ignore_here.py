import pytest

from tests.builders import case, foreign_tag, here, patched, plan, resource, review
from tfsift import Refusal, RefusedError

VPC = 'resource "aws_vpc" "a" {\n}\n'
TAG = 'tags["Backup"]'


def lifecycle(entries):
    return f'resource "aws_vpc" "a" {{\n  lifecycle {{\n    ignore_changes = {entries}\n  }}\n}}\n'


def test_the_override_in_force_gets_the_entry(tmp_path):
    files = {"main.tf": lifecycle("[a]"), "a_override.tf": lifecycle("[b]"), "override.tf": lifecycle("[]")}
    changed = patched(review(tmp_path, plan(foreign_tag("aws_vpc.a")), files), here("aws_vpc.a", TAG))
    assert list(changed) == ["a_override.tf"]
    assert f"[b, {TAG}]" in changed["a_override.tf"]


@pytest.mark.parametrize("entries", ["all", "[tags]", '["tags"]', f"[{TAG}]"])
def test_what_is_ignored_already_adds_nothing(tmp_path, entries):
    assert patched(review(tmp_path, plan(foreign_tag("aws_vpc.a")), lifecycle(entries)), here("aws_vpc.a", TAG)) == {}


def test_a_dotted_key_does_not_count_and_is_never_written(tmp_path):
    reviewed = review(tmp_path, plan(foreign_tag("aws_vpc.a")), lifecycle("[tags.Backup]"))
    assert f"[tags.Backup, {TAG}]" in patched(reviewed, here("aws_vpc.a", "tags.Backup"))["main.tf"]


@pytest.mark.parametrize(("registry", "edited"), [("opentofu.org", "main.tofu"), ("terraform.io", "main.tf")])
def test_the_file_that_the_binary_reads_is_edited(tmp_path, registry, edited):
    row = foreign_tag("aws_vpc.a") | {"provider_name": f"registry.{registry}/hashicorp/aws"}
    document = plan(row, **({"complete": True} if edited == "main.tf" else {}))
    assert list(patched(review(tmp_path, document, {"main.tf": VPC, "main.tofu": VPC}), here("aws_vpc.a", TAG))) == [
        edited
    ]


def test_the_reviewer_can_change_the_comment(tmp_path):
    text = patched(review(tmp_path, plan(foreign_tag("aws_vpc.a")), VPC), here("aws_vpc.a", TAG, reason="Ops\nasked"))
    assert "      # Ops asked\n" in text["main.tf"]


def test_an_offer_lists_other_calls_and_warns_of_a_real_change(tmp_path):
    noisy = resource(
        "module.a.aws_ecs_service.s", {"desired_count": 5}, {"desired_count": 1}, state={"desired_count": 1}
    )
    edited = resource('module.b["x"].aws_ecs_service.s', {"desired_count": 1}, {"desired_count": 2})
    calls = 'module "a" {\n  source = "./m"\n}\nmodule "b" {\n  source = "./m"\n}\n'
    reviewed = review(
        tmp_path, plan(noisy, edited), {"main.tf": calls, "m/s.tf": 'resource "aws_ecs_service" "s" {}\n'}
    )
    offer = reviewed.offer(here("module.a.aws_ecs_service.s", "desired_count"))
    assert offer.silences == reviewed.changes
    assert offer.warnings == ('It hides 1 real change: module.b["x"].aws_ecs_service.s desired_count.',)
    assert "2 calls" in offer.caveats[0]
    assert reviewed.suggestions() == ()


def test_a_set_is_ignored_only_whole_and_with_a_warning(tmp_path):
    opened, plan_file = case(tmp_path, "look-alikes")
    reviewed = opened.review(plan_file)
    assert (
        "cannot name a part of a set" in reviewed.offer(here("aws_security_group.db", "ingress[0].cidr_blocks")).reason
    )
    offer = reviewed.offer(here("aws_security_group.db", "ingress"))
    assert "network traffic" in offer.warnings[0]
    assert "later edits included" in offer.caveats[0]


def test_the_first_hop_silences_the_rest_of_a_cascade(tmp_path):
    opened, plan_file = case(tmp_path, "spent-key")
    offer = opened.review(plan_file).offer(here("aws_instance.node", "user_data"))
    assert [row.address for row in offer.silences] == ["aws_instance.node", "aws_ssm_parameter.node_id"]


DISK = {"volume_size": 1}
REPLACED = {"actions": ["delete", "create"]}


@pytest.mark.parametrize(
    ("row", "path", "because"),
    [
        (resource("aws_instance.a", None, {"ami": "1"}), "ami", "no effect on a create"),
        (resource("aws_instance.a", {"ami": "1"}, None), "ami", "no effect on a delete"),
        (
            resource("aws_instance.a", {"ami": "1"}, {"ami": "2"}, **REPLACED, action_reason="replace_because_tainted"),
            "ami",
            "no attribute forces",
        ),
        (
            resource("aws_instance.a", {"ami": "1"}, **REPLACED, action_reason="replace_by_triggers"),
            "ami",
            "no attribute forces",
        ),
        (resource("aws_instance.a", {"arn": "1"}, {"arn": "2"}), "arn", "Only the provider sets"),
        (
            resource("aws_instance.a", {"root_block_device": [DISK]}, {"root_block_device": [DISK, DISK]}),
            "root_block_device[1]",
            "element that is new",
        ),
        (resource("aws_instance.a", {"tags_all": {"k": "1"}}, {"tags_all": {"k": "2"}}), 'tags_all["k"]', "never ends"),
        (foreign_tag("aws_instance.a"), 'tags["backup"]', f"Did you mean {TAG}?"),
        (foreign_tag("aws_instance.a"), "tags[Backup]", "is not an attribute path"),
    ],
)
def test_an_ignore_that_would_do_nothing_is_refused(tmp_path, row, path, because):
    refusal = review(tmp_path, plan(row), 'resource "aws_instance" "a" {}\n').offer(here("aws_instance.a", path))
    assert isinstance(refusal, Refusal)
    assert because in f"{refusal.reason} {refusal.instead}"


@pytest.mark.parametrize(
    ("files", "because"), [(None, "needs the source"), ('resource "aws_vpc" "a" {\n  x =\n}\n', "main.tf:2")]
)
def test_missing_or_broken_source_is_the_reason(tmp_path, files, because):
    with pytest.raises(RefusedError, match=because):
        review(tmp_path, plan(foreign_tag("aws_vpc.a")), files).patch([here("aws_vpc.a", TAG)])


def test_a_module_outside_the_repository_is_not_edited(tmp_path):
    files = {"main.tf": 'module "m" {\n  source = "../other"\n}\n', "../other/main.tf": VPC}
    refusal = review(tmp_path, plan(foreign_tag("module.m.aws_vpc.a")), files).offer(here("module.m.aws_vpc.a", TAG))
    assert "outside the repository" in refusal.reason


def test_a_patch_file_quotes_no_secret_from_the_source(tmp_path):
    row = resource(
        "aws_db_instance.a",
        {"password": "hunter2-x", "port": 2},
        {"password": "hunter2-x", "port": 1},
        sensitive={"password": True},
    )
    reviewed = review(tmp_path, plan(row), 'resource "aws_db_instance" "a" {\n  password = "hunter2-x"\n}\n')
    diff = reviewed.patch([here("aws_db_instance.a", "port")]).diff()
    assert b"+      port," in diff
    assert b"hunter2" not in diff


def test_a_patch_file_that_must_quote_a_secret_is_refused(tmp_path):
    row = resource(
        "aws_db_instance.a",
        {"password": "hunter2-x", "port": 2},
        {"password": "hunter2-x", "port": 1},
        sensitive={"password": True},
    )
    patch = review(tmp_path, plan(row), 'resource "aws_db_instance" "a" { password = "hunter2-x" }\n').patch(
        [here("aws_db_instance.a", "port")]
    )
    assert "hunter2" not in patch.preview(patch.files[0])
    with pytest.raises(RefusedError, match="sensitive"):
        patch.diff()
