"""Where `check` puts its result besides standard output: a comment, an issue, files, and a step of GitHub Actions."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from tfsift import TfsiftError
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate, GateResult
from tfsift.workspace.environment import without_job_tokens
from tfsift.workspace.pipelines.job import Job, current_job
from tfsift.workspace.pipelines.posts import Posts
from tfsift.workspace.pipelines.subject import root_path, subject_of
from tfsift_tui.commands.shared import say
from tfsift_tui.reports import as_markdown, for_github, for_gitlab
from tfsift_tui.reports.as_json import json_report
from tfsift_tui.reports.outline import PatchCommand
from tfsift_tui.visible import visible

_MARKDOWN, _JSON = "report.md", "report.json"
_TERRAFORM, _CODE_QUALITY = "terraform.json", "code-quality.json"
_LONGEST_TITLE = 200


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("ab") as file:
            file.write(_encoded(text))


class Publisher:
    """A comment or an issue that cannot be written is reported, and changes no exit code."""

    def __init__(self, options: Namespace) -> None:
        self._options, self._is_published = options, False
        self._subject = subject_of(options.root, options.all, options.label, options.plan_arguments, os.environ)

    @cached_property
    def _job(self) -> Job:
        return current_job(os.environ)

    @cached_property
    def _posts(self) -> Posts:
        options, unselected = self._options, {"TF_WORKSPACE": os.environ.get("TF_WORKSPACE") or "default"}
        root = subject_of(options.root, options.all, options.label, options.plan_arguments, os.environ | unselected)
        return Posts(self._job, self._subject, root, str(options.plan or options.plans or ""))

    def _signed(self, markdown: str) -> str:
        return _encoded(markdown + as_markdown.footer(self._job.commit, self._job.log_url)).decode()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Publishes the error that keeps the check from publishing a report."""
        try:
            self._start()
            yield
        except Exception as error:
            if not self._is_published:
                # Only these are known to be masked.
                self.publish_failure(str(error) if isinstance(error, TfsiftError | OSError) else "tfsift crashed.")
            raise

    def _start(self) -> None:
        """Takes the earlier results down now, since a job that is killed cannot do so later."""
        if self._options.comment:
            with suppress(TfsiftError):  # it is reported at the end
                self._posts.write_comment(self._signed(as_markdown.unfinished_report(self._subject)), creates=False)
        if folder := self._options.reports:
            folder.mkdir(parents=True, exist_ok=True)
            for name in (_MARKDOWN, _JSON, _TERRAFORM, _CODE_QUALITY):
                (folder / name).unlink(missing_ok=True)

    def publish(self, overview: Overview, gate: Gate, outcome: GateResult, command: PatchCommand) -> None:
        markdown = as_markdown.markdown_report(overview, gate, outcome, command, self._subject)
        if folder := self._options.reports:
            (folder / _JSON).write_bytes(json_report(overview, outcome, command))
            findings = for_gitlab.code_quality_report(overview, outcome, self._subject, root_path(self._options.root))
            (folder / _CODE_QUALITY).write_bytes(findings)
            if not outcome.broken:  # GitLab would show the totals of a failed plan as those of a whole one
                (folder / _TERRAFORM).write_bytes(for_gitlab.terraform_report(overview))
        if self._options.github_step:
            for line in for_github.annotations(overview, outcome):
                print(line, file=sys.stderr)
            numbers = for_github.outputs(overview, outcome)
            _append("GITHUB_OUTPUT", "".join(f"{name}={number}\n" for name, number in numbers.items()))
        self._publish_markdown(markdown, opens_issue=bool(outcome.failures), closes_issue=outcome.passed)
        self._is_published = True

    def publish_failure(self, message: str) -> None:
        with suppress(OSError):  # the failure itself is what the user must see
            markdown = as_markdown.failure_report(self._subject, without_job_tokens(message, os.environ))
            self._publish_markdown(markdown, opens_issue=False, closes_issue=False, is_failure=True)

    def _publish_markdown(self, markdown: str, opens_issue: bool, closes_issue: bool, is_failure: bool = False) -> None:
        if self._options.comment:
            _attempt("comment", lambda: self._posts.write_comment(self._signed(markdown), is_failure=is_failure))
        if self._options.issue:
            title = visible(f"Drift in {self._subject or 'the root module'}")[:_LONGEST_TITLE]
            _attempt("issue", lambda: self._posts.write_issue(title, self._signed(markdown), opens_issue, closes_issue))
        if self._options.github_step:
            _append("GITHUB_STEP_SUMMARY", markdown)
        if folder := self._options.reports:
            (folder / _MARKDOWN).write_bytes(_encoded(markdown))


def _attempt(what: str, write: Callable[[], None]) -> None:
    try:
        write()
    except TfsiftError as error:
        say(f"The {what} was not written. {error.cause} {error.next_step}")
