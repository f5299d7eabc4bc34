"""Finds the values of a plan that are masked for any reason. It decodes only what a search of the bytes points to."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import Raw

from tfsift.hcl.text import NAME
from tfsift.patterns import Words, lazy
from tfsift.plan.addresses import block_address
from tfsift.plan.differences import mask_of
from tfsift.plan.format import NULL, decode_attributes, decode_value
from tfsift.plan.model import Plan
from tfsift.providers.schemas import Schemas
from tfsift.secrets.credentials import is_credential
from tfsift.secrets.looks import is_generated, random_strings
from tfsift.secrets.names import DEFAULT_NAMES, NameKind, Names
from tfsift.values.equality import children, leaves
from tfsift.values.large import is_large_binary
from tfsift.values.placeholders import is_placeholder

_BATCH = 256
# The rest of a name, unless it plainly describes the secret or its value is no text.
_END = rb'(?![_-]?(?:ids?|arn|name|type)\b)(?![\w-]*+":\s*(?:null|true|false|""|\[\]|\{\}))'
# In lower case, one of these is in all that `credentials` finds. Each starts with a fixed byte, which is quick to find.
_SIGNS = [
    lazy(rb"p(?:ass|wd|sk|epper)" + _END),
    lazy(rb'k(?:en(?<=token)|ey(?<![ "]key)(?<!--key))' + _END),
    lazy(rb"c(?:ret|red(?!it)|onn(?:ection)?[_-]?str)" + _END),
    lazy(rb'ue(?<=value)s?": ?["\[][^"\]]'),  # a sibling may name it
    lazy(
        rb" (?:-[auwp]|\| |user |login |community |by '"
        rb"|(?<=bearer )|(?<=basic )|(?<=ssws )|(?<=splunk )|--user|key-----|key block-)"
    ),
    lazy(rb'\\"(?:auth\\|(?<=sensitive\(\\"))'),
    lazy(rb"/(?:api/webhooks|services(?<=slack\.com/services))/"),
]
# These are common, so the search skips to the next value after one, where `Words` would list them all.
_SIGN_BYTES = (b"@", b"=")
_SIGN_WORDS = Words([
    'auth"', 'salt"', 'pw"', "secret_id", "mnemonic", "authorization",
    ":5432:", "rabbitmqctl", "community", "pincode", "pin_code",
])  # fmt: skip
# What an API gives in place of a secret.
_REDACTED_SIGNS = Words(["***", "REDACTED", "edacted", "MASKED]", "FILTERED]", "hidden>", "hidden\\u003e"])
# A URL or a script under the name `id` is more than an identifier.
_HOLDS_MORE = lazy(r"://|[ {]")
# base64 and most tokens have a long run of letters and digits.
_ALPHANUMERIC = bytes(ord("a") if chr(byte).isalnum() and byte < 128 else ord(" ") for byte in range(256))
_LONG_RUN = b"a" * 24


class Collected:
    def __init__(self, names: Names = DEFAULT_NAMES) -> None:
        self.names = names
        self.secrets: list[Any] = []
        self.texts: set[str] = set()
        """Values that may have a credential in them."""

    def may_be_secret(self, name: str) -> bool:
        return self.names.kind(name) > NameKind.PLAIN

    def add(self, value: Any, name: str = "") -> None:
        """Finds what `Hider` masks by name."""
        for leaf_name, leaf in self.names.of_leaves(value, name):
            if is_credential(leaf_name, str(leaf), self.names):
                self.secrets.append(leaf)
            elif isinstance(leaf, str) and not is_large_binary(leaf):
                self.texts.add(leaf)

    def add_secret(self, value: Any) -> None:
        """All of a value. Its keys count unless they are made of words, as the fields of an object are."""
        if isinstance(value, dict):
            self.secrets += (key for key in value if is_generated(key) or "@" in key)
        if isinstance(value, dict | list):
            for inner in children(value):
                self.add_secret(inner)
        else:
            self.secrets.append(value)

    def add_marked(self, value: Any, mask: Any) -> None:
        if mask is True:
            self.add_secret(value)
        elif isinstance(mask, dict) and isinstance(value, dict):
            for key in mask.keys() & value.keys():
                self.add_marked(value[key], mask[key])
        elif isinstance(mask, list) and isinstance(value, list):
            for pair in zip(value, mask, strict=False):
                self.add_marked(*pair)

    def add_at_paths(self, value: Any, paths: Iterable[str]) -> None:
        self.secrets += (leaf for path in paths for leaf in _leaves_at(value, path.split(".")))

    def add_redacted(self, live: Any, written: Any) -> None:
        """What was written where the API shows only stars."""
        if isinstance(live, dict) and isinstance(written, dict):
            for key in live.keys() & written.keys():
                self.add_redacted(live[key], written[key])
        elif isinstance(live, list) and isinstance(written, list):
            for index, member in enumerate(live):
                # A set's members move, so one with a name is paired by it.
                namesakes = [other for other in written if _label_of(other) == _label_of(member)]
                for other in namesakes if _label_of(member) else written[index : index + 1]:
                    self.add_redacted(member, other)
        # A plain word such as `hidden` may be a setting.
        elif is_placeholder(live, written) and (not live.isalpha() or live.lower() == "redacted"):
            self.add_secret(written)


def _label_of(member: Any) -> Any:
    return member.get("name") or member.get("key") if isinstance(member, dict) else None


def _leaves_at(value: Any, path: list[str]) -> Iterator[Any]:
    """The leaves at a schema's path, which has no indexes and no keys of maps."""
    if not path:
        yield from leaves(value)
    elif isinstance(value, dict) and path[0] in value:
        yield from _leaves_at(value[path[0]], path[1:])
    else:
        for inner in children(value):
            if isinstance(inner, dict):
                yield from _leaves_at(inner, path)


