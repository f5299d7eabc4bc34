"""Names the key that an edit of a YAML or JSON file sets or removes, so that the same edit of many entries is one."""

import re
from collections import Counter
from functools import cached_property

from tfsift.classify.change import DataKey
from tfsift.evidence.line_changes import LineChanges

_KEY = re.compile(rb"""\s*["']?([A-Za-z_][\w./-]{0,60})["']?:(?:\s|$)""")
_LONGEST_ENTRY = 100


class KeyChanges:
    """The keys on the lines of `source` that `target` lacks."""

    def __init__(self, source: bytes, target: bytes, changes: LineChanges) -> None:
        self._lines, self._target, self._changes = source.splitlines(), target, changes

    def set_on(self, line: int) -> DataKey | None:
        """`source` is the later revision."""
        text = self._outermost(line)
        found = _KEY.match(text)
        return DataKey(found[1].decode(), text.rstrip(b", \t")) if found else None

    def removed_on(self, line: int) -> DataKey | None:
        """`source` is the earlier revision."""
        found = _KEY.match(self._outermost(line))
        return DataKey(found[1].decode(), None) if found and found[1] in self._fewer else None

    @cached_property
    def _fewer(self) -> Counter[bytes]:
        """The keys that `target` has less often. Any other has only got a new value."""
        own, other = (
            Counter(found[1] for line in lines if (found := _KEY.match(line)))
            for lines in (self._lines, self._target.splitlines())
        )
        return own - other

    def _outermost(self, line: int) -> bytes:
        """The first line of the largest entry that comes or goes with this one. Empty if that is in doubt."""
        if line > len(self._lines) or not self._changes.is_exact:
            return b""
        outermost = self._lines[line - 1]
        for above in range(line - 1, 0, -1):
            text = self._lines[above - 1]
            if line - above > _LONGEST_ENTRY:
                return b""
            if text.strip()[:1] in (b"", b"#") or _depth(text) >= _depth(outermost):
                continue
            if self._changes.of(above).is_kept:
                break
            outermost = text
        return outermost


def _depth(line: bytes) -> tuple[int, bool]:
    """The items of a YAML list may stand at the indentation of their key."""
    text = line.lstrip()
    return len(line) - len(text), text.startswith(b"-")
