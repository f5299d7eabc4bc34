"""Splits a drift into its keys, values and members, and tells what a request does to each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from tfsift.changed_by.requests import FieldPath, LoggedWrite, WriteMode, entries_in, is_plain, squashed, text_of
from tfsift.providers.audit_logs import audit_logs
from tfsift.providers.catalog import catalog_for, provider_of
from tfsift.values.equality import is_blank, is_empty, leaves, same
from tfsift.values.members import members_apart
from tfsift.values.paths import Key, Steps, dotted, value_at

_CONTAINER = re.compile(r"body|resource|update|.*(config|configuration|attributes|input|request|throughput)")
_ORDINARY = re.compile(r"[\w -]{0,15}|[A-Za-z_ -]*")


class DriftQuestion(NamedTuple):
    """One row, for which the writer is sought."""

    address: str
    type: str
    values: dict[str, Any]
    """The live object or, if it is gone, the one in the state."""
    steps: Steps = ()
    old: Any = None
    """What the state has or, with no drift on record, the configuration."""
    live: Any = None
    stored: dict[str, Any] | None = None
    """The object in the state, if this plan saw it drift."""
    key_field: str | None = None
    """For a set of blocks that stands for a map, the field that holds the key."""
    is_gone: bool = False


class RequestEffect(Enum):
    """What a request does to one changed part."""

    WRITES = auto()
    """It asks for the live value."""
    CARRIES = auto()
    """It sends the live value in a whole set, which it may only have read and sent back."""
    DIFFERS = auto()
    """It leaves something else than the live value."""


class ChangedPart(Protocol):
    def effects(self, writes: Sequence[LoggedWrite]) -> list[RequestEffect | None]:
        """One for each write: None where the request says nothing of this part."""

    def is_only_change(self, write: LoggedWrite) -> bool:
        """Whether the set that a request carries differs from the state in this part alone."""


def parts_of(question: DriftQuestion) -> list[ChangedPart]:
    return list(_parts(question, question.steps, question.old, question.live)) if question.steps else []


def _parts(question: DriftQuestion, steps: Steps, old: Any, live: Any) -> Iterator[ChangedPart]:
    if isinstance(steps[-1], Key):
        yield _MapKey(_names(steps)[-1], str(steps[-1]), live, _stored_map(question, steps[:-1]))
    elif field := question.key_field:
        before, after = ({block.get(field): block.get("value") for block in side or ()} for side in (old, live))
        for key in before | after:
            if before.get(key) != after.get(key):
                yield _MapKey(_names(steps)[-1], str(key), after.get(key), None)
    elif isinstance(old, dict) or isinstance(live, dict):
        for name in sorted({name for side in (old, live) if isinstance(side, dict) for name in side}):
            inner = value_at(old, (name,)), value_at(live, (name,))
            if not same(*inner) and any(inner):
                yield from _parts(question, (*steps, name), *inner)
    elif isinstance(old, list) or isinstance(live, list):
        before_members, members = _atoms_of(old), _atoms_of(live)
        removed, added = members_apart(before_members, members, lambda atom: frozenset(atom.items()))
        is_alone = len(added) + len(removed) == 1 and question.stored is not None
        yield from (_Member(_names(steps)[-1], atom, True, is_alone) for atom in added)
        yield from (_Member(_names(steps)[-1], atom, False, is_alone) for atom in removed)
    else:
        yield _PlainValue(question, steps, live)


def _stored_map(question: DriftQuestion, steps: Steps) -> dict[str, Any] | None:
    """The state's map as a request would have it, with the provider's defaults."""
    if question.stored is None:
        return None
    merged = (name for name, sources in catalog_for(provider_of(question.type)).derived.items() if steps[-1] in sources)
    maps = [value_at(question.stored, (*steps[:-1], name)) for name in (steps[-1], *merged)]
    return {key: value for found in maps if isinstance(found, dict) for key, value in found.items()}


def _names(steps: Steps) -> list[str]:
    return dotted(steps).split(".")


def _are_alike(name: str, field: str) -> bool:
    """Whether an attribute and a field, both squashed, may be one thing: `allow` and `alloweds`."""
    name, field = name.removesuffix("s"), field.removesuffix("s")
    return min(len(name), len(field)) > 2 and (name in field or field in name)


def _is_distinctive(text: str) -> bool:
    """Whether a value is unlikely to stand in a request for any other reason."""
    return len(text) > 8 and not _ORDINARY.fullmatch(text)


class _MapKey:
    def __init__(self, attribute: str, key: str, live: Any, stored: dict[str, Any] | None) -> None:
        self._key, self._live, self._stored = key, None if live is None else text_of(live), stored
        word = attribute.removesuffix("_all").rpartition("_")[2]
        self._word = squashed(word).removesuffix("s")

    def _entries(self, write: LoggedWrite) -> dict[str, str | None] | None:
        """The request's map of this name. That of an object inside the resource lies deeper, and is left out."""
        found = [(path, node) for path, node in write.nodes if 0 < len(path) <= 3 and self._is_the_map(path)]
        maps = [node for path, node in found if not is_plain(node) and len(path) == min(len(at) for at, _ in found)]
        if not maps:
            return {} if write.mode is WriteMode.REPLACES and write.call.startswith("delete") else None
        return dict(entries_in(maps[0]))

    def _is_the_map(self, path: FieldPath) -> bool:
        is_inner = any(name.endswith(("template", "disks", "properties", "specificationset")) for name in path)
        return not is_inner and bool(re.fullmatch(rf"\w*{self._word}(s|set|s?list|keys|ging|stoadd)?", path[-1]))

    def effects(self, writes: Sequence[LoggedWrite]) -> list[RequestEffect | None]:
        return [self._effect(write) for write in writes]

    def _effect(self, write: LoggedWrite) -> RequestEffect | None:
        if self._word == "metadata" and self._key in write.changed_keys:
            is_as_live = write.changed_keys[self._key] == (self._live is not None)
            return RequestEffect.WRITES if is_as_live else RequestEffect.DIFFERS
        entries = self._entries(write)
        if entries is None or (write.mode is not WriteMode.REPLACES and self._key not in entries):
            return None
        leaves_key = self._key in entries and write.mode is not WriteMode.REMOVES
        if ((entries[self._key] or "") if leaves_key else None) != self._live:
            return RequestEffect.DIFFERS
        return RequestEffect.CARRIES if write.mode is WriteMode.REPLACES else RequestEffect.WRITES

    def is_only_change(self, write: LoggedWrite) -> bool:
        if self._stored is None:
            return False
        sent, stored = self._entries(write) or {}, {key: text_of(value) for key, value in self._stored.items()}
        return [key for key in {**sent, **stored} if sent.get(key) != stored.get(key)] == [self._key]


