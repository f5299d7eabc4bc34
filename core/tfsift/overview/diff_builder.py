"""Builds the tree of two values. They are compared unmasked, so that a change of a secret still shows as a change."""

import base64
import json
import re
import zlib
from typing import Any, NamedTuple

from tfsift.hcl.text import NAME
from tfsift.overview.diff_tree import ABSENT, ADDED, CHANGED, REMOVED, SAME, DiffKind, DiffNode, Fold
from tfsift.patterns import lazy
from tfsift.providers import schemas
from tfsift.secrets.credentials import MASK
from tfsift.secrets.encodings import decoded_base64
from tfsift.secrets.hiding import HIDDEN, Hider
from tfsift.values.alignment import Replaced, unmatched
from tfsift.values.documents import read_document, read_pair, read_with_numbered_keys
from tfsift.values.equality import UNKNOWN, is_empty, nests_too_deep, same
from tfsift.values.large import is_large
from tfsift.values.members import IDENTITY_FIELDS, pair_for_display

COARSE = "too many members differ to match them: each is shown whole"
_GZIP, _LARGEST_UNZIPPED = "H4sI", 1 << 20
_NAME = re.compile(NAME)
_STRING_OR_MASK = lazy(rf'"(?:[^"\\]|\\.)*+"|{re.escape(MASK)}')
_SHORTEST_BASE64, _LINES_AROUND, _MOST_CONTEXT, _LONGEST_CONTEXT = 16, 2, 6, 120


class DiffSide(NamedTuple):
    raw: Any
    shown: Any
    """The same value masked. Nothing else reaches the tree."""

    def members(self) -> list["DiffSide"]:
        if not isinstance(self.shown, list):
            return []
        is_parallel = isinstance(self.raw, list) and len(self.raw) == len(self.shown)
        return list(map(DiffSide, self.raw if is_parallel else self.shown, self.shown))

    def fields(self) -> dict[str, tuple[str, "DiffSide"]]:
        """By raw key, each with its masked key."""
        if not isinstance(self.shown, dict):
            return {}
        raw = self.raw if isinstance(self.raw, dict) and len(self.raw) == len(self.shown) else self.shown
        pairs = zip(raw.items(), self.shown.items(), strict=True)
        return {key: (label, DiffSide(value, shown)) for (key, value), (label, shown) in pairs}


NOTHING = DiffSide(ABSENT, ABSENT)


class DiffPosition(NamedTuple):
    attribute: str = ""
    exact: bool = False
    """In a document or a map, where an empty value is not an absent one."""
    in_policy: bool = False
    among_others: bool = False
    """A member of a list, which needs its unchanged fields to be recognised."""


def label_of(key: str) -> str:
    return key if _NAME.fullmatch(key) else json.dumps(key, ensure_ascii=False)


def _sign(old: DiffSide, new: DiffSide) -> str:
    if old.raw is ABSENT:
        return ADDED
    return REMOVED if new.raw is ABSENT else CHANGED


