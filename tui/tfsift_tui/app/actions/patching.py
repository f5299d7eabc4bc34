"""The actions that verify the patch, write it and take a write back."""

from functools import partial
from pathlib import Path

from tfsift import TfsiftError
from tfsift.session import PendingPatch, Proof
from tfsift.words import counted, listed
from tfsift_tui.app.actions.base import Actions
from tfsift_tui.app.views import keys, offer_text
from tfsift_tui.app.views.patch_page import status_lines, write_page
from tfsift_tui.app.views.text import line, page_of
from tfsift_tui.app.widgets.dialogs import Field

_VERIFYING = "Verifying"


class PatchActions(Actions):
    async def _draft(self) -> PendingPatch | None:
        if not self._state.offers:
            self._app.say(f"Nothing is marked. {offer_text.how_to_mark()}")
            return None
        draft = await self._app.run_blocking("Making the patch", lambda _: self._session.draft())
        if not draft.patch.files:
            self._app.say("The source has all of this already. r plans again.")
            return None
        return draft

    async def action_verify(self) -> None:
        self._session.require_binary("verify a patch")
        if self._app.is_busy_with(_VERIFYING):
            self._app.say("A verification is running already.")
        elif draft := await self._draft():
            self._app.run_in_background(_VERIFYING, partial(self._session.verify, draft), self._record)

    async def _record(self, proof: Proof) -> None:
        app = self._app
        if not await app.run_step(partial(self._session.record, proof)):
            app.say("The marks or the plan changed meanwhile. Press v to verify again.", "unsure")
            return
        if self._state.has_failed:
            app.mode = keys.PATCH
        app.status_lines = [] if app.mode == keys.PATCH else list(status_lines(self._state))
        app.show_patch(from_top=True)

    async def action_write(self) -> None:
        if self._app.is_busy_with(_VERIFYING):
            self._app.say(f"The patch is being verified. Wait for the result, or press {keys.STOP} to stop.")
            return
        state, draft = self._state, await self._draft()
        if draft is None:
            return
        is_verified = state.verification is not None and state.verification.status == "verified"
        this_root_only = state.reviews.scope.this_root_only
        choices = []
        if not state.has_failed:
            choices.append(("y", "edit the files" if is_verified else "edit the files, unverified"))
        choices.append(("f", "save a patch file"))
        if not state.verification:
            choices.append(("v", "verify first"))
        if state.unproved_marks:
            choices.append(("x", f"unmark the {len(state.unproved_marks)} not proved, and verify the rest"))
        if this_root_only:
            choices.append(("o", "for every root again"))
        elif draft.patch.unplanned_roots or (state.proof and state.proof.gaps):
            choices.append(("o", "for this root only"))
        choices.append(("escape", "cancel"))
        title = f"Write {counted(len(draft.patch.offers), 'mark')} for {counted(len(state.covering), 'change')}"
        title += "?" if is_verified or state.has_failed else " without a proof?"
        page = partial(write_page, draft)
        answer = await self._app.choose(title, page, choices, "grave" if state.has_failed else "")
        if answer == "y":
            await self._write_files(draft)
        elif answer == "v":
            await self.action_verify()
        elif answer == "f":
            await self._write_patch_file(draft)
        elif answer == "x":
            await self._app.run_step(partial(self._session.unmark, state.unproved_marks))
            await self.action_verify()
        elif answer == "o":
            await self._app.run_step(partial(self._session.set_this_root_only, not this_root_only))
            await self.action_write()

    async def _write_files(self, draft: PendingPatch) -> None:
        app = self._app
        await app.run_step(partial(self._session.write, draft))
        app.mode = keys.REVIEW
        app.say(f"Wrote {listed([file.name for file in draft.patch.files])}. U takes that back.", "mark")
        await app.run_step(self._session.reload)

    async def _write_patch_file(self, draft: PendingPatch) -> None:
        app = self._app
        field = Field("File", "tfsift.patch", lambda name: None if name and "\0" not in name else "Give a name.")
        about = page_of(line("The source stays as it is. A relative name starts at the root module."))
        answer = await app.fill_in("Save a patch file", about, [field])
        if answer is None:
            return
        name = answer[0]
        target = self._session.folder / (Path.home() / name[2:] if name.startswith("~/") else name)
        if target.exists() and not target.is_file():
            raise TfsiftError(f"{name} is not a regular file.", "Give the name of a file.")
        if not target.exists() or await app.confirm("Overwrite?", page_of(line(f"{name} exists.")), "overwrite"):
            await app.run_step(partial(self._session.save_patch, draft, target))
            app.say(f"Wrote {name}. Run `git apply` on it at the top of the repository, then plan again.", "mark")

    async def action_undo_write(self) -> None:
        about = page_of(line("The files of tfsift's last write in this root module go back to what they were."))
        if await self._app.confirm("Undo the last write?", about, "undo it"):
            names = await self._app.run_step(self._session.undo_write)
            self._app.say(f"Took back the write to {listed(names)}.")
