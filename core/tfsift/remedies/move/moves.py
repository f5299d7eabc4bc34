"""Turns pairs of instances into the fewest `moved` blocks."""

from collections import defaultdict
from functools import cached_property

from tfsift.configuration.modules import Module
from tfsift.configuration.tree import Call
from tfsift.errors import RefusedError
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.move.endpoints import Endpoint, ExistingBlocks, Move, calls_of, endpoint_of, text_of
from tfsift.remedies.move.pairing import Pairing
from tfsift.remedies.move.renamed_keys import RenamedKeys


class Moves:
    def __init__(self, remedy_context: RemedyContext) -> None:
        self._remedy_context, self._configuration = remedy_context, remedy_context.configuration
        self.pairing, self.existing = Pairing(remedy_context), ExistingBlocks(remedy_context.configuration)
        self.renamed_keys = RenamedKeys(remedy_context, self.pairing)
        self._is_exact: dict[Move, bool] = {}

    @classmethod
    def of(cls, remedy_context: RemedyContext) -> "Moves":
        return remedy_context.once(("moves",), lambda: cls(remedy_context))

    @cached_property
    def _under(self) -> dict[Endpoint, list[ResourceChange]]:
        found = defaultdict(list)
        for address, resource in self._remedy_context.plan.by_address.items():
            endpoint = endpoint_of(address)
            for length in range(1, len(endpoint) + 1):
                found[endpoint[:length]].append(resource)
        return dict(found)

    def under(self, endpoint: Endpoint) -> list[ResourceChange]:
        return self._under.get(endpoint, [])

    def check(self, move: Move) -> None:
        """Refuses unless everything at the old address is destroyed, and everything at the new one created."""
        for endpoint, action, word in ((move.old, "delete", "destroy"), (move.new, "create", "create")):
            objects = self.under(endpoint)
            other = next((resource.address for resource in objects if action_of(resource.change) != action), None)
            if other or not objects:
                raise RefusedError(
                    f"The plan does not {word} {other or text_of(endpoint)}.",
                    "Name an address that it destroys, then one that it creates.",
                )
        if len(move.old) % 2 and self._is_declared(move.old):
            raise RefusedError(
                f"{text_of(move.old)} is still in the source, so nothing can move from it as a whole.",
                "Delete its block, or name one instance.",
            )
        self.existing.check(move)

    def is_possible(self, move: Move) -> bool:
        try:
            self.check(move)
        except RefusedError:
            return False
        return True

    def _is_declared(self, whole: Endpoint) -> bool:
        call, (kind, _, name) = self._configuration.call(calls_of(whole[:-1])), whole[-1].partition(".")
        key = (kind, name) if kind == "module" else ("resource", kind, name)
        return call is not None and key in call.module.declarations

    def _moves_only_certain_pairs(self, move: Move) -> bool:
        if move not in self._is_exact:
            certain, planned = self.pairing.certain, self._remedy_context.plan.by_address
            ends = ((certain.get(resource.address), move.of(resource.address)) for resource in self.under(move.old))
            # An object with no pair may come along, if it is then destroyed all the same.
            agrees = all(paired == end if paired else end not in planned for paired, end in ends)
            self._is_exact[move] = agrees and (self.existing.has(move) or self.is_possible(move))
        return self._is_exact[move]

    def _widest(self, old: Endpoint, new: Endpoint) -> Move:
        shared = 0
        while shared < min(len(old), len(new)) - 1 and old[-1 - shared] == new[-1 - shared]:
            shared += 1
        wider = (Move.between(old[:-cut], new[:-cut]) for cut in range(shared, 0, -1))
        return next(filter(self._moves_only_certain_pairs, wider), Move.between(old, new))

    @cached_property
    def by_address(self) -> dict[str, Move]:
        """The certain move for each address at either end of one."""
        pairs = self.pairing.certain.items()
        moves = {pair: self._widest(*map(endpoint_of, pair)) for pair in pairs}
        return {address: move for pair, move in moves.items() for address in pair}

    def _inside(self, move: Move) -> tuple[Call, Move] | None:
        """A rename within one module, with addresses relative to it; None if it is no such rename."""
        module = move.old[:-1]
        is_rename = len(move.old) % 2 and module and module == move.new[:-1]
        call = self._configuration.call(calls_of(module)) if is_rename else None
        if call is None or self._remedy_context.why_not_editable(call, call.module.file_for(["moved"], True)):
            return None
        return call, Move(move.old[-1:], move.new[-1:])

    @cached_property
    def _renames(self) -> dict[tuple[Module, Move], list[Move]]:
        """The renames that hold in every instance of their module that has the old name."""
        found = defaultdict(list)
        for move in dict.fromkeys(self.by_address.values()):
            if inside := self._inside(move):
                found[inside[0].module, inside[1]].append(move)
        if not found:
            return {}
        holders: dict[tuple[Module, Endpoint], int] = defaultdict(int)
        for endpoint in self._under:
            if len(endpoint) % 2 and (call := self._configuration.call(calls_of(endpoint[:-1]))):
                holders[call.module, endpoint[-1:]] += 1
        return {key: moves for key, moves in found.items() if len(moves) == holders[key[0], key[1].old]}

    def placed(self, move: Move) -> tuple[Call, Move, list[Move]]:
        """The module for a move's block, the move as it is written there, and all the moves that it then makes."""
        inside = self._inside(move)
        same_rename = self._renames.get((inside[0].module, inside[1]), []) if inside else []
        return (*inside, same_rename) if inside and move in same_rename else (self._configuration.root, move, [move])
