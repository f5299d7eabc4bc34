"""Where new reviews come from: a plan that tfsift runs, the watcher, or the same plan against newer source."""

import asyncio
import contextlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift import Mark, Offer, Review, TfsiftError
from tfsift.session.decisions import Decisions
from tfsift.session.progress import since, survives
from tfsift.words import counted
from tfsift_tui.app.activity import Activity
from tfsift_tui.app.questions import offers_of
from tfsift_tui.app.state import State, Write
from tfsift_tui.app.text import line, page_of
from tfsift_tui.reports.wording import name_of

if TYPE_CHECKING:
    from tfsift.workspace.watching import Event, Watcher
    from tfsift_tui.app.application import SiftApp


def demo_refusal(what: str) -> TfsiftError:
    return TfsiftError(
        f"The demo cannot {what}: its plan is a recording, and it never runs Terraform or reaches a cloud.",
        "Run `tfsift` in a root module of your own for that.",
    )


class Planner:
    def __init__(self, app: "SiftApp", is_watching: bool, plan_file: Path | None) -> None:
        self._app, self.is_watching, self._plan_file = app, is_watching, plan_file
        self.error: TfsiftError | None = None
        """Why the latest plan failed."""
        self._watcher: Watcher | None = None
        self._activity: Activity | None = None
        self._has_planned = self._has_asked_for_schemas = False

    def start(self) -> None:
        app = self._app
        if app.state:
            app.inbox.put(self._review_in_full if app.is_first_look else self._restore_marks)
        if self.is_watching:
            app.background.start(self._watch(), lasting=True)
        elif app.state is None:
            self._plan()

    def stop(self) -> None:
        """Blocks until no process is left."""
        if self._watcher:
            self._watcher.stop()
        self._app.project.cancel()

    async def _review_in_full(self) -> None:
        app = self._app
        activity = app.begin("Reading the source")
        await app.drawn.wait()
        try:
            state = await app.background.ask(lambda: State(app.project.review(self._plan_file, wait_for_schemas=False)))
        except TfsiftError as error:
            self.error = error
            app.leave()
            return
        app.is_first_look = False
        app.frame.plan_tree.forget_cursor()
        app.show_state(state)
        app.end(activity)
        await self._restore_marks()

    async def plan_again(self) -> None:
        app = self._app
        if app.is_demo:
            raise demo_refusal("plan again")
        if self._watcher:
            self._watcher.plan_again()
        elif self._activity:
            app.say("A plan is running already.")
        elif self._has_planned or await self._may_run_a_plan():
            self._plan()

    async def _may_run_a_plan(self) -> bool:
        text = "This review came from a plan that you gave. A new one runs with this shell's credentials, "
        page = page_of(line(text + "and only the arguments that followed `--`. It changes nothing."))
        return await self._app.choose("Run a new plan here?", page, [("y", "plan"), ("esc", "cancel")]) == "y"

    def _begin(self) -> Activity:
        if self._activity is None:
            self._activity = self._app.begin("Reading" if self.is_watching and self._plan_file else "Planning")
        return self._activity

    def _plan(self) -> None:
        app, activity = self._app, self._begin()
        self._has_planned = True

        async def run() -> None:
            try:
                review = await app.background.run(lambda: app.project.review(None, activity.advance, False))
            except TfsiftError as error:
                await self._arrived(error)
            else:
                await self._arrived(review)

        app.background.start(run(), lasting=True)

    async def _watch(self) -> None:
        self._begin()
        await self._app.drawn.wait()
        from tfsift.workspace.watching import Planning, Watcher

        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event] = asyncio.Queue()
        self._watcher = Watcher(
            self._app.project, lambda event: loop.call_soon_threadsafe(events.put_nowait, event), self._plan_file
        )
        self._watcher.start()
        while True:
            event = await events.get()
            if isinstance(event, Planning):
                self._begin().advance(event.step)
            elif isinstance(event, Review | TfsiftError):
                await self._arrived(event)
            else:
                raise event

    async def _arrived(self, outcome: Review | TfsiftError) -> None:
        app = self._app
        async with app.inbox.turn:
            self.error = outcome if isinstance(outcome, TfsiftError) else None
            app.said = []
            if isinstance(outcome, Review):
                await self._take_new_plan(outcome)
            app.end(self._activity)
            self._activity = None

    async def _take_new_plan(self, review: Review) -> None:
        app, old = self._app, self._app.state
        if old is None:
            app.show_state(await app.background.ask(partial(State, review)))
            await self._restore_marks()
            return
        saved = await self._saved_marks(review)

        def prepare() -> State:
            state = State(review)
            state.progress = since(old.review.changes, review.changes)
            state.resolved = tuple(old.review.scrub(name_of(row)) for row in state.progress.resolved)
            marks = {
                (m.address, m.path): m for m in (*saved, *[m for m in old.offers if survives(m, old.review, review)])
            }
            return _with_marks(state, list(marks.values()), old)

        state = await app.background.ask(prepare)
        app.show_state(state)
        counts = zip(map(len, state.progress), ("new", "changed", "resolved"), strict=True)
        news = ", ".join(f"{count} {word}" for count, word in counts if count)
        app.say(f"Since the last plan: {news or 'no difference'}.")
        self._report_marks(old, state)

    async def _saved_marks(self, review: Review) -> Sequence[Mark]:
        app = self._app
        await app.background.save(lambda: None)  # a mark just taken back must not return
        try:
            return await app.background.ask(partial(app.project.saved_marks, review))
        except TfsiftError as error:
            app.project.messages.append(f"{error.cause} {error.next_step}")
            return ()

    async def _restore_marks(self) -> None:
        app, state = self._app, self._app.state
        assert state
        await app.drawn.wait()
        if saved := await self._saved_marks(state.review):
            offers = await app.background.ask(partial(offers_of, state.review, saved))
            app.show_decisions(Decisions(tuple(offers)), offers)
            app.say(f"Brought back {counted(len(offers), 'saved mark')}.")
            if refused := len(saved) - len(offers):
                app.say(f"Left out {counted(refused, 'saved mark')} that would now be refused.", "unsure", more=True)
        if not app.is_demo and not self._has_asked_for_schemas:
            self._has_asked_for_schemas = True
            app.background.start(self._fetch_schemas(), lasting=True)

    async def _fetch_schemas(self) -> None:
        app = self._app
        if await app.background.run(app.project.fetch_schemas):
            async with app.inbox.turn:
                with contextlib.suppress(TfsiftError):  # a half-typed file: the review in hand still serves
                    await self.reload()

    async def reload(self, marks: Sequence[Mark] | None = None, writes: Sequence[Write] | None = None) -> None:
        """The same plan against the source as it is now."""
        app, old = self._app, self._app.state
        assert old

        def prepare() -> State:
            review = app.project.reload(old.review)
            state = State(review, old.writes if writes is None else writes, old.plan)
            state.progress, state.resolved = old.progress.carried_to(review.changes), old.resolved
            return _with_marks(
                state, [m for m in old.offers if survives(m, old.review, review)] if marks is None else marks, old
            )

        state = await app.background.ask(prepare)
        app.show_state(state)
        if marks is None:
            self._report_marks(old, state)

    def _report_marks(self, old: State, new: State) -> None:
        if dropped := len(old.offers.keys() - new.offers.keys()):
            text = f"Dropped {counted(dropped, 'mark')}: the row is gone, has become real, or cannot be edited now."
            self._app.say(text, "unsure", more=True)
        for mark in old.offers.keys() & new.offers.keys():
            for warning in set(new.offers[mark].warnings) - set(old.offers[mark].warnings):
                self._app.say(f"The mark on {mark.address} now reaches further. {warning}", "danger", more=True)


def _with_marks(state: State, marks: Sequence[Mark], old: State) -> State:
    offers: dict[Mark, Offer] = offers_of(state.review, marks)
    # An undo could otherwise put a mark back on a row that is no longer what the reviewer saw.
    keeps_history = offers.keys() == old.offers.keys() and not (state.progress.changed or state.progress.new)
    state.decide(old.decisions if keeps_history else Decisions(tuple(offers)), offers)
    return state
