import json

from other_owner import run, sql, state


def read(path):
    return json.loads(run("vault", "read", "-format=json", f"identity/{path}"))["data"]


def entity(name):
    return read(f"entity/name/{name}")["id"]


def group(name):
    return read(f"group/name/{name}")["id"]


def lists():
    """For each of Vault's objects, its lists with the configured entry and the foreign one."""
    members = {
        "member_entity_ids": [entity("agent"), entity("oncall")],
        "member_group_ids": [group("own"), group("foreign")],
    }
    return {
        "group/name/day": {"policies": ["ops", "foreign"], **members},
        "group/name/night": {"policies": ["foreign"]},
        "group/name/audit": {"policies": ["audit", "foreign"], **members},
        "entity/name/agent": {"policies": ["app", "foreign"]},
        "entity/name/bot": {"policies": ["bot", "foreign"]},
    }


def token():
    return state("consul_acl_token")[0]["id"]


def act():
    run("vault", "write", "identity/entity", "name=oncall")
    for path, fields in lists().items():
        run("vault", "write", f"identity/{path}", *(f"{name}={','.join(items)}" for name, items in fields.items()))
    sql("GRANT writers TO analyst")
    run("consul", "kv", "put", "config/shop/deployed", "9f2c1e7")
    run("consul", "acl", "token", "update", "-id", token(), "-merge-policies", "-policy-name", "foreign")


def survived():
    for path, fields in lists().items():
        live = read(path)
        assert {name: set(live[name]) for name in fields} == {name: set(items) for name, items in fields.items()}
    assert read("group/name/dev")["policies"] == ["dev"]
    memberships = set(sql("SELECT member::regrole, roleid::regrole FROM pg_auth_members"))
    assert {"analyst|readers", "analyst|writers", "etl|readers"} <= memberships
    keys = run("consul", "kv", "get", "-recurse", "config/shop/").replace("config/shop/", "").split()
    assert keys == ["db/port:5432", "deployed:9f2c1e7", "log_level:info", "mode:blue"]
    policies = run("consul", "acl", "token", "read", "-id", token())
    assert all(f" - {name}" in policies for name in ("own", "foreign"))
