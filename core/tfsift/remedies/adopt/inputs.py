"""The places where a Terragrunt unit's input could get another value."""

from collections.abc import Iterator
from pathlib import Path

from tfsift.configuration.functions.encodings import FILE
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.terragrunt.reader import UNIT_FILE
from tfsift.configuration.value import Value
from tfsift.hcl import expressions as e
from tfsift.hcl.code import expression, key_text, literal
from tfsift.hcl.locators import Locator, descend
from tfsift.hcl.setters import Edit
from tfsift.hcl.source import SourceFile
from tfsift.remedies.adopt import writing
from tfsift.remedies.adopt.candidates import Candidate, Rank, TraceFrame, has_maps, is_reference, links_of
from tfsift.remedies.adopt.expressions import ExpressionTracer
from tfsift.remedies.adopt.value_edits import ValueEdit, applied, typed_like
from tfsift.remedies.intents import Seed


def input_places(
    tracer: ExpressionTracer, unit: UnitConfiguration, name: str, now: Value, frame: TraceFrame, edit: ValueEdit
) -> Iterator[Candidate]:
    """Proposes the place where the input is written. If other units may read that too, the unit's own file is first.

    `now` is the input or, if there is none, the variable's default.
    """
    given = unit.unit.inputs.get(name) if unit.unit else None
    written = list(_at_site(tracer, unit.unit.inputs, frame, edit.under(name))) if unit.unit and given else []
    is_shared = any(_may_serve_others(unit, place.file.path) for place in written)
    yield from (place._replace(rank=Rank.OVERRIDE if is_shared else place.rank) for place in written)
    cuts = links_of(given.site, now) if given and given.site and is_reference(now) else ()
    if is_reference(now) and (edit.steps or not cuts or any(now.parts)):
        return
    file = unit.sources.at(unit.folder / UNIT_FILE)
    # A copy of a shared map would miss all its later edits.
    if given and has_maps(now):
        ways = list(_on_top(unit, file, name, edit))
    else:
        scalar = edit._replace(value=typed_like((given or now).data, edit.value))
        ways = [_input(file, name, now, edit if edit.steps else scalar)]
    inputs, rank = file.body.value("inputs"), Rank.OVERRIDE if written and not is_shared else Rank.IN_PLACE
    yield from (
        Candidate(intents, file, inputs.start if inputs else 0, frame, rank, cuts=cuts) for intents in ways if intents
    )


def _input(file: SourceFile, name: str, now: Value, edit: ValueEdit) -> writing.Intents:
    if at := writing.own_inputs(file):
        return tuple(writing.new_input(at._replace(steps=(*at.steps, name)), now, edit))
    inputs = file.body.value("inputs")
    assert inputs
    return writing.extension(file, inputs, ValueEdit((name,), "set", applied(now.plain, edit)), False)


def _on_top(unit: UnitConfiguration, file: SourceFile, name: str, edit: ValueEdit) -> Iterator[writing.Intents]:
    """One entry of the unit's own, over a map that it includes or refers to."""
    at, keys = writing.own_inputs(file), [step for step in edit.steps if isinstance(step, str)]
    if not (at and unit.unit and edit.action == "set" and keys and len(keys) == len(edit.steps)):
        return
    way, missing = descend(file.body, (*at.steps, name))
    own = None if missing else way[-1].node
    if len(keys) == 1 and isinstance(own, e.Expression) and not isinstance(own, e.Object):
        yield writing.extension(file, own, edit, False)
    parent = next((include for include in unit.unit.reader.included() if include.inputs.get(name)), None)
    if parent and parent.is_deep:
        yield (Edit("set", at._replace(steps=(*at.steps, name, *keys)), literal(edit.value)),)
    elif parent and missing and len(keys) == 1 and all(key_text(word) == word for word in (*parent.block.labels, name)):
        included = ".".join(("include", *parent.block.labels, "inputs", name))
        code = expression(f"merge({included}, {{}})")._replace(plain_json="")  # this is no file of constants
        entry = Edit("set", at._replace(steps=(*at.steps, name, 1, *keys)), literal(edit.value))
        expose = Edit("set", Locator(file.path, (), ("include", parent.nth, "expose")), literal(True))
        yield Seed("set", at._replace(steps=(*at.steps, name)), code), entry, expose


def _at_site(tracer: ExpressionTracer, value: Value, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
    """Names mean something else in Terragrunt's files, so this goes by the sites of the value's parts."""
    if value.operation == "merge" and edit.steps:
        holders = [part for part in value.inputs if part.get(edit.steps[0])]
        for part in holders[-1:] or reversed(value.inputs):
            yield from _at_site(tracer, part, frame, edit)
        return
    if value.operation == "yamldecode" and value.inputs[0].operation == FILE and (text := value.inputs[0].site):
        from tfsift.remedies.adopt.yaml_files import in_yaml

        if holder := tracer.configuration.sources.holding(text):
            for intents in in_yaml(holder, edit):
                yield from tracer.place(intents, text, frame)
        return
    if edit.steps and not edit.is_here and (inner := value.get(edit.steps[0])):
        yield from _at_site(tracer, inner, frame, edit.inner)
        return
    site = value.site
    file = tracer.configuration.sources.holding(site) if site else None
    if site is None or file is None:
        return
    if not any(site.references()) or (isinstance(site, e.Object | e.List) and edit.is_here):
        yield from tracer.into(site, frame, edit, overrides=False)
    elif isinstance(site, e.Object) and len(edit.steps) == 1 and not value.get(edit.steps[0]):
        yield from tracer.place(writing.in_collection(file, site, edit), site, frame)
    elif isinstance(site, e.Object | e.List) and not edit.steps and not is_reference(value):
        yield from tracer.place(writing.overwritten(file, site, applied(value.plain, edit)), site, frame, Rank.OVERRIDE)


def _may_serve_others(unit: UnitConfiguration, path: Path) -> bool:
    if not unit.folder.is_relative_to(path.parent):
        return not path.is_relative_to(unit.folder)
    folders = [] if path.parent == unit.folder else [path.parent]
    for folder in folders:
        if folder not in (unit.folder, path.parent) and UNIT_FILE in unit.files.names(folder):
            return True
        folders += [folder / name for name in unit.files.folders(folder) if not name.startswith(".")]
    return False
