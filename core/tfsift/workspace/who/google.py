"""Google Cloud's Admin Activity log: one filter for many resources, with google-auth for the credentials."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from tfsift.changed_by.authorship import time_text
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.changed_by.google_logs import ActivityLog, GoogleName, name_of
from tfsift.changed_by.matching import authorship_of
from tfsift.configuration.tree import Provider
from tfsift.errors import TfsiftError
from tfsift.values.equality import leaves
from tfsift.words import counted
from tfsift.workspace.http import request
from tfsift.workspace.who.source import Lookup, PlaceAnswer

PAUSE = 1.0
"""Seconds between two calls, as all readers of a project share 60 a minute."""
_ENDPOINT = "https://logging.googleapis.com/v2/"
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_DAYS = 400
_LONGEST_NAMES = 19_000
"""A filter may have 20,000 characters."""
_LOG = 'log_id("cloudaudit.googleapis.com/activity")'
_PERMISSION = "It needs valid credentials with logging.logEntries.list, which roles/logging.viewer has."


class _EntriesPage(msgspec.Struct):
    entries: list[dict[str, Any]] = []
    next_page_token: str = msgspec.field(name="nextPageToken", default="")


def _term(name: GoogleName) -> str:
    """The end of a name, which every API spells alike, or a test for the project itself. Matching is exact later."""
    if name.path:
        return json.dumps("/".join(name.path.split("/")[-2:]))
    return f'(protoPayload.resourceName=~"^projects/[^/]+$" AND protoPayload.serviceName:{json.dumps(name.service)})'


def _batches(terms: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for term in terms:
        if batch and length + len(term) > _LONGEST_NAMES:
            yield batch
            batch, length = [], 0
        batch.append(term)
        length += len(term) + len(" OR ")
    yield batch


def _filter(terms: Sequence[str]) -> str:
    """Names share one comparison, so that a filter holds hundreds."""
    names = [term for term in terms if term.startswith('"')]
    parts = [term for term in terms if not term.startswith('"')]
    if names:
        parts.append(f"protoPayload.resourceName:({' OR '.join(names)})")
    return f"{_LOG} AND ({' OR '.join(parts)})"


@dataclass(frozen=True)
class AdminActivity:
    project: str
    provider: Provider | None

    @property
    def title(self) -> str:
        return f"The audit log of project {self.project}"

    def command(self, question: DriftQuestion) -> str | None:
        name = name_of(question.type, question.values)
        words = ["--project", self.project, f"--freshness={_DAYS}d", "--limit=20"]
        return name and shlex.join(["gcloud", "logging", "read", _filter([_term(name)]), *words])

    def answer(self, lookup: Lookup, questions: Sequence[DriftQuestion]) -> PlaceAnswer:
        names = [name for question in questions if (name := name_of(question.type, question.values))]
        terms = tuple(sorted(set(map(_term, names))))
        log, is_complete = lookup.once(("google", self.project, terms), lambda: self._read(lookup, terms))
        found = [
            authorship_of(question, log.writes_to(name), lookup.planned, is_complete)
            for question, name in zip(questions, names, strict=True)
        ]
        unfinished = f"{self.title}: the time was up before its end. TFSIFT_WHO_SECONDS gives more."
        return PlaceAnswer(found, None if is_complete else unfinished)

    def _setting(self, lookup: Lookup, name: str, *variables: str) -> str | None:
        given = (lookup.setting(self.provider, name), *map(os.environ.get, variables))
        return next((str(value) for value in given if value), None)

    def _read(self, lookup: Lookup, terms: Sequence[str]) -> tuple[ActivityLog, bool]:
        endpoint = self._setting(lookup, "logging_custom_endpoint", "GOOGLE_LOGGING_CUSTOM_ENDPOINT") or _ENDPOINT
        url, token = f"{endpoint.rstrip('/')}/entries:list", self._token(lookup)
        since = time_text(datetime.now(UTC) - timedelta(days=_DAYS))
        entries: dict[object, dict[str, Any]] = {}
        pause = 0.0
        for batch in _batches(terms):
            body: dict[str, Any] = {
                "resourceNames": [f"projects/{self.project}"],
                "filter": f'{_filter(batch)} AND timestamp>="{since}"',
                "orderBy": "timestamp desc",
                "pageSize": 1000,
            }
            while body.get("pageToken") != "":
                if not lookup.wait(pause):
                    return ActivityLog(self.project, entries.values()), False
                page = _page_of(url, token, body)
                if page is None:
                    pause = min(max(pause, PAUSE) * 2, 8)
                    continue
                for entry in page.entries:  # two filters may find the same entry
                    entries[msgspec.json.encode(entry)] = entry
                body["pageToken"], pause = page.next_page_token, PAUSE
                lookup.progress(f"asking project {self.project}: {counted(len(entries), 'write')}")
        return ActivityLog(self.project, entries.values()), True

    def _token(self, lookup: Lookup) -> str:
        """From the provider's own settings, or else the application default credentials."""
        token = self._setting(lookup, "access_token", "GOOGLE_OAUTH_ACCESS_TOKEN")
        key = self._setting(
            lookup, "credentials", "GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"
        )
        account = self._setting(lookup, "impersonate_service_account", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT")
        if token and not account:
            return token
        try:
            import google.auth
            from google.auth import exceptions, impersonated_credentials
            from google.auth.transport.requests import Request
            from google.oauth2.credentials import Credentials
        except ImportError:
            raise TfsiftError("google-auth is not installed.", "Install tfsift with its `google` extra.") from None
        credentials: Any
        try:
            if token:
                credentials = Credentials(token)
            elif key:
                folder = lookup.context.configuration.folder
                text = key if key.lstrip().startswith("{") else (folder / Path(key).expanduser()).read_bytes()
                credentials = _credentials_in(msgspec.json.decode(text, type=dict[str, Any]))
            else:
                credentials = google.auth.default(_SCOPES)[0]
            if account:
                delegates = list(leaves(lookup.setting(self.provider, "impersonate_service_account_delegates") or []))
                credentials = impersonated_credentials.Credentials(credentials, account, _SCOPES, delegates)
            credentials.refresh(Request())
        except (exceptions.GoogleAuthError, msgspec.DecodeError, OSError, ValueError, RuntimeError) as error:
            # Its message is left out, as it may quote a key.
            raise TfsiftError(f"Google's credentials gave no token ({type(error).__name__}).", _PERMISSION) from None
        return str(credentials.token)


def _credentials_in(key: dict[str, Any]) -> Any:
    """Other kinds of file name a program to run or an address to ask, so they are not taken from the source."""
    from google.oauth2 import credentials, service_account

    if key.get("type") == "service_account":
        return service_account.Credentials.from_service_account_info(key, scopes=_SCOPES)
    if key.get("type") == "authorized_user":
        return credentials.Credentials.from_authorized_user_info(key)
    raise TfsiftError(
        "The provider's `credentials` are no key of a service account or a user.",
        "Name that file in GOOGLE_APPLICATION_CREDENTIALS instead.",
    )


def _page_of(url: str, token: str, body: dict[str, Any]) -> _EntriesPage | None:
    """None if the call should be tried again."""
    answer = request("POST", url, token, body)
    if answer.status == 429 or answer.status >= 500:
        return None
    if answer.status != 200:
        raise TfsiftError(f"entries.list failed with status {answer.status}.", _PERMISSION)
    try:
        return msgspec.json.decode(answer.body, type=_EntriesPage)
    except (msgspec.DecodeError, RecursionError):
        raise TfsiftError("entries.list did not return a list of entries.", "Check the proxy.") from None


def place_of(lookup: Lookup, question: DriftQuestion) -> AdminActivity | None:
    name = name_of(question.type, question.values)
    return AdminActivity(name.project, lookup.provider_of(question.address)) if name else None
