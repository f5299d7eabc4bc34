"""Single values that switch a protection off, make an object public, or give a privilege."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tfsift.dangers.danger import Danger, Exposure, Harm, short_form, title_form
from tfsift.dangers.fields import as_json, as_text, scalars, top_of
from tfsift.providers.catalog import matches
from tfsift.providers.risks import Protection, risks
from tfsift.values.equality import UNKNOWN, same


@lru_cache(maxsize=1 << 14)
def protection_at(kind: str, path: str) -> Protection | None:
    """A manifest spells its fields in camel case."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path).lower()
    endings = (words, words.rpartition(".")[2])
    entries = (entry for entry in risks().protection if matches(entry.types, kind))
    return next((entry for entry in entries if any(matches(entry.paths, ending) for ending in endings)), None)


def flipped_switches(kind: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Exposure]:
    before, after = _switches(kind, old), _switches(kind, new)
    for path in after | before:
        entry, was, now = protection_at(kind, path), before.get(path, []), after.get(path, [None])
        assert entry
        if path not in after and any(leaf is UNKNOWN for _, leaf in scalars(new.get(top_of(path)[0]))):
            continue
        for value in now:
            # Of several blocks, one may have had this value all along.
            if now.count(value) > was.count(value) and _is_switched_off(entry, was, value, is_new=not old):
                yield Exposure(_danger(entry, path, value), top_of(path))


def _switches(kind: str, values: dict[str, Any]) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for path, value in scalars(values):
        if protection_at(kind, path):
            found[path].append(value)
    return dict(found)


def _is_switched_off(entry: Protection, was: list[Any], value: Any, is_new: bool) -> bool:
    if value is UNKNOWN:
        return False
    if entry.on is None:
        return any(was) and not value
    was_on = any(same(entry.on, former) for former in was) or (entry.on is False and not is_new)
    if value is None:
        return entry.on is True and was_on
    is_off = isinstance(value, type(entry.on)) and value not in (entry.on, "")
    return is_off and (was_on or (entry.at_creation and is_new))


def _danger(entry: Protection, path: str, value: Any) -> Danger:
    name, setting = f"set {path} {as_text(value)}", f"{path} = {as_json(value)}"
    word = ".".join(path.split(".")[-2:]) if path.endswith((".enabled", ".status")) else path.rpartition(".")[2]
    brief = f"{word} = {as_json(value)}"
    if value is True:
        short, title = short_form(f"turns on {word}", brief), title_form(f"{word} turned on", brief)
    elif not value:
        short, title = short_form(f"turns off {word}", brief), title_form(f"{word} turned off", brief)
    else:
        short, title = short_form(f"sets {brief}", brief), title_form(brief)
    if entry.prevents == "loss":
        return Danger(Harm.PROTECTION_OFF, name, f"switches protection off: {setting}", short, title)
    text = f"makes it public: {setting}" if entry.prevents == "exposure" else f"gives a privilege: {setting}"
    return Danger(Harm.ACCESS_WIDENED, name, text, short, title, entry.is_severe)
