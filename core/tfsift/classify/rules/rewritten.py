"""Values that look as if the API rewrote them, where an edit would look just the same."""

from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.equivalent import spelling_of
from tfsift.patterns import lazy
from tfsift.values.documents import DocumentChange, edits, read_pair
from tfsift.values.equality import is_blank, is_empty
from tfsift.values.placeholders import is_placeholder
from tfsift.values.spellings import Reading, SpellingContext, respelling

_ANYONE = ("*", {"AWS": ["*"]})
_SERVER_FIELD = lazy(r"(?i)id|uid|uuid|etag|(?:creat|updat|last_?updat|modifi|last_?modifi)ed?_?(?:at|on|by|time)?")


def _is_filled_in(edit: DocumentChange) -> bool:
    field = edit.steps[-1] if edit.steps else None
    if not isinstance(field, str):
        return False
    if edit.new is None:
        return is_blank(edit.old) or _SERVER_FIELD.fullmatch(field) is not None
    return edit.old is None and is_empty(edit.new)


def _in_document(live: Any, config: Any) -> str | None:
    pair = read_pair(live, config)
    if pair is None or (pair[0].comments and pair[0].comments != pair[1].comments):
        return None
    found = edits(pair[0].content, pair[1].content)
    if pair[0].kind == "policy":
        alike = all(edit.steps[-1:] == ("Principal",) and edit.old in _ANYONE and edit.new in _ANYONE for edit in found)
        return "the policies differ only in how they name every principal" if alike else None
    alike = all(map(_is_filled_in, found))
    return "the documents differ only in comments, empty fields or fields that a server fills in" if alike else None


def _sign_of_rewrite(rule_input: RuleInput) -> str | None:
    live, config = rule_input.difference.live, rule_input.difference.config
    if (rule_input.key is None or None not in (live, config)) and (spelling := spelling_of(rule_input)):
        return f"the values mean the same and differ only in {spelling}"
    if not (config and isinstance(config, str)):
        return None
    if is_placeholder(live, config):
        return "the live value is a placeholder"
    if {"verbatim", "as-given"} & rule_input.traits.spellings and live:
        return None
    if rule_input.guard == "secret":
        if (pair := read_pair(live, config)) and not any(edits(pair[0].content, pair[1].content)):
            return "the secret documents have the same content"
        return None if live or rule_input.key is not None else "no secret was read back"
    place = SpellingContext(
        rule_input.name,
        is_map_value=rule_input.key is not None,
        reading=Reading.LOOSE,
        resource_type=rule_input.knowledge.type,
    )
    if not isinstance(live, str) or place.is_prose:
        return None
    return _in_document(live, config) or respelling(live, config, place)


def rewritten(rule_input: RuleInput) -> Finding | None:
    if rule_input.drifted or not (sign := _sign_of_rewrite(rule_input)):
        return None
    start = f"The source is {rule_input.evidence}, so" if rule_input.untouched else "Either this is an edit, or"
    why = f"{start} the API does not report the value as it was sent: {sign}."
    return Finding(Verdict.UNSURE, Cause.REWRITTEN, why, cites_history=rule_input.untouched)
