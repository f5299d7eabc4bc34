"""Why each row of one root is there. Rows whose reasons have the same key form a group, in whatever root."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tfsift.changed_by.authorship import ChangedBy
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import INTRODUCED, Change, SourceEdit
from tfsift.classify.whole_resources import origins_of_block
from tfsift.errors import SourceError
from tfsift.evidence.repository import Commit
from tfsift.hcl.expressions import Literal
from tfsift.hcl.outline import part_at
from tfsift.overview.following import what_rows_follow
from tfsift.plan.addresses import block_address, parse_address
from tfsift.remedies.offers import Remedy
from tfsift.review.review import Review
from tfsift.roots.reviews import Reviews
from tfsift.values.equality import member_key, same

_KEY_PREFIX = re.compile(r"[^:/]+[:/]")
_STATE_OPERATIONS = (Cause.MOVED, Cause.IMPORTED, Cause.FORGOTTEN, Cause.REQUESTED, Cause.INVOKED)
_DONE_OUTSIDE = (Cause.FOREIGN_ENTRY, Cause.CONTROLLER, Cause.VANISHED, Cause.REFRESHED)


class ReasonKind(Enum):
    RENAME = auto()
    EDIT = auto()
    ADD = auto()
    REMOVE = auto()
    STOP_IGNORING = auto()
    OPERATION = auto()
    """A move, an import, a forget or the like that the source or the command asks for."""
    OUTPUTS = auto()
    WRITER = auto()
    """Someone outside Terraform."""
    HABIT = auto()
    """The API or the provider, or nothing that is known."""

    @property
    def is_asked_for(self) -> bool:
        return self not in (ReasonKind.WRITER, ReasonKind.HABIT)


class Reason(NamedTuple):
    kind: ReasonKind
    key: Hashable
    subject: str = ""
    """What a title names, where the rows do not say: a new module, a pattern of tag keys. It is not masked."""
    edit: SourceEdit | None = None
    narrower: "Reason | None" = None
    """What the reason is instead, if no other block, or no other line of a data file, shares this one."""


def reasons_of(reviews: Reviews, review: Review) -> tuple[dict[Change, Reason], dict[Change, Change]]:
    """The rows that have a reason of their own, and for each of the others the row that it follows from."""
    follows = what_rows_follow(review)
    finder = _Finder(reviews, review)
    reasons = {row: finder.reason(row) for row in (*review.changes, *review.unplanned) if row not in follows}
    _join_new_and_removed_blocks(review, reasons)
    if vanished := [row for row in reasons if row.edit and row.has_vanished]:
        # An edit that has other rows to show it must not hide that someone deleted this object.
        shown = {reason[:2] for row, reason in reasons.items() if not row.has_vanished}
        reasons |= {row: finder.outside(row) for row in vanished if reasons[row][:2] in shown}
    return reasons, follows


def _blocks_around(address: str) -> list[str]:
    """The module calls on the way to an address, the outermost first, and then its own block."""
    parsed = parse_address(address)
    calls = parsed.calls if parsed else ()
    modules = [".".join(f"module.{name}" for name in calls[: depth + 1]) for depth in range(len(calls))]
    return [*modules, block_address(address)]


class _Finder:
    def __init__(self, reviews: Reviews, review: Review) -> None:
        self._reviews, self._review, self._context = reviews, review, review.context
        self._renames = dict(self._find_renames())
        self._actions: dict[str, set[str]] = defaultdict(set)
        if any(row.cause in (Cause.NEW, Cause.REMOVED) for row in review.changes):
            for block, instances in self._context.plan.by_block.items():
                actions = {"".join(found.change.actions or ()) for found in instances if found.mode == "managed"}
                for name in _blocks_around(block):
                    self._actions[name] |= actions

    def _find_renames(self) -> Iterator[tuple[Change, Reason]]:
        for old, new, addresses in renames_in(self._reviews, self._review.changes):
            reason = Reason(ReasonKind.RENAME, tuple(map(block_address, addresses)))
            yield from ((old, reason), (new, reason))

    def reason(self, row: Change) -> Reason:
        if row in self._renames:
            return self._renames[row]
        if row.edit:
            return _edit(row.edit, row.commit)
        if row.is_no_longer_ignored and row.since_base == INTRODUCED:
            return Reason(ReasonKind.STOP_IGNORING, (row.steps[:1], row.commit))
        if row.cause in (Cause.NEW, Cause.REMOVED):
            return self._added_or_removed(row)
        if row.cause in _STATE_OPERATIONS:
            return _operation(row)
        if row.cause is Cause.OUTPUT:
            return Reason(ReasonKind.OUTPUTS, ())
        if row.cause is Cause.SHIFTED_INDEX:
            return Reason(ReasonKind.EDIT, ("order", block_address(row.address)))
        if row.verdict is Verdict.REAL:
            return self._edit_without_history(row)
        if row.first_cause in (Cause.TWO_OWNERS, Cause.INLINE_CONFLICT):  # the other writer is in the source
            return Reason(ReasonKind.HABIT, (row.first_cause, block_address(row.address), row.steps[:1]))
        is_drift = row.difference is not None and not same(row.difference.state, row.difference.live)
        if row.changed_by or is_drift or row.action == "drift" or row.first_cause in _DONE_OUTSIDE:
            return self.outside(row)
        return _habit(row)

    def outside(self, row: Change) -> Reason:
        return _logged_writer(row, row.changed_by, self._writer(row)) if row.changed_by else self._writer(row)

    def _added_or_removed(self, row: Change) -> Reason:
        """The outermost block that comes or goes whole."""
        blocks = _blocks_around(row.address)
        whole = next((name for name in blocks if self._actions[name] == {row.action}), None)
        module = self._inside_download(row)
        if module and not row.commit and self._actions[module.subject] != {row.action}:
            return module
        if whole is None:
            # Some instances come or go and others stay, so `count` or `for_each` was edited.
            block, _, key = row.address.partition("[")
            own = Reason(ReasonKind.EDIT, ("instances", block))
            if row.commit and key.startswith('"') and not block.startswith("module."):  # as when its file is deleted
                return Reason(ReasonKind.EDIT, ("instance", key, row.action, row.commit), narrower=own)
            return own
        return Reason(ReasonKind.ADD if row.action == "create" else ReasonKind.REMOVE, whole, whole)

    def _inside_download(self, row: Change) -> Reason | None:
        """With no history, nothing tells a new version of a downloaded module from a new input."""
        address = parse_address(row.address)
        call = address and self._context.from_source(lambda: self._context.configuration.call(address.calls))
        if not (call and call.downloads):
            return None
        module = call.downloads[0].prefix[:-1]
        return Reason(ReasonKind.EDIT, ("module", module), module)

    def _edit_without_history(self, row: Change) -> Reason:
        own = Reason(ReasonKind.EDIT, ("block", block_address(row.address)))
        place = self._review.set_at(row)
        if place is None:
            return _shared_value(ReasonKind.EDIT, row, own)
        file = self._context.configuration.sources.at(place.path)
        try:
            found = part_at(file, file.first_word_of_line(place.line))
        except SourceError:
            found = None
        if found is None and self._has_history(row):
            return _shared_value(ReasonKind.EDIT, row, own)
        if found is None:
            return _edit(SourceEdit(place, (), (), None, None))
        header, names, part = found
        edit = SourceEdit(place, header, names, part, part)
        if not is_written_at(edit, row) and (module := self._inside_download(row)):
            return module
        # The argument has left the block, or the history shows that the edit is not at this place.
        if not names or self._has_history(row):
            return _shared_value(ReasonKind.EDIT, row, own)
        return Reason(ReasonKind.EDIT, ("place", header, names, part.compact), edit=edit)

    def _has_history(self, row: Change) -> bool:
        return (row.address, row.steps) in self._context.edited_at

    def _writer(self, row: Change) -> Reason:
        """With no record of who wrote it, the nearest guess: one owner's keys, one value, or one block's drift."""
        difference = row.difference
        key = row.keys[0] if row.keys else difference and difference.key
        if difference and row.resource and key and (row.keys or difference.config is None):
            if row.guard:  # a pattern in a title would hide it
                return Reason(ReasonKind.WRITER, ("key", key), key)
            owner = self._context.knowledge(row.resource.type).traits(difference.attribute, key).owner
            prefix = _KEY_PREFIX.match(key)
            pattern = f"{prefix[0]}*" if prefix else key
            return Reason(ReasonKind.WRITER, ("keys", owner.name if owner else pattern), pattern)
        if row.first_cause is Cause.CONTROLLER:
            return _habit(row)._replace(kind=ReasonKind.WRITER, narrower=None)
        # What concerns access or a secret is never merged with another change, where a title could hide it.
        guarded = (row.path, member_key(difference.live)) if difference and row.guard else None
        own = Reason(
            ReasonKind.WRITER, ("block", block_address(row.address), row.cause, row.action == "drift", guarded)
        )
        return _shared_value(ReasonKind.WRITER, row, own) if key else own


def _logged_writer(row: Change, by: ChangedBy, guess: Reason) -> Reason:
    """One writer's changes are one group. What concerns access stays apart, where no title can hide it."""
    guess = guess.narrower or guess
    apart = guess.key if row.guard or row.difference is None else None
    return Reason(ReasonKind.WRITER, ("by", by.name, by.kind, row.verdict, row.action == "drift", apart), guess.subject)