class _PlainValue:
    def __init__(self, question: DriftQuestion, steps: Steps, live: Any) -> None:
        *parents, self._name = _names(steps)
        self._type, self._parents, self._live = squashed(question.type), list(map(squashed, parents)), text_of(live)
        self._fields = {squashed(self._name), *audit_logs().field_names.get(self._name, ())}
        lists = (value_at(question.values, steps[:at]) for at, step in enumerate(steps) if isinstance(step, int))
        # A field of that name may then be another block's.
        self._is_among_blocks = any(len(blocks or ()) > 1 for blocks in lists)

    def _is_its_field(self, path: FieldPath, call: str) -> bool:
        if not path or path[-1] not in self._fields:
            return False
        for outer in path[:-1]:
            is_known = any(_are_alike(parent, outer) for parent in self._parents) or self._type.endswith(outer)
            if not (is_known or _CONTAINER.fullmatch(outer)):
                return False
        if self._parents and "_" not in self._name:  # many blocks have an `enabled` or a `status`
            return any(_are_alike(self._parents[-1], outer) for outer in (*path[:-1], call))
        return True

    def _may_be_its_field(self, path: FieldPath) -> bool:
        """As `policyDocument` may be for `assume_role_policy`."""
        words = [word for word in self._name.split("_") if len(word) > 2 and word not in ("arn", "name")]
        return bool(path) and any(word in path[-1] for word in words)

    def _is_live_value(self, path: FieldPath, node: Any) -> bool:
        """A policy may be logged as an object."""
        is_document = isinstance(node, dict) and bool(path) and "policy" in path[-1]
        return (is_plain(node) or is_document) and text_of(node) == self._live

    def effects(self, writes: Sequence[LoggedWrite]) -> list[RequestEffect | None]:
        places = set()
        if _is_distinctive(self._live):  # the value shows which field stands for the attribute
            for write in writes:
                paths = (path for path, node in write.nodes if self._is_live_value(path, node))
                places |= {(write.call, path) for path in paths if self._may_be_its_field(path)}
        return [self._effect(write, places) for write in writes]

    def _effect(self, write: LoggedWrite, places: set[tuple[str, FieldPath]]) -> RequestEffect | None:
        found = [
            self._is_live_value(path, node)
            for path, node in write.nodes
            if (write.call, path) in places or (is_plain(node) and self._is_its_field(path, write.call))
        ]
        if not found or write.mode is WriteMode.REMOVES or (self._is_among_blocks and not places):
            return None
        is_sure = any(found) if places else all(found)
        return RequestEffect.WRITES if is_sure else RequestEffect.DIFFERS

    def is_only_change(self, write: LoggedWrite) -> bool:
        return False


