"""Tells the rows that a branch introduces from those that its base plans as well."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Upstream
from tfsift.classify.context import Context
from tfsift.classify.rows import classify
from tfsift.classify.verdict import BaseComparison, ended_row, with_base, with_followers_weighed
from tfsift.configuration.settings import Settings
from tfsift.plan.addresses import block_address, parse_address
from tfsift.plan.format import Configured, ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.review.provider_inputs import provider_inputs
from tfsift.values.equality import UNKNOWN, has_unknown, same
from tfsift.values.paths import Steps, value_at

_CLOCK = "plantimestamp"
_LEFT_TO_THE_PROVIDER = "computed"
_PROVISIONERS = ("provisioner",)


def object_of(resource: ResourceChange) -> str:
    """Its address in the state, which is the same whatever a plan moves it to."""
    return resource.previous_address or resource.address


def _key(row: Change) -> tuple[str, str]:
    return object_of(row.resource) if row.resource else row.address, row.key[1]


class _Planned(NamedTuple):
    """All that a row would do."""

    values: dict[Any, Any]
    inputs: dict[Steps, Any]
    """What each unknown value is made from; None where that is not known."""
    upstream: list[Upstream]

    def matches(self, other: "_Planned") -> bool:
        return same(self.values, other.values) and self.inputs == other.inputs and None not in self.inputs.values()


def _parts(context: Context, row: Change) -> Iterator[tuple[Steps, Any]]:
    if row.difference:
        yield row.steps, row.difference.config
    elif row.resource and row.action in ("create", "read", "deferred"):
        yield from (((name,), value) for name, value in (planned_values(row.resource) or {}).items())
    elif output := (context.plan.document.output_changes or {}).get(row.address.removeprefix("output.")):
        yield (), planned_values(ResourceChange(output))
    elif row.action == "invoke":
        yield (), UNKNOWN


def _planned(context: Context, row: Change) -> _Planned:
    planned = _Planned({"destroys": row.destroys}, {}, list(row.follows))
    if row.resource and row.action in ("move", "import"):
        importing = row.resource.change.importing
        planned.values["to"] = [row.address, importing and importing.id]
    if row.action in ("create", "replace", "delete") and context.is_configured(row.address, _PROVISIONERS):
        planned.inputs[_PROVISIONERS] = context.inputs(row.address, _PROVISIONERS)  # they run, and no plan shows them
    for steps, value in _parts(context, row):
        planned.values[steps] = UNKNOWN if _reads_the_clock(context, row.address, steps) else value
        if has_unknown(planned.values[steps]):
            planned.inputs[steps] = _inputs(context, row, steps)
            given = context.argument(row.address, steps) if steps else None
            origins = (one for one in given.all_origins if one.is_block) if given else ()
            planned.upstream.extend(Upstream(one.name, one.attribute) for one in origins)
    return planned


def _reads_the_clock(context: Context, address: str, steps: Steps) -> bool:
    """Such a value is known, and yet differs between any two plans."""

    def is_called() -> bool:
        calls = context.from_source(lambda: context.configuration.calls) or ()
        return any(call.module.mentions(_CLOCK.encode()) for call in calls)

    may_read: bool = context.once((_CLOCK,), is_called)
    given = context.argument(address, steps) if steps and may_read else None
    return given is not None and any(one[:2] == ("function", _CLOCK) for one in given.all_origins)


def _inputs(context: Context, row: Change, steps: Steps) -> Any:
    if not steps or not row.resource or context.is_configured(row.address, steps) is not False:
        return context.inputs(row.address, steps)
    # A map such as `tags_all` takes in the provider's defaults.
    setting = context.knowledge(row.resource.type).catalog.defaults.get(str(steps[0]), "").partition(".")[0]
    configured = context.plan.configured.get(block_address(row.address))
    if setting and (not configured or setting in context.plan.provider_expressions(configured.provider_config_key)):
        return context.from_source(lambda: provider_inputs(context))
    return _LEFT_TO_THE_PROVIDER


class Base:
    """A plan of the base. It reads all that it needs of the base's source at once, so that the copy can go."""

    def __init__(self, name: str, context: Context, has_other_providers: bool = False) -> None:
        self.name, self.secrets, self._has_other_providers = name, context.secrets, has_other_providers
        self.label = name
        """What a sentence calls it."""
        self.settings: Sequence[Settings] | None = None
        """Its `.tfsift.toml` files, from the root's own to the top. None for a plan with no source."""
        self.has_unknown_variable = False
        """It was planned with a value that may not be its own, so it does not show that an edit or a destroy stands."""
        self._rows = {_key(row): (row, _planned(context, row)) for row in classify(context)}
        self._configured = context.plan.document.configuration
        self._objects = {object_of(one): one for one in context.plan.by_address.values()}
        self._providers = {block: found.provider_config_key for block, found in context.plan.configured.items()}
        self._foreign_keys = {
            (self._provider_of(row.resource), row.steps)
            for row, _ in self._rows.values()
            if row.resource and row.cause is Cause.FOREIGN_ENTRY and row.verdict is Verdict.NOISE
        }

    def compare(self, context: Context, changes: Sequence[Change]) -> tuple[list[Change], tuple[Change, ...]]:
        """The branch's rows with `since_base`, and the base's rows that the branch ends."""
        planned = {row: _planned(context, row) for row in changes}
        differing = {row for row in changes if not self._plans_the_same(row, planned[row])}
        doubtful = {row for row in changes if self._is_in_doubt(row)}
        introduced = _with_followers(differing | doubtful, planned)
        rows = []
        for row in changes:
            is_introduced = row in introduced
            is_comparable = is_introduced and row not in doubtful and self._is_comparable(row, planned[row])
            has_same_modules = row.edit is not None and self._has_same_modules(context, row)
            is_later_drift = is_introduced and self._is_later_drift(row)
            rows.append(with_base(BaseComparison(row, is_introduced, is_comparable, has_same_modules, is_later_drift)))
        return with_followers_weighed(context, rows), tuple(self._ended(context, changes))

    def _provider_of(self, resource: ResourceChange) -> str | None:
        return self._providers.get(block_address(resource.address))

    def _is_later_drift(self, row: Change) -> bool:
        """A provider that shows a key on other objects does not hide it, so this object did not have it yet."""
        old = row.resource and self._objects.get(object_of(row.resource))
        if not old or row.cause is not Cause.FOREIGN_ENTRY or not self._provider_of(old):
            return False
        lacks_key = all(value_at(values, row.steps) is None for values in (live_values(old), planned_values(old)))
        return lacks_key and (self._provider_of(old), row.steps) in self._foreign_keys

    def _is_in_doubt(self, row: Change) -> bool:
        return self.has_unknown_variable and (row.destroys or row.verdict is Verdict.REAL)

    def _has_same_modules(self, context: Context, row: Change) -> bool:
        pins = _pins(context.plan.document.configuration, row.address)
        return bool(pins) and pins == _pins(self._configured, row.address)

    def _plans_the_same(self, row: Change, planned: _Planned) -> bool:
        in_base = self._rows.get(_key(row))
        return in_base is not None and planned.matches(in_base[1])

    def _ended(self, context: Context, changes: Sequence[Change]) -> Iterator[Change]:
        """A partial plan ends no row of an object that it leaves out."""
        kept, seen = set(map(_key, changes)), set(map(object_of, context.plan.resources))
        is_whole = not context.plan.is_partial
        for key, (row, _) in self._rows.items():
            if key not in kept and (is_whole or key[0] in seen):
                yield ended_row(context, row)

    def _is_comparable(self, row: Change, planned: _Planned) -> bool:
        if planned.inputs or self._has_other_providers:
            return False
        # A base that was planned at another time may have met another live value.
        old = row.resource and self._objects.get(object_of(row.resource))
        return bool(old and row.difference and same(value_at(live_values(old), row.steps), row.difference.live))


