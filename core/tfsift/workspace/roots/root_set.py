"""The root modules under review, each with its project. One root is a set of one."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from tfsift.configuration.inputs import Inputs
from tfsift.configuration.settings import FILE_NAME, ListedRoot
from tfsift.configuration.sources import Parsed
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.remedies.offers import Mark
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.roots.file_users import OtherSources
from tfsift.roots.reviews import Reviews, RootScope
from tfsift.words import listed
from tfsift.workspace.arguments import plan_options, refuse_shared_out, values_of
from tfsift.workspace.disk import repository_of
from tfsift.workspace.progress import Progress
from tfsift.workspace.project import Project
from tfsift.workspace.reach.finding import FoundRoot, RootSearch, find_roots
from tfsift.workspace.reviewing import RootOptions
from tfsift.workspace.store import Store, has_unfinished_write

if TYPE_CHECKING:
    from tfsift.workspace.reach.unreviewed import UnreviewedRoots
    from tfsift.workspace.writing import Writer

_T = TypeVar("_T")
DEFAULT_JOBS = 4
_CANCELLING = threading.Lock()


class RootSet:
    """Make one with `of` or `find`."""

    def __init__(self, folder: Path, projects: Mapping[str, Project], messages: list[str]) -> None:
        self.folder, self.messages = folder, messages
        self.projects = self._all = projects
        """The roots to review."""
        self.search: RootSearch | None = None
        """What `find` found."""
        self.jobs = DEFAULT_JOBS
        self.plans: Path | None = None
        self.runs_init = False
        """Each root has its `init` before it is reviewed."""
        self.is_closing = False
        self.this_root_only = False
        """Patches are proved and written without the other roots and workspaces that they reach."""
        self._for_proofs: list[Project] = []
        self._common_files: Sequence[str] = ()
        """With `--all`, the variable files that every root is given."""
        self._other_options = RootOptions(parsed={}, reviewing=threading.Lock())

    @classmethod
    def of(cls, project: Project) -> "RootSet":
        """One root, named `.`."""
        return cls(project.root, {".": project}, project.messages)

    @classmethod
    def find(
        cls,
        folder: str | Path = ".",
        binary: str | None = None,
        plan_arguments: Sequence[str] = (),
        jobs: int | None = None,
        plans: Path | None = None,
        reached_from: str | None = None,
    ) -> "RootSet":
        """Every root under `folder`, or only those that differ from the revision `reached_from`.

        `plans` is a folder of plans that were made elsewhere.
        """
        for path, flag in ((folder, "-C"), (plans or folder, "--plans")):
            if not Path(path).is_dir():
                raise TfsiftError(f"{path} is not a folder.", f"Check the path after {flag}.")
        projects: dict[str, Project] = {}
        roots = cls(Path(os.path.realpath(folder)), projects, [])
        roots.jobs, roots.plans = jobs or DEFAULT_JOBS, plans
        if has_unfinished_write(roots.folder):
            roots.messages += roots._shared_writer().recover()
        parsed: Parsed = {}
        roots.search = find_roots(roots.folder, parsed)
        if not roots.search.roots:
            left_out = f" Left out: {listed(list(roots.search.left_out))}." if roots.search.left_out else ""
            raise TfsiftError(
                f"There is no root module in {roots.folder}: no folder with a backend, a state or a provider block."
                + left_out,
                f"Name another folder with -C, or list the roots in {FILE_NAME}.",
            )
        if not plans:
            refuse_shared_out(plan_options(plan_arguments, os.environ), [root.folder for root in roots.search.roots])
        options = RootOptions(top=roots.folder, parsed=parsed, reviewing=threading.Lock(), keeps_plan=True)
        roots._common_files = values_of(plan_options(plan_arguments, os.environ), "var-file")
        roots._other_options = options._replace(keeps_plan=False)
        unreadable = (FoundRoot(name, roots.folder / name, ListedRoot(path="")) for name in roots.search.unreadable)
        for root in (*roots.search.roots, *unreadable):
            projects[root.name] = _project(root, options, binary, plan_arguments)
            projects[root.name].messages = roots.messages
        if reached_from:
            reached = roots.reached(reached_from)
            roots.projects = {name: project for name, project in projects.items() if name in reached}
        return roots

    def __getitem__(self, root: str) -> Project:
        return self.projects[root]

    @property
    def is_all(self) -> bool:
        """With `--all`, addresses name their root, and one root's failure does not stop the others."""
        return self.search is not None

    @property
    def name(self) -> str:
        workspace = "default" if self.is_all else self["."].workspace
        return self.folder.name if workspace == "default" else f"{self.folder.name} ({workspace})"

    @property
    def scope(self) -> RootScope:
        skipped = [name for name in self._all if name not in self.projects]
        labels = {name: project.options.label for name, project in self._all.items()}
        return RootScope(self.folder, list(self.projects), skipped, labels, self._other_sources, self.this_root_only)

    def _other_sources(self, reviews: Mapping[str, Review]) -> OtherSources:
        others = cache(lambda: self.unreviewed(reviews))
        return lambda file: others().sources_for(file)

    def unreviewed(self, reviews: Mapping[str, Review]) -> "UnreviewedRoots":
        """The repository's other roots, workspaces and variable files."""
        from tfsift.workspace.reach.unreviewed import ReviewedRoot, UnreviewedRoots

        reviewed = {
            name: ReviewedRoot(review.context, self[name].workspace_of(review)) for name, review in reviews.items()
        }
        parsed = self._other_options.parsed
        assert parsed is not None
        if self.search:
            return UnreviewedRoots(reviewed, self._project_for, parsed, self.search.roots, self.folder)
        return UnreviewedRoots(reviewed, self._project_for, parsed)

    def _project_for(self, root: FoundRoot) -> Project:
        if self.is_all and root.folder.is_relative_to(self.folder):
            root = root._replace(entry=replace(root.entry, var_files=(*root.entry.var_files, *self._common_files)))
        in_same_folder = (project for project in self._all.values() if project.root == root.folder)
        return next(in_same_folder, next(iter(self._all.values()))).for_root(root, self._other_options)

    def open(self, root: FoundRoot) -> Project:
        """A project for a root that is planned only for a proof. `cancel` and `close` cover it until `release`."""
        self._for_proofs.append(project := self._project_for(root))
        return project

    def release(self, projects: Iterable[Project]) -> None:
        for project in projects:
            project.close()
            self._for_proofs.remove(project)

    def reloaded(self, reviews: Reviews) -> Reviews:
        """The same plans against the source as it is now."""
        again = (Root(name, self[name].reload(review)) for name, review in reviews.by_root.items())
        return Reviews([*reviews.roots, *again], self.scope)

    def each(
        self, names: Sequence[str], work: Callable[[str, Progress], _T], progress: Progress
    ) -> Iterator[tuple[str, _T | TfsiftError]]:
        """Does the work for each root. Without `--all` an error is raised, not returned."""
        search = self.search
        if search is None:
            return ((name, work(name, progress)) for name in names)

        def work_if_readable(name: str, progress: Progress) -> _T:
            if name in search.unreadable:
                raise TfsiftError(f"{search.left_out[name]}.", f"Add the folder to `exclude` in {FILE_NAME}.")
            return work(name, progress)

        return self.in_parallel(names, work_if_readable, progress)

    def in_parallel(
        self, names: Sequence[str], work: Callable[[str, Progress], _T], progress: Progress
    ) -> Iterator[tuple[str, _T | TfsiftError]]:
        from tfsift.workspace.roots.running import in_each

        for project in self._running():
            project._cancellation  # noqa: B018 - made before two threads can each make one
        return in_each(names, work, self.jobs, progress, self.cancel)

    def located(self, mark: Mark) -> Mark:
        """A mark as the command line gave it, with the root taken out of its addresses."""
        names = [name for name in self._all if mark.address.startswith(f"{name}:")]
        root = max(names, key=len, default="." if "." in self._all else None)
        if root is None:
            raise TfsiftError(
                f"{mark.address} does not start with a root.",
                f"With --all an address is ROOT:ADDRESS, and the roots are {listed(list(self._all))}.",
            )
        if mark.to and any(mark.to.startswith(f"{name}:") for name in self._all if name != root):
            raise TfsiftError("A `moved` block cannot take an object to another root.", "Use `removed` and `import`.")
        to = mark.to and mark.to.removeprefix(f"{root}:")
        return replace(mark, root=root, address=mark.address.removeprefix(f"{root}:"), to=to)

    def default_branch(self) -> str | None:
        return next((project.default_branch() for project in self.projects.values()), None)

    def compare(self, root: str, review: Review, base: str | Path, progress: Progress) -> Review:
        from tfsift.workspace.roots.plan_folders import plan_in

        if self.is_all and not self._is_revision(base):
            base = plan_in(Path(base, root))
        return self[root].compare(review, base, progress)

    def _is_revision(self, base: str | Path) -> bool:
        """Otherwise it is a folder of the base's plans."""
        from tfsift.workspace.checkout import is_revision

        repository = repository_of(self.folder)
        with contextlib.suppress(TfsiftError):  # a folder of plans needs no git
            if isinstance(base, str) and repository and Path(base).exists() and is_revision(repository, base):
                return True
        if Path(base).is_file():
            raise TfsiftError(
                f"{base} is one plan, and --all needs one for each root.", "Give --base a folder like that of --plans."
            )
        return not Path(base).is_dir()

    def reached(self, revision: str) -> set[str]:
        """The roots that depend on a file in which the working tree differs from where it left `revision`."""
        from tfsift.workspace.checkout import changed_since

        repository = repository_of(self.folder)
        if not repository:
            raise TfsiftError(f"{self.folder} is in no git repository.", "Review all of its roots.")
        changed = changed_since(repository, revision)
        if repository / FILE_NAME in changed:  # it says how each root is planned
            return set(self._all)
        return {name for name, project in self._all.items() if _depends_on(project.configuration(), changed)}

    def reached_from(self, base: str | Path | None) -> set[str] | None:
        """`reached` for a report on many roots, or None where it cannot be told."""
        if base is None or not self.is_all or not self._is_revision(base):
            return None
        try:
            return self.reached(str(base))
        except TfsiftError:  # each root has failed for the same reason, and says so
            return None

    def writer(self) -> "Writer":
        return self._shared_writer() if self.is_all else self["."].writer()

    def _shared_writer(self) -> "Writer":
        """One record covers the files of every root, so one undo takes them all back."""
        from tfsift.workspace.writing import Writer

        top = repository_of(self.folder) or self.folder
        return Writer(self.folder, top, Store(self.folder, "default", self.messages))

    def undo(self) -> tuple[str, ...]:
        if has_unfinished_write(self.folder):
            self.messages += self.writer().recover()
        return tuple(self.writer().undo())

    def _running(self) -> list[Project]:
        return [*self.projects.values(), *self._for_proofs]

    def cancel(self) -> None:
        """Returns when the running commands have ended. New ones may follow, unless it `is_closing`."""
        from tfsift.workspace.roots.running import all_at_once

        with _CANCELLING:
            all_at_once(project.cancel for project in self._running())
            if not self.is_closing:
                for project in self._running():
                    project.__dict__.pop("_cancellation", None)  # the next command gets a new one

    def close(self) -> None:
        for project in self._running():
            project.close()


def _project(
    root: FoundRoot, options: RootOptions, binary: str | None = None, arguments: Sequence[str] = ()
) -> Project:
    entry = root.entry
    env = {name: value for name, value in (("TF_WORKSPACE", entry.workspace), ("TF_DATA_DIR", entry.data_dir)) if value}
    arguments = [*(f"-var-file={name}" for name in entry.var_files), *arguments]
    return Project(root.folder, binary, arguments, options=options._replace(name=root.name, label=root.label, env=env))


def _depends_on(source: Configuration, paths: Iterable[Path]) -> bool:
    inputs, unit = Inputs(source), source if isinstance(source, UnitConfiguration) else None
    return any(path in inputs or (unit and unit.may_be_made_of(path)) for path in paths)
