"""Tells whether new references would make a cycle."""

from collections.abc import Sequence
from typing import NamedTuple

from tfsift.configuration.tree import Call
from tfsift.errors import RefusedError


class NewReference(NamedTuple):
    code: str
    call: Call
    user: tuple[str, ...]
    """The header of the edited block, local or output."""
    used: tuple[str, ...]

    def makes_cycle(self, others: Sequence["NewReference"] = ()) -> bool:
        """Whether what it refers to may depend on the edited block, once the others are written too."""
        waiting, seen = [(self.call, self.used)], set()
        while waiting:
            at, name = waiting.pop()
            if (at, name) in seen:
                continue
            seen.add((at, name))
            is_own_call = name[0] == "module" and self.call.names[: len(at.names) + 1] == (*at.names, *name[1:])
            if is_own_call or (at is self.call and name == self.user):
                return True
            waiting += _used_by(at, name)
            waiting += ((at, new.used) for new in others if new.user == name and new.call.module is at.module)
        return False


def check_no_cycle(references: Sequence[NewReference]) -> None:
    """Each mark was checked alone, against the source as it is."""
    unique = list({(new.call, new.user, new.used): new for new in references}.values())
    if codes := sorted({new.code for new in unique if new.makes_cycle(unique)}):
        raise RefusedError(
            f"The marks would make a cycle, with their new references to {' and '.join(codes)}.",
            "Write one, plan again, then mark the other.",
        )


def _used_by(call: Call, header: tuple[str, ...]) -> list[tuple[Call, tuple[str, ...]]]:
    references = []
    if header[0] == "var" and call.parent and call.declaration:
        given, call = call.declaration.value(header[1]), call.parent
        references = list(given.references()) if given else []
    elif header[0] == "local" and (local := call.module.local(header[1])):
        references = list(local.references())
    elif declaration := call.module.declarations.get(header):
        references = [use.reference for layer in declaration.layers for use in call.module.references.in_block(layer)]
    return [(call, _header(reference.names)) for reference in references if len(reference.names) > 1]


def _header(names: tuple[str, ...]) -> tuple[str, ...]:
    if names[0] in ("var", "local", "module"):
        return names[:2]
    return names[:3] if names[0] in ("data", "ephemeral") else ("resource", *names[:2])
