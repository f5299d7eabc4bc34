"""Finds the worked examples in the manual. docs/testing.md describes their form."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).parents[2]
PAGES = (TOP / "README.md", *sorted(TOP.glob("docs/*.md")))
_NOTE, _BLOCK = r"<!-- (?:example: (?P<name>[\w-]+)|press: (?P<keys>.*?)) -->", r"```(?P<info>.*?)\n(?P<body>.*?)^```"
_PART = re.compile(rf"^(?:{_NOTE}|{_BLOCK})$", re.M | re.S)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


class Step(NamedTuple):
    shown: str
    start: int
    """Where `shown` stands in the page."""
    command: str | None = None
    screen: dict[str, str] | None = None
    """The options of a block that shows the app."""

    def fits(self, printed: str) -> bool:
        """A block shows all that a command prints, but only a part of a screen."""
        return fits(self.shown if self.screen is None else f"…\n{self.shown}…\n", printed)


class Walk(NamedTuple):
    """The steps that run in one copy of an example."""

    page: Path
    example: str
    steps: list[Step]


def walks(page: Path) -> list[Walk]:
    found: list[Walk] = []
    for part in _PART.finditer(page.read_text()):
        language, *options = shlex.split(part["info"] or "") or [""]
        if part["name"]:
            found.append(Walk(page, part["name"], []))
        elif part["keys"]:
            found[-1].steps.append(Step("", part.end(), screen={"press": part["keys"]}))
        elif language in ("console", "screen"):
            assert found, f"{page.name} has a {language} block before any `<!-- example: NAME -->`"
            start = part.start("body")
            if language == "screen":
                found[-1].steps.append(Step(part["body"], start, screen=dict(one.split("=", 1) for one in options)))
            else:
                found[-1].steps.extend(Step(m[2], start + m.start(2), m[1]) for m in _COMMAND.finditer(part["body"]))
    return found


def fits(shown: str, printed: str) -> bool:
    """`…` stands for any text in its line, and alone in its line for any lines."""
    lines = (
        r"(?:.*\n)*?" if line.strip() == "…" else ".*".join(map(re.escape, line.rstrip().split("…"))) + r" *\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines), printed) is not None


def rewrite(page: Path, printed: list[tuple[Step, str]]) -> None:
    text = page.read_text()
    for step, output in reversed(printed):
        if not step.fits(output):
            text = text[: step.start] + re.sub(r" +$", "", output, flags=re.M) + text[step.start + len(step.shown) :]
    page.write_text(text)
