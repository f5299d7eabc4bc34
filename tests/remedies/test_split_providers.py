"""The recipes and provider settings beyond the big clouds, on plans shaped as the providers' docs describe them."""

import json
import re

import pytest

from tests.builders import case, globally, patched, plan, resource, review, split
from tfsift import Mark, Refusal, Remedy
from tfsift.providers.recipes import recipes_for

SELECT = ["SELECT"]
# The parent, its own arguments, the collection, a configured entry, a foreign one, and the import ID if there is one.
UNTRIED = [
    ("github_team_members", {"team_slug": "ops"}, "members", {"username": "ann"}, {"username": "eve"}, None),
    (
        "github_repository_collaborators",
        {"repository": "shop"},
        "user",
        {"username": "ann"},
        {"username": "eve"},
        "shop:ann",
    ),
    ("github_repository_collaborators", {"repository": "shop"}, "team", {"team_id": "ops"}, {"team_id": "eve"}, None),
    (
        "github_issue_labels",
        {"repository": "shop"},
        "label",
        {"name": "bug", "color": "f00"},
        {"name": "eve"},
        "shop:bug",
    ),
    (
        "github_app_installation_repositories",
        {"installation_id": "7"},
        "selected_repositories",
        "shop",
        "eve",
        "7:shop",
    ),
    (
        "github_actions_organization_secret_repositories",
        {"secret_name": "NPM"},
        "selected_repository_ids",
        1,
        2,
        "NPM:1",
    ),
    (
        "github_dependabot_organization_secret_repositories",
        {"secret_name": "NPM"},
        "selected_repository_ids",
        1,
        2,
        "NPM:1",
    ),
    (
        "github_actions_organization_variable_repositories",
        {"variable_name": "V"},
        "selected_repository_ids",
        1,
        2,
        "V:1",
    ),
    ("gitlab_project_job_token_scopes", {"project": "12"}, "target_project_ids", 3, 4, "12:project:3"),
    ("gitlab_project_job_token_scopes", {"project": "12"}, "target_group_ids", 3, 4, "12:group:3"),
    ("okta_app_group_assignments", {"app_id": "app"}, "group", {"id": "g1", "priority": 1}, {"id": "eve"}, "app/g1"),
    ("okta_group_owners", {"group_id": "g1"}, "owner", {"id": "u1", "type": "USER"}, {"id": "eve"}, "g1/u1"),
    ("okta_group_memberships", {"group_id": "g1", "track_all_users": True}, "users", "u1", "eve", None),
    ("keycloak_user_groups", {"realm_id": "r", "user_id": "u", "exhaustive": True}, "group_ids", "g1", "eve", None),
    ("keycloak_group_roles", {"realm_id": "r", "group_id": "g", "exhaustive": True}, "role_ids", "r1", "eve", None),
    ("keycloak_user_roles", {"realm_id": "r", "user_id": "u", "exhaustive": True}, "role_ids", "r1", "eve", None),
    (
        "grafana_folder_permission",
        {"folder_uid": "f"},
        "permissions",
        {"role": "Viewer", "permission": "View"},
        {"user_id": "9"},
        None,
    ),
    (
        "grafana_dashboard_permission",
        {"dashboard_uid": "d"},
        "permissions",
        {"team_id": "5", "permission": "Edit"},
        {"user_id": "9"},
        None,
    ),
    (
        "grafana_data_source_permission",
        {"datasource_uid": "d"},
        "permissions",
        {"built_in_role": "Viewer", "permission": "Query"},
        {"user_id": "9"},
        None,
    ),
    (
        "grafana_service_account_permission",
        {"service_account_id": "4"},
        "permissions",
        {"user_id": "5", "permission": "Edit"},
        {"user_id": "9"},
        None,
    ),
    ("grafana_role_assignment", {"role_uid": "r"}, "users", 5, 9, "ID:user:5"),
    ("grafana_role_assignment", {"role_uid": "r"}, "teams", "5", "9", "ID:team:5"),
    ("grafana_role_assignment", {"role_uid": "r"}, "service_accounts", "5", "9", "ID:service_account:5"),
    (
        "databricks_grants",
        {"catalog": "main"},
        "grant",
        {"principal": "ops", "privileges": SELECT},
        {"principal": "eve"},
        "ID/ops",
    ),
    ("datadog_user", {"email": "a@example.com"}, "roles", "r1", "eve", "r1:ID"),
    (
        "auth0_role_permissions",
        {"role_id": "r"},
        "permissions",
        {"name": "read", "resource_server_identifier": "api"},
        {"name": "eve"},
        "r::api::read",
    ),
    (
        "auth0_user_permissions",
        {"user_id": "u"},
        "permissions",
        {"name": "read", "resource_server_identifier": "api"},
        {"name": "eve"},
        "u::api::read",
    ),
    ("auth0_user_roles", {"user_id": "u"}, "roles", "r1", "eve", "u::r1"),
    ("auth0_organization_members", {"organization_id": "o"}, "members", "u", "eve", "o::u"),
    (
        "auth0_organization_connections",
        {"organization_id": "o"},
        "enabled_connections",
        {"connection_id": "c"},
        {"connection_id": "eve"},
        "o::c",
    ),
    ("auth0_connection_clients", {"connection_id": "c"}, "enabled_clients", "app", "eve", "c::app"),
    (
        "auth0_resource_server_scopes",
        {"resource_server_identifier": "api"},
        "scopes",
        {"name": "read"},
        {"name": "eve"},
        "api::read",
    ),
    ("tfe_team_members", {"team_id": "t"}, "usernames", "ann", "eve", "t/ann"),
    ("tfe_team_organization_members", {"team_id": "t"}, "organization_membership_ids", "ou-1", "eve", "t/ou-1"),
    (
        "azuread_administrative_unit",
        {"object_id": "u"},
        "members",
        "m",
        "eve",
        "/directory/administrativeUnits/u/members/m",
    ),
    (
        "azuread_application",
        {"display_name": "a"},
        "app_role",
        {"id": "r1", "value": "admin"},
        {"id": "eve"},
        "ID/appRoles/r1",
    ),
    ("digitalocean_project", {"name": "shop"}, "resources", "do:droplet:1", "eve", None),
]


