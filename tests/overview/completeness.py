"""Looks for each value that a plan sets or changes in the unfolded lines of its resource."""

import base64
import contextlib
import json
import re
from collections import defaultdict

from tfsift.classify.hiders import hider_for
from tfsift.overview.entry_lines import value_lines
from tfsift.plan.differences import mask_of
from tfsift.plan.format import decode_value
from tfsift.secrets.hiding import HIDDEN


def _leaves(value, path=()):
    """Each with its path, less indexes. A JSON string counts as what it holds."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with contextlib.suppress(ValueError):
            value = json.loads(value, parse_float=str)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, path)
    elif value is not None and value is not HIDDEN and value != "":
        yield path, json.dumps(value) if isinstance(value, bool) else str(value)


def _is_in(value, text):
    if value in text or json.dumps(value, ensure_ascii=False)[1:-1] in text:
        return True
    if len(value) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]+=*", value):
        value = base64.b64decode(value).decode(errors="replace")
    return all(word in text for word in re.findall(r"\w+", value)) and not value.isalnum()


def missing_values(review):
    """The values that are not shown, and how many were looked for."""
    rows = defaultdict(list)
    for row in review.changes:
        rows[row.address, row.deposed].append(row)
    missing, count = [], 0
    changes = {(one.address, one.deposed): (one.type, one.change) for one in review.context.plan.resources}
    outputs = review.context.plan.document.output_changes or {}
    changes |= {(f"output.{name}", None): ("", change) for name, change in outputs.items()}
    for key, (kind, change) in changes.items():
        if change.actions in (("no-op",), ("forget",)):
            continue
        hide = hider_for(review.context, kind)
        masks = [mask_of(change.before_sensitive), mask_of(change.after_sensitive)]
        old, new = (set(_leaves(hide(decode_value(raw), masks))) for raw in (change.before, change.after))
        text = "\n".join(line.text for line in value_lines(review, rows[key], unfolded=True)) if rows[key] else ""
        wanted = new if change.actions == ("read",) else old ^ new
        count += len(wanted)
        missing += [(key[0], path, value) for path, value in wanted if not _is_in(value, text)]
    return missing, count
