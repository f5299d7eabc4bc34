"""Masks secrets in text: known ones by their value, and others by their place or their look, under any encoding."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from tfsift.errors import TfsiftError
from tfsift.patterns import lazy
from tfsift.plan.model import Plan
from tfsift.providers.schemas import Schemas
from tfsift.secrets.collecting import Collected, add_plan, identifiers_of, labels_of
from tfsift.secrets.credentials import MASK, credentials, may_hold_credential
from tfsift.secrets.encodings import RUN, Span, decoded_run, unescaped
from tfsift.secrets.finder import SHORTEST, Finder
from tfsift.secrets.known import ORDINARY_WORD, FindWords, KnownSecrets
from tfsift.secrets.looks import random_strings
from tfsift.secrets.names import DEFAULT_NAMES, Names

_LAYERS = 4
_LONGEST_CACHED = 500
_SHORTEST_FRAGMENT = 4

_SHORT_WORD = lazy(rf"""(?<![^\s"'=:])[^\s"'=:]{{{_SHORTEST_FRAGMENT},{SHORTEST - 1}}}(?![^\s"'])""")
_PLAIN_NAME = lazy(r"[a-z]{2,16}\d?(?:[_/-](?:[a-z]{1,16}\d?|\d{1,10}))+")  # not worth decoding
# What joins a word to an address, a path or a longer name. `-pWORD` is an option with its value.
_JOINED_BEFORE = lazy(r'(?:(?<!\s-)\w|[\w\]][./-]|\["|\barn:\S*|\b(?:resource|data) "\w+" "|\b(?:module|output) ")\Z')
_JOINED_AFTER = lazy(r"\w|[./-]\w|\[|://|:[a-z]\w*\.")
_NAME_BEFORE, _NAME_AFTER = lazy(r"(?<![\w-])[\w-]*\Z"), lazy(r"[\w-]{,200}")
_STRING = lazy(r'"((?:[^"\\\n]|\\.)*+)"([ \t]*[=:{"])?')


class Secrets:
    """The masker of one root. After `share`, it also knows the secrets of the run's other roots."""

    def __init__(
        self,
        values: Iterable[Any] = (),
        texts: Iterable[str] = (),
        names: Names = DEFAULT_NAMES,
        labels: FindWords = frozenset,
        identifiers: FindWords = frozenset,
    ) -> None:
        """The credentials in `texts` are secrets too.

        `labels` gives the words that addresses are made of, and `identifiers` the random strings that are public.
        """
        self._own = [KnownSecrets(values, texts, names, labels, identifiers)]
        self._search = _Search(self._own)

    def add(self, other: "Secrets") -> None:
        """Makes the secrets of `other`, such as the base's, this root's own."""
        self._own = list(dict.fromkeys([*self._own, *other._own]))
        self._search = _Search([*self._search.sources, *other._own])

    @staticmethod
    def share(roots: Sequence["Secrets"]) -> "Secrets":
        """Lets each root's masker know the secrets of all, and returns one for the whole run."""
        if len(roots) == 1:
            return roots[0]
        run = Secrets()
        run._search = _Search([source for root in roots for source in root._own])
        for root in roots:
            root._search = run._search
        return run

    @property
    def names(self) -> Names:
        return self._search.names

    def scrub(self, text: str) -> str:
        """Prose, an address, a path or a line of a report, with each secret in it replaced."""
        return self._search.scrub(text, False)

    def scrub_value(self, text: str) -> str:
        """The same for a value of the plan, in which a bare word after `password:` can be nothing but the password."""
        return self._search.scrub(text, True)

    def scrub_source(self, text: str) -> str:
        """The same for HCL, where a short secret can be told by its quotes."""
        return masked(text, self.in_source(text))

    def scrub_error(self, text: str) -> str:
        """The same for a provider's error, which may quote only the start or the end of a value."""
        spans = self.in_source(text)
        for string in _STRING.finditer(text):
            part = string[1].strip(".")
            if len(part) < _SHORTEST_FRAGMENT or (part.isalpha() and ORDINARY_WORD.fullmatch(part)):
                continue
            if any(secret.startswith(part) or secret.endswith(part) for secret in self._search.whole):
                spans.append(string.span(1))
        return masked(text, joined_spans(spans))

    def in_source(self, text: str, is_data: bool = False, by_look: bool = True) -> list[Span]:
        """Where a file has secrets, in order."""
        spans = self._search.spans(text, is_data)
        if by_look:
            spans += self._search.random_spans(text, spans)
        if self._search.whole:
            for string in _STRING.finditer(text):
                is_label_or_key = string[2] is not None and string[2][-1] != ":"
                if self.is_one(string[1]) and not is_label_or_key and not _is_index(text, string.start()):
                    spans.append(string.span(1))
        return joined_spans(spans)

    def is_one(self, text: str) -> bool:
        return len(text) > 2 and text in self._search.whole

    def found_in(self, text: str) -> bool:
        """Whether a map key contains a secret. An ordinary word does not count."""
        return not ORDINARY_WORD.fullmatch(text) and (self.is_one(text) or self.scrub(text) != text)


