"""Gets a plan of the base: by planning a revision in a mirror, or from a file."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from tfsift.classify.context import Context
from tfsift.configuration.tree import LOCK_FILE, Configuration
from tfsift.errors import TfsiftError
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.plan.reading import reading_values
from tfsift.review.base import Base, object_of
from tfsift.review.provider_inputs import provider_inputs, use_the_same_providers
from tfsift.workspace.binary import Binary, CancelledError, NeedsInitError
from tfsift.workspace.checkout import check_out, merge_base
from tfsift.workspace.disk import Disk, repository_of
from tfsift.workspace.plans import LoadedPlan, read_plan
from tfsift.workspace.private_copy import PrivateCopy, reporting_copy_errors
from tfsift.workspace.progress import Progress
from tfsift.workspace.snapshots import SnapshotFiles
from tfsift.workspace.states import pulled_state, saved_state


def base_from_file(path: Path, context: Context, binary: Callable[[], Binary]) -> Base:
    """`path` is a plan, or a recording: a folder with the base's source and its `plan.json`."""
    loaded, own = read_plan(path / "plan.json" if path.is_dir() else path, binary), context.configuration
    plan = loaded.plan
    if plan.document.errored or (plan.is_partial and not context.plan.is_partial):
        raise TfsiftError(f"{path} is of a plan that failed or left resources out.", "Give a whole plan of the base.")
    ours, theirs = _objects(context.plan), _objects(plan)
    if ours and theirs and ours.isdisjoint(theirs):
        raise TfsiftError(
            f"{path} is a plan of another state: it shares no object with this one.",
            "Plan the base in the same root module and workspace.",
        )
    with reading_values(plan.name):
        if path.is_dir():
            source = Configuration(path.resolve(), Disk(), own.opentofu, run=own.run)
        else:
            files = SnapshotFiles(loaded, own)
            source = Configuration(own.folder, files, own.opentofu, own.repository, own.data_dir, own.run)
        return Base(path.name, Context(plan, source, context.schemas))


def _objects(plan: Plan) -> set[str]:
    return {object_of(one) for one in plan.resources if one.mode != "data" and one.change.actions != ("create",)}


def base_cache_key(revision: str, context: Context, loaded: LoadedPlan) -> object:
    """Plans that share a refresh, as in watch, have the same base while this stays the same. None if it is unknown."""
    repository, refreshed = repository_of(context.configuration.folder), loaded.refreshed or loaded.started
    return repository and refreshed and (revision, merge_base(repository, revision), refreshed, loaded.plan.variables)


def base_from_revision(
    revision: str, context: Context, loaded: LoadedPlan, find: Callable[[], Binary], workspace: str, progress: Progress
) -> Base:
    own = context.configuration
    repository = repository_of(own.folder)
    if not repository or not own.has_source:
        lacks = "no .tf files" if repository else "no git repository"
        raise TfsiftError(
            f"{revision} is no file, and {own.folder} has {lacks}.",
            "Name the root module with -C, or give a plan of the base.",
        )
    commit = merge_base(repository, revision)
    progress(f"copying {revision}")
    try:
        with reporting_copy_errors(), closing(PrivateCopy()) as mirror:
            binary = find()
            mirror.copy(own, binary, workspace)
            check_out(repository, commit, mirror.tree)
            if not mirror.source().has_source:  # the branch adds this root module
                return Base(revision, Context(Plan(NO_CHANGES), mirror.source(), context.schemas))
            progress(f"planning {revision}")
            return Base(revision, *_plan(mirror, context, loaded, binary, lambda step: progress(f"{revision}: {step}")))
    except CancelledError:
        raise
    except TfsiftError as error:
        advice = "" if isinstance(error, NeedsInitError) else f"{error.next_step} "
        raise TfsiftError(
            context.secrets.scrub(f"Cannot plan the base, {revision} at {commit[:7]}. {error.cause}"),
            f"{advice}A plan of the base that was made elsewhere also serves.",
        ) from None


def _plan(
    mirror: PrivateCopy, own: Context, loaded: LoadedPlan, binary: Binary, progress: Progress
) -> tuple[Context, bool]:
    """The plan, and whether it took other providers than the branch has."""

    def planned(result: LoadedPlan) -> Context:
        return Context(result.plan, mirror.source(), own.schemas)

    lock = own.configuration.folder / LOCK_FILE
    if mirror.source().locked.items() <= own.configuration.locked.items():
        if not mirror.tree.of(lock).exists() and lock.exists():  # the branch is the first to commit it
            mirror.tree.of(lock).write_bytes(lock.read_bytes())
        with suppress(NeedsInitError):
            # A variable may yet differ, which only the base's own plan tells.
            may_serve = provider_inputs(planned(loaded)) == provider_inputs(own)
            if may_serve and (state := saved_state(loaded)) and state.is_fresh:
                base = planned(mirror.plan(loaded, state, progress))
                if _refresh_serves(own, base):
                    base.plan.drift = loaded.plan.drift
                    return base, False
            stored = saved_state(loaded, refreshed=False) or pulled_state(binary)
            return planned(mirror.plan(loaded, stored, progress)), False
    # A saved plan's states are in the form of the branch's providers, which older ones cannot read.
    base = planned(mirror.plan(loaded, pulled_state(binary), progress, install_providers=True))
    versions = own.configuration.locked
    return base, any(versions.get(name, version) != version for name, version in base.configuration.locked.items())


def _refresh_serves(own: Context, base: Context) -> bool:
    """Whether the branch's plan read the objects as the base would. It does not read one that it forgets."""
    forgotten = (one for one in own.plan.resources if one.change.actions == ("forget",))
    kept = {object_of(one) for one in base.plan.resources if one.change.actions != ("forget",)}
    if not kept.isdisjoint(map(object_of, forgotten)):
        return False
    return provider_inputs(own) == provider_inputs(base) and use_the_same_providers(own, base)