def is_written_at(edit: SourceEdit, row: Change) -> bool:
    """Whether the row's new value stands there as it is, and is not made from what stands there."""
    value = edit.new.value if edit.new else None
    return isinstance(value, Literal) and row.difference is not None and same(value.value, row.difference.config)


def renames_in(reviews: Reviews, rows: Sequence[Change]) -> Iterator[tuple[Change, Change, tuple[str, str]]]:
    """Each destroy with the create that it seems to be renamed to, and the addresses of the move between them."""
    created = {(row.root, row.address): row for row in rows if row.action == "create"}
    for row in rows:
        mark = reviews.fix(row) if created and row.action == "delete" else None
        if mark and mark.remedy is Remedy.MOVE and mark.to:
            target = mark.to + row.address.removeprefix(mark.address)  # a whole block or module may move
            if new := created.pop((row.root, target), None):
                yield row, new, (mark.address, mark.to)


def _edit(edit: SourceEdit, commit: Commit | None = None) -> Reason:
    """The key leaves the file out, so that the same edit in the files of two roots is one."""
    if edit.old is None and edit.new is None:
        own = Reason(ReasonKind.EDIT, ("line", edit.place.file, edit.place.line, commit), edit=edit)
        if edit.data_key is None:
            return own
        return own._replace(key=("key", edit.place.file, edit.data_key, commit), narrower=own)
    texts = (part and part.compact for part in (edit.old, edit.new))
    return Reason(ReasonKind.EDIT, ("edit", edit.header, edit.names, *texts), edit=edit)


