"""What becomes of the references to a resource that is split."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfsift.classify.context import Context
from tfsift.configuration.tree import Configuration, Declared
from tfsift.errors import RefusedError
from tfsift.hcl.expressions import references_in
from tfsift.hcl.layout import tidy
from tfsift.hcl.source import Attribute, Block
from tfsift.hcl.text import parenthesized
from tfsift.plan.addresses import block_address
from tfsift.providers.recipes import Recipe
from tfsift.remedies.intents import Redirect
from tfsift.remedies.split.children import Child
from tfsift.remedies.split.collection import SplitCollection
from tfsift.remedies.split.loops import for_every_instance, instance_index, parent_loop
from tfsift.remedies.split.rendering import META
from tfsift.remedies.split.rewriting import match_attribute

_Replacements = dict[tuple[str, ...], str]


class Redirection(NamedTuple):
    intent: Redirect
    blocks: list[str]
    """A `locals` block for the values that are not written in place, if there are any."""
    caveats: list[str]


def _values(recipe: Recipe, parent: Block, members: list[Attribute | Block], children: list[Child]) -> _Replacements:
    """Code for each attribute of the parent that the split takes away, as it would be written inside the parent."""
    values: _Replacements = {}
    if recipe.parent == "forget":
        arguments = {
            name: parenthesized(argument.value.text) for name, argument in parent.attributes.items() if name not in META
        }
        child = _any_child(recipe, parent, children)
        alike = {name: f"{child}.{theirs}" if child else arguments.get(theirs) for name, theirs in recipe.alike.items()}
        # A child's attribute is right even where the argument is null, but a loop may have no child to ask.
        merged = alike | arguments if children[0].has_loop else arguments | alike
        values = {(name,): code for name, code in merged.items() if code}
    if isinstance(members[0], Attribute) and recipe.shape != "blocks":
        code = members[0].value.text
        values[tuple(recipe.path.split("."))] = (
            f"{'toset' if recipe.shape in ('members', 'whole-set') else 'tomap'}({code})"
        )
    return values


def _any_child(recipe: Recipe, parent: Block, children: list[Child]) -> str | None:
    first = f"{recipe.child_type(parent.labels[0])}.{children[0].name}"
    index = instance_index(parent)
    if not children[0].has_loop:
        return first + index
    return None if index else f"values({first})[0]"


def _fits_in_place(context: Context, declared: Declared, code: str) -> bool:
    """Whether code can replace a reference inline: it is one line, and uses no resource that may be split."""
    resources = declared.call.module.declarations
    mentioned = (
        reference.names for reference in references_in(code.encode()) if ("resource", *reference.names[:2]) in resources
    )
    return "\n" not in code and not any(context.knowledge(names[0]).recipes for names in mentioned)


def _as_locals(context: Context, declared: Declared, values: _Replacements) -> tuple[_Replacements, list[str]]:
    """Gives a name to each value that does not fit where the reference stands."""
    parent = declared.declaration.block
    loop, codes, lines = parent_loop(parent), {}, ""
    for names, code in values.items():
        codes[names] = for_every_instance(loop, code) if loop else code
        if not _fits_in_place(context, declared, codes[names]):
            name = "_".join((parent.labels[0].partition("_")[2], parent.labels[1], names[-1]))
            while declared.call.module.local(name):
                name += "_configured"
            lines += f"{name} = {codes[names]}\n"
            codes[names] = f"local.{name}"
    return codes, [tidy(f"locals {{\n{lines}}}\n".encode()).decode()] if lines else []


def redirect(context: Context, declared: Declared, collections: list[SplitCollection]) -> Redirection:
    """Refuses if a reference would be left dangling. Each collection has children."""
    configuration, parent, recipe = context.configuration, declared.declaration.block, collections[0].recipe
    is_forgotten = recipe.parent == "forget"
    available: _Replacements = {}
    for collection in collections:
        available |= _values(collection.recipe, parent, collection.members, collection.children)
    used: _Replacements = {}
    caveats, is_waited_for = [], False
    for usage in declared.call.module.references.to(*parent.labels):
        block, reference = usage
        place, is_native = configuration.place(block, reference.start), not block.file.is_json
        if is_native and usage.is_dependency:
            is_waited_for = True
        elif is_native and (names := next((n for n in available if match_attribute(usage, n)), None)):
            used[names] = available[names]
            caveats.append(f"{place} gets the configured value in place of {'.'.join(reference.names)}.")
        elif is_forgotten:
            raise RefusedError(
                f"{place} refers to {'.'.join(reference.names)}, which the new resources do not provide.",
                "Change that reference first.",
            )
        elif reference.names[2:] == tuple(recipe.path.split(".")):
            caveats.append(
                f"{place} reads {recipe.path}, which will hold all that is live, and nothing on a new object."
            )
    if is_forgotten and (place := next(_imports_into(configuration, declared), "")):
        raise RefusedError(f"{place} imports into the resource that would go away.", "Delete that import block first.")
    replacements, blocks = _as_locals(context, declared, used)
    if is_waited_for:
        new = [name for collection in collections for name in collection.names]
        replacements[()] = ", ".join(new if is_forgotten else [".".join(parent.labels), *new])
    return Redirection(Redirect(declared, tuple(replacements.items())), blocks, caveats)


def _imports_into(configuration: Configuration, declared: Declared) -> Iterator[str]:
    addresses = {shared.address for shared in configuration.sharing(declared)}
    for block in configuration.root.module.blocks("import"):
        target = block.value("to")
        if target and re.sub(r"\[[^]]*\]", "", block_address(target.text)) in addresses:
            yield configuration.place(block)
