"""What the text and the Markdown report both say, before either styles it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tfsift import Verdict
from tfsift.overview.diff_lines import Line, Role
from tfsift.overview.entries import Entry
from tfsift.overview.entry_lines import commit_lines, entry_lines
from tfsift.overview.sections import Overview, Part, Section
from tfsift.review.gate import Gate, GateResult
from tfsift.review.root import totals_of
from tfsift.words import counted, listed
from tfsift_tui.reports import wording
from tfsift_tui.visible import visible

_WHEN = {Part.STANDING: "already on {base}", Part.UNPLANNED: "done outside Terraform", Part.ACCEPTED: "accepted"}


class Danger(NamedTuple):
    addresses: str
    text: str
    when: str


def headline(overview: Overview) -> str:
    """Terraform's own totals, which must not pass for the whole where a plan failed."""
    if not overview.reviewed:
        return "No plan"
    if broken := Gate(()).decide(overview.roots).broken:
        where = f" in {counted(len(broken), 'root')}" if len(overview.roots) > 1 else ""
        return f"Planning failed{where}; so far {overview.totals if overview.counts else 'no changes'}"
    return str(overview.totals) if overview.counts else "No changes"


def tally(overview: Overview) -> str:
    rows = [row for _, review in overview.reviewed for row in review.changes]
    parts = [wording.tally(rows)] if rows else []
    sizes = overview.sizes
    if overview.base and rows:
        own, standing = sizes.get(Part.INTRODUCED, 0) + sizes.get(Part.OUTPUTS, 0), sizes.get(Part.STANDING, 0)
        parts.append(f"{own} from this branch, {standing} already on {overview.base}")
    if Part.UNPLANNED in sizes:
        parts.append(f"{sizes[Part.UNPLANNED]} changed outside and not planned")
    return "; ".join(parts)


def root_lines(overview: Overview) -> Iterator[tuple[str, str]]:
    """Each root's name and its state, unless the report is of just one."""
    for root in overview.roots:
        if root.name == "." and root.review and len(overview.roots) == 1:
            continue
        if root.review is None:
            yield root.name, f"FAILED. {' '.join((root.failure or '').split())}"
        else:
            changes = root.review.changes
            state = f"{totals_of([root])}; {wording.tally(changes)}" if changes else "no changes"
            if overview.reached is not None and root.name not in overview.reached:
                state += "; the branch does not reach it"
            yield root.name, state
    if overview.skipped:
        yield listed(overview.skipped), "not reviewed, as the branch changes nothing there"


def alerts(overview: Overview) -> Iterator[tuple[str, str]]:
    yield from (("Failed check", text) for text in overview.failed_checks)
    yield from (("Warning", text) for text in overview.warnings)
    yield from (("Note", text) for text in overview.limits)


def dangers(overview: Overview) -> Iterator[Danger]:
    """Of every section, since apply carries out what is folded too."""
    for section in overview.sections:
        when = _WHEN.get(section.part, "").format(base=overview.base)
        for entry in section.entries:
            addresses: dict[str, list[str]] = {}
            for member, text in entry.dangers:
                addresses.setdefault(text, []).append(member.address)
            yield from (Danger(listed(names), text, when) for text, names in addresses.items())


def blocks(section: Section) -> Iterator[tuple[Entry, list[Line]]]:
    """Each entry with its lines, under a line for its module if that has several. The first lists the commits."""
    sizes = Counter(entry.module for entry in section.entries if not entry.dangers)
    current, commits = "", list(commit_lines(section.entries))
    for entry in section.entries:
        module = entry.module if not entry.dangers and sizes[entry.module] > 1 else ""
        lines = [
            line._replace(depth=line.depth + bool(module))
            for line in entry_lines(section.reviews, entry, within=module, with_commits=False)
        ]
        if module not in ("", current):
            lines.insert(0, Line(" ", 0, f"{module[:-1]}:", Role.HEADING))
        yield entry, commits + lines
        current, commits = module, []


def plain(line: Line) -> str:
    """The sign stands in the first column, where Markdown's highlighting looks for it."""
    return f"{line.sign} {'  ' * line.depth}{'# ' if line.role is Role.NOTE else ''}{visible(line.text)}"


def closing(overview: Overview, gate: Gate, outcome: GateResult) -> Iterator[str]:
    parts = {section.part for section in overview.sections}
    if Part.ACCEPTED in parts:
        yield "Apply still carries out accepted changes, and noise that is not patched."
    elif overview.counts[Verdict.NOISE]:
        yield wording.NOISE_IS_APPLIED
    failing = (row for failure in outcome.failures for _, row in failure.rows)
    if gate.allow_noise and any(row.verdict is Verdict.NOISE for row in failing):
        yield "Noise that replaces a resource does not pass, even with --allow-noise."


def suggestion(overview: Overview) -> str | None:
    count = sum(overview.reviews.suggested(row) is not None for row in overview.reviews.changes)
    flags = "--suggested" if [root.name for root in overview.roots] == ["."] else "--all --suggested"
    return f"`tfsift patch {flags}` makes the patch for {counted(count, 'noisy change')}." if count else None
