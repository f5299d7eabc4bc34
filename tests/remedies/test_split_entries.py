"""Which entries a split takes over, where the plan alone would mislead."""

import json

import pytest

from tests.builders import foreign_tag, patched, plan, resource, review, split
from tests.evidence.repositories import Repository
from tfsift import Refusal

GROUP = "aws_security_group.g"
MARK = split(GROUP, "ingress")


def rule(*cidrs, port=22, **more):
    return {"protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": list(cidrs), **more}


def group(live, config, state=None, address=GROUP):
    live, config, state = (
        {"id": "sg-1", "ingress": rules} for rules in (live, config, config if state is None else state)
    )
    return resource(address, live, config, state=state)


def source(cidrs='["a"]', protocol='"tcp"', for_each=None, head=""):
    body = f"protocol = {protocol}\nfrom_port = 22\nto_port = 22\ncidr_blocks = {cidrs}\n"
    dynamic = f'dynamic "ingress" {{\nfor_each = {for_each}\ncontent {{\n{body}}}\n}}\n'
    block = dynamic if for_each else f"ingress {{\n{body}}}\n"
    return f'resource "aws_security_group" "g" {{\n{head}{block}}}\n'


def test_a_foreign_source_merged_into_a_rule_is_not_adopted(tmp_path):
    reviewed = review(tmp_path, plan(group([rule("a", "foreign")], [rule("a")])), source())
    assert 'id = "sg-1_ingress_tcp_22_22_a"' in patched(reviewed, MARK)["imports.tf"]


@pytest.mark.parametrize("for_each", ["count.index == 0 ? [1] : []", "count.index < 1 ? [1] : []"])
def test_an_instance_whose_dynamic_block_is_empty_imports_nothing(tmp_path, for_each):
    busy = group([rule("a"), rule("foreign", port=1)], [rule("a")], address=f"{GROUP}[0]")
    idle = group([rule("foreign")], [rule("foreign")], [], address=f"{GROUP}[1]")
    reviewed = review(tmp_path, plan(busy, idle), source(for_each=for_each, head="count = 2\n"))
    imports = patched(reviewed, split(f"{GROUP}[0]", "ingress"))["imports.tf"]
    assert (imports.count("import {"), "foreign" in imports) == (1, False)


def test_a_null_argument_imports_nothing(tmp_path):
    def role(name, live, config):
        return resource(
            f'aws_iam_role.r["{name}"]', *({"name": name, "managed_policy_arns": v} for v in (live, config))
        )

    text = 'resource "aws_iam_role" "r" {\nfor_each = { a = ["own"], b = null }\nmanaged_policy_arns = each.value\n}\n'
    reviewed = review(tmp_path, plan(role("a", ["own", "foreign"], ["own"]), role("b", ["foreign"], ["foreign"])), text)
    changed = patched(reviewed, split("aws_iam_role.r", "managed_policy_arns"))
    assert "foreign" not in changed["imports.tf"]
    assert "for member in coalesce(parent, [])" in changed["main.tf"]


@pytest.mark.parametrize("tags", ['{ Name = "n", Team = null }', 'merge({ Name = "n" }, { Team = var.team })'])
def test_a_null_value_gets_no_resource(tmp_path, tags):
    text = f'resource "aws_vpc" "v" {{\n  tags = {tags}\n}}\n'
    reviewed = review(tmp_path, plan(foreign_tag("aws_vpc.v", own={"Name": "n"})), text)
    changed = patched(reviewed, split("aws_vpc.v", "tags"))
    assert "if entry != null" in changed["main.tf"]
    assert changed["imports.tf"].count("import {") == 1


@pytest.mark.parametrize(
    ("protocol", "key"),
    [('"6"', '"6_22_22_${'), ("ingress.value", '"${lookup({ "6" = "tcp" }, lower(ingress), lower(ingress))}_22_22_${')],
)
def test_a_key_and_its_import_spell_the_protocol_alike(tmp_path, protocol, key):
    text = source(protocol=protocol, for_each="[for one in var.protocols : one]")
    changed = patched(review(tmp_path, plan(group([rule("a", "foreign")], [rule("a")])), text), MARK)
    assert key in changed["main.tf"]
    assert ('["6_22_22_a"]' if protocol == '"6"' else '["tcp_22_22_a"]') in changed["imports.tf"]


