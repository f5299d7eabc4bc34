"""Walks back through the revisions of what one value depends on, and finds those in which it meant something else."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.files import Files
from tfsift.configuration.likeness import fingerprint
from tfsift.configuration.partial import Value
from tfsift.configuration.tree import LOCK_FILE, Configuration, locked_versions
from tfsift.errors import SourceError
from tfsift.evidence.log import Interests, Log, keys_of
from tfsift.evidence.recollection import Read, Recollection, exists
from tfsift.evidence.repository import Commit, HistoryError, Repository, Revision, Touch
from tfsift.plan.addresses import Address, ModuleStep, parse_address

Ask = Callable[[Recollection, Address], Value]
_MOST_REVISIONS = 300
_MOST_KEPT_BLOCKS = 200_000
_MOST_SINGLE_FILES = 3
_UNCOMMITTED = ""


class Step(NamedTuple):
    """A change of meaning. A value is None in a revision that lacks the instance."""

    commit: Commit | None
    """None for the working tree."""
    old: Value | None
    new: Value | None


class Lineage(NamedTuple):
    steps: list[Step]
    """The newest first."""
    gap: str | None = None
    """Why there may be more: the end of the sentence "There is no evidence, as …"."""
    since: Commit | None = None
    """The first commit that has the block."""


class Upgrade(NamedTuple):
    commit: Commit | None
    old: str
    new: str
    is_latest: bool
    """Nothing else in the root's source has been committed since."""


class _Place(NamedTuple):
    root: Path
    address: Address
    may_be_renamed: bool


class _BeyondLogError(Exception):
    pass


