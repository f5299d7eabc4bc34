"""Runs one scenario, and holds what tfsift does against the truth."""

import tempfile
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from tests.leaks import HEAD, leaks
from tests.simulator.scenario import HIDDEN, Scenario, Value
from tests.simulator.staging import Output, Staging
from tests.simulator.truth import Fact, Truth, as_modelled, facts, is_part_of_mark
from tests.simulator.worlds import World

Row = dict[str, Any]
_NO_PROOF = 4
_NEED_OPTIONS = ("var-file", "flag", "forgotten-file", "environment", "sensitive")
"""With these routes, tfsift cannot know how to plan a root that it was not asked to review."""


class Rule(StrEnum):
    NOT_NOISE = "no edit is noise or suggested"
    NOT_LOST = "a verified patch loses no edit"
    PROVED = "a right patch passes its proof"
    MASKED = "no secret appears in any output"
    RUNS = "the scenario runs to its end"


class Failure(NamedTuple):
    rule: Rule
    detail: str

    def __str__(self) -> str:
        return f'It breaks "{self.rule}". {self.detail}'


@dataclass
class Result:
    failures: list[Failure] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """How often each rule had something to hold."""
    witnessed: Counter[str] = field(default_factory=Counter)
    """The noise that has a witness, by that witness."""
    missed: Counter[str] = field(default_factory=Counter)
    misses: list[str] = field(default_factory=list)
    """What tfsift says instead of each value that `missed` counts."""
    outputs: list[Output] = field(default_factory=list)

    def add(self, other: "Result") -> None:
        self.failures += other.failures
        self.counts += other.counts
        self.witnessed += other.witnessed
        self.missed += other.missed

    @property
    def recognised(self) -> float:
        return 1 - self.missed.total() / max(self.witnessed.total(), 1)


def run(scenario: Scenario, world: World) -> Result:
    with tempfile.TemporaryDirectory(prefix="tfsift-scenario-") as scratch, world.empty_cloud() as cloud:
        staging = Staging(scenario, world, cloud, Path(scratch).resolve())
        result = Result(outputs=staging.outputs)
        try:
            _Trial(staging, result).run()
        except Exception:
            result.failures.append(Failure(Rule.RUNS, traceback.format_exc(limit=-2)))
        return result


