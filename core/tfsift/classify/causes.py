"""Why a row is in the plan, and what follows from that. No other module lists causes."""

from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    REAL = "real"
    UNSURE = "unsure"
    NOISE = "noise"


class Policy(NamedTuple):
    verdicts: tuple[Verdict, ...]
    advice: str | None = None
    """What a row says unless its rule knows better."""
    evidence: str = ""
    """What it takes to call such a row noise."""
    suggested: bool = False
    """An ignore is suggested when the row is noise."""
    spreads: bool = False
    """The same key tends to turn up on every resource, so the suggestion is a global ignore."""
    acceptable: bool = True
    comment: str = "Ignored on purpose after a plan review."
    """What stands beside an ignore."""
    better_fixed: bool = False
    """The advice is also a caveat of any ignore."""
    takes_catalog_advice: bool = False
    """The cause has no explanation of its own that advice about the attribute would displace."""
    moves: bool = False
    """Two plans of one source give different values."""
    is_an_edit: bool = False
    """The cause is what an edit does, and says more than the history would."""
    ends_with_apply: bool = False
    """While such a row is still planned, no full apply has run."""
    is_theirs: bool = False
    """Someone else goes on setting the value."""
    adoptable: bool = True
    """Writing the live value into the source can be the fix."""
    is_self_evident: bool = False
    """The row's sign and values say all that its evidence would, so a report leaves that out."""


_REAL, _UNSURE, _NOISE = ((verdict,) for verdict in Verdict)
_ANY = tuple(Verdict)
_FOLLOWS_NOISE = "All that it follows from is noise, nothing is replaced, and it hides no edit and no drift."
_OUTSIDE, _MANAGED = "Set outside Terraform.", "Managed outside Terraform."


