"""Tracks the format of a string that comes from `timestamp()` or `uuid()`.

Two sample strings go through each function in its place. They differ only where the string varies, and each pair of
differing characters says what may stand there: see `_VARYING`.
"""

import re
from collections.abc import Callable

from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.value import InvalidError, NotKnownError, Value

Samples = tuple[str, str]

_VARYING = {"12": "[0-9]", "34": "[0-9]{1,2}", "ab": "[0-9a-f]", "AB": "[0-9A-F]"}
_VARYING |= {"qx": "[a-z]{1,8}", "QX": "[A-Z]{1,8}"}


def _pair(first: str) -> Samples:
    return first, first.translate(str.maketrans("13aqQ", "24bxX"))


_INSTANT, _UUID = _pair("1111-11-11T11:11:11Z"), _pair("-".join("a" * length for length in (8, 4, 4, 4, 12)))
VOLATILE = {"timestamp": _INSTANT, "plantimestamp": _INSTANT, "uuid": _UUID, "bcrypt": None}

_DIGESTS = {"md5": 32, "sha1": 40, "sha256": 64, "sha512": 128}
_KEEP_LAYOUT = (TEMPLATE, "format", "join", "lower", "upper", "replace", "substr", "trimspace", "chomp")
_DATE = {"YYYY": "1111", "AA": "Q", "aa": "q", **dict.fromkeys(("YY", "MM", "DD", "hh", "HH", "mm", "ss"), "11")}
_DATE |= dict.fromkeys("MDhHms", "3") | dict.fromkeys(("MMM", "MMMM", "EEE", "EEEE"), "Qq")
_ZONE = {"Z": "Z", "ZZZ": "UTC", "ZZZZ": "+0000", "ZZZZZ": "+00:00"}


def samples(name: str, arguments: list[Value], function: Callable[..., object] | None) -> Samples | None:
    """Samples of a function's result; None if its format cannot be told or no longer varies."""
    if name in _DIGESTS and [argument.samples for argument in arguments] in ([_INSTANT], [_UUID]):
        return _pair("a" * _DIGESTS[name])
    if name == "formatdate" and [argument.samples for argument in arguments] == [None, _INSTANT]:
        return _dated(arguments[0].data) if isinstance(arguments[0].data, str) else None
    if name not in _KEEP_LAYOUT or function is None:
        return None
    try:
        first, second = (str(function(*(_sampled(argument, side) for argument in arguments))) for side in (0, 1))
    except (NotKnownError, InvalidError, TypeError):
        return None
    return (first, second) if first != second and len(first) == len(second) else None


def _sampled(value: Value, side: int) -> Value:
    if isinstance(value.data, list):
        return value._replace(data=[_sampled(member, side) for member in value.data])
    return Value(value.samples[side]) if value.samples else value


def _dated(layout: str) -> Samples | None:
    first = second = ""
    for token in re.finditer(r"'((?:[^']|'')+)'|([A-Za-z])\2*|.", layout, re.S):
        if token[2] and token[0] not in _DATE | _ZONE:
            return None
        fixed = token[1].replace("''", "'") if token[1] else _ZONE.get(token[0], token[0])
        in_first, in_second = _pair(_DATE[token[0]]) if token[0] in _DATE else (fixed, fixed)
        first, second = first + in_first, second + in_second
    return first, second


def fits(samples: Samples, text: str) -> bool:
    """Whether the expression can have given `text` at another time."""
    pattern = [re.escape(a) if a == b else _VARYING.get(a + b, "(?!)") for a, b in zip(*samples, strict=True)]
    return sum("{1," in part for part in pattern) <= 12 and re.fullmatch("".join(pattern), text) is not None
