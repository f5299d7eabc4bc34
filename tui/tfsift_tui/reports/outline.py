"""What the text and the Markdown report both say, before either styles it."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tfsift import Change, Verdict
from tfsift.overview.diff_lines import Line, Role
from tfsift.overview.entry_lines import commit_lines, entry_lines
from tfsift.overview.groups import Group, GroupSection
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate, GateResult
from tfsift.review.root import totals_of
from tfsift.words import counted, listed
from tfsift_tui.reports import wording
from tfsift_tui.visible import visible

_WIDEST_SENTENCE = 100
ENDED = "Planned on {base}, but not on this branch"
HOW_TO_WRITE = "`tfsift patch` prints a patch. Add `--verify --write` to prove it with a new plan and write it."


class PatchCommand(NamedTuple):
    """What stands around a fix's own arguments, so that its command patches the roots of the report."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()
    base: Sequence[str] = ()
    """For a fix that picks the noise itself, where the base shows that some rows are not noise."""

    def line(self, arguments: Sequence[str]) -> str:
        base = self.base if {"--suggested", "--ignore-globally"} & set(arguments) else ()
        return shlex.join(["tfsift", "patch", *self.before, *base, *arguments, *self.after])


IN_THIS_FOLDER = PatchCommand()


def headline(overview: Overview) -> str:
    """Terraform's own totals, which must not pass for the whole where a plan failed."""
    if not overview.reviewed:
        return "No plan"
    if broken := Gate(()).decide(overview.roots).broken:
        where = f" in {counted(len(broken), 'root')}" if len(overview.roots) > 1 else ""
        return f"Planning failed{where}; so far {overview.totals if overview.counts else 'no changes'}"
    return str(overview.totals) if overview.counts else "No changes"


def tally(overview: Overview) -> str:
    rows = [row for group in overview.groups for row in group.rows]
    if not rows:
        return ""
    text = f"{counted(len(overview.groups), 'cause')} behind {counted(len(rows), 'change')}"
    # The totals above count resources, and a resource may have several changes.
    resources = {row.full_address for row in rows if row.resource}
    if 0 < len(resources) < len(rows):
        text += f" in {counted(len(resources), 'resource')}"
    text += f" ({wording.tally(rows)})"
    return f"{text}, compared with {overview.base}" if overview.base else text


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
                state += "; the branch changes nothing that it uses"
            yield root.name, state
    if overview.skipped:
        yield listed(overview.skipped), "not reviewed, as the branch changes nothing there"


def alerts(overview: Overview) -> Iterator[tuple[str, str]]:
    yield from (("Failed check", text) for text in overview.failed_checks)
    yield from (("Warning", text) for text in overview.warnings)
    yield from (("Note", text) for text in overview.limits)


def sections(overview: Overview) -> Iterator[tuple[GroupSection, list[Group]]]:
    return ((section, list(groups)) for section, groups in groupby(overview.groups, lambda group: group.section))


def effect(overview: Overview, group: Group) -> str:
    """What apply will do; in which roots, if several have changes; and how much of it is noise, if only some is."""
    text = group.effect
    if len(overview.changed_roots) > 1:
        text += f" in {listed(group.roots)}"
    noise = sum(row.verdict is Verdict.NOISE for row in group.rows)
    if noise and group.section not in (GroupSection.NOISE, GroupSection.IGNORED):
        text += "; noise" if noise == len(group.rows) else f"; {noise} of {len(group.rows)} changes are noise"
    return text


def dangers(group: Group) -> Iterator[tuple[str, str]]:
    """The addresses, and what follows them in a sentence."""
    for danger, rows in group.dangers:
        yield f"{listed(list(dict.fromkeys(map(group.address, rows))))}:", danger.text


def blocks(group: Group) -> Iterator[tuple[Sequence[Change], list[Line]]]:
    """The edit, then each entry, with the rows that its lines show. A module with several entries is named once."""
    lines = list(commit_lines(group.entries))
    if group.source_lines:
        lines += [
            Line(" ", 0, f"{group.place}:", Role.HEADING),
            *(line._replace(depth=1) for line in group.source_lines),
        ]
    elif group.data_places:
        lines.append(Line(" ", 0, f"Edited at {listed(list(map(str, group.data_places)))}.", Role.NOTE))
    yield (), lines
    sizes, current = Counter(entry.module for entry in group.entries), ""
    for entry in group.entries:
        module = entry.module if sizes[entry.module] > 1 else ""
        lines = list(entry_lines(entry, within=module, with_commits=False))
        if module:
            lines = [line._replace(depth=line.depth + 1) for line in lines]
        if module not in ("", current):
            lines.insert(0, Line(" ", 0, f"{module[:-1]}:", Role.HEADING))
        yield entry.changes, lines
        current = module
    if reads := group.quiet_reads:
        yield reads, [Line(" ", 0, f"Read during apply: {', '.join(map(group.address, reads))}", Role.NOTE)]


def ended(overview: Overview) -> Iterator[str]:
    """The rows of the base's plan that this one no longer has."""
    for root, review in overview.reviewed:
        yield from (
            f"{root.address(row.address)} {review.scrub(row.path or f'({row.action})')}" for row in review.ended
        )


def sentence_lines(text: str) -> list[str]:
    """For a fenced block, which does not wrap."""
    if len(text) <= _WIDEST_SENTENCE:
        return [text]
    return textwrap.wrap(text, _WIDEST_SENTENCE, break_long_words=False, break_on_hyphens=False)


def wrapped(lines: Iterable[Line]) -> Iterator[Line]:
    """Notes are wrapped, and values are not."""
    for line in lines:
        if line.role is Role.NOTE:
            yield from (line._replace(text=part) for part in sentence_lines(line.text))
        else:
            yield line


def plain(line: Line) -> str:
    """The sign stands in the first column, where Markdown's highlighting looks for it."""
    return f"{line.sign} {'  ' * line.depth}{'# ' if line.role is Role.NOTE else ''}{visible(line.text)}"


def closing(overview: Overview, gate: Gate, outcome: GateResult) -> Iterator[str]:
    if any(row.action != "drift" for row in overview.reviews.accepted):
        yield "Apply still carries out accepted changes, and noise that is not patched."
    elif overview.counts[Verdict.NOISE]:
        yield wording.NOISE_IS_APPLIED
    failing = (row for failure in outcome.failures for _, row in failure.rows)
    if gate.allow_noise and any(row.verdict is Verdict.NOISE for row in failing):
        yield "Noise that replaces a resource does not pass, even with --allow-noise."


def dangers_left(overview: Overview) -> str | None:
    """What to do about the dangers that were made outside Terraform and that outlast an apply."""
    open_groups = (group for group in overview.groups if group.section is GroupSection.OUTSIDE)
    count = sum(any(rows[0].action == "drift" for _, rows in group.dangers) for group in open_groups)
    if not count:
        return None
    them = "it" if count == 1 else "them"
    what = f"Apply leaves {counted(count, 'danger')} made outside Terraform."
    return f"{what} Undo {them} by hand, or accept {them} in `tfsift review`."


def suggested_count(overview: Overview) -> int:
    return sum(overview.reviews.suggested(row) is not None for row in overview.reviews.changes)
