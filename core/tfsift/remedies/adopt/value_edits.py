"""The value that the source must have to match the live one, and the smallest edits that give it that value."""

import json
from collections.abc import Callable, Hashable, Iterator
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.functions import call
from tfsift.configuration.value import InvalidError, Value, as_text, from_plain
from tfsift.providers.schemas import COMPUTED_ONLY, MAP, REQUIRED, SET, Shape
from tfsift.values.alignment import Replaced, runs_of
from tfsift.values.documents import read_document
from tfsift.values.equality import UNKNOWN, is_empty, member_key, same
from tfsift.values.members import pair_members
from tfsift.values.paths import Steps

DOCUMENT = -2
"""The step from a string into the JSON or YAML that it holds."""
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
    """A list in a goal, with what the schema says of it."""

    is_set = False
    are_blocks = False


class DocumentEdit(str):
    """A JSON text in a goal. Any text with the same content meets it."""

    __slots__ = ()

    @staticmethod
    def read(text: Any) -> Any:
        return content_of(text)


class YamlEdit(DocumentEdit):
    """The same for a text that `yamlencode()` makes."""

    __slots__ = ()

    @staticmethod
    def read(text: Any) -> Any:
        return yaml_content(text)


class Reordered(list[Any]):
    """The members that a list has already, in another order."""

    old_indexes: list[int]


def as_reordered(source: Any, goal: Any) -> Reordered | None:
    if not (isinstance(source, list) and isinstance(goal, Members)) or goal.is_set:
        return None
    pairs, removed, added = pair_members(source, goal, canonical)
    if removed or added:
        return None
    reordered = Reordered(goal)
    reordered.old_indexes = [old for old, _ in sorted(pairs, key=lambda pair: pair[1])]
    return reordered


def yaml_content(text: Any) -> Any:
    """The mapping or sequence that a string holds as YAML, or None."""
    try:
        content = call("yamldecode", [Value(text)]) if isinstance(text, str) else Value()
    except InvalidError:
        return None
    return content.plain if content.is_known and isinstance(content.data, dict | list) else None


def _is_from_yamlencode(text: Any) -> bool:
    """That function quotes every key and ends every line, so its text is easy to tell."""
    if not (isinstance(text, str) and text.startswith(('"', "- ")) and text.endswith("\n")):
        return False
    content = yaml_content(text)
    return content is not None and call("yamlencode", [from_plain(content)]).data == text


def content_of(text: Any) -> Any:
    """The JSON object or array that a string holds. None if it holds none, or one that a file cannot spell."""
    content = read_document(text, allow_repeated_keys=True)
    try:
        json.dumps(content, allow_nan=False, ensure_ascii=False, default=str).encode()
    except (ValueError, RecursionError):  # NaN, or half of a surrogate pair
        return None
    return content


def canonical(plain: Any) -> Hashable:
    """Equal for values that a provider reads alike: null is absent, and 1 is "1"."""
    return member_key(plain, is_padding=lambda field: field is None, scalar_key=as_text)


def goal_of(source: Any, planned: Any, live: Any, attribute: str, shape: Shape) -> Any:
    """`source` with just the changes that turn `planned` into `live`, so without what the provider pads them with."""
    if planned is UNKNOWN or same(planned, live):
        return source
    if isinstance(live, dict):
        source, planned = (side if isinstance(side, dict) else {} for side in (source, planned))
        goal, is_map = dict(source), MAP in shape.get(attribute, "")
        for key in live | planned:
            inner = f"{attribute}.{key}"
            is_padding = not is_map and is_empty(planned.get(key)) and is_empty(live.get(key))
            if not is_padding and COMPUTED_ONLY not in shape.get(inner, ""):
                goal[key] = goal_of(source.get(key), planned.get(key), live.get(key), inner, shape)
        return {key: value for key, value in goal.items() if value is not None}
    if isinstance(live, list):
        return _goal_of_list(source, planned, live, attribute, shape)
    kind = YamlEdit if _is_from_yamlencode(source) else DocumentEdit
    old, new = kind.read(source), kind.read(live)
    return kind(live) if old is not None and new is not None and not same(old, new) else live


