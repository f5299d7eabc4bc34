"""Whether `check` passes, and if not, by which rule and on what."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import STANDING, Change
from tfsift.errors import TfsiftError
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.words import counted, listed

_Test = Callable[[Change], bool]


def _destroys(row: Change) -> bool:
    """Actions that tfsift does not know count too, if a delete is among them."""
    actions = row.resource.change.actions if row.resource and row.action == "unknown" else None
    return row.destroys or "delete" in (actions or ())


_OF_THE_BRANCH: dict[str, _Test] = {
    "destroy": _destroys,
    "real": lambda row: row.verdict is Verdict.REAL or bool(row.hidden),
    "unsure": lambda row: row.verdict is Verdict.UNSURE,
    "noise": lambda row: row.verdict is Verdict.NOISE,
}
KINDS = (*_OF_THE_BRANCH, "danger", "standing", "unplanned")


def dropped_roots(roots: Sequence[Root]) -> tuple[str, ...]:
    reviews = (root.review for root in roots if root.review)
    return tuple(sorted({name for review in reviews for name in review.settings_dangers.dropped_roots}))


class Failure(NamedTuple):
    rule: str | None
    """A kind of `--fail-on`; None for the gate without that option."""
    rows: list[tuple[Root, Change]]


class GateResult(NamedTuple):
    failures: tuple[Failure, ...]
    broken: tuple[Root, ...]
    """The roots whose plan failed, wholly or part-way."""
    dropped_roots: tuple[str, ...] = ()
    """With `--fail-on danger`: the roots that the branch takes out of the review."""

    @property
    def passed(self) -> bool:
        return not (self.failures or self.broken or self.dropped_roots)

    def __str__(self) -> str:
        reasons = list(map(_reason, self.failures))
        if self.dropped_roots:
            reasons.append(f"because the branch excludes {listed(self.dropped_roots)} (--fail-on danger)")
        if self.broken:
            names = [root.name for root in self.broken]
            cause = "the plan is incomplete" if names == ["."] else f"planning failed in {listed(names)}"
            reasons.insert(0, f"because {cause}")
        if not reasons:
            return "The check passes."
        first, *others = reasons
        return " ".join([f"The check fails {first}.", *(f"It also fails {reason}." for reason in others)])


def _reason(failure: Failure) -> str:
    if failure.rule is None:
        return f"on {counted(len(failure.rows), 'change')}"
    addresses = list(dict.fromkeys(root.address(row.address) for root, row in failure.rows))
    return f"on {listed(addresses)} (--fail-on {failure.rule})"


class Gate(NamedTuple):
    fail_on: tuple[str, ...] | None = None
    """With None, every change that is not accepted fails."""
    allow_noise: bool = False

    @classmethod
    def parse(cls, fail_on: str | None, allow_noise: bool, has_base: bool) -> "Gate":
        if fail_on is None:
            return cls(None, allow_noise)
        kinds = tuple(dict.fromkeys(word.strip() for word in fail_on.split(",")))
        if kinds == ("none",):
            return cls((), allow_noise)
        if "none" in kinds:
            raise TfsiftError("--fail-on none cannot go with other kinds.", "Leave out `none`, or the others.")
        for kind in kinds:
            if kind not in KINDS:
                raise TfsiftError(f"--fail-on has no kind {kind!r}.", f"Choose from {', '.join(KINDS)}, or none.")
        if "standing" in kinds and not has_base:
            raise TfsiftError("--fail-on standing needs a base.", "Add --base with a git revision or a plan of it.")
        if "noise" in kinds and allow_noise:
            raise TfsiftError("--fail-on noise and --allow-noise contradict each other.", "Leave out one of them.")
        return cls(kinds, allow_noise)

    def decide(self, roots: Sequence[Root]) -> GateResult:
        failures = (
            Failure(rule, [(root, row) for root in roots if root.review for row in self._rows(root.review, rule)])
            for rule in ((None,) if self.fail_on is None else self.fail_on)
        )
        broken = (root for root in roots if root.review is None or root.review.context.plan.document.errored)
        dropped = dropped_roots(roots) if "danger" in (self.fail_on or ()) else ()
        return GateResult(tuple(failure for failure in failures if failure.rows), tuple(broken), dropped)

    def _rows(self, review: Review, rule: str | None) -> Iterator[Change]:
        if rule == "unplanned":
            return (
                row for row in review.unplanned if row.verdict is not Verdict.NOISE and review.accepted(row) is None
            )
        if rule == "danger":
            own = (row for row in review.changes if row.since_base != STANDING)
            candidates = own if review.base else (*own, *review.unplanned)
            dangerous = (row for row in candidates if review.dangers(row) and review.accepted(row) is None)
            return iter(dict.fromkeys([*dangerous, *review.settings_dangers.of_rows]))
        rows = review.blocking(self.allow_noise)
        if rule is None:
            return iter(rows)
        if rule == "standing":
            return (row for row in rows if row.since_base == STANDING)
        return (row for row in rows if row.since_base != STANDING and _OF_THE_BRANCH[rule](row))
