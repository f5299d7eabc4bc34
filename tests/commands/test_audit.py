import json

import pytest

from tests.builders import plan, project, resource

OWN = {"Name": "n"}


def block(entries, kind="aws_vpc", more=""):
    lifecycle = f"  lifecycle {{\n    ignore_changes = {entries}\n  }}\n"
    return f'resource "{kind}" "a" {{\n  tags = {{ Name = "n" }}\n\n{lifecycle}}}\n{more}'


def quiet(kind="aws_vpc", live=OWN, state=None):
    return resource(f"{kind}.a", {"tags": live}, **({"state": {"tags": state}} if state else {}))


@pytest.fixture
def audit(tfsift, tmp_path):
    def run(files, *resources):
        opened, plan_file = project(tmp_path, plan(*resources), files)
        status, out, _ = tfsift("audit", plan_file, "-C", opened.root, "--format", "json", "--write")
        findings = json.loads(out)["findings"]
        assert status == (2 if findings else 0)
        return [(one["kind"], f"{one['file']}:{one['line']}") for one in findings], (
            opened.root / "main.tf"
        ).read_text()

    return run


@pytest.mark.parametrize(
    ("entries", "fixed"),
    [
        ("[tags.Owner]", '[tags["Owner"]]'),
        ('["tags.Owner", cidr_block]', '[cidr_block, tags["Owner"]]'),
        ("[arn, cidr_block]", "[cidr_block]"),
        ('[tags["k8s*"]]', None),
        ('[tags["name"]]', None),
        ('[tags_all["Owner"]]', None),
    ],
)
def test_entries_that_do_nothing(audit, entries, fixed):
    assert audit(block(entries), quiet()) == ([("does-nothing", "main.tf:5")], block(fixed or entries))


@pytest.mark.parametrize("entries", ['[tags["Owner"]]', '[tags["Owner"], tags_all["Owner"]]', "[cidr_block]", "[tags]"])
def test_sound_entries_pass(audit, entries):
    assert audit(block(entries), quiet())[0] == []


def test_a_dotted_key_is_not_mended_over_a_real_edit(audit):
    edited = resource("aws_vpc.a", {"tags": {"Name": "old"}}, {"tags": OWN})
    assert audit(block("[tags.Name]"), edited) == ([("does-nothing", "main.tf:5")], block("[tags.Name]"))


def test_a_list_that_an_override_replaces(audit):
    files = {"main.tf": block('[tags["A"], tags["B"]]'), "override.tf": block('[tags["B"]]')}
    assert audit(files, quiet())[0] == [("does-nothing", "main.tf:5")]


@pytest.mark.parametrize(("entries", "kind"), [("all", "aws_vpc"), ("[ingress]", "aws_security_group")])
def test_entries_that_do_too_much(audit, entries, kind):
    assert audit(block(entries, kind), quiet(kind)) == ([("does-too-much", "main.tf:5")], block(entries, kind))


def test_an_entry_for_a_key_that_a_policy_names(audit):
    source = block('[tags["Tier"]]', more='locals {\n  tested = "aws:ResourceTag/Tier"\n}\n')
    assert audit(source, quiet())[0] == [("does-too-much", "main.tf:5")]


def test_a_whole_map_is_narrowed_to_the_key_that_drifts(audit):
    findings, text = audit(block("[tags]"), quiet(live=OWN | {"Scan": "1"}, state=OWN))
    assert findings == [("does-too-much", "main.tf:5"), ("hides-drift", "main.tf:5")]
    assert 'ignore_changes = [tags["Scan"]]' in text


def test_a_whole_map_is_not_narrowed_where_that_would_change_a_value(audit):
    assert audit(block("[tags]"), quiet(live={"Name": "other", "Scan": "1"})) == (
        [("does-too-much", "main.tf:5")],
        block("[tags]"),
    )


RULE = '[[rule]]\nprovider = "{}"\npath = \'tags["Scan"]\'\n'


