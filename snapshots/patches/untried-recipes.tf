resource "github_team_membership" "a_ann" {
  team_id  = "ops"
  username = "ann"
}

resource "github_repository_collaborator" "a_ann" {
  repository = "shop"
  username   = "ann"
}

resource "github_team_repository" "a_ops" {
  repository = "shop"
  permission = "push"
  team_id    = "ops"
}

resource "github_issue_label" "a_bug" {
  repository = "shop"
  name       = "bug"
  color      = "f00"
}

resource "github_app_installation_repository" "a_shop" {
  installation_id = "7"
  repository      = "shop"
}

resource "github_actions_organization_secret_repository" "a_1" {
  secret_name   = "NPM"
  repository_id = 1
}

resource "github_dependabot_organization_secret_repository" "a_1" {
  secret_name   = "NPM"
  repository_id = 1
}

resource "github_actions_organization_variable_repository" "a_1" {
  variable_name = "V"
  repository_id = 1
}

resource "gitlab_project_job_token_scope" "a_project_3" {
  project           = "12"
  target_project_id = 3
}

resource "gitlab_project_job_token_scope" "a_group_3" {
  project         = "12"
  target_group_id = 3
}

resource "okta_app_group_assignment" "a_g1" {
  app_id   = "app"
  group_id = "g1"
  priority = 1
}

resource "okta_group_owner" "a_u1" {
  group_id          = "g1"
  id_of_group_owner = "u1"
  type              = "USER"
}

resource "okta_group_memberships" "a_shared" {
  group_id        = "g1"
  users           = ["u1"]
  track_all_users = false
}

resource "keycloak_user_groups" "a_shared" {
  realm_id   = "r"
  user_id    = "u"
  group_ids  = ["g1"]
  exhaustive = false
}

resource "keycloak_group_roles" "a_shared" {
  realm_id   = "r"
  group_id   = "g"
  role_ids   = ["r1"]
  exhaustive = false
}

resource "keycloak_user_roles" "a_shared" {
  realm_id   = "r"
  user_id    = "u"
  role_ids   = ["r1"]
  exhaustive = false
}

resource "grafana_folder_permission_item" "a_role_viewer" {
  folder_uid = "f"
  role       = "Viewer"
  permission = "View"
}

resource "grafana_dashboard_permission_item" "a_team_5" {
  dashboard_uid = "d"
  team          = "5"
  permission    = "Edit"
}

resource "grafana_data_source_permission_item" "a_role_viewer" {
  datasource_uid = "d"
  role           = "Viewer"
  permission     = "Query"
}

resource "grafana_service_account_permission_item" "a_user_5" {
  service_account_id = "4"
  user               = "5"
  permission         = "Edit"
}

resource "grafana_role_assignment_item" "a_user_5" {
  role_uid = "r"
  user_id  = 5
}

resource "grafana_role_assignment_item" "a_team_5" {
  role_uid = "r"
  team_id  = "5"
}

resource "grafana_role_assignment_item" "a_service_account_5" {
  role_uid           = "r"
  service_account_id = "5"
}

resource "databricks_grant" "a_ops" {
  catalog    = "main"
  principal  = "ops"
  privileges = ["SELECT"]
}

resource "datadog_user" "a" {
email = "a@example.com"
}

resource "datadog_user_role" "a_r1" {
  user_id = datadog_user.a.id
  role_id = "r1"
}

resource "auth0_role_permission" "a_read" {
  role_id                    = "r"
  permission                 = "read"
  resource_server_identifier = "api"
}

resource "auth0_user_permission" "a_read" {
  user_id                    = "u"
  permission                 = "read"
  resource_server_identifier = "api"
}

resource "auth0_user_role" "a_r1" {
  user_id = "u"
  role_id = "r1"
}

resource "auth0_organization_member" "a_u" {
  organization_id = "o"
  user_id         = "u"
}

resource "auth0_organization_connection" "a_c" {
  organization_id = "o"
  connection_id   = "c"
}

resource "auth0_connection_client" "a_app" {
  connection_id = "c"
  client_id     = "app"
}

resource "auth0_resource_server_scope" "a_read" {
  resource_server_identifier = "api"
  scope                      = "read"
}

resource "tfe_team_member" "a_ann" {
  team_id  = "t"
  username = "ann"
}

resource "tfe_team_organization_member" "a_ou_1" {
  team_id                    = "t"
  organization_membership_id = "ou-1"
}

resource "azuread_administrative_unit" "a" {
object_id = "u"
}

resource "azuread_administrative_unit_member" "a_m" {
  administrative_unit_object_id = azuread_administrative_unit.a.object_id
  member_object_id              = "m"
}

resource "azuread_application" "a" {
display_name = "a"

lifecycle {
  ignore_changes = [
    # azuread_application_app_role manages these.
    app_role,
  ]
}

resource "azuread_application_app_role" "a_admin" {
  application_id = azuread_application.a.id
  role_id        = "r1"
  value          = "admin"
}

resource "digitalocean_project" "a" {
name = "shop"
}

resource "digitalocean_project_resources" "a" {
  project   = digitalocean_project.a.id
  resources = ["do:droplet:1"]
}