def _constants(expressions: Any) -> Any:
    """The configuration's expressions as plain values."""
    if isinstance(expressions, list):
        return [_constants(inner) for inner in expressions]
    if not isinstance(expressions, dict) or "references" in expressions:
        return None
    if "constant_value" in expressions:
        return expressions["constant_value"]
    return {key: _constants(inner) for key, inner in expressions.items()}


def _objects(plan: Plan) -> Iterator[tuple[str, Raw, Raw]]:
    """Each version of each object, with its type and mask."""
    deferred = [entry.resource_change for entry in plan.document.deferred_changes or []]
    for resource in (*plan.resources, *deferred):
        change = resource.change
        yield resource.type, change.before, change.before_sensitive
        if change.after != change.before or change.after_sensitive != change.before_sensitive:
            yield resource.type, change.after, change.after_sensitive
    planned = plan.by_address
    for resource in plan.drift:
        change, later = resource.change, planned.get(resource.address)
        yield resource.type, change.before, change.before_sensitive
        if not later or (later.change.before, later.change.before_sensitive) != (change.after, change.after_sensitive):
            yield resource.type, change.after, change.after_sensitive
    for stored in plan.state_resources():
        if stored.address not in planned:
            yield stored.type, stored.values, stored.sensitive_values


def _suspects(values: Sequence[Raw]) -> set[int]:
    """The indexes of the values that may hold a credential."""
    data, ends = b"".join(values).lower(), list(accumulate(map(len, values)))
    searches: list[Callable[[int], int]] = [
        partial(data.translate(_ALPHANUMERIC).find, _LONG_RUN),
        *(partial(data.find, byte) for byte in _SIGN_BYTES),
        *(partial(_find, sign, data) for sign in _SIGNS),
    ]
    found = {bisect_right(ends, at) for _, at in _SIGN_WORDS.places_in(data)}
    for search in searches:
        at = 0
        while (at := search(at)) >= 0:
            found.add(index := bisect_right(ends, at))
            at = ends[index]
    return found


