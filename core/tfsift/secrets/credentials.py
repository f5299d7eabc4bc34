"""Finds credentials that the plan does not mark as sensitive: by their name, their place in a text or their shape."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from tfsift.patterns import Words, lazy
from tfsift.providers.catalog import read_data
from tfsift.secrets.encodings import Span as Span
from tfsift.secrets.looks import is_bare_hex_key, is_generated
from tfsift.secrets.names import DEFAULT_NAMES, NameKind, Names

MASK = "(sensitive)"

_MAY_HOLD_CREDENTIAL = lazy(
    r"[=:<\\%&($]|--| -|'|[A-Za-z0-9]{16}"
    r"|(?:earer|asic|_key|ssword|pass|auth|ENV|env|setx|user|login|unity|\|) |[\w-]{26}"
)
_POINTER = lazy(
    r"(?:arn:[\w-]+:|projects/[^/]+/|alias/|/subscriptions/|@Microsoft\.KeyVault\(|(?:op|vault|ssm|sm)://).*"
    r"|https://[\w.-]+/(?:secrets|keys)/[\w/-]+|/(?:run|var|etc)/[\w./-]+"
    r"|(?i:true|false|null|none|yes|no|on|off|enabled|disabled|required|optional)"
)
_PLACEHOLDER = lazy(
    r"(?:\$+[{(]|\{\{(?:\W|resolve:|.*\}\})|%\{|`|\(sensitive|\(known after).*"
    r"|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d)|%[sdvq]|%\w+%|<[\w -]+>|\W*"
    r"|<<-?[A-Z_]+",
    re.S,
)
_REFERENCE = lazy(r"(?:var|local|data|module|each|self|ephemeral|dependency|[a-z0-9]+_\w+\.[\w-]+)[.\[][\w\"*]")
_USER_AND_PASSWORD = lazy(r"[\w.@-]+:[^\s:/]{6,}")
_EXPRESSION = lazy(r"!?[A-Za-z][a-z_]*(?:[,.;)]*$|\s|\(|[.\[][\w\"])|[a-z_]\w*\(")

_QUOTED = r""""(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>(?:[^'\n]|'')*+)'"""
_BARE = r"""(?:[^\s"'\\{}]|\\[^nrt"]|(?<=[\w$])\{|\}(?=[\w@]))"""
_ASSIGNED = lazy(
    r"""(?<![\w.-])(?P<name>(?:[a-z0-9-]++:(?=[A-Z][\w:/.-]{0,200}+["']))?[\w.-]++)(?:["']\]?)?"""
    r"(?P<sign>[ \t]*+(?:=>|:=|=(?!=)|:)[ \t]*+)"
)
_LITERAL = lazy(rf"(?:(?:sensitive|base64encode|trimspace)\(|\[[ \t]*)?(?:{_QUOTED})")
_NEXT_LITERAL = lazy(rf"[ \t]*,[ \t]*(?:{_QUOTED})")
_HEREDOC = lazy(r"<<-?(\w+)\r?\n(.*?)(?:^[ \t]*\1[ \t\r]*$|\Z)", re.S | re.M)
_YAML_BLOCK = lazy(r"[|>][+\d-]{0,2}(?:[ \t\r]*\n)++([ \t]++)([^\n]*+(?:\n(?:\1[^\n]*+|[ \t\r]*+(?=\n)))*+)")
_BRACED = lazy(r"\{(?!\{)((?:[^{}\n]|\}\})++)\}")
_IN_CONNECTION_STRING = lazy(r"""(?:[^;"\\\n]|\\[^nrt"])+?(?=;|["\\\n]|'?\r?$|'\s)""", re.M)
_IN_QUERY = lazy(rf"(?:(?!&){_BARE})++")
_IN_COMMA_LIST = lazy(rf"(?:(?!,\w+=){_BARE})++")
_VALUE_AFTER = {";": _IN_CONNECTION_STRING, "?": _IN_QUERY, "&": _IN_QUERY, ",": _IN_COMMA_LIST}
"""What stands before a name tells what ends its value."""
_WORD = lazy(rf"(?:(?![;,]\s|;\w[\w ]{{0,30}}=|[;,]$|&\w+=){_BARE})++")
_REST_OF_LINE = lazy(r"(?:[^\s\\]|\\[^nr]|[ \t]++(?=[^\s#]))++")
_CONDITION_KEY = lazy(r"\w:[A-Z]\w*/\Z")
_LINE_START = lazy(r"""(?:^|\n)[ \t-]*["']?\Z""")

_LABEL = r"""\b(?:name|key|path)["']?[ \t]*[:=][ \t]*["']?(?P<name>[\w.:/-]{1,200}+)["']?"""
_VALUE = r"""["']?value["']?(?P<sign>[ \t]*[:=][ \t]*)"""
# A pattern is tried only on a text that has its word.
# Each of these ends where the value begins, and `name` says whether it is a credential.
_ASSIGNMENTS = [
    (":", _ASSIGNED),
    ("=", _ASSIGNED),
    ("value", lazy(rf"(?i){_LABEL}[\s,]*+{_VALUE}")),
    ("value", lazy(rf"""(?i)(?<!\w){_VALUE}(?=(?:{_QUOTED})[ \t]*,\s*+["']?{_LABEL})""")),
    ("--", lazy(r"""(?<![\w-])--(?!no-|ask-)(?P<name>[\w-]++)(?P<sign>[ \t]+|",[ ]?(?="))(?!"?-)""")),
    # `ENV NAME value`, and a call such as `define('NAME', 'value')`.
    ("env ", lazy(r"\b(?:ENV|[Ss]et[Ee]nv) (?P<name>\w++)(?P<sign> +)")),
    ("setx ", lazy(r"\bsetx (?P<name>\w++)(?P<sign> +)")),
    (", ", lazy(r"""\b(?:define|(?i:set|put)\w*)\(["'](?P<name>[\w.-]++)["'](?P<sign>, *)(?=["'])""")),
    (" -", lazy(r"""(?<=\s)-(?P<name>(?i:[a-z]*pass(?:word)?))(?P<sign> +)(?!-)""")),
    ("password '", lazy(r"(?i)\b(?P<name>password)(?P<sign> )(?='[^\s,])")),
]


