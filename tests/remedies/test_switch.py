"""The provider's own switch, and the releases that the catalog names."""

import json

import pytest

from tests.builders import foreign_tag, here, patched, plan, resource, review
from tfsift import Mark, Refusal, Remedy, Status
from tfsift.review.verification import compare

KEY, TABLE = "tailscale_tailnet_key.join", "google_bigquery_table.events"
ID, DAY = {"name": "id", "type": "STRING"}, {"name": "day", "type": "DATE"}


def switch(address, **options):
    return Mark(Remedy.SWITCH, address, None, **options)


def lock(provider, version):
    return {".terraform.lock.hcl": f'provider "registry.terraform.io/a/{provider}" {{\n  version = "{version}"\n}}\n'}


def block(address, body=""):
    return 'resource "{}" "{}" {{\n{}}}\n'.format(*address.split("."), body)


def table(address=TABLE, live=(ID | {"mode": "NULLABLE"}, DAY), drifted=True, **more):
    config = {"schema": json.dumps([ID])}
    return resource(address, {"schema": json.dumps(live)}, config, **{"state": config} if drifted else {}, **more)


def spent(address=KEY):
    return resource(address, None, {"reusable": True}, state={"reusable": True})


def test_a_spent_key_gets_the_switch_beside_another_mark(tmp_path):
    source = block(KEY, "  reusable = true # for the fleet\n") + block("aws_vpc.a")
    reviewed = review(tmp_path, plan(spent(), foreign_tag("aws_vpc.a")), source)
    (row,) = (row for row in reviewed.changes if row.address == KEY)
    assert reviewed.fix(row) == switch(KEY)
    assert switch(KEY) not in reviewed.suggestions()
    text = patched(reviewed, switch(KEY), here("aws_vpc.a", 'tags["Backup"]'))["main.tf"]
    assert text.startswith(
        block(KEY, '  reusable            = true # for the fleet\n  recreate_if_invalid = "never"\n')
    )
    assert 'tags["Backup"]' in text


def test_a_key_that_the_provider_replaces_gets_it_too(tmp_path):
    state = {"id": "k1", "invalid": False, "reusable": True}
    invalid = {"invalid": True, "reusable": True}
    entry = resource(KEY, state | invalid, invalid, state=state, unknown={"id": True}, replace=[["id"]])
    offer = review(tmp_path, plan(entry), block(KEY, "  reusable = true\n")).offer(switch(KEY))
    assert offer.summary == 'recreate_if_invalid = "never" at main.tf:1'
    assert not offer.after_apply


@pytest.mark.parametrize(
    ("live", "written"),
    [
        ([ID, DAY], "ignore_auto_generated_schema = true"),
        ([ID | {"dataPolicies": [{"name": "p"}]}], 'ignore_schema_changes = ["dataPolicies"]'),
        ([ID | {"type": "INT64"}, DAY], None),
        ([], None),
    ],
)
def test_the_difference_chooses_the_switch(tmp_path, live, written):
    reviewed = review(tmp_path, plan(table(live=live)), block(TABLE))
    if written:
        assert patched(reviewed, switch(TABLE)) == {"main.tf": block(TABLE, f"  {written}\n")}
    else:
        assert "knows no switch" in reviewed.offer(switch(TABLE)).reason


@pytest.mark.parametrize(("stored", "verdict"), [([ID | {"policyTags": {}}], "unsure"), ([ID, DAY], "real")])
def test_padding_in_the_state_is_no_edit_but_a_deleted_column_is(tmp_path, stored, verdict):
    live, config, state = ({"schema": json.dumps(one)} for one in ([*stored, {"name": "x"}], [ID], stored))
    (row,) = review(tmp_path, plan(resource(TABLE, live, config, state=state)), block(TABLE)).changes
    assert row.verdict == verdict


def test_the_offer_names_every_instance_that_it_reaches(tmp_path):
    document = plan(table(f"{TABLE}[0]"), table(f"{TABLE}[1]"), table("google_bigquery_table.other"))
    reviewed = review(tmp_path, document, block(TABLE, "  count = 2\n") + block("google_bigquery_table.other"))
    offer = reviewed.offer(switch(f"{TABLE}[0]"))
    assert [row.address for row in offer.silences] == [f"{TABLE}[0]", f"{TABLE}[1]"]
    assert "It applies to 2 instances of the block." in offer.caveats


def test_a_real_change_is_not_offered_and_is_never_hidden_unasked(tmp_path):
    document = plan(table(f"{TABLE}[0]"), table(f"{TABLE}[1]", drifted=False))
    reviewed = review(tmp_path, document, block(TABLE, "  count = 2\n"))
    (real,) = (row for row in reviewed.changes if row.verdict == "real")
    assert reviewed.choices(Remedy.SWITCH, real) == ()
    assert "real change" in reviewed.offer(switch(f"{TABLE}[0]")).reason
    assert "It hides 1 real change" in reviewed.offer(switch(real.address)).warnings[0]


