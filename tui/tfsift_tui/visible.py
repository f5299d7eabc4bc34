"""Escapes control characters, so that text from a plan cannot control the terminal or a CI runner."""

import re

# GitHub's runner compares by collation, which passes over some characters beyond ASCII.
_GAP = r"[^\x00-\x7f]*"
_BRACKET_COMMAND = re.compile(rf"#(?={_GAP}#{_GAP}(?:vso|teamcity)?\[)")
_LINE_COMMAND = re.compile(r"^([^!-~\n]*+):(?=[^ -~\n]*+:.*::)", re.MULTILINE)
_FENCE = re.compile(r"^( {,3})`(?=``)", re.MULTILINE)


def _escaped(character: str) -> str:
    short = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
    number = ord(character)
    return short.get(character) or (f"\\u{number:04x}" if number <= 0xFFFF else f"\\U{number:08x}")


def visible(text: str) -> str:
    """One line, with control characters, bidi controls and the like spelled out."""
    return (
        text
        if text.isprintable()
        else "".join(character if character.isprintable() else _escaped(character) for character in text)
    )


def visible_lines(text: str) -> str:
    return "\n".join(visible(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))


def without_runner_commands(text: str) -> str:
    """Runners obey `::name::` at the start of a line, and `##[name]` anywhere. In JSON the escape changes no value."""
    text = _BRACKET_COMMAND.sub(r"\\u0023", text)
    return _LINE_COMMAND.sub(r"\1\\u003a", text) if "::" in text else text


def for_a_log(text: str) -> str:
    """The same for plain text, which must also not close the fence that Atlantis puts around it."""
    return _FENCE.sub(r"\1\\u0060", without_runner_commands(text))
