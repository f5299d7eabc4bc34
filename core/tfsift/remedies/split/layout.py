"""Names a split's new resources, and lays them out with the author's comments and their imports."""

import re
from typing import Any

from tfsift.classify.context import Context
from tfsift.configuration.tree import Declared
from tfsift.hcl.edits import comment_spans, with_comments
from tfsift.hcl.mask import Span
from tfsift.hcl.source import Block
from tfsift.hcl.text import comment, identifier, quote
from tfsift.plan.addresses import Address
from tfsift.providers.recipes import Recipe
from tfsift.remedies.split.children import Child, look_up
from tfsift.remedies.split.collection import SplitCollection
from tfsift.remedies.split.placeholders import filled
from tfsift.remedies.split.rendering import SplitRenderer

_LONGEST_LABEL = 40


def _label(recipe: Recipe, child: Child) -> str:
    if child.source_entry.loop or not child.instances or recipe.is_whole:
        return ""
    parent, entry, sources, *_ = child.instances[0]
    text = (
        filled(recipe.label or recipe.key, lambda name: look_up(recipe, parent, entry.planned, sources, name, False))
        or ""
    )
    text = {"0.0.0.0/0": "default", "::/0": "default_ipv6"}.get(text, text)
    return identifier(text.rpartition("/")[2] if text.startswith("arn:") else text)[:_LONGEST_LABEL].strip("_")


def _stem(context: Context, declared: Declared, renderer: SplitRenderer) -> str:
    """The parent's name, plus its type if another resource of that name would split into the same type."""
    own_type, name = renderer.parent.labels
    others = (resource.block.labels for resource in declared.call.module.declared("resource"))
    has_name_clash = any(
        recipe.child_type(other) == renderer.child_type and recipe.part == renderer.recipe.part
        for other, other_name in others
        if other_name == name
        and other != own_type
        and (recipe := context.knowledge(other).recipes.get(renderer.recipe.path))
    )
    return f"{name}_{own_type.partition('_')[2]}" if has_name_clash else name


def _spelled_out(label: str, declared: Declared) -> str:
    """The words of `label` that are written in the block, so that all roots that share it agree on the name."""
    words = set(re.split(r"[^a-z0-9]+", declared.declaration.block.text.lower()))
    return "_".join(word for word in label.split("_") if word.lower() in words)


def give_names(context: Context, declared: Declared, collections: list[SplitCollection], is_shared: bool) -> None:
    taken = {key[1:] for key in declared.call.module.declarations if key[0] == "resource"}
    for collection in collections:
        renderer = collection.renderer
        first = _stem(context, declared, renderer)
        for child in collection.children:
            label = _label(renderer.recipe, child)
            words = (
                first,
                renderer.recipe.part,
                _spelled_out(label, declared) if is_shared else label,
                child.variant and child.variant.label,
            )
            stem = child.name = "_".join(word for word in words if isinstance(word, str) and word)
            number = 1
            while (renderer.child_type, child.name) in taken:
                number += 1
                child.name = f"{stem}_{number}"
            taken.add((renderer.child_type, child.name))


def new_blocks(collections: list[SplitCollection]) -> list[str]:
    """Each comment stays with its entry. Those that belong to none go above the first new resource."""
    first = collections[0].renderer
    parent, is_forgotten = first.parent, first.recipe.parent == "forget"
    source_entries = [source_entry for collection in collections for source_entry in collection.source_entries]
    copied = [
        Span(value.start, value.end)
        for source_entry in source_entries
        for value in (*source_entry.expressions.values(), source_entry.collection)
        if value
    ]
    carried: list[Any] = [
        *first.carried[1],
        *(parent.attributes[n].value for n in (*first.carried[0], "depends_on") if n in parent.attributes),
    ]
    regions = (
        [Span(parent.start, parent.end)]
        if is_forgotten
        else [with_comments(parent.file, member.start, member.end) for member in collections[0].members]
    )
    claimed = [
        *(source_entry.lines for source_entry in source_entries),
        *(Span(member.start, member.end) for member in carried),
    ]
    waiting = [text for region in regions for text in _comments_in(parent, region, claimed)]
    blocks, seen = [], set()
    for collection in collections:
        for child in collection.children:
            if child.source_entry not in seen:
                waiting += _comments_in(parent, child.source_entry.lines, copied)
            seen.add(child.source_entry)
            blocks.append(collection.renderer.resource(child, waiting))
            waiting = []
    if is_forgotten:
        blocks.append(first.removed())
    return blocks


def _comments_in(block: Block, lines: Span, skipped: list[Span]) -> list[str]:
    data = block.file.data
    found = (Span(lines.start + a, lines.start + z) for a, z in comment_spans(data[lines.start : lines.end]))
    return [
        data[start:end].decode(errors="replace")
        for start, end in found
        if not any(span.start <= start < span.end for span in skipped)
    ]


def import_blocks(collection: str, ids: dict[Address, str]) -> str:
    if not ids:
        return ""
    blocks = [f"import {{\n  to = {address}\n  id = {quote(import_id)}\n}}\n" for address, import_id in ids.items()]
    return comment(f"Adopts {collection}. Delete these once they are applied.") + "\n" + "\n".join(blocks)
