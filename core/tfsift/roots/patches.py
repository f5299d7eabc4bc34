"""Makes one patch for a set of roots: each makes its own, and they must agree on every file that they share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from tfsift.configuration import settings
from tfsift.errors import RefusedError
from tfsift.patch.patch import FileChange, Patch, build_patch
from tfsift.remedies.intents import AppendBlocks, Record
from tfsift.remedies.offers import Offer
from tfsift.review.review import Review
from tfsift.roots.file_users import FileUsers
from tfsift.roots.shared_blocks import file_of
from tfsift.secrets.credentials import Span
from tfsift.secrets.masker import joined_spans


@dataclass(frozen=True)
class _SharedFile(FileChange):
    versions: tuple[FileChange, ...] = field(default=(), repr=False, compare=False)

    def secret_spans(self, data: bytes) -> list[Span]:
        """Each root's plan knows secrets of its own."""
        return joined_spans([span for version in self.versions for span in version.secret_spans(data)])


def merged_patch(
    reviews: Mapping[str, Review], users: FileUsers, top: Path, labels: Mapping[str, str], offers: Sequence[Offer]
) -> Patch:
    """Rules are recorded in `top`. `labels` has the names of the roots that share a folder with others."""
    parts: dict[str, dict[Offer, None]] = defaultdict(dict)
    for offer in offers:
        for part in offer.parts:
            parts[part.mark.root][part] = None
    patches = {name: _source_patch(reviews[name], list(parts[name])) for name in sorted(parts)}
    edits = list(_agreed_files(patches))
    # The finished files decide what to prove, whatever the offers foresaw.
    to_prove: dict[str, dict[Path, FileChange]] = defaultdict(dict, {offer.mark.root: {} for offer in offers})
    for name, patch in patches.items():
        for file in patch.files:
            to_prove[name][file.path] = file
    for file in edits:
        for name in users.of(file.path):
            to_prove[name][file.path] = file
    files = sorted([*edits, *_settings_files(reviews, top, labels, offers)], key=lambda file: file.path)
    planned = sorted(to_prove.keys() & reviews.keys())
    unplanned = needing_plans(users, edits, offers) - reviews.keys()
    unplanned.update(users.possible(file.path for file in edits))
    return Patch(
        tuple(files),
        tuple(offers),
        {name: Patch(tuple(to_prove[name].values()), tuple(parts[name])) for name in planned},
        tuple(sorted(unplanned)),
    )


def needing_plans(users: FileUsers, files: Iterable[FileChange], offers: Sequence[Offer]) -> set[str]:
    """The roots whose plans the edits can change. A plain rename is right in any root, so its file does not count."""
    renames = {
        intent.call.module.file_for(list(intent.stems), True)
        for offer in offers
        for intent in offer.intents
        if offer.is_plain_rename and isinstance(intent, AppendBlocks)
    }
    paths = {file.path for file in files if file.path not in renames and file.path.name != settings.FILE_NAME}
    for offer in offers:
        edited = set(filter(None, map(file_of, offer.intents)))
        if offer.changes_addresses:
            paths |= edited
        elif offer.can_change_other_roots:
            paths |= edited & renames
    return {name for path in paths for name in users.of(path)}


def _source_patch(review: Review, parts: list[Offer]) -> Patch:
    """One root's edits, without those of `.tfsift.toml`."""
    edits = [
        replace(part, intents=tuple(intent for intent in part.intents if not isinstance(intent, Record)))
        for part in parts
    ]
    return build_patch(review.context.configuration, edits, review.context.secrets)


def _named(root: str) -> str:
    return "This root" if root == "." else root


def _agreed_files(patches: Mapping[str, Patch]) -> Iterator[FileChange]:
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
                    f"{_named(name)} and {_named(other)} need different text in {file.name}.",
                    "Make this change by hand.",
                )
        yield _SharedFile(**vars(first), versions=tuple(by_root.values())) if others else first


def settings_patch(review: Review, top: Path, entries: Sequence[settings.NewEntry]) -> Patch:
    """Adds entries to the `.tfsift.toml` in `top`."""
    path = review.context.configuration.files.real(top / settings.FILE_NAME)
    return Patch(tuple(_with_entries(review, path, entries)), ())


def _settings_files(
    reviews: Mapping[str, Review], top: Path, labels: Mapping[str, str], offers: Sequence[Offer]
) -> Iterator[FileChange]:
    wanted: dict[Path, tuple[Review, list[settings.Rule | settings.Acceptance]]] = {}
    for offer in offers:
        review = reviews[offer.mark.root]
        source = review.context.configuration
        for entry in (intent.entry for intent in offer.intents if isinstance(intent, Record)):
            if isinstance(entry, settings.Acceptance):
                entry = msgspec.structs.replace(entry, root=labels.get(offer.mark.root, ""))
            folder = top if isinstance(entry, settings.Rule) else source.folder
            wanted.setdefault(source.files.real(folder / settings.FILE_NAME), (review, []))[1].append(entry)
    for path, (review, entries) in wanted.items():
        yield from _with_entries(review, path, entries)


def _with_entries(review: Review, path: Path, entries: Sequence[settings.NewEntry]) -> Iterator[FileChange]:
    source = review.context.configuration
    if not path.is_relative_to(source.repository):
        raise RefusedError(f"{path} is outside the repository.", "Replace the link that leads there with a file.")
    old = source.files.read(path)
    if (new := settings.with_entries(old, entries)) and new != old:
        name = path.relative_to(source.repository).as_posix()
        yield FileChange(path, name, old, new, False, review.context.secrets)
