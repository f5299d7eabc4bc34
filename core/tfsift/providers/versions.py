"""Releases of a provider."""

import re


def is_older(version: str, than: str) -> bool:
    """By their numbers. A pre-release comes before its release."""

    def order(text: str) -> tuple[list[int], bool]:
        release, dash, _ = text.partition("-")
        return [int(number) for number in re.findall(r"\d+", release)], not dash

    return order(version) < order(than)