def body(arguments):
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in arguments.items())


def drifted(kind, arguments, path, own, foreign):
    """The source and the plan of a collection to which someone has added an entry."""
    entries = f"{path} {{\n{body(own)}}}\n" if isinstance(own, dict) else body({path: [own]})
    values = {"id": "ID", **arguments, path: [own]}
    changed = resource(f"{kind}.a", values | {path: [own, foreign]}, values, state=values)
    return plan(changed), f'resource "{kind}" "a" {{\n{body(arguments)}{entries}}}\n'


def lock(provider, version):
    return {".terraform.lock.hcl": f'provider "registry.terraform.io/x/{provider}" {{\n  version = "{version}"\n}}\n'}


def test_each_untried_recipe_imports_its_own_entry_and_says_that_it_was_not_run(tmp_path, golden):
    sources = []
    for number, (kind, arguments, path, own, foreign, import_id) in enumerate(UNTRIED):
        reviewed = review(tmp_path / str(number), *drifted(kind, arguments, path, own, foreign))
        mark = split(f"{kind}.a", path)
        changed = patched(reviewed, mark)
        assert re.findall(r'id = "(.*)"', changed.get("imports.tf", "")) == ([import_id] if import_id else []), kind
        assert '"eve"' not in changed["main.tf"]
        assert any("has not been run" in caveat for caveat in reviewed.offer(mark).caveats)
        assert ("removed {" in changed["main.tf"]) == (recipes_for(kind)[path].parent == "forget")
        sources += re.findall(r"^resource .*?^}\n", changed["main.tf"], re.M | re.S)
    golden("patches/untried-recipes.tf", "\n".join(sources))