@pytest.mark.parametrize(
    ("body", "files", "reason"),
    [
        ("", lock("google", "7.4.0"), "needs provider 7.31.0; you have 7.4.0"),
        ("  ignore_auto_generated_schema = var.on\n", {}, "set by an expression"),
        ("  lifecycle {\n    ignore_changes = all\n  }\n", {}, "ignore_changes would keep"),
    ],
)
def test_refusals(tmp_path, body, files, reason):
    refusal = review(tmp_path, plan(table()), {"main.tf": block(TABLE, body)} | files).offer(switch(TABLE))
    assert reason in refusal.reason


def test_a_switch_that_is_set_is_refused_only_if_the_plan_has_it_too(tmp_path):
    source, changed = block(TABLE, "  ignore_auto_generated_schema = true\n"), table()
    assert review(tmp_path, plan(changed), source).offer(switch(TABLE)).intents == ()
    for side in ("before", "after"):
        changed["change"][side]["ignore_auto_generated_schema"] = True
    assert "set already" in review(tmp_path, plan(changed), source).offer(switch(TABLE)).reason


def test_the_lock_of_the_beta_provider_counts_for_its_resources(tmp_path):
    document = plan(table(provider_name="registry.terraform.io/hashicorp/google-beta"))
    refusal = review(tmp_path, document, {"main.tf": block(TABLE)} | lock("google-beta", "6.0.0")).offer(switch(TABLE))
    assert "you have 6.0.0" in refusal.reason


def test_the_override_that_sets_it_is_the_one_to_change(tmp_path):
    files = {"main.tf": block(TABLE), "override.tf": block(TABLE, "  ignore_auto_generated_schema = false\n")}
    new = patched(review(tmp_path, plan(table()), files), switch(TABLE))
    assert new == {"override.tf": files["override.tf"].replace("false", "true")}


def test_a_downloaded_module_is_refused_unless_it_is_vendored(tmp_path):
    files = {
        "main.tf": 'module "m" {\n  source = "git::https://git.example.com/m"\n}\n',
        ".terraform/modules/modules.json": json.dumps({"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}),
        ".terraform/modules/m/main.tf": block(TABLE),
    }
    address = f"module.m.{TABLE}"
    reviewed = review(tmp_path, plan(table(address, module_address="module.m")), files)
    assert reviewed.offer(switch(address)).can_vendor
    new = patched(reviewed, switch(address, vendor=True))
    (name,) = (name for name, text in new.items() if "ignore_auto_generated_schema" in text)
    assert ".terraform" not in name


def test_a_switch_that_could_overwrite_a_secret_is_left_to_a_person(tmp_path):
    address, config = "aws_ssm_parameter.a", {"value": "placeholder"}
    reviewed = review(tmp_path, plan(resource(address, {"value": "rotated"}, config, state=config)), block(address))
    assert reviewed.choices(Remedy.SWITCH, reviewed.changes[0]) == ()
    assert "overwrite the live secret" in reviewed.offer(switch(address)).reason


@pytest.mark.parametrize("value", ["aws_ecs_task_definition.web.arn", '"web:1"'])
def test_a_switch_on_the_resource_to_which_the_value_refers(tmp_path, value):
    service, definition, config = "aws_ecs_service.web", "aws_ecs_task_definition.web", {"task_definition": "web:1"}
    document = plan(
        resource(service, {"task_definition": "web:2"}, config, state=config), resource(definition, {"arn": "web:1"})
    )
    reviewed = review(tmp_path, document, block(definition) + block(service, f"  task_definition = {value}\n"))
    if value.startswith('"'):
        assert isinstance(reviewed.offer(switch(service)), Refusal)
    else:
        assert patched(reviewed, switch(service))["main.tf"].startswith(block(definition, "  track_latest = true\n"))


@pytest.mark.parametrize(("entry", "address", "status"), [(spent(), KEY, "unverified"), (table(), TABLE, "failed")])
def test_a_change_that_stays_is_never_verified(tmp_path, entry, address, status):
    reviewed = review(tmp_path, plan(entry), block(address))
    offers = [reviewed.offer(switch(address))]
    assert compare(reviewed.changes, reviewed.changes, offers).status == status
    assert compare(reviewed.changes, [], offers).status is Status.VERIFIED


@pytest.mark.parametrize(
    ("locked", "ending"),
    [
        ("4.84.0", "fixed in 5.0.0; you have 4.84.0."),
        ("5.0.0-rc1", "you have 5.0.0-rc1."),
        (None, "fixed in 5.0.0."),
        ("5.0.0", None),
        ("10.1.0", None),
    ],
)
def test_a_known_issue_is_compared_with_the_lock_file(tmp_path, locked, ending):
    address = "google_monitoring_dashboard.a"
    entry = resource(address, {"dashboard_json": '{"a":1,"etag":"x"}'}, {"dashboard_json": '{"a":1}'})
    files = {"main.tf": block(address)} | (lock("google", locked) if locked else {})
    (row,) = review(tmp_path, plan(entry), files).changes
    assert row.advice.endswith(ending) if ending else row.cause != "known-issue"
