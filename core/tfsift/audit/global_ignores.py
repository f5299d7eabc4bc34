"""Global ignores: blocks that miss a recorded rule, and provider settings that hide a configured key."""

from collections.abc import Iterator, Sequence

from tfsift.audit.findings import AuditFinding, finding_at
from tfsift.classify.causes import Verdict
from tfsift.configuration.settings import Rule
from tfsift.configuration.tree import Declared, Provider
from tfsift.hcl.text import quote
from tfsift.providers.catalog import ProviderIgnore, catalog_for, provider_of
from tfsift.remedies import key_usage
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.coverage import RulePlanner
from tfsift.remedies.intents import HideKey, IgnorePath
from tfsift.remedies.keep_references import kept_configured
from tfsift.remedies.key_usage import KeyPattern
from tfsift.values.paths import parse_path


def missed_rules(remedy_context: RemedyContext, rules: Sequence[Rule]) -> Iterator[AuditFinding]:
    blocks = list(remedy_context.configuration.everywhere())
    for rule in rules:
        coverage = RulePlanner(remedy_context, rule).cover()
        why = f"It misses the global rule for {rule.path}{' as a prefix' if rule.prefix else ''}."
        reached = remedy_context.with_followers(coverage.silenced)
        is_certain = all(row.verdict is Verdict.NOISE and not (row.hidden or row.may_hide_edit) for row in reached)
        for intent in coverage.intents:
            fix = [intent] if is_certain else []
            if fix and isinstance(intent, IgnorePath):
                fix += kept_configured(remedy_context, intent.declared, intent.steps).intents
            if isinstance(intent, IgnorePath):
                yield finding_at(
                    remedy_context,
                    "misses-rule",
                    intent.declared.address,
                    intent.declared.declaration.block,
                    why,
                    fix,
                    path=rule.path,
                )
            elif isinstance(intent, HideKey):
                users = (
                    block.declaration for block in blocks if remedy_context.context.provider(block) == intent.provider
                )
                declaration = intent.provider.declaration or next(users)
                yield finding_at(
                    remedy_context,
                    "misses-rule",
                    f"provider {intent.provider}",
                    declaration.block,
                    why,
                    fix,
                    path=rule.path,
                )
        stuck = coverage.unreached | coverage.left_alone
        for declared in blocks:
            if declared.address in stuck and any(
                r.verdict is not Verdict.REAL for r in remedy_context.rows(declared, parse_path(rule.path))
            ):
                because = f"{why} No fix is certain: {stuck[declared.address]}."
                yield finding_at(
                    remedy_context, "misses-rule", declared.address, declared.declaration.block, because, path=rule.path
                )


def _patterns(remedy_context: RemedyContext, provider: Provider, setting: ProviderIgnore) -> list[KeyPattern]:
    hidden = remedy_context.context.hidden_by(provider, setting)
    return [*map(KeyPattern, hidden.exact), *(KeyPattern(prefix, True) for prefix in hidden.prefixes)]


def _named(pattern: KeyPattern) -> str:
    return f"a key that starts with {quote(pattern.text)}" if pattern.is_prefix else f"the key {quote(pattern.text)}"


def hidden_but_set(remedy_context: RemedyContext) -> Iterator[AuditFinding]:
    providers: dict[Provider, ProviderIgnore] = {}
    for declared in remedy_context.configuration.everywhere():
        if any(not setting.regex for setting in catalog_for(provider_of(declared.type)).provider_ignore):
            yield from _in_block(remedy_context, declared, providers)
    for provider, setting in providers.items():
        for pattern in _patterns(remedy_context, provider, setting):
            is_set = any(
                key_usage.in_defaults(remedy_context, provider, name, pattern)
                for name in catalog_for(provider.name).defaults
            )
            if is_set and provider.declaration:
                why = f"Its defaults set {_named(pattern)}, which its {setting.block} hides: edits of it are dropped."
                yield finding_at(
                    remedy_context, "hides-configured-key", f"provider {provider}", provider.declaration.block, why
                )


def _in_block(
    remedy_context: RemedyContext, declared: Declared, providers: dict[Provider, ProviderIgnore]
) -> Iterator[AuditFinding]:
    provider = remedy_context.context.provider(declared)
    for steps, setting in key_usage.maps_under_settings(remedy_context, declared.type):
        providers[provider] = setting
        for pattern in _patterns(remedy_context, provider, setting):
            if key_usage.sets_key(remedy_context, declared, steps, pattern):
                why = f"It sets {_named(pattern)}, which {setting.name} hides, so it {setting.harm_if_set}."
                yield finding_at(
                    remedy_context, "hides-configured-key", declared.address, declared.declaration.block, why
                )