def test_a_parent_that_goes_away_hands_over_all_its_collections(tmp_path):
    own = {
        "repository": "shop",
        "user": [{"username": "ann", "permission": "push"}],
        "team": [{"team_id": "ops", "permission": "push"}],
    }
    live = own | {"user": [*own["user"], {"username": "eve", "permission": "admin"}]}
    source = """resource "github_repository_collaborators" "a" {
  repository = "shop"
  user {
    username = "ann"
  }
  dynamic "team" {
    for_each = { ops = null }
    content {
      team_id    = team.key
      permission = team.value
    }
  }
}
"""
    reviewed = review(tmp_path, plan(resource("github_repository_collaborators.a", live, own, state=own)), source)
    marks = [split("github_repository_collaborators.a", path) for path in ("user", "team")]
    changed = patched(reviewed, marks[0])
    assert re.findall(r'resource "(\w+)"', changed["main.tf"]) == [
        "github_repository_collaborator",
        "github_team_repository",
    ]
    assert 'coalesce(each.value, "push")' in changed["main.tf"]  # the child's own default is pull
    assert changed["main.tf"].count("removed {") == 1
    assert patched(reviewed, *marks) == changed


def test_a_value_that_stands_for_none_is_no_part_of_a_key(tmp_path):
    own = {"folder_uid": "f", "permissions": [{"role": "", "team_id": "0", "user_id": "5", "permission": "Edit"}]}
    live = own | {
        "permissions": [*own["permissions"], {"role": "", "team_id": "5", "user_id": "0", "permission": "Edit"}]
    }
    source = """resource "grafana_folder_permission" "a" {
  folder_uid = "f"
  dynamic "permissions" {
    for_each = ["5"]
    content {
      user_id    = permissions.value
      permission = "Edit"
    }
  }
}
"""
    reviewed = review(tmp_path, plan(resource("grafana_folder_permission.a", live, own, state=own)), source)
    arrivals = reviewed.offer(split("grafana_folder_permission.a", "permissions")).arrivals
    assert ('grafana_folder_permission_item.a["user_5"]', "create") in arrivals


@pytest.mark.parametrize(("version", "is_offered"), [("3.38.0", False), ("3.39.0", True), ("4.1.0", True)])
def test_a_recipe_holds_from_a_release_on(tmp_path, version, is_offered):
    document, source = drifted("datadog_user", {}, "roles", "r1", "eve")
    answer = review(tmp_path, document, {"main.tf": source, **lock("datadog", version)}).offer(
        split("datadog_user.a", "roles")
    )
    assert isinstance(answer, Refusal) != is_offered
    assert is_offered or answer.reason == "This split needs provider 3.39.0 or later; you have 3.38.0."


def test_a_recipe_holds_up_to_a_release(tmp_path):
    recipe = '[[recipe]]\nid = "a"\ntypes = ["acme_pool"]\npath = "peers"\nshape = "members"\nparent = "omit"\n'
    recipe += 'child = "acme_peer"\nfields = ["value"]\nbefore = "2.0.0"\n'
    document, source = drifted("acme_pool", {}, "peers", "a", "eve")
    reviewed = review(tmp_path, document, {"main.tf": source, ".tfsift.toml": recipe, **lock("acme", "2.0.0")})
    assert "older than 2.0.0" in reviewed.offer(split("acme_pool.a", "peers")).reason


POLICIES = "vault_identity_group_policies"


def test_the_switch_that_erases_is_refused_for_the_split(tmp_path):
    reviewed = review(tmp_path, *drifted(POLICIES, {"group_id": "g", "exclusive": True}, "policies", "ops", "eve"))
    refusal = reviewed.offer(Mark(Remedy.SWITCH, f"{POLICIES}.a", None))
    assert [mark.remedy for mark in refusal.alternatives] == [Remedy.SPLIT]


def test_a_resource_that_shares_already_is_not_split(tmp_path):
    reviewed = review(tmp_path, *drifted(POLICIES, {"group_id": "g", "exclusive": False}, "policies", "ops", "eve"))
    assert reviewed.choices(Remedy.SPLIT, reviewed.changes[0]) == ()
    assert "alone already" in reviewed.offer(split(f"{POLICIES}.a", "policies")).reason


