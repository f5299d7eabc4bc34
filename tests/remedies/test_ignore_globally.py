import json

import pytest

from tests.builders import foreign_tag, globally, patched, plan, project, resource, review, write_files

TAG = 'tags["Backup"]'
MARK = globally("aws_vpc.a", TAG)
VPC = 'resource "aws_vpc" "a" {\n}\n'
NOISY = foreign_tag("aws_vpc.a")


def blocks(*addresses, body=""):
    return "".join('resource "{}" "{}" {{\n{}}}\n'.format(*address.split("."), body) for address in addresses)


def ignoring(text):
    """The blocks of a file that have an ignore."""
    return [block.split('"')[3] for block in text.split("resource ")[1:] if "ignore_changes" in block]


def test_a_missing_provider_block_is_written_and_the_rule_recorded(tmp_path, golden):
    golden("patches/new-provider.patch", review(tmp_path, plan(NOISY), VPC).patch([MARK]).diff())


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        ('keys = ["A"]', 'keys = ["A", "Backup"]'),
        ("keys = var.keys", 'keys = setunion(coalesce(var.keys, []), ["Backup"])'),
        ('key_prefixes = ["x"]', '      "Backup",\n'),
    ],
)
def test_an_existing_setting_is_merged(tmp_path, existing, expected):
    opened, plan_file = project(
        tmp_path, plan(NOISY), f'provider "aws" {{\n  ignore_tags {{\n    {existing}\n  }}\n}}\n{VPC}'
    )
    reviewed = opened.review(plan_file)
    opened.write(reviewed, reviewed.patch([MARK]))
    text = (opened.root / "main.tf").read_text()
    assert expected in text
    assert text.count("ignore_tags") == 1
    assert patched(opened.reload(reviewed), MARK) == {}


def test_an_override_of_the_setting_is_the_one_edited(tmp_path):
    setting = 'provider "aws" {\n  ignore_tags {\n    keys = ["A"]\n  }\n}\n'
    files = {"main.tf": setting + VPC, "override.tf": setting}
    assert set(patched(review(tmp_path, plan(NOISY), files), MARK)) == {".tfsift.toml", "override.tf"}


SETTER = resource("aws_subnet.b", {"tags": {"Backup": "weekly"}})
DATA = {"address": "data.aws_vpc.d", "mode": "data", "values": {"tags": {"Backup": "yes"}}}


@pytest.mark.parametrize(
    ("more", "source", "because"),
    [
        ([SETTER], blocks("aws_subnet.b", body='  tags = { Backup = "weekly" }\n'), "aws_subnet.b sets a matching key"),
        (
            [],
            blocks("aws_subnet.b", body='  count = 0\n  tags = { Backup = "x" }\n'),
            "aws_subnet.b sets a matching key",
        ),
        (
            [resource("aws_autoscaling_group.b", {"tag": [{"key": "Backup", "value": "x"}]})],
            blocks("aws_autoscaling_group.b", body="  tag {\n  }\n"),
            "aws_autoscaling_group.b sets a matching key",
        ),
        ([], 'provider "aws" {\n  default_tags {\n    tags = { Backup = "x" }\n  }\n}\n', "its defaults set"),
        ([], 'data "aws_vpc" "d" {}\noutput "o" {\n  value = data.aws_vpc.d.tags\n}\n', "data.aws_vpc.d reads"),
        ([], 'provider "aws" {\n  dynamic "ignore_tags" {\n  }\n}\n', "is computed"),
    ],
)
def test_an_unsafe_provider_setting_gives_way_to_ignore_changes(tmp_path, more, source, because):
    document = plan(NOISY, *more, prior_state={"values": {"root_module": {"resources": [DATA]}}})
    reviewed = review(tmp_path, document, VPC + source)
    assert any(because in caveat for caveat in reviewed.offer(MARK).caveats)
    text = patched(reviewed, MARK)["main.tf"]
    assert ignoring(text) == ["a"]
    assert '"Backup",' not in text


def test_a_data_source_whose_tags_nobody_reads_is_no_obstacle(tmp_path):
    document = plan(NOISY, prior_state={"values": {"root_module": {"resources": [DATA]}}})
    source = VPC + 'data "aws_vpc" "d" {}\noutput "o" {\n  value = data.aws_vpc.d.id\n}\n'
    assert review(tmp_path, document, source).offer(MARK).summary == "ignore_tags on 1 provider"


def test_a_prefix_covers_all_its_keys_unless_one_is_configured(tmp_path):
    rows = [foreign_tag("aws_vpc.a", "k8s.io/a"), foreign_tag("aws_vpc.b", "k8s.io/b")]
    mark = globally("aws_vpc.a", 'tags["k8s.io/a"]', prefix="k8s.io/")
    reviewed = review(tmp_path, plan(*rows), blocks("aws_vpc.a", "aws_vpc.b"))
    assert len(reviewed.offer(mark).silences) == 2
    assert 'key_prefixes = [\n      # Set outside Terraform.\n      "k8s.io/",' in patched(reviewed, mark)["main.tf"]
    setter = resource("aws_vpc.c", {"tags": {"k8s.io/own": "1"}})
    reviewed = review(
        tmp_path, plan(*rows, setter), blocks("aws_vpc.a", "aws_vpc.b", "aws_vpc.c", body="  tags = var.t\n")
    )
    assert reviewed.offer(mark).instead.startswith("Ignore only the exact key")


