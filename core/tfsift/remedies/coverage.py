"""Plans the edits for one global rule: a provider setting where that is safe, else `ignore_changes` on each block."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.configuration.declarations import Declaration, dynamic_blocks
from tfsift.configuration.modules import Module
from tfsift.configuration.settings import Rule
from tfsift.configuration.tree import Declared, Provider
from tfsift.errors import RefusedError
from tfsift.hcl.expressions import List
from tfsift.providers.catalog import ProviderIgnore, catalog_for, matches, provider_of
from tfsift.providers.versions import is_older
from tfsift.remedies import key_usage, terragrunt
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import HideKey, IgnorePath, Intent
from tfsift.remedies.keep_references import kept_configured
from tfsift.remedies.key_usage import KeyPattern
from tfsift.remedies.provider_index import ProviderIndex
from tfsift.values.paths import Key, dotted, parse_path, starts_with

_ERASED_BY_FIRST_KEY = "Before a resource with no keys in this map gets its first, ignore the hidden key on its block."


@dataclass
class Coverage:
    intents: list[Intent] = field(default_factory=list)
    silenced: list[Change] = field(default_factory=list)
    unreached: dict[str, str] = field(default_factory=dict)
    """Blocks that need the ignore and cannot get it, each with why."""
    left_alone: dict[Declared, str] = field(default_factory=dict)
    obstacles: list[str] = field(default_factory=list)
    """Why a provider's own setting is not used."""
    also_set: list[str] = field(default_factory=list)
    """Blocks that get the ignore for one instance's sake, and set the key in another."""
    caveats: list[str] = field(default_factory=list)


