"""Edits a Terragrunt unit's generated files through their templates, and its remote source through an override."""

from tfsift.configuration.declarations import ignores_in
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.value import NotKnownError
from tfsift.errors import RefusedError
from tfsift.hcl.lists import Item, list_lines
from tfsift.hcl.source import Block
from tfsift.hcl.text import quote
from tfsift.patch.draft import Draft
from tfsift.values.paths import format_path


def override_of(block: Block, items: list[Item]) -> str:
    """An override block that adds ignores. Its list replaces the block's own, so it repeats those entries."""
    kept = [format_path(entry.steps) if entry.steps else entry.expression.text for entry in ignores_in(block)]
    lines = list_lines("ignore_changes", [*(Item(code, code, "") for code in kept), *items], "lifecycle")
    body = "".join(f"  {line}\n" for line in lines)
    return f"resource {' '.join(map(quote, block.labels))} {{\n{body}}}\n"


def write_back(draft: Draft) -> None:
    """Carries the edits of each generated file into its template."""
    unit = draft.configuration
    if not isinstance(unit, UnitConfiguration):
        return
    for path, generated in unit.generated.items():
        if (new := draft.edited.pop(path, generated.data)) == generated.data:
            continue
        template = generated.template.path
        try:
            draft.write(template, generated.edited_template(new, draft.read(template) or b""))
        except NotKnownError:
            raise RefusedError(
                f"This edits a part of {path.name} that {unit.shown(template)} computes.",
                "Make the change by hand, in its generate block.",
            ) from None