class Comparer:
    def __init__(self, hide: Hider, shape: schemas.Shape | None = None) -> None:
        self._hide, self._shape = hide, shape or {}

    def node(self, name: str | None, old: DiffSide, new: DiffSide, place: DiffPosition) -> DiffNode:
        if not place.exact:
            old, new = (NOTHING if side.raw is None else side for side in (old, new))
        if same(old.raw, new.raw):
            return DiffNode(name, SAME, DiffKind.VALUE, old.shown, new.shown)
        sign = _sign(old, new)
        node = DiffNode(name, sign)
        if place.in_policy and {type(old.shown), type(new.shown)} in ({list, str}, {list, dict}):
            old, new = (
                side if isinstance(side.shown, list) else DiffSide([side.raw], [side.shown]) for side in (old, new)
            )
        present = [side.shown for side in (old, new) if side.shown is not ABSENT]
        if any(present) and all(isinstance(shown, dict) for shown in present):
            self._object(node, old, new, place)
        elif any(present) and all(isinstance(shown, list) for shown in present):
            self._list(node, old, new, place)
        elif not (all(isinstance(shown, str) for shown in present) and self._string(node, old, new)):
            node.before, node.after = old.shown, new.shown
            if new.shown is UNKNOWN and sign == CHANGED and isinstance(old.shown, str | list | dict):
                self._decode_former_value(node, old, place)
        if sign == CHANGED and node.children and all(child.sign == SAME for child in node.children):
            is_masked = not (same(old.raw, old.shown) and same(new.raw, new.shown))
            node.note("a sensitive part or the spelling differs" if is_masked else "only spelling or order differs")
        return node

    def _decode_former_value(self, node: DiffNode, old: DiffSide, place: DiffPosition) -> None:
        """Decodes the value that an unknown one replaces, and folds it if it is longer than a line."""
        was = self.node("(before)", old, NOTHING, place)
        if was.encodings or was.kind is DiffKind.TEXT:
            was.fold, node.before, node.children = Fold.FORMER, ABSENT, (was,)

    def _object(self, node: DiffNode, old: DiffSide, new: DiffSide, place: DiffPosition) -> None:
        olds, news = old.fields(), new.fields()
        flags = self._shape.get(place.attribute, "")
        is_map = schemas.MAP in flags or schemas.DYNAMIC in flags or (not flags and place.attribute.endswith("tags"))
        exact = place.exact or is_map
        children = []
        for key, (label, _) in (olds | news).items():
            before, after = olds.get(key, ("", NOTHING))[1], news.get(key, ("", NOTHING))[1]
            inner = DiffPosition(f"{place.attribute}.{key}".lstrip("."), exact, place.in_policy)
            child = self.node(label_of(label), before, after, inner)
            if not exact and all(side.raw is ABSENT or is_empty(side.raw) for side in (before, after)):
                continue
            children.append(child)
        unchanged = [child for child in children if child.sign == SAME]
        most_useful_first = sorted(unchanged, key=lambda child: (child.name not in IDENTITY_FIELDS, not child.after))
        context = (
            [child for child in most_useful_first if child.after and len(str(child.after)) <= _LONGEST_CONTEXT]
            if place.among_others
            else []
        )
        kept = set(map(id, context[:_MOST_CONTEXT]))
        for child in unchanged:
            child.fold = None if id(child) in kept else Fold.UNCHANGED
        node.kind, node.children = DiffKind.OBJECT, tuple(children)

    def _list(self, node: DiffNode, old: DiffSide, new: DiffSide, place: DiffPosition) -> None:
        olds, news = old.members(), new.members()
        unordered = place.in_policy or schemas.SET in self._shape.get(place.attribute, "")
        matching = pair_for_display([old.raw for old in olds], [new.raw for new in news], unordered, place.exact)
        inner = place._replace(among_others=place.in_policy or unordered or max(len(olds), len(news)) > 1)
        children = []
        for old_index, new_index in matching.pairs:
            before, after = (
                NOTHING if old_index is None else olds[old_index],
                NOTHING if new_index is None else news[new_index],
            )
            child = self.node(
                None, before, after, inner._replace(exact=True) if before.raw is None or after.raw is None else inner
            )
            if (
                child.kind is DiffKind.OBJECT
                and child.sign == CHANGED
                and all(field.sign == SAME for field in child.children)
            ):
                child = DiffNode(None, SAME, DiffKind.VALUE, before.shown, after.shown)
            child.fold = Fold.UNCHANGED if child.sign == SAME else None
            children.append(child)
        node.kind, node.children = DiffKind.LIST, tuple(children)
        if matching.is_coarse:
            node.note(COARSE)

    def _string(self, node: DiffNode, old: DiffSide, new: DiffSide) -> bool:
        """Goes into a string that holds a document or several lines."""
        if is_large(old.raw) or is_large(new.raw):
            return False
        if decoded := self._base64(old, new):
            is_zipped = any(str(side.raw).startswith(_GZIP) for side in (old, new))
            node.encodings += ("base64gzip" if is_zipped else "base64encode",)
            old, new = decoded
        if documents := self._documents(old, new):
            encoding, old, new = documents
            is_policy = any(
                isinstance(side.raw, dict) and side.raw.keys() & {"Statement", "bindings"} for side in (old, new)
            )
            inner = self.node(None, old, new, DiffPosition(exact=True, in_policy=is_policy))
            node.kind, node.children, node.before, node.after = inner.kind, inner.children, inner.before, inner.after
            node.encodings += (encoding, *inner.encodings)
            if COARSE in inner.notes:
                node.notes += inner.notes
            if inner.sign == SAME:
                node.kind, node.children = (
                    DiffKind.OBJECT,
                    (DiffNode(None, SAME, after=new.shown, fold=Fold.UNCHANGED),),
                )
            return True
        if not decoded and not any("\n" in side.shown.strip() for side in (old, new) if side.shown is not ABSENT):
            return False
        node.kind, node.children = DiffKind.TEXT, _lines(old, new)
        return True

    def _base64(self, old: DiffSide, new: DiffSide) -> list[DiffSide] | None:
        sides = []
        for side in (old, new):
            if side.raw is ABSENT or side.raw == "":
                sides.append(side)
                continue
            is_candidate = side.raw == side.shown and len(side.raw) >= _SHORTEST_BASE64
            text = _decode_base64(side.raw) if is_candidate else None
            if not text or not re.search(r"[\s{]", text) or not re.sub(r"[\n\r\t]", "", text).isprintable():
                return None
            shown = self._hide(text)
            if shown is HIDDEN:
                return None
            sides.append(DiffSide(text, shown))
        return sides if sides != [old, new] else None

    def _documents(self, old: DiffSide, new: DiffSide) -> tuple[str, DiffSide, DiffSide] | None:
        """What is shown is read from the masked text and masked again, since a secret can span several fields."""
        texts = [side for side in (old, new) if side.shown is not ABSENT]
        contents = [_read_json(side.raw) if side.raw == side.shown else _read_masked_json(side.shown) for side in texts]
        if all(content is not None for content in contents):
            raws = [
                content if side.raw == side.shown else _read_json(side.raw)
                for side, content in zip(texts, contents, strict=True)
            ]
            sides = [DiffSide(raw, self._hide(content)) for raw, content in zip(raws, contents, strict=True)]
            old, new = old if old.shown is ABSENT else sides[0], new if new.shown is ABSENT else sides[-1]
            return "jsonencode", old, new
        pair = read_pair(old.raw, new.raw)
        if pair is None or pair[0].kind != "YAML" or pair[0].comments != pair[1].comments:
            return None
        shown = pair if (old.raw, new.raw) == (old.shown, new.shown) else read_pair(old.shown, new.shown)
        if shown is None:
            return None
        old, new = (DiffSide(raw.content, self._hide(masked.content)) for raw, masked in zip(pair, shown, strict=True))
        return "yamlencode", old, new


