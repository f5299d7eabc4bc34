"""Split: the collection that holds a path becomes one resource for each configured entry. It is whole or refused."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.rules.drift import AREAS
from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError
from tfsift.plan.addresses import Address, parse_address
from tfsift.plan.model import live_values
from tfsift.providers.recipes import Recipe
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import RemedyContext, vendoring_caveats
from tfsift.remedies.intents import IgnorePath, Intent, Restructure
from tfsift.remedies.offers import PLAN_IS_OLDER, Mark, Offer, Remedy
from tfsift.remedies.split import conditions
from tfsift.remedies.split.children import Instance, Parent, leaves_an_entry
from tfsift.remedies.split.collection import SplitCollection, source_collections, split_collection
from tfsift.remedies.split.entries import keys_in_whole
from tfsift.remedies.split.layout import give_names, import_blocks, new_blocks
from tfsift.remedies.split.references import redirect
from tfsift.remedies.split.source_entries import is_written_out
from tfsift.remedies.switch import switch_edit
from tfsift.remedies.targets import rows_at
from tfsift.values.paths import Key, Steps, dotted, format_path, parse_path, starts_with
from tfsift.words import counted


def _recipe(remedy_context: RemedyContext, mark: Mark) -> tuple[Recipe, Steps]:
    address = parse_address(mark.address)
    if address is None or not (
        mark.address in remedy_context.plan.by_address or mark.address in remedy_context.plan.by_block
    ):
        rows_at(remedy_context, mark.address)
    if address is None or mark.path is None:
        raise RefusedError(
            "Only a collection can be split, and this row is a whole resource.", "Mark one of its attributes."
        )
    steps = parse_path(mark.path)
    for length in range(1, len(steps) + 1):
        recipe = remedy_context.context.knowledge(address.type).recipes.get(dotted(steps[:length]))
        if recipe and (
            remedy_context.context.schemas.shape(recipe.child_type(address.type)) is not None or "*" not in recipe.child
        ):
            return recipe, steps[:length]
    raise OtherRemedyError(
        f"tfsift knows no per-key resource for {dotted(steps)} of {address.type}.", BY_HAND, Remedy.IGNORE_HERE
    )


def _is_done(remedy_context: RemedyContext, mark: Mark, recipe: Recipe, steps: Steps) -> bool:
    address = parse_address(mark.address)
    call = address and remedy_context.configuration.call(address.calls)
    if not (address and call):
        return False
    parent = f"{address.type}.{address.name}"
    declaration = call.module.declarations.get(("resource", address.type, address.name))
    if declaration is None:
        return any((source := block.value("from")) and source.text == parent for block in call.module.blocks("removed"))
    children = (
        child for child in call.module.declared("resource") if child.block.labels[0] == recipe.child_type(address.type)
    )
    if recipe.parent == "ignore" and not declaration.already_ignores(steps):
        return False
    if not all(declaration.value(switch) for switch in recipe.parent_sets):
        return False
    return not declaration.sets(steps) and any(child.mentions(parent) for child in children)


def _with_removals(recipe: Recipe, rows: list[Change], parents: list[Parent]) -> list[str]:
    """The parents from which the author may just have removed an entry."""
    edited = {row.address for row in rows if row.verdict is Verdict.REAL or row.first_cause is Cause.REMOVED_ENTRY}
    return [
        str(parent.address) for parent in parents if str(parent.address) in edited and leaves_an_entry(recipe, parent)
    ]


def _check_no_exchange(recipe: Recipe, rows: list[Change], removing: list[str], instances: Iterable[Instance]) -> None:
    """Refuses if an entry is both removed and added.

    A removal alone may be someone else's entry that the state has absorbed.
    """
    if recipe.shape in ("map", "whole"):
        return
    adding = {str(instance.parent.address) for instance in instances if not instance.is_live}
    for row in rows:
        if row.verdict is Verdict.REAL and row.address in removing and row.address in adding:
            raise RefusedError(
                f"The plan exchanges an entry of {row.address} for another, and a split would leave the old one live.",
                "Revert that edit, split, and then make it on the new resource.",
            )


def _check_no_removal(collection: SplitCollection, rows: list[Change], removing: list[str]) -> None:
    """Refuses if the history shows an edit that takes an entry away. No new resource would ever remove it."""
    for row in rows:
        if row.verdict is not Verdict.REAL or row.is_assumed or row.address not in removing:
            continue
        keeps_its_key = row.difference and row.difference.key is not None and row.difference.config is not None
        if starts_with(row.steps, collection.steps) and not keeps_its_key:
            raise RefusedError(
                f"The plan removes an entry from {row.address} after an edit, and a split would leave it live.",
                "Remove that entry by hand and plan again. Or apply first, which also erases other people's entries.",
            )


def _warnings(
    remedy_context: RemedyContext, declared: Declared, recipe: Recipe, rows: list[Change], removing: list[str]
) -> Iterator[str]:
    guard = remedy_context.context.knowledge(declared.type).guard_inside(recipe.path)
    for area in dict.fromkeys(filter(None, [guard, *(row.guard for row in rows)])):
        yield f"It concerns {AREAS[area]}: entries that others add will no longer show in any plan."
    for address in removing:
        yield f"If you removed an entry from {address} on purpose, apply that first, or it will stay."


def _arrivals(recipe: Recipe, parents: list[Parent], instances: dict[Address, Instance]) -> Iterator[tuple[str, str]]:
    for address, instance in instances.items():
        yield str(address), "import" if instance.import_id else "create"
        if instance.has_pending_edit:
            yield str(address), "update"
    if recipe.parent == "forget":
        yield from ((str(parent.address), "forget") for parent in parents if parent.values)
    elif recipe.parent_sets:
        yield from ((str(parent.address), "update") for parent in parents if parent.values)


def _repeats_instances(collection: SplitCollection) -> bool:
    """Whether the block stays and lists its instances itself, so that an edit there would not reach the new ones."""
    parent = collection.renderer.parent
    instances = parent.value("count") or parent.value("for_each")
    return collection.recipe.parent != "forget" and instances is not None and is_written_out(instances)


def _caveats(collections: list[SplitCollection], actions: Counter[str]) -> Iterator[str]:
    yield from dict.fromkeys(collection.recipe.caveat for collection in collections if collection.recipe.caveat)
    if any(collection.recipe.untried for collection in collections):
        yield "This split follows the provider's docs and source, and has not been run. Read the new plan with care."
    if actions["import"]:
        yield "The import IDs are this workspace's. Another workspace with this source would adopt these same objects."
    if any(child.has_loop for collection in collections for child in collection.children):
        yield "A for_each needs its keys at plan time, so values that only apply gives would fail in a new workspace."
    if any(map(_repeats_instances, collections)):
        yield "The new resources have a copy of the block's count or for_each. Move it into a local, or edit both."
    if pending := [counted(actions[action], action) for action in ("create", "update") if actions[action]]:
        yield f"The new plan will hold {' and '.join(pending)} for them."


def _carried(rows: list[Change], removing: list[str], instances: Iterable[Instance]) -> Iterator[Change]:
    """The rows whose pending edits the new resources take over."""
    busy = {
        str(instance.parent.address) for instance in instances if instance.has_pending_edit or not instance.import_id
    }
    rows = [row for row in rows if row.address not in removing or (row.difference and row.difference.key is not None)]
    return (row for row in rows if row.address in busy and (not row.difference or row.difference.config is not None))


def _moved_keys(collection: SplitCollection) -> Iterator[Steps]:
    """The paths of a map's entries that the new resources take over."""
    entries = [instance.entry.planned for child in collection.children for instance in child.instances]
    if collection.recipe.block:
        yield from ((*collection.steps, Key(key)) for key in keys_in_whole(entries))
    elif collection.recipe.shape == "map":
        yield from ((*collection.steps, Key(entry["key"])) for entry in entries)


