"""One thing that an audit finds."""

from collections.abc import Iterable
from typing import NamedTuple

from tfsift.classify.change import rooted
from tfsift.configuration.declarations import Ignore
from tfsift.configuration.tree import Declared
from tfsift.hcl.source import Block
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import Intent
from tfsift.values.paths import format_path


class AuditFinding(NamedTuple):
    kind: str
    address: str
    file: str
    line: int
    why: str
    fix: tuple[Intent, ...] = ()
    """Empty unless the fix is certain."""
    root: str = "."
    path: str = ""
    """The entry of `ignore_changes`, or the path of the rule, that it is about."""
    waived: str | None = None
    """The reason that `.tfsift.toml` gives for letting it pass."""

    @property
    def full_address(self) -> str:
        return rooted(self.root, self.address)


def finding_at(
    remedy_context: RemedyContext,
    kind: str,
    address: str,
    block: Block,
    why: str,
    fix: Iterable[Intent] = (),
    offset: int | None = None,
    path: str = "",
) -> AuditFinding:
    file, line = remedy_context.configuration.written_at(block.file, offset or block.start)
    return AuditFinding(kind, address, remedy_context.configuration.shown(file), line, why, tuple(fix), path=path)


def about_entry(
    remedy_context: RemedyContext, kind: str, declared: Declared, entry: Ignore, why: str, fix: Iterable[Intent] = ()
) -> AuditFinding:
    file = entry.block.file
    # Emptying an override's list would bring the list that it replaces back into force.
    is_plain = not file.is_json and entry.block is declared.declaration.block
    can_fix = is_plain and not remedy_context.why_not_editable(declared.call, file.path)
    return finding_at(
        remedy_context,
        kind,
        declared.address,
        entry.block,
        why,
        fix if can_fix else (),
        entry.expression.start,
        path_of(entry),
    )


def path_of(entry: Ignore | None) -> str:
    """None stands for `ignore_changes = all`."""
    if entry is None:
        return "all"
    return format_path(entry.steps) if entry.steps else entry.expression.text
