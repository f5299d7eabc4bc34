"""Gets a plan of the base: by planning a revision in a private copy, or from a file."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from tfsift.classify.context import Context
from tfsift.configuration.tree import LOCK_FILE, Configuration, Download
from tfsift.errors import TfsiftError
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.plan.reading import reading_values
from tfsift.review.base import Base, object_of
from tfsift.review.provider_inputs import provider_inputs, use_the_same_providers
from tfsift.workspace.base_settings import settings_at, settings_of_recording
from tfsift.workspace.base_variables import variable_unknown_in_base
from tfsift.workspace.binary import Binary, CancelledError, NeedsInitError
from tfsift.workspace.checkout import base_revision, check_out, has_file, merge_base, tracked_changes
from tfsift.workspace.disk import Disk, repository_of
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.private_copy import Install, PrivateCopy, reporting_copy_errors
from tfsift.workspace.progress import Progress
from tfsift.workspace.same_state import StoredObjects, refuse_other_state
from tfsift.workspace.states import saved_state

_SAME_STATE = "Plan the base in the same root module and workspace."


def base_from_file(path: Path, context: Context, read_plan: Callable[[Path], LoadedPlan]) -> Base:
    """`path` is a plan, or a recording: a folder with the base's source and its `plan.json`."""
    loaded = read_plan(path / "plan.json" if path.is_dir() else path)
    branch = context.configuration
    plan = loaded.plan
    if plan.document.errored or (plan.is_partial and not context.plan.is_partial):
        raise TfsiftError(f"{path} is of a plan that failed or left resources out.", "Give a whole plan of the base.")
    workspaces = loaded.workspace, branch.run.workspace
    if all(workspaces) and workspaces[0] != workspaces[1]:
        raise TfsiftError(f"{path} is a plan of workspace {workspaces[0]}, not {workspaces[1]}.", _SAME_STATE)
    if not StoredObjects(context.plan).are_mostly_those_of(StoredObjects(plan)):
        raise TfsiftError(f"{path} is a plan of another state: its objects are not this plan's.", _SAME_STATE)
    with reading_values(plan.name):
        if path.is_dir():
            source = Configuration(path.resolve(), Disk(), branch.opentofu, run=branch.run)
        else:
            files = _SavedPlanFiles(loaded, branch)
            source = Configuration(
                branch.folder, files, branch.opentofu, branch.repository, branch.data_dir, branch.run
            )
        base = Base(path.name, Context(plan, source, context.schemas, context.team, secret_names=context.secret_names))
    if path.is_dir():
        base.settings = settings_of_recording(path.resolve(), branch)
    else:
        base.label = "the base"
    return base


class BasePlanner:
    """Plans a root's base. Plans that share a refresh, as in watch, share their base too."""

    def __init__(self, messages: list[str]) -> None:
        self._messages = messages
        self._told: set[str] = set()
        self._last: tuple[object, Base] | None = None

    def plan(
        self,
        asked: str,
        context: Context,
        loaded: LoadedPlan,
        find_binary: Callable[[], Binary],
        workspace: str,
        progress: Progress,
    ) -> Base:
        repository = repository_of(context.configuration.folder)
        if not repository or not context.configuration.has_source:
            lacks = "no .tf files" if repository else "no git repository"
            raise TfsiftError(
                f"{asked} is not a file, and {context.configuration.folder} has {lacks}.",
                "Name the root module with -C, or give a plan of the base.",
            )
        revision = base_revision(repository, asked)
        if revision != asked:
            self._tell(f"The base is {revision}, because the local {asked} already has commits that are under review.")
        commit, refreshed = merge_base(repository, revision), loaded.refreshed or loaded.started
        key = revision, commit, refreshed, loaded.plan.variables
        if not (refreshed and self._last and self._last[0] == key):
            base = _plan_commit(
                repository, commit, revision, context, loaded, find_binary, workspace, progress, self._tell
            )
            base.settings = settings_at(repository, commit, context.configuration)
            self._last = key, base
        return self._last[1]

    def _tell(self, message: str) -> None:
        """Once, however many plans and roots it holds for."""
        if message not in self._told and message not in self._messages:
            self._messages.append(message)
        self._told.add(message)


