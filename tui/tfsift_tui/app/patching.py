"""The commands that verify the patch, write it and take a write back."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift import Patch, Project, Review, Status, TfsiftError, Verification
from tfsift.words import counted, listed
from tfsift.workspace.disk import os_problem, replace_file
from tfsift_tui.app import keys, offer_text
from tfsift_tui.app.activity import Activity
from tfsift_tui.app.dialogs import Field
from tfsift_tui.app.marking import save_marks
from tfsift_tui.app.patch_page import status_lines
from tfsift_tui.app.planner import demo_refusal
from tfsift_tui.app.state import State, Write
from tfsift_tui.app.text import BLANK, Line, line, page_of

if TYPE_CHECKING:
    from tfsift_tui.app.application import SiftApp

_VERIFYING = "Verifying"


def _verified(project: Project, shown: Review, patch: Patch, activity: Activity) -> Verification:
    """On a review of its own, as the one on screen stays in use on the worker."""
    try:
        review = project.reload(shown)
        is_same = (own := review.patch(offer.mark for offer in patch.offers)).files == patch.files
    except TfsiftError as error:
        return Verification(Status.UNVERIFIED, f"{error.cause} {error.next_step}")
    if not is_same:
        return Verification(Status.UNVERIFIED, "The source has changed since tfsift read it. Plan again with r.")
    return project.verify(review, own, activity.advance)


class Patching:
    def __init__(self, app: "SiftApp", state: State) -> None:
        self._app, self._state = app, state

    async def _patch(self) -> Patch | None:
        state = self._state
        if not state.offers:
            self._app.say("Nothing is marked. Mark rows with i, g, s or a, or take all suggestions with S.")
            return None
        patch = await self._app.think(partial(state.review.patch, list(state.offers)))
        if not patch.files:
            self._app.say("The source holds all of this already. Plan again with r.")
        return patch if patch.files else None

    async def verify(self) -> None:
        app = self._app
        if app.is_demo:
            raise demo_refusal("verify a patch")
        if any(activity.name == _VERIFYING for activity in app.activities):
            app.say("A verification is running already.")
        elif patch := await self._patch():
            app.background.start(self._verify(patch, app.begin(_VERIFYING)), lasting=True)

    async def _verify(self, patch: Patch, activity: Activity) -> None:
        app, state, marks = self._app, self._state, set(self._state.offers)
        result = await app.background.run(partial(_verified, app.project, state.review, patch, activity))
        async with app.inbox.turn:
            now = app.state
            if now and now.plan is state.plan and now.offers.keys() == marks and await self._is_current(now, patch):
                now.verification = result
                app.place = keys.PATCH if result.status is Status.FAILED else app.place
                app.said = [] if app.place == keys.PATCH else list(status_lines(now))
                app.show_patch(from_top=True)
            else:
                app.say("The marks or the plan changed during the verification, so it proves nothing.", "unsure")
            app.end(activity)

    async def _is_current(self, now: State, patch: Patch) -> bool:
        """A reload, as when schemas arrive, keeps the proof if it leaves the patch as it was."""
        try:
            return (
                now is self._state
                or (await self._app.think(partial(now.review.patch, now.offers))).files == patch.files
            )
        except TfsiftError:
            return False

    async def write(self) -> None:
        state, patch = self._state, await self._patch()
        if patch is None:
            return
        has_failed = state.verification is not None and state.verification.status is Status.FAILED
        rows = len(state.covering)

        def page(_: int) -> Iterator[Line]:
            yield from status_lines(state)
            if has_failed:
                yield line("A patch that failed is not written to the files. Change the marks.", "danger")
            yield from offer_text.warning_lines((text for offer in patch.offers for text in offer.warnings), 0)
            yield BLANK
            for file in patch.files:
                yield Line([("  edit  " if file.old is not None else "  new   ", "muted"), (file.name, "")], 8)

        choices = [*([] if has_failed else [("y", "edit the files")]), ("f", "save a patch file"), ("esc", "cancel")]
        choices[-1:-1] = [] if state.verification else [("v", "verify first")]
        title = f"Write {counted(len(patch.offers), 'mark')} for {counted(rows, 'row')}?"
        answer = await self._app.choose(title, page, choices, "grave" * has_failed)
        if answer == "y":
            await self._write_files(patch)
        elif answer == "v":
            await self.verify()
        elif answer == "f":
            await self._write_patch_file(patch)

    async def _write_files(self, patch: Patch) -> None:
        app, state = self._app, self._state
        await app.background.save(lambda: None)  # the write forgets its marks, so they must be saved before it
        await app.think(partial(app.project.write, state.review, patch))
        write = Write(tuple(state.offers), frozenset(row.key for row in state.covering))
        app.place = keys.REVIEW
        try:
            await app.planner.reload(marks=(), writes=(*state.writes, write))
        finally:  # the files are written, even if the source can no longer be read
            app.say(f"Wrote {listed([file.name for file in patch.files])}. U takes that back.", "mark")

    async def _write_patch_file(self, patch: Patch) -> None:
        app = self._app
        await app.think(partial(app.project.check_snapshot, self._state.review, patch))
        diff = await app.think(patch.diff)
        field = Field("File", "tfsift.patch", lambda name: None if name and "\0" not in name else "Give a name.")
        about = page_of(line("The source stays as it is. A relative name starts at the root module."))
        answer = await app.fill_in("Save a patch file", about, [field])
        if answer is None:
            return
        name = answer[0]
        target = app.project.root / (Path.home() / name[2:] if name.startswith("~/") else name)
        try:
            if target.exists() and not target.is_file():
                raise TfsiftError(f"{name} is not a regular file.", "Give the name of a file.")
            choices = [("y", "overwrite"), ("esc", "cancel")]
            if target.exists() and await app.choose("Overwrite?", page_of(line(f"{name} exists.")), choices) != "y":
                return
            replace_file(target.resolve(), diff)
        except OSError as error:
            raise TfsiftError(f"Cannot write {name}: {os_problem(error)}.", "Choose another place.") from None
        app.say(f"Wrote {name}. Run `git apply` on it at the top of the repository, then plan again.", "mark")

    async def undo_write(self) -> None:
        app, state = self._app, self._state
        about = page_of(line("The files of tfsift's last write in this root module go back to what they were."))
        if await app.choose("Undo the last write?", about, [("y", "undo it"), ("esc", "cancel")]) != "y":
            return
        names = await app.think(app.project.undo)
        marks = state.writes[-1].marks if state.writes else ()
        await app.planner.reload(state.decisions.changed(marks).marks, state.writes[:-1])
        if app.state and (back := [mark for mark in marks if mark in app.state.offers]):
            save_marks(app, app.state, back)
        app.say(f"Took back the write to {listed(names)}.")
