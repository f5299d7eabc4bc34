"""Tells a generated string from a name, by the bits that it takes to spell the string as each."""

import math
import string
from functools import cache, lru_cache
from pathlib import Path

from tfsift.patterns import lazy

EDGE = "_"
"""Stands before and after a word."""
LETTERS = EDGE + string.ascii_lowercase

_PIECE = lazy(
    r"(?P<hash>(?<![A-Za-z\d])[0-9a-f]{8,}(?![A-Za-z\d])|(?<=[a-z_-])[0-9A-F]{8,}(?![A-Za-z\d]))"
    r"|(?P<word>[A-Z]?[a-z]+)|(?P<capitals>[A-Z]+(?![a-z]))|(?P<digits>[0-9]+)|(?P<separator>[-_/.:])|(?P<symbol>.)"
)
# In bits: what it takes to start a piece of a name, and for each character of one that is no word.
_START = {"hash": 0, "word": 2, "capitals": 3, "digits": 3, "separator": 0, "symbol": 0}
_EACH = {"hash": 4.0, "digits": 3.8, "separator": 2.5, "symbol": 9.0}
_LONGEST_INITIALS = 4
_EACH_INITIAL = 6.0
_LONGEST_READ = 256

_MARGIN = 10
"""By this many bits a generated string is shorter as random characters than as a name."""
_MARGIN_OF_ONE_CASE = 18
"""No capital shows where the words of a name such as `stprodweu001tfstate` start, so it reads as more random."""


@cache
def _letter_costs() -> dict[str, str]:
    """After each two letters, the bits that each of `LETTERS` takes in a word, as one hexadecimal digit."""
    table = Path(__file__).with_name("letter_costs.txt")
    return {line[:2]: line[3:] for line in table.read_text(encoding="ascii").splitlines()}


@lru_cache(maxsize=1 << 14)
def _bits_as_word(word: str) -> float:
    padded, costs = EDGE * 2 + word + EDGE, _letter_costs()
    bits = sum(int(costs[padded[at - 2 : at]][LETTERS.index(padded[at])], 16) for at in range(2, len(padded)))
    return min(bits, _EACH_INITIAL * len(word) + 2) if len(word) <= _LONGEST_INITIALS else bits


def _bits_as_name(text: str) -> float:
    bits = 0.0
    for piece in _PIECE.finditer(text):
        kind = str(piece.lastgroup)
        bits += _START[kind] + (_EACH[kind] * len(piece[0]) if kind in _EACH else _bits_as_word(piece[0].lower()))
    return bits


def _bits_as_random(text: str) -> float:
    """A generator draws evenly from the kinds of character that the text has."""
    characters = set(text)
    kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    alphabet = sum(len(kind) for kind in kinds if not characters.isdisjoint(kind))
    if symbols := characters.difference(*kinds):
        alphabet += 2 if symbols <= set("+/=") or symbols <= set("-_=") else 20
    return len(text) * math.log2(alphabet)


@lru_cache(maxsize=1 << 12)
def is_random(text: str) -> bool:
    text = text[:_LONGEST_READ]
    margin = _MARGIN_OF_ONE_CASE if text.islower() or text.isupper() else _MARGIN
    return _bits_as_name(text) - _bits_as_random(text) >= margin
