"""Ignore globally: the `ignore_changes` for every resource that Terraform lacks."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.settings import Rule
from tfsift.errors import RefusedError
from tfsift.providers.catalog import provider_of
from tfsift.providers.recipes import own_ignore_for
from tfsift.remedies.alternatives import BY_HAND, DownloadedError, OtherRemedyError
from tfsift.remedies.context import RemedyContext, vendoring_caveats
from tfsift.remedies.coverage import Coverage, RulePlanner
from tfsift.remedies.ignore_here import guard_of, ignore_warnings, reason_for, row_caveats
from tfsift.remedies.intents import HideKey, IgnorePath, Record, Vendor
from tfsift.remedies.key_usage import KeyPattern
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.remedies.provider_index import ProviderIndex
from tfsift.remedies.targets import Target, ignorable, is_open_to_ignore
from tfsift.values.paths import Key, format_path
from tfsift.words import counted


def _providers_with(remedy_context: RemedyContext, row: Change) -> list[str]:
    """The row's provider, and any other that has the same row for the same cause."""

    def index() -> dict[tuple[str | None, str], set[str]]:
        found: dict[tuple[str | None, str], set[str]] = {}
        for other in remedy_context.changes:
            if other.resource:
                found.setdefault((other.path, other.first_cause), set()).add(provider_of(other.resource.type))
        return found

    return sorted(remedy_context.once(("providers by row",), index)[row.path, row.first_cause])


def _rules(remedy_context: RemedyContext, mark: Mark, target: Target, reason: str) -> Iterator[Rule]:
    row, steps = target
    assert row.resource
    last = steps[-1]
    keys = row.keys or ((last,) if isinstance(last, Key) else ())
    if mark.prefix is not None and not (mark.prefix and keys and all(key.startswith(mark.prefix) for key in keys)):
        raise RefusedError(
            f"{mark.prefix!r} is not the start of this row's key.", "Choose a prefix of the key, or none."
        )
    if not keys:
        yield Rule(type=row.resource.type, path=format_path(steps), reason=reason)
    map_steps = ("tags",) if row.keys else steps[:-1]
    if mark.prefix:
        path = format_path((*map_steps, Key(mark.prefix)))
        yield Rule(provider=provider_of(row.resource.type), path=path, prefix=True, reason=reason)
        return
    for provider in _providers_with(remedy_context, row):
        for key in keys:
            yield Rule(provider=provider, path=format_path((*map_steps, Key(key))), reason=reason)


def _summary(coverage: Coverage) -> str:
    hides = [intent for intent in coverage.intents if isinstance(intent, HideKey)]
    blocks = {intent.declared for intent in coverage.intents if isinstance(intent, IgnorePath)}
    providers = counted(len({intent.provider for intent in hides}), "provider")
    parts = []
    if hides:
        parts.append(f"{hides[0].block or hides[0].argument} on {providers}")
    if blocks:
        parts.append(f"ignore_changes on {counted(len(blocks), 'block')}")
    return " and ".join(parts) or "already in place"


def _joined(coverages: list[Coverage]) -> Coverage:
    whole = Coverage()
    for part in coverages:
        whole.intents += part.intents
        whole.silenced += part.silenced
        whole.unreached |= part.unreached
        whole.left_alone |= part.left_alone
        whole.obstacles += part.obstacles
        whole.also_set += part.also_set
        whole.caveats += part.caveats
    return whole


def _refusal(remedy_context: RemedyContext, mark: Mark, row: Change, coverage: Coverage) -> RefusedError:
    declared = remedy_context.declared(row.address)
    why = coverage.unreached.get(declared.address) or remedy_context.why_not_editable(
        declared.call, declared.declaration.block.file.path
    )
    sentences = [*coverage.obstacles[:1], f"{declared.address} cannot be reached: {why or 'it has no such map'}."]
    if row.first_cause is Cause.HIDDEN_KEY:
        sentences.insert(0, "The provider's own setting is what causes this change.")
    reason = " ".join(sentences)
    if mark.prefix:
        return OtherRemedyError(reason, BY_HAND, replace(mark, prefix=None))
    if declared.call.downloads and not mark.vendor:
        return DownloadedError(reason, "Ask the module's authors for the ignore.", Remedy.ACCEPT)
    return OtherRemedyError(reason, BY_HAND, Remedy.IGNORE_HERE, Remedy.ACCEPT)