def test_a_volatile_default_tag_is_hidden_by_the_provider(tmp_path):
    row = resource(
        "aws_vpc.a", {"tags": {}, "tags_all": {"At": "2024-01-01"}}, {"tags": {}, "tags_all": {"At": "2025-02-02"}}
    )
    source = 'provider "aws" {\n  default_tags {\n    tags = { At = plantimestamp() }\n  }\n}\n' + VPC
    text = patched(review(tmp_path, plan(row), source), globally("aws_vpc.a", 'tags_all["At"]'))["main.tf"]
    assert '"At",' in text
    assert ignoring(text) == []


def annotated(annotations):
    return {"metadata": [{"name": "s", "annotations": annotations}]}


@pytest.mark.parametrize(
    ("state", "expected"), [({}, '"^a\\\\.io/x\\\\+y$",'), ({"a.io/x+y": "1"}, 'metadata[0].annotations["a.io/x+y"],')]
)
def test_kubernetes_gets_an_anchored_pattern_unless_the_key_is_in_state(tmp_path, state, expected):
    live, own = {"own": "1", "a.io/x+y": "1"}, {"own": "1"}
    row = resource("kubernetes_service_v1.s", annotated(live), annotated(own), state=annotated(own | state))
    mark = globally("kubernetes_service_v1.s", 'metadata[0].annotations["a.io/x+y"]')
    assert expected in patched(review(tmp_path, plan(row), blocks("kubernetes_service_v1.s")), mark)["main.tf"]


def test_azure_tags_go_on_each_block_that_has_them(tmp_path):
    rows = [foreign_tag("azurerm_resource_group.a"), resource("azurerm_route_table.own", {"tags": {"Backup": "x"}})]
    source = blocks("azurerm_resource_group.a", "azurerm_subnet.untaggable", "azurerm_public_ip.quiet", "aws_vpc.other")
    source += blocks("azurerm_route_table.own", body="  tags = var.tags\n")
    reviewed = review(tmp_path, plan(*rows), source)
    mark = globally("azurerm_resource_group.a", TAG)
    assert ignoring(patched(reviewed, mark)["main.tf"]) == ["a", "quiet"]
    assert reviewed.offer(mark).unreached == ("azurerm_route_table.own: left alone, as it sets the key on purpose",)


def test_another_path_goes_on_each_block_of_the_type_but_spares_a_real_edit(tmp_path):
    noisy = resource("aws_ecs_service.a", {"desired_count": 5}, {"desired_count": 1}, state={"desired_count": 1})
    edited = resource("aws_ecs_service.edited", {"desired_count": 1}, {"desired_count": 2})
    source = blocks("aws_ecs_service.a", "aws_ecs_service.edited", "aws_ecs_service.quiet", "aws_vpc.v")
    changed = patched(review(tmp_path, plan(noisy, edited), source), globally("aws_ecs_service.a", "desired_count"))
    assert ignoring(changed["main.tf"]) == ["a", "quiet"]
    assert 'type = "aws_ecs_service"' in changed[".tfsift.toml"]


def test_a_recorded_rule_extends_to_new_blocks_and_keeps_the_files_comments(tmp_path):
    files = {"main.tf": blocks("azurerm_resource_group.a"), ".tfsift.toml": "# Ours.\r\nformat_version = 1"}
    opened, plan_file = project(tmp_path, plan(foreign_tag("azurerm_resource_group.a")), files)
    reviewed = opened.review(plan_file)
    opened.write(reviewed, reviewed.patch(reviewed.suggestions()))
    assert (opened.root / ".tfsift.toml").read_bytes().startswith(b"# Ours.\r\nformat_version = 1\r\n\r\n[[rule]]\r\n")
    write_files(opened.root, {"later.tf": blocks("azurerm_public_ip.later")})
    changed = patched(opened.reload(reviewed), extend_rules=True)
    assert {name: ignoring(text) for name, text in changed.items()} == {"later.tf": ["later"]}


def test_several_foreign_tag_blocks_are_hidden_together(tmp_path):
    own, foreign = [{"key": "Name", "value": "x"}], [{"key": "A", "value": "1"}, {"key": "B", "value": "2"}]
    row = resource("aws_autoscaling_group.g", {"tag": own + foreign}, {"tag": own}, state={"tag": own})
    reviewed = review(tmp_path, plan(row), blocks("aws_autoscaling_group.g"))
    text = patched(reviewed, *reviewed.suggestions())["main.tf"]
    assert '"A",\n      "B",' in text
    assert ignoring(text) == []


def test_a_key_that_is_commented_out_is_added(tmp_path):
    source = 'provider "aws" {\n  ignore_tags {\n    keys = [\n      # "Backup",\n    ]\n  }\n}\n' + VPC
    assert '\n      "Backup",\n' in patched(review(tmp_path, plan(NOISY), source), MARK)["main.tf"]


