"""What the library offers to tfsift's own command line and app, beside the public API. It may change in any release."""

from tfsift.diff.lines import Line as DiffLine
from tfsift.diff.lines import Role
from tfsift.remedies.table import REMEDIES
from tfsift.review.details import Source, map_key_of
from tfsift.review.entries import Entry
from tfsift.review.overview import Part, Section
from tfsift.session.advice import MOST_LISTED, Diffs, Facts, Glance, Options, gravest_first
from tfsift.session.batches import Batch, needs_confirmation
from tfsift.session.planning import Arrival, Event, SchemasRead
from tfsift.session.reviews import module_of
from tfsift.session.session import Comparison, Draft, Session
from tfsift.session.state import Proof, State, is_on
from tfsift.session.succession import News
from tfsift.workspace.disk import scratch_folder
from tfsift.workspace.project import OLD_PLAN_WARNING
from tfsift.workspace.roots.estate import WholeEstate
from tfsift.workspace.watching import Planning

__all__ = [
    "MOST_LISTED",
    "OLD_PLAN_WARNING",
    "REMEDIES",
    "Arrival",
    "Batch",
    "Comparison",
    "DiffLine",
    "Diffs",
    "Draft",
    "Entry",
    "Event",
    "Facts",
    "Glance",
    "News",
    "Options",
    "Part",
    "Planning",
    "Proof",
    "Role",
    "SchemasRead",
    "Section",
    "Session",
    "Source",
    "State",
    "WholeEstate",
    "gravest_first",
    "is_on",
    "map_key_of",
    "module_of",
    "needs_confirmation",
    "scratch_folder",
]
