"""The files that a set of marks changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from tfsift.configuration.tree import Configuration
from tfsift.errors import RefusedError
from tfsift.patch.assembly import assemble
from tfsift.patch.unified import Diff, is_binary, unified
from tfsift.remedies.cycles import check_no_cycle
from tfsift.remedies.offers import Offer
from tfsift.secrets.archives import unpacked
from tfsift.secrets.credentials import Span
from tfsift.secrets.encodings import readable
from tfsift.secrets.masker import Secrets, masked

_DATA_FILES = (".yaml", ".yml", ".env", ".ini", ".conf", ".cfg", ".properties")


@dataclass(frozen=True)
class FileChange:
    path: Path
    name: str
    """The path from the top of the repository."""
    old: bytes | None = field(repr=False)
    new: bytes = field(repr=False)
    executable: bool = False
    secrets: Secrets = field(default_factory=Secrets, repr=False, compare=False)

    def secret_spans(self, data: bytes) -> list[Span]:
        """The offsets of the secrets in a version of this file."""
        text = data.decode(errors="surrogateescape")
        # A new file is a copy of a published module, whose random strings are its own, or its remedy has checked it.
        spans = self.secrets.in_source(text, self.path.name.endswith(_DATA_FILES), by_look=self.old is not None)
        cuts = [0, *(cut for span in spans for cut in span)]
        offsets = list(accumulate(len(text[a:b].encode(errors="surrogateescape")) for a, b in pairwise(cuts)))
        return list(zip(offsets[::2], offsets[1::2], strict=True))

    def _masked(self, data: bytes) -> bytes:
        # In Latin-1 a character is a byte, whatever the file's own encoding.
        return masked(data.decode("latin-1"), self.secret_spans(data)).encode("latin-1")

    def _diff(self) -> Diff:
        return unified(self.name, self.old, self.new, self.executable, self._masked)

    def _checked_diff(self) -> bytes:
        """A patch file holds all of a new binary file, merely compressed."""
        diff, (content, is_whole) = self._diff(), unpacked(self.new)
        is_packed = is_binary(self.new) or content != self.new
        if diff.is_masked:
            problem = f"quote a line of {self.name} that holds a sensitive value"
        elif is_packed and self.secrets.in_source(readable(content.replace(b"\0\0", b"\1")), by_look=False):
            problem = f"carry {self.name}, which holds a sensitive value"
        elif not is_whole:
            problem = f"carry {self.name}, which cannot be searched for sensitive values"
        else:
            return diff.text
        raise RefusedError(
            f"A patch file would have to {problem}.",
            "Edit the files in place (--write), or move the value out of the source.",
        )


@dataclass(frozen=True, eq=False)
class Patch:
    """`files`, `offers`, `diff` and `preview` are public."""

    files: tuple[FileChange, ...]
    offers: tuple[Offer, ...]
    parts: Mapping[str, "Patch"] = field(default_factory=dict)
    """What to prove in each root. A part has no parts."""
    unplanned_roots: tuple[str, ...] = ()
    """The roots that it reaches and that have no plan."""

    @property
    def can_change_other_roots(self) -> bool:
        return any(offer.can_change_other_roots for offer in self.offers)

    def diff(self) -> bytes:
        """What `git apply` takes at the top of the repository. Refuses if that would have to quote a secret."""
        return b"".join(file._checked_diff() for file in self.files)

    def preview(self, file: FileChange) -> str:
        """One file's hunks to show, with secrets masked."""
        _, marker, hunks = file._diff().text.decode(errors="replace").partition("\n@@")
        return (marker[1:] + hunks).replace("\r\n", "\n") or "(an empty or binary file)\n"


def build_patch(configuration: Configuration, offers: Iterable[Offer], secrets: Secrets) -> Patch:
    offers = tuple(offers)
    check_no_cycle([reference for offer in offers for reference in offer.new_references])
    draft = assemble(configuration, (intent for offer in offers for intent in offer.intents))
    files = []
    for path, new in sorted(draft.edited.items()):
        if (old := configuration.files.read(path)) != new:
            if not path.is_relative_to(configuration.repository):
                raise RefusedError(
                    f"{path} is outside the repository.", "Replace the link that leads there with a file."
                )
            name = path.relative_to(configuration.repository).as_posix()
            files.append(FileChange(path, name, old, new, path in draft.executable, secrets))
    refuse_new_secrets(files)
    return Patch(tuple(files), offers)


def refuse_new_secrets(files: Sequence[FileChange]) -> None:
    """No edit takes a secret from the plan into the source. A new file is a copy, or its remedy has checked it."""
    for file in (file for file in files if file.old is not None):
        old_lines = set((file.old or b"").splitlines())
        added = b"\n".join(line for line in dict.fromkeys(file.new.splitlines()) if line not in old_lines)
        for secret in {added[start:end] for start, end in file.secret_spans(added)}:
            is_telling = file.secrets.found_in(secret.decode(errors="replace"))
            if is_telling and not any(secret in (other.old or b"") for other in (file, *files)):
                raise RefusedError(
                    f"The patch would write a sensitive value into {file.name}.",
                    "Pass that value in through a sensitive variable.",
                )
