"""Which rows can be adopted, and what the offer or the refusal says."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.rules.drift import AREAS
from tfsift.configuration.value import Value, from_plain
from tfsift.errors import RefusedError
from tfsift.plan.addresses import Address, parse_address
from tfsift.plan.differences import REORDERED
from tfsift.plan.model import action_of, live_values
from tfsift.providers.schemas import OPTIONAL_COMPUTED
from tfsift.remedies.adopt import policies
from tfsift.remedies.adopt.candidates import Candidate, Rank
from tfsift.remedies.adopt.checks import check_edits, check_source, check_value, refusal
from tfsift.remedies.adopt.effects import ChangePropagation, Effect
from tfsift.remedies.adopt.evaluators import CurrentSource, EditedSource
from tfsift.remedies.adopt.search import AdoptResult, Search, Users, row_at
from tfsift.remedies.adopt.target import AdoptTarget, current_source, references_as_text, target_of
from tfsift.remedies.adopt.value_edits import DocumentEdit, ValueEdit, applied
from tfsift.remedies.alternatives import OtherRemedyError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.live_values import has_drift_on_record, likely_controller
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.remedies.targets import NoSuchRowError, nearest, rows_at
from tfsift.values.equality import UNKNOWN, leaves
from tfsift.values.paths import Key, dotted, format_path, parse_path, starts_with, value_at
from tfsift.words import counted, listed

_EFFORT = 5_000
"""In instances evaluated. An offer may look at all of its block's, so a fix for every row would take quadratic time."""


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    """A real change is adopted on request only, since that takes an edit back."""
    difference = row.difference
    if difference is None or difference.config is UNKNOWN or difference.sensitive:
        return []
    if row.verdict is Verdict.REAL or row.first_cause is Cause.SENSITIVITY:
        return []
    return [Mark(Remedy.ADOPT, row.address, row.path)]


def _belongs_in_source(remedy_context: RemedyContext, row: Change) -> bool:
    """Not if someone else keeps changing the value, or should perhaps not have changed it."""
    assert row.difference
    if row.first_cause is Cause.EQUIVALENT:
        return True
    if row.verdict is Verdict.NOISE or not row.first_cause.policy.adoptable:
        return False
    only_order_differs = row.difference.stop_reason == REORDERED and row.guard != "network"
    if row.guard and not only_order_differs:
        return False
    was_chosen_by_api = row.difference.config is None and not has_drift_on_record(row)
    return was_chosen_by_api or not likely_controller(remedy_context.context, row)


def _rows_to_try(remedy_context: RemedyContext) -> set[Change]:
    rows, effort = set(), 0
    for row in remedy_context.changes:
        if not (choices(remedy_context, row) and _belongs_in_source(remedy_context, row)):
            continue
        if declared := remedy_context.context.declared(row.address):
            effort += len(remedy_context.instances(declared)) + len(remedy_context.plan.resources) // 5
            effort += len(remedy_context.by_address[row.address]) - 1  # it may look at every key of a map too
            if effort > _EFFORT:
                break
            rows.add(row)
    return rows


