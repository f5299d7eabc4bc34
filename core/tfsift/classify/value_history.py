"""What the repository's history says of one value."""

from enum import Enum, auto
from functools import cached_property, partial
from typing import Any, NamedTuple

from tfsift.classify.change import SourceEdit
from tfsift.classify.context import Context
from tfsift.classify.places import first_editable
from tfsift.classify.sides import Side, is_still_planned, side_of
from tfsift.classify.source_edits import EditSearch
from tfsift.configuration.comparison import SameMeaning, fingerprint, is_same, matches_stored
from tfsift.configuration.tree import Declared
from tfsift.configuration.value import Origin, Value, unknown
from tfsift.evidence import blame
from tfsift.evidence.budget import MOST_UNKNOWN_VALUES, BudgetError
from tfsift.evidence.repository import Commit, HistoryError
from tfsift.evidence.revision_evaluator import RevisionEvaluator
from tfsift.evidence.source_history import Lineage, SourceHistory, Step
from tfsift.plan.addresses import Address, parse_address
from tfsift.plan.differences import Difference, ResourceDiff
from tfsift.providers.catalog import matches, provider_of
from tfsift.values.equality import UNKNOWN, has_unknown, same
from tfsift.values.paths import Key, Steps

_NULL = Value(None)


class HistoryResult(Enum):
    EDITED = auto()
    """An earlier revision explains the state's value, and today's does not."""
    CHANGED = auto()
    """Something behind the value changed, and the state does not show whether that was applied."""
    UNCHANGED = auto()
    """All that is behind it is known, and has not changed or is seen to be applied."""
    FOLLOWS = auto()
    """Unchanged, but it depends on something that changes with no edit."""
    UPGRADED = auto()
    """Unchanged, but the provider has only just been upgraded."""
    ON_OTHER_BRANCH = auto()
    """Nothing changed on this branch, but another ref or the reflog gives the state's value."""
    NO_EVIDENCE = auto()
    """There is no evidence."""


class ValueHistory(NamedTuple):
    result: HistoryResult
    summary: str
    """A part of a sentence: where and by whom it changed, since when it has not, or why that is not known."""
    commit: Commit | None = None
    old: Value | None = None
    """What the source gave before the change."""
    follows: str = ""
    edit: SourceEdit | None = None
    is_cut_short: bool = False
    """There is no evidence only because the budget ran out, so the history may hold an edit."""

    @property
    def is_unedited(self) -> bool:
        return self.result in (HistoryResult.UNCHANGED, HistoryResult.FOLLOWS, HistoryResult.UPGRADED)


def describe_commit(commit: Commit | None) -> str:
    return f"{commit.id[:7]} by {commit.author} on {commit.date}" if commit else "not committed"


def history_of_value(
    context: Context, diff: ResourceDiff, difference: Difference, alike: SameMeaning, is_real: bool
) -> ValueHistory:
    """`is_real` is what the plan alone says of the row."""
    address, past = parse_address(diff.resource.address), context.past
    if not context.configuration.has_source:
        return ValueHistory(HistoryResult.NO_EVIDENCE, "there is no source here")
    if past is None:
        return ValueHistory(HistoryResult.NO_EVIDENCE, "the source is in no git repository")
    found = address and context.from_source(
        lambda: _HistoryOfValue(context, past, address, diff, difference, alike).result(is_real)
    )
    return found or ValueHistory(HistoryResult.NO_EVIDENCE, "its source cannot be read")


