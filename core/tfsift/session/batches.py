"""Makes the marks for many rows at once. Nothing here changes the session, so it can be stopped half-way."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.overview.groups import Group
from tfsift.plan.addresses import block_address
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.remedies.table import REMEDIES
from tfsift.session.state import State
from tfsift.workspace.progress import Progress

_GIVE_UP_A_CHANGE = (Remedy.IGNORE_HERE, Remedy.IGNORE_GLOBALLY, Remedy.ADOPT)


class Batch(NamedTuple):
    offers: list[Offer]
    refused: list[tuple[Change, Refusal]]
    choices: list[tuple[Change, list[Offer]]]
    """The rows for which a person must pick one offer."""


def _counting(rows: Sequence[Change], progress: Progress) -> Iterator[Change]:
    for number, row in enumerate(rows, 1):
        progress(f"row {number} of {len(rows)}")
        yield row


def _marks(state: State, row: Change, pattern: Mark) -> list[Mark]:
    """Where the remedy is not offered, the plain mark still gets its warnings or its refusal."""
    takes_path = any(field == "path" for _, field in REMEDIES[pattern.remedy].operands)
    plain = Mark(pattern.remedy, row.address, row.path if takes_path else None, root=row.root)
    names = "vendor", "prefix", "reason", "expires", "any_value"
    options = {name: value for name in names if (value := getattr(pattern, name))}
    return [replace(mark, **options) for mark in state.reviews.review_of(row).choices(pattern.remedy, row) or [plain]]


def _has_already(state: State, row: Change, pattern: Mark) -> bool:
    marks = (offer.mark for offer in state.covering.get(row, ()))
    return pattern.reason is None and any(m.remedy is pattern.remedy and m.prefix == pattern.prefix for m in marks)


def batch_of(state: State, rows: Sequence[Change], pattern: Mark, progress: Progress) -> Batch:
    """The fewest marks like `pattern` that cover the rows. Those that are written, or marked so, need none."""
    batch = Batch([], [], [])
    covered: set[Change] = set()
    refusals: dict[tuple[str, str, str | None, str], Refusal] = {}
    for row in _counting(rows, progress):
        if row in covered or state.is_written(row) or _has_already(state, row, pattern):
            continue
        alike = row.root, block_address(row.address), row.path, row.cause
        answers = [refusals.get(alike) or state.reviews.offer(mark) for mark in _marks(state, row, pattern)]
        offers = [answer for answer in answers if isinstance(answer, Offer)]
        if offers and answers[1:]:
            batch.choices.append((row, offers))
        elif isinstance(answer := answers[0], Offer):
            batch.offers.append(answer)
            covered.update(answer.silences)
        else:
            batch.refused.append((row, answer))
            if pattern.remedy is Remedy.IGNORE_GLOBALLY:  # each such answer looks at every block
                refusals[alike] = answer
    return batch._replace(refused=[pair for pair in batch.refused if pair[0] not in covered])


def batch_for_group(state: State, group: Group, pattern: Mark, progress: Progress) -> Batch:
    """The group's own fix, if the remedy is that one. Otherwise the remedy on the rows that it is offered for."""
    fix = group.fix
    if fix and fix.marks[0].remedy is pattern.remedy and not pattern.prefix:
        offers = state.reviews.offers(mark for mark in fix.marks if mark not in state.offers).values()
        if unwritten := [offer for offer in offers if not all(map(state.is_written, offer.silences))]:
            return Batch(unwritten, [], [])
    offered = [row for row in group.rows if state.reviews.review_of(row).choices(pattern.remedy, row)]
    if pattern.remedy is not Remedy.ACCEPT:  # what follows from a row ends with it
        offered = [row for row in offered if row in group.starts] or offered
    batch = batch_of(state, offered or list(group.starts), pattern, progress)
    for offer in [offer for offer in batch.offers if offer.is_on_request_only]:
        batch.offers.remove(offer)
        batch.refused.append((offer.silences[0], Refusal(offer.mark, offer.warnings[0], "Mark that row by itself.")))
    return batch


def suggestions_for(state: State, rows: Iterable[Change], progress: Progress) -> list[Offer]:
    taken, offers, answered = {mark.spot for mark in state.offers}, dict[Mark, Offer](), set[Change]()
    for row in _counting(list(rows), progress):
        mark = None if row in answered else state.reviews.suggested(row)
        if mark and mark.spot not in taken and mark not in offers:
            for offer in state.reviews.offers([mark]).values():
                offers[mark] = offer
                answered.update(other for other in offer.silences if other.root != mark.root)
    return list(offers.values())


def needs_confirmation(state: State, offers: Sequence[Offer], chosen: Sequence[Change]) -> bool:
    """Whether there is something to weigh: a warning, a danger that would stay, or more than the person chose.

    A move, a split or a switch gives up no change. An ignore or an adopt gives up what apply would have done.
    """
    if any(offer.warnings for offer in offers):
        return True
    givers = (offer for offer in offers if offer.mark.remedy in _GIVE_UP_A_CHANGE)
    given_up = {row for offer in givers for row in offer.silences if row.verdict is not Verdict.NOISE}
    if any(row.verdict is Verdict.REAL or row in state.overview.dangers for row in given_up):
        return True
    # Among noise, a row that is not noise is easy to overlook.
    is_mixed = any(row.verdict is Verdict.NOISE for row in chosen)
    return bool(given_up) and (is_mixed or not given_up.issubset(chosen))
