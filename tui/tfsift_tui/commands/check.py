"""`tfsift check`: the gate."""

import gc
from argparse import Namespace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift import TfsiftError
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate
from tfsift_tui.commands.shared import print_document, read, session_of
from tfsift_tui.reports.outline import PatchCommand

if TYPE_CHECKING:
    from tfsift_tui.commands.publishing import Publisher


def _patch_command(overview: Overview, options: Namespace, with_plan: bool) -> PatchCommand:
    words = ["-C", options.root] if getattr(options, "root", ".") != "." else []
    if getattr(options, "all", False):
        words.append("--all")
    if getattr(options, "who", False):  # without it, `patch` may come to other verdicts
        words.append("--who")
    if with_plan and getattr(options, "plans", None):
        words += ["--plans", str(options.plans)]
    if with_plan and getattr(options, "plan", None) and Path(options.plan).is_file():
        words.append(options.plan)
    # Any other argument of the plan may hold a secret.
    given = options.plan_arguments
    files = [word for word in given if word.startswith("-var-file=")]
    files += [f"-var-file={name}" for flag, name in pairwise(given) if flag == "-var-file"]
    needs_base = any(review.base_overrules_noise for review in overview.reviews)
    return PatchCommand(words, ["--", *files] if files else (), ["--base", options.base] if needs_base else ())


def report(overview: Overview, options: Namespace, gate: Gate) -> bool:
    """Prints the report, and says whether the check passes."""
    outcome, format = gate.decide(overview.roots), getattr(options, "format", "text")
    # Whoever reads a comment or the JSON may not have the plan's file.
    command = _patch_command(overview, options, with_plan=format == "text")
    if format == "json":
        from tfsift_tui.reports.as_json import json_report

        print_document(json_report(overview, outcome, command).decode())
    elif format == "markdown":
        from tfsift_tui.reports.as_markdown import markdown_report

        print_document(markdown_report(overview, gate, outcome, command))
    else:
        from tfsift_tui.reports.as_text import print_report

        print_report(overview, gate, outcome, command, getattr(options, "brief", False), format == "atlantis")
    return outcome.passed


def _check(options: Namespace, publisher: "Publisher | None") -> int:
    if options.brief and options.format not in ("text", "atlantis"):
        raise TfsiftError("--brief is for the text report.", "Leave out --brief or --format.")
    gate = Gate.parse(options.fail_on, options.allow_noise, options.base is not None)
    gc.disable()
    try:
        overview = read(session_of(options))
        if publisher:
            command = _patch_command(overview, options, with_plan=False)
            publisher.publish(overview, gate, gate.decide(overview.roots), command)
        passed = report(overview, options, gate)
    finally:
        gc.freeze()  # the process is about to end, so walking the plan's objects would be wasted
        gc.enable()
    if overview.failures:
        return 1
    return 0 if passed else 2


def run(options: Namespace) -> int:
    if not (options.comment or options.issue or options.reports or options.github_step):
        return _check(options, None)
    from tfsift_tui.commands.publishing import Publisher

    publisher = Publisher(options)
    with publisher.running():
        return _check(options, publisher)
