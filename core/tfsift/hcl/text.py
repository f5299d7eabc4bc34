"""HCL's spelling of strings, names and comments. All text from a plan enters a patch through here."""

import re

_NEEDS_ESCAPE = re.compile(r'[\\"]|\$+\{|%+\{|[^ -~]')
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4}|.)|\$\$\{|%%\{", re.S)
_TEMPLATE_ESCAPE = re.compile(r"([$%])\1\{")
_SHORT = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t", "${": "$${", "%{": "%%{"}
_LONG = {escaped: plain for plain, escaped in _SHORT.items()}

NAME = r"[^\W\d][\w-]*"
STRING = r'"(?:[^"\\\n]|\\.)*"'


def _code_point(character: str) -> str:
    number = ord(character)
    return f"\\u{number:04x}" if number <= 0xFFFF else f"\\U{number:08x}"


def _escaped(match: re.Match[str]) -> str:
    text = match[0]
    if text in _SHORT:
        return _SHORT[text]
    if text.endswith("{"):  # `$$${` has no one reading, so a run of signs is spelled by number
        return "".join(map(_code_point, text[:-1])) + "{"
    return text if text.isprintable() else _code_point(text)


def quote(text: str) -> str:
    """A string literal that evaluates to exactly `text`."""
    return f'"{_NEEDS_ESCAPE.sub(_escaped, text)}"'


def _unescaped(match: re.Match[str]) -> str:
    if match[1] and len(match[1]) > 1:
        return chr(int(match[1][1:], 16))
    return _LONG.get(match[0], match[0])


def unescape(body: str) -> str:
    """The text that the inside of a string literal stands for."""
    return _ESCAPE.sub(_unescaped, body) if "\\" in body or "{" in body else body


def unescape_bare(body: str) -> str:
    """Like `unescape`, for a heredoc or a JSON string, where a backslash means nothing."""
    return _TEMPLATE_ESCAPE.sub(r"\1{", body)


def identifier(text: str) -> str:
    """A conventional resource name made from `text`."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")


def comment(text: str) -> str:
    """A comment that stays on one line whatever `text` holds."""
    return "# " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def parenthesized(expression: str) -> str:
    """`expression`, made safe to use as an operand."""
    if expression.startswith("<<"):
        return f"({expression}\n)"
    is_term = re.fullmatch(rf"(?:[\w.-]|\[[\w.-]+\]|\[{STRING}\])+|{STRING}|\w*\([^()]*\)|\[[^][]*\]", expression)
    return expression if is_term else f"({expression})"
