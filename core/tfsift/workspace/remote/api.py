"""Reads workspaces, runs and plans from the server. It writes nothing there."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from tfsift.errors import TfsiftError
from tfsift.plan.model import Plan
from tfsift.values.paths import value_at
from tfsift.workspace.http import request
from tfsift.workspace.remote.backend import RemoteBackend
from tfsift.workspace.remote.tokens import token_for

_HOST = re.compile(r"[a-z0-9.-]+(:\d+)?")
_OK, _NOT_READY, _UNAUTHORIZED, _FORBIDDEN, _NOT_FOUND = 200, 204, 401, 403, 404


class _Item(msgspec.Struct):
    type: str = ""
    attributes: dict[str, Any] = {}
    relationships: dict[str, Any] = {}


class _Document(msgspec.Struct):
    data: _Item
    included: list[_Item] = []

    def attribute_of(self, kind: str, name: str) -> Any:
        return next((item.attributes.get(name) for item in self.included if item.type == kind), None)


class RunPlan(NamedTuple):
    plan: Plan
    workspace: str | None
    """The server's name for it."""
    organization: str | None


class PlanFailedError(TfsiftError):
    """A run has no finished plan."""


class Server:
    def __init__(self, host: str, env: Mapping[str, str], backend: RemoteBackend | None) -> None:
        """A token in the `backend`'s settings is used only if `host` is its host."""
        self._host = host.lower().removesuffix(":443")
        if not _HOST.fullmatch(self._host):
            raise TfsiftError("The server's name is not a host name.", "Give the run's URL as the browser shows it.")
        own = backend.token if backend and backend.is_on(self._host) else None
        self._token = own or token_for(self._host, env)

    def _get(self, path: str, if_hidden: TfsiftError) -> bytes:
        """The server answers 404 both for what is not there and for what the token may not read."""
        answer = request("GET", f"https://{self._host}/api/v2/{path}", self._token)
        if answer.status in (_OK, _NOT_READY):
            return answer.body
        if answer.status in (_FORBIDDEN, _NOT_FOUND):
            raise if_hidden
        if answer.status == _UNAUTHORIZED:
            raise TfsiftError(f"{self._host} does not accept the token.", f"Run `terraform login {self._host}`.")
        raise TfsiftError(f"{self._host} answered with HTTP {answer.status}.", "Try again later.")

    def _document(self, path: str, what: str) -> _Document:
        hidden = TfsiftError(f"{self._host} has no {what} that this token may read.", "Check the name and the token.")
        try:
            return msgspec.json.decode(self._get(path, hidden), type=_Document)
        except msgspec.DecodeError:
            raise TfsiftError(
                f"{self._host} does not answer as HCP Terraform does.", "Pass the plan's JSON instead."
            ) from None

    def runs_plans(self, organization: str, workspace: str) -> bool:
        """False if the workspace's execution mode is local."""
        path = f"organizations/{quote(organization, safe='')}/workspaces/{quote(workspace, safe='')}"
        settings = self._document(path, f"workspace {organization}/{workspace}").data.attributes
        return settings.get("execution-mode") != "local" and settings.get("operations") is not False

    def plan_of(self, run: str) -> RunPlan:
        document = self._document(f"runs/{run}?include=plan,workspace", f"run {run}")
        status, workspace = document.attribute_of("plans", "status"), document.attribute_of("workspaces", "name")
        if status in ("errored", "canceled", "unreachable"):
            raise PlanFailedError(f"The plan of {run} did not finish: it is {status}.", "Read its log, and plan again.")
        unfinished = PlanFailedError(f"The plan of {run} has not finished.", "Try again when it has.")
        if status not in ("finished", None):
            raise unfinished
        no_rights = TfsiftError(
            f"The token may read {run}, but not its plan's JSON. That needs admin rights on the workspace.",
            "Use a user's or a team's token that has them. An organization's token never does.",
        )
        if not (data := self._get(f"runs/{run}/plan/json-output", no_rights)):
            raise unfinished
        plan = Plan(data, f"The plan of {run}")
        if document.data.attributes.get("target-addrs"):
            plan.is_partial = True
        links = next((item.relationships for item in document.included if item.type == "workspaces"), {})
        organization = value_at(links, ("organization", "data", "id"))
        return RunPlan(plan, workspace and str(workspace), organization and str(organization))
