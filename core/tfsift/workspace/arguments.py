"""The options of `plan`, from the environment and from after `--`."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfsift.errors import TfsiftError

VARIABLES = frozenset({"var", "var-file"})
NARROWING = frozenset({"target", "target-file", "exclude", "exclude-file", "invoke"})
"""With one of these, a plan leaves resources out."""
_TAKE_A_VALUE = VARIABLES | NARROWING | {"replace", "out", "state", "state-out", "backup", "generate-config-out"}
_TAKE_A_VALUE |= {"parallelism", "lock-timeout", "deprecation", "json-into"}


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


def _words(env: Mapping[str, str], name: str) -> list[str]:
    try:
        return shlex.split(env.get(name, ""))
    except ValueError as error:
        raise TfsiftError(f"Cannot read {name}: {str(error).lower()}.", "Quote it as a shell would.") from None


def last_value(options: Iterable[Option], name: str) -> str | None:
    return {option.name: option.value for option in options}.get(name)


def values_of(options: Iterable[Option], name: str) -> list[str]:
    return [option.value for option in options if option.name == name and option.value]
