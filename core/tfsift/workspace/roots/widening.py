"""Adds to a set of reviews the roots and workspaces that a patch reaches, and proves the patch in each."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.remedies.offers import Mark, Offer, Refusal
from tfsift.review.proof import MarkOutcome, Status, Verification
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.review.suggestions import is_harmless
from tfsift.roots.assumed_lists import assumed_list
from tfsift.roots.proofs import merged_proof, note_for_this_root_only
from tfsift.roots.reviews import Reviews
from tfsift.words import counted
from tfsift.workspace.progress import Progress
from tfsift.workspace.project import Project
from tfsift.workspace.reach.unreviewed import entry_to_add
from tfsift.workspace.roots.root_set import RootSet


class ProvedPatch(NamedTuple):
    verification: Verification
    patch: Patch | None
    """With what the other roots need, such as their `moved` blocks. None if one of them cannot follow a mark."""


def _has_objects(review: Review) -> bool:
    return any(resource.change.actions != ("create",) for resource in review.context.plan.resources)


class Widening:
    """Its `reviews` grow as other roots are planned. `gaps` says why one may have been missed."""

    def __init__(self, roots: RootSet, reviews: Reviews) -> None:
        self._roots, self._others = roots, roots.unreviewed(reviews.by_root)
        self._projects: dict[str, Project] = {}
        self._problems: dict[str, str] = {}
        self._refused: dict[Mark, str] = {}
        self._notes: list[str] = []
        self.gaps = self._others.gaps
        self.reviews = Reviews(reviews.roots, reviews.scope._replace(sources=lambda _: self._others.sources_for))

    def list_workspaces(self, patch: Patch) -> None:
        """Asks the backends of the root modules that the patch reaches."""
        if not patch.can_change_other_roots:
            return
        users = self.reviews.builder.users
        names = {*patch.parts, *(name for file in patch.files for name in users.of(file.path))}
        names &= {*patch.parts, *patch.unplanned_roots}
        self._others.ask_backends(users.sources[name].folder for name in names)
        self.reviews = Reviews(self.reviews.roots, self.reviews.scope)

    def verify(
        self, marks: Iterable[Mark], extend_rules: bool, suggested: Collection[Mark], progress: Progress
    ) -> ProvedPatch:
        """Of the marks, the `suggested` ones are left out where another root's plan shows that they are not safe."""
        marks = list(marks)
        try:
            while True:
                self.list_workspaces(self._patch(marks, extend_rules, suggested))
                patch = self._patch(marks, extend_rules, suggested)
                names = [name for name in patch.unplanned_roots if name not in self._problems]
                if self.reviews.scope.this_root_only or not names:
                    return self._proved(patch, progress)
                self._plan(names, progress)
        finally:
            self._roots.release(self._projects.values())

    def _patch(self, marks: list[Mark], extend_rules: bool, suggested: Collection[Mark]) -> Patch:
        """The patch of those marks that every planned root can follow."""
        for mark in list(marks):
            answer = self.reviews.offer(mark)
            if mark in suggested and not (isinstance(answer, Offer) and is_harmless(answer)):
                where = " ".join(filter(None, mark.spot))
                why = answer.reason if isinstance(answer, Refusal) else " ".join(answer.warnings)
                self._notes.append(f"The suggestion for {where} is left out. {why or 'It hides more than noise.'}")
                marks.remove(mark)
            elif isinstance(answer, Refusal):
                self._refused[mark] = f"{answer.reason} {answer.instead}"
                marks.remove(mark)
            elif doubt := self._doubt_of_variables(answer):
                self._refused[mark] = doubt
                marks.remove(mark)
        try:
            return self.reviews.patch(marks, extend_rules)
        except TfsiftError:
            for mark in list(marks):
                try:
                    self.reviews.patch([mark])
                except TfsiftError as error:
                    self._refused[mark] = f"{error.cause} {error.next_step}"
                    marks.remove(mark)
        return self.reviews.patch(marks, extend_rules)

    def _doubt_of_variables(self, offer: Offer) -> str | None:
        """Why new keys cannot rest on the variables that tfsift chose for another root. Notes the entry to add."""
        others = self._others.roots() if offer.moves else {}
        for part in offer.parts[1:]:
            name = part.mark.root
            if name not in others:
                continue
            root = others[name]
            if variable := assumed_list(offer.parts[0], part, self.reviews.by_root[name], not root.is_guessed):
                note = f"If {name} has its own value for var.{variable}, put it in a file of its `var_files`."
                self._notes.append(f"{note} {entry_to_add(root.found.entry)}" if root.is_guessed else note)
                return f"No file sets var.{variable} for {name}, which would lose other objects than the reviewed root."
        return None

    def _plan(self, names: list[str], progress: Progress) -> None:
        others, plannable = self._others.roots(), []
        for name in names:
            if name not in others:
                self._problems[name] = "tfsift cannot work out its source."
            elif others[name].problem:
                self._problems[name] = others[name].problem
            else:
                self._projects[name] = self._roots.open(others[name].found)
                plannable.append(name)

        def review(name: str, progress: Progress) -> Review:
            if self._projects[name].plans_remotely():
                raise TfsiftError("Its plans run remotely.", "To start one, list it in .tfsift.toml and use --all.")
            return self._projects[name].review(None, progress)

        planned = []
        for name, outcome in self._roots.in_parallel(plannable, review, progress):
            if isinstance(outcome, TfsiftError):
                self._problems[name] = f"{outcome.cause} {outcome.next_step}"
            else:
                planned.append(Root(name, outcome))
        self.reviews = Reviews([*self.reviews.roots, *planned], self.reviews.scope)

    def _proved(self, patch: Patch, progress: Progress) -> ProvedPatch:
        proofs = self._proofs(patch, progress) if patch.files else {}
        gaps = self.gaps if patch.can_change_other_roots else []
        if self.reviews.scope.this_root_only:
            proof = merged_proof(replace(patch, unplanned_roots=()), proofs)
            notes = [note_for_this_root_only(patch), *gaps]
        else:
            proof, notes = merged_proof(patch, proofs, self._problems, gaps), []
        if empty := [
            name for name in self._projects if name in proofs and not _has_objects(self.reviews.by_root[name])
        ]:
            notes.append(f"{', '.join(empty)}: The state that was planned is empty.")
        lines = [proof.summary, *notes, *self._notes]
        if self._refused:
            lines[0] = f"{counted(len(self._refused), 'mark')} cannot be made for all the roots that it reaches."
            if proofs:
                lines.insert(1, f"The rest is {proof.status}. {proof.summary}")
            if proof.status is Status.VERIFIED:
                proof = replace(proof, status=Status.UNVERIFIED)
        outcomes = (*proof.marks, *(MarkOutcome(mark, Status.UNVERIFIED, why) for mark, why in self._refused.items()))
        scrub = self.reviews.scrub
        proof = replace(
            proof,
            summary=scrub("\n".join(filter(None, lines))),
            marks=tuple(replace(outcome, note=scrub(outcome.note)) for outcome in outcomes),
        )
        return ProvedPatch(proof, None if self._refused else patch)

    def _proofs(self, patch: Patch, progress: Progress) -> dict[str, Verification]:
        def prove(name: str, progress: Progress) -> Verification:
            project = self._projects.get(name) or self._roots[name]
            try:
                return project.verify(self.reviews.by_root[name], patch.parts[name], progress, this_root_only=True)
            finally:
                if len(patch.parts) > self._roots.jobs:  # each root's private copy is of the whole repository
                    project.close()

        each = self._roots.in_parallel if self._projects else self._roots.each
        proofs = {}
        for name, result in each(list(patch.parts), prove, progress):
            proofs[name] = Verification(Status.UNVERIFIED, result.cause) if isinstance(result, TfsiftError) else result
        return proofs
