"""Plans again after each edit without a new refresh, since an edit does not change the infrastructure."""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

from tfsift.classify.context import Context
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.providers.schemas import Schemas
from tfsift.review.provider_inputs import provider_inputs, use_the_same_providers
from tfsift.workspace.arguments import VARIABLES
from tfsift.workspace.binary import Binary, CancelledError
from tfsift.workspace.plans import LoadedPlan, run_plan
from tfsift.workspace.private_copy import PrivateCopy, reporting_copy_errors
from tfsift.workspace.progress import Progress
from tfsift.workspace.states import StoredState, data_sources_match, saved_state, state_version

_HARMLESS_OPTIONS = VARIABLES | {"parallelism", "replace", "lock", "lock-timeout", "no-color"}
_HARMLESS_OPTIONS |= {"compact-warnings", "concise"}
_USES_ABSOLUTE_PATH = (b"abspath(", b"path.cwd")


class _Refresh(NamedTuple):
    loaded: LoadedPlan
    context: Context
    state: StoredState
    version: object
    settings: list[Any]
    inputs: list[Any]


class Replanner:
    """Reuses the last refresh only where that is known to be safe. For one thread at a time."""

    def __init__(self) -> None:
        self._refresh: _Refresh | None = None
        self._copy: PrivateCopy | None = None
        self.is_refreshing = False
        """The running plan's refresh will serve the next plan, so a newer save does not make it useless."""

    def close(self) -> None:
        if self._copy:
            self._copy.close()

    def plan_with_refresh(
        self, source: Configuration, binary: Binary, workspace: str, progress: Progress
    ) -> LoadedPlan:
        """Runs an ordinary plan in the user's folder, and keeps its refreshed state if later plans can reuse it."""
        self._refresh = version = settings = None
        with _ignoring_failure():  # both are read first, so that a change during the plan is noticed afterwards
            # A plan of a private copy cannot be applied, so with -out every plan is an ordinary one.
            is_plain = not binary.out and all(option.name in _HARMLESS_OPTIONS for option in binary.options)
            if is_plain and _plans_alike_in_a_copy(source):
                settings, version = _settings(source, workspace), state_version(binary)
        self.is_refreshing = settings is not None
        try:
            loaded = run_plan(binary, progress)
        finally:
            self.is_refreshing = False
        with _ignoring_failure():
            if settings and (state := saved_state(loaded)) and state.is_fresh and loaded.is_of(source):
                context = Context(loaded.plan, source, Schemas())
                self._refresh = _Refresh(loaded, context, state, version, settings, _refresh_inputs(context))
        return loaded

    def plan_without_refresh(
        self, source: Configuration, binary: Binary, workspace: str, progress: Progress
    ) -> LoadedPlan | None:
        """Plans a private copy against the last refreshed state.

        None if a new refresh is needed, or if the plan fails: an ordinary plan's error names the user's own files.
        """
        refresh, started = self._refresh, time.time()
        with _ignoring_failure(), reporting_copy_errors(), ThreadPoolExecutor(1) as pool:
            if not refresh or _settings(source, workspace) != refresh.settings or not _plans_alike_in_a_copy(source):
                return None
            version = pool.submit(state_version, binary)
            copy = self._copy = self._copy or PrivateCopy()
            copy.copy(source, binary, workspace)
            replacing = [option for option in binary.options if option.name == "replace"]
            loaded = copy.plan(None, refresh.state, progress, replacing)
            old, new = refresh.context, Context(loaded.plan, copy.source(), Schemas())
            is_same_state = version.result() == refresh.version and data_sources_match(old.plan, new.plan)
            if is_same_state and _refresh_inputs(new) == refresh.inputs and use_the_same_providers(old, new):
                loaded.plan.drift, first = old.plan.drift, refresh.loaded
                loaded = replace(loaded, stored_state=first.stored_state, refreshed_state=first.refreshed_state)
                return replace(loaded, started=started, refreshed=first.started)
        return None


@contextlib.contextmanager
def _ignoring_failure() -> Iterator[None]:
    """A failure only means that the refresh is not reused. An interrupt still stops the plan."""
    try:
        yield
    except CancelledError:
        raise
    except TfsiftError:
        return


def _plans_alike_in_a_copy(source: Configuration) -> bool:
    if source.wrapper_files:  # another unit's outputs may have changed, and hooks may make what the plan reads
        return False
    return not any(call.module.mentions(word) for call in source.calls for word in _USES_ABSOLUTE_PATH)


def _settings(source: Configuration, workspace: str) -> list[Any]:
    """The settings in the source whose change calls for a new refresh."""
    blocks = (
        block for call in source.calls for kind in ("terraform", "provider") for block in call.module.blocks(kind)
    )
    return [workspace, source.locked, [block.text for block in blocks]]


def _refresh_inputs(context: Context) -> list[Any]:
    """What a refresh depends on: the providers' settings, and which objects it reads, under which addresses."""
    resources = context.plan.resources
    return [
        provider_inputs(context),
        {(resource.previous_address, resource.address) for resource in resources if resource.previous_address},
        {(resource.address, resource.change.importing.id) for resource in resources if resource.change.importing},
        {resource.address for resource in resources if resource.change.actions == ("forget",)},
    ]
