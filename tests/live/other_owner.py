"""What another system does to the mocked clouds, for the cases' outside.py."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any
from urllib.request import urlopen


def state(kind: str) -> list[dict[str, Any]]:
    """The attributes of every managed instance of one resource type."""
    resources = json.loads(Path("terraform.tfstate").read_text())["resources"]
    return [i["attributes"] for r in resources if (r["mode"], r["type"]) == ("managed", kind) for i in r["instances"]]


def project_metadata(project: str) -> dict[str, str]:
    with urlopen(f"{os.environ['GOOGLE_COMPUTE_CUSTOM_ENDPOINT']}projects/{project}") as reply:
        return {item["key"]: item["value"] for item in json.load(reply)["commonInstanceMetadata"]["items"]}


def add_project_metadata(project: str, entries: dict[str, str]) -> None:
    items = [{"key": key, "value": value} for key, value in (project_metadata(project) | entries).items()]
    url = f"{os.environ['GOOGLE_COMPUTE_CUSTOM_ENDPOINT']}projects/{project}/setCommonInstanceMetadata"
    urlopen(url, json.dumps({"items": items}).encode()).close()


def _iam(project: str, method: str, body: dict[str, Any]) -> dict[str, Any]:
    url = f"{os.environ['GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT']}projects/{project}:{method}"
    with urlopen(url, json.dumps(body).encode()) as reply:
        return dict(json.load(reply))


def project_grants(project: str) -> set[tuple[str, str, str | None]]:
    """Every role, member and condition title in the project's policy."""
    bindings = _iam(project, "getIamPolicy", {})["bindings"]
    return {(b["role"], member, b.get("condition", {}).get("title")) for b in bindings for member in b["members"]}


def grant(project: str, role: str, member: str, condition: str | None = None) -> None:
    """Adds a member to a role, under the existing condition of that title if one is given."""
    policy = _iam(project, "getIamPolicy", {})
    for binding in policy["bindings"]:
        if (binding["role"], binding.get("condition", {}).get("title")) == (role, condition):
            binding["members"].append(member)
            break
    else:
        assert condition is None, f"{role} has no condition {condition}"
        policy["bindings"].append({"role": role, "members": [member]})
    _iam(project, "setIamPolicy", {"policy": policy})


def kubectl(*words: str) -> str:
    return subprocess.run(["kubectl", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def live(name: str, namespace: str = "default") -> Any:
    """One Kubernetes object, named as KIND/NAME."""
    return json.loads(kubectl("get", name, "-n", namespace, "-o", "json"))


def run(*command: str) -> str:
    """A server's own command line, such as `vault` or `consul`."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def sql(statement: str) -> list[str]:
    return run("psql", "--no-align", "--tuples-only", "--command", statement).split()
