"""Global ignores: blocks that miss a recorded rule, and provider settings that hide a configured key."""

from collections.abc import Iterator, Sequence

from tfsift.audit.concerns import Concern, concern
from tfsift.classify.causes import Verdict
from tfsift.configuration.settings import Rule
from tfsift.configuration.tree import Declared, Provider
from tfsift.hcl.text import quote
from tfsift.providers.catalog import ProviderIgnore, catalog_for, provider_of
from tfsift.remedies import key_usage
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.coverage import Coverer
from tfsift.remedies.intents import HideKey, IgnorePath
from tfsift.remedies.keep_references import kept_configured
from tfsift.remedies.key_usage import KeyPattern
from tfsift.values.paths import parse_path


def missed_rules(situation: RemedyContext, rules: Sequence[Rule]) -> Iterator[Concern]:
    blocks = list(situation.configuration.everywhere())
    for rule in rules:
        coverage = Coverer(situation, rule).cover()
        why = f"It misses the global rule for {rule.path}{' as a prefix' * rule.prefix}."
        reached = situation.with_followers(coverage.silenced)
        is_certain = all(row.verdict is Verdict.NOISE and not (row.hidden or row.may_hide_edit) for row in reached)
        for intent in coverage.intents:
            fix = [intent] if is_certain else []
            if fix and isinstance(intent, IgnorePath):
                fix += kept_configured(situation, intent.declared, intent.steps).intents
            if isinstance(intent, IgnorePath):
                yield concern(
                    situation, "misses-rule", intent.declared.address, intent.declared.declaration.block, why, fix
                )
            elif isinstance(intent, HideKey):
                users = (one.declaration for one in blocks if situation.context.provider(one) == intent.provider)
                declaration = intent.provider.declaration or next(users)
                yield concern(situation, "misses-rule", f"provider {intent.provider}", declaration.block, why, fix)
        stuck = coverage.unreached | coverage.left_alone
        for declared in blocks:
            if declared.address in stuck and any(
                r.verdict is not Verdict.REAL for r in situation.rows(declared, parse_path(rule.path))
            ):
                because = f"{why} No fix is certain: {stuck[declared.address]}."
                yield concern(situation, "misses-rule", declared.address, declared.declaration.block, because)


def _patterns(situation: RemedyContext, provider: Provider, setting: ProviderIgnore) -> list[KeyPattern]:
    hidden = situation.context.hidden_by(provider, setting)
    return [*map(KeyPattern, hidden.exact), *(KeyPattern(prefix, True) for prefix in hidden.prefixes)]


def _named(pattern: KeyPattern) -> str:
    return f"a key that starts with {quote(pattern.text)}" if pattern.is_prefix else f"the key {quote(pattern.text)}"


def hidden_but_set(situation: RemedyContext) -> Iterator[Concern]:
    providers: dict[Provider, ProviderIgnore] = {}
    for declared in situation.configuration.everywhere():
        if any(not setting.regex for setting in catalog_for(provider_of(declared.type)).provider_ignore):
            yield from _in_block(situation, declared, providers)
    for provider, setting in providers.items():
        for pattern in _patterns(situation, provider, setting):
            is_set = any(
                key_usage.in_defaults(situation, provider, name, pattern)
                for name in catalog_for(provider.name).defaults
            )
            if is_set and provider.declaration:
                why = f"Its defaults set {_named(pattern)}, which its {setting.block} hides: edits of it are dropped."
                yield concern(
                    situation, "hides-configured-key", f"provider {provider}", provider.declaration.block, why
                )


def _in_block(
    situation: RemedyContext, declared: Declared, providers: dict[Provider, ProviderIgnore]
) -> Iterator[Concern]:
    provider = situation.context.provider(declared)
    for steps, setting in key_usage.maps_under_settings(situation, declared.type):
        providers[provider] = setting
        for pattern in _patterns(situation, provider, setting):
            if key_usage.sets_key(situation, declared, steps, pattern):
                why = f"It sets {_named(pattern)}, which {setting.block} hides, so it differs on every plan."
                yield concern(situation, "hides-configured-key", declared.address, declared.declaration.block, why)