def _goal_of_list(source: Any, planned: Any, live: list[Any], attribute: str, shape: Shape) -> Members:
    olds = planned if isinstance(planned, list) else []
    if not isinstance(source, list):
        source = [source] if source else []
    written = _in_planned_order(source, olds)
    goal = Members()
    goal.is_set = SET in shape.get(attribute, "")
    # Nested attributes that are not set are null in a plan; blocks never are.
    goal.are_blocks = planned is not None and all(isinstance(member, dict) for member in live)
    partners = {new: old for old, new in _pair_with_edits(olds, live, member_key)}
    has_sample = written and isinstance(written[0], dict) and isinstance(olds[0], dict)
    defaults = (
        {key: value for key, value in olds[0].items() if key not in written[0] and not value} if has_sample else {}
    )
    for index, member in enumerate(live):
        if (old := partners.get(index)) is not None and written:
            goal.append(goal_of(written[old], olds[old], member, attribute, shape))
        elif isinstance(member, dict):
            blank: dict[str, Any] = {key: [] for key, value in member.items() if isinstance(value, list)}
            # A list of objects, unlike blocks, must spell out every attribute.
            usual = {key: member.get(key) for key in written[0] if is_empty(written[0][key])} if has_sample else {}
            block = usual | goal_of({}, blank | defaults, member, attribute, shape)
            goal.append(block | dict.fromkeys(_required_blanks(member, attribute, shape), ""))
        else:
            goal.append(member)
    return goal


def _required_blanks(block: dict[str, Any], attribute: str, shape: Shape) -> list[str]:
    """The empty strings that a new block must set. The bundled tables do not say, but a name needs its value."""
    has_other_source = any(name.startswith("value_") and value for name, value in block.items())
    is_name_and_value = bool(block.keys() & {"key", "name"}) and not has_other_source
    return [
        name
        for name, value in block.items()
        if value == "" and (REQUIRED in shape.get(f"{attribute}.{name}", "") or (name == "value" and is_name_and_value))
    ]


def _in_planned_order(source: list[Any], planned: list[Any]) -> list[Any]:
    """The source's members in the plan's order; none if they do not pair off."""
    if len(source) == len(planned) and all(map(stored_as, source, planned)):
        return source
    by_key = {canonical(member): member for member in source}
    if all(canonical(member) in by_key for member in planned):
        return [by_key[canonical(member)] for member in planned]
    if len(source) * len(planned) > _MOST_PAIRED:
        return []
    # A block with few arguments fits many, so those with the most go first.
    source = sorted(source, key=lambda member: -len(member) if isinstance(member, dict) else 0)
    pairs, _, unpaired = pair_members(source, planned, fits=stored_as, stop_at_miss=True)
    return [] if unpaired else [source[index] for index, _ in pairs]


def stored_as(source: Any, planned: Any) -> bool:
    """Whether the provider takes the source's value as it is. It may fill in what is null, and respell a document."""

    def alike(text: str, stored: Any) -> bool:
        read = yaml_content if _is_from_yamlencode(text) else content_of
        return (content := read(text)) is not None and content == read(stored)

    return source is None or matches_stored(from_plain(_without_nulls(source)), planned, alike, is_exact=False)


def _without_nulls(plain: Any) -> Any:
    if isinstance(plain, dict):
        return {key: _without_nulls(value) for key, value in plain.items() if value is not None}
    return list(map(_without_nulls, plain)) if isinstance(plain, list) else plain


def _pair_with_edits(olds: list[Any], news: list[Any], key: Callable[[Any], Hashable]) -> list[tuple[int, int]]:
    """The indexes of members that are equal, or that are one member before and after an edit."""
    pairs, removed, added = pair_members(olds, news, key)
    has_blocks = bool(news) and isinstance(news[0], dict)
    if len(removed) == len(added) and (len(added) == 1 or not has_blocks):
        return [*pairs, *zip(removed, added, strict=True)]
    if len(removed) * len(added) > _MOST_PAIRED:
        return pairs
    for new in added:
        share, old = max(((_share_in_common(olds[old], news[new]), old) for old in removed), default=(0, 0))
        if share >= 0.5:
            pairs.append((old, new))
            removed.remove(old)
    return pairs


