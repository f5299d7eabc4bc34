"""Judges a patch by comparing the plan without it and the plan with it."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from tfsift.classify.cascades import Cascades
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.plan.addresses import block_address
from tfsift.plan.differences import SET
from tfsift.plan.model import planned_values
from tfsift.remedies.intents import IgnorePath
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.review.proof import MarkOutcome, Status, Verification
from tfsift.values.equality import UNKNOWN, has_unknown, member_key, same
from tfsift.values.paths import Key, Steps, parse_path, starts_with, value_at
from tfsift.words import counted, listed

_Key = tuple[str, str]
_IGNORING = (Remedy.IGNORE_HERE, Remedy.IGNORE_GLOBALLY)
_MOVING = (Remedy.MOVE, Remedy.SPLIT)


def _names(rows: Iterable[Change]) -> str:
    return listed([f"{row.address} {row.path or row.action}" for row in rows])


def _same_change(old: Change, new: Change) -> bool:
    if not (old.difference and new.difference) or old.first_cause.policy.moves:
        return True
    wanted, now = old.difference.config, new.difference.config
    # A replacement that no longer happens leaves values known that were not.
    if has_unknown(wanted) or old.action != new.action:
        return True
    if isinstance(wanted, list) and isinstance(now, list) and old.difference.stop_reason == SET:
        return set(map(member_key, wanted)) == set(map(member_key, now))
    return member_key(wanted) == member_key(now)


def _is_marked(mark: Mark, row: Change) -> bool:
    return mark.address == row.address and mark.path is not None and row.steps == parse_path(mark.path)


def needs_its_own_mark(row: Change, mark: Mark, marked_causes: Collection[Cause]) -> bool:
    """Whether an unsure row could be an edit, and so must not go with an ignore of another row.

    The user's mark answers for the rows that have the same cause, unless the history has a sign of an edit.
    """
    difference = row.difference
    if mark.remedy not in _IGNORING or row.verdict is not Verdict.UNSURE or difference is None:
        return False
    if row.follows:
        return False
    if row.first_cause is Cause.POSSIBLE_EDIT:
        return True
    is_new_value = not has_unknown(difference.config) and not same(difference.config, difference.state)
    return is_new_value and row.first_cause not in marked_causes


def _may_go(offer: Offer, before: dict[_Key, Change]) -> list[_Key]:
    """A real change may go only if it is the very row that was marked, or if the remedy carries it on."""
    mark, carried = offer.mark, set(offer.carried)
    causes = {row.first_cause for row in offer.silences if row.address == mark.address}

    def may_go(row: Change) -> bool:
        if row in carried or _is_marked(mark, row):
            return True
        return row.verdict is not Verdict.REAL and not needs_its_own_mark(row, mark, causes)

    return [row.key for row in offer.silences if row.key in before and may_go(row)]


def _was_hidden(row: Change, siblings: list[Change]) -> bool:
    """Whether the unpatched plan could not have shown this row."""
    if row.destroys or not row.difference:
        return False
    in_unknown_map = any(
        old.difference and old.difference.config is UNKNOWN and starts_with(row.steps, old.steps) for old in siblings
    )
    folded = (parse_path(path) for old in siblings[:1] if old.action == "replace" for path in old.folded)
    return in_unknown_map or any(starts_with(row.steps, steps) for steps in folded)


def _is_now_hidden(old: Change, new: Change) -> bool:
    """Whether a provider's setting now hides the key. The plan still has the row, but no apply would write it."""
    if not (old.difference and new.difference) or old.difference.key is None or old.first_cause is Cause.HIDDEN_KEY:
        return False
    return new.first_cause is Cause.HIDDEN_KEY or (old.difference.live is not None and new.difference.live is None)


def _is_lost(row: Change, now: Change | None, may_go: set[_Key], siblings: list[Change]) -> bool:
    if row.key in may_go or row.action == "read":  # a data source that no longer waits is read all the same
        return False
    if now and _same_change(row, now) and not _is_now_hidden(row, now):
        return False
    was_explained = any(old.key in may_go and starts_with(old.steps, row.steps) for old in siblings)
    return not (row.first_cause is Cause.UNKNOWN_VALUE and was_explained)


