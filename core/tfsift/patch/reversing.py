"""How to get a file's old bytes back from its new ones, in a form that holds no secret."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from tfsift.errors import RefusedError
from tfsift.hcl.edits import Splice, spliced
from tfsift.patch.line_diff import Replaced, lines_of, replacements
from tfsift.patch.patch import FileChange
from tfsift.secrets.credentials import Span
from tfsift.secrets.finder import shared_length


class Reverse(NamedTuple):
    splices: list[tuple[int, int, bytes]]
    """Applied to the new bytes, these give the old ones with a hole for each secret that they would have held."""
    borrowed: list[tuple[int, int, int]]
    """For each hole, its offset in the old bytes, and the start and end of the same secret in the new ones."""


def _changed_bytes(old: bytes, new: bytes) -> Iterator[Replaced]:
    olds, news = lines_of(old), lines_of(new)
    at, offset, line = 0, 0, 0
    for change in replacements(olds, news):
        same = sum(map(len, news[line : change.new_start]))
        at, offset, line = at + same, offset + same, change.new_end
        was, now = olds[change.old_start : change.old_end], news[change.new_start : change.new_end]
        for before, after in zip(was, now, strict=True) if len(was) == len(now) else [(b"".join(was), b"".join(now))]:
            head = shared_length(before, after)
            tail = shared_length(before[head:][::-1], after[head:][::-1])
            yield Replaced(at + head, at + len(before) - tail, offset + head, offset + len(after) - tail)
            at, offset = at + len(before), offset + len(after)


def _holes(old: bytes, secrets: list[Span], change: Replaced) -> Iterator[Span]:
    """The secrets among the removed bytes, a line at a time, since a write may indent them anew."""
    index = bisect_right(secrets, change.old_start, key=lambda span: span[1])
    while index < len(secrets) and secrets[index][0] < change.old_end:
        start, end = max(secrets[index][0], change.old_start), min(secrets[index][1], change.old_end)
        yield from (line.span() for line in re.compile(rb"\S[^\r\n]*").finditer(old, start, end))
        index += 1


def reverse_of(file: FileChange) -> Reverse:
    """Refuses a write that takes a secret out of a file, as nothing could then bring it back."""
    reverse, old = Reverse([], []), file.old
    if old is None:
        return reverse
    changes = list(_changed_bytes(old, file.new))
    secrets = file.secret_spans(old) if any(old[c.old_start : c.old_end].strip() for c in changes) else []
    for change in changes:
        kept, at = [], change.old_start
        for start, end in _holes(old, secrets, change):
            place = file.new.find(old[start:end], change.new_start)
            if place < 0 and (place := file.new.find(old[start:end])) < 0:
                line = old.count(b"\n", 0, start) + 1
                raise RefusedError(
                    f"The write removes a sensitive value at {file.name}:{line}, which undo would have to keep.",
                    "Nothing was written. Move the value out of the source, or make this edit by hand.",
                )
            reverse.borrowed.append((start, place, place + end - start))
            kept.append(old[at:start])
            at = end
        reverse.splices.append((change.new_start, change.new_end, b"".join([*kept, old[at : change.old_end]])))
    return reverse


def restored(new: bytes, reverse: Reverse) -> bytes:
    holed = spliced(new, [Splice(*splice) for splice in reverse.splices])
    old, taken = bytearray(), 0
    for offset, start, end in reverse.borrowed:
        until = taken + offset - len(old)
        old += holed[taken:until] + new[start:end]
        taken = until
    return bytes(old + holed[taken:])