def test_a_provider_block_in_a_module_must_be_safe_in_every_call(tmp_path):
    files = {
        "main.tf": 'module "a" {\n  source = "./m"\n}\nmodule "b" {\n  source = "./m"\n}\n',
        "m/main.tf": 'provider "aws" {\n  region = "x"\n}\n' + VPC + blocks("aws_subnet.b", body="  tags = var.t\n"),
    }
    setter = resource("module.b.aws_subnet.b", {"tags": {"Backup": "weekly"}})
    rows = [foreign_tag("module.a.aws_vpc.a"), resource("module.a.aws_subnet.b", {"tags": {}}), setter]
    text = patched(review(tmp_path, plan(*rows), files), globally("module.a.aws_vpc.a", TAG))["m/main.tf"]
    assert (ignoring(text), "ignore_tags" in text) == (["a"], False)


def test_a_module_that_is_not_fetched_may_set_the_key(tmp_path):
    setter = resource("module.far.aws_subnet.b", {"tags": {"Backup": "weekly"}})
    reviewed = review(tmp_path, plan(NOISY, setter), VPC + 'module "far" {\n  source = "acme/far/aws"\n}\n')
    assert reviewed.offer(MARK).summary == "ignore_changes on 1 block"


def test_a_data_source_that_waits_for_noise_does_not_stop_the_suggestion(tmp_path):
    read = resource("data.aws_vpc.d", None, {}, actions=["read"], action_reason="read_because_dependency_pending")
    reviewed = review(tmp_path, plan(NOISY, read), VPC + 'data "aws_vpc" "d" {\n  id = aws_vpc.a.id\n}\n')
    assert reviewed.suggestions() == (MARK,)
    assert len(reviewed.offer(MARK).silences) == 2


def test_a_stamped_key_is_hidden_by_no_provider(tmp_path):
    row = resource("aws_vpc.a", {"tags": {"At": "2024-01-01T00:00:00Z"}}, {}, unknown={"tags": True})
    source = 'provider "aws" {\n  alias = "west"\n}\n' + blocks("aws_vpc.a", body="  tags = { At = timestamp() }\n")
    offer = review(tmp_path, plan(row), source).offer(globally("aws_vpc.a", 'tags["At"]'))
    assert offer.summary == "ignore_changes on 1 block"


def test_a_rule_that_every_block_follows_needs_no_provider_setting(tmp_path):
    source = blocks("aws_vpc.a", body=f"  lifecycle {{\n    ignore_changes = [{TAG}]\n  }}\n")
    files = {"main.tf": source, ".tfsift.toml": f"format_version = 1\n[[rule]]\nprovider = 'aws'\npath = '{TAG}'\n"}
    assert patched(review(tmp_path, plan(resource("aws_vpc.a", {"tags": {}})), files), extend_rules=True) == {}


def test_an_instance_that_sets_the_key_is_named_when_its_block_ignores_it(tmp_path):
    rows = [foreign_tag("aws_vpc.a[0]"), resource("aws_vpc.a[1]", {"tags": {"Backup": "weekly"}})]
    reviewed = review(tmp_path, plan(*rows), blocks("aws_vpc.a", body="  count = 2\n  tags = var.t[count.index]\n"))
    caveats = reviewed.offer(globally("aws_vpc.a[0]", TAG)).caveats
    assert "aws_vpc.a also sets the key, and later edits of it will not apply." in caveats


@pytest.mark.parametrize(("passed", "edited"), [("", "m/main.tf"), ("  providers = { aws = aws }\n", "main.tf")])
def test_an_empty_provider_block_in_a_module_inherits_only_what_is_passed(tmp_path, passed, edited):
    files = {"main.tf": f'module "m" {{\n  source = "./m"\n{passed}}}\n', "m/main.tf": 'provider "aws" {}\n' + VPC}
    changed = patched(
        review(tmp_path, plan(foreign_tag("module.m.aws_vpc.a")), files), globally("module.m.aws_vpc.a", TAG)
    )
    assert set(changed) == {".tfsift.toml", edited}
    assert ("ignore_tags" in changed[edited]) == bool(passed)


@pytest.mark.parametrize("placeholder", [None, []])
def test_a_placeholder_in_json_is_replaced(tmp_path, placeholder):
    files = {"main.tf": VPC, "p.tf.json": json.dumps({"provider": {"aws": {"ignore_tags": placeholder}}})}
    text = patched(review(tmp_path, plan(NOISY), files), MARK)["p.tf.json"]
    assert text.count("ignore_tags") == 1
    assert json.loads(text)["provider"]["aws"]["ignore_tags"]["keys"] == ["Backup"]


def test_a_key_in_volume_tags_also_rules_the_provider_setting_out(tmp_path):
    setter = resource("aws_instance.b", {"tags": {}, "volume_tags": {"Backup": "x"}})
    reviewed = review(tmp_path, plan(NOISY, setter), VPC + blocks("aws_instance.b", body="  volume_tags = var.tags\n"))
    assert reviewed.offer(MARK).summary == "ignore_changes on 2 blocks"
