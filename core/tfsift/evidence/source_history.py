"""Walks back through the revisions of what one value depends on, and finds those in which it meant something else."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.comparison import is_same
from tfsift.configuration.files import Files
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.tree import LOCK_FILE, locked_versions
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.evidence import budget
from tfsift.evidence.budget import BudgetError, NotReadYetError
from tfsift.evidence.changes import ANY, FILE
from tfsift.evidence.cut_files import Cut, cuts
from tfsift.evidence.log import Log
from tfsift.evidence.reads import PATH, Interest, Interests, Read
from tfsift.evidence.renames import earlier_address, exists
from tfsift.evidence.repository import Commit, HistoryError, Repository, Revision
from tfsift.evidence.revision_evaluator import RevisionEvaluator
from tfsift.evidence.working_tree import WorkingTree
from tfsift.plan.addresses import Address

Ask = Callable[[RevisionEvaluator, Address], Value]
_MOST_KEPT_BLOCKS = 200_000
_MOST_SINGLE_FILES = 3
_UNCOMMITTED = ""


class Step(NamedTuple):
    """A change of meaning. A value is None in a revision that lacks the instance."""

    commit: Commit | None
    """None for the working tree."""
    old: Value | None
    new: Value | None
    before: str
    """The commit before it; of a merge, the first parent."""


class Lineage(NamedTuple):
    steps: list[Step]
    """The newest first."""
    gap: str | None = None
    """Why there may be more: the end of the sentence "There is no evidence, as …"."""
    since: Commit | None = None
    """The first commit that has the block."""
    is_cut_short: bool = False
    """The gap is tfsift's own doing: the repository has more to tell."""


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


def _paths_beyond(log: Log, interest: Interest) -> list[Path]:
    return [Path(path) for path in interest.paths if not log.covers(path)]


