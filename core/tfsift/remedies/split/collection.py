"""One collection of the block that is split, from its entries in the source to its new resources."""

from typing import NamedTuple

from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError
from tfsift.hcl.source import Attribute, Block
from tfsift.plan.addresses import Address
from tfsift.providers.recipes import Recipe
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.split import conditions
from tfsift.remedies.split.children import Child, Instance, Parent, children_of
from tfsift.remedies.split.parents import has_null_values, parents_of
from tfsift.remedies.split.rendering import SplitRenderer
from tfsift.remedies.split.rewriting import members_at
from tfsift.remedies.split.source_entries import SourceEntry, read_source_entries
from tfsift.values.paths import Steps, parse_path


class SourceCollection(NamedTuple):
    recipe: Recipe
    steps: Steps
    members: list[Attribute | Block]
    source_entries: list[SourceEntry]


class SplitCollection(NamedTuple):
    recipe: Recipe
    steps: Steps
    members: list[Attribute | Block]
    source_entries: list[SourceEntry]
    parents: list[Parent]
    renderer: SplitRenderer
    children: list[Child]

    @property
    def names(self) -> list[str]:
        return [f"{self.renderer.child_type}.{child.name}" for child in self.children]

    def instances(self) -> dict[Address, Instance]:
        """By their addresses, once the children have names."""
        pairs = [(self.renderer.address(child, each), each) for child in self.children for each in child.instances]
        ids = [instance.import_id for _, instance in pairs if instance.import_id]
        if len(dict(pairs)) < len(pairs) or len(set(ids)) < len(ids):
            raise RefusedError(
                "Two entries would become the same resource or import.", "Remove the repeated entry first."
            )
        return dict(pairs)


def source_collections(
    remedy_context: RemedyContext, declared: Declared, recipe: Recipe, steps: Steps
) -> list[SourceCollection]:
    """The marked collection. A block that goes away hands over all that it has, such as its users and its teams."""
    wanted = [(recipe, steps)]
    if recipe.parent == "forget":
        wanted = []
        for other in remedy_context.context.knowledge(declared.type).recipes.values():
            path = steps if other is recipe else parse_path(other.path.replace(".", "[0]."))
            is_used = members_at(declared.declaration.block, path) or remedy_context.rows(declared, path)
            if other is recipe or (other.parent == "forget" and is_used):
                wanted.append((other, path))
    return [_read(remedy_context, declared, *pair) for pair in wanted]


def _read(remedy_context: RemedyContext, declared: Declared, recipe: Recipe, steps: Steps) -> SourceCollection:
    conditions.check_plan(remedy_context, recipe)
    conditions.check_block(declared.declaration, recipe, steps)
    block = declared.declaration.block
    members = members_at(block, steps)
    has_nulls = bool(recipe.shape == "map" or recipe.block) and has_null_values(remedy_context, declared, steps)
    if has_nulls and recipe.block:
        raise RefusedError(
            f"{recipe.path} has a null value, which {recipe.child} would write as an empty one.", "Filter it out first."
        )
    return SourceCollection(recipe, steps, members, read_source_entries(recipe, block.file, members, has_nulls))


def split_collection(remedy_context: RemedyContext, declared: Declared, source: SourceCollection) -> SplitCollection:
    recipe, steps, members, source_entries = source
    parents = list(parents_of(remedy_context, declared, recipe, steps, source_entries))
    may_be_null = any(not parent.configured for parent in parents)
    renderer = SplitRenderer(recipe, declared.declaration.block, may_be_null)
    children = children_of(recipe, remedy_context.context.evaluator, source_entries, parents)
    return SplitCollection(recipe, steps, members, source_entries, parents, renderer, children)
