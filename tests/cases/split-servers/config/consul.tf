variable "prefix" {
  default = "config/shop/"
}

resource "consul_key_prefix" "shop" {
  path_prefix = var.prefix

  subkeys = {
    # Debug fills the disk.
    "log_level" = "info"
    "db/port"   = 5432
  }

  subkey {
    path  = "mode"
    value = "blue"
    flags = 2
  }
}

resource "consul_acl_policy" "keys" {
  for_each = toset(["own", "foreign"])
  name     = each.key
  rules    = "key_prefix \"${each.key}/\" { policy = \"read\" }"
}

resource "consul_acl_token" "app" {
  policies = [consul_acl_policy.keys["own"].name]
}
