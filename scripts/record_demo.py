"""Records the demo's two plans from real Terraform against the mocks.

Run it from the repository's root, after any edit to the example or its history: python -m scripts.record_demo
"""

import json
from pathlib import Path

from tests.live.changes import planned
from tests.live.recording import without_mock_keys
from tests.live.stage import Stage
from tfsift_tui.demo.scratch import BASE_PLAN, EXAMPLE, DemoCommit, commits

OUTSIDE = Path(__file__).resolve().parents[1] / "tests/live/demo_outside.py"


def _check_out(stage: Stage, commit: DemoCommit) -> None:
    for file in stage.root.glob("*.tf"):
        file.unlink()
    for name, text in commit.files.items():
        (stage.root / name).write_text(text)


def main() -> None:
    history = commits()
    base = [commit for commit in history if commit.branch == "main"][-1]
    with Stage(history[0].files | {"outside.py": OUTSIDE.read_text()}, apply=False) as stage:
        stage.deploy()
        stage.outside("act")
        for commit, target in ((base, BASE_PLAN), (history[-1], EXAMPLE / "plan.json")):
            _check_out(stage, commit)
            plan = json.loads(without_mock_keys(json.dumps(stage.plan())))
            target.write_text(json.dumps(plan, separators=(",", ":")) + "\n")
            print(f"{target.name}:", json.dumps(planned(plan), indent=1))


if __name__ == "__main__":
    main()
