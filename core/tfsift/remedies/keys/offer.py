"""The offer that turns `count` into `for_each`. `--split` on any other row splits a collection."""

from collections.abc import Iterator
from dataclasses import replace

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError
from tfsift.plan.addresses import format_key, parse_address
from tfsift.remedies import terragrunt
from tfsift.remedies.context import RemedyContext, vendoring_caveats
from tfsift.remedies.counted_lists import counted_over, list_of, name_of
from tfsift.remedies.intents import Intent, Rekey
from tfsift.remedies.keys.matching import IndexShift, indexes, instances_of, items_of, keys_of, with_key
from tfsift.remedies.keys.rewriting import rekeyed
from tfsift.remedies.move.endpoints import ExistingBlocks, Move, endpoint_of, text_of
from tfsift.remedies.offers import PLAN_IS_OLDER, Mark, Offer, Remedy
from tfsift.remedies.split import offer as collections
from tfsift.words import counted, listed


def _counted_block(remedy_context: RemedyContext, address: str) -> Declared | None:
    """The innermost resource or module call at which an address has an index."""
    parsed = parse_address(address)
    if parsed and isinstance(parsed.key, int):
        return remedy_context.context.declared(address)
    if parsed is None:
        return None
    depths = [depth for depth, step in enumerate(parsed.module, 1) if isinstance(step.key, int)]
    call = remedy_context.configuration.call(parsed.calls[: depths[-1]]) if depths else None
    return Declared(call.parent, call.declaration) if call and call.parent and call.declaration else None


def _has_shifted_row(remedy_context: RemedyContext, declared: Declared) -> bool:
    return any(row.first_cause is Cause.SHIFTED_INDEX for row in remedy_context.rows(declared))


def _neighbours(remedy_context: RemedyContext, declared: Declared) -> tuple[list[Declared], list[Declared]]:
    """The other blocks over the same list: those that only follow this one, and those that shift by themselves."""
    module = declared.call.module

    def over(block: Declared) -> tuple[str, str] | None:
        found = counted_over(module, block.declaration) if block.declaration.mentions("count") else None
        return found and (found[0].text, found[1])

    def old_indexes(block: Declared) -> dict[tuple[str, ...], list[int]]:
        by_module = instances_of(remedy_context, block)
        return {whole[:-1]: indexes(instances, "create") for whole, instances in by_module.items()}

    blocks = (
        Declared(declared.call, declaration) for kind in ("resource", "module") for declaration in module.declared(kind)
    )
    others = [block for block in blocks if block != declared and over(block) == over(declared)]
    shifting = [block for block in others if _has_shifted_row(remedy_context, block)]
    waiting = [block for block in others if block not in shifting and old_indexes(block) == old_indexes(declared)]
    group = [declared]
    for leader in group:
        group += [
            block for block in waiting if block not in group and block.declaration.mentions(name_of(leader.declaration))
        ]
    return group[1:], shifting


def _check(remedy_context: RemedyContext, declared: Declared) -> None:
    if remedy_context.plan.is_partial:
        raise RefusedError(
            "The plan is partial, so it may lack instances that need a move.", "Plan again without -target or -exclude."
        )
    if sum(layer.value("count") is not None for layer in declared.declaration.layers) > 1:
        raise RefusedError("An override file changes this count.", "Merge the override into the block first.")
    terragrunt.check_own_root(remedy_context.configuration, "`moved` blocks by index")


def _shifts(
    remedy_context: RemedyContext, declared: Declared
) -> tuple[Rekey, dict[tuple[str, ...], tuple[list[str], IndexShift]]]:
    listed_as = list_of(declared.call.module, declared.declaration)
    instances = instances_of(remedy_context, declared)
    lists = {whole: items_of(remedy_context, listed_as, whole, by_index) for whole, by_index in instances.items()}
    keyed = with_key(listed_as, list(lists.values()))
    keys = {whole: keys_of(keyed, items) or [] for whole, items in lists.items()}
    if any(remedy_context.context.secrets.scrub(key) != key for names in keys.values() for key in names):
        raise RefusedError("The items are sensitive, and keys cannot be.", "Give each item a name that is not secret.")
    shifts = {whole[:-1]: (names, IndexShift(remedy_context, instances[whole], names)) for whole, names in keys.items()}
    return Rekey(declared, keyed), shifts


