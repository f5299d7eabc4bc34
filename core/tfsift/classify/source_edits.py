"""Names the edit behind a value: the argument, map entry or block in the source, with its text before and after."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from tfsift.classify.change import SetAt, SourceEdit
from tfsift.classify.context import Context
from tfsift.classify.data_keys import KeyChanges
from tfsift.classify.places import block_sites, editable_place
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.evidence import blame
from tfsift.evidence.line_changes import Fate, LineChanges
from tfsift.evidence.repository import HistoryError
from tfsift.evidence.source_history import Step
from tfsift.hcl.expressions import Expression
from tfsift.hcl.outline import SourcePart, differing_part, part_named
from tfsift.hcl.source import SourceFile

_HCL_ENDINGS = (".tf", ".tofu", ".tfvars", ".hcl", ".tf.json", ".tfvars.json")
_MOST_SITES = 12
_LONGEST_KEY = 200
_Found = tuple[SourceEdit, Expression | None]
"""An edit, with the site of today's value that it wrote. An edit that only takes away has none."""


class EditSearch:
    """Looks for what one step of the history did to the source. `name` picks among several edits of one block."""

    def __init__(self, context: Context, step: Step, name: str = "") -> None:
        self._context, self._step, self._name = context, step, name

    def find(self, address: str, divergence: blame.Divergence) -> _Found | None:
        with suppress(HistoryError, SourceError):
            return next(self._edits(address, *divergence), None)
        return None

    def as_made(self, edit: SourceEdit) -> SourceEdit:
        """Without what later commits did to the same part, such as another item of a list."""
        with suppress(HistoryError, SourceError):
            made = edit.old and edit.new and part_named(self._after(edit.new.file.path), edit.header, edit.names)
            if made and edit.old and made.compact != edit.old.compact:
                return edit._replace(new=made)
        return edit

    def _edits(self, address: str, sites: Sequence[Expression], old: Value, new: Value) -> Iterator[_Found]:
        editable = (site for site in sites if editable_place(self._context, site))
        first = next(editable, None)
        if first and new.operation != "absent" and (edit := self._at(first)):
            yield edit, first
        # A loop's body or a default is as it was. The edit is in what the new part is made of, or the old one was.
        for site in blame.only_in(new, old):
            if (edit := self._at(site)) and _lacks(edit.old, edit.new, site) and self._is_from_step(edit):
                yield edit, site
        for site in blame.only_in(old, new):
            key = "gone", self._revisions, id(site.data), site.start
            if edit := self._context.once(key, partial(self._gone, site)):
                yield edit, None
        for site in (first, *islice(editable, _MOST_SITES)) if first else ():
            if edit := self._at(site) or self._somewhere_in_data_file(site):
                yield edit, None
        declared = self._context.declared(address)
        for site in block_sites(declared, ()) if declared else ():
            if (edit := self._at(site)) and self._is_from_step(edit):
                yield edit, None

    @cached_property
    def _revisions(self) -> tuple[str, str | None]:
        return self._step.before, self._step.commit and self._step.commit.id

    def _file(self, revision: str | None, path: Path) -> SourceFile:
        assert self._context.past
        source = self._context.past.at(revision) if revision else self._context.today
        return source.configuration.sources.at(path)

    def _before(self, path: Path) -> SourceFile:
        return self._file(self._revisions[0], path)

    def _after(self, path: Path) -> SourceFile:
        return self._file(self._revisions[1], path)

    def _changes(self, source: SourceFile, target: SourceFile) -> LineChanges:
        return self._context.once(("lines", source, target), lambda: LineChanges(source.data, target.data))

    def _keys(self, source: SourceFile, target: SourceFile) -> KeyChanges:
        changes = self._changes(source, target)
        return self._context.once(("keys", source, target), lambda: KeyChanges(source.data, target.data, changes))

    def _fate(self, line: int, source: SourceFile, target: SourceFile) -> Fate:
        return self._changes(source, target).of(line)

    def _at(self, site: Expression) -> SourceEdit | None:
        """The edit of today's text at a site."""
        file, place = self._context.configuration.sources.holding(site), editable_place(self._context, site)
        if file is None or place is None:
            return None
        key = "edit", self._revisions, file, site.start, self._name
        return self._context.once(key, partial(self._in, file, site.start, place))

    def _in(self, file: SourceFile, offset: int, place: SetAt) -> SourceEdit | None:
        before = self._before(file.path)
        if before.data == file.data:
            return None
        if not _is_hcl(file):
            return self._of_line(file, file.line_at(offset), place)
        if (found := differing_part(before, file, offset, self._name)) is None:
            return None
        header, names, old, now = found
        if now and place.path == file.path and not now.spans[0][0] <= offset < now.spans[-1][1]:
            place = place._replace(line=file.line_at(now.spans[0][0]))
        return self._with_renamed_key(SourceEdit(place, header, names, old, now), file)

    def _of_line(self, file: SourceFile, line: int, place: SetAt) -> SourceEdit | None:
        """In a data file, lines that one commit adds in a row are one edit."""
        before, after = self._before(file.path), self._after(file.path)
        since = self._fate(line, file, after)
        made = self._fate(since.line, after, before)
        if made.is_kept:
            return None
        if since.is_kept and place.path == file.path:
            place = place._replace(line=self._fate(made.first, after, file).line)
        key = self._keys(after, before).set_on(since.line) if since.is_kept else None
        return SourceEdit(place, (), (), None, None, key)

    def _somewhere_in_data_file(self, site: Expression) -> SourceEdit | None:
        file, place = self._context.configuration.sources.holding(site), editable_place(self._context, site)
        if file and place and not _is_hcl(file) and self._before(file.path).data != self._after(file.path).data:
            return SourceEdit(place, (), (), None, None)
        return None

    def _gone(self, site: Expression) -> SourceEdit | None:
        """The edit that took away the text at a site of an earlier revision."""
        sources = self._context.configuration.sources
        # A value that several revisions share has the site of any one of them.
        old = self._context.once(
            ("file of", id(site.data)),
            lambda: next((file for file in sources.parsed.values() if file.data is site.data), None),
        )
        file = old and sources.at(old.path)
        if not (old and file and file.data != old.data):
            return None
        if (place := editable_place(self._context, Expression(file.data, 0, 0))) is None or place.path != file.path:
            return None
        if not _is_hcl(file):
            after, line = self._after(file.path), old.line_at(site.start)
            fate = self._fate(line, old, after)
            place = place._replace(line=self._fate(fate.line, after, file).line)
            is_gone = not fate.is_kept and self._changes(old, after).is_exact
            return SourceEdit(place, (), (), None, None, self._keys(old, after).removed_on(line)) if is_gone else None
        header, names, now, then = differing_part(file, old, site.start) or ((), (), None, None)
        if not (names and _lacks(now, then, site)):
            return None
        holder = now or (part_named(file, header, names[:-1]) if names[1:] else None)
        line = file.line_at(holder.spans[0][0]) if holder else self._fate(old.line_at(site.start), old, file).line
        edit = SourceEdit(place._replace(line=line), header, names, then, now)
        return self._with_renamed_key(edit, file) if self._is_from_step(edit) else None

    def _is_from_step(self, edit: SourceEdit) -> bool:
        """A later commit may have edited something else nearby."""
        part = edit.new or edit.old
        if part is None:
            return True
        before, after = (part_named(at(part.file.path), edit.header, edit.names) for at in (self._before, self._after))
        return (before and before.compact) != (after and after.compact)

    def _with_renamed_key(self, edit: SourceEdit, file: SourceFile) -> SourceEdit:
        """A key that comes while another with its value goes is one edit, of the map."""
        if (edit.old and edit.new) or not edit.names[1:]:
            return edit
        names = edit.names[:-1]
        old, now = (part_named(found, edit.header, names) for found in (self._before(file.path), file))

        def renamed() -> set[str]:
            after = part_named(self._after(file.path), edit.header, names)
            gone, added = _values_only_in(old, after), _values_only_in(after, old)
            shared = set(gone.values()) & set(added.values())
            return {name for name, text in (gone | added).items() if text in shared}

        if now and edit.names[-1] in self._context.once(("renamed", self._revisions, now), renamed):
            return edit._replace(names=names, old=old, new=now)
        return edit


def _is_hcl(file: SourceFile) -> bool:
    return file.path.name.endswith(_HCL_ENDINGS)


def _lacks(other: SourcePart | None, own: SourcePart | None, site: Expression) -> bool:
    """Whether what is written at a site of `own` is an entry or an item that `other` does not have."""
    if other is None or own is None:
        return True
    if own.value and own.value.start == site.start:
        return False
    # An entry is taken with its key, which may be all that changed.
    window = max(own.spans[0][0], site.start - _LONGEST_KEY)
    start = max(window, *(site.data.rfind(mark, window, site.start) + 1 for mark in b"\n,([{"))
    text = b"".join(site.data[start : site.end].split())
    return other.compact.count(text) < own.compact.count(text)


def _values_only_in(part: SourcePart | None, other: SourcePart | None) -> dict[str, str]:
    if part is None or other is None:
        return {}
    entries = {name: part.child(name) for name in part.names if name not in other.names}
    return {name: entry.value.text for name, entry in entries.items() if entry and entry.value}
