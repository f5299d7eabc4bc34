"""`tfsift check`: the gate."""

import gc
import sys
from argparse import Namespace

from tfsift.overview.sections import Overview
from tfsift.review.gate import Gate
from tfsift_tui.commands.shared import read, session_of


def report(overview: Overview, format: str, gate: Gate) -> bool:
    """Prints the report, and says whether the check passes."""
    outcome = gate.decide(overview.roots)
    if format == "json":
        from tfsift_tui.reports.as_json import json_report

        sys.stdout.buffer.write(json_report(overview, outcome))
    elif format == "markdown":
        from tfsift_tui.reports.as_markdown import markdown_report

        sys.stdout.buffer.write(markdown_report(overview, gate, outcome).encode(errors="backslashreplace"))
    else:
        from tfsift_tui.reports.as_text import print_report

        print_report(overview, gate, outcome)
    return outcome.passed


def run(options: Namespace) -> int:
    gate = Gate.parse(options.fail_on, options.allow_noise, options.base is not None)
    gc.disable()
    try:
        overview = read(session_of(options))
    finally:
        gc.freeze()  # the process is about to end, so walking the plan's objects would be wasted
        gc.enable()
    passed = report(overview, options.format, gate)
    if overview.failures:
        return 1
    return 0 if passed else 2
