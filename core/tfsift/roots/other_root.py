"""What one root must do, and what it loses, when another root's mark edits a file that both use."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import msgspec

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.configuration.declarations import Declaration
from tfsift.configuration.settings import Rule
from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError, TfsiftError
from tfsift.remedies import key_usage
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import warnings_for
from tfsift.remedies.counted_lists import name_of
from tfsift.remedies.intents import AppendBlocks, HideKey, IgnorePath, Intent, Rekey, Restructure
from tfsift.remedies.keys.offer import keys_for_other_root
from tfsift.remedies.move.endpoints import endpoint_of
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.remedies.provider_index import ProviderIndex
from tfsift.review.instances import frozen_instances
from tfsift.review.review import Review
from tfsift.roots.shared_blocks import SharedBlocks, signature
from tfsift.values.paths import Key, format_path
from tfsift.words import listed

CHANGES_ADDRESSES = (Restructure, Rekey)
"""A root that has objects of such a block needs imports or moves of its own."""
_MOST_TRIES = 5
LeftAlone = Sequence[tuple[Declared, str]]
"""Blocks of any root that a global ignore must not edit, each with why."""


class OtherRoot:
    def __init__(self, name: str, review: Review) -> None:
        self.name, self._review, self._remedy_context = name, review, review.remedy_context
        self._blocks = SharedBlocks(review.context.configuration)
        self._extensions: dict[Rule, Offer] = {}

    @cached_property
    def _by_path(self) -> dict[str | None, list[Change]]:
        rows = defaultdict(list)
        for row in self._review.changes:
            rows[row.path].append(row)
        return rows

    def _like(self, lead: Offer, own: Mark) -> Mark:
        """One reason for all, or each root would write its own comment into the shared file."""
        options = {"vendor": lead.mark.vendor, "prefix": lead.mark.prefix, "reason": lead.reason or None}
        return msgspec.structs.replace(own, root=self.name, **options)

    def extension(self, rule: Rule) -> Offer:
        if rule not in self._extensions:
            self._extensions[rule] = self._review.rule_extension(rule)
        return self._extensions[rule]

    def _spared(self, left: LeftAlone) -> dict[Declaration, str]:
        return {same.declaration: why for block, why in left for same in self._blocks.of(block)}

    def global_ignore(self, mark: Mark, left: LeftAlone) -> Offer | None:
        """This root's part, without the blocks that other roots leave alone. None if it is refused."""
        if spared := self._spared(left):
            from tfsift.remedies.ignore_globally import ignore_globally

            with suppress(TfsiftError):
                return ignore_globally(self._remedy_context, mark, spared=spared)
            return None
        offer = self._review.offer_part(mark)
        return offer if isinstance(offer, Offer) else None

    def offers_for_rules(
        self, lead: Offer, marked: Change, rules: Collection[Rule], left: LeftAlone = ()
    ) -> list[Offer]:
        """The mark as if it were made here, where this root has such a row; else what any recorded rule asks for."""
        same, spared = (marked.verdict, marked.first_cause, marked.keys), self._spared(left)
        types = {rule.type for rule in rules}

        def is_alike(row: Change) -> bool:
            if not row.resource or (row.verdict, row.first_cause, row.keys) != same:
                return False
            block = self._review.context.declared(row.address) if spared else None
            return not (types.isdisjoint(("", row.resource.type)) or (block and block.declaration in spared))

        row = next(filter(is_alike, self._by_path.get(marked.path, ())), None)
        if row and row.verdict is not Verdict.REAL:
            mark = self._like(lead, Mark(lead.mark.remedy, row.address, lead.mark.path))
            if offer := self.global_ignore(mark, left):
                return [offer]
        if not self._remedy_context.configuration.has_source:
            return []
        offers = (self._review.rule_extension(rule, spared) if spared else self.extension(rule) for rule in rules)
        return [offer for offer in offers if offer.intents or offer.silences or offer.unreached]

    def _answers(self, lead: Offer, origin: Review, marked: Change | None) -> Iterator[Offer | Refusal]:
        mark = lead.mark
        if rekey := next((intent for intent in lead.intents if isinstance(intent, Rekey)), None):
            for same in self._blocks.of(rekey.declared)[:1]:
                own = self._like(lead, Mark(mark.remedy, same.address, mark.path))
                try:
                    yield keys_for_other_root(self._remedy_context, own, same)
                except TfsiftError as error:
                    yield Refusal(own, self._review.scrub(error.cause), self._review.scrub(error.next_step))
            return
        rows = self._by_path.get(marked.path, ()) if marked else ()
        alike = [row for row in rows if marked and _kind(row) == _kind(marked)][:_MOST_TRIES]
        marks = [own for row in alike for own in self._review.choices(mark.remedy, row)[:_MOST_TRIES]]
        declared = None if mark.to else origin.context.declared(mark.address)
        if declared and (blocks := self._blocks.of(declared)):
            for instance in self._remedy_context.instances(blocks[0])[:1]:
                marks.append(Mark(mark.remedy, instance.address, mark.path))
        yield from (self._review.offer_part(self._like(lead, own)) for own in marks)

    def counterpart(self, lead: Offer, origin: Review, marked: Change | None, shared: list[Intent]) -> Offer | None:
        """This root's own offer for the same edits of the shared files. Raises where it needs one and has none."""
        if lead.moves:  # each root has `moved` blocks of its own
            shared = [intent for intent in shared if not isinstance(intent, AppendBlocks)]
        wanted, refusal = set(map(signature, shared)), None
        for answer in self._answers(lead, origin, marked):
            if isinstance(answer, Refusal):
                refusal = answer
            elif wanted <= set(map(signature, answer.intents)):
                return answer
        for intent in (intent for intent in shared if isinstance(intent, CHANGES_ADDRESSES)):
            if self._remedy_context.plan.is_partial or any(map(self._has_objects, self._blocks.of(intent.declared))):
                why = refusal.reason if refusal else "Its values lead to other text for that block."
                raise OtherRemedyError(
                    f"{self.name} has the same block, and cannot take the same change. {why}",
                    refusal.instead if refusal else BY_HAND,
                    Remedy.IGNORE_HERE,
                )
        if lead.mark.remedy == Remedy.MOVE and lead.changes_addresses:
            self._check_not_moved(lead)
        return None

    def _check_not_moved(self, lead: Offer) -> None:
        """Refuses a `moved` block that would take an object of another workspace of the same folder."""
        prefixes = f"{lead.mark.address}.", f"{lead.mark.address}["
        addresses = self._remedy_context.plan.by_address
        if lead.mark.address in addresses or any(address.startswith(prefixes) for address in addresses):
            raise RefusedError(
                f"{self.name} has {lead.mark.address} too, and the same `moved` block is not right for it.",
                "Move the object with `state mv` in this workspace alone.",
            )

    def _has_objects(self, declared: Declared) -> bool:
        return self._has_any(declared.call.prefix + name_of(declared.declaration))

    def _has_any(self, address: str) -> bool:
        blocks = self._remedy_context.plan.by_block
        return address in blocks or any(block.startswith(f"{address}.") for block in blocks)

    def is_moved_by(self, lead: Offer) -> bool:
        """Whether a rename that is written into a module would take objects of this root along."""
        folders = {
            edit.call.module.folder for edit in lead.intents if isinstance(edit, AppendBlocks) and edit.call.parent
        }
        calls = (call for call in self._remedy_context.configuration.calls if call.module.folder in folders)
        return any(self._has_any(call.prefix + endpoint_of(lead.mark.address)[-2]) for call in calls)

    def effect_of_shared_edit(self, lead: Offer, foreign: Iterable[Intent], is_predictable: bool) -> Offer | None:
        """The edits of other roots that land in this one. `is_predictable` if their effect is known without a plan."""
        remedy_context = self._remedy_context
        intents = [same for intent in foreign if (same := self._blocks.intent(intent))]
        if not intents:
            return None
        rows = list(dict.fromkeys(row for intent in intents for row in self._swallowed(intent)))
        unblocked = remedy_context.unblocked_by(rows)
        warnings = [
            *warnings_for(rows),
            *(text for intent in intents for text in self._configured_key_warnings(intent)),
        ]
        if not is_predictable or any(isinstance(intent, HideKey) and self._is_set(intent) for intent in intents):
            warnings.append("It uses the edited file too, and only a new plan shows what changes there.")
        mark = msgspec.structs.replace(lead.mark, root=self.name)
        silences = *rows, *unblocked
        return Offer(mark, "the same edit", silences, tuple(warnings), intents=tuple(intents), unblocked=unblocked)

    def frozen_by(self, lead: Offer, marked: Change) -> Iterator[str]:
        """Warnings for the instances here that an ignore holds still, though nothing shows that they need it."""
        for intent in lead.intents:
            same = self._blocks.intent(intent) if isinstance(intent, IgnorePath) else None
            if isinstance(same, IgnorePath) and (frozen := list(frozen_instances(self._remedy_context, same, marked))):
                yield f"Later edits of {format_path(same.steps)} will not apply to {listed(frozen)} either."

    def revealed(self, lead: Offer, origin: Review) -> tuple[str, ...]:
        """A provider's switch is an update wherever it is set."""
        if lead.mark.remedy is not Remedy.SWITCH:
            return ()
        blocks = set(filter(None, map(origin.context.declared, lead.reveals)))
        here = {same for block in blocks for same in self._blocks.of(block)}
        return tuple(instance.address for block in here for instance in self._remedy_context.instances(block))

    def _swallowed(self, intent: Intent) -> list[Change]:
        if isinstance(intent, IgnorePath):
            return self._remedy_context.rows(intent.declared, intent.steps)
        if not isinstance(intent, HideKey):
            return []
        rows = ProviderIndex.of(self._remedy_context, intent.provider.name).rows_with(pattern_of(intent))
        context = self._remedy_context.context
        return [
            row for row in rows if (block := context.declared(row.address)) and context.provider(block) == intent[0]
        ]

    def _is_set(self, intent: HideKey) -> bool:
        index = ProviderIndex.of(self._remedy_context, intent.provider.name)
        return index.setter(intent.provider, intent.argument, pattern_of(intent)) is not None

    def _configured_key_warnings(self, intent: Intent) -> Iterator[str]:
        if isinstance(intent, IgnorePath) and isinstance(key := intent.steps[-1], Key):
            for block in self._remedy_context.sharing(intent.declared):
                is_set = key_usage.sets_key(self._remedy_context, block, intent.steps[:-1], key_usage.KeyPattern(key))
                if is_set and not key_usage.sets_volatile_key(self._remedy_context, block, intent.steps):
                    yield f"{block.address} sets {format_path(intent.steps)}, and later edits of it will not apply."


def pattern_of(intent: HideKey) -> key_usage.KeyPattern:
    """The key or the prefix, out of whichever form the provider takes."""
    text = intent.value
    if text.startswith("^") and text.endswith("$"):
        return key_usage.KeyPattern(text[1:-1].removesuffix(".*").replace("\\", ""), text.endswith(".*$"))
    return key_usage.KeyPattern(text, "prefix" in intent.argument)


def _kind(row: Change) -> Hashable:
    return row.action, row.resource and (row.resource.type, row.resource.name)
