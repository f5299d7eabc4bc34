"""Resource instance addresses, such as `module.net["a"].aws_subnet.private[0]`."""

import re
from functools import lru_cache
from typing import NamedTuple

from tfsift.hcl.text import NAME, STRING, quote, unescape

InstanceKey = str | int | None

_KEY = rf"(?:\[(-?[0-9]{{1,18}}|{STRING})\])?"
_MODULE = re.compile(rf"module\.({NAME}){_KEY}\.")
_RESOURCE = re.compile(rf"(?:(data|ephemeral)\.)?({NAME})\.({NAME}){_KEY}")
_ANY_KEY = re.compile(rf"\[(?:-?[0-9]+|{STRING})\]")


class ModuleStep(NamedTuple):
    name: str
    key: InstanceKey


ModulePath = tuple[ModuleStep, ...]


class Address(NamedTuple):
    module: ModulePath
    mode: str
    """The word that starts the block: `resource`, `data` or `ephemeral`."""
    type: str
    name: str
    key: InstanceKey = None

    def __str__(self) -> str:
        modules = "".join([f"module.{name}{format_key(key)}." for name, key in self.module])
        mode = "" if self.mode == "resource" else f"{self.mode}."
        return f"{modules}{mode}{self.type}.{self.name}{format_key(self.key)}"

    @property
    def calls(self) -> tuple[str, ...]:
        return tuple([step.name for step in self.module]) if self.module else ()


def format_key(key: InstanceKey) -> str:
    return "" if key is None else f"[{quote(key) if isinstance(key, str) else key}]"


def _parse_key(text: str | None) -> InstanceKey:
    if text is None:
        return None
    return unescape(text[1:-1]) if text.startswith('"') else int(text)


@lru_cache(maxsize=1024)
def parse_address(text: str) -> Address | None:
    modules, position = [], 0
    while module := _MODULE.match(text, position):
        modules.append(ModuleStep(module[1], _parse_key(module[2])))
        position = module.end()
    resource = _RESOURCE.fullmatch(text, position)
    if not resource:
        return None
    return Address(tuple(modules), resource[1] or "resource", resource[2], resource[3], _parse_key(resource[4]))


@lru_cache(maxsize=1024)
def block_address(text: str) -> str:
    """The address with no instance keys, which all instances of one block in one module call share."""
    return _ANY_KEY.sub("", text) if "[" in text else text
