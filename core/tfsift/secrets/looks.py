"""Tells by its look whether a string was generated, and finds such strings in a text."""

from collections.abc import Iterator
from typing import NamedTuple

from tfsift.patterns import lazy
from tfsift.secrets.encodings import decoded_text
from tfsift.secrets.names import NameKind, Names
from tfsift.secrets.randomness import is_random

_SHORTEST_HEX = 32
_DIGEST_LENGTHS = (32, 40, 56, 64, 96, 128)
_LAYERS = 3

_PIECE = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PRONOUNCEABLE = lazy(r"(?i)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouycpt]|[^aeioubnrdy][jxz]))[a-z]{3,}")
_HEX = lazy(r"[0-9a-f]+|[0-9A-F]+")
_UUID = lazy(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SEGMENT = lazy(r"[A-Za-z0-9]{16,}")
_STEP = lazy(r"[\w+=-]{16,}")
_URL_PATH = lazy(r"(?<=:)//|(?<=\.)[a-z]+/|(?<=:)\d+/|/?[a-z]{4,}/")
_LOCATION = lazy(r"://|^[./~]+\w+/|\.[a-z][a-z\d]{1,4}$|^\w+/[a-z]+[/-]")
_SYMBOL = lazy(r"[!@#$%^&*?]")
_WEAK_SYMBOL = lazy(r"[][(){}<>~|:;=+.,]")
_PUNCTUATION = lazy(r"[/.,;]")
_WILDCARD = lazy(r"[./:][*#]|\*$")
# A regular expression, a template, a format, a query, a variable, a URL or a time. One symbol alone may be chance.
_SYNTAX = lazy(
    r"a-z|A-Z|0-9|[$%]\{[\w.:\[\]-]+[}(]|\{\{.*\}\}|[$@]\([a-z]{2}|%[0-9A-F]{2}.*%[0-9A-F]{2}|%\w\W*%\w\W*%"
    r"|[?&][a-z_]{2,}[=;]|;[A-Z]?[a-z]{3,}=|\$[A-Z_]{4}|^arn:|://|\d\d:\d\d"
)

# An escape is matched so that its letters do not join the run after it.
_RUN = lazy(r"\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9A-F]{2}|(?P<run>[A-Za-z0-9+/_-]{16,}+={0,2})")
_WITH_SYMBOLS = lazy(r"""(?<![^\s"'])(?:[a-z_-]{3,}+=|[A-Z_]{4,}+=)?+(?P<value>[^\s"'\\`]{12,128}+)(?![^\s"'])""")
_PUBLIC_TEXT = lazy(
    r"-----BEGIN (?:[A-Z]+ )*(?:CERTIFICATE|PUBLIC KEY|CRL|PARAMETERS)[A-Z ]*-----(?:[\w\s+/=:.\\]|-(?!----))*+"
    r"|\b(?:ssh-[a-z\d]+|ecdsa-sha2-\w+) AAAA[\w+/=]+"
    r"|\b(?:MIIBIjANBgkq|MIICIjANBgkq|MIGfMA0GCSq|MFkwEwYHKoZI)[\w+/=]+"  # a public key without its frame
    r"|\b(?i:sha\d+|md5|h1|zh)[:-][\w+/=]+"
    r"|\barn:[\w-]+:[\w:/+=.@*-]+"
    r"|\.terragrunt-cache/[\w/-]+"
    r"|\b(?:AROA|AIDA|AGPA|ANPA|AIPA)[A-Z\d]{16,17}\b"
)
_NAME_BEFORE = lazy(r"""(?<![\w.-])([\w.-]++)\\?["']?\]?[ \t]*+[:=][ \t]*+[\[\\"']*+\Z""")
_HOST_AFTER = lazy(r"\.[a-z][a-z\d-]*\b")


class RandomString(NamedTuple):
    start: int
    end: int
    text: str
    """Under base64, the string that the span holds."""
    is_public: bool
    """The text around it shows an identifier, a digest or a public key."""


def _share_of_words(text: str) -> float:
    """How much of a text's letters and digits is in words. In random text it is about a fifth."""
    pieces = _PIECE.findall(text)
    in_words = sum(len(piece) for piece in pieces if _PRONOUNCEABLE.fullmatch(piece))
    return in_words / max(sum(map(len, pieces)), 1)


def _is_choppy(text: str) -> bool:
    """Whether it changes between upper case, lower case and digits more often than names do."""
    pieces = _PIECE.findall(text)
    mean = sum(map(len, pieces)) / max(len(pieces), 1)
    words = _share_of_words(text)
    return (mean < 3.1 and words < 0.7) or (mean < 3.6 and words < 0.5) or (mean < 5 and words < 0.25)


def _has_both_cases(text: str) -> bool:
    return text != text.lower() and text != text.upper()


def _is_random_run(run: str) -> bool:
    """For letters of both cases, with no more separators than base64 has."""
    separators = sum(map(run.count, "/_-"))
    return separators <= 2 + len(run) // 10 and _has_both_cases(run) and not _UUID.search(run) and is_random(run)


def _is_random_of_one_case(segment: str) -> bool:
    if _HEX.fullmatch(segment):
        return len(segment) >= _SHORTEST_HEX and len(segment) not in _DIGEST_LENGTHS and not segment.isdigit()
    return not _has_both_cases(segment) and is_random(segment)


def _is_password(text: str) -> bool:
    """For a string with symbols, as a generator of passwords makes it."""
    if not _has_both_cases(text) or _SYNTAX.search(text) or sum(map(str.isalnum, text)) * 3 < len(text):
        return False
    if not _SYMBOL.search(text) or _PUNCTUATION.search(text):
        # It may be a path, a list or a phrase around a long string, which is judged on its own.
        has_symbol = _SYMBOL.search(text) or _WEAK_SYMBOL.search(text.strip("()[]{}<>,.;:="))
        if not has_symbol or _SEGMENT.search(text):
            return False
    return is_random(text)


def is_generated(value: str) -> bool:
    """Whether a value is not made of words. This is a low bar, for a value whose name hints at a secret."""
    if len(value) < 8 or value.isdigit() or len(value.split()) != 1 or _LOCATION.search(value):
        return False
    if _UUID.fullmatch(value) or (len(value) >= 16 and _HEX.fullmatch(value)):
        return True
    if _SYMBOL.search(value):
        return not (_SYNTAX.search(value) or _WILDCARD.search(value)) and any(map(str.isalnum, value))
    longest = max(value.replace("_", "-").replace(".", "-").replace(":", "-").split("-"), key=len)
    if len(longest) < 8:
        return _has_both_cases(value) and _share_of_words(value) < 0.25 and _is_choppy(value)
    return not longest.isdigit() and (_is_choppy(longest) or _share_of_words(longest) < 0.25)


def is_bare_hex_key(value: str) -> bool:
    """Hexadecimal of 128 or 256 bits, which only its name tells from a digest."""
    return len(value) in (32, 64) and _HEX.fullmatch(value) is not None and not value.isdigit()


def random_strings(text: str, names: Names, layers: int = _LAYERS) -> list[RandomString]:
    found = list(_candidates(text, names, layers))
    if not found:
        return found
    public = bytearray(len(text))
    for match in _PUBLIC_TEXT.finditer(text):
        public[match.start() : match.end()] = b"\1" * len(match[0])
    return [
        string._replace(is_public=True) if public[string.end - 1] or _has_public_name(text, string, names) else string
        for string in found
    ]


def _has_public_name(text: str, string: RandomString, names: Names) -> bool:
    name = _NAME_BEFORE.search(text[max(string.start - 80, 0) : string.start])
    return name is not None and names.kind(name[1]) is NameKind.PUBLIC


def _candidates(text: str, names: Names, layers: int) -> Iterator[RandomString]:
    for match in _RUN.finditer(text):
        run = match["run"]
        if not run or (run.islower() and not _SEGMENT.search(run)):
            continue
        if decoded := decoded_text(run):
            for inner in random_strings(decoded, names, layers - 1) if layers else []:
                yield RandomString(*match.span(), inner.text, inner.is_public)
        elif _is_random_run(run) and not _URL_PATH.match(text, match.start()):
            yield RandomString(*match.span(), run, False)
        else:
            yield from _random_segments(text, *match.span())
    for match in _WITH_SYMBOLS.finditer(text):
        if _is_password(match["value"].replace("\0", "")):  # what is masked already
            yield RandomString(*match.span("value"), match["value"], False)


def _random_segments(text: str, start: int, end: int) -> Iterator[RandomString]:
    for step in _STEP.finditer(text, start, end):
        if _is_random_run(step[0]):
            yield RandomString(*step.span(), step[0], False)
    for match in _SEGMENT.finditer(text, start, end):
        if _is_random_run(match[0]):
            yield RandomString(*match.span(), match[0], False)
        elif _is_random_of_one_case(match[0]):
            # Clouds make IDs such as `db-…`, and host names, from letters of one case.
            is_id = text[match.start() - 1 : match.start()] == "-" or bool(_HOST_AFTER.match(text, end))
            yield RandomString(*match.span(), match[0], is_id)
