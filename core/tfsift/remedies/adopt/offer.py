"""Which rows can be adopted, and what the offer or the refusal says."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.rules.drift import AREAS
from tfsift.configuration.value import Value, from_plain
from tfsift.errors import RefusedError
from tfsift.plan.addresses import Address
from tfsift.plan.model import live_values
from tfsift.providers.schemas import COMPUTED_ONLY, OPTIONAL_COMPUTED, SENSITIVE
from tfsift.remedies.adopt.effects import ChangePropagation, CurrentSource, EditedSource, Effect
from tfsift.remedies.adopt.places import OVERRIDE, Candidate, is_reference
from tfsift.remedies.adopt.search import (
    AdoptResult,
    AdoptTarget,
    Search,
    Users,
    aim_of,
    before_of,
    is_ignored,
    row_at,
    spelled_out,
)
from tfsift.remedies.adopt.value_edits import DocumentEdit, ValueEdit, applied, stored_as
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.remedies.targets import NoSuchRowError, nearest, rows_at
from tfsift.secrets.hiding import Hider
from tfsift.values.equality import UNKNOWN, same
from tfsift.values.paths import Key, dotted, format_path, parse_path, starts_with, value_at
from tfsift.words import counted, listed

_EFFORT = 5_000
"""In instances evaluated. An offer may look at all of its block's, so a fix for every row would take quadratic time."""


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    """A real change is adopted on request only, since that takes an edit back."""
    difference = row.difference
    applies = difference and difference.config is not UNKNOWN and not difference.sensitive
    applies = applies and row.verdict is not Verdict.REAL and row.first_cause is not Cause.SENSITIVITY
    return [Mark(Remedy.ADOPT, row.address, row.path)] if applies else []


