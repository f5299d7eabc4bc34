"""The options of `plan`, from the environment and from after `--`."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tfsift.errors import TfsiftError

VARIABLES = frozenset({"var", "var-file"})
NARROWING = frozenset({"target", "target-file", "exclude", "exclude-file", "invoke"})
"""With one of these, a plan leaves resources out."""
_TAKE_A_VALUE = VARIABLES | NARROWING | {"replace", "out", "state", "state-out", "backup", "generate-config-out"}
_TAKE_A_VALUE |= {"parallelism", "lock-timeout", "deprecation", "json-into"}
_FOR_A_GIVEN_PLAN = VARIABLES | {"replace", "parallelism", "state", "no-color", "compact-warnings"}
"""These tell how a given plan was made, and serve its evidence, its proof and its base."""


class Option(NamedTuple):
    name: str
    """Empty for a word that is no option."""
    value: str | None = None

    def __str__(self) -> str:
        if not self.name:
            return self.value or ""
        return f"-{self.name}" if self.value is None else f"-{self.name}={self.value}"


def plan_options(given: Sequence[str], env: Mapping[str, str]) -> tuple[Option, ...]:
    """In the order in which the binary would read them, so that the last one wins."""
    words = iter([*_words(env, "TF_CLI_ARGS_plan"), *_words(env, "TF_CLI_ARGS"), *given])
    options = []
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-") or not name:
            options.append(Option("", word))
        elif equals:
            options.append(Option(name, value))
        elif name in _TAKE_A_VALUE:
            options.append(Option(name, next(words, None)))
        else:
            options.append(Option(name))
    return tuple(options)


def check_plan_arguments(given: Sequence[str], runs_a_plan: bool, exits_as_plan_does: bool) -> None:
    """Refuses an argument after `--` that would have no effect."""
    for option in plan_options(given, {}):
        word = f"-{option.name}" if option.name else "A plain word"
        is_on = option.value not in ("false", "0")
        if option.name in _TAKE_A_VALUE and not option.value:
            raise TfsiftError(f"{word} after -- needs a value.", f"Write it as {word}=VALUE.")
        if option.name == "detailed-exitcode" and is_on and not exits_as_plan_does:
            raise TfsiftError(
                f"{word} cannot set tfsift's exit code.", "Leave it out. Plain `tfsift check` exits with 2 for changes."
            )
        if (option.name, is_on) in (("input", True), ("json", False)):
            raise TfsiftError(
                f"tfsift runs plans with -input=false and -json, so {option} cannot be used.", "Leave it out."
            )
        is_the_default = (option.name, is_on) in (("input", False), ("lock", False))
        if not (runs_a_plan or is_the_default or option.name in _FOR_A_GIVEN_PLAN):
            raise TfsiftError(
                f"{word} after -- is for a plan that tfsift runs, and here it runs none.",
                "Leave it out. -var and -var-file also work with a given plan.",
            )


def refuse_shared_out(options: Iterable[Option], folders: Sequence[Path]) -> None:
    """Refuses an `-out` by which the roots in `folders` would overwrite each other's plans."""
    out = last_value(options, "out")
    if out and len({os.path.normpath(folder / out) for folder in folders}) < len(folders):
        raise TfsiftError(
            f"Several roots would save their plans as the same file, {out}.",
            "Plan each root with an -out of its own, and review those plans with --plans.",
        )


def _words(env: Mapping[str, str], name: str) -> list[str]:
    try:
        return shlex.split(env.get(name, ""))
    except ValueError as error:
        raise TfsiftError(f"Cannot read {name}: {str(error).lower()}.", "Quote it as a shell would.") from None


def last_value(options: Iterable[Option], name: str) -> str | None:
    return {option.name: option.value for option in options}.get(name)


def values_of(options: Iterable[Option], name: str) -> list[str]:
    return [option.value for option in options if option.name == name and option.value]