class SourceHistory:
    def __init__(self, repository: Repository, today: RevisionEvaluator) -> None:
        self._repository, self._today = repository, today
        self._configuration = today.configuration
        # Room for a whole walk if memory allows, or each row would work every revision out again.
        room = _MOST_KEPT_BLOCKS // (len(today.plan.by_block) + 1)
        self._at = lru_cache(maxsize=min(max(room, 64), 3 * budget.MOST_REVISIONS))(self._evaluator_at)
        self._widenings = 0
        self._log_outside_head = cache(lambda paths: Log(repository, paths, outside_head=True))
        self.upgrade = cache(self._upgrade)
        self._beyond = lru_cache(maxsize=1024)(_paths_beyond)

    @cached_property
    def _log(self) -> Log:
        folders = {call.module.folder for call in self._configuration.calls if not call.downloads}
        folders |= self._configuration.wrapper_files
        return Log(self._repository, frozenset(filter(self._is_inside, folders)))

    @cached_property
    def _source_files(self) -> int:
        return sum(len(module.names) for module in self._configuration.calls_of)

    @cached_property
    def _working_tree(self) -> WorkingTree:
        return WorkingTree(self._repository.top, self._configuration, self._files(self._repository.head().id))

    def _is_inside(self, path: Path) -> bool:
        return path.is_relative_to(self._repository.top)

    def _files(self, commit: str) -> Files:
        return self._repository.files_at(commit, self._configuration.files, self._configuration.fetched)

    def at(self, commit: str) -> RevisionEvaluator:
        return self._at(commit, self._configuration.folder)

    def _evaluator_at(self, commit: str, root: Path) -> RevisionEvaluator:
        own = self._configuration
        self._today.budget.spend(budget.STEPS_TO_OPEN_A_REVISION + self._source_files)
        named = (
            root / path.relative_to(own.folder) if path.is_relative_to(own.folder) else path for path in self._named
        )
        run = own.run._replace(variable_files=tuple(named))
        return RevisionEvaluator(own.over(self._files(commit), root, run), self._today.plan, self._today)

    @property
    def _named(self) -> tuple[Path, ...]:
        return self._today.root_values.named

    def for_row(self, is_real: bool) -> AbstractContextManager[None]:
        """Holds all that is asked inside it to one row's budget. `is_real` is what the plan alone says of the row."""
        return self._today.budget.for_row(is_real)

    def lineage(
        self, address: Address, ask: Ask, is_enough: Callable[[Step], bool], follows_renames: bool = True
    ) -> Lineage:
        """Every step back to the start, or to the first for which `is_enough` holds."""
        while True:
            steps: list[Step] = []
            try:
                return self._walk(_Place(self._configuration.folder, address, follows_renames), ask, is_enough, steps)
            except HistoryError as error:
                return Lineage(steps, str(error), is_cut_short=isinstance(error, BudgetError))
            except _BeyondLogError as beyond:
                self._widen(set(beyond.args))

    def _count_visit(self, earlier_visits: int) -> None:
        if earlier_visits > budget.MOST_REVISIONS:
            raise BudgetError(f"tfsift compares no more than {budget.MOST_REVISIONS} revisions of a value")
        self._today.budget.spend(budget.STEPS_TO_VISIT_A_REVISION)

    def _widen(self, paths: set[Path]) -> None:
        """Reads the log again with more paths. After a few times it takes whole folders, to need fewer readings."""
        for _ in range(self._widenings // _MOST_SINGLE_FILES):
            paths = {path.parent if self._is_inside(path.parent) else path for path in paths}
        self._widenings += 1
        self._log = Log(self._repository, self._log.paths | paths)

    def _evaluate(self, source: RevisionEvaluator, place: _Place, ask: Ask, interests: Interests) -> Value | None:
        value, reads = source.recall(lambda: ask(source, place.address) if exists(source, place.address) else None)
        added = interests.add(reads.interests())
        if beyond := [path for interest in added for path in self._beyond(self._log, interest)]:
            if not all(map(self._is_inside, beyond)):
                raise HistoryError("a part of the source is outside the repository")
            raise _BeyondLogError(*beyond)
        return value

    def _walk(self, place: _Place, ask: Ask, is_enough: Callable[[Step], bool], steps: list[Step]) -> Lineage:
        head, interests = self._repository.head(), Interests()
        self._today.budget.spend_on_today(budget.STEPS_TO_VISIT_A_REVISION)
        last = self._evaluate(self._today, place, ask, interests)
        if any(map(self._working_tree.has_submodule, interests)):
            raise HistoryError("a part of the source is in a submodule")
        todays = list(interests)
        since, unreadable = None, None

        def at(commit: str, place: _Place) -> Value | None:
            return self._evaluate(self._at(commit, place.root), place, ask, interests)

        for count, revision in enumerate(self._revisions(head.id, interests)):
            self._count_visit(count)
            try:
                # The latest change is the likeliest to be under review, so it is always worth the larger budget.
                with nullcontext() if count else self.for_row(is_real=False):
                    places = [self._earlier_place(place, revision, parent) for parent in revision.parents]
                    olds = list(map(at, revision.parents, places))
            except SourceError:  # such a revision was never applied, unless it is tfsift that cannot read it
                if not revision.id:
                    raise HistoryError("the committed source cannot be read") from None
                unreadable = "an earlier revision of the source cannot be read"
                continue
            if not olds:
                since = since if last is None else revision.id
                continue
            new, is_today = last, not revision.id or (count, revision.id) == (0, head.id)
            if not is_today and (self._log.follows_a_merge(revision) or not is_same(olds[0], last)):
                with suppress(SourceError):  # then it answers for what differs once the source can be read again
                    new = at(revision.id, place)
            # A merge that keeps one side's value has not made it, and the other side's commits are still to come.
            kept = next((side for side, old in enumerate(olds) if is_same(old, new)), None)
            changed_from = olds
            if kept is not None:
                changed_from = [] if is_same(new, last) else [new]
            for old in changed_from:
                steps.append(Step(self.commit(revision.id), old, new, revision.parents[0]))
                since = revision.id if old is None else since
                if is_enough(steps[-1]):
                    return Lineage(steps)
            place, last, unreadable = places[kept or 0], olds[kept or 0], None
        if head.is_shallow:
            return Lineage(steps, f"this is a shallow clone ({head.how_to_deepen})")
        if not head.has_parent:
            return Lineage(steps, "the repository has a single commit")
        gap = unreadable or (None if since else "the block is in no commit yet")
        if not gap and (unrecorded := self._working_tree.first_in_no_commit(todays)):
            gap = f"{unrecorded.relative_to(self._repository.top)} is in no commit"
        if not gap and (
            encrypted := min((path for interest in interests for path in interest.encrypted), default=None)
        ):
            gap = f"{Path(encrypted).relative_to(self._repository.top)} is encrypted in git"
        return Lineage(steps, gap, self.commit(since) if since else None)

    def commit(self, revision: str) -> Commit | None:
        return self._repository.commit(revision) if revision else None

    def _revisions(self, head: str, interests: Interests) -> Iterator[Revision]:
        if any(map(self._working_tree.differs, interests)):
            yield Revision(_UNCOMMITTED, (head,), ())
        position = -1
        while (found := self._log.after(position, interests)) is not None:
            yield self._log.revisions[position := found]

    def _earlier_place(self, place: _Place, revision: Revision, parent: str) -> _Place:
        """Follows an instance through a rename of its root's folder, or of itself."""

        def after() -> RevisionEvaluator:
            return self._at(revision.id, place.root) if revision.id else self._today

        root = place.root
        if revision.id and not self._at(parent, root).configuration.has_source and after().find(place.address):
            root = self._earlier_root(place, revision.id, parent)
        if not place.may_be_renamed:
            return place._replace(root=root)
        return _Place(root, earlier_address(place.address, self._at(parent, root), after), may_be_renamed=True)

    def _earlier_root(self, place: _Place, commit: str, parent: str) -> Path:
        removals = {old: new for old, new in self._repository.removals(commit).items() if is_source_name(old.name)}
        roots = {old.parent for old, new in removals.items() if new and new.parent == place.root}
        if not roots:  # git sees no rename in a file that is much edited as well
            folders = {old.parent for old in removals}
            emptied = (folder for folder in folders if not self._at(commit, folder).configuration.has_source)
            roots = {folder for folder in emptied if self._at(parent, folder).find(place.address)}
        if len(roots) > 1:
            raise HistoryError("the root module was put together from several folders")
        return roots.pop() if roots else place.root

    def outside_head(self, address: Address, ask: Ask, fits: Callable[[Value], bool]) -> tuple[str, Commit] | None:
        """The latest commit that HEAD lacks and whose value fits, with the ref that has it.

        The ref is empty for a commit that only the reflog has. Raises HistoryError if there are too many.
        """
        interests, log = Interests(), self._log_outside_head(self._log.paths)
        if log.is_empty:
            return None
        interests.add(self._today.recall(lambda: ask(self._today, address))[1].interests())
        position, visits = log.after(-1, interests), 0
        while position is not None:
            self._count_visit(visits)
            revision = log.revisions[position]
            with suppress(SourceError):  # such a revision was never applied
                source = self._at(revision.id, self._configuration.folder)
                if source.configuration.has_source and exists(source, address):
                    value, reads = source.recall(partial(ask, source, address))
                    if fits(value):
                        return revision.ref, self._repository.commit(revision.id)
                    interests.add(reads.interests())
            position, visits = log.after(position, interests), visits + 1
        return None

    @cached_property
    def cuts_near_ignores(self) -> list[Cut]:
        """The latest changes that may have taken an ignore out."""
        try:
            committed = self._files(self._repository.head().id)
            return list(cuts(self._repository, self._log, self._configuration.files, committed, b"ignore"))
        except HistoryError:
            return []

    def _upgrade(self, provider: str) -> Upgrade | None:
        """The last change of a provider's version in the lock file."""
        lock, interests = self._configuration.folder / LOCK_FILE, Interests()
        in_lock = Interest(frozenset([Read(PATH, str(lock))]))
        in_lock.keys = {(FILE, str(lock), ANY)}
        interests.add([in_lock])
        if not (new := self._configuration.locked.get(provider)):
            return None
        try:
            for revision in self._revisions(self._repository.head().id, interests):
                old = revision.parents and locked_versions(self._files(revision.parents[0]).read(lock)).get(provider)
                if old != new:
                    is_latest = not revision.id or revision is self._log.revisions[0]
                    return Upgrade(self.commit(revision.id), old, new, is_latest) if old else None
        except NotReadYetError:
            raise
        except HistoryError:
            pass
        return None
