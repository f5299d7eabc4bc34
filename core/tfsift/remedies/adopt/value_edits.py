"""What the source must give for a row to end, and the smallest changes that lead there."""

from collections.abc import Hashable, Iterator
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import msgspec

from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.partial import as_text, lifted
from tfsift.plan.format import decode_value
from tfsift.providers.schemas import COMPUTED_ONLY, MAP, SET, Shape
from tfsift.values.alignment import Replaced, runs_of
from tfsift.values.equality import UNKNOWN, is_empty, member_key, same
from tfsift.values.paths import Steps

DOCUMENT = -2
"""The step from a string into the JSON that it holds."""
END = -1
"""The index at which an insertion appends."""
_MOST_PAIRED = 10_000


class ValueEdit(NamedTuple):
    steps: Steps
    action: Literal["set", "insert", "remove"] = "set"
    """An insertion goes before the element that the last step names."""
    value: Any = None

    def under(self, *steps: str | int) -> "ValueEdit":
        return self._replace(steps=(*steps, *self.steps))

    @property
    def inner(self) -> "ValueEdit":
        return self._replace(steps=self.steps[1:])

    @property
    def is_here(self) -> bool:
        """Whether it is the collection itself that gains or loses a member."""
        return len(self.steps) == 1 and self.action != "set"


class Members(list[Any]):
    """A list of a goal."""

    is_set = False
    are_blocks = False


class DocumentEdit(str):
    """JSON text of a goal, which any spelling of the same content meets."""

    __slots__ = ()


def content_of(text: Any) -> Any:
    """The object or array that a string holds; None if it is no such JSON."""
    if not (isinstance(text, str) and text.lstrip()[:1] in ("{", "[")):
        return None
    try:
        return decode_value(str(text))
    except (msgspec.DecodeError, RecursionError):
        return None


def canonical(plain: Any) -> Hashable:
    """Equal for values that a provider reads alike."""
    if isinstance(plain, dict):
        return frozenset((key, canonical(inner)) for key, inner in plain.items() if inner is not None)
    return tuple(map(canonical, plain)) if isinstance(plain, list) else as_text(plain)


def goal_of(source: Any, planned: Any, live: Any, attribute: str, shape: Shape) -> Any:
    """`source` with just the changes that turn `planned` into `live`, so without what the provider pads them with."""
    if planned is UNKNOWN or same(planned, live):
        return source
    if isinstance(live, dict):
        source, planned = (side if isinstance(side, dict) else {} for side in (source, planned))
        goal, is_map = dict(source), MAP in shape.get(attribute, "")
        for key in planned | live:
            inner = f"{attribute}.{key}"
            is_padding = not is_map and is_empty(planned.get(key)) and is_empty(live.get(key))
            if not is_padding and COMPUTED_ONLY not in shape.get(inner, ""):
                goal[key] = goal_of(source.get(key), planned.get(key), live.get(key), inner, shape)
        return {key: one for key, one in goal.items() if one is not None}
    if isinstance(live, list):
        return _members(source, planned, live, attribute, shape)
    old, new = content_of(source), content_of(live)
    return DocumentEdit(live) if old is not None and new is not None and not same(old, new) else live


def _members(source: Any, planned: Any, live: list[Any], attribute: str, shape: Shape) -> Members:
    olds = planned if isinstance(planned, list) else []
    written = _as_planned(source if isinstance(source, list) else [source] * bool(source), olds)
    goal = Members()
    goal.is_set = SET in shape.get(attribute, "")
    # Nested attributes that are not set are null in a plan; blocks never are.
    goal.are_blocks = planned is not None and all(isinstance(one, dict) for one in live)
    partners = {new: old for old, new in _partners(olds, live, member_key)}
    has_sample = written and isinstance(written[0], dict) and isinstance(olds[0], dict)
    defaults = {key: one for key, one in olds[0].items() if key not in written[0] and not one} if has_sample else {}
    for index, member in enumerate(live):
        if (old := partners.get(index)) is not None and written:
            goal.append(goal_of(written[old], olds[old], member, attribute, shape))
        elif isinstance(member, dict):
            blank: dict[str, Any] = {key: [] for key, one in member.items() if isinstance(one, list)}
            # A list of objects, unlike blocks, must spell out every attribute.
            usual = {key: member.get(key) for key in written[0] if is_empty(written[0][key])} if has_sample else {}
            goal.append(usual | goal_of({}, blank | defaults, member, attribute, shape))
        else:
            goal.append(member)
    return goal


def _as_planned(source: list[Any], planned: list[Any]) -> list[Any]:
    """The source's members in the plan's order; none if they do not pair off."""
    if len(source) == len(planned) and all(map(stored_as, source, planned)):
        return source
    by_key = {canonical(one): one for one in source}
    if all(canonical(one) in by_key for one in planned):
        return [by_key[canonical(one)] for one in planned]
    if len(source) * len(planned) > _MOST_PAIRED:
        return []
    free = sorted(source, key=lambda one: -len(one) if isinstance(one, dict) else 0)  # the most telling first
    found = []
    for member in planned:
        if (at := next((at for at, one in enumerate(free) if stored_as(one, member)), None)) is None:
            return []
        found.append(free.pop(at))
    return found


