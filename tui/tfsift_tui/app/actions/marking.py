"""The actions that make, change and take back marks."""

import datetime
from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from tfsift import Change, Mark, Offer, Remedy
from tfsift.session import REMEDIES, Batch, map_key_of, needs_confirmation
from tfsift.words import counted
from tfsift_tui.app.actions.base import Actions
from tfsift_tui.app.views import offer_text
from tfsift_tui.app.views.text import BLANK, line, page_of
from tfsift_tui.app.widgets.dialogs import Field

_MOST_REASONS = 2


def _expiry(text: str) -> datetime.date | None:
    days = text.removesuffix("d")
    if days.isdecimal() and len(days) <= 4:
        return datetime.date.today() + datetime.timedelta(int(days))
    return datetime.date.fromisoformat(text) if text else None


def _expiry_problem(text: str) -> str | None:
    try:
        day = _expiry(text)
    except ValueError:
        return "Give a date as YYYY-MM-DD, a number of days, or nothing."
    return "That day is past." if day and day < datetime.date.today() else None


def _reason_problem(text: str) -> str | None:
    return None if text else "Give a reason. It is saved in .tfsift.toml."


def _is_yes(text: str) -> bool:
    return text.lower() in ("y", "yes")


def _yes_or_no_problem(text: str) -> str | None:
    return None if text.lower() in ("y", "yes", "n", "no", "") else "Give y or n."


def _likely_prefix(key: str) -> str:
    return key[: max(key.rfind(separator) for separator in "/:") + 1] or key


def _changes_of(offers: Sequence[Offer]) -> str:
    return counted(len({row for offer in offers for row in offer.silences}), "change")


