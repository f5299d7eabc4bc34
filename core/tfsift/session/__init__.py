"""What the library offers to tfsift's own command line and app, beside the public API. It may change in any release."""

from tfsift.classify.change import SetAt
from tfsift.configuration.settings_schema import settings_schema
from tfsift.dangers.danger import Harm
from tfsift.overview.diff_lines import Line as DiffLine
from tfsift.overview.diff_lines import Role
from tfsift.overview.group_fixes import GroupFix
from tfsift.overview.groups import Group, GroupSection
from tfsift.overview.source_text import BlockSource, map_key_of, module_of
from tfsift.remedies.table import REMEDIES
from tfsift.roots.proofs import note_for_this_root_only
from tfsift.session.advice import MOST_LISTED, Diffs, Facts, GroupFacts, Options, RowSummary, diffs_of, gravest_first
from tfsift.session.attribution import Attribution, can_attribute
from tfsift.session.batches import Batch, needs_confirmation
from tfsift.session.drafts import PendingPatch
from tfsift.session.planning import Event, PlanResult, SchemasRead
from tfsift.session.refinements import Comparison, NewReviews, WriterLookup
from tfsift.session.session import Session
from tfsift.session.state import MarkChanges, Proof, State, is_on
from tfsift.workspace.arguments import check_plan_arguments
from tfsift.workspace.disk import scratch_folder
from tfsift.workspace.environment import without_hook_variables
from tfsift.workspace.project import OLD_PLAN_WARNING
from tfsift.workspace.roots.root_set import RootSet
from tfsift.workspace.watching import Planning

__all__ = [
    "MOST_LISTED",
    "OLD_PLAN_WARNING",
    "REMEDIES",
    "Attribution",
    "Batch",
    "BlockSource",
    "Comparison",
    "DiffLine",
    "Diffs",
    "Event",
    "Facts",
    "Group",
    "GroupFacts",
    "GroupFix",
    "GroupSection",
    "Harm",
    "MarkChanges",
    "NewReviews",
    "Options",
    "PendingPatch",
    "PlanResult",
    "Planning",
    "Proof",
    "Role",
    "RootSet",
    "RowSummary",
    "SchemasRead",
    "Session",
    "SetAt",
    "State",
    "WriterLookup",
    "can_attribute",
    "check_plan_arguments",
    "diffs_of",
    "gravest_first",
    "is_on",
    "map_key_of",
    "module_of",
    "needs_confirmation",
    "note_for_this_root_only",
    "scratch_folder",
    "settings_schema",
    "without_hook_variables",
]
