"""Pairs of different strings that mean the same. Each test names the difference, or gives None."""

import re
from collections.abc import Callable
from decimal import Decimal
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from tfsift.patterns import lazy


class Reading(Enum):
    """How readily two spellings are taken for one value."""

    KNOWN = auto()
    """Only in the ways in which the catalog says that the API respells the attribute."""
    PLAIN = auto()
    """Wherever the text and the attribute's name show what kind of value it is."""
    GENEROUS = auto()
    """On the text alone. For a value that nobody edited."""
    LOOSE = auto()
    """Wherever an API may have rewritten the value. An edit can look the same, so this never shows noise."""


class SpellingContext(NamedTuple):
    """Where a string stands, which decides the spellings that an API may treat alike."""

    name: str
    kinds: frozenset[str] = frozenset()
    """The catalog's spelling kinds for the attribute."""
    is_map_value: bool = False
    live_attribute: Callable[[str], object] = lambda _: None
    """Reads another live attribute of the resource."""
    kinds_at: Callable[[str], frozenset[str]] = lambda _: frozenset()
    """The spelling kinds of a field inside the attribute."""
    inner: str = ""
    reading: Reading = Reading.PLAIN
    resource_type: str = ""

    def allows(self, kind: str) -> bool:
        return self.reading is not Reading.KNOWN or kind in self.kinds

    @property
    def is_generous(self) -> bool:
        return self.reading is Reading.GENEROUS

    def field(self, name: str, is_map_value: bool) -> "SpellingContext":
        inner = f"{self.inner}.{name}"
        return self._replace(name=name, kinds=self.kinds_at(inner), is_map_value=is_map_value, inner=inner)

    @property
    def is_free_text(self) -> bool:
        return self.is_map_value or _FREE_TEXT.search(self.name) is not None

    @property
    def may_be_measured(self) -> bool:
        return self.is_generous or not self.is_free_text

    @property
    def is_prose(self) -> bool:
        """People read it, so `Note: …` on two lines is not YAML."""
        return _PROSE.search(self.name) is not None


