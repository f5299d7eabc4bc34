"""What a `moved` block can name, and the blocks that are there already."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from tfsift.configuration.tree import Call, Configuration
from tfsift.errors import RefusedError
from tfsift.hcl.expressions import constant_text
from tfsift.hcl.text import NAME, STRING
from tfsift.plan.addresses import block_address, format_key, parse_address
from tfsift.remedies.intents import AppendBlocks

Endpoint = tuple[str, ...]
"""Names and keys in turn, as in `("module.a", "[0]", "aws_vpc.b", "")`. One that ends in a name means all instances."""

_MODULE = re.compile(rf"(?:module\.{NAME}(?:\[(?:\d+|{STRING})\])?(?:\.|\Z))+")


@lru_cache(maxsize=1 << 16)
def endpoint_of(text: str) -> Endpoint:
    """An instance of a resource or a module; empty for any other text."""
    is_module = _MODULE.fullmatch(text) is not None
    address = parse_address(f"{text}.any.thing" if is_module else text)
    if address is None or address.mode != "resource":
        return ()
    parts = [part for name, key in address.module for part in (f"module.{name}", format_key(key))]
    return tuple(parts) if is_module else (*parts, f"{address.type}.{address.name}", format_key(address.key))


def text_of(endpoint: Endpoint) -> str:
    return "".join(f".{part}" if index % 2 == 0 else part for index, part in enumerate(endpoint))[1:]


def calls_of(module: Endpoint) -> tuple[str, ...]:
    return tuple(name.removeprefix("module.") for name in module[::2])


class Move(NamedTuple):
    old: Endpoint
    new: Endpoint

    @classmethod
    def between(cls, old: Endpoint, new: Endpoint) -> "Move":
        """As Terraform reads it: with a key on neither side, all instances move."""
        return cls(old[:-1], new[:-1]) if old[-1:] == new[-1:] == ("",) else cls(old, new)

    @property
    def is_plain(self) -> bool:
        """Whether it moves all instances of a block, and changes no key on the way."""
        old_keys, new_keys = ([key for key in endpoint[1::2] if key] for endpoint in self)
        return len(self.old) % 2 == 1 and len(self.new) % 2 == 1 and old_keys == new_keys

    def of(self, address: str) -> str:
        """Where an object under `old` ends up."""
        return text_of((*self.new, *endpoint_of(address)[len(self.old) :]))

    def block(self, call: Call, pairs: list[tuple[str, str]]) -> AppendBlocks:
        text = f"moved {{\n  from = {text_of(self.old)}\n  to   = {text_of(self.new)}\n}}\n"
        claims = (claim for old, new in pairs for claim in (f"move {old}", f"move an object to {new}"))
        return AppendBlocks(call, ("moved",), text, tuple(claims))


class ExistingBlocks:
    """The `moved`, `removed` and `import` blocks of the source, by their addresses from the root, less module keys."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

    @cached_property
    def _ends(self) -> dict[tuple[str, str, str], tuple[str, str]]:
        found = {}
        for call in self._configuration.calls:
            for kind in ("moved", "removed", "import"):
                for block in call.module.blocks(kind):
                    values = {side: block.value(side) for side in ("from", "to")}
                    texts = {side: constant_text(value) or value.text for side, value in values.items() if value}
                    ends = {side: call.prefix + (text_of(endpoint_of(text)) or text) for side, text in texts.items()}
                    for side, end in ends.items():
                        found[kind, side, end] = (self._configuration.place(block), ends.get("to", ""))
        return found

    def _find(self, kind: str, side: str, endpoint: Endpoint) -> tuple[str, str] | None:
        cuts = range(0, len(endpoint), 2)
        spellings = (text_of((*endpoint_of(block_address(text_of(endpoint[:n]))), *endpoint[n:])) for n in cuts)
        return next(filter(None, (self._ends.get((kind, side, text)) for text in spellings)), None)

    def has(self, move: Move) -> bool:
        found = self._find("moved", "from", move.old)
        return (
            found is not None
            and block_address(found[1]) == block_address(text_of(move.new))
            and (endpoint_of(found[1])[-1] == endpoint_of(text_of(move.new))[-1])
        )

    def check(self, move: Move) -> None:
        """Refuses a move that Terraform would reject beside the blocks that are there."""
        old, new = text_of(move.old), text_of(move.new)
        for kind, side, endpoint, what in (
            ("moved", "from", move.old, f"already moves {old}"),
            ("moved", "from", move.new, f"moves {new} away again"),
            ("moved", "to", move.new, f"already moves an object to {new}"),
            ("removed", "from", move.old, f"removes {old}"),
            ("import", "to", move.old, f"imports into {old}"),
        ):
            if found := self._find(kind, side, endpoint):
                raise RefusedError(
                    f"The {kind} block at {found[0]} {what}.", "If it has been applied everywhere, delete it first."
                )
