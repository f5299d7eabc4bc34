"""The rows that have one reason, in any root, with all that follows from it."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import INTRODUCED, Change, SetAt
from tfsift.dangers.danger import Danger
from tfsift.dangers.rows import dangers_of_rename
from tfsift.evidence.repository import Commit
from tfsift.overview.diff_lines import Line
from tfsift.overview.entries import Entry, Member, entries_of
from tfsift.overview.group_effects import effect_of
from tfsift.overview.group_fixes import GroupFix, best_fix
from tfsift.overview.group_titles import signature, title_of
from tfsift.overview.reasons import Reason, ReasonKind, reasons_of, renames_in
from tfsift.overview.source_text import changed_lines
from tfsift.plan.addresses import block_address
from tfsift.review.root import Root
from tfsift.roots.reviews import Reviews


class GroupSection(Enum):
    """In reading order."""

    BRANCH = "From this branch"
    EDITS = "Changed in the source"
    OUTSIDE = "Changed outside Terraform"
    UNEXPLAINED = "Planned with no edit or drift seen"
    STANDING = "Already on {base}"
    NOISE = "Noise"
    ACCEPTED = "Accepted"
    IGNORED = "Changed outside, and ignored"

    def heading(self, base: str | None) -> str:
        return self.value.format(base=base)


class GroupDanger(NamedTuple):
    danger: Danger
    rows: tuple[Change, ...]
    """The rows that have this very danger."""


class Group:
    """Its texts are masked, and may hold control characters. Each is worked out when first asked for."""

    def __init__(self, reviews: Reviews, roots: Mapping[str, Root], reason: Reason) -> None:
        self._reviews, self._roots, self.reason = reviews, roots, reason
        self.id = ""
        """`g1`, `g2` and so on, in reading order."""
        self.starts: dict[Change, Reason] = {}
        """The rows that the reason itself makes."""
        self.followers: list[Change] = []

    @cached_property
    def key(self) -> str:
        """The same for this reason in the next plan, though the group's rows or its `id` may differ."""
        return hashlib.blake2b(ascii(self.reason[:2]).encode(), digest_size=8).hexdigest()

    @cached_property
    def rows(self) -> list[Change]:
        return [*self.starts, *self.followers]

    @cached_property
    def title(self) -> str:
        if self.dangers and self.reason.kind is ReasonKind.WRITER:
            worst, rows = self.dangers[0]
            if worst.is_undone_by_apply or rows[0].action == "drift":
                return worst.title + self._reviews.review_of(rows[0]).scrub(signature(list(self.starts)))
        return title_of(self._reviews, self.starts, self.followers)

    @cached_property
    def effect(self) -> str:
        """What apply will do, as in `replaces 9, changes 2`."""
        return effect_of(self.reason.kind, list(self.starts), self.followers)

    @cached_property
    def verdict(self) -> Verdict:
        """The worst of its rows'."""
        verdicts = {row.verdict for row in self.rows}
        return next(verdict for verdict in Verdict if verdict in verdicts)

    @cached_property
    def destroys(self) -> bool:
        return any(row.destroys for row in self.rows)

    @cached_property
    def section(self) -> GroupSection:
        """What destroys an object is never put away as noise or as accepted."""
        if any(row in self._reviews.review_of(row).settings_dangers.of_rows for row in self.rows):
            return GroupSection.BRANCH
        open_rows = [row for row in self.rows if row not in self._reviews.accepted]
        if not self.destroys and not open_rows:
            return GroupSection.ACCEPTED
        if not self.destroys and all(row.verdict is Verdict.NOISE and not row.hidden for row in open_rows):
            return GroupSection.IGNORED if all(row.action == "drift" for row in open_rows) else GroupSection.NOISE
        if self.reason.kind is ReasonKind.WRITER:
            return GroupSection.OUTSIDE
        if any(row.since_base == INTRODUCED for row in self.starts):
            return GroupSection.BRANCH
        if not self.reason.kind.is_asked_for:
            return GroupSection.UNEXPLAINED
        return GroupSection.STANDING if all(row.since_base for row in self.starts) else GroupSection.EDITS

    @cached_property
    def _renames(self) -> list[tuple[Change, Change]]:
        if self.reason.kind is not ReasonKind.RENAME:
            return []
        return [(old, new) for old, new, _ in renames_in(self._reviews, list(self.starts))]

    @cached_property
    def dangers(self) -> list[GroupDanger]:
        """Worst first. A renamed object is a danger only for what it opens beyond the old one."""
        renamed_from = {new: old for old, new in self._renames}
        found: dict[Danger, list[Change]] = defaultdict(list)
        for row in self.rows:
            review = self._reviews.review_of(row)
            old = renamed_from.get(row)
            for danger in dangers_of_rename(review.context, old, row) if old else review.dangers(row):
                found[danger].append(row)
        return [GroupDanger(danger, tuple(found[danger])) for danger in sorted(found, key=lambda danger: danger.rank)]

    @cached_property
    def commit(self) -> Commit | None:
        """The latest commit behind it, masked."""
        is_outside = self.reason.kind is ReasonKind.WRITER
        row = max(
            (row for row in self.starts if row.commit and not (is_outside and row.has_vanished)),
            key=lambda row: (row.commit and row.commit.date) or "",
            default=None,
        )
        if row is None or row.commit is None:
            return None
        scrub = self._reviews.review_of(row).scrub
        return row.commit._replace(author=scrub(row.commit.author), subject=scrub(row.commit.subject))

    @cached_property
    def place(self) -> SetAt | None:
        """Where the edit is, or else where the first row's value is set."""
        if self.reason.edit:
            return self.reason.edit.place
        places = (self._reviews.review_of(row).set_at(row) for row in list(self.starts)[:2])
        return next(filter(None, places), None)

    @cached_property
    def data_places(self) -> list[SetAt]:
        """The edited lines of a data file that no entry names, as where a key was removed."""
        if not (self.reason.edit and self.reason.edit.data_key):
            return []
        places = {reason.edit.place for reason in self.starts.values() if reason.edit and reason.edit.data_key}
        return sorted(places.difference(*(entry.set_at for entry in self.entries)))

    @cached_property
    def source_lines(self) -> list[Line]:
        """The lines at `place` that changed, where the history shows them."""
        first = next(iter(self.starts))
        return changed_lines(self._reviews.review_of(first), self.reason.edit, list(self.starts))

    @cached_property
    def fix(self) -> GroupFix | None:
        return best_fix(self._reviews, self.rows)

    @cached_property
    def roots(self) -> list[str]:
        return sorted({row.root for row in self.rows})

    def address(self, row: Change) -> str:
        """Masked, and with its root."""
        return self._roots[row.root].address(row.address)

    @cached_property
    def quiet_reads(self) -> list[Change]:
        """Data sources that are only read later than usual. For a new object they hold its values, and are shown."""
        if any(row.action == "create" for row in self.starts) and self.reason.kind is ReasonKind.ADD:
            return []
        dangerous = {row for _, rows in self.dangers for row in rows}
        return [row for row in self.followers if row.action == "read" and row not in dangerous]

    @cached_property
    def entries(self) -> list[Entry]:
        """Its rows but `quiet_reads`, gathered by resource or by what they have in common."""
        renames = [
            Entry([Member(self._roots[row.root], (row,)) for row in pair], is_rename=True) for pair in self._renames
        ]
        left_out = {*self.quiet_reads, *(row for pair in self._renames for row in pair)}
        return entries_of([(self._roots[row.root], row) for row in self.rows if row not in left_out], renames)


