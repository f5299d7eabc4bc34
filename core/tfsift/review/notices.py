"""What a reader of a review must know about its limits, and the check that plan and source belong together."""

import datetime
from collections.abc import Iterator, Sequence

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.configuration.settings import Settings
from tfsift.errors import TfsiftError
from tfsift.plan.differences import UNSHAPED
from tfsift.review.mocks import mock_notices
from tfsift.words import listed

_MOST_GAPS = 3


def _undeclared(context: Context) -> tuple[list[str], int]:
    """The plan's top-level resources and module calls that the root module lacks, and how many there are in all."""
    module = context.configuration.root.module
    names = set()
    for resource in context.plan.resources:
        if resource.change.actions not in (("delete",), ("forget",)) and resource.mode != "data":
            kind, _, rest = resource.address.partition(".")
            names.add((kind, rest.partition(".")[0].partition("[")[0]))
    missing = [n for n in names if (n if n[0] == "module" else ("resource", *n)) not in module.declarations]
    if missing:  # a split leaves `removed` where the block was
        removed = {origin.text for block in module.blocks("removed") if (origin := block.value("from"))}
        missing = [name for name in missing if ".".join(name) not in removed]
    return sorted(".".join(name) for name in missing), len(names)


def _mismatch(context: Context) -> tuple[list[str], int]:
    return context.once(("undeclared",), lambda: context.from_source(lambda: _undeclared(context)) or ([], 0))


def refuse_other_configuration(context: Context) -> None:
    missing, total = _mismatch(context)
    folder = context.configuration.folder
    if len(missing) * 2 > total:
        raise TfsiftError(
            f"{context.plan.name} is from another configuration: {folder} has no {listed(missing)}.",
            "Name the plan's root module with -C, or plan again if the source has changed.",
        )


def _leaves_resources_out(context: Context) -> bool:
    """OpenTofu, and Terraform before 1.8, do not say so. It shows in an object or a new block that has no entry."""
    plan = context.plan
    if plan.is_partial or plan.document.complete is not None:
        return plan.is_partial
    if all(resource.change.actions == ("delete",) for resource in plan.resources if resource.mode != "data"):
        return False  # it may be a plan with -destroy
    absent = [address for address in plan.configured if address not in plan.by_block]
    return bool(context.from_source(lambda: any(_must_have_an_instance(context, address) for address in absent)))


def _must_have_an_instance(context: Context, address: str) -> bool:
    declared = context.declared(address)
    if declared is None or declared.declaration.block.type != "resource":
        return False
    declarations, call = [declared.declaration], declared.call
    while call.parent and call.declaration:
        declarations.append(call.declaration)
        call = call.parent
    for declaration in declarations:
        lifecycles = (block for layer in declaration.layers for block in layer.blocks("lifecycle"))
        if declaration.value("count") or declaration.value("for_each") or any(b.value("enabled") for b in lifecycles):
            return False
    return True


def notices(context: Context, changes: Sequence[Change], settings: Settings, today: datetime.date) -> Iterator[str]:
    document = context.plan.document
    is_refresh_only = any(change.action == "refresh" for change in changes[-1:])
    if document.errored:
        yield "Planning failed part-way, so this plan is incomplete and cannot be applied."
    elif document.complete is False or (not is_refresh_only and _leaves_resources_out(context)):
        yield "This plan is partial (-target, or deferred changes): other changes may be waiting."
    if is_refresh_only:
        yield "This is a refresh-only plan: applying it changes the state and no object."
    if changes and not context.configuration.has_source:
        is_unit = bool(context.configuration.wrapper_files)
        next_step = "Run `terragrunt init` to download it." if is_unit else "Name the root module with -C."
        yield f"No source here, so there are no remedies and less evidence. {next_step}"
    yield from mock_notices(context)
    yield from context.authorships.notices
    if missing := _mismatch(context)[0]:
        yield f"The source has changed since the plan: it has no {listed(missing)}."
    yield from (f"{error.cause} Remedies and evidence from it are missing." for error in context.source_errors.values())
    for gap in list(context.gaps)[:_MOST_GAPS]:
        yield f"Git history was not used for some changes: {gap}."
    unshaped = {
        c.resource.type for c in changes if c.difference and c.difference.stop_reason == UNSHAPED and c.resource
    }
    if unshaped:
        yield f"No schema for parts of {listed(sorted(unshaped))}, so collections are shown whole. Run `init`."
    for acceptance in settings.accept:
        if acceptance.expires and acceptance.expires < today:
            yield f"The acceptance of {acceptance.address} {acceptance.path} expired on {acceptance.expires}."