def _atoms_of(members: Any) -> list[Counter[str]]:
    """The values of each member. A rule with two address ranges counts as two, as an API sees it."""
    atoms = []
    for member in members if isinstance(members, list) else ():
        if not isinstance(member, dict):
            atoms.append(Counter([text_of(member)]))
            continue
        fields = [value for name, value in member.items() if name != "description" and not is_blank(value)]
        own = Counter(text_of(value) for value in fields if is_plain(value))
        if member.get("from_port") == 0 and member.get("to_port"):  # here the zero is no padding
            own["0"] += 1
        listed = [leaf for value in fields if not is_plain(value) for leaf in leaves(value) if not is_empty(leaf)]
        atoms += [own + Counter([text_of(leaf)]) for leaf in listed] or [own]
    return [atom for atom in atoms if atom]


class _Member:
    def __init__(self, attribute: str, texts: Counter[str], is_added: bool, is_alone: bool) -> None:
        self._name, self._texts, self._is_added, self._is_alone = squashed(attribute), texts, is_added, is_alone
        self._fields = [self._name, *audit_logs().field_names.get(attribute, ())]
        self._is_distinctive = any(map(_is_distinctive, texts))
        self._opposites = [b if a == self._name else a for a, b in audit_logs().opposites if self._name in (a, b)]

    def _is_its_list(self, path: FieldPath) -> bool:
        return any(field.removesuffix("s") in name for field in self._fields for name in path)

    def effects(self, writes: Sequence[LoggedWrite]) -> list[RequestEffect | None]:
        return [self._effect(write) for write in writes]

    def _effect(self, write: LoggedWrite) -> RequestEffect | None:
        if any(word in write.call for word in self._opposites):
            return None
        holders = [member.path for member in write.members if self._texts <= member.texts]
        if write.mode is WriteMode.REPLACES:
            if not any(self._is_its_list(path) for path, node in write.nodes if not is_plain(node)):
                return None
            is_sent = any(map(self._is_its_list, holders))
            return RequestEffect.CARRIES if is_sent == self._is_added else RequestEffect.DIFFERS
        is_named = self._is_distinctive or self._is_its_list((write.call,))
        holders = [path for path in holders if not any("tag" in name for name in path)]
        if not any(is_named or self._is_its_list(path) for path in holders):
            return None
        return RequestEffect.WRITES if (write.mode is WriteMode.ADDS) == self._is_added else RequestEffect.DIFFERS

    def is_only_change(self, write: LoggedWrite) -> bool:
        return self._is_alone