def _rank(group: Group) -> tuple[object, ...]:
    worst = group.dangers[0].danger.rank if group.dangers else ()
    destroyed = len({row.full_address for row in group.rows if row.destroys})
    is_guarded = any(row.guard for row in group.starts)
    objects = len({row.full_address for row in group.rows if row.action != "read"})
    return list(GroupSection).index(group.section), not worst, worst, -destroyed, not is_guarded, -objects


def _settled(reasons: Mapping[Change, Reason]) -> Iterator[tuple[Change, Reason]]:
    places: dict[Hashable, set[Hashable]] = defaultdict(set)
    for row, reason in reasons.items():
        if reason.narrower:
            places[reason[:2]].add(reason.edit.place.line if reason.edit else block_address(row.address))
    for row, reason in reasons.items():
        yield row, reason.narrower if reason.narrower and len(places[reason[:2]]) == 1 else reason


def _is_plain_noise(row: Change) -> bool:
    return row.verdict is Verdict.NOISE and not (row.hidden or row.destroys)


def _with_noise_apart(reasons: Mapping[Change, Reason], follows: Mapping[Change, Change]) -> dict[Change, Reason]:
    """A few rows in doubt would otherwise hide among much noise, and keep it out of its section.

    A follower in doubt gets a reason of its own. Noise stays with it only if it is real, destroys, or is all there is.
    """
    noise = {row for row, reason in reasons.items() if _is_plain_noise(row) and not reason.kind.is_asked_for}
    doubted = {row: leader for row, leader in follows.items() if leader in noise and not _is_plain_noise(row)}
    with_much_noise = {reasons[row][:2] for row in noise - set(doubted.values())}
    for row, leader in doubted.items():
        if row.destroys or row.hidden or row.verdict is Verdict.REAL or reasons[leader][:2] not in with_much_noise:
            noise.discard(leader)
    found = {
        row: reason._replace(key=("noise", reason.key)) if row in noise else reason for row, reason in reasons.items()
    }
    for row, leader in doubted.items():
        if leader in noise:
            found[row] = Reason(ReasonKind.HABIT, ("after noise", reasons[leader].key))
    return found


def groups_of(reviews: Reviews) -> list[Group]:
    """Worst first within each section. Every row, planned or not, is in exactly one."""
    reasons: dict[Change, Reason] = {}
    follows: dict[Change, Change] = {}
    for review in reviews:
        own, followed = reasons_of(reviews, review)
        reasons |= own
        follows |= {row: followed[row] for row in review.changes if row in followed}
    roots = {root.name: root for root in reviews.roots}
    groups: dict[Hashable, Group] = {}
    group_of: dict[Change, Group] = {}
    for row, reason in _with_noise_apart(dict(_settled(reasons)), follows).items():
        if reason[:2] not in groups:
            groups[reason[:2]] = Group(reviews, roots, reason)
        group_of[row] = groups[reason[:2]]
        group_of[row].starts[row] = reason
    for row, leader in follows.items():
        if row not in group_of:
            group_of[leader].followers.append(row)
    ordered = sorted(groups.values(), key=_rank)
    for number, group in enumerate(ordered, 1):
        group.id = f"g{number}"
    return ordered