_PROSE = lazy(r"(?:^|_)(?:description|comment|message|notes?|readme|title|subject|script)$")
_FREE_TEXT = lazy(
    r"(?:^|_)(?:description|comment|values?|content|data|body|text|title|display_name|command|args|prefix|key|path)$|^name$"
)
_AZURE_ID = lazy(r"(?i)/(?:subscriptions/[^/\s]+|providers/microsoft\.[^/\s]+)(?:/[^/\s]+)*")
_HEX_ID = lazy(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{2}(?::[0-9a-f]{2}){5}")
_HOSTNAME = lazy(r"(?:\d+ ){0,3}(?:[\w*-]+\.)+[A-Za-z][\w-]*\.?", re.A)
_HOST_ARGUMENT = lazy(r"(?:^|_)(?:fqdn|domain|domain_name|dns_name|hostname|host_name|cname)$")
_GOOGLE_LINK = lazy(r"(?:https://[\w.-]+\.googleapis\.com/(?:\w+/){1,2}?)?(projects/[^/\s]+/\S+)")
# What a name may leave out. A key's ring or a version's secret is part of what it names.
_GOOGLE_SCOPE = lazy(r"projects/[^/]+(?:/global|/(?:regions|zones|locations)/[^/]+)?(?:/\w+)?")
_ARN = lazy(r"arn:aws[\w-]*:([\w-]+):([\w-]*):(\d*):(?:([\w-]+)[:/])?(\S+)")
_LOG_GROUP = lazy(r"arn:aws[\w-]*:logs:[\w-]+:\d+:log-group:[^:*]+")
_NUMBER = r"(\d{1,20}(?:\.\d{1,20})?)"
_ISO_DURATION = lazy(
    rf"P(?=.*\d)(?:{_NUMBER}Y)?(?:{_NUMBER}M)?(?:{_NUMBER}W)?(?:{_NUMBER}D)?(?:T(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?"
)
_GO_DURATION = lazy(rf"(?=\d)(?:{_NUMBER}d)?(?:{_NUMBER}h)?(?:{_NUMBER}m)?(?:{_NUMBER}s)?(?:{_NUMBER}ms)?")
_TIME_ARGUMENT = lazy(
    r"duration|time|ttl|interval|period|delay|deadline|retention|backoff|(?:^|_)age$|window|frequency|lease|^for$"
)
_INSTANT = lazy(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?")
_MIDNIGHT = lazy(r"(\d{4}-\d\d-\d\d)[T ]00:00:00(?:Z|\+00(?::?00)?)?")
_QUANTITY = lazy(rf"{_NUMBER}(m|[kMGTP]|[KMGTP]i)?")
# A leading zero marks a code or an octal mode, and version 1.10 is not 1.1.
_DECIMAL = lazy(r"[-+]?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,3})?", re.A)
_NUMBERED_NAME = lazy(r"(?i)version|release|revision|image|(?:^|_)tag$|runtime")
_VERSION = lazy(r"v?\d+(?:\.\d+)*(?:\.x)?")
_DIGITS = lazy(r"[0-9]+(?:\.[0-9]+)?")
_DNS_TYPE = lazy(r"dns|_record|rrset")
_KEY_ALIAS = lazy(r"(?:arn:.*:)?alias/")
_HOME = lazy(r"/(?:home|Users|tmp|builds|workspace|runner)/|[A-Z]:[\\/]")
_NUMBERED_PROJECT = lazy(r"projects/\d+(?=/|$)")
_PROJECT = lazy(r"projects/[^/]+")
_PROTOCOLS = {"all": "-1", "icmp": "1", "tcp": "6", "udp": "17", "icmpv6": "58"}


def _line_endings(a: str, b: str, place: SpellingContext) -> str | None:
    if (
        a.rstrip("\r\n") == b.rstrip("\r\n")
        and a.strip()
        and (place.is_generous or not (place.is_map_value or place.name in ("value", "data")))
    ):
        return "a final newline"
    return None


def _pem(a: str, b: str, place: SpellingContext) -> str | None:
    alike = a.lstrip().startswith("-----BEGIN ") and a.strip().splitlines() == b.strip().splitlines()
    return "the line endings of a PEM block" if alike and not place.is_map_value else None


def _log_group(a: str, b: str, place: SpellingContext) -> str | None:
    alike = b == a + ":*" and _LOG_GROUP.fullmatch(a) and not place.is_free_text and "resource" not in place.name
    return "the `:*` after a log group's ARN" if alike else None


def _case(a: str, b: str, place: SpellingContext) -> str | None:
    if a.lower() != b.lower() or not (a + b).isascii():
        return None
    is_id = place.allows("id") and place.may_be_measured and (_AZURE_ID.fullmatch(a) or _HEX_ID.fullmatch(a))
    return "letter case, which this ID ignores" if is_id or "caseless" in place.kinds else None


def _hostname(a: str, b: str, place: SpellingContext) -> str | None:
    if a.lower().removesuffix(".") != b.lower().removesuffix("."):
        return None
    is_named = not place.is_map_value and _HOST_ARGUMENT.search(place.name)
    if not ("hostname" in place.kinds or is_named or (place.is_generous and b == a + "." and not place.is_prose)):
        return None
    holds_text = place.name != "name" and str(place.live_attribute("type")).upper() in ("TXT", "SPF", "CAA")
    return "a DNS name's final dot or case" if _HOSTNAME.fullmatch(a) and not holds_text else None


def _location(a: str, b: str, place: SpellingContext) -> str | None:
    alike = "location" in place.kinds and a.lower().replace(" ", "") == b.lower().replace(" ", "")
    return "how the region's name is written" if alike else None


def _protocol(a: str, b: str, place: SpellingContext) -> str | None:
    alike = "protocol" in place.kinds and _PROTOCOLS.get(a.lower(), a) == _PROTOCOLS.get(b.lower(), b)
    return "a protocol's name against its number" if alike else None


def _google_link(short: str, long: str, place: SpellingContext) -> str | None:
    link = _GOOGLE_LINK.fullmatch(long)
    if not link or place.is_free_text:
        return None
    other = _GOOGLE_LINK.fullmatch(short)
    if other:
        return "a self link against its path" if other[1] == link[1] else None
    # A bare name is looked up in the resource's own project and region, so the link must point there.
    parts = link[1].split("/")
    left_out = parts[: len(parts) - len(short.split("/"))]
    if not link[1].endswith("/" + short) or not _GOOGLE_SCOPE.fullmatch("/".join(left_out)):
        return None
    self_link = _GOOGLE_LINK.fullmatch(str(place.live_attribute("self_link") or place.live_attribute("id")))
    home = dict(pairwise(self_link[1].split("/"))) if self_link else {}
    scopes = {"projects": "project", "regions": "region", "zones": "zone", "locations": "location"}
    for word, value in pairwise(left_out):
        expected = (place.live_attribute(scopes[word]) or home.get(word)) if word in scopes else None
        if expected and str(expected).rpartition("/")[2] != value:
            return None
    return "a name against its self link"


def _arn(short: str, long: str, place: SpellingContext) -> str | None:
    arn = _ARN.fullmatch(long)
    if arn and place.is_generous and "principal" in place.name and long.endswith(f":iam::{short}:root"):
        return "an account's number against the ARN of its root"
    if not arn or place.is_free_text or short not in (arn[5], f"{arn[4]}/{arn[5]}"):
        return None
    # An alias is not a key, nor an object a bucket, and a wildcard reaches further with no ARN around it.
    if (short == arn[5] and arn[4] and (arn[4] == "alias" or arn[1] == "s3")) or "*" in short or short == "root":
        return None
    resource_arn = _ARN.fullmatch(str(place.live_attribute("arn") or place.live_attribute("id")))
    region = (resource_arn and resource_arn[2]) or place.live_attribute("region")
    account = (
        (resource_arn and resource_arn[3]) or place.live_attribute("owner_id") or place.live_attribute("account_id")
    )
    elsewhere = any(there and here and there != here for there, here in ((arn[2], region), (arn[3], account)))
    return None if elsewhere else "a name against its ARN"


def _seconds(text: str, place: SpellingContext) -> tuple[Decimal, Decimal] | None:
    """Months and seconds, which do not convert into each other."""
    if iso := _ISO_DURATION.fullmatch(text):
        years, months, weeks, days, hours, minutes, seconds = (Decimal(part or 0) for part in iso.groups())
        return years * 12 + months, (((weeks * 7 + days) * 24 + hours) * 60 + minutes) * 60 + seconds
    is_named = _TIME_ARGUMENT.search(place.name)
    if ("ttl" in place.name.split("_") or (place.is_generous and is_named)) and text.isascii() and text.isdigit():
        return Decimal(0), Decimal(text)
    if (is_named or place.is_generous) and (go := _GO_DURATION.fullmatch(text)):
        days, hours, minutes, seconds, milliseconds = (Decimal(part or 0) for part in go.groups())
        return Decimal(0), ((days * 24 + hours) * 60 + minutes) * 60 + seconds + milliseconds / 1000
    return None


def _duration(a: str, b: str, place: SpellingContext) -> str | None:
    length = _seconds(a, place) if a[:1] in "P0123456789" and place.may_be_measured else None
    return "how a duration is written" if length and length == _seconds(b, place) else None


def _instant(a: str, b: str, place: SpellingContext) -> str | None:
    if place.is_generous and (midnight := _MIDNIGHT.fullmatch(b)) and midnight[1] == a:
        return "a date against its midnight"
    if not (_INSTANT.fullmatch(a) and _INSTANT.fullmatch(b) and place.may_be_measured):
        return None
    from datetime import datetime

    try:
        return "how one moment is written" if datetime.fromisoformat(a) == datetime.fromisoformat(b) else None
    except ValueError:
        return None


def _amount(text: str) -> Decimal | None:
    if not (match := _QUANTITY.fullmatch(text)):
        return None
    unit = match[2] or ""
    power = -1 if unit == "m" else ["", "K", "M", "G", "T", "P"].index(unit[:1].upper())
    return Decimal(match[1]) * Decimal(1024 if unit.endswith("i") else 1000) ** power


def _quantity(a: str, b: str, place: SpellingContext) -> str | None:
    has_unit = a[-1].isalpha() or b[-1].isalpha()
    amount = _amount(a) if "quantity" in place.kinds or (place.is_generous and has_unit) else None
    return "a quantity's unit" if amount is not None and amount == _amount(b) else None


def _number(a: str, b: str, place: SpellingContext) -> str | None:
    if not place.is_generous or _NUMBERED_NAME.search(place.name):
        return None
    if a.lower() == b.lower() and a.lower() in ("true", "false"):
        return "how true or false is written"
    alike = _DECIMAL.fullmatch(a) and _DECIMAL.fullmatch(b) and Decimal(a) == Decimal(b)
    return "how a number is written" if alike else None


def _ip_range(a: str, b: str, place: SpellingContext) -> str | None:
    same_host = (a == b + "/32" or b == a + "/32") and re.search(r"cidr|range|prefix|rule", place.name)
    if not (same_host or (a.count(":") > 1 and b.count(":") > 1 and ("/" in a) == ("/" in b))) or place.is_map_value:
        return None
    from ipaddress import ip_interface

    try:
        return "how an IP address is written" if ip_interface(a) == ip_interface(b) else None
    except ValueError:
        return None


# Each with the catalog's kind for it. The last two have none of their own to ask for.
_TESTS = (
    ("newline", _line_endings),
    ("pem", _pem),
    ("arn", _log_group),
    ("hostname", _hostname),
    ("location", _location),
    ("protocol", _protocol),
    ("self-link", _google_link),
    ("arn", _arn),
    ("duration", _duration),
    ("instant", _instant),
    ("quantity", _quantity),
    ("ip", _ip_range),
    (None, _case),
    (None, _number),
)


def _rewritten_record(live: str, config: str, place: SpellingContext) -> str | None:
    if not _DNS_TYPE.search(place.resource_type):
        return None
    if place.name == "name" and live.startswith(config + "."):
        return "the live name is the configured one with a domain after it"
    alike = live.strip('"').removesuffix(".") == config.strip('"').removesuffix(".")
    return "only a final dot or the quotes differ" if alike else None


def _rewritten_reference(live: str, config: str) -> str | None:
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


def _rewritten_text(live: str, config: str, place: SpellingContext) -> str | None:
    if place.is_free_text:
        return None
    if live.lower() == config.lower():
        return "only letter case differs"
    if live.split() == config.split():
        return "only white space differs"
    if "version" in place.name:
        alike = config == "latest" or (_VERSION.fullmatch(config) and live.startswith(config.removesuffix(".x") + "."))
        return "the live version is one that the configured version may stand for" if alike else None
    is_number = _DIGITS.fullmatch(live) and _DIGITS.fullmatch(config)
    return "one number is written in two ways" if is_number and Decimal(live) == Decimal(config) else None


def respelling(live: str, config: str, place: SpellingContext) -> str | None:
    """What two strings differ in, if they mean the same. For `Reading.LOOSE` it is a clause, not a noun phrase."""
    if place.reading is Reading.LOOSE:
        return (
            _rewritten_record(live, config, place)
            or _rewritten_reference(live, config)
            or _rewritten_text(live, config, place)
        )
    short, long = (live, config) if len(live) <= len(config) else (config, live)
    if not short:
        return None
    found = (test(short, long, place) for kind, test in _TESTS if kind is None or place.allows(kind))
    return next(filter(None, found), None)
