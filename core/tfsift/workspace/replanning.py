"""Plans a source again and again on one refresh. An edit does not change the cloud."""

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
from tfsift.workspace.states import StoredState, read_the_same, saved_state, stored_version

_HARMLESS_OPTIONS = VARIABLES | {"parallelism", "replace", "lock", "lock-timeout", "input", "no-color"}
_HARMLESS_OPTIONS |= {"compact-warnings", "concise"}
_NAME_THE_FOLDER = (b"abspath(", b"path.cwd")


class _Refresh(NamedTuple):
    loaded: LoadedPlan
    context: Context
    state: StoredState
    version: object
    settings: list[Any]
    conditions: list[Any]


class Replanner:
    """For one thread at a time. Wherever the short way is in doubt, it takes the long one."""

    def __init__(self) -> None:
        self._refresh: _Refresh | None = None
        self._mirror: PrivateCopy | None = None
        self.is_refreshing = False
        """The running plan's refresh will serve the next one, so a newer save does not make it useless."""

    def close(self) -> None:
        if self._mirror:
            self._mirror.close()

    def plan_afresh(self, source: Configuration, binary: Binary, workspace: str, progress: Progress) -> LoadedPlan:
        """A plan in place."""
        self._refresh = version = settings = None
        with _or_the_long_way():  # both are read first, so that a change during the plan shows as one afterwards
            if all(option.name in _HARMLESS_OPTIONS for option in binary.options) and _plans_alike_in_a_copy(source):
                settings, version = _settings(source, workspace), stored_version(binary)
        self.is_refreshing = settings is not None
        try:
            loaded = run_plan(binary, progress)
        finally:
            self.is_refreshing = False
        with _or_the_long_way():
            if settings and (state := saved_state(loaded)) and state.is_fresh and loaded.is_of(source):
                context = Context(loaded.plan, source, Schemas())
                self._refresh = _Refresh(loaded, context, state, version, settings, _conditions(context))
        return loaded

    def plan_on_refresh(
        self, source: Configuration, binary: Binary, workspace: str, progress: Progress
    ) -> LoadedPlan | None:
        """None if it takes a new refresh, or if the source does not plan: in place, the error names the right files."""
        refresh, started = self._refresh, time.time()
        with _or_the_long_way(), reporting_copy_errors(), ThreadPoolExecutor(1) as pool:
            if not refresh or _settings(source, workspace) != refresh.settings or not _plans_alike_in_a_copy(source):
                return None
            version = pool.submit(stored_version, binary)
            mirror = self._mirror = self._mirror or PrivateCopy()
            mirror.copy(source, binary, workspace)
            replacing = [option for option in binary.options if option.name == "replace"]
            loaded = mirror.plan(None, refresh.state, progress, replacing)
            old, new = refresh.context, Context(loaded.plan, mirror.source(), Schemas())
            is_same_world = version.result() == refresh.version and read_the_same(old.plan, new.plan)
            if is_same_world and _conditions(new) == refresh.conditions and use_the_same_providers(old, new):
                loaded.plan.drift, first = old.plan.drift, refresh.loaded
                loaded = replace(loaded, stored_state=first.stored_state, refreshed_state=first.refreshed_state)
                return replace(loaded, started=started, refreshed=first.started)
        return None


@contextlib.contextmanager
def _or_the_long_way() -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise
    except TfsiftError:
        return


def _plans_alike_in_a_copy(source: Configuration) -> bool:
    if source.wrapper_files:  # another unit's outputs may have changed, and hooks may make what the plan reads
        return False
    return not any(call.module.mentions(word) for call in source.calls for word in _NAME_THE_FOLDER)


def _settings(source: Configuration, workspace: str) -> list[Any]:
    """What is seen to need a refresh before any plan is run."""
    blocks = (
        block for call in source.calls for kind in ("terraform", "provider") for block in call.module.blocks(kind)
    )
    return [workspace, source.locked, [block.text for block in blocks]]


def _conditions(context: Context) -> list[Any]:
    """What acts during a refresh: the providers' settings, and which objects it reads, under which addresses."""
    resources = context.plan.resources
    return [
        provider_inputs(context),
        {(one.previous_address, one.address) for one in resources if one.previous_address},
        {(one.address, one.change.importing.id) for one in resources if one.change.importing},
        {one.address for one in resources if one.change.actions == ("forget",)},
    ]
