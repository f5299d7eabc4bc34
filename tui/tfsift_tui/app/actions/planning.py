"""The actions that bring a new review, and what the app does when one arrives."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tfsift import TfsiftError
from tfsift.session import (
    BlockSource,
    Comparison,
    Event,
    MarkChanges,
    NewReviews,
    PlanResult,
    SchemasRead,
    SetAt,
    WriterLookup,
)
from tfsift.session import Planning as Step
from tfsift.words import counted, listed
from tfsift_tui.app.actions.base import Actions, AppBase
from tfsift_tui.app.runtime.activity import Activity, StoppedError
from tfsift_tui.app.runtime.editor import open_in_editor
from tfsift_tui.app.views.text import line, page_of
from tfsift_tui.app.widgets.dialogs import Field

_COMPARING = "Comparing with the base"
_LOOKING_UP = "Asking who changed it"
_READING_HISTORY = "Reading git history"
_USING_SCHEMAS = "Applying the providers' schemas"


class PlanActions(Actions):
    def __init__(self, app: AppBase) -> None:
        super().__init__(app)
        self._activity: Activity | None = None
        self._has_planned = self._has_asked_for_schemas = False
        self._refinements = self._session.refinements

    async def start(self, first: PlanResult | None, watch: bool) -> None:
        app, session = self._app, self._session
        if watch:
            self._begin()
            session.watch()
        elif first or session.plan:
            try:
                await self._take(
                    first or await app.run_blocking("Reading", partial(session.read, wait_for_schemas=False))
                )
            except TfsiftError as error:
                app.failure = error
                app.leave()
            except StoppedError:
                app.leave()
        else:
            self._plan()

    def _begin(self) -> Activity:
        if self._activity is None:
            is_reading = self._session.is_watching and self._session.plan
            self._activity = self._app.begin(Activity("Reading" if is_reading else "Planning"))
        return self._activity

    def _plan(self) -> None:
        self._session.plan_again()
        self._has_planned = True
        self._begin()

    async def action_plan_again(self) -> None:
        self._session.require_binary("plan again")
        if self._session.is_watching:
            self._plan()
        elif self._activity:
            self._app.say("A plan is running already.")
        elif self._has_planned or await self._may_run_a_plan():
            self._plan()

    async def _may_run_a_plan(self) -> bool:
        text = "This review came from a plan that you gave. A new one runs with this shell's credentials, "
        page = page_of(line(text + "and only the arguments that followed `--`. It changes nothing."))
        return await self._app.confirm("Run a new plan here?", page, "plan")

    async def action_compare(self) -> None:
        if (base := self._state.overview.base) and not self._refinements.partial_base:
            self._app.say(f"This review is compared with {base} already.")
        elif self._app.is_busy_with(_COMPARING):
            self._app.say("The comparison is running already.")
        elif asked := self._refinements.awaited_base or self._refinements.partial_base:
            self._compare(asked)
        else:
            default = await self._app.run_blocking(_COMPARING, lambda _: self._session.default_base())
            if base := default or await self._ask_for_base():
                self._compare(base)

    async def _ask_for_base(self) -> str | None:
        about = page_of(line("This root module is in no git repository that has a default branch."))
        field = Field("A revision, or the file of its plan", "", lambda text: None if text else "Name one.")
        answer = await self._app.fill_in("Compare with what?", about, [field])
        return answer[0] if answer else None

    def _compare(self, base: str | Path) -> None:
        def work(progress: Callable[[str], None]) -> Comparison | TfsiftError:
            try:
                return self._refinements.compare(base, progress)
            except TfsiftError as error:
                return error

        self._app.run_in_background(_COMPARING, work, self._take_comparison)

    async def _take_comparison(self, comparison: Comparison | TfsiftError) -> None:
        if isinstance(comparison, TfsiftError):  # no dialog, as the next key was meant for the review
            self._app.say(f"✗ No comparison with the base: {' '.join(comparison.cause.split())}", "danger")
            self._app.say(f"{comparison.next_step} b tries again.", more=True)
            return
        mark_changes = await self._app.run_step(partial(self._refinements.take_comparison, comparison))
        if mark_changes is None:  # a newer review has come meanwhile
            self._compare(comparison.base)
            return
        if failed := sorted(comparison.failures):
            error = comparison.failures[failed[0]]
            self._app.say(f"✗ No base for {listed(failed)}: {' '.join(error.cause.split())}", "danger")
            self._app.say(f"{error.next_step} b tries again.", more=True)
        self._report(mark_changes)

    def action_who(self) -> None:
        def work(progress: Callable[[str], None]) -> WriterLookup | TfsiftError:
            try:
                return self._refinements.look_up_writers(progress)
            except TfsiftError as error:
                return error

        self._session.require_binary("ask an audit log")
        if self._app.is_busy_with(_LOOKING_UP):
            self._app.say("The lookup is running already.")
        else:
            self._app.run_in_background(_LOOKING_UP, work, self._take_writers)

    async def _take_writers(self, lookup: WriterLookup | TfsiftError) -> None:
        app = self._app
        if isinstance(lookup, TfsiftError):
            app.say(f"✗ No lookup: {lookup.cause} {lookup.next_step}", "danger")
            return
        mark_changes = await app.run_step(partial(self._refinements.take_writers, lookup))
        if mark_changes is None:  # a newer review has come meanwhile
            self.action_who()
            return
        rows = (row for review in self._state.reviews for row in (*review.changes, *review.unplanned))
        writers = {row: row.changed_by for row in rows if row.changed_by}
        app.say(f"Found who made {counted(len(writers), 'change')}.")
        if marked := [row for row, by in writers.items() if by.is_person and row in self._state.covering]:
            app.say(f"Look again at {counted(len(marked), 'marked change')} that a person made.", "unsure", more=True)
        for notice in lookup.notices[:1]:
            app.say(notice, "unsure", more=True)
        self._report(mark_changes)

    def action_stop(self) -> None:
        app = self._app
        if not any(activity.can_stop for activity in app.activities):
            app.say("Nothing is running.")
            return
        for activity in app.activities:
            activity.stop()
        app.threads.run(self._session.cancel)
        if self._activity:
            self.handle_event(TfsiftError("The plan was stopped.", "Nothing was changed."))

    async def action_edit(self) -> None:
        app, node, state = self._app, self._app.main_screen.plan_tree.node, self._state
        row, group = node and node.first_row, node and node.group

        def find(_: object) -> SetAt | BlockSource | None:
            if group and group.place:
                return group.place
            facts = state.adviser.facts(row) if row else None
            return (facts.set_at or facts.source) if facts else None

        place = await app.run_blocking("Reading the source", find)
        if not place:
            app.say("The source has no block for this change.")
        elif open_in_editor(app, place.path, place.line):
            self._report(await app.run_step(self._session.reload))
            if not self._session.is_watching:
                app.say("The source has changed, and this plan is older. r plans again.", "unsure", more=True)

    def handle_event(self, event: Event) -> None:
        app = self._app
        if isinstance(event, Step):
            self._begin().step = event.step
        elif isinstance(event, SchemasRead):
            app.inbox.put(self._use_schemas)
        elif isinstance(event, PlanResult | TfsiftError):
            activity, self._activity = self._activity, None
            app.inbox.put(partial(self._on_plan_ended, event, activity))
        else:
            raise event

    async def _use_schemas(self) -> None:
        self._review_again(_USING_SCHEMAS)

    def read_history(self) -> None:
        if not self._app.is_busy_with(_READING_HISTORY):
            self._review_again(_READING_HISTORY, "verdicts are not final")

    def _review_again(self, name: str, step: str = "") -> None:
        def work(progress: Callable[[str], None]) -> NewReviews | TfsiftError:
            progress(step)
            try:
                return self._refinements.review_again(every_root=name == _USING_SCHEMAS)
            except TfsiftError as error:
                return error

        self._app.run_in_background(name, work, partial(self._take_reviews, name), can_stop=False)

    async def _take_reviews(self, name: str, new: NewReviews | TfsiftError) -> None:
        app = self._app
        if isinstance(new, TfsiftError):  # as for a half-typed file: the current review stays
            if self._state.reviews.awaiting_history:
                app.say(f"✗ The git history was not read: {' '.join(new.cause.split())}", "danger")
                app.say(f"{new.next_step} A key that marks tries again.", more=True)
            return
        was_awaited = self._state.reviews.awaiting_history
        mark_changes = await app.run_step(partial(self._refinements.take_reviews, new))
        if mark_changes is not None:
            if was_awaited:
                app.status_lines = []
            self._report(mark_changes)
        if name == _READING_HISTORY:
            self._start_what_is_awaited()
        elif mark_changes is None:  # a newer review has come meanwhile
            self._review_again(name)

    async def _on_plan_ended(self, outcome: PlanResult | TfsiftError, activity: Activity | None) -> None:
        app = self._app
        app.failure = outcome if isinstance(outcome, TfsiftError) else None
        app.status_lines = []
        try:
            if isinstance(outcome, PlanResult):
                await self._take(outcome)
        finally:
            app.end(activity)

    async def _take(self, result: PlanResult) -> None:
        app, old = self._app, self._app.state
        mark_changes = await app.run_step(partial(self._session.take, result))
        if old and not (old.reviews.waiting or old.reviews.awaiting_history):
            counts = zip(map(len, self._state.group_changes), ("new", "changed", "ended"), strict=True)
            moved = ", ".join(f"{count} {word}" for count, word in counts if count)
            app.say(f"Since the last plan: {moved or 'no difference'}.")
        self._report(mark_changes)
        self._start_what_is_awaited()

    def _start_what_is_awaited(self) -> None:
        """The history comes first, as a base or schemas that came sooner would have to be applied again."""
        reviews = self._state.reviews
        if reviews.waiting:
            return
        if reviews.awaiting_history:
            self.read_history()
            return
        if not self._has_asked_for_schemas:
            self._has_asked_for_schemas = True
            self._session.read_schemas()
        base = self._refinements.awaited_base
        if base and not self._app.is_busy_with(_COMPARING):
            self._compare(base)

    def _report(self, mark_changes: MarkChanges) -> None:
        say = partial(self._app.say, more=True)
        if mark_changes.restored:
            say(f"Brought back {counted(mark_changes.restored, 'saved mark')}.")
        if mark_changes.refused:
            say(f"Left out {counted(mark_changes.refused, 'saved mark')} that can no longer be made.", "unsure")
        if mark_changes.dropped:
            why = "the change is gone, has become real, or cannot be patched now"
            say(f"Dropped {counted(mark_changes.dropped, 'mark')}: {why}.", "unsure")
        for mark, warning in mark_changes.warnings:
            say(f"The mark on {mark.spot[0]} now reaches further. {warning}", "danger")
