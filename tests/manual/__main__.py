"""python -m tests.manual EXAMPLE...: takes the manual's steps with the real Terraform, and records its plans."""

import json
import shutil
import sys

from tests.builders import write_files
from tests.live import tools
from tests.live.recording import without_mock_keys
from tests.live.stage import Stage
from tests.manual.examples import EXAMPLES, RECORDINGS, lay_out, take, with_programs
from tests.manual.pages import PAGES, walks


def record(example: str) -> None:
    folder = RECORDINGS / example
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with Stage(EXAMPLES / example) as stage:
        if stage.spec.get("terragrunt"):  # which has no stand-in
            write_files(folder, {f"plans/{root}/plan.json": json.dumps(stage.plan(root)) for root in stage.roots})
        shutil.rmtree(stage.root / ".git")
        lay_out(example, stage.root)
        stage.run("git", "tag", "staged")
        env = with_programs(example, stage.scratch / "bin", stage.env)
        env["REAL_TERRAFORM"] = str(tools.TOOLS / "bin/terraform")
        for walk in (walk for page in PAGES for walk in walks(page) if walk.example == example):
            for step, output in take(walk.steps, stage.root, env):
                if not step.fits(output):
                    print(f"{walk.page.name} shows something else for {step.command or step.screen}:\n{output}")
            stage.reset()
    for file in folder.rglob("*.json"):
        text = without_mock_keys(json.dumps(json.loads(file.read_text())))
        file.write_text(json.dumps(json.loads(text), separators=(",", ":")) + "\n")


for name in sys.argv[1:]:
    record(name)