def test_drift_under_a_recorded_rule_is_expected(audit):
    row = quiet("azurerm_public_ip", OWN | {"Scan": "1"}, OWN)
    source = block('[tags["Scan"]]', "azurerm_public_ip")
    assert audit(source, row)[0] == [("hides-drift", "main.tf:5")]
    assert audit({"main.tf": source, ".tfsift.toml": RULE.format("azurerm")}, row)[0] == []


@pytest.mark.parametrize(
    ("provider", "kind", "fix"),
    [("azurerm", "azurerm_public_ip", 'tags["Scan"],'), ("aws", "aws_vpc", "ignore_tags {")],
)
def test_a_missed_rule_is_found_and_mended(audit, provider, kind, fix):
    findings, text = audit(
        {"main.tf": f'resource "{kind}" "a" {{\n}}\n', ".tfsift.toml": RULE.format(provider)}, quiet(kind)
    )
    assert findings == [("misses-rule", "main.tf:1")]
    assert fix in text
    assert audit({}, quiet(kind))[0] == []


def test_ignore_tags_that_match_a_configured_key(audit):
    defaults = '  default_tags {\n    tags = { Nat = "1" }\n  }\n'
    provider = 'provider "aws" {\n' + defaults + '  ignore_tags {\n    key_prefixes = ["Na"]\n  }\n}\n'
    findings, _ = audit(block("[]", more=provider), quiet())
    assert findings == [("hides-configured-key", "main.tf:1"), ("hides-configured-key", "main.tf:8")]


def test_the_source_alone_can_be_audited(tfsift, tmp_path, golden):
    root = project(tmp_path, plan(), block("[tags.Owner, arn]", more=block("all", "aws_subnet")))[0].root
    status, out, _ = tfsift("audit", "--no-plan", "-C", root)
    assert status == 2
    golden("reports/audit.txt", out)


WAIVER = '[[waive]]\nkind = "does-too-much"\naddress = "aws_vpc.*"\npath = "all"\nreason = "Another team owns it."\n'


def test_a_waived_finding_passes_and_is_counted(tfsift, tmp_path):
    opened, _ = project(tmp_path, plan(), {"main.tf": block("all"), ".tfsift.toml": WAIVER})
    assert tfsift("audit", "--no-plan", "-C", opened.root)[:2] == (0, "No findings; 1 waived.\n")
    report = json.loads(tfsift("audit", "--no-plan", "-C", opened.root, "--format", "json").out)
    assert [finding["waived"] for finding in report["waived"]] == ["Another team owns it."]


@pytest.mark.parametrize(
    "waiver",
    [
        WAIVER.replace("does-too-much", "hides-drift"),
        WAIVER.replace("aws_vpc", "aws_subnet"),
        WAIVER.replace('"all"', '"tags"'),
        WAIVER + "expires = 2020-01-01\n",
    ],
)
def test_a_waiver_covers_only_what_it_names(audit, waiver):
    assert audit({"main.tf": block("all"), ".tfsift.toml": waiver}, quiet())[0] == [("does-too-much", "main.tf:5")]


def test_a_waived_entry_is_not_fixed(audit):
    waiver = WAIVER.replace("does-too-much", "does-nothing").replace('"all"', '"arn"')
    assert audit({"main.tf": block("[arn]"), ".tfsift.toml": waiver}, quiet()) == ([], block("[arn]"))


def test_the_waiver_that_audit_prints_works_once_it_has_a_reason(tfsift, tmp_path):
    opened, _ = project(tmp_path, plan(), block('[tags["k8s*"]]'))
    printed = tfsift("audit", "--no-plan", "-C", opened.root).out
    waiver = printed[printed.index("[[waive]]") :]
    (opened.root / ".tfsift.toml").write_text(waiver)
    assert ".tfsift.toml:5: a waiver needs a `reason`" in tfsift("audit", "--no-plan", "-C", opened.root).err
    (opened.root / ".tfsift.toml").write_text(waiver.replace('reason = ""', 'reason = "Kept."'))
    assert tfsift("audit", "--no-plan", "-C", opened.root).status == 0