def _plan_commit(
    repository: Path,
    commit: str,
    revision: str,
    context: Context,
    loaded: LoadedPlan,
    find_binary: Callable[[], Binary],
    workspace: str,
    progress: Progress,
    tell: Callable[[str], None],
) -> Base:
    branch = context.configuration
    progress(f"copying {revision}")
    try:
        with reporting_copy_errors(), closing(PrivateCopy()) as copy:
            copy.copy(branch, find_binary(), workspace)
            check_out(repository, commit, copy.tree)
            if not copy.source().has_source:  # the branch adds this root module
                return Base(
                    revision,
                    Context(Plan(NO_CHANGES), copy.source(), context.schemas, secret_names=context.secret_names),
                )
            progress(f"planning {revision}")
            has_own_lock = has_file(repository, commit, branch.folder / LOCK_FILE)
            planned = _plan(copy, context, loaded, has_own_lock, lambda step: progress(f"{revision}: {step}"))
            base = Base(revision, *planned)
            unknown = variable_unknown_in_base(
                context, planned[0], copy.tree.changed, tracked_changes(repository, commit)
            )
            if unknown:
                name, path = unknown
                base.has_unknown_variable = True
                tell(
                    f"The branch changes how {path.relative_to(repository)} sets var.{name}, so its value in "
                    f"{revision} is not known, and every edit and destroy counts as introduced. "
                    "For an exact result, give --base a plan of the base."
                )
            return base
    except CancelledError:
        raise
    except TfsiftError as error:
        advice = "" if isinstance(error, NeedsInitError) else f"{error.next_step} "
        raise TfsiftError(
            context.secrets.scrub(f"Cannot plan the base, {revision} at {commit[:7]}. {error.cause}"),
            f"{advice}A plan of the base that was made elsewhere also works.",
        ) from None


def _plan(
    copy: PrivateCopy, branch: Context, loaded: LoadedPlan, has_own_lock: bool, progress: Progress
) -> tuple[Context, bool]:
    """Plans the base. Also returns whether it needed other provider versions than the branch has."""

    def planned(result: LoadedPlan) -> Context:
        return Context(result.plan, copy.source(), branch.schemas, branch.team, secret_names=branch.secret_names)

    lock = branch.configuration.folder / LOCK_FILE
    if copy.source().locked.items() <= branch.configuration.locked.items():
        if not copy.tree.of(lock).exists() and lock.exists():  # the branch is the first to commit it
            copy.tree.of(lock).write_bytes(lock.read_bytes())
        with suppress(NeedsInitError):
            # A variable may yet differ, which only the base's own plan tells.
            may_reuse_refresh = provider_inputs(planned(loaded)) == provider_inputs(branch)
            if may_reuse_refresh and (state := saved_state(loaded)) and state.is_fresh:
                base = planned(copy.plan(loaded, state, progress))
                if _can_reuse_refresh(branch, base):
                    base.plan.drift = loaded.plan.drift
                    return base, False
            own = saved_state(loaded, refreshed=False)
            base = planned(copy.plan(loaded, own or copy.current_state(), progress))
            if not own:
                refuse_other_state(branch.plan, base.plan, copy.workspace)
            return base, False
    # A saved plan's states are in the form of the branch's providers, which older ones cannot read.
    install = Install.LOCKED if has_own_lock else Install.LOCKED_IF_ALLOWED
    base = planned(copy.plan(loaded, copy.current_state(), progress, install=install))
    versions = branch.configuration.locked
    differs = any(versions.get(name, version) != version for name, version in base.configuration.locked.items())
    refuse_other_state(branch.plan, base.plan, copy.workspace, has_other_providers=differs)
    return base, differs


def _can_reuse_refresh(branch: Context, base: Context) -> bool:
    """Whether the branch's plan read the objects as the base would. It does not read an object that it forgets."""
    forgotten = (resource for resource in branch.plan.resources if resource.change.actions == ("forget",))
    kept = {object_of(resource) for resource in base.plan.resources if resource.change.actions != ("forget",)}
    if not kept.isdisjoint(map(object_of, forgotten)):
        return False
    return provider_inputs(branch) == provider_inputs(base) and use_the_same_providers(branch, base)


class _SavedPlanFiles:
    """The source files inside a saved plan, at the paths that they would have in `branch`. Plan JSON has none."""

    def __init__(self, loaded: LoadedPlan, branch: Configuration) -> None:
        modules = msgspec.json.decode(loaded.manifest, type=list[Download])
        folders = {module.key: branch.folder / module.dir for module in modules}
        self._folders = {branch.data_dir / "modules": {"modules.json": b'{"Modules": %s}' % loaded.manifest}}
        for member, data in loaded.snapshot.items():
            key, _, name = member.removeprefix("m-").partition("/")
            if key in folders:
                self._folders.setdefault(self.real(folders[key]), {})[name] = data

    def names(self, folder: Path) -> list[str]:
        return sorted(self._folders.get(folder, ()))

    def folders(self, folder: Path) -> list[str]:
        return sorted(path.name for path in self._folders if path.parent == folder)

    def read(self, path: Path) -> bytes | None:
        return self._folders.get(path.parent, {}).get(path.name)

    def start_if_large(self, path: Path) -> bytes:
        return b""

    def real(self, path: Path) -> Path:
        return Path(os.path.normpath(path))

    def is_executable(self, path: Path) -> bool:
        return False
