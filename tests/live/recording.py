"""Records plans for use without Terraform."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from tests.live.changes import planned
from tests.live.stage import Stage
from tests.live.tools import Failed


def record(source: Path | Mapping[str, str | bytes], target: Path, binary: str = "terraform") -> None:
    """Writes the staged plan, and prints what was planned before the outside change too: a mock's artefacts."""
    with Stage(source, binary, apply=False) as stage:
        if stage.roots != ["."]:
            raise Failed("Only a case with one root has a recorded plan.")
        stage.deploy()
        print("Straight after apply:", json.dumps(stage.changes(), indent=1))
        stage.disturb()
        text = without_mock_keys(stage.plan_file.read_text())
        if str(stage.scratch) in text:
            raise Failed("The plan holds the scratch directory's path. Avoid path.cwd and abspath().")
    plan = json.loads(text)
    target.write_text(json.dumps(plan, separators=(",", ":")) + "\n")
    print("Recorded:", json.dumps(planned(plan), indent=1))


def without_mock_keys(plan: str) -> str:
    """The mock's access keys and principal IDs look real enough to alarm a secret scanner."""
    plan = re.sub(r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", "EXAMPLE-KEY-ID", plan)
    plan = re.sub(r"\b(?:AGPA|AIDA|AIPA|ANPA|AROA)[A-Z0-9]{16,}\b", "EXAMPLE-UNIQUE-ID", plan)
    return re.sub(r'("(?:secret|ses_smtp_password_v4)": )"[^"]+"', r'\1"example-secret"', plan)
