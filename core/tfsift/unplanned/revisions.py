"""Releases that were upgraded by hand. Terraform plans nothing for them, and records only a new revision."""

from collections.abc import Iterator
from typing import Any

from tfsift.dangers.fields import at, scalars, top_of
from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange, decode_value
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.catalog import matches
from tfsift.providers.risks import RevisionCounter, risks
from tfsift.values.documents import read_document
from tfsift.values.members import members_apart
from tfsift.values.paths import Steps
from tfsift.words import listed


def _revisions_of(kind: str) -> list[RevisionCounter]:
    return [revision for revision in risks().revision if matches(revision.types, kind)]


def is_record_of_revision(kind: str, attribute: str) -> bool:
    return any(attribute in top_of(revision.path) for revision in _revisions_of(kind))


def new_revisions(resource: ResourceChange, drift: ResourceChange) -> Iterator[tuple[Difference, str]]:
    """Each counter that has moved, with the evidence for its row."""
    for revision in _revisions_of(resource.type):
        state, live = decode_value(drift.change.before), live_values(resource)
        old, new, planned = (at(side, revision.path) for side in (state, live, planned_values(resource)))
        if not old or not new or old == new or planned != new:
            continue
        block, _, name = revision.path.partition(".")
        steps: Steps = (block, 0, name) if isinstance(live[block], list) else (block, name)
        why = "Upgraded or rolled back outside Terraform, and apply leaves it as it is."
        if fields := [field for path in revision.details for field in _changed_fields(path, state, live)]:
            why += f" It differs in {listed(fields)}."
        yield Difference(steps, revision.path, old[0], new[0], old[0]), why


def _changed_fields(path: str, state: Any, live: Any) -> list[str]:
    name = path.rpartition(".")[2]
    old, new = (
        [[field, leaf] for value in at(side, path) for field, leaf in scalars(read_document(value) or value, name)]
        for side in (state, live)
    )
    removed, added = members_apart(old, new)
    return sorted({field for field, _ in (*removed, *added)})