def _find(sign: re.Pattern[bytes], data: bytes, start: int) -> int:
    return match.start() if (match := sign.search(data, start)) else -1


def _add_objects(found: Collected, plan: Plan, schemas: Schemas) -> None:
    objects = list(_objects(plan))
    paths = {kind: schemas.sensitive_paths(kind) for kind in {kind for kind, _, _ in objects}}
    for start in range(0, len(objects), _BATCH):
        batch = objects[start : start + _BATCH]
        # The signs know nothing of a team's own names.
        suspects = range(len(batch)) if found.names.secret else _suspects([raw for _, raw, _ in batch])
        for index, (kind, raw, raw_mask) in enumerate(batch):
            if (mask := mask_of(raw_mask)) or index in suspects or paths[kind]:
                value = decode_value(raw)
                found.add_marked(value, mask)
                found.add_at_paths(value, paths[kind])
                if index in suspects:
                    found.add(value)


def _suspect_texts(texts: list[str]) -> list[str]:
    """The texts that may hold a credential. Most of a suspect object's do not."""
    return [texts[index] for index in _suspects([Raw(msgspec.json.encode(text)) for text in texts])]


def _add_redacted(found: Collected, plan: Plan) -> None:
    pairs = [(resource.change.before, resource.change.after) for resource in plan.resources]
    pairs += [(resource.change.after, resource.change.before) for resource in plan.drift]
    for live, written in pairs:
        if live != written and _REDACTED_SIGNS.any_in(bytes(live)):
            found.add_redacted(decode_value(live), decode_value(written))


def add_plan(found: Collected, plan: Plan, schemas: Schemas) -> None:
    _add_objects(found, plan, schemas)
    _add_redacted(found, plan)
    for name, output in (plan.document.output_changes or {}).items():
        for raw, raw_mask in ((output.before, output.before_sensitive), (output.after, output.after_sensitive)):
            value = decode_value(raw)
            found.add_marked(value, mask_of(raw_mask))
            found.add(value, name)
    found.add(plan.variables)
    for _, module, call in plan.configured_modules():
        passed = (_constants(decode_value(call.expressions)) or {}) if call else plan.variables
        for name, variable in (module.variables or {}).items():
            values = [passed.get(name), decode_value(variable.default)]
            if variable.sensitive:
                found.add_secret(values)
            found.add(values, name)
    for key in (plan.document.configuration and plan.document.configuration.provider_config) or {}:
        found.add(_constants(plan.provider_expressions(key)))
    if not found.names.secret:
        found.texts = set(_suspect_texts(list(found.texts)))


def identifiers_of(plan: Plan, names: Names) -> frozenset[str]:
    """The random strings that the plan shows to be identifiers, digests or public keys."""
    values = [decode_value(raw) for _, raw, _ in _objects(plan)]
    outputs = (plan.document.output_changes or {}).items()
    values += [{name: [decode_value(output.before), decode_value(output.after)] for name, output in outputs}]
    named = names.of_leaves([*values, plan.variables])
    texts = {(names.kind(name) is NameKind.PUBLIC, leaf) for name, leaf in named if isinstance(leaf, str)}
    return frozenset(
        string.text
        for has_public_name, text in texts
        for string in random_strings(text, names)
        if string.is_public or (has_public_name and not _HOLDS_MORE.search(text))
    )


def labels_of(plan: Plan) -> frozenset[str]:
    """The words that addresses and paths are made of. The source spells them out, so they are no secret."""
    resources = (*plan.resources, *plan.drift)
    addresses = {address for resource in resources for address in (resource.address, resource.previous_address or "")}
    names = {*re.findall(NAME, " ".join(map(block_address, addresses))), *(plan.document.output_changes or {})}
    for change in {resource.type: resource.change for resource in resources}.values():
        try:
            names.update(decode_attributes(change.after if change.before == NULL else change.before) or ())
        except msgspec.DecodeError:
            continue
    return frozenset(names)
