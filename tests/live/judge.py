"""Holds tfsift to a case.toml, whose keys docs/testing.md describes. The judge of a patch is the binary's next plan."""

import hashlib
import json
import tomllib
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

from tests.live.changes import printed_totals
from tests.live.stage import Stage, qualified
from tests.live.tools import Failed

Table = dict[str, Any]
READINGS = ("verdicts", "set_at", "changed_by", "since_base", "unplanned", "shows", "gates")


def read_spec(case: Path) -> Table:
    return tomllib.loads((case / "case.toml").read_text(encoding="utf-8"))


class Judge:
    """Has a method for each of READINGS, and `totals` and `trial`. Each raises Failed if tfsift is wrong."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.spec = stage, stage.spec
        has_one_root = stage.roots == ["."]
        self._plan = stage.plan_file if has_one_root else "--all"
        self._saved_plan = stage.saved_plan if has_one_root else "--all"

    def verdicts(self) -> None:
        _expect_rows(self._json["changes"], "verdict", self.spec["verdicts"])

    def set_at(self) -> None:
        _expect_rows(self._json["changes"], "set_at", self.spec["set_at"])

    def changed_by(self) -> None:
        rows = json.loads(self._report(self._plan, "--who", "--format", "json"))["changes"]
        named = [row | {"changed_by": row["changed_by"] and row["changed_by"]["name"]} for row in rows]
        _expect_rows(named, "changed_by", self.spec["changed_by"])

    def unplanned(self) -> None:
        _expect_rows(self._json["unplanned"], "verdict", self.spec["unplanned"])

    def totals(self) -> None:
        printed = sum((Counter(printed_totals(text)) for text in self.stage.printed.values()), Counter())
        reported = {verb: count for verb, count in self._json["totals"].items() if count and verb in _PRINTED}
        if self.stage.binary == "terraform":
            reported.pop("forget", None)  # only OpenTofu counts these
        if reported != printed:
            raise Failed(f"tfsift's totals are {reported}, and the binary printed {dict(printed)}")

    def since_base(self) -> None:
        before = self._checksums_when_reset()
        report = json.loads(self._report(self._saved_plan, "--base", "main", "--format", "json"))
        _expect_rows(report["changes"], "since_base", self.spec["since_base"])
        self._expect_untouched(before, "--base")

    def shows(self) -> None:
        for form in "text", "markdown":
            report = self._report(self._plan, "--format", form)
            if missing := [text for text in self.spec["shows"] if text not in report]:
                raise Failed(f"the {form} report lacks {missing}")

    def gates(self) -> None:
        for flags, status in self.spec["gates"]:
            self._report(self._saved_plan, *flags.split(), ok=(status,))

    def trial(self, trial: Table) -> None:
        before = self._checksums_when_reset()
        patch = self.stage.scratch / f"{trial['name']}.patch"
        words = [self._saved_plan, "--verify"] if "verified" in trial else [self._plan]
        ok = (1, 3) if "refused" in trial else (0,)
        said = self.stage.attempt("tfsift", "patch", *words, *trial["marks"], "-o", patch, ok=ok).stderr
        self._expect_untouched(before, "`patch -o`")
        self._expect_no_secret(said, "messages")
        if "Traceback" in said:
            raise Failed(said)
        if "refused" in trial:
            if patch.exists():
                raise Failed(f"a patch was written, though {trial['refused']}")
            return
        print(said, patch.read_text(encoding="utf-8"))  # pytest shows them if the trial fails
        proof = ["Patch verified", trial.get("verified", "")]
        if "--verify" in words + trial["marks"] and not all(text in said for text in proof):
            raise Failed(f"the messages lack {proof}")
        self._apply_patch(patch, trial)
        self._expect_remains(trial)
        if trial.get("apply"):
            self.stage.apply()
            self.stage.outside("survived")
            if remains := self.stage.changes():
                raise Failed(f"after apply the plan has {remains}")

    def _apply_patch(self, patch: Path, trial: Table) -> None:
        stage = self.stage
        self._expect_no_secret(patch.read_text(encoding="utf-8"), "patch")
        unformatted = stage.unformatted()
        if patch.stat().st_size:
            stage.run("git", "apply", patch)
        status = stage.run("git", "status", "--porcelain", "-uall").splitlines()
        edited = sorted(line[3:] for line in status if not line.endswith(".tfsift.toml"))
        if edited != trial.get("edits", edited):
            raise Failed(f"the patch edits {edited}, expected {trial['edits']}")
        stage.get_modules()
        if worse := stage.unformatted() - unformatted:
            raise Failed(f"fmt -check now fails on {sorted(worse)}")

    def _expect_remains(self, trial: Table) -> None:
        remains = self.stage.changes()
        actions = sorted(action if isinstance(action, str) else "update" for action in remains.values())
        found, expected = (actions, trial["actions"]) if "actions" in trial else (remains, trial["remains"])
        if found != expected:
            raise Failed(f"the new plan has {remains}, expected {expected}")

    @cached_property
    def _json(self) -> Table:
        return dict(json.loads(self._report(self._plan, "--format", "json")))

    def _report(self, *arguments: str | Path, ok: tuple[int, ...] = (0, 2)) -> str:
        self.stage.reset()
        done = self.stage.attempt("tfsift", "check", *arguments, ok=ok)
        self._expect_no_secret(done.stdout + done.stderr, "report")
        return done.stdout

    def _expect_no_secret(self, text: str, what: str) -> None:
        if any(secret in text for secret in self.spec.get("secrets", [])):
            raise Failed(f"a secret is in the {what}")

    def _checksums_when_reset(self) -> dict[Path, bytes]:
        self.stage.reset()
        return checksums(self.stage.root)

    def _expect_untouched(self, before: dict[Path, bytes], what: str) -> None:
        if touched := {file for file, _ in before.items() ^ checksums(self.stage.root).items()}:
            raise Failed(f"{what} changed {sorted(map(str, touched))}")


_PRINTED = ("add", "change", "destroy", "import", "forget")
# Terragrunt rewrites its cache whenever it plans.
_MAY_CHANGE = {".git", ".tfsift", ".terragrunt-cache"}


def checksums(folder: Path) -> dict[Path, bytes]:
    """Of the source, the state and .terraform, less the providers' programs."""
    files = (path for path in folder.rglob("*") if path.is_file() and not _MAY_CHANGE & set(path.parts))
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files if path.stat().st_size < 10**7}


def _expect_rows(rows: list[Table], key: str, expected: list[list[str]]) -> None:
    values = {(qualified(row.get("root", "."), row["address"]), row["path"] or ""): row.get(key) for row in rows}
    wrong = []
    for address, path, allowed in expected:
        value = values.get((address, path))
        value = f"{value['file']}:{value['line']}" if isinstance(value, dict) else value
        if value not in allowed.split("|"):
            wrong.append(f"{key} of {address} {path} is {value}, expected {allowed}")
    if wrong:
        raise Failed("\n".join(wrong))
