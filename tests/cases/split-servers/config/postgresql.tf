resource "postgresql_role" "group" {
  for_each = toset(["readers", "writers"])
  name     = each.key
}

resource "postgresql_role" "analyst" {
  name  = "analyst"
  roles = [postgresql_role.group["readers"].name]
}

resource "postgresql_role" "etl" {
  name = "etl"
}

resource "postgresql_grant_role" "etl" {
  role       = postgresql_role.etl.name
  grant_role = postgresql_role.group["readers"].name
}
