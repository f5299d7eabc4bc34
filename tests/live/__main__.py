"""python -m tests.live: install the tools, open a shell in a staged case, or record a case's plan."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.live.recording import record
from tests.live.stage import CASES, Stage
from tests.live.tools import Failed, install


def case_folder(word: str) -> Path:
    return Path(word).resolve() if "/" in word else CASES / word


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.live")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("install", help="install the binaries, the providers and the mocks into $TFSIFT_LAB")
    shell = verbs.add_parser("shell", help="stage a case and open a shell in it, with the mocks running")
    shell.add_argument("--tofu", action="store_true", help="use OpenTofu")
    shell.add_argument("case", type=case_folder, help="a name in tests/cases, or a folder")
    shell.add_argument("command", nargs=argparse.REMAINDER, help="run this instead of bash")
    recorder = verbs.add_parser("record", help="refresh a case's plan.json")
    recorder.add_argument("cases", type=case_folder, nargs="+", metavar="case")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.verb == "install":
        install()
    elif arguments.verb == "record":
        for case in arguments.cases:
            record(case, case / "plan.json")
    else:
        with Stage(arguments.case, "tofu" if arguments.tofu else "terraform", whole_providers=True) as stage:
            plans = ". The plan is ../plan.json, saved as ../saved.tfplan" if stage.roots == ["."] else ""
            print(f"Staged in {stage.root}{plans}", flush=True)
            env = {name: value for name, value in stage.env.items() if name != "TF_INPUT"}
            return subprocess.run(arguments.command or ["bash"], cwd=stage.root, env=env).returncode
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failed as error:
        sys.exit(str(error))
