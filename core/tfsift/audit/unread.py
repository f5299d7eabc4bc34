"""The source that an audit cannot read."""

from collections.abc import Iterator
from typing import NamedTuple

from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Configuration
from tfsift.hcl import expressions as e

NOT_READ = "not-read"
UNIT_SOURCE = "terraform.source"
_TERRAGRUNT_INIT = "Run `terragrunt init` in the unit."


class Unread(NamedTuple):
    why: str
    """What is wrong, and what to do."""
    address: str | None = None
    """What a waiver names. Broken source has none, as it must be fixed."""
    root: str = "."
    waived: str | None = None


def unread_parts(configuration: Configuration) -> Iterator[Unread]:
    """Raises SourceError for a broken file."""
    fetch = f"Run `{'tofu' if configuration.opentofu else 'terraform'} get` in the root module."
    if isinstance(configuration, UnitConfiguration):
        fetch = _TERRAGRUNT_INIT
        yield from _of_unit(configuration)
    for call in configuration.calls:
        for declaration in call.module.declared("module"):
            name, source = declaration.block.labels[0], e.constant_text(declaration.value("source"))
            child, address = configuration.call((*call.names, name)), f"{call.prefix}module.{name}"
            if child and child.module.names:
                continue
            if source is None:
                yield Unread(f"Its `source` is not a constant, and it is not installed. {fetch}", address)
            elif not source.startswith("."):
                yield Unread(f"It has not been downloaded. {fetch}", address)
            elif child:
                yield Unread(f"{address} has no .tf files in {source}. Check its `source`.")
            else:
                yield Unread(f"{address} calls itself, or is nested too deeply. Check its `source`.")


def _of_unit(unit: UnitConfiguration) -> Iterator[Unread]:
    if unit.error:
        raise unit.error
    has_copy = bool(unit.files.names(unit.working_copy.folder))
    if not unit.is_remote:
        if unit.module_folder != unit.folder and not unit.files.names(unit.module_folder):
            yield Unread(f"Its source, {unit.shown(unit.module_folder)}, has no files. Check `source`.")
    elif not has_copy:
        if unit.has_unknown_source:
            why = "It cannot be worked out. Set the variables that it uses, or run `terragrunt init` in the unit."
        else:
            why = f"It is remote, and has not been downloaded. {_TERRAGRUNT_INIT}"
        yield Unread(why, UNIT_SOURCE)
        return
    if not has_copy:
        for label in _unknown_generate_blocks(unit):
            yield Unread(
                f"Only Terragrunt can work out the file that it writes. {_TERRAGRUNT_INIT}", f"generate.{label}"
            )


def _unknown_generate_blocks(unit: UnitConfiguration) -> Iterator[str]:
    """Their labels, and `?` for blocks of an include that cannot be worked out."""
    blocks = unit.unit.settings.at("generate").data if unit.unit else None
    labels = {id(block): label for label, block in blocks.items()} if isinstance(blocks, dict) else {}
    return (labels.get(id(doubt.inputs[0]), "?") for doubt in unit.doubts)
