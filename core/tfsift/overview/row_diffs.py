"""The diff tree of a row: one path of a resource, or a whole object that is created or destroyed."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.hiders import hider_for, masks_in, masks_of
from tfsift.overview.diff_builder import NOTHING, Comparer, DiffPosition, DiffSide, label_of
from tfsift.overview.diff_tree import ADDED, CHANGED, REMOVED, SAME, DiffKind, DiffNode, Fold
from tfsift.plan.differences import Difference, ResourceDiff, mask_of
from tfsift.plan.format import Values, decode_value
from tfsift.providers import schemas
from tfsift.secrets.credentials import is_secret_name
from tfsift.values.equality import UNKNOWN, is_blank, is_empty, marked_at, same, with_unknowns
from tfsift.values.paths import dotted, format_path, value_at

_NAMES = ("name", "bucket", "identifier", "function_name", "display_name", "id")
_INDIRECT = ("var.", "local.", "each.", "count.", "path.", "terraform.")


class Trees:
    """Builds the trees of one resource instance, or of one output."""

    def __init__(self, context: Context, row: Change) -> None:
        self._context, self._resource = context, row.resource
        outputs = context.plan.document.output_changes or {}
        self._values = row.resource.change if row.resource else outputs.get(row.address[len("output.") :], Values())
        self._type = row.resource.type if row.resource else ""
        self._shape = context.schemas.shape(self._type) or {}
        self._hide = hider_for(context, self._type)
        self._compare = Comparer(self._hide, self._shape).node
        self.masks = masks_of(context, row.resource) if row.resource else masks_in(self._values)

    def of(self, row: Change) -> list[DiffNode]:
        try:
            return [*(self._path(row, row.difference) if row.difference else self._whole(row)), *self._hidden(row)]
        except RecursionError:
            return [DiffNode(row.path and self._context.secrets.scrub(row.path), CHANGED, notes=("too deep to show",))]

    def side(self, value: Any, difference: Difference) -> DiffSide:
        masks = [marked_at(mask, difference.steps) for mask in self.masks]
        return DiffSide(value, self._hide(value, masks, difference.attribute, difference.key))

    @cached_property
    def _raw(self) -> tuple[Any, Any]:
        values = self._values
        return decode_value(values.before), with_unknowns(decode_value(values.after), mask_of(values.after_unknown))

    def before(self) -> DiffSide:
        value = self._raw[0]
        return NOTHING if value is None else DiffSide(value, self._hide(value, self.masks))

    def after(self) -> DiffSide:
        value = self._raw[1]
        return NOTHING if value is None else DiffSide(value, self._hide(value, self.masks))

    def _between(self, difference: Difference, old: Any, new: Any, name: str | None = None) -> DiffNode:
        name = self._context.secrets.scrub(name or format_path(difference.steps))
        sides = [NOTHING if value is None else self.side(value, difference) for value in (old, new)]
        return self._compare(name, sides[0], sides[1], DiffPosition(difference.attribute, difference.key is not None))

    def _path(self, row: Change, difference: Difference) -> Iterator[DiffNode]:
        state, live, config = difference.state, difference.live, difference.config
        node = self._between(difference, *((state, live) if row.action == "drift" else (live, config)))
        if node.sign == SAME:
            node.sign = CHANGED
        if difference.forces_replacement:
            node.note("forces replacement")
        if row.action == "replace" and node.encodings:
            _fold_padding(node)
        if config is UNKNOWN and (source := self._source_of(self._expressions().get(str(difference.steps[0])))):
            node.note(source)
        yield node
        if difference.key is not None and (config is None or live is None) and row.action != "drift":
            yield from self._from_defaults(difference)
        is_third_value = not (same(state, live) or same(state, config) or difference.absorbed or is_blank(state))
        if is_third_value and row.action != "drift" and not isinstance(state, list | dict):
            shown = self.side(state, difference).shown
            yield DiffNode(node.name, SAME, after=shown, notes=("at the last apply",), fold=_fold_if_long(shown))

    def _hidden(self, row: Change) -> Iterator[DiffNode]:
        difference = row.difference
        masks = [bool(difference and difference.sensitive)]
        note = "read from the source; the plan does not show it" if difference else "against the object that is gone"
        for edit in row.hidden:
            name = ": ".join(filter(None, (row.path, edit.place)))
            # A key in the place may be all that shows a value to be a secret.
            words = re.findall(r"[\w-]+", name)
            key = next(filter(is_secret_name, words), "".join(words[-1:]))
            attribute = difference.attribute if difference else ""
            old, new = (
                NOTHING if value is None else DiffSide(value, self._hide(value, masks, attribute, key))
                for value in (edit.old, edit.new)
            )
            node = self._compare(self._context.secrets.scrub(name), old, new, DiffPosition(attribute))
            if node.sign == SAME:
                node.sign = CHANGED
            node.note(note)
            yield node

    def _from_defaults(self, difference: Difference) -> Iterator[DiffNode]:
        """The change in `tags_all` for a key that enters or leaves `tags` but is also in the provider's defaults."""
        *base, map_name, key = difference.steps
        for name, sources in self._context.knowledge(self._type).catalog.derived.items():
            if map_name in sources:
                steps = (*base, name, key)
                old, new = (value_at(values, steps) for values in self._raw)
                if old is not None and new is not None and not same(old, new):
                    yield self._between(Difference(steps, dotted(steps), None, None, None), old, new)
                    return

    def consequences(self, rows: Sequence[Change]) -> list[DiffNode]:
        """What differs only because of the resource's rows, folded."""
        paths = {path for row in rows[:1] for path in row.folded}
        is_bare = all(row.difference is None for row in rows) and any(row.action == "replace" for row in rows)
        if self._resource is None or not (paths or is_bare):
            return []
        nodes = []
        for difference in ResourceDiff(self._resource, None, self._shape).differences():
            if (is_bare or format_path(difference.steps) in paths) and not (
                is_empty(difference.live) and is_empty(difference.config)
            ):
                nodes.append(self._between(difference, difference.live, difference.config))
                nodes[-1].fold = Fold.UNKNOWN if difference.config is UNKNOWN else Fold.COMPUTED
        return nodes

    def identity(self) -> list[DiffNode]:
        """The name and the ID of the object that exists now."""
        fields = self.before().fields()
        named = [(name, fields[name][1].shown) for name in _NAMES if name in fields and fields[name][1].raw]
        distinct = {repr(shown): (name, shown) for name, shown in reversed(named)}
        return [DiffNode(name, SAME, after=shown) for name, shown in reversed(distinct.values())]

    def unchanged(self) -> list[DiffNode]:
        """What a replacement keeps. A few of them stand for the name of an object that has none."""
        is_nameless = all(node.name == "id" for node in self.identity())
        root = self._compare(None, self.before(), self.after(), DiffPosition(among_others=is_nameless))
        return [node for node in root.children if node.sign == SAME and node.name not in _NAMES]

    def renamed(self, created: "Trees") -> list[DiffNode]:
        """What differs between the old and the new object of a rename."""
        root = self._compare(None, self.before(), created.after(), DiffPosition())
        expressions = created._expressions()
        differing = [
            node
            for node in root.children
            if node.sign != SAME and not _is_zero(node) and (node.after is not UNKNOWN or node.name in expressions)
        ]
        for node in differing:
            if node.after is UNKNOWN and (source := self._source_of(expressions[node.name or ""])):
                node.note(source)
        direct_changes = [_changed(node) for node in differing if not self._is_derived(node)]
        return [
            *self.identity(),
            *(node for node in differing if not (self._is_derived(node) and _changed(node) in direct_changes)),
        ]

    def _whole(self, row: Change) -> Iterator[DiffNode]:
        if self._resource is None:
            if self._values.actions:
                yield self._compare("value", self.before(), self.after(), DiffPosition(exact=True))
        elif row.action in ("forget", "import"):
            yield from self.identity()
        elif row.action not in ("move", "replace", "update"):
            before, after = self.before(), self.after()
            root = self._compare(None, NOTHING if row.action == "read" else before, after, DiffPosition())
            if root.kind is not DiffKind.OBJECT:
                if root.sign != SAME and root.after != {}:
                    yield root
                return
            if root.sign == ADDED:
                self._fold_defaults(root, self._expressions() or None)
            elif root.sign != CHANGED:
                self._fold_empty_and_computed(root)
            yield from sorted(
                root.children, key=lambda child: _NAMES.index(child.name) if child.name in _NAMES else len(_NAMES)
            )

    def _expressions(self) -> dict[str, Any]:
        return (self._resource and self._context.expressions(self._resource.address)) or {}

    def _source_of(self, expression: Any) -> str | None:
        """A note that names what an unknown value refers to."""
        names = expression.get("references") if isinstance(expression, dict) else None
        if not isinstance(names, list):
            return None
        kept: list[str] = []
        for name in map(str, names):  # each reference is followed by its own beginnings
            if not (kept and kept[-1].startswith((f"{name}.", f"{name}["))):
                kept.append(name)
        direct = [name for name in kept if not name.startswith(_INDIRECT)] or kept
        return self._context.secrets.scrub(f"from {', '.join(dict.fromkeys(direct))}") if direct else None

    def _fold_defaults(self, block: DiffNode, expressions: dict[str, Any] | None, prefix: str = "") -> None:
        """`expressions` leaves dynamic blocks out, so a block is never taken for a default, nor a value inside one."""
        labels = {label_of(name): inner for name, inner in (expressions or {}).items()}
        for child in block.children:
            expression, path = labels.get(child.name or ""), f"{prefix}{child.name}"
            if child.after is UNKNOWN:
                if source := self._source_of(expression):
                    child.note(source)
                elif expression is None:
                    child.fold = Fold.UNKNOWN
            elif child.kind is DiffKind.LIST and not child.encodings and any(map(_may_be_block, child.children)):
                blocks = expression if isinstance(expression, list) else []
                is_static = len(blocks) == len(child.children)
                merged = {name: value for inner in blocks if isinstance(inner, dict) for name, value in inner.items()}
                for member in child.children:
                    self._fold_defaults(member, merged if is_static else None, f"{path}.")
            elif self._is_derived(child):
                child.fold = Fold.DEFAULT
            elif child.kind is DiffKind.OBJECT and not child.encodings and schemas.MAP not in self._shape.get(path, ""):
                continue
            elif expressions is not None and expression is None:
                child.fold = Fold.DEFAULT if not prefix or _is_zero(child) else None

    def _is_derived(self, node: DiffNode) -> bool:
        return node.name in self._context.knowledge(self._type).catalog.derived

    def _fold_empty_and_computed(self, root: DiffNode) -> None:
        name = next((child.before for child in root.children if child.name == "name"), None)
        for child in root.children:
            is_computed = schemas.COMPUTED_ONLY in self._shape.get(child.name or "", "")
            is_repeat = self._is_derived(child) or (child.name == "id" and child.before == name)
            if _is_zero(child):
                child.fold = Fold.EMPTY
            elif is_repeat or (is_computed and child.name not in _NAMES):
                child.fold = Fold.COMPUTED


def _may_be_block(node: DiffNode) -> bool:
    return node.kind is DiffKind.OBJECT or node.after is UNKNOWN


def _changed(node: DiffNode) -> list[DiffNode]:
    return [child for child in node.children if child.sign != SAME]


def _is_zero(node: DiffNode) -> bool:
    values = [value for value in (node.before, node.after) if value is not NOTHING.raw]
    return node.kind is DiffKind.VALUE and not any(values)


def _fold_padding(node: DiffNode) -> None:
    """An API pads the documents that it stores, and a new object starts without that."""
    if node.kind is DiffKind.TEXT:
        return
    for child in node.children:
        if child.sign == REMOVED and child.name and child.kind is DiffKind.VALUE and is_empty(child.before):
            child.fold = Fold.EMPTY
        elif child.sign == CHANGED:
            _fold_padding(child)


def _fold_if_long(value: Any) -> Fold | None:
    return Fold.FORMER if len(str(value)) > 80 else None