def _pins(configured: Configured | None, address: str) -> list[tuple[str, str]]:
    """The source and the version of each module call on the way to an address, as far as a plan shows them."""
    parsed, module, pins = parse_address(address), configured and configured.root_module, []
    for name in parsed.calls if parsed else ():
        if not (call := module and (module.module_calls or {}).get(name)):
            break
        pins.append((call.source, call.version_constraint))
        module = call.module
    return pins


def _with_followers(introduced: set[Change], planned: dict[Change, _Planned]) -> set[Change]:
    """An unknown value is the same only if what it waits for is."""
    followers: dict[Upstream, list[Change]] = defaultdict(list)
    attributes: dict[str, set[str | None]] = defaultdict(set)
    for row, own in planned.items():
        for upstream in own.upstream:
            followers[upstream].append(row)
            attributes[upstream.address].add(upstream.attribute)
    queue = list(introduced)
    while queue:
        row = queue.pop()
        if row.action in ("move", "import"):
            continue
        # An update in place may also change what the provider computes, which is folded into its rows.
        own_attributes = {None, *row.steps[:1], *(path.partition("[")[0].partition(".")[0] for path in row.folded)}
        for attribute in attributes.get(row.address, ()):
            if row.action != "update" or attribute in own_attributes:
                found = set(followers.pop(Upstream(row.address, attribute), ())) - introduced
                introduced |= found
                queue += found
    return introduced
