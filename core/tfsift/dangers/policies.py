"""What a policy allows that its former version did not, and what it no longer denies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from tfsift.dangers.danger import Danger, Harm, short_form, title_form
from tfsift.dangers.fields import is_everyone, last_part, principal_text
from tfsift.dangers.grants import grant_danger
from tfsift.dangers.policy_formats import Statement
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks
from tfsift.values.equality import UNKNOWN
from tfsift.words import fits_wildcards, listed

_MOST_COMPARED = 30
"""Old statements tried for one action. Beyond them it counts as new, which errs towards a warning."""
_ATTACHED = ""
"""Stands for the principal of a policy that names none."""


class _Coverage:
    """Finds the statements of a policy that cover an action."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._by_principal: dict[str, dict[str, list[Statement]]] = defaultdict(lambda: defaultdict(list))
        for statement in statements:
            for principal in statement.principals or (_ATTACHED,):
                for action in statement.actions:
                    self._by_principal[principal]["*" if "*" in action else action.lower()].append(statement)

    def knows(self, principal: str) -> bool:
        return principal in self._by_principal

    def uncovered(self, wanted: Statement, principal: str, action: str, heeds_conditions: bool) -> list[str]:
        """The resources of `wanted` on which no statement covers the action."""
        indexes = (self._by_principal.get(name, {}) for name in dict.fromkeys((principal, "*")))
        candidates = (found for index in indexes for key in (action.lower(), "*") for found in index.get(key, ()))
        patterns: set[str] = set()
        for statement in islice(candidates, _MOST_COMPARED):
            is_public_on_a_condition = principal not in (_ATTACHED, *statement.principals) and statement.conditions
            is_stricter = (heeds_conditions or is_public_on_a_condition) and not _has_conditions_of(wanted, statement)
            if not is_stricter and _has_action(statement, wanted, action):
                patterns.update(statement.resources or ("*",))
        wildcards = [pattern for pattern in patterns if "*" in pattern]
        return [
            resource
            for resource in wanted.resources or ("*",)
            if resource not in patterns and not any(fits_wildcards(pattern, resource) for pattern in wildcards)
        ]


def _has_action(statement: Statement, wanted: Statement, action: str) -> bool:
    def is_among(patterns: Sequence[str]) -> bool:
        return action in patterns or any(fits_wildcards(pattern.lower(), action.lower()) for pattern in patterns)

    if "*" in action:
        keeps_exceptions = set(statement.except_actions) <= set(wanted.except_actions)
    else:
        keeps_exceptions = not is_among(statement.except_actions)
    return (
        is_among(statement.actions)
        and keeps_exceptions
        and set(statement.except_resources) <= set(wanted.except_resources)
        and set(statement.except_principals) <= set(wanted.except_principals)
    )


def _has_conditions_of(statement: Statement, other: Statement) -> bool:
    """Whether each condition of `other` holds wherever those of `statement` do."""
    own = dict(statement.conditions)
    for test, operands in other.conditions:
        is_negated = "Not" in test.partition(".")[0]
        if test not in own or not (operands <= own[test] if is_negated else own[test] <= operands):
            return False
    return True


def widened(old: Sequence[Statement], new: Sequence[Statement], is_unused: bool) -> Iterator[Danger]:
    """A policy that `is_unused` so far must allow something, so only its broad permissions are dangers."""
    unchanged = set(old) & set(new)
    allowed = _Coverage([statement for statement in sorted(old, key=unchanged.__contains__) if not statement.denies])
    for statement in new:
        if not statement.denies and statement not in unchanged:
            for principal in statement.principals or (_ATTACHED,):
                yield from _newly_allowed(statement, principal, allowed, is_unused)
    denied = _Coverage([statement for statement in sorted(new, key=unchanged.__contains__) if statement.denies])
    for statement in old:
        if statement.denies and statement not in unchanged:
            yield from _no_longer_denied(statement, denied)


def _newly_allowed(statement: Statement, principal: str, allowed: _Coverage, is_unused: bool) -> Iterator[Danger]:
    more = {action: allowed.uncovered(statement, principal, action, False) for action in statement.actions}
    more = {action: resources for action, resources in more.items() if resources}
    if is_unused and principal == _ATTACHED:
        more = {action: resources for action, resources in more.items() if _is_broad(action, resources)}
    if not more:
        if not is_unused and any(allowed.uncovered(statement, principal, action, True) for action in statement.actions):
            yield _condition_danger(statement, principal)
    elif statement.is_binding:
        yield from (grant_danger(principal, role) for role in more)
    elif principal == _ATTACHED or allowed.knows(principal):
        yield _action_danger(statement, principal, more)
    elif not (is_unused and (principal == UNKNOWN.value or matches(risks().services, principal))):
        yield _principal_danger(statement, principal)