class MarkActions(Actions):
    @property
    def _targets(self) -> list[Change]:
        return self._app.main_screen.plan_tree.targets()

    async def action_mark(self, remedy: str) -> None:
        pattern = Mark(Remedy(remedy), "", None)
        if pattern.remedy is Remedy.ACCEPT:
            await self._accept(pattern)
        else:
            await self._mark(pattern)

    async def action_ignore_prefix(self) -> None:
        key = next(filter(None, map(map_key_of, self._targets)), None)
        if key is None:
            self._app.say("A prefix is for the keys of a map, such as tags. Move to such a change first.", "unsure")
            return
        key = self._app.scrub(key)
        wrong = f"Give the start of {key}."
        field = Field("Prefix", _likely_prefix(key), lambda text: None if text and key.startswith(text) else wrong)
        about = page_of(line(f"Hides {key}, and every other key that starts with the prefix, now and later."))
        if answer := await self._app.fill_in("Ignore globally by prefix", about, [field]):
            await self._mark(Mark(Remedy.IGNORE_GLOBALLY, "", None, prefix=answer[0]))

    async def _accept(self, pattern: Mark) -> None:
        batch = await self._batch_here(pattern)
        if not batch.offers:
            self._report(batch)
            return
        about = page_of(
            line("`tfsift check` lets an accepted change pass until its value changes. The plan stays as it is.")
        )
        fields = [
            Field("Reason", "", _reason_problem),
            Field("Expires (YYYY-MM-DD or days; optional)", "", _expiry_problem),
            Field("Cover any later value too? (y or n)", "n", _yes_or_no_problem),
        ]
        if answer := await self._app.fill_in(f"Accept {counted(len(batch.offers), 'change')}", about, fields):
            reason, expiry, any_value = answer
            await self._mark(replace(pattern, reason=reason, expires=_expiry(expiry), any_value=_is_yes(any_value)))

    async def action_attribute(self) -> None:
        app, rows = self._app, self._targets
        attribution = await app.run_blocking("Working", lambda _: self._session.attribution(rows))
        entry = (line(text, "muted") for text in attribution.preview("NAME").splitlines())
        about = page_of(line("This goes into .tfsift.toml now:"), *entry)
        field = Field("Name", "", lambda text: None if text.strip() else "Give a name, such as: the backup service.")
        if answer := await app.fill_in(attribution.question, about, [field]):
            await app.run_step(partial(self._session.attribute, rows, answer[0]))
            app.main_screen.plan_tree.clear_selection()
            app.say("Wrote .tfsift.toml, and judged the plan again. U takes that back.", "mark")

    async def action_take_suggestions(self) -> None:
        if offers := await self._app.run_blocking("Finding suggestions", self._session.suggestions):
            await self._app.run_step(partial(self._session.mark, [offer.mark for offer in offers]))
            self._app.say(f"✓ Marked {_changes_of(offers)} to be ignored. p shows the patch, and v proves it.", "mark")
        else:
            self._app.say("No noise is left that tfsift can safely ignore for you.")

    async def action_unmark(self) -> None:
        if offers := self._marks_here():
            await self._app.run_step(partial(self._session.unmark, [offer.mark for offer in offers]))
            self._app.main_screen.plan_tree.clear_selection()
            self._app.say(f"Removed {counted(len(offers), 'mark')}, which covered {_changes_of(offers)}.")

    async def action_tick(self) -> None:
        app, tree = self._app, self._app.main_screen.plan_tree
        rows = self._targets
        if not rows:
            return
        if await app.run_step(partial(self._session.tick, rows)):
            tree.clear_selection()
            tree.step_over()

    async def action_comment(self) -> None:
        offers = self._marks_here()
        if not offers:
            return
        is_needed = any(offer.mark.remedy is Remedy.ACCEPT for offer in offers)
        field = Field("Comment", offers[0].reason, _reason_problem) if is_needed else Field("Comment", offers[0].reason)
        about = page_of(line(f"Written into the source with {counted(len(offers), 'mark')}."))
        if answer := await self._app.fill_in("Edit the comment", about, [field]):
            await self._app.run_step(
                partial(self._session.mark, [replace(offer.mark, reason=answer[0]) for offer in offers])
            )
            self._app.say("Changed the comment.")

    async def action_undo(self) -> None:
        if self._state.decisions.earlier is None:
            self._app.say("No mark to undo." + (" U undoes the write." if self._state.writes else ""))
            return
        await self._app.run_step(self._session.undo)
        self._app.say("Undone. ctrl+r redoes it.")

    async def action_redo(self) -> None:
        if not self._state.decisions.later:
            self._app.say("Nothing to redo.")
            return
        await self._app.run_step(self._session.redo)
        self._app.say("Redone.")

    def _marks_here(self) -> list[Offer]:
        offers = dict.fromkeys(offer for row in self._targets for offer in self._state.covering.get(row, ()))
        if not offers:
            self._app.say("There is no mark here.")
        return list(offers)

    async def _batch(self, rows: Sequence[Change], pattern: Mark) -> Batch:
        return await self._app.run_blocking(REMEDIES[pattern.remedy].label, partial(self._session.batch, rows, pattern))

    async def _batch_here(self, pattern: Mark) -> Batch:
        if group := self._app.main_screen.plan_tree.target_group:
            work = partial(self._session.group_batch, group, pattern)
            return await self._app.run_blocking(REMEDIES[pattern.remedy].label, work)
        return await self._batch(self._targets, pattern)

    async def _mark(self, pattern: Mark) -> None:
        targets = self._targets
        batch = await self._with_vendoring(await self._batch_here(pattern), pattern)
        for row, offers in batch.choices:
            title = f"{REMEDIES[pattern.remedy].label} {row.full_address}: which one?"
            picked = await self._app.pick(title, [(offer.summary, "") for offer in offers])
            if picked is None:
                return
            batch.offers.append(offers[picked])
        if batch.offers:
            is_doubtful = needs_confirmation(self._state, batch.offers, targets)
            if is_doubtful and not await self._confirm_marks(batch.offers, targets):
                return
            await self._app.run_step(partial(self._session.mark, [offer.mark for offer in batch.offers], targets))
            self._app.main_screen.plan_tree.clear_selection()
        self._report(batch)

    async def _with_vendoring(self, batch: Batch, pattern: Mark) -> Batch:
        downloaded = [(row, refusal) for row, refusal in batch.refused if refusal.can_vendor]
        if not downloaded:
            return batch
        vendored = await self._batch([row for row, _ in downloaded], replace(pattern, vendor=True))
        if vendored.offers:
            about = "The patch can point `source` at a copy, and edit that."
            page = page_of(
                line(downloaded[0][1].reason), BLANK, line(about), *offer_text.note_lines(vendored.offers, 0)
            )
            if not await self._app.confirm("Copy the module into the repository?", page, "copy it"):
                return batch
        others = [(row, refusal) for row, refusal in batch.refused if not refusal.can_vendor]
        return Batch(batch.offers + vendored.offers, others + vendored.refused, batch.choices + vendored.choices)

    async def _confirm_marks(self, offers: Sequence[Offer], chosen: Sequence[Change]) -> bool:
        adviser, has_warnings = self._state.adviser, any(offer.warnings for offer in offers)
        diffs = await self._app.run_blocking("Making the patch", lambda _: adviser.preview(offers))
        entry = REMEDIES[offers[0].mark.remedy]
        concern = "Apply will no longer undo these." if entry.is_fix else "Not all of this is noise."
        title = f"{entry.label}? {'Read the warning first.' if has_warnings else concern}"
        page = partial(offer_text.confirmation_page, offers, set(chosen), diffs)
        return await self._app.confirm(title, page, "mark", "grave" if has_warnings else "")

    def _report(self, batch: Batch) -> None:
        say = self._app.say
        if batch.offers:
            first = batch.offers[0]
            how = counted(len(batch.offers), "mark") if len(batch.offers) > 1 else first.summary
            say(f"✓ {REMEDIES[first.mark.remedy].label}: {_changes_of(batch.offers)}, {how}.", "mark")
        elif not batch.refused:
            say("That is marked or written already." if self._targets else "There is no change here to mark.")
        reasons = Counter(offer_text.refusal_text(refusal) for _, refusal in batch.refused)
        for reason, count in reasons.most_common(_MOST_REASONS):
            how_many = f" {count}" if batch.offers or len(batch.refused) > 1 else ""
            say(f"✗ Refused{how_many}: {reason}", "unsure", more=True)
        if rest := sum(count for _, count in reasons.most_common()[_MOST_REASONS:]):
            say(f"✗ Refused {rest} more, for other reasons. Press the key on one to see why.", "unsure", more=True)
