"""Whether two values mean the same. When in doubt they do not."""

from collections import Counter
from typing import Any

from tfsift.secrets.credentials import is_secret_name
from tfsift.values.documents import read_pair
from tfsift.values.equality import is_empty, member_key, same
from tfsift.values.spellings import SpellingContext, respelling

PADDING = "null against empty"
_LARGEST_SEARCH = 200
_DOCUMENTS = {"policy": "the policy's formatting and order"}


def difference_in_spelling(
    live: Any, config: Any, place: SpellingContext, unordered: bool = False, padded: bool = True
) -> str | None:
    """What two values differ in, if that is all; an empty string if they are equal; otherwise None.

    `padded` says that null and empty are one, as they are in a provider's arguments but not in a free-form value.
    """
    if isinstance(live, str) and isinstance(config, str):
        return "" if live == config else _texts(live, config, place)
    if same(live, config):
        return ""
    if is_empty(live) and is_empty(config):
        is_padding = padded and not place.is_map_value and (live is None or config is None)
        return PADDING if is_padding and place.allows("empty") else None
    if isinstance(live, dict) and isinstance(config, dict) and (padded or live.keys() == config.keys()):
        # Fields are all present in a block, so a missing name shows that this is a map.
        is_map = not padded or live.keys() != config.keys() or place.name.endswith(("tags", "labels", "annotations"))
        return _all(
            difference_in_spelling(live.get(n), config.get(n), place.field(n, is_map), padded=padded)
            for n in live | config
        )
    if isinstance(live, list) and isinstance(config, list) and len(live) == len(config):
        if unordered or (place.inner and "unordered" in place.kinds):
            return _members(live, config, place)
        return _all(difference_in_spelling(a, b, place, padded=padded) for a, b in zip(live, config, strict=True))
    return None


def _all(differences: Any) -> str | None:
    found = ""
    for difference in differences:
        if difference is None:
            return None
        found = difference if difference and found in ("", PADDING) else found
    return found


def _texts(live: str, config: str, place: SpellingContext) -> str | None:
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


def _members(live: list[Any], config: list[Any], place: SpellingContext) -> str | None:
    if (in_place := _all(difference_in_spelling(a, b, place) for a, b in zip(live, config, strict=True))) is not None:
        return in_place
    spare = Counter(map(member_key, live))
    candidates = {member_key(member): member for member in live}
    found = "the order of a set"
    for member in config:
        order = [key] if spare[key := member_key(member)] else list(+spare)[:_LARGEST_SEARCH]
        tried = ((key, difference_in_spelling(candidates[key], member, place)) for key in order)
        key, difference = next((pair for pair in tried if pair[1] is not None), (None, None))
        if difference is None:
            return None
        spare[key] -= 1
        found = difference if difference not in ("", PADDING) else found
    return found
