"""What a saved plan records of how it was made, which `show -json` leaves out.

The archive's `tfplan` member is a protocol buffer. Only a few of its strings are needed, so no schema is loaded.
"""

from collections.abc import Iterator
from typing import NamedTuple

_NUMBER, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_TARGETS, _EXCLUDES, _BACKEND = 5, 6, 13
_WORKSPACE_OF_BACKEND = 3


class PlanHeader(NamedTuple):
    workspace: str | None = None
    is_targeted: bool = False
    """It was made with -target or -exclude."""


def read_header(data: bytes) -> PlanHeader:
    """An empty header if `data` is not as Terraform and OpenTofu write it."""
    try:
        fields = dict(_fields(memoryview(data)))
        backend = dict(_fields(fields.get(_BACKEND, memoryview(b""))))
        workspace = bytes(backend.get(_WORKSPACE_OF_BACKEND, b"")).decode()
    except (IndexError, KeyError, UnicodeError):
        return PlanHeader()
    is_a_name = workspace.isprintable() and "/" not in workspace and workspace not in ("", ".", "..")
    return PlanHeader(workspace if is_a_name else None, _TARGETS in fields or _EXCLUDES in fields)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and content of each field that is a string or a message."""
    position = 0
    while position < len(message):
        key, position = _number(message, position)
        field, kind = divmod(key, 8)
        if kind == _NUMBER:
            _, position = _number(message, position)
        elif kind == _BYTES:
            size, position = _number(message, position)
            yield field, message[position : position + size]
            position += size
        else:
            position += _FIXED_SIZES[kind]


def _number(message: memoryview, start: int) -> tuple[int, int]:
    """A variable-length integer, and the position after it."""
    number = 0
    for index, byte in enumerate(message[start : start + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, start + index + 1
    raise IndexError(start)