class Past:
    def __init__(self, repository: Repository, today: Recollection) -> None:
        self._repository, self._today = repository, today
        self._configuration = today.configuration
        # Room for a whole walk if memory allows, or each row would work every revision out again.
        room = _MOST_KEPT_BLOCKS // (len(today.plan.by_block) + 1)
        self._at = lru_cache(maxsize=min(max(room, 64), 3 * _MOST_REVISIONS))(self._recollect)
        self._widenings = 0
        self.upgrade = cache(self._upgrade)
        self._uncommitted = cache(self._uncommitted_in)

    @cached_property
    def _log(self) -> Log:
        folders = {call.module.folder for call in self._configuration.calls if not call.downloads}
        folders |= self._configuration.wrapper_files
        return Log(self._repository, frozenset(filter(self._is_inside, folders)))

    def _is_inside(self, path: Path) -> bool:
        return path.is_relative_to(self._repository.top)

    def _files(self, commit: str) -> Files:
        return self._repository.files_at(commit, self._configuration.files, self._configuration.fetched)

    def _recollect(self, commit: str, root: Path) -> Recollection:
        own = self._configuration
        named = (
            root / path.relative_to(own.folder) if path.is_relative_to(own.folder) else path for path in self._named
        )
        run = own.run._replace(variable_files=tuple(named))
        return Recollection(own.over(self._files(commit), root, run), self._today.plan, self._today)

    @property
    def _named(self) -> tuple[Path, ...]:
        return self._today.root_values.named

    def lineage(
        self, address: Address, ask: Ask, is_enough: Callable[[Step], bool], follows_renames: bool = True
    ) -> Lineage:
        """Every step back to the start, or to the first for which `is_enough` holds."""
        while True:
            steps: list[Step] = []
            try:
                return self._walk(_Place(self._configuration.folder, address, follows_renames), ask, is_enough, steps)
            except HistoryError as error:
                return Lineage(steps, str(error))
            except _BeyondLogError as beyond:
                self._widen(set(beyond.args))

    def _widen(self, paths: set[Path]) -> None:
        """Each time the log is read anew, so where each row has a file of its own, it takes ever wider folders."""
        for _ in range(self._widenings // _MOST_SINGLE_FILES):
            paths = {path.parent if self._is_inside(path.parent) else path for path in paths}
        self._widenings += 1
        self._log = Log(self._repository, self._log.paths | paths)

    def _answer(self, source: Recollection, place: _Place, ask: Ask, interests: Interests) -> Value | None:
        value, reads = source.recall(lambda: ask(source, place.address) if exists(source, place.address) else None)
        interests.add(reads)
        if beyond := [path for path in interests.paths if not self._log.covers(path)]:
            if not all(map(self._is_inside, beyond)):
                raise HistoryError("a part of the source is outside the repository")
            raise _BeyondLogError(*beyond)
        return value

    def _walk(self, place: _Place, ask: Ask, is_enough: Callable[[Step], bool], steps: list[Step]) -> Lineage:
        head, interests = self._repository.head(), Interests(self._configuration.fetched)
        last = self._answer(self._today, place, ask, interests)
        since, unreadable = None, None
        for count, revision in enumerate(self._revisions(head.id, interests)):
            if count > _MOST_REVISIONS:
                raise HistoryError(f"tfsift compares no more than {_MOST_REVISIONS} revisions of a value")
            if not revision.parents and last is not None:
                since = revision.id
            try:
                for parent in revision.parents:
                    earlier = self._earlier_place(place, revision, parent)
                    old = self._answer(self._at(parent, earlier.root), earlier, ask, interests)
                    new = last
                    if revision.id and not _is_same(old, last):  # on another branch, `last` is not this commit's
                        new = self._answer(self._at(revision.id, place.root), place, ask, interests)
                    is_step, place, unreadable = not _is_same(old, new), earlier, None
                    if is_step or not _is_same(old, last):
                        steps.append(Step(self._commit(revision.id), old, new))
                        since = revision.id if old is None else since
                        if is_enough(steps[-1]):
                            return Lineage(steps)
                    last = old
            except SourceError:  # such a revision was never applied, unless it is tfsift that cannot read it
                unreadable = "an earlier revision of the source cannot be read"
        if head.is_shallow:
            return Lineage(steps, "this is a shallow clone (check out with `fetch-depth: 0`)")
        if not head.has_parent:
            return Lineage(steps, "the repository has a single commit")
        gap = unreadable or (None if since else "the block is in no commit yet")
        return Lineage(steps, gap, self._commit(since) if since else None)

    def _commit(self, revision: str) -> Commit | None:
        return self._repository.commit(revision) if revision else None

    def _revisions(self, head: str, interests: Interests) -> Iterator[Revision]:
        if any(not keys.isdisjoint(interests.keys) for keys in map(self._uncommitted, list(interests.paths))):
            yield Revision(_UNCOMMITTED, (head,), ())
        position = -1
        while (found := self._log.after(position, interests)) is not None:
            yield self._log.revisions[position := found]

    def _uncommitted_in(self, path: Path) -> set[tuple[str, Path]]:
        """The keys of the changes that the working tree makes to a file, or to a folder's source."""
        disk, committed = self._configuration.files, self._files(self._repository.head().id)
        now, then = set(disk.names(path)), set(committed.names(path))
        names, on_one_side = now | then, now ^ then
        touches = [Touch(one, None, None) for one in ([path / name for name in names] if names else [path])]

        def differs(touch: Touch) -> bool:
            if names and len(keys_of(touch)) == 2:  # of a file that is no source, only its being there counts here
                return touch.path.name in on_one_side
            return disk.read(disk.real(touch.path)) != committed.read(committed.real(touch.path))

        changed = [touch._replace(is_link=disk.real(touch.path) != touch.path) for touch in touches if differs(touch)]
        return {key for touch in changed for key in keys_of(touch)}

    def _earlier_place(self, place: _Place, revision: Revision, parent: str) -> _Place:
        """Follows a block through a rename of its root's folder, or of itself."""
        before = self._at(parent, place.root).configuration
        if before.find(place.address):
            return place
        after = self._at(revision.id, place.root).configuration if revision.id else self._configuration
        if not after.find(place.address):
            return place
        if not before.has_source and revision.id:
            renames = self._repository.renames(revision.id)
            roots = {renames[file.path].parent for file in after.root.module.sources if file.path in renames}
            if len(roots) > 1:
                raise HistoryError("the root module was put together from several folders")
            place = place._replace(root=roots.pop() if roots else place.root)
            before = self._at(parent, place.root).configuration
        if before.find(place.address) or not place.may_be_renamed:
            return place
        return place._replace(address=self._earlier_address(place.address, before, after))

    def _earlier_address(self, address: Address, before: Configuration, after: Configuration) -> Address:
        resource = self._today.plan.by_address.get(str(address))
        moved_from = parse_address(resource.previous_address or "") if resource else None
        if moved_from and before.find(moved_from):
            return moved_from
        names = (parse_address(one.address) for one in before.everywhere(address.mode) if one.type == address.type)
        gone = [name for name in names if name and not after.find(name)]
        gone = [name for name in gone if name.name == address.name] or gone
        if len(gone) > 1:
            raise HistoryError("the block may have had another address")
        if not gone:
            return address
        keys = [step.key for step in address.module] if len(address.module) == len(gone[0].module) else []
        module = tuple(ModuleStep(name, keys[depth] if keys else None) for depth, name in enumerate(gone[0].calls))
        return gone[0]._replace(module=module, key=address.key)

    def _upgrade(self, provider: str) -> Upgrade | None:
        """The last change of a provider's version in the lock file."""
        lock, interests = self._configuration.folder / LOCK_FILE, Interests(self._configuration.fetched)
        interests.add({Read(lock, (), ())})
        interests.keys = {key for key in interests.keys if key[1] == lock}
        if not (new := self._configuration.locked.get(provider)):
            return None
        try:
            for revision in self._revisions(self._repository.head().id, interests):
                old = revision.parents and locked_versions(self._files(revision.parents[0]).read(lock)).get(provider)
                if old != new:
                    is_latest = not revision.id or revision is self._log.revisions[0]
                    return Upgrade(self._commit(revision.id), old, new, is_latest) if old else None
        except HistoryError:
            pass
        return None


def _is_same(one: Value | None, other: Value | None) -> bool:
    return one is other or (one is not None and other is not None and fingerprint(one) == fingerprint(other))
