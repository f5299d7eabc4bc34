"""Proves a patch: plans the source with it, in a mirror, and compares that with a plan without it."""

import threading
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
from tfsift.review.review import Review
from tfsift.review.verification import Status, Verification, compare
from tfsift.words import listed
from tfsift.workspace.binary import Binary, CancelledError
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.private_copy import PrivateCopy, reporting_copy_errors
from tfsift.workspace.progress import Progress
from tfsift.workspace.states import StoredState, pulled_state, read_the_same, saved_state

_STARTS_OF_A_PLAN = (b'{"format_version"', b'{\n "format_version"', b'{\n  "format_version"')


class _Baseline(NamedTuple):
    """A plan of the unpatched source, and the state on which to plan the patched one."""

    plan: Plan
    rows: list[Change]
    state: StoredState


class Verifier:
    """Keeps its private copy, and the last plan without a patch, from one proof to the next."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._mirror: PrivateCopy | None = None
        self._last: tuple[LoadedPlan, object, _Baseline] | None = None

    def close(self) -> None:
        mirror, self._mirror, self._last = self._mirror, None, None
        if mirror:
            mirror.close()

    def verify(
        self, review: Review, loaded: LoadedPlan, patch: Patch, binary: Binary, workspace: str, progress: Progress
    ) -> Verification:
        """Raises TfsiftError where no proof can be had."""
        context = review.context
        if not context.configuration.has_source:
            raise TfsiftError("There is no source here to plan.", "Name the root module with -C.")
        with self._lock, reporting_copy_errors():
            mirror = self._mirror = self._mirror or PrivateCopy()
            progress("copying the source")
            mirror.copy(context.configuration, binary, workspace)
            proof = _Proof(review, loaded, patch, mirror, progress)
            cache_key = workspace, proof.needs_refresh, mirror.tree.versions
            last = self._last
            earlier = last[2] if last and last[0] is loaded and last[1] == cache_key else proof.reviewed_as_baseline()
            if earlier and (result := proof.against(earlier, is_earlier=True)).status is Status.VERIFIED:
                return result
            if earlier:  # the world may have moved since, which is no fault of the patch
                mirror.copy(context.configuration, binary, workspace)
            baseline = proof.baseline(binary, earlier)
            self._last = loaded, cache_key, baseline
            return proof.against(baseline, is_earlier=False)


class _Proof:
    def __init__(
        self, review: Review, loaded: LoadedPlan, patch: Patch, mirror: PrivateCopy, progress: Progress
    ) -> None:
        self._context, self._loaded, self._patch, self._mirror = review.context, loaded, patch, mirror
        self._reviewed, self._progress = review.changes, progress
        self._patched: tuple[StoredState, Plan, list[Change]] | None = None
        # A provider's setting acts while it reads, so only a refresh of the stored state shows its effect.
        self.needs_refresh = any(isinstance(intent, HideKey) for offer in patch.offers for intent in offer.intents)

    def reviewed_as_baseline(self) -> _Baseline | None:
        """The reviewed plan serves if it is whole, and all that went into it is as it was."""
        loaded, source = self._loaded, self._mirror.source()
        state = None if self.needs_refresh else saved_state(loaded)
        if not (state and state.is_fresh and loaded.is_of(source)):
            return None
        if any(call.module.mentions(word) for call in source.calls for word in (b"fileset(", b"fileexists(")):
            return None  # a deleted file has no time to tell by
        began = loaded.started or loaded.plan.made_by(None) - 1
        newer = (path for path, version in self._mirror.tree.versions.items() if max(version[1:]) >= began * 1e9)
        if not all(map(_is_a_plan, newer)):
            return None
        return _Baseline(loaded.plan, self._rows(loaded.plan), state)

    def baseline(self, binary: Binary, earlier: _Baseline | None) -> _Baseline:
        state = earlier.state if earlier else saved_state(self._loaded, not self.needs_refresh) or pulled_state(binary)
        loaded = self._plan("without", state, (earlier or self._loaded).plan)
        if not state.is_fresh and not self.needs_refresh:
            state = saved_state(loaded) or state
        return _Baseline(loaded.plan, self._rows(loaded.plan), state)

    def against(self, baseline: _Baseline, is_earlier: bool) -> Verification:
        scrub = self._context.secrets.scrub
        if not self._patched or self._patched[0] is not baseline.state:
            self._mirror.apply(self._patch)
            try:
                plan = self._plan("with", baseline.state, baseline.plan).plan
            except CancelledError:
                raise
            except TfsiftError as error:
                return Verification(Status.FAILED, scrub(f"The patched source does not plan. {error.cause}"))
            self._patched = baseline.state, plan, self._rows(plan)
        _, plan, rows = self._patched
        if is_earlier and not read_the_same(baseline.plan, plan):
            return Verification(Status.UNVERIFIED, "A data source has moved.")
        reviewed = self._context.plan
        unseen = baseline.plan.by_address.keys() - reviewed.by_address.keys() if reviewed.is_partial else ()
        result = self._excused(compare(baseline.rows, rows, self._patch.offers, self._reviewed, unseen), baseline)
        marks = tuple(replace(one, note=scrub(one.note)) for one in result.marks)
        return replace(result, summary=scrub(result.summary), marks=marks)

    def _excused(self, result: Verification, baseline: _Baseline) -> Verification:
        """No ignore works on a resource that is replaced, and the copy may be why: its path may go into a hash."""
        failed = {one.mark.address for one in result.marks if not one.passed}
        replaced = {row.address for row in baseline.rows if row.action == "replace"}
        replaced -= {one.address for one in self._context.plan.resources if one.change.actions != ("update",)}
        if not failed or not failed <= replaced or result.lost or result.appeared:
            return result
        why = f"In the private copy, the source replaces {listed(sorted(failed))} even without the patch."
        return Verification(Status.UNVERIFIED, f"{why} Plan again, or write the patch and plan it in place.")

    def _plan(self, which: str, state: StoredState, refreshed_by: Plan) -> LoadedPlan:
        label = f"planning {which} the patch"
        self._progress(label)
        options = [option for option in self._mirror.given_options if option.name == "replace"]
        loaded = self._mirror.plan(self._loaded, state, lambda step: self._progress(f"{label}: {step}"), options)
        if state.is_fresh:
            loaded.plan.drift = refreshed_by.drift
        return loaded

    def _rows(self, plan: Plan) -> list[Change]:
        return classify(Context(plan, self._mirror.source(), self._context.schemas))


def _is_a_plan(path: Path) -> bool:
    """A plan that was saved beside the source is newer than itself."""
    import zipfile

    with path.open("rb") as file:
        if file.read(32).startswith(_STARTS_OF_A_PLAN):
            return True
        return zipfile.is_zipfile(file) and "tfplan" in zipfile.ZipFile(file).namelist()