def _operation(row: Change) -> Reason:
    if row.cause is not Cause.MOVED or not (row.resource and row.resource.previous_address):
        return Reason(ReasonKind.OPERATION, row.cause)
    return Reason(ReasonKind.OPERATION, moved_part(row))


def moved_part(row: Change) -> tuple[str, str]:
    """The old and the new block of a move, or the modules if only those differ."""
    old = (row.resource and row.resource.previous_address) or row.address
    olds, news = _blocks_around(old), _blocks_around(row.address)
    while len(olds) > 1 and len(news) > 1 and olds[-1].removeprefix(olds[-2]) == news[-1].removeprefix(news[-2]):
        if olds[-2] == news[-2]:
            break
        del olds[-1], news[-1]
    return olds[-1], news[-1]


def _shared_value(kind: ReasonKind, row: Change, narrower: Reason) -> Reason:
    """The same change of one value on several blocks has one reason."""
    difference = row.difference
    if difference is None or difference.stop_reason or difference.sensitive:
        return narrower
    return Reason(
        kind, ("value", row.path, member_key(difference.live), member_key(difference.config)), narrower=narrower
    )


def _habit(row: Change) -> Reason:
    if row.first_cause in (Cause.PROVIDER_UPGRADE, Cause.CHECK_READ, Cause.DEFERRED, Cause.SENSITIVITY):
        return Reason(ReasonKind.HABIT, (row.first_cause, row.commit))
    own = Reason(ReasonKind.HABIT, (row.verdict, block_address(row.address)))
    if row.difference is None or row.resource is None:
        return own
    what = row.difference.key or (row.resource.type, row.difference.attribute)
    return Reason(ReasonKind.HABIT, (row.first_cause, what), narrower=own)


def _join_new_and_removed_blocks(review: Review, reasons: dict[Change, Reason]) -> None:
    """Blocks that one commit adds or removes are one edit if one of them refers to the other.

    So is one block of a module that is called several times.
    """
    rows = {
        block_address(row.address): row
        for row, reason in reasons.items()
        if reason.kind in (ReasonKind.ADD, ReasonKind.REMOVE)
    }
    leaders = {reasons[row]: reasons[row] for row in rows.values()}
    if len(leaders) < 2:
        return

    def leader_of(reason: Reason) -> Reason:
        while leaders[reason] != reason:
            leaders[reason] = leaders[leaders[reason]]
            reason = leaders[reason]
        return reason

    first_of_block: dict[Hashable, Reason] = {}
    for block, row in rows.items():
        if block == reasons[row].key and (written := _block_in_module(review, row)):
            first = first_of_block.setdefault((written, row.action, row.commit), reasons[row])
            leaders[leader_of(reasons[row])] = leader_of(first)
        for name in sorted({origin.name for origin in origins_of_block(review.context, row.address)}):
            other = rows.get(block_address(name))
            if other and (other.action, other.commit) == (row.action, row.commit):
                leaders[leader_of(reasons[row])] = leader_of(reasons[other])
    for row, reason in reasons.items():
        if reason.kind in (ReasonKind.ADD, ReasonKind.REMOVE) and reason in leaders:
            reasons[row] = leader_of(reason)._replace(subject=reason.subject)


def _block_in_module(review: Review, row: Change) -> Hashable | None:
    address, context = parse_address(row.address), review.context
    call = address and address.calls and context.from_source(lambda: context.configuration.call(address.calls))
    return (call.module.folder, address.type, address.name) if address and call else None