def _offer(
    remedy_context: RemedyContext, mark: Mark, coverage: Coverage, reason: str, guard: str | None, caveats: list[str]
) -> Offer:
    vendored = [intent for intent in coverage.intents if isinstance(intent, Vendor)]
    caveats += coverage.caveats
    caveats += [f"{address} also sets the key, and later edits of it will not apply." for address in coverage.also_set]
    unblocked = remedy_context.unblocked_by(coverage.silenced)
    left_out = coverage.unreached | {
        block.address: f"left alone, as {why}" for block, why in coverage.left_alone.items()
    }
    return Offer(
        mark,
        _summary(coverage),
        (*dict.fromkeys(coverage.silenced), *unblocked),
        ignore_warnings(remedy_context, list(dict.fromkeys(coverage.silenced)), guard),
        tuple(dict.fromkeys([*caveats, *coverage.obstacles, *vendoring_caveats(vendored)])),
        tuple(f"{address}: {why}" for address, why in left_out.items()),
        intents=tuple(coverage.intents),
        reason=reason,
        unblocked=unblocked,
        left_alone=tuple(coverage.left_alone.items()),
    )


def _sharing_keys(remedy_context: RemedyContext, row: Change) -> Iterator[Change]:
    for provider in _providers_with(remedy_context, row):
        index = ProviderIndex.of(remedy_context, provider)
        yield from (other for key in row.keys for other in index.rows_with(KeyPattern(key)) if other.keys)


def ignore_globally(
    remedy_context: RemedyContext, mark: Mark, quiet_blocks: bool = True, spared: Mapping[Declaration, str] = {}
) -> Offer:
    """Without `quiet_blocks` the offer is quick and tells what it silences, but must not be turned into a patch."""
    target = ignorable(remedy_context, mark)
    row = target.row
    if setting := own_ignore_for(remedy_context.declared(row.address).type, str(target.steps[0])):
        raise OtherRemedyError(
            f"ignore_changes does not work on {setting.path}.",
            f"List the field in {setting.argument}.",
            Remedy.IGNORE_HERE,
        )
    reason = reason_for(remedy_context, mark, row)
    rules = list(_rules(remedy_context, mark, target, reason))
    coverage = _joined(
        [RulePlanner(remedy_context, rule, row, mark.vendor, spared).cover(quiet_blocks) for rule in rules]
    )
    if len(row.keys) > 1 and not coverage.obstacles:  # no one key silences a set that has several
        coverage.unreached.pop(remedy_context.declared(row.address).address, None)
        coverage.silenced += [other for other in _sharing_keys(remedy_context, row) if set(other.keys) <= set(row.keys)]
    if row not in coverage.silenced:
        raise _refusal(remedy_context, mark, row, coverage)
    coverage.intents += map(Record, rules)
    caveats = [] if row.keys else list(row_caveats(target))
    return _offer(
        remedy_context, mark, coverage, reason, None if row.keys else guard_of(remedy_context, target), caveats
    )


def extension(remedy_context: RemedyContext, rule: Rule, spared: Mapping[Declaration, str] = {}) -> Offer:
    """The offer that applies a recorded rule to the blocks added since."""
    mark = Mark(Remedy.IGNORE_GLOBALLY, rule.type or rule.provider, rule.path)
    return _offer(remedy_context, mark, RulePlanner(remedy_context, rule, spared=spared).cover(), rule.reason, None, [])


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    return [Mark(Remedy.IGNORE_GLOBALLY, row.address, row.path)] if is_open_to_ignore(row) else []