@pytest.mark.parametrize(("kind", "path"), [("vault_identity_group", "policies"), ("postgresql_role", "roles")])
def test_an_exchange_of_members_is_not_split_where_there_is_no_import(tmp_path, kind, path):
    document = plan(resource(f"{kind}.a", {"name": "a", path: ["old"]}, {"name": "a", path: ["new"]}))
    reviewed = review(tmp_path, document, f'resource "{kind}" "a" {{\n  {path} = ["new"]\n}}\n')
    assert "would leave the old one live" in reviewed.offer(split(f"{kind}.a", path)).reason


def test_a_group_is_not_switched_off_its_policies_while_one_instance_sets_some(tmp_path):
    opened, plan_file = case(tmp_path, "split-servers")
    reviewed = opened.review(plan_file)
    assert isinstance(reviewed.offer(Mark(Remedy.SWITCH, 'vault_identity_group.ops["night"]', None)), Refusal)
    [row] = (row for row in reviewed.changes if row.address == "vault_identity_group.dev")
    assert reviewed.fix(row).remedy is Remedy.SWITCH


@pytest.mark.parametrize(("live", "has_switch"), [({"ttl": 1, "more": []}, True), ({"ttl": 2, "more": []}, False)])
def test_the_switch_of_a_generic_endpoint(tmp_path, live, has_switch):
    sides = ({"data_json": json.dumps(document)} for document in (live, {"ttl": 1, "name": "a"}))
    source = 'resource "vault_generic_endpoint" "a" {\n}\n'
    reviewed = review(tmp_path, plan(resource("vault_generic_endpoint.a", *sides)), source)
    assert bool(reviewed.choices(Remedy.SWITCH, reviewed.changes[0])) == has_switch


# Two resources that undo each other


@pytest.mark.parametrize(("lifecycle", "is_named"), [("", True), ("lifecycle {\nignore_changes = [roles]\n}\n", False)])
def test_a_membership_that_its_role_revokes_names_the_role(tmp_path, lifecycle, is_named):
    grant = {"role": "etl", "grant_role": "readers"}
    roles = (resource(f"postgresql_role.{name}", {"name": name, "roles": []}) for name in ("readers", "etl"))
    source = f'resource "postgresql_role" "etl" {{\n{lifecycle}}}\nresource "postgresql_role" "readers" {{\n}}\n'
    source += 'resource "postgresql_grant_role" "g" {\n}\n'
    [row] = review(
        tmp_path, plan(*roles, resource("postgresql_grant_role.g", None, grant, state=grant)), source
    ).changes
    assert ("postgresql_role.etl owns all of roles" in row.why, "undo each other" in row.why) == (is_named, is_named)


@pytest.mark.parametrize(("is_external", "cause"), [(False, "two-owners"), (True, "guarded-drift")])
def test_policies_that_their_group_removes_name_the_group(tmp_path, is_external, cause):
    own = {"group_id": "g", "exclusive": False, "policies": ["dev"]}
    group = resource("vault_identity_group.a", {"id": "g", "policies": [], "external_policies": is_external})
    [row] = review(tmp_path, plan(group, resource(f"{POLICIES}.a", own | {"policies": []}, own, state=own))).changes
    assert row.cause == cause


@pytest.mark.parametrize(("theirs", "cause"), [("b", "inline-conflict"), ("c", "two-owners")])
def test_two_exclusive_lists_of_one_group(tmp_path, theirs, cause):
    def values(policy):
        return {"id": "g", "group_id": "g", "exclusive": True, "policies": [policy]}

    first = resource(f"{POLICIES}.a", values("b"), values("a"), state=values("a"))
    second = resource(f"{POLICIES}.b", values("b"), values(theirs), state=values(theirs))
    assert review(tmp_path, plan(first, second)).changes[0].cause == cause


def test_a_key_under_a_prefix_names_the_resource_that_writes_it(tmp_path):
    own = {"path_prefix": "app/", "subkeys": {"a": "1"}}
    prefix = resource("consul_key_prefix.a", own | {"subkeys": {"a": "1", "b": "2"}}, own, state=own)
    [row] = review(
        tmp_path, plan(prefix, resource("consul_keys.b", {"key": [{"path": "app/b", "value": "2"}]}))
    ).changes
    assert (row.cause, row.why.split()[0]) == ("inline-conflict", "consul_keys.b")


