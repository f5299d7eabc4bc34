"""The help: how the app works, what each key does, and what the signs mean."""

from collections.abc import Iterator

from tfsift_tui.app.views.keys import TOPICS, key_label
from tfsift_tui.app.views.text import BLANK, StyledLine, labelled, line
from tfsift_tui.reports.wording import SIGNS

_KEY_COLUMN = 16
_INTRODUCTION = (
    "Each line is one cause, with all the changes that follow from it. The worst come first, and ! is a danger.",
    "A key at the right of a line is its best fix. Pressing it makes a mark, and changes no file. "
    "Then v proves your marks with a new plan, and w writes them. tfsift never runs apply.",
)
_VERDICTS = {
    "real": "An edit of the source asks for it.",
    "unsure": "tfsift cannot tell, so you decide.",
    "noise": "Nobody asked for it, and it will return after an apply.",
}


def help_page(_: int) -> Iterator[StyledLine]:
    yield from map(line, _INTRODUCTION)
    for topic, commands in TOPICS.items():
        yield from (BLANK, line(topic, "bold mark"))
        for command in commands:
            names = " ".join(map(key_label, command.keys)).ljust(_KEY_COLUMN)
            explanation = f". {command.explanation}" if command.explanation else ""
            yield StyledLine([(names, "key"), (command.about, ""), (explanation, "muted")], _KEY_COLUMN)
    yield from (BLANK, line("Words and signs", "bold mark"))
    yield from (labelled(verdict.ljust(_KEY_COLUMN), about, verdict) for verdict, about in _VERDICTS.items())
    yield StyledLine([span for action, sign in SIGNS.items() for span in ((sign, "bold"), (f" {action}  ", "muted"))])
