"""The roots of one sitting, each with its project."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from tfsift.configuration.settings import FILE_NAME
from tfsift.configuration.sources import Parsed
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.remedies.offers import Mark
from tfsift.review.review import Review
from tfsift.words import listed
from tfsift.workspace.disk import repository_of
from tfsift.workspace.progress import Progress
from tfsift.workspace.project import Project
from tfsift.workspace.role import RootOptions
from tfsift.workspace.store import Store, has_unfinished_write

if TYPE_CHECKING:
    from tfsift.workspace.roots.finding import FoundRoot, RootSearch
    from tfsift.workspace.writing import Writer

_T = TypeVar("_T")
DEFAULT_JOBS = 4
_CANCELLING = threading.Lock()


class Estate:
    """One project alone. `WholeEstate` has all of a folder's roots."""

    is_whole = is_closing = False

    def __init__(self, project: Project) -> None:
        self.folder, self.messages = project.root, project.messages
        self.projects: Mapping[str, Project] = {".": project}
        """The roots to review."""
        self.jobs = 1
        self.plans: Path | None = None
        self.skipped: list[str] = []
        """The roots that are left out because the branch does not reach them."""
        self.labels: dict[str, str] = {}

    def __getitem__(self, root: str) -> Project:
        return self.projects[root]

    @property
    def name(self) -> str:
        workspace = self["."].workspace
        return self.folder.name + ("" if workspace == "default" else f" ({workspace})")

    def others(self) -> Mapping[str, Configuration]:
        """The repository's roots that are not reviewed, which an edit may reach all the same."""
        top = repository_of(self.folder)
        return _sources(top, lambda root: root.folder != self.folder) if top else {}

    def each(
        self, names: Sequence[str], work: Callable[[str, Progress], _T], progress: Progress
    ) -> Iterator[tuple[str, _T | TfsiftError]]:
        """The error of a project alone is raised."""
        return ((name, work(name, progress)) for name in names)

    def compare(self, root: str, review: Review, base: str | Path, progress: Progress) -> Review:
        return self[root].compare(review, base, progress)

    def reached_from(self, base: str | Path | None) -> set[str] | None:
        return None

    def located(self, mark: Mark) -> Mark:
        return mark

    def default_branch(self) -> str | None:
        return next((project.default_branch() for project in self.projects.values()), None)

    def cancel(self) -> None:
        """Returns when the running commands have ended. New ones may follow, unless it `is_closing`."""
        from tfsift.workspace.roots.running import all_at_once

        with _CANCELLING:
            all_at_once(project.cancel for project in self.projects.values())
            for project in () if self.is_closing else self.projects.values():
                project.__dict__.pop("_cancellation", None)  # the next command gets a new one

    def close(self) -> None:
        for project in self.projects.values():
            project.close()

    def undo(self) -> tuple[str, ...]:
        return self["."].undo()


def _project(root: "FoundRoot", role: RootOptions, binary: str | None = None, arguments: Sequence[str] = ()) -> Project:
    entry = root.entry
    env = {name: value for name, value in (("TF_WORKSPACE", entry.workspace), ("TF_DATA_DIR", entry.data_dir)) if value}
    arguments = [*(f"-var-file={name}" for name in entry.var_files), *arguments]
    return Project(root.folder, binary, arguments, _role=role._replace(name=root.name, label=root.label, env=env))


def _sources(top: Path, wanted: Callable[["FoundRoot"], bool]) -> dict[str, Configuration]:
    from tfsift.workspace.roots.finding import find_roots

    parsed: Parsed = {}
    role = RootOptions(parsed=parsed)
    roots = filter(wanted, find_roots(top, parsed).roots)
    return {root.name if root.name != "." else top.name: _project(root, role).configuration() for root in roots}


def _depends_on(source: Configuration, paths: Iterable[Path]) -> bool:
    from tfsift.configuration.inputs import Inputs
    from tfsift.configuration.terragrunt.layout import UnitConfiguration

    inputs, unit = Inputs(source), source if isinstance(source, UnitConfiguration) else None
    return any(path in inputs or (unit and unit.may_be_made_of(path)) for path in paths)


class WholeEstate(Estate):
    """`plans` is a folder of plans made elsewhere. With `reached_from`, only what differs from that revision counts."""

    is_whole = True

    def __init__(
        self,
        folder: str | Path = ".",
        binary: str | None = None,
        plan_arguments: Sequence[str] = (),
        jobs: int | None = None,
        plans: Path | None = None,
        reached_from: str | None = None,
    ) -> None:
        from tfsift.workspace.roots.finding import find_roots

        self.folder, self.messages = Path(os.path.realpath(folder)), []
        self.jobs, self.plans = jobs or DEFAULT_JOBS, plans
        for path, flag in ((folder, "-C"), (plans or folder, "--plans")):
            if not Path(path).is_dir():
                raise TfsiftError(f"{path} is not a folder.", f"Check the path after {flag}.")
        if has_unfinished_write(self.folder):
            self.messages += self.writer.recover()
        parsed: Parsed = {}
        self.survey: RootSearch = find_roots(self.folder, parsed)
        if not self.survey.roots:
            raise TfsiftError(
                f"There is no root module in {self.folder}: no folder with a backend, a state or a provider block.",
                f"Name another folder with -C, or list the roots in {FILE_NAME}.",
            )
        role = RootOptions(top=self.folder, parsed=parsed, reviewing=threading.Lock())
        self._all = {root.name: _project(root, role, binary, plan_arguments) for root in self.survey.roots}
        for project in self._all.values():
            project.messages = self.messages
        chosen = self.reached(reached_from) if reached_from else self._all
        self.projects = {name: project for name, project in self._all.items() if name in chosen}
        self.skipped = [name for name in self._all if name not in chosen]
        self.labels = {root.name: root.label for root in self.survey.roots}

    @property
    def name(self) -> str:
        return self.folder.name

    def located(self, mark: Mark) -> Mark:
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

    def reached_from(self, base: str | Path | None) -> set[str] | None:
        if base is None or not self.is_revision(base):
            return None
        try:
            return self.reached(str(base))
        except TfsiftError:  # each root has failed for the same reason, and says so
            return None

    @cached_property
    def writer(self) -> "Writer":
        from tfsift.workspace.writing import Writer

        top = repository_of(self.folder) or self.folder
        return Writer(self.folder, top, Store(self.folder, "default", self.messages))

    def undo(self) -> tuple[str, ...]:
        return tuple(self.writer.undo())

    def others(self) -> Mapping[str, Configuration]:
        top = repository_of(self.folder) or self.folder
        outside = {} if top == self.folder else _sources(top, lambda r: not r.folder.is_relative_to(self.folder))
        above = os.path.relpath(top, self.folder)
        return {f"{above}/{name}": source for name, source in outside.items()} | {
            name: project.configuration() for name, project in self._all.items()
        }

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

    def each(
        self, names: Sequence[str], work: Callable[[str, Progress], _T], progress: Progress
    ) -> Iterator[tuple[str, _T | TfsiftError]]:
        from tfsift.workspace.roots.running import in_each

        for project in self.projects.values():
            project._cancellation  # noqa: B018 - made before two threads can each make one
        return in_each(names, work, self.jobs, progress, self.cancel)

    def is_revision(self, base: str | Path) -> bool:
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

    def compare(self, root: str, review: Review, base: str | Path, progress: Progress) -> Review:
        from tfsift.workspace.roots.plan_folders import plan_in

        if self.is_revision(base):
            return self[root].compare(review, base, progress)
        return self[root].compare(review, plan_in(Path(base, root)), progress)