class _HistoryOfValue:
    """Compares the revisions of one value with the state."""

    def __init__(
        self,
        context: Context,
        past: SourceHistory,
        address: Address,
        diff: ResourceDiff,
        difference: Difference,
        alike: SameMeaning,
    ) -> None:
        self._context, self._past, self._address = context, past, address
        self._diff, self._difference, self._alike = diff, difference, alike
        self._steps: Steps = difference.steps
        self._stored: Any = difference.live if difference.absorbed else difference.state
        if difference.key is not None and difference.config is None:
            # A key may once have come from the provider's defaults, and is then filed under the resource's own.
            catalog = context.knowledge(address.type).catalog
            merged = next((name for name in catalog.defaults if catalog.derived[name][:1] == self._steps[:-1]), None)
            self._steps = (merged, self._steps[-1]) if merged else self._steps
            self._stored = diff.state(self._steps) if self._stored is None else self._stored

    def _ask(self, source: RevisionEvaluator, address: Address) -> Value:
        declared = source.find(address)
        assert declared is not None
        value = self._context.given(source, address, self._steps) or _NULL
        if value.data is None:
            value = self._from_provider(source, declared) or value
        if source is not self._context.today and self._was_only_ignored(declared.declaration.already_ignores):
            value = unknown("ignored", [value])
        return source.fetched(declared.call, value)

    def _from_provider(self, source: RevisionEvaluator, declared: Declared) -> Value | None:
        """What a block leaves out may come from its provider's, whether or not the catalog knows that."""
        key, name = self._difference.key, self._steps[0]
        provider = source.configuration.provider_of(declared)
        if key is None:
            return source.setting(provider, (name,)) if self._is_inherited else None
        if self._steps != self._difference.steps or self._difference.config is not None:
            return None
        is_default = partial(matches, self._context.knowledge(declared.type).catalog.entry_maps)
        for setting in source.settings_of(provider):
            if setting.startswith("default") and is_default(setting):
                for part in (source.setting(provider, (setting,)) or _NULL).throughout():
                    if not isinstance(part.data, list) and (found := part.get(key)):
                        return found
        return None

    @cached_property
    def _is_inherited(self) -> bool:
        """Whether the provider has an argument of this name, as for a region, and the plan has its value."""
        today, planned = self._context.today, self._difference.config
        declared = today.find(self._address)
        if declared is None or self._steps[1:] or not planned:
            return False
        setting = today.setting(self._context.provider(declared), self._steps)
        return setting is not None and same(setting.data, planned)

    def _was_only_ignored(self, ignores: Any) -> bool:
        today = self._context.declared(str(self._address))
        steps = self._difference.steps
        return bool(ignores(steps)) and not (today and today.declaration.already_ignores(steps))

    def _side(self, old: Value, now: Value) -> Side:
        is_key_deleted = self._difference.key is not None and now.data is None and self._stored is not None
        if is_key_deleted and old.data not in (None, UNKNOWN):
            return Side.OLD
        side = side_of(old, now, self._stored, self._alike)
        is_waiting = side is Side.NEW and is_still_planned(old, now, self._stored, self._difference.config)
        return Side.OLD if is_waiting else side

    def result(self, is_real: bool) -> ValueHistory | None:
        if not self._context.today.find(self._address):
            return None
        now = self._ask(self._context.today, self._address)
        sides: dict[Side, tuple[Step, Value]] = {}
        seen, edits, unknowns = {fingerprint(now)}, list[Step](), list[Value]()

        def is_explained(step: Step) -> bool:
            if is_same(step.new, now) and not is_same(step.old, now) and (step.old or Side.OLD not in sides):
                edits.append(step)
            for value in filter(None, (step.old, step.new)):  # on a branch, `new` may be no later step's `old`
                if (key := fingerprint(value)) not in seen:
                    seen.add(key)
                    side = self._side(value, now)
                    sides.setdefault(side, (step, value))
                    if side is Side.NEITHER and value.data is UNKNOWN:
                        unknowns.append(value)
            return bool(edits) and (Side.OLD in sides or len(unknowns) >= MOST_UNKNOWN_VALUES)

        with self._past.for_row(is_real):
            lineage = self._past.lineage(self._address, self._ask, is_explained)
        if Side.OLD in sides:
            step, old = sides[Side.OLD]
            is_left_out = not edits and old is step.new
            return self._change(HistoryResult.EDITED, (edits[0] if edits else step).commit, step, old, now, is_left_out)
        if Side.NEITHER in sides:
            step, old = sides[Side.NEITHER]
            return self._change(HistoryResult.CHANGED, step.commit, step, old, now)
        if gap := lineage.gap or self._gap_in(now, lineage):
            self._context.gaps[gap] = None
            return ValueHistory(HistoryResult.NO_EVIDENCE, gap, is_cut_short=lineage.is_cut_short)
        try:
            with self._past.for_row(is_real):
                return self._outside_head(now) or self._unchanged(now, lineage)
        except HistoryError as error:
            self._context.gaps[str(error)] = None
            return ValueHistory(HistoryResult.NO_EVIDENCE, str(error), is_cut_short=isinstance(error, BudgetError))

    def _outside_head(self, now: Value) -> ValueHistory | None:
        """A commit of another branch, or one that was amended or reset away, that gives the state's value."""

        def fits(value: Value) -> bool:
            return not is_same(value, now) and self._side(value, now) is Side.OLD

        if not (found := self._past.outside_head(self._address, self._ask, fits)):
            return None
        ref, commit = found
        where = f"{ref or 'a commit in the reflog'} (at {describe_commit(commit)})"
        return ValueHistory(HistoryResult.ON_OTHER_BRANCH, where)

    def _change(
        self,
        result: HistoryResult,
        commit: Commit | None,
        step: Step,
        old: Value,
        now: Value,
        is_left_out: bool = False,
    ) -> ValueHistory:
        name, steps = str(self._address), self._difference.steps
        divergence = blame.against_revision(old, now)
        edit, site = EditSearch(self._context, step, str(steps[0])).find(name, divergence) or (None, None)
        sites = self._context.edited_at[name, steps] = [site, *divergence.sites] if site else divergence.sites
        place = edit.place if edit and not site else first_editable(self._context, name, steps, sites)
        when = f"a merge left out {describe_commit(commit)}" if is_left_out else describe_commit(commit)
        return ValueHistory(result, f"{place} ({when})" if place else when, commit, old, edit=edit)

    def _gap_in(self, now: Value, lineage: Lineage) -> str | None:
        values = [now, *(step.old for step in lineage.steps if step.old)]
        origins = sorted((origin for value in values for origin in value.all_origins), key=str)
        for origin in origins:
            if origin.kind == "given":
                return f"{origin.name} comes from -var or the environment"
            if origin.kind == "unread":
                return f"it depends on {origin.name}"
        return None if self._fits_the_plan(now) else "the source does not give the planned value"

    def _fits_the_plan(self, now: Value) -> bool:
        """Whether the plan was made from this source. If not, the history says nothing of it."""
        planned, steps = self._difference.config, self._difference.steps
        if self._difference.key is not None and not self._fits_the_map():
            return False
        if now.data is None:
            expressions = self._context.plan.expressions(str(self._address)) or {}
            is_dropped = steps[0] in expressions and not self._context.is_configured(str(self._address), steps[:1])
            return not is_dropped and (self._difference.key is None or planned is None or len(steps) > 2)
        if has_unknown(planned) or not now.is_known:
            return True
        # A provider may respell what it plans, but then it has stored that spelling too.
        alike = None if isinstance(planned, str) and same(now.data, self._stored) else self._alike
        return matches_stored(now, planned, alike, is_exact=False)

    def _fits_the_map(self) -> bool:
        """Whether the other keys of the map have their planned values in this source."""
        context, address, steps = self._context, str(self._address), self._difference.steps[:-1]

        def compare() -> bool:
            written, planned = context.value_without_replacements(address, steps), self._diff.config(steps)
            declared = context.declared(address)
            if not (declared and written and isinstance(written.data, dict) and isinstance(planned, dict)):
                return True
            return all(
                matches_stored(value, planned[key], self._alike, is_exact=False)
                or declared.declaration.already_ignores((*steps, Key(key)))
                for key, value in written.data.items()
                if key in planned and value.data is not None and value.is_known and not has_unknown(planned[key])
            )

        return context.once(("fits", address, steps), compare)

    def _unchanged(self, now: Value, lineage: Lineage) -> ValueHistory:
        since = lineage.steps[0].commit if lineage.steps else lineage.since
        summary = f"unchanged since {since.date} ({since.id[:7]})" if since else "changed only to what the state has"
        moving = sorted(origin.name for origin in now.all_origins if self._moves(origin))
        if "terraform.workspace" in moving:  # it never changes by itself, and without it no revision gives a value
            return ValueHistory(HistoryResult.NO_EVIDENCE, "the plan does not name its workspace")
        if moving:
            return ValueHistory(HistoryResult.FOLLOWS, summary, follows=moving[0])
        upgrade = self._past.upgrade(provider_of(self._address.type))
        if upgrade is None:
            return ValueHistory(HistoryResult.UNCHANGED, summary)
        how = f"from {upgrade.old} to {upgrade.new} ({describe_commit(upgrade.commit)})"
        return ValueHistory(
            HistoryResult.UPGRADED if upgrade.is_latest else HistoryResult.UNCHANGED,
            summary,
            upgrade.commit,
            follows=how,
        )

    def _moves(self, origin: Origin) -> bool:
        if origin.kind == "resource":
            is_changing = self._context.today.objects.is_changing(origin.name, origin.attribute)
            return is_changing or (self._difference.key is not None and self._is_computed_map(origin))
        return origin.kind in ("data", "outside")

    def _is_computed_map(self, origin: Origin) -> bool:
        """Whether the input is a map that the provider computes. It may have lost a key in an apply
        that did not get as far as this resource."""
        is_map = isinstance(self._context.today.objects.settled(origin.name, origin.attribute).data, dict)
        return is_map and not self._context.is_configured(origin.name, (origin.attribute or "",))
