"""An entry as lines: its heading, its values, and the evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.diff.lines import Line, Role, folded_count, lines_of
from tfsift.diff.resources import Trees
from tfsift.diff.tree import SAME, Node
from tfsift.plan.addresses import block_address
from tfsift.plan.format import decode_value
from tfsift.review.entries import Entry, Member
from tfsift.review.review import Review
from tfsift.words import counted, listed

SIGNS = {
    "create": "+",
    "delete": "-",
    "update": "~",
    "replace": "±",
    "read": "<",
    "move": ">",
    "import": "←",
    "forget": ".",
}
_MOST_ADDRESSES = 5
_Piece = tuple[Line, ...]


def nodes_of(review: Review, rows: Sequence[Change]) -> list[Node]:
    """The tree of some rows of one resource."""
    trees = Trees(review._context, rows[0])
    nodes = [node for row in rows for node in trees.of(row)]
    if any(row.action == "replace" and row.destroys for row in rows):
        named = {node.name for node in nodes}
        nodes = [node for node in trees.identity() if node.name not in named] + nodes
    return nodes + trees.consequences(rows)


def value_lines(review: Review, rows: Sequence[Change], unfolded: bool = False) -> list[Line]:
    """The values of some rows of one resource, and for a replacement its order and what depends on it."""
    facts = [Line(SAME, 0, review.scrub(text), Role.NOTE) for text in _replacement(review._context, rows)]
    return [*lines_of(nodes_of(review, rows), unfolded), *facts]


def _dependents(context: Context) -> dict[str, list[str]]:
    found = defaultdict(list)
    for resource in context.plan.state_resources():
        names = decode_value(resource.depends_on) if resource.mode == "managed" else None
        for name in names if isinstance(names, list) else ():
            found[str(name)].append(block_address(resource.address))
    return {name: list(dict.fromkeys(blocks)) for name, blocks in found.items()}


def _replacement(context: Context, rows: Sequence[Change]) -> Iterator[str]:
    resource = next((row.resource for row in rows if row.action == "replace" and row.destroys), None)
    if resource is None:
        return
    actions = resource.change.actions or ()
    if "forget" in actions:
        yield "A new object is created, and the old one is forgotten, not destroyed."
    elif actions[0] == "create":
        yield "The new object is created before the old one is destroyed."
    else:
        yield "The old object is destroyed before the new one is created."
    if names := context.once(("dependents",), lambda: _dependents(context)).get(block_address(resource.address)):
        yield f"Depending on it: {listed(names)}."


def _notes(member: Member, row: Change) -> Iterator[str]:
    review, difference = member.review, row.difference
    # For a plain edit, create or destroy, the sign and the place say it all.
    is_plain_edit = row.cause is Cause.EDIT and difference and difference.state == difference.live and not row.hidden
    is_plain_destroy = (
        row.cause is Cause.REMOVED and row.resource and "no_resource_config" in str(row.resource.action_reason)
    )
    if not (is_plain_edit or is_plain_destroy or row.cause in (Cause.NEW, Cause.OUTPUT)):
        yield row.why
    if row.caused_by and row.caused_by not in row.why:
        yield f"Caused by {row.caused_by}."
    yield from filter(None, (row.advice, row.link))
    if row.action != "drift" and (mark := review.suggested(row)):
        yield f"Suggested: {mark.remedy}."
    if (reason := review.accepted(row)) is not None:
        yield f"Accepted: {reason}"
    if commit := row.commit:
        yield f'{commit.id[:7]} "{commit.subject}" ({commit.author}, {commit.date})'


def _pieces(member: Member, unfolded: bool) -> list[_Piece]:
    """Each can be said once for all the members that have it."""
    nodes, review = nodes_of(member.review, member.rows), member.review
    pieces = [tuple(lines_of([node], unfolded)) for node in nodes if unfolded or not node.fold]
    if not unfolded and (count := folded_count(nodes)):
        pieces.append((Line(SAME, 0, count, Role.FOLD),))
    notes = [*_replacement(review._context, member.rows), *(n for row in member.rows for n in _notes(member, row))]
    return pieces + [(Line(SAME, 0, review.scrub(note), Role.NOTE),) for note in dict.fromkeys(notes)]


def _deeper(pieces: Sequence[_Piece], by: int) -> Iterator[Line]:
    return (Line(sign, depth + by, text, role) for piece in pieces for sign, depth, text, role in piece)


def heading_of(entry: Entry, within: str = "") -> Line:
    """`within` is the module that a line above has named."""
    rows, count = entry.members[0].rows, len(entry.members)
    action = rows[-1].action
    names = [member.address.removeprefix(within) for member in entry.members]
    if entry.is_rename:
        return Line(SIGNS["replace"], 0, f"{names[0]} → {names[1]}  (destroy and create)", Role.HEADING)
    if entry.is_ended and rows[0].path:
        names[0] += f" {entry.members[0].review.scrub(rows[0].path)}"
    if count > 1:
        blocks = {block_address(member.rows[0].address) for member in entry.members}
        block = blocks.pop().removeprefix(block_address(within)) if len(blocks) == 1 else None
        names = [f"{count} × {block}" if block else counted(count, "resource")]
    words = [row.action for row in rows if row.action not in ("create", "update", "delete", "drift")]
    words += ["deposed"] * bool(rows[0].deposed)
    verdicts = (f"{row.verdict}: {row.cause}" for row in rows)
    places = listed(list(map(str, entry.set_at))) if entry.set_at else ""
    what = f"{names[0]} ({', '.join(dict.fromkeys(words))})" if words else names[0]
    parts = [what, f"[{', '.join(dict.fromkeys(verdicts))}]", places]
    return Line(
        SIGNS.get("update" if action == "drift" else action, "?"), 0, "  ".join(filter(None, parts)), Role.HEADING
    )


def entry_lines(entry: Entry, unfolded: bool = False, within: str = "") -> Iterator[Line]:
    yield heading_of(entry, within)
    if entry.is_ended:
        return
    if entry.is_rename:
        old, new = entry.members
        context = old.review._context
        yield from lines_of(Trees(context, old.rows[0]).renamed(Trees(context, new.rows[0])), unfolded, 1)
        yield Line(SAME, 1, "A `moved` block keeps the object: `tfsift patch --move FROM TO` writes it.", Role.NOTE)
        return
    told = [_pieces(member, unfolded) for member in entry.members]
    shared = set(told[0]).intersection(*told[1:])
    common = [piece for piece in told[0] if piece in shared]
    yield from _deeper([piece for piece in common if piece[0].role is not Role.NOTE], 1)
    variants: dict[tuple[_Piece, ...], list[Member]] = defaultdict(list)
    for member, pieces in zip(entry.members, told, strict=True) if len(told) > 1 else ():
        variants[tuple(piece for piece in pieces if piece not in shared)].append(member)
    # Only noise may go unnamed: whoever reviews a change must be able to see all that it reaches.
    is_noise = all(row.verdict is Verdict.NOISE and not row.destroys for row in entry.changes)
    for own, members in variants.items():
        named = members[:_MOST_ADDRESSES] if is_noise and not unfolded else members
        yield from (Line(SAME, 1, f"on {member.address.removeprefix(within)}", Role.CONTEXT) for member in named)
        if len(named) < len(members):
            yield Line(SAME, 1, f"(and {len(members) - len(named)} more)", Role.FOLD)
        yield from _deeper(own, 2)
    yield from _deeper([piece for piece in common if piece[0].role is Role.NOTE], 1)
