"""docs/causes.md lists every cause under its verdicts, and every kind of noise states its evidence."""

import re
from pathlib import Path

from tfsift import Cause, Verdict

PAGE = (Path(__file__).parents[2] / "docs/causes.md").read_text()


def test_the_page_names_every_cause():
    rows = re.findall(r"^\| `([a-z-]+)` \| ((?:real|unsure|noise)[a-z, ]*) \|", PAGE, re.M)
    listed = {(cause, verdict) for cause, verdicts in rows for verdict in verdicts.split(", ")}
    assert listed == {(cause, verdict) for cause in Cause for verdict in cause.policy.verdicts}


def test_a_cause_states_its_evidence_if_and_only_if_it_can_be_noise():
    for cause in Cause:
        assert bool(cause.policy.evidence) == (Verdict.NOISE in cause.policy.verdicts), cause
