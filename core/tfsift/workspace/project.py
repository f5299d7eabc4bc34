"""A root module on disk: the way into the library."""

import contextlib
import dataclasses
import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import msgspec

from tfsift.classify.causes import Verdict
from tfsift.configuration.settings import Settings, merged
from tfsift.errors import TfsiftError
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.plan.reading import reading_values
from tfsift.providers.schemas import Schemas
from tfsift.remedies.offers import Mark
from tfsift.review.review import Review
from tfsift.workspace.arguments import plan_options
from tfsift.workspace.disk import repository_of
from tfsift.workspace.plans import LoadedPlan, local_state, read_plan, run_plan
from tfsift.workspace.progress import Progress, quiet
from tfsift.workspace.remote.backend import host_of
from tfsift.workspace.remote.runs import RemoteRun, plan_of_run
from tfsift.workspace.reviewing import RootOptions, review_of
from tfsift.workspace.root_folder import RootFolder
from tfsift.workspace.schema_cache import SchemaCache
from tfsift.workspace.store import SavedMark, has_unfinished_write

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch
    from tfsift.review.base import Base
    from tfsift.review.proof import Verification
    from tfsift.workspace.base_plan import BasePlanner
    from tfsift.workspace.reach.finding import FoundRoot
    from tfsift.workspace.verifying import Verifier
    from tfsift.workspace.who.source import FetchedLogs
    from tfsift.workspace.writing import Writer

OLD_PLAN_WARNING = "A plan saved before this still holds the changes and must not be applied. Plan again."


