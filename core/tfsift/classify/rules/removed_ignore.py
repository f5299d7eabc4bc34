"""Whoever takes an ignore out of the source asks for the change that it hid, so that change is not noise."""

from contextlib import suppress

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.value_history import describe_commit
from tfsift.configuration.provider_settings import HiddenKeys, hidden_in_source
from tfsift.errors import SourceError
from tfsift.evidence.cut_files import Cut
from tfsift.evidence.repository import HistoryError
from tfsift.evidence.source_history import SourceHistory
from tfsift.plan.addresses import parse_address


def _was_ignored(rule_input: RuleInput, past: SourceHistory, cut: Cut) -> bool:
    context, address = rule_input.context, parse_address(rule_input.address)
    steps, key, setting = rule_input.difference.steps, rule_input.key, rule_input.traits.provider_ignore
    today = context.declared(rule_input.address)
    if address is None or today is None:
        return False
    if b"ignore_changes" in cut.text and address.name.encode() in cut.text:
        declared = past.at(cut.before).find(address)
        if declared and declared.declaration.already_ignores(steps):
            return not today.declaration.already_ignores(steps)
    if key is None or setting is None:
        return False
    provider = context.provider(today)

    def was_hidden() -> HiddenKeys:
        source = past.at(cut.before)
        call = source.configuration.call(provider.call.names)
        return hidden_in_source(source, provider._replace(call=call), setting) if call else HiddenKeys()

    hidden = context.once(("was hidden", cut.before, provider, setting), was_hidden)
    return hidden.hides(key) and not context.hidden_by(provider, setting).hides(key)


def weigh_removed_ignore(rule_input: RuleInput, finding: Finding) -> Finding:
    past = rule_input.context.past
    is_unsure_drift = finding.verdict is Verdict.UNSURE and rule_input.drifted
    if past is None or not (finding.verdict is Verdict.NOISE or is_unsure_drift):
        return finding
    for cut in past.cuts_near_ignores:
        with suppress(SourceError, HistoryError):  # such a revision was never applied
            if _was_ignored(rule_input, past, cut):
                commit = past.commit(cut.commit)
                if finding.verdict is Verdict.UNSURE and (finding.edit or finding.commit) and finding.commit != commit:
                    return finding  # it names another edit
                note = f"But an ignore of it was taken out ({describe_commit(commit)}), so this may be meant."
                finding = finding.with_note(note)._replace(commit=commit, is_no_longer_ignored=True)
                if finding.verdict is Verdict.UNSURE:
                    return finding
                return finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=None)
    return finding
