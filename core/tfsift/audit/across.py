"""An audit of many roots. What one root does not need in a shared file, another may."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path

from tfsift.audit import audit
from tfsift.audit.concerns import Concern
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.roots.offers import Spread
from tfsift.roots.patches import JointPatch, merged
from tfsift.roots.shared_blocks import file_of, signature


def audit_all(spread: Spread, top: Path) -> list[Concern]:
    """A fix stands only where every root that uses its file asks for it. Files are named from `top`."""
    found = {name: audit(review) for name, review in spread.reviews.items()}
    asking: dict[Hashable, set[str]] = defaultdict(set)
    for name, concerns in found.items():
        for intent in (intent for one in concerns for intent in one.fix):
            asking[signature(intent)].add(name)

    def placed(name: str) -> Iterator[Concern]:
        folder = spread.reviews[name].context.configuration.folder
        for one in found[name]:
            is_agreed = all(asking[signature(i)].issuperset(spread.users.of(file_of(i))) for i in one.fix)
            file = Path(os.path.relpath(folder / one.file, top)).as_posix()
            yield one._replace(root=name, file=file, fix=one.fix if is_agreed else ())

    return sorted((one for name in found for one in placed(name)), key=lambda one: (one.file, one.line, one.root))


def fixes_for_all(spread: Spread, top: Path, concerns: list[Concern]) -> JointPatch:
    marks = ((Mark(Remedy.IGNORE_HERE, one.address, None, root=one.root), one) for one in concerns if one.fix)
    return merged(spread, top, {}, [spread.joined(Offer(m, one.kind, (), intents=one.fix)) for m, one in marks])
