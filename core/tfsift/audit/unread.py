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


def harmless_gaps(configuration: Configuration, root: str) -> Iterator[tuple[str, str]]:
    """What was not read and has no ignore that could be fixed here: a kind, with a module's or a root's name."""
    for address, source in _missing_calls(configuration):
        if source and not source.startswith("."):
            yield "Not read, as `init` has not downloaded them", address
    if isinstance(configuration, UnitConfiguration) and configuration.has_source:
        if configuration.doubts and not _has_copy(configuration):
            yield "Read without a file that only Terragrunt can generate", root
        if configuration.is_source_assumed:
            yield "Read from the local `source`, though the environment may choose a remote one", root


def _has_copy(unit: UnitConfiguration) -> bool:
    return bool(unit.files.names(unit.working_copy.folder))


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
    has_copy = _has_copy(unit)
    if not unit.is_remote:
        if unit.module_folder != unit.folder and not unit.files.names(unit.module_folder):
            yield f"Its source, {unit.shown(unit.module_folder)}, has no files. Check `source`."
    elif not has_copy and unit.has_unknown_source:
        yield "Its source cannot be worked out. Set the variables that it uses, or run `terragrunt init` there."
        return
    elif not has_copy:
        yield f"Its remote source has not been downloaded. {_FETCH}"
        return
    texts = (part.site.text for doubt in unit.doubts for part in doubt.inputs[0].throughout() if part.site)
    if not has_copy and any("ignore_changes" in text for text in texts):
        yield f"A file that it generates has an ignore, and cannot be worked out. {_FETCH}"
