"""Verifies a patch: plans the patched source in a private copy, and compares that with a plan without the patch."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.rows import classify
from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.plan.model import Plan
from tfsift.remedies.intents import HideKey
from tfsift.review.proof import Status, Verification
from tfsift.review.review import Review
from tfsift.review.verification import compare
from tfsift.words import listed
from tfsift.workspace.arguments import Option
from tfsift.workspace.binary import Binary, CancelledError
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.private_copy import PrivateCopy, reporting_copy_errors
from tfsift.workspace.progress import Progress
from tfsift.workspace.same_state import refuse_other_state
from tfsift.workspace.states import StoredState, data_sources_match, saved_state

_STARTS_OF_A_PLAN = (b'{"format_version"', b'{\n "format_version"', b'{\n  "format_version"')

PlanFunction = Callable[[PrivateCopy, LoadedPlan, StoredState, Progress, Sequence[Option]], LoadedPlan]
"""Plans a private copy, as `PrivateCopy.plan` does."""


class _Baseline(NamedTuple):
    """A plan of the unpatched source, and the state on which to plan the patched one."""

    plan: Plan
    rows: list[Change]
    state: StoredState


class Verifier:
    """Keeps its private copy, and the last plan without a patch, from one verification to the next."""

    def __init__(self, plan_copy: PlanFunction = PrivateCopy.plan) -> None:
        self._plan_copy = plan_copy
        self._lock = threading.Lock()
        self._copy: PrivateCopy | None = None
        self._last: tuple[LoadedPlan, object, _Baseline] | None = None

    def close(self) -> None:
        copy, self._copy, self._last = self._copy, None, None
        if copy:
            copy.close()

    def verify(
        self, review: Review, loaded: LoadedPlan, patch: Patch, binary: Binary, workspace: str, progress: Progress
    ) -> Verification:
        """Raises TfsiftError if the unpatched source cannot be copied or planned."""
        context = review.context
        if not context.configuration.has_source:
            raise TfsiftError("There is no source here to plan.", "Name the root module with -C.")
        with self._lock, reporting_copy_errors():
            copy = self._copy = self._copy or PrivateCopy()
            progress("copying the source")
            copy.copy(context.configuration, binary, workspace)
            check = _PatchCheck(review, loaded, patch, copy, self._plan_copy, progress)
            cache_key = workspace, check.needs_refresh, copy.tree.versions
            earlier = self._cached_baseline(loaded, cache_key) or check.reviewed_as_baseline()
            if earlier and (result := check.compare_with(earlier, is_earlier=True)).status is Status.VERIFIED:
                return result
            if earlier:  # the infrastructure may have changed since, so plan both sides again
                copy.copy(context.configuration, binary, workspace)
            baseline = check.baseline(earlier)
            self._last = loaded, cache_key, baseline
            return check.compare_with(baseline, is_earlier=False)

    def _cached_baseline(self, loaded: LoadedPlan, cache_key: object) -> _Baseline | None:
        if self._last is None:
            return None
        last_loaded, last_key, baseline = self._last
        return baseline if last_loaded is loaded and last_key == cache_key else None


class _PatchCheck:
    """The plans of one verification, without and with the patch."""

    def __init__(
        self,
        review: Review,
        loaded: LoadedPlan,
        patch: Patch,
        copy: PrivateCopy,
        plan_copy: PlanFunction,
        progress: Progress,
    ) -> None:
        self._context, self._loaded, self._patch, self._copy = review.context, loaded, patch, copy
        self._reviewed, self._plan_copy, self._progress = review.changes, plan_copy, progress
        self._patched: tuple[StoredState, Plan, list[Change]] | None = None
        # A provider's setting acts while it reads, so only a refresh of the stored state shows its effect.
        self.needs_refresh = any(isinstance(intent, HideKey) for offer in patch.offers for intent in offer.intents)

    def reviewed_as_baseline(self) -> _Baseline | None:
        """The reviewed plan as the unpatched side, if it is complete and no file has changed since it was made."""
        loaded, source = self._loaded, self._copy.source()
        state = None if self.needs_refresh else saved_state(loaded)
        if not (state and state.is_fresh and loaded.is_of(source)):
            return None
        if any(call.module.mentions(word) for call in source.calls for word in (b"fileset(", b"fileexists(")):
            return None  # a deleted file leaves no modification time to check
        began = loaded.started or loaded.plan.made_by(None) - 1
        newer = (path for path, version in self._copy.tree.versions.items() if max(version[1:]) >= began * 1e9)
        if not all(map(_is_plan_file, newer)):
            return None
        return _Baseline(loaded.plan, self._rows(loaded.plan), state)

    def baseline(self, earlier: _Baseline | None) -> _Baseline:
        """Plans the unpatched source."""
        own = earlier.state if earlier else saved_state(self._loaded, refreshed=not self.needs_refresh)
        state = own or self._copy.current_state()
        loaded = self._plan("without", state, (earlier or self._loaded).plan)
        if not own:
            refuse_other_state(self._context.plan, loaded.plan, self._copy.workspace)
        if not state.is_fresh and not self.needs_refresh:
            state = saved_state(loaded) or state
        return _Baseline(loaded.plan, self._rows(loaded.plan), state)

    def compare_with(self, baseline: _Baseline, is_earlier: bool) -> Verification:
        """Plans the patched source and compares. `is_earlier`: the baseline was planned before this verification."""
        scrub = self._context.secrets.scrub
        if not self._patched or self._patched[0] is not baseline.state:
            self._copy.apply(self._patch)
            try:
                plan = self._plan("with", baseline.state, baseline.plan).plan
            except CancelledError:
                raise
            except TfsiftError as error:
                return Verification(Status.FAILED, scrub(f"The patched source does not plan. {error.cause}"))
            self._patched = baseline.state, plan, self._rows(plan)
        _, plan, rows = self._patched
        if is_earlier and not data_sources_match(baseline.plan, plan):
            return Verification(Status.UNVERIFIED, "A data source now gives another value.")
        reviewed = self._context.plan
        unseen = baseline.plan.by_address.keys() - reviewed.by_address.keys() if reviewed.is_partial else ()
        result = self._unverified_if_replaced(
            compare(baseline.rows, rows, self._patch.offers, self._reviewed, unseen), baseline
        )
        marks = tuple(replace(mark_result, note=scrub(mark_result.note)) for mark_result in result.marks)
        return replace(result, summary=scrub(result.summary), marks=marks)

    def _unverified_if_replaced(self, result: Verification, baseline: _Baseline) -> Verification:
        """Does not blame the patch for resources that only the copy replaces, as when its path goes into a hash."""
        failed = {mark_result.mark.address for mark_result in result.marks if not mark_result.passed}
        replaced = {row.address for row in baseline.rows if row.action == "replace"}
        replaced -= {
            resource.address for resource in self._context.plan.resources if resource.change.actions != ("update",)
        }
        if not failed or not failed <= replaced or result.lost or result.appeared:
            return result
        why = f"In the private copy, the source replaces {listed(sorted(failed))} even without the patch."
        return Verification(Status.UNVERIFIED, f"{why} Plan again, or write the patch and plan it in place.")

    def _plan(self, which: str, state: StoredState, refreshed_by: Plan) -> LoadedPlan:
        label = f"planning {which} the patch"
        self._progress(label)
        options = [option for option in self._copy.given_options if option.name == "replace"]
        loaded = self._plan_copy(
            self._copy, self._loaded, state, lambda step: self._progress(f"{label}: {step}"), options
        )
        if state.is_fresh:
            loaded.plan.drift = refreshed_by.drift
        return loaded

    def _rows(self, plan: Plan) -> list[Change]:
        return classify(
            Context(plan, self._copy.source(), self._context.schemas, self._context.team, self._context.root)
        )


def _is_plan_file(path: Path) -> bool:
    """Whether this is a saved plan or plan JSON. One that lies beside the source is no change to the source."""
    import zipfile

    with path.open("rb") as file:
        if file.read(32).startswith(_STARTS_OF_A_PLAN):
            return True
        return zipfile.is_zipfile(file) and "tfplan" in zipfile.ZipFile(file).namelist()
