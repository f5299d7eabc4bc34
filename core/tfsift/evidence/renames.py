"""Whether a revision has an instance, and under which address the revision before had it."""

from collections.abc import Callable, Iterator

from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.tree import Declared
from tfsift.configuration.value import Value
from tfsift.evidence.repository import HistoryError
from tfsift.plan.addresses import Address, InstanceKey, ModuleStep, parse_address
from tfsift.values.equality import UNKNOWN


def levels(source: Evaluator, address: Address) -> Iterator[tuple[InstanceKey, Value | None]]:
    """Each key of an address, the outermost first, with the `count` or `for_each` that it belongs to."""
    declared = source.find(address)
    assert declared is not None
    return _levels_of(source, declared, address)


def _levels_of(source: Evaluator, declared: Declared, address: Address) -> Iterator[tuple[InstanceKey, Value | None]]:
    calls = [declared.call]
    while calls[0].parent:
        calls.insert(0, calls[0].parent)
    declarations = [*(call.declaration for call in calls[1:]), declared.declaration]
    keys = [*(step.key for step in address.module), address.key]
    for depth, (declaration, key) in enumerate(zip(declarations, keys, strict=True)):
        scope = Scope(calls[depth], address.module[:depth])
        yield key, source.repetition(declaration, scope) if declaration else None


def lacks(members: Value | None, key: InstanceKey) -> bool:
    return members is not None and key is not None and members.data is not UNKNOWN and members.get(key) is None


def exists(source: Evaluator, address: Address) -> bool:
    """False only where the source is sure to have no such instance."""
    if (declared := source.find(address)) is None:
        return False
    if not address.module and not any(declared.declaration.count_and_for_each):
        return True
    return not any(lacks(members, key) for key, members in _levels_of(source, declared, address))


def _has(source: Evaluator, address: Address) -> bool:
    """The same, where a block with no `count` has no index."""
    return exists(source, address) and all(
        (key is None) == (members is None) for key, members in levels(source, address)
    )


def earlier_address(address: Address, before: Evaluator, later: Callable[[], Evaluator]) -> Address:
    """`later` gives the revision after `before`, which most calls do not need."""
    resource = before.plan.by_address.get(str(address))
    moved_from = parse_address(resource.previous_address) if resource and resource.previous_address else None
    if moved_from and _has(before, moved_from):
        return moved_from
    if exists(before, address) or not exists(after := later(), address):
        return address
    if not before.find(address):
        return _renamed_block(address, before, after)
    for (key, old), (_, new) in zip(levels(before, address), levels(after, address), strict=True):
        if old and lacks(old, key):
            if _loses_a_key(after, old, new):
                raise HistoryError("the instance may have had another key")
            break
    return address


def _loses_a_key(after: Evaluator, old: Value, new: Value | None) -> bool:
    def compare() -> Value:
        keys = range(len(old.data)) if isinstance(old.data, list) else old.data
        return Value(any(lacks(new, key) for key in keys), inputs=(old,))  # held, so that its `id` stays its own

    return bool(after.once(("loses a key", id(old)), compare).data)


def _renamed_block(address: Address, before: Evaluator, after: Evaluator) -> Address:
    blocks = before.configuration.everywhere(address.mode)
    names = (parse_address(block.address) for block in blocks if block.type == address.type)
    gone = [name for name in names if name and not after.configuration.find(name)]
    gone = [name for name in gone if name.name == address.name] or gone
    if len(gone) > 1:
        raise HistoryError("the block may have had another address")
    if not gone:
        return address
    keys = [step.key for step in address.module] if len(address.module) == len(gone[0].module) else []
    module = tuple(ModuleStep(name, keys[depth] if keys else None) for depth, name in enumerate(gone[0].calls))
    return gone[0]._replace(module=module, key=address.key)
