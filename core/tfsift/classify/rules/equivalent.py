"""The API and the configuration spell one value in two ways."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.equivalence import PADDING, difference_in_spelling
from tfsift.classify.spellings import Place
from tfsift.classify.subject import Subject
from tfsift.plan.diff import DYNAMIC, SET


def spelling_of(subject: Subject) -> str | None:
    difference, kinds = subject.difference, subject.traits.spellings
    live, config = difference.live, difference.config
    if (type(live) is not type(config) and live and config) or isinstance(live, int) or "verbatim" in kinds:
        return None

    def kinds_at(inner: str) -> frozenset[str]:
        # With no schema, the last name may be a field or a map's key.
        path = difference.attribute + inner
        holder, _, name = path.rpartition(".")
        return subject.knowledge.traits(path).spellings | subject.knowledge.traits(holder, name).spellings

    place = Place(
        subject.name,
        kinds,
        subject.key is not None,
        lambda name: subject.diff.live((name,)),
        kinds_at,
    )
    unordered = difference.cut == SET or "unordered" in kinds
    found = difference_in_spelling(live, config, place, unordered, padded=difference.cut != DYNAMIC)
    if found and found != PADDING and subject.guard == "secret":
        # Every byte of a secret counts, unless it is a document that nobody touched.
        return found if found.endswith("formatting") and not subject.drifted else None
    return found


def equivalent(subject: Subject) -> Finding | None:
    difference = subject.difference
    if subject.key is not None and (difference.live is None or difference.config is None):
        return None
    if found := spelling_of(subject):
        return Finding(Verdict.NOISE, Cause.EQUIVALENT, f"The values mean the same and differ only in {found}.")
    return None
