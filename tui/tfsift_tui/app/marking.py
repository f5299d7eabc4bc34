"""The commands that make, change and take back marks."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tfsift import Change, Mark, Offer, Remedy, TfsiftError, Verdict
from tfsift.review.details import map_key_of
from tfsift.session.decisions import Decisions
from tfsift.words import counted
from tfsift_tui.app import offer_text
from tfsift_tui.app.dialogs import Field
from tfsift_tui.app.questions import Batch, batch_of, offers_of, preview_of
from tfsift_tui.app.state import State, is_on
from tfsift_tui.app.text import BLANK, Line, line, page_of

if TYPE_CHECKING:
    from tfsift_tui.app.application import SiftApp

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
    return None if text else "Give a reason: the next reader of .tfsift.toml will want one."


def _likely_prefix(key: str) -> str:
    return key[: max(key.rfind(separator) for separator in "/:") + 1] or key


class Marking:
    def __init__(self, app: "SiftApp", state: State) -> None:
        self._app, self._state, self._tree = app, state, app.frame.plan_tree

    async def ignore_here(self) -> None:
        await self._mark(Mark(Remedy.IGNORE_HERE, "", None))

    async def ignore_globally(self) -> None:
        await self._mark(Mark(Remedy.IGNORE_GLOBALLY, "", None))

    async def split(self) -> None:
        await self._mark(Mark(Remedy.SPLIT, "", None))

    async def ignore_prefix(self) -> None:
        key = next(filter(None, map(map_key_of, self._tree.targets())), None)
        if key is None:
            self._app.say("A prefix is for the keys of a map, such as tags. Choose such a row.", "unsure")
            return
        key = self._app.scrub(key)
        wrong = f"Give the start of {key}."
        field = Field("Prefix", _likely_prefix(key), lambda text: None if text and key.startswith(text) else wrong)
        about = page_of(line(f"Hides {key}, and every other key that starts with the prefix, now and later."))
        if answer := await self._app.fill_in("Ignore globally by prefix", about, [field]):
            await self._mark(Mark(Remedy.IGNORE_GLOBALLY, "", None, prefix=answer[0]))

    async def accept(self) -> None:
        pattern, rows = Mark(Remedy.ACCEPT, "", None), self._tree.targets()
        batch = await self._batch(rows, pattern)
        if not batch.offers:
            self._report(batch)
            return
        about = page_of(line("The check lets an accepted change pass. It stays in the plan, and apply carries it out."))
        fields = [
            Field("Reason", "", _reason_problem),
            Field("Expires (YYYY-MM-DD or days; optional)", "", _expiry_problem),
        ]
        if answer := await self._app.fill_in(f"Accept {counted(len(batch.offers), 'change')}", about, fields):
            await self._mark(replace(pattern, reason=answer[0], expires=_expiry(answer[1])))

    async def take_suggestions(self) -> None:
        state, review = self._state, self._state.review

        def suggested() -> dict[Mark, Offer]:
            rows = (row for row in review.changes if not state.is_decided(row))
            taken = {(mark.address, mark.path) for mark in state.offers}
            marks = dict.fromkeys(filter(None, map(review.suggested, rows)))
            return offers_of(review, (mark for mark in marks if (mark.address, mark.path) not in taken))

        offers = await self._app.think(suggested)
        if not offers:
            self._app.say("No suggestion is left to take.")
            return
        await self._decide(state.decisions.changed(offers))
        rows = {row for offer in offers.values() for row in offer.silences}
        self._app.say(f"Took {counted(len(offers), 'suggestion')}, for {counted(len(rows), 'row')}.", "mark")

    async def unmark(self) -> None:
        if offers := self._marks_here():
            await self._decide(self._state.decisions.changed(remove=(offer.mark for offer in offers)))
            rows = {row for offer in offers for row in offer.silences}
            self._tree.clear_selection()
            self._app.say(f"Removed {counted(len(offers), 'mark')}, which covered {counted(len(rows), 'row')}.")

    async def comment(self) -> None:
        offers = self._marks_here()
        if not offers:
            return
        is_needed = any(offer.mark.remedy is Remedy.ACCEPT for offer in offers)
        field = Field("Comment", offers[0].reason, _reason_problem) if is_needed else Field("Comment", offers[0].reason)
        about = page_of(line(f"Written into the source with {counted(len(offers), 'mark')}."))
        if answer := await self._app.fill_in("Edit the comment", about, [field]):
            await self._decide(self._state.decisions.changed(replace(o.mark, reason=answer[0]) for o in offers))
            self._app.say("Changed the comment.")

    async def undo(self) -> None:
        if self._state.decisions.earlier is None:
            self._app.say("No mark to undo." + (" U undoes the write." if self._state.writes else ""))
            return
        await self._decide(self._state.decisions.undone())
        self._app.say("Undone. ctrl+r redoes it.")

    async def redo(self) -> None:
        if not self._state.decisions.later:
            self._app.say("Nothing to redo.")
            return
        await self._decide(self._state.decisions.redone())
        self._app.say("Redone.")

    def _marks_here(self) -> list[Offer]:
        offers = dict.fromkeys(offer for row in self._tree.targets() for offer in self._state.covering.get(row, ()))
        if not offers:
            self._app.say("There is no mark here.")
        return list(offers)

    async def _batch(self, rows: Iterable[Change], pattern: Mark) -> Batch:
        return await self._app.think(partial(batch_of, self._state.review, rows, pattern))

    def _has_already(self, row: Change, pattern: Mark) -> bool:
        marks = (offer.mark for offer in self._state.covering.get(row, ()))
        is_same = (mark.remedy is pattern.remedy and mark.prefix == pattern.prefix for mark in marks)
        return self._state.is_written(row) or (pattern.reason is None and any(is_same))

    async def _mark(self, pattern: Mark) -> None:
        targets = self._tree.targets()
        rows = [row for row in targets if not self._has_already(row, pattern)]
        if not rows:
            self._app.say("That is marked or written already." if targets else "There is no row here to mark.")
            return
        batch = await self._with_vendoring(await self._batch(rows, pattern), pattern)
        if batch.offers:
            if not await self._is_wanted(batch.offers, set(targets)):
                return
            silenced = {row for offer in batch.offers for row in offer.silences}
            replaced = [
                offer.mark
                for row in rows
                for offer in self._state.covering.get(row, ())
                if row in silenced and is_on(offer.mark, row)
            ]
            await self._decide(self._state.decisions.changed((offer.mark for offer in batch.offers), replaced))
            self._tree.clear_selection()
        self._report(batch)

    async def _with_vendoring(self, batch: Batch, pattern: Mark) -> Batch:
        downloaded = [(row, refusal) for row, refusal in batch.refused if refusal.can_vendor]
        if not downloaded:
            return batch
        vendored = await self._batch([row for row, _ in downloaded], replace(pattern, vendor=True))
        if vendored.offers:
            about = "The patch can copy the module into the repository, point `source` at the copy, and edit that."
            notes = offer_text.note_lines(vendored.offers, 0)
            page = page_of(line(downloaded[0][1].reason), BLANK, line(about), *notes)
            if await self._app.choose("Vendor the module?", page, [("y", "vendor it"), ("esc", "leave it")]) != "y":
                return batch
        others = [(row, refusal) for row, refusal in batch.refused if not refusal.can_vendor]
        return Batch(batch.offers + vendored.offers, others + vendored.refused)

    async def _is_wanted(self, offers: Sequence[Offer], chosen: set[Change]) -> bool:
        silenced = dict.fromkeys(row for offer in offers for row in offer.silences)
        is_accept = offers[0].mark.remedy is Remedy.ACCEPT
        has_warnings = any(offer.warnings for offer in offers)
        if not has_warnings and (is_accept or all(row.verdict is Verdict.NOISE for row in silenced)):
            return True
        diffs = await self._app.think(partial(preview_of, self._state.review, offers))

        def page(width: int) -> Iterator[Line]:
            yield from offer_text.note_lines(offers, 0)
            for title, is_chosen in (("It accepts:" if is_accept else "It silences:", True), ("And also:", False)):
                if rows := [row for row in silenced if (row in chosen) is is_chosen]:
                    yield line(title, "bold")
                    yield from offer_text.row_lines(rows, 2, 10)
            yield BLANK
            yield from offer_text.preview_lines(diffs, width, 80)

        concern = "Read the warning first." if has_warnings else "Not all of this is noise."
        title = f"{offer_text.remedy_name(offers[0].mark.remedy).capitalize()}? {concern}"
        return await self._app.choose(title, page, [("y", "mark"), ("esc", "cancel")], "grave" * has_warnings) == "y"

    def _report(self, batch: Batch) -> None:
        say = self._app.say
        if batch.offers:
            first, rows = batch.offers[0], {row for offer in batch.offers for row in offer.silences}
            how = counted(len(batch.offers), "mark") if batch.offers[1:] else first.summary
            say(
                f"✓ {offer_text.remedy_name(first.mark.remedy).capitalize()}: {counted(len(rows), 'row')}, {how}.",
                "mark",
            )
        reasons = Counter(offer_text.refusal_text(refusal) for _, refusal in batch.refused)
        for reason, count in reasons.most_common(_MOST_REASONS):
            say(f"✗ Refused{f' {count}' if batch.offers or batch.refused[1:] else ''}: {reason}", "unsure", more=True)
        if rest := sum(count for _, count in reasons.most_common()[_MOST_REASONS:]):
            say(f"✗ Refused {rest} more, for other reasons; each row's details give its own.", "unsure", more=True)

    async def _decide(self, decisions: Decisions) -> None:
        app, state = self._app, self._state
        before = state.offers
        added = [mark for mark in decisions.marks if mark not in before]
        app.show_decisions(decisions, await app.think(partial(offers_of, state.review, added)) if added else {})
        save_marks(app, state, added, [mark for mark in before if mark not in state.offers])


def save_marks(app: "SiftApp", state: State, add: Sequence[Mark], remove: Sequence[Mark] = ()) -> None:
    # `save_marks` only reads an index that the marks' offers have built, so it may run beside the review's thread.
    saved = app.background.save(partial(app.project.save_marks, state.review, add, remove))

    async def report() -> None:
        try:
            await saved
        except TfsiftError as error:
            app.say(f"The marks hold for now, but are not saved. {error.cause} {error.next_step}", "danger", more=True)

    app.background.start(report())
