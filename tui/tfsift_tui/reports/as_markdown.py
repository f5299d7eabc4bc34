"""The report for a pull request."""

import re
from collections.abc import Iterator

from tfsift import Change, Review, TfsiftError
from tfsift.words import counted
from tfsift_tui.reports import wording
from tfsift_tui.reports.as_text import difference_lines
from tfsift_tui.visible import visible, visible_lines

LONGEST_REPORT = 60_000
"""In bytes. GitHub takes comments of up to 65,536 characters."""
_ROOM_FOR_THE_END = 1_000
_MOST_ADDRESSES = 10
# Anything in evidence that might come from a plan: it has a character that plain words do not.
_NOT_A_WORD = re.compile(r"`[^`]+`|(?<!\S)(?![A-Za-z0-9'-]+[.,;:]?(?:\s|$))\S*[^\s.,;:]")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    pad = " " * ("`" in text)
    return f"{_ticks(text, 1)}{pad}{visible(text)}{pad}{_ticks(text, 1)}"


def _prose(text: str) -> str:
    """Code spans are the only place where GitHub makes no links, mentions or emoji."""
    return _NOT_A_WORD.sub(
        lambda m: _code(m[0][1:-1] if m[0][0] == m[0][-1] == "`" and len(m[0]) > 2 else m[0]), visible(text)
    )


def _fenced(text: str, language: str, indent: str = "") -> str:
    fence = _ticks(text, 3)
    return "".join(f"{indent}{line}\n" for line in (fence + language, *text.rstrip("\n").split("\n"), fence))


def _item(review: Review, rows: list[Change]) -> str:
    first, scrub = rows[0], review.scrub
    if len(rows) == 1:
        title = _code(scrub(wording.name_of(first)))
    else:
        more = f" and {len(rows) - _MOST_ADDRESSES} more" if rows[_MOST_ADDRESSES:] else ""
        addresses = ", ".join(_code(scrub(row.address)) for row in rows[:_MOST_ADDRESSES])
        title = f"{_code(scrub(first.path or first.action))} on {addresses}{more}"
    accepted = review.accepted(first)
    notes = [
        first.why,
        first.caused_by and f"Caused by {first.caused_by}.",
        first.advice,
        accepted and f"Accepted: {accepted}",
    ]
    link = f" [Details]({first.link})" if first.link else ""
    evidence = _prose(scrub(" ".join(filter(None, notes))))
    text = f"- **{first.action}** {title} ({first.verdict}, {first.cause})  \n  {evidence}{link}\n"
    lines = difference_lines(review, first) if len(rows) == 1 else []
    return text + (_fenced("\n".join(map(visible, lines)), "diff", "  ") if lines else "")


def _items(review: Review, section: str, groups: list[list[Change]]) -> Iterator[list[Change]]:
    for group in groups:
        yield from [group] if section in (wording.NOISE, wording.ACCEPTED) else ([row] for row in group)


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
        if len(text.encode()) <= room
        else "\nThe suggested patch does not fit here: `tfsift patch --suggested` prints it.\n"
    )


def markdown_report(review: Review, allow_noise: bool) -> str:
    parts = [f"## tfsift: {wording.headline(review)}\n\n", " ".join(wording.gate_lines(review, allow_noise)) + "\n"]
    parts += [f"\n> {_prose(notice[:500])}\n" for notice in review.notices[:10]]
    room = LONGEST_REPORT - _ROOM_FOR_THE_END - len("".join(parts).encode())
    left_out: list[Change] = []
    for section, groups in wording.grouped(review):
        is_folded = section in (wording.NOISE, wording.ACCEPTED)
        title = f"{section} ({sum(map(len, groups))})"
        parts.append(f"\n<details><summary>{title}</summary>\n\n" if is_folded else f"\n### {title}\n\n")
        for rows in _items(review, section, groups):
            item = "" if left_out else _item(review, rows)
            if not item or len(item.encode()) > room:
                left_out += rows
            else:
                parts.append(item)
                room -= len(item.encode())
        parts.append("\n</details>\n" if is_folded else "")
    if left_out:
        kinds = f"{wording.tally(left_out)}; {wording.destroyed(left_out)} replaced or destroyed"
        lost = f"{counted(len(left_out), 'change')} ({kinds})"
        parts.insert(2, f"\n**Cut to fit a comment: {lost} not shown.** `tfsift check` lists them all.\n")
    return "".join([*parts, _suggested_patch(review, room)])