def stored_as(source: Any, planned: Any) -> bool:
    """Whether the provider takes the source's value as it is. It may fill in what is null, and respell JSON."""

    def alike(text: str, stored: Any) -> bool:
        return (content := content_of(text)) is not None and content == content_of(stored)

    return source is None or matches_stored(lifted(_without_nulls(source)), planned, alike, is_exact=False)


def _without_nulls(plain: Any) -> Any:
    if isinstance(plain, dict):
        return {key: _without_nulls(one) for key, one in plain.items() if one is not None}
    return list(map(_without_nulls, plain)) if isinstance(plain, list) else plain


def _partners(olds: list[Any], news: list[Any], identity: Any) -> list[tuple[int, int]]:
    """The indexes of members that are the same, or that are one member before and after a change."""
    waiting: dict[Hashable, list[int]] = {}
    for index, one in enumerate(olds):
        waiting.setdefault(identity(one), []).append(index)
    pairs = [(found.pop(0), index) for index, one in enumerate(news) if (found := waiting.get(identity(one)))]
    gone = sorted(index for indexes in waiting.values() for index in indexes)
    came = sorted(set(range(len(news))) - {new for _, new in pairs})
    if len(gone) == len(came) == 1 or (len(gone) == len(came) and not isinstance(news and news[0], dict)):
        return [*pairs, *zip(gone, came, strict=True)]
    for new in came if len(gone) * len(came) <= _MOST_PAIRED else ():
        likeness, old = max(((_likeness(olds[old], news[new]), old) for old in gone), default=(0, 0))
        if likeness >= 0.5:
            pairs.append((old, new))
            gone.remove(old)
    return pairs


def _likeness(old: Any, new: Any) -> float:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return 0
    keys = [key for key in old | new if old.get(key) or new.get(key)]
    return sum(old.get(key) == new.get(key) for key in keys) / max(len(keys), 1)


def wants(given: Any, goal: Any, steps: Steps = (), is_typed: bool = False) -> Iterator[ValueEdit]:
    """Nothing if `given` meets the goal. In a document, which `is_typed`, 1 is not "1" and null is a value."""
    if isinstance(goal, DocumentEdit) and (content := content_of(given)) is not None:
        yield from wants(content, content_of(goal), (*steps, DOCUMENT), True)
    elif isinstance(given, dict) and isinstance(goal, dict):
        for key in given | goal:
            if key not in goal and (is_typed or given[key] is not None):
                yield ValueEdit((*steps, key), "remove")
            elif key not in given and is_typed:
                yield ValueEdit((*steps, key), "set", goal[key])
            else:
                yield from wants(given.get(key), goal.get(key), (*steps, key), is_typed)
    elif isinstance(given, list) and isinstance(goal, list):
        yield from _in_list(given, goal, steps, is_typed)
    elif is_typed:
        yield from [] if same(given, goal) else [ValueEdit(steps, "set", goal)]
    elif canonical(given) != canonical(goal) and not (given is None and goal in ([], {})):
        yield ValueEdit(steps, "remove") if goal is None else ValueEdit(steps, "set", typed_like(given, goal))


def _in_list(given: list[Any], goal: list[Any], steps: Steps, is_typed: bool) -> Iterator[ValueEdit]:
    runs = [Replaced(0, len(given), 0, len(goal))]
    is_set = isinstance(goal, Members) and goal.is_set
    if not is_set:
        runs = runs_of(list(map(canonical, given)), list(map(canonical, goal)))
    for start, end, first, last in runs:
        olds, news = given[start:end], goal[first:last]
        if is_set or len(olds) != len(news):
            pairs = dict(_partners(olds, news, canonical))
        else:
            pairs = {index: index for index in range(len(olds))}
        for index, one in enumerate(olds):
            at = (*steps, start + index)
            yield from wants(one, news[pairs[index]], at, is_typed) if index in pairs else [ValueEdit(at, "remove")]
        taken = set(pairs.values())
        for index, one in enumerate(news):
            if index not in taken:
                before = start + min((old for old, new in pairs.items() if new > index), default=len(olds))
                yield ValueEdit((*steps, END if is_set or before == len(given) else before), "insert", one)


def typed_like(old: Any, new: Any) -> Any:
    """Providers hold some numbers and booleans as text. The source keeps its own way to write them."""
    if isinstance(new, str) and isinstance(old, bool):
        return {"true": True, "false": False}.get(new, new)
    if isinstance(new, str) and isinstance(old, int | Decimal) and new.isascii() and new.isdecimal():
        return int(new) if len(new) < 19 and str(int(new)) == new else new
    return new


def applied(plain: Any, want: ValueEdit) -> Any:
    """Raises LookupError if the steps do not fit the value."""
    if not want.steps:
        return want.value
    step = want.steps[0]
    if isinstance(step, str) and isinstance(plain, dict | None):
        if want.is_here:
            return {key: one for key, one in (plain or {}).items() if key != step}
        return (plain or {}) | {step: applied((plain or {}).get(step), want.inner)}
    if not (isinstance(step, int) and isinstance(plain, list | None)) or step == DOCUMENT:
        raise LookupError
    members = list(plain or ())
    if not want.is_here:
        members[step] = applied(members[step], want.inner)
    elif want.action == "insert":
        members.insert(len(members) if step == END else step, want.value)
    else:
        del members[step]
    return members
