"""Values that look as if the API rewrote them, where an edit would look just the same."""

from decimal import Decimal
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.equivalent import spelling_of
from tfsift.patterns import lazy
from tfsift.values.documents import DocumentChange, edits, read_pair
from tfsift.values.equality import is_blank, is_empty
from tfsift.values.spellings import SpellingContext

_REDACTED = lazy(r"(?i).{0,6}\*{3,}.{0,6}|\W*(?:redacted|filtered|hidden|masked)\W*")
_VERSION = lazy(r"v?\d+(?:\.\d+)*(?:\.x)?")
_NUMBER = lazy(r"[0-9]+(?:\.[0-9]+)?")
_DNS_TYPE = lazy(r"dns|_record|rrset")
_KEY_ALIAS = lazy(r"(?:arn:.*:)?alias/")
_HOME = lazy(r"/(?:home|Users|tmp|builds|workspace|runner)/|[A-Z]:[\\/]")
_ANYONE = ("*", {"AWS": ["*"]})
_NUMBERED_PROJECT = lazy(r"projects/\d+(?=/|$)")
_PROJECT = lazy(r"projects/[^/]+")
_BOOKKEEPING = lazy(r"(?i)id|uid|uuid|etag|(?:creat|updat|last_?updat|modifi|last_?modifi)ed?_?(?:at|on|by|time)?")


def _is_filled_in(edit: DocumentChange) -> bool:
    field = edit.steps[-1] if edit.steps else None
    if not isinstance(field, str):
        return False
    if edit.new is None:
        return is_blank(edit.old) or _BOOKKEEPING.fullmatch(field) is not None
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


def _in_record(live: str, config: str, rule_input: RuleInput) -> str | None:
    if not _DNS_TYPE.search(rule_input.knowledge.type):
        return None
    if rule_input.name == "name" and live.startswith(config + "."):
        return "the live name is the configured one with a domain after it"
    alike = live.strip('"').removesuffix(".") == config.strip('"').removesuffix(".")
    return "only a final dot or the quotes differ" if alike else None


def _in_reference(live: str, config: str) -> str | None:
    if live.startswith(("ssh-", "ecdsa-")) and live.split()[:2] == config.split()[:2]:
        return "only the SSH key's comment differs"
    if ":key/" in live and _KEY_ALIAS.match(config):
        return "the configuration names a key by an alias, and the API reports the key"
    if _HOME.match(live) and _HOME.match(config) and _file_name(live) == _file_name(config):
        return "the paths name one file in two checkouts"
    if bool(_NUMBERED_PROJECT.search(live)) != bool(_NUMBERED_PROJECT.search(config)):
        alike = _PROJECT.sub("", live) == _PROJECT.sub("", config)
        return "one value names a project by number and the other by ID" if alike else None
    return None


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _in_text(live: str, config: str, rule_input: RuleInput) -> str | None:
    if SpellingContext(rule_input.name, is_map_value=rule_input.key is not None).is_free_text:
        return None
    if live.lower() == config.lower():
        return "only letter case differs"
    if live.split() == config.split():
        return "only white space differs"
    if "version" in rule_input.name:
        alike = config == "latest" or (_VERSION.fullmatch(config) and live.startswith(config.removesuffix(".x") + "."))
        return "the live version is one that the configured version may stand for" if alike else None
    is_number = _NUMBER.fullmatch(live) and _NUMBER.fullmatch(config)
    return "one number is written in two ways" if is_number and Decimal(live) == Decimal(config) else None


def _likeness(rule_input: RuleInput) -> str | None:
    live, config = rule_input.difference.live, rule_input.difference.config
    if (rule_input.key is None or None not in (live, config)) and (spelling := spelling_of(rule_input)):
        return f"the values mean the same and differ only in {spelling}"
    if not (config and isinstance(config, str)):
        return None
    if isinstance(live, str) and _REDACTED.fullmatch(live) and not _REDACTED.fullmatch(config):
        return "the live value is a placeholder"
    if {"verbatim", "as-given"} & rule_input.traits.spellings and live:
        return None
    if rule_input.guard == "secret":
        if (pair := read_pair(live, config)) and not any(edits(pair[0].content, pair[1].content)):
            return "the secret documents have the same content"
        return None if live or rule_input.key is not None else "no secret was read back"
    if not isinstance(live, str) or SpellingContext(rule_input.name).is_prose:
        return None
    return (
        _in_document(live, config)
        or _in_record(live, config, rule_input)
        or _in_reference(live, config)
        or _in_text(live, config, rule_input)
    )


def rewritten(rule_input: RuleInput) -> Finding | None:
    if rule_input.drifted or not (likeness := _likeness(rule_input)):
        return None
    start = f"The source is {rule_input.evidence}, so" if rule_input.untouched else "Either this is an edit or"
    why = f"{start} the API does not report the value as it was sent: {likeness}."
    return Finding(Verdict.UNSURE, Cause.REWRITTEN, why)