def _collections(
    remedy_context: RemedyContext, declared: Declared, recipe: Recipe, steps: Steps
) -> list[SplitCollection]:
    sources = source_collections(remedy_context, declared, recipe, steps)
    if not any(source.source_entries for source in sources):
        raise OtherRemedyError(
            f"The block sets no entries in {format_path(steps)} to split.", BY_HAND, Remedy.SWITCH, Remedy.IGNORE_HERE
        )
    collections = [split_collection(remedy_context, declared, source) for source in sources]
    if recipe.parent == "forget":
        for collection in collections:
            conditions.check_nothing_is_lost(collection.renderer, [source.recipe.path for source in sources])
    is_shared = remedy_context.is_shared(declared, declared.declaration.block.file.path)
    give_names(remedy_context.context, declared, collections, is_shared)
    return collections


def split(remedy_context: RemedyContext, mark: Mark) -> Offer:
    recipe, steps = _recipe(remedy_context, mark)
    if _is_done(remedy_context, mark, recipe, steps):
        return Offer(mark, "already split", (), caveats=(PLAN_IS_OLDER,))
    declared, secrets = remedy_context.declared(mark.address), remedy_context.context.secrets
    parent, is_forgotten = declared.declaration.block, recipe.parent == "forget"
    vendored = remedy_context.vendoring(declared, parent.file.path, mark.vendor)
    versions = conditions.version_caveats(remedy_context, recipe, remedy_context.instances(declared)[0])
    collections = _collections(remedy_context, declared, recipe, steps)
    with_entries = [collection for collection in collections if collection.children]

    addresses = [str(instance.address) for instance in collections[0].parents]
    everything = [row for address in addresses for row in remedy_context.by_address.get(address, [])]
    rows = everything if is_forgotten else remedy_context.rows(declared, steps)
    instances: dict[Address, Instance] = {}
    removing: list[str] = []
    for collection in collections:
        own, own_removing = collection.instances(), _with_removals(collection.recipe, rows, collection.parents)
        _check_no_exchange(collection.recipe, rows, own_removing, own.values())
        _check_no_removal(collection, rows, own_removing)
        instances |= own
        removing += [address for address in own_removing if address not in removing]

    ids = {address: instance.import_id for address, instance in instances.items() if instance.import_id}
    rewriting, stand_ins, notes = redirect(remedy_context.context, declared, with_entries)
    blocks = "\n".join([*new_blocks(with_entries), *stand_ins])
    paths = " and ".join(collection.recipe.path for collection in with_entries)
    imports = import_blocks(f"the {paths} of {'.'.join(parent.labels)}", ids)
    if secrets.scrub_source(blocks + imports) != blocks + imports:
        raise OtherRemedyError(
            "The new blocks or their import IDs would hold a sensitive value.", BY_HAND, Remedy.IGNORE_HERE
        )
    names = tuple(name for collection in with_entries for name in collection.names)
    moved = frozenset(path for collection in with_entries for path in _moved_keys(collection))
    reason = secrets.scrub(mark.reason or f"{recipe.child_type(declared.type)} manages these.")
    intents: list[Intent] = [
        *vendored,
        Restructure(declared, () if is_forgotten else steps, blocks, imports, names, moved),
        rewriting,
        *(switch_edit(declared, name, value) for name, value in recipe.parent_sets.items()),
    ]
    if recipe.parent == "ignore":
        intents.append(IgnorePath(declared, steps, reason))

    arrivals = tuple(_arrivals(recipe, collections[0].parents, instances))
    kinds = Counter(address.type for address in instances) or {recipe.child_type(declared.type): 0}
    return Offer(
        mark,
        ", ".join([*(f"{count} {kind}" for kind, count in kinds.items()), counted(len(ids), "import")]),
        remedy_context.with_followers(rows),
        tuple(_warnings(remedy_context, declared, recipe, rows, removing)),
        (
            *_caveats(with_entries, Counter(action for _, action in arrivals)),
            *versions,
            *notes,
            *vendoring_caveats(vendored),
        ),
        intents=tuple(intents),
        reason=reason,
        arrivals=arrivals,
        carried=tuple(_carried(rows, removing, instances.values())),
        edits_shared_file=remedy_context.is_shared(declared, parent.file.path),
    )


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    if row.resource is None or row.verdict is Verdict.REAL:
        return []
    recipes = remedy_context.context.knowledge(row.resource.type).recipes
    paths = (dotted(row.steps[:length]) for length in range(1, len(row.steps) + 1))
    recipe = next((recipes[path] for path in paths if path in recipes), None)
    applies = recipe and recipe.applies_to(live_values(row.resource) or {})
    return [Mark(Remedy.SPLIT, row.address, row.path)] if applies else []
