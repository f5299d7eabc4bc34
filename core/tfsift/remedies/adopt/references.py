"""Proposes the edits that write a reference: in place of another, or as a member that a list gains, swaps or loses."""

from collections.abc import Iterator

from tfsift.configuration.value import NOWHERE, Origins
from tfsift.hcl import expressions as e
from tfsift.hcl.code import expression, literal
from tfsift.remedies.adopt import writing
from tfsift.remedies.adopt.candidates import Candidate, Rank, TraceFrame, is_reference, links_of
from tfsift.remedies.adopt.expressions import ExpressionTracer
from tfsift.remedies.adopt.other_objects import attributes_behind, reference_to
from tfsift.remedies.adopt.value_edits import END, ValueEdit


class ReferenceTracer(ExpressionTracer):
    argument_origins: Origins = NOWHERE
    """What the traced argument refers to. A new member may be one more object of such a type."""

    def with_references(
        self, node: e.Expression, frame: TraceFrame, edit: ValueEdit, overrides: bool
    ) -> Iterator[Candidate]:
        if not edit.steps and isinstance(node, e.Traversal):
            yield from self._other_object(node, frame, edit, overrides)
        elif edit.is_here and edit.action == "insert":
            yield from self._new_member(node, frame, edit, overrides)
        elif len(edit.steps) == 1 and isinstance(edit.steps[0], int) and overrides:
            yield from self._other_member(node, frame, edit)

    def _other_object(
        self, node: e.Traversal, frame: TraceFrame, edit: ValueEdit, overrides: bool
    ) -> Iterator[Candidate]:
        is_direct = node.root not in ("var", "local", *frame.scope.names)
        file = self.configuration.sources.holding(node)
        if not (file and (is_direct or overrides)):
            return
        like = attributes_behind(self.evaluator, self.value(node, frame.scope))
        if new := reference_to(self.evaluator, frame, like, edit.value):
            rank = Rank.IN_PLACE if is_direct else Rank.OVERRIDE
            places = [
                *self.place(writing.recoded(file, node, new.code), node, frame, rank),
                *self.own_code(node, frame, new.code),
            ]
            yield from (place._replace(refers_to=new) for place in places)

    def _new_member(
        self, node: e.Expression, frame: TraceFrame, edit: ValueEdit, overrides: bool
    ) -> Iterator[Candidate]:
        if (new := reference_to(self.evaluator, frame, self.argument_origins, edit.value)) is None:
            return
        edit, places = edit._replace(value=expression(new.code)), list[Candidate]()
        if isinstance(node, e.List):
            places += self._collection(node, frame, edit)
        elif overrides and edit.steps == (END,) and isinstance(self.value(node, frame.scope).data, list):
            places += self._override(node, frame, edit)
        if overrides and self.own_values and (shared := self._shared(node, frame)):
            places += self.own_values.in_table(shared, edit)
        yield from (place._replace(refers_to=new) for place in places)

    def _other_member(self, node: e.Expression, frame: TraceFrame, edit: ValueEdit) -> Iterator[Candidate]:
        """For a list of references that others use too."""
        shared = self._shared(node, frame) if self.own_values else None
        if not (self.own_values and shared and isinstance(shared.value.data, list) and is_reference(shared.value)):
            return
        member = shared.value.get(edit.steps[0])
        if not (member and isinstance(member.data, str)):
            return
        if isinstance(node, e.List):
            code = node.items[int(edit.steps[0])].text
        elif not is_reference(member):
            code = literal(member.data).native
        elif old := reference_to(self.evaluator, frame, attributes_behind(self.evaluator, member), member.data):
            code = old.code
        else:
            return  # an ID would no longer match once its object is replaced, and the member would come back
        if edit.action == "remove":
            yield from self.own_values.in_loop(shared, code, None)
        elif isinstance(edit.value, str) and not isinstance(node, e.List):  # a written member gets a table
            new = reference_to(self.evaluator, frame, self.argument_origins, edit.value)
            cuts = () if new or not is_reference(member) else links_of(node, member)
            places = self.own_values.in_loop(shared, code, expression(new.code) if new else literal(edit.value))
            yield from (place._replace(refers_to=new, cuts=cuts) for place in places)
