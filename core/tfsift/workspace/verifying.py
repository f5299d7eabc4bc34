"""Proves a patch: plans the source with and without it, in a mirror, and compares the two."""

from collections.abc import Sequence
from dataclasses import replace

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.rows import classify
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.remedies.intents import HideKey, Vendor
from tfsift.review.outcomes import Status, Verification, compare
from tfsift.workspace.binary import Binary, CancelledError, Progress
from tfsift.workspace.disk import Disk, os_problem, scratch_folder
from tfsift.workspace.mirror import Mirror
from tfsift.workspace.plans import Loaded, open_saved


class Verifier:
    def __init__(
        self, context: Context, loaded: Loaded, workspace: str, arguments: Sequence[str], progress: Progress
    ) -> None:
        self._context, self._loaded, self._workspace = context, loaded, workspace
        self._arguments, self._progress = arguments, progress

    def verify(self, patch: Patch, binary: Binary) -> Verification:
        """Raises TfsiftError where no proof can be had."""
        self._refuse_what_cannot_run()
        try:
            with scratch_folder() as scratch:
                mirror = Mirror(self._context.configuration, scratch, self._workspace)
                return self._in_mirror(patch, binary, mirror)
        except OSError as error:
            raise TfsiftError(
                f"Cannot copy {error.filename or 'the source'}: {os_problem(error)}.",
                "Check it, and the room in TMPDIR.",
            ) from None

    def _refuse_what_cannot_run(self) -> None:
        configuration = self._context.configuration
        if not configuration.has_source:
            raise TfsiftError("There is no source here to plan.", "Name the root module with -C.")
        for block in configuration.root.module.blocks("terraform"):
            if block.blocks("cloud"):
                raise TfsiftError(
                    "A `cloud` block runs plans remotely, with its own variables.",
                    "Write the patch on a branch and plan it there.",
                )

    def _in_mirror(self, patch: Patch, binary: Binary, mirror: Mirror) -> Verification:
        intents = [intent for offer in patch.offers for intent in offer.intents]
        # A provider's setting acts while it reads, so only a refresh of the stored state shows its effect.
        needs_refresh = any(isinstance(intent, HideKey) for intent in intents)
        known = self._loaded.stored_state if needs_refresh else self._loaded.refreshed_state
        self._progress("copying the source and the state")
        state = known or binary.output("state", "pull")
        mirror.copy(self._context.plan)
        private = binary.elsewhere(mirror.root, mirror.env)
        providers = self._context.configuration.data_dir / "providers"
        providers = providers if providers.is_dir() else mirror.root
        private.output("init", "-input=false", "-no-color", "-get=false", f"-plugin-dir={providers}")
        mirror.put_state(state)
        unpatched, baseline = self._plan(private, mirror, "without", refresh=needs_refresh or not known)
        if not needs_refresh and baseline.refreshed_state:
            mirror.put_state(baseline.refreshed_state)
        mirror.apply(patch)
        if any(isinstance(intent, Vendor) for intent in intents):
            private.output("get", "-no-color")
        try:
            patched, _ = self._plan(private, mirror, "with", refresh=needs_refresh or not baseline.refreshed_state)
        except CancelledError:
            raise
        except TfsiftError as error:
            return Verification(
                Status.FAILED, self._context.secrets.scrub(f"The patched source does not plan. {error.cause}")
            )
        result = compare(unpatched, patched, patch.offers)
        scrub = self._context.secrets.scrub
        return replace(
            result, summary=scrub(result.summary), marks=tuple(replace(m, note=scrub(m.note)) for m in result.marks)
        )

    def _plan(self, binary: Binary, mirror: Mirror, which: str, refresh: bool) -> tuple[list[Change], Loaded]:
        label = f"planning {which} the patch"
        self._progress(label)
        arguments = [*self._arguments, f"-var-file={mirror.variables}", f"-refresh={str(refresh).lower()}"]
        binary.plan(mirror.plan_file, arguments, lambda step: self._progress(f"{label}: {step}"))
        loaded = open_saved(mirror.plan_file, binary, "The new plan")
        source = Configuration(mirror.root, Disk(), self._context.configuration.opentofu, data_dir=mirror.data_dir)
        return classify(Context(loaded.plan, source, self._context.schemas)), loaded
