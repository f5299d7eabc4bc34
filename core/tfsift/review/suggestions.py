"""The remedies that are safe to take unread: for noise only, silencing only noise, and touching nothing guarded."""

from collections.abc import Hashable
from functools import cached_property

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.errors import TfsiftError
from tfsift.plan.addresses import block_address
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import IgnorePath
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.review.instances import frozen_instances

_MOST_KEYS = 24


def _is_plain_noise(row: Change) -> bool:
    return row.verdict is Verdict.NOISE and not (row.guard or row.hidden or row.may_hide_edit)


def is_harmless(offer: Offer) -> bool:
    # What only waited for the noise is worked out sooner, and an edit of it then shows.
    waited = {row for row in offer.unblocked if not row.destroys}
    return not offer.warnings and all(_is_plain_noise(row) for row in offer.silences if row not in waited)


class Suggestions:
    def __init__(self, remedy_context: RemedyContext) -> None:
        self._remedy_context = remedy_context
        self._tried: dict[Hashable, tuple[Offer, frozenset[Change]] | None] = {}

    def _harmless(self, group: Hashable, mark: Mark, row: Change) -> tuple[Offer, frozenset[Change]] | None:
        if group not in self._tried:
            offer = self._offer(mark)
            self._tried[group] = None
            if offer and is_harmless(offer) and not (self._is_too_wide(offer) or self._freezes_an_instance(offer, row)):
                self._tried[group] = offer, frozenset(offer.silences)
        return self._tried[group]

    @cached_property
    def _key_count(self) -> int:
        rows = self._remedy_context.changes
        return len({row.path for row in rows if row.first_cause.policy.spreads and row.verdict is Verdict.NOISE})

    def _is_too_wide(self, offer: Offer) -> bool:
        """Where blocks have keys of their own by the dozen, every block would otherwise get a line for every key."""
        blocks = {intent.declared for intent in offer.intents if isinstance(intent, IgnorePath)}
        return offer.mark.remedy is Remedy.IGNORE_GLOBALLY and len(blocks) == 1 and self._key_count > _MOST_KEYS

    def _freezes_an_instance(self, offer: Offer, row: Change) -> bool:
        ignores = (intent for intent in offer.intents if isinstance(intent, IgnorePath))
        return any(any(frozen_instances(self._remedy_context, ignore, row)) for ignore in ignores)

    def _offer(self, mark: Mark) -> Offer | None:
        from tfsift.remedies.ignore_globally import ignore_globally
        from tfsift.remedies.ignore_here import ignore_here

        try:
            if mark.remedy is Remedy.IGNORE_HERE:
                return ignore_here(self._remedy_context, mark)
            return ignore_globally(self._remedy_context, mark, quiet_blocks=False)
        except TfsiftError:
            return None

    def for_row(self, row: Change) -> Offer | None:
        """Rows that one decision covers get the same offer."""
        if not _is_plain_noise(row) or not row.first_cause.policy.suggested:
            return None
        if row.difference is None or (row.action == "replace" and not row.destroys):
            return None
        block = block_address(row.address)
        if (row.difference.key is not None or row.keys) and row.first_cause.policy.spreads:
            mark = Mark(Remedy.IGNORE_GLOBALLY, row.address, row.path, root=row.root)
            for group in ((row.path, row.keys, row.first_cause), (row.path, row.keys, block.rpartition(".")[0])):
                if (found := self._harmless(group, mark, row)) and row in found[1]:
                    return found[0]
        if row.keys:  # ignoring a set of tags whole would hide the author's own
            return None
        found = self._harmless((block, row.path), Mark(Remedy.IGNORE_HERE, row.address, row.path, root=row.root), row)
        return found[0] if found and row in found[1] else None
