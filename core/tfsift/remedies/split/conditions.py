"""What must hold before a split is safe. Each check refuses with the reason."""

import re
from collections.abc import Iterable

from tfsift.classify.rules.known_issue import locked_version
from tfsift.configuration.declarations import Declaration, members
from tfsift.errors import RefusedError
from tfsift.plan.differences import mask_of
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of, live_values
from tfsift.providers.recipes import Recipe
from tfsift.providers.versions import is_older
from tfsift.remedies import terragrunt
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.offers import Remedy
from tfsift.remedies.split.rendering import META, SplitRenderer
from tfsift.values.equality import marked, marked_at
from tfsift.values.paths import Steps, format_path

_IMPORT_SINCE = (1, 5)
_REMOVED_SINCE = {"Terraform": (1, 7), "OpenTofu": (1, 10)}


def check_plan(remedy_context: RemedyContext, recipe: Recipe) -> None:
    document = remedy_context.plan.document
    if remedy_context.plan.is_partial:
        raise RefusedError(
            "The plan is partial, so it may lack instances that need an import.",
            "Plan again without -target or -exclude.",
        )
    if recipe.import_id:
        terragrunt.check_own_root(remedy_context.configuration, "`import` blocks")
    binary = "OpenTofu" if remedy_context.configuration.opentofu else "Terraform"
    needed = (0, 0)
    if recipe.parent == "forget":
        needed = _REMOVED_SINCE[binary]
    elif recipe.import_id:
        needed = _IMPORT_SINCE
    version = re.match(r"(\d+)\.(\d+)", document.terraform_version or "")
    if version and (int(version[1]), int(version[2])) < needed:
        blocks = "`removed` blocks that keep the object" if recipe.parent == "forget" else "`import` blocks"
        raise OtherRemedyError(
            f"This needs {blocks}, which came in {binary} {needed[0]}.{needed[1]}; the plan is from {version[0]}.",
            f"Upgrade {binary}.",
            Remedy.IGNORE_HERE,
        )


def version_caveats(remedy_context: RemedyContext, recipe: Recipe, resource: ResourceChange) -> list[str]:
    """Refuses if the recipe does not hold for the provider's release."""
    bounds = [f"{recipe.since} or later"] if recipe.since else []
    if recipe.before:
        bounds.append(f"older than {recipe.before}")
    needed, locked = f"provider {' and '.join(bounds)}", locked_version(remedy_context.context, resource)
    if not locked:
        return [f"It needs {needed}, and no lock file gives yours."] if bounds else []
    if recipe.since and is_older(locked, recipe.since):
        next_step = "Upgrade the provider and plan again."
    elif recipe.before and not is_older(locked, recipe.before):
        next_step = BY_HAND
    else:
        return []
    raise OtherRemedyError(f"This split needs {needed}; you have {locked}.", next_step, Remedy.IGNORE_HERE)


def check_block(declaration: Declaration, recipe: Recipe, steps: Steps) -> None:
    if declaration.block.file.is_json:
        raise OtherRemedyError(
            "The block is in a JSON file, which a generator probably writes.",
            "Make the change in the generator.",
            Remedy.IGNORE_HERE,
        )
    touched = (str(steps[0]), *META[:3], *recipe.carry)
    if any(
        recipe.parent == "forget" or any(members(layer, name) for name in touched) for layer in declaration.layers[1:]
    ):
        raise RefusedError("An override file changes this block.", "Merge the override into the block first.")
    if any(lifecycle.value("enabled") for layer in declaration.layers for lifecycle in layer.blocks("lifecycle")):
        raise RefusedError(
            "The block can be switched off by `enabled`, and the new resources could not.", "Split it by hand."
        )
    if declaration.already_ignores(steps):
        raise RefusedError(
            f"The block ignores {format_path(steps)}, so the plan does not show which entries are configured.",
            "Remove that ignore and plan again, then split.",
        )


def check_nothing_is_lost(renderer: SplitRenderer, split_paths: Iterable[str]) -> None:
    """Refuses if the block that is removed has a setting that the new resources cannot take over."""
    recipe, parent = renderer.recipe, renderer.parent
    arguments, blocks = renderer.carried
    kept = {*META, *split_paths, *recipe.drop, *arguments}
    lost = [name for name in parent.attributes if name not in kept]
    names = (
        block.labels[0] if block.type == "dynamic" else block.type for block in parent.blocks() if block not in blocks
    )
    lost += [name for name in names if name not in kept]
    lost += [block.type for block in blocks if block.type in ("provisioner", "connection")]
    for lifecycle in parent.blocks("lifecycle"):
        lost += [
            *(lifecycle.attributes.keys() - {"prevent_destroy", "ignore_changes"}),
            *(b.type for b in lifecycle.blocks()),
        ]
    if lost:
        raise RefusedError(
            f"The block has {lost[0]}, which the new resources cannot take over.", "Remove it first, or split by hand."
        )


def check_instance(instance: ResourceChange, recipe: Recipe, steps: Steps) -> None:
    action, values = action_of(instance.change), instance.change
    is_arriving = instance.previous_address or values.importing is not None
    if action in ("replace", "unknown") or (
        recipe.parent == "forget" and (action in ("delete", "forget") or is_arriving)
    ):
        raise RefusedError(
            f"{instance.address} is being replaced, moved or removed in this plan.",
            "Apply or revert that first, then split.",
        )
    if (live := live_values(instance)) and not recipe.applies_to(live):
        switches = " and ".join([*recipe.needs, *recipe.parent_sets])
        raise RefusedError(
            f"With its {switches}, {instance.address} leaves other people's entries alone already.",
            "It needs no split.",
        )
    if any(marked(marked_at(mask_of(mask), steps)) for mask in (values.before_sensitive, values.after_sensitive)):
        raise OtherRemedyError(
            "The collection is sensitive, and a split would put its entries into keys and import IDs.",
            BY_HAND,
            Remedy.IGNORE_HERE,
        )
