"""`.tfsift.toml` as the base has it, and what the branch's edits of it let through."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.configuration.settings import Settings, settings_in
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.review.review import Review
from tfsift.review.settings_dangers import SettingsDangers, can_judge_differently, rows_let_pass
from tfsift.workspace.disk import Disk
from tfsift.workspace.git import Git
from tfsift.workspace.reach.finding import roots_left_out_since


def _folders(branch: Configuration) -> list[Path]:
    return [folder for folder in (branch.folder, *branch.folder.parents) if folder.is_relative_to(branch.repository)]


def _read(files: Files, folder: Path) -> Settings:
    """A file that the branch has to repair counts as empty."""
    with suppress(TfsiftError):
        return settings_in(files, folder, folder)
    return Settings()


def settings_at(repository: Path, commit: str, branch: Configuration) -> list[Settings]:
    """From the root's own file to the one at the top."""
    with closing(Git(repository)) as git:
        files = git.files_at(commit, Disk(), branch.fetched)
        return [_read(files, folder) for folder in _folders(branch)]


def settings_of_recording(recording: Path, branch: Configuration) -> list[Settings]:
    """A recording has only the root's own file."""
    return [_read(Disk(), recording), *(_read(Disk(), folder) for folder in _folders(branch)[1:])]


def settings_dangers(
    review: Review, of_base: Settings | None, review_with: Callable[[Settings], Review]
) -> SettingsDangers:
    """`review_with` reviews the same plan under other settings."""
    if of_base is None:
        return SettingsDangers(is_unknown=can_judge_differently(review.settings, Settings()))
    rows = rows_let_pass(review, review_with(of_base)) if can_judge_differently(review.settings, of_base) else {}
    return SettingsDangers(
        rows, roots_left_out_since(review.context.configuration.repository, of_base, review.settings)
    )