def _escalates(action: str, resources: Sequence[str]) -> bool:
    """Whether it is an administrator's right, or a known way to gain one."""
    is_everywhere = any(resource == "*" or resource.endswith((":role/*", ":user/*")) for resource in resources)
    if action == "*":
        return is_everywhere
    if any(matches(risks().sudo, f"{action} {resource}") for resource in resources):
        return True
    return is_everywhere and any(fits_wildcards(action.lower(), known) for known in risks().escalating_actions)


def _is_broad(action: str, resources: Sequence[str]) -> bool:
    is_whole_service = action == "*" or action.endswith((":*", "/*"))
    writes_everywhere = "*" in action and "*" in resources and not matches(risks().reading_actions, action.lower())
    return is_whole_service or writes_everywhere or _escalates(action, resources)


def _action_danger(statement: Statement, principal: str, more: dict[str, list[str]]) -> Danger:
    actions = sorted(more, key=lambda action: (not _escalates(action, more[action]), "*" not in action))
    resources = sorted({resource for found in more.values() for resource in found})
    what, first = listed(actions), actions[0]
    if statement.except_actions:
        what, first = f"every action but {listed(statement.except_actions)}", "nearly every action"
    elif first == "*":
        what, first = "every action (*)", "every action"
    where = f" on {listed(resources)}" if statement.resources else ""
    if statement.except_resources:
        where = f" on every resource but {listed(statement.except_resources)}"
    verb = "allows" if principal == _ATTACHED else f"lets {principal_text(principal)} do more:"
    place = f" on {more[actions[0]][0]}" if statement.resources else ""
    name = f"allow {','.join(sorted(more))} {','.join(resources)} {principal}".strip()
    short = short_form(f"allows {first}{place}", f"allows {first}")
    title = title_form(f"Policy allows {first}{place}", f"Policy allows {first}")
    is_severe = _escalates(actions[0], more[actions[0]]) if principal == _ATTACHED else _is_public(statement, principal)
    return Danger(Harm.ACCESS_WIDENED, name, f"{verb} {what}{where}", short, title, is_severe)


def _is_public(statement: Statement, principal: str) -> bool:
    return is_everyone(principal) and not statement.conditions


def _principal_danger(statement: Statement, principal: str) -> Danger:
    who, brief = principal_text(principal), last_part(principal)
    if statement.except_principals:
        who = f"everyone but {listed(statement.except_principals)}"
    condition = ", on a condition" if statement.conditions else ""
    name = f"principal {principal} {','.join(sorted(statement.actions))}"
    short = short_form(f"lets in {brief}{condition}", f"lets in {brief}")
    title = title_form(f"Open to {brief}{condition}", f"Open to {brief}")
    return Danger(
        Harm.ACCESS_WIDENED, name, f"lets in {who}{condition}", short, title, _is_public(statement, principal)
    )


def _condition_danger(statement: Statement, principal: str) -> Danger:
    what = f"allows {listed(statement.actions)}" if principal == _ATTACHED else f"lets in {principal_text(principal)}"
    verb, done = ("changes", "changed") if statement.conditions else ("drops", "dropped")
    tests = sorted(f"{test}={','.join(sorted(operands))}" for test, operands in statement.conditions)
    name = f"condition {principal or ','.join(sorted(statement.actions))} {' '.join(tests) or 'none'}"
    text, short = f"{verb} the condition on which it {what}", f"{verb} a policy's condition"
    return Danger(Harm.ACCESS_WIDENED, name, text, short, f"Policy condition {done}", _is_public(statement, principal))


def _no_longer_denied(statement: Statement, denied: _Coverage) -> Iterator[Danger]:
    lifted = {
        action: resources
        for principal in statement.principals or (_ATTACHED,)
        for action in statement.actions
        if (resources := denied.uncovered(statement, principal, action, True))
    }
    if lifted:
        first, resources = next(iter(lifted.items()))
        where = f" on {listed(resources)}" if statement.resources else ""
        name = f"undeny {','.join(sorted(lifted))} {','.join(sorted(resources))}"
        short, title = short_form(f"no longer denies {first}"), title_form(f"{first} no longer denied")
        yield Danger(Harm.ACCESS_WIDENED, name, f"no longer denies {listed(list(lifted))}{where}", short, title)
