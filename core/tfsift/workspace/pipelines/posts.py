"""Finds the comment or issue that tfsift wrote earlier, and replaces its text.

A post is tfsift's if the token's account wrote it, and its first line is a hidden tag with the post's own ID. So a
pasted copy is never edited, even where the token belongs to the person who pasted it.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tfsift.errors import TfsiftError
from tfsift.workspace.pipelines.job import Job
from tfsift.workspace.pipelines.servers import Account, Post

_TAG = re.compile(r"<!-- tfsift subject=(\w+) root=(\w+) check=(\w+) run=(\w*) commit=(\w*) id=([0-9]*) -->")
_REPLACED = "tfsift has this report in another place."


class _Tag(NamedTuple):
    subject: str
    root: str
    """The subject that the job would have had before it selected a workspace."""
    check: str
    """Tells apart the checks of one subject that one run makes, such as those of two plan files."""
    run: str
    commit: str
    id: str = ""
    """Empty only between a post's creation and its first edit."""

    def above(self, text: str) -> str:
        fields = " ".join(f"{name}={value}" for name, value in self._asdict().items())
        return f"<!-- tfsift {fields} -->\n\n{text}"


class _OwnPost(NamedTuple):
    post: Post
    tag: _Tag


def _digest(*texts: str) -> str:
    return hashlib.blake2b(ascii(texts).encode(), digest_size=6).hexdigest()


def _tagged_by(account: Account | None, posts: Iterable[Post]) -> Iterator[_OwnPost]:
    """tfsift's posts, oldest first. With no `account`, any bot's that has its own ID, which an echo cannot have."""
    for post in sorted(posts, key=lambda post: post.id):
        found = _TAG.match(post.body)
        is_by_account = post.author.name == account.name if account else post.author.is_bot
        if found and is_by_account:
            tag = _Tag(*found.groups())
            if tag.id == str(post.id) or (account and not tag.id):
                yield _OwnPost(post, tag)


class Posts:
    """The comment or the issue of one subject. `plan` is the name of the plan that was given, if any."""

    def __init__(self, job: Job, subject: str, root: str, plan: str) -> None:
        self._job, self._api = job, job.api
        self._tag = _Tag(
            _digest(subject), _digest(root), _digest(job.name, plan), job.run and _digest(job.run), job.commit
        )

    @cached_property
    def _account(self) -> Account | None:
        return self._api.account()

    def _own(self, posts: Iterable[Post], account: Account | None) -> list[_OwnPost]:
        """This check's posts, oldest first. Failing those, one of the subject that no other check of this run has."""
        own = [found for found in _tagged_by(account, posts) if found.tag.subject == self._tag.subject]
        of_this_check = [found for found in own if found.tag.check == self._tag.check]
        return of_this_check or [found for found in own if not found.tag.run or found.tag.run != self._tag.run][:1]

    def _of_workspaces(self, comments: Iterable[Post]) -> list[_OwnPost]:
        """This job's reports on earlier commits, in workspaces that it may have failed to select, as `init` failed."""
        return [
            _OwnPost(post, tag)
            for post, tag in _tagged_by(self._account, comments)
            if (tag.root, tag.check) == (self._tag.subject, self._tag.check)
            and tag.subject != self._tag.subject
            and tag.commit != self._tag.commit
        ]

    def _tagged(self, post: Post, text: str) -> str:
        return self._tag._replace(id=str(post.id)).above(text)

    def _with_new(self, posts: list[Post], create: Callable[[str], Post], text: str) -> list[Post]:
        """A new post, and then the earlier ones that only its author shows to be tfsift's."""
        created = create(self._tag.above(text))
        return [created, *(found.post for found in self._own(posts, created.author))]

    def write_comment(self, text: str, creates: bool = True, is_failure: bool = False) -> None:
        request = self._job.request
        if request is None:
            raise TfsiftError("This job is not for a pull or merge request.", "Leave out --comment in such jobs.")
        comments = self._api.comments(request)
        own = self._own(comments, self._account)
        of_workspaces = self._of_workspaces(comments) if is_failure else []
        self._refuse_if_overtaken(request, own + of_workspaces)
        for comment, tag in of_workspaces:
            self._api.edit_comment(comment, tag._replace(commit=self._job.commit).above(text))
        targets = [found.post for found in own]
        if creates and not (targets or of_workspaces):
            targets = self._with_new(comments, lambda body: self._api.add_comment(request, body), text)
        for comment in targets:
            self._api.edit_comment(comment, self._tagged(comment, text) if comment is targets[0] else _REPLACED)

    def _refuse_if_overtaken(self, request: int, own: list[_OwnPost]) -> None:
        """A slow job, or an old one that is run again, must not replace the report of the latest commit."""
        others = {found.tag.commit for found in own} - {"", self._job.commit}
        if self._job.commit and others and (latest := self._api.last_commit(request)) in others:
            raise TfsiftError(f"The comment is about a later commit, {latest:.7}.", "It stays as it is.")

    def write_issue(self, title: str, text: str, creates: bool, closes: bool) -> None:
        issues = self._api.open_issues()
        targets = [found.post for found in self._own(issues, self._account)]
        if creates and not targets:
            targets = self._with_new(issues, lambda body: self._api.add_issue(title, body), text)
        for issue in targets:
            if issue is targets[0]:
                self._api.edit_issue(issue, self._tagged(issue, text), closes)
            else:
                self._api.edit_issue(issue, _REPLACED, closes=True)
