"""An entry as lines: its heading, its values, and the evidence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.hcl.text import STRING
from tfsift.overview.diff_lines import Line, Role, folded_count, lines_of
from tfsift.overview.diff_tree import SAME, DiffNode
from tfsift.overview.entries import Entry, Member
from tfsift.overview.row_diffs import Trees
from tfsift.patterns import lazy
from tfsift.plan.addresses import block_address
from tfsift.plan.format import decode_value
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
_MOST_ADDRESSES, _KEYS_IN_A_LINE, _FEWEST_OWN = 5, 6, 3
_VARIABLE_PART = lazy(rf'(^[^:"]+(?=:)|(?<=\[)(?:\d+|{STRING})(?=\]))')
_Piece = tuple[Line, ...]


def sign_of(row: Change) -> str:
    return SIGNS.get("update" if row.action == "drift" else row.action, "?")


def nodes_of(review: Review, rows: Sequence[Change]) -> list[DiffNode]:
    """The tree of some rows of one resource."""
    trees = Trees(review.context, rows[0])
    nodes = [node for row in rows for node in trees.of(row)]
    if any(row.action == "replace" and row.destroys for row in rows):
        named = {node.name for node in nodes}
        nodes = [node for node in (*trees.identity(), *trees.unchanged()) if node.name not in named] + nodes
    return nodes + trees.consequences(rows)


def value_lines(review: Review, rows: Sequence[Change], unfolded: bool = False) -> list[Line]:
    """The values of some rows of one resource, and for a replacement its order and what depends on it."""
    facts = [Line(SAME, 0, review.scrub(text), Role.NOTE) for text in _replacement(review.context, rows)]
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
    if not (is_plain_edit or is_plain_destroy or row.cause.policy.is_self_evident):
        # Its group says what a plain cascade follows from.
        yield row.evidence[0] if row.only_follows and not (row.edit or row.may_hide_edit) else row.why
    if row.caused_by and row.caused_by not in row.mentions:
        yield f"Caused by {row.caused_by}."
    yield from filter(None, (row.advice, row.link))
    if (reason := review.accepted(row)) is not None:
        yield f"Accepted: {reason}"


def commit_lines(entries: Iterable[Entry], depth: int = 0) -> Iterator[Line]:
    """What the ids in the entries' headings stand for, oldest first."""
    members = (member for entry in entries for member in entry.members)
    commits = {row.commit: member.review for member in members for row in member.rows if row.commit}
    for commit in sorted(commits, key=lambda one: one.date):
        text = f'{commit.id[:7]} "{commit.subject}" ({commit.author}, {commit.date})'
        yield Line(SAME, depth, commits[commit].scrub(text), Role.NOTE)


def _pieces(member: Member, unfolded: bool) -> list[_Piece]:
    """Each can be said once for all the members that have it."""
    nodes, review = nodes_of(member.review, member.rows), member.review
    pieces = [tuple(lines_of([node], unfolded)) for node in nodes if unfolded or not node.fold]
    if not unfolded and (count := folded_count(nodes)):
        pieces.append((Line(SAME, 0, count, Role.FOLD),))
    notes = list(_replacement(review.context, member.rows))
    for row in member.rows:
        notes += _notes(member, row)
    return pieces + [(Line(SAME, 0, review.scrub(note), Role.NOTE),) for note in dict.fromkeys(notes)]


def _deeper(pieces: Sequence[_Piece], by: int) -> Iterator[Line]:
    return (Line(sign, depth + by, text, role) for piece in pieces for sign, depth, text, role in piece)


def _pattern(addresses: list[str]) -> tuple[str, list[str]] | None:
    """Addresses that differ only in their root or in one key: as one with a `*`, and what each has there."""
    split = [_VARIABLE_PART.split(address) for address in addresses]
    if len({len(parts) for parts in split}) > 1:
        return None
    varying = [index for index, parts in enumerate(zip(*split, strict=True)) if len(set(parts)) > 1]
    if len(varying) != 1 or varying[0] % 2 == 0:
        return None
    at = varying[0]
    return "".join([*split[0][:at], "*", *split[0][at + 1 :]]), [parts[at] for parts in split]


def _field(line: Line) -> str:
    return line.text.partition(" = ")[0]


def _is_one_field(lines: set[Line]) -> bool:
    return {line.role for line in lines} == {Role.CONTEXT} and len(set(map(_field, lines))) == 1


