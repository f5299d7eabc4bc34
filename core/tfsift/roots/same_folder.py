"""The workspaces of one folder share its `moved` and `import` blocks, so those must be right for all of them."""

from collections.abc import Sequence
from dataclasses import replace

from tfsift.errors import RefusedError
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.intents import Restructure
from tfsift.remedies.offers import Offer, Remedy


def shared_by_workspaces(parts: Sequence[Offer]) -> list[Offer]:
    """One mark's parts in one folder, each expecting what the others' blocks do to it. Refuses if they conflict."""
    _check_imports(parts)
    moves = _agreed_moves(parts)
    return [_with_moves(part, moves) for part in parts]


def _check_imports(parts: Sequence[Offer]) -> None:
    imports: dict[str, set[str]] = {part.mark.root: set() for part in parts}
    for part in parts:
        splits = (intent for intent in part.intents if isinstance(intent, Restructure))
        imports[part.mark.root].update(intent.imports for intent in splits if intent.imports)
    (first, wanted), *others = imports.items()
    for name, own in others:
        if own != wanted:
            raise OtherRemedyError(
                f"{_named(first)} and {_named(name)} share their `import` blocks, and need different ones.",
                BY_HAND,
                Remedy.IGNORE_HERE,
            )


def _named(root: str) -> str:
    return "this workspace" if root == "." else root


def _conflict(root: str, why: str) -> RefusedError:
    return RefusedError(
        f"The workspaces of a folder share its `moved` blocks, and in {_named(root)} {why}.",
        "Write the for_each by hand, and move each workspace's objects with `state mv`.",
    )


def _agreed_moves(parts: Sequence[Offer]) -> dict[str, str]:
    targets: dict[str, str] = {}
    origins: dict[str, str] = {}
    for part in parts:
        for old, new in part.moves:
            if targets.setdefault(old, new) != new:
                raise _conflict(part.mark.root, f"{old} is {new}, not {targets[old]}")
            if origins.setdefault(new, old) != old:
                raise _conflict(part.mark.root, f"{new} is {old}, not {origins[new]}")
    return targets


def _with_moves(part: Offer, moves: dict[str, str]) -> Offer:
    """An item that has left the list here, and not in another workspace, is destroyed under its key."""
    foreign = moves.items() - set(part.moves)
    if not (foreign and part.arrivals):
        return part
    arrivals, reveals = [], list(part.reveals)
    created = {address for address, action in part.arrivals if action == "create"}
    for address, action in part.arrivals:
        move = next((pair for pair in foreign if address == pair[0] or address.startswith(f"{pair[0]}.")), None)
        if move and action == "delete":
            moved = move[1] + address.removeprefix(move[0])
            if moved in created:
                raise _conflict(part.mark.root, f"{address} is not {moved}")
            arrivals.append((moved, action))
            reveals.append(moved)
        else:
            arrivals.append((address, action))
    return replace(part, arrivals=tuple(arrivals), reveals=tuple(reveals))