class RulePlanner:
    """Plans the edits for a rule. `marked` is the chosen row; without one, the rule may silence only noise.

    `spared` are the blocks that another root leaves alone, each with why.
    """

    def __init__(
        self,
        remedy_context: RemedyContext,
        rule: Rule,
        marked: Change | None = None,
        vendor: bool = False,
        spared: Mapping[Declaration, str] = {},
    ) -> None:
        self.remedy_context, self.context = remedy_context, remedy_context.context
        self.rule, self.marked, self.vendor = rule, marked, vendor
        self._spared = spared
        self.index = ProviderIndex.of(remedy_context, rule.provider or provider_of(rule.type))
        self.steps = parse_path(rule.path)
        last = self.steps[-1]
        self.pattern = KeyPattern(str(last), rule.prefix) if isinstance(last, Key) else None
        self.map_steps = self.steps[:-1] if self.pattern else self.steps
        self.attribute = dotted(self.map_steps)
        settings = catalog_for(rule.provider).provider_ignore if self.pattern and rule.provider else ()
        self.setting = next((s for s in settings if matches(s.paths, self.attribute)), None)
        self.coverage = Coverage()
        self._vendored: set[Module] = set()

    def cover(self, quiet_blocks: bool = True) -> Coverage:
        """Without `quiet_blocks`, blocks that have no row are skipped, which is enough to tell what gets silenced."""
        keyed = self.index.rows_with(self.pattern) if self.pattern else []
        rows = [(row, declared) for row in keyed if (declared := self.context.declared(row.address))]
        hiding = self._use_provider_settings(rows) if self.setting else set()
        silenced = set(self.coverage.silenced)
        noisy = {declared: None for row, declared in rows if row not in silenced and self._concerns(row)}
        blocks: dict[Declaration, Declared] = {}
        quiet: list[Declared] = []
        if quiet_blocks or not self.pattern:
            for (provider, resource_type), of_type in self.index.by_kind.items():
                if self._needs_ignore(resource_type, provider in hiding):
                    quiet += of_type
        for declared in sorted({*quiet, *noisy}, key=self.index.order.__getitem__):
            if self.rule.type in ("", declared.type):
                blocks.setdefault(declared.declaration, declared)
        # A module is vendored for the sake of its rows, and only then can its quiet blocks be reached.
        for declared in sorted(
            blocks.values(), key=lambda block: self.vendor and not self.remedy_context.rows(block, self.steps)
        ):
            self._ignore(declared)
        return self.coverage

    def _use_provider_settings(self, rows: list[tuple[Change, Declared]]) -> set[Provider]:
        """Hides the key in each provider block where that is safe, and returns the providers that then hide it."""
        hiding: set[Provider] = set()
        for providers in self.index.provider_blocks:
            hidden = [row for row, block in rows if self.context.provider(block) in providers and self._is_hidden(row)]
            if self._hide(providers, hidden):
                hiding.update(providers)
                self.coverage.silenced += hidden
        return hiding

    def _concerns(self, row: Change) -> bool:
        return bool(row.keys and self.setting) or starts_with(row.steps, self.map_steps)

    def _needs_ignore(self, resource_type: str, provider_hides: bool) -> bool:
        if self.rule.type:
            return self.rule.type == resource_type
        is_hidden = provider_hides and self._setting_for(resource_type, self.attribute)
        return not is_hidden and self.index.has_map(resource_type, self.map_steps)

    def _setting_for(self, resource_type: str, attribute: str) -> ProviderIgnore | None:
        found = self.context.knowledge(resource_type).traits(attribute).provider_ignore
        return found if found and self.setting and found.argument == self.setting.argument else None

    def _is_hidden(self, row: Change) -> bool:
        """Whether the provider's setting would end a row that has a matching key."""
        assert row.resource and row.difference and self.pattern
        difference = row.difference
        setting = self._setting_for(row.resource.type, difference.attribute)
        if setting is None or (setting.misses_stored_keys and (difference.state is not None or difference.absorbed)):
            return False
        if difference.key is not None and difference.config is not None:
            return bool(self.context.knowledge(row.resource.type).traits(difference.attribute).derived_from)
        return all(map(self.pattern.matches, row.keys))

    def _hide(self, providers: list[Provider], rows: list[Change]) -> bool:
        """Adds the key to the setting in one provider block, unless that would do harm in any call of its module."""
        assert self.setting and self.pattern
        provider = providers[0]
        intent = HideKey.of(provider, self.setting, *self.pattern, self.rule.reason)
        if all(self._is_there(called, intent) for called in providers):
            return True
        if not rows and self._is_needless(providers):
            return False
        harms = (self._harm(called, rows) for called in providers)
        if obstacle := self._why_unable() or self._why_not_editable(provider) or next(filter(None, harms), None):
            self.coverage.obstacles.append(f"{self.setting.name} is not used on the provider {provider}: {obstacle}.")
            return False
        self.coverage.intents.append(intent)
        harm = self.setting.harm_if_set
        self.coverage.caveats.append(f"Do not set this key in the source, or it {harm}. `tfsift audit` checks that.")
        if self.setting.caveat:
            self.coverage.caveats.append(self.setting.caveat)
        if self.setting.misses_stored_keys:
            self.coverage.caveats.append(_ERASED_BY_FIRST_KEY)
        return True

    def _is_needless(self, providers: list[Provider]) -> bool:
        """Whether the provider setting is not needed: all blocks ignore the key, or one gives it a timestamp."""
        under = (block for provider in providers for block in self.index.by_provider.get(provider, []))
        ignoring = (
            block.declaration.already_ignores(self.steps)
            for block in under
            if self.index.has_map(block.type, self.map_steps)
        )
        return (next(ignoring, False) and all(ignoring)) or self.index.is_stamped(self.steps)

    def _is_there(self, provider: Provider, intent: HideKey) -> bool:
        assert self.setting and self.pattern
        hidden = self.context.hidden_by(provider, self.setting)
        if self.pattern.is_prefix:
            return self.pattern.text.startswith(hidden.prefixes) or intent.value in hidden.patterns
        return hidden.hides(self.pattern.text)

    def _why_unable(self) -> str | None:
        assert self.setting
        if self.rule.prefix and not self.setting.takes_prefixes:
            return "it takes no prefix"
        since, locked = self.setting.since, self.remedy_context.configuration.locked.get(self.rule.provider)
        return f"it came in {since}, and you have {locked}" if since and locked and is_older(locked, since) else None

    def _why_not_editable(self, provider: Provider) -> str | None:
        assert self.setting
        declaration, name = provider.declaration, self.setting.name
        if declaration is None:
            if provider.alias or self.remedy_context.plan.provider_expressions(str(provider)):
                return "its block was not found"
            is_generated = terragrunt.may_generate(self.remedy_context.configuration)
            return "Terragrunt may generate its block, and a second one would break the plan" if is_generated else None
        if provider.call.parent and provider.is_empty:
            return "its block is empty, and with a setting it could no longer take a provider from its caller"
        holder = declaration.holder(name) or declaration.block
        listed = (holder.blocks(name) or [holder])[0].value(self.setting.argument)
        if dynamic_blocks(holder, name) or (holder.file.is_json and not isinstance(listed, List | None)):
            return f"its {name} is computed"
        if terragrunt.is_computed(self.remedy_context.configuration, holder.file.path, holder.end - 1):
            return "its generate block computes its text"
        return self.remedy_context.why_not_editable(provider.call, holder.file.path)

    def _harm(self, provider: Provider, rows: list[Change]) -> str | None:
        """Why the provider setting is unsafe on this provider, or None."""
        assert self.setting and self.pattern
        remedy_context, pattern = self.remedy_context, self.pattern
        if setter := self.index.setter(provider, self.setting.argument, pattern):
            harm = "lose its later edits" if self.setting.drops_edits else "differ on every plan"
            return f"{setter.address} sets a matching key, which would then {harm}"
        if unseen := self.index.setter_without_source(self.setting.argument, pattern):
            return f"{unseen.address} may set a matching key, and its source is not here"
        for row in rows:
            if row is not self.marked and (
                row.verdict is Verdict.REAL or (row.verdict is Verdict.UNSURE and not self.marked)
            ):
                return f"it would also hide a change to {row.address} that is not noise"
            if row.hidden or row.may_hide_edit:
                return f"it might also hide an edit of {row.address}"
        named = {row.address for row in rows}
        for row in self.index.unread_maps:
            if row.address not in named and any(map(pattern.matches, row.unread_entries or ())):
                return f"it might also hide an edit of {row.address}"
        if self.setting.misses_stored_keys and (bare := self.index.bare_holder(provider, self.setting, pattern)):
            return f"the first key of its own that {bare} gets would erase a hidden one, and no plan would show that"
        if any(
            key_usage.in_defaults(remedy_context, provider, name, pattern)
            for name in catalog_for(self.rule.provider).defaults
        ):
            return "its defaults set a matching key, whose later edits would be dropped with no warning"
        if self.setting.misses_stored_keys:
            return None
        for data in self.index.tag_readers(pattern):
            if self.context.provider(data) == provider and key_usage.reads_key(remedy_context, data, "tags", pattern):
                return f"{data.address} reads a matching key, and would no longer see it"
        return None

    def _why_left_alone(self, declared: Declared, rows: list[Change]) -> str | None:
        if self.marked in rows:
            return None
        verdicts = {row.verdict for row in rows}
        if Verdict.REAL in verdicts or (self.marked is None and Verdict.UNSURE in verdicts):
            return "it has a change here that is not noise"
        if self.pattern is None or Verdict.NOISE in verdicts:
            return None
        if any(row.unread_entries is not None for row in self.remedy_context.rows(declared, self.map_steps)):
            return "its map is unknown, and may hold an edit of the key"
        is_steady = (
            not key_usage.sets_volatile_key(self.remedy_context, block, self.steps) for block in self._setters(declared)
        )
        return "it sets the key on purpose" if any(is_steady) else None

    def _why_spared(self, declared: Declared, rows: list[Change]) -> str | None:
        return None if self.marked in rows else self._spared.get(declared.declaration)

    def _setters(self, declared: Declared) -> list[Declared]:
        """The block in each call where it sets the key."""
        assert self.pattern
        calls = self.remedy_context.sharing(declared)
        return [
            block for block in calls if key_usage.sets_key(self.remedy_context, block, self.map_steps, self.pattern)
        ]

    def _ignore(self, declared: Declared) -> None:
        remedy_context, coverage = self.remedy_context, self.coverage
        rows = remedy_context.rows(declared, self.steps)
        if not (rows or self.rule.type or self.index.has_map(declared.type, self.map_steps)):
            coverage.unreached[declared.address] = "its tags are a set, which can only be ignored whole"
        elif self.context.knowledge(declared.type).traits(self.attribute).derived_from:
            coverage.unreached[declared.address] = f"ignore_changes does not work on {self.map_steps[0]}"
        elif declared.declaration.already_ignores(self.steps):
            coverage.silenced += rows
        elif self.rule.prefix:
            coverage.unreached[declared.address] = "ignore_changes takes no prefix"
        elif why := self._why_left_alone(declared, rows) or self._why_spared(declared, rows):
            coverage.left_alone[declared] = why
        else:
            file = terragrunt.ignore_file(remedy_context.configuration, declared)
            is_copied = all(call.module in self._vendored for call in declared.call.downloads)
            try:
                vendored = remedy_context.vendoring(declared, file, self.vendor and (bool(rows) or is_copied))
                kept = kept_configured(remedy_context, declared, self.steps)
            except RefusedError as error:
                coverage.unreached[declared.address] = (
                    remedy_context.why_not_editable(declared.call, file) or error.cause[:-1]
                )
                return
            self._vendored.update(vendor.call.module for vendor in vendored)
            coverage.intents += [*vendored, IgnorePath(declared, self.steps, self.rule.reason), *kept.intents]
            coverage.caveats += kept.caveats
            coverage.silenced += rows
            if self.pattern and rows and all(row.first_cause is Cause.FOREIGN_ENTRY for row in rows):
                coverage.also_set += [block.address for block in self._setters(declared)]
