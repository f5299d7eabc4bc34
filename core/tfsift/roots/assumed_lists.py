"""A root that nobody reviewed may be given its list from outside. New keys would then destroy what is still in it."""

import os

from tfsift.plan.addresses import format_key
from tfsift.remedies.offers import Offer
from tfsift.review.review import Review


def _edit(live: str, planned: str) -> tuple[str, str]:
    """Without the text that both have at either end, such as the name of the workspace."""
    start = len(os.path.commonprefix([live, planned]))  # noqa: RUF071 - these are no paths
    live, planned = live[start:][::-1], planned[start:][::-1]
    end = len(os.path.commonprefix([live, planned]))  # noqa: RUF071
    return live[end:], planned[end:]


def _leaving(part: Offer) -> set[tuple[str, frozenset[object]]]:
    """For each object that leaves the list, its resource and index, and what tells it from the item in its place."""
    edits: dict[str, set[object]] = {address: set() for address, action in part.arrivals if action == "delete"}
    for row in part.silences:
        difference = row.difference
        if row.address in edits and difference:
            live, planned = difference.live, difference.config
            if isinstance(live, str) and isinstance(planned, str):
                edits[row.address].add(_edit(live, planned))
    return {(address.rpartition(".")[2], frozenset(found)) for address, found in edits.items()}


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for member in value for text in _texts(member)]
    return [str(value)]


def assumed_list(lead: Offer, part: Offer, review: Review, has_entry: bool = False) -> str | None:
    """The variable that no file sets, and by which `part` destroys an object that the reviewed root does not lose.

    An entry in the settings confirms the root's defaults, and not what it was given by this run's `-var` or TF_VAR_.
    """
    if _leaving(part) <= _leaving(lead):
        return None
    addresses = [*(new for _, new in part.moves), *(address for address, action in part.arrivals if action == "create")]
    values = review.context.evaluator.root_values
    for name, value in review.context.plan.variables.items():
        is_assumed = isinstance(value, list | dict) and values.file_setting(name) is None
        if is_assumed and not (has_entry and values.explains(name, [])):
            keys = [format_key(text) for text in _texts(value)]
            if not (keys or addresses) or any(key in address for key in keys for address in addresses):
                return name
    return None