class ErrorWithSecrets(TfsiftError):
    """A command's failure, with the secrets of its root. The run's other roots may hold copies of those."""

    def __init__(self, cause: str, next_step: str, secrets: Secrets) -> None:
        super().__init__(cause, next_step)
        self.secrets = secrets


class _Search:
    """Looks for the secrets of several sources at once. It builds what it needs when first asked."""

    def __init__(self, sources: Iterable[KnownSecrets]) -> None:
        self.sources = tuple(dict.fromkeys(sources))
        self._runs: dict[tuple[str, int], bool] = {}
        self._scrub_short = lru_cache(maxsize=1 << 15)(self._scrub)

    @cached_property
    def whole(self) -> set[str]:
        return {secret for source in self.sources for secret in source.whole}

    @cached_property
    def names(self) -> Names:
        secret = (name for source in self.sources for name in source.names.secret)
        return Names(secret, (name for source in self.sources for name in source.names.not_secret))

    @cached_property
    def _finder(self) -> Finder:
        return Finder(form for source in self.sources for form in source.searched)

    @cached_property
    def _short(self) -> set[str]:
        """The secrets that are too short to look for inside a word, and could not be a word or a number."""
        short = (secret for secret in self.whole if _SHORTEST_FRAGMENT <= len(secret) < SHORTEST)
        return {secret for secret in short if any(map(str.isalpha, secret)) and not ORDINARY_WORD.fullmatch(secret)}

    def scrub(self, text: str, is_data: bool) -> str:
        return (self._scrub_short if len(text) <= _LONGEST_CACHED else self._scrub)(text, is_data)

    def _scrub(self, text: str, is_data: bool) -> str:
        spans = self.spans(text, is_data)
        spans += self.random_spans(text, spans)
        return masked(text, joined_spans(spans)) if spans else text

    def random_spans(self, text: str, found: list[Span]) -> list[Span]:
        """The strings outside `found` that look generated, less those that the text or any plan shows to be public."""
        rest, kept_from = [], 0
        for start, end in found:
            rest += [text[kept_from:start], "\0" * (end - start)]
            kept_from = end
        return [
            (string.start, string.end)
            for string in random_strings("".join([*rest, text[kept_from:]]), self.names)
            if not string.is_public
            and not self._is_label(text, string.start, string.end)
            and not any(string.text in source.identifiers() for source in self.sources)
        ]

    def spans(self, text: str, is_data: bool, layers: int = _LAYERS, seen: set[str] | None = None) -> list[Span]:
        if not self.whole and not may_hold_credential(text):
            return []
        spans = [span for span in self._finder.spans(text) if not self._is_label(text, *span)]
        if self._short:
            spans += [word.span() for word in _SHORT_WORD.finditer(text) if word[0] in self._short]
        spans += credentials(text, is_data, self.names)
        if layers:
            runs = (run for run in RUN.finditer(text) if self._is_in_run(run[0], layers - 1))
            spans += [(run.start(), run.start() + len(run[0].rstrip())) for run in runs]
            seen = set() if seen is None else seen
            for reading in unescaped(text):
                if reading.text not in seen:
                    seen.add(reading.text)
                    found = self.spans(reading.text, is_data, layers - 1, seen)
                    spans += reading.in_source(found)
        return joined_spans(spans)

    def _is_in_run(self, run: str, layers: int) -> bool:
        if _PLAIN_NAME.fullmatch(run):
            return False
        if (run, layers) not in self._runs:
            text = decoded_run(run)
            self._runs[run, layers] = bool(text and self.spans(text, True, layers))
        return self._runs[run, layers]

    @cached_property
    def _labels(self) -> set[str]:
        return {label for source in self.sources for label in source.labels()}

    def _is_label(self, text: str, start: int, end: int) -> bool:
        """Whether a match is no copy of the secret, but a name that happens to be spelled the same."""
        found, before = text[start:end], text[max(start - 120, 0) : start]
        if ORDINARY_WORD.fullmatch(found):
            return bool(_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, end) or found in self._labels)
        head, tail = _NAME_BEFORE.search(before), _NAME_AFTER.match(text, end)
        if not (head and tail and before[: head.start()].endswith((".", '" "', 'module "'))):
            return False
        return head[0] + found + tail[0] in self._labels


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


def secrets_of(plan: Plan, schemas: Schemas | None = None, found: Collected | None = None) -> Secrets:
    """With no `schemas`, the bundled ones say which attributes are sensitive. `found` has the source's secrets."""
    found = found or Collected()
    add_plan(found, plan, schemas or Schemas())
    names = found.names
    return Secrets(found.secrets, found.texts, names, lambda: labels_of(plan), lambda: identifiers_of(plan, names))
