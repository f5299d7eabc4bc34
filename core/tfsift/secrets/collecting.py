"""Finds the values of a plan that are masked for any reason. It decodes only what a search of the bytes points to."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import Raw

from tfsift.hcl.text import NAME
from tfsift.patterns import lazy
from tfsift.plan.addresses import block_address
from tfsift.plan.differences import mask_of
from tfsift.plan.format import NULL, decode_attributes, decode_value
from tfsift.plan.model import Plan
from tfsift.providers.schemas import Schemas
from tfsift.secrets.credentials import NAMED_BY_SIBLINGS, is_credential, is_secret_name, name_in
from tfsift.values.equality import children, leaves

_BATCH = 256
# The end of a name, unless its value is no text.
_END = (
    rb"(?:[_-]?(?:pem|base64|b64|base|hash|data|wo|\d\d?))?+(?![_-]?[a-z\d])"
    rb'(?!":\s*(?:null|true|false|""|\[\]|\{\}))'
)
# In lower case, one of these is in all that `credentials` finds. Each starts with a fixed byte, which is quick to find.
_SIGNS = [
    lazy(rb"p(?:ass(?:word|wd|phrase)?+|wd|sk)" + _END),
    lazy(rb'k(?:en(?<=token)|ey(?<![ "]key)(?<!--key))' + _END),
    lazy(rb"c(?:ret(?:[_-]?(?:string|value|binary))?+|onnection[_-]?string)" + _END),
    lazy(rb" (?:-[up]|by '|(?<=bearer )|(?<=basic )|(?<=ssws )|(?<=splunk )|--user|key-----|key block-)"),
    lazy(rb'\\"(?:auth\\|(?<=sensitive\(\\"))'),
    lazy(rb"/(?:api/webhooks|services(?<=slack\.com/services))/"),
]
_SIGN_BYTES = (b"@", b"=")
# base64 and most tokens have a long run of letters and digits.
_ALPHANUMERIC = bytes(ord("a") if chr(byte).isalnum() and byte < 128 else ord(" ") for byte in range(256))
_LONG_RUN = b"a" * 24


class Collected:
    def __init__(self) -> None:
        self.secrets: list[Any] = []
        self.texts: set[str] = set()
        """Values that may have a credential in them."""

    def add(self, value: Any, name: str = "") -> None:
        """Finds what `Hider` masks by name."""
        if isinstance(value, dict):
            for key, inner in value.items():
                if not inner or inner is True:
                    continue
                if key in NAMED_BY_SIBLINGS or is_secret_name(key) or type(inner) in (dict, list):
                    self.add(inner, name_in(value, key))
                elif isinstance(inner, str):
                    self.texts.add(inner)
        elif isinstance(value, list):
            for inner in value:
                self.add(inner, name)
        elif is_secret_name(name) and value is not None and is_credential(name, str(value)):
            self.secrets.append(value)
        elif isinstance(value, str):
            self.texts.add(value)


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


def _marked_leaves(value: Any, mask: Any) -> Iterator[Any]:
    if mask is True:
        yield from leaves(value)
    elif isinstance(mask, dict) and isinstance(value, dict):
        for key in mask.keys() & value.keys():
            yield from _marked_leaves(value[key], mask[key])
    elif isinstance(mask, list) and isinstance(value, list):
        for pair in zip(value, mask, strict=False):
            yield from _marked_leaves(*pair)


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
    found = set()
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
        suspects = _suspects([raw for _, raw, _ in batch])
        for index, (kind, raw, raw_mask) in enumerate(batch):
            if (mask := mask_of(raw_mask)) or index in suspects or paths[kind]:
                value = decode_value(raw)
                found.secrets += _marked_leaves(value, mask)
                found.secrets += (leaf for path in paths[kind] for leaf in _leaves_at(value, path.split(".")))
                if index in suspects:
                    found.add(value)


def _suspect_texts(texts: list[str]) -> list[str]:
    """The texts that may hold a credential. Most of a suspect object's do not."""
    return [texts[index] for index in _suspects([Raw(msgspec.json.encode(text)) for text in texts])]


def collect(plan: Plan, schemas: Schemas) -> Collected:
    found = Collected()
    _add_objects(found, plan, schemas)
    for name, output in (plan.document.output_changes or {}).items():
        for raw, raw_mask in ((output.before, output.before_sensitive), (output.after, output.after_sensitive)):
            value = decode_value(raw)
            found.secrets += _marked_leaves(value, mask_of(raw_mask))
            found.add(value, name)
    found.add(plan.variables)
    for _, module, call in plan.configured_modules():
        passed = (_constants(decode_value(call.expressions)) or {}) if call else plan.variables
        for name, variable in (module.variables or {}).items():
            values = [passed.get(name), decode_value(variable.default)]
            if variable.sensitive:
                found.secrets += leaves(values)
            found.add(values, name)
    for key in (plan.document.configuration and plan.document.configuration.provider_config) or {}:
        found.add(_constants(plan.provider_expressions(key)))
    found.texts = set(_suspect_texts(list(found.texts)))
    return found


def names_of(plan: Plan) -> frozenset[str]:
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
