"""One patch for many roots: each makes its own, and they must agree on every file that they share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from tfsift.configuration import settings
from tfsift.errors import RefusedError
from tfsift.patch.patch import FileChange, Patch, build_patch
from tfsift.remedies.intents import Record
from tfsift.remedies.offers import Mark, Offer, Refusal
from tfsift.review.review import Review
from tfsift.review.suggestions import is_harmless
from tfsift.roots.offers import JointOffer, Spread
from tfsift.secrets.credentials import Span
from tfsift.secrets.masker import joined_spans


@dataclass(frozen=True)
class _SharedFile(FileChange):
    versions: tuple[FileChange, ...] = field(default=(), repr=False, compare=False)

    def secret_spans(self, data: bytes) -> list[Span]:
        """Each root's plan knows secrets of its own."""
        return joined_spans([span for one in self.versions for span in one.secret_spans(data)])


@dataclass(frozen=True, eq=False)
class JointPatch(Patch):
    parts: Mapping[str, Patch] = field(default_factory=dict)
    """What to prove in each root."""
    unseen: tuple[str, ...] = ()


def _offers(spread: Spread, marks: Iterable[Mark]) -> Iterator[JointOffer]:
    for mark in dict.fromkeys(marks):
        offer = spread.offer(mark)
        if isinstance(offer, Refusal):
            where = " ".join(filter(None, mark.spot))
            where = spread.reviews[mark.root].scrub(where) if mark.root in spread.reviews else where
            raise RefusedError(f"Cannot {mark.remedy.replace('-', ' ')} {where}: {offer.reason}", offer.instead)
        yield offer


def _extensions(spread: Spread) -> Iterator[JointOffer]:
    for name, review in spread.reviews.items():
        for rule in review.settings.rule if review.context.configuration.has_source else ():
            offer = spread.followers[name].extension(rule)
            if offer.intents and is_harmless(joint := spread.joined(offer)):
                yield joint


def joint_patch(
    spread: Spread, top: Path, labels: Mapping[str, str], marks: Iterable[Mark], extend_rules: bool
) -> JointPatch:
    """Rules are recorded in `top`. `labels` has the names of the roots that share a folder with others."""
    return merged(spread, top, labels, [*_offers(spread, marks), *(_extensions(spread) if extend_rules else ())])


def merged(spread: Spread, top: Path, labels: Mapping[str, str], offers: Sequence[JointOffer]) -> JointPatch:
    by_root: dict[str, dict[Offer, None]] = defaultdict(dict)
    for part in (part for offer in offers for part in offer.parts):
        by_root[part.mark.root][part] = None
    marked = {offer.mark.root for offer in offers}
    patches = {name: _own_patch(spread.reviews[name], list(parts)) for name, parts in sorted(by_root.items())}
    edits = list(_agreed(patches))
    # The finished files decide what to prove, whatever the offers foresaw.
    proven: dict[str, dict[Path, FileChange]] = defaultdict(dict, {name: {} for name in marked})
    for name, patch in patches.items():
        for file in patch.files:
            proven[name][file.path] = file
    for file in edits:
        for name in spread.users.of(file.path):
            proven[name][file.path] = file
    return JointPatch(
        tuple(sorted([*edits, *_records(spread, top, labels, offers)], key=lambda file: file.path)),
        tuple(offers),
        parts={
            name: Patch(tuple(files.values()), tuple(by_root[name]))
            for name, files in sorted(proven.items())
            if name in spread.reviews
        },
        unseen=tuple(
            sorted({*proven.keys() - spread.reviews.keys(), *spread.users.perhaps(one.path for one in edits)})
        ),
    )


def _own_patch(review: Review, parts: list[Offer]) -> Patch:
    edits = [replace(part, intents=tuple(i for i in part.intents if not isinstance(i, Record))) for part in parts]
    return build_patch(review.context.configuration, edits, review.context.secrets)


def _agreed(patches: Mapping[str, Patch]) -> Iterator[FileChange]:
    versions: dict[Path, dict[str, FileChange]] = defaultdict(dict)
    for name, patch in patches.items():
        for file in patch.files:
            versions[file.path][name] = file
    for by_root in versions.values():
        (name, first), *others = by_root.items()
        for other, file in others:
            if file.old != first.old:
                raise RefusedError(f"{file.name} changed between the plans of {name} and {other}.", "Plan again.")
            if file.new != first.new:
                raise RefusedError(
                    f"{name} and {other} need different text in {file.name}.",
                    "Make this change by hand, or ignore the row instead.",
                )
        yield _SharedFile(**vars(first), versions=tuple(by_root.values())) if others else first


def _records(
    spread: Spread, top: Path, labels: Mapping[str, str], offers: Sequence[JointOffer]
) -> Iterator[FileChange]:
    wanted: dict[Path, tuple[Review, list[settings.Rule | settings.Acceptance]]] = {}
    for offer in offers:
        review = spread.reviews[offer.mark.root]
        source = review.context.configuration
        for entry in (intent.entry for intent in offer.intents if isinstance(intent, Record)):
            if isinstance(entry, settings.Acceptance):
                entry = msgspec.structs.replace(entry, root=labels.get(offer.mark.root, ""))
            folder = top if isinstance(entry, settings.Rule) else source.folder
            wanted.setdefault(source.files.real(folder / settings.FILE_NAME), (review, []))[1].append(entry)
    for path, (review, entries) in wanted.items():
        source = review.context.configuration
        if not path.is_relative_to(source.repository):
            raise RefusedError(f"{path} is outside the repository.", "Replace the link that leads there with a file.")
        old = source.files.read(path)
        if (new := settings.with_entries(old, entries)) and new != old:
            yield FileChange(
                path, path.relative_to(source.repository).as_posix(), old, new, False, review.context.secrets
            )
