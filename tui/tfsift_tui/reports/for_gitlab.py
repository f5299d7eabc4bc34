"""The two reports that GitLab shows in a merge request."""

import hashlib

import msgspec

from tfsift.overview.overview import Overview
from tfsift.review.gate import GateResult
from tfsift_tui.reports.places import placed_dangers
from tfsift_tui.visible import visible


def terraform_report(overview: Overview) -> bytes:
    totals = overview.totals
    return msgspec.json.encode({"create": totals.add, "update": totals.change, "delete": totals.destroy}) + b"\n"


def code_quality_report(overview: Overview, outcome: GateResult, subject: str, folder: str) -> bytes:
    """GitLab needs a place, so a danger that has none stands at `folder`."""
    findings = {}
    for danger in placed_dangers(overview, outcome):
        # GitLab tells new findings from old by this, so it holds no line number.
        fingerprint = hashlib.sha256(ascii((subject, danger.address, danger.name)).encode()).hexdigest()
        findings[fingerprint] = {
            "description": visible(danger.text),
            "check_name": f"tfsift/{danger.kind}",
            "fingerprint": fingerprint,
            "severity": "critical" if danger.is_severe or danger.fails_the_check else "major",
            "location": {"path": visible(danger.file or folder), "lines": {"begin": danger.line}},
        }
    return msgspec.json.format(msgspec.json.encode(list(findings.values())), indent=1) + b"\n"
