"""Rows that the reviewer has seen. A tick is two salted fingerprints: of the row's name, and of what was shown."""

import hashlib
import os
from collections.abc import Iterable

from tfsift.classify.change import Change
from tfsift.overview.entry_lines import value_lines
from tfsift.review.review import Review
from tfsift.secrets.hiding import HIDDEN
from tfsift.workspace.store import Store, Ticks

_MOST = 100_000


def _fingerprint(ticks: Ticks, *parts: object) -> str:
    return hashlib.blake2s(ascii(parts).encode(), digest_size=9, key=ticks.salt.encode()[:32]).hexdigest()


def contents_of(review: Review, row: Change) -> str:
    """Masked. A secret may change unseen, so the contents of a row that has one are those of this plan alone."""
    text = "\n".join(line.sign + line.text for line in value_lines(review, [row], unfolded=True))
    if HIDDEN.value in text:
        text += review.context.plan.document.timestamp or os.urandom(8).hex()
    return f"{row.action} {text}"


def seen_in(store: Store, review: Review) -> Iterable[Change]:
    ticks = store.ticks()
    if not ticks.rows:
        return
    for row in (*review.changes, *review.unplanned):
        if (saved := ticks.rows.get(_fingerprint(ticks, row.key))) and saved == _fingerprint(
            ticks, contents_of(review, row)
        ):
            yield row


def save_ticks(store: Store, contents: dict[Change, str | None]) -> None:
    """None takes a row's tick away. The oldest ticks give way to new ones."""
    with store.locked():
        ticks = store.ticks()
        for row, text in contents.items():
            ticks.rows.pop(_fingerprint(ticks, row.key), None)
            if text is not None:
                ticks.rows[_fingerprint(ticks, row.key)] = _fingerprint(ticks, text)
        ticks.rows = dict(list(ticks.rows.items())[-_MOST:])
        store.write(store.per_workspace("seen"), ticks)
