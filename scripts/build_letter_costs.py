"""Rebuild `core/tfsift/secrets/letter_costs.txt` from the words in the bundled schema tables.

    python scripts/build_letter_costs.py

`secrets/randomness.py` reads the table and describes its form.
"""

import gzip
import math
import re
from collections import Counter
from itertools import product
from pathlib import Path

from tfsift.secrets.randomness import EDGE, LETTERS

PROVIDERS = Path(__file__).resolve().parent.parent / "core/tfsift/providers"
SMOOTHING = 6
HIGHEST_COST = 12


def count_letters() -> Counter[str]:
    """How often each run of one to three letters ends at a letter or at a word's end. A word counts once."""
    words: set[str] = set()
    for table in (PROVIDERS / "tables").glob("*.json.gz"):
        words.update(re.findall("[a-z]{2,}", gzip.decompress(table.read_bytes()).decode()))
    counts: Counter[str] = Counter()
    for word in words:
        padded = EDGE * 2 + word + EDGE
        counts.update(padded[end - length : end] for end in range(3, len(padded) + 1) for length in (1, 2, 3))
    return counts


def chance(counts: Counter[str], before: str, letter: str) -> float:
    """Where the letters before are rare, a shorter run of them has more say."""
    fallback = chance(counts, before[1:], letter) if before else 1 / len(LETTERS)
    total = sum(counts[before + other] for other in LETTERS)
    return (counts[before + letter] + SMOOTHING * fallback) / (total + SMOOTHING)


def main() -> None:
    counts, lines = count_letters(), []
    for before in map("".join, product(LETTERS, repeat=2)):
        costs = (round(-math.log2(chance(counts, before, letter))) for letter in LETTERS)
        lines.append(before + " " + "".join(f"{min(cost, HIGHEST_COST):x}" for cost in costs) + "\n")
    (PROVIDERS.parent / "secrets" / "letter_costs.txt").write_text("".join(lines), encoding="ascii")


if __name__ == "__main__":
    main()