def _share_in_common(old: Any, new: Any) -> float:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return 0
    keys = [key for key in old | new if old.get(key) or new.get(key)]
    return sum(old.get(key) == new.get(key) for key in keys) / max(len(keys), 1)


def edits_between(given: Any, goal: Any, steps: Steps = (), is_typed: bool = False) -> Iterator[ValueEdit]:
    """The edits that turn `given` into `goal`. If `is_typed`, as in a document, 1 is not "1" and null is a value."""
    if isinstance(goal, DocumentEdit) and (content := goal.read(given)) is not None:
        yield from edits_between(content, goal.read(goal), (*steps, DOCUMENT), True)
    elif isinstance(given, dict) and isinstance(goal, dict):
        for key in given | goal:
            if key not in goal and (is_typed or given[key] is not None):
                yield ValueEdit((*steps, key), "remove")
            elif key not in given and is_typed:
                yield ValueEdit((*steps, key), "set", goal[key])
            else:
                yield from edits_between(given.get(key), goal.get(key), (*steps, key), is_typed)
    elif isinstance(given, list) and isinstance(goal, list):
        yield from _list_edits(given, goal, steps, is_typed)
    elif is_typed:
        if not same(given, goal):
            yield ValueEdit(steps, "set", goal)
    elif canonical(given) != canonical(goal) and not (given is None and goal in ([], {})):
        yield ValueEdit(steps, "remove") if goal is None else ValueEdit(steps, "set", typed_like(given, goal))


def _list_edits(given: list[Any], goal: list[Any], steps: Steps, is_typed: bool) -> Iterator[ValueEdit]:
    runs = [Replaced(0, len(given), 0, len(goal))]
    is_set = isinstance(goal, Members) and goal.is_set
    if not is_set:
        runs = runs_of(list(map(canonical, given)), list(map(canonical, goal)))
    for start, end, first, last in runs:
        olds, news = given[start:end], goal[first:last]
        if is_set or len(olds) != len(news):
            pairs = dict(_pair_with_edits(olds, news, canonical))
        else:
            pairs = {index: index for index in range(len(olds))}
        for index, member in enumerate(olds):
            at = (*steps, start + index)
            if index in pairs:
                yield from edits_between(member, news[pairs[index]], at, is_typed)
            else:
                yield ValueEdit(at, "remove")
        taken = set(pairs.values())
        for index, member in enumerate(news):
            if index not in taken:
                before = start + min((old for old, new in pairs.items() if new > index), default=len(olds))
                yield ValueEdit((*steps, END if is_set or before == len(given) else before), "insert", member)


def typed_like(old: Any, new: Any) -> Any:
    """Providers hold some numbers and booleans as text. The source keeps its own way to write them."""
    if isinstance(new, str) and isinstance(old, bool):
        return {"true": True, "false": False}.get(new, new)
    if isinstance(new, str) and isinstance(old, int | Decimal) and new.isascii() and new.isdecimal():
        return int(new) if len(new) < 19 and str(int(new)) == new else new
    return new


def applied(plain: Any, edit: ValueEdit) -> Any:
    """The value after the edit. Raises LookupError if the steps do not fit the value."""
    if not edit.steps:
        return edit.value
    step = edit.steps[0]
    if isinstance(step, str) and isinstance(plain, dict | None):
        if edit.is_here:
            return {key: value for key, value in (plain or {}).items() if key != step}
        return (plain or {}) | {step: applied((plain or {}).get(step), edit.inner)}
    if not (isinstance(step, int) and isinstance(plain, list | None)) or step == DOCUMENT:
        raise LookupError
    members = list(plain or ())
    if not edit.is_here:
        members[step] = applied(members[step], edit.inner)
    elif edit.action == "insert":
        members.insert(len(members) if step == END else step, edit.value)
    else:
        del members[step]
    return members
