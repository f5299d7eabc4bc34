"""A row's block, module and key, ready to show."""

from pathlib import Path
from typing import NamedTuple

from tfsift.classify.change import Change
from tfsift.plan.addresses import format_key, parse_address
from tfsift.review.review import Review


class BlockSource(NamedTuple):
    path: Path
    place: str
    """The file and line, from the top of the repository, as a row's `set_at` is."""
    line: int
    text: str


def module_of(change: Change) -> str:
    """The address of the row's module instance; empty in the root module."""
    parsed = parse_address(change.address) if change.address.startswith("module.") else None
    return ".".join(f"module.{name}{format_key(key)}" for name, key in parsed.module) if parsed else ""


def map_key_of(change: Change) -> str | None:
    """The key that a prefix would have to start, for a row that is an entry of a map."""
    return change.keys[0] if change.keys else change.difference.key if change.difference else None


def source_of(review: Review, change: Change) -> BlockSource | None:
    context = review.context
    declared = context.declared(change.address)
    if declared is None:
        return None
    block = declared.declaration.block
    text = context.secrets.scrub_source(block.text.replace("\r\n", "\n"))
    path, line = context.configuration.written_at(block.file, block.start)
    top, is_fetched = context.configuration.repository, path.is_relative_to(context.configuration.fetched)
    is_own = path.is_relative_to(top) and not is_fetched
    place = f"{path.relative_to(top).as_posix()}:{line}" if is_own else context.configuration.place(block)
    return BlockSource(path, place, line, text)
