"""The other remedies that a refusal names. Each is tried first, so that a refusal never leads to another."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from tfsift.errors import RefusedError
from tfsift.plan.addresses import block_address
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy

BY_HAND = "Make the change by hand."

_PHRASES = {
    Remedy.IGNORE_HERE: "ignore {} here (--ignore-here)",
    Remedy.IGNORE_GLOBALLY: "ignore {} globally (--ignore-globally)",
    Remedy.SPLIT: "split {} (--split)",
    Remedy.MOVE: "move {} (--move)",
    Remedy.ADOPT: "adopt the live value of {} (--adopt)",
    Remedy.SWITCH: "set the provider's switch for {} (--switch)",
    Remedy.ACCEPT: "accept {}",
}


class OtherRemedyError(RefusedError):
    """A refusal with other remedies for the same row, or other marks, that may work. `next_step` names none of them."""

    def __init__(self, cause: str, next_step: str, *others: Remedy | Mark) -> None:
        super().__init__(cause, next_step)
        self.others = others


class DownloadedError(OtherRemedyError):
    """The block is in a downloaded module, which vendoring would make editable."""


class AlternativeChecker:
    """`answer` is the source of offers that the user gets, for one root or for many."""

    def __init__(self, answer: Callable[[Mark], Offer | Refusal]) -> None:
        self._answer = answer
        self._is_offered: dict[Hashable, bool] = {}

    def checked(self, refusal: Refusal) -> Refusal:
        """Keeps the alternatives that get an offer, and names them in `instead`."""
        working = tuple(filter(self._works, refusal.alternatives))
        if not working:
            return replace(refusal, alternatives=())
        phrases = ", or ".join(_phrase(mark, refusal.mark) for mark in working)
        if refusal.instead == BY_HAND:
            instead = f"{phrases[0].upper()}{phrases[1:]}, or make the change by hand."
        else:
            instead = f"{refusal.instead} Or {phrases}."
        return replace(refusal, alternatives=working, instead=instead)

    def _works(self, mark: Mark) -> bool:
        key: Hashable = mark
        if mark.remedy is Remedy.IGNORE_GLOBALLY:  # each answer looks at every block, and is the same for all instances
            key = mark.root, block_address(mark.address), mark.path, mark.vendor, mark.prefix
        if key not in self._is_offered:
            answer = self._answer(mark)
            self._is_offered[key] = isinstance(answer, Offer) and not answer.is_on_request_only
        return self._is_offered[key]


def _phrase(mark: Mark, refused: Mark) -> str:
    if mark.vendor and not refused.vendor:
        return "vendor the module (--vendor)"
    if refused.prefix and mark.remedy == refused.remedy:
        return "ignore only the exact key"
    return _PHRASES[mark.remedy].format("it" if mark.path == refused.path else mark.path or "it")