def _decode_base64(text: str) -> str | None:
    if not text.startswith(_GZIP):
        return decoded_base64(text)
    stream = zlib.decompressobj(wbits=31)
    try:
        content = stream.decompress(base64.b64decode(text, validate=True), _LARGEST_UNZIPPED).decode()
    except (ValueError, zlib.error):
        return None
    return content if stream.eof and not stream.unused_data else None


def _read_json(text: Any) -> Any:
    content = read_document(text)
    return None if nests_too_deep(content) else content


def _read_masked_json(text: str) -> Any:
    """A mask may stand for a number, which has no quotes, or make two keys alike."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    quoted = _STRING_OR_MASK.sub(lambda found: json.dumps(MASK) if found[0] == MASK else found[0], text)
    content = read_with_numbered_keys(quoted)
    return None if nests_too_deep(content) else content


def _split(side: DiffSide) -> tuple[list[str], list[str]]:
    if side.shown is ABSENT:
        return [], []
    raw, shown = (str(text).removesuffix("\n").split("\n") for text in side)
    return raw if len(raw) == len(shown) else shown, shown


def _lines(old: DiffSide, new: DiffSide) -> tuple[DiffNode, ...]:
    (old_raw, olds), (new_raw, news) = _split(old), _split(new)
    lines: list[DiffNode] = []
    start = 0
    end_of_text = Replaced(len(olds), len(olds), len(news), len(news))
    for change in [*unmatched(old_raw, new_raw), end_of_text]:
        fold_start = start + _LINES_AROUND if lines else start
        fold_end = change.new_start if change is end_of_text else change.new_start - _LINES_AROUND
        for index in range(start, change.new_start):
            is_folded = fold_start <= index < fold_end and fold_end - fold_start > 1
            lines.append(DiffNode(None, SAME, after=news[index], fold=Fold.UNCHANGED if is_folded else None))
        lines += [DiffNode(None, REMOVED, before=text) for text in olds[change.old_start : change.old_end]]
        lines += [DiffNode(None, ADDED, after=text) for text in news[change.new_start : change.new_end]]
        start = change.new_end
    return tuple(lines)
