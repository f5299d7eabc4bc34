"""Pairs a destroy and a create whose `for_each` key changed, and with it the name of an object that holds data."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from tfsift.dangers.losses import holds_data
from tfsift.errors import SourceError
from tfsift.hcl.code import key_text, literal
from tfsift.plan.addresses import parse_address
from tfsift.plan.model import live_values
from tfsift.remedies.adopt.evaluators import EditedSource
from tfsift.remedies.adopt.target import current_source
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import Extend
from tfsift.remedies.move.endpoints import Endpoint, endpoint_of
from tfsift.remedies.move.identity import is_renamed_in_place
from tfsift.remedies.move.pairing import Pairing

_MOST_PAIRS = 400
_Keyed = tuple[str, str]
"""An address, and one of the keys in it."""


def _by_place(addresses: list[str]) -> dict[Endpoint, list[_Keyed]]:
    """Groups the addresses that differ in one `for_each` key alone."""
    found = defaultdict(list)
    for address in addresses:
        parsed, endpoint = parse_address(address), endpoint_of(address)
        assert parsed
        for depth, key in enumerate([*(step.key for step in parsed.module), parsed.key]):
            if isinstance(key, str):
                found[*endpoint[: 2 * depth + 1], "*", *endpoint[2 * depth + 2 :]].append((address, key))
    return found


class RenamedKeys:
    def __init__(self, remedy_context: RemedyContext, pairing: Pairing) -> None:
        self._remedy_context, self._pairing = remedy_context, pairing

    @cached_property
    def pairs(self) -> dict[str, list[tuple[str, str]]]:
        """For an address at either end, the pairs whose identifying values differ just as their keys do."""
        pairing = self._pairing
        paired = {*pairing.certain, *pairing.certain.values()}
        gone = [
            address
            for address, resource in pairing.gone.items()
            if address not in paired and holds_data(resource.type, live_values(resource))
        ]
        created = _by_place([address for address in pairing.new if address not in paired])
        found = defaultdict(list)
        for place, olds in _by_place(gone).items():
            news = created.get(place, [])
            if len(olds) * len(news) > _MOST_PAIRS:
                continue
            for old in olds:
                for new in news:
                    if len(olds) == len(news) == 1 or self._follows_key(old, new):
                        found[old[0]].append((old[0], new[0]))
                        found[new[0]].append((old[0], new[0]))
        return dict(found)

    def _follows_key(self, old: _Keyed, new: _Keyed) -> bool:
        live, wanted = self._pairing.live[old[0]], self._pairing.wanted[new[0]]
        differing = self._pairing.differing(old[0], new[0])
        return all(str(live.get(steps)).replace(old[1], new[1]) == wanted[steps] for steps in differing)

    def is_fix(self, address: str) -> bool:
        """Whether an address is in one such pair only, and its move keeps the object."""
        pairs = self.pairs.get(address, [])
        if len(pairs) != 1 or any(len(self.pairs[end]) > 1 for end in pairs[0]):
            return False
        old, new = pairs[0]
        names = self._pairing.identities[self._pairing.new[new].type].names
        differing = self._pairing.differing(old, new)
        only_renames = (
            bool(differing) and all(map(names, differing)) and is_renamed_in_place(self._pairing.new[new].type)
        )
        return only_renames or bool(self.old_name_kept(old, new))

    def old_name_kept(self, old: str, new: str) -> tuple[Extend, ...]:
        """Edits that build the name from the old key, where a new name would replace the object. Empty if none do."""
        if (old, new) not in self.pairs.get(old, ()) or is_renamed_in_place(self._pairing.new[new].type):
            return ()
        try:
            return self._remedy_context.once(("old name", old, new), lambda: self._checked_edits(old, new))
        except SourceError:
            return ()

    def _checked_edits(self, old: str, new: str) -> tuple[Extend, ...]:
        address, differing = parse_address(new), self._pairing.differing(old, new)
        assert address
        edits = tuple(edit for steps in differing for edit in self._with_old_key(old, new, str(steps[0])))
        if not edits:
            return ()
        edited = EditedSource(current_source(self._remedy_context), edits)
        for steps in differing:
            value = edited.argument(address, steps)
            if value is None or value.data != self._pairing.live[old].get(steps):
                return ()
        return edits

    def _with_old_key(self, old: str, new: str, argument: str) -> Iterator[Extend]:
        old_address, new_address = parse_address(old), parse_address(new)
        declared = self._remedy_context.context.declared(new)
        # In a module, the same key may belong to other objects too.
        if not (old_address and new_address and declared) or declared.call.parent:
            return
        holder = declared.declaration.holder(argument)
        written = holder and holder.value(argument)
        if not (holder and written) or holder.file.is_json:
            return
        if self._remedy_context.why_not_editable(declared.call, holder.file.path):
            return
        entry = f"{key_text(str(new_address.key))} = {literal(old_address.key).native}"
        for reference in written.references():
            if reference.names in (("each", "key"), ("each", "value")):
                start, end = written.start + reference.start, written.start + reference.end
                tail = f", each.key, {holder.file.data[start:end].decode()})"
                yield Extend(holder.file.path, start, end, "lookup(", entry, tail, is_object=True, indent="")
