"""Holds the reviews, marks, proof and writes of one run of the app or a command."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift.classify.change import Change
from tfsift.configuration.settings import FILE_NAME
from tfsift.errors import TfsiftError
from tfsift.overview.groups import Group
from tfsift.overview.overview import Overview
from tfsift.plan.reading import reading_values
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.roots.reviews import Reviews
from tfsift.session.attribution import Attribution
from tfsift.session.batches import Batch, batch_for_group, batch_of, suggestions_for
from tfsift.session.drafts import Drafts, PendingPatch, draft_of
from tfsift.session.planning import Event, Planner, PlanResult, new_logs, root_of
from tfsift.session.refinements import Refinements
from tfsift.session.saved import SavedDecisions
from tfsift.session.state import (
    Decisions,
    MarkChanges,
    Proof,
    State,
    Write,
    after_new_plan,
    after_reload,
    is_on,
    mark_changes,
)
from tfsift.workspace.disk import repository_of
from tfsift.workspace.progress import Progress, quiet
from tfsift.workspace.project import Project
from tfsift.workspace.roots.root_set import RootSet

if TYPE_CHECKING:
    from tfsift.audit import Audit
    from tfsift.audit.findings import AuditFinding

_LONGEST_WRITE = 5
"""Seconds that closing waits for a write. One that is cut short is rolled back by the next run."""


class Session:
    """`plan` is a plan's file or `-`; with none, tfsift runs the plan. A `recording` never runs the binary.

    Use it from one thread at a time. Only `state`, `verify`, `plan_again`, `cancel`, `close` and the slow half of
    `refinements` are for any thread. A `progress` function may raise to give the work up.
    """

    def __init__(
        self,
        roots: Project | RootSet,
        plan: str | Path | None = None,
        base: str | Path | None = None,
        recording: bool = False,
        who: bool = False,
    ) -> None:
        roots = self._roots = roots if isinstance(roots, RootSet) else RootSet.of(roots)
        self._planner = Planner(roots, base)
        self._planner.is_base_ready = recording
        if who:
            self._planner.logs = new_logs()
        self.plan, self.is_recording = plan or roots.plans, recording
        self.folder, self.messages, self.has_many_roots = roots.folder, roots.messages, roots.is_all
        self._name = "demo" if recording else roots.name
        self.state: State | None = None
        self.is_watching = False
        self._on_disk = threading.Lock()
        self._saved = SavedDecisions(roots, self._on_disk)
        self._drafts = Drafts(roots, self._on_disk)
        self.refinements = Refinements(roots, self._planner, lambda: self.current.reviews, self._take_same_plan)

    @property
    def name(self) -> str:
        """The folder and the workspace. A given plan need not be of the selected workspace."""
        if self.is_recording or self.has_many_roots or not self.plan:
            return self._name
        review = self.state and self.state.reviews.by_root.get(".")
        workspace = review.workspace if review else None
        return self.folder.name if workspace in (None, "default") else f"{self.folder.name} ({workspace})"

    @property
    def current(self) -> State:
        assert self.state, "no plan has been taken"
        return self.state

    def scrub(self, text: str) -> str:
        return self.state.scrub(text) if self.state else text

    # Plans

    @property
    def has_source(self) -> bool:
        return self.has_many_roots or self._roots["."].configuration().has_source

    def defer_history(self) -> None:
        """Lets each root's first review leave a long history unread, for `refinements.review_again`."""
        for project in self._roots.projects.values():
            project.defers_history = True

    def read(self, progress: Progress = quiet, wait_for_schemas: bool = True) -> PlanResult:
        """Reviews the session's plan, or runs one."""
        return PlanResult(list(self._planner.reviews(self.plan, progress, wait_for_schemas and not self.is_recording)))

    def read_source(self) -> PlanResult:
        """A review with no plan."""
        roots = self._roots
        outcomes = roots.each(list(roots.projects), lambda name, _: roots[name].review_source(), quiet)
        return PlanResult([root_of(*pair) for pair in outcomes])

    def overview(self, result: PlanResult) -> Overview:
        """For a report, with what a branch reaches where there are many roots and a base."""
        return Overview(Reviews(result.roots, self._roots.scope), self._roots.reached_from(self._planner.base))

    def take(self, result: PlanResult, saved_marks: bool = True) -> MarkChanges:
        """Makes a new review the current one. Marks, and those saved earlier, stay where they still fit."""
        old = self.state
        reviews = Reviews([*(old.reviews.roots if old else ()), *result.roots], self._roots.scope)
        saved = self._saved.readable_marks(reviews) if saved_marks else ()
        self.state = replace(
            after_new_plan(old, reviews, saved), seen=self._saved.ticks(reviews) if saved_marks else frozenset()
        )
        return mark_changes(old, self.state, saved)

    def reload(self) -> MarkChanges:
        """The same plan against source that was edited."""
        old = self.current
        self.state, changes = self._with_same_plan(old, self._roots.reloaded(old.reviews))
        return changes

    def default_base(self) -> str | None:
        self.require_binary("plan a base")
        return self._roots.default_branch()

    def _with_same_plan(self, old: State, reviews: Reviews) -> tuple[State, MarkChanges]:
        saved = self._saved.readable_marks(reviews) if old.reviews.awaiting_history else ()
        new = after_reload(old, reviews, saved)
        return new, mark_changes(old, new, saved)

    def _take_same_plan(self, reviews: Reviews) -> MarkChanges:
        """A proof holds on if the patch is what it was."""
        old = self.current
        new, changes = self._with_same_plan(old, reviews)
        with contextlib.suppress(TfsiftError):
            if new.reviews.patch(new.offers).files == old.reviews.patch(old.offers).files:
                new = replace(new, basis=old.basis, proof=old.proof if old.verification else None)
        self.state = new
        return changes

    def listen(self, tell: Callable[[Event], object]) -> None:
        """`tell` hears, on other threads, how `watch`, `plan_again` and `read_schemas` get on."""
        self._planner.tell = tell

    def watch(self) -> None:
        """Follows the plan's file or, with none, the source."""
        self.is_watching = True
        self._planner.watch(Path(self.plan) if self.plan else None)

    def plan_again(self) -> None:
        self.require_binary("plan again")
        self._planner.plan()

    def read_schemas(self) -> None:
        if not self.is_recording:
            self._planner.read_schemas()

    def require_binary(self, purpose: str) -> None:
        if self.is_recording:
            raise TfsiftError(
                f"The demo cannot {purpose}: its plan is a recording, and it never runs Terraform or reaches a cloud.",
                "Run `tfsift` in a root module of your own for that.",
            )

    def cancel(self) -> None:
        """Interrupts the running plans and verifications, and returns when their processes are gone."""
        self._planner.cancel()

    def close(self) -> None:
        """Cancels for good. It waits for processes and for a write, and never for a computation."""
        self._planner.close()
        if self._on_disk.acquire(timeout=_LONGEST_WRITE):
            self._on_disk.release()

    # Marks

    def located(self, mark: Mark) -> Mark:
        """A mark as the command line gave it. With many roots, its addresses are ROOT:ADDRESS."""
        return self._roots.located(mark)

    def batch(self, rows: Sequence[Change], pattern: Mark, progress: Progress = quiet) -> Batch:
        return batch_of(self.current, rows, pattern, progress)

    def group_batch(self, group: Group, pattern: Mark, progress: Progress = quiet) -> Batch:
        return batch_for_group(self.current, group, pattern, progress)

    def suggestions(self, progress: Progress = quiet) -> list[Offer]:
        """For the rows that have no decision yet."""
        state = self.current
        return suggestions_for(state, (row for row in state.reviews.changes if not state.is_decided(row)), progress)

    def certain(self, remedy: Remedy) -> list[Mark]:
        """All of a remedy's marks that need no choice."""
        return self.current.reviews.certain(remedy)

    def mark(self, marks: Iterable[Mark], rows: Iterable[Change] = ()) -> None:
        """One step to undo. Those of `rows` that the new marks silence lose their own marks."""
        state = self.current
        offers = state.reviews.offers(marks)
        silenced = {row for offer in offers.values() for row in offer.silences}.intersection(rows)
        replaced = [old.mark for row in silenced for old in state.covering.get(row, ()) if is_on(old.mark, row)]
        self._decide(state.decisions.changed(offers, replaced))

    def unmark(self, marks: Iterable[Mark]) -> None:
        self._decide(self.current.decisions.changed(remove=marks))

    def undo(self) -> None:
        self._decide(self.current.decisions.undone())

    def redo(self) -> None:
        self._decide(self.current.decisions.redone())

    def _decide(self, decisions: Decisions) -> None:
        old = self.current
        if old.reviews.awaiting_history and decisions.marks != old.decisions.marks:
            raise TfsiftError("The git history has not been read yet, and may change the verdicts.", "Wait for it.")
        self.state = old.with_decisions(decisions)
        self._saved.save_marks(old, self.state)

    def propose(self, marks: Sequence[Mark] | None, suggested: bool = False) -> None:
        """Sets the marks for one patch, and saves none. None means the saved ones. A refused mark is an error."""
        state = self.current
        if marks is None:
            marks = self._saved.marks(state.reviews)
        state = state.with_decisions(Decisions(tuple(marks)))
        unread = []
        if suggested:
            rows = (row for row in state.reviews.changes if row not in state.covering)
            unread = [offer.mark for offer in suggestions_for(state, rows, quiet)]
        state = state.with_decisions(Decisions((*marks, *unread)))
        self.state = replace(state, extend_rules=suggested, suggested=frozenset(unread))

    def leave_out(self, marks: Iterable[Mark]) -> None:
        """Takes marks out of the proposed patch. Those that were saved stay saved."""
        self.state = self.current.with_decisions(self.current.decisions.changed(remove=marks))

    def set_this_root_only(self, is_on: bool) -> MarkChanges | None:
        """Whether patches are proved and written without the other roots and workspaces that they reach."""
        self._roots.this_root_only = is_on
        if (old := self.state) is None:
            return None
        self.state = after_reload(old, Reviews(old.reviews.roots, self._roots.scope))
        return mark_changes(old, self.state)

    def tick(self, rows: Sequence[Change]) -> bool:
        """Notes the rows as seen or, if all of them are, takes that back. True if they are seen now."""
        state = self.current
        is_seen = not state.seen.issuperset(rows)
        self.state = replace(state, seen=state.seen.union(rows) if is_seen else state.seen.difference(rows))
        self._saved.save_ticks(state.reviews, rows, is_seen)
        return is_seen

    # The patch

    def draft(self) -> PendingPatch:
        """Raises RefusedError if a mark is refused, or two cannot be merged."""
        return draft_of(self.current)

    def check_reach(self, draft: PendingPatch) -> None:
        """Raises RefusedError if the patch gives new addresses to a root or workspace that it does not carry along."""
        self._drafts.check_reach(draft)

    def audit(self) -> "Audit":
        from tfsift.audit import audit

        with reading_values(str(self.plan or "The plan")):
            return audit(self.current.reviews)

    def audit_draft(self, findings: list["AuditFinding"]) -> PendingPatch:
        from tfsift.audit import patch_for

        return PendingPatch(self.current, patch_for(self.current.reviews, findings))

    def verify(self, draft: PendingPatch, progress: Progress = quiet) -> Proof:
        """Works on reviews of its own, so the session stays in use meanwhile. Give the result to `record`."""
        self.require_binary("verify a patch")
        return self._drafts.verify(draft, progress)

    def record(self, proof: Proof) -> bool:
        """False if it is stale already. A run that could prove nothing leaves a failure standing."""
        state = self.current
        if proof.subject != state.subject:
            return False
        if not (state.has_failed and proof.verification.status == "unverified"):
            self.state = replace(state, proof=proof)
        return True

    def diff(self, draft: PendingPatch) -> bytes:
        """What `git apply` takes."""
        return self._drafts.diff(draft)

    def save_patch(self, draft: PendingPatch, target: Path) -> None:
        self._drafts.save_patch(draft, target)

    def write(self, draft: PendingPatch) -> None:
        """Edits all of the patch's files or none. `reload` then shows the source as it is."""
        state = self.current
        self._drafts.write(draft, state)
        write = Write(tuple(state.offers), frozenset(row.full_key for row in state.covering))
        self.state = replace(state.with_decisions(Decisions()), basis=object(), writes=(*state.writes, write))
        self._roots.this_root_only = False  # the choice was for this patch

    def attribution(self, rows: Sequence[Change]) -> Attribution:
        """The owner or controller that could be recorded for some rows. Raises RefusedError if there is none."""
        return Attribution(self.current.reviews, rows)

    def attribute(self, rows: Sequence[Change], name: str) -> MarkChanges:
        """Records `name` as the rows' owner or controller in `.tfsift.toml`, and reviews the plan with that."""
        from tfsift.roots.patches import settings_patch

        state = self.current
        entries = self.attribution(rows).entries(name)
        patch = settings_patch(state.reviews.review_of(rows[0]), repository_of(self.folder) or self.folder, entries)
        if not patch.files:
            raise TfsiftError(f"{FILE_NAME} has that entry already.", "Nothing was written.")
        with self._on_disk:
            self._roots.writer().write(patch.files)
        self.state = replace(state, writes=(*state.writes, Write((), frozenset())))
        return self.reload()

    def undo_write(self) -> tuple[str, ...]:
        """Takes back the last write, also an earlier run's, and gives the names of its files. Its marks return."""
        with self._on_disk:
            names = self._roots.undo()
        if old := self.state:
            self.state = replace(old, basis=object(), writes=old.writes[:-1])
            self.reload()
            self.mark(old.writes[-1].marks if old.writes else ())
        return names
