"""Gathers the evidence for one plan, and classifies it."""

import datetime
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from tfsift.classify.context import Context
from tfsift.classify.rows import classify
from tfsift.configuration import settings
from tfsift.configuration.sources import Parsed
from tfsift.configuration.tree import Configuration
from tfsift.evidence.key_search import KeySearch
from tfsift.evidence.source_history import SourceHistory
from tfsift.plan.reading import reading_values
from tfsift.providers.schemas import Schemas
from tfsift.review.notices import refuse_other_configuration
from tfsift.review.review import Review
from tfsift.workspace.disk import repository_of
from tfsift.workspace.environment import job_tokens
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.previous_plan import classify_with_history
from tfsift.workspace.store import Store


class RootOptions(NamedTuple):
    """What a project is told when it is one root of several."""

    name: str = "."
    top: Path | None = None
    """The folder in which the roots were looked for. It stands in for a repository where there is none."""
    label: str = ""
    """The name that `.tfsift.toml` gives it, which keeps apart what several roots store in one folder."""
    env: Mapping[str, str] = {}
    parsed: Parsed | None = None
    reviewing: AbstractContextManager[object] = nullcontext()
    """Held while source is parsed for a review, so that roots which share a file parse it once."""
    keeps_plan: bool = False
    """Whether `-out` is for this root's plan. It is not for a root that is only planned to prove another's patch."""


def review_of(
    loaded: LoadedPlan,
    configuration: Configuration,
    schemas: Schemas | None,
    is_new: bool,
    store: Store | None,
    state_file: Path,
    options: RootOptions,
    chosen: settings.Settings | None = None,
    defers_history: bool = False,
) -> Review:
    """With no `store`, earlier plans are neither read nor recorded. `chosen` stands in for `.tfsift.toml`."""
    top = repository_of(configuration.folder) or options.top or configuration.folder
    top = top if configuration.folder.is_relative_to(top) else configuration.folder
    chosen = chosen or settings.settings_for(configuration.files, configuration.folder, top, options.label)
    context = Context(
        loaded.plan,
        configuration,
        schemas or Schemas(),
        chosen,
        options.name,
        chosen.secrets.as_names(),
    )
    if defers_history:
        context.first_look.limit()
    context.other_secrets = job_tokens(os.environ)
    context.authorships = loaded.authorships or context.authorships
    with reading_values(loaded.plan.name), _with_git_history(context):
        if is_new:
            refuse_other_configuration(context)
        if store and configuration.has_source:
            changes = classify_with_history(context, loaded, store, state_file)
        else:
            changes = classify(context)
        context.secrets  # noqa: B018 - read now, so that a broken value is reported here
    return Review(context, changes, chosen, datetime.date.today())


@contextmanager
def _with_git_history(context: Context) -> Iterator[None]:
    """No process starts until a row needs the repository."""
    top = repository_of(context.configuration.folder) if context.configuration.has_source else None
    if top is None:
        yield
        return
    from tfsift.workspace.git import Git

    context.find_in_repository = Git(top).files_with  # asked after the classification too
    with closing(Git(top, context.first_look)) as git:
        context.past = SourceHistory(git, context.today)
        context.key_search = KeySearch(git, context.configuration)
        try:
            yield
        finally:
            context.past = context.key_search = None
            if context.awaits_history:
                context.gaps.clear()