def fixes(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    """What someone else keeps changing, or should perhaps not have changed, is not for the source."""

    def is_fix(one: Change) -> bool:
        is_theirs = one.verdict is Verdict.NOISE and one.first_cause is not Cause.EQUIVALENT
        is_guarded = one.guard and one.first_cause is not Cause.EQUIVALENT
        return one.first_cause.policy.adoptable and not (is_theirs or is_guarded)

    def affordable() -> set[Change]:
        rows, left = set(), _EFFORT
        for one in remedy_context.changes:
            if (
                is_fix(one)
                and choices(remedy_context, one)
                and (declared := remedy_context.context.declared(one.address))
            ):
                left -= len(remedy_context.instances(declared)) + len(remedy_context.plan.resources) // 5
                left -= len(remedy_context.by_address[one.address]) - 1  # it may look at every key of a map too
                if left < 0:
                    break
                rows.add(one)
        return rows

    return choices(remedy_context, row) if row in remedy_context.once(("adoptable",), affordable) else []


def _refusal(cause: str, next_step: str = BY_HAND) -> OtherRemedyError:
    return OtherRemedyError(cause, next_step, Remedy.IGNORE_HERE)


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


def _check_value(remedy_context: RemedyContext, row: Change) -> None:
    assert row.resource and row.difference
    difference, secrets = row.difference, remedy_context.context.secrets
    traits = remedy_context.context.knowledge(row.resource.type).traits(difference.attribute)
    shown = Hider(secrets)(difference.live, (), difference.attribute, difference.key)
    is_secret = difference.sensitive or SENSITIVE in traits.flags or not same(shown, difference.live)
    if is_secret or (difference.key and secrets.found_in(difference.key)):
        raise _refusal(
            "The value is a secret, which would end up in the source.",
            "Update it where it is kept, or pass it in through a sensitive variable.",
        )
    if COMPUTED_ONLY in traits.flags or traits.derived_from:
        instead = f"Set it in {traits.derived_from[0]} or on the provider." if traits.derived_from else "Apply it."
        raise OtherRemedyError(f"Only the provider sets {row.path}.", instead, Remedy.IGNORE_GLOBALLY, Remedy.ACCEPT)
    if difference.config is UNKNOWN:
        raise RefusedError(f"{row.path} is only known after apply.", "Deal with the change that it waits for.")


def _first_gap(value: Value) -> str:
    """The step at which a value became unknown: a function, or words for what could not be read."""
    while inner := next((one for one in (*value.parts, *value.inputs) if not one.is_known), None):
        value = inner
    return f"{value.operation}()" if value.operation.isidentifier() else value.operation


def _check_source(aim: AdoptTarget, before: CurrentSource) -> None:
    assert aim.row.difference
    path = aim.row.path
    if not aim.source.is_known:
        why = f", because of {gap}" if (gap := _first_gap(aim.source)) else ""
        raise _refusal(f"tfsift cannot work out what the source gives {path}{why}.")
    if not stored_as(aim.source.plain, aim.row.difference.config):
        raise RefusedError(
            f"The plan's {path} is not what the source gives: the provider stores it in another form, or the source"
            " has changed.",
            "Plan again; failing that, make the change by hand.",
        )
    if not aim.left(before):
        raise _refusal(f"The source does not set {path}, and no value would end the change.")


def _named(effect: Effect) -> str:
    return f"{effect.address} {format_path(effect.steps[:1])}".strip() + f" in {effect.root}" * bool(effect.root)


def _where(remedy_context: RemedyContext, place: Candidate) -> str:
    return f"{remedy_context.configuration.named(place.file.path)}:{place.file.line_at(place.offset)}"


def _no_place(remedy_context: RemedyContext, aim: AdoptTarget, search: Search) -> RefusedError:
    effects = [(place, why) for place, why in search.obstacles if isinstance(why, Effect)]
    for place, effect in effects[:1]:
        narrow = "root" if effect.root else "instance"
        outcome = "would also change" if effect.is_sure else "has an effect that tfsift cannot work out on"
        return RefusedError(
            f"No place is narrow enough: an edit at {_where(remedy_context, place)} {outcome} {_named(effect)}.",
            f"Give this {narrow} a value of its own, or make the change for all by hand.",
        )
    for origin in sorted(aim.source.all_origins, key=str)[:1] if is_reference(aim.source) else ():
        if origin.kind == "given":
            return RefusedError(
                f"The value of {origin.name} is given from outside the source.",
                "Change it there. If a variable file sets it, that has changed since the plan: plan again.",
            )
        return _refusal(
            f"{aim.row.path} comes from {origin.name}, and a reference stays a reference.",
            "Change what it refers to.",
        )
    for place, why in search.obstacles[:1]:
        return _refusal(f"The value belongs at {_where(remedy_context, place)}, but {why}.")
    return _refusal(f"tfsift finds no edit that gives {aim.row.path} the live value.")


def _followers(remedy_context: RemedyContext, before: CurrentSource, rows: list[Change]) -> Iterator[Effect]:
    """What refers to the adopted attributes, and so gets the live value too."""
    attributes: dict[tuple[Address, str], Value] = {}
    aims = [aim_of(remedy_context, before, row) for row in rows]
    for row, address, _, _ in aims:
        assert row.resource
        name, live = str(row.steps[0]), value_at(live_values(row.resource), row.steps)
        old = attributes.get((address, name)) or before.attribute(address, name)
        want = ValueEdit(row.steps[1:], "remove" if live is None and row.steps[1:] else "set", live)
        try:
            attributes[address, name] = from_plain(applied(old.plain, want))
        except LookupError:
            attributes[address, name] = from_plain(value_at(live_values(row.resource), (name,)))
    spread = ChangePropagation(before, EditedSource(before, (), attributes))
    for row, address, _, _ in aims:
        spread.from_name(remedy_context.declared(row.address).call, address.module, (address.type, address.name))
    return (effect for effect in spread if effect.is_sure and not is_ignored(remedy_context, effect))


def _caveats(
    remedy_context: RemedyContext, before: CurrentSource, aim: AdoptTarget, found: AdoptResult
) -> Iterator[str]:
    if names := spelled_out(before, aim, aim.left(before)):
        yield f"The new part has the value of {listed(names)} as plain text. You may want the reference there."
    if any(place.rank == OVERRIDE and place.cuts_input for place in found.places):
        yield "The variable no longer counts there, whichever variable file is used."
    if found.others:
        yield f"The same place ends {counted(len(found.others), 'more change')} with the same live value."
    if aim.row.first_cause.policy.is_theirs:
        yield "Someone else sets this value: their next change shows again, and an apply takes it back."
    given = found.after.argument(aim.address, aim.row.steps)
    if isinstance(aim.goal, DocumentEdit) and given and given.data != aim.goal:
        yield "The document gets the live content in its own layout. A provider that compares text still sees a change."


def _warnings(remedy_context: RemedyContext, aim: AdoptTarget, rows: list[Change]) -> Iterator[str]:
    flags = remedy_context.context.knowledge(aim.address.type).traits(dotted(aim.row.steps)).flags
    if OPTIONAL_COMPUTED in flags and aim.goal in (None, []) and not isinstance(aim.row.steps[-1], Key):
        yield f"With no {aim.row.path} in the source the provider takes any, so later changes may show in no plan."
    if rows[0].verdict is Verdict.REAL:
        yield "It takes back an edit that has not been applied."
    for row in (row for row in rows if row.guard and row.first_cause is not Cause.EQUIVALENT):
        yield (
            f"It makes permanent a change to {AREAS[str(row.guard)]} that was made outside Terraform:"
            f" no apply will undo the live {row.path} of {row.address}."
        )


def adopt(remedy_context: RemedyContext, mark: Mark) -> Offer:
    return adopt_among(remedy_context, mark, lambda _: {})[0]


def adopt_among(remedy_context: RemedyContext, mark: Mark, users: Users) -> list[Offer]:
    """A place that is narrow enough for other roots too. The offers after the first are for those whose rows end."""
    row = _marked(remedy_context, mark)
    _check_value(remedy_context, row)
    remedy_context.declared(row.address)
    before = before_of(remedy_context)
    aim = aim_of(remedy_context, before, row)
    _check_source(aim, before)
    search = Search(remedy_context, before, aim, users)
    if (found := search.run()) is None:
        raise _no_place(remedy_context, aim, search)
    offers = [_offer(remedy_context, mark, aim, found)]
    for name, there in found.elsewhere.items():
        other = next(its[name] for place in found.places if name in (its := users(place.file.path)))
        first, *rest = there.others
        own = replace(mark, root=name, address=first.address, path=first.path)
        offers.append(_offer(other, own, aim_of(other, before_of(other), first), there._replace(others=rest)))
    return offers


def _offer(remedy_context: RemedyContext, mark: Mark, aim: AdoptTarget, found: AdoptResult) -> Offer:
    before, rows = before_of(remedy_context), [aim.row, *found.others]
    unblocked = remedy_context.unblocked_by(rows)
    outputs: dict[str, None] = {}
    for effect in _followers(remedy_context, before, rows):
        if effect.address.startswith("output."):
            outputs[effect.address] = None
        elif row_at(remedy_context, effect) not in (*rows, *unblocked):
            raise _refusal(f"{_named(effect)} is made from this value, and would change with it.")
    places = list(dict.fromkeys(_where(remedy_context, place) for place in found.places))
    return Offer(
        mark,
        f"the live value, at {listed(places)}",
        (*rows, *unblocked),
        tuple(_warnings(remedy_context, aim, rows)),
        (*_caveats(remedy_context, before, aim, found), *(f"{output} follows the value." for output in outputs)),
        intents=tuple(intent for place in found.places for intent in place.intents),
        arrivals=tuple((output, "update") for output in outputs if output not in remedy_context.by_address),
        unblocked=unblocked,
        edits_shared_file=any(
            not place.file.path.is_relative_to(remedy_context.configuration.folder) for place in found.places
        ),
    )
