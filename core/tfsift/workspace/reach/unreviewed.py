"""The roots that a patch may reach and that are not under review: other folders, workspaces and variable files."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from msgspec.structs import replace

from tfsift.classify.context import Context
from tfsift.configuration.root_values import auto_loaded_files
from tfsift.configuration.settings import FILE_NAME, ListedRoot, settings_in
from tfsift.configuration.sources import Parsed
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.roots.file_users import FileUsers
from tfsift.workspace.disk import Disk, repository_of
from tfsift.workspace.reach.finding import FoundRoot, find_roots, root_name
from tfsift.workspace.reach.other_states import (
    has_several_state_files,
    is_named_for_an_environment,
    is_set_up_from_outside,
    other_backend_files,
)
from tfsift.workspace.reach.own_files import OwnFiles
from tfsift.workspace.reach.variable_files import VariableFiles
from tfsift.workspace.reach.workspaces import Workspaces, is_initialised, workspaces_in_backend, workspaces_on_disk

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch
    from tfsift.workspace.binary import Binary

_SIGNS_OF_WORKSPACES = (b"terraform.workspace", b"workspace_key_prefix")


class OpenedRoot(Protocol):
    @property
    def workspace(self) -> str: ...

    def configuration(self) -> Configuration: ...

    def _binary(self) -> "Binary": ...


class ReviewedRoot(NamedTuple):
    context: Context
    workspace: str


class UnreviewedRoot(NamedTuple):
    found: FoundRoot
    problem: str = ""
    """Why it cannot be planned, and what to do about that."""
    is_guessed: bool = False
    """No entry gives its variable files."""
    has_state: bool = True
    """False for a variable file beside a backend that is seen to have only one state."""


class UnreviewedRoots:
    """Reads only the disk, until `ask_backends`. `known` are the roots of `--all`, which has its names from `base`."""

    def __init__(
        self,
        reviewed: Mapping[str, ReviewedRoot],
        open_root: Callable[[FoundRoot], OpenedRoot],
        parsed: Parsed,
        known: Sequence[FoundRoot] = (),
        base: Path | None = None,
    ) -> None:
        self._reviewed, self._open, self._parsed, self._known = reviewed, open_root, parsed, known
        source = self._first = next(iter(reviewed.values())).context.configuration
        self._top = repository_of(source.folder) or base or source.repository
        self._base = base or self._top
        self._workspaces: dict[Path, Workspaces | None] = {}
        """By data folder."""
        self._asked: set[Path] = set()
        self._excluded: Sequence[str] = ()
        self._sources: dict[tuple[FoundRoot, bool], Configuration] = {}
        self._roots: dict[Path, list[UnreviewedRoot]] = {}
        self.gaps: list[str] = []
        """Why there may be roots that were not found."""
        self._own_files, self._is_searched = OwnFiles(source, self._top), False
        self._by_folder: dict[Path, list[FoundRoot]] = {}
        for root in known:
            self._by_folder.setdefault(root.folder, []).append(root)
        self._find(only_listed=True)
        for name, (context, _) in reviewed.items():
            folder = context.configuration.folder
            self._by_folder.setdefault(folder, [FoundRoot(name, folder, ListedRoot(path=""))])

    def _find(self, only_listed: bool) -> None:
        """Adds the folders that are not known yet."""
        known = set(self._by_folder)
        try:
            self._excluded = settings_in(Disk(), self._top, self._top).exclude
            search = find_roots(self._top, self._parsed, only_listed, around=self._first.folder)
        except TfsiftError as error:
            gap = f"The repository's other roots are not known. {error.cause} {error.next_step}"
            self.gaps.extend({gap}.difference(self.gaps))
            return
        for root in (*search.roots, *filter(self._is_deployed, map(self._unlisted, search.left_out))):
            if root.folder not in known:
                root = root._replace(name=self._name(root.folder, root.entry))
                self._by_folder.setdefault(root.folder, []).append(root)

    def _unlisted(self, path: str) -> FoundRoot:
        return FoundRoot(path, self._top / path, ListedRoot(path=""))

    def _is_deployed(self, root: FoundRoot) -> bool:
        """Whether a folder that passes for a module or an example has a state of its own."""
        above = (folder for folder in (root.folder, *root.folder.parents) if folder.is_relative_to(self._top))
        if root.is_unit or any(self._is_excluded(self._from_top(folder)) for folder in above):
            return False
        source = self._source(root)
        workspaces = workspaces_on_disk(source)
        return is_initialised(source) if workspaces is None else any(workspaces.values())

    def _name(self, folder: Path, entry: ListedRoot) -> str:
        path = self._shown(folder)
        return root_name(entry, folder.name if path == "." else path)

    def _shown(self, path: Path) -> str:
        return path.relative_to(self._base).as_posix() if path.is_relative_to(self._base) else self._from_top(path)

    def roots(self) -> dict[str, UnreviewedRoot]:
        for folder in self._by_folder.keys() - self._roots.keys():
            self._roots[folder] = list(self._in_folder(folder))
        by_name: dict[str, UnreviewedRoot] = {}
        for root in (root for folder in sorted(self._roots) for root in self._roots[folder]):
            name = root.found.name
            while name in by_name or name in self._reviewed:
                name += "'"
            by_name[name] = root._replace(found=root.found._replace(name=name))
        return by_name

    def sources_for(self, file: Path) -> dict[str, Configuration]:
        """Searches the repository, once, unless the file is the reviewed folder's own."""
        if not self._is_searched and (self._known or file not in self._own_files):
            self._is_searched = True
            self._find(only_listed=False)
        return {name: self._source(root.found, root.has_state) for name, root in self.roots().items()}

    def missed_by(self, patch: "Patch") -> str:
        """What a proof in the reviewed roots alone leaves open; empty if the patch reaches nothing else."""
        from tfsift.roots.patches import needing_plans

        if not patch.can_change_other_roots:
            return ""
        self.ask_backends(context.configuration.folder for context, _ in self._reviewed.values())
        users = FileUsers({}, self.sources_for)
        unknown = users.possible(file.path for file in patch.files if file.path.name != FILE_NAME)
        names = sorted({*needing_plans(users, patch.files, patch.offers), *unknown})
        missed = [f"The patch also reaches {', '.join(names)}, with no plan here."] if names else []
        return " ".join([*missed, *self.gaps])

    def _source(self, root: FoundRoot, has_state: bool = True) -> Configuration:
        if (root, has_state) not in self._sources:
            source = self._sources[root, has_state] = self._open(root).configuration()
            source.run = source.run._replace(has_state=has_state)
        return self._sources[root, has_state]

    def _here(self, folder: Path) -> list[ReviewedRoot]:
        return [root for root in self._reviewed.values() if root.context.configuration.folder == folder]

    def _workspaces_of(self, source: Configuration) -> Workspaces | None:
        if source.data_dir not in self._workspaces:
            self._workspaces[source.data_dir] = workspaces_on_disk(source)
        return self._workspaces[source.data_dir]

    def ask_backends(self, folders: Iterable[Path]) -> None:
        """Lists the workspaces of the remote backends of these root modules."""
        for folder in sorted(set(folders) - self._asked):
            self._asked.add(folder)
            for root in self._by_folder[folder]:
                if not root.is_unit and self._workspaces_of(self._source(root)) is None:
                    self._ask_backend(root)

    def _ask_backend(self, root: FoundRoot) -> None:
        from tfsift.workspace.binary import CancelledError

        def binary_for(workspace: str) -> "Binary":
            return self._open(root._replace(entry=replace(root.entry, workspace=workspace)))._binary()

        source, selected = self._source(root), self._open(root).workspace
        has_sign = any(call.module.mentions(sign) for call in source.calls for sign in _SIGNS_OF_WORKSPACES)
        if not (is_initialised(source) or has_sign or selected != "default"):
            return  # as with plan JSON from another machine
        try:
            reviewed = {workspace for _, workspace in self._here(root.folder)}
            self._workspaces[source.data_dir] = workspaces_in_backend(binary_for, selected, reviewed)
        except CancelledError:
            raise
        except TfsiftError as error:
            name = self._name(root.folder, ListedRoot(path=""))
            self.gaps.append(f"The workspaces of {name} could not be listed. {error.cause} {error.next_step}")
        self._roots.pop(root.folder, None)

    def _in_folder(self, folder: Path) -> Iterator[UnreviewedRoot]:
        found, here = self._by_folder[folder], self._here(folder)
        if found[0].is_unit:  # Terragrunt chooses its variables, and a state for each unit
            for root in found:
                if root.name not in self._reviewed and (self._known or not here or found[1:]):
                    yield UnreviewedRoot(root)
            return
        source = here[0].context.configuration if here else self._source(found[0])
        files = VariableFiles(source, here[0].context if here else None)
        taken = {(context.configuration.data_dir, workspace) for context, workspace in here}
        used = set(files.in_use()).union(*(context.configuration.run.variable_files for context, _ in here))
        used.update(path for _, workspace in here for path in files.named_after(workspace))
        listed = [root for root in found if root.entry.var_files or root.entry.workspace or root.entry.data_dir]
        if listed:
            listed = [root for root in found if root.entry.path]
        for root in listed:
            yield from self._listed(root, len(listed) > 1, taken, used)
        workspaces = self._workspaces_of(source)
        names = self._to_pair(found[0], workspaces, files, is_covered=bool(here or listed))
        for workspace in names:
            if (source.data_dir, workspace) not in taken:
                paired = self._paired(found[0], workspace, files, is_only=len(names) == 1 and not (here or listed))
                used.update(source.files.real(folder / name) for name in paired.found.entry.var_files)
                if not self._is_excluded(f"{self._from_top(folder)}@{workspace}"):
                    yield paired
        unused = [path for path in files.alternatives() if path not in used]
        unused = [path for path in unused if not self._is_excluded(self._from_top(path))]
        has_one_state = bool(unused) and _has_one_state(source, workspaces)
        for path in unused:
            has_state = not has_one_state or is_named_for_an_environment(source, path)
            yield self._unpaired_file(folder, path, files)._replace(has_state=has_state)
        if not (unused or any(root.entry.data_dir for root in listed)) and is_set_up_from_outside(source):
            for path in other_backend_files(source, files.nearby):
                if not self._is_excluded(self._from_top(path)):
                    yield self._other_backend(folder, path)

    def _listed(
        self, root: FoundRoot, is_one_of_several: bool, taken: set[tuple[Path, str]], used: set[Path]
    ) -> Iterator[UnreviewedRoot]:
        """An entry of the settings, unless it is what was reviewed. Adds its state to `taken`, its files to `used`."""
        if root.name in self._reviewed:
            return
        entry = root.entry
        if is_one_of_several and not entry.workspace and not entry.data_dir:
            root = root._replace(entry=replace(entry, workspace="default"))
        source, workspace = self._source(root), self._open(root).workspace
        state, own_files = (source.data_dir, workspace), set(source.run.variable_files)
        # A plan that was made elsewhere does not name its files, so the only entry for its state is taken to be it.
        is_told = any(context.configuration.run.variable_files for context, _ in self._here(root.folder))
        has_same_files = own_files <= used.union(auto_loaded_files(source)) or not (is_told or is_one_of_several)
        is_taken = state in taken
        taken.add(state)
        used.update(own_files)
        workspaces = self._workspaces_of(source)
        if is_taken and not has_same_files:
            step = f"Give its entry in {FILE_NAME} a `workspace` or a `data_dir`."
            yield UnreviewedRoot(root, f"It has the same state as another root, and other variables. {step}")
        elif not is_taken and workspaces is not None and workspace not in workspaces:
            step = f"Correct its entry in {FILE_NAME}."
            yield UnreviewedRoot(root, f"Its backend has no workspace {workspace}. {step}")
        elif not is_taken:
            yield UnreviewedRoot(root)

    def _to_pair(
        self, root: FoundRoot, workspaces: Workspaces | None, files: VariableFiles, is_covered: bool
    ) -> list[str]:
        """The workspaces with state or a file of their own. A root with none of those has its selected one."""
        names = [name for name, has_state in (workspaces or {}).items() if has_state or files.named_after(name)]
        return sorted(names) if names or is_covered else [self._open(root).workspace]

    @cached_property
    def _given_from_outside(self) -> set[str]:
        """Another root that has these variables is likely to be given values of its own. `--all` gives all the same."""
        context = next(iter(self._reviewed.values())).context
        if self._known or context.configuration.wrapper_files:
            return set()
        return VariableFiles(context.configuration, context).given_from_outside()

    def _paired(self, root: FoundRoot, workspace: str, files: VariableFiles, is_only: bool) -> UnreviewedRoot:
        folder, here = root.folder, self._here(root.folder)
        paths = files.for_workspace(workspace, here[0].workspace if here else None)
        if paths is None and is_only:  # as with envs/prod/prod.tfvars
            paths = self._only_file(folder, files)
        if paths is not None and not here and files.leaves_unset(self._given_from_outside, paths):
            paths = None
        names = tuple(_relative(path, folder) for path in paths or ())
        entry = ListedRoot(path=self._from_top(folder), workspace=workspace, var_files=names)
        name = self._name(folder, ListedRoot(path="") if is_only and workspace == "default" else entry)
        if is_only and root.entry.name:
            name = root.name
        if paths is None:
            guess = tuple(_relative(path, folder) for path in files.named_after(workspace)) or ("FILE",)
            problem = f"tfsift cannot tell which variables it takes. {entry_to_add(replace(entry, var_files=guess))}"
            return UnreviewedRoot(FoundRoot(name, folder, entry), problem)
        return UnreviewedRoot(FoundRoot(name, folder, entry), is_guessed=True)

    def _only_file(self, folder: Path, files: VariableFiles) -> list[Path] | None:
        """One that only gives other values than terraform.tfvars may as well be left over."""
        named = files.named_after(folder.name)
        paths = named or files.alternatives()
        is_doubtful = not named and any(map(files.overrides_automatic_file, paths))
        return None if len(paths) > 1 or is_doubtful else paths

    def _other_backend(self, folder: Path, path: Path) -> UnreviewedRoot:
        entry = ListedRoot(path=self._from_top(folder), workspace="default")
        problem = (
            f"It selects another state. Run `init` with it in another TF_DATA_DIR, and give that as the `data_dir` "
            f"of a [[root]] in {FILE_NAME}. If it is not in use, add {json.dumps(self._from_top(path))} to `exclude`."
        )
        return UnreviewedRoot(FoundRoot(self._shown(path), folder, entry), problem)

    def _unpaired_file(self, folder: Path, path: Path, files: VariableFiles) -> UnreviewedRoot:
        names = tuple(_relative(file, folder) for file in files.with_shared(path))
        entry = ListedRoot(path=self._from_top(folder), var_files=names)
        problem = (
            f"tfsift cannot tell which state it belongs to. {entry_to_add(replace(entry, workspace='NAME'))}\n"
            f"If it has a backend of its own, give `data_dir` instead of `workspace`. "
            f"If it is not in use, add {json.dumps(self._from_top(path))} to `exclude`."
        )
        return UnreviewedRoot(FoundRoot(self._shown(path), folder, entry), problem)

    def _from_top(self, path: Path) -> str:
        return _relative(path, self._top)

    def _is_excluded(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._excluded)


def _has_one_state(source: Configuration, workspaces: Workspaces | None) -> bool:
    """Whether all of a root module's states can be seen from here, and there is one."""
    if sum((workspaces or {}).values()) != 1:
        return False
    return not (is_set_up_from_outside(source) or has_several_state_files(source))


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def entry_to_add(entry: ListedRoot) -> str:
    fields = {"path": entry.path, "workspace": entry.workspace, "var_files": entry.var_files}
    lines = "".join(f"\n  {name} = {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
    return f"Add this to {FILE_NAME} at the top of the repository:\n  [[root]]{lines}"
