resource "vault_identity_entity" "agent" {
  name     = "agent"
  policies = ["app"]
}

resource "vault_identity_group" "child" {
  for_each = toset(["own", "foreign"])
  name     = each.key
}

resource "vault_identity_group" "ops" {
  for_each = { day = ["ops"], night = null }

  name              = each.key
  policies          = each.value
  member_entity_ids = [vault_identity_entity.agent.id]
  member_group_ids  = each.key == "day" ? [vault_identity_group.child["own"].id] : []
}

resource "vault_identity_group" "audit" {
  name                       = "audit"
  external_policies          = true
  external_member_entity_ids = true
  external_member_group_ids  = true
}

resource "vault_identity_group_policies" "audit" {
  group_id = vault_identity_group.audit.id
  policies = ["audit"]
}

resource "vault_identity_group_member_entity_ids" "audit" {
  group_id          = vault_identity_group.audit.id
  member_entity_ids = [vault_identity_entity.agent.id]
  exclusive         = true
}

resource "vault_identity_group_member_group_ids" "audit" {
  group_id         = vault_identity_group.audit.id
  member_group_ids = [vault_identity_group.child["own"].id]
}

resource "vault_identity_entity" "bot" {
  name              = "bot"
  external_policies = true
}

resource "vault_identity_entity_policies" "bot" {
  entity_id = vault_identity_entity.bot.id
  policies  = ["bot"]
}

# This group sets no policies, and so takes away what the next resource adds.
resource "vault_identity_group" "dev" {
  name = "dev"
}

resource "vault_identity_group_policies" "dev" {
  group_id  = vault_identity_group.dev.id
  policies  = ["dev"]
  exclusive = false
}