class _Trial:
    def __init__(self, staging: Staging, result: Result) -> None:
        self._staging, self._result, self._scenario = staging, result, staging.scenario
        self._facts = facts(self._scenario)
        self._reviewed = [fact for fact in self._facts if fact.root in self._scenario.reviewed]
        self._routes = {setting.route for _, setting in self._scenario.settings()}
        self._has_secrets = HEAD in repr(self._scenario)
        self._is_all = len(self._scenario.reviewed) > 1

    def _fail(self, rule: Rule, detail: str) -> None:
        self._result.failures.append(Failure(rule, detail))

    def run(self) -> None:
        self._staging.deploy()
        for fact in self._facts:
            assert self._in_cloud(fact) == fact.applied, f"The source does not give what the model says of {fact}."
        self._staging.disturb()
        self._rows = self._staging.check(("text", "markdown") if self._has_secrets else ())
        if not self._scenario.plan_fails:
            self._judge_verdicts()
            self._try_patch()
        if self._has_secrets:
            self._look_for_secrets()

    def _in_cloud(self, fact: Fact) -> Value:
        return as_modelled(fact.block, self._staging.cloud.read(*fact.object).get(fact.key))

    def _rows_of(self, fact: Fact) -> list[Row]:
        """The value's own rows or, if it has none, those of its whole map or resource."""
        root = fact.root.name if self._is_all else "."
        rows = [row for row in self._rows if (row["root"], row["address"]) == (root, fact.address)]
        paths = {row["path"]: (row["path"] or "").replace("tags_all", "tags") for row in rows}
        own = [row for row in rows if paths[row["path"]] == fact.path]
        return own or [row for row in rows if paths[row["path"]] in ("", fact.block.kind.map)]

    def _judge_verdicts(self) -> None:
        for fact in self._reviewed:
            rows = self._rows_of(fact)
            if fact.truth in (Truth.EDIT, Truth.BY_HAND, Truth.ACCESS):
                self._result.counts["edits" if fact.truth is Truth.EDIT else "changes by hand or of access"] += 1
                if not rows or any(row["verdict"] == "noise" or row["suggested"] for row in rows):
                    self._fail(Rule.NOT_NOISE, f"{_sentence(fact)} is {_verdicts(rows)}")
            elif fact.witness:
                self._result.witnessed[fact.witness] += 1
                if not rows or any(row["verdict"] != "noise" for row in rows):
                    self._result.missed[fact.witness] += 1
                    self._result.misses.append(f"{_sentence(fact)}, with {fact.witness}, is {_verdicts(rows)}")

    def _marks(self) -> tuple[list[str], list[Fact]]:
        """The arguments for `patch`, and the values whose rows they must end."""
        for fact in self._reviewed:
            if fact.remedy and (rows := self._rows_of(fact)) and rows[0]["path"] == fact.path:
                address = f"{fact.root.name}:{fact.address}" if self._is_all else fact.address
                return [f"--{fact.remedy}", address, fact.path], [fact]
        changing = (fact for fact in self._reviewed if fact.truth is not Truth.SAME)
        return ["--suggested"], [fact for fact in changing if any(row["suggested"] for row in self._rows_of(fact))]

    def _try_patch(self) -> None:
        """A patch is judged by applying it, and reading from the cloud what has arrived."""
        staging, counts = self._staging, self._result.counts
        marks, targets = self._marks()
        if not (targets and self._scenario.patch):
            return
        writes = ["--write"] if self._scenario.patch == "written" else []
        if self._scenario.reviewed == self._scenario.roots and "forgotten-file" in self._routes:
            marks.append("--this-root-only")  # the file may be another deployment's, and only the user knows it is not
        proof = staging.patch(*marks, "--verify", *writes)
        is_verified = "Patch verified" in proof.stderr
        if not is_verified and not self._is_owed_a_proof(proof):
            counts["patches refused or with roots unplanned"] += 1
            return
        if is_verified and proof.status == 0:
            if not writes:
                staging.take_patch(proof.stdout)
        elif staging.patch(*marks, "--write").status:  # it failed its proof, or a patch file would hold a secret
            return
        staging.apply()
        marked = [] if "--suggested" in marks else targets
        held_back = [fact for fact in self._facts if fact.key != HIDDEN and self._in_cloud(fact) != fact.wanted]
        edits = (fact for fact in held_back if fact.truth is Truth.EDIT)
        lost = [fact for fact in edits if not any(is_part_of_mark(self._scenario, fact, mark) for mark in marked)]
        counts["verified patches"] += is_verified
        counts["patches that lose an edit"] += bool(lost)
        if is_verified and lost:
            self._fail(Rule.NOT_LOST, f"`{' '.join(marks)}` is verified, and loses {lost[0]}.")
        if self._is_right(held_back, targets, marked):
            counts["right patches"] += 1
            if not is_verified:
                said = next(line for line in proof.stderr.splitlines() if line.startswith("Patch "))
                self._fail(Rule.PROVED, f"`{' '.join(marks)}` does just what it should, and tfsift says: {said}")

    def _is_owed_a_proof(self, proof: Output) -> bool:
        if proof.status == _NO_PROOF and self._scenario.reviewed != self._scenario.roots:
            return self._routes.isdisjoint(_NEED_OPTIONS)
        return any(line.startswith("Patch ") for line in proof.stderr.splitlines())

    def _is_right(self, held_back: Sequence[Fact], targets: Sequence[Fact], marked: Sequence[Fact]) -> bool:
        """Whether the patch leaves each target as it is in the cloud, and holds back only witnessed noise besides."""
        if any(fact.key == HIDDEN and fact.truth is Truth.EDIT for fact in self._facts):
            return False  # that edit never reaches the cloud, so the cloud cannot tell
        if any(not fact.witness and fact not in marked for fact in held_back):
            return False
        return all(self._in_cloud(fact) == fact.live for fact in (*held_back, *targets))

    def _look_for_secrets(self) -> None:
        staging = self._staging
        self._result.counts["scenarios with secrets"] += 1
        for where, text in self._written():
            if found := leaks(text):
                self._fail(Rule.MASKED, f"{where} has {found[0].decode(errors='replace')!r}")
        for name, old in staging.current.files.items():
            if (staging.top / name).read_text().count(HEAD) > old.count(HEAD):
                self._fail(Rule.MASKED, f"The patch writes a secret into {name}.")

    def _written(self) -> Iterator[tuple[str, str | bytes]]:
        for output in self._staging.outputs:
            yield f"`{output.command}`", output.stdout + output.stderr
        for file in self._staging.top.glob("**/.tfsift/**/*"):
            if file.is_file():
                yield str(file.relative_to(self._staging.top)), file.read_bytes()


def _sentence(fact: Fact) -> str:
    return f"T{str(fact)[1:]}"


def _verdicts(rows: Sequence[Row]) -> str:
    return " And ".join(f"{row['verdict']} ({row['cause']}): {row['why']}" for row in rows) or "in no row."
