"""Who wrote a value, as far as a log tells."""

from collections.abc import Mapping
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from tfsift.values.paths import Steps

_LONGEST_TEXT = 120


class WriterKind(StrEnum):
    PERSON = "person"
    SERVICE = "service"
    TERRAFORM = "terraform"
    UNKNOWN = "unknown"


class ChangedBy(NamedTuple):
    """All that is kept of a write. `name` and `call` are untrusted text."""

    name: str
    kind: WriterKind
    time: str | None = None
    """In UTC, as `2026-03-02T09:14:00Z`."""
    call: str | None = None
    in_console: bool = False
    is_person: bool = False
    """It stays true for a person who runs Terraform."""
    principals: tuple[str, ...] = ()
    """The names that the cloud vouches for, which a catalog may list. None for a caller who is surely a person."""

    @property
    def day(self) -> str | None:
        """As in `2 March`, with the year if it is not this one."""
        if self.time is None:
            return None
        moment = datetime.fromisoformat(self.time)
        year = "" if moment.year == datetime.now(UTC).year else f" {moment.year}"
        return f"{moment.day} {moment:%B}{year}"

    @property
    def phrase(self) -> str:
        """As in `admin/on-call in the console`."""
        if self.kind is WriterKind.TERRAFORM:
            return "Terraform" if self.name == "Terraform" else f"Terraform ({self.name})"
        return f"{self.name} in the console" if self.in_console else self.name


class Authorship(NamedTuple):
    """What a lookup found for one row."""

    changed_by: ChangedBy | None = None
    suspects: tuple[ChangedBy, ...] = ()
    """With no `changed_by`: those who wrote a part of the value, or sent it among others."""
    last_touched_by: ChangedBy | None = None
    """With no `changed_by`: the last write to the resource."""
    command: str | None = None
    """What to run, where the lookup was not made or not finished."""
    repeated_by: tuple[ChangedBy, ...] = ()
    """With `changed_by`: the callers of the other writes that sent the same value."""


class Authorships(NamedTuple):
    """What a lookup found for one plan."""

    rows: Mapping[tuple[str, Steps], Authorship]
    """By address and path."""
    notices: tuple[str, ...] = ()


def one_line(text: object) -> str:
    """A caller's text, cut short and without what could start a new line or move the cursor."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text)[:_LONGEST_TEXT])


def moment_of(text: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(text))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def time_text(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
