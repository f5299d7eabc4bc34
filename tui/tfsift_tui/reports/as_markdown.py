"""The report for a pull request. Text from a plan or a commit stands only in code spans and fenced blocks."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from urllib.parse import quote

from tfsift import Change, Review, TfsiftError
from tfsift.overview.diff_lines import Line
from tfsift.overview.groups import Group, GroupSection
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate, GateResult
from tfsift.words import counted
from tfsift_tui.reports import outline, wording
from tfsift_tui.reports.outline import PatchCommand
from tfsift_tui.visible import visible, visible_lines

LONGEST_REPORT = 60_000
"""In bytes. GitHub takes comments of up to 65,536 characters."""
_ROOM_FOR_TITLES, _ROOM_FOR_A_LIST, _ROOM_FOR_GROUP_LINES = 8_000, 6_000, 20_000
_ROOM_FOR_A_BODY, _ROOM_FOR_FENCES = 2_000, 100
_LONGEST_ITEM, _LONGEST_ENTRY, _LONGEST_GROUP = 600, 15_000, 25_000
_MOST_IN_VIEW, _MOST_DANGERS = 20, 6
_LONGEST_FAILURE = 8_000
_ASIDE = (GroupSection.NOISE, GroupSection.ACCEPTED, GroupSection.IGNORED)
_CUT = "Cut to fit a comment.\n"
_TOKEN = re.compile(r"""\(?(?:`[^`]+`|"[^"]+")[).,;:]*(?!\S)|\S+""")
# A word such as GH-12 or OPS-12 would refer to an issue.
_PLAIN_WORD = re.compile(r"(?!.*[A-Za-z]-[0-9])[A-Za-z0-9'→-]*")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    pad = " " if "`" in text else ""
    return f"{_ticks(text, 1)}{pad}{visible(text)}{pad}{_ticks(text, 1)}"


def _word(token: str, as_code: Callable[[str], str]) -> str:
    """Anything might come from a plan that has a character which plain words do not."""
    lead = "(" if token.startswith("(") else ""
    core = token[len(lead) :].rstrip(".,;:")
    core = core if "(" in core else core.rstrip(").,;:")
    if _PLAIN_WORD.fullmatch(core):
        return token
    is_quoted = len(core) > 2 and core[0] == core[-1] and core[0] in '`"'
    return lead + as_code(core[1:-1] if is_quoted else core) + token[len(lead + core) :]


def _prose(text: str) -> str:
    """Code spans are the only place where GitHub makes no links, mentions or emoji."""
    return _TOKEN.sub(lambda found: _word(found[0], _code), visible(text))


def _html(text: str) -> str:
    """The same for the summary of a fold, where Markdown does not work."""

    def as_code(core: str) -> str:
        return f"<code>{html.escape(core, quote=False)}</code>"

    return _TOKEN.sub(lambda found: _word(found[0], as_code), visible(text))


def _fenced(text: str, language: str) -> str:
    fence = _ticks(text, 3)
    return "".join(f"{line}\n" for line in (fence + language, *text.rstrip("\n").split("\n"), fence))


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_ITEM else f"{text[:_LONGEST_ITEM]}…"


def _list(items: Iterable[str], room: int = _ROOM_FOR_A_LIST) -> str:
    kept, more = [], 0
    for item in items:
        room -= _size(item) + 3
        if room < 0:
            more += 1
        else:
            kept.append(f"- {item}\n")
    if more:
        kept.append(f"- **and {more} more, cut to fit a comment**\n")
    return "".join(["\n", *kept]) if kept else ""


def _title(subject: str, headline: str) -> str:
    return f"## tfsift in {_code(_short(subject))}: {headline}\n" if subject else f"## tfsift: {headline}\n"


def _head(overview: Overview, subject: str) -> Iterator[str]:
    yield _title(subject, outline.headline(overview))
    yield _list(f"{_code(name)}: {_prose(_short(state))}" for name, state in outline.root_lines(overview))
    if tally := outline.tally(overview):
        yield f"\n{_prose(_short(tally))}\n"
    alerts = [*(("Danger", text) for text in overview.dropped_roots), *outline.alerts(overview)]
    yield _list(f"**{label}:** {_prose(_short(text))}" for label, text in alerts)


def _fold(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n</details>\n"


def _group_line(overview: Overview, group: Group) -> str:
    title, effect = _html(_short(group.title)), _html(_short(outline.effect(overview, group)))
    dangers = list(outline.dangers(group))
    if not dangers:
        return f"{title} — {effect}"
    lines = [f"{_html(_short(who))} {_html(_short(text))}" for who, text in dangers[:_MOST_DANGERS]]
    if dangers[_MOST_DANGERS:]:
        lines.append(f"and {counted(len(dangers) - _MOST_DANGERS, 'more danger')}")
    return "<br>&emsp;".join([f"⚠️ <b>{title}</b> — {effect}", *lines])


def _fix(group: Group, command: PatchCommand) -> str:
    if group.fix is None:
        return ""
    return f"\nTo {group.fix.summary}:\n\n{_fenced(visible(command.line(group.fix.arguments)), 'sh')}"


class _Groups:
    """Fits the groups into a size: first their lines, the dangerous ones before the rest, and then their rows."""

    def __init__(self, overview: Overview, command: PatchCommand, room: int) -> None:
        self._base, self._command, self.room = overview.base, command, room
        self._cut_lines, self._left_out = 0, list[Change]()
        self._is_under_heading = False
        self._lines: dict[Group, str] = {}
        worst_first = sorted(overview.groups, key=lambda group: not group.dangers)
        for group in worst_first:
            line = _group_line(overview, group)
            if room - self.room + _size(line) > _ROOM_FOR_GROUP_LINES:
                break
            self._lines[group] = line
            self.room -= _size(_fold(line, _CUT))
        self._bodies = {group: self._body(group) for group in worst_first}

    def _fitted(self, lines: list[Line]) -> str:
        """One vast entry must not push out all the others."""
        texts, room = [f"{outline.plain(line)}\n" for line in outline.wrapped(lines)], _LONGEST_ENTRY
        for index, text in enumerate(texts):
            room -= _size(text)
            if room < 0:
                self._cut_lines += len(texts) - index
                return "".join(texts[:index]) + f"    ({counted(len(texts) - index, 'more line')} cut to fit)\n"
        return "".join(texts)

    def _body(self, group: Group) -> str:
        if group not in self._lines or self.room < _ROOM_FOR_A_BODY:
            self._left_out += group.rows
            return _CUT
        fix = _fix(group, self._command)
        fix = fix if _size(fix) < _ROOM_FOR_A_BODY else ""
        texts, shown = [], set[Change]()
        room = min(self.room, _LONGEST_GROUP) - _size(fix) - _ROOM_FOR_FENCES
        for rows, lines in outline.blocks(group):
            text = self._fitted(lines)
            # A run of backticks makes both fences longer.
            room -= _size(text) + 2 * (len(_ticks(text, 3)) - 3)
            if room < 0:
                texts.append(f"  ({_CUT.strip()})\n")
                break
            texts.append(text)
            shown.update(rows)
        self._left_out += [row for row in group.rows if row not in shown]
        body = _fenced("".join(texts), "diff") + fix
        self.room -= _size(body)
        return body

    def _folds(self, groups: Sequence[Group]) -> str:
        folds = [_fold(self._lines[group], self._bodies[group]) for group in groups if group in self._lines]
        if cut := len(groups) - len(folds):
            folds.append(f"\n**and {cut} more, cut to fit a comment**\n")
        return "".join(folds)

    def section(self, section: GroupSection, groups: Sequence[Group]) -> str:
        """A danger is always in view. With a base, so is what the branch does, and the rest is one line."""
        heading = _short(section.heading(self._base))
        is_aside = section in _ASIDE or (self._base is not None and section is not GroupSection.BRANCH)
        count = sum(bool(group.dangers) for group in groups) + (0 if is_aside else _MOST_IN_VIEW)
        in_view, rest = groups[:count], groups[count:]
        if not in_view:
            more = f", and {len(rest) - 1} more" if rest[1:] else ""
            summary = f"<b>{_html(heading)}:</b> {_html(_short(rest[0].title))}{more}"
            if section is GroupSection.OUTSIDE:
                summary += f"; apply would undo {_undone(rest)}"
            # Otherwise the fold would read as a part of the section above.
            lead = "\n### Also in this plan\n\n" if self._is_under_heading else "\n"
            self._is_under_heading = False
            return lead + _fold(summary, self._folds(rest))
        self._is_under_heading = True
        text = f"\n### {_prose(heading)}\n\n{self._folds(in_view)}"
        if rest:
            undone = f"; apply would undo {_undone(rest)}" if section is GroupSection.OUTSIDE else ""
            text += _fold(f"{len(rest)} more{undone}", self._folds(rest))
        return text

    def truncation_note(self) -> str:
        lost, rows = [], self._left_out
        if rows:
            kinds = f"{wording.tally(rows)}; {wording.destroyed(rows)} replaced or destroyed"
            lost.append(f"{counted(len(rows), 'change')} ({kinds})")
        if self._cut_lines:
            lost.append(f"{counted(self._cut_lines, 'line')} of long entries")
        if not lost:
            return ""
        return f"\n**Cut to fit a comment: {' and '.join(lost)} not shown.** `tfsift check` prints all.\n"


def _undone(groups: Sequence[Group]) -> str:
    count = sum(any(row.action != "drift" for row in group.starts) for group in groups)
    if count == len(groups):
        return "it" if count == 1 else "them"
    return f"{count} of them" if count else "none"


def _ended(overview: Overview) -> str:
    names = [_code(_short(name)) for name in outline.ended(overview)]
    heading = outline.ENDED.format(base=overview.base)
    return (
        "\n"
        + _fold(f"<b>{_html(_short(heading))}:</b> {counted(len(names), 'change')}", _list(names, _ROOM_FOR_A_BODY))
        if names
        else ""
    )


def _next_steps(overview: Overview, command: PatchCommand) -> str:
    """What saves an object, ends a danger or ends the noise. Any other fix stands in its group's fold."""
    steps: list[str] = []
    for group in overview.groups:
        if group.destroys and len(steps) < _MOST_DANGERS and (fix := group.fix) and not fix.is_suggested:
            words = command.line(fix.arguments)
            if len(words) <= _LONGEST_ITEM:
                steps.append(f"{_prose(_short(group.title))}: to {fix.summary}, run {_code(words)}")
    if left := outline.dangers_left(overview):
        steps.append(_prose(_short(left)))
    if count := outline.suggested_count(overview):
        steps.append(f"To ignore {counted(count, 'noisy change')}, run {_code(command.line(['--suggested']))}")
    how = f"\n{outline.HOW_TO_WRITE}\n" if len(steps) > bool(left) else ""
    return f"\n### Next steps\n{_list(steps)}{how}" if steps else ""


def _suggested_patch(review: Review, room: int) -> str:
    try:
        diff = review.patch(review.suggestions()).diff().decode(errors="replace") if review.suggestions() else ""
    except TfsiftError as error:
        return f"\nThe suggested patch is left out. {_prose(review.scrub(error.cause))}\n"
    if not diff:
        return ""
    shown = "\n".join(
        line if line.replace("\t", "").isprintable() else visible_lines(line.rstrip("\r")) for line in diff.split("\n")
    )
    text = f"\n<details><summary>Suggested patch (unverified)</summary>\n\n{_fenced(shown, 'diff')}\n</details>\n"
    return (
        text
        if _size(text) <= room
        else "\nThe suggested patch does not fit here: `tfsift patch --suggested` prints it.\n"
    )


def markdown_report(
    overview: Overview,
    gate: Gate,
    outcome: GateResult,
    command: PatchCommand = outline.IN_THIS_FOLDER,
    subject: str = "",
) -> str:
    """`subject` names the root in the title."""
    title, *head = _head(overview, subject)
    ended = _ended(overview)
    closing = " ".join([*outline.closing(overview, gate, outcome), _prose(_short(str(outcome)))])
    ending = f"{_next_steps(overview, command)}\n{closing}\n"
    groups = _Groups(
        overview, command, LONGEST_REPORT - _ROOM_FOR_TITLES - _size("".join([title, *head, ended, ending]))
    )
    parts = [groups.section(section, members) for section, members in outline.sections(overview)]
    patch = ""
    if overview.reviewed and [root.name for root in overview.roots] == ["."]:
        patch = _suggested_patch(overview.reviewed[0][1], groups.room)
    return "".join([title, groups.truncation_note(), *head, *parts, ended, patch, ending])


def failure_report(subject: str, message: str) -> str:
    # Indented, since GitLab takes a line that starts with a slash for a quick action, in some fences too.
    lines = "".join(f"  {line}\n" for line in visible_lines(message).split("\n"))
    return f"{_title(subject, 'The check could not run')}\n{_fenced(lines[:_LONGEST_FAILURE], 'text')}"


def unfinished_report(subject: str) -> str:
    text = "The earlier report is out of date. If this text stays, the job was stopped: run it again."
    return f"{_title(subject, 'The check has started')}\n{text}\n"


def footer(commit: str, log_url: str) -> str:
    parts = []
    if commit:
        parts.append(f"Commit {commit[:7]}")
    if log_url:
        parts.append(f"[Job log]({quote(log_url, safe=':/%')})")
    return f"\n{' · '.join(parts)}\n" if parts else ""