@contextlib.contextmanager
def _without_collector() -> Iterator[None]:
    """Decoding makes millions of objects and no cycles, and the collector would walk them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _without_secrets(review: Review, marks: Iterable[Mark]) -> Iterable[Mark]:
    """A mark that names its row by a secret cannot be stored."""
    for mark in marks:
        if all(review.scrub(name) == name for name in (mark.address, mark.path, mark.prefix, mark.to) if name):
            yield msgspec.structs.replace(mark, root=".", reason=mark.reason and review.scrub(mark.reason))


class Project(RootFolder):
    """`binary` names terraform or tofu; `plan_arguments` go to every plan that tfsift runs."""

    def __init__(
        self,
        root: str | os.PathLike[str] = ".",
        binary: str | None = None,
        plan_arguments: Sequence[str] = (),
        *,
        options: RootOptions | None = None,
    ) -> None:
        super().__init__(root, binary, plan_arguments, options or RootOptions(keeps_plan=True))
        self._loaded: WeakKeyDictionary[Review, LoadedPlan] = WeakKeyDictionary()
        self._schemas: Schemas | None = None
        self.defers_history = False
        """The next review may leave a long history unread, for a `reload`."""

    def workspace_of(self, review: Review) -> str:
        """Where a review's proof and base are planned: in its workspace if that is known, else in the selected one."""
        return review.workspace or self.workspace

    def review(
        self,
        plan: str | os.PathLike[str] | None = None,
        progress: Progress = quiet,
        wait_for_schemas: bool = True,
    ) -> Review:
        """Reviews plan JSON, a saved plan, standard input (`-`) or a remote run. With no plan, runs one."""
        self._recover()
        with _without_collector():
            loaded = run_plan(self._planning_binary(), progress) if plan is None else self._read_plan(plan)
            return self._review_of(loaded, progress, wait_for_schemas)

    def _read_plan(self, source: str | os.PathLike[str]) -> LoadedPlan:
        def fetch(run: RemoteRun) -> LoadedPlan:
            host = run.host or host_of(self.configuration(), self._env)
            plan, workspace, other = plan_of_run(run.id, host, self._data_dir, self._env)
            return LoadedPlan(plan, workspace=workspace, is_remote=True, other_workspace=other)

        return read_plan(source, self._binary, fetch)

    def _review_of(self, loaded: LoadedPlan, progress: Progress, wait_for_schemas: bool) -> Review:
        if loaded.started and not (loaded.workspace or loaded.is_remote):  # an encrypted plan does not show it
            loaded = dataclasses.replace(loaded, workspace=self.workspace)
        listed_as = self.options.env.get("TF_WORKSPACE")
        if listed_as and loaded.workspace not in (None, listed_as):
            raise TfsiftError(
                f"{loaded.plan.name} is of workspace {loaded.workspace}, and this root is {listed_as}.",
                "Give each root its own plan.",
            )
        with _without_collector():
            cache = SchemaCache(self.root)
            self._schemas = cache.load()
            if wait_for_schemas and self._schemas is None and cache.is_needed_for(loaded.plan.changing_types):
                progress("reading the providers' schemas")
                self.fetch_schemas()
            return self._classified(loaded, is_new=True)

    def review_source(self) -> Review:
        """A review with no plan, for what the source alone can tell."""
        self._recover()
        self._schemas = SchemaCache(self.root).load()
        return self._classified(LoadedPlan(Plan(NO_CHANGES)), is_new=False, history=False)

    def fetch_schemas(self) -> bool:
        """Asks the binary for the providers' schemas, which takes seconds. True if a `reload` would now know more."""
        cache = SchemaCache(self.root)
        if self._schemas is None and (fetched := cache.load()):  # for another root with the same lock file
            self._schemas = fetched
            return True
        if self._schemas is None and cache.differs_from_bundled() and (self._data_dir / "providers").is_dir():
            # On failure the bundled tables serve, and the review says where they do not.
            with contextlib.suppress(TfsiftError, ValueError):
                self._schemas = cache.fetch(self._binary())
                return True
        return False

    def reload(self, review: Review) -> Review:
        """The same plan against the source as it is now."""
        return self._again(review, self._loaded[review])

    def _again(self, review: Review, loaded: LoadedPlan) -> Review:
        with _without_collector():
            again = self._classified(loaded, is_new=False)
            return self._against(again, review._base) if review._base else again

    def who(self, review: Review, progress: Progress = quiet, fetched: "FetchedLogs | None" = None) -> Review:
        """The same plan, with `changed_by` from the audit logs. A lookup that fails is a notice."""
        from tfsift.workspace.who.lookup import look_up
        from tfsift.workspace.who.source import FetchedLogs, Lookup

        loaded, workspace = self._loaded[review], self.workspace_of(review)
        binary = partial(self._binary, workspace=workspace)
        lookup = Lookup(
            review.context, loaded, workspace, binary, self._cancellation, progress, fetched or FetchedLogs()
        )
        with reading_values(loaded.plan.name):
            loaded = dataclasses.replace(loaded, authorships=look_up(review, lookup))
        return self._again(review, loaded)

    def default_branch(self) -> str | None:
        """The name to give `compare`, or None if the repository has no such branch."""
        from tfsift.workspace.checkout import default_branch

        repository = repository_of(self.root)
        return default_branch(repository) if repository else None

    def compare(self, review: Review, base: str | os.PathLike[str], progress: Progress = quiet) -> Review:
        """The same plan, with `since_base` on each row. `base` is a git revision, or the file of its plan."""
        from tfsift.workspace.base_plan import base_from_file

        context, loaded = review.context, self._loaded[review]
        with _without_collector():
            if not isinstance(base, str) or os.path.isfile(base):  # noqa: PTH113 - never raises
                found = base_from_file(Path(base), context, self._read_plan)
            else:
                workspace = self.workspace_of(review)
                binary = partial(self._binary, workspace=workspace)
                found = self._base_planner.plan(base, context, loaded, binary, workspace, progress)
            return self._against(self._classified(loaded, is_new=False) if review.base else review, found)

    @cached_property
    def _base_planner(self) -> "BasePlanner":
        from tfsift.workspace.base_plan import BasePlanner

        return BasePlanner(self.messages)

    def _against(self, review: Review, base: "Base") -> Review:
        from tfsift.workspace.base_settings import settings_dangers

        loaded, compared = self._loaded[review], review.against(base)
        of_base = merged(base.settings, self.options.label) if base.settings else None
        compared.settings_dangers = settings_dangers(
            compared, of_base, lambda other: self._classified(loaded, is_new=False, settings=other).against(base)
        )
        self._loaded[compared] = loaded
        return compared

    def _classified(
        self, loaded: LoadedPlan, is_new: bool, history: bool = True, settings: Settings | None = None
    ) -> Review:
        configuration = self.configuration(loaded.plan, loaded.workspace)
        configuration.run = configuration.run._replace(is_own=loaded.started is not None)
        workspace = loaded.workspace or self.workspace
        state_file = local_state(self.root, workspace)
        store = self._store_of(workspace) if history else None
        with self.options.reviewing:
            review = review_of(
                loaded,
                configuration,
                self._schemas,
                is_new,
                store,
                state_file,
                self.options,
                settings,
                self.defers_history,
            )
        self.defers_history = False
        self._loaded[review], review.refreshed = loaded, loaded.refreshed or loaded.started
        return review

    def saved_marks(self, review: Review) -> tuple[Mark, ...]:
        """The saved marks that still fit: their row is in this review, and has not turned into a real change."""
        fitting = []
        for saved in self.store.marks():
            rows = review.rows_of(saved.mark)
            if rows and (
                saved.real or not any(row.verdict is Verdict.REAL and row.path == saved.mark.path for row in rows)
            ):
                fitting.append(review.with_root(saved.mark))
        return tuple(fitting)

    def save_marks(self, review: Review, add: Iterable[Mark] = (), remove: Iterable[Mark] = ()) -> None:
        add, remove = _without_secrets(review, add), _without_secrets(review, remove)
        saved = (SavedMark(mark, any(row.verdict is Verdict.REAL for row in review.rows_of(mark))) for mark in add)
        self.store.change_marks(saved, remove)

    @cached_property
    def _verifier(self) -> "Verifier":
        from tfsift.workspace.verifying import Verifier

        return Verifier()

    def close(self) -> None:
        """Removes the private copy that `verify` keeps between proofs. Leaving the program does so too."""
        if verifier := self.__dict__.pop("_verifier", None):
            verifier.close()

    def for_root(self, root: "FoundRoot", options: RootOptions) -> "Project":
        """Another root of the repository, planned with the same binary."""
        from tfsift.workspace.reach.run_settings import run_settings

        is_same_folder = root.folder == self.root
        arguments, env = run_settings(root.entry, plan_options(self.plan_arguments, self._env), is_same_folder)
        options = options._replace(name=root.name, label=root.label, env=env)
        return Project(root.folder, self._binary_name, arguments, options=options)

    def verify(
        self, review: Review, patch: "Patch", progress: Progress = quiet, this_root_only: bool = False
    ) -> "Verification":
        """Plans the patched source in a private copy. If that cannot be done, the result says why.

        A patch that reaches another root or workspace stays unverified, unless it is for `this_root_only`.
        """
        from tfsift.review.proof import Status
        from tfsift.workspace.reach.unreviewed import ReviewedRoot, UnreviewedRoots

        proof = self._verify_here(review, patch, progress)
        if this_root_only or proof.status is not Status.VERIFIED:
            return proof
        reviewed = {".": ReviewedRoot(review.context, self.workspace_of(review))}
        others = UnreviewedRoots(reviewed, partial(self.for_root, options=RootOptions(parsed={})), {})
        if missed := others.missed_by(patch):
            return dataclasses.replace(proof, status=Status.UNVERIFIED, summary=f"{proof.summary} {missed}")
        return proof

    def _verify_here(self, review: Review, patch: "Patch", progress: Progress) -> "Verification":
        from tfsift.review.proof import Status, Verification

        try:
            workspace = self.workspace_of(review)
            binary = self._binary(workspace=workspace)
            return self._verifier.verify(review, self._loaded[review], patch, binary, workspace, progress)
        except TfsiftError as error:
            return Verification(Status.UNVERIFIED, review.scrub(f"{error.cause} {error.next_step}"))

    def check_snapshot(self, review: Review, patch: "Patch") -> None:
        """Refuses a patch to a file that differs from the copy in the saved plan."""
        self._loaded[review].refuse_changed(review.context.configuration, {file.path for file in patch.files})

    def writer(self) -> "Writer":
        from tfsift.workspace.writing import Writer

        return Writer(self.root, self.configuration().repository, self.store)

    def write(self, review: Review, patch: "Patch") -> None:
        """Edits all of the patch's files or none, and forgets its marks."""
        self.check_snapshot(review, patch)
        if patch.files:
            self.writer().write(patch.files)
        self.forget_marks(review, [offer.mark for offer in patch.offers])

    def forget_marks(self, review: Review, marks: Iterable[Mark]) -> None:
        with contextlib.suppress(TfsiftError):  # a mark that is left over adds nothing the next time
            if self.store.marks():
                self.save_marks(review, remove=marks)

    def undo(self) -> tuple[str, ...]:
        """Takes back the last write, and gives the names of its files."""
        self._recover()
        return tuple(self.writer().undo())

    def _recover(self) -> None:
        if has_unfinished_write(self.root):
            self.messages += self.writer().recover()
