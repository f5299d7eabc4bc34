"""The files that a set of marks changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tfsift.configuration.tree import Configuration
from tfsift.errors import RefusedError
from tfsift.patch.assembly import assemble
from tfsift.patch.unified import unified
from tfsift.plan.secrets import Secrets
from tfsift.remedies.offers import Offer


@dataclass(frozen=True)
class FileChange:
    path: Path
    name: str
    """The path from the top of the repository."""
    old: bytes | None = field(repr=False)
    new: bytes = field(repr=False)
    executable: bool = False


@dataclass(frozen=True, eq=False)
class Patch:
    """`files`, `offers`, `diff` and `preview` are public."""

    files: tuple[FileChange, ...]
    offers: tuple[Offer, ...]
    secrets: Secrets = field(default_factory=Secrets, repr=False)

    def _is_secret(self, line: bytes) -> bool:
        text = line.decode(errors="replace")
        return self.secrets.scrub_source(text) != text

    def _diff(self, file: FileChange) -> bytes:
        return unified(file.name, file.old, file.new, file.executable, self._is_secret)

    def diff(self) -> bytes:
        """What `git apply` takes at the top of the repository. Refuses if that would have to quote a secret."""
        diffs = [self._diff(file) for file in self.files]
        for file, diff in zip(self.files, diffs, strict=True):
            if self.secrets and any(self._is_secret(line) for line in diff.partition(b"\n@@")[2].split(b"\n")):
                raise RefusedError(
                    f"A patch file would have to quote a line of {file.name} that holds a sensitive value.",
                    "Edit the files in place (--write), or move the value out of the source.",
                )
        return b"".join(diffs)

    def preview(self, file: FileChange) -> str:
        """One file's hunks for the eye, with secrets masked."""
        _, marker, hunks = self._diff(file).decode(errors="replace").partition("\n@@")
        return self.secrets.scrub_source(marker[1:] + hunks).replace("\r\n", "\n") or "(an empty or binary file)\n"


def build_patch(configuration: Configuration, offers: Iterable[Offer], secrets: Secrets) -> Patch:
    offers = tuple(offers)
    draft = assemble(configuration, (intent for offer in offers for intent in offer.intents))
    files = []
    for path, new in sorted(draft.edited.items()):
        if (old := configuration.files.read(path)) != new:
            if not path.is_relative_to(configuration.repository):
                raise RefusedError(
                    f"{path} is outside the repository.", "Replace the link that leads there with a file."
                )
            files.append(
                FileChange(
                    path, path.relative_to(configuration.repository).as_posix(), old, new, path in draft.executable
                )
            )
    return Patch(tuple(files), offers, secrets)
