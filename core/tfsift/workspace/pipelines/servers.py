"""The comments and issues of one repository. Gitea and Forgejo have GitHub's API."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import msgspec

from tfsift.errors import TfsiftError
from tfsift.workspace.http import host_in, request

_T = TypeVar("_T")
_UNAUTHORIZED, _FORBIDDEN, _NOT_FOUND = 401, 403, 404
_GITEA_ACTIONS_USER = -2
_LONGEST_REASON = 200


class NotAllowedError(TfsiftError):
    """The token lacks a right. For that a server may also answer that the thing is not there."""


class Account(msgspec.Struct):
    id: int | None = None
    login: str = ""
    username: str = ""
    type: str = ""

    @property
    def name(self) -> str:
        return self.login or self.username

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.id == _GITEA_ACTIONS_USER


class Post(NamedTuple):
    """A comment or an issue."""

    id: int
    author: Account
    body: str
    path: str
    """Where it is edited."""


class _RawPost(msgspec.Struct):
    """A comment or an issue, as any of the servers gives it."""

    id: int = 0
    number: int = 0
    iid: int = 0
    user: Account | None = None
    author: Account | None = None
    body: str | None = None
    description: str | None = None
    pull_request: object = None

    def as_post(self, number: int, parent: str) -> Post:
        author = self.user or self.author or Account()
        return Post(number, author, self.body or self.description or "", f"{parent}/{number}")


class _Request(msgspec.Struct):
    sha: str | None = None
    head: "_Request | None" = None


class _Problem(msgspec.Struct):
    message: str


class RepositoryApi(ABC):
    _edit: str
    """The HTTP method that edits."""
    _rights: str
    """What a token needs, as the next step of an error."""

    def __init__(self, url: str, repository: str, token: str) -> None:
        self._url, self._repository, self._token = url.rstrip("/"), repository, token

    def _call(self, method: str, path: str, kind: type[_T], json: Any = None) -> _T:
        host = host_in(self._url)
        answer = request(method, f"{self._url}/{path}", self._token, json)
        if answer.status // 100 == 2:
            try:
                return msgspec.json.decode(answer.body, type=kind)
            except msgspec.DecodeError:
                raise TfsiftError(f"{host} does not answer as its API should.", "Check the API's URL.") from None
        cause = f"{host} answered with HTTP {answer.status}"
        with suppress(msgspec.DecodeError):
            reason = msgspec.json.decode(answer.body, type=_Problem).message.replace(self._token.strip(), "(sensitive)")
            cause += f": {reason[:_LONGEST_REASON].rstrip('.')}"
        if answer.status in (_FORBIDDEN, _NOT_FOUND):
            raise NotAllowedError(f"{cause}.", self._rights)
        if answer.status == _UNAUTHORIZED:
            raise TfsiftError(f"{cause}.", "Check that the token is right and has not expired.")
        raise TfsiftError(f"{cause}.", "Run the job again later.")

    def _listed(self, path: str, query: str, number_of: Callable[[_RawPost], int]) -> Iterator[_RawPost]:
        """Counts pages until one has nothing new. Gitea gives every comment on each, and a link may lead anywhere."""
        seen: set[int] = set()
        for page in itertools.count(1):
            items = self._call("GET", f"{path}?{query}per_page=100&page={page}", list[_RawPost])
            new = [item for item in items if number_of(item) not in seen]
            if not new:
                return
            seen.update(map(number_of, new))
            yield from new

    def account(self) -> Account | None:
        """Whose token it is. The token of a GitHub job or app may not ask."""
        with suppress(NotAllowedError):
            return self._call("GET", "user", Account)
        return None

    def comments(self, number: int) -> list[Post]:
        listing, parent = self._comment_paths(number)
        return [item.as_post(item.id, parent) for item in self._listed(listing, "", lambda item: item.id)]

    def add_comment(self, number: int, body: str) -> Post:
        listing, parent = self._comment_paths(number)
        item = self._call("POST", listing, _RawPost, {"body": body})
        return item.as_post(item.id, parent)

    def edit_comment(self, comment: Post, body: str) -> None:
        self._call(self._edit, comment.path, object, {"body": body})

    def open_issues(self) -> list[Post]:
        path = f"{self._repository}/issues"
        items = self._listed(path, f"state={self._open_state()}&", _issue_number)
        return [item.as_post(_issue_number(item), path) for item in items if not item.pull_request]

    def add_issue(self, title: str, body: str) -> Post:
        path = f"{self._repository}/issues"
        item = self._call("POST", path, _RawPost, {"title": title, **self._issue_fields(body, closes=False)})
        return item.as_post(_issue_number(item), path)

    def edit_issue(self, issue: Post, body: str, closes: bool = False) -> None:
        self._call(self._edit, issue.path, object, self._issue_fields(body, closes))

    def last_commit(self, number: int) -> str | None:
        """That of a pull request as it is now, if the token may read it."""
        with suppress(NotAllowedError):
            found = self._call("GET", self._request_path(number), _Request)
            return (found.head or found).sha
        return None

    @abstractmethod
    def _request_path(self, number: int) -> str: ...

    @abstractmethod
    def _comment_paths(self, number: int) -> tuple[str, str]:
        """Where a request's comments are listed, and what stands before the ID of one."""

    @abstractmethod
    def _open_state(self) -> str: ...

    @abstractmethod
    def _issue_fields(self, body: str, closes: bool) -> dict[str, str]: ...


def _issue_number(item: _RawPost) -> int:
    return item.number or item.iid


class GitHubApi(RepositoryApi):
    _edit = "PATCH"
    _rights = (
        "A comment needs `pull-requests: write` and an issue `issues: write`. A pull request from a fork has neither."
    )

    def _request_path(self, number: int) -> str:
        return f"{self._repository}/pulls/{number}"

    def _comment_paths(self, number: int) -> tuple[str, str]:
        return f"{self._repository}/issues/{number}/comments", f"{self._repository}/issues/comments"

    def _open_state(self) -> str:
        return "open"

    def _issue_fields(self, body: str, closes: bool) -> dict[str, str]:
        return {"body": body, "state": "closed"} if closes else {"body": body}


class GitLabApi(RepositoryApi):
    _edit = "PUT"
    _rights = "It needs an access token with the `api` scope and at least the Reporter role. CI_JOB_TOKEN will not do."

    def _request_path(self, number: int) -> str:
        return f"{self._repository}/merge_requests/{number}"

    def _comment_paths(self, number: int) -> tuple[str, str]:
        notes = f"{self._request_path(number)}/notes"
        return notes, notes

    def _open_state(self) -> str:
        return "opened"

    def _issue_fields(self, body: str, closes: bool) -> dict[str, str]:
        return {"description": body, "state_event": "close"} if closes else {"description": body}
