"""The source that an audit cannot read."""

from collections.abc import Iterator

from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import Call, Configuration
from tfsift.hcl import expressions as e

_FETCH = "Run `terragrunt init` in the unit."


def unread_parts(configuration: Configuration) -> Iterator[str]:
    """Each as what is missing and what to do. Raises SourceError for a broken file."""
    if isinstance(configuration, UnitConfiguration):
        yield from _of_unit(configuration)
    for call in configuration.calls:
        if call.parent and not call.downloads and not call.module.names:
            yield f"{call.prefix[:-1]} has no .tf files in {call.source}. Check its `source`."
    for address, source in _missing_calls(configuration):
        if source is None:
            yield f"The source of {address} is not a constant, and it is not installed. Run `init`."


def uninstalled_modules(configuration: Configuration) -> set[str]:
    """The calls of remote modules that `init` has not downloaded. Nobody here can fix their ignores."""
    return {address for address, source in _missing_calls(configuration) if source and not source.startswith(".")}


def _missing_calls(configuration: Configuration) -> Iterator[tuple[str, str | None]]:
    def missing_in(call: Call) -> Iterator[tuple[str, str | None]]:
        for child in call.module.declared("module"):
            name = child.block.labels[0]
            if configuration.call((*call.names, name)) is None:
                yield f"{call.prefix}module.{name}", e.constant_text(child.value("source"))

    for call in configuration.calls:
        yield from missing_in(call)


def _of_unit(unit: UnitConfiguration) -> Iterator[str]:
    if unit.error:
        raise unit.error
    has_copy = bool(unit.files.names(unit.working_copy.folder))
    if not unit.is_remote:
        if unit.module_folder != unit.folder and not unit.files.names(unit.module_folder):
            yield f"Its source, {unit.shown(unit.module_folder)}, has no files. Check `source`."
    elif not has_copy and unit.has_unknown_source:
        yield "Its source cannot be worked out. Set the variables that it uses, or run `terragrunt init` there."
        return
    elif not has_copy:
        yield f"Its remote source has not been downloaded. {_FETCH}"
        return
    if unit.doubts and not has_copy:
        yield f"A file that it generates cannot be worked out. {_FETCH}"
