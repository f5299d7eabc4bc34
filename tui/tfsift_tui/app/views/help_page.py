"""The help: every key, and what the signs mean."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from tfsift_tui.app.views.keys import GROUPS, key_label
from tfsift_tui.app.views.text import BLANK, StyledLine, labelled, line, width_of
from tfsift_tui.reports.wording import SIGNS

_KEY_COLUMN, _COLUMN = 17, 58
_VERDICTS = {
    "real": "The configuration asks for it.",
    "unsure": "A person must decide.",
    "noise": "Nobody asked for it, and it will return.",
}


def _groups(names: Iterable[str]) -> Iterator[StyledLine]:
    for name in names:
        yield line(name, "bold mark")
        for command in GROUPS[name]:
            yield labelled(" ".join(map(key_label, command.keys)).ljust(_KEY_COLUMN), command.about, "key")
        yield BLANK


def help_page(width: int) -> Iterator[StyledLine]:
    names = list(GROUPS)
    if width < 2 * _COLUMN - 2:
        yield from _groups(names)
    else:
        for left, right in zip_longest(_groups([*names[:2], *names[4:]]), _groups(names[2:4]), fillvalue=BLANK):
            yield StyledLine([*left.spans, (" " * (_COLUMN - width_of(left.spans)), ""), *right.spans])
    yield from (labelled(verdict.ljust(_KEY_COLUMN), about, verdict) for verdict, about in _VERDICTS.items())
    yield StyledLine([span for action, sign in SIGNS.items() for span in ((sign, "bold"), (f" {action}  ", "muted"))])
