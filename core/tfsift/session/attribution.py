"""Turns rows that someone else changed into an entry of the team's catalog: their owner, or their controller."""

import glob
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.rules.drift import AREAS
from tfsift.configuration.settings import FILE_NAME, as_table
from tfsift.errors import RefusedError
from tfsift.patterns import lazy
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.catalog import Controller, Owner, Sign
from tfsift.roots.reviews import Reviews

_FOREIGN_KEYS = (Cause.FOREIGN_ENTRY, Cause.REMOVED_ENTRY)
_DRIFTS = (Cause.DRIFT, Cause.GUARDED_DRIFT)
_NAMING = ("name", "identifier", "id")
_PREFIX = lazy(r"[^:/]+[:/]")


def can_attribute(row: Change) -> bool:
    """Whether a row is a foreign key or a drifted value. A guarded one is refused later, with the reason."""
    is_planned = row.difference is not None and row.action != "drift" and row.verdict is not Verdict.REAL
    return is_planned and row.first_cause in (*_FOREIGN_KEYS, *_DRIFTS)


class Attribution:
    """What to record for some rows. Raises RefusedError where an entry would not apply to them."""

    def __init__(self, reviews: Reviews, rows: Sequence[Change]) -> None:
        self._reviews = reviews
        self._rows = list(filter(can_attribute, rows))
        if not self._rows:
            raise RefusedError(
                "Only keys that others add, and values that drift, have an owner or a controller.",
                "Choose such a change.",
            )
        if guarded := next((row for row in self._rows if row.guard), None):
            raise RefusedError(
                reviews.scrub(f"{guarded.path} concerns {AREAS[guarded.guard or '']}, so no entry can make it noise."),
                "Accept the change, or ignore it.",
            )
        self._keys = sorted({key for row in self._rows if row.first_cause in _FOREIGN_KEYS for key in _keys_of(row)})
        text = self.preview("name")
        if reviews.scrub(text) != text:
            raise RefusedError(f"A key or a name holds a secret, which would end up in {FILE_NAME}.", "Rename it.")

    @property
    def question(self) -> str:
        return "Who writes these keys?" if self._keys else "What changes this value?"

    def entries(self, name: str) -> list[Owner | Controller]:
        name = self._reviews.scrub(" ".join(name.split()))
        if not name:
            raise RefusedError("The entry needs a name.", "Give one, such as: the backup service.")
        owners = [Owner(name, _patterns(self._keys))] if self._keys else []
        return [*owners, *self._controllers(name)]

    def preview(self, name: str) -> str:
        return "\n".join(map(as_table, self.entries(name)))

    def _controllers(self, name: str) -> Iterator[Controller]:
        """Each holds only for the objects that drifted."""
        objects: dict[tuple[str, str, str | None, str], set[str]] = defaultdict(set)
        for row in self._rows:
            if row.first_cause in _DRIFTS:
                assert row.resource and row.difference
                attribute, value = self._name_of(row)
                objects[row.resource.type, row.difference.attribute, row.difference.key, attribute].add(value)
        for (kind, path, key, attribute), values in objects.items():
            sign = Sign(when={attribute: tuple(sorted(map(glob.escape, values)))})
            keys = () if key is None else (glob.escape(key),)
            yield Controller(types=(kind,), paths=(path,), keys=keys, owner=name, sign=(sign,))

    def _name_of(self, row: Change) -> tuple[str, str]:
        """An attribute that names the object and that the plan leaves as it is, with its value."""
        assert row.resource
        live, planned = live_values(row.resource) or {}, planned_values(row.resource) or {}
        for attribute in _NAMING:
            value = live.get(attribute)
            if isinstance(value, str) and value and value == planned.get(attribute):
                return attribute, value
        raise RefusedError(
            self._reviews.scrub(f"{row.address} has no name or ID that stays the same."),
            f"Write the [[controller]] in {FILE_NAME} by hand.",
        )


def _keys_of(row: Change) -> tuple[str, ...]:
    key = row.difference.key if row.difference else None
    return row.keys or (() if key is None else (key,))


def _patterns(keys: list[str]) -> tuple[str, ...]:
    """Several keys that share a prefix such as `acme:` become one pattern."""
    prefix = _PREFIX.match(keys[0])
    if prefix and len(keys) > 1 and all(key.startswith(prefix[0]) for key in keys):
        return (f"{glob.escape(prefix[0])}*",)
    return tuple(map(glob.escape, keys))
