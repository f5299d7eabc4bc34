"""Whether two values mean the same. When in doubt they do not."""

from collections.abc import Iterable
from typing import Any

from tfsift.secrets.credentials import is_secret_name
from tfsift.values.documents import read_pair
from tfsift.values.equality import is_empty, member_key, same
from tfsift.values.members import pair_members
from tfsift.values.spellings import SpellingContext, respelling

PADDING = "null against empty"
_MOST_TRIES = 200
_DOCUMENTS = {"policy": "the policy's formatting and order"}


def difference_in_spelling(
    live: Any, config: Any, place: SpellingContext, unordered: bool = False, padded: bool = True
) -> str | None:
    """What two values differ in, if that is all; an empty string if they are equal; otherwise None.

    `padded` says that null and empty are one, as they are in a provider's arguments but not in a free-form value.
    """
    if isinstance(live, str) and isinstance(config, str):
        return "" if live == config else _in_strings(live, config, place)
    if same(live, config):
        return ""
    if is_empty(live) and is_empty(config):
        is_padding = padded and not place.is_map_value and (live is None or config is None)
        return PADDING if is_padding and place.allows("empty") else None
    if isinstance(live, dict) and isinstance(config, dict) and (padded or live.keys() == config.keys()):
        # Fields are all present in a block, so a missing name shows that this is a map.
        is_map = not padded or live.keys() != config.keys() or place.name.endswith(("tags", "labels", "annotations"))
        return _combined(
            difference_in_spelling(live.get(name), config.get(name), place.field(name, is_map), padded=padded)
            for name in live | config
        )
    if isinstance(live, list) and isinstance(config, list) and len(live) == len(config):
        if unordered or (place.inner and "unordered" in place.kinds):
            return _in_sets(live, config, place)
        return _combined(
            difference_in_spelling(old, new, place, padded=padded) for old, new in zip(live, config, strict=True)
        )
    return None


def _combined(differences: Iterable[str | None]) -> str | None:
    """None if any part really differs. Otherwise the first difference, preferring any other to padding."""
    found = ""
    for difference in differences:
        if difference is None:
            return None
        if difference and found in ("", PADDING):
            found = difference
    return found


def _in_strings(live: str, config: str, place: SpellingContext) -> str | None:
    if is_secret_name(place.name) or "verbatim" in place.kinds:
        return None
    if "as-given" in place.kinds and not place.is_generous:
        return None
    if not place.is_prose and (pair := read_pair(live, config)):
        old, new = pair
        alike = old.kind == new.kind and same(old.content, new.content) and old.comments == new.comments
        is_allowed = place.allows(old.kind.lower())
        return _DOCUMENTS.get(old.kind, f"{old.kind} formatting") if alike and is_allowed else None
    return respelling(live, config, place)


def _in_sets(live: list[Any], config: list[Any], place: SpellingContext) -> str | None:
    def compare(live_member: Any, configured: Any) -> str | None:
        return difference_in_spelling(live_member, configured, place)

    if (in_order := _combined(map(compare, live, config))) is not None:
        return in_order
    pairing = pair_members(
        live,
        config,
        member_key,
        lambda old, new: compare(old, new) is not None,
        most_tries=_MOST_TRIES,
        stop_at_miss=True,
    )
    if pairing.added:
        return None
    found = "the order of a set"
    for live_index, config_index in pairing.pairs:
        difference = compare(live[live_index], config[config_index])
        if difference is None:
            return None
        if difference not in ("", PADDING):
            found = difference
    return found
