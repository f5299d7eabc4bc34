"""The report for a pull request. Text from a plan or a commit stands only in code spans and fenced blocks."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from tfsift import Change, Review, TfsiftError
from tfsift.overview.diff_lines import Line, Role
from tfsift.overview.sections import Overview, Section
from tfsift.review.gate import Gate, GateResult
from tfsift.words import counted
from tfsift_tui.reports import outline, wording
from tfsift_tui.visible import visible, visible_lines

LONGEST_REPORT = 60_000
"""In bytes. GitHub takes comments of up to 65,536 characters."""
_ROOM_FOR_TITLES, _ROOM_FOR_A_LIST, _LONGEST_ITEM, _LONGEST_ENTRY = 3_000, 8_000, 600, 20_000
_WIDEST_NOTE = 100
_TOKEN = re.compile(r"\(?`[^`]+`[).,;:]*(?!\S)|\S+")
_PLAIN_WORD = re.compile(r"[A-Za-z0-9'-]*")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    pad = " " * ("`" in text)
    return f"{_ticks(text, 1)}{pad}{visible(text)}{pad}{_ticks(text, 1)}"


def _word(token: str) -> str:
    """Anything might come from a plan that has a character which plain words do not."""
    lead = "(" * token.startswith("(")
    core = token[len(lead) :].rstrip(".,;:")
    core = core if "(" in core else core.rstrip(").,;:")
    if _PLAIN_WORD.fullmatch(core):
        return token
    is_quoted = len(core) > 2 and core[0] == core[-1] == "`"
    return lead + _code(core[1:-1] if is_quoted else core) + token[len(lead + core) :]


def _prose(text: str) -> str:
    """Code spans are the only place where GitHub makes no links, mentions or emoji."""
    return _TOKEN.sub(lambda found: _word(found[0]), visible(text))


def _fenced(text: str, language: str) -> str:
    fence = _ticks(text, 3)
    return "".join(f"{line}\n" for line in (fence + language, *text.rstrip("\n").split("\n"), fence))


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_ITEM else f"{text[:_LONGEST_ITEM]}…"


def _list(items: Iterable[str]) -> str:
    kept, room, more = [], _ROOM_FOR_A_LIST, 0
    for item in items:
        room -= _size(item) + 3
        if room < 0:
            more += 1
        else:
            kept.append(f"- {item}\n")
    return "".join(["\n", *kept, f"- **and {more} more, cut to fit a comment**\n" * bool(more)]) if kept or more else ""


def _head(overview: Overview) -> Iterator[str]:
    yield f"## tfsift: {outline.headline(overview)}\n"
    yield _list(f"{_code(name)}: {_prose(_short(state))}" for name, state in outline.root_lines(overview))
    if tally := outline.tally(overview):
        yield f"\n{_prose(_short(tally))}\n"
    yield _list(f"**{label}:** {_prose(_short(text))}" for label, text in outline.alerts(overview))
    dangers = _list(
        f"{_code(_short(who))}: {_prose(_short(text))}{f' ({_prose(when)})' * bool(when)}"
        for who, text, when in outline.dangers(overview)
    )
    yield dangers and f"\n### Danger\n{dangers}"


def _texts(lines: list[Line]) -> Iterator[str]:
    """A fenced block does not wrap, so sentences are wrapped here."""
    for line in lines:
        is_long = line.role is Role.NOTE and len(line.text) > _WIDEST_NOTE
        parts = (
            textwrap.wrap(line.text, _WIDEST_NOTE, break_long_words=False, break_on_hyphens=False) if is_long else ()
        )
        yield from (outline.plain(line._replace(text=part)) + "\n" for part in parts or [line.text])


class _Body:
    """Fills what room there is, in reading order."""

    def __init__(self, room: int) -> None:
        self.room, self.cut_lines = room, 0
        self.left_out: list[Change] = []

    def _fitted(self, lines: list[Line]) -> str:
        """One vast entry must not push out all the others."""
        texts, room = list(_texts(lines)), _LONGEST_ENTRY
        for index, text in enumerate(texts):
            room -= _size(text)
            if room < 0:
                self.cut_lines += len(texts) - index
                return "".join(texts[:index]) + f"    ({counted(len(texts) - index, 'more line')} cut to fit)\n"
        return "".join(texts)

    def section(self, section: Section) -> str:
        texts: list[str] = []
        for _, lines in () if self.left_out else outline.blocks(section):
            text = self._fitted(lines)
            # A run of backticks makes both fences longer.
            size = _size(text) + 2 * (len(_ticks(text, 3)) - 3)
            if size > self.room:
                break
            texts.append(text)
            self.room -= size
        self.left_out += [row for entry in section.entries[len(texts) :] for row in entry.changes]
        title = f"{_prose(section.title[:200])} ({len(section.rows)})"
        body = _fenced("".join(texts), "diff") if texts else "Cut to fit a comment.\n"
        if not section.is_folded:
            return f"\n### {title}\n\n{body}"
        # Markdown does not work in a summary, unless it is a paragraph of its own.
        summary = f"\n\n{title}\n\n" if "`" in title else title
        return f"\n<details><summary>{summary}</summary>\n\n{body}\n</details>\n"

    def truncation_note(self) -> str:
        rows = self.left_out
        kinds = f"{wording.tally(rows)}; {wording.destroyed(rows)} replaced or destroyed"
        lost = [f"{counted(len(rows), 'change')} ({kinds})"] * bool(rows)
        lost += [f"{counted(self.cut_lines, 'line')} of long entries"] * bool(self.cut_lines)
        return f"\n**Cut to fit a comment: {' and '.join(lost)} not shown.** `tfsift check` prints all.\n" * bool(lost)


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


def markdown_report(overview: Overview, gate: Gate, outcome: GateResult) -> str:
    title, *head = _head(overview)
    ending = "".join(f"\n{text}\n" for text in outline.closing(overview, gate, outcome))
    ending += f"\n{_prose(_short(str(outcome)))}\n"
    body = _Body(LONGEST_REPORT - _ROOM_FOR_TITLES - _size("".join([title, *head, ending])))
    parts = [body.section(section) for section in overview.sections]
    if overview.reviewed and [root.name for root in overview.roots] == ["."]:
        parts.append(_suggested_patch(overview.reviewed[0][1], body.room))
    return "".join([title, body.truncation_note(), *head, *parts, ending])