# Provider settings

MONITOR = "datadog_monitor.a"


def monitor(tmp_path, live, version="4.14.0"):
    own = {"id": "1", "tags": ["env:prod"]}
    source = 'provider "datadog" {\n}\nresource "datadog_monitor" "a" {\n  tags = ["env:prod"]\n}\n'
    document = plan(resource(MONITOR, own | {"tags": live}, own, state=own))
    return review(tmp_path, document, {"main.tf": source, **lock("datadog", version)})


def test_datadog_hides_a_key_of_its_tags(tmp_path):
    reviewed = monitor(tmp_path, ["env:prod", "scanned:today"])
    assert reviewed.changes[0].verdict == "noise"
    changed = patched(reviewed, *reviewed.suggestions())["main.tf"]
    assert re.search(r'ignore_tag_keys = \[.*"scanned"', changed, re.S)
    assert "ignore_changes" not in changed


@pytest.mark.parametrize("live", [["env:test"], ["env:prod", "env:test"]])
def test_another_value_of_a_configured_datadog_key_is_not_noise(tmp_path, live):
    assert monitor(tmp_path, live).changes[0].verdict == "unsure"


def test_an_older_datadog_has_no_such_setting(tmp_path):
    reviewed = monitor(tmp_path, ["env:prod", "scanned:today"], "4.13.0")
    assert "it came in 4.14.0" in reviewed.offer(globally(MONITOR, "tags")).reason


def test_oci_hides_a_defined_tag_and_takes_no_prefix(tmp_path):
    own = {"id": "1", "defined_tags": {"Ops.Team": "web"}}
    live = own | {"defined_tags": own["defined_tags"] | {"Oracle-Tags.CreatedBy": "ann"}}
    source = 'provider "oci" {\n}\nresource "oci_core_vcn" "a" {\n  defined_tags = { "Ops.Team" = "web" }\n}\n'
    reviewed = review(tmp_path, plan(resource("oci_core_vcn.a", live, own, state=own)), source)
    changed = patched(reviewed, *reviewed.suggestions())["main.tf"]
    assert re.search(r'ignore_defined_tags = \[.*"Oracle-Tags.CreatedBy"', changed, re.S)
    assert "ignore_changes" not in changed
    by_prefix = globally("oci_core_vcn.a", reviewed.changes[0].path, prefix="Oracle-Tags.")
    assert "takes no prefix" in reviewed.offer(by_prefix).reason


def test_a_false_that_overrules_a_default_is_kept(tmp_path):
    kind, path = "auth0_organization_connections", "enabled_connections"
    own = {"connection_id": "con", "is_enabled": False, "is_signup_enabled": False}
    reviewed = review(tmp_path, *drifted(kind, {"organization_id": "org"}, path, own, {"connection_id": "eve"}))
    text = patched(reviewed, split(f"{kind}.a", path))["main.tf"]
    assert re.findall(r"(\w+) += false", text) == ["is_enabled", "is_signup_enabled", "destroy"]


def test_a_disabled_role_is_not_split_into_one_that_is_always_enabled(tmp_path):
    own = {"id": "r", "value": "admin", "enabled": False}
    reviewed = review(tmp_path, *drifted("azuread_application", {}, "app_role", own, {"id": "eve"}))
    assert "An entry sets enabled" in reviewed.offer(split("azuread_application.a", "app_role")).reason


@pytest.mark.parametrize(("for_each", "is_copied"), [('{ a = ["own"] }', True), ("var.roles", False)])
def test_a_copied_for_each_is_pointed_out(tmp_path, for_each, is_copied):
    address, own = 'postgresql_role.r["a"]', {"name": "a", "roles": ["own"]}
    source = f'resource "postgresql_role" "r" {{\n  for_each = {for_each}\n  roles = each.value\n}}\n'
    reviewed = review(tmp_path, plan(resource(address, own | {"roles": ["own", "eve"]}, own, state=own)), source)
    assert any("edit both" in caveat for caveat in reviewed.offer(split(address, "roles")).caveats) == is_copied