def test_a_rule_that_is_being_narrowed_is_refused(tmp_path):
    narrowed = group([rule("0.0.0.0/0")], [rule("a")], [rule("0.0.0.0/0")])
    refusal = review(tmp_path, plan(narrowed), source()).offer(MARK)
    assert isinstance(refusal, Refusal)
    assert "leave the old one live" in refusal.reason


@pytest.mark.parametrize(("stored", "is_removal"), [(["a", "b"], True), (["a"], False)])
def test_only_an_entry_that_the_state_had_counts_as_removed(tmp_path, stored, is_removal):
    edited = group([rule("a", "b")], [rule("a", description="new")], [rule(*stored)])
    offer = review(tmp_path, plan(edited), source('["a"]\ndescription = "new"')).offer(MARK)
    assert any("If you removed" in warning for warning in offer.warnings) == is_removal
    assert bool(offer.carried) != is_removal


def test_namesakes_split_into_different_names(tmp_path):
    kinds = ("aws_vpc", "aws_subnet")
    text = "".join(f'resource "{kind}" "this" {{\n  tags = {{ Name = "n" }}\n}}\n' for kind in kinds)
    reviewed = review(tmp_path, plan(*(foreign_tag(f"{kind}.this", own={"Name": "n"}) for kind in kinds)), text)
    new = patched(reviewed, *(split(f"{kind}.this", "tags") for kind in kinds))["main.tf"]
    assert '"this_vpc_name"' in new
    assert '"this_subnet_name"' in new


def test_an_override_that_leaves_the_collection_alone_is_no_obstacle(tmp_path):
    override = 'resource "aws_security_group" "g" {\n  description = "The account\'s ingress"\n}\n'
    files = {"main.tf": source(), "override.tf": override}
    reviewed = review(tmp_path, plan(group([rule("a", "foreign")], [rule("a")])), files)
    assert set(patched(reviewed, MARK)) == {"main.tf", "imports.tf"}


def test_a_variable_of_the_author_is_not_captured(tmp_path):
    text = source(for_each="[for index, one in var.x : one if index == count.index]", head="count = 1\n")
    row = group([rule("a", "foreign")], [rule("a")], address=f"{GROUP}[0]")
    assert "is called index" in review(tmp_path, plan(row), text).offer(MARK).reason


def test_a_parent_that_can_be_switched_off_is_refused(tmp_path):
    text = source(head="lifecycle {\nenabled = var.on\n}\n")
    assert "`enabled`" in review(tmp_path, plan(group([rule("a", "foreign")], [rule("a")])), text).offer(MARK).reason


@pytest.mark.parametrize(
    ("kind", "path", "old", "new"),
    [
        ("vault_identity_group", "policies", ["dev", "admin"], ["dev"]),
        ("postgresql_role", "roles", ["dev", "admin"], ["dev"]),
        ("consul_key_prefix", "subkeys", {"dev": "1", "admin": "1"}, {"dev": "1"}),
    ],
)
@pytest.mark.parametrize("is_edit", [True, False])
def test_a_split_does_not_undo_a_removal_that_the_history_shows(tmp_path, kind, path, old, new, is_edit):
    def text(entries):
        return f'resource "{kind}" "a" {{\n  {path} = {json.dumps(entries)}\n}}\n'

    pasts = [text(old), text(new)] if is_edit else [text(new)]
    reviewed = Repository(tmp_path, *pasts).review(resource(f"{kind}.a", {path: old}, {path: new}))
    offer = reviewed.offer(split(f"{kind}.a", path))
    assert isinstance(offer, Refusal) == is_edit
    assert not is_edit or "would leave it live" in offer.reason