def _without_differing_context(told: list[list[_Piece]]) -> list[list[_Piece]]:
    """One edit of many documents is one edit, even where what stands around it names each instance.

    Context that sets some members apart from the rest, such as `Deny` among `Allow`, stays in view.
    """
    if len(told) < _FEWEST_OWN or len({len(pieces) for pieces in told}) > 1:
        return told
    columns = []
    for pieces in zip(*told, strict=True):
        is_aligned = len({len(piece) for piece in pieces}) == 1 and pieces[0][0].role is Role.CHANGED
        lines = [set(alike) for alike in zip(*pieces, strict=True)] if is_aligned else []
        if lines and all(len(alike) == 1 or (len(alike) == len(told) and _is_one_field(alike)) for alike in lines):
            merged = tuple(
                line
                if len(alike) == 1
                else Line(SAME, line.depth, f"{_field(line)} = (unchanged; each has its own)", Role.FOLD)
                for line, alike in zip(pieces[0], lines, strict=True)
            )
            pieces = (merged,) * len(told)
        columns.append(pieces)
    return [list(pieces) for pieces in zip(*columns, strict=True)] or told


def heading_of(entry: Entry, within: str = "") -> Line:
    """`within` is the module that a line above has named."""
    rows, count = entry.members[0].rows, len(entry.members)
    names = [member.address.removeprefix(within) for member in entry.members]
    commits = [row.commit.id[:7] for row in entry.changes if row.commit]
    evidence = listed(list(dict.fromkeys(commits)))
    # A plain edit's evidence is left out, but not that it is only assumed.
    if not evidence and any(row.is_assumed for row in rows):
        evidence = "(assumed)"
    if entry.is_rename:
        text = f"{names[0]} → {names[1]}  (destroy and create)  {evidence}"
        return Line(SIGNS["replace"], 0, text.rstrip(), Role.HEADING)
    if count > 1:
        pattern = _pattern(names)
        names = [f"{count} × {pattern[0]}" if pattern else counted(count, "resource")]
    words = [row.action for row in rows if row.action not in ("create", "update", "delete", "drift")]
    words += ["deposed"] * bool(rows[0].deposed)
    verdicts = (f"{row.verdict}: {row.cause}" for row in rows)
    places = listed(list(map(str, entry.set_at))) if entry.set_at else ""
    what = f"{names[0]} ({', '.join(dict.fromkeys(words))})" if words else names[0]
    parts = [what, f"[{', '.join(dict.fromkeys(verdicts))}]", places, evidence]
    return Line(sign_of(rows[-1]), 0, "  ".join(filter(None, parts)), Role.HEADING)


def entry_lines(entry: Entry, unfolded: bool = False, within: str = "", with_commits: bool = True) -> Iterator[Line]:
    yield heading_of(entry, within)
    yield from _body(entry, unfolded, within)
    if with_commits:
        yield from commit_lines([entry], 1)


def _body(entry: Entry, unfolded: bool, within: str) -> Iterator[Line]:
    if entry.is_rename:
        old, new = entry.members
        context = old.review.context
        yield from lines_of(Trees(context, old.rows[0]).renamed(Trees(context, new.rows[0])), unfolded, 1)
        return
    told = [_pieces(member, unfolded) for member in entry.members]
    if len(told) > 1 and not unfolded:
        told = _without_differing_context(told)
    shared = set(told[0]).intersection(*told[1:])
    common = [piece for piece in told[0] if piece in shared]
    yield from _deeper([piece for piece in common if piece[0].role is not Role.NOTE], 1)
    if len(told) > 1:
        yield from _variants(entry, [tuple(p for p in pieces if p not in shared) for pieces in told], unfolded, within)
    yield from _deeper([piece for piece in common if piece[0].role is Role.NOTE], 1)


def _variants(entry: Entry, own: list[tuple[_Piece, ...]], unfolded: bool, within: str) -> Iterator[Line]:
    """The members by name, each group followed by what only it has."""
    addresses = [member.address.removeprefix(within) for member in entry.members]
    pattern = _pattern(addresses)
    variants: dict[tuple[_Piece, ...], list[str]] = defaultdict(list)
    for name, pieces in zip(pattern[1] if pattern else addresses, own, strict=True):
        variants[pieces].append(name)
    # Only noise may go unnamed: whoever reviews a change must be able to see all that it reaches.
    is_brief = not unfolded and all(row.verdict is Verdict.NOISE and not row.destroys for row in entry.changes)
    step = _KEYS_IN_A_LINE if pattern else 1
    for pieces, names in variants.items():
        named = names[: _MOST_ADDRESSES * step] if is_brief else names
        for start in range(0, len(named), step):
            yield Line(
                SAME, 1, f"{'where * is' if pattern else 'on'} {', '.join(named[start : start + step])}", Role.CONTEXT
            )
        if len(named) < len(names):
            yield Line(SAME, 1, f"(and {len(names) - len(named)} more)", Role.FOLD)
        yield from _deeper(pieces, 2)
