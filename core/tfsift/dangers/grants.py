"""Roles, policies and memberships that a resource gives to someone."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from tfsift.dangers.danger import Danger, Exposure, Harm, short_form, title_form
from tfsift.dangers.fields import at, is_everyone, last_part, principal_text, scalars, texts_at, top_of
from tfsift.providers.catalog import matches
from tfsift.providers.risks import Grant, for_type, risks
from tfsift.values.equality import UNKNOWN


class _Given(NamedTuple):
    who: str
    what: str
    place: str
    attributes: tuple[str, ...]


@cache
def grants_of(kind: str) -> list[Grant]:
    return for_type(risks().grant, kind)


def new_grants(
    kind: str, old: dict[str, Any], new: dict[str, Any], is_new_workload: Callable[[str], bool]
) -> Iterator[Exposure]:
    """A new service needs its roles, so only a severe grant to one is a danger."""
    for grant in grants_of(kind):
        before = {given[:3] for given in _given(grant, old)}
        levels: dict[tuple[str, str], int] = {}
        for who, what, place in before:
            levels[who, place] = max(levels.get((who, place), -1), _level(what))
        for given in _given(grant, new):
            if given[:3] in before or 0 <= _level(given.what) <= levels.get((given.who, given.place), -1):
                continue
            danger = grant_danger(given.who, given.what, grant.is_group)
            if danger.is_severe or not is_new_workload(given.who):
                yield Exposure(danger, given.attributes)


def longer_lists(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Exposure]:
    """The members that an existing object's lists of access gain."""
    changed = {name: value for name, value in new.items() if old and value != old.get(name)}
    before = set(scalars({name: old.get(name) for name in changed}))
    for path, member in scalars(changed):
        if member and isinstance(member, str) and (path, member) not in before and matches(risks().access_lists, path):
            yield Exposure(grant_danger(member, path, is_group=True), top_of(path))


def _given(grant: Grant, values: dict[str, Any]) -> Iterator[_Given]:
    who_paths = [path for path in grant.who if at(values, path)]
    if grant.is_general and not grant.is_group:  # `role` is who in one type and what in another
        who_paths = who_paths[:1]
    what_paths = [path for path in grant.what if path not in who_paths]
    attributes = top_of(*who_paths, *what_paths, *grant.on)
    whats = texts_at(values, *what_paths)
    if grant.is_group:
        whats = whats[:1]
    if grant.needs_what:
        whats = [what for what in whats if what != UNKNOWN.value]
    elif not whats and not any(values.get(path) == [] for path in what_paths):
        whats = ["access"]
    for who in texts_at(values, *who_paths):
        if who == UNKNOWN.value and grant.is_group:  # the provider lists the members later
            continue
        for what in whats:
            for place in ("", *texts_at(values, *grant.on)):
                yield _Given(who, what, place, attributes)


def _level(what: str) -> int:
    """The place of a role among those that each include the one before; -1 if it has none."""
    return next((index for index, names in enumerate(risks().levels) if what.lower() in names), -1)


def grant_danger(who: str, what: str, is_group: bool = False) -> Danger:
    is_severe = is_everyone(who) or matches(risks().administrators, last_part(what).lower())
    whom, role = last_part(who), last_part(what)
    if is_group:
        text, shorts = f"adds {principal_text(who)} to {what}", (f"adds {whom} to {role}", f"adds a member to {role}")
        titles = f"{whom} in {role}", f"A new member in {role}"
    else:
        text, shorts = f"gives {what} to {principal_text(who)}", (f"gives {role} to {whom}", f"gives {role}")
        titles = f"{role} on {whom}", f"{role} given"
    name = f"grant {what} {who}"
    return Danger(Harm.ACCESS_WIDENED, name, text, short_form(*shorts), title_form(*titles), is_severe)
