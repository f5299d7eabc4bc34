"""Where a person would edit a row's value."""

import os
from collections.abc import Iterable, Iterator

from tfsift.classify.change import Change, SetAt
from tfsift.classify.context import Context
from tfsift.classify.new_instances import data_site, has_objects
from tfsift.configuration.bodies import site_of
from tfsift.configuration.interpreter import Scope
from tfsift.configuration.tree import Declared
from tfsift.evidence import blame
from tfsift.hcl.expressions import Expression
from tfsift.plan.addresses import parse_address
from tfsift.values.paths import Steps


def set_at(context: Context, row: Change) -> SetAt | None:
    def find() -> SetAt | None:
        is_gone = row.difference.config is None if row.difference else row.action == "delete"
        if row.edit and is_gone:  # nothing sets it since that edit
            return row.edit.place
        sites = context.edited_at.get((row.address, row.steps))
        if sites is None and row.difference:
            value = context.value_without_replacements(row.address, row.steps)
            sites = blame.against_state(row.difference.live, value) if value else None
        elif sites is None:
            sites = list(_instance_sites(context, row))
        return first_editable(context, row.address, row.steps, sites or ())

    return context.once(("set at", row.address, row.action, row.steps), lambda: context.from_source(find))


def first_editable(context: Context, address: str, steps: Steps, sites: Iterable[Expression]) -> SetAt | None:
    """The first of `sites` outside a downloaded module; failing that, the block or the call of its module."""
    declared = context.declared(address)
    places = (editable_place(context, site) for site in (*sites, *(block_sites(declared, steps) if declared else ())))
    return next(filter(None, places), None)


def editable_place(context: Context, site: Expression) -> SetAt | None:
    """None in a downloaded module."""
    configuration = context.configuration
    if not (file := configuration.sources.holding(site)):
        return None
    written, line = configuration.written_at(file, site.start)

    def name() -> str:
        is_fetched = os.path.commonpath([written, configuration.fetched]) == str(configuration.fetched)
        return "" if is_fetched else os.path.relpath(written, configuration.repository)

    shown = context.once(("shown", file), name)
    return SetAt(written, shown, line) if shown else None


def block_sites(declared: Declared, steps: Steps) -> Iterator[Expression]:
    holder = (steps and declared.declaration.holder(str(steps[0]))) or declared.declaration.block
    yield site_of(next(iter(holder.blocks(str(steps[0]))), holder) if steps else holder)
    call = declared.call
    while call.parent and call.declaration:
        yield site_of(call.declaration.block)
        call = call.parent


def _instance_sites(context: Context, row: Change) -> Iterator[Expression]:
    """For an output, its block. For an instance that comes or goes while others stay, what decides on it."""
    if output := context.configuration.root.module.declarations.get(("output", row.address.removeprefix("output."))):
        yield site_of(output.block)
    address, declared = parse_address(row.address), context.declared(row.address)
    if address is None or declared is None or row.action not in ("create", "delete"):
        return
    if row.action == "create":
        if site := data_site(context, address):
            yield site
        if not has_objects(context, declared):
            return
    call, declaration, key, module = declared.call, declared.declaration, address.key, address.module
    while True:
        members = context.evaluator.repetition(declaration, Scope(call, module))
        if members and key is not None and (row.action == "create" or members.get(key) is None):
            yield from filter(None, (members.at(key).site, members.site))
        if not (call.parent and call.declaration):
            return
        declaration, key, module = call.declaration, module[-1].key, module[:-1]
        call = call.parent
