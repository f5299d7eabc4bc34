"""Picks, among the writes to one resource, the one that made a drift."""

from collections.abc import Sequence
from typing import NamedTuple

from tfsift.changed_by.authorship import Authorship, ChangedBy
from tfsift.changed_by.changed_parts import ChangedPart, DriftQuestion, RequestEffect, parts_of
from tfsift.changed_by.requests import LoggedWrite

_LONGEST_REFRESH = 900
"""Seconds after a plan's start in which it may still have read an object."""


class ResourceWrites(NamedTuple):
    """What a log has of one resource, newest first."""

    writes: Sequence[LoggedWrite]
    deletions: Sequence[LoggedWrite] = ()
    """Those of `writes` that delete the resource itself."""


class _Finding(NamedTuple):
    write: LoggedWrite
    is_sure: bool
    repeats: Sequence[LoggedWrite]


def authorship_of(question: DriftQuestion, log: ResourceWrites, planned: float | None, is_complete: bool) -> Authorship:
    """`planned` is when the plan began. `is_complete`: the log was read as far back as it goes."""
    if planned is None:
        return _among(question, log, is_complete)
    found = Authorship()
    for until in (planned, planned + _LONGEST_REFRESH):
        earlier = [write for write in log.writes if write.seconds <= until]
        found = _among(question, log._replace(writes=earlier), is_complete)
        if found.changed_by:
            break
    return found


def _among(question: DriftQuestion, log: ResourceWrites, is_complete: bool) -> Authorship:
    deletion = next((write for write in log.writes if write in log.deletions), None)
    writes = log.writes
    if deletion and question.is_gone:
        return Authorship(deletion.by) if deletion.has_ended else Authorship(suspects=(deletion.by,))
    if deletion:  # what came before it was done to an earlier object of the same name
        writes = writes[: writes.index(deletion)]
    if not writes:
        return Authorship()
    findings = [_writer_of(part, writes, is_complete) for part in parts_of(question)]
    found = sorted((finding for finding in findings if finding), key=lambda finding: -finding.write.seconds)
    writers: dict[tuple[str, str], ChangedBy] = {}
    for finding in found:
        writers.setdefault((finding.write.by.name, finding.write.by.kind), finding.write.by)
    if len(writers) == 1 and all(finding and finding.is_sure for finding in findings):
        repeated_by = dict.fromkeys(write.by for finding in found for write in finding.repeats)
        return Authorship(found[0].write.by, repeated_by=tuple(repeated_by))
    return Authorship(suspects=tuple(writers.values()), last_touched_by=writes[0].by)


def _writer_of(part: ChangedPart, writes: Sequence[LoggedWrite], is_complete: bool) -> _Finding | None:
    """The first of the latest writes that all leave the live value. Those after it only repeat it."""
    run: list[tuple[LoggedWrite, RequestEffect]] = []
    follows_other_value = False
    for write, effect in zip(writes, part.effects(writes), strict=True):
        if effect is RequestEffect.DIFFERS:
            follows_other_value = True
            break
        if effect:
            run.append((write, effect))
    if not run:
        return None
    first, effect = run[-1]
    # A person who asks for the value again has made it theirs.
    by_person = (write for write, found in run if found is RequestEffect.WRITES and write.by.is_person)
    if not first.by.is_person and (repeated := next(by_person, None)):
        return _Finding(repeated, repeated.has_ended, [write for write, _ in run if write is not repeated])
    is_sure = effect is RequestEffect.WRITES or follows_other_value or (is_complete and part.is_only_change(first))
    return _Finding(first, is_sure and first.has_ended, [write for write, _ in run[:-1]])