def _keys(remedy_context: RemedyContext, mark: Mark, declared: Declared, must_shift: bool = True) -> Offer:
    _check(remedy_context, declared)
    vendored = remedy_context.vendoring(declared, declared.declaration.block.file.path, mark.vendor)
    rekey, shifts = _shifts(remedy_context, declared)
    if must_shift and all(new == old for _, shift in shifts.values() for new, old in shift.origins.items()):
        raise RefusedError(f"No item of {rekey.listed.items} is found at another index.", "Write the for_each by hand.")
    for _, shift in shifts.values():
        shift.check_nothing_goes_by_position()
    followers, shifting = _neighbours(remedy_context, declared)
    rekeys = [rekey._replace(declared=block) for block in (declared, *followers)]
    list(rekeyed(remedy_context.configuration, rekeys))  # it refuses what cannot be rewritten
    intents: list[Intent] = [*vendored, *rekeys]
    moves = []
    existing, rows, arrivals, reveals = ExistingBlocks(remedy_context.configuration), list[Change](), [], []
    for whole, instances in (pair for keyed in rekeys for pair in instances_of(remedy_context, keyed.declared).items()):
        keys, shift = shifts[whole[:-1]]
        ends = {old: (*whole, format_key(keys[new])) for new, old in shift.origins.items()}
        for old, end in ends.items():
            move = Move((*whole, f"[{old}]"), end)
            existing.check(move)
            moves.append((text_of(move.old), text_of(end)))
            intents.append(move.block(remedy_context.configuration.root, [(text_of(move.old), text_of(end))]))
        for index, resources in instances.items():
            for rest, resource in resources.items():
                is_old, is_new = resource.change.actions != ("create",), resource.change.actions != ("delete",)
                leaves = is_old and index not in ends
                if is_new or not leaves:
                    rows += remedy_context.by_address.get(resource.address, [])
                if leaves:
                    arrivals.append((resource.address, "delete"))
                reveals.append(resource.address)
                if index in ends:
                    reveals.append(text_of((*ends[index], *rest)))
                if is_new and index not in shift.origins:
                    arrivals.append((text_of((*whole, format_key(keys[index]), *rest)), "create"))
    return Offer(
        mark,
        f"for_each over {rekey.listed.items}, {counted(len(moves), 'moved block')}",
        tuple(rows),
        caveats=(*_caveats(arrivals, followers, shifting), *vendoring_caveats(vendored)),
        intents=tuple(intents),
        arrivals=tuple(arrivals),
        carried=tuple(rows),
        reveals=tuple(reveals),
        moves=tuple(moves),
        edits_shared_file=remedy_context.is_shared(declared, declared.declaration.block.file.path),
    )


def keys_for_other_root(remedy_context: RemedyContext, mark: Mark, declared: Declared) -> Offer:
    """The same offer for another root that shares the block, whose objects need moves even if none shifted."""
    return _keys(remedy_context, mark, declared, must_shift=False)


def _caveats(arrivals: list[tuple[str, str]], followers: list[Declared], shifting: list[Declared]) -> Iterator[str]:
    if destroyed := [address for address, action in arrivals if action == "delete"]:
        yield f"What left the list is destroyed: {listed(destroyed)}."
    if followers:
        yield f"These follow it by index, and get the same keys: {listed([name_of(d) for _, d in followers])}."
    if shifting:
        yield f"These run over the same list, and need keys too: {listed([name_of(d) for _, d in shifting])}."


def _has_keys(declared: Declared) -> bool:
    return declared.declaration.value("count") is None and declared.declaration.value("for_each") is not None


def _is_shifted(remedy_context: RemedyContext, row: Change) -> bool:
    if row.first_cause is Cause.SHIFTED_INDEX:
        return True
    is_replaced = row.action == "replace" and row.address.endswith("]")  # where an item joins as another leaves
    if not (row.difference and (is_replaced or (row.address.startswith("module.") and "]." in row.address))):
        return False
    declared = remedy_context.context.from_source(lambda: _counted_block(remedy_context, row.address))

    def has_shifted() -> bool:
        try:
            shifts = _shifts(remedy_context, declared)[1].values() if declared else ()
        except RefusedError:
            return False
        return any(new != old for _, shift in shifts for new, old in shift.origins.items())

    is_module = declared is not None and declared.declaration.block.type == "module"
    return (is_module or is_replaced) and bool(
        remedy_context.once(("shifted", declared), lambda: remedy_context.context.from_source(has_shifted))
    )


def split(remedy_context: RemedyContext, mark: Mark) -> Offer:
    rows = remedy_context.by_address.get(mark.address) or remedy_context.by_block.get(mark.address, [])
    named = [row for row in rows if row.path == mark.path] or [row for row in rows if mark.path is None]
    row = next((row for row in named if _is_shifted(remedy_context, row)), None)
    if row is None or not endpoint_of(row.address):
        return collections.split(remedy_context, mark)
    declared = _counted_block(remedy_context, row.address) or remedy_context.declared(row.address)
    if _has_keys(declared):
        return Offer(mark, "already has keys", (), caveats=(PLAN_IS_OLDER,))
    key = ("keys", remedy_context, declared.declaration, mark.vendor)
    return replace(remedy_context.context.once(key, lambda: _keys(remedy_context, mark, declared)), mark=mark)


def fixes(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    is_the_fix = row.first_cause is Cause.INLINE_CONFLICT or _is_shifted(remedy_context, row)
    return [Mark(Remedy.SPLIT, row.address, row.path)] if is_the_fix else []


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    return fixes(remedy_context, row) or collections.choices(remedy_context, row)
