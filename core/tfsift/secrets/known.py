"""The secrets that one plan, state or source holds, in every form in which a copy may appear."""

import binascii
import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from tfsift.patterns import lazy
from tfsift.secrets.credentials import MASK, credentials, is_credential, is_pointer, may_hold_credential
from tfsift.secrets.encodings import RUN, decoded_base64, decoded_run, requoted, unescaped
from tfsift.secrets.names import Names
from tfsift.values.documents import read_document, read_pair
from tfsift.values.equality import UNKNOWN, leaves

_LAYERS = 3
_SHORTEST_PIECE = 24
"""For the lines and JSON fields of a secret, many of which are as plain as `postgres`."""
_LONGEST_GUESSABLE = 32
"""The digest of a longer secret does not give it away."""

ORDINARY_WORD = lazy(r"[A-Za-z][a-z]{,11}|[A-Z]{,12}|(?=.{,14}$)[a-z]+(?:[_-](?:[a-z]+|\d\d?)){1,2}")
_RANDOM = lazy(r"(?![a-z\d]*[.-][a-z\d.-]*$)(?=.*\d)(?=.*[A-Za-z])\S{8,}")
_BOILERPLATE = lazy(r"-----[A-Z ]+-----|[a-z0-9-]+:[A-Z][A-Za-z*]+|[a-z.-]+\.amazonaws\.com")
# Only a parser can tell what is under such a name.
_NESTS_SECRETS = lazy(r"""(?i)(?:password|secret|token|key|credential)s?"?:[ \t]*[\r\n{]|kind"?: ?"?Secret\b""")

FindWords = Callable[[], frozenset[str]]


class KnownSecrets:
    def __init__(
        self, values: Iterable[Any], texts: Iterable[str], names: Names, labels: FindWords, identifiers: FindWords
    ) -> None:
        known = {
            str(value) for value in values if value is not None and value is not UNKNOWN and not isinstance(value, bool)
        }
        known |= {found for text in {*known, *texts} for found in _credentials_in(text, names)}
        self.whole = {form for value in known for form in _forms(value)} - {"", "true", "false", "null"}
        parts = self.whole | {piece for value in self.whole for piece in _pieces(value)}
        self.searched = {form for value in parts for form in requoted(value) if form not in MASK}
        self.searched.update(form for value in known for form in _derived(value))
        self.names, self.labels, self.identifiers = names, cache(labels), cache(identifiers)


def _credentials_in(text: str, names: Names, layers: int = _LAYERS) -> Iterator[str]:
    if not may_hold_credential(text):
        return
    for start, end in credentials(text, True, names):
        yield text[start:end]
        if (pair := decoded_base64(text[start:end])) and ":" in pair:  # HTTP's basic authentication
            yield pair.partition(":")[2]
    if _NESTS_SECRETS.search(text) and (documents := read_pair(text, text)):
        for name, leaf in names.of_leaves(documents[0].content):
            if isinstance(leaf, str) and is_credential(name, leaf, names):
                yield leaf
    if layers:
        decoded = (decoded_run(run) for run in RUN.findall(text) if len(run) >= 16 and not run.islower())
        for reading in {*decoded, *(layer.text for layer in unescaped(text))}:
            yield from _credentials_in(reading, names, layers - 1)


def _forms(secret: str) -> Iterator[str]:
    """A secret may be known only in an encoded form, and its copy be the plain one."""
    yield from (secret, secret.strip())
    yield from (reading.text for reading in unescaped(secret))
    if (decoded := (decoded_base64(secret) or "").strip()).isprintable():
        yield decoded


def _derived(secret: str) -> Iterator[str]:
    """What `upper`, `lower` and the hash functions make of a secret. A short one can be guessed from its digest."""
    if _RANDOM.fullmatch(secret):
        yield from (secret.lower(), secret.upper())
    if 0 < len(secret) <= _LONGEST_GUESSABLE:
        data = secret.encode(errors="replace")
        for algorithm in ("md5", "sha1", "sha256", "sha512"):
            digest = hashlib.new(algorithm, data, usedforsecurity=False).digest()
            yield digest.hex()
            if algorithm in ("sha256", "sha512"):
                yield binascii.b2a_base64(digest, newline=False).decode()


def _pieces(secret: str) -> Iterator[str]:
    """The parts of a secret that are copied on their own."""
    parts = [line.strip() for line in secret.splitlines()] if "\n" in secret else []
    with suppress(RecursionError):
        parts += [leaf for leaf in leaves(read_document(secret, allow_repeated_keys=True)) if isinstance(leaf, str)]
    pieces = [part for part in parts if len(part) >= _SHORTEST_PIECE or _RANDOM.fullmatch(part)]
    return (piece for piece in pieces if not (is_pointer(bare := piece.strip('",')) or _BOILERPLATE.fullmatch(bare)))
