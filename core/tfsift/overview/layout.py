"""The overview of a session's reviews, worked out in full so that a screen can read it from its own thread."""

from collections import Counter
from collections.abc import Sequence

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.overview.dangers import dangers_of
from tfsift.overview.entries import Entry
from tfsift.overview.sections import Overview, Part
from tfsift.review.root import Root


class Layout:
    def __init__(self, roots: Sequence[Root]) -> None:
        overview = Overview(roots)
        self.base, self.totals, self.sections = overview.base, overview.totals, overview.sections
        self.failed_checks, self.warnings = overview.failed_checks, overview.warnings
        self.notices = overview.notices_but_renames  # a screen shows a rename on its rows
        self.failures = {root.name: " ".join(root.failure.split()) for root in roots if root.failure}
        self.sizes = Counter({section.part: len(section.rows) for section in self.sections})
        current = [section for section in self.sections if section.part is not Part.ENDED]
        self.rows = [row for section in current for _, row in section.rows]
        """The plan's rows, and what changed outside it."""
        self.is_clean = all(row.action == "drift" and row.verdict is Verdict.NOISE for row in self.rows)
        self.dangers: dict[Change, list[str]] = {}
        self.renames: dict[Change, Entry] = {}
        for entry in (entry for section in current for entry in section.entries if entry.dangers):
            if entry.is_rename:
                self.renames.update(dict.fromkeys(entry.changes, entry))
                self.dangers[entry.changes[0]] = [text for _, text in entry.dangers]
            else:
                for member in entry.members:
                    self.dangers.update(dangers_of(member.review.context, member.rows))
