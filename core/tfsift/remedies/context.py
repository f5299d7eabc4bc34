"""What remedies work from: the rows, and which blocks may be edited."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tfsift.classify.cascades import Cascades
from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.rules.drift import AREAS
from tfsift.configuration.tree import Call, Declared
from tfsift.dangers.rows import Dangers
from tfsift.errors import RefusedError
from tfsift.plan.addresses import block_address, parse_address
from tfsift.plan.format import ResourceChange
from tfsift.plan.reading import reading_values
from tfsift.remedies import terragrunt
from tfsift.remedies.alternatives import DownloadedError, OtherRemedyError
from tfsift.remedies.intents import Vendor
from tfsift.remedies.offers import Remedy
from tfsift.unplanned.rows import unplanned
from tfsift.values.paths import Steps
from tfsift.words import counted, listed

_T = TypeVar("_T")


def by_path(rows: Iterable[Change]) -> dict[Steps, list[Change]]:
    """Indexes rows by their paths and by every prefix of those."""
    found = defaultdict(list)
    for row in rows:
        if row.difference:
            for length in range(len(row.steps) + 1):
                found[row.steps[:length]].append(row)
    return dict(found)


class RemedyContext:
    def __init__(self, context: Context, changes: Sequence[Change]) -> None:
        self.context, self.changes = context, changes
        self.configuration, self.plan = context.configuration, context.plan

    def once(self, key: tuple[Any, ...], compute: Callable[[], _T]) -> _T:
        """Caches a result that depends on the rows. A comparison with a base has other rows over the same context."""
        return self.context.once((self, *key), compute)

    @cached_property
    def by_block(self) -> dict[str, list[Change]]:
        rows = defaultdict(list)
        for change in self.changes:
            rows[block_address(change.address)].append(change)
        return dict(rows)

    @cached_property
    def by_address(self) -> dict[str, list[Change]]:
        rows = defaultdict(list)
        for change in self.changes:
            rows[change.address].append(change)
        return dict(rows)

    @cached_property
    def unplanned(self) -> tuple[Change, ...]:
        with reading_values(self.plan.name):
            return tuple(unplanned(self.context, self.by_address))

    @cached_property
    def unplanned_by_address(self) -> dict[str, list[Change]]:
        rows = defaultdict(list)
        for change in self.unplanned:
            rows[change.address].append(change)
        return dict(rows)

    @cached_property
    def dangers(self) -> Dangers:
        return Dangers(self.context, (*self.changes, *self.unplanned))

    @cached_property
    def _cascades(self) -> Cascades:
        return Cascades(self.changes)

    def sharing(self, declared: Declared) -> list[Declared]:
        return self.context.once(("sharing", declared.declaration), lambda: self.configuration.sharing(declared))

    def instances(self, declared: Declared) -> list[ResourceChange]:
        """Every instance of a block, in every call of its module."""
        found = (instance for call in self.sharing(declared) for instance in self.plan.by_block.get(call.address, []))
        return self.context.once(("instances", declared.declaration), lambda: list(found))

    def rows(self, declared: Declared, steps: Steps = ()) -> list[Change]:
        """The rows at or under a path, on every instance of a block."""

        def index() -> dict[Steps, list[Change]]:
            return by_path(row for shared in self.sharing(declared) for row in self.by_block.get(shared.address, []))

        return list(self.once(("rows", declared.declaration), index).get(steps, ()))

    def with_followers(self, silenced: Iterable[Change]) -> tuple[Change, ...]:
        rows = list(dict.fromkeys(silenced))
        return (*rows, *self.unblocked_by(rows))

    def unblocked_by(self, silenced: Iterable[Change]) -> tuple[Change, ...]:
        """The rows that go away once these do, as they only follow from them. One with its own edit stays."""
        return tuple(self._cascades.stopped_with(silenced, lambda row: not row.hidden))

    def need_source(self) -> None:
        if not self.configuration.has_source:
            raise RefusedError(
                f"This needs the source, and {self.configuration.folder} has no .tf files.",
                "Run tfsift in the root module, or name it with -C.",
            )

    def declared(self, address: str) -> Declared:
        configuration, parsed = self.configuration, parse_address(address)
        self.need_source()
        if parsed and (declared := configuration.find(parsed)):
            return declared
        if parsed and parsed.module and configuration.call(parsed.calls) is None:
            raise RefusedError(
                f"The source of the module of {address} is not here.", "Run `terraform init`, then try again."
            )
        raise RefusedError(f"The source has no block for {address}.", "It may have changed since the plan: plan again.")

    def why_not_editable(self, call: Call, file: Path) -> str | None:
        return self.context.once(("editable", call, file), lambda: self._why_not_editable(call, file))

    def _why_not_editable(self, call: Call, file: Path) -> str | None:
        if call.downloads:
            return f"it is in the downloaded module {call.downloads[0].prefix[:-1]}"
        if lost := terragrunt.why_lost(self.configuration, file):
            return lost
        if (
            file.is_relative_to(self.configuration.data_dir)
            or ".terraform" in file.parts[len(self.configuration.repository.parts) :]
        ):
            return "its file is one that `init` manages"
        if not file.is_relative_to(self.configuration.repository):
            return "its file is outside the repository"
        return None

    def is_shared(self, declared: Declared, file: Path) -> bool:
        """Whether other root modules, which this plan does not show, may use a block's file."""
        file = terragrunt.template_of(self.configuration, file)
        return not declared.call.downloads and not file.is_relative_to(self.configuration.folder)

    def vendoring(self, declared: Declared, file: Path, allowed: bool) -> list[Vendor]:
        """The module copies needed to make a block editable, if any. Refuses if it cannot be made editable."""
        downloads = declared.call.downloads
        problem = self.why_not_editable(declared.call, file)
        if problem and not downloads:
            raise RefusedError(
                f"{declared.address} cannot be edited: {problem}.", terragrunt.alternative(self.configuration)
            )
        if downloads and not allowed:
            raise DownloadedError(
                f"{declared.address} cannot be edited: {problem}, and `init` would undo any edit there.",
                "Ask the module's authors for the change.",
                Remedy.IGNORE_GLOBALLY,
                Remedy.ACCEPT,
            )
        if downloads and self.configuration.root.module.folder != self.configuration.folder:
            raise OtherRemedyError(
                f"{declared.address} cannot be edited: {problem}, and Terragrunt copies only the unit's source.",
                "Copy the module into that source by hand.",
                Remedy.IGNORE_GLOBALLY,
            )
        if downloads:
            call = downloads[0]
            assert call.parent and call.declaration
            if problem := self.why_not_editable(call.parent, call.declaration.block.file.path):
                raise RefusedError(f"The call of {call.prefix[:-1]} cannot be edited: {problem}.", "Fork the module.")
        return [Vendor(call) for call in downloads]


def vendoring_caveats(vendored: Iterable[Vendor]) -> list[str]:
    return [
        f"{call.prefix[:-1]} is copied into the repository and gets no more updates. Run `init` afterwards."
        + (" It uses path.module, which changes with the copy." if call.module.mentions(b"path.module") else "")
        for call in dict.fromkeys(vendor.call for vendor in vendored)
    ]


def warnings_for(silenced: Sequence[Change], guard: str | None = None) -> list[str]:
    real = [f"{row.address} {row.path or ''}".strip() for row in silenced if row.verdict is Verdict.REAL]
    areas = dict.fromkeys(filter(None, [guard, *(row.guard for row in silenced)]))
    warnings = [f"It hides {counted(len(real), 'real change')}: {listed(real)}."] if real else []
    return warnings + [f"It concerns {AREAS[area]}: later changes to that will not show in any plan." for area in areas]
