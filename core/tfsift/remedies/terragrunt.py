"""Terragrunt's limits on edits: files that it copies or generates, and modules that several units share."""

from functools import lru_cache
from pathlib import Path

from tfsift.configuration.terragrunt.layout import CACHE, SIGNATURE, UnitConfiguration
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.tree import Configuration, Declared
from tfsift.errors import RefusedError

OVERRIDE = "tfsift_override.tf"
_DEEPEST_UNIT = 6


def why_lost(configuration: Configuration, file: Path) -> str | None:
    """Why Terragrunt would discard an edit of this file, or None."""
    unit = configuration if isinstance(configuration, UnitConfiguration) else None
    file = template_of(configuration, file)
    if unit and file.is_relative_to(unit.fetched):
        if file in unit.written.values():
            return "tfsift cannot work out its generate block"
        return (
            "tfsift cannot work out the unit's source"
            if unit.has_unknown_source
            else "it is in the unit's remote source"
        )
    if ".terragrunt-stack" in file.parts:
        return "its file is one that Terragrunt copies from a stack's template"
    if CACHE in file.parts:
        return "its file is in a copy that Terragrunt makes"
    is_generated = (configuration.files.read(file) or b"").startswith(SIGNATURE)
    return "its file is one that Terragrunt generates" if is_generated else None


def template_of(configuration: Configuration, file: Path) -> Path:
    """The file that changes if this one is edited."""
    generated = configuration.generated.get(file) if isinstance(configuration, UnitConfiguration) else None
    return generated.template.path if generated else file


def is_computed(configuration: Configuration, file: Path, offset: int) -> bool:
    """Whether a byte of a generated file comes from an expression, and so has no place in the template."""
    generated = configuration.generated.get(file) if isinstance(configuration, UnitConfiguration) else None
    return generated is not None and not generated.is_written_out(offset)


def ignore_file(configuration: Configuration, declared: Declared) -> Path:
    """Where an ignore goes. A file in the unit can override a block of a remote source, though not of its modules."""
    file = declared.declaration.ignore_holder.file.path
    is_remote = isinstance(configuration, UnitConfiguration) and file.is_relative_to(configuration.fetched)
    return configuration.folder / OVERRIDE if is_remote and not declared.call.parent else file


def alternative(configuration: Configuration) -> str:
    """What to do instead, for a block that cannot be edited."""
    if isinstance(configuration, UnitConfiguration) and configuration.is_remote:
        return "Make the change in the source's repository and raise its version here, or point `source` at a copy."
    return "Make the change where that file is kept."


@lru_cache(maxsize=1)
def may_generate(configuration: Configuration) -> bool:
    """Whether Terragrunt may add files that tfsift does not see, as to a module that is reviewed without its unit."""
    files, level = configuration.files, [configuration.repository]
    if isinstance(configuration, UnitConfiguration):
        return bool(configuration.doubts) and not files.names(configuration.working_copy.folder)
    settings = configuration.root.module.blocks("terraform")
    backends = [inner for block in settings for name in ("backend", "cloud") for inner in block.blocks(name)]
    if any(backend.attributes for backend in backends) or "terraform.tfstate" in files.names(configuration.folder):
        return False
    for _ in range(_DEEPEST_UNIT):
        if any(UNIT_FILE in files.names(folder) for folder in level):
            return True
        level = [folder / name for folder in level for name in files.folders(folder) if not name.startswith(".")]
    return False


def check_own_root(configuration: Configuration, what: str) -> None:
    """Refuses blocks that fit one state where several units may share the root module."""
    if not isinstance(configuration, UnitConfiguration) and may_generate(configuration):
        raise RefusedError(
            f"Terragrunt may run this module for several units, and {what} fit only one of them.",
            "Name the unit's folder with -C.",
        )
