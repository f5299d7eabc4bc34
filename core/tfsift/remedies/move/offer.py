"""The offer of a move, and the moves that a review proposes."""

from collections.abc import Iterator

from tfsift.classify.change import Change
from tfsift.errors import RefusedError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.move.endpoints import Move, endpoint_of, text_of
from tfsift.remedies.move.moves import Moves
from tfsift.remedies.move.pairing import MOST_CHOICES
from tfsift.remedies.offers import PLAN_IS_OLDER, Mark, Offer, Remedy
from tfsift.values.paths import format_path
from tfsift.words import counted, listed

_MOST_NOTICES = 5


def _asked(mark: Mark) -> Move:
    old, new = endpoint_of(mark.address), endpoint_of(mark.to or "")
    if not (old and new):
        raise RefusedError(
            f"{(mark.to or '') if old else mark.address!r} is not the address of a resource or a module.",
            "Write both addresses as `tfsift check` does, in single quotes for the shell.",
        )
    if old[-2].partition(".")[0] != new[-2].partition(".")[0]:
        raise RefusedError(
            "The two addresses are of different types, and only their provider knows whether one can become the other.",
            "Write the `moved` block by hand if its docs allow that, or use `removed` and `import`.",
        )
    return Move.between(old, new)


def _warnings(moves: Moves, pairs: list[tuple[str, str]]) -> Iterator[str]:
    pairing = moves.pairing
    for old, new in pairs:
        if pairing.certain.get(old) != new and old in pairing.gone and new in pairing.new:
            if differing := pairing.differing(old, new):
                paths = listed(list(map(format_path, differing)))
                if moves.renamed_keys.old_name_kept(old, new):
                    yield f"The object keeps its old {paths}, since a new one would replace it and lose its data."
                else:
                    yield f"{old} and {new} differ in {paths}: it may be replaced anyway."
            elif old in pairing.certain:
                yield f"{old} matches {pairing.certain[old]} better."


def move(remedy_context: RemedyContext, mark: Mark, in_root: bool = False) -> Offer:
    """`in_root` keeps the blocks out of a module in which the rename does not hold for other roots."""
    asked, moves = _asked(mark), Moves.of(remedy_context)
    remedy_context.need_source()
    call, written, made = moves.placed(asked)
    if moves.existing.has(asked):
        return Offer(mark, "already moved", (), caveats=(PLAN_IS_OLDER,))
    moves.check(asked)
    ends = [
        (resource.address, made_move.of(resource.address))
        for made_move in made
        for resource in moves.under(made_move.old)
    ]
    pairs = [(old, new) for old, new in ends if new in remedy_context.plan.by_address]
    if not pairs:
        raise RefusedError(f"Nothing in {mark.address} has a place in {mark.to}.", "Move the instances one by one.")
    remedy_context.declared(pairs[0][1])
    blocks = [written.block(call, pairs)]
    if in_root:
        call = remedy_context.configuration.root
        blocks = [
            made_move.block(
                call, [(resource.address, made_move.of(resource.address)) for resource in moves.under(made_move.old)]
            )
            for made_move in made
        ]
    if any(remedy_context.context.secrets.scrub_source(block.text) != block.text for block in blocks):
        raise RefusedError("An instance key holds a secret, which would end up in the source.", "Use `state mv`.")
    old_names = [edit for old, new in pairs for edit in moves.renamed_keys.old_name_kept(old, new)]
    left = [(old, new) for old, new in ends if new not in remedy_context.plan.by_address]
    addresses = [*(address for pair in pairs for address in pair), *(old for old, _ in left)]
    rows = [row for address in addresses for row in remedy_context.by_address.get(address, [])]
    caveats = ["Other edits of the object will show as changes at the new address, and some force a replacement."]
    caveats += [f"{old} is still destroyed, as {new}." for old, new in left]
    file = remedy_context.configuration.named(call.module.file_for(["moved"], True))
    return Offer(
        mark,
        f"{counted(len(blocks), 'moved block') if blocks[1:] else 'one moved block'} in "
        f"{file}, for {counted(len(pairs), 'object')}",
        remedy_context.with_followers(rows),
        tuple(_warnings(moves, pairs)),
        tuple(caveats),
        intents=(*blocks, *old_names),
        arrivals=(*((new, "move") for _, new in ends), *((new, "delete") for _, new in left)),
        carried=tuple(rows),
        reveals=tuple(address for pair in pairs for address in pair),
        is_plain_rename=written.is_plain,
    )


def _mark(move: Move) -> Mark:
    return Mark(Remedy.MOVE, text_of(move.old), None, to=text_of(move.new))


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    if row.action not in ("create", "delete") or row.deposed or not remedy_context.configuration.has_source:
        return []
    moves = Moves.of(remedy_context)
    if found := moves.by_address.get(row.address):
        return [_mark(found)]
    pairs = [*moves.renamed_keys.pairs.get(row.address, []), *moves.pairing.possible.get(row.address, [])]
    return [Mark(Remedy.MOVE, old, None, to=new) for old, new in list(dict.fromkeys(pairs))[:MOST_CHOICES]]


def fixes(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    """A certain pair, or a renamed key that would destroy data. Any other pair is for a person to choose."""
    if not (marks := choices(remedy_context, row)):
        return []
    moves = Moves.of(remedy_context)
    return marks[:1] if row.address in moves.by_address or moves.renamed_keys.is_fix(row.address) else []


def certain(remedy_context: RemedyContext) -> list[Mark]:
    """One mark for each block that Terraform would take."""
    remedy_context.need_source()
    moves = Moves.of(remedy_context)
    firsts = (moves.placed(move)[2][0] for move in dict.fromkeys(moves.by_address.values()))
    return [_mark(move) for move in dict.fromkeys(firsts) if moves.existing.has(move) or moves.is_possible(move)]


def renames(remedy_context: RemedyContext) -> list[str]:
    marks = remedy_context.context.from_source(lambda: certain(remedy_context)) or []
    lines = [f"This destroys {mark.address} and recreates it as {mark.to}; it looks like a rename." for mark in marks]
    if lines[_MOST_NOTICES + 1 :]:
        lines[_MOST_NOTICES:] = [f"{len(lines) - _MOST_NOTICES} more look like renames."]
    return [*lines, "`tfsift patch --moves` writes the `moved` blocks that keep those objects."] if lines else []