class Cause(StrEnum):
    policy: Policy

    def __new__(cls, name: str, policy: Policy) -> "Cause":
        cause = str.__new__(cls, name)
        cause._value_, cause.policy = name, policy
        return cause

    FOREIGN_ENTRY = (
        "foreign-entry",
        Policy(
            _NOISE,
            evidence="Drift on record, now or in an earlier plan; a key that no person can write; or a key with a known"
            " owner that nothing in the whole repository sets.",
            is_theirs=True,
            suggested=True,
            spreads=True,
            comment=_OUTSIDE,
            takes_catalog_advice=True,
        ),
    )
    REMOVED_ENTRY = (
        "removed-entry",
        Policy(
            _UNSURE,
            "Look for the key in the configuration's history before you ignore it.",
            comment=_OUTSIDE,
            takes_catalog_advice=True,
        ),
    )
    HIDDEN_KEY = (
        "hidden-key",
        Policy(
            _NOISE,
            evidence="The provider's block, worked out from the source, hides a key that the resource sets.",
            suggested=True,
            comment="The provider hides this key, so it would differ on every plan.",
        ),
    )
    REPEATED_DEFAULT = (
        "repeated-default",
        Policy(
            _NOISE,
            "Remove the key from the resource or from the defaults.",
            "The plan shows the same value in the merged map before and after.",
            better_fixed=True,
        ),
    )
    CONTROLLER = (
        "controller",
        Policy(
            _NOISE,
            evidence="Drift on record, no edit, and a controller in the plan that can make this change.",
            suggested=True,
            is_theirs=True,
            takes_catalog_advice=True,
        ),
    )
    GUARDED_DRIFT = (
        "guarded-drift",
        Policy(
            _UNSURE,
            "Find out who changed it and why. Then apply, or write the change into the configuration.",
            comment=_MANAGED,
            takes_catalog_advice=True,
        ),
    )
    DRIFT = "drift", Policy(_UNSURE, comment=_MANAGED, takes_catalog_advice=True)
    IGNORED = (
        "ignored",
        Policy(_NOISE, evidence="Drift on record in a value that is not guarded, under an `ignore_changes` entry."),
    )
    TWO_OWNERS = "two-owners", Policy(_UNSURE, "Merge the two resources, or split both into per-key resources.")
    INLINE_CONFLICT = (
        "inline-conflict",
        Policy(
            _UNSURE,
            "Split the argument, so that every entry is a resource of its own.",
            comment="Another resource manages this.",
        ),
    )
    EQUIVALENT = (
        "equivalent",
        Policy(
            _NOISE,
            "Write the value as the API does. An ignore would also swallow later edits.",
            "Two values of one meaning, where the API is known to respell or the history shows no edit.",
            comment="The API spells this value differently.",
            better_fixed=True,
        ),
    )
    SENSITIVITY = (
        "sensitivity",
        Policy(
            _NOISE,
            "Apply once: that changes the state and nothing else.",
            "The plan shows the same value before and after.",
        ),
    )
    REWRITTEN = (
        "rewritten",
        Policy(
            _UNSURE,
            "If nobody edited it, write the value as the API does, or ignore it where that cannot be done.",
            takes_catalog_advice=True,
        ),
    )
    REORDERED = "reordered", Policy(_UNSURE, "Run `init`, so that tfsift can read the provider's schema.")
    KNOWN_ISSUE = "known-issue", Policy(_UNSURE)
    UNTOUCHED = (
        "untouched",
        Policy(
            _UNSURE,
            "Write the value as the API reports it. If the API never keeps it, ignore it.",
            comment="The API does not keep this value.",
            takes_catalog_advice=True,
        ),
    )
    POSSIBLE_EDIT = "possible-edit", Policy(_UNSURE, "Read that commit, or compare with its base (--base).")
    PROVIDER_UPGRADE = "provider-upgrade", Policy(_UNSURE, "Read the provider's changelog. One apply often ends it.")
    PROVIDER_CHANGE = "provider-change", Policy(_UNSURE)
    VOLATILE = (
        "volatile",
        Policy(
            _NOISE + _UNSURE,
            evidence="A label whose other parts are all worked out and stand unchanged in the old value.",
            suggested=True,
            spreads=True,
            comment="Gets a new value on every plan; the first one is kept.",
            moves=True,
        ),
    )
    MOVING_DATA = (
        "moving-data",
        Policy(
            _UNSURE,
            "To keep the value, pin it. An ignore would keep it even after it expires.",
            comment="Comes from a data source that moves; the first value is kept.",
            adoptable=False,
            better_fixed=True,
            takes_catalog_advice=True,
            moves=True,
        ),
    )
    CASCADE = (
        "cascade",
        Policy(_ANY, evidence=_FOLLOWS_NOISE, comment="Keeps its value when what it comes from is replaced."),
    )
    DEFERRED_READ = "deferred-read", Policy(_ANY, evidence=_FOLLOWS_NOISE)
    CHECK_READ = "check-read", Policy(_NOISE, evidence="The plan gives a check block as the reason for the read.")
    UNKNOWN_VALUE = "unknown-value", Policy(_UNSURE)
    EDIT = "edit", Policy(_REAL, acceptable=False)
    SHIFTED_INDEX = (
        "shifted-index",
        Policy(
            _REAL + _UNSURE,
            "Use for_each with stable keys, and `moved` blocks to keep the objects. An ignore keeps the wrong object.",
            adoptable=False,
            is_an_edit=True,
            better_fixed=True,
        ),
    )
    DROPPED_BLOCK = "dropped-block", Policy(_UNSURE)
    PERPETUAL = (
        "perpetual",
        Policy(_UNSURE + _NOISE, evidence="The row is noise for another cause, and came back after an apply."),
    )
    NEW = "new", Policy(_REAL, acceptable=False, ends_with_apply=True, is_self_evident=True)
    REMOVED = "removed", Policy(_REAL, acceptable=False, ends_with_apply=True)
    MOVED = "moved", Policy(_REAL, acceptable=False)
    IMPORTED = "imported", Policy(_REAL, acceptable=False)
    FORGOTTEN = "forgotten", Policy(_REAL, acceptable=False)
    REQUESTED = "requested", Policy(_REAL, acceptable=False)
    INVOKED = "invoked", Policy(_REAL, acceptable=False)
    OUTPUT = "output", Policy(_REAL, acceptable=False, is_self_evident=True)
    VANISHED = "vanished", Policy(_UNSURE, "No ignore stops a create. If it is meant to be gone, remove its block.")
    TAINTED = "tainted", Policy(_UNSURE, "If the object is healthy, `terraform untaint` keeps it.")
    TRIGGERED = (
        "triggered",
        Policy(_REAL + _UNSURE, "If that is not meant, narrow `replace_triggered_by` to one attribute."),
    )
    DEPOSED = "deposed", Policy(_UNSURE, acceptable=False)
    DEFERRED = "deferred", Policy(_UNSURE, "Apply, then plan again to see what happens to it.")
    REFRESHED = "refreshed", Policy(_UNSURE)
    UNLIKE_BASE = (
        "unlike-base",
        Policy(_UNSURE, "Plan the base again. If it still lacks this, look for an edit in the branch."),
    )
    UNEXPLAINED = "unexplained", Policy(_UNSURE)
    UNKNOWN_ACTION = (
        "unknown-action",
        Policy(_UNSURE, "Read this resource in Terraform's own output.", acceptable=False),
    )
