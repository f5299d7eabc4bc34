"""Masks secrets in text: known ones by their value and others by their place, under any encoding."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from tfsift.patterns import lazy
from tfsift.plan.model import Plan
from tfsift.providers.schemas import Schemas
from tfsift.secrets.collecting import collect, names_of
from tfsift.secrets.credentials import MASK, Span, credentials, is_pointer
from tfsift.secrets.encodings import RUN, decoded_base64, decoded_run, requoted, unescaped
from tfsift.secrets.finder import Finder
from tfsift.values.documents import read_document
from tfsift.values.equality import UNKNOWN, leaves

_LAYERS = 4
_LONGEST_CACHED = 500
_SHORTEST_PIECE = 24
"""For the lines and JSON fields of a secret, many of which are as plain as `postgres`."""

_MAY_HOLD_CREDENTIAL = lazy(r"[=:<\\%&(]|--| -|'|[A-Za-z0-9]{16}|(?:earer|asic|_key|ssword) |[\w-]{26}")
_ORDINARY_WORD = lazy(r"[A-Za-z][a-z]{,11}|[A-Z]{,12}|(?=.{,14}$)[a-z]+(?:[_-](?:[a-z]+|\d\d?)){1,2}")
_PLAIN_NAME = lazy(r"[a-z]{2,16}\d?(?:[_/-](?:[a-z]{1,16}\d?|\d{1,10}))+")  # not worth decoding
_RANDOM = lazy(r"(?![a-z\d]*[.-][a-z\d.-]*$)(?=.*\d)(?=.*[A-Za-z])\S{8,}")
_BOILERPLATE = lazy(r"-----[A-Z ]+-----|[a-z0-9-]+:[A-Z][A-Za-z*]+|[a-z.-]+\.amazonaws\.com")
# What joins a word to an address, a path or a longer name. `-pWORD` is an option with its value.
_JOINED_BEFORE = lazy(r'(?:(?<!\s-)\w|[\w\]][./-]|\["|\barn:\S*|\b(?:resource|data) "\w+" "|\b(?:module|output) ")\Z')
_JOINED_AFTER = lazy(r"\w|[./-]\w|\[|://|:[a-z]\w*\.")
_NAME_BEFORE, _NAME_AFTER = lazy(r"(?<![\w-])[\w-]*\Z"), lazy(r"[\w-]{,200}")
_STRING = lazy(r'"((?:[^"\\\n]|\\.)*+)"([ \t]*[=:{"])?')


class Secrets:
    def __init__(
        self, values: Iterable[Any] = (), texts: Iterable[str] = (), names: Callable[[], frozenset[str]] = frozenset
    ) -> None:
        """The credentials in `texts` are secrets too. `names` gives the words that addresses and paths are made of."""
        known = {
            str(value) for value in values if value is not None and value is not UNKNOWN and not isinstance(value, bool)
        }
        inner = {found for text in {*known, *texts} for found in _credentials_in(text)}
        self._whole = {form for value in known | inner for form in _forms(value)} - {"", "true", "false", "null"}
        pieces = {piece for value in self._whole for piece in _pieces(value)}
        self._finder = Finder(form for value in self._whole | pieces for form in requoted(value) if form not in MASK)
        self._find_names = names
        self._runs: dict[tuple[str, int], bool] = {}
        self._scrub_short = lru_cache(maxsize=1 << 15)(self._scrub)

    def __bool__(self) -> bool:
        return bool(self._whole)

    def scrub(self, text: str) -> str:
        """Prose, an address, a path or a line of a report, with each secret in it replaced."""
        return (self._scrub_short if len(text) <= _LONGEST_CACHED else self._scrub)(text, False)

    def _scrub(self, text: str, is_data: bool) -> str:
        return masked(text, spans) if (spans := self._spans(text, is_data)) else text

    def scrub_value(self, text: str) -> str:
        """The same for a value of the plan, in which a bare word after `password:` can be nothing but the password."""
        return (self._scrub_short if len(text) <= _LONGEST_CACHED else self._scrub)(text, True)

    def scrub_source(self, text: str) -> str:
        """The same for HCL, where a short secret can be told by its quotes."""
        return masked(text, self.in_source(text))

    def in_source(self, text: str, is_data: bool = False) -> list[Span]:
        """Where a file has secrets, in order."""
        spans = self._spans(text, is_data)
        if not self._whole:
            return spans
        for string in _STRING.finditer(text):
            is_label_or_key = string[2] is not None and string[2][-1] != ":"
            if self.is_one(string[1]) and not is_label_or_key and not _is_index(text, string.start()):
                spans.append(string.span(1))
        return joined_spans(spans)

    def is_one(self, text: str) -> bool:
        return len(text) > 2 and text in self._whole

    def found_in(self, text: str) -> bool:
        """Whether a map key contains a secret. An ordinary word does not count."""
        return not _ORDINARY_WORD.fullmatch(text) and (self.is_one(text) or self.scrub(text) != text)

    def _spans(self, text: str, is_data: bool, layers: int = _LAYERS, seen: set[str] | None = None) -> list[Span]:
        if not self._finder and not _MAY_HOLD_CREDENTIAL.search(text):
            return []
        spans = [span for span in self._finder.spans(text) if not self._is_name(text, *span)]
        spans += credentials(text, is_data)
        if layers:
            runs = (run for run in RUN.finditer(text) if self._is_in_run(run[0], layers - 1))
            spans += [(run.start(), run.start() + len(run[0].rstrip())) for run in runs]
            seen = set() if seen is None else seen
            for reading in unescaped(text):
                if reading.text not in seen:
                    seen.add(reading.text)
                    found = self._spans(reading.text, is_data, layers - 1, seen)
                    spans += reading.in_source(found)
        return joined_spans(spans)

    def _is_in_run(self, run: str, layers: int) -> bool:
        if _PLAIN_NAME.fullmatch(run):
            return False
        if (run, layers) not in self._runs:
            text = decoded_run(run)
            self._runs[run, layers] = bool(text and self._spans(text, True, layers))
        return self._runs[run, layers]

    @cached_property
    def _names(self) -> frozenset[str]:
        return self._find_names()

    def _is_name(self, text: str, start: int, end: int) -> bool:
        """Whether a match is no copy of the secret, but a name that happens to be spelled the same."""
        found, before = text[start:end], text[max(start - 120, 0) : start]
        if _ORDINARY_WORD.fullmatch(found):
            return bool(_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, end) or found in self._names)
        head, tail = _NAME_BEFORE.search(before), _NAME_AFTER.match(text, end)
        if not (head and tail and before[: head.start()].endswith((".", '" "', 'module "'))):
            return False
        return head[0] + found + tail[0] in self._names


def masked(text: str, spans: Iterable[Span]) -> str:
    """Each line of a secret gets a mask of its own, so that the text keeps its lines and their indentation."""
    pieces, kept_from = [], 0
    for start, end in spans:
        pieces += [text[kept_from:start], re.sub(r"\S[^\r\n]*", MASK, text[start:end])]
        kept_from = end
    return "".join([*pieces, text[kept_from:]])


def joined_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _is_index(text: str, quote: int) -> bool:
    return re.fullmatch(r"[\w\]]\[", text[max(quote - 2, 0) : quote]) is not None


def _credentials_in(text: str, layers: int = _LAYERS - 1) -> Iterator[str]:
    if not _MAY_HOLD_CREDENTIAL.search(text):
        return
    for start, end in credentials(text, is_data=True):
        yield text[start:end]
        if (pair := decoded_base64(text[start:end])) and ":" in pair:  # HTTP's basic authentication
            yield pair.partition(":")[2]
    if layers:
        decoded = (decoded_run(run) for run in RUN.findall(text) if len(run) >= 16 and not run.islower())
        for reading in {*decoded, *(layer.text for layer in unescaped(text))}:
            yield from _credentials_in(reading, layers - 1)


def _forms(secret: str) -> Iterator[str]:
    """A secret may be known only in an encoded form, and its copy be the plain one."""
    yield from (secret, secret.strip())
    yield from (reading.text for reading in unescaped(secret))
    if (decoded := (decoded_base64(secret) or "").strip()).isprintable():
        yield decoded


def _pieces(secret: str) -> Iterator[str]:
    """The parts of a secret that are copied on their own."""
    parts = [line.strip() for line in secret.splitlines()] if "\n" in secret else []
    with suppress(RecursionError):
        parts += [leaf for leaf in leaves(read_document(secret, allow_repeated_keys=True)) if isinstance(leaf, str)]
    pieces = [part for part in parts if len(part) >= _SHORTEST_PIECE or _RANDOM.fullmatch(part)]
    return (piece for piece in pieces if not (is_pointer(bare := piece.strip('",')) or _BOILERPLATE.fullmatch(bare)))


def secrets_of(plan: Plan, schemas: Schemas | None = None) -> Secrets:
    """With no `schemas`, the bundled ones say which attributes are sensitive."""
    found = collect(plan, schemas or Schemas())
    return Secrets(found.secrets, found.texts, lambda: names_of(plan))