class CredentialShape(Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of `providers/credentials.toml`, which explains the fields."""

    name: str
    words: tuple[str, ...]
    pattern: str
    example: str


def credential_shapes() -> tuple[CredentialShape, ...]:
    return read_data(".", "credentials", dict[str, tuple[CredentialShape, ...]])["shape"]


@cache
def _shapes_by_word() -> dict[str, list[re.Pattern[str]]]:
    found: dict[str, list[re.Pattern[str]]] = {}
    for shape in credential_shapes():
        pattern = lazy(shape.pattern)
        for word in shape.words:
            found.setdefault(word, []).append(pattern)
    return found


@cache
def _pattern_words() -> Words:
    return Words([*_shapes_by_word(), *(word for word, _ in _ASSIGNMENTS)])


def is_secret_name(name: str) -> bool:
    return DEFAULT_NAMES.kind(name) is NameKind.SECRET


def may_hold_credential(text: str) -> bool:
    """A quick test: if it fails, `credentials` finds nothing, under any encoding."""
    return _MAY_HOLD_CREDENTIAL.search(text) is not None


def is_pointer(value: str) -> bool:
    """Whether a value says where a secret is, or is a switch. A reviewer needs both."""
    return _POINTER.fullmatch(value) is not None


def is_credential(name: str, value: str, names: Names = DEFAULT_NAMES) -> bool:
    kind = names.kind(name)
    if kind is NameKind.PLAIN:  # an environment variable that is named after a service
        return name.isupper() and is_bare_hex_key(value)
    if kind is NameKind.PUBLIC:
        return False
    if kind is NameKind.LIKELY:
        is_login = "key" not in name.lower() and _USER_AND_PASSWORD.fullmatch(value)
        if not (is_login or is_generated(value)):
            return False
    is_count = value.isdigit() and len(value) < 6 and "pass" not in name.lower() and not names.is_listed(name)
    return not (is_count or is_pointer(value) or _PLACEHOLDER.fullmatch(value))


def credentials(text: str, is_data: bool, names: Names = DEFAULT_NAMES) -> Iterator[Span]:
    """Where `text` holds credentials. Unless it `is_data`, it may be code or prose, where a bare word is no value."""
    words = _pattern_words().found_in(text.lower().encode(errors="replace"))
    for pattern in {pattern for word in words for pattern in _shapes_by_word().get(word, ())}:
        for match in pattern.finditer(text):
            value, name = match["value"].strip(), match.groupdict().get("name")
            is_found = is_credential(name, value, names) if name else is_credential("password", value)
            if is_found and not _is_code(value, is_data):
                start = text.index(value, match.start("value"))
                yield start, start + len(value)
    for pattern in {pattern for word, pattern in _ASSIGNMENTS if word in words}:
        done = 0
        for assignment in pattern.finditer(text):
            name = assignment["name"]
            if assignment.end() < done or not (name.isupper() or names.kind(name) > NameKind.PLAIN):
                continue
            for start, end in _values_after(assignment, is_data):
                if is_credential(name, text[start:end], names) and not _is_code(text[start:end], is_data):
                    done = end
                    yield start, end
                elif names.kind(name) is NameKind.SECRET:
                    done = end


def _is_code(value: str, is_data: bool) -> bool:
    return _REFERENCE.match(value) is not None or (not is_data and "${" in value)


def _values_after(assignment: re.Match[str], is_data: bool) -> Iterator[Span]:
    text, at, sign = assignment.string, assignment.end(), assignment["sign"]
    before = text[max(assignment.start() - 200, 0) : assignment.start()]
    if sign.startswith(" :") and before.rstrip('"').endswith("? "):  # a conditional
        return
    if before.endswith("/") and _CONDITION_KEY.search(before):
        return
    if literal := _LITERAL.match(text, at):
        # In `"Password=", x, "…"` the quote ends a string.
        if not (sign == "=" and literal[0][1] in " ,)]}"):
            yield from _literals(literal)
    elif heredoc := _HEREDOC.match(text, at):
        yield heredoc.start(2), heredoc.start(2) + len(heredoc[2].rstrip())
    elif block := _YAML_BLOCK.match(text, at):
        yield block.start(2), block.start(2) + len(block[2].rstrip())
    elif sign == "=":
        if braced := _BRACED.match(text, at):
            yield braced.span(1)
        elif value := _VALUE_AFTER.get(before[-1:], _WORD).match(text, at):
            yield value.span()
    elif sign != ":" and not text.startswith(("{", "[", "(", "#"), at):  # a lone colon is part of an ARN or an action
        value = (_REST_OF_LINE if is_data and sign.strip() and _LINE_START.search(before) else _WORD).match(text, at)
        if value and (is_data or not _EXPRESSION.match(value[0])):
            yield value.span()


def _literals(first: re.Match[str]) -> Iterator[Span]:
    literal: re.Match[str] | None = first
    while literal:
        yield literal.span("single" if literal["double"] is None else "double")
        literal = _NEXT_LITERAL.match(first.string, literal.end()) if first[0][0] == "[" else None