class _Ignores:
    """What a patch takes out of the comparison, where the rest only changes what is compared."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        intents = [intent for offer in offers for intent in offer.intents]
        self._paths: dict[tuple[str, ...], list[Steps]] = {}
        for intent in intents:
            if isinstance(intent, IgnorePath):  # by its labels, since every call of a module shares the block
                self._paths.setdefault(intent.declared.declaration.block.labels, []).append(intent.steps)
        by_setting = (offer for offer in offers if IgnorePath not in map(type, offer.intents))
        self._by_setting = {row.key for offer in by_setting for row in offer.silences}

    def cover(self, row: Change) -> bool:
        if row.key in self._by_setting and not row.follows:
            return True
        return any(starts_with(row.steps, steps) for steps in self._of(row))

    def inside(self, row: Change) -> list[Steps]:
        return [steps for steps in self._of(row) if starts_with(steps, row.steps)]

    def _of(self, row: Change) -> Sequence[Steps]:
        return self._paths.get(tuple(block_address(row.address).split(".")[-2:]), ())

    def hide_in_move(self, row: Change, moved: Change | None) -> bool:
        """Whether an edit of an object that gets another address is ignored there. `moved` is a new row of a create."""
        if row.difference:
            return row.verdict is Verdict.REAL and any(starts_with(row.steps, steps) for steps in self._of(row))
        if not (row.action == "create" and row.resource and moved and moved.resource and self._of(row)):
            return False
        sides = planned_values(row.resource), planned_values(moved.resource)
        pairs = ([value_at(side, steps) for side in sides] for steps in self._of(row))
        return any(not (wanted is None or has_unknown(wanted) or same(wanted, now)) for wanted, now in pairs)


def _problems(failed: int, lost: list[Change], appeared: list[Change]) -> Iterator[str]:
    if destroyed := [row for row in appeared if row.destroys]:
        yield f"IT WOULD DESTROY {_names(destroyed)}"
    if failed:
        yield f"{counted(failed, 'mark')} did not work"
    if lost:
        yield f"it swallows {_names(lost)}"
    if added := [row for row in appeared if not row.destroys]:
        yield f"it adds {_names(added)}"


def _reached_by(offer: Offer, rows: Sequence[Change]) -> list[Change]:
    """Those of the rows that an offer ends or ignores, or whose object it changes."""
    if not rows:
        return []
    ignores, keys = _Ignores([offer]), {row.key for row in offer.silences}
    addresses = {offer.mark.address, *offer.reveals, *(address for address, _ in offer.arrivals)}
    return [row for row in rows if row.key in keys or ignores.cover(row) or row.address in addresses]


def _with_side_effects(
    outcomes: list[MarkOutcome], offers: Sequence[Offer], harmed: Sequence[Change], doubtful: Sequence[Change]
) -> Iterator[MarkOutcome]:
    """Charges each side effect to the marks that reach it. One that no mark reaches leaves none of them proved."""
    reached = [_reached_by(offer, harmed) for offer in offers]
    unexplained = set(harmed).difference(*reached)
    for outcome, offer, own in zip(outcomes, offers, reached, strict=True):
        if not outcome.passed or offer.mark.remedy is Remedy.ACCEPT:
            yield outcome
        elif own:
            yield MarkOutcome(offer.mark, Status.FAILED, f"it also changes what is planned for {_names(own)}")
        elif unexplained:
            yield MarkOutcome(
                offer.mark, Status.UNVERIFIED, f"{outcome.note}, but it may cause the patch's side effects"
            )
        elif unknown := list(filter(_Ignores([offer]).cover, doubtful)):
            yield MarkOutcome(offer.mark, Status.UNVERIFIED, f"it works, but an edit may hide in {_names(unknown)}")
        else:
            yield outcome


class _Comparison:
    def __init__(self, unpatched: Sequence[Change], patched: Sequence[Change], offers: Sequence[Offer]) -> None:
        self.unpatched, self.patched = unpatched, patched
        self.before, self.after = ({row.key: row for row in rows} for rows in (unpatched, patched))
        self.planned = {(row.address, row.action) for row in patched}
        self.edits = [offer for offer in offers if offer.mark.remedy is not Remedy.ACCEPT]
        self.ignores = _Ignores(self.edits)
        self.arrivals = {arrival for offer in self.edits for arrival in offer.arrivals}
        self.revealed = {address for offer in self.edits for address in offer.reveals}
        self.moving = {address for offer in self.edits if offer.mark.remedy in _MOVING for address in offer.reveals}
        self.by_address: dict[str, list[Change]] = {}
        for row in unpatched:
            self.by_address.setdefault(row.address, []).append(row)

    def may_go(self, unseen: Collection[str]) -> set[_Key]:
        """The rows that the patch is allowed to end."""
        keys = {key for offer in self.edits for key in _may_go(offer, self.before)}
        keys |= {row.key for row in self.unpatched if row.address in unseen and row.verdict is Verdict.NOISE}
        # The objects go to other addresses, so every row of their old ones ends, whichever of them the review folded.
        keys |= {row.key for row in self.unpatched if row.address in self.moving}
        # What follows from several marks is in no one offer. A row with an edit of its own goes only if Terraform
        # itself finds no change in it.
        ending = (row for row in self.unpatched if row.key in keys or row.address in self.revealed)
        followers = Cascades(self.unpatched).stopped_with(
            ending, lambda row: not row.hidden and (row.only_follows or not self.ignores.cover(row))
        )
        return keys | {row.key for row in followers}

    def outcome(self, offer: Offer) -> MarkOutcome:
        """Whether a mark ends its own rows. One that only followed from those may stay, for a reason of its own."""
        mark, keys = offer.mark, {row.key for row in offer.silences}
        if mark.remedy is Remedy.ACCEPT:
            return MarkOutcome(mark, Status.VERIFIED, "stays in the plan, accepted")
        failed = Status.UNVERIFIED if offer.after_apply else Status.FAILED
        own = [row for row in offer.silences if row.address == mark.address] or offer.silences
        if own and not any(row.key in self.before for row in own):
            return MarkOutcome(mark, failed, "the unpatched plan does not have this change, so nothing is proven")
        staying = [row for row in offer.silences if row.key in self.after and row.action != "read"]
        carried = set(offer.carried)
        if left := [row for row in staying if row in carried or not self._only_waited(mark, row)]:
            return MarkOutcome(mark, failed, f"still planned: {_names(left)}")
        if missing := set(offer.arrivals) - self.planned:
            names = listed([f"{action} {address}" for address, action in sorted(missing)])
            return MarkOutcome(mark, failed, f"not planned: {names}")
        note = f"{counted(len((keys & self.before.keys()) - self.after.keys()), 'change')} gone"
        if staying:
            note += f"; planned for another reason too: {_names(staying)}"
        return MarkOutcome(mark, Status.VERIFIED, note)

    def _only_waited(self, mark: Mark, row: Change) -> bool:
        return bool(row.follows) and row.address != mark.address and not self.ignores.cover(row)

    def new_rows(self) -> tuple[list[Change], list[Change]]:
        """Those that the unpatched plan could not show, and those that the patch causes."""
        uncovered, appeared = [], []
        for key, row in self.after.items():
            if key in self.before and (self.before[key].destroys or not row.destroys):
                continue
            is_revealed = row.address in self.revealed
            if (row.address, row.action) in self.arrivals or (is_revealed and row.action in ("move", "import")):
                continue
            if (is_revealed and row.action == "update") or _was_hidden(row, self.by_address.get(row.address, [])):
                uncovered.append(row)
            else:
                appeared.append(row)
        return uncovered, appeared

    def ended(self, reviewed: Sequence[Change]) -> list[Change]:
        """The rows that are gone, less the edits that a remedy carries to its own resources."""
        carried = {row.key for offer in self.edits for row in offer.carried}
        gone = self.before.keys() - self.after.keys() - carried
        return [row for row in (*self.unpatched, *reviewed) if row.key in gone and row.action != "read"]

    def hidden_edits(self, ended: Sequence[Change], uncovered: Sequence[Change]) -> set[_Key]:
        """The rows that take an edit with them. One that moves to a narrower row is still planned."""
        narrowed = {(row.address, row.steps[:end]) for row in uncovered for end in range(1, len(row.steps))}
        keys = {row.key for row in ended if row.hidden and (row.address, row.steps) not in narrowed}
        in_place = (offer for offer in self.edits if offer.mark.remedy not in _MOVING)
        ignored = {key for offer in in_place for key in _may_go(offer, self.before)}
        arrived = {row.address: row for row in self.patched}
        moved = (row for row in self.unpatched if row.address in self.moving and row.key not in ignored)
        return keys | {row.key for row in moved if self.ignores.hide_in_move(row, arrived.get(row.address))}

    def unread_maps_with_ignores(self) -> Iterator[Change]:
        """Unknown maps in which the patch ignores a key that has no row, so that no plan shows what it hides."""
        for key, row in self.before.items():
            if row.unread_entries is None:
                continue
            named = {other.steps for other in self.by_address[row.address]}
            now = self.after[key].unread_entries if key in self.after else None
            hidden = [(*row.steps, Key(name)) for name in row.unread_entries if now is not None and name not in now]
            if any(steps not in named for steps in (*self.ignores.inside(row), *hidden)):
                yield row

    def lost(self, may_go: set[_Key], hidden_edits: set[_Key]) -> list[Change]:
        return [
            row
            for key, row in self.before.items()
            if key in hidden_edits or _is_lost(row, self.after.get(key), may_go, self.by_address[row.address])
        ]

    def arrived(self, action: str) -> int:
        return sum(row.action == action and (row.address, action) in self.arrivals for row in self.patched)


def compare(
    unpatched: Sequence[Change],
    patched: Sequence[Change],
    offers: Sequence[Offer],
    reviewed: Sequence[Change] = (),
    unseen: Collection[str] = (),
) -> Verification:
    """`reviewed` are the rows that the person saw, with all their evidence; `unseen`, the addresses that they omit."""
    plans = _Comparison(unpatched, patched, offers)
    uncovered, appeared = plans.new_rows()
    ended = plans.ended(reviewed)
    lost = plans.lost(plans.may_go(unseen), plans.hidden_edits(ended, uncovered))
    doubtful = {row.key: row for row in ended if row.may_hide_edit and plans.ignores.cover(row)}
    doubtful |= {row.key: row for row in plans.unread_maps_with_ignores()}
    outcomes = [plans.outcome(offer) for offer in offers]
    failed = sum(outcome.status is Status.FAILED for outcome in outcomes)
    waiting = [outcome for outcome in outcomes if outcome.status is Status.UNVERIFIED]
    marks = tuple(_with_side_effects(outcomes, offers, [*lost, *appeared], list(doubtful.values())))
    imports, forgets = plans.arrived("import"), plans.arrived("forget")
    remaining = len(patched) - imports - forgets
    if problems := list(_problems(failed, lost, appeared)):
        status, summary = Status.FAILED, "; ".join(problems)
    elif waiting:
        addresses = listed([outcome.mark.address for outcome in waiting])
        status, summary = Status.UNVERIFIED, f"no plan can prove the switch for {addresses} before an apply"
    elif doubtful:
        status = Status.UNVERIFIED
        summary = f"it works, but an edit may hide in the unknown value of {_names(doubtful.values())}"
    else:
        status, summary = Status.VERIFIED, f"the new plan has {counted(remaining, 'change')} left"
        if imports or forgets:
            summary += f", with {counted(imports, 'import')} and {counted(forgets, 'forget')}"
    summary = f"{summary[0].upper()}{summary[1:]}."
    return Verification(
        status, summary, marks, tuple(lost), tuple(appeared), tuple(uncovered), imports, forgets, remaining
    )