def fixes(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    rows = remedy_context.once(("adoptable",), lambda: _rows_to_try(remedy_context))
    return choices(remedy_context, row) if row in rows else []


def _marked(remedy_context: RemedyContext, mark: Mark) -> Change:
    rows = rows_at(remedy_context, mark.address)
    if not (with_path := [row for row in rows if row.difference]):
        cause = f"This {rows[0].action} has no live value to adopt."
        raise OtherRemedyError(cause, rows[0].advice or "Apply it.", Remedy.MOVE, Remedy.ACCEPT)
    steps = parse_path(mark.path or "")
    found = [row for row in with_path if starts_with(row.steps, steps)]
    if len({row.path for row in found}) > 1:
        raise RefusedError(f"{mark.path} has several changes.", f"Adopt each: {listed([str(r.path) for r in found])}.")
    if not found:
        paths = [str(row.path) for row in with_path]
        raise NoSuchRowError(f"The plan has no change at {mark.address} {mark.path}.", nearest(mark.path or "", paths))
    return found[0]


def _named(effect: Effect) -> str:
    name = f"{effect.address} {format_path(effect.steps[:1])}".strip()
    return f"{name} in {effect.root}" if effect.root else name


def _where(remedy_context: RemedyContext, place: Candidate) -> str:
    return f"{remedy_context.configuration.named(place.file.path)}:{place.file.line_at(place.offset)}"


def _no_place(remedy_context: RemedyContext, target: AdoptTarget, search: Search) -> RefusedError:
    for place, why in search.obstacles:
        if isinstance(why, Effect):
            outcome = "would also change" if why.is_sure else "might also change"
            return refusal(
                f"No edit changes only this value: an edit at {_where(remedy_context, place)} {outcome} {_named(why)}.",
                f"Give this {'root' if why.root else 'instance'} its own value by hand, or make the change for all.",
            )
    if origin := min(target.source.all_origins, key=str, default=None):
        if origin.kind == "given":
            return RefusedError(
                f"The value of {origin.name} is given from outside the source.",
                "Change it there. If a variable file sets it, that has changed since the plan: plan again.",
            )
        return refusal(
            f"{target.row.path} comes from {origin.name}, and tfsift finds no edit that gives it the live value.",
            "Change what it refers to.",
        )
    if search.obstacles:
        place, why = search.obstacles[0]
        return refusal(f"The value belongs at {_where(remedy_context, place)}, but {why}.")
    return refusal(f"tfsift finds no edit that gives {target.row.path} the live value.")


def _is_ignored(remedy_context: RemedyContext, effect: Effect) -> bool:
    """Whether `ignore_changes` keeps it out of the plan, as it does while the object stays."""
    resource = remedy_context.plan.by_address.get(effect.address)
    if not resource or action_of(resource.change) not in ("no-op", "update"):
        return False
    declared = remedy_context.context.declared(effect.address)
    ignores = declared.declaration.ignores if declared else ()
    return any(ignore.steps and starts_with(effect.steps, ignore.steps) for ignore in ignores)


def _followers(remedy_context: RemedyContext, rows: list[Change]) -> Iterator[Effect]:
    """What refers to the adopted attributes or policy documents, and so gets the live value too."""
    current = current_source(remedy_context)
    attributes: dict[tuple[Address, str], Value] = {}
    for row in rows:
        address, document = parse_address(row.address), target_of(remedy_context, row).address
        assert row.resource and address
        name, live = str(row.steps[0]), value_at(live_values(row.resource), row.steps)
        old = attributes.get((address, name)) or current.attribute(address, name)
        edit = ValueEdit(row.steps[1:], "remove" if live is None and row.steps[1:] else "set", live)
        try:
            attributes[address, name] = from_plain(applied(old.plain, edit))
        except LookupError:
            attributes[address, name] = from_plain(value_at(live_values(row.resource), (name,)))
        if document != address:
            attributes.update({(document, output): Value(live) for output in policies.ATTRIBUTES})
    effects = ChangePropagation(current, EditedSource(current, (), attributes), follows_doubts=False)
    for address, _ in attributes:
        effects.from_name(remedy_context.declared(str(address)).call, address.module, (address.type, address.name))
    return (effect for effect in effects if effect.is_sure and not _is_ignored(remedy_context, effect))


def _caveats(current: CurrentSource, target: AdoptTarget, found: AdoptResult) -> Iterator[str]:
    if names := references_as_text(current, target, target.edits_left(current)):
        yield f"The new part has the value of {listed(names)} as plain text. You may edit the reference there."
    for code in dict.fromkeys(place.refers_to.code for place in found.places if place.refers_to):
        yield f"It now refers to {code}, which has the live value."
    if any(place.drops_variable for place in found.places):
        yield "The variable is no longer used there, so variable files cannot set it."
    if own := [place for place in found.places if place.rank is Rank.OWN_VALUE]:
        yield "Several instances share the value, so this one gets its own."
        if any(isinstance(repetition.key, int) for place in own for repetition in place.frame.repetitions):
            yield "An exception that goes by index stays at that index if the list changes."
    if found.other_rows:
        yield f"The same edit also ends {counted(len(found.other_rows), 'more change')} with the same live value."
    if target.row.first_cause.policy.is_theirs:
        yield "Someone else sets this value: their next change will show again, and an apply will undo it."
    given = list(leaves((found.edited.argument(target.address, target.steps) or Value(None)).plain))
    if any(isinstance(leaf, DocumentEdit) and leaf not in given for leaf in leaves(target.goal)):
        yield "The document gets the live content in its own layout. A provider that compares text still sees a change."


def _warnings(remedy_context: RemedyContext, target: AdoptTarget, found: AdoptResult) -> Iterator[str]:
    rows = [target.row, *found.other_rows]
    if found.cuts:
        yield (
            f"It cuts the link to {listed(found.cuts)}: the live value goes in as a constant, and will not follow"
            " later changes. To keep the link, change the value where it comes from."
        )
    flags = remedy_context.context.knowledge(target.address.type).traits(dotted(target.row.steps)).flags
    if OPTIONAL_COMPUTED in flags and target.goal in (None, []) and not isinstance(target.row.steps[-1], Key):
        yield f"With no {target.row.path} in the source, any value passes, so later changes may show in no plan."
    if rows[0].verdict is Verdict.REAL:
        yield "It reverts an edit that has not been applied."
    guarded = [row for row in rows if row.guard and row.first_cause is not Cause.EQUIVALENT]
    for row in guarded:
        yield (
            f"It makes permanent a change to {AREAS[str(row.guard)]} that was made outside Terraform:"
            f" no apply will undo the live {row.path} of {row.address}."
        )


def adopt(remedy_context: RemedyContext, mark: Mark) -> Offer:
    return adopt_among(remedy_context, mark, lambda _: {})[0]


def adopt_among(remedy_context: RemedyContext, mark: Mark, users: Users) -> list[Offer]:
    """Adopts at a place that is narrow enough for other roots too. Further offers are for those whose rows end."""
    row = _marked(remedy_context, mark)
    check_value(remedy_context, row)
    remedy_context.declared(row.address)
    target = target_of(remedy_context, row)
    check_source(target, current_source(remedy_context))
    search = Search(remedy_context, target, users)
    if (found := search.run()) is None:
        raise _no_place(remedy_context, target, search)
    check_edits(remedy_context, row, found)
    offers = [_offer(remedy_context, mark, target, found)]
    contexts = {name: user for place in found.places for name, user in users(place.file.path).items()}
    for name, there in found.other_roots.items():
        first, *rest = there.other_rows
        own = replace(mark, root=name, address=first.address, path=first.path)
        offers.append(_offer(contexts[name], own, target_of(contexts[name], first), there._replace(other_rows=rest)))
    return offers


def _offer(remedy_context: RemedyContext, mark: Mark, target: AdoptTarget, found: AdoptResult) -> Offer:
    rows = [target.row, *found.other_rows]
    unblocked = remedy_context.unblocked_by(rows)
    outputs: dict[str, None] = {}
    for effect in _followers(remedy_context, rows):
        if effect.address.startswith("output."):
            outputs[effect.address] = None
        elif row_at(remedy_context, effect) not in (*rows, *unblocked):
            raise refusal(f"{_named(effect)} is made from this value, and would change with it.")
    places = list(dict.fromkeys(_where(remedy_context, place) for place in found.places))
    return Offer(
        mark,
        f"the live value, at {listed(places)}",
        (*rows, *unblocked),
        tuple(_warnings(remedy_context, target, found)),
        (
            *_caveats(current_source(remedy_context), target, found),
            *(f"{output} follows the value." for output in outputs),
        ),
        intents=found.intents,
        arrivals=tuple((output, "update") for output in outputs if output not in remedy_context.by_address),
        unblocked=unblocked,
        new_references=tuple(place.refers_to for place in found.places if place.refers_to),
        is_on_request_only=bool(found.cuts),
        edits_shared_file=any(
            not place.file.path.is_relative_to(remedy_context.configuration.folder) for place in found.places
        ),
    )
